"""The weighted sum."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np

from unbrake.arrays import Floats
from unbrake.models.steps.base import Operation, Share, covers, one_each


class Linear(Operation):
    """A weighted sum plus an intercept. Without `weights`, the mean.

    It needs `min_coverage` of the columns that have a weight. The sum over those that a sample
    has is scaled up to the total absolute weight, so that a missing value never counts as zero.
    """

    kind: Literal["linear"] = "linear"
    weights: tuple[float, ...] | None = None
    intercept: float = 0.0
    min_coverage: Share = 1.0
    principal_component: bool = False

    def output_width(self, widths: Sequence[int]) -> int:
        if self.weights is not None:
            one_each("weights", self.weights, widths)
        return 1

    def _weights(self, width: int) -> Floats:
        return np.full(width, 1 / width) if self.weights is None else np.array(self.weights)

    def _apply(self, values: Floats) -> Floats:
        weights = self._weights(values.shape[1])
        if not weights.any():
            return np.full((len(values), 1), self.intercept)
        values, weights = values[:, weights != 0], weights[weights != 0]
        known = ~np.isnan(values)
        share = np.where(known, np.abs(weights), 0).sum(axis=1) / np.abs(weights).sum()
        share[known.all(axis=1)] = 1
        share[~covers(known.mean(axis=1), self.min_coverage)] = np.nan
        # Term by term: a matrix product may round a row differently beside other rows, and equal
        # patients must tie.
        total = np.zeros(len(values))
        for column, weight in zip(np.where(known, values, 0).T, weights, strict=True):
            total += column * weight
        result: Floats = total / share + self.intercept
        return result[:, None]

    @property
    def frozen(self) -> bool:
        return self.principal_component

    def refit(self, values: Floats) -> Self:
        """The first principal component of z-scores, turned to rise with their mean."""
        measured = ~np.isnan(values).all(axis=0)
        if not (self.principal_component and measured.any()):
            return self
        centred = np.nan_to_num(values[:, measured])
        loadings = np.linalg.eigh(centred.T @ centred)[1][:, -1]
        weights = self._weights(values.shape[1])
        weights[measured] = loadings if loadings.sum() >= 0 else -loadings
        return self.model_copy(update={"weights": tuple(weights.tolist())})
