"""The patients of several cohorts, to train on together and to leave out in turn."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import pandas as pd

from unbrake.arrays import Flags
from unbrake.cohort.patients import OUTCOMES
from unbrake.datasets.registry import DATASETS
from unbrake.errors import InputError
from unbrake.evaluation.provenance import (
    counted_elsewhere,
    from_cohorts,
    recognised_sources,
    sources,
)
from unbrake.models import Model
from unbrake.models.prediction import predict_with
from unbrake.notes import Note
from unbrake.parallel import map_tasks
from unbrake.training.integrated.assembly import Part
from unbrake.training.patients import TrainingSet

PartsTrainer = Callable[[Sequence[Part]], Model]
OWN = "yours"
_SMALLEST = 10
_KEPT = [*(column for columns in OUTCOMES.values() for column in columns), "cancer_type", "sex"]


def parts_of(used: TrainingSet) -> Iterator[Part]:
    """A part for each value of the `cohort` column. The user's smallest cohorts share one."""
    source = sources(used.cohort)
    named = source.isin(DATASETS) | (source.map(source.value_counts()) >= _SMALLEST)
    source = source.where(named & (source != ""), OWN)
    table = used.table.reindex(columns=_KEPT).assign(cohort=source)
    table = table.astype({"cancer_type": object, "sex": object})
    for _, own in table.groupby("cohort", sort=False):
        yield Part(used.cohort if len(own) == len(table) else used.cohort.subset(own.index), own)


def _less(part: Part, dropped: Flags) -> Iterator[Part]:
    if not dropped.any():
        yield part
    elif not dropped.all():
        yield Part(part.cohort.subset(part.table.index[~dropped]), part.table[~dropped])


def each_once(parts: Sequence[Part], log: list[Note]) -> Iterator[Part]:
    """Without the second record of each patient who is in two public cohorts."""
    origins = [recognised_sources(part.cohort)[part.table.index] for part in parts]
    present = set().union(*origins)
    for part, origin in zip(parts, origins, strict=True):
        twice, notes = counted_elsewhere(origin, present)
        log += notes
        yield from _less(part, twice)


def without(parts: Sequence[Part], source: str) -> Iterator[Part]:
    """All but a cohort, and but its patients in other cohorts."""
    for part in parts:
        yield from _less(part, from_cohorts(part.table["cohort"], {source}))


def _held_out(trainer: PartsTrainer, parts: Sequence[Part], number: int) -> pd.DataFrame:
    cohort, table = parts[number]
    others = [*without(parts, table["cohort"].iloc[0])]
    with suppress(InputError):  # the others are too few to train on
        return table.join(predict_with(cohort, trainer(others)).table) if others else table
    return table


def leave_each_out(trainer: PartsTrainer, parts: Sequence[Part]) -> pd.DataFrame:
    """Each patient's outcomes, beside the predictions of a model that never saw their cohort."""
    task = partial(_held_out, trainer, parts)
    return pd.concat(map_tasks(task, [*range(len(parts))], "Leaving each cohort out"))
