"""Elastic-net Cox regression with glmnet's objective, for many resamples of one cohort at once.

A fold or a bootstrap is a row of weights on the same patients, so one matrix product gives the
gradients of them all. Each takes its own spectral proximal-gradient steps (Wright, Nowak and
Figueiredo 2009). As in glmnet, ties are Breslow's, and each resample is standardised anew.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from unbrake.arrays import Floats, Integers
from unbrake.parallel import map_tasks, row_blocks
from unbrake.stats.survival import RiskSets

_PENALTIES = 100
_SMALLEST_SHARE = 0.01
_PENALTIES_AT_ONCE = 5
_ITERATIONS = 5_000
_REMEMBERED = 8  # a step may raise the objective, up to the highest of so many earlier values


class CoxNet:
    """Minimises −log likelihood / n + λ (α |b| + (1 − α) b² / 2) over standardised terms.

    `x` is patients × terms. A fit stops when no optimality condition is off by `tolerance` × λ.
    """

    def __init__(self, x: Floats, risk: RiskSets, alpha: float, tolerance: float = 1e-3) -> None:
        self.risk, self.alpha, self.tolerance = risk, alpha, tolerance
        self._x = np.ascontiguousarray((x - x.mean(axis=0))[risk.order])
        self._by_term, self._squares = np.ascontiguousarray(self._x.T), self._x**2
        self._first = np.arange(len(x))
        self._first[risk.events] = risk.tied
        self._strata = np.flatnonzero(np.diff(risk.strata[risk.order])) + 1

    def _running(self, values: Floats, step: int) -> Floats:
        # Stratum by stratum: a difference of two long sums would lose the smallest hazards.
        if not len(self._strata):
            return values[:, ::step].cumsum(axis=1)[:, ::step]
        parts = np.split(values, self._strata, axis=1)
        return np.hstack([part[:, ::step].cumsum(axis=1)[:, ::step] for part in parts])

    def _loss(self, coefficients: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The negative log likelihood, and its gradient in each patient's linear predictor."""
        events = self.risk.events
        kept = coefficients.any(axis=0)  # few are, and the product is the cost of a step
        predictor = coefficients[:, kept] @ self._by_term[kept]
        present = np.where(weights > 0, predictor, -np.inf)
        top = present.max(axis=1, keepdims=True)
        hazard = weights * np.exp(present - top)
        total = self._running(hazard, 1)[:, self.risk.end - 1] + 1e-300
        failed = weights[:, events]
        steps = np.zeros_like(hazard)
        steps[:, events] = failed / total
        residuals = hazard * self._running(steps, -1)[:, self._first]
        residuals[:, events] -= failed
        return np.vecdot(failed, np.log(total) + top - predictor[:, events]), residuals

    def _shares(self, weights: Floats) -> tuple[Floats, Floats]:
        """Weights that sum to 1, and 1 / SD of each term under them; 0 for a constant."""
        shares = weights[:, self.risk.order] / weights.sum(axis=1, keepdims=True)
        squares = shares @ self._squares
        variance = squares - (shares @ self._x) ** 2
        return shares, np.where(variance > 1e-12 * squares, variance, np.inf) ** -0.5

    def penalties(self) -> Floats:
        """glmnet's sequence, down from the smallest penalty that keeps no term."""
        shares, inverse = self._shares(np.ones((1, len(self._x))))
        gradient = self._loss(np.zeros_like(inverse), shares)[1] @ self._x * inverse
        largest = np.abs(gradient).max() / self.alpha
        return largest * np.geomspace(1, _SMALLEST_SHARE, _PENALTIES)

    def deviance(self, coefficients: Floats, weights: Floats) -> Floats:
        """Of each row of coefficients, on the patients as its row of weights counts them."""
        ordered = weights[:, self.risk.order]
        firsts = np.unique(self.risk.tied, return_index=True)[1]
        tied = np.add.reduceat(ordered[:, self.risk.events], firsts, axis=1)
        return 2 * (self._loss(coefficients, ordered)[0] - special.xlogy(tied, tied).sum(axis=1))

    def fit(self, weights: Floats, penalty: Floats | float, start: Floats | float = 0.0) -> Floats:
        """Resamples × terms, on the scale of `x`, from resamples × patients of weights."""
        shares, inverse = self._shares(weights)
        penalty = np.broadcast_to(penalty, len(weights))[:, None]
        lasso, ridge = self.alpha * penalty, (1 - self.alpha) * penalty

        def objective(point: Floats) -> tuple[Floats, Floats]:
            loss, residuals = self._loss(point * inverse, shares)
            loss += lasso[:, 0] * np.abs(point).sum(axis=1)
            gradient = residuals @ self._x
            gradient *= inverse
            return loss + ridge[:, 0] / 2 * np.vecdot(point, point), gradient

        point = start / np.where(inverse > 0, inverse, np.inf)
        value, gradient = objective(point)
        earlier = np.repeat(value[:, None], _REMEMBERED, axis=1)
        curvature = np.full_like(penalty, 4.0)
        found, unsettled = np.empty_like(point), np.arange(len(point))
        for iteration in range(_ITERATIONS):
            trial = curvature * point - gradient
            trial -= np.minimum(np.maximum(trial, -lasso), lasso)
            trial /= curvature + ridge
            value, new_gradient = objective(trial)
            step, change = trial - point, new_gradient - gradient
            length, along = np.vecdot(step, step), np.vecdot(step, change)
            failed = ~(value <= earlier.max(axis=1) - 1e-4 * curvature[:, 0] * length + 1e-14)
            # What is left of the optimality conditions at the trial.
            step *= curvature
            step -= change
            settled = ~failed & (np.abs(step).max(axis=1) <= self.tolerance * penalty[:, 0])
            seen = np.maximum(along / np.maximum(length, 1e-300), 1e-4)
            curvature = np.where(failed, np.fmax(2 * curvature[:, 0], seen), seen)[:, None]
            trial[failed], new_gradient[failed] = point[failed], gradient[failed]
            point, gradient = trial, new_gradient
            earlier[~failed, iteration % _REMEMBERED] = value[~failed]
            if settled.any():
                found[unsettled[settled]] = point[settled] * inverse[settled]
                rest = ~settled
                unsettled, point, gradient = unsettled[rest], point[rest], gradient[rest]
                shares, inverse, earlier = shares[rest], inverse[rest], earlier[rest]
                penalty, lasso, ridge = penalty[rest], lasso[rest], ridge[rest]
                curvature = curvature[rest]
                if not len(unsettled):
                    break
        found[unsettled] = point * inverse
        return found


class Tuning(NamedTuple):
    """By falling penalty: the coefficients, and the cross-validated deviance per event."""

    penalties: Floats
    path: Floats
    mean: Floats
    standard_error: Floats

    @property
    def best(self) -> int:
        return int(self.mean.argmin())

    @property
    def one_standard_error(self) -> int:
        """The largest penalty that comes within a standard error of the best."""
        return int(np.argmax(self.mean <= (self.mean + self.standard_error)[self.best]))


def tune(net: CoxNet, folds: Integers, terms: int = 0) -> Tuning:
    """cv.glmnet: a fold's deviance is that of all patients less that of the ones it was fitted to.

    `folds` numbers each patient's fold from 0, and every fold needs an event. The path ends
    once it has so many `terms` and the deviance is a standard error above its lowest, for the rest
    is its slowest part.
    """
    penalties = net.penalties()
    # The last row leaves nobody out, and gives the path itself.
    kept = 1.0 * (folds != np.arange(folds.max() + 2)[:, None])
    weights = np.tile(kept, (_PENALTIES_AT_ONCE, 1))
    start: Floats | float = 0.0
    events = np.bincount(folds, net.risk.event)
    path, losses = [], []
    for group in penalties.reshape(-1, _PENALTIES_AT_ONCE):
        fits = net.fit(weights, group.repeat(len(kept)), start)
        lost = net.deviance(fits, np.ones_like(weights)) - net.deviance(fits, weights)
        losses.append(lost.reshape(len(group), -1)[:, :-1])
        path.append(fits[len(kept) - 1 :: len(kept)])
        start = np.tile(fits[-len(kept) :], (_PENALTIES_AT_ONCE, 1))
        per_event = np.vstack(losses) / events
        mean = np.average(per_event, axis=1, weights=events)
        variance = np.average((per_event - mean[:, None]) ** 2, axis=1, weights=events)
        error = np.sqrt(variance / (len(events) - 1))
        risen = mean[-_PENALTIES_AT_ONCE:] > (mean + error)[mean.argmin()]
        if risen.all() and np.count_nonzero(path[-1][-1]) >= terms:
            break
    coefficients = np.vstack(path)
    coefficients[0] = 0  # by its definition; rounding may leave a trace
    return Tuning(penalties[: len(mean)], coefficients, mean, error)


def selection_frequency(net: CoxNet, draws: Floats, penalty: float, start: Floats) -> Floats:
    """The share of resamples that keep each term. `draws` counts each patient in each resample."""

    def kept(rows: slice) -> Floats:
        return np.count_nonzero(net.fit(draws[rows], penalty, start), axis=0)

    width = 4 * (len(start) + draws.shape[1])  # a fit holds several arrays of each kind
    counts = map_tasks(kept, row_blocks(len(draws), width), "Bootstrapping", here="threads")
    return np.sum(counts, axis=0) / len(draws)
