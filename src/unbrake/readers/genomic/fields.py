"""The columns of a genomic table, found by their usual headers."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from unbrake.arrays import Flags, Floats
from unbrake.errors import InputError, listing
from unbrake.notes import Note
from unbrake.readers.cells import Decimal, is_missing, squash, to_number, to_numbers
from unbrake.readers.genomic.sources import OtherKindError, Source, sample_of
from unbrake.readers.layout import ColumnChoice, HeaderTest, Row
from unbrake.readers.tables import Table, read_table

# For each field, the patterns of its squashed header, most trusted first.
Headers = Mapping[str, Sequence[str]]

SAMPLE = (
    "tumou?rsample(barcode|id|name)?",
    "samples?(id|name|barcode|identifier)?|gdcaliquot(id)?",
    "(patient|subject|case)(id|name|identifier|barcode)?",
)
ASSAY = "(gene)?panel(id)?|(seq)?assay(id)?"
CHROMOSOME = ("chrom(osome)?|chr|contig|seqnames",)
START = ("(loc|chrom)?start(pos|position)?|pos|position",)

# What callers write where they were not told the sample's id.
_PLACEHOLDER = re.compile(r"tumou?r|sample|_*unknown_*", re.IGNORECASE)
_SUMMARY = re.compile(r"(grand )?totals?:?|sum|mean|average|median", re.IGNORECASE)


def _key(header: str) -> str:
    return squash(header.replace("%", "percent"))


def find(header: Row, patterns: Sequence[str]) -> list[int]:
    """The positions of the headers that match the first pattern that any matches."""
    keys = [_key(name) for name in header]
    for pattern in patterns:
        if found := [at for at, key in enumerate(keys) if re.fullmatch(pattern, key)]:
            return found
    return []


def own_id(name: str, source: Source, log: list[Note]) -> str:
    """A file's only sample: `name`, unless that is a placeholder and the file's name must do."""
    if name and not _PLACEHOLDER.fullmatch(name):
        return name
    log.append(Note("assumed", "sample", "a file that names no sample gives it its own name"))
    return sample_of(source)


def read_kind(
    source: Source, is_header: HeaderTest, wanted: str, needed: ColumnChoice | None = None
) -> Table:
    """Read a table whose header passes a test; `wanted` describes such a header."""
    seen = False

    def watch(row: Row) -> bool:
        nonlocal seen
        passed = is_header(row)
        seen |= passed
        return passed

    try:
        table = read_table(source, is_header=watch, needed=needed)
    except InputError as error:
        raise (InputError if seen else OtherKindError)(str(error)) from error
    if not is_header(table.header):
        raise OtherKindError(f"expected {wanted}, and found {listing(table.header, 12) or 'none'}")
    return table


def recode(values: pd.Categorical, convert: Callable[[str], Any], dtype: Any) -> np.ndarray:
    """Convert each distinct text once."""
    return np.array([convert(text) for text in values.categories], dtype=dtype)[values.codes]


def relabel(values: pd.Categorical, labels: Sequence[str]) -> pd.Categorical:
    """Give each category a new label; those that get the same one become one."""
    codes, categories = pd.factorize(np.array(labels, dtype=object))
    return pd.Categorical.from_codes(codes[values.codes], pd.Index(categories, dtype=object))


def _categories(column: pa.ChunkedArray) -> pd.Categorical:
    encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    texts = Table([""], [pa.chunked_array([encoded.dictionary])]).text(0)
    numbered = pd.Categorical.from_codes(encoded.indices.to_numpy(), pd.RangeIndex(len(texts)))
    return relabel(numbered, list(texts))


@dataclass
class Fields:
    """A table's known columns, by field. `row_numbers` count from the row below the header."""

    source: Source
    table: Table
    names: list[str]
    row_numbers: np.ndarray
    log: list[Note] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.table)

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def header(self, name: str) -> str:
        return self.table.header[self.names.index(name)]

    def place(self, name: str, row: int) -> str:
        return f"column {self.header(name)!r}, row {self.row_numbers[row]} below the header"

    def text(self, name: str) -> pd.Categorical:
        """A field as clean text; empty where the table lacks it."""
        if name not in self:
            return pd.Categorical.from_codes(np.zeros(len(self), np.int8), pd.Index([""], object))
        return _categories(self.table.columns[self.names.index(name)])

    def numbers(self, name: str, convert: Callable[[str, Decimal], float] = to_number) -> Floats:
        """A field as numbers; NaN where the table lacks it."""
        if name not in self:
            return np.full(len(self), np.nan)
        column = self.table.columns[self.names.index(name)]
        return to_numbers(column, self.table.decimal, lambda row: self.place(name, row), convert)

    def refuse(self, name: str, wrong: Flags, cause: str) -> None:
        """Stop at the first row that is wrong."""
        if wrong.any():
            row = int(np.argmax(wrong))
            raise InputError(f"{self.place(name, row)}: {self.text(name)[row][:40]!r} {cause}")

    def samples(self) -> pd.Categorical:
        """Each row's sample. A table that names none is one sample, named after its file."""
        ids = self.text("sample")
        if len(ids.categories) == 1:
            return relabel(ids, [own_id(ids.categories[0], self.source, self.log)])
        self.refuse("sample", np.asarray(ids == ""), "is no sample id")
        return ids


def data_rows(table: Table) -> tuple[Flags, list[Note]]:
    """The rows that are not empty, a repeated header, a footnote or a closing row of totals."""
    values = np.zeros(len(table), np.int32)
    for position in range(len(table.header)):
        values += table.has_value(position)
    first = _categories(table.columns[0])
    kept = (values > 0) & np.asarray(first != (table.header[0] or None))
    closing = []
    for row in np.flatnonzero(kept)[::-1][:20]:
        prose = " " in first[row] or first[row].startswith("`")
        footnote = values[row] == 1 and len(table.header) > 1 and prose
        if not (footnote or _SUMMARY.fullmatch(first[row])):
            break
        kept[row] = False
        closing.append(repr(first[row]))
    message = f"left out the closing rows {listing(closing[::-1])}"
    return kept, [Note("dropped", "rows", message)] if closing else []


def read_fields(source: Source, headers: Headers, needed: Sequence[str], wanted: str) -> Fields:
    """Read the fields of `headers` from a table that has at least those `needed`."""

    def is_header(row: Row) -> bool:
        return all(find(row, headers[name]) for name in needed)

    def known(row: Row) -> list[int]:
        return [at for own in headers.values() for at in find(row, own)] if is_header(row) else []

    table = read_kind(source, is_header, wanted, known)
    positions = {}
    for name, patterns in headers.items():
        found = find(table.header, patterns)
        for other in found[1:]:
            same_name = _key(table.header[other]) == _key(table.header[found[0]])
            if same_name and not table.columns[other].equals(table.columns[found[0]]):
                raise InputError(f"two columns are called {table.header[other]!r}, and differ")
        if found:
            positions[name] = found[0]
    # The table's own first column is where a footnote or the word Total stands.
    used = {"": 0, **positions}
    narrow = Table(
        [table.header[at] for at in used.values()],
        [table.columns[at] for at in used.values()],
        table.decimal,
    )
    once = sorted({*used.values()})
    kept, log = data_rows(Table([table.header[i] for i in once], [table.columns[i] for i in once]))
    if not kept.any():
        raise OtherKindError("the table has a header and no rows")
    rows = np.flatnonzero(kept) + 1
    return Fields(source, narrow.rows(kept), list(used), rows, [*table.log, *log])


def blank(text: str) -> str:
    """The text, or nothing if it says that there is none."""
    return "" if is_missing(text) else text
