"""DESeq2's Wald test on read counts (Love et al. 2014), a block of genes at a time.

PyDESeq2's own pipeline fits gene by gene, and holds some twenty copies of the matrix. So only its
estimators are used. Where it differs from R's DESeq2, the fits follow R.

A block of counts is genes × samples.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from scipy import special, stats
from threadpoolctl import threadpool_limits

from unbrake.arrays import Flags, Floats, Integers
from unbrake.errors import InputError
from unbrake.parallel import map_blocks
from unbrake.stats import negative_binomial
from unbrake.stats.estimates import false_discovery, two_sided

with warnings.catch_warnings():  # on import, PyDESeq2 mutes every FutureWarning of the process
    from pydeseq2 import utils
    from pydeseq2.default_inference import DefaultInference

Result = TypeVar("Result")

_MIN_MEAN = 0.5
_MIN_DISPERSION = 1e-8
# Below this a dispersion is as good as zero, and the slope of its likelihood is lost in rounding.
_POISSON = 1e-6
# Genes whose dispersion is outside these multiples of the trend do not shape it.
_TREND_RATIOS = (1e-4, 15)
_TREND_ROUNDS = 11
_MIN_PRIOR_VARIANCE = 0.25
_MIN_ROBUST_DISPERSION = 0.04
# So many samples must share a row of the design for an outlier among them to count, or be replaced.
_FEWEST_TO_JUDGE, _FEWEST_TO_REPLACE = 3, 7
# The false discovery rate that R's `results` tunes its filter of weakly expressed genes for.
_FILTER_RATE = 0.1


def _size_factors(counts: Floats) -> Floats:
    """The median of ratios, of samples × genes. If every gene has a zero, DESeq2's `poscounts`."""
    genes = counts.all(axis=0)
    complete = genes.any()
    logs = map_blocks(lambda own: np.log(counts[:, own].clip(1)).mean(axis=0), *counts.shape[::-1])
    centres = np.concatenate(logs)
    genes = genes if complete else centres > 0
    medians = np.array([np.median((np.log(row) - centres)[genes & (row > 0)]) for row in counts])
    if np.isnan(medians).any():
        raise InputError("A sample has too few reads in the tested genes to tell its depth.")
    return np.exp(medians if complete else medians - medians.mean())


class _Prior(NamedTuple):
    """Log dispersions are normal around `floor` + `slope` / mean. `scatter` is the observed SD."""

    floor: float
    slope: float
    scatter: float
    variance: float


def _trend(means: Floats, dispersions: Floats) -> Floats:
    """The floor and the slope, by a gamma regression; where that fails, a flat line."""
    coefficients, regression = np.array([0.1, 1.0]), DefaultInference(n_cpus=1)
    for _round in range(_TREND_ROUNDS):
        ratios = pd.Series(dispersions / (coefficients[0] + coefficients[1] / means))
        used, previous = (dispersions >= _POISSON) & ratios.between(*_TREND_RATIOS), coefficients
        coefficients, _, converged = regression.dispersion_trend_gamma_glm(
            pd.Series(1 / means[used]), pd.Series(dispersions[used])
        )
        if not (converged and (coefficients > 1e-10).all()):
            return np.array([stats.trim_mean(dispersions[dispersions >= _POISSON], 0.001), 0])
        if (np.log(coefficients / previous) ** 2).sum() < 1e-6:
            break
    return coefficients


def _prior(means: Floats, dispersions: Floats, design: Floats) -> _Prior:
    if not (varying := dispersions >= _POISSON).any():
        raise InputError("No gene's counts vary enough between samples to fit a dispersion.")
    floor, slope = _trend(means, dispersions)
    residuals = np.log(dispersions / (floor + slope / means))[varying]
    scatter = stats.median_abs_deviation(residuals, scale="normal")
    by_chance = special.polygamma(1, (len(design) - design.shape[1]) / 2)
    return _Prior(floor, slope, scatter, max(scatter**2 - by_chance, _MIN_PRIOR_VARIANCE))


class _Fit(NamedTuple):
    """By gene: the mean of the normalised counts, and the last coefficient with its error."""

    mean: Floats
    effect: Floats
    error: Floats
    cooks: Floats  # genes × samples: Cook's distances


@dataclass(frozen=True, eq=False)
class _Samples:
    """What all blocks of genes share. A cell is the samples with one row of the design."""

    design: Floats
    size_factors: Floats

    @cached_property
    def cell(self) -> Integers:
        return np.unique(self.design, axis=0, return_inverse=True)[1].ravel()

    def in_cells_of(self, fewest: int) -> Flags:
        return np.bincount(self.cell)[self.cell] >= fewest

    def _fitted(self, counts: Floats, dispersions: Floats) -> tuple[Floats, Floats]:
        """The coefficients, and the means that they give."""
        coefficients = negative_binomial.fit_coefficients(
            counts, self.size_factors, self.design, dispersions, _MIN_MEAN
        )
        return coefficients, self.size_factors * np.exp(coefficients @ self.design.T)

    def _first_guess(self, counts: Floats) -> tuple[Floats, Floats]:
        """The means that dispersions are fitted around, and the dispersions by moments."""
        normalised, (size, terms) = counts / self.size_factors, self.design.shape
        linear = normalised @ np.linalg.pinv(self.design).T @ self.design.T
        floored = linear.clip(1)
        rough = (((normalised - floored) ** 2 - floored) / floored**2).sum(axis=1) / (size - terms)
        by_moments = np.minimum(
            rough, utils.fit_moments_dispersions(normalised.T, self.size_factors)
        )
        start = by_moments.clip(_MIN_DISPERSION, max(10, size))
        only_groups = self.cell.max() + 1 == terms
        means = linear * self.size_factors if only_groups else self._fitted(counts, start)[1]
        return means.clip(_MIN_MEAN), start

    def _dispersions(
        self, counts: Floats, means: Floats, start: Floats, prior_variance: float = np.inf
    ) -> Floats:
        highest = max(10, len(self.design))
        found = negative_binomial.fit_dispersions(
            counts, means, self.design, start, (_POISSON / 2, highest), prior_variance
        )
        # R's search never leaves a starting value at the lower limit.
        poisson = (found < _POISSON) | (start <= _MIN_DISPERSION)
        return np.where(poisson, _MIN_DISPERSION, found.clip(max=highest))

    def own_dispersions(self, counts: Floats) -> Floats:
        """Each gene's estimate from its counts alone."""
        return self._dispersions(counts, *self._first_guess(counts))

    def mean(self, counts: Floats) -> Floats:
        return (counts / self.size_factors).mean(axis=1)

    def _robust_dispersions(self, counts: Floats) -> Floats:
        """By trimmed moments, so that an outlier cannot hide behind the dispersion it causes."""
        normalised, mean = (counts / self.size_factors).T, self.mean(counts)
        if (judged := self.in_cells_of(_FEWEST_TO_JUDGE)).any():
            variance = utils.trimmed_cell_variance(normalised[judged], pd.Series(self.cell[judged]))
        else:
            variance = utils.trimmed_variance(normalised)
        return np.maximum((variance - mean) / mean**2, _MIN_ROBUST_DISPERSION)

    def _fit(self, counts: Floats, own: Floats, prior: _Prior) -> _Fit:
        mean, terms = self.mean(counts), self.design.shape[1]
        trend = prior.floor + prior.slope / mean
        shrunk = self._dispersions(counts, self._first_guess(counts)[0], trend, prior.variance)
        dispersions = np.where(np.log(own / trend) > 2 * prior.scatter, own, shrunk)
        coefficients, means = self._fitted(counts, dispersions)
        weights = negative_binomial.working_weights(means.clip(_MIN_MEAN), dispersions)
        covariance = np.linalg.inv(negative_binomial.information(weights, self.design))
        leverages = negative_binomial.leverages(weights, self.design)
        variances = means + means**2 * self._robust_dispersions(counts)[:, None]
        cooks = (counts - means) ** 2 / variances / terms * leverages / (1 - leverages) ** 2
        return _Fit(mean, coefficients[:, -1], np.sqrt(covariance[:, -1, -1]), cooks)

    def test(self, counts: Floats, own: Floats, prior: _Prior) -> pd.DataFrame:
        """Fit each gene; and again if it has outliers that a typical count can replace."""
        mean, effect, error, cooks = self._fit(counts, own, prior)
        size, terms = self.design.shape
        outlying = cooks > stats.f.ppf(0.99, terms, size - terms)
        replaced = outlying & self.in_cells_of(_FEWEST_TO_REPLACE)
        typical = stats.trim_mean(counts / self.size_factors, 0.2, axis=1)
        mended = np.where(replaced, np.floor(np.outer(typical, self.size_factors)), counts)
        emptied = ~mended.any(axis=1)
        mean[emptied] = effect[emptied] = error[emptied] = 0
        if (again := replaced.any(axis=1) & ~emptied).any():
            refit = self._fit(mended[again], self.own_dispersions(mended[again]), prior)
            mean[again], effect[again], error[again] = refit.mean, refit.effect, refit.error
            outlying[again] &= ~replaced[again]
        # A count is no outlier if three others are higher.
        worst = np.take_along_axis(counts, cooks.argmax(axis=1)[:, None], axis=1)
        spoilt = outlying[:, self.in_cells_of(_FEWEST_TO_JUDGE)].any(axis=1)
        spoilt &= (counts > worst).sum(axis=1) < 3
        statistic = effect / np.where(emptied, 1, error)
        columns = {
            "mean": mean,
            "log2_fold_change": effect / np.log(2),
            "standard_error": error / np.log(2),
            "statistic": statistic,
            "p": np.where(spoilt, np.nan, two_sided(statistic)),
        }
        return pd.DataFrame(columns)


def _filtered_q(p: Floats, means: Floats) -> Floats:
    """q among the genes above the lowest mean that gives about the most discoveries."""
    silent = np.mean(means == 0)
    shares = np.linspace(silent, 0.95 if silent < 0.95 else 1, 50)
    limits = np.quantile(means, shares)
    options = [false_discovery(np.where(means >= limit, p, np.nan)) for limit in limits]
    found = np.array([(q < _FILTER_RATE).sum() for q in options])
    if found.max() <= 10:
        return options[0]
    smooth = utils.lowess(shares, found, frac=1 / 5)
    scatter = np.sqrt(np.mean((found - smooth)[found > 0] ** 2))
    return options[np.argmax(found > smooth.max() - scatter)]


def wald_test(counts: pd.DataFrame, design: Floats) -> pd.DataFrame:
    """Test the last column of the design in every gene, as R's `results(DESeq(...))` does.

    Args:
        counts: Samples × genes, in whole numbers.
        design: Samples × terms, with the intercept, of full rank.

    Returns:
        By gene: `mean` (of normalised counts), `log2_fold_change`, `standard_error`, `statistic`,
        `p` and `q`. A gene with no reads is not tested. `p` is missing for a gene with an outlier
        by Cook's distance, unless its group has seven samples and the count could be replaced. `q`
        is missing for those too, and for genes that independent filtering finds too weak.
    """
    matrix = counts.to_numpy()
    read = np.flatnonzero(matrix.any(axis=0))

    def by_block(work: Callable[[Floats, slice], Result]) -> list[Result]:
        def on_counts(genes: slice) -> Result:
            return work(np.ascontiguousarray(matrix[:, read[genes]].T, dtype=float), genes)

        return map_blocks(on_counts, len(read), len(design) + design.shape[1] ** 2)

    # The blocks already fill the cores. Zeros and leverages of 1 warn, and are dealt with.
    with threadpool_limits(1, "blas"), warnings.catch_warnings(action="ignore"):
        samples = _Samples(design, _size_factors(matrix))
        first = by_block(lambda block, _: (samples.mean(block), samples.own_dispersions(block)))
        means, own = np.hstack(first)
        prior = _prior(means, own, design)
        table = pd.concat(by_block(lambda block, genes: samples.test(block, own[genes], prior)))
        table["q"] = _filtered_q(table["p"].to_numpy(), table["mean"].to_numpy())
    table = table.set_axis(counts.columns[read]).reindex(counts.columns)
    return table.fillna({"mean": 0.0}).rename_axis("gene")
