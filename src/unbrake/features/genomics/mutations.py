"""Mutation counts, TMB, Ti/Tv and MATH, and which genes are mutated in which sample."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from unbrake.cohort.genes import gene_labels, gene_table
from unbrake.errors import listing
from unbrake.features.genomics.coverage import UNCLEAR
from unbrake.features.genomics.result import Features, complete, sample_numbers, usable, where
from unbrake.notes import Note
from unbrake.readers.genomic import Records
from unbrake.readers.genomic.consequences import Change, Effect

# As in maftools, which the iLSPS paper used.
MATH_MIN_VAF, MATH_MIN_VARIANTS = 0.075, 5
_MAD_TO_SD = 1.4826
_SNVS = [Change.TRANSITION, Change.TRANSVERSION, Change.SNV]


def _math(numbers: np.ndarray, vaf: np.ndarray, size: int) -> np.ndarray:
    """Mutant-allele tumour heterogeneity: 100 × the scaled MAD of the VAFs over their median."""
    groups = pd.Series(vaf).groupby(numbers)
    spread = (vaf - groups.transform("median")).abs().groupby(numbers).median()
    scores = (100 * _MAD_TO_SD * spread / groups.median())[groups.size() >= MATH_MIN_VARIANTS]
    return np.asarray(scores.reindex(range(size)), dtype=float)


def _counts(records: Records, samples: pd.Index) -> pd.DataFrame:
    numbers = sample_numbers(records, samples)
    effect, change, vaf = (records.rows[name].to_numpy() for name in ("effect", "change", "vaf"))

    def count(chosen: np.ndarray, unless: np.ndarray | None = None) -> np.ndarray:
        """How many are chosen, or NaN in a sample that has any variant of `unless`."""
        counts = np.bincount(numbers[chosen], minlength=len(samples)).astype(float)
        return counts if unless is None else np.where(count(unless) > 0, np.nan, counts)

    coding, snv, indel = effect >= Effect.MISSENSE, np.isin(change, _SNVS), change == Change.INDEL
    untyped = change == Change.UNKNOWN
    no_bases = untyped | (change == Change.SNV)
    table = pd.DataFrame(
        {
            "variants": count(np.ones(len(numbers), bool)),
            "nonsynonymous": count(coding),
            "missense": count(effect == Effect.MISSENSE),
            "truncating": count(effect == Effect.TRUNCATING),
            "snvs": count(snv, untyped),
            "nonsynonymous_snvs": count(snv & coding, untyped & coding),
            "indels": count(indel, untyped),
            "nonsynonymous_indels": count(indel & coding, untyped & coding),
            "transitions": count(change == Change.TRANSITION, no_bases),
            "transversions": count(change == Change.TRANSVERSION, no_bases),
        },
        samples,
    )
    table["ti_tv"] = table["transitions"] / table["transversions"].replace(0, np.nan)
    clear = coding & (vaf >= MATH_MIN_VAF)
    table["math"] = _math(numbers[clear], vaf[clear], len(samples))
    return table


def mutation_features(records: Records, assays: pd.DataFrame) -> Features:
    """The features of `read_mutations`' records, given each sample's assay from `settle_assays`.

    `nonsynonymous` is always counted. It is also `mutations` for an exome, and gives `tmb` where
    the covered size is known.
    """
    samples = usable(records)
    table, assays = _counts(records, samples), assays.loc[samples]
    counted = table["nonsynonymous"]
    burdens = pd.DataFrame(
        {"mutations": counted.where(assays["exome"]), "tmb": counted / assays["megabases"]}
    )
    unstated = ~assays["exome"] & (assays["name"] == "")
    settled = assays["name"] != UNCLEAR.name  # the others have their reason
    panel = settled & ~assays["exome"] & ~unstated
    log = [
        *where("mutations", panel, "a panel's count is no count per exome; see nonsynonymous"),
        *where(
            "mutations",
            unstated,
            "nonsynonymous may be a panel's count. If these are exomes or genomes, pass --exome",
        ),
        *where(
            "tmb",
            settled & burdens["tmb"].isna(),
            "needs the covered size: --covered-mb or --panel. Exome kits cover 30 to 50 Mb",
        ),
        *where("snvs", table["snvs"].isna(), "a variant has neither alleles nor a type"),
        *where("ti_tv", table["transitions"].isna(), "a variant's alleles are not given"),
        *where("ti_tv", table["transversions"] == 0, "there is no transversion"),
        *where(
            "math",
            table["math"].isna(),
            f"needs {MATH_MIN_VARIANTS} non-synonymous variants with an allele frequency of "
            f"{MATH_MIN_VAF} or more",
        ),
    ]
    table = pd.concat([burdens.dropna(axis=1, how="all"), table], axis=1)
    return complete(table, records, "mutations", log)


def gene_mutations(
    records: Records, assays: pd.DataFrame, genes: Iterable[str] | None = None
) -> Features:
    """Samples × genes: 1 where a gene has a non-synonymous variant, and 0 where it has none.

    Outside exomes, a gene is known to be sequenced only if some sample of the same assay has a
    variant in it; otherwise its cell is empty. By default, the genes are all that are mutated.
    """
    samples = usable(records)
    numbers = sample_numbers(records, samples)
    coding = records.rows["effect"].to_numpy() >= Effect.MISSENSE
    codes, names = pd.factorize(records.rows["gene"])
    symbols = np.array(gene_labels(names), dtype=object)
    mutated = pd.Index(symbols[np.unique(codes[coding])])
    wanted = sorted({*mutated} - {""}) if genes is None else genes
    columns = pd.Index(list(dict.fromkeys(gene_labels(wanted))), dtype=object)
    positions = columns.get_indexer(symbols)[codes]
    asked = positions >= 0

    assays = assays.loc[samples]
    groups, kinds = pd.factorize(assays["name"])
    sequenced = np.zeros((len(kinds), len(columns)), bool)
    sequenced[groups[numbers[asked]], positions[asked]] = True
    known = sequenced[groups] | assays["exome"].to_numpy(bool)[:, None]
    # A misspelt gene is not an unmutated one.
    known &= columns.isin(symbols) | columns.isin(gene_table().index)
    values = np.where(known, np.float32(0), np.float32(np.nan))
    values[numbers[asked & coding], positions[asked & coding]] = 1
    log = []
    if len(unseen := columns[~known.all(axis=0)]):
        message = f"unknown, or not shown to be sequenced (see --exome): {listing(unseen)}"
        log.append(Note("not_computed", "gene mutations", message))
    if len(strange := mutated[~mutated.isin(gene_table().index)]):
        message = "unknown or ambiguous genes, whose variants count for no other gene"
        log.append(Note("partial", "gene mutations", f"{message}: {listing(map(repr, strange))}"))
    return complete(pd.DataFrame(values, samples, columns), records, "gene mutations", log)
