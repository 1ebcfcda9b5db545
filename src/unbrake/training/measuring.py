"""Run steps that are not yet a model, so that a trainer sees what its model will."""

from collections.abc import Iterable

import pandas as pd

from unbrake.arrays import Floats
from unbrake.cohort import Cohort
from unbrake.models import Model
from unbrake.models.evaluator import Evaluator
from unbrake.models.steps import Enrichment, Step


def step_values(cohort: Cohort, steps: Iterable[Step]) -> dict[str, Floats]:
    """The value of each step, by name."""
    draft = Model.model_construct(steps=tuple(steps))
    return Evaluator(cohort, [draft]).values(draft)


def enrichment_table(cohort: Cohort, step: Enrichment) -> pd.DataFrame:
    """Samples × the step's gene sets."""
    values = step_values(cohort, [step])[step.name]
    return pd.DataFrame(values, cohort.samples.index, list(step.sets))
