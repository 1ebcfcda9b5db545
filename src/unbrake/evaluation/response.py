"""Response in detail: the two groups' scores, and scores read as probabilities."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from unbrake.arrays import Flags, Floats
from unbrake.evaluation.patients import Marker, Patients, Responses, TooFew
from unbrake.evaluation.rows import Row, or_reason, start, to_table
from unbrake.stats import calibration, roc
from unbrake.stats.groups import rank_sum_p, welch_p

_MOST_TO_SUBSAMPLE = 20_000


def _response_row(marker: Marker, subsamples: Callable[[int, int], roc.Subsamples]) -> Row:
    row = start(marker)
    with or_reason(row):
        rows, scores, labels, _ = marker.responses()
        for name, group in (("responders", labels), ("non_responders", ~labels)):
            values = marker.values[rows[group]]
            row |= {name: len(values), f"{name}_mean": values.mean()}
            row[f"{name}_median"] = np.median(values)
        row |= {"rank_sum_p": rank_sum_p(scores, labels), "welch_p": welch_p(scores, labels)}
        if len(rows) > _MOST_TO_SUBSAMPLE:
            raise TooFew(f"subsamples are drawn for up to {_MOST_TO_SUBSAMPLE:,} patients")
        areas = subsamples(row["responders"], row["non_responders"]).aucs(scores, labels)
        low, high = np.quantile(areas, [0.025, 0.975])
        row |= {"subsample_auc": areas.mean(), "subsample_sd": areas.std(ddof=1)}
        row |= {"subsample_low": low, "subsample_high": high}
    return row


def response_table(patients: Patients, seed: int) -> pd.DataFrame:
    markers = patients.markers() if "response" in patients.outcomes else ()
    # Drawing takes most of the time, and most biomarkers have the same patients.
    subsamples = lru_cache(maxsize=2)(partial(roc.Subsamples, seed=seed))
    return to_table((_response_row(m, subsamples) for m in markers), ("rank_sum_p", "welch_p"))


def _as_probabilities(patients: Patients) -> Iterator[tuple[Marker, Responses]]:
    """The models of response whose scores could be taken for probabilities."""
    for marker in patients.markers():
        model = marker.model
        if model.direction == "response" and model.applies.endpoint in ("objective", "benefit"):
            with suppress(TooFew):
                responses = marker.responses()
                if responses.scores.min() >= 0 and responses.scores.max() <= 1:
                    yield marker, responses


def calibration_table(patients: Patients) -> pd.DataFrame:
    return to_table(
        start(marker, n=len(r.rows), **calibration.calibration(r.scores, r.labels)._asdict())
        for marker, r in _as_probabilities(patients)
    )


def curve_table(patients: Patients, draw: Callable[[Floats, Flags], pd.DataFrame]) -> pd.DataFrame:
    """The points of a calibration or decision curve, for each model that has one."""
    curves = {m.model.name: draw(r.scores, r.labels) for m, r in _as_probabilities(patients)}
    return pd.concat(curves, names=["biomarker", None]).droplevel(1) if curves else pd.DataFrame()
