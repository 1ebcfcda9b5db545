"""The altered fraction of the genome, loss of HLA heterozygosity, and genes' gains and losses."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from unbrake.arrays import Floats
from unbrake.cohort.genes import gene_labels
from unbrake.datasets.references import gene_positions
from unbrake.errors import InputError, listing
from unbrake.features.genomics.result import Features, complete, usable, where
from unbrake.notes import Note
from unbrake.readers.genomic import Records
from unbrake.readers.genomic.genome import CHROMOSOMES, Build

ALTERED = 0.2  # |log2 ratio|, as for RF16
GAINED = 0.5  # |log2 ratio|, as for MIAS
# Ensembl's spans on chromosome 6, kept here so that LOH needs no download.
HLA_SPANS: dict[Build, dict[str, tuple[int, int]]] = {
    "GRCh37": {"A": (29909037, 29913661), "B": (31321649, 31324965), "C": (31236526, 31239907)},
    "GRCh38": {"A": (29941260, 29949572), "B": (31353872, 31367067), "C": (31268749, 31272130)},
}
_HALF_A_GENOME = 1.5e9
_NO_BUILD = "the genome build is not stated: pass --build GRCh37 or --build GRCh38"


def _by_sample(values: pd.Series, rows: pd.DataFrame, samples: pd.Index, how: str) -> pd.Series:
    totals = values.groupby(rows["sample"], observed=True).agg(how)
    return totals.set_axis(totals.index.astype(object)).reindex(samples).astype(float)


def _fcna(rows: pd.DataFrame, samples: pd.Index, threshold: float) -> tuple[pd.Series, list[Note]]:
    missing = rows["log_ratio"].isna()
    lengths = (rows["end"] - rows["start"] + 1).mask(missing, 0)
    total = _by_sample(lengths, rows, samples, "sum").replace(0, np.nan)
    altered = _by_sample(lengths * (rows["log_ratio"].abs() >= threshold), rows, samples, "sum")
    gaps = (_by_sample(missing, rows, samples, "sum") > 0) & total.notna()
    return altered / total, [
        *where("fcna", total.isna(), "it has no segment with a log ratio"),
        *where("fcna", gaps, "segments without a log ratio are left out", "partial"),
        *where(
            "fcna",
            total < _HALF_A_GENOME,
            "its segments span under half the genome; if neutral ones were removed, FCNA is high",
            "caution",
        ),
    ]


def _at_locus(rows: pd.DataFrame, locus: str) -> pd.DataFrame:
    rows = rows[rows["chromosome"] == CHROMOSOMES.index("6")]
    overlaps = np.zeros(len(rows), bool)
    for build, spans in HLA_SPANS.items():
        start, end = spans[locus]
        overlaps |= (rows["build"] == build) & (rows["start"] <= end) & (rows["end"] >= start)
    return rows[overlaps]


def _hla_loh(rows: pd.DataFrame, samples: pd.Index) -> tuple[pd.DataFrame, list[Note]]:
    """As for RF16: two or more copies, all from one parent. A single copy is not LOH."""
    # With 0.5 for unknown, the maximum is a three-valued "any".
    loci, single = pd.DataFrame(index=samples), pd.Series(False, samples)
    for locus in "ABC":
        found = _at_locus(rows, locus)
        lost = (found["total"] >= 2) & (found["minor"] == 0)
        kept = (found["total"] < 2) | (found["minor"] > 0)
        states = _by_sample(0.5 + 0.5 * lost - 0.5 * kept, found, samples, "max")
        loci[f"hla_{locus.lower()}_loh"] = states.fillna(0.5)
        single |= _by_sample(found["total"], found, samples, "min") < 2
    loci.insert(0, "hla_loh", loci.max(axis=1))
    loci = loci.replace(0.5, np.nan)
    allelic = _by_sample(rows["minor"], rows, samples, "count") > 0
    placed = _by_sample(rows["build"] != "", rows, samples, "max") > 0
    loci = loci.where(allelic, axis=0)
    return loci, [
        *where("hla_loh", ~allelic, "needs total and minor copy numbers, as FACETS gives"),
        *where("hla_loh", allelic & ~placed, _NO_BUILD),
        *where(
            "hla_loh",
            allelic & placed & loci.isna().any(axis=1),
            "an HLA locus has no segment, or one whose minor copy number is unknown",
        ),
        *where(
            "hla_loh",
            single & (loci["hla_loh"] == 0),
            "an HLA locus has fewer than two copies, which RF16's definition does not call LOH",
            "caution",
        ),
    ]


def copy_number_features(records: Records, threshold: float = ALTERED) -> Features:
    """`fcna`, the share of the segments' length with |log2 ratio| ≥ `threshold`; and `hla_loh`."""
    samples = usable(records)
    fcna, log = _fcna(records.rows, samples, threshold)
    loh, more = _hla_loh(records.rows, samples)
    table = pd.concat([fcna.rename("fcna"), loh.dropna(axis=1, how="all")], axis=1)
    return complete(table, records, "fcna", [*log, *more])


def _along_genome(spans: pd.DataFrame) -> tuple[Floats, Floats]:
    """Half-open spans on one axis, with the chromosomes far apart."""
    offsets = spans["chromosome"].to_numpy(float) * 2**29
    return offsets + spans["start"].to_numpy(float), offsets + spans["end"].to_numpy(float) + 1


def _mean_ratios(segments: pd.DataFrame, starts: Floats, ends: Floats) -> Floats:
    """Each span's mean log ratio over the bases that the segments cover."""
    left, right = _along_genome(segments)
    right[:-1] = np.minimum(right[:-1], left[1:])  # in BED's style, neighbours share a position
    edges = np.column_stack([left, right]).ravel()

    def integral(heights: Floats) -> Floats:
        steps = np.column_stack([np.zeros(len(left)), heights * (right - left)]).ravel().cumsum()
        return np.interp(ends, edges, steps) - np.interp(starts, edges, steps)

    covered = integral(np.ones(len(left)))
    means = integral(segments["log_ratio"].to_numpy()) / np.where(covered > 0.5, covered, np.nan)
    return means.round(5)  # so that the sums' rounding never carries 0.5 below the threshold


def gene_copy_number(records: Records, genes: Iterable[str] | None = None) -> Features:
    """Samples × genes: 1 for a gain, −1 for a loss, 0 for neither, and empty with no segment.

    A gene is gained or lost where its mean log2 ratio reaches ±`GAINED`. By default, the genes
    are all that code for a protein.
    """
    rows = records.rows[records.rows["log_ratio"].notna()]
    if (rows["build"] == "").any():
        raise InputError(f"Genes cannot be placed on the segments, as {_NO_BUILD}.")
    tables = {build: gene_positions(build) for build in rows["build"].unique()}
    coding = {gene for table in tables.values() for gene in table.index[table["coding"]]}
    wanted = sorted(coding) if genes is None else dict.fromkeys(gene_labels(genes))
    columns, samples = pd.Index(list(wanted), dtype=object), usable(records)
    places = {build: table.reindex(columns) for build, table in tables.items()}
    spans = {build: _along_genome(table) for build, table in places.items()}
    # Interpolation is much faster along the genome than in the columns' order.
    orders = {build: np.argsort(starts) for build, (starts, _) in spans.items()}
    calls = np.full((len(samples), len(columns)), np.nan, np.float32)
    for (sample, build), segments in rows.groupby(["sample", "build"], observed=True):
        order = orders[build]
        ratios = _mean_ratios(segments, *(edges[order] for edges in spans[build]))
        signs = np.where(np.abs(ratios) < GAINED, 0, np.sign(ratios))
        calls[samples.get_loc(sample), order] = signs
    table = pd.DataFrame(calls, samples, columns)
    subject, log = "gene copy number", []
    for build, place in places.items():
        if len(lacking := columns[place["start"].isna()]):
            log.append(Note("not_computed", subject, f"not in {build}: {listing(lacking)}"))
    placed = np.any([place["start"].notna() for place in places.values()], axis=0)
    gaps = pd.Series((np.isnan(calls) & placed).any(axis=1), samples)
    log += where(subject, gaps, "a gene that no segment overlaps is empty", "partial")
    return complete(table, records, subject, log)
