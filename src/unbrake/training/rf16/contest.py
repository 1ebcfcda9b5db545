"""The paper's design: hold out a share of each cancer type, and fit rival models on the rest."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from unbrake.arrays import Flags
from unbrake.cohort.patients import strata_of
from unbrake.models.steps import Forest
from unbrake.parallel import map_tasks
from unbrake.training.rf16 import thresholds
from unbrake.training.rf16.features import GROUPS, RF11, groups_of, set_name, step_name
from unbrake.training.rf16.grid import tune
from unbrake.training.rf16.options import Options
from unbrake.training.rf16.stepwise import stepwise
from unbrake.training.rf16.trees import Setting, grow

LOGISTIC, SPECIFIC = "Logistic", "Cancer-specific"
_HIGH_TMB = 10.0


@dataclass(frozen=True, eq=False)
class Cases:
    """Two tables with a row for each patient, who has a response and every feature."""

    features: pd.DataFrame
    outcomes: pd.DataFrame

    @cached_property
    def labels(self) -> Flags:
        return self.outcomes["response"].to_numpy() == 1

    @cached_property
    def groups(self) -> pd.Series:
        return groups_of(self.outcomes)

    def rows(self, kept: Flags) -> "Cases":
        return Cases(self.features[kept], self.outcomes[kept])

    def tune(self, options: Options, seed: int) -> tuple[Setting, pd.DataFrame | None]:
        grid = options.grid_for(list(self.features))
        return tune(self.features.to_numpy(), self.labels, grid, seed)

    def forest(self, setting: Setting, seed: int) -> Forest:
        inputs = list(map(step_name, self.features))
        return grow(self.features.to_numpy(), self.labels, inputs, setting, seed)


class Contest(NamedTuple):
    """`scores` and `cutoffs` are patients × models, the forest under study first.

    Everything was fitted on the patients who are not `held_out`.
    """

    held_out: Flags
    scores: pd.DataFrame
    cutoffs: pd.DataFrame
    forest: Forest
    setting: Setting
    searches: dict[str, pd.DataFrame]
    logistic: pd.DataFrame


def hold_out(outcomes: pd.DataFrame, share: float, rng: np.random.Generator) -> Flags:
    """That share of each cancer type, to the nearest patient."""
    types = strata_of(outcomes, ["cancer_type"])
    place = pd.Series(rng.random(len(types))).groupby(types).rank().to_numpy()
    return place <= (share * np.bincount(types)).round()[types]


def _forest(seed: int, task: tuple[Cases, Setting]) -> Forest:
    patients, setting = task
    return patients.forest(setting, seed)


def _cutoffs(patients: Cases, scores: pd.Series, held_out: Flags) -> pd.Series:
    """Each patient's cut-off: that of their group, among the training patients with a score."""
    fitted = ~held_out & scores.notna().to_numpy()
    known = patients.rows(fitted)
    table = thresholds.cutoff_table(scores.to_numpy()[fitted], known.labels, known.groups)
    return thresholds.for_patients(table, patients.groups)


def contest(
    patients: Cases, options: Options, seed: int, held_out: Flags, *, by_group: bool = False
) -> Contest:
    """With `by_group`, each cancer group also gets a forest of its own, of the same setting."""
    features, training = patients.features, patients.rows(~held_out)
    main = set_name(list(features))
    entrants = {main: training}
    if set(RF11) < set(features):
        entrants["RF11"] = Cases(training.features[list(RF11)], training.outcomes)
    tuned = {name: own.tune(options, seed) for name, own in entrants.items()}
    settings = {name: setting for name, (setting, _) in tuned.items()}
    tasks = {name: (own, settings[name]) for name, own in entrants.items()}
    if by_group and training.groups.nunique() > 1:
        for group in GROUPS:
            own = training.rows((training.groups == group).to_numpy())
            if thresholds.enough(own.labels):
                tasks[group] = own, settings[main]
    grown = map_tasks(partial(_forest, seed), list(tasks.values()), "Growing forests")

    regression = stepwise(training.features, training.labels)
    scores = pd.DataFrame(index=features.index)
    for (name, (own, _)), forest in zip(tasks.items(), grown, strict=True):
        values = forest.apply(features[own.features.columns].to_numpy())[:, 0]
        if name in GROUPS:
            members = (patients.groups == name).to_numpy()
            scores[SPECIFIC] = np.where(members, values, scores.get(SPECIFIC, np.nan))
        else:
            scores[name] = values
    scores.insert(len(entrants), LOGISTIC, regression.apply(features))
    cutoffs = pd.DataFrame(
        {name: _cutoffs(patients, own, held_out) for name, own in scores.items()}
    )
    if "tmb" in features:
        scores.insert(len(entrants), "TMB", features["tmb"])
        cutoffs["TMB"] = _HIGH_TMB
    searches = {name: table for name, (_, table) in tuned.items() if table is not None}
    return Contest(held_out, scores, cutoffs, grown[0], settings[main], searches, regression.table)
