"""The integrated model: one calibrated regression on whatever is known of a patient."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from unbrake import datasets
from unbrake.cohort import Cohort
from unbrake.cohort.outcomes import response_labels
from unbrake.datasets.registry import DATASETS, overlapping
from unbrake.errors import InputError, listing, unknown
from unbrake.evaluation.predictions import CHANCE, left_out_results, validation_table
from unbrake.evaluation.provenance import recognised_sources, with_provenance
from unbrake.models import Model
from unbrake.notes import Note
from unbrake.readers.names import Names, listed
from unbrake.stats.calibration import calibration_curve
from unbrake.training.conclusion import (
    Training,
    conclude,
    in_folds,
    with_results,
)
from unbrake.training.integrated.assembly import Part, assemble
from unbrake.training.integrated.effects import effects_table
from unbrake.training.integrated.expression import MODULES
from unbrake.training.integrated.inputs import CLINICAL
from unbrake.training.integrated.pool import OWN, PartsTrainer, each_once, leave_each_out, parts_of
from unbrake.training.patients import TrainingSet, training_set
from unbrake.training.plan import Plan

# `imvigor210_zscores` repeats the patients of `imvigor210`.
PUBLIC = tuple(name for name in DATASETS if name not in ("no_icb", "imvigor210_zscores"))
EXPRESSION = tuple(module.name for module in MODULES)
INPUTS = ("cancer_type", *(one.name for one in CLINICAL), *EXPRESSION)


@dataclass(frozen=True)
class Options:
    """`public` names public cohorts to add, or is `all`. `inputs` limits what the model may use."""

    public: str | Sequence[str] | None = None
    inputs: str | Sequence[str] | None = None


def _names(given: Names, what: str, known: Sequence[str], **groups: Sequence[str]) -> list[str]:
    """The known names that were given, with those of `groups` spelt out."""
    words = map(str.lower, listed(given))
    names = list(dict.fromkeys(name for word in words for name in groups.get(word, [word])))
    if strays := [name for name in names if name not in known]:
        raise unknown(what, strays[0], [*known, *groups])
    return names


def _public(options: Options, own: Cohort | None, plan: Plan, log: list[Note]) -> Iterator[Cohort]:
    """The public cohorts that add patients at the plan's time point."""
    present = set() if own is None else set(recognised_sources(own))
    for name in _names(options.public, "public cohort to train on", PUBLIC, all=PUBLIC):
        if name in present or (name == "imvigor210" and name in overlapping(present)):
            log.append(Note("dropped", name, "its patients are in your cohort, and count once"))
        elif (cohort := datasets.load(name)).timepoint.eq(plan.timepoint).any():
            yield cohort
        else:
            log.append(Note("dropped", name, f"it has no {plan.timepoint}-treatment sample"))


def _patients(cohort: Cohort, plan: Plan) -> TrainingSet:
    """A cohort without response labels still informs survival."""
    labelled = response_labels(cohort, plan.endpoint).values.notna().any()
    outcome = "response" if labelled or cohort.column("os_months").isna().all() else "os"
    return training_set(cohort, plan, outcome, expression=False)


def _endpoint(sets: Sequence[TrainingSet], log: list[Note]) -> str | None:
    """The endpoint of most patients."""
    sizes: Counter[str | None] = Counter()
    for used in sets:
        sizes[used.model_endpoint] += int(used.table["response"].count())
    endpoint = max(sizes, key=sizes.__getitem__)
    unlike = (used.cohort for used in sets if used.model_endpoint != endpoint)
    if others := [name for cohort in unlike for name in cohort.datasets or [OWN]]:
        message = (
            f"the labels of {listing(others)} are not `{endpoint or 'response'}`, and are used as "
            "they are"
        )
        log.append(Note("caution", "endpoint", message))
    return endpoint


def _in_fold(trainer: PartsTrainer, plan: Plan, cohort: Cohort) -> Model:
    return trainer([*parts_of(_patients(cohort, plan))])


def _validation(held_out: pd.DataFrame) -> dict[str, pd.DataFrame]:
    known = held_out.dropna(subset=["response", CHANCE])
    curve = calibration_curve(known[CHANCE].to_numpy(), known["response"].to_numpy() == 1)
    return {"validation": validation_table(held_out), "calibration": curve, "held_out": held_out}


def _within_one(
    model: Model, used: TrainingSet, cohort: Cohort, plan: Plan, trainer: PartsTrainer, part: Part
) -> Training:
    training = conclude(model, used, cohort, plan, in_folds(partial(_in_fold, trainer, plan)))
    if training.validation is None or not training.validation.folds["found_model"].all():
        return training
    held_out = part.table.assign(**{CHANCE: training.validation.scores.mean(axis=1)})
    return replace(training, tables=_validation(held_out))


def _across(
    model: Model,
    cohorts: Sequence[tuple[Cohort, TrainingSet]],
    plan: Plan,
    trainer: PartsTrainer,
    parts: Sequence[Part],
) -> Training:
    log, tables = [], {}
    for cohort, used in cohorts:
        model = with_provenance(model, cohort, used.table.index)
        log += [] if cohort.datasets and len(cohorts) > 1 else [*cohort.log, *used.log]
    if plan.folds:
        held_out = leave_each_out(trainer, parts)
        chances = held_out.reindex(columns=[CHANCE])[CHANCE]
        made = chances.notna().groupby(held_out["cohort"].to_numpy()).any()
        if not made.all():
            message = (
                f"the other cohorts give no model that can predict {listing(made.index[~made])}"
            )
            log.append(Note("not_computed", "cross_validation", message))
        held_out = held_out.reset_index(names="sample")
        if (chances.notna().to_numpy() & held_out["response"].notna()).any():
            model = with_results(model, left_out_results(held_out))
            tables = _validation(held_out)
    names = " ".join(name for cohort, _ in cohorts for name in cohort.datasets)
    samples = pd.concat([part.table for part in parts], ignore_index=True)
    return Training(model, Cohort(samples, options={"dataset": names}), plan, None, tables, (*log,))


def train(cohort: Cohort | None, plan: Plan, options: Options) -> Training:
    """Fit the model. One cohort is cross-validated by patient; several, by leaving each out."""
    inputs = _names(options.inputs, "input", INPUTS, expression=EXPRESSION)
    log: list[Note] = []
    cohorts = [] if cohort is None else [cohort]
    sets = [_patients(own, plan) for own in cohorts]
    plan = replace(plan, timepoint=sets[0].timepoint if sets else plan.timepoint or "pre")
    for public in _public(options, cohort, plan, log):
        cohorts.append(public)
        sets.append(_patients(public, plan))
    if not sets:
        raise InputError("There is nothing to train on. Give your own cohort, --public, or both.")
    parts = [*each_once([part for used in sets for part in parts_of(used)], log)]
    trainer = partial(
        assemble,
        name=plan.name,
        endpoint=_endpoint(sets, log),
        timepoint=sets[0].timepoint,
        inputs=inputs or None,
    )
    model = trainer(parts)
    if len(parts) == 1:
        training = _within_one(model, sets[0], cohorts[0], plan, trainer, parts[0])
    else:
        training = _across(model, [*zip(cohorts, sets, strict=True)], plan, trainer, parts)
    tables = {"effects": effects_table(model), **training.tables}
    return replace(training, tables=tables, log=(*training.log, *log))
