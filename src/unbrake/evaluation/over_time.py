"""How well a score foretells who is alive, or free of progression, at set times."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from unbrake.arrays import Floats
from unbrake.evaluation.patients import FEWEST_IN_CLASS, Marker, Patients, Times, TooFew
from unbrake.evaluation.rows import Row, explain, start, to_table, with_interval
from unbrake.stats.cox import baseline_hazard, cox
from unbrake.stats.horizons import brier_at_horizon, horizon_weights
from unbrake.stats.regression import spreads
from unbrake.stats.roc import weighted_auc
from unbrake.stats.sampling import deal
from unbrake.stats.survival import RiskSets

_FOLDS = 5
_CELLS_AT_ONCE = 50_000


def _held_out_survival(scores: Floats, risk: RiskSets, months: Floats, seed: int) -> Floats:
    """Scores × patients × months, from a Cox model of each score on the other folds."""
    x = (scores - scores.mean(axis=1, keepdims=True)) / spreads(scores[..., None])
    folds = deal(risk.event.astype(int), _FOLDS, np.random.default_rng(seed))
    survival = np.empty((*x.shape, len(months)))
    for held in folds == np.arange(_FOLDS)[:, None]:
        others = RiskSets(risk.time[~held], risk.event[~held])
        effect = x * np.nan_to_num(cox(x[:, ~held, None], others).coefficients)
        hazard = baseline_hazard(effect[:, ~held], others, months)
        survival[:, held] = np.exp(-np.exp(effect[:, held, None]) * hazard[:, None])
    return survival


def _rows(
    alike: Sequence[tuple[Marker, Times]], kind: str, months: Floats, seed: int
) -> Iterator[Row]:
    """The biomarkers share their patients and strata, and so their folds and weights."""
    risk = alike[0][1].risk
    scores = np.array([times.scores for _, times in alike])
    # A constant stands for having no score.
    null, *predicted = _held_out_survival(np.pad(scores, ((1, 0), (0, 0))), risk, months, seed)
    for at, month in enumerate(months):
        weights = horizon_weights(risk.time, risk.event, month)
        outlived, failed = map(np.count_nonzero, weights)
        for (marker, times), survival in zip(alike, predicted, strict=True):
            row = start(marker, outcome=kind, months=month, events=failed, at_risk=outlived)
            if min(outlived, failed) < FEWEST_IN_CLASS:
                explain(row, f"{FEWEST_IN_CLASS} events by then and as many at risk are needed")
            else:
                area = weighted_auc(times.scores, *weights)
                row |= with_interval("auc", area.interval)
                if risk.strata.any():
                    area = weighted_auc(times.scores, *weights, risk.strata)
                row["auc_stratified"] = area.value
                row["brier"] = brier_at_horizon(survival[:, at], *weights)
                row["brier_null"] = brier_at_horizon(null[:, at], *weights)
            yield row


def _rows_of_kind(patients: Patients, kind: str, months: Floats, seed: int) -> Iterator[Row]:
    """Fitting many biomarkers together takes little longer than fitting one."""
    for markers in patients.alike(most=1 + _CELLS_AT_ONCE // len(patients)):
        usable = []
        for marker in markers:
            try:
                usable.append((marker, marker.times(kind)))
            except TooFew as shortage:
                yield start(marker, outcome=kind) | {"reason": str(shortage)}
        if usable:
            yield from _rows(usable, kind, months, seed)


def over_time_table(patients: Patients, months: Sequence[float], seed: int) -> pd.DataFrame:
    horizons = np.array(months, dtype=float)
    rows = (
        row for kind in patients.survival for row in _rows_of_kind(patients, kind, horizons, seed)
    )
    return to_table(sorted(rows, key=lambda row: patients.scores.columns.get_loc(row["biomarker"])))
