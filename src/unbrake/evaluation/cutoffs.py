"""Patients with a high score against those with a low one."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from unbrake.arrays import Flags, Floats
from unbrake.cohort.patients import SURVIVAL
from unbrake.errors import InputError
from unbrake.evaluation.covariates import hazard_model
from unbrake.evaluation.patients import FEWEST_IN_CLASS, Marker, Patients, TooFew
from unbrake.evaluation.rows import Row, or_reason, start, to_table, with_interval
from unbrake.stats import roc
from unbrake.stats.groups import classification, rank_sum_p
from unbrake.stats.search import Splits
from unbrake.stats.survival import KaplanMeier, kaplan_meier

SEARCHES = ("youden", "f1", *SURVIVAL)
Rule = str | float


class Split(NamedTuple):
    """A score at or above `cutoff` is high. It is NaN where it differs between patients."""

    cutoff: float
    source: str
    high: Flags


def parse_rule(rule: Rule) -> Rule:
    """`model`, a search, or a quantile as a number."""
    if rule in ("model", *SEARCHES):
        return rule
    quantile = 0.5 if rule == "median" else pd.to_numeric(rule, errors="coerce")
    if not 0 < quantile < 1:
        raise InputError(
            f"--cutoff takes model, median, a quantile between 0 and 1, or a search "
            f"({', '.join(SEARCHES)}), not {rule!r}."
        )
    return float(quantile)


def _searched(marker: Marker, rule: str) -> float:
    if rule in SURVIVAL:
        _, scores, risk = marker.times(rule)
        best = Splits(scores, risk.log_rank_scores(), risk.strata).strongest()
    else:
        _, scores, labels, _ = marker.responses()
        curve = roc.curve(scores, labels)
        best = curve.youden_cutoff if rule == "youden" else curve.f_score_cutoff
    return marker.model.sign * best


def split(marker: Marker, rule: Rule) -> Split:
    """By a search, a quantile, or the model's own cut-off where it holds and else the median."""
    values, cutoffs = marker.values[marker.used], marker.patients.cutoffs
    own = cutoffs[marker.model.name][marker.used].unique() if marker.model.name in cutoffs else []
    if rule == "model" and len(own) and not np.isnan(own).any():
        if len(own) > 1:
            high = marker.values >= cutoffs[marker.model.name].to_numpy()
            return Split(np.nan, "model, by cancer type or assay", high)
        cutoff, source = own[0], "model"
    elif isinstance(rule, str) and rule in SEARCHES:
        cutoff, source = _searched(marker, rule), f"searched: {rule}"
    else:
        quantile = rule if isinstance(rule, float) else 0.5
        cutoff, source = np.quantile(values, quantile), f"quantile {quantile:g}"
        if cutoff == values.min() < values.max():
            cutoff = values[values > cutoff].min()  # as when most PD-L1 scores are 0
    return Split(float(cutoff), source, marker.values >= cutoff)


def _both_groups(high: Flags) -> Flags:
    if min(high.sum(), (~high).sum()) < FEWEST_IN_CLASS:
        raise TooFew(f"the cut-off leaves fewer than {FEWEST_IN_CLASS} patients on one side")
    return high


def _response(row: Row, marker: Marker, groups: Split, seed: int | None) -> None:
    rows, _, labels, strata = marker.responses()
    high = _both_groups(groups.high[rows])
    row |= {"response_if_high": labels[high].mean(), "response_if_low": labels[~high].mean()}
    row |= classification(high if marker.model.sign > 0 else ~high, labels)._asdict()
    fisher = row.pop("fisher_p")
    if seed is not None:
        row["p"] = Splits(marker.values[rows], labels * 1.0, strata).corrected_p(
            groups.cutoff, seed
        )
    else:
        row["fisher_p"] = fisher
        row["p"] = rank_sum_p(high * 1.0, labels, strata) if np.ptp(strata) else fisher


def survival_curves(marker: Marker, kind: str, groups: Split) -> dict[str, KaplanMeier]:
    rows, _, risk = marker.times(kind)
    high = _both_groups(groups.high[rows])
    sides = {"high": high, "low": ~high}
    return {name: kaplan_meier(risk.time[side], risk.event[side]) for name, side in sides.items()}


def _survival(
    row: Row, marker: Marker, kind: str, groups: Split, seed: int | None, covariates: Floats | None
) -> None:
    for name, curve in survival_curves(marker, kind, groups).items():
        row[f"{kind}_median_if_{name}"] = curve.median
    rows, _, risk = marker.times(kind)
    if seed is None:
        row[f"{kind}_p"] = risk.log_rank_p(groups.high[rows])
    else:
        splits = Splits(marker.values[rows], risk.log_rank_scores(), risk.strata)
        row[f"{kind}_p"] = splits.corrected_p(groups.cutoff, seed)

    def hazard_ratio(name: str, others: Floats | None) -> Row:
        fit, _, _ = hazard_model(marker, kind, groups.high * 1.0, others)
        # An interval would take a searched cut-off for a given one, and be too narrow.
        return with_interval(name, fit.ratio()) if seed is None else {name: fit.ratio().value}

    row |= hazard_ratio(f"{kind}_hr", None)
    if covariates is not None:
        row |= hazard_ratio(f"{kind}_adjusted_hr", covariates)


def _row(marker: Marker, rule: Rule, covariates: Floats | None, seed: int) -> Row:
    row = start(marker)
    # Only a searched cut-off needs shuffles for its p, and so a seed.
    search_seed = seed if rule in SEARCHES else None
    with or_reason(row):
        groups = split(marker, rule)
        high = groups.high[marker.used]
        row |= {"cutoff": groups.cutoff, "source": groups.source}
        row |= {"n_high": int(high.sum()), "n_low": int((~high).sum())}
        if "response" in marker.patients.outcomes:
            with or_reason(row):
                _response(row, marker, groups, search_seed)
        for kind in marker.patients.survival:
            with or_reason(row):
                _survival(row, marker, kind, groups, search_seed, covariates)
    return row


def cutoff_table(
    patients: Patients, rule: Rule, covariates: Floats | None, seed: int
) -> pd.DataFrame:
    rows = (_row(marker, rule, covariates, seed) for marker in patients.markers())
    return to_table(rows, ("p", "os_p", "pfs_p"))
