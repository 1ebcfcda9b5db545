"""The scores of `GridSearchCV`, from only the trees that differ.

A smaller forest is the start of a larger one. A node that cannot give two leaves is never split,
so `min_split` matters only above twice `leaf`. And a tree that stops short of its limit on depth
is the same under any limit that it stays short of.
"""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from unbrake.arrays import Flags, Floats, Integers
from unbrake.parallel import map_tasks
from unbrake.training.patients import check_classes
from unbrake.training.rf16.trees import Grower, Setting

FOLDS = 5


class Grid(NamedTuple):
    """The values of each field of `Setting`, in rising order."""

    depth: tuple[int, ...]
    leaf: tuple[int, ...]
    min_split: tuple[int, ...]
    trees: tuple[int, ...]

    @property
    def settings(self) -> list[Setting]:
        return [Setting(*point) for point in product(*self)]


_EVEN = tuple(range(2, 21, 2))
WHOLE = Grid(_EVEN, _EVEN, _EVEN, tuple(range(100, 1001, 100)))


def _limits(setting: Setting) -> tuple[int, int]:
    return setting.leaf, max(setting.min_split, 2 * setting.leaf)


def _accuracies(
    values: Floats,
    labels: Flags,
    grid: Grid,
    seed: int,
    task: tuple[tuple[int, int], tuple[Integers, Integers]],
) -> dict[tuple[int, int], float]:
    """In one fold and for one `leaf` and `min_split`, the accuracy by depth and number of trees."""
    limits, (training, held_out) = task
    grower = Grower(values[training], labels[training], seed)
    rows = np.ascontiguousarray(values[held_out], np.float32)
    votes = {depth: np.zeros((len(rows), 2)) for depth in grid.depth}
    found = {}
    for size, own in enumerate(grower.seeds(grid.trees[-1]), 1):
        tree = None
        for depth in reversed(grid.depth):
            if tree is None or tree.max_depth >= depth:
                tree = grower.tree(own, Setting(depth, *limits, size))
                vote = tree.value[tree.apply(rows), 0]
            votes[depth] += vote
            if size in grid.trees:
                called = (votes[depth] / size).argmax(axis=1)
                found[depth, size] = float(np.mean(called == labels[held_out]))
    return found


def search(values: Floats, labels: Flags, grid: Grid, seed: int) -> pd.DataFrame:
    """Each setting's accuracy at a cut-off of 0.5: over stratified folds, and in each."""
    check_classes(labels, FOLDS, "A search")
    dealer = StratifiedKFold(FOLDS, shuffle=True, random_state=seed % 2**32)
    parts, settings = list(dealer.split(values, labels)), grid.settings
    distinct = sorted(set(map(_limits, settings)))
    work = partial(_accuracies, values, labels, grid, seed)
    results = iter(map_tasks(work, list(product(distinct, parts)), "Searching the grid"))
    found = {limits: [next(results) for _ in parts] for limits in distinct}
    scores = np.array([[fold[s.depth, s.trees] for fold in found[_limits(s)]] for s in settings])
    by_fold = {f"fold_{number}": column for number, column in enumerate(scores.T, 1)}
    return pd.DataFrame(settings).assign(accuracy=scores.mean(axis=1), **by_fold)


def tune(
    values: Floats, labels: Flags, grid: Grid, seed: int
) -> tuple[Setting, pd.DataFrame | None]:
    """The most accurate setting, or the first of equals; and the search, if there was a choice."""
    if len(settings := grid.settings) == 1:
        return settings[0], None
    table = search(values, labels, grid, seed)
    best = table["accuracy"].idxmax()
    return settings[best], table.assign(chosen=table.index == best)
