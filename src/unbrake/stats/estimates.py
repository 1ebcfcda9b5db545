"""Estimates with intervals, and the paired comparison of two."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from unbrake.arrays import Floats, Integers

Z_95 = float(special.ndtri(0.975))


class Interval(NamedTuple):
    """An estimate and its 95% interval."""

    value: float
    low: float
    high: float


class Difference(NamedTuple):
    value: float
    low: float
    high: float
    p: float
    variance: float


def two_sided(z: float | Floats) -> Floats:
    """The p of a standard normal statistic."""
    return 2 * special.ndtr(-np.abs(z))


def share_interval(value: float, variance: float, independent: int, z: float = Z_95) -> Interval:
    """A 95% interval for a share of pairs, on the logit scale.

    Where the variance is zero, as at a share of 0 or 1, the interval reaches as far as that of a
    proportion with no failure in `independent` trials (Clopper-Pearson).
    """
    if variance < 1e-24:
        reach = 1 - 0.025 ** (1 / max(independent, 1))
        return Interval(value, max(value - reach, 0), min(value + reach, 1))
    margin = z * np.sqrt(variance) / (value * (1 - value))
    low, high = special.expit(special.logit(value) + np.array([-margin, margin]))
    return Interval(value, float(low), float(high))


def variance_behind(low: Any, high: Any) -> Any:
    """The variance that gives a normal 95% interval these ends; of numbers or of arrays."""
    return ((high - low) / (2 * Z_95)) ** 2


class Concordance(NamedTuple):
    """The share of pairs of patients that a score orders rightly: an AUC or a C-index.

    `influence` is each patient's pull on it, so its squares sum to the variance. `independent`
    is the number of pairs that share no patient.
    """

    value: float
    influence: Floats
    independent: int
    quantile: float = Z_95

    @property
    def variance(self) -> float:
        return float(self.influence @ self.influence)

    @property
    def interval(self) -> Interval:
        return share_interval(self.value, self.variance, self.independent, self.quantile)

    def minus(self, other: "Concordance") -> Difference:
        """The paired difference from another score's on the same patients; DeLong's for AUCs."""
        value = self.value - other.value
        variance = float(np.square(self.influence - other.influence).sum())
        if variance < 1e-24:
            p = 1.0 if abs(value) < 1e-12 else np.nan
            return Difference(value, np.nan, np.nan, p, 0.0)
        error = np.sqrt(variance)
        p = float(two_sided(value / error))
        return Difference(value, value - Z_95 * error, value + Z_95 * error, p, variance)


def stratum_codes(strata: Integers | None, size: int) -> Integers:
    """Strata numbered from 0 without gaps. None is one stratum."""
    if strata is None:
        return np.zeros(size, dtype=np.intp)
    present = np.bincount(strata) > 0
    return (np.cumsum(present) - 1)[strata]


def centred(values: Floats, strata: Integers) -> Floats:
    """Each value less the mean of its stratum."""
    return values - (np.bincount(strata, values) / np.bincount(strata).clip(1))[strata]


def false_discovery(p: Floats) -> Floats:
    """Benjamini and Hochberg's q over the tests that have a p."""
    # SciPy has this, but nothing else makes a usual run wait for the import of scipy.stats.
    p = np.asarray(p, dtype=float)
    descending = np.argsort(p)[: np.count_nonzero(~np.isnan(p))][::-1]
    tests, q = len(descending), np.full(len(p), np.nan)
    q[descending] = np.minimum.accumulate(p[descending] * (tests / np.arange(tests, 0, -1)))
    return q
