"""What a variant does to its protein, and what kind of change to the DNA it is."""

import re
from enum import IntEnum
from functools import lru_cache

from unbrake.readers.cells import is_missing, squash


class Effect(IntEnum):
    """From the least severe to the most. From MISSENSE on, a variant is non-synonymous."""

    UNANNOTATED = 0
    UNRECOGNISED = 1
    STRUCTURAL = 2  # SnpEff's remark on a residue, which does not say whether it changed
    SILENT = 3  # synonymous or non-coding
    MISSENSE = 4
    INFRAME = 5
    START_OR_STOP_LOST = 6
    TRUNCATING = 7


class Change(IntEnum):
    UNKNOWN = 0
    TRANSITION = 1
    TRANSVERSION = 2
    SNV = 3  # whose bases are not given
    INDEL = 4
    OTHER = 5  # several bases for as many


# The words of MAF, the Sequence Ontology (VEP, SnpEff), Funcotator and ANNOVAR, squashed.
_TERMS = {
    Effect.TRUNCATING: r"nonsense(mutation)?|stopgain(ed)?|splic(esite|ing)|transcriptablation"
    r"|splice(acceptor|donor)(variant)?|exonloss(variant)?"
    r"|frameshift(variant|del(etion)?|ins(ertion)?|(block)?substitution|elongation|truncation)?",
    Effect.START_OR_STOP_LOST: r"nonstop(mutation)?|(start|stop)los[st]|translationstartsite"
    r"|initiatorcodonvariant|startcodon(snp|dnp|onp|del|ins)|stopcodon(del|ins)",
    Effect.INFRAME: r"(conservative|disruptive)?inframe(del(etion)?|ins(ertion)?|indel)?"
    r"|nonframeshift(deletion|insertion|(block)?substitution)|proteinalteringvariant",
    Effect.MISSENSE: r"(conservative)?missense(mutation|variant)?|nonsynonymous(snv|coding)?"
    r"|rareaminoacidvariant|codingsequencevariant",
    Effect.SILENT: r"silent|synonymous(snv|variant|coding)?|(start|stop)retained(variant)?"
    r"|([35]|three|five)(prime)?(utr|flank).*|utr[35]|intron(ic|variant)?|igr|(linc|nc)?rna(exonic|intronic"
    r"|splicing)?|(conserved)?int(er|ra)genic(region|variant)?|conservedintronvariant"
    r"|(up|down)stream(genevariant)?|splice(region|donorregion|donor5thbase|polypyrimidinetract"
    r"|branch)(variant)?|noncoding.*|(nmd|coding)?transcript(variant|amplification)?"
    r"|maturemirnavariant|mirna|incompleteterminalcodonvariant|(tfbs|tfbindingsite"
    r"|regulatoryregion).*|feature(elongation|truncation|ablation)|(exon|gene|sequence)variant"
    r"|exonregion|sequencefeature|targetedregion|denovostart(in|outof)frame|startgain"
    r"|(bidirectional)?(gene)?fusion",
    Effect.STRUCTURAL: r"proteinproteincontact|structuralinteractionvariant",
}
_SUBSTITUTION = re.compile(r"(?:.*:)?(?:p\.)?\(?([A-Za-z]+)\d+([A-Za-z]+|\*|=)\)?")
_TYPES = {"snp|snv": Change.SNV, "ins(ertion)?|del(etion)?|indel": Change.INDEL}


def _term(text: str) -> Effect:
    key = squash(text)
    if is_missing(text.strip()) or key in ("couldnotdetermine", "unknown"):  # Funcotator's words
        return Effect.UNANNOTATED
    return next((e for e, words in _TERMS.items() if re.fullmatch(words, key)), Effect.UNRECOGNISED)


@lru_cache(maxsize=4096)
def effect_of(terms: str) -> Effect:
    """The most severe of an annotation's terms.

    >>> effect_of("splice_region_variant&stop_gained").name, effect_of("5'UTR").name
    ('TRUNCATING', 'SILENT')
    """
    return max(map(_term, re.split(r"[&,;+]", terms)))


def effect_on_residue(protein_change: str) -> Effect:
    """The effect that a substitution such as `p.Gly12Cys` or `R661*` shows; else missense.

    This settles a row whose only class is STRUCTURAL. SnpEff puts that remark on a codon's first
    base, where nearly every change is missense.
    """
    match = _SUBSTITUTION.fullmatch(protein_change)
    if not match:
        return Effect.MISSENSE
    if match[2] in (match[1], "="):
        return Effect.SILENT
    if match[2].endswith("fs") or match[2] in ("*", "X", "Ter"):
        return Effect.TRUNCATING
    return Effect.INFRAME if match[2] in ("del", "dup") else Effect.MISSENSE


@lru_cache(maxsize=4096)
def change_of(reference: str, alternative: str) -> Change:
    """The kind of change between two alleles, with or without the bases that they share.

    >>> change_of("C", "T").name, change_of("CA", "CT").name, change_of("-", "G").name
    ('TRANSITION', 'TRANSVERSION', 'INDEL')
    """
    old, new = reference.upper(), alternative.upper()
    if old == new or not all(re.fullmatch(r"[ACGTN]+|-", allele) for allele in (old, new)):
        return Change.UNKNOWN
    if len(old) != len(new) or "-" in (old, new):
        return Change.INDEL
    changed = [{*pair} for pair in zip(old, new, strict=True) if pair[0] != pair[1]]
    if len(changed) > 1:
        return Change.OTHER
    if "N" in changed[0]:
        return Change.SNV
    return Change.TRANSITION if changed[0] in ({"A", "G"}, {"C", "T"}) else Change.TRANSVERSION


def change_in_words(text: str) -> Change:
    """The kind of change that a variant type (`SNP`) or HGVS (`c.34G>T`) states."""
    if bases := re.search(r"\d([ACGT]+)>([ACGT]+)$", text):
        return change_of(bases[1], bases[2])
    if re.fullmatch(r"[dtom]n[pv]", text, re.IGNORECASE):
        return Change.OTHER
    if re.search(r"\d(del|ins|dup)[ACGT\d]*$", text):
        return Change.INDEL
    return next((c for w, c in _TYPES.items() if re.fullmatch(w, text.lower())), Change.UNKNOWN)


FAILED = "variants that failed a FILTER (see --keep-filter)"


@lru_cache(maxsize=4096)
def fails(text: str, kept: frozenset[str]) -> bool:
    """Whether a FILTER value has a flag other than PASS and those in `kept`."""
    flags = {squash(flag) for flag in re.split(r"[;,]", text) if not is_missing(flag.strip())}
    return bool(flags - {"pass", *map(squash, kept)})
