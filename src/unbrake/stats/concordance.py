"""Harrell's concordance index, in O(n log n)."""

import numpy as np
from scipy import special

from unbrake.arrays import Floats, Integers
from unbrake.stats.estimates import Concordance
from unbrake.stats.survival import RiskSets


def _count_below(values: Integers, low: Integers, high: Integers, limits: Integers) -> Floats:
    """For each query, how many of `values[low:high]` are below its limit. A tie counts a half.

    This descends a wavelet matrix: one stable partition a bit, for all queries at once.
    """
    below = np.zeros(len(limits))
    for bit in reversed(range(int(values.max(initial=0)).bit_length())):
        is_clear = (values >> bit & 1) == 0
        clear_before = np.concatenate(([0], is_clear.cumsum()))
        clear_low, clear_high, clear = clear_before[low], clear_before[high], clear_before[-1]
        goes_right = (limits >> bit & 1).astype(bool)
        below += np.where(goes_right, clear_high - clear_low, 0)
        low = np.where(goes_right, clear + low - clear_low, clear_low)
        high = np.where(goes_right, clear + high - clear_high, clear_high)
        values = np.concatenate((values[is_clear], values[~is_clear]))
    return below + (high - low) / 2


def c_index(scores: Floats, risk: RiskSets) -> Concordance:
    """The share of comparable pairs in which the higher score lasts longer; NaN without any.

    As in R's survival: pairs lie within a stratum, tied scores count a half, a censoring outlasts
    an event at the same time, two events at one time are not comparable, and the variance is the
    infinitesimal jackknife's.
    """
    size = len(scores)
    level = np.unique(scores, return_inverse=True)[1][risk.order]
    # Every patient is compared with the events that it outlasts, and every event with those who
    # outlast it. Both are runs, in the sorted patients followed by the sorted events.
    first = size + risk.tied.searchsorted(np.arange(size), "right")
    last = size + risk.start.searchsorted(np.arange(size), "right")
    low, high = np.append(risk.start, first), np.append(risk.tied, last)
    of_events = level[risk.events]
    below = _count_below(np.append(level, of_events), low, high, np.append(of_events, level))
    events = len(risk.events)
    pairs = high - low
    right = np.append(pairs[:events] - below[:events], below[events:])
    total = pairs[:events].sum()
    if not total:
        return Concordance(np.nan, np.full(size, np.nan), 0)
    value = float(right[:events].sum() / total)
    patients = risk.order[np.append(risk.events, np.arange(size))]
    influence = np.bincount(patients, right - value * pairs).astype(float) / total
    independent = min(int(np.count_nonzero(pairs[:events])), size // 2)
    # The jackknife runs low in small cohorts, and a t quantile restores the coverage.
    return Concordance(value, influence, independent, float(special.stdtrit(size - 1, 0.975)))
