"""Names and times as users give them."""

from collections.abc import Collection, Iterable
from typing import Any

from unbrake.errors import InputError, unknown
from unbrake.readers.cells import squash
from unbrake.readers.headers import recognise

Names = str | Iterable[str] | None


def listed(names: object) -> tuple[str, ...]:
    """Names given in a list, with commas, or both.

    >>> listed(["gep, tmb", "cyt"])
    ('gep', 'tmb', 'cyt')
    """
    several = isinstance(names, Iterable) and not isinstance(names, str)
    parts: Any = names if several else [] if names is None else [names]
    return tuple(name.strip() for part in parts for name in str(part).split(",") if name.strip())


def column_meant(name: str, columns: Collection[str]) -> str | None:
    """The column that a user means by a name, which may be its header in their own file.

    >>> [column_meant(name, ["albumin", "ECOG PS"]) for name in ("Albumin (g/L)", "ecog_ps", "?")]
    ['albumin', 'ECOG PS', None]
    """
    if name in columns:
        return name
    usual = recognise(name)
    spellings = filter(None, (squash(name), usual and squash(usual.name)))
    return next((own for wanted in spellings for own in columns if squash(own) == wanted), None)


def find_column(name: str, columns: Collection[str], kind: str = "column") -> str:
    """`column_meant`, for a name that must be one."""
    if (found := column_meant(name, columns)) is None:
        raise unknown(kind, name, columns)
    return found


def months_of(given: float | Iterable[float | str]) -> tuple[float, ...]:
    try:
        months = tuple(map(float, listed(given)))
    except ValueError:
        months = ()
    if not months or not all(0 < month < 1200 for month in months):
        raise InputError("--months takes positive numbers of months, such as 6,12,24.")
    return months
