"""Cox regression with Efron's rule for ties, for one model or many at once.

It is written here because a cohort needs hundreds of fits that share their risk sets, and the
libraries loop over event times for each.
"""

import numpy as np
from scipy import special

from unbrake.arrays import Floats
from unbrake.stats.regression import Fit, maximise, spreads
from unbrake.stats.survival import RiskSets, kaplan_meier


def _arranged(x: Floats, risk: RiskSets) -> Floats:
    """(..., terms, patients), centred and in the order of the risk sets."""
    terms = np.swapaxes(x, -1, -2).take(risk.order, axis=-1)
    return terms - terms.mean(axis=-1, keepdims=True)


def _by_event(terms: Floats, coefficients: Floats, risk: RiskSets) -> tuple[Floats, Floats, Floats]:
    """Each event's log likelihood, Schoenfeld residuals and information, along the last axis."""
    predictor = (coefficients[..., None] * terms).sum(axis=-2)
    predictor -= predictor.max(axis=-1, keepdims=True)
    hazard = np.exp(predictor)
    total = risk.sums(hazard, efron=True)
    weighted = terms * hazard[..., None, :]
    mean = risk.sums(weighted, efron=True) / total[..., None, :]
    squares = risk.sums(weighted[..., None, :] * terms[..., None, :, :], efron=True)
    information = squares / total[..., None, None, :] - mean[..., None, :] * mean[..., None, :, :]
    return predictor[..., risk.events] - np.log(total), terms[..., risk.events] - mean, information


def cox(x: Floats, risk: RiskSets) -> Fit:
    """Fit (..., patients, terms). Leading axes hold separate models."""
    scales = spreads(x)
    terms = _arranged(x, risk) / scales[..., None]

    def likelihood(coefficients: Floats) -> tuple[Floats, Floats, Floats]:
        value, residuals, information = _by_event(terms, coefficients, risk)
        return value.sum(axis=-1), residuals.sum(axis=-1), information.sum(axis=-1)

    return maximise(likelihood, scales)


def proportional_hazards_p(x: Floats, risk: RiskSets, fit: Fit, term: int = 0) -> float:
    """The score test that a term's effect is constant in time, as R's cox.zph."""
    if np.isnan(fit.coefficients).any():
        return np.nan
    _, residuals, information = _by_event(_arranged(x, risk), fit.coefficients, risk)
    clock = -kaplan_meier(risk.time, risk.event).at(risk.event_times, before=True)
    clock -= clock.mean()
    shared = information[term] @ clock
    variance = information[term, term] @ clock**2 - shared @ fit.covariance @ shared
    if variance <= 1e-10 * information[term, term].sum():
        return np.nan
    return float(special.chdtrc(1, (residuals[term] @ clock) ** 2 / variance))


def baseline_hazard(predictor: Floats, risk: RiskSets, times: Floats) -> Floats:
    """The cumulative hazard of a patient whose linear predictor is 0, in one stratum.

    `predictor` is (..., patients), and the result (..., times).
    """
    steps = 1 / risk.sums(np.exp(predictor[..., risk.order]), efron=True)
    return steps @ (risk.event_times[:, None] <= times)
