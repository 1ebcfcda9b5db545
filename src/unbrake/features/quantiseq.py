"""quanTIseq (Finotello et al. 2019): the fractions of ten immune cell types among all cells."""

import numpy as np
import pandas as pd

from unbrake.arrays import Floats
from unbrake.cohort.genes import gene_labels
from unbrake.stats.nonnegative import nonnegative

SIGNATURE_FILE = "TIL10_signature.txt"
# Our name for each column of TIL10, in its order, and the mRNA content of such a cell.
_MRNA = {
    "b_cells": 65.6614839423872,
    "macrophages_m1": 138.115202120368,
    "macrophages_m2": 119.354470047934,
    "monocytes": 130.654550627508,
    "neutrophils": 27.7363405933682,
    "nk_cells": 117.715835037755,
    "cd4_t_cells": 63.8719963472728,
    "cd8_t_cells": 70.256590835669,
    "tregs": 72.5511038575749,
    "dendritic_cells": 140.760914317711,
}
CELLS = (*_MRNA, "other")
_CD4, _TREGS = CELLS.index("cd4_t_cells"), CELLS.index("tregs")
_FEW_TREGS = 0.02
_PATIENCE_SECONDS = 5.0


def til10() -> pd.DataFrame:
    """Genes × cell types in TPM, downloaded on first use."""
    from unbrake.datasets.download import fetch_within

    # The file is small, and scoring must not hang on a network that drops packets.
    table = pd.read_csv(fetch_within(SIGNATURE_FILE, _PATIENCE_SECONDS), sep="\t", index_col=0)
    return pd.DataFrame(table.to_numpy(), gene_labels(table.index), list(_MRNA))


def least_squares(signature: Floats, mixtures: Floats) -> Floats:
    """For each mixture, the best weights that are non-negative and sum to at most 1.

    A mixture is fitted on its genes that are not NaN.
    """
    known, mixtures = ~np.isnan(mixtures), np.nan_to_num(mixtures)
    # Not by matrix products, which may round a row differently beside other rows.
    gram = np.einsum("pg,gij->pij", known.astype(float), signature[:, :, None] * signature[:, None])
    target = np.einsum("pg,gi->pi", mixtures, signature)
    weights = nonnegative(gram, target)
    if (full := weights.sum(axis=1) > 1).any():
        # The sum is then exactly 1, and the residual is (signature − mixture) @ weights. Its
        # minimum over such weights lies along the non-negative solution of this system.
        squares = np.square(mixtures[full]).sum(axis=1)[:, None, None]
        gaps = gram[full] - target[full, :, None] - target[full, None] + squares
        gaps /= np.einsum("pii->p", gaps)[:, None, None]
        along = nonnegative(gaps + 1, np.ones(gaps.shape[:2]))
        weights[full] = along / along.sum(axis=1, keepdims=True)
    return weights


def _cell_shares(signature: Floats, mixtures: Floats, mrna: Floats) -> Floats:
    shares = least_squares(signature, mixtures)
    cells = shares / mrna
    return cells * (shares.sum(axis=1) / cells.sum(axis=1).clip(1e-300))[:, None]


def quantiseq(mixtures: Floats, signature: Floats) -> Floats:
    """Samples × `CELLS`, from samples × genes in TPM and those genes' rows of TIL10.

    Each sample is fitted by itself, on the genes that are not NaN in it or in the signature.
    """
    mrna, listed = np.array(list(_MRNA.values())), ~np.isnan(signature).any(axis=1)
    enough = (~np.isnan(mixtures[:, listed])).sum(axis=1) >= len(mrna)
    signature, mixtures = signature[listed], np.ascontiguousarray(mixtures[enough][:, listed])
    cells = _cell_shares(signature, mixtures, mrna)
    other = (1 - cells.sum(axis=1)).clip(0)
    # Other CD4 cells mask a few Tregs, so the authors average in a fit without them.
    few, but_cd4 = cells[:, _TREGS] < _FEW_TREGS, np.arange(len(mrna)) != _CD4
    unmasked = _cell_shares(signature[:, but_cd4], mixtures[few], mrna[but_cd4])[:, _TREGS - 1]
    cells[few, _TREGS] = tregs = (cells[few, _TREGS] + unmasked) / 2
    cells[few, _CD4] = (cells[few, _CD4] - (unmasked + tregs) / 2).clip(0)
    fractions = np.full((len(enough), len(CELLS)), np.nan)
    fractions[enough] = np.column_stack([cells, other]) / (cells.sum(axis=1) + other)[:, None]
    return fractions
