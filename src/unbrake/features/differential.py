"""Differential expression between two groups of a cohort's samples."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from unbrake.arrays import Floats
from unbrake.cohort import Cohort
from unbrake.cohort.expression import Expression, Rows, Selection
from unbrake.errors import InputError, count, listing, unknown
from unbrake.features.contrast import SUBJECT, Contrast, Pairing, design_contrast
from unbrake.notes import Note, Noted
from unbrake.parallel import map_blocks

Method = Literal["deseq2", "moderated_t"]

# Undoing the logarithm of whole counts leaves less than this.
_ROUNDING = 1e-3


@dataclass(frozen=True, eq=False)
class Comparison(Noted):
    """`table` has a row for each gene: `mean`, `log2_fold_change` (cases over the reference),
    `standard_error`, `statistic`, `p` and `q`. `cases` and `references` count patients.
    """

    table: pd.DataFrame
    method: Method
    paired: bool
    cases: int
    references: int
    log: tuple[Note, ...] = ()


def ranking(table: pd.DataFrame) -> pd.Series:
    """What GSEA ranks by: the statistic of the genes that have an adjusted p-value."""
    return table["statistic"][table["q"].notna()]


class _Scale(NamedTuple):
    """A way to `read` some genes of some samples, so that no copy of the whole matrix is needed."""

    name: str
    read: Callable[[Selection, Rows], Floats]


def _linear(expression: Expression, genes: Selection, rows: Rows) -> Floats:
    return expression.unit.to_linear(expression.as_read(genes, rows))


def _log2_scale(expression: Expression, rows: Rows) -> _Scale:
    """The values that the t-test takes of these samples."""
    unit, assays = expression.unit, expression.assay.iloc[rows]

    def plus_one(name: str, linear: Callable[[Selection, Rows], Floats]) -> _Scale:
        return _Scale(f"log2({name}+1)", lambda *which: np.log2(linear(*which).clip(0) + 1))

    if unit.sequenced:
        if unit.needs_lengths and (assays == "panel").any():
            return plus_one("cpm", partial(_linear, expression))
        expression.prepare()
        return plus_one(
            "tpm" if (assays == "rnaseq").all() else unit.quantity, expression.abundance
        )
    if unit.quantity == "zscore":
        return _Scale("z-scores, so a fold change is a difference in SD", expression.as_read)
    if unit.quantity == "intensity" and unit.logarithm:
        # These may be ratios around 1, which adding 1 would distort.
        factor = math.log2({"log2": 2.0, "log10": 10.0, "ln": math.e}[unit.logarithm])
        return _Scale("log2(intensity)", lambda *which: expression.as_read(*which) * factor)
    return plus_one(unit.quantity, partial(_linear, expression))


def _in_blocks(
    expression: Expression, genes: pd.Index, height: int, read: Callable[[Selection, slice], Floats]
) -> pd.DataFrame:
    values, selection = np.empty((height, len(genes))), expression.select(genes)
    width = len(expression.genes)
    map_blocks(lambda rows: np.copyto(values[rows], read(selection, rows)), height, width)
    return pd.DataFrame(values, columns=genes, copy=False)


def log2_values(expression: Expression, samples: pd.Index, genes: pd.Index) -> pd.DataFrame:
    """Samples × genes, on the scale that the t-test takes."""
    rows = expression.samples.get_indexer(samples)
    read = _log2_scale(expression, rows).read
    frame = _in_blocks(expression, genes, len(rows), lambda own, block: read(own, rows[block]))
    frame.index = samples
    return frame


def _pooled(
    expression: Expression, contrast: Contrast, read: Callable[[Selection, Rows], Floats], how: str
) -> pd.DataFrame:
    """Observations × genes: the `sum` or `mean` of each one's samples. A gap spoils a sum."""
    rows = expression.samples.get_indexer(contrast.observation.index)
    observation = contrast.observation.to_numpy()

    def pool(genes: Selection, block: slice) -> Floats:
        own = (block.start <= observation) & (observation < block.stop)
        values, marks = read(genes, rows[own]), observation[own] - block.start
        totals, known = np.zeros((2, block.stop - block.start, values.shape[1]))
        for mark, sample in zip(marks, values, strict=True):
            totals[mark] += sample if how == "sum" else np.where(np.isnan(sample), 0, sample)
            known[mark] += ~np.isnan(sample)
        return totals if how == "sum" else totals / np.where(known > 0, known, np.nan)

    return _in_blocks(expression, expression.genes.unique(), len(contrast.design), pool)


def _test_counts(expression: Expression, contrast: Contrast) -> tuple[pd.DataFrame, list[Note]]:
    from unbrake.stats.deseq import wald_test

    fractional = np.zeros(expression.genes.nunique(), bool)

    def whole_counts(genes: Selection, rows: Rows) -> Floats:
        counts = _linear(expression, genes, rows)
        fractional[(np.abs(counts.round() - counts) > _ROUNDING).any(axis=0)] = True
        return counts.round()

    counts, notes = _pooled(expression, contrast, whole_counts, "sum"), []
    genes, complete = counts.columns, counts.notna().all().to_numpy()
    if lacking := int((~complete).sum()):
        message = f"not tested for lack of a count in some sample: {count(lacking, 'gene')}"
        notes.append(Note("not_computed", SUBJECT, message))
        counts = counts.loc[:, complete]
    if fractional[complete].any():
        notes.append(Note("converted", SUBJECT, "fractional counts were rounded"))
    if not counts.to_numpy().any():
        raise InputError("No gene has a count in every sample, and reads in some.")
    return wald_test(counts, contrast.design).reindex(genes).rename_axis("gene"), notes


def _test_levels(expression: Expression, contrast: Contrast) -> tuple[pd.DataFrame, list[Note]]:
    from unbrake.stats.moderated_t import moderated_t_test

    scale = _log2_scale(expression, expression.samples.get_indexer(contrast.observation.index))
    values = _pooled(expression, contrast, scale.read, "mean")
    table = moderated_t_test(values, contrast.design, trend=expression.unit.quantity != "zscore")
    return table, [Note("converted", SUBJECT, f"a moderated t-test was run on {scale.name}")]


def compare_groups(
    cohort: Cohort,
    labels: pd.Series,
    *,
    covariates: Sequence[str] = (),
    pairing: Pairing = "auto",
    method: Method | None = None,
) -> Comparison:
    """Test every gene: by DESeq2 on read counts, and by a moderated t-test on any other unit.

    Nothing is learnt from a sample without a label, so a fold's labels keep the others out.

    Args:
        cohort: The samples, with expression.
        labels: By sample: 1 for a case, 0 for the reference; missing or absent for neither. Each
            group must be of one time point.
        covariates: Columns of the sample table to adjust for.
        pairing: `paired` compares within the patients who are in both groups, `unpaired` compares
            the others, and `auto` takes whichever keeps more patients. `ignored` counts such a
            patient twice.
        method: Overrides the choice by unit.
    """
    if method is not None and method not in get_args(Method):
        raise unknown("method", method, get_args(Method))
    stated = labels.dropna()
    if len(other := stated[~stated.isin([0, 1])]):
        raise InputError(f"Labels must be 1 or 0, not {listing(other.unique())}.")
    if (expression := cohort.expression) is None:
        raise InputError("Differential expression needs a cohort with expression.")
    if len(absent := stated.index.difference(cohort.samples.index)):
        raise InputError(f"The cohort has no sample {listing(absent)}.")
    contrast = design_contrast(cohort, stated == 1, covariates, pairing)
    counted = expression.unit.quantity == "counts"
    method = method or ("deseq2" if counted else "moderated_t")
    if method == "deseq2" and not counted:
        raise InputError(f"DESeq2 needs read counts, and the expression is in {expression.unit}.")
    table, notes = (_test_counts if method == "deseq2" else _test_levels)(expression, contrast)
    cases = int(contrast.design[:, -1].sum())
    return Comparison(
        table,
        method,
        contrast.paired,
        cases,
        len(contrast.design) - cases,
        (*contrast.log, *notes),
    )
