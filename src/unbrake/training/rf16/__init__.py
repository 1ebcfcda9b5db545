"""RF16 (Chowell et al. 2022): a random forest on clinical and genomic features."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from unbrake.arrays import Flags
from unbrake.cohort import Cohort
from unbrake.errors import InputError, count, listing
from unbrake.models import Model
from unbrake.models.steps import Forest
from unbrake.models.steps.forest import MAX_NODES
from unbrake.notes import Note
from unbrake.parallel import map_tasks
from unbrake.training.conclusion import (
    Training,
    conclude,
    held_out_results,
    with_results,
)
from unbrake.training.patients import TrainingSet, check_classes, training_set
from unbrake.training.plan import Plan
from unbrake.training.rf16 import thresholds
from unbrake.training.rf16.assessment import assess, split_figures
from unbrake.training.rf16.contest import Cases, Contest, contest, hold_out
from unbrake.training.rf16.features import chosen_features, design, feature_steps, set_name
from unbrake.training.rf16.importance import importance
from unbrake.training.rf16.options import Options
from unbrake.training.rf16.trees import Setting

__all__ = ["Options", "train"]

_FEWEST_IN_CLASS = 2 * thresholds.FEWEST_IN_CLASS


class _Fitted(NamedTuple):
    model: Model
    forest: Forest
    cutoffs: pd.DataFrame


def _complete(cohort: Cohort, plan: Plan, options: Options) -> tuple[TrainingSet, Cases]:
    """The patients who have a response and every feature. Nothing is imputed."""
    used = training_set(cohort, plan, "response", expression=False)
    features = design(used.cohort, chosen_features(options.features, cohort.samples.columns))
    used = used.having(features)
    return used, Cases(features.loc[used.table.index], used.table)


def _fit(used: TrainingSet, patients: Cases, plan: Plan, setting: Setting) -> _Fitted:
    forest, features = patients.forest(setting, plan.seed), list(patients.features)
    scores = forest.apply(patients.features.to_numpy())[:, 0]
    cutoffs = thresholds.cutoff_table(scores, patients.labels, patients.groups)
    model = Model(
        name=plan.name,
        title=f"Random forest on {count(len(features), 'feature')}",
        formula=f"The mean of {count(setting.trees, 'tree')}, at most {setting.depth} deep and "
        f"with {setting.leaf} or more patients a leaf, on {', '.join(features)}.",
        citation="Chowell et al., Nat Biotechnol 2022",
        direction="response",
        scale="0 to 1, not a probability",
        applies=used.applies(),
        cutoffs=thresholds.for_model(cutoffs),
        steps=(*feature_steps(features), forest),
        outputs={"score": forest.name},
    )
    return _Fitted(model, forest, cutoffs)


def _in_fold(plan: Plan, options: Options, cohort: Cohort) -> Model | None:
    used, patients = _complete(cohort, plan, options)
    fitted = _fit(used, patients, plan, patients.tune(options, plan.seed)[0])
    return fitted.model if fitted.forest.thresholds else None


def _check_size(used: TrainingSet, patients: Cases, options: Options) -> None:
    labels, grid = patients.labels, options.grid_for(list(patients.features))
    gaps = [note.subject for note in used.log if note.subject in patients.features]
    advice = f" Some patients lack {listing(gaps)}; see --features." if gaps else ""
    check_classes(labels, _FEWEST_IN_CLASS, "A forest", advice)
    leaves = min(2 ** grid.depth[-1], len(labels) // grid.leaf[0])
    if leaves * grid.trees[-1] > MAX_NODES // 2:
        raise InputError(
            f"Such a forest could pass {MAX_NODES:,} nodes, the most that a model file holds. "
            "Lower --trees or --depth, or raise --leaf."
        )


def _draws(patients: Cases, options: Options, seed: int) -> Iterator[Flags]:
    """The held-out patients of each split. One that leaves too few to fit on is passed over."""
    rng = np.random.default_rng(seed)
    for _ in range(options.splits):
        held_out = hold_out(patients.outcomes, options.test_share, rng)
        if held_out.any() and thresholds.enough(patients.labels[~held_out]):
            yield held_out


def _further(patients: Cases, options: Options, seed: int, held_out: Flags) -> pd.DataFrame:
    return split_figures(patients, contest(patients, options, seed, held_out))


def _contest_tables(
    patients: Cases, first: Contest, model: Model, seed: int
) -> dict[str, pd.DataFrame]:
    shuffled = {}
    for part, rows in (("test", first.held_out), ("training", ~first.held_out)):
        own = patients.rows(rows)
        shuffled[part] = importance(first.forest, own.features, own.labels, seed)
    by_part = pd.concat(shuffled, names=["part"]).reset_index("part")
    return assess(patients, first, model, seed) | {
        "importance": by_part,
        "logistic": first.logistic,
    }


def _split_tables(
    patients: Cases, first: Contest, draws: list[Flags], options: Options, seed: int
) -> dict[str, pd.DataFrame]:
    """The figures of the first split and of further `draws`, and their spread."""
    rest = map_tasks(partial(_further, patients, options, seed), draws, "Splitting again")
    figures = dict(enumerate([split_figures(patients, first), *rest], 1))
    splits = pd.concat(figures, names=["split"]).reset_index("split")
    by_measure = splits.drop(columns="split").melt(var_name="measure", ignore_index=False)
    values = by_measure.groupby(["model", "measure"], sort=False)["value"]
    spread = values.agg(mean="mean", sd="std", low="min", high="max")
    return {"splits": splits, "spread": spread.reset_index("measure")}


def train(cohort: Cohort, plan: Plan, options: Options) -> Training:
    """Compare the models on a split by cancer type, and then fit the forest on every patient."""
    used, patients = _complete(cohort, plan, options)
    _check_size(used, patients, options)
    draws, seed, log = list(_draws(patients, options, plan.seed)), plan.seed, []
    if options.test_share and (passed := options.splits - len(draws)):
        message = f"too few patients on one side of {count(passed, 'split')}, which is not reported"
        log.append(Note("dropped", "split", message))
    first = contest(patients, options, seed, draws[0], by_group=True) if draws else None
    if first is None:
        setting, table = patients.tune(options, seed)
        searches = {} if table is None else {set_name(list(patients.features)): table}
    else:
        setting, searches = first.setting, first.searches

    model, forest, cutoffs = _fit(used, patients, plan, setting)
    if not forest.thresholds:
        raise InputError(
            f"No tree can split {len(patients.labels):,} patients into leaves of {setting.leaf}, "
            "so all would score alike. Lower --leaf, or give features that vary."
        )
    tables = {"cutoffs": cutoffs}
    if searches:
        tables["grid"] = pd.concat(searches, names=["model", None]).droplevel(1)
    if first is None:
        shuffled = importance(forest, patients.features, patients.labels, seed)
        tables["importance"] = shuffled.assign(part="training")
    else:
        tables |= _contest_tables(patients, first, model, seed)
        outcomes, scores = patients.outcomes[first.held_out], first.scores[first.held_out]
        model = with_results(model, held_out_results("random split", outcomes, scores.iloc[:, 0]))
        if further := draws[1:]:
            tables |= _split_tables(patients, first, further, options, seed)
    trainer = partial(_in_fold, plan, options)
    return conclude(model, used, cohort, plan, trainer, tables=tables, log=log)
