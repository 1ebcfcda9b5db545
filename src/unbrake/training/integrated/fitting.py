"""Fit the `marginal` and `survival` steps of a calibrated model to incomplete terms."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, special

from unbrake.arrays import Floats, Integers
from unbrake.cohort.patients import OUTCOMES, SURVIVAL
from unbrake.models.steps import Marginal, Survival
from unbrake.stats.incomplete import Moments, complete, moments
from unbrake.stats.joint import Outcome, Prior, bernoulli, fit_jointly, partial_likelihood
from unbrake.stats.quadrature import normal_mean
from unbrake.stats.survival import RiskSets, kaplan_meier

FEWEST_EVENTS = 10
_FEWEST_AT_RISK, _LAST_MONTH = 10, 60
_HAZARD_SCALE = 0.6  # a log hazard ratio, for each unit of log odds
_FLAT = 5.0
_PRIOR_COHORTS = 4


@dataclass(frozen=True)
class Pooling:
    """How far effects are expected to differ, as SDs in log odds, and how alike outcomes are."""

    group: float = 0.35
    cohort: float = 0.3
    with_pfs: float = 0.6
    with_os: float = 0.4
    pfs_with_os: float = 0.8
    # PFS and OS repeat much of what response says, so they count for less than their own worth.
    survival_weight: float = 0.7

    def correlation(self, outcomes: list[str]) -> Floats:
        pfs, os, both = self.with_pfs, self.with_os, self.pfs_with_os
        names = ["response", "pfs", "os"]
        table = pd.DataFrame([[1, pfs, os], [pfs, 1, both], [os, both, 1]], names, names)
        return np.asarray(table.loc[outcomes, outcomes])


class Effect(NamedTuple):
    """A term's prior, in log odds for each SD. `varies` is the SD of its slope between groups."""

    sign: int = 0
    mean: float = 0.0
    spread: float = 0.1
    varies: float = 0.0


class Patients(NamedTuple):
    """`group` numbers the cancer types from 0 to `groups`, which itself stands for none."""

    terms: Floats
    group: Integers
    groups: int
    cohort: Integers
    outcomes: pd.DataFrame


class _Design:
    """Columns for the intercept, terms, groups, each group's own slopes, and cohorts."""

    def __init__(self, patients: Patients, effects: list[Effect], pooling: Pooling) -> None:
        self.patients, self.effects = patients, effects
        self.centre, self.spread = np.nanmean(patients.terms, 0), np.nanstd(patients.terms, 0)
        scores = (patients.terms - self.centre) / self.spread
        self.moments: Moments = moments(scores, patients.group, patients.groups)
        means = self.moments.means[patients.group]
        filled, self.gaps = complete(scores - means, self.moments.within)
        self.varying = np.flatnonzero([effect.varies for effect in effects])
        marks = np.eye(patients.groups + 1)[patients.group, :-1]
        slopes = (marks[:, :, None] * filled[:, None, self.varying]).reshape(len(marks), -1)
        cohorts = np.eye(patients.cohort.max() + 1)[patients.cohort]
        blocks = [np.ones((len(marks), 1)), filled + means, marks, slopes, cohorts]
        self.matrix = np.hstack(blocks)
        self.edges = np.cumsum([block.shape[1] for block in blocks])[:-1]
        sign, mean, spread, varies = np.array(effects, dtype=float).T
        spreads = [[_FLAT], spread, [pooling.group] * patients.groups]
        spreads += [
            np.tile(varies[self.varying], patients.groups),
            [pooling.cohort] * len(cohorts.T),
        ]
        padding = (1, len(self.matrix.T) - len(effects) - 1)
        self.prior = Prior(np.pad(mean, padding), np.concatenate(spreads), np.pad(sign, padding))

    def unexplained(self, coefficients: Floats) -> Floats:
        """The variance that each patient's missing terms add to the predictor."""
        weights, variance = np.split(coefficients, self.edges)[1], np.zeros(len(self.matrix))
        for rows, covariance in self.gaps:
            variance[rows] = max(float(weights @ covariance @ weights), 0)
        return variance

    @property
    def typical(self) -> Floats:
        """The rows of each group's mean patient, and of the mean of all, in an average cohort."""
        groups = self.patients.groups
        shares = np.bincount(self.patients.group, minlength=groups + 1) / len(self.matrix)
        marks = np.vstack([np.eye(groups), shares[:-1]])
        rows = np.hstack([np.ones((groups + 1, 1)), self.moments.means, marks])
        return np.pad(rows, ((0, 0), (0, len(self.matrix.T) - len(rows.T))))


def rounded(values: Any) -> Any:
    """Nested tuples of six digits, which is more than the data can tell."""
    return tuple(map(rounded, values)) if np.ndim(values) else float(f"{values:.6g}")


def flattening(variance: Floats) -> Floats:
    """The factor by which averaging over a normal spread shrinks log odds."""
    return 1 / np.sqrt(1 + 0.35 * variance)


def square(matrix: Floats) -> Any:
    """A covariance that stays symmetric and positive definite when it is rounded."""
    return rounded((matrix + matrix.T) / 2 + 1e-4 * np.diag(np.diag(matrix)))


def _marginal(design: _Design, coefficients: Floats, pooling: Pooling, turn: int) -> dict[str, Any]:
    """The step's fields in the terms' own units. `turn` is -1 for a hazard."""
    patients, signs = design.patients, np.array([effect.sign for effect in design.effects])
    _, common, levels, slopes, _ = np.split(coefficients, design.edges)
    weights = np.tile(common, (patients.groups + 1, 1))
    weights[:-1, design.varying] += slopes.reshape(patients.groups, len(design.varying))
    weights[weights * signs < 0] = 0
    weights[-1] = weights[patients.group].mean(axis=0)
    outer = np.outer(design.spread, design.spread)
    scale = _HAZARD_SCALE if turn < 0 else 1
    between = max(np.append(levels, 0)[patients.group].var(), (scale * pooling.group) ** 2)
    return {
        "intercepts": rounded(turn * design.typical @ coefficients),
        "weights": rounded(turn * weights / design.spread + 0.0),
        "signs": tuple((turn * signs).tolist()),
        "means": rounded(design.centre + design.moments.means * design.spread),
        "covariance": square(design.moments.within * outer),
        "ungrouped_covariance": square(design.moments.total * outer),
        "group_variance": rounded(between if patients.groups else 0),
    }


def _uncertainty(
    design: _Design, rows: Integers, coefficients: Floats, offset: float, pooling: Pooling
) -> dict[str, Any]:
    """From response alone: survival is of the same patients, and would narrow it too much."""
    x = design.matrix[rows]
    chance = special.expit(x @ coefficients + offset)
    information = (x.T * (chance * (1 - chance))) @ x + np.diag(design.prior.spread**-2.0)
    covariance = linalg.inv(information)
    terms = slice(*design.edges[:2])
    errors = covariance[terms, terms].copy()
    *_, slopes, levels = np.split(np.diag(covariance), design.edges)
    if design.patients.groups:
        errors[design.varying, design.varying] += slopes.reshape(design.patients.groups, -1).mean(0)
    squares = np.square(coefficients[design.edges[-1] :]) + levels
    between = (squares.sum() + _PRIOR_COHORTS * pooling.cohort**2) / (len(squares) + _PRIOR_COHORTS)
    return {
        "cohort_variance": rounded(between),
        "intercept_variances": rounded((design.typical @ covariance * design.typical).sum(axis=1)),
        "weight_covariance": square(errors / np.outer(design.spread, design.spread)),
    }


def risk_sets(outcomes: pd.DataFrame, kind: str) -> tuple[Integers, RiskSets]:
    """The patients with `os` or `pfs`, and their risk sets."""
    time, event = outcomes[OUTCOMES[kind]].to_numpy(dtype=float).T
    rows = np.flatnonzero(~np.isnan(time + event))
    return rows, RiskSets(time[rows], event[rows] == 1)


def _curve(kind: str, risk: RiskSets, ratios: Floats, variance: Floats) -> Survival:
    """The baseline at which the patients' mean curve is their Kaplan-Meier curve."""
    observed = kaplan_meier(risk.time, risk.event)
    months = np.arange(_LAST_MONTH + 1.0)
    months = months[(observed.at_risk_at(months) >= _FEWEST_AT_RISK) | (months == 0)]
    target = -np.log(observed.at(months).clip(1e-6)) * (months > 0)
    hazard, ratios, variance = target, ratios[:, None], variance[:, None]
    for _ in range(8):
        curves = normal_mean(lambda x: np.exp(-hazard * np.exp(x)), ratios, variance)  # noqa: B023
        hazard = hazard * target / (-np.log(curves.mean(axis=0))).clip(1e-12)
    return Survival(
        name=f"{kind} curve",
        inputs=(f"{kind} log hazard",),
        months=rounded(months),
        hazard=rounded(np.maximum.accumulate(hazard)),
        at=(float(min(12, months[-1])),),
    )


def fit_steps(
    patients: Patients, inputs: tuple[str, ...], effects: list[Effect], pooling: Pooling
) -> list[Marginal | Survival]:
    """The step `log odds`; and for each kind of survival with enough events, its two steps."""
    design = _Design(patients, effects, pooling)
    labels = patients.outcomes["response"].to_numpy(dtype=float)
    rows = np.flatnonzero(~np.isnan(labels))
    offset = float(special.logit(labels[rows].mean()))
    risks = {kind: risk_sets(patients.outcomes, kind) for kind in SURVIVAL}
    risks = {
        k: (own, risk) for k, (own, risk) in risks.items() if risk.event.sum() >= FEWEST_EVENTS
    }
    times = {
        kind: Outcome(own, partial_likelihood(risk, pooling.survival_weight), _HAZARD_SCALE)
        for kind, (own, risk) in risks.items()
    }
    correlation = pooling.correlation(["response", *times])
    factor: Floats = np.ones(len(rows))
    # Missing terms flatten a patient's probability, by as much as the first pass finds.
    for _ in range(1 + int(np.isnan(patients.terms).any())):
        response = Outcome(rows, bernoulli(labels[rows] == 1, offset, factor), 1.0)
        fits = fit_jointly(
            design.matrix, {"response": response, **times}, design.prior, correlation
        )
        factor = flattening(design.unexplained(fits["response"])[rows])
    fields = _uncertainty(design, rows, fits["response"], offset, pooling)
    fits["response"][0] += offset
    fields |= _marginal(design, fits["response"], pooling, 1)
    steps: list[Marginal | Survival] = [Marginal(name="log odds", inputs=inputs, **fields)]
    for kind, (own, risk) in risks.items():
        fields = _marginal(design, fits[kind], pooling, -1)
        ratios, variance = -design.matrix @ fits[kind], design.unexplained(fits[kind])
        steps.append(Marginal(name=f"{kind} log hazard", inputs=inputs, **fields))
        steps.append(_curve(kind, risk, ratios[own], variance[own]))
    return steps
