"""From genomic files to a sample table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from unbrake.errors import DownloadError, InputError, listing
from unbrake.features import genomics as features
from unbrake.features.genomics import Features
from unbrake.notes import Note, Noted, affected
from unbrake.readers import genomic
from unbrake.readers.files import is_path
from unbrake.readers.genomic import Records, Sources
from unbrake.readers.genomic.sources import Source, distinct
from unbrake.readers.names import Names, listed
from unbrake.readers.samples import schema_first
from unbrake.readers.tables import locate


@dataclass(frozen=True)
class Genomics(Noted):
    """`table` is a sample table; the methods give samples × genes tables of the same files."""

    table: pd.DataFrame
    log: tuple[Note, ...]
    files: tuple[Path, ...]
    records: Mapping[str, Records] = field(repr=False)
    assays: pd.DataFrame = field(repr=False)

    def _records(self, option: str) -> Records:
        if option not in self.records:
            raise InputError(f"This table of genes needs --{option}.")
        return self.records[option]

    def gene_mutations(self, genes: Names = None) -> Features:
        """1 where a gene has a non-synonymous variant. By default, for every mutated gene."""
        return features.gene_mutations(self._records("mutations"), self.assays, _genes(genes))

    def gene_copy_number(self, genes: Names = None) -> Features:
        """1 for a gain and −1 for a loss, at a log2 ratio of ±0.5. By default, all coding genes."""
        return features.gene_copy_number(self._records("segments"), _genes(genes))


def _genes(given: Names) -> list[str] | None:
    names = listed(given)
    return None if given is None or [name.lower() for name in names] == ["all"] else list(names)


def _named(records: Records, option: str, sample: str | None) -> Records:
    if sample is None:
        return records
    if not sample.strip():
        raise InputError("--sample is empty.")
    if len(records.samples) > 1:
        raise InputError(
            f"--sample names the one sample of a run, but --{option} has several: "
            f"{listing(records.samples)}."
        )
    return records.named(sample.strip())


def _hed(records: Records, alone: bool) -> Features:
    """A reference that cannot be downloaded costs HED, and not the other features."""
    try:
        return features.hed_features(records)
    except DownloadError as error:
        if alone:
            raise
        note = Note("not_computed", "hed", str(error))
        return Features(pd.DataFrame({"hed": float("nan")}, records.samples), (note,))


def _absences(read: dict[str, Records], samples: pd.Index) -> list[Note]:
    log = []
    for option, records in read.items():
        if (absent := ~samples.isin(records.samples)).any():
            message = f"not in --{option}, so empty and not zero"
            others = (other.samples for other in read.values() if other is not records)
            if not any(records.samples.isin(ids).any() for ids in others):
                message += (
                    f". No other input has its ids ({listing(records.samples, 3)}); if all the "
                    "files are of one tumour, pass --sample ID"
                )
            log.append(Note("not_computed", option, message, affected(samples, absent)))
    return log


def genomics(
    mutations: Sources | None = None,
    segments: Sources | None = None,
    hla: Sources | None = None,
    msi: Sources | None = None,
    *,
    exome: bool = False,
    panel: Source | None = None,
    covered_mb: float | None = None,
    build: str | None = None,
    sample: str | None = None,
    tumour: Names = None,
    keep_filters: Names = None,
    min_vaf: float = 0.0,
    msi_cutoff: float | None = None,
) -> Genomics:
    """Derive a sample table from genomic files. What cannot be computed is empty, with a reason.

    Each of the four inputs is a file, a folder, a DataFrame, or a list of these.

    Args:
        mutations: MAF, or VCF annotated by VEP or SnpEff.
        segments: FACETS segments, or .seg.
        hla: Polysolver, OptiType, or a table of alleles.
        msi: The summaries of MSIsensor, MSIsensor2 or MSIsensor-pro.
        exome: The mutations are of whole exomes or genomes, so their count is `mutations`.
            Variants in 2,000 genes or more show that by themselves.
        panel: A known panel, or a table of each sample's panel. Gives `tmb`.
        covered_mb: The coding megabases that were covered. Gives `tmb`.
        build: The segments' genome build, which `hla_loh` and genes' copy number need.
        sample: The id of the one tumour that all the files describe.
        tumour: The tumours of a VCF that does not say: names, "first", "second" or "all".
        keep_filters: FILTER flags that do not rule a variant out.
        min_vaf: Leave out variants with a lower allele frequency.
        msi_cutoff: The score from which a tumour is unstable, in place of its method's.
    """
    readers: dict[str, tuple[Sources | None, Callable[[Sources], Records]]] = {
        "mutations": (
            mutations,
            lambda source: genomic.read_mutations(
                source, tumour=listed(tumour), keep_filters=listed(keep_filters), min_vaf=min_vaf
            ),
        ),
        "segments": (segments, lambda source: genomic.read_segments(source, build=build)),
        "hla": (hla, genomic.read_hla),
        "msi": (msi, genomic.read_msi),
    }
    read = {
        option: _named(reader(source), option, sample)
        for option, (source, reader) in readers.items()
        if source is not None
    }
    if not read:
        raise InputError("Give at least one of --mutations, --segments, --hla and --msi.")
    samples = distinct(name for records in read.values() for name in records.samples)
    assays = genomic.read_assays(samples, exome=exome, panel=panel, covered_mb=covered_mb)

    parts: list[Features] = []
    log = [note for records in read.values() for note in records.log]
    if records := read.get("mutations"):
        assays, notes = features.settle_assays(records, assays)
        log += notes
        parts.append(features.mutation_features(records, assays))
    if records := read.get("segments"):
        parts.append(features.copy_number_features(records))
    if records := read.get("hla"):
        parts.append(_hed(records, alone=len(read) == 1))
    if records := read.get("msi"):
        parts.append(features.msi_features(records, msi_cutoff))

    table = schema_first(pd.concat([part.table.reindex(samples) for part in parts], axis=1))
    log += [note for part in parts for note in part.log]
    log = [replace(n, samples=()) if len({*n.samples}) == len(samples) else n for n in log]
    if sample is not None:  # no file's name is its id any more
        log = [note for note in log if note.subject != "sample"]
    files = [path for records in read.values() for path in records.files]
    files += [locate(panel)[0]] if is_path(panel) and locate(panel)[0].exists() else []
    return Genomics(table, (*log, *_absences(read, samples)), tuple(files), read, assays)
