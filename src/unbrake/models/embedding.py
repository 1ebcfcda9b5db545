"""Use one model inside another."""

from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from unbrake.errors import InputError
from unbrake.models.format import Model
from unbrake.models.steps import Source, Step
from unbrake.models.steps.base import LONGEST_NAME


def _step_names(model: Model) -> dict[str, str]:
    names = {step.name: f"{model.name}/{step.name}" for step in model.steps}
    return names | {model.outputs["score"]: model.name}


def embedded(model: Model) -> tuple[Step, ...]:
    """The model's steps under names of their own. Its score is the step called `model.name`."""
    names = _step_names(model)

    def renamed(step: Step) -> Step:
        inputs = {} if isinstance(step, Source) else {"inputs": tuple(map(names.get, step.inputs))}
        return step.model_copy(update={"name": names[step.name], **inputs})

    return tuple(map(renamed, model.steps))


def enclosing(**fields: Any) -> Model:
    """A model around others. Each level adds steps and lengthens names, and a file has limits."""
    refusal = "The new model holds too many others to fit a model file ({}). Use an earlier one."
    try:
        model = Model(**fields)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            refusal.format(": ".join(map(str, (*fault["loc"], fault["msg"]))))
        ) from error
    if any(len(part.name) > LONGEST_NAME for part in (*model.steps, *model.flags)):
        raise InputError(refusal.format(f"a name has at most {LONGEST_NAME} characters"))
    return model


def _allowed_by_all(limits: Iterable[tuple[str, ...] | None]) -> tuple[str, ...] | None:
    if not (stated := [limit for limit in limits if limit is not None]):
        return None
    return tuple(value for value in stated[0] if all(value in limit for limit in stated))


def inherited(*parts: Model) -> dict[str, Any]:
    """The fields that a model takes over from those it embeds. The first gives the cancer types."""
    flags, trained = [], []
    for part in parts:
        names = _step_names(part)
        for flag in part.flags:
            renamed = {"name": f"{part.name}_{flag.name}", "step": names[flag.step]}
            flags.append(flag.model_copy(update=renamed))
        if part.training_samples:
            trained += [part.name, *(names[step] for step in part.trained_parts)]
    limits = {
        field: _allowed_by_all(getattr(part.applies, field) for part in parts)
        for field in ("timepoints", "assays")
    }

    def joined(field: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(value for part in parts for value in getattr(part, field)))

    return {
        "applies": parts[0].applies.model_copy(update=limits),
        "flags": tuple(flags),
        "ready_made": joined("ready_made") if all(p.ready_made for p in parts if p.genes) else (),
        "trained_parts": tuple(trained),
        **{field: joined(field) for field in ("training_cohorts", "training_samples", "caveats")},
    }
