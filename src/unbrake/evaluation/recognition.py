"""Recognise a public cohort's patients in a table that does not name that cohort.

Ids alone prove nothing, as many studies call their patients Pt1 or 1, 2, 3. So the patients with
the same ids must also have the same outcomes, far more often than chance would give.
"""

import json
import re
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from unbrake.arrays import Flags, Integers
from unbrake.cohort import Cohort
from unbrake.cohort.outcomes import response_labels
from unbrake.datasets.registry import DATASETS
from unbrake.stats.groups import fisher_p

STORED = Path(__file__).parent / "data" / "public-checksums.json"
FEWEST_TO_RECOGNISE = 10
_OUTCOMES = ("response", "os_event", "pfs_event")
_LARGEST_P = 1e-6
_OUR_PREFIX = re.compile(f"^({'|'.join(DATASETS)})_")
_NUMBERED_WORD = re.compile(r"(?<![a-z\d])[a-z]*\d+(?![a-z\d])")


def stem(name: str) -> str:
    """The part of an id that a study's own files and ours have in common.

    >>> stem("Pt1_Pre_AD101148-6"), stem("Pt1.baseline"), stem("msk1_17"), stem("SAMf2ce")
    ('pt1', 'pt1', '17', 'samf2ce')
    """
    name = _OUR_PREFIX.sub("", name.lower())
    return found[0] if (found := _NUMBERED_WORD.search(name)) else name


def _outcomes(samples: pd.DataFrame, stems: pd.Index) -> pd.DataFrame:
    """Stems × outcomes, in the order of their numbers; missing where a stem's samples disagree."""
    groups = samples.reindex(columns=_OUTCOMES).astype(float).groupby(stems.to_numpy())
    table = groups.min().where(groups.min() == groups.max())
    return table.sort_index(key=lambda index: index.str.len(), kind="stable")


def _checksums(stems: Iterable[str], values: Iterable[float]) -> Integers:
    texts = (f"{name}|{value:.0f}" for name, value in zip(stems, values, strict=True))
    return np.array([zlib.crc32(text.encode(errors="replace")) for text in texts], dtype=np.int64)


def checksums_of(cohort: Cohort) -> dict[str, list[int]]:
    """What is stored of a public cohort: by outcome, a checksum of each stem with its value."""
    samples = cohort.samples.assign(response=response_labels(cohort).values)
    table = _outcomes(samples, samples.index.map(stem))
    known = {name: column.dropna() for name, column in table.items()}
    return {n: sorted(_checksums(own.index, own).tolist()) for n, own in known.items() if len(own)}


@cache
def _stored() -> dict[str, dict[str, Integers]]:
    stored = json.loads(STORED.read_bytes()).items()
    return {name: {key: np.array(sums) for key, sums in own.items()} for name, own in stored}


def _either_way(stems: pd.Index) -> list[Integers]:
    """The stems' checksums with an outcome of 0, and with one of 1."""
    return [_checksums(stems, [value] * len(stems)) for value in (0, 1)]


def _are_public(stems: pd.Index) -> Flags:
    known = np.concatenate([sums for own in _stored().values() for sums in own.values()])
    if_no, if_yes = _either_way(stems)
    return np.isin(if_no, known) | np.isin(if_yes, known)


def _agree(given: Flags, public: Flags, whole: bool) -> bool:
    """Whether two lists of outcomes are the same patients'. `whole` is all of the public cohort."""
    # Another definition of response changes some labels. But two tables that are only sorted by
    # outcome agree just as well when one is moved by a row.
    errors, if_moved = (np.count_nonzero(given != other) for other in (public, np.roll(public, 1)))
    if 2 * errors + 4 > if_moved:
        return False
    return (whole and not errors) or fisher_p(given, public) < _LARGEST_P


def public_cohorts_of(samples: pd.DataFrame, ids: pd.Index) -> np.ndarray:
    """For each sample, the public cohort that its id and the outcomes point to, or else ''."""
    stems = ids.map(stem)
    public_id = _are_public(stems)  # few are, so a large table is cut down first
    table = _outcomes(samples[public_id], stems[public_id])
    if_no, if_yes = _either_way(table.index)
    found = np.full(len(ids), "", dtype=object)
    for name, stored in _stored().items():
        members, agreed = np.zeros(len(table), dtype=bool), False
        for outcome, checksums in stored.items():
            given, public = table[outcome].to_numpy(), np.isin(if_yes, checksums)
            listed = public | np.isin(if_no, checksums)
            both = listed & ~np.isnan(given)
            agreed |= _agree(given[both] == 1, public[both], both.sum() == len(checksums))
            members |= listed
        if agreed:
            found[stems.isin(table.index[members])] = name
    return found
