"""Predict with a calibrated model: a probability, survival curves, and the reasons."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from unbrake.arrays import Flags, Floats
from unbrake.cohort import Cohort
from unbrake.cohort.outcomes import DEFINITIONS
from unbrake.errors import InputError, count, unknown
from unbrake.models.calibration import Calibration, Input
from unbrake.models.evaluator import Evaluator
from unbrake.models.format import Model
from unbrake.models.reasons import Reasons, other_cancer_type
from unbrake.models.scoring import score_models
from unbrake.models.steps import Column, Gene, Marginal, Probability, Quantile, Survival
from unbrake.models.steps.arithmetic import expit
from unbrake.notes import Note, Noted, affected

HORIZONS = {"os": (12, 24), "pfs": (6,)}


def calibration_of(model: Model) -> Calibration:
    if model.calibration is None:
        raise InputError(
            f"{model.name} is a score, not a calibrated probability. Use `unbrake score`, or "
            "first calibrate it on patients with known outcomes: `unbrake calibrate`."
        )
    return model.calibration


def log_odds_step(model: Model) -> Marginal:
    """The step behind a calibrated model's probability."""
    return cast(Marginal, model.step(model.step(model.outputs["score"]).inputs[0]))


def _percentile(values: Floats, reference: tuple[float, ...] | None) -> Floats:
    if reference is None:
        return np.full(len(values), np.nan)
    step = Quantile(name="place", inputs=("value",), reference=(reference,))
    return 100 * step.apply(values[:, None])[:, 0]


def _log_odds(moments: Floats) -> Floats:
    chance = (
        Probability(name="chance", inputs=("odds",)).apply(moments)[:, 0].clip(1e-15, 1 - 1e-15)
    )
    return np.log(chance) - np.log1p(-chance)


def _nobody(step: Marginal) -> Floats:
    return step.moments(step.known(np.full((1, step.groups + len(step.signs)), np.nan)))


def _contributions(step: Marginal, inputs: list[Floats]) -> Floats:
    """Samples × inputs, adding up to the log odds of the prediction less that of the baseline."""
    known = step.known(np.hstack(inputs))
    moments = step.moments(known)
    shifts = np.nan_to_num(known.weights * (known.terms - step.means[-1]))
    reach = np.abs(known.weights) * np.sqrt(np.diag(step.ungrouped_covariance))
    if step.groups:
        own = moments[:, 0] - step.intercepts[-1] - shifts.sum(axis=1)
        shifts = np.column_stack([own, shifts])
        reach = np.column_stack([np.full(len(own), np.sqrt(step.group_variance)), reach])
    widths = [1 if step.groups and not n else part.shape[1] for n, part in enumerate(inputs)]
    starts = np.cumsum([0, *widths[:-1]])
    shifts, reach = (np.add.reduceat(part, starts, axis=1) for part in (shifts, reach))
    reach = np.where(_given(inputs), reach + 1e-9, np.nan)
    # Averaging over what is unknown draws the log odds towards zero, and less so the more is known.
    # That factor scales each shift. The little that remains is shared by how much inputs matter.
    shifts /= np.sqrt(1 + 0.35 * moments[:, 1:2])
    rest = _log_odds(moments) - _log_odds(_nobody(step)) - shifts.sum(axis=1)
    shares = reach / np.nansum(reach, axis=1, keepdims=True)
    return np.asarray(shifts + rest[:, None] * shares)


def _given(inputs: list[Floats]) -> Flags:
    return np.column_stack([~np.isnan(part).all(axis=1) for part in inputs])


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Noted):
    """Outcomes under checkpoint blockade, by sample. Where there is none, `reason` says why.

    The reference patient is one of the model's training patients of whom nothing is known.
    """

    table: pd.DataFrame
    model: Model
    log: tuple[Note, ...]
    _cohort: Cohort = field(repr=False)
    _steps: Mapping[str, Floats] = field(repr=False)

    def __repr__(self) -> str:
        made, samples = self.table["response_probability"].count(), count(len(self.table), "sample")
        return f"<Predictions of {self.model.name} for {made:,} of {samples}>"

    @property
    def inputs(self) -> tuple[Input, ...]:
        return calibration_of(self.model).inputs

    @property
    def titles(self) -> dict[str, str]:
        """Each input's name in words, with its unit."""
        return {one.name: one.title or one.name for one in self.inputs}

    def _predicted(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.where(self.table["response_probability"].notna(), axis=0)

    @cached_property
    def baseline(self) -> float:
        """The reference patient's probability."""
        return float(expit(_log_odds(_nobody(log_odds_step(self.model))))[0])

    @cached_property
    def contributions(self) -> pd.DataFrame:
        """Samples × inputs, in log odds. A row adds up to the distance from `baseline`."""
        step = log_odds_step(self.model)
        with np.errstate(all="ignore"):
            found = _contributions(step, [self._steps[name] for name in step.inputs])
        return self._predicted(pd.DataFrame(found, self.table.index, list(self.titles)))

    @cached_property
    def values(self) -> pd.DataFrame:
        """Samples × inputs, in each input's own unit or words; missing where it was not used."""
        columns: dict[str, object] = {}
        for one in self.inputs:
            step, values = self.model.step(one.value), self._steps[one.value][:, 0]
            columns[one.name] = values
            if isinstance(step, Column) and step.levels:
                columns[one.name] = self._cohort.column(step.column).mask(np.isnan(values))
        return self._predicted(pd.DataFrame(columns, self.table.index))

    @cached_property
    def percentiles(self) -> pd.DataFrame:
        """Samples × inputs, from 0 to 100 among the training patients; missing for categories."""
        found = {i.name: _percentile(self._steps[i.value][:, 0], i.reference) for i in self.inputs}
        return self._predicted(pd.DataFrame(found, self.table.index))

    def survival(self, kind: str = "os") -> pd.DataFrame:
        """Samples × months: the chance of `os` or `pfs`. No columns if the model has no curve."""
        if kind not in HORIZONS:
            raise unknown("kind of survival", kind, HORIZONS)
        step = _curve_step(self.model, kind)
        if step is None:
            return pd.DataFrame(index=self.table.index)
        months = range(int(min(step.months[-1], 600)) + 1)
        curves = _curve(self.model, kind, self._steps, months)
        return self._predicted(
            pd.DataFrame(curves, self.table.index, pd.Index(months, name="month"))
        )


def _curve_step(model: Model, kind: str) -> Survival | None:
    names = {str(key): name for key, name in calibration_of(model).curves.items()}
    return cast(Survival, model.step(names[kind])) if kind in names else None


def _curve(model: Model, kind: str, steps: Mapping[str, Floats], months: Sequence[int]) -> Floats:
    """Samples × months. The two curves are fitted apart, so PFS is held at or below OS."""
    step = _curve_step(model, kind)
    if step is None:
        return np.full((len(steps[model.outputs["score"]]), len(months)), np.nan)
    with np.errstate(all="ignore"):
        curves = step.curve(np.hstack([steps[name] for name in step.inputs]), months)
    if kind == "os":
        return curves
    alive = np.fmin.accumulate(_curve(model, "os", steps, months), axis=1)
    return np.where(alive < curves, alive, curves)


def _named(flags: Flags, names: list[str], rows: Flags) -> np.ndarray:
    """For each of `rows`, the names of its flagged columns as one text."""
    texts = Reasons(len(flags))
    texts.give_by_gap(rows, flags, names, "; ".join)
    return _as_text(texts.to_categorical())


def _as_text(categories: pd.Categorical) -> np.ndarray:
    return np.array([*categories.categories, ""], dtype=object)[categories.codes]


def _outside(model: Model, cohort: Cohort, steps: Mapping[str, Floats]) -> dict[str, Flags]:
    flags = {"cancer_type": other_cancer_type(model, cohort)}
    for one in calibration_of(model).inputs:
        step, values = model.step(one.value), steps[one.value][:, 0]
        if one.reference is not None:
            low, high = min(one.reference), max(one.reference)
            margin = 1e-4 * max(abs(low), abs(high))  # the reference is rounded
            flags[one.name] = (values < low - margin) | (values > high + margin)
        elif isinstance(step, Column):
            flags[one.name] = cohort.column(step.column).notna().to_numpy() & np.isnan(values)
    return flags


def _unused_expression(model: Model, cohort: Cohort, steps: Mapping[str, Floats]) -> Iterator[Note]:
    """A model that can do without expression must still say when it did."""
    if cohort.expression is None or not (model.genes and model.takes_any_subset):
        return
    from_genes: set[str] = set()
    for step in model.steps:
        if isinstance(step, Gene) or from_genes.intersection(step.inputs):
            from_genes.add(step.name)
    values = [steps[one.value] for one in calibration_of(model).inputs if one.value in from_genes]
    samples, assay = cohort.samples.index, cohort.assay
    unused = assay.notna() & cohort.timepoint.isin(model.applies.timepoints or cohort.timepoint)
    if values and (unused := unused.to_numpy() & ~_given(values).any(axis=1)).any():
        message = (
            "the expression is not used: it needs RNA-seq, a targeted panel or NanoString that is "
            "sound and has most genes of a module"
        )
        yield Note("partial", model.name, message, affected(samples, unused))


def _notes(model: Model, table: pd.DataFrame) -> Iterator[Note]:
    if endpoint := DEFINITIONS.get(model.applies.endpoint or "response"):
        yield Note("assumed", model.name, f"the probability is that of {endpoint}, under ICB")
    if (outside := (table["outside_training"] != "").to_numpy()).any():
        message = "some inputs are beyond those that it was trained on: see outside_training"
        yield Note("caution", model.name, message, affected(table.index, outside))
    predicted = table["response_probability"].notna()
    for name in (f"{kind}_{month}m" for kind in HORIZONS for month in HORIZONS[kind]):
        if (table[name].isna() & predicted).any():
            yield Note("not_computed", name, f"{model.name} has no survival curve that reaches it")


def predict_with(cohort: Cohort, model: Model) -> Predictions:
    """Run a calibrated model on every sample of a cohort."""
    calibration, evaluator = calibration_of(model), Evaluator(cohort, [model])
    scores = score_models(cohort, [model], evaluator=evaluator)
    chance = scores.table[model.name].to_numpy()
    made = ~np.isnan(chance)
    steps = evaluator.values(model) if made.any() else _no_values(model, len(cohort))
    columns: dict[str, np.ndarray] = {"response_probability": chance}
    columns |= {f"response_{end}": steps[model.outputs[end]][:, 0] for end in ("low", "high")}
    for kind, months in HORIZONS.items():
        curves = _curve(model, kind, steps, months)
        columns |= {
            f"{kind}_{month}m": curve for month, curve in zip(months, curves.T, strict=True)
        }
    columns = {name: np.where(made, column, np.nan) for name, column in columns.items()}
    given = _given([steps[name] for name in log_odds_step(model).inputs])
    outside = _outside(model, cohort, steps)
    columns |= {
        "inputs_used": _named(given, [one.name for one in calibration.inputs], made),
        "percentile": _percentile(chance, calibration.reference),
        "outside_training": _named(np.column_stack([*outside.values()]), list(outside), made),
        "reason": _as_text(pd.Categorical(scores.reasons[model.name])),
    }
    table = pd.DataFrame(columns, cohort.samples.index)
    log = (*scores.log, *_unused_expression(model, cohort, steps), *_notes(model, table))
    return Predictions(table, model, log, cohort, steps)


def _no_values(model: Model, size: int) -> dict[str, Floats]:
    return {name: np.broadcast_to(np.nan, (size, width)) for name, width in model.widths.items()}
