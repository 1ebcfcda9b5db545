"""Censored times: risk sets, Kaplan-Meier curves and the log-rank test."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from unbrake.arrays import Flags, Floats, Integers
from unbrake.stats.estimates import Z_95, stratum_codes, two_sided


class KaplanMeier(NamedTuple):
    """At each distinct time: who was at risk, who left, and the survival just after it."""

    time: Floats
    at_risk: Floats
    events: Floats
    censored: Floats
    survival: Floats

    def at(self, times: Floats, *, before: bool = False) -> Floats:
        """The survival at some times, or just before them."""
        return np.append(1, self.survival)[
            self.time.searchsorted(times, "left" if before else "right")
        ]

    def at_risk_at(self, times: Floats) -> Floats:
        return np.append(self.at_risk, 0)[self.time.searchsorted(times)]

    @property
    def band(self) -> tuple[Floats, Floats]:
        """Greenwood's 95% limits on the log scale, as R's survfit gives them."""
        with np.errstate(divide="ignore", invalid="ignore"):
            variance = np.cumsum(self.events / (self.at_risk * (self.at_risk - self.events)))
            factor = np.exp(Z_95 * np.sqrt(variance))
            return self.survival / factor, np.minimum(self.survival * factor, 1)

    @property
    def median(self) -> float:
        """NaN if it is not reached. Along a stretch at exactly a half, its middle."""
        reached, passed = (self.time[self.survival <= 0.5 + margin] for margin in (1e-9, -1e-9))
        if not len(reached):
            return np.nan
        return float(reached[0] + (passed[0] if len(passed) else self.time[-1])) / 2


def kaplan_meier(time: Floats, event: Flags, *, of_censoring: bool = False) -> KaplanMeier:
    """The survival curve, or the chance of staying uncensored. In a tie, events come first."""
    times, place = np.unique(time, return_inverse=True)
    events, censored = (np.bincount(place, side).astype(float) for side in (event, ~event))
    at_risk = np.cumsum((events + censored)[::-1])[::-1]
    if of_censoring:
        at_risk, events, censored = at_risk - events, censored, events
    return KaplanMeier(times, at_risk, events, censored, np.cumprod(1 - events / at_risk.clip(1)))


class RiskSets:
    """Who is at risk at each event, laid out once for every model of the same patients.

    `order` sorts patients by stratum and from the longest time down, so that a risk set is the
    run from `start` to `end`, of which the tied events are the last, from `tied`.
    """

    def __init__(self, time: Floats, event: Flags, strata: Integers | None = None) -> None:
        self.time, self.event = time, event
        self.strata = stratum_codes(strata, len(time))
        distinct, place = np.unique(-time, return_inverse=True)
        keys = 2 * (self.strata * len(distinct) + place) + event
        self.order = np.argsort(keys, kind="stable")
        keys = keys[self.order]
        self.events = np.flatnonzero(event[self.order])
        self.tied = keys.searchsorted(keys[self.events])
        self.end = keys.searchsorted(keys[self.events], "right")
        self.start = keys.searchsorted(2 * len(distinct) * self.strata[self.order][self.events])

    @cached_property
    def event_times(self) -> Floats:
        return self.time[self.order][self.events]

    @cached_property
    def _share_gone(self) -> Floats:
        """For each event, the share of its ties that Efron's rule takes to have left before it."""
        return (self.events - self.tied) / (self.end - self.tied)

    def sums(self, values: Floats, *, efron: bool = False) -> Floats:
        """For each event, the sum over its risk set along the last axis, which is in `order`."""
        running = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
        np.cumsum(values, axis=-1, out=running[..., 1:])
        through = running.take(self.end, axis=-1)
        total = through - running.take(self.start, axis=-1)
        if efron:
            total -= self._share_gone * (through - running.take(self.tied, axis=-1))
        return total

    def log_rank_scores(self) -> Floats:
        """Each patient's event less the number expected, had all in its stratum one hazard."""
        hazard, size = 1 / (self.end - self.start), len(self.time) + 1
        steps = np.bincount(self.start, hazard, size) - np.bincount(self.end, hazard, size)
        scores = self.event.astype(float)
        scores[self.order] -= np.cumsum(steps)[:-1]
        return scores

    def log_rank_p(self, group: Flags) -> float:
        """The two-sided log-rank p between a group and the others, within strata."""
        member = group[self.order].astype(float)
        at_risk, tied = self.end - self.start, self.end - self.tied
        share = self.sums(member) / at_risk
        variance = (share * (1 - share)) @ ((at_risk - tied) / (at_risk - 1).clip(1))
        excess = (member[self.events] - share).sum()
        return float(two_sided(excess / np.sqrt(variance))) if variance > 0 else np.nan
