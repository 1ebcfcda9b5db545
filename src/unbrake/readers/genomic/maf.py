"""Read a MAF, or any table with a row for each mutation."""

from collections import Counter

import numpy as np
import pandas as pd

from unbrake.arrays import Floats
from unbrake.cohort.genes import current_symbols
from unbrake.errors import InputError, listing
from unbrake.notes import Note
from unbrake.readers.cells import Decimal, squash, to_number
from unbrake.readers.genomic import consequences
from unbrake.readers.genomic.consequences import Change, Effect
from unbrake.readers.genomic.fields import (
    ASSAY,
    CHROMOSOME,
    SAMPLE,
    START,
    Fields,
    blank,
    read_fields,
    recode,
    relabel,
)
from unbrake.readers.genomic.genome import chromosome_named
from unbrake.readers.genomic.sources import Records, Source, distinct

_HEADERS = {
    "sample": SAMPLE,
    "gene": ("hugosymbol", "(gene)?symbol|genename|gene(ref|ens|known)gene(withver)?", "gene"),
    "gene_id": ("entrez(gene)?id", "(ensembl)?gene(id)?"),
    "chromosome": CHROMOSOME,
    "position": START,
    "effect": ("variantclassification", "consequence|effect|mutationtype", "exonicfunc.*"),
    "region": ("func(ref|ens|known)?gene.*",),
    "type": ("varianttype",),
    "reference": ("referenceallele", "ref(erence|allele)?"),
    "alternative": ("tumou?rseqallele2", "alt(ernate)?(allele)?|(tumou?r|variant)allele"),
    "first_allele": ("tumou?rseqallele1",),
    "coding_change": ("hgvsc|cdnachange",),
    "protein_change": ("hgvsp(short)?|proteinchange|aachange",),
    "assay": (ASSAY, "sequencesource|(library|experimental)strategy"),
    "filter": ("filter", "otherinfo10"),  # the second is where ANNOVAR puts a VCF's FILTER
    "status": ("mutationstatus",),
    "variant_reads": ("taltcount|tac|tumou?raltcount",),
    "reference_reads": ("trefcount|tumou?rrefcount",),
    "depth": ("tdepth|tcov|tumou?rdepth",),
    # Never a bare AF, which in a MAF is the frequency in a population.
    "vaf": ("i?(t|tumou?r)(dna)?v?af(wu|percent)?|i?tumou?rf", "vaf(percent)?|allelefreqt"),
}
_NOT_SOMATIC = {"germline", "loh", "wildtype", "uncalled"}


def _effects(fields: Fields, samples: pd.Categorical) -> tuple[np.ndarray, dict[str, str]]:
    """Each row's effect, and the fault of each sample that has a word we do not know."""
    terms = fields.text("effect")
    effects = recode(terms, consequences.effect_of, np.int8)
    if (structural := effects == Effect.STRUCTURAL).any():
        residues = fields.text("protein_change")[structural].remove_unused_categories()
        effects[structural] = recode(residues, consequences.effect_on_residue, np.int8)
        message = "a remark on protein structure is missense, unless the protein change differs"
        fields.log.append(Note("assumed", "mutations", message))
    if "region" in fields:  # ANNOVAR's class is blank outside exons, so also at splice sites
        regions = recode(fields.text("region"), consequences.effect_of, np.int8)
        effects = np.where(
            (effects == Effect.UNANNOTATED) & (regions >= Effect.SILENT), regions, effects
        )
    strange = effects == Effect.UNRECOGNISED
    cause = "is no MAF class or Sequence Ontology term"
    if not (effects > Effect.UNRECOGNISED).any():
        fields.refuse("effect", strange, cause)
        raise InputError(f"column {fields.header('effect')!r} is empty. Annotate the variants")
    pairs = zip(samples[strange], terms[strange], strict=True)
    return effects, {sample: f"{term[:40]!r} {cause}" for sample, term in pairs}


def _combined(fields: Fields, *names: str) -> tuple[pd.Categorical, list[list[str]]]:
    """Number the distinct combinations of some fields, and give each field's text in each."""
    columns = [fields.text(name) for name in names]
    codes = np.zeros(len(fields), np.int64)
    for column in columns:
        codes = pd.factorize(codes * len(column.categories) + column.codes)[0]
    rows = pd.Series(codes).drop_duplicates().index
    numbered = pd.Categorical.from_codes(codes, pd.RangeIndex(len(rows)))
    return numbered, [column[rows].tolist() for column in columns]


def _genes(fields: Fields) -> pd.Categorical:
    """Each row's gene. Its id settles an ambiguous earlier symbol, such as MLL2."""
    numbered, (names, ids) = _combined(fields, "gene", "gene_id")
    choices = zip(current_symbols(names), current_symbols(ids), names, strict=True)
    return relabel(numbered, [symbol or by_id or blank(name) for symbol, by_id, name in choices])


def _alleles(fields: Fields) -> pd.Categorical:
    """Each row's change, as `C>T`."""
    numbered, texts = _combined(fields, "reference", "alternative", "first_allele")
    # Early MAFs put the variant allele in either of the tumour's two columns.
    labels = [
        f"{old}>{first if new in (old, '') else new}".upper()
        for old, new, first in zip(*texts, strict=True)
    ]
    return relabel(numbered, labels)


def _changes(fields: Fields, alleles: pd.Categorical) -> np.ndarray:
    changes = recode(alleles, lambda text: consequences.change_of(*text.split(">")[:2]), np.int8)
    for name in ("coding_change", "type"):
        if name in fields and (unknown := changes == Change.UNKNOWN).any():
            words = fields.text(name)[unknown].remove_unused_categories()
            changes[unknown] = recode(words, consequences.change_in_words, np.int8)
    return changes


def _frequencies(fields: Fields) -> Floats:
    """The variant's share of the tumour's reads, from the counts where they are given."""
    unreadable: list[str] = []

    def lenient(text: str, decimal: Decimal) -> float:
        try:
            return to_number(text.strip().removesuffix("%"), decimal)
        except InputError:
            unreadable.append(text)  # only MATH needs it, so it must not stop the counts
            return np.nan

    def amounts(name: str) -> Floats:
        values = fields.numbers(name, lenient)
        return np.where(np.isfinite(values) & (values >= 0), values, np.nan)  # -1 is unknown

    variant = amounts("variant_reads")
    depth = variant + amounts("reference_reads")
    if np.isnan(depth).any():
        depth = np.where(np.isnan(depth), amounts("depth"), depth)
    shares = variant / np.where((depth > 0) & (variant <= depth), depth, np.nan)
    if "vaf" in fields and np.isnan(shares).any():
        stated = amounts("vaf")
        fields.refuse("vaf", stated > 100, "is neither a fraction nor a percentage")
        above = stated > 1
        marked = any("%" in text for text in [fields.header("vaf"), *fields.text("vaf")[:100]])
        if marked or above.sum() > 0.1 * np.isfinite(stated).sum():
            stated = stated / 100
            fields.log.append(Note("converted", "math", "allele frequencies are percentages"))
        fields.refuse("vaf", stated > 1, "is above 1, in a column of fractions")
        shares = np.where(np.isnan(shares), stated, shares)
    if unreadable:
        message = f"read counts or frequencies taken as missing: {listing(unreadable)}"
        fields.log.append(Note("dropped", "math", message))
    return shares


def read_maf(source: Source, kept_filters: frozenset[str]) -> Records:
    """The somatic variants of a table that passed their filters."""
    fields = read_fields(
        source, _HEADERS, ["effect"], "a VCF, or a MAF with a Variant_Classification column"
    )
    if "sample" not in fields and ("gene" not in fields or "position" not in fields):
        raise InputError("no column names the samples. Call it Tumor_Sample_Barcode")
    samples, alleles = fields.samples(), _alleles(fields)
    effects, faults = _effects(fields, samples)
    chromosomes = fields.text("chromosome")
    rows = pd.DataFrame(
        {
            "sample": samples,
            "gene": _genes(fields),
            "chromosome": relabel(chromosomes, [*map(chromosome_named, chromosomes.categories)]),
            "position": fields.numbers("position"),
            "alleles": alleles,
            "effect": effects,
            "change": _changes(fields, alleles),
            "vaf": _frequencies(fields),
            "assay": fields.text("assay"),
        }
    )
    failed = recode(fields.text("filter"), lambda f: consequences.fails(f, kept_filters), bool)
    inherited = recode(fields.text("status"), lambda s: squash(s) in _NOT_SOMATIC, bool) & ~failed
    rows = rows[~(failed | inherited)]
    # A flag such as TCGA's `wga` marks every row of a sample, which says nothing of its burden.
    for sample in set(samples.categories).difference(rows["sample"].unique()):
        faults[sample] = "none of its rows is somatic and passed its FILTER; see --keep-filter"
    left_out = Counter(
        {
            consequences.FAILED: int(failed.sum()),
            "variants whose Mutation_Status is not somatic": int(inherited.sum()),
        }
    )
    return Records(rows, distinct(samples.categories), faults, tuple(fields.log), left_out)
