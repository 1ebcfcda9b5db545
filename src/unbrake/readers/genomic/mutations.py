"""Read somatic mutations from MAF and VCF files."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from unbrake.errors import InputError
from unbrake.notes import Note, affected
from unbrake.readers.files import extension, is_path, open_text
from unbrake.readers.genomic.consequences import Change, Effect
from unbrake.readers.genomic.maf import read_maf
from unbrake.readers.genomic.sources import Records, Source, Sources, gather
from unbrake.readers.genomic.vcf import read_vcf
from unbrake.readers.tables import locate


def _is_vcf(path: Path) -> bool:
    if extension(path) not in (".txt", ".tsv", ""):
        return re.search(r"\.vcf(\.(b?gz|bz2|xz))?$", path.name.lower()) is not None
    with open_text(path) as stream:
        return stream.read(16) == "##fileformat=VCF"


def _complement(first: Records, second: Records) -> bool:
    """Whether two files are one call set, split into indels and the rest as Strelka splits it."""
    kinds = [set((part.rows["change"] == Change.INDEL).unique()) for part in (first, second)]
    return not kinds[0] & kinds[1] and all(len(kind) < 2 for kind in kinds)


def _once_each(rows: pd.DataFrame) -> pd.DataFrame:
    """A variant that is listed again, as for each transcript, keeps its most severe row."""
    key = ["sample", "chromosome", "position", "alleles"]
    repeated = rows[rows.duplicated(key, keep=False) & rows["position"].notna()]
    ordered = repeated.sort_values(["effect", "vaf"], ascending=False, kind="stable")
    return rows.drop(ordered.index[ordered.duplicated(key)]) if len(ordered) else rows


def read_mutations(
    sources: Sources,
    *,
    tumour: Iterable[str] = (),
    keep_filters: Iterable[str] = (),
    min_vaf: float = 0.0,
) -> Records:
    """A row for each somatic variant of each sample.

    The columns are `sample`, `gene`, `chromosome`, `position`, `alleles`, `effect` (an `Effect`),
    `change` (a `Change`), `vaf`, and `assay`, which is any label that the file gives.

    Args:
        sources: MAF or annotated VCF files, folders of them, or DataFrames.
        tumour: The tumours of a VCF that does not say: names, `first`, `second` or `all`.
        keep_filters: FILTER flags that do not rule a variant out.
        min_vaf: Leave out variants whose allele frequency is known and lower.
    """
    if not 0 <= min_vaf < 1:
        raise InputError(f"--min-vaf is a fraction, such as 0.05, not {min_vaf:g}.")
    tumours, kept = list(tumour), frozenset(keep_filters)

    def read(source: Source) -> Records:
        if is_path(source) and _is_vcf(path := locate(source)[0]):
            return read_vcf(path, tumours, kept)
        return read_maf(source, kept)

    records = gather(sources, read, "mutations", _complement)
    rows, log = _once_each(records.rows), list(records.log)
    if repeats := len(records.rows) - len(rows):
        log.append(Note("dropped", "mutations", f"repeats of a variant: left out {repeats:,}"))
    if (rare := rows["vaf"] < min_vaf).any():
        log.append(Note("dropped", "mutations", f"below --min-vaf: left out {rare.sum():,}"))
        rows = rows[~rare]

    def note(chosen: pd.Series, message: str) -> None:
        if chosen.any():
            whom = affected(records.samples, records.samples.isin(rows["sample"][chosen]))
            log.append(Note("partial", "mutations", f"{message}: {chosen.sum():,}", whom))

    if min_vaf:
        note(rows["vaf"].isna(), "variants with no allele frequency, kept despite --min-vaf")
    bare = rows["effect"] == Effect.UNANNOTATED
    note(bare, "variants with no annotation, not counted as non-synonymous")
    unannotated = set(rows["sample"][bare].unique()) - set(rows["sample"][~bare].unique())
    faults = dict.fromkeys(unannotated, "none of its variants is annotated")
    return replace(records, rows=rows, log=tuple(log)).without(faults)
