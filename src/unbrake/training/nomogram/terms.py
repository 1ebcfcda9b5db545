"""A nomogram's variables: as terms of a Cox model, as scales of points, and as a model's steps."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from unbrake.arrays import Floats
from unbrake.errors import InputError, listing
from unbrake.models import Model, steps
from unbrake.models.embedding import embedded, enclosing, inherited
from unbrake.models.format import Applies, Flag

MOST_LEVELS = 20


class Variable(NamedTuple):
    """A number, or text with `levels`, of which the first and commonest is the reference."""

    name: str
    values: pd.Series
    levels: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str, values: pd.Series) -> "Variable":
        if values.nunique() < 2:
            raise InputError(f"Every patient has the same {name}. Leave it out.")
        if pd.api.types.is_numeric_dtype(values):
            return cls(name, values.astype(float))
        levels = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        if len(levels) > MOST_LEVELS or levels.index.str.len().max() > 200:
            raise InputError(
                f"{name} is text with {len(levels):,} distinct values, such as "
                f"{listing(levels.index, 3)}. Give numbers, or up to {MOST_LEVELS} words."
            )
        return cls(name, values, tuple(levels.index))

    @property
    def terms(self) -> pd.DataFrame:
        if not self.levels:
            return self.values.to_frame(self.name)
        others = {f"{self.name} = {level}": self.values == level for level in self.levels[1:]}
        return pd.DataFrame(others, dtype=float)

    def effects(self, coefficients: pd.Series) -> pd.Series:
        """The log hazard at each level, or at the two ends of a number's range."""
        own = coefficients[self.terms.columns].to_numpy()
        if self.levels:
            return pd.Series([0, *own], self.levels)
        ends = np.array([self.values.min(), self.values.max()])
        return pd.Series(own * ends, ends)


def point_scales(
    variables: Sequence[Variable], coefficients: pd.Series
) -> tuple[pd.DataFrame, float, float]:
    """Each variable's points; the log hazard of one point; and that of no points.

    A variable's safest value has no points, and the strongest variable spans 100.
    """
    effects = {variable.name: variable.effects(coefficients) for variable in variables}
    unit = max(np.ptp(effect.to_numpy()) for effect in effects.values()) / 100
    if not unit > 0:
        raise InputError("No variable has any effect on survival, so there are no points to give.")
    rows = [
        (name, value, points)
        for name, effect in effects.items()
        for value, points in ((effect - effect.min()) / unit).items()
    ]
    table = pd.DataFrame(rows, columns=["variable", "value", "points"]).set_index("variable")
    return table, float(unit), float(sum(effect.min() for effect in effects.values()))


def _checks(variable: Variable, step: str) -> Iterator[tuple[steps.Step, Flag | None]]:
    """A value that the patients did not have must not pass for the reference level."""
    name, check = variable.name, f"{step} check"
    if variable.levels:
        weights = (-1.0,) * len(variable.levels)
        message = f"needs {name[:60]} to be one of {listing(variable.levels, 3)}"
        flag = Flag(name=check, step=check, above=0.5, kind="not_computed", message=message)
        yield steps.Linear(name=check, inputs=(step,), weights=weights, intercept=1), flag
        return
    low, high = variable.values.min(), variable.values.max()
    weight = 2 / (high - low)  # which places the range from -1 to 1
    message = f"{name} is outside the range that the nomogram was fitted on"
    place = steps.Linear(
        name=f"{step} place", inputs=(step,), weights=(weight,), intercept=-weight * low - 1
    )
    yield place, None
    flag = Flag(name=f"{name}_outside", step=check, above=1 + 1e-9, message=message)
    yield steps.Summary(name=check, inputs=(place.name,), statistic="largest"), flag


def as_model(
    name: str,
    score: Model | None,
    variables: Sequence[Variable],
    coefficients: pd.Series,
    outcome: str,
    hazard: pd.Series,
) -> Model:
    """The total points as a score, with the survival at each month of `hazard` as an output.

    `hazard` is that of no points. With a `score`, the first variable is that model's.
    """
    _, unit, least = point_scales(variables, coefficients)
    made: list[steps.Step] = []
    fields = inherited(score) if score else {}
    flags: list[Flag] = [*fields.pop("flags", ())]
    inputs, weights = [], []
    for number, variable in enumerate(variables):
        if score and not number:
            made += embedded(score)
            inputs.append(score.name)
        else:
            inputs.append(f"column {number}")
            levels = variable.levels or None
            made.append(steps.Column(name=inputs[-1], column=variable.name, levels=levels))
        own: Floats = coefficients[variable.terms.columns].to_numpy() / unit
        weights += [0.0, *own] if variable.levels else [*own]
        for step, flag in _checks(variable, inputs[-1]):
            made.append(step)
            flags += [flag] if flag else []
    curve = {"months": tuple(hazard.index), "hazard": tuple(hazard)}
    survival = [
        steps.Survival(name=f"{outcome}_{month:g}m", inputs=("log hazard",), at=(month,), **curve)  # type: ignore[arg-type]
        for month in hazard.index
    ]
    made += [
        steps.Linear(
            name="total points",
            inputs=tuple(inputs),
            weights=tuple(weights),
            intercept=-least / unit,
        ),
        steps.Linear(name="log hazard", inputs=("total points",), weights=(unit,)),
        *survival,
    ]
    applies = fields.pop("applies", Applies())
    return enclosing(
        name=name,
        title="Cox nomogram",
        formula=f"A Cox model of {outcome.upper()} on {listing([v.name for v in variables], 12)}.",
        direction="resistance",
        scale="total points",
        applies=applies.model_copy(update={"endpoint": outcome}),
        flags=tuple(flags),
        steps=tuple(made),
        outputs={"score": "total points"} | {step.name: step.name for step in survival},
        **fields,
    )
