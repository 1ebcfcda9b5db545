"""ROC curves and areas. A higher score predicts a positive label, and a tie counts a half."""

from typing import NamedTuple

import numpy as np

from unbrake.arrays import Flags, Floats, Integers
from unbrake.stats.estimates import Concordance, stratum_codes
from unbrake.stats.ranks import levels, weight_below


def weighted_auc(
    scores: Floats, cases: Floats, controls: Floats, strata: Integers | None = None
) -> Concordance:
    """The area between patients weighted as cases and as controls; NaN if no stratum has both.

    Strata are averaged with van Elteren's weights, n1 × n0 / (n + 1).
    """
    strata = stratum_codes(strata, len(scores))
    level, level_strata = levels(scores, strata)
    sizes = [np.bincount(strata, side > 0) for side in (cases, controls)]
    shares = sizes[0] * sizes[1] / (sizes[0] + sizes[1] + 1)
    if not shares.any():
        return Concordance(np.nan, np.full(len(scores), np.nan), 0)
    shares /= shares.sum()
    cases, controls = (
        side / np.bincount(strata, side).clip(1e-300)[strata] for side in (cases, controls)
    )
    placements = (
        weight_below(level, level_strata, controls),
        1 - weight_below(level, level_strata, cases),
    )
    areas = np.bincount(strata, cases * placements[0])
    area = round(float(shares @ areas), 12)  # so that a perfect order gives exactly 1
    influence = np.zeros(len(scores))
    for side, placement, size in zip((cases, controls), placements, sizes, strict=True):
        # A class of one has no spread of its own, so it is measured from the overall area.
        centre = np.where(size > 1, areas, area)
        factor = shares * np.sqrt(size / (size - 1).clip(1))
        influence += side * (placement - centre[strata]) * factor[strata]
    return Concordance(area, influence, int(np.minimum(*sizes).sum()))


def auc(scores: Floats, labels: Flags, strata: Integers | None = None) -> Concordance:
    """The area under the ROC curve, with DeLong's (1988) variance.

    >>> auc(np.array([3.0, 2.0, 2.0, 1.0]), np.array([True, True, False, False])).value
    0.875
    """
    return weighted_auc(scores, labels.astype(float), (~labels).astype(float), strata)


class Curve(NamedTuple):
    """At each distinct score from the highest down, the patients at or above it."""

    thresholds: Floats
    true: Floats
    false: Floats

    @property
    def sensitivity(self) -> Floats:
        return self.true / self.true[-1]

    @property
    def false_positive_rate(self) -> Floats:
        return self.false / self.false[-1]

    @property
    def precision(self) -> Floats:
        return self.true / (self.true + self.false)

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.sensitivity, prepend=0) @ self.precision)

    def _best(self, merit: Floats) -> float:
        """Midway to the next lower score, as pROC does. Of equals, the highest cut-off."""
        if len(self.thresholds) == 1:
            return float(self.thresholds[0])
        best = int(np.argmax(merit[:-1].round(12)))
        return float(self.thresholds[best : best + 2].mean())

    @property
    def youden_cutoff(self) -> float:
        """The cut-off with the largest sum of sensitivity and specificity."""
        return self._best(self.sensitivity - self.false_positive_rate)

    @property
    def f_score_cutoff(self) -> float:
        return self._best(2 * self.true / (self.true + self.false + self.true[-1]))


def curve(scores: Floats, labels: Flags) -> Curve:
    """The counts behind the ROC and precision-recall curves."""
    return weighted_curve(scores, labels.astype(float), (~labels).astype(float))


def weighted_curve(scores: Floats, cases: Floats, controls: Floats) -> Curve:
    """The same for patients who are weighted as cases and as controls."""
    negated, level = np.unique(-scores, return_inverse=True)
    return Curve(-negated, *(np.bincount(level, side).cumsum() for side in (cases, controls)))


class Subsamples:
    """1,000 draws of 80% of each class, as in Du et al. 2021, that any scores can share."""

    def __init__(self, positives: int, negatives: int, seed: int) -> None:
        rng = np.random.default_rng(seed)

        def drawn(size: int) -> Flags:
            """Patients × draws."""
            kept = np.arange(size) < max(1, round(0.8 * size))
            return rng.permuted(np.broadcast_to(kept, (1000, size)), axis=1).T.copy()

        self._positives, kept = drawn(positives), drawn(negatives)
        self._negatives_below = np.pad(kept.cumsum(axis=0, dtype=np.int32), ((1, 0), (0, 0)))
        self._pairs = self._positives[:, 0].sum() * kept[:, 0].sum()

    def aucs(self, scores: Floats, labels: Flags) -> Floats:
        """The AUC in each draw."""
        positives, negatives = np.sort(scores[labels]), np.sort(scores[~labels])
        doubled = self._negatives_below[negatives.searchsorted(positives)]
        doubled += self._negatives_below[negatives.searchsorted(positives, "right")]
        return (doubled * self._positives).sum(axis=0, dtype=np.int64) / (2 * self._pairs)
