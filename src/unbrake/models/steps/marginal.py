"""A regression that averages over whatever a patient lacks, and its probability."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from unbrake.arrays import Flags, Floats, Integers, joined
from unbrake.models.steps.arithmetic import expit
from unbrake.models.steps.base import Operation
from unbrake.stats.quadrature import normal_mean

Number = Annotated[float, Field(ge=-1e12, le=1e12)]
Variance = Annotated[float, Field(ge=0, le=1e12)]
Matrix = tuple[tuple[Number, ...], ...]

# A patient's group and gaps must fit in one 64-bit key.
_MOST_TERMS, _MOST_GROUPS = 48, 1_000
_AT_ONCE = 2_000  # rows or patterns of gaps, to stay in the cache


def _quadratic(rows: Floats, matrix: Floats) -> Floats:
    """x'Ax for each row x. Term by term, so that no row depends on the others."""
    total = np.zeros(len(rows))
    for start in range(0, len(rows), _AT_ONCE):
        block = rows[start : start + _AT_ONCE]
        for column, weights in zip(block.T, matrix, strict=True):
            total[start : start + _AT_ONCE] += column * (block * weights).sum(axis=1)
    return total


class Known(NamedTuple):
    """Each patient's group and terms, the weights that those terms get, and what they leave open.

    The last group is that of patients who have none.
    """

    group: Integers
    terms: Floats
    weights: Floats
    variance: Floats


class Marginal(Operation):
    """A linear predictor whose missing terms are drawn from a normal reference distribution.

    With several `intercepts`, the first input marks the patient's group, and the last row of each
    table is for patients without one. The value has three columns: the mean; the variance that a
    prediction is averaged over; and that plus the variance of the estimates.
    """

    kind: Literal["marginal"] = "marginal"
    intercepts: Annotated[tuple[Number, ...], Field(min_length=1, max_length=_MOST_GROUPS)]
    weights: Matrix
    signs: Annotated[tuple[Literal[-1, 0, 1], ...], Field(max_length=_MOST_TERMS)]
    means: Matrix
    covariance: Matrix
    ungrouped_covariance: Matrix
    group_variance: Variance = 0.0
    cohort_variance: Variance = 0.0
    intercept_variances: tuple[Variance, ...] | None = None
    weight_covariance: Matrix | None = None

    @property
    def groups(self) -> int:
        return len(self.intercepts) - 1

    def output_width(self, widths: Sequence[int]) -> int:
        rows, terms = len(self.intercepts), len(self.signs)
        if not terms or sum(widths) != self.groups + terms or self.groups not in (0, widths[0]):
            raise ValueError(f"needs a column for each of {self.groups} groups and {terms} terms")
        squares = [self.covariance, self.ungrouped_covariance]
        squares += [] if self.weight_covariance is None else [self.weight_covariance]
        tables = [(self.weights, rows), (self.means, rows), *((one, terms) for one in squares)]
        if any([len(row) for row in table] != [terms] * height for table, height in tables):
            raise ValueError("has a table of the wrong shape")
        if self.intercept_variances is not None and len(self.intercept_variances) != rows:
            raise ValueError("needs one variance for each intercept")
        for square in map(np.array, squares):
            spectrum = np.linalg.eigvalsh(square)
            if (square != square.T).any() or spectrum[0] <= max(1e-13 * spectrum[-1], 1e-100):
                raise ValueError("has a covariance that is not symmetric and positive definite")
        return 3

    def _weights_of(self, group: Integers, known: Flags) -> tuple[Floats, Floats]:
        """A known term also stands in for the missing ones, as far as it predicts them."""
        ungrouped = group == self.groups
        covariance = np.array([self.covariance, self.ungrouped_covariance])[ungrouped.astype(int)]
        full, signs = np.array(self.weights)[group], np.array(self.signs)
        among_known = np.where(known[:, :, None] & known[:, None], covariance, np.eye(len(signs)))
        shared = (covariance * np.where(known, 0, full)[:, None]).sum(axis=2) * known
        weights = (full + np.linalg.solve(among_known, shared[..., None])[..., 0]) * known
        weights[weights * signs < 0] = 0
        rest = full - weights
        variance = ((covariance * rest[:, None]).sum(axis=2) * rest).sum(axis=1)
        return weights, variance + ungrouped * self.group_variance + self.cohort_variance

    def known(self, values: Floats) -> Known:
        marks, terms = values[:, : self.groups] == 1, values[:, self.groups :]
        group = np.column_stack([marks, np.ones(len(values), dtype=bool)]).argmax(axis=1)
        known = ~np.isnan(terms)
        keys = known @ (1 << np.arange(len(self.signs))) + (group << _MOST_TERMS)
        _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
        batches = np.array_split(first, len(first) // _AT_ONCE + 1)
        found = [self._weights_of(group[rows], known[rows]) for rows in batches]
        weights, variance = joined(found)
        return Known(group, terms, weights[pattern], variance[pattern])

    def moments(self, known: Known) -> Floats:
        """The step's three columns, even for a patient of whom nothing is known."""
        missing = np.isnan(known.terms)
        centred = np.where(missing, 0, known.terms - np.array(self.means)[known.group])
        mean = np.array(self.intercepts)[known.group] + (centred * known.weights).sum(axis=1)
        total = known.variance.copy()
        if self.intercept_variances is not None:
            total += np.array(self.intercept_variances)[known.group]
        if self.weight_covariance is not None:
            errors = np.array(self.weight_covariance)
            total += _quadratic(centred, errors)
            total += (missing * np.diag(errors) * np.diag(self.covariance)).sum(axis=1)
        return np.column_stack([mean, known.variance, total])

    def _apply(self, values: Floats) -> Floats:
        known = self.known(values)
        blank = (known.group == self.groups) & np.isnan(known.terms).all(axis=1)
        return np.where(blank[:, None], np.nan, self.moments(known))


class Probability(Operation):
    """From the three columns of a `marginal` log odds: the mean probability, or a `quantile`."""

    kind: Literal["probability"] = "probability"
    quantile: Annotated[float, Field(gt=0, lt=1)] | None = None

    def output_width(self, widths: Sequence[int]) -> int:
        if sum(widths) != 3:
            raise ValueError("needs three columns: a mean and two variances")
        return 1

    def _apply(self, values: Floats) -> Floats:
        mean, variance, total = np.hsplit(values, 3)
        if self.quantile is None:
            return normal_mean(expit, mean, variance)
        return expit(mean + NormalDist().inv_cdf(self.quantile) * np.sqrt(total))
