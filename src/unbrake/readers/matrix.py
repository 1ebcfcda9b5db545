"""Find the genes, the samples and the values in a table or an object."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy  # its submodules load on first use

from unbrake.arrays import Flags, Floats
from unbrake.cohort import Unit
from unbrake.cohort.genes import current_symbols
from unbrake.errors import InputError, count, listing
from unbrake.notes import Note
from unbrake.readers import headers, long_form
from unbrake.readers.cells import TOTALS, is_number, is_remark, squash, to_numbers
from unbrake.readers.grid import Block, Table, as_index, from_frame
from unbrake.readers.limits import check_shape
from unbrake.readers.orientation import (
    ID_COLUMNS,
    gene_column,
    gene_evidence,
    genes_in_columns,
    holds_words,
    labels,
    names_genes,
    opens_with_a_gene,
    parsed_span,
    sample_column,
)
from unbrake.readers.parquet import UnreadNumbers
from unbrake.stats.slabs import is_sparse_frame, row_slabs

_LENGTH = re.compile(r"(gene|(total)?exon(ic)?)?length(bp|kb)?")
_ANNOTATION = re.compile(
    r"(gene)?(description|(bio)?type|chr(om(osome)?)?|start|end|strand)|transcriptids?|cytoband"
    rf"|effectivelength|locusid|accession|codeclass|{_LENGTH.pattern}"
)
_SUMMARY = re.compile(
    rf"{TOTALS}|N_(unmapped|multimapping|noFeature|ambiguous)"
    r"|(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)",
    re.IGNORECASE,
)
_MEASURES = {"tpm", "fpkm", "rpkm", "cpm", "count", "counts", "numreads", "coverage"}


@dataclass(frozen=True)
class Matrix:
    """Samples × genes, under the ids that the source gave. Some formats state the `unit`."""

    values: Any
    samples: Sequence[str]
    ids: Sequence[str]
    lengths: Floats | None = None
    log: tuple[Note, ...] = ()
    unit: Unit | None = None


def column_numbers(table: Table, position: int, names: Sequence[str]) -> Floats:
    """A column as numbers. `names` are the rows', for the error about a cell."""
    return to_numbers(
        table.columns[position],
        table.decimal,
        lambda at: f"column {table.header[position]!r}, row {names[at]!r}",
    )


def _numbers(table: Table, positions: Sequence[int], names: Sequence[str]) -> Floats:
    """Columns of a table, as rows × positions. Those of a block are not copied."""
    span = parsed_span(table)
    if isinstance(table.columns, Block) and positions[0] in span and positions[-1] in span:
        return table.columns.numbers[:, as_index(np.array(positions) - span.start)]
    values = np.empty((len(positions), len(table)))
    for row, position in zip(values, positions, strict=True):
        row[:] = column_numbers(table, position, names)
    return values.T


def _by_sample(values: Floats | UnreadNumbers) -> Any:
    """Samples × genes, with each sample's values side by side, as scoring reads them."""
    if isinstance(values, UnreadNumbers):
        return values.to_disk()
    return values if values.strides[1] == values.itemsize else np.ascontiguousarray(values)


def _summaries(names: Sequence[str]) -> Flags:
    found = pc.match_substring_regex(
        pa.array(names, pa.string()), f"^({_SUMMARY.pattern})$", ignore_case=True
    )
    return np.asarray(found, dtype=bool)


def _summary_note(names: Iterable[str]) -> Note:
    return Note("dropped", "expression", f"summary rows and footnotes: {listing(names)}")


def without_summaries(matrix: Matrix) -> Matrix:
    """Leave out the ids that count unassigned reads."""
    if not (found := _summaries(matrix.ids)).any():
        return matrix
    ids = np.array(matrix.ids, dtype=object)
    log = (*matrix.log, _summary_note(ids[found]))
    return replace(matrix, values=matrix.values[:, ~found], ids=ids[~found].tolist(), log=log)


def _data_rows(table: Table, position: int, by_column: bool) -> tuple[Table, list[Note]]:
    """Leave out empty rows, repeats of the header, footnotes, summaries, and genes with no id."""
    names = table.text(position)
    span = parsed_span(table)
    others = [at for at in range(len(table.header)) if at != position and at not in span]
    valued = np.zeros(len(table), bool)
    for at in [*span[-1:], *others[::-1]]:
        if valued.all():
            break
        valued |= table.has_value(at)
    remarks, nameless = ~valued, names == ""
    remarks[~valued] = [is_remark(name) for name in names[~valued]]
    if isinstance(table.columns, Block) and (unclear := remarks | (nameless & ~valued)).any():
        numbers = table.columns.numbers[unclear]
        unread = isinstance(numbers, UnreadNumbers)
        valued[unclear] = numbers.has_number() if unread else ~np.isnan(numbers).all(axis=1)
    summaries, footnotes = _summaries(names.tolist()), remarks & ~valued
    kept = ~(summaries | footnotes | nameless | (names == table.header[position]))
    if by_column:
        kept |= nameless & valued  # a sample with no id is refused later
    log = []
    if (summaries | footnotes).any():
        log.append(_summary_note(names[summaries | footnotes]))
    if lost := int(np.count_nonzero(nameless & valued & ~kept)):
        log.append(Note("dropped", "genes", f"{count(lost, 'row')} with no id"))
    return table.rows(kept), log


def _check_header(table: Table) -> None:
    if len(table.header) < 2 or not len(table):
        raise InputError(
            f"found {count(len(table), 'row')} under the header {listing(table.header)!r}, but an "
            "expression table needs ids and at least one row and one column of values"
        )
    first, *others = table.header[:50]
    if all(map(is_number, others)) and current_symbols([first])[0] and not headers.recognise(first):
        raise InputError(
            f"the first row is the gene {first} and its values. Add a header that names the samples"
        )


def _from_long(
    table: Table, genes: list[str], annotations: list[int], columns: list[int], log: list[Note]
) -> Matrix | None:
    """The matrix of a table that has a row for each sample and gene; None for any other."""
    named = [at for at, h in enumerate(table.header[:ID_COLUMNS]) if headers.names_samples(h)]
    at = long_form.sample_column(table, genes, named)
    at = long_form.sample_column(table, genes, annotations) if at is None else at
    if at is None:
        return None
    measures = [position for position in columns if position != at]
    if len(measures) != 1:
        raise InputError(
            f"the genes repeat for each value of {table.header[at]!r}, so keep one column of "
            f"values, not {listing(table.header[position] for position in measures) or 'none'}"
        )
    values = column_numbers(table, measures[0], genes)
    note = Note("converted", "expression", f"the column {table.header[at]!r} names the samples")
    wide = long_form.widen(table.text(at).tolist(), genes, values)
    return Matrix(*wide, log=(*table.log, *log, note))


def _describes_genes(header: str) -> bool:
    return names_genes(header) or _ANNOTATION.fullmatch(squash(header)) is not None


def _annotations(table: Table, ids: int, by_column: bool) -> list[int]:
    """The columns that hold no expression. Those before an early column of `ids` are among them."""
    parsed = parsed_span(table)
    early = ids < min(20, len(table.header) - 1) and not (by_column and opens_with_a_gene(table))
    leading = max(table.labels, ids if early else 0)
    return [
        at
        for at, header in enumerate(table.header)
        if at < leading
        or (not by_column and _describes_genes(header))
        or _SUMMARY.fullmatch(header)
        or (at not in parsed and holds_words(table, at))
    ]


def from_table(table: Table) -> Matrix:
    """A table with genes in its rows or in its columns."""
    _check_header(table)
    position, in_rows = gene_column(table)
    by_column = genes_in_columns(table.header, in_rows, len(table))
    position = sample_column(table) if by_column else position
    table, log = _data_rows(table, position, by_column)
    names = table.text(position).tolist()
    if not names:
        raise InputError(f"no row has an id in the column {table.header[position]!r}")

    annotations = _annotations(table, position, by_column)
    skipped = {position, *annotations}
    columns = [at for at in range(len(table.header)) if at not in skipped]
    if not columns:
        raise InputError(f"none of the columns {listing(table.header)} holds numbers")
    if not by_column and (stacked := _from_long(table, names, annotations, columns, log)):
        return stacked
    if others := [table.header[at] for at in annotations if at != position]:
        message = f"columns that hold no expression: {listing(others)}"
        log.append(Note("dropped", "expression", message))
    given, notes = [table.header[at] for at in columns], (*table.log, *log)
    if not by_column and len(_MEASURES.intersection(map(squash, given))) > 1:
        raise InputError(
            f"the columns {listing(given)} are measures of one sample, not samples. Keep one"
        )
    values = _numbers(table, columns, names)
    if by_column:
        return Matrix(_by_sample(values), names, given, log=notes)
    own = [at for at in annotations if _LENGTH.fullmatch(squash(table.header[at]))]
    lengths = column_numbers(table, own[0], names) if own else None
    return Matrix(_by_sample(values.T), given, names, lengths, notes)


def from_data_frame(frame: pd.DataFrame) -> Matrix:
    """A DataFrame in either orientation. One that holds only numbers is not copied."""
    check_shape(*frame.shape, sparse=(is_sparse := is_sparse_frame(frame)))
    plain = all(isinstance(kind, np.dtype) and kind.kind in "fiu" for kind in set(frame.dtypes))

    def values(*, transposed: bool) -> Any:
        array = scipy.sparse.vstack(list(row_slabs(frame))) if is_sparse else frame.to_numpy()
        array = array.T if transposed else array
        return array.tocsr() if is_sparse else array

    if (plain or is_sparse) and frame.index.nlevels == 1 and not frame.empty:
        rows, columns = labels(frame.index), labels(frame.columns)
        if not any(map(_SUMMARY.fullmatch, [*rows[:5], *rows[-5:], *columns[-5:]])):
            if genes_in_columns(columns, gene_evidence(rows), len(rows)):
                if not headers.names_samples(columns[0]):
                    return Matrix(values(transposed=False), rows, columns)
            elif not isinstance(frame.index, pd.RangeIndex) and not any(
                map(_describes_genes, columns)
            ):
                return Matrix(values(transposed=True), columns, rows)
    return from_table(from_frame(frame, matrix=True))
