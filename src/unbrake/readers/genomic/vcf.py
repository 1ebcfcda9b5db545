"""Read the somatic variants of a VCF that VEP or SnpEff has annotated."""

import math
import re
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from unbrake.errors import InputError, listing
from unbrake.notes import Note
from unbrake.readers.files import open_text
from unbrake.readers.genomic.consequences import FAILED, Effect, change_of, effect_of, fails
from unbrake.readers.genomic.fields import own_id
from unbrake.readers.genomic.genome import chromosome_named
from unbrake.readers.genomic.sources import Records, distinct
from unbrake.readers.genomic.vcf_header import (
    FIXED_COLUMNS,
    Header,
    annotation_fields,
    choose_tumours,
    read_header,
)
from unbrake.readers.limits import MAX_LINE_LENGTH, MAX_ROWS, check_count

_MAX_BLANK_LINES = 10_000
_RECORDS_TO_TELL_A_PAIR = 2_000
_POSITION = re.compile(r" *[0-9]{1,12} *")
_BASES = re.compile(r"[ACGTN]+")
_TYPES = {
    "sample": object,
    "gene": object,
    "chromosome": object,
    "position": float,
    "alleles": object,
    "effect": "int8",
    "change": "int8",
    "vaf": float,
}


class Record(NamedTuple):
    cells: list[str]
    reference: str
    alternatives: list[str]


class Call(NamedTuple):
    """One allele in one sample. `genotyped` is None where there is no genotype."""

    genotyped: bool | None
    vaf: float


def _lines(path: Path) -> Generator[tuple[int, str]]:
    blank = 0
    with open_text(path) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_LENGTH + 1), ""), 1):
            check_count(len(line), MAX_LINE_LENGTH, "characters in a line")
            check_count(number, MAX_ROWS, "lines")
            if line.isspace():
                blank += 1
                check_count(blank, _MAX_BLANK_LINES, "empty lines")
            else:
                yield number, line.rstrip("\r\n")


def _passing(
    lines: Iterator[tuple[int, str]], header: Header, kept: frozenset[str], left_out: Counter[str]
) -> Iterator[Record]:
    width = FIXED_COLUMNS + len(header.samples) if header.samples else FIXED_COLUMNS - 1
    for number, line in lines:
        cells = line.rstrip().split("\t")
        if line.startswith("#"):
            if cells[0] == "#CHROM" and cells[FIXED_COLUMNS:] != header.samples:
                raise InputError(f"line {number} starts a second VCF. Give them as a folder")
            continue
        if len(cells) < width or (header.samples and len(cells) > width):
            raise InputError(f"line {number} has {len(cells)} fields where the header has {width}")
        if not _POSITION.fullmatch(cells[1]):
            raise InputError(f"line {number}: {cells[1][:40]!r} is not a position")
        if fails(cells[6], kept):
            left_out[FAILED] += 1
        else:
            yield Record(cells, cells[3].strip().upper(), cells[4].strip().upper().split(","))


def _reads(values: dict[str, str], record: Record, allele: int) -> list[str]:
    """The reads of the reference and of each alternative, in the words of the usual callers."""
    depths = values.get("AD", "").split(",")
    if len(depths) == len(record.alternatives) + 1:
        return depths
    for reference, others in (("RD", "AD"), ("RO", "AO")):  # VarScan, FreeBayes
        if reference in values and others in values:
            return [values[reference], *values[others].split(",")]
    # Strelka gives two tiers, of which the first is the one to use.
    by_base = [f"{base}U" for base in (record.reference, *record.alternatives)]
    keys = ["TAR", "TIR"] if "TIR" in values and allele == 1 else by_base
    return [values.get(key, "").partition(",")[0] for key in keys]


def _frequency(values: dict[str, str], record: Record, allele: int) -> float:
    with suppress(ValueError, IndexError, ZeroDivisionError):
        reads = [float(text) for text in _reads(values, record, allele)]
        return reads[allele] / sum(reads)
    for key in ("AF", "VAF", "FA", "FREQ"):
        with suppress(KeyError, ValueError, IndexError):
            number, percent, _ = values[key].split(",")[allele - 1].partition("%")
            return float(number) / (100 if percent else 1)
    return math.nan


def _values(record: Record, sample: int) -> dict[str, str]:
    keys, values = record.cells[FIXED_COLUMNS - 1], record.cells[FIXED_COLUMNS + sample]
    return dict(zip(keys.split(":"), values.split(":"), strict=False))


@lru_cache(maxsize=4096)
def _genotyped(genotype: str | None, allele: int) -> bool | None:
    called = set(re.split(r"[/|]", (genotype or "").strip())) - {".", ""}
    return str(allele) in called if called else None


def _call(record: Record, sample: int, allele: int) -> Call:
    if len(record.cells) <= FIXED_COLUMNS + sample:
        return Call(True, math.nan)  # a VCF of sites alone
    values = _values(record, sample)
    vaf = _frequency(values, record, allele)
    return Call(_genotyped(values.get("GT"), allele), vaf if 0 <= vaf <= 1 else math.nan)


def _carries(call: Call, record: Record, alone: bool) -> bool:
    if call.genotyped is None and math.isnan(call.vaf):
        # With neither genotypes nor reads, the record itself is the call of its only tumour.
        return alone and "GT" not in record.cells[8].split(":")
    # Mutect2 gives every tumour of a joint call the genotype, even one with no such read.
    return call.genotyped is not False and call.vaf != 0


def _tumour_of_pair(path: Path, kept: frozenset[str]) -> int | None:
    """The sample that has nine in ten of the variants, where the other lacks as many."""
    alone, total = [0, 0], 0
    with closing(_lines(path)) as lines:
        records = _passing(lines, read_header(lines), kept, Counter())
        for record in islice(records, _RECORDS_TO_TELL_A_PAIR):
            calls = [_call(record, sample, 1) for sample in (0, 1)]
            has = [call.vaf > 0.02 if call.genotyped is None else call.genotyped for call in calls]
            alone[has[1]] += has[0] != has[1]
            total += 1
    return alone.index(max(alone)) if total and max(alone) >= 0.9 * total else None


class Annotations:
    """Finds an allele's gene and effect among a record's annotations."""

    def __init__(self, header: Header) -> None:
        self.key, self.fields = annotation_fields(header)
        self.by_vep = "consequence" in self.fields
        self.names = ("consequence", "symbol") if self.by_vep else ("annotation", "gene_name")
        # VEP may write a hundred fields for each transcript.
        wanted = {*self.names, "allele", "allele_num", "gene", "canonical", "mane_select"}
        self.used = [(at, name) for at, name in enumerate(self.fields) if name in wanted]
        self.pattern = re.compile(rf"(?:^|;){self.key}=([^;]*)")

    def _spelling(self, record: Record, allele: int) -> str:
        alleles = [record.reference, *record.alternatives]
        plain = [text for text in alleles if _BASES.fullmatch(text)]
        # VEP drops the base before an insertion or deletion, if all the alleles share it.
        trimmed = self.by_vep and len({*map(len, plain)}) > 1 and len({t[0] for t in plain}) == 1
        return (alleles[allele][1:] or "-") if trimmed else alleles[allele]

    def _entries(self, record: Record, allele: int) -> list[dict[str, str]]:
        found = self.pattern.search(record.cells[7])
        texts = found[1].split(",") if found else []
        rows = (text.split("|") for text in texts)
        entries = [{name: row[at] for at, name in self.used if at < len(row)} for row in rows]
        single = len(record.alternatives) == 1
        if "allele_num" in self.fields and not single:
            return [entry for entry in entries if entry.get("allele_num") == str(allele)]
        spelling = self._spelling(record, allele)
        own = [entry for entry in entries if entry.get("allele", "").upper() == spelling]
        # A lone allele may have been normalised, and so respelt, since it was annotated.
        return own or (entries if single else [])

    def worst(self, record: Record, allele: int) -> tuple[Effect, str]:
        """The most severe effect over genes, each on its canonical transcript if one is marked."""
        terms, symbol = self.names
        by_gene: dict[str, tuple[bool, Effect]] = {}
        for entry in self._entries(record, allele):
            gene = entry.get(symbol) or entry.get("gene", "")
            marked = entry.get("canonical") == "YES" or bool(entry.get("mane_select"))
            rank = marked, effect_of(entry.get(terms, ""))
            by_gene[gene] = max(rank, by_gene.get(gene, rank))
        effects = [(effect, gene) for gene, (_, effect) in by_gene.items()]
        return max(effects, key=lambda pair: pair[0], default=(Effect.UNANNOTATED, ""))


def _roles(
    path: Path, header: Header, wanted: Sequence[str], kept: frozenset[str], log: list[Note]
) -> tuple[dict[int, str], int | None]:
    """The tumours' ids by position, and the position of their normal."""
    names = header.samples or [""]
    chosen = choose_tumours(header, wanted)
    basis = "by the header and the samples' names"
    if chosen is None and len(names) == 2 and (at := _tumour_of_pair(path, kept)) is not None:
        chosen, basis = ([at], [1 - at]), "as only it has the variants"
    if chosen is None:
        raise InputError(
            f"nothing says which of {listing(names)} is a tumour. Pass --tumour with its name, "
            "or with first, second or all"
        )
    tumours, normals = chosen
    ids = {at: own_id(names[at], path, log) if len(tumours) == 1 else names[at] for at in tumours}
    if len(names) > 1 and not wanted:
        columns = listing(at + 1 for at in tumours)
        message = f"the tumour is sample column {columns}, {basis}; --tumour chooses another"
        log.append(Note("assumed", path.name, message))
    if len(normals) != 1:
        message = "no single matched normal: any germline variant that passed FILTER is counted"
        log.append(Note("caution", path.name, message))
    return ids, normals[0] if len(normals) == 1 else None


def read_vcf(path: Path, tumour: Sequence[str], kept_filters: frozenset[str]) -> Records:
    """Each allele that passed its filters, that a tumour has and that its normal lacks."""
    log: list[Note] = []
    left_out: Counter[str] = Counter()
    rows = []
    with closing(_lines(path)) as lines:
        header = read_header(lines)
        tumours, normal = _roles(path, header, tumour, kept_filters, log)
        annotations = Annotations(header)
        for record in _passing(lines, header, kept_filters, left_out):
            for allele, bases in enumerate(record.alternatives, 1):
                if not _BASES.fullmatch(bases):
                    left_out["structural or symbolic alleles"] += 1
                    continue
                if normal is not None and _genotyped(_values(record, normal).get("GT"), allele):
                    left_out["alleles that the normal sample has too"] += 1
                    continue
                calls = {name: _call(record, at, allele) for at, name in tumours.items()}
                carriers = [n for n, c in calls.items() if _carries(c, record, len(calls) == 1)]
                if not carriers:
                    left_out["alleles that no tumour has"] += 1
                    continue
                effect, gene = annotations.worst(record, allele)
                place = chromosome_named(record.cells[0].strip()), int(record.cells[1])
                kind = f"{record.reference}>{bases}", effect, change_of(record.reference, bases)
                rows += [(name, gene, *place, *kind, calls[name].vaf) for name in carriers]
    frame = pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES).assign(assay="")
    if not header.annotations and not (frame["effect"] > Effect.UNRECOGNISED).any():
        raise InputError(
            "this VCF has no CSQ or ANN annotations, so nothing says which variants change a "
            "protein. Annotate it with VEP or SnpEff"
        )
    strange = frame.loc[frame["effect"] == Effect.UNRECOGNISED, "sample"]
    faults = dict.fromkeys(strange, "a consequence is no Sequence Ontology term that we know")
    return Records(frame, distinct(tumours.values()), faults, tuple(log), left_out)
