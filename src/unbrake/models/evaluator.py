"""Run models' steps on a cohort."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import chain

import numpy as np

from unbrake.arrays import Flags, Floats
from unbrake.cohort import Cohort
from unbrake.features.expression import GeneSet, Ranking
from unbrake.models.format import Model
from unbrake.models.inputs import Inputs
from unbrake.models.steps import Deconvolution, Enrichment, Forest, Gene, Source, Step


def _content(step: Step) -> Hashable:
    """What a step computes, whatever it and its inputs are called."""
    if isinstance(step, Forest):
        return step.trees  # hashing its nodes takes longer than running it on one sample
    fields = (value for name, value in step if name not in ("name", "inputs"))
    return tuple(tuple(value.values()) if isinstance(value, dict) else value for value in fields)


class Evaluator:
    """Measures the cohort once for all the models, and computes identical steps once."""

    def __init__(
        self, cohort: Cohort, models: Sequence[Model], within_cohort: bool = False
    ) -> None:
        self.within_cohort = within_cohort
        steps = [step for model in models for step in model.steps]
        sets: dict[Ranking, list[GeneSet]] = defaultdict(list)
        for step in steps:
            if isinstance(step, Enrichment):
                sets[step.ranking(within_cohort)] += step.gene_sets
        lists = (step.genes for step in steps if isinstance(step, Gene | Deconvolution))
        moments = any(isinstance(step, Gene) and step.scale == "sample_z" for step in steps)
        self.inputs = Inputs(cohort, chain.from_iterable(lists), sets, moments=moments)
        self._numbers: dict[tuple[object, ...], int] = {}
        self._values: list[Floats] = []

    def _compute(self, step: Step, given: Sequence[Floats]) -> Floats:
        if isinstance(step, Enrichment):
            return step.read(self.inputs, self.within_cohort)
        if isinstance(step, Source):
            return step.read(self.inputs)
        with np.errstate(all="ignore"):
            values = step.apply(*given)
        return np.where(np.isfinite(values), values, np.nan)

    def _walk(self, model: Model, refit_on: Flags | None) -> tuple[dict[str, Floats], list[Step]]:
        numbers: dict[str, int] = {}
        steps = []
        for step in model.steps:
            given = [self._values[numbers[name]] for name in step.inputs]
            if refit_on is not None and not isinstance(step, Source) and step.frozen:
                step = step.refit(np.hstack(given)[refit_on])
            steps.append(step)
            key = (_content(step), *map(numbers.get, step.inputs))
            if key not in self._numbers:
                self._values.append(self._compute(step, given))
                self._numbers[key] = len(self._values) - 1
            numbers[step.name] = self._numbers[key]
        return {name: self._values[number] for name, number in numbers.items()}, steps

    def values(self, model: Model) -> dict[str, Floats]:
        """The value of each step, by name."""
        return self._walk(model, None)[0]

    def run(self, model: Model, refit_on: Flags | None = None) -> tuple[dict[str, Floats], Model]:
        """The model's outputs, its flags as 0 or 1, and the model that gave them.

        With `refit_on`, its frozen steps first take their statistics from those samples.
        """
        values, steps = self._walk(model, refit_on)
        outputs = {out: values[name][:, 0] for out, name in model.outputs.items()}
        for flag in model.flags:
            outputs[flag.name] = (values[flag.step][:, 0] > flag.above) * 1.0
        return outputs, model.model_copy(update={"steps": tuple(steps)})
