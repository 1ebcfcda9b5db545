"""limma's moderated t-test (Smyth 2004), with a prior variance that follows the mean."""

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq
from scipy.special import digamma, polygamma
from scipy.stats import false_discovery_control, t

from unbrake.arrays import Floats

_ROUNDING = 1e-9
_CELLS_PER_BLOCK = 1_000_000


def _least_squares(values: Floats, design: Floats) -> Floats:
    """Four rows by gene: the last coefficient, its unscaled variance, and the residual variance
    with its degrees of freedom. They are missing where the measured samples cannot give them.
    """
    fits = np.full((4, values.shape[1]), np.nan)
    measured = np.isfinite(values)
    patterns = pd.Series([pattern.tobytes() for pattern in np.packbits(measured, axis=0).T])
    for alike in patterns.groupby(patterns).indices.values():
        rows = measured[:, alike[0]]
        if rows.sum() < 3:
            continue
        terms = design[rows]
        rank = np.linalg.matrix_rank(terms)
        if rank == len(terms) or rank == np.linalg.matrix_rank(terms[:, :-1]):
            continue
        inverse, freedom = np.linalg.pinv(terms, rtol=_ROUNDING), len(terms) - rank
        fits[1, alike], fits[3, alike] = inverse[-1] @ inverse[-1], freedom
        for genes in np.array_split(alike, 1 + len(alike) * len(terms) // _CELLS_PER_BLOCK):
            block = values[np.ix_(rows, genes)]
            coefficients = inverse @ block
            fits[0, genes] = coefficients[-1]
            fits[2, genes] = ((block - terms @ coefficients) ** 2).sum(axis=0) / freedom
    return fits


def _trend_basis(means: Floats) -> Floats:
    """A natural cubic spline with as many knots as limma allows so many genes."""
    number = 1 + sum(len(means) >= enough for enough in (3, 6, 30))
    if number == 1 or np.ptp(means) < _ROUNDING:
        return np.ones((len(means), 1))
    knots = np.unique(np.quantile(means, np.linspace(0, 1, number)))
    return CubicSpline(knots, np.eye(len(knots)), bc_type="natural")(means)


def _prior(variances: Floats, freedom: Floats, basis: Floats) -> tuple[Floats, float]:
    """Each gene's prior variance, and the degrees of freedom that the prior is worth."""
    if len(variances) < 2:
        return variances, 0.0
    floored = np.maximum(variances, 1e-5 * (np.median(variances) or 1))
    logs = np.log(floored) - digamma(freedom / 2) + np.log(freedom / 2)
    coefficients, _, rank, _ = np.linalg.lstsq(basis, logs)
    fitted = basis @ coefficients
    excess = ((logs - fitted) ** 2).sum() / (len(logs) - rank) - polygamma(1, freedom / 2).mean()
    if excess <= _ROUNDING:
        return np.exp(fitted), np.inf
    half = brentq(lambda value: polygamma(1, value) - excess, 1e-6, 1e10)
    return np.exp(fitted + digamma(half) - np.log(half)), 2 * half


def moderated_t_test(values: pd.DataFrame, design: Floats, *, trend: bool = True) -> pd.DataFrame:
    """Test the last column of the design in every gene, as `eBayes(lmFit(...))` does.

    Args:
        values: Samples × genes, on a log2 scale. A gene is fitted on the samples that have it.
        design: Samples × terms, with the intercept.
        trend: Whether the prior variance depends on a gene's mean.

    Returns:
        By gene: `mean`, `log2_fold_change`, `standard_error`, `statistic`, `p` and `q`. A gene that
        never varies is not tested, and does not shrink the variance of the others.
    """
    matrix, means = values.to_numpy(float), values.mean()
    fits = _least_squares(matrix, design)
    spread = np.fmax.reduce(matrix) - np.fmin.reduce(matrix)
    tested = ~np.isnan(fits[0]) & (spread > _ROUNDING)
    effect, unscaled, variances, freedom = fits[:, tested]
    basis = _trend_basis(means.to_numpy()[tested]) if trend else np.ones((len(effect), 1))
    prior, prior_freedom = _prior(variances, freedom, basis)
    own = freedom / (freedom + prior_freedom)
    error = np.sqrt(unscaled * (own * variances + (1 - own) * prior))
    p = 2 * t.sf(np.abs(effect / error), np.minimum(freedom + prior_freedom, freedom.sum()))
    columns = {
        "log2_fold_change": effect,
        "standard_error": error,
        "statistic": effect / error,
        "p": p,
        "q": false_discovery_control(p),
    }
    table = means.to_frame("mean").join(pd.DataFrame(columns, values.columns[tested]))
    return table.rename_axis("gene")
