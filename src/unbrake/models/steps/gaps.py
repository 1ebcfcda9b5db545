"""Steps that fill missing values, and one that sums a sample's values up for a flag."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from unbrake.arrays import Floats
from unbrake.models.steps.base import Operation, Share, covers, one_each
from unbrake.stats.neighbours import impute

_MOST_DONORS = 2_000


class Fallback(Operation):
    """For each sample, the first of the inputs that has no missing value."""

    kind: Literal["fallback"] = "fallback"

    def output_width(self, widths: Sequence[int]) -> int:
        if len(set(widths)) > 1:
            raise ValueError("needs inputs of one width")
        return widths[0]

    def apply(self, *values: Floats) -> Floats:
        chosen = np.full(values[0].shape, np.nan)
        for option in reversed(values):
            chosen = np.where(np.isnan(option).any(axis=1, keepdims=True), chosen, option)
        return chosen


class Impute(Operation):
    """Fills gaps from the nearest rows of `reference`, in samples with `min_coverage`."""

    kind: Literal["impute"] = "impute"
    reference: Annotated[
        tuple[tuple[float, ...], ...], Field(min_length=1, max_length=_MOST_DONORS)
    ]
    neighbours: Annotated[int, Field(ge=1)] = 10
    min_coverage: Share = 0.75

    def output_width(self, widths: Sequence[int]) -> int:
        for row in self.reference:
            one_each("values in a reference row", row, widths)
        return sum(widths)

    def _apply(self, values: Floats) -> Floats:
        enough = covers(np.mean(~np.isnan(values), axis=1), self.min_coverage)
        filled = values.copy()
        filled[enough] = impute(values[enough], np.array(self.reference), self.neighbours)
        return filled

    @property
    def frozen(self) -> bool:
        return True

    def refit(self, values: Floats) -> Self:
        complete = values[~np.isnan(values).any(axis=1)]
        if not len(complete):
            return self
        # Sorted first, so that the rows that are kept do not depend on the samples' order.
        places = np.linspace(0, len(complete) - 1, min(len(complete), _MOST_DONORS)).round()
        kept = complete[np.lexsort(complete.T)][places.astype(int)]
        return self.model_copy(update={"reference": tuple(map(tuple, kept.tolist()))})


class Summary(Operation):
    """How many of a sample's values are `missing`, or the `largest` absolute one."""

    kind: Literal["summary"] = "summary"
    statistic: Literal["missing", "largest"]

    def output_width(self, widths: Sequence[int]) -> int:
        return 1

    def _apply(self, values: Floats) -> Floats:
        if self.statistic == "missing":
            return np.isnan(values).sum(axis=1, keepdims=True, dtype=float)
        return np.fmax.reduce(np.abs(values), axis=1, keepdims=True)
