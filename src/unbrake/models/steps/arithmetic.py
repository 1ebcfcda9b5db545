"""Steps that compute on each value by itself."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from unbrake.arrays import Floats
from unbrake.models.steps.base import Operation


def expit(odds: Floats) -> Floats:
    """The logistic function. Importing SciPy's takes longer than predicting for a cohort."""
    return np.exp(-np.logaddexp(0, -odds))


class Pair(Operation):
    """Compares two inputs column by column. A second input of one column serves for all."""

    kind: Literal["pair"] = "pair"
    operation: Literal["greater", "difference"]

    def output_width(self, widths: Sequence[int]) -> int:
        if len(widths) != 2 or widths[1] not in (1, widths[0]):
            raise ValueError("needs two inputs of one width, or a second one of one column")
        return widths[0]

    def apply(self, *values: Floats) -> Floats:
        first, second = values
        difference = first - second
        if self.operation == "difference":
            return difference
        # The margin keeps a tie a tie after a change of unit.
        return np.where(np.isnan(difference), np.nan, difference > 1e-10 * np.abs(first))


class Transform(Operation):
    """Adds `offset` to each value, applies a function, and clips to `low` and `high`."""

    kind: Literal["transform"] = "transform"
    function: Literal["identity", "log", "exp", "round"] = "identity"
    offset: float = 0.0
    low: float | None = None
    high: float | None = None

    def output_width(self, widths: Sequence[int]) -> int:
        if self.low is not None and self.high is not None and self.low > self.high:
            raise ValueError("has its low limit above its high one")
        return sum(widths)

    def _apply(self, values: Floats) -> Floats:
        function = {"identity": np.positive, "log": np.log, "exp": np.exp, "round": np.rint}
        low = -np.inf if self.low is None else self.low
        high = np.inf if self.high is None else self.high
        result: Floats = np.clip(function[self.function](values + self.offset), low, high)
        return result


class Link(Operation):
    """The logistic function."""

    kind: Literal["link"] = "link"
    function: Literal["logistic"] = "logistic"

    def _apply(self, values: Floats) -> Floats:
        return expit(values)
