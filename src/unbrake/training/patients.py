"""The patients that a method is trained on."""

from typing import Any, NamedTuple

import pandas as pd

from unbrake.arrays import Flags
from unbrake.cohort import Cohort, Expression
from unbrake.cohort.patients import OUTCOMES, choose_timepoint, labelled_samples, one_row_each
from unbrake.errors import InputError, count, listing
from unbrake.evaluation.treatment import is_control
from unbrake.models import Model, Scores
from unbrake.models.format import Applies
from unbrake.models.scoring import score_models
from unbrake.notes import Note, affected
from unbrake.training.plan import Plan


class TrainingSet(NamedTuple):
    """One sample for each patient. `table` has the endpoint's label as `response`."""

    cohort: Cohort
    table: pd.DataFrame
    endpoint: str
    timepoint: str
    log: tuple[Note, ...]

    @property
    def responded(self) -> Flags:
        return self.table["response"].to_numpy() == 1

    @property
    def cancer_types(self) -> tuple[str, ...] | None:
        return tuple(sorted(self.cohort.column("cancer_type").dropna().unique())) or None

    @property
    def assays(self) -> tuple[Any, ...]:
        return tuple(sorted(self.cohort.assay.dropna().unique()))

    @property
    def model_endpoint(self) -> str | None:
        """What the labels mean. Bare ones are objective response only in a public cohort."""
        if self.endpoint != "response":
            return self.endpoint
        return "objective" if self.cohort.datasets else None

    def applies(self, **others: Any) -> Applies:
        """Where a model of these patients applies, but for the limits in `others`."""
        own = {
            "timepoints": (self.timepoint,),
            "cancer_types": self.cancer_types,
            "endpoint": self.model_endpoint,
        }
        return Applies.model_validate(own | others)

    def noting(self, *notes: Note) -> "TrainingSet":
        return self._replace(log=(*self.log, *notes))

    def only(self, samples: pd.Index) -> "TrainingSet":
        return self._replace(cohort=self.cohort.subset(samples), table=self.table.loc[samples])

    def having(self, values: pd.DataFrame) -> "TrainingSet":
        """The patients who have every column of `values`, with a note of what the others lack."""
        notes = (
            Note("dropped", name, "patients without it are left out", affected(gaps.index, gaps))
            for name, gaps in values.isna().items()
            if gaps.any()
        )
        if (complete := values.dropna()).empty:
            raise InputError(f"No patient has all of {listing(values.columns, 16)}.")
        return self.only(complete.index).noting(*notes)

    def scored_by(self, model: Model) -> Scores:
        """Their scores by a model that is to be built on. Some must have one."""
        scores = score_models(self.cohort, [model])
        if scores.table[model.name].isna().all():
            reason = scores.reasons[model.name].mode().iloc[0]
            raise InputError(f"No patient with an outcome has a score: {model.name} {reason}.")
        return scores


def expression_of(cohort: Cohort) -> Expression:
    if cohort.expression is None:
        raise InputError("This method needs expression. Give --expression.")
    return cohort.expression


def check_classes(labels: Any, fewest: int, method: str, advice: str = "") -> None:
    """Refuse too few responders, or too few others. A missing label is neither."""
    yes, no = (int((labels == label).sum()) for label in (1, 0))
    if min(yes, no) < fewest:
        raise InputError(
            f"{method} needs {fewest} responders and {fewest} non-responders to learn from, and "
            f"there are {count(yes, 'responder')} and {count(no, 'non-responder')}.{advice}"
        )


def training_set(cohort: Cohort, plan: Plan, outcome: str, *, expression: bool) -> TrainingSet:
    """The treated patients who have `response`, `os` or `pfs` at the plan's time point."""
    measured = expression_of(cohort) if expression else None
    timepoint, rows, notes = choose_timepoint(cohort, plan.timepoint)
    samples, endpoint, label_notes = labelled_samples(cohort, plan.endpoint)
    needs = {"had no ICB": ~is_control(cohort.column("arm"))}
    if measured is not None:
        usable = measured.samples[measured.usable]
        needs["have no usable expression"] = cohort.samples.index.isin(usable)
    needs[f"have no {outcome} outcome"] = samples[OUTCOMES[outcome][0]].notna().to_numpy()
    for lack, met in needs.items():
        if (rows & ~met).any():
            message = f"samples that {lack} are not trained on"
            notes.append(Note("dropped", "training", message, affected(samples.index, rows & ~met)))
        rows = rows & met
    table, patient_notes = one_row_each(samples[rows], cohort.patient.to_numpy()[rows])
    if extra := rows.sum() - len(table):
        message = f"only each patient's first sample is trained on, not {count(extra, 'other')}"
        notes.append(Note("dropped", "patient", message))
    table = table.dropna(subset=OUTCOMES[outcome])
    if table.empty:
        raise InputError(
            f"No {timepoint}-treatment sample can be trained on: this method needs "
            f"{' and '.join(OUTCOMES[outcome])}{', with expression' if expression else ''}."
        )
    log = (*notes, *label_notes, *(note for note in patient_notes if note.kind == "dropped"))
    return TrainingSet(cohort.subset(table.index), table, endpoint, timepoint, log)
