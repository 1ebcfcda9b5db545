"""Steps that read genes, gene sets and columns."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from unbrake.arrays import Floats
from unbrake.cohort.expression import Assay
from unbrake.cohort.genes import CODING, Universe
from unbrake.features.expression import GeneSet, Ranking
from unbrake.models.inputs import Inputs, Scale
from unbrake.models.steps.base import Name, Names, Share, Source, covers


class Gene(Source):
    """The values of genes: linear, log2(x + 1), or that as a z-score within the sample.

    With `assays`, a sample of another assay has none.
    """

    kind: Literal["gene"] = "gene"
    genes: Names
    scale: Scale = "log"
    assays: tuple[Assay, ...] | None = None

    @property
    def width(self) -> int:
        return len(self.genes)

    def read(self, inputs: Inputs) -> Floats:
        values = inputs.genes(self.genes, self.scale)
        if self.assays is None or inputs.cohort.expression is None:
            return values
        return np.where(np.isin(inputs.assay, self.assays)[:, None], values, np.nan)


class Column(Source):
    """A column of the sample table: its number, or an indicator for each of `levels`.

    A word that is no level has zeros, unless `others` is "missing".
    """

    kind: Literal["column"] = "column"
    column: Name
    levels: Names | None = None
    others: Literal["missing"] | None = None

    @property
    def width(self) -> int:
        return len(self.levels or [self.column])

    def read(self, inputs: Inputs) -> Floats:
        values = inputs.column(self.column, self.levels)
        if self.levels and self.others:
            values[(values == 0).all(axis=1)] = np.nan
        return values


class Enrichment(Source):
    """ssGSEA of each set over a universe: ES divided by the number of genes, or the plain ES."""

    kind: Literal["enrichment"] = "enrichment"
    sets: Annotated[dict[Name, Names], Field(min_length=1)]
    universe: Universe = CODING
    per_gene: bool = True
    min_coverage: Share = 0.8

    @property
    def width(self) -> int:
        return len(self.sets)

    @property
    def gene_sets(self) -> list[GeneSet]:
        return list(self.sets.values())

    def ranking(self, within_cohort: bool) -> Ranking:
        """The papers that used GSVA ranked all of a file's genes. ESTIMATE never did."""
        return None if within_cohort and self.universe == CODING else self.universe

    def read(self, inputs: Inputs, within_cohort: bool = False) -> Floats:
        scores, share, genes = inputs.enrichment(self.gene_sets, self.ranking(within_cohort))
        scores = scores / genes if self.per_gene else scores
        return np.where(covers(share, self.min_coverage), scores, np.nan)
