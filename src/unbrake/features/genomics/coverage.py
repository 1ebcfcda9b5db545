"""Settle how much of each sample was sequenced, from the options, the file and the variants."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from unbrake.cohort.genes import current_symbols
from unbrake.errors import InputError, count
from unbrake.features.genomics.result import explain, sample_numbers
from unbrake.notes import Note
from unbrake.readers.genomic import Records
from unbrake.readers.genomic.assays import PANELS, SMALLEST_EXOME, Assay, stated_assays
from unbrake.readers.genomic.consequences import Effect

UNCLEAR = Assay("unclear", basis="variants")

# The largest tumour panels have under 2,000 genes, and most have under 700.
_EXOME_GENES, _PANEL_GENES = 2_000, 700
_GENES_PER_MEGABASE = 1_000  # the mean gene codes in about 1,700 bases
# Exomes spread their first thousand variants at little over one a gene.
_SITES_PER_PANEL_GENE, _FEWEST_SITES = 3, 100
_LARGEST_USUAL_PANEL = 2.0  # in Mb; a larger one reaches well beyond the usual genes
# A panel gives a good part of its samples enough genes to be sure of. One odd exome among many
# quiet ones must not cost them all their values.
_SURE_SHARE = 0.1


@cache
def panel_genes() -> frozenset[str]:
    """The genes of MSK-IMPACT468 and FoundationOne CDx, which most tumour panels largely share."""
    path = Path(__file__).parents[1] / "data" / "panel-genes.txt"
    return frozenset(path.read_text(encoding="utf-8").split())


def _signs(records: Records) -> pd.DataFrame:
    """By sample: whether its mutated genes say `maybe_panel`, `surely_panel` or `surely_exome`.

    About 4% of an exome's mutated genes are panel genes. A quiet tumour may have its drivers and
    little else, so up to four panel genes are no proof, and each other gene weighs against two.
    """
    codes, names = pd.factorize(records.rows["gene"])
    symbols = pd.Index(current_symbols(names), object)
    counted = (records.rows["effect"].to_numpy() >= Effect.MISSENSE) & symbols.notna()[codes]
    pairs = pd.DataFrame({"sample": sample_numbers(records, records.samples), "gene": codes})
    pairs = pairs[counted].drop_duplicates()
    on_panel = symbols.isin(panel_genes())[pairs["gene"]]
    inside, outside = (
        np.bincount(pairs["sample"][chosen], minlength=len(records.samples))
        for chosen in (on_panel, ~on_panel)
    )
    signs = {
        "maybe_panel": inside >= outside,
        "surely_panel": inside - 2 * outside >= 5,
        "surely_exome": (outside >= 20) & (outside >= 4 * inside),
    }
    return pd.DataFrame(signs, records.samples)


def _coding(records: Records, samples: pd.Index) -> tuple[pd.DataFrame, int]:
    """The samples' non-synonymous variants, and how many genes they are in."""
    rows = records.rows
    chosen = (rows["effect"] >= Effect.MISSENSE) & rows["sample"].isin(samples)
    sites = rows.loc[chosen, ["gene", "position"]]
    return sites, len({*sites["gene"].unique()} - {""})


def _batches(records: Records) -> list[pd.Index]:
    """Two cohorts' files may be of two assays. A file of one sample is too small to judge alone."""
    cohorts = [samples for samples in records.batches if len(samples) > 1]
    singles = records.samples.difference([name for ids in cohorts for name in ids], sort=False)
    return [*cohorts, singles]


def _sure_kinds(signs: pd.DataFrame) -> set[str]:
    return {kind for kind in ("exome", "panel") if signs[f"surely_{kind}"].any()}


def _belied(records: Records, stated: pd.DataFrame, signs: pd.DataFrame) -> pd.Series:
    """The samples whose variants are not those of the assay that the file states.

    A quiet tumour shows little by itself, so it goes with the others of its label.
    """
    # A tumour keeps its IMPACT id when its library is captured again as an exome.
    impact, exome = stated["name"].str.startswith("impact"), stated["exome"]
    belied = impact & ~signs["maybe_panel"]
    if belied[impact].mean() > 0.5 and _sure_kinds(signs[impact]) == {"exome"}:
        belied |= impact
    if _sure_kinds(signs[exome]) == {"panel"}:
        belied |= exome
    # An exome kit may be called a panel, or targeted capture.
    others = stated[~impact & ~exome & (stated["name"] != "")]
    for samples in others.groupby("name").groups.values():
        belied[samples] = _coding(records, samples)[1] >= _EXOME_GENES
    return belied


def _believed(records: Records, given: pd.DataFrame, signs: pd.DataFrame) -> pd.DataFrame:
    """The file's own statements, for the samples where they hold.

    An option holds for all samples, unless the file tells several assays apart.
    """
    stated = stated_assays(records)
    names = stated["name"].mask(_belied(records, stated, signs), "")
    # Samples that belie their label are a second assay only if one surely is.
    several = names[(names == stated["name"]) | signs["surely_exome"]].nunique() > 1
    if ((names == "") | stated["exome"]).all():
        return stated[:0]  # annotators write WXS unasked, so alone it says nothing
    other_version = names.isin(PANELS) & given["name"].isin(PANELS) & (names != given["name"])
    differs = (stated["exome"] != given["exome"]) | other_version
    overruled = (given["basis"] == "option") & differs & several
    return stated[(names != "") & ((given["basis"] == "") | overruled)]


def _doubts(records: Records, assays: pd.DataFrame) -> list[Note]:
    """Compare what the samples of one assay are said to cover with where their variants are."""
    name, megabases, exome = assays.iloc[0][["name", "megabases", "exome"]]
    sites, genes = _coding(records, assays.index)
    if genes >= _EXOME_GENES and name in PANELS:
        raise InputError(
            f"The samples of {name} have non-synonymous variants in {genes:,} genes, far more than "
            "that panel covers. For exomes, give their coding size with --covered-mb. For a mix, "
            "give each sample's assay with --panel FILE."
        )
    if megabases < SMALLEST_EXOME and genes >= max(_PANEL_GENES, megabases * _GENES_PER_MEGABASE):
        message = f"variants in {genes:,} genes do not fit in {megabases:g} Mb, so it is too high"
        return [Note("caution", "tmb", message, tuple(assays.index))]
    if exome and 0 < genes < _PANEL_GENES:
        distinct = len(sites.drop_duplicates())
        if distinct >= max(_FEWEST_SITES, _SITES_PER_PANEL_GENE * genes):
            message = (
                f"{distinct:,} variants lie in only {count(genes, 'gene')}, as in a panel or a "
                "filtered file and not in exomes. If so, mutations and tmb are far too low"
            )
            return [Note("caution", "mutations", message, tuple(assays.index))]
    return []


def _panels_among_exomes(signs: pd.DataFrame, batches: list[pd.Index]) -> pd.Index:
    """Of samples that are taken for exomes, those that may be of a panel, if some surely are."""
    if not signs["surely_exome"].any():
        return signs.index[:0]
    suspect = signs["surely_panel"].copy()
    for samples in batches:
        maybe = signs["maybe_panel"] & signs.index.isin(samples)
        if signs["surely_panel"][maybe].mean() >= _SURE_SHARE:
            suspect |= maybe
    return signs.index[suspect]


def _exomes_among_panels(signs: pd.DataFrame, is_impact: bool) -> pd.Index:
    """The reverse. Any panel but IMPACT may be one of other genes, unless a sample shows not."""
    mixed = signs["surely_exome"].any() and (is_impact or signs["surely_panel"].any())
    return signs.index[~signs["maybe_panel"] & mixed]


def _unclear(assays: pd.DataFrame, signs: pd.DataFrame, batches: list[pd.Index]) -> dict[str, str]:
    """The samples that may not be of the assay that a whole batch was given, with the reason."""
    in_bulk = assays["basis"].isin(["option", "variants"])
    small = in_bulk & (assays["megabases"] <= _LARGEST_USUAL_PANEL)
    panels = _panels_among_exomes(signs[in_bulk & assays["exome"]], batches)
    exomes = _exomes_among_panels(signs[small], assays["name"][small].isin(PANELS).any())
    reason = "the variants show a mix of exomes and panels, and {}. Say which with --panel FILE"
    return {
        **dict.fromkeys(panels, reason.format("this sample may be of a panel")),
        **dict.fromkeys(exomes, reason.format("this sample may be an exome")),
    }


def settle_assays(records: Records, given: pd.DataFrame) -> tuple[pd.DataFrame, list[Note]]:
    """Each sample's assay: as `read_assays` gave it, or as the file says, or as its variants show.

    Where they show a mix that nothing tells apart, the samples in doubt are `UNCLEAR`.
    """
    assays, signs, batches = given.loc[records.samples].copy(), _signs(records), _batches(records)
    believed = _believed(records, assays, signs)
    assays.loc[believed.index] = believed
    assumed = {
        sample: f"the assay is {name}, as the file or the sample's id says"
        for sample, name in believed["name"].items()
    }
    for batch in batches:
        samples = batch[assays["basis"][batch] == ""]
        if (genes := _coding(records, samples)[1]) >= _EXOME_GENES:
            assays.loc[samples, ["exome", "basis"]] = True, "variants"
            message = f"taken as exomes or genomes, since no panel has variants in {genes:,} genes"
            assumed |= dict.fromkeys(samples, message)
    by_user = assays[assays["basis"].isin(["option", "table"])].groupby("name", sort=False)
    doubts = [note for _, group in by_user for note in _doubts(records, group)]
    unclear = _unclear(assays, signs, batches)
    assays.loc[list(unclear)] = list(UNCLEAR)
    return assays, [
        *explain(
            "mutations", {s: why for s, why in assumed.items() if s not in unclear}, "assumed"
        ),
        *doubts,
        *explain("mutations", unclear),
        *explain("tmb", unclear),
    ]
