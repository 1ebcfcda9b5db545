"""Expression values as they were read, and the scale that scores are computed on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from unbrake.arrays import Flags, Floats, Integers, joined
from unbrake.cohort.genes import MIN_UNIVERSE_COVERAGE, exonic_lengths, universe
from unbrake.cohort.units import Unit
from unbrake.parallel import map_blocks

Assay = Literal["rnaseq", "microarray", "panel", "nanostring", "zscore"]
Rows = slice | Integers

# Less than this is the rounding left by undoing a logarithm, and must tie with zero.
_SMALLEST_TPM = 1e-6
# So few genes can all be zero in a sound sample.
_FEW_GENES = 10
# Depth is judged by the genes that are detected, which TPM shows as well as counts do. Sound
# tumours have near 90% of the coding genes above this TPM, and 60,000 reads give about half.
_DETECTED_TPM = 0.01
_FEWEST_DETECTED = 0.5
TOO_SHALLOW = (
    f"the library is too shallow to score: under {_FEWEST_DETECTED:.0%} of the coding genes are "
    "detected"
)


class Selection(NamedTuple):
    """Where some genes are among the columns."""

    columns: Integers  # each gene's first column, then any further ones
    absent: Flags  # the genes that have none
    repeats: Integers  # the gene of each further column


class Library(NamedTuple):
    """What each sample measured."""

    coverage: Floats  # the share of the coding universe
    total: Floats  # the sum over it
    empty: Flags  # all its genes have one value
    detected: Floats  # the share of its measured coding genes that it expresses


def dense(values: Any) -> Floats:
    """A block of a dense, sparse or on-disk matrix as floats."""
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values, dtype=float)


@dataclass(frozen=True, eq=False, repr=False)
class Expression:
    """A samples × columns matrix, dense, sparse or on disk, in the unit that it came in.

    `genes` labels each column with its current symbol, or with its own id if it has none; a
    label may repeat. `lengths` are the file's own, if it had any. NaN means not measured.
    """

    values: Any
    samples: pd.Index
    genes: pd.Index
    unit: Unit
    lengths: Floats | None = None

    def __repr__(self) -> str:
        size = f"{len(self.samples):,} × {len(self.genes):,}"
        return f"<Expression in {self.unit}, {size} samples by genes; see to_frame()>"

    def subset(self, rows: Integers) -> "Expression":
        if np.array_equal(rows, np.arange(len(self.samples))):
            return self  # spares a copy, and keeps what was measured of the samples
        return replace(self, values=self.values[rows], samples=self.samples[rows])

    def select(self, genes: Sequence[str] | pd.Index) -> Selection:
        """Locate distinct genes once, to read them block by block."""
        wanted = pd.Index(genes, dtype=object)
        gene_of = wanted.get_indexer(self.genes)
        repeated = self.genes.duplicated()
        first = np.flatnonzero((gene_of >= 0) & ~repeated)
        further = np.flatnonzero((gene_of >= 0) & repeated)
        columns = np.full(len(wanted), -1)
        columns[gene_of[first]] = first
        return Selection(np.append(columns.clip(0), further), columns < 0, gene_of[further])

    def _summed(self, linear: Floats, selection: Selection) -> Floats:
        genes, further = np.split(linear, [len(selection.absent)], axis=1)
        rows, columns = np.nonzero(~np.isnan(further))
        cells = rows, selection.repeats[columns]
        genes[cells] = np.nan_to_num(genes[cells], posinf=np.inf)  # one measured row is enough
        np.add.at(genes, cells, further[rows, columns])
        genes[:, selection.absent] = np.nan
        return genes

    def as_read(self, selection: Selection, rows: Rows) -> Floats:
        """Values in the file's own unit. A gene's rows are summed on the linear scale."""
        block = dense(self.values[rows]).take(selection.columns, axis=1)
        values = block[:, : len(selection.absent)].copy()
        if selection.repeats.size:
            summed = self._summed(self.unit.to_linear(block), selection)[:, selection.repeats]
            values[:, selection.repeats] = self.unit.from_linear(summed)
        values[:, selection.absent] = np.nan
        return values

    @cached_property
    def _lengths(self) -> Floats:
        return exonic_lengths(self.genes) if self.lengths is None else self.lengths

    def _unscaled(self, selection: Selection, rows: Rows) -> Floats:
        block = self.unit.to_linear(dense(self.values[rows]).take(selection.columns, axis=1))
        if self.unit.needs_lengths:
            block /= self._lengths[selection.columns]
        return self._summed(block, selection)

    @cached_property
    def library(self) -> Library:
        coding = self.select(universe())

        def measure(rows: slice) -> Library:
            block = self._unscaled(coding, rows)
            measured = ~np.isnan(block)
            flat = np.fmax.reduce(block, axis=1) == np.fmin.reduce(block, axis=1)
            genes, total = measured.sum(axis=1), block.sum(axis=1, where=measured)
            detected = (block > total[:, None] * (_DETECTED_TPM / 1e6)).sum(axis=1)
            empty = flat & (genes > _FEW_GENES)
            return Library(genes / block.shape[1], total, empty, detected / genes.clip(1))

        return Library(*joined(map_blocks(measure, *self.values.shape)))

    @cached_property
    def assay(self) -> pd.Series:
        """The kind of measurement of each sample."""
        if self.unit.sequenced:
            wide = self.library.coverage >= MIN_UNIVERSE_COVERAGE
            return pd.Series(np.where(wide, "rnaseq", "panel"), self.samples, object)
        name = "microarray" if self.unit.quantity == "intensity" else self.unit.quantity
        return pd.Series(name, self.samples, object)

    @cached_property
    def problems(self) -> dict[str, Flags]:
        """Why samples cannot be scored at all, with the samples that each reason applies to."""
        partial = (self.assay == "panel").to_numpy() & self.unit.needs_lengths
        shallow = (self.assay == "rnaseq").to_numpy() & (self.library.detected < _FEWEST_DETECTED)
        return {
            "every expression value is zero, or the same": self.library.empty,
            f"read counts of under {MIN_UNIVERSE_COVERAGE:.0%} of the coding genes cannot be "
            "turned into TPM": partial,
            TOO_SHALLOW: shallow,
        }

    @cached_property
    def usable(self) -> Flags:
        """The samples that have none of the `problems`."""
        return ~np.logical_or.reduce(list(self.problems.values()))

    @cached_property
    def _factors(self) -> Floats:
        factors = np.ones(len(self.samples))
        rescaled = (self.assay == "rnaseq").to_numpy() & self.usable
        factors[rescaled] = 1e6 / self.library.total[rescaled]
        factors[~self.usable] = np.nan
        return factors

    def prepare(self) -> None:
        """Make the one pass over the samples that `abundance` needs, before threads share it."""
        _ = self._factors

    def abundance(self, selection: Selection, rows: Rows) -> Floats:
        """Linear values to score: TPM over the coding universe, or another assay's own scale."""
        block = self._unscaled(selection, rows) * self._factors[rows, None]
        if self.unit.sequenced:
            block[block < _SMALLEST_TPM] = 0
        return block

    def to_frame(
        self, genes: Sequence[str] | None = None, *, scale: Literal["read", "linear"] = "read"
    ) -> pd.DataFrame:
        """Samples × genes: in the unit that was read, or as the linear values that are scored."""
        names = self.genes.unique() if genes is None else pd.Index(genes)
        derive = self.as_read if scale == "read" else self.abundance
        selection = self.select(names)
        if scale == "linear":
            self.prepare()
        values = np.empty((len(self.samples), len(names)))
        map_blocks(
            lambda rows: np.copyto(values[rows], derive(selection, rows)), *self.values.shape
        )
        return pd.DataFrame(values, self.samples, names, copy=False)
