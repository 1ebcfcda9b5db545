"""Parse a delimited matrix quickly, in runs of lines, on all cores.

CSV parsers work column by column, which is slow for thousands of columns. Here the numbers of a
run of lines are one flat array. Whatever is out of the ordinary is left to the general reader.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from unbrake.arrays import Floats
from unbrake.readers import cells
from unbrake.readers.cells import Decimal
from unbrake.readers.files import open_utf8
from unbrake.readers.grid import Block
from unbrake.readers.layout import COMMENTS, Layout, Row, split
from unbrake.readers.limits import MAX_LINE_LENGTH, check_count, check_shape

_BYTES_PER_RUN = 1 << 20
_TEXT_COLUMNS = 20  # text is looked for this far in from either side
_MISSING = pa.array([text.encode() for text in cells.MISSING], pa.large_binary())
_ZERO, _MINUS = np.frombuffer(b"0-", np.uint8)


class _IrregularError(Exception):
    """The lines need the general reader."""


@dataclass(frozen=True)
class _Parser:
    """Parses lines of `before` text fields, `width` numbers, and `after` text fields."""

    delimiter: bytes
    decimal: Decimal
    before: int
    width: int
    after: int

    def _numbers(self, lines: list[bytes]) -> Floats:
        """Each field, with the delimiter before it, is a string that Arrow casts where it lies."""
        joined = bytearray(self.delimiter).join([b"", *lines, b"0"])
        if self.decimal == ",":
            if b"." in joined:
                raise _IrregularError  # a point may group thousands
            joined = joined if self.delimiter == b"," else joined.replace(b",", b".")
        text = np.frombuffer(joined, np.uint8)
        starts = np.flatnonzero(text == self.delimiter[0])
        line_starts = np.cumsum([0, *(len(line) + 1 for line in lines)])
        if len(starts) != len(lines) * self.width + 1 or np.any(
            starts[:: self.width] != line_starts
        ):
            raise _IrregularError
        offsets = pa.py_buffer(starts)
        starts = starts[:-1]

        odd = np.flatnonzero(text[1:].take(starts) - _ZERO > 9)  # no digit comes first
        negative = (text[starts[odd] + 1] == _MINUS) & (text[starts[odd] + 2] - _ZERO <= 9)
        signs, odd = starts[odd[negative]], odd[~negative]
        # The delimiter becomes a leading zero, and a minus sign moves in front of it.
        text[starts] = _ZERO
        text[signs], text[signs + 1] = _MINUS, _ZERO

        def fields(valid: pa.Buffer | None) -> pa.Array:
            buffers = [valid, offsets, pa.py_buffer(text)]
            return pa.Array.from_buffers(pa.large_binary(), len(starts), buffers)

        if not odd.size:
            return fields(None).cast(pa.float64()).to_numpy().reshape(-1, self.width)
        plain = np.ones(len(starts), bool)
        plain[odd] = False
        valid = pa.py_buffer(np.packbits(plain, bitorder="little"))
        numbers = fields(valid).cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
        others = pc.binary_replace_slice(fields(None).take(odd), 0, 1, b"")
        others = pc.if_else(pc.is_in(others, value_set=_MISSING), None, others)
        numbers[odd] = others.cast(pa.float64()).to_numpy(zero_copy_only=False)
        return numbers.reshape(-1, self.width)

    def parse(self, lines: list[bytes], target: Floats) -> list[list[str]]:
        """Put the numbers in `target`, and return the text."""
        mark = re.escape(self.delimiter)
        field = rb'(?:"(?:[^"]|"")*"|(?!")[^%b]*)' % mark
        opening = re.compile(rb"%b(?:%b%b){%d}(?=%b)" % (field, mark, field, self.before - 1, mark))
        texts, numbers = [], []
        for line in lines:
            if not (match := opening.match(line)):
                raise _IrregularError
            rest, *closing = line[match.end() + 1 :].rsplit(self.delimiter, self.after)
            texts.append(self.delimiter.join([match[0], *closing]).decode())
            numbers.append(rest)
        rows = [row or [""] for row in split(texts, self.delimiter.decode())]
        if len(rows) != len(target) or any(len(row) != self.before + self.after for row in rows):
            raise _IrregularError
        target[:] = self._numbers(numbers)
        return rows


def _most_rows(path: Path, width: int) -> int:
    """No fewer than the file's rows. Knowing this lets the numbers go straight to their place."""
    size, ends = 0, 1
    with open_utf8(path) as stream:
        while data := stream.read(_BYTES_PER_RUN):
            size += len(data)
            feeds = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
            ends += len(data.splitlines()) if b"\r" in data else int(feeds)
            check_shape(min(ends, size // width), width)
    return min(ends, size // width + 1)


def _runs_of_lines(path: Path, skipped: int) -> Iterator[list[bytes]]:
    with open_utf8(path) as stream:
        rest = b""
        while data := stream.read(_BYTES_PER_RUN):
            data = rest + data
            # A closing CR waits, in case its LF comes with the next read.
            end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
            lines, rest = data[:end].splitlines(), data[end:]
            check_count(len(rest), MAX_LINE_LENGTH, "characters in a line")
            yield lines[skipped:]
            skipped = max(0, skipped - len(lines))
        yield rest.splitlines()[skipped:]


def _parser(head: Sequence[Row], layout: Layout, delimiter: str, decimal: Decimal) -> _Parser:
    """Tell the columns of text by the first rows. The first column always holds ids."""
    width = len(layout.header)
    body = [row for row in head[layout.start :] if len(row) == width]

    def is_text(at: int) -> bool:
        given = [row[at] for row in body if row[at] not in cells.MISSING]
        if not given:
            return not layout.header[at]
        return any(not cells.is_number(cell) or re.match(r"0\d", cell) for cell in given)

    stop = width
    while stop > max(1, width - _TEXT_COLUMNS) and is_text(stop - 1):
        stop -= 1
    start = 1 + max((at for at in range(min(stop, _TEXT_COLUMNS)) if is_text(at)), default=0)
    if not body or start >= stop or not delimiter.isascii():
        raise _IrregularError
    return _Parser(delimiter.encode(), decimal, start, stop - start, width - stop)


def _is_row(line: bytes) -> bool:
    return bool(line) and not line.decode(errors="replace").startswith(COMMENTS)


def _parse_all(path: Path, skipped: int, parser: _Parser, numbers: Floats) -> list[list[str]]:
    """The text of each row. Only a few runs wait their turn, so the file is never all in memory."""
    waiting: deque[Future[list[list[str]]]] = deque()
    rows: list[list[str]] = []
    start = 0
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for run in _runs_of_lines(path, skipped):
            lines = [line for line in run if parser.delimiter in line or _is_row(line)]
            waiting.append(pool.submit(parser.parse, lines, numbers[start : start + len(lines)]))
            start += len(lines)
            if len(waiting) > 2 * pa.cpu_count():
                rows += waiting.popleft().result()
    return rows + [row for future in waiting for row in future.result()]


def read_block(
    path: Path, head: Sequence[Row], layout: Layout, delimiter: str, decimal: Decimal
) -> Block | None:
    """The columns under the header; None unless every line is plain ids and numbers."""
    try:
        parser = _parser(head, layout, delimiter, decimal)
        shape = _most_rows(path, len(layout.header)), parser.width
        # Genes are nearly always the longer side, and scoring wants a sample's genes side by side.
        numbers = np.empty(shape) if shape[1] >= shape[0] else np.empty(shape[::-1]).T
        rows = _parse_all(path, layout.start, parser, numbers)
    except (_IrregularError, csv.Error, pa.ArrowInvalid):
        return None
    texts = [pa.chunked_array([pa.array(cells, pa.string())]) for cells in zip(*rows, strict=True)]
    before, after = texts[: parser.before], texts[parser.before :]
    return Block(before, numbers[: len(rows)], after) if rows else None
