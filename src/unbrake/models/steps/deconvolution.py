"""Steps that estimate the fractions of cell types in a sample."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from unbrake.arrays import Floats
from unbrake.features.cibersort import cibersort
from unbrake.features.quantiseq import CELLS, quantiseq
from unbrake.models.inputs import Inputs
from unbrake.models.steps.base import Names, Share, Source, covers


class Deconvolution(Source):
    """Fits each sample that measured `min_coverage` of the genes, on those that it measured."""

    genes: Names
    min_coverage: Share = 0.8

    def read(self, inputs: Inputs) -> Floats:
        mixtures = inputs.genes(self.genes, "linear")
        covered = covers(np.mean(~np.isnan(mixtures), axis=1), self.min_coverage)
        values = np.full((len(mixtures), self.width), np.nan)
        if covered.any():
            values[covered] = self._fit(mixtures[covered], inputs)
        return values

    def _fit(self, mixtures: Floats, inputs: Inputs) -> Floats:
        raise NotImplementedError


class Quantiseq(Deconvolution):
    """quanTIseq on these genes of TIL10: a column for each of its ten cell types, then `other`.

    TIL10 is per million of all transcripts, and our TPM per million of the coding universe.
    `coding_share` is the usual ratio of the two, so that a file's other rows do not matter.
    """

    kind: Literal["quantiseq"] = "quantiseq"
    coding_share: Share

    @property
    def width(self) -> int:
        return len(CELLS)

    def _fit(self, mixtures: Floats, inputs: Inputs) -> Floats:
        return quantiseq(mixtures * self.coding_share, inputs.til10(self.genes))


class Cibersort(Deconvolution):
    """ν-SVR on `signature`, which has a row a gene: a column for each of `cells`, then the p."""

    kind: Literal["cibersort"] = "cibersort"
    cells: Names
    signature: tuple[tuple[Annotated[float, Field(ge=0, le=1e30)], ...], ...]
    permutations: Annotated[int, Field(ge=0, le=10_000)] = 199
    seed: Annotated[int, Field(ge=0)] = 0

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if [len(row) for row in self.signature] != [len(self.cells)] * len(self.genes):
            raise ValueError("the signature needs a row for each gene, and a value for each cell")
        return self

    @property
    def width(self) -> int:
        return len(self.cells) + 1

    def _fit(self, mixtures: Floats, inputs: Inputs) -> Floats:
        return cibersort(mixtures, np.array(self.signature), self.permutations, self.seed)
