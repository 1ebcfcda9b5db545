"""Gather the records of a file, several files or a folder, and name their samples."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from unbrake.errors import InputError, listing
from unbrake.notes import Note
from unbrake.readers.files import PathLike, is_path, reading
from unbrake.readers.limits import MAX_FOLDER_FILES, check_count
from unbrake.readers.tables import locate

Source: TypeAlias = PathLike | pd.DataFrame
Sources: TypeAlias = Source | Sequence[Source]

# What pipelines leave beside their results. Some of it is huge, so it is not even opened.
_BYSTANDER = re.compile(
    r".*\.(bam|bai|cram|crai|sam|tbi|csi|idx|fa|fasta|fq|fastq|pdf|png|jpe?g|svg|html?|json|ya?ml"
    r"|log|err|md|md5|rds|rdata|zip|tar|docx?|sh|py|r|cnn|cnr|bintest\.cns)(\.gz)?"
    r"|.*_(dis|dis_tab|germline|somatic|unstable|all)|~\$.*",
    re.IGNORECASE,
)
# Tools' words are matched in their own case: the MSI in `CRC_MSI` is part of an id.
_ENDING = re.compile(
    r"(^|[._-])((?i:gz|vcf|maf|txt|tsv|csv|xlsx?|parquet|seg)|vep|VEP|ann|annotated|snp[eE]ff"
    r"|somatic|filtered|pass|snvs?|snps?|indels?|mutect2?|strelka2?|variants|results?|winners|hla"
    r"|optitype|polysolver|cncf|facets|hisens|purity|segments|cns|msi|msisensor(2|[_-]?pro)?"
    r"|out(put)?|prefix|call|(?<=\.)(cr|called)\.seg|(hg\d\d_)?multianno|\d{4}(_\d\d){5})$"
)


class OtherKindError(InputError):
    """The file is not of the kind that was asked for. In a folder, it is passed over."""


@dataclass(frozen=True)
class Records:
    """What was read: `rows`, each with its `sample`, and every sample that the input names.

    A sample in `faults` cannot be used, for the reason given there, and has no rows.
    `batches` are each file's samples. `left_out` counts one file's dropped records by cause, and
    `gather` turns the totals into notes.
    """

    rows: pd.DataFrame
    samples: pd.Index
    faults: Mapping[str, str] = field(default_factory=dict)
    log: tuple[Note, ...] = ()
    left_out: Counter[str] = field(default_factory=Counter)
    files: tuple[Path, ...] = ()
    batches: tuple[pd.Index, ...] = ()

    def without(self, faults: Mapping[str, str]) -> "Records":
        """The same records, with further samples put aside."""
        rows = self.rows[~self.rows["sample"].isin(list(faults))] if faults else self.rows
        return replace(self, rows=rows, faults={**faults, **self.faults})

    def named(self, sample: str) -> "Records":
        """The records of a single sample, under another id."""
        return replace(
            self,
            rows=self.rows.assign(sample=sample),
            samples=distinct([sample]),
            faults={sample: self.faults[self.samples[0]]} if self.faults else {},
            batches=(distinct([sample]),),
            log=tuple(replace(note, samples=()) for note in self.log),
        )


def distinct(samples: Iterable[str]) -> pd.Index:
    """Sample ids, each once, in their first order."""
    return pd.Index(list(dict.fromkeys(samples)), dtype=object, name="sample")


def sample_of(source: Source) -> str:
    """The id of a file that names no sample: its name, or its folder's, without tools' words.

    >>> sample_of("P1.hg38_multianno.txt"), sample_of("P2/msi_out.txt")
    ('P1', 'P2')
    >>> sample_of("P1.somatic.snvs.vcf.gz"), sample_of("runs/007/hla/winners.hla.txt")
    ('P1', '007')
    """
    if not is_path(source):
        return "sample"
    path = locate(source)[0].absolute()
    for name in reversed(path.parts[1:]):
        while ending := _ENDING.search(name):
            name = name[: ending.start()]
        if name.strip(". "):
            return name.strip()
    return path.name


def _folder_files(folder: Path) -> list[Path]:
    files = []
    for path in folder.rglob("*"):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if not hidden and not _BYSTANDER.fullmatch(path.name) and not path.is_dir():
            files.append(path)
        check_count(len(files), MAX_FOLDER_FILES, "files")
    return sorted(files)


def _read_folder(folder: Path, read: Callable[[Source], Records], kind: str) -> list[Records]:
    parts, others = [], []
    with reading(folder):
        files = _folder_files(folder)
    for path in files:
        with reading(path):
            try:
                parts.append(replace(read(path), files=(path,)))
            except OtherKindError as error:
                others.append((path.relative_to(folder), error))
    if not parts:
        example = f" {others[0][0]}: {others[0][1]}." if others else ""
        raise InputError(f"{folder}: no file in this folder holds {kind}.{example}")
    if others:
        names = listing((name for name, _ in others), 20)
        note = Note("dropped", str(folder), f"passed over files that hold no {kind}: {names}")
        parts[0] = replace(parts[0], log=(note, *parts[0].log))
    return parts


def _check_repeats(parts: Sequence[Records], may_join: Callable[[Records, Records], bool]) -> None:
    holders: dict[str, list[Records]] = {}
    for part in parts:
        for sample in part.samples:
            for earlier in holders.setdefault(sample, []):
                if not may_join(earlier, part):
                    first, second = (listing(p.files) or "a DataFrame" for p in (earlier, part))
                    raise InputError(
                        f"The sample {sample} is in both {first} and {second}. Give only one of "
                        "them, or give the samples different ids."
                    )
            holders[sample].append(part)


def gather(
    sources: Sources,
    read: Callable[[Source], Records],
    kind: str,
    may_join: Callable[[Records, Records], bool] = lambda *_: False,
) -> Records:
    """Read each source, and each file of `kind` in a folder, into one set of records.

    A sample may be in two files only where `may_join` says so.
    """
    parts: list[Records] = []
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        if not (is_path(source) or isinstance(source, pd.DataFrame)):
            raise InputError(f"Give {kind} as a path or a DataFrame, not {type(source).__name__}.")
        files = (locate(source)[0],) if is_path(source) else ()
        if files and files[0].is_dir():
            parts += _read_folder(files[0], read, kind)
        else:
            with reading(source, "the DataFrame"):
                parts.append(replace(read(source), files=files))
    if not parts:
        raise InputError(f"The list of files of {kind} is empty.")
    _check_repeats(parts, may_join)
    left_out: Counter[str] = Counter()
    for part in parts:
        left_out.update(part.left_out)
    tallies = [Note("dropped", kind, f"{why}: left out {n:,}") for why, n in left_out.items() if n]
    filled = [part.rows for part in parts if len(part.rows)] or [parts[0].rows]
    return Records(
        pd.concat(filled, ignore_index=True),
        distinct(sample for part in parts for sample in part.samples),
        log=(*dict.fromkeys(note for part in parts for note in part.log), *tallies),
        files=tuple(path for part in parts for path in part.files),
        batches=tuple(part.samples for part in parts),
    ).without({sample: fault for part in parts for sample, fault in part.faults.items()})
