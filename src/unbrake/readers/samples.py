"""Read a sample table into the schema's columns."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unbrake.arrays import Flags
from unbrake.cohort.schema import COLUMNS, RECIST, Words
from unbrake.errors import InputError, listing
from unbrake.notes import Note
from unbrake.readers import geo, headers
from unbrake.readers.cells import TOTALS, is_missing, is_remark, squash, to_numbers
from unbrake.readers.columns import ColumnReader, is_unstated, word
from unbrake.readers.derived import derive
from unbrake.readers.files import file_format, is_path, locate
from unbrake.readers.headers import Match
from unbrake.readers.limits import MAX_SAMPLE_COLUMNS, MAX_SAMPLES, check_count
from unbrake.readers.tables import Table, read_table


def _match(name: str) -> Match:
    return Match(name, COLUMNS[name])


def _by_values(table: Table, position: int, match: Match) -> Match:
    """Settle the headers that mean different things with different values."""
    if match.name not in ("response", "recist", "os_months", "pfs_months") or match.factor:
        return match
    given = [text for text in table.distinct(position)[0] if not is_unstated(text)]

    def all_are(words: object) -> bool:
        return isinstance(words, Words) and all(word(text, words) is not None for text in given)

    if match.name in ("response", "recist"):
        if given and all_are(COLUMNS["response"]):
            return _match("response")
        graded = any(word(text, Words("", RECIST)) for text in given)
        return _match("recist") if graded else match
    event = match.name.replace("months", "event")
    bare = "time" not in squash(table.header[position])
    return _match(event) if given and bare and all_are(COLUMNS[event]) else match


def _matches(table: Table, columns: Mapping[str, str]) -> dict[str, list[tuple[int, Match]]]:
    """For each column of the schema, the user's columns that claim it most strongly."""
    stated = headers.stated(table.header, columns)
    claims: dict[str, list[tuple[int, int, Match]]] = {}
    for position, header in enumerate(table.header):
        match = stated[position] if position in stated else headers.recognise(header)
        if match is None:
            continue
        match = _by_values(table, position, match)
        exact = squash(header) == squash(match.name)
        strength = 3 if position in stated else 2 if exact else 1 if match.factor else 0
        if match.name == "sample" and squash(header) == "id" and position not in stated:
            strength = -1
        claims.setdefault(match.name, []).append((strength, position, match))
    matches = {
        name: [(at, match) for strength, at, match in found if strength == max(found)[0]]
        for name, found in claims.items()
    }
    for position, header in enumerate(table.header):
        timed = [
            outcome
            for outcome in ("os", "pfs")
            if f"{outcome}_months" in matches and f"{outcome}_event" not in matches
        ]
        if timed and position not in stated and headers.is_censoring(header):
            outcome = "pfs" if "pfs" in squash(header) else timed[0]
            raise InputError(
                f"1 in column {header!r} may mean censored or an event, as studies use both. Pass "
                f"--column '{outcome}_event={header}' if it means an event, or "
                f"--column '{outcome}_censored={header}'"
            )
    return matches


def _id_position(table: Table, matches: dict[str, list[tuple[int, Match]]]) -> int:
    claimed = {at for found in matches.values() for at, _ in found}
    if "sample" in matches:
        return matches.pop("sample")[0][0]
    first = table.text(0)
    if "patient" in matches and (table.header[0] or all(text.isdigit() for text in first)):
        return matches["patient"][0][0]
    if 0 not in claimed:
        return 0
    raise InputError(
        f"no column holds sample ids, among {listing(table.header, 12)}. Add one called sample, "
        "or pass --column sample=HEADER"
    )


def data_rows(table: Table, position: int) -> tuple[Table, list[Note]]:
    """Leave out empty rows, footnotes and a closing row of totals."""
    ids = table.text(position)
    values = np.zeros(len(table), int)
    for at in range(len(table.header)):
        values += table.has_value(at)
    first = table.text(0) if position else ids
    kept = values > 0
    dropped = []
    for row in np.flatnonzero(kept)[::-1]:
        label = ids[row] or first[row]
        footnote = values[row] == 1 and len(table.header) > 1 and (is_remark(label) or not ids[row])
        if not (footnote or re.fullmatch(TOTALS, squash(label))):
            break
        kept[row] = False
        dropped.append(label)
    message = f"left out the closing rows {listing(map(repr, dropped[::-1]))}"
    return table.rows(kept), [Note("dropped", "samples", message)] if dropped else []


def sample_index(ids: object) -> pd.Index:
    """Sample ids as text, each present and distinct."""
    index = pd.Index(ids, dtype=object, name="sample")
    if (index == "").any():
        raise InputError(f"sample number {np.argmax(index == '') + 1} has no id")
    if index.has_duplicates:
        raise InputError(f"sample ids are repeated: {listing(index[index.duplicated()].unique())}")
    return index


def _other_column(table: Table, position: int) -> np.ndarray:
    """A column outside the schema: numbers if it holds nothing else, and otherwise text."""
    column = table.columns[position]
    # A leading zero, or more digits than a float holds, marks an id.
    ids = r"^\s*(0\d|\d{16,}\s*$)"
    if not (
        pa.types.is_string(column.type) and pc.any(pc.match_substring_regex(column, ids)).as_py()
    ):
        with suppress(InputError):
            return to_numbers(column, table.decimal, str)
    texts, codes = table.distinct(position)
    return np.array([None if is_missing(text) else text for text in texts], dtype=object)[codes]


def disagree(one: pd.Series, other: pd.Series) -> Flags:
    """Where two columns both have a value, and differ by more than rounding."""
    both = (one.notna() & other.notna()).to_numpy()
    if one.dtype == other.dtype == float:
        margin = 0.06 if str(one.name).endswith("_months") else 0
        return both & ~np.isclose(one, other, rtol=0.02, atol=margin)
    return both & (one.to_numpy(object) != other.to_numpy(object))


def _read_claims(
    table: Table, name: str, found: list[tuple[int, Match]], samples: pd.Index
) -> tuple[pd.Series, list[Note]]:
    first, *rivals = (ColumnReader(table, at, match, samples) for at, match in found)
    values = first.read().rename(name)
    for rival in rivals:
        other = rival.read()
        if disagree(values, other).any():
            raise InputError(
                f"columns {first.header!r} and {rival.header!r} both look like {name}, and differ. "
                f"Choose one, as in --column '{name}={first.header}'"
            )
        values = values.where(values.notna(), other)
    renamed = squash(first.header) != squash(name) and first.match.factor in (None, 1)
    note = Note("assumed", name, f"read from the column {first.header!r}")
    return values, [note, *first.log] if renamed else first.log


def load_table(source: object, columns: Mapping[str, str]) -> Table:
    """The cells of a sample table."""
    if is_path(source):
        path = locate(source)[0]
        if file_format(path) == "text" and (lines := geo.series_lines(path)):
            source = geo.sample_table(lines)
    elif not isinstance(source, pd.DataFrame):
        raise InputError(f"expected a path or a DataFrame, not {type(source).__name__}")
    table = read_table(
        source, is_header=lambda row: headers.is_header(row) or bool({*row} & {*columns.values()})
    )
    if not table.header:
        raise InputError("the table has no columns")
    check_count(len(table), MAX_SAMPLES, "samples")
    check_count(len(table.header), MAX_SAMPLE_COLUMNS, "columns in a sample table")
    repeats = np.ones(len(table), bool)  # joined files repeat the header
    for at, header in enumerate(table.header[:3]):
        repeats &= table.text(at) == header if repeats.any() else False
    return table.rows(~repeats)


class Preview(NamedTuple):
    """One of the user's columns, the schema's name for it if it has one, and a few values."""

    header: str
    name: str
    examples: str


def preview(source: object, columns: Mapping[str, str]) -> list[Preview]:
    """How a sample table's columns would be taken, even if their values are then refused."""
    table, names = load_table(source, columns), {}
    with suppress(InputError):
        matches = _matches(table, headers.present(table.header, columns))
        names = {at: name for name, found in matches.items() for at, _ in found}
        names.setdefault(_id_position(table, matches), "sample")
    return [
        Preview(header, names.get(at, ""), listing(filter(None, table.distinct(at)[0]), 3))
        for at, header in enumerate(table.header)
    ]


def to_schema(table: Table, columns: Mapping[str, str]) -> tuple[pd.DataFrame, list[Note]]:
    """One table's columns in the schema's units and words, and then its others."""
    matches = _matches(table, columns)
    position = _id_position(table, matches)
    table, log = data_rows(table, position)
    if not len(table):
        raise InputError("the table has a header and no rows")
    samples = sample_index(table.text(position))
    if squash(table.header[position]) != "sample":
        origin = (
            f"the column {table.header[position]!r}" if table.header[position] else "the row names"
        )
        log.append(Note("assumed", "sample", f"sample ids are read from {origin}"))

    data: dict[str, object] = {}
    for name in (name for name in COLUMNS if name in matches):
        data[name], notes = _read_claims(table, name, matches[name], samples)
        log += notes
    used = {position, *(found[0][0] for found in matches.values())}
    for at, header in enumerate(table.header):
        if at not in used:
            name = header or f"column_{at + 1}"
            while name in COLUMNS or name in data:
                name += "_other"
            data[name] = _other_column(table, at)
    return pd.DataFrame(data, index=samples), [*table.log, *log]


def schema_first(table: pd.DataFrame) -> pd.DataFrame:
    """The table with the schema's columns in their order, and then its others."""
    first = [name for name in COLUMNS if name in table]
    return table[[*first, *(name for name in table if name not in COLUMNS)]]


def complete(data: pd.DataFrame, columns: Mapping[str, str]) -> tuple[pd.DataFrame, list[Note]]:
    """Derive what can be derived, note what cannot be used, and put the schema's columns first."""
    data, log = derive(data, columns)
    for outcome in ("os", "pfs"):
        pair = [f"{outcome}_months", f"{outcome}_event"]
        if (pair[0] in data) != (pair[1] in data):
            given, lacking = pair if pair[0] in data else pair[::-1]
            message = f"cannot be used without {lacking}; name that with --column {lacking}=HEADER"
            log.append(Note("caution", given, message))
    return schema_first(data), log
