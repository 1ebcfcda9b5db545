"""Cell fractions as models, and as a table."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from unbrake.cohort import Cohort
from unbrake.cohort.genes import current_symbols, gene_table
from unbrake.errors import InputError, count, listing
from unbrake.features.quantiseq import CELLS, til10
from unbrake.models.format import Applies, Model
from unbrake.models.registry import catalogue
from unbrake.models.scoring import score_models
from unbrake.models.steps import Cibersort, Linear, Quantiseq
from unbrake.readers.expression import open_source, read_matrix
from unbrake.readers.files import PathLike, reading

SignatureMatrix: TypeAlias = PathLike | pd.DataFrame

_MOST_GENES, _MOST_CELL_TYPES = 5_000, 100
_LARGEST_LOGARITHM = 50


def column_models(
    step: Quantiseq | Cibersort, fields: Sequence[dict[str, Any]], **shared: Any
) -> Iterator[Model]:
    """A model for each column of one step, which the evaluator then computes once for all."""
    for picked, own in zip(np.eye(step.width).tolist(), fields, strict=True):
        steps = (step, Linear(name="score", inputs=(step.name,), weights=tuple(picked)))
        yield Model(direction="none", steps=steps, outputs={"score": "score"}, **shared | own)


def _read_signature(source: SignatureMatrix) -> tuple[pd.DataFrame, list[str]]:
    """Coding genes × cell types, and the ids of the other rows."""
    matrix, _ = read_matrix(open_source(source))
    table = pd.DataFrame(np.asarray(matrix.values, dtype=float).T, matrix.ids, matrix.samples)
    for row, column in np.argwhere(~((table >= 0) & (table <= 1e20)).to_numpy())[:1]:
        raise InputError(
            f"{table.index[row]} has {table.iat[row, column]:g} for {table.columns[column]}. A "
            "signature matrix needs linear expression, with no gaps"
        )
    if table.max(axis=None) < _LARGEST_LOGARITHM:
        raise InputError(
            f"the values end at {table.max(axis=None):.3g}, like logarithms. A signature matrix "
            "needs linear expression"
        )
    symbols = pd.Index(current_symbols(table.index), dtype=object)
    coding = symbols.isin(gene_table().query("coding").index)
    signature = table[coding].groupby(symbols[coding]).sum()
    genes, cells = signature.shape
    if not (2 <= cells <= _MOST_CELL_TYPES and 2 * cells < genes <= _MOST_GENES):
        raise InputError(
            f"it has {count(cells, 'cell type')} and {count(genes, 'human coding gene')}. A "
            f"signature matrix has 2 to {_MOST_CELL_TYPES} cell types, and over twice as many "
            f"marker genes, up to {_MOST_GENES:,}"
        )
    return signature, list(table.index[~coding])


def cibersort_models(source: SignatureMatrix, *, permutations: int = 199) -> list[Model]:
    """A `cibersort_*` model for each cell type of a signature matrix, then `cibersort_p`."""
    with reading(source, "signature_matrix"):
        signature, left_out = _read_signature(source)
        cells = list(map(str, signature.columns))
        signed = (cell.lower().replace("+", " pos ") for cell in cells)
        names = pd.Index([*("_".join(re.findall(r"[^\W_]+", cell)) for cell in signed), "p"])
        if (
            unclear := names.duplicated(keep=False) | (names == "") | (names.str.len() > 200)
        ).any():
            raise InputError(
                "cell types need short names that differ in their letters or digits, and are not "
                f"'p': rename {listing(map(repr, signature.columns[unclear[:-1]]))}"
            )
    step = Cibersort(
        name="fractions",
        genes=tuple(signature.index),
        min_coverage=0.5,
        cells=tuple(cell[:300] for cell in cells),
        signature=signature.to_numpy().tolist(),
        permutations=permutations,
    )
    fields = [
        {"name": f"cibersort_{name}", "title": f"{title} (ν-SVR)"}
        for name, title in zip(names, [*cells, "Permutation p of the fractions"], strict=True)
    ]
    fields[-1]["scale"] = "p, small where the signature matrix fits the sample"
    dropped = f"Rows that are not coding genes are left out: {listing(left_out, 8)}."
    models = column_models(
        step,
        fields,
        formula=f"ν-support vector regression on {len(signature)} genes of your signature matrix.",
        citation="Newman et al., Nat Methods 2015",
        doi="10.1038/nmeth.3337",
        scale="fraction of the matrix's cell types, 0 to 1",
        applies=Applies(assays=("rnaseq", "microarray", "panel", "nanostring")),
        caveats=(dropped,) if left_out else (),
    )
    return list(models)


def quantiseq_models() -> list[Model]:
    """A model for each of quanTIseq's cell types, or a `DownloadError` if TIL10 is out of reach."""
    til10()
    return [catalogue()[f"quantiseq_{cell}"] for cell in CELLS]


def cell_fractions(cohort: Cohort, signature_matrix: SignatureMatrix | None = None) -> pd.DataFrame:
    """Samples × cell types, empty for a sample that cannot be fitted; `score` says why.

    By default these are quanTIseq's fractions of all cells, which sum to 1 with the last column,
    `other`; a `DownloadError` says if TIL10 is out of reach. With a signature matrix of genes ×
    cell types they are ν-SVR's fractions of those types, and the last column is the fit's `p`.
    """
    models = quantiseq_models() if signature_matrix is None else cibersort_models(signature_matrix)
    return score_models(cohort, models).table.rename(columns=lambda name: name.partition("_")[2])
