"""Read a network's edges, and plain lists of genes."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unbrake.cohort.genes import current_symbols, gene_labels
from unbrake.errors import InputError, count, listing
from unbrake.notes import Note
from unbrake.readers import cells
from unbrake.readers.files import is_path, reading
from unbrake.readers.tables import read_table

_JUDGED_CELLS = 500
_HEADER = re.compile(
    r"(gene|protein|node|interactor|symbol|entrez|source|target|from|to|id|name|x|v)s?"
    r"(symbol|name|id)?[12ab]?|[01ab]?"
)
_MISSING = (*cells.MISSING, "-", "#N/A")


def _is_header(row: Iterable[str]) -> bool:
    return all(_HEADER.fullmatch(cells.squash(name)) for name in row)


def _share_known(texts: np.ndarray, *, numbers: bool) -> float:
    """The share of a column's cells that name a gene by a number, or else by a word."""
    given = [text for text in texts[:_JUDGED_CELLS] if text not in _MISSING]
    pairs = zip(given, current_symbols(given), strict=True)
    known = sum(symbol is not None and cells.is_number(text) == numbers for text, symbol in pairs)
    return known / max(len(given), 1)


def _columns(source: Any) -> list[tuple[str, np.ndarray]]:
    """Each column's first cell and the others, without a column of row numbers."""
    if isinstance(source, pd.DataFrame) and not any(source.index.names):
        source = source.reset_index(drop=True)
    table = read_table(source)
    columns = [(name, table.text(at)) for at, name in enumerate(table.header)]
    name, texts = columns[0]
    if len(columns) > (2 if name else 1) and all(map(str.isdecimal, texts)):
        counting = len(texts) > 1 and (np.diff(texts.astype(float)) == 1).all()
        return columns[1:] if counting or not name else columns
    return columns


def _gene_columns(
    columns: list[tuple[str, np.ndarray]], wanted: int, *, file: bool
) -> pd.DataFrame:
    """The first columns of genes, with the first row unless it is a header.

    Names go before numbers, since a score or a row number can pass for an Entrez id.
    """
    kinds = (
        [column for column in columns if _share_known(column[1], numbers=numbers) > 0.5]
        for numbers in (False, True)
    )
    found = next((kind for kind in kinds if len(kind) >= wanted), columns)[:wanted]
    first, body = [name for name, _ in found], np.column_stack([texts for _, texts in found])
    if file and (
        np.isin(first, body).any() or (any(current_symbols(first)) and not _is_header(first))
    ):
        body = np.vstack([np.array(first, object), body])
    return pd.DataFrame(body, columns=first).mask(np.isin(body, _MISSING))


def read_edges(source: Any) -> tuple[pd.DataFrame, list[Note]]:
    """Pairs of genes, as the categorical columns `a` and `b`, from a file or a DataFrame."""
    if not (is_path(source) or isinstance(source, pd.DataFrame)):
        raise InputError(f"A network is a file or a DataFrame, not {type(source).__name__}.")
    with reading(source, "network"):
        columns = _columns(source)
        if len(columns) == 1:  # spaces between words alone are not taken for a delimiter
            words = pd.Series([columns[0][0], *columns[0][1]]).str.split(n=9, expand=True)
            columns = [(own[0], own.to_numpy()[1:]) for _, own in words.fillna("").items()]
        if len(columns) < 2:
            raise InputError("an edge list needs two columns of genes")
        rows = _gene_columns(columns, 2, file=is_path(source)).dropna(how="all")
        ends = rows.dropna()
        codes, names = pd.factorize(ends.to_numpy().ravel())
        if scores := [name for name in names if re.fullmatch(r"-?\d*\.\d*[1-9]\d*", name)]:
            raise InputError(f"an edge list needs two columns of genes, not {listing(scores, 3)}")
        genes = pd.Categorical(gene_labels(names))
        edges = pd.DataFrame({"a": genes[codes[0::2]], "b": genes[codes[1::2]]})
        if not (edges["a"] != edges["b"]).any():
            raise InputError("no row joins two different genes")
    notes = []
    first_row_left_out = len(rows) <= len(columns[0][1])
    if first_row_left_out and is_path(source) and not _is_header(rows.columns):
        message = f"the first row is taken for a header: {listing(rows.columns)}"
        notes.append(Note("assumed", "network", message))
    if len(columns) > 2:
        message = f"the edges are pairs such as {'–'.join(ends.iloc[0])}, and all count the same"
        notes.append(Note("assumed", "network", f"{message}: further columns are not used"))
    if len(ends) < len(rows):
        message = f"{count(len(rows) - len(ends), 'row')} with one gene only"
        notes.append(Note("dropped", "network", message))
    if strays := [name for name, own in zip(names, current_symbols(names), strict=True) if not own]:
        message = f"not known as human genes, and kept under their own names: {listing(strays)}"
        notes.append(Note("caution", "network", message))
    return edges, notes


def read_gene_list(path: str | Path) -> list[str]:
    """The genes of a file with one on each line, or of a table's first column of genes."""
    with reading(path):
        columns = _columns(path)
        if not len(columns[0][1]):  # a single line
            genes = [gene for name, _ in columns for gene in name.split()]
        else:
            genes = list(_gene_columns(columns, 1, file=True).iloc[:, 0].dropna())
        if not genes:
            raise InputError("it lists no gene")
    return list(dict.fromkeys(gene_labels(genes)))
