"""Whether probabilities can be taken at their word, and what acting on them would gain."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from unbrake.arrays import Flags, Floats
from unbrake.stats.estimates import Z_95
from unbrake.stats.regression import logistic


class Calibration(NamedTuple):
    """Slope 1 and intercept 0 are perfect. `brier_null` is that of the observed rate."""

    predicted: float
    observed: float
    slope: float
    slope_low: float
    slope_high: float
    intercept: float
    brier: float
    brier_null: float


def calibration(chance: Floats, labels: Flags) -> Calibration:
    odds = special.logit(chance.clip(1e-6, 1 - 1e-6))
    fit = logistic(odds[:, None], labels)
    slope, margin = fit.coefficients[0], Z_95 * fit.errors[0]
    intercept = logistic(np.empty((len(odds), 0)), labels, offset=odds).coefficients[0]
    brier = np.mean((chance - labels) ** 2)
    figures = (chance.mean(), labels.mean(), slope, slope - margin, slope + margin, intercept)
    return Calibration(*map(float, (*figures, brier, labels.var())))


def calibration_curve(chance: Floats, labels: Flags) -> pd.DataFrame:
    """Up to ten bins of 15 or more patients, with exact intervals for the observed rates."""
    bins = int(np.clip(len(chance) // 15, 2, 10))
    edges = np.quantile(chance, np.arange(1, bins) / bins)
    place = np.unique(edges.searchsorted(chance), return_inverse=True)[1]
    size, hits = np.bincount(place), np.bincount(place, labels)
    misses = size - hits
    columns = {
        "n": size,
        "predicted": np.bincount(place, chance) / size,
        "observed": hits / size,
        "observed_low": np.where(hits, special.betaincinv(hits, misses + 1, 0.025), 0),
        "observed_high": np.where(misses, special.betaincinv(hits + 1, misses, 0.975), 1),
    }
    return pd.DataFrame(columns)


def decision_curve(chance: Floats, labels: Flags) -> pd.DataFrame:
    """Net benefit (Vickers and Elkin 2006) of treating those at or above each threshold."""
    threshold = np.arange(1, 20) / 20
    treated = chance >= threshold[:, None]
    odds = threshold / (1 - threshold)
    columns = {
        "threshold": threshold,
        "net_benefit": (treated & labels).mean(axis=1) - (treated & ~labels).mean(axis=1) * odds,
        "treat_all": labels.mean() - (1 - labels.mean()) * odds,
    }
    return pd.DataFrame(columns)
