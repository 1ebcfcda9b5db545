"""The options of RF16."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from unbrake.errors import InputError
from unbrake.models.steps.forest import MAX_DEPTH
from unbrake.readers.names import listed
from unbrake.training.checks import check_number, check_whole
from unbrake.training.rf16.features import chosen_features, set_name
from unbrake.training.rf16.grid import WHOLE, Grid
from unbrake.training.rf16.trees import Setting

PAPER = {"RF16": Setting(8, 20, 2, 1000), "RF11": Setting(4, 12, 2, 300)}
_RANGES = {
    "depth": (1, MAX_DEPTH),
    "leaf": (1, 10**6),
    "min_split": (2, 10**6),
    "trees": (1, 10**4),
}

Values = int | str | Sequence[int] | None


def _numbers(name: str, given: Any) -> tuple[int, ...]:
    low, high = _RANGES[name]
    try:
        numbers = sorted(set(map(int, listed(given))))
    except ValueError:
        numbers = []
    if not numbers or numbers[0] < low or numbers[-1] > high:
        raise InputError(
            f"--{name.replace('_', '-')} takes whole numbers from {low} to {high:,}, not {given!r}."
        )
    return tuple(numbers)


@dataclass(frozen=True)
class Options:
    """How to train a forest.

    Args:
        features: `rf16`, `rf11`, or columns of the sample table.
        grid: Search the paper's range of each hyperparameter that is not given.
        trees, depth, leaf, min_split: A value, or several to search. By default, the paper's.
        test_share: The share of each cancer type that is held out to compare models; 0 for none.
        splits: How many such splits to draw. The first is reported in full.
    """

    features: str | Sequence[str] = "rf16"
    grid: bool = False
    trees: Values = None
    depth: Values = None
    leaf: Values = None
    min_split: Values = None
    test_share: float = 0.2
    splits: int = 1

    def __post_init__(self) -> None:
        check_number("--test-share", self.test_share, 0, 0.5)
        check_whole("--splits", self.splits, 1)
        if self.splits > 1 and not self.test_share:
            raise InputError("--splits needs a --test-share above 0.")
        self.grid_for(chosen_features(self.features))

    def grid_for(self, features: Sequence[str]) -> Grid:
        paper = PAPER.get(set_name(features), PAPER["RF16"])
        usual = WHOLE if self.grid else Grid(*((value,) for value in paper))
        given = {name: getattr(self, name) for name in Grid._fields}
        return usual._replace(**{n: _numbers(n, v) for n, v in given.items() if v is not None})
