"""Several samples of one patient: the change under treatment, and biopsies or cells at one time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from unbrake.arrays import Flags, Floats, Integers
from unbrake.cohort import Cohort
from unbrake.evaluation.covariates import MOST_LEVELS, independent
from unbrake.evaluation.patients import Marker, Patients, TooFew
from unbrake.evaluation.rows import Row, or_reason, start, to_table, with_interval
from unbrake.models import Scores
from unbrake.readers.cells import as_text
from unbrake.stats.groups import rank_sum_p
from unbrake.stats.mixed import random_intercept
from unbrake.stats.roc import auc

_FEWEST_PAIRS = 5


def _signed_rank_p(changes: Floats) -> float:
    from scipy.stats import wilcoxon  # slow to import, and few cohorts have pairs

    # With ties or zeros, `auto` may try every pattern of signs, which takes seconds.
    untied = changes.all() and len(np.unique(np.abs(changes))) == len(changes)
    return float(wilcoxon(changes, method="auto" if untied else "approx").pvalue)


def _change(marker: Marker) -> Row:
    changes = marker.values[marker.used]
    row = start(marker, pairs=len(changes))
    with or_reason(row):
        if np.count_nonzero(changes) < _FEWEST_PAIRS:
            raise TooFew(f"{_FEWEST_PAIRS} patients whose score changed are needed")
        row |= {"median_change": np.median(changes), "p": _signed_rank_p(changes)}
        rows, scores, labels, strata = marker.responses()
        row["responders_change"] = np.median(marker.values[rows[labels]])
        row["non_responders_change"] = np.median(marker.values[rows[~labels]])
        row |= with_interval("auc", auc(scores, labels, strata).interval)
        row["response_p"] = rank_sum_p(scores, labels, strata)
    return row


def change_table(before: Patients, during: Patients, cohort: Cohort) -> pd.DataFrame:
    """On-treatment less pre-treatment scores, of the patients who have both."""
    ids = [pd.Index(cohort.patient[side.table.index]) for side in (before, during)]
    shared = ids[0].intersection(ids[1])
    first, second = (own.get_indexer(shared) for own in ids)
    table = before.table.iloc[first]
    later = during.table["response"].iloc[second].set_axis(table.index)
    labels = table["response"].fillna(later).mask((table["response"] - later).abs() == 1)
    changes = replace(
        before,
        table=table.assign(response=labels),
        scores=during.scores.iloc[second].to_numpy() - before.scores.iloc[first],
        cutoffs=before.cutoffs.iloc[first],
        seen=before.seen.iloc[first],
    )
    markers = (marker for marker in changes.markers() if marker.values[marker.used].any())
    return to_table(map(_change, markers), ("p", "response_p"))


def _mixed(marker: Marker, values: Floats, owner: Integers) -> Row:
    """`owner` has, for each sample of `values`, its row among the patients."""
    row = start(marker)
    with or_reason(row):
        responses = marker.responses()
        place = pd.Index(responses.rows).get_indexer(owner)
        kept = (place >= 0) & ~np.isnan(values)
        place = place[kept]
        present = len(np.unique(place))
        row |= {"patients": present, "samples": len(place)}
        if len(place) == present:
            raise TooFew("no patient has two scored samples")
        labels, strata = responses.labels[place] * 1.0, responses.strata[place]
        intercepts = strata[:, None] == np.unique(strata)
        comparable = independent(labels[:, None], strata).size
        if not comparable or present < intercepts.shape[1] + 3:
            raise TooFew("too few patients can be compared within a cohort and cancer type")
        if not np.ptp(values[kept]):
            raise TooFew("every sample has the same score")
        fit = random_intercept(values[kept], np.column_stack([labels, intercepts]), place)
        row |= with_interval("difference", (fit.effect, fit.low, fit.high)) | {"p": fit.p}
        row["share_between_patients"] = fit.between / (fit.between + fit.within)
    return row


def _clusters(cohort: Cohort, owner: Integers, name: str) -> dict[str, Flags]:
    """The samples of each level of a column, if it tells one patient's samples apart."""
    column = cohort.column(name).where(owner >= 0)
    if column.nunique() > MOST_LEVELS or not column.groupby(owner).nunique().gt(1).any():
        return {}
    levels = sorted(column.dropna().unique())
    return {f"{name} = {as_text(level)}": (column == level).to_numpy() for level in levels}


def repeated_table(
    patients: Patients, scores: Scores, cohort: Cohort, by: Sequence[str] = ()
) -> pd.DataFrame:
    """Responders less non-responders over all samples, with a random intercept a patient.

    A column of `by` that varies within patients, as the type of a cell does, splits the test.
    """
    owner = pd.Index(cohort.patient[patients.table.index]).get_indexer(cohort.patient)
    owner[cohort.timepoint != patients.timepoint] = -1
    if "response" not in patients.outcomes or (owner >= 0).sum() == len(patients):
        return pd.DataFrame()
    clusters: dict[str, Flags] = {}
    for name in by:
        clusters |= _clusters(cohort, owner, patients.find(name).name)
    rows = (
        ({"subgroup": label} if clusters else {})
        | _mixed(marker, np.where(kept, scores.table[marker.model.name], np.nan), owner)
        for marker in patients.markers()
        for label, kept in ({"all": owner >= 0} | clusters).items()
    )
    return to_table(rows, ("p",))
