"""Match a sample table's headers to the schema's columns."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from unbrake.cohort.schema import COLUMNS, PARTS, VARIANTS, Column, Number
from unbrake.errors import InputError, listing, unknown
from unbrake.readers.cells import squash
from unbrake.readers.layout import Row


class Match(NamedTuple):
    """How to read one of the user's columns."""

    name: str
    column: Column
    factor: float | None = None  # to the schema's unit, if the header names a unit


def _key(header: str) -> str:
    return squash(header[:200].replace("%", "percent"))


def _find(key: str, columns: Mapping[str, Column]) -> Match | None:
    for name, column in columns.items():
        if re.fullmatch(column.headers, key):
            return Match(name, column)
        for unit, factor in column.units.items() if isinstance(column, Number) else ():
            if re.fullmatch(f"({column.headers})(in)?({unit})|({unit})({column.headers})", key):
                return Match(name, column, factor)
    return None


@lru_cache(maxsize=4096)
def recognise(header: str) -> Match | None:
    """What a header means, if it is a usual one.

    >>> recognise("Overall Survival (years)")[::2], recognise("HGB")[::2]
    (('os_months', 12.0), ('hemoglobin', None))
    """
    key = _key(header)
    for variant, (name, words) in VARIANTS.items():
        # `os_censored` is ours alone: in users' files such flags run both ways.
        if key == variant.replace("_", "") and not variant.endswith("censored"):
            return Match(name, words)
    return _find(key, COLUMNS)


def meanings(header: Row) -> list[str | None]:
    """The schema's name for each of a table's columns, where it has one."""
    return [match.name if (match := recognise(title)) else None for title in header]


def recognise_part(header: str) -> Match | None:
    """The part of NLR or BMI that a header means."""
    return _find(_key(header), PARTS)


def names_samples(header: str) -> bool:
    return re.fullmatch(COLUMNS["sample"].headers, _key(header)) is not None


def is_header(row: Row) -> bool:
    return any(recognise(cell) for cell in row[:100])


def is_censoring(header: str) -> bool:
    return (
        re.fullmatch(r"(os|pfs)?(cens(or(ed|ing)?|ure)?|cnsr)(os|pfs|flag|status)?", squash(header))
        is not None
    )


def _positions(header: list[str], title: str) -> list[int]:
    exact = [at for at, own in enumerate(header) if own == title.strip()]
    return exact or [at for at, own in enumerate(header) if squash(own) == squash(title) != ""]


def _titles(header: list[str], name: str, wanted: str) -> list[str]:
    return wanted.split(",") if name == "ignore" and wanted not in header else [wanted]


def present(header: list[str], columns: Mapping[str, str]) -> dict[str, str]:
    """Those of the user's NAME=HEADER whose header a table has."""
    found = {
        name: [title for title in _titles(header, name, wanted) if _positions(header, title)]
        for name, wanted in columns.items()
    }
    return {name: ",".join(titles) for name, titles in found.items() if titles}


def check_present(header: list[str], columns: Mapping[str, str]) -> None:
    for name, wanted in columns.items():
        for title in _titles(header, name, wanted):
            if not _positions(header, title):
                raise InputError(f"there is no column {title!r} among {listing(header, 30)}")


def stated(
    header: list[str], columns: Mapping[str, str], *, parts: bool = False
) -> dict[int, Match | None]:
    """The matches that the user gave as NAME=HEADER, by position. `ignore` matches nothing.

    They are those of the schema's columns or, with `parts`, of the parts of NLR and BMI.
    """
    check_present(header, columns)
    matches: dict[int, Match | None] = {}
    for name, wanted in columns.items():
        match = Match(*VARIANTS[name]) if name in VARIANTS else recognise(name)
        part = recognise_part(name)
        if not (match or part or name == "ignore"):
            others = ["os_days", "pfs_days", "neutrophils", "lymphocytes", "weight_kg", "height_cm"]
            raise unknown("column name", name, [*COLUMNS, *VARIANTS, *others, "ignore"])
        for title in _titles(header, name, wanted):
            found = _positions(header, title)
            if name != "ignore" and len(found) > 1:
                raise InputError(f"there is more than one column {title!r}")
            if name != "ignore" and matches.get(found[0]) and not parts:
                raise InputError(f"--column gives {title!r} two meanings")
            matches.update(dict.fromkeys(found, part if parts else match))
    return matches
