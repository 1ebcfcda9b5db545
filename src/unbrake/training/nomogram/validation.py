"""How well a Cox model ranks and is calibrated, less the optimism that the bootstrap shows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from unbrake.arrays import Flags, Floats, Integers
from unbrake.parallel import Here, map_tasks
from unbrake.stats.concordance import c_index
from unbrake.stats.cox import baseline_hazard, cox
from unbrake.stats.survival import RiskSets, kaplan_meier

_GROUP_SIZE = 30
_WORTH_WORKERS = 5_000


@dataclass(frozen=True, eq=False)
class Sample:
    """Patients × centred terms, their survival, and the months at which it is predicted."""

    x: Floats
    time: Floats
    event: Flags
    months: Floats

    @cached_property
    def risk(self) -> RiskSets:
        return RiskSets(self.time, self.event)

    @cached_property
    def coefficients(self) -> Floats:
        return cox(self.x, self.risk).coefficients

    @cached_property
    def hazard(self) -> Floats:
        return baseline_hazard(self.x @ self.coefficients, self.risk, self.months)

    def predictor(self, x: Floats) -> Floats:
        # Term by term, so that equal patients tie.
        return (x * self.coefficients).sum(axis=1)

    def survival(self, x: Floats) -> Floats:
        """Patients × months."""
        return np.exp(-np.outer(np.exp(self.predictor(x).clip(max=700)), self.hazard))

    @cached_property
    def edges(self) -> Floats:
        """Months × the predicted survivals that part two to five groups of equal size."""
        groups = int(np.clip(len(self.x) // _GROUP_SIZE, 2, 5))
        return np.quantile(self.survival(self.x), np.arange(1, groups) / groups, axis=0).T

    def calibration(self, survival: Floats, edges: Floats) -> Floats:
        """Months × groups × (n, predicted, observed, low, high). By Kaplan-Meier."""
        found = np.full((len(edges), edges.shape[1] + 1, 5), np.nan)
        for cells, month, chance, cuts in zip(found, self.months, survival.T, edges, strict=True):
            group: Integers = cuts.searchsorted(chance, "right")
            for number in np.unique(group):
                own = group == number
                curve = kaplan_meier(self.time[own], self.event[own])
                cells[number, :2] = own.sum(), chance[own].mean()
                if curve.time[-1] >= month or not curve.survival[-1]:
                    at = curve.time.searchsorted(month, "right")
                    lines = (curve.survival, *curve.band)
                    cells[number, 2:] = [line[at - 1] if at else 1 for line in lines]
        return found

    def optimism(self, seed: np.random.SeedSequence) -> Floats:
        """How much better a resample's model does on that resample than on all the patients.

        The C-index and the slope come first, and then each calibration group's error.
        """
        rows = np.random.default_rng(seed).integers(len(self.x), size=len(self.x))
        drawn = Sample(self.x[rows], self.time[rows], self.event[rows], self.months)
        if not drawn.event.any() or np.isnan(drawn.coefficients).any():
            return np.full(2 + self.edges.size + len(self.months), np.nan)

        def figures(on: Sample) -> Floats:
            predictor = drawn.predictor(on.x)
            slope = 1 if on is drawn else cox(predictor[:, None], on.risk).coefficients[0]
            groups = on.calibration(drawn.survival(on.x), self.edges)
            errors = groups[..., 2] - groups[..., 1]
            return np.append([c_index(-predictor, on.risk).value, slope], errors)

        return figures(drawn) - figures(self)


def validate(sample: Sample, bootstraps: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The C-index and the calibration slope, and the calibration groups, as R's rms gives them."""
    seeds = np.random.SeedSequence(seed).spawn(bootstraps)
    here: Here = "processes" if len(sample.x) >= _WORTH_WORKERS else "in turn"
    draws = map_tasks(sample.optimism, seeds, "Bootstrapping", here=here)
    groups = sample.calibration(sample.survival(sample.x), sample.edges)
    found = pd.DataFrame(draws, columns=range(2 + groups[..., 0].size), dtype=float)
    optimism = found.mean().to_numpy()

    concordance = c_index(-sample.predictor(sample.x), sample.risk).interval
    figures = pd.DataFrame(
        [concordance, (1, np.nan, np.nan)],
        pd.Index(["c_index", "slope"], name="measure"),
        ["apparent", "apparent_low", "apparent_high"],
    )
    figures["corrected"] = figures["apparent"] - optimism[:2]
    figures["bootstraps"] = found.count().to_numpy()[:2]
    months = pd.Index(sample.months.repeat(groups.shape[1]), name="months")
    names = ["n", "predicted", "observed", "observed_low", "observed_high"]
    calibration = pd.DataFrame(groups.reshape(-1, 5), months, names)
    calibration["corrected"] = (calibration["observed"] - optimism[2:]).clip(0, 1)
    return figures, calibration.dropna(subset="n").astype({"n": int})
