"""Turn a file or an object into `Expression`: identify its genes and its unit."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unbrake.arrays import Floats
from unbrake.cohort import Expression, Unit
from unbrake.cohort.detection import LARGEST_LOG, detect_unit
from unbrake.cohort.expression import dense
from unbrake.cohort.genes import MIN_UNIVERSE_COVERAGE, current_symbols, exonic_lengths, universe
from unbrake.errors import InputError, count, listing
from unbrake.notes import Kind, Note, affected
from unbrake.parallel import map_blocks
from unbrake.readers import geo
from unbrake.readers.annotated import Annotated, from_anndata, is_anndata, read_h5ad
from unbrake.readers.files import file_format, is_path, locate
from unbrake.readers.folders import is_collection, read_folder
from unbrake.readers.matrix import Matrix, from_data_frame, from_table
from unbrake.readers.orientation import is_counting
from unbrake.readers.parquet import open_parquet_matrix
from unbrake.readers.quantifications import distinct_names, read_quantification, recognise_tool
from unbrake.readers.samples import sample_index
from unbrake.readers.tables import Table, read_frame, read_table
from unbrake.readers.transcripts import are_transcripts, to_genes

_PROBED_SAMPLES = 64
_HUGE = 1e300  # as good as infinite, since sums of such values overflow
_SPAN_RATIO = 3  # the median coding gene spans about six times its exons
_OTHER_SPECIES = re.compile(r"ENS[A-Z]{3}G\d+.*|.*\dRik|H2-[A-Z]\w*|Trp53|Gm\d{3,}|RT1-\w+|Olfr\d+")


def open_source(source: Any) -> Any:
    """An AnnData, or a file that holds a whole object, as that object; anything else as it is."""
    if is_anndata(source):
        return from_anndata(source)
    if not is_path(source) or is_collection(path := locate(source)[0]):
        return source
    if (form := file_format(path)) == "h5ad":
        return read_h5ad(path)
    if form == "parquet" and locate(source)[1] is None:
        return open_parquet_matrix(path)
    frame = read_frame(source)
    return source if frame is None else frame


def _read_file(source: Any, unit: Unit | None) -> Matrix:
    path = locate(source)[0]
    if file_format(path) == "text":
        if tool := recognise_tool(path):
            (sample,) = distinct_names([list(path.absolute().parts[1:])]) or [path.name]
            return read_quantification(path, tool, sample, unit)
        geo.check_has_values(path)
    return from_table(read_table(source, matrix=True))


def read_matrix(
    source: Any, unit: Unit | None = None, tx2gene: dict[str, str] | None = None
) -> tuple[Matrix, list[Path]]:
    """The genes' values in a source that `open_source` gave, and the files of a folder."""
    if isinstance(source, pd.Series):
        source = source.to_frame("sample" if source.name is None else source.name)
    if isinstance(source, pd.DataFrame):
        matrix = from_data_frame(source)
    elif isinstance(source, Annotated):
        matrix = source.matrix
    elif isinstance(source, Table):
        matrix = from_table(source)
    elif not is_path(source):
        raise InputError(f"expected a path, a DataFrame or an AnnData, not {type(source).__name__}")
    elif is_collection(locate(source)[0]):
        return read_folder(locate(source)[0], unit, tx2gene)
    else:
        matrix = _read_file(source, unit)
    if not len(matrix.ids):
        raise InputError("the file has no row with a gene id")
    if are_transcripts(matrix.ids, tx2gene):
        matrix = to_genes(matrix, tx2gene, unit or matrix.unit)
    return matrix, []


def _identify(ids: Sequence[str]) -> tuple[pd.Index, list[Note]]:
    if len(ids) > 10 and is_counting(ids):
        raise InputError(
            f"ids such as {listing(ids, 3)} number the probes or the rows, and name no genes. Use "
            "gene symbols, Ensembl gene ids or Entrez ids"
        )
    symbols = current_symbols(ids)
    unknown = [name for name, symbol in zip(ids, symbols, strict=True) if symbol is None]
    known = len(ids) - len(unknown)
    foreign = [name for name in unknown if _OTHER_SPECIES.fullmatch(name)]
    if (
        foreign
        and (len(foreign) > 0.01 * known or not any(n.startswith("HLA") for n in ids))
        and sum(name.isupper() for name, s in zip(ids, symbols, strict=True) if s) <= known / 2
    ):
        raise InputError(f"ids such as {listing(foreign, 3)} are not of human genes")
    if known < min(0.2 * len(ids), 500):
        raise InputError(
            f"only {known:,} of {len(ids):,} ids are human genes; the others are like "
            f"{listing(unknown, 3)}. Use human gene symbols, Ensembl gene ids or Entrez ids, not "
            "probes"
        )
    genes = pd.Index([s or name for name, s in zip(ids, symbols, strict=True)], dtype=object)
    changed = [f"{name} → {s}" for name, s in zip(ids, symbols, strict=True) if s and s != name]
    repeated = genes[genes.duplicated() & pd.notna(symbols)].unique()
    notes: list[tuple[Kind, Sequence[str], str, str]] = [
        ("converted", changed, "id", "given current symbols"),
        ("converted", repeated, "gene", "summed over several rows"),
        ("dropped", unknown, "id", "unknown or ambiguous, and left out of the biomarkers"),
    ]
    return genes, [
        Note(kind, "genes", f"{count(len(names), noun)} {fate}: {listing(names, 3)}")
        for kind, names, noun, fate in notes
        if len(names)
    ]


def _detect(expression: Expression, nanostring: bool) -> Unit:
    """Judge by the coding universe, so that other rows cannot change the verdict."""
    rows = np.unique(np.linspace(0, len(expression.samples) - 1, _PROBED_SAMPLES).astype(int))
    coding = expression.genes.isin(universe())
    values = dense(expression.values[rows])
    for row, column in np.argwhere((values > _HUGE) | (values < -_HUGE))[:1]:
        raise InputError(
            f"sample {expression.samples[rows[row]]} has {values[row, column]:g} for "
            f"{expression.genes[column]}. Take logarithms with a pseudocount, as in log2(x + 1)"
        )
    values = values.compress(coding, axis=1) if coding.any() else values
    return detect_unit(values, nanostring=nanostring)


def _own_lengths(lengths: Floats | None, genes: pd.Index) -> tuple[Floats | None, list[Note]]:
    """The file's lengths, unless they are the genes' spans, introns and all."""
    if lengths is None:
        return None, []
    lengths = np.where((lengths > 0) & (lengths < np.inf), lengths, np.nan)
    ratios = (lengths / exonic_lengths(genes))[genes.isin(universe())]
    ratios = ratios[~np.isnan(ratios)]
    if ratios.size and np.median(ratios) < _SPAN_RATIO:
        return lengths, []
    message = "the file's lengths are missing or span the introns, so they are not used"
    return None, [Note("dropped", "genes", message)]


def _check_range(expression: Expression) -> None:
    """Refuse values that the unit cannot have."""
    unit = expression.unit

    def extremes(rows: slice) -> np.ndarray:
        block = dense(expression.values[rows])
        return np.column_stack([np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)])

    low, high = np.concatenate(map_blocks(extremes, *expression.values.shape)).T
    floor, ceiling = -_HUGE if unit.quantity == "zscore" else 0.0, _HUGE
    if unit.logarithm:
        limits = unit.from_linear(
            np.array([0.0 if unit.offset else 1e-300, 2.0 ** (LARGEST_LOG + 9)])
        )
        floor, ceiling = limits[0] - 0.01, limits[1]
    for row in np.flatnonzero((low < floor) | (high > ceiling))[:1]:
        values = dense(expression.values[row : row + 1])[0]
        column = int(np.argmax((values < floor) | (values > ceiling)))
        raise InputError(
            f"sample {expression.samples[row]} has {values[column]:g} for "
            f"{expression.genes[column]}, which is impossible in {unit}. Check the value and --unit"
        )
    wide = (expression.assay == "rnaseq").to_numpy() & ~expression.library.empty
    if unit.logarithm is None and not unit.needs_lengths:
        for row in np.flatnonzero(wide & (high <= LARGEST_LOG))[:1]:
            raise InputError(
                f"sample {expression.samples[row]} never passes {high[row]:.3g}, so it holds "
                f"logarithms and not {unit}. Check --unit, as in 'log2({unit}+1)'"
            )


def _unit_notes(expression: Expression, detected: bool) -> list[Note]:
    unit, samples = expression.unit, expression.samples
    wide, panel = ((expression.assay == name).to_numpy() for name in ("rnaseq", "panel"))
    notes = []
    if detected:
        message = f"the values were recognised as {unit}"
        if panel.all() and not unit.needs_lengths:
            message = message.replace("tpm", "x") + "; a panel does not show what x counts"
            message = message if unit.logarithm else "the values were recognised as linear"
        elif unit.quantity == "tpm":
            message += "; if they are counts per million, say so with --unit"
        notes.append(Note("assumed", "unit", message))
    if wide.any():
        source = "the embedded" if expression.lengths is None else "the file's"
        lengths = f"divided by {source} exonic lengths and " if unit.needs_lengths else ""
        message = f"{unit} {lengths}rescaled to a million over the coding universe"
        notes.append(Note("converted", "unit", message, affected(samples, wide)))
    if panel.any() and not unit.needs_lengths:
        message = (
            f"under {MIN_UNIVERSE_COVERAGE:.0%} of the coding universe is measured, so this is a "
            "panel: it keeps its own scale, and its scores compare only with each other"
        )
        notes.append(Note("caution", "unit", message, affected(samples, panel)))
    return notes


def to_expression(
    matrix: Matrix, unit: str | Unit | None, *, nanostring: bool = False
) -> tuple[Expression, list[Note]]:
    """Identify a matrix's genes, and recognise or check its unit.

    With `nanostring`, the sample table has said that this is the assay.
    """
    genes, notes = _identify(matrix.ids)
    lengths, unused = _own_lengths(matrix.lengths, genes)
    samples = sample_index(matrix.samples)
    expression = Expression(matrix.values, samples, genes, Unit("tpm"), lengths)
    stated = Unit.parse(unit) if isinstance(unit, str) else unit or matrix.unit
    expression = replace(expression, unit=stated or _detect(expression, nanostring))
    _check_range(expression)
    notes += unused if expression.unit.needs_lengths else []
    return expression, [*matrix.log, *notes, *_unit_notes(expression, stated is None)]
