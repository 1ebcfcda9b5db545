"""From cohorts to the steps of a calibrated model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from unbrake.arrays import Floats
from unbrake.cohort import Cohort
from unbrake.errors import InputError, count
from unbrake.models import Model
from unbrake.models.calibration import Calibration, Input
from unbrake.models.format import Applies
from unbrake.models.steps import Column, Marginal, Probability, Step, Survival, Transform
from unbrake.training.integrated.expression import expression_predictors
from unbrake.training.integrated.fitting import Effect, Patients, Pooling, fit_steps, rounded
from unbrake.training.integrated.inputs import CLINICAL, FLAGS, Predictor, term_step
from unbrake.training.measuring import step_values
from unbrake.training.patients import check_classes

_FEWEST_IN_CLASS = 5
_FEWEST_KNOWN, _FEWEST_OF_TYPE, _FEWEST_UNUSUAL = 20, 5, 3
_CLIPPED = 0.005
_QUANTILES = {"score": None, "low": 0.025, "high": 0.975}
OUTPUTS = {name: name for name in _QUANTILES}


class Part(NamedTuple):
    """One cohort's training patients. `table` has their outcomes, cohort and cancer type."""

    cohort: Cohort
    table: pd.DataFrame


def quantiles(values: Floats) -> tuple[float, ...]:
    """A reference distribution, from its least value to its greatest."""
    return tuple(rounded(np.nanquantile(values, np.linspace(0, 1, 101))))


def ending(fitted: Sequence[Marginal | Survival]) -> tuple[Step, ...]:
    """The fitted steps, then the probability and its 95% interval."""
    return (
        *fitted,
        *(Probability(name=n, inputs=("log odds",), quantile=q) for n, q in _QUANTILES.items()),
    )


def calibration(inputs: Sequence[Input], steps: Sequence[Step], terms: Floats) -> Calibration:
    """Describe a model that has an `ending`, given the inputs of its training patients."""
    named = {step.name: step for step in steps}
    odds, chance = named["log odds"], named["score"]
    assert isinstance(odds, Marginal) and isinstance(chance, Probability)
    curves = {kind: f"{kind} curve" for kind in ("os", "pfs") if f"{kind} curve" in named}
    reference = quantiles(chance.apply(odds.apply(terms)))
    return Calibration.model_validate({"inputs": inputs, "reference": reference, "curves": curves})


def _measure(parts: Sequence[Part], steps: Sequence[Step]) -> dict[str, Floats]:
    found = [step_values(part.cohort, steps) for part in parts]
    return {step.name: np.vstack([one[step.name] for one in found]) for step in steps}


class _Chosen(NamedTuple):
    described: Input
    steps: list[Step]
    terms: Floats
    effects: list[Effect]


def _informative(term: Floats) -> bool:
    known = term[~np.isnan(term)]
    return len(known) >= _FEWEST_KNOWN and (known != np.median(known)).sum() >= _FEWEST_UNUSUAL


def _choose(predictor: Predictor, values: Floats, labelled: np.ndarray) -> Iterator[_Chosen]:
    """The predictor with those of its terms that vary among the patients, if any does."""
    if np.isnan(values).all():
        return
    limits = None
    if predictor.measured:
        limits = rounded(np.nanquantile(values, [_CLIPPED, 1 - _CLIPPED]))
    steps, terms, effects = [], [], []
    for number, term in enumerate(predictor.terms):
        step = term_step(predictor, number, limits)
        if _informative((column := step.apply(values))[labelled]):
            steps.append(step)
            terms.append(column)
            effects.append(term.effect)
    if steps:
        name, reference = predictor.name, quantiles(values) if predictor.measured else None
        if len(steps) > 1:
            steps.append(Transform(name=f"{name} terms", inputs=tuple(s.name for s in steps)))
        described = Input(name=name, title=predictor.title, value=name, reference=reference)
        yield _Chosen(described, [*predictor.steps, *steps], np.hstack(terms), effects)


def assemble(
    parts: Sequence[Part],
    name: str,
    endpoint: str | None,
    timepoint: str,
    inputs: Sequence[str] | None = None,
) -> Model:
    """Fit the model to the patients of all the parts, with every input that enough of them have."""
    table = pd.concat([part.table for part in parts], ignore_index=True)
    check_classes(table["response"], _FEWEST_IN_CLASS, "The integrated model")
    labelled = table["response"].notna().to_numpy()
    offered = [*CLINICAL, *expression_predictors([part.cohort for part in parts])]
    offered = [one for one in offered if inputs is None or one.name in inputs]
    values = _measure(parts, [step for one in offered for step in one.steps])
    chosen = [found for one in offered for found in _choose(one, values[one.name], labelled)]
    if not chosen:
        raise InputError(
            f"There is nothing to learn from: an input such as tmb, albumin or expression must be "
            f"known, and vary, in {_FEWEST_KNOWN} patients with a response."
        )
    sizes = table["cancer_type"][labelled].value_counts()
    types = sorted(sizes.index[sizes >= _FEWEST_OF_TYPE])
    levels = types if len(types) > 1 and (inputs is None or "cancer_type" in inputs) else []
    group = pd.Index(levels, dtype=object).get_indexer(table["cancer_type"]) % (len(levels) + 1)
    terms, effects = np.hstack([c.terms for c in chosen]), [e for c in chosen for e in c.effects]
    patients = Patients(terms, group, len(levels), pd.factorize(table["cohort"])[0], table)
    if levels:
        step = Column(name="cancer_type", column="cancer_type", levels=(*levels,), others="missing")
        described = Input(name=step.name, title="Cancer type", value=step.name)
        chosen.insert(0, _Chosen(described, [step], np.eye(len(levels) + 1)[group, :-1], []))
    fitted = fit_steps(patients, tuple(c.steps[-1].name for c in chosen), effects, Pooling())
    steps = (*(step for one in chosen for step in one.steps), *ending(fitted))
    used = [one.described for one in chosen]
    applies = {"timepoints": (timepoint,), "cancer_types": types or None, "endpoint": endpoint}
    return Model(
        name=name,
        title="Integrated model",
        formula=f"Logistic regression on whichever are known of {', '.join(i.name for i in used)}, "
        "fitted together with survival.",
        direction="response",
        scale="probability of response",
        applies=Applies.model_validate(applies),
        reference=count(len(table), "training patient"),
        flags=tuple(flag for flag in FLAGS if any(step.name == flag.step for step in steps)),
        steps=steps,
        outputs=OUTPUTS,
        calibration=calibration(used, steps, np.hstack([one.terms for one in chosen])),
    )
