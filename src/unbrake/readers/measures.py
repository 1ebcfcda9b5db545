"""Columns of numbers under any header: another tool's scores, or the features of cancer types."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from unbrake.arrays import Floats
from unbrake.errors import InputError
from unbrake.readers import cells
from unbrake.readers.tables import Table


def mostly_words(table: Table, position: int) -> bool:
    """Whether half or more of a column's distinct values are no numbers."""
    given = [text for text in pd.unique(table.text(position)) if not cells.is_missing(text)]
    numbers = sum(cells.spells_number(text.removesuffix("%")) for text in given)
    return bool(given) and numbers <= len(given) / 2


def _numbers(table: Table, position: int, ids: np.ndarray) -> Floats:
    values = cells.to_numbers(
        table.columns[position],
        table.decimal,
        lambda row: f"{table.header[position]} of {ids[row]}",
        lambda text, decimal: cells.to_number(text.strip().removesuffix("%"), decimal),
    )
    return np.where(np.isfinite(values), values, np.nan)


def read_measures(
    table: Table, positions: Sequence[int], ids: np.ndarray
) -> tuple[pd.DataFrame, list[str]]:
    """Those columns that hold numbers, by id, and the headers of those that hold words.

    A stray word among numbers is refused.
    """
    headers = pd.Index([table.header[at] for at in positions])
    if headers.has_duplicates:
        raise InputError(f"two columns are called {headers[headers.duplicated()][0]!r}")
    numeric = [at for at in positions if not mostly_words(table, at)]
    numbers = {table.header[at]: _numbers(table, at, ids) for at in numeric}
    words = [header for header in headers if header not in numbers]
    return pd.DataFrame(numbers, pd.Index(ids, object)), words
