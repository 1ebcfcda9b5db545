"""Read delimited text, with the fastest parser that its shape allows."""

import csv
import io
import shutil
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from unbrake.errors import InputError
from unbrake.readers import cells
from unbrake.readers.blocks import read_block
from unbrake.readers.cells import Decimal
from unbrake.readers.files import NOT_TEXT, open_text, open_utf8
from unbrake.readers.grid import Table, from_rows
from unbrake.readers.layout import (
    COMMENTS,
    HEAD_ROWS,
    ColumnChoice,
    HeaderTest,
    Layout,
    find_delimiter,
    find_layout,
    split,
)
from unbrake.readers.limits import MAX_COLUMNS, MAX_LINE_LENGTH, check_count, check_shape

_HEAD_CELLS = 20_000
_MOST_COMMENTS = 20_000


def head_lines(path: Path) -> list[str]:
    """The opening comments, and enough lines after them to show the layout."""
    lines: list[str] = []
    rows = size = 0
    with open_text(path) as stream:
        while len(lines) < _MOST_COMMENTS and (line := stream.readline(MAX_LINE_LENGTH + 1)):
            if "\0" in line:
                raise InputError(NOT_TEXT)
            check_count(len(line), MAX_LINE_LENGTH, "characters in a line")
            lines.append(line)
            if line.strip(" \t\r\n,;") and not line.startswith(COMMENTS):
                check_count(max(map(line.count, "\t,;")), 2 * MAX_COLUMNS, "fields in a line")
                rows, size = rows + 1, size + len(line)
            if rows >= (HEAD_ROWS if size < 100_000 else 20 if size < 500_000 else 6):
                break
    return lines


def _native(path: Path) -> pa.NativeFile:
    """The text where Arrow's threads can read it without calling Python."""
    with open_utf8(path) as stream:
        if isinstance(getattr(stream, "raw", None), io.FileIO):
            return pa.OSFile(str(path))
        copy = pa.BufferOutputStream()
        shutil.copyfileobj(stream, copy)
    return pa.BufferReader(copy.getvalue())


def _quotes_may_span_lines(stream: pa.NativeFile, delimiter: str) -> bool:
    """Whether any field opens a quote and does not close it on its line."""
    unclosed = rf'(^|[\r\n{delimiter}])"([^"\r\n]|"")*([\r\n]|$)'
    rest, found = b"", False
    while not found and len(rest) <= MAX_LINE_LENGTH and (data := stream.read(1 << 22)):
        if b'"' in data or b'"' in rest:
            lines = (rest + data).rpartition(b"\n")[0]
            found = pc.match_substring_regex(pa.scalar(lines, pa.binary()), unclosed).as_py()
        rest = data[end:] if (end := data.rfind(b"\n") + 1) else rest + data
    stream.seek(0)
    return found or b'"' in rest or len(rest) > MAX_LINE_LENGTH


def _read_regular(
    path: Path, layout: Layout, delimiter: str, decimal: Decimal, needed: Sequence[int]
) -> Table | None:
    """Arrow's parser; None unless all rows have the header's width."""
    names = [str(position) for position in range(len(layout.header))]
    size = max(1 << 22, len(names) << 11)
    try:
        with _native(path) as stream:
            # A stray quote in any column can swallow rows, and only a column that is read shows it.
            whole = not needed or _quotes_may_span_lines(stream, delimiter)
            kept = names if whole else [names[position] for position in sorted({0, *needed})]
            parsed = pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    column_names=names, skip_rows=layout.start, block_size=size
                ),
                pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=whole),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(kept, pa.string()), include_columns=kept
                ),
            )
    except pa.ArrowInvalid:
        return None
    check_shape(*parsed.shape)
    table = Table([layout.header[int(name)] for name in kept], parsed.columns, decimal)
    comments = np.array(
        pc.match_substring_regex(table.columns[0], f"^({'|'.join(COMMENTS)})"), dtype=bool
    )
    for position in range(1, len(kept)) if comments.any() else ():
        comments &= ~table.has_value(position)
    return table.rows(~comments)


def _check_quotes(table: Table, delimiter: str) -> None:
    """Refuse a cell that has swallowed whole rows, as one does after a stray quote."""
    for chunk in (chunk for column in table.columns for chunk in column.chunks if len(chunk)):
        if not np.any(np.frombuffer(chunk.buffers()[2] or b"", np.uint8) - np.uint8(10) < 4):
            continue  # no LF and no CR
        for cell in chunk.filter(pc.match_substring_regex(chunk, "[\r\n]")).to_pylist():
            first, *others = cell.splitlines()
            whole = [line.count(delimiter) >= len(table.header) - 1 for line in others if line]
            ended = cell.endswith(("\r", "\n")) or len(whole) > 1
            if whole and all(whole[:-1] or whole) and (ended or len(table.header) > 3):
                raise InputError(f"the quote before {first[:40]!r} is not closed on its line")


def _as_declared(table: Table, layout: Layout) -> Table:
    if layout.rows is not None and (found := int(table.has_value(0).sum())) < layout.rows:
        raise InputError(
            f"line 2 declares {layout.rows:,} rows, and there are {found:,}. If the file is not "
            "cut short, correct that line"
        )
    return replace(table, labels=layout.labels)


def _read(
    path: Path, is_header: HeaderTest | None, matrix: bool, needed: ColumnChoice | None
) -> Table:
    lines = head_lines(path)
    delimiter = find_delimiter(lines)
    head = split(lines, delimiter)
    layout = find_layout(head, is_header)
    body = (cell for row in head[layout.start :] for cell in row)
    decimal = cells.decimal_mark(islice(body, _HEAD_CELLS), "," if delimiter == ";" else None)
    table = None
    # The fast parsers count lines where we count rows, and know no padding before a quote.
    if len(head) == len(lines) and not any(f'{delimiter} "' in line for line in lines):
        if matrix and (block := read_block(path, head, layout, delimiter, decimal)):
            return _as_declared(Table(layout.header, block, decimal), layout)
        if delimiter != " ":
            positions = needed(layout.header) if needed else ()
            table = _read_regular(path, layout, delimiter, decimal, positions)
    if table is None:  # this reader takes ragged rows, and names the place of a real fault
        with open_text(path) as stream:
            rows = csv.reader(stream, delimiter=delimiter, skipinitialspace=delimiter != "\t")
            table = from_rows(rows, layout, decimal, whole=matrix)
    _check_quotes(table, delimiter)
    return _as_declared(table, layout)


def read_delimited(
    path: Path, is_header: HeaderTest | None, matrix: bool, needed: ColumnChoice | None
) -> Table:
    try:
        return _read(path, is_header, matrix, needed)
    except csv.Error as error:
        raise InputError(f"this is not a table, or a quote is never closed ({error})") from error
