"""How each gene's expression goes with ESTIMATE's immune score."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from unbrake.arrays import Floats
from unbrake.cohort.patients import strata_of
from unbrake.errors import InputError
from unbrake.features.differential import log2_values
from unbrake.models import catalogue
from unbrake.models.scoring import score_models
from unbrake.network.tumours import Tumours
from unbrake.notes import Note
from unbrake.parallel import map_blocks
from unbrake.stats.estimates import false_discovery
from unbrake.stats.ranks import quantile_normalised

FEWEST_TUMOURS = 30
SUBJECT = "immune correlation"

# A gene that most tumours lack, or do not express, gets its correlation from a few of them.
_LEAST_MEASURED, _LEAST_EXPRESSED = 0.5, 0.2


class Measured(NamedTuple):
    """A tumour of each patient: its genes in log2, its immune score and its batch."""

    values: pd.DataFrame
    immune: pd.Series
    batch: pd.Series

    def subset(self, samples: pd.Index) -> "Measured":
        kept = self.immune.index.isin(samples)
        return self if kept.all() else Measured(*(part[kept] for part in self))


def too_few(tumours: int) -> str:
    return f"a correlation with the immune score needs {FEWEST_TUMOURS} patients, not {tumours}"


def measure(tumours: Tumours, genes: pd.Index) -> tuple[Measured, list[Note]]:
    """Read what the correlation needs. Nothing here depends on the other samples."""
    cohort = tumours.cohort.subset(tumours.types.index)
    if cohort.expression is None:
        raise InputError(f"No {tumours.timepoint}-treatment tumour has expression.")
    scores = score_models(cohort, [catalogue()["estimate_immune"]])
    immune = scores.table["estimate_immune"].dropna()
    if immune.empty:
        reason = scores.reasons["estimate_immune"].mode().iloc[0]
        raise InputError(f"ESTIMATE's immune score cannot be computed: {reason}.")
    notes = [note for note in scores.log if note not in cohort.log and note.kind != "partial"]
    repeated = tumours.patient[immune.index].duplicated()
    if repeated.any():
        message = "only the first sample of each patient is used"
        notes.append(Note("dropped", SUBJECT, message, tuple(immune.index[repeated])))
    immune = immune[~repeated]
    present = cohort.expression.genes.intersection(genes).sort_values()
    values = log2_values(cohort.expression, immune.index, present)
    table = cohort.samples.assign(assay=cohort.assay, group=tumours.types).loc[immune.index]
    batch = pd.Series(strata_of(table, ("cohort", "assay", "group")), immune.index)
    return Measured(values, immune, batch), notes


def _pearson(values: Floats, immune: Floats, batch: np.ndarray) -> tuple[Floats, Floats]:
    """The correlations within batches, over the tumours that have each gene, and their p."""
    products, squares, own_squares, freedom = np.zeros((4, values.shape[1]))
    for number in np.unique(batch):
        x, y = values[batch == number], immune[batch == number]
        known, y = ~np.isnan(x), y - y.mean()
        size = known.sum(axis=0).clip(1)
        x = np.where(known, x - np.nansum(x, axis=0) / size, 0)
        first, second = np.array([y, y**2]) @ known
        products += y @ x
        squares += np.einsum("ij,ij->j", x, x)
        own_squares += second - first**2 / size
        freedom += size - 1
    spread = np.sqrt((squares * own_squares).clip(0))
    r = (products / np.where((spread > 1e-6) & (freedom > 1), spread, np.nan)).clip(-1, 1)
    return r, special.betainc((freedom - 1).clip(1) / 2, 0.5, 1 - r**2)


def correlate(measured: Measured, *, quantile_normalise: bool = False) -> pd.DataFrame:
    """By gene: Pearson's `r` with the immune score, its `p`, and `q` over all these genes.

    Cohorts and assays are each centred first, so that their differences make no correlation.
    """
    values = measured.values.to_numpy()
    known = ~np.isnan(values)
    usable = known.all(axis=0) if quantile_normalise else known.mean(axis=0) >= _LEAST_MEASURED
    expressed = (values > np.fmin.reduce(values, axis=0)).sum(axis=0)
    tested = usable & (expressed >= _LEAST_EXPRESSED * known.sum(axis=0))
    if quantile_normalise and usable.any():
        values, columns = quantile_normalised(values[:, usable]), np.flatnonzero(tested[usable])
    else:
        columns = np.flatnonzero(tested)
    immune, batch = measured.immune.to_numpy(), measured.batch.to_numpy()

    def of_block(genes: slice) -> tuple[Floats, Floats]:
        return _pearson(values[:, columns[genes]], immune, batch)

    r, p = np.hstack(map_blocks(of_block, len(columns), len(values)))
    genes = measured.values.columns[tested].rename("gene")
    return pd.DataFrame({"r": r, "p": p, "q": false_discovery(p)}, genes).dropna()
