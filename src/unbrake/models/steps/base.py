"""What all steps share."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from unbrake.arrays import Flags, Floats
from unbrake.models.inputs import Inputs

LONGEST_NAME = 300

Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]
Names = Annotated[tuple[Name, ...], Field(min_length=1)]
Share = Annotated[float, Field(gt=0, le=1)]


class Data(BaseModel):
    # A limit on length also makes pydantic refuse text that cannot be written as UTF-8.
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, str_max_length=100_000, defer_build=True
    )


class Source(Data):
    """A step that reads the cohort."""

    inputs: ClassVar[tuple[str, ...]] = ()
    name: Name

    @property
    def width(self) -> int:
        raise NotImplementedError

    def read(self, inputs: Inputs) -> Floats:
        raise NotImplementedError


class Operation(Data):
    """A step that computes on earlier ones."""

    name: Name
    inputs: Names

    def output_width(self, widths: Sequence[int]) -> int:
        """The width of the value, given those of the inputs. ValueError if they do not fit."""
        return sum(widths)

    def apply(self, *values: Floats) -> Floats:
        return self._apply(np.hstack(values))

    def _apply(self, values: Floats) -> Floats:
        raise NotImplementedError

    @property
    def frozen(self) -> bool:
        """Whether the step holds statistics of a reference cohort."""
        return False

    def refit(self, values: Floats) -> Self:
        """The step with a frozen step's statistics taken from these rows instead."""
        return self


def covers(share: Floats, min_coverage: float) -> Flags:
    """Whether each share is enough. The margin lets 4 of 5 count as 0.8, however it was rounded."""
    return share >= min_coverage - 1e-9


def one_each(what: str, given: Sequence[object], widths: Sequence[int]) -> None:
    if len(given) != sum(widths):
        raise ValueError(f"has {len(given)} {what} for {sum(widths)} input columns")
