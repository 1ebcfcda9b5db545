"""Find the header, and the rows that hold data, among a table's first rows."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from unbrake.errors import InputError
from unbrake.readers.cells import clean, is_number
from unbrake.readers.limits import check_shape

Row = Sequence[str]
HeaderTest = Callable[[Row], bool]
ColumnChoice = Callable[[Row], Sequence[int]]  # the positions that are wanted, given the header

HEAD_ROWS = 200  # the layout is judged by no more than these
# What opens a line that is not of the table. GEO writes "!", and GATK a SAM header.
COMMENTS = ("#", "!", "@HD", "@SQ", "@RG", "@PG", "@CO")
_DELIMITERS = "\t,;| "


@dataclass(frozen=True)
class Layout:
    header: list[str]
    start: int  # how many rows come before the data
    labels: int = 0  # how many columns the format says describe the rows
    rows: int | None = None  # how many rows it says there are


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith(COMMENTS)


def filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _extent(row: Row) -> int:
    """The row's width without the empty cells that spreadsheets pad it with."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell.strip()), 0)


def split(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t"))


def find_delimiter(lines: Sequence[str]) -> str:
    """The delimiter that splits most lines into the same number of fields."""
    if lines and (declared := re.fullmatch(r'"?sep=([\t,;|:])"?\s*', lines[0])):
        return declared[1]
    content = [line for line in lines if line.strip() and not line.startswith(COMMENTS)]

    def agreement(delimiter: str) -> tuple[int, bool]:
        try:
            widths = [len(row) for row in split(content, delimiter)]
        except csv.Error:  # by the wrong delimiter, a wide line is one overlong field
            return 0, False
        width, rows = Counter(widths).most_common(1)[0]
        short_header = widths[0] == width - 1
        # Decimal commas split the lines too, but the header only by chance.
        votes = sum(w > 1 for w in widths) + rows + short_header
        return votes if width > 1 else 0, delimiter != ","

    if not content:
        return ","
    best = max(_DELIMITERS[:-1], key=agreement)
    if agreement(best)[0]:
        return best
    spaced = [row for row in split(content, " ") if len(row) > 1]
    numeric = len(spaced) >= len(content) - 1 > 0 and any(map(is_number, spaced[-1][1:]))
    return " " if numeric else ","


def _gct_layout(rows: Sequence[Row]) -> Layout | None:
    """GCT's second line counts rows and samples and, in 1.3, the annotations of each."""
    if len(rows) < 3 or not rows[0] or rows[0][0].strip() not in ("#1.2", "#1.3"):
        return None
    counts = " ".join(rows[1]).split()
    if len(counts) not in (2, 4) or not all(re.fullmatch(r"[0-9]{1,9}", n) for n in counts):
        return None
    genes, samples, described, annotated = [*map(int, counts), 1, 0][:4]
    check_shape(genes, samples)
    header = [clean(cell) for cell in rows[2]]
    return Layout(header, 3 + annotated, 1 + described, genes) if header else None


def _table_rows(content: list[tuple[int, Row]]) -> list[tuple[int, Row]]:
    """Those of the numbered rows that are about as wide as the data, and so are no titles."""
    widths = Counter(_extent(row) for _, row in content[1:] or content)
    usual = max(widths, key=lambda width: (widths[width], width))
    margin = min(next(i for i, cell in enumerate(row) if cell.strip()) for _, row in content)
    needed = max(usual - margin - 1, 1) if usual - margin <= 3 else 0.6 * (usual - margin)
    wide = [(at, row) for at, row in content if filled(row) >= needed]
    # A lone cell in the first column is a title, unless R left out the header of the row names.
    titles = {
        at for at, row in wide[:-1] if filled(row) == 1 and len(row) > 1 and row[margin].strip()
    }
    return [(at, row) for at, row in wide if at not in titles] or content


def find_layout(rows: Sequence[Row], is_header: HeaderTest | None = None) -> Layout:
    """Pass over comments, titles and empty rows to the header.

    The header is the first row that `is_header` knows, or else the first about as wide as the data.
    """
    if layout := _gct_layout(rows):
        return layout
    content = [(at, row) for at, row in enumerate(rows) if filled(row) and not is_comment(row)]
    if not content:
        raise InputError("it has only comments" if any(map(filled, rows)) else "the file is empty")
    wide = _table_rows(content)
    known = [(at, row) for at, row in wide[:10] if is_header and is_header(row)]
    at, row = (known or wide)[0]
    if is_header and not known and at and is_comment(rows[at - 1]):
        commented = [rows[at - 1][0].lstrip("#"), *rows[at - 1][1:]]
        if len(commented) == len(row) and is_header(commented):
            at, row = at - 1, commented
    header = [clean(cell) for cell in row]
    body = [row for position, row in content if position > at]
    if (
        body
        and all(len(row) == len(header) + 1 for row in body)
        and any(r[-1].strip() for r in body)
    ):
        header.insert(0, "")  # R's write.table has no header for the row names
    check_shape(0, len(header))
    return Layout(header, at + 1)
