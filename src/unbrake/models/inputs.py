"""What a cohort offers to the steps that read it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from unbrake.arrays import Flags, Floats
from unbrake.cohort import Cohort
from unbrake.cohort.genes import CODING, Universe, gene_labels
from unbrake.errors import DownloadError
from unbrake.features.expression import GeneSet, Ranking, log_scale, measure
from unbrake.features.quantiseq import til10

Scale = Literal["linear", "log", "sample_z"]


class Inputs:
    """A cohort's genes, gene sets and columns, measured once for all the models of a run.

    Every array has a row for each sample of the cohort, and NaN where it has no value. The scale
    `sample_z` needs `moments`, which take a pass over all the coding genes.
    """

    def __init__(
        self,
        cohort: Cohort,
        genes: Iterable[str],
        sets: Mapping[Ranking, Sequence[GeneSet]],
        *,
        moments: bool = False,
    ) -> None:
        self.cohort = cohort
        self.size = len(cohort)
        self._measurements = None
        if cohort.expression is None:
            return
        genes = list(genes)
        names = list({*genes, *(gene for group in sets.values() for s in group for gene in s)})
        # A stored model keeps working when its genes are renamed.
        self._symbol = dict(zip(names, gene_labels(names), strict=True))
        current = {ranking: [self._current(s) for s in group] for ranking, group in sets.items()}
        if names:
            self._measurements = measure(
                cohort.expression, self._current(genes), current, moments=moments
            )
        self._rows = cohort.samples.index.get_indexer(cohort.expression.samples)

    @cached_property
    def assay(self) -> np.ndarray:
        return np.asarray(self.cohort.assay, dtype=str)

    def _current(self, genes: Iterable[str]) -> GeneSet:
        return tuple(self._symbol[gene] for gene in genes)

    def _absent(self, width: int) -> Floats:
        return np.broadcast_to(np.nan, (self.size, width))

    def _aligned(self, values: np.ndarray, fill: float = np.nan) -> np.ndarray:
        full = np.full((self.size, *values.shape[1:]), fill, dtype=values.dtype)
        full[self._rows] = values
        return full

    def genes(self, genes: Sequence[str], scale: Scale) -> Floats:
        found, expression = self._measurements, self.cohort.expression
        if found is None or expression is None:
            return self._absent(len(genes))
        values = found.abundance[:, found.genes.get_indexer(self._current(genes))]
        if scale != "linear":
            values = log_scale(values, expression)
        if scale == "sample_z":
            mean, sd = np.hsplit(found.log_moments, 2)
            values = (values - mean) / sd
        return self._aligned(values)

    def measured(self, genes: Sequence[str]) -> Flags:
        found = self._measurements
        if found is None:
            return np.broadcast_to(False, (self.size, len(genes)))
        return self._aligned(
            found.measured[:, found.listed.get_indexer(self._current(genes))], False
        )

    def enrichment(
        self, sets: Sequence[GeneSet], ranking: Ranking
    ) -> tuple[Floats, Floats, Floats]:
        """Each set's ES, the share of its genes that were ranked, and the number ranked in all."""
        if self._measurements is None:
            return self._absent(len(sets)), self._absent(len(sets)), self._absent(1)
        found, places = self._measurements.rankings[ranking], self._measurements.places[ranking]
        current = [self._current(genes) for genes in sets]
        columns = [places[genes] for genes in current]
        share = found.members[:, columns] / [len(set(genes)) for genes in current]
        scores, ranked = found.scores[:, columns], found.genes[:, None]
        return self._aligned(scores), self._aligned(share), self._aligned(ranked)

    def coverage(self, name: Universe) -> Floats:
        """The share of a universe that each sample measured."""
        if self._measurements is None or self.cohort.expression is None:
            return self._absent(1)[:, 0]
        if name == CODING:
            return self._aligned(self.cohort.expression.library.coverage)
        return self._aligned(self._measurements.rankings[name].coverage)

    @cached_property
    def _til10(self) -> pd.DataFrame | DownloadError:
        try:
            return til10()
        except DownloadError as error:
            return error

    def til10(self, genes: Sequence[str]) -> Floats:
        """These genes' rows of quanTIseq's signature. A run tries its download only once."""
        if isinstance(self._til10, DownloadError):
            raise self._til10
        return np.asarray(self._til10.reindex(self._current(genes)))

    def column(self, name: str, levels: Sequence[str] | None) -> Floats:
        """A column as numbers, or as one indicator a level."""
        column = self.cohort.column(name)
        if levels is None:
            return np.asarray(pd.to_numeric(column, errors="coerce"), dtype=float)[:, None]
        level = pd.Index(levels).get_indexer(column)
        return np.where(
            column.isna().to_numpy()[:, None], np.nan, level[:, None] == range(len(levels))
        )
