"""A table as it was read: a header, and columns of text or of numbers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unbrake.arrays import Flags, Integers
from unbrake.errors import InputError
from unbrake.notes import Note
from unbrake.output import DISARMED
from unbrake.readers import cells
from unbrake.readers.cells import Decimal
from unbrake.readers.layout import Layout, Row, filled, is_comment
from unbrake.readers.limits import check_shape

_CELLS_PER_BATCH = 200_000
_PADDING_ALLOWED = 10_000_000
_disarmed = re.compile(DISARMED)


@dataclass(frozen=True)
class Block(Sequence[pa.ChunkedArray]):
    """The columns of a matrix: a few of text on either side of very many of numbers.

    The numbers are one array, rows × columns, since an array a column costs more than its values.
    Of a large Parquet file, they are a stand-in that reads on demand.
    """

    before: list[pa.ChunkedArray]
    numbers: Any
    after: list[pa.ChunkedArray]

    @property
    def span(self) -> range:
        """The positions of the columns of numbers."""
        return range(len(self.before), len(self.before) + self.numbers.shape[1])

    def __len__(self) -> int:
        return self.span.stop + len(self.after)

    def __getitem__(self, position: Any) -> Any:
        at, span = range(len(self))[position], self.span
        if isinstance(at, range):
            return [self[each] for each in at]
        if at not in span:
            return self.before[at] if at < span.start else self.after[at - span.stop]
        return pa.chunked_array([pa.array(self.numbers[:, at - span.start], from_pandas=True)])

    def rows(self, kept: Flags) -> "Block":
        before, after = ([c.filter(kept) for c in side] for side in (self.before, self.after))
        return Block(before, self.numbers[as_index(np.flatnonzero(kept))], after)


def as_index(positions: Integers) -> slice | Integers:
    """Consecutive positions as a slice, which NumPy takes without a copy."""
    if len(positions) and np.all(np.diff(positions) == 1):
        return slice(positions[0], positions[-1] + 1)
    return positions


@dataclass(frozen=True)
class Table:
    """Columns of text or of numbers. Headers may be empty or repeated.

    The format may declare that the first `labels` columns describe the rows.
    """

    header: list[str]
    columns: Sequence[pa.ChunkedArray]
    decimal: Decimal = "."
    log: tuple[Note, ...] = ()
    labels: int = 0
    _distinct: dict[int, tuple[np.ndarray, np.ndarray]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def distinct(self, position: int) -> tuple[np.ndarray, np.ndarray]:
        """A column's distinct cells as clean text, and which of them each row has."""
        if position not in self._distinct:
            self._distinct[position] = _encode(self.columns[position])
        return self._distinct[position]

    def text(self, position: int) -> np.ndarray:
        """A column as clean text; an empty cell is the empty string."""
        texts, codes = self.distinct(position)
        return texts[codes]

    def has_value(self, position: int) -> Flags:
        column = self.columns[position]
        if pa.types.is_string(column.type):
            column = pc.not_equal(pc.utf8_trim_whitespace(column), "").fill_null(False)
            return np.asarray(column.to_numpy(), dtype=bool)
        return np.asarray(pc.invert(column.is_null(nan_is_null=True)).to_numpy(), dtype=bool)

    def rows(self, kept: Flags) -> "Table":
        if kept.all():
            return self
        if isinstance(self.columns, Block):
            return replace(self, columns=self.columns.rows(kept))
        return replace(self, columns=[column.filter(kept) for column in self.columns])


def tidy(cell: object) -> str:
    """A cell as the text that its writer meant."""
    text = cells.clean(cells.as_text(cell))
    if text.startswith("'"):
        return _disarmed.sub(r"\1", text)
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text  # Excel's ="007"


def _encode(column: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    is_text = pa.types.is_string(column.type)
    column = column.fill_null("") if is_text else column
    encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    if is_text:
        texts = encoded.dictionary.to_numpy(zero_copy_only=False)
        untidy = np.asarray(pc.match_substring_regex(encoded.dictionary, r"^[ '=]| $|[^ -~]"))
        texts[untidy] = [tidy(cell) for cell in texts[untidy]]
    else:
        texts = np.array([tidy(cell) for cell in encoded.dictionary.to_pylist()], dtype=object)
    return texts, encoded.indices.to_numpy()


def from_rows(
    rows: Iterable[Row], layout: Layout, decimal: Decimal, *, whole: bool = False
) -> Table:
    """The rows under a layout's header. Short ones are padded, unless they must be `whole`."""
    width = len(layout.header)
    named = max((at + 1 for at, header in enumerate(layout.header) if header), default=0)
    given = padded = 0

    def fitted(number: int, row: Row) -> Row:
        nonlocal given, padded
        if len(row) == width:
            return row
        given, padded = given + len(row), padded + width
        if filled(row[width:]):
            cause = "A value that holds the delimiter needs quotes"
        elif (whole and len(row) < named and filled(row) > 1) or (
            padded > _PADDING_ALLOWED + 20 * given
        ):
            cause = "The file may be cut short; write NA for a missing value"
        else:
            return [*row[:width], *[""] * (width - len(row))]
        raise InputError(
            f"row {number} has {len(row)} fields where the header has {width}. {cause}"
        )

    numbered = islice(enumerate(rows, 1), layout.start, None)
    body = (
        fitted(n, row) for n, row in numbered if row and not (is_comment(row) and filled(row) == 1)
    )
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    count = 0
    while batch := list(islice(body, max(50, _CELLS_PER_BATCH // width))):
        check_shape(count := count + len(batch), width)
        for column, values in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(pa.array(values, pa.string()))
    return Table(layout.header, [pa.chunked_array(c, pa.string()) for c in chunks], decimal)


def _column(values: pd.Series | pd.Index) -> pa.ChunkedArray:
    if values.dtype.kind in "fiu":
        if isinstance(values.dtype, pd.SparseDtype) or values.dtype == np.float16:
            values = np.asarray(values, dtype=float)
        with np.errstate(invalid="ignore"):  # R's NA is a signalling NaN
            column = pa.array(values, from_pandas=True)
    elif pd.api.types.infer_dtype(values) == "string":
        column = pa.array(np.asarray(values, dtype=object), pa.string(), from_pandas=True)
        column = column.fill_null("")
    else:
        column = pa.array(map(cells.as_text, values), pa.string())
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def from_frame(frame: pd.DataFrame, *, matrix: bool = False) -> Table:
    """A DataFrame as a table. An index other than row numbers becomes the first column.

    With `matrix`, the closing run of columns of numbers is kept as one block.
    """
    check_shape(*frame.shape)
    header = [cells.clean(cells.as_text(name)) for name in frame.columns]
    end = len(header)
    if matrix and len(frame):
        plain = [isinstance(kind, np.dtype) and kind.kind in "fiu" for kind in frame.dtypes]
        end = max((at + 1 for at, is_plain in enumerate(plain) if not is_plain), default=1)
    columns = [_column(values) for _, values in frame.iloc[:, :end].items()]
    if frame.index.nlevels > 1 or frame.index.name or not isinstance(frame.index, pd.RangeIndex):
        header[:0] = [cells.as_text(name) for name in frame.index.names]
        columns[:0] = [_column(frame.index.get_level_values(n)) for n in range(frame.index.nlevels)]
    if end >= frame.shape[1]:
        return Table(header, columns)
    return Table(header, Block(columns, frame.iloc[:, end:].to_numpy(dtype=float), []))
