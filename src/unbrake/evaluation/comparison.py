"""Biomarkers against a baseline."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from unbrake.arrays import Flags, Floats
from unbrake.errors import InputError
from unbrake.evaluation.covariates import independent
from unbrake.evaluation.patients import Marker, Patients, TooFew
from unbrake.evaluation.rows import Row, or_reason, start, to_table, with_interval
from unbrake.evaluation.summary import within_strata
from unbrake.stats.concordance import c_index
from unbrake.stats.cox import cox
from unbrake.stats.estimates import Concordance
from unbrake.stats.ranks import normal_scores
from unbrake.stats.regression import Fit, logistic
from unbrake.stats.roc import auc

_DEFAULTS = ("tmb", "mutations", "gep")


class Baseline(NamedTuple):
    """Values, and the patients that have one. If `directed`, higher is expected to be better."""

    name: str
    values: Floats
    used: Flags
    directed: bool = False


def baseline_of(patients: Patients, name: str) -> Baseline:
    """A biomarker or a numeric column of the sample table."""
    column = patients.find(name)
    if column.name in patients.models:
        marker = patients.marker(column.name)
        values, directed = marker.model.sign * marker.values, marker.model.direction != "none"
        return Baseline(column.name, values, marker.used, directed)
    if not pd.api.types.is_numeric_dtype(column):
        raise InputError(f"The baseline {name!r} must be a biomarker or a column of numbers.")
    values, used = column.to_numpy(dtype=float), column.notna().to_numpy()
    return Baseline(column.name, values, used, column.name in _DEFAULTS)


def default_baseline(patients: Patients) -> Baseline | None:
    """TMB, else the mutation count, else GEP: the first that half the patients have."""
    known = (name for name in _DEFAULTS if name in patients.models or name in patients.table)
    baselines = (baseline_of(patients, name) for name in known)
    return next((baseline for baseline in baselines if baseline.used.mean() >= 0.5), None)


class Comparison:
    """A baseline on the patients who also have a biomarker and an outcome, within strata.

    It serves all biomarkers of that `likeness`, so the baseline is measured and fitted only once.
    """

    def __init__(self, marker: Marker, baseline: Baseline, outcome: str) -> None:
        marker = marker.among(baseline.used)
        if outcome == "response":
            self.rows, _, labels, self._strata = marker.responses()
            self._measure = partial(auc, labels=labels, strata=self._strata)
            self._fit = partial(logistic, labels=labels, strata=self._strata)
        else:
            self.rows, _, risk = marker.times(outcome)
            self._strata = risk.strata
            self._measure, self._fit = partial(c_index, risk=risk), partial(cox, risk=risk)
        self._values = baseline.values[self.rows]
        self.baseline = within_strata(self._measure(self._values))
        if not baseline.directed and self.baseline.value < 0.5:
            # Anything would beat a baseline such as NLR that is read the wrong way round.
            self.baseline = self._measure(-self._values)

    def concordance(self, marker: Marker) -> Concordance:
        return self._measure(marker.favourable(self.rows))

    @cached_property
    def _baseline_fit(self) -> Fit:
        return self._fit(normal_scores(self._values)[:, None])

    def added_p(self, marker: Marker) -> float:
        """On ranks, so that a mere change of the baseline's scale cannot pass for added value."""
        both = (self._values, marker.favourable(self.rows))
        terms = independent(np.column_stack([*map(normal_scores, both)]), self._strata)
        if terms.shape[1] < 2:
            raise TooFew("the baseline is constant, or orders the patients just as this does")
        return self._fit(terms).gain_p(self._baseline_fit)


def _difference(marker: Marker, against: Comparison) -> Row:
    own, other = against.concordance(marker), against.baseline
    difference = own.minus(other)
    row = {"n": len(against.rows), "value": own.value, "baseline_value": other.value}
    return row | with_interval("difference", difference) | {"difference_p": difference.p}


def _added_value_rows(alike: Iterable[Marker], baseline: Baseline) -> Iterator[Row]:
    shared: dict[str, Comparison] = {}
    for marker in alike:
        for outcome in marker.patients.outcomes:
            measure = "auc" if outcome == "response" else "c_index"
            row = start(marker, baseline=baseline.name, outcome=outcome, measure=measure)
            with or_reason(row):
                if outcome not in shared:
                    shared[outcome] = Comparison(marker, baseline, outcome)
                row |= _difference(marker, shared[outcome])
                row["added_p"] = shared[outcome].added_p(marker)
            yield row


def added_value_table(patients: Patients, baseline: Baseline | None) -> pd.DataFrame:
    if baseline is None:
        return pd.DataFrame()
    markers = (marker for marker in patients.markers() if marker.model.name != baseline.name)
    runs = groupby(markers, attrgetter("likeness"))
    rows = (row for _, alike in runs for row in _added_value_rows(alike, baseline))
    return to_table(rows, ("difference_p", "added_p"))
