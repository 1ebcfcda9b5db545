"""The patients that evidence is drawn from, and one biomarker's view of them."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from unbrake.arrays import Flags, Floats, Integers
from unbrake.cohort import Cohort
from unbrake.cohort.patients import (
    OUTCOMES,
    SURVIVAL,
    choose_timepoint,
    labelled_samples,
    one_row_each,
    strata_of,
)
from unbrake.errors import InputError, count, listing
from unbrake.evaluation.provenance import counted_elsewhere, seen_in_training, sources
from unbrake.models import Model, Scores
from unbrake.notes import Note
from unbrake.readers.names import find_column
from unbrake.stats.survival import RiskSets

FEWEST_IN_CLASS = 3
FEWEST_EVENTS = 5
_STRATA = ("cohort", "cancer_type", "arm")


class TooFew(Exception):
    """Why a figure is not given."""


class Responses(NamedTuple):
    """Patients with a score and a label. `rows` are their places among all the patients."""

    rows: Integers
    scores: Floats
    labels: Flags
    strata: Integers


class Times(NamedTuple):
    """Patients with a score and a survival time."""

    rows: Integers
    scores: Floats
    risk: RiskSets


@dataclass(frozen=True, eq=False)
class Patients:
    """A row for each patient at one time point, in each of four tables.

    `seen` marks the patients that a model was trained on. `reasons` has, for each biomarker, the
    commonest cause of a missing score.
    """

    table: pd.DataFrame
    scores: pd.DataFrame
    cutoffs: pd.DataFrame
    seen: pd.DataFrame
    models: dict[str, Model]
    reasons: dict[str, str]
    endpoint: str
    timepoint: str
    log: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return len(self.table)

    def subset(self, kept: Flags) -> "Patients":
        tables = {
            name: getattr(self, name)[kept] for name in ("table", "scores", "cutoffs", "seen")
        }
        return replace(self, **tables)

    @cached_property
    def outcomes(self) -> list[str]:
        """Those of `response`, `os` and `pfs` that some patient has."""
        return [name for name, columns in OUTCOMES.items() if self.table[columns[0]].notna().any()]

    @property
    def survival(self) -> list[str]:
        return [kind for kind in self.outcomes if kind in SURVIVAL]

    @cached_property
    def strata(self) -> Integers:
        return strata_of(self.table, _STRATA)

    @cached_property
    def strata_with_assay(self) -> Integers:
        """Expression scores of different assays are on different scales."""
        return strata_of(self.table, (*_STRATA, "assay"))

    def find(self, name: str) -> pd.Series:
        """A biomarker's scores or a column of the sample table, by a name that a user typed."""
        known = {**dict(self.table.items()), **dict(self.scores.items())}
        return known[find_column(name, known, "column or biomarker")]

    def marker(self, name: str) -> "Marker":
        values = self.scores[name].to_numpy()
        scored = ~np.isnan(values)
        seen = self.seen[name].to_numpy() & scored
        # A few others, as those whom training left out for lack of a label, are no evidence either.
        trained = bool(seen.any() and (scored & ~seen).sum() < min(seen.sum(), 2 * FEWEST_IN_CLASS))
        # Beside other patients, those that it was trained on would only flatter a model.
        used = scored if trained else scored & ~seen
        return Marker(self, self.models[name], values, used, trained, int((scored & ~used).sum()))

    def markers(self) -> Iterator["Marker"]:
        """The biomarkers that some patient has."""
        return map(self.marker, self.scores.columns[self.scores.notna().any()])

    def alike(self, most: int) -> Iterator[list["Marker"]]:
        """Those biomarkers in groups of up to `most`, each of one `likeness`."""
        groups = defaultdict(list)
        for marker in self.markers():
            groups[marker.likeness].append(marker)
        for group in groups.values():
            yield from (group[first : first + most] for first in range(0, len(group), most))


@dataclass(frozen=True, eq=False)
class Marker:
    """One biomarker. `values` has every patient, and `used` marks those that count."""

    patients: Patients
    model: Model
    values: Floats
    used: Flags
    trained: bool
    left_out: int

    @property
    def strata(self) -> Integers:
        return self.patients.strata_with_assay if self.model.genes else self.patients.strata

    @property
    def likeness(self) -> Hashable:
        """Equal for biomarkers that have the same patients and strata."""
        return self.used.tobytes(), bool(self.model.genes)

    def among(self, kept: Flags) -> "Marker":
        return replace(self, used=self.used & kept)

    def _known(self, column: str) -> tuple[Integers, Floats]:
        outcome = self.patients.table[column].to_numpy(dtype=float)
        rows = np.flatnonzero(self.used & ~np.isnan(outcome))
        return rows, outcome[rows]

    def tally(self, column: str) -> tuple[int, int]:
        """How many patients have a yes-or-no outcome, and in how many it is yes."""
        rows, outcome = self._known(column)
        return len(rows), int(outcome.sum())

    def favourable(self, rows: Integers) -> Floats:
        """Some patients' scores, turned so that a higher one is expected to be better."""
        if not np.ptp(self.values[rows]):
            raise TooFew("every patient has the same score")
        return self.model.sign * self.values[rows]

    def responses(self) -> Responses:
        """The `favourable` scores of the patients who have a label."""
        rows, labels = self._known("response")
        responders = int(labels.sum())
        if min(responders, len(rows) - responders) < FEWEST_IN_CLASS:
            raise TooFew(
                f"{count(responders, 'responder')} and "
                f"{count(len(rows) - responders, 'non-responder')}; "
                f"{FEWEST_IN_CLASS} of each are needed"
            )
        return Responses(rows, self.favourable(rows), labels == 1, self.strata[rows])

    def times(self, kind: str) -> Times:
        """The `favourable` scores of those who have a time, and their stratified risk sets."""
        rows, event = self._known(f"{kind}_event")
        if event.sum() < FEWEST_EVENTS:
            events = count(int(event.sum()), f"{kind.upper()} event")
            raise TooFew(f"{events}; {FEWEST_EVENTS} are needed")
        time = self.patients.table[f"{kind}_months"].to_numpy(dtype=float)[rows]
        return Times(rows, self.favourable(rows), RiskSets(time, event == 1, self.strata[rows]))


def _commonest(reasons: pd.Series) -> str:
    codes = reasons.cat.codes.to_numpy()
    given = codes[codes >= 0]
    return reasons.cat.categories[np.bincount(given).argmax()] if len(given) else ""


def aligned(scores: Scores, cohort: Cohort) -> Scores:
    """The scores of the cohort's samples, in its order."""
    samples = cohort.samples.index
    if scores.table.index.equals(samples):
        return scores
    if len(unscored := samples.difference(scores.table.index)):
        raise InputError(f"These scores are of another cohort: they lack {listing(unscored)}.")
    tables = {name: getattr(scores, name).loc[samples] for name in ("table", "reasons", "cutoffs")}
    return replace(scores, details=scores.details.reindex(samples), **tables)


def _over_samples(table: pd.DataFrame, samples: pd.DataFrame, patient: Integers) -> pd.DataFrame:
    """Where a patient's samples differ, the mean of a number, and `several` for a word."""
    outcomes = [name for names in OUTCOMES.values() for name in names]
    groups = samples.drop(columns=outcomes).groupby(patient, sort=False)
    table = table.copy()
    for name, differs in (groups.nunique() > 1).set_axis(table.index).items():
        if differs.any():
            numeric = pd.api.types.is_numeric_dtype(table[name])
            column = table[name].astype(float if numeric else object)
            table[name] = column.mask(
                differs, groups[name].mean().to_numpy() if numeric else "several"
            )
    return table


def gather(scores: Scores, cohort: Cohort, endpoint: str, timepoint: str | None) -> Patients:
    """Join scores to outcomes, so that no patient counts twice and no time points are mixed."""
    chosen, rows, notes = choose_timepoint(cohort, timepoint)
    twice, twin_notes = counted_elsewhere(sources(cohort))
    rows = rows & ~twice
    samples, endpoint, label_notes = labelled_samples(cohort, endpoint)
    patient = cohort.patient.to_numpy()[rows]
    table, patient_notes = one_row_each(samples[rows], patient)
    parts = [
        part[rows] for part in (scores.table, scores.cutoffs, seen_in_training(scores, cohort))
    ]
    if len(table) < len(patient):
        table = _over_samples(table, samples[rows], patient)
        parts = [
            part.groupby(patient, sort=False).agg(how).set_axis(table.index)
            for part, how in zip(parts, ("mean", "first", "any"), strict=True)
        ]
    reasons = {name: _commonest(column[rows]) for name, column in scores.reasons.items()}
    values, cutoffs, seen = parts
    log = (*notes, *twin_notes, *label_notes, *patient_notes)
    return Patients(table, values, cutoffs, seen, scores.models, reasons, endpoint, chosen, log)
