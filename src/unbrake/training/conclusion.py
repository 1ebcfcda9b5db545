"""How every training ends: its figures, its cross-validation, and the record of its patients."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from unbrake.cohort import Cohort
from unbrake.errors import InputError, listing
from unbrake.evaluation.cross_validation import (
    CrossValidation,
    Trainer,
    concordances,
    cross_validate,
)
from unbrake.evaluation.provenance import with_provenance
from unbrake.evaluation.treatment import is_control
from unbrake.models import Model, Scores
from unbrake.models.format import Result
from unbrake.models.scoring import score_models
from unbrake.notes import Note, Noted
from unbrake.training.patients import TrainingSet
from unbrake.training.plan import Plan


class NothingSurvives(InputError):
    """A method's selection kept nothing to make a model of."""


@dataclass(frozen=True, eq=False, repr=False)
class Training(Noted):
    """A trained model and how it came about.

    `model.results` has its training figures beside the cross-validated ones. `tables` are the
    method's own, and `variants` any further models that it made. Both are written beside the
    report. Without `saw_outcomes`, the patients' outcomes had no part in the model.
    """

    model: Model
    cohort: Cohort
    plan: Plan
    validation: CrossValidation | None
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    log: tuple[Note, ...] = ()
    method: str = field(default="", kw_only=True)  # the name of its module
    variants: Mapping[str, Model] = field(default_factory=dict)
    saw_outcomes: bool = field(default=True, kw_only=True)

    def __repr__(self) -> str:
        return f"<Training of {self.model.name}; tables {', '.join(self.tables)}>"

    @property
    def results(self) -> pd.DataFrame:
        """The model's training and out-of-sample figures, as a table."""
        return pd.DataFrame(map(dict, self.model.results)).dropna(axis=1, how="all")


def _or_nothing(fit: Callable[[Cohort], Model], cohort: Cohort) -> Model | None:
    try:
        return fit(cohort)
    except InputError:
        return None


def in_folds(fit: Callable[[Cohort], Model]) -> Trainer:
    """For a fit that the whole cohort allowed: a fold that it refuses counts as empty."""
    return partial(_or_nothing, fit)


def held_out_results(
    scheme: str, outcomes: pd.DataFrame, scores: pd.Series, cohort: str | None = None
) -> Iterator[Result]:
    """The AUC and C-indices of patients whom a model has not seen, with their intervals."""
    for measure, found in concordances(outcomes, scores).items():
        size, interval = len(found.influence), found.interval._asdict()
        yield Result(scheme=scheme, cohort=cohort, measure=measure, n=size, **interval)


def with_results(model: Model, results: Iterable[Result]) -> Model:
    return model.model_copy(update={"results": (*model.results, *results)})


def _validated_results(validation: CrossValidation) -> Iterator[Result]:
    for row in validation.table[["n", "value", "low", "high"]].reset_index().to_dict("records"):
        known = {key: value for key, value in row.items() if pd.notna(value)}
        yield Result(scheme="cross-validation", **known)


def _validation_notes(validation: CrossValidation, measures: Iterable[str]) -> Iterator[Note]:
    yield from (note for note in validation.log if note.subject == "cross_validation")
    if unmeasured := sorted({*measures} - {*validation.table.index}):
        message = (
            f"there is no {listing(unmeasured)} out of sample: no fold has patients of one "
            "cohort and cancer type to compare. Lower --folds"
        )
        yield Note("not_computed", "cross_validation", message)


def conclude(
    model: Model,
    used: TrainingSet,
    cohort: Cohort,
    plan: Plan,
    trainer: Trainer,
    *,
    tables: Mapping[str, pd.DataFrame] | None = None,
    log: Iterable[Note] = (),
    scores: Scores | None = None,
) -> Training:
    """Record whom a model was trained on, and repeat `trainer` inside cross-validation.

    `scores` are the model's of all of `cohort`, if the caller has them.
    """
    scores = scores or score_models(cohort, [model])
    figures = concordances(used.table, model.sign * scores.table[model.name][used.table.index])
    results = [
        Result(scheme="training", measure=measure, n=len(found.influence), value=found.value)
        for measure, found in figures.items()
    ]
    validation, notes = None, [*cohort.log, *used.log, *log]
    if plan.folds:
        validation = cross_validate(
            trainer,
            cohort.subset(cohort.samples.index[~is_control(cohort.column("arm"))]),
            folds=plan.folds,
            repeats=plan.repeats,
            endpoint=plan.endpoint,
            timepoint=used.timepoint,
            seed=plan.seed,
        )
        results += _validated_results(validation)
        notes += _validation_notes(validation, figures)
    model = with_results(with_provenance(model, cohort, used.table.index, scores), results)
    return Training(model, cohort, plan, validation, tables or {}, tuple(notes))
