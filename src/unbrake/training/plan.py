"""The options that every method has."""

from dataclasses import dataclass

from unbrake.errors import InputError
from unbrake.training.checks import check_whole

_LONGEST_NAME = 100


@dataclass(frozen=True)
class Plan:
    """The options of every method. `folds` of 0 skips the cross-validation."""

    name: str
    endpoint: str = "objective"
    timepoint: str | None = None
    folds: int = 5
    repeats: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        check_whole("--folds", self.folds, 0)
        if self.folds == 1:
            raise InputError("--folds takes 2 or more, or 0 for none.")
        check_whole("--repeats", self.repeats, 1)
        check_whole("--seed", self.seed, 0)
        if not (0 < len(self.name.strip()) <= _LONGEST_NAME and self.name.isprintable()):
            raise InputError(f"Give the model a --name of 1 to {_LONGEST_NAME} plain characters.")
