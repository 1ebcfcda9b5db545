"""A table of features, with the reason for each of its gaps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from unbrake.arrays import Integers
from unbrake.notes import Kind, Note, Noted
from unbrake.readers.genomic import Records


@dataclass(frozen=True)
class Features(Noted):
    """`table` has a row for each sample."""

    table: pd.DataFrame
    log: tuple[Note, ...] = ()


def explain(subject: str, reasons: Mapping[str, str], kind: Kind = "not_computed") -> list[Note]:
    """A note for each distinct reason, with the samples that it concerns."""
    samples: dict[str, list[str]] = {}
    for sample, reason in reasons.items():
        samples.setdefault(reason, []).append(sample)
    return [Note(kind, subject, reason, tuple(ids)) for reason, ids in samples.items()]


def where(subject: str, chosen: pd.Series, reason: str, kind: Kind = "not_computed") -> list[Note]:
    """A note on the samples that a mask picks, if it picks any."""
    return explain(subject, dict.fromkeys(chosen.index[chosen.to_numpy(bool)], reason), kind)


def usable(records: Records) -> pd.Index:
    return records.samples[~records.samples.isin(list(records.faults))]


def sample_numbers(records: Records, samples: pd.Index) -> Integers:
    """The position in `samples` of each row's sample."""
    codes, names = pd.factorize(records.rows["sample"])
    return samples.get_indexer(names.to_numpy(object))[codes]


def complete(table: pd.DataFrame, records: Records, subject: str, log: Iterable[Note]) -> Features:
    """The table with an empty row, and its reason, for each sample that could not be used."""
    return Features(table.reindex(records.samples), (*explain(subject, records.faults), *log))
