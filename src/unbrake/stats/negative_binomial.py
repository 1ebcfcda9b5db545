"""DESeq2's negative binomial fits (Love et al. 2014), for many genes at once.

Counts and means are genes × samples here, and the design is samples × terms.
"""

import numpy as np
from scipy.optimize.elementwise import find_root
from scipy.special import digamma

from unbrake.arrays import Floats, Integers

_RIDGE = 1e-6
_MAX_ITERATIONS = 100
_COEFFICIENT_TOLERANCE = 1e-6
_LOG_DISPERSION_TOLERANCE = 1e-3


def _products(design: Floats) -> Floats:
    return (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)


def working_weights(means: Floats, dispersions: Floats) -> Floats:
    return means / (1 + means * dispersions[:, None])


def information(weights: Floats, design: Floats) -> Floats:
    """Genes × terms × terms: X'WX, with DESeq2's slight ridge."""
    terms = design.shape[1]
    return (weights @ _products(design)).reshape(-1, terms, terms) + _RIDGE * np.eye(terms)


def leverages(weights: Floats, design: Floats) -> Floats:
    """The diagonal of each gene's hat matrix."""
    inverse = np.linalg.inv(information(weights, design))
    return weights * (inverse.reshape(len(weights), design.shape[1] ** 2) @ _products(design).T)


def fit_coefficients(
    counts: Floats, size_factors: Floats, design: Floats, dispersions: Floats, min_mean: float
) -> Floats:
    """Genes × terms, on the natural log scale.

    The solution is that of DESeq2's reweighted least squares, in which no mean is below
    `min_mean`. Newton steps of limited length reach it where those would overshoot.
    """
    coefficients = np.log(counts / size_factors + 0.1) @ np.linalg.pinv(design).T
    previous, reach = np.zeros_like(coefficients), np.full(len(counts), 2.0)
    active = np.arange(len(counts))
    for _ in range(_MAX_ITERATIONS):
        observed, current, dispersion = counts[active], coefficients[active], dispersions[active]
        logs = current @ design.T + np.log(size_factors)
        raised = np.maximum(np.log(min_mean) - logs, 0)
        means = np.exp(logs + raised)
        weights = working_weights(means, dispersion)
        gradient = (weights * (raised + observed / means - 1)) @ design - _RIDGE * current
        curvature = weights**2 / means * (1 + observed * dispersion[:, None])
        hessian = information(np.where(raised > 0, weights, curvature), design)
        step = np.linalg.solve(hessian, gradient[:, :, None])[:, :, 0]
        length = np.abs(step).max(axis=1)
        reach[active[(step * previous[active]).sum(axis=1) < 0]] /= 2
        previous[active] = step
        coefficients[active] += step / np.maximum(length / reach[active], 1)[:, None]
        active = active[length > _COEFFICIENT_TOLERANCE]
        if not active.size:
            break
    return coefficients


def fit_dispersions(
    counts: Floats,
    means: Floats,
    design: Floats,
    start: Floats,
    limits: tuple[float, float],
    prior_variance: float = np.inf,
) -> Floats:
    """The peak of the Cox-Reid likelihood that lies uphill of `start`; else the limit that does.

    With a finite `prior_variance`, the log dispersion has a normal prior around `start`.
    """
    centre, bounds = np.log(start), np.log(limits)

    def slope(logs: Floats, genes: Integers) -> Floats:
        observed, expected, dispersion = counts[genes], means[genes], np.exp(logs)
        size = 1 / dispersion[:, None]
        terms = digamma(size) - digamma(observed + size) + np.log1p(expected / size)
        terms += (observed - expected) / (expected + size)
        weights = working_weights(expected, dispersion)
        adjustment = dispersion / 2 * (weights * leverages(weights, design)).sum(axis=1)
        return terms.sum(axis=1) / dispersion + adjustment - (logs - centre[genes]) / prior_variance

    active = np.arange(len(counts))
    near = centre.clip(*bounds)
    far, uphill = near.copy(), np.where(slope(near, active) > 0, 1, -1)
    crossed, stride = np.zeros(len(counts), bool), 0.5
    while active.size:
        near[active] = far[active]
        far[active] = (near[active] + stride * uphill[active]).clip(*bounds)
        crossed[active] = slope(far[active], active) * uphill[active] <= 0
        active = active[~crossed[active] & (bounds[0] < far[active]) & (far[active] < bounds[1])]
        stride *= 2
    bracket = np.sort([near[crossed], far[crossed]], axis=0)
    tolerances = {"xatol": _LOG_DISPERSION_TOLERANCE}
    root = find_root(slope, tuple(bracket), args=(np.flatnonzero(crossed),), tolerances=tolerances)
    # A slope that is zero to rounding can change its sign between two calls.
    far[crossed] = np.where(root.success, root.x, far[crossed])
    return np.exp(far)
