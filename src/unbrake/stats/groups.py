"""Tests between two groups, and the account of a 2 × 2 table.

The closed forms are written out, since scipy.stats takes a third of a second to import and up to
a millisecond for each of a cohort's hundreds of tests.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from unbrake.arrays import Flags, Floats, Integers
from unbrake.stats.estimates import centred, stratum_codes, two_sided
from unbrake.stats.ranks import levels, weight_below

_LARGEST_EXACT, _LARGEST_EXACT_CLASS = 500, 8


def _has_exact_p(scores: Floats, labels: Flags) -> bool:
    smaller = min(labels.sum(), (~labels).sum())
    small = len(scores) <= _LARGEST_EXACT and smaller <= _LARGEST_EXACT_CLASS
    return small and len(np.unique(scores)) == len(scores)


def rank_sum_p(scores: Floats, labels: Flags, strata: Integers | None = None) -> float:
    """The two-sided Wilcoxon p; van Elteren's where there are several strata."""
    strata = stratum_codes(strata, len(scores))
    sizes = np.bincount(strata)
    if len(sizes) == 1 and _has_exact_p(scores, labels):
        from scipy.stats import mannwhitneyu

        return float(mannwhitneyu(scores[labels], scores[~labels], method="exact").pvalue)
    ranks = weight_below(*levels(scores, strata), np.ones(len(scores))) / (sizes + 1)[strata]
    x, y = centred(ranks, strata), centred(labels.astype(float), strata)
    variance = np.bincount(strata, x * x) @ (np.bincount(strata, y * y) / (sizes - 1).clip(1))
    continuity = 0.5 / (len(scores) + 1) if len(sizes) == 1 else 0
    excess = max(abs(x @ y) - continuity, 0)
    return float(two_sided(excess / np.sqrt(variance))) if variance > 1e-20 else np.nan


def welch_p(scores: Floats, labels: Flags) -> float:
    """The two-sided p of Welch's t test; NaN if neither group varies."""
    first, second = scores[labels], scores[~labels]
    sizes = np.array([len(first), len(second)])
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / sizes
    if not variances.any():
        return np.nan
    freedom = 1 / np.sum((variances / variances.sum()) ** 2 / (sizes - 1))
    t = (first.mean() - second.mean()) / np.sqrt(variances.sum())
    return float(2 * special.stdtr(freedom, -abs(t)))


def fisher_p(called: Flags, labels: Flags) -> float:
    """Fisher's two-sided p: the chance of the 2 × 2 tables that are no likelier than this one."""
    size, calls, positives = len(labels), called.sum(), labels.sum()
    both = np.arange(max(calls + positives - size, 0), min(calls, positives) + 1)
    cells = np.array([both, calls - both, positives - both, size - calls - positives + both])
    chances = special.softmax(-special.gammaln(cells + 1).sum(axis=0))
    observed = chances[(called & labels).sum() - both[0]]
    return min(float(chances[chances <= observed * (1 + 1e-7)].sum()), 1.0)


class Classification(NamedTuple):
    """How well a call predicts a label. A share of no patients is NaN."""

    sensitivity: float
    specificity: float
    ppv: float
    npv: float
    accuracy: float
    f_score: float
    mcc: float
    fisher_p: float


def classification(called: Flags, labels: Flags) -> Classification:
    tn, fn, fp, tp = map(int, np.bincount(2 * called + labels, minlength=4))

    def ratio(part: float, whole: float) -> float:
        return part / whole if whole else np.nan

    return Classification(
        ratio(tp, tp + fn),
        ratio(tn, tn + fp),
        ratio(tp, tp + fp),
        ratio(tn, tn + fn),
        ratio(tp + tn, len(labels)),
        ratio(2 * tp, 2 * tp + fp + fn),
        ratio(tp * tn - fp * fn, ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) ** 0.5),
        fisher_p(called, labels),
    )
