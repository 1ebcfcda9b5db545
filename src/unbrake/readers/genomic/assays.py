"""How much of each sample was sequenced: an exome, a known panel, or a stated size."""

import math
import re
from typing import Literal, NamedTuple

import pandas as pd

from unbrake.errors import InputError, listing
from unbrake.readers.cells import is_number, squash
from unbrake.readers.files import is_path, reading
from unbrake.readers.genomic.fields import ASSAY, SAMPLE, blank, read_fields, recode
from unbrake.readers.genomic.sources import Records, Source
from unbrake.readers.tables import locate

# The coding megabases by which MSK divides, and so those behind the TMB that RF16 and LORIS saw.
PANELS = {"impact341": 0.896665, "impact410": 1.016478, "impact468": 1.139322}
# No targeted panel comes near the first, and no exome kit's target passes the second.
SMALLEST_EXOME, LARGEST_EXOME = 25.0, 100.0

_HEADERS = {
    "sample": SAMPLE,
    # cBioPortal's gene panel matrix names the panel under `mutations`.
    "panel": ("coveredmb", ASSAY, "mutations"),
}
_PANEL_WORDS = re.compile(r"(?!.*exom).*(impact|panel|target|amplicon|foundation|f1cdx|tso\d)")
# The end of an MSK sample's id, such as P-0000001-T01-IM3, is its panel.
_MSK_ID = re.compile(r"P-\d{7}-T\d\d-(I[MH]\d)$")
_MSK_PANELS = {"IM3": "impact341", "IM5": "impact410", "IM6": "impact468", "IM7": "impact505"}


class Assay(NamedTuple):
    """`basis` is what said so: an option for all samples, the table of `--panel`, or the input."""

    name: str = ""
    megabases: float = math.nan
    exome: bool = False
    basis: Literal["", "option", "table", "file", "variants"] = ""


def _sized(megabases: float) -> Assay:
    if not 0.01 <= megabases <= LARGEST_EXOME:
        raise InputError(
            f"The covered size is the coding territory in Mb, from 0.01 to {LARGEST_EXOME:g}, not "
            f"{megabases:g}. For a whole genome, give the size of its coding part."
        )
    return Assay(f"{megabases:g} Mb", float(megabases), megabases >= SMALLEST_EXOME)


def _named(name: str) -> Assay:
    if is_number(name):
        return _sized(float(name.replace(",", ".")))
    key = squash(blank(name)).removeprefix("msk")
    exome = re.fullmatch(r"w[exg]s|(whole)?(exome|genome)(sequencing)?", key) is not None
    return Assay(key, PANELS.get(key, math.nan), exome)


def _from_table(source: Source) -> dict[str, Assay]:
    with reading(source, "the DataFrame"):
        fields = read_fields(source, _HEADERS, list(_HEADERS), "the columns sample and panel")
        if squash(fields.header("panel")) == "mutations":
            counts = recode(fields.text("panel"), is_number, bool)
            fields.refuse("panel", counts, "is no panel's name. Call sizes covered_mb")
        assays: dict[str, Assay] = {}
        for sample, name in zip(fields.text("sample"), fields.text("panel"), strict=True):
            assay = _named(name)
            if assays.setdefault(sample, assay).name != assay.name:
                raise InputError(f"the sample {sample} has two panels")
    return {sample: own._replace(basis="table") for sample, own in assays.items() if own.name}


def _stated(sample: str, label: str) -> Assay:
    """A MAF's label counts only where it tells an exome from a panel, which `Capture` does not."""
    if not is_number(label) and ((assay := _named(label)).exome or _PANEL_WORDS.match(assay.name)):
        return assay._replace(basis="file")
    if by_id := _MSK_ID.search(sample):
        return _named(_MSK_PANELS.get(by_id[1], f"impact {by_id[1]}"))._replace(basis="file")
    return Assay()


def stated_assays(records: Records) -> pd.DataFrame:
    """As `read_assays`, from a label that all of a sample's mutations have, or else from its id."""
    pairs = (
        records.rows[["sample", "assay"]].drop_duplicates().drop_duplicates("sample", keep=False)
    )
    labels = dict(pairs.to_numpy())
    stated = [_stated(sample, labels.get(sample, "")) for sample in records.samples]
    return pd.DataFrame(stated, records.samples, Assay._fields)


def read_assays(
    samples: pd.Index,
    *,
    exome: bool = False,
    panel: Source | None = None,
    covered_mb: float | None = None,
) -> pd.DataFrame:
    """By sample: its assay's `name` and `megabases`, whether it is an `exome`, and the `basis`.

    `panel` is a known panel's name, or a table that gives each sample its panel or size.
    """
    if panel is not None and (exome or covered_mb is not None):
        raise InputError("--panel says what was covered: give neither --exome nor --covered-mb.")
    common, own = Assay(exome=exome), {}
    if covered_mb is not None:
        common = _sized(covered_mb)
        if exome and not common.exome:
            raise InputError(f"{common.name} is too small for an exome. Leave out --exome.")
    elif isinstance(panel, str) and _named(panel).name in PANELS:
        common = _named(panel)
    elif is_path(panel) and not locate(panel)[0].exists():
        raise InputError(
            f"--panel {panel} is neither a file nor one of {listing(PANELS)}. For another assay, "
            "give its coding size with --covered-mb, or pass --exome."
        )
    elif panel is not None:
        own = _from_table(panel)
    if common.name or common.exome:
        common = common._replace(basis="option")
    return pd.DataFrame([own.get(sample, common) for sample in samples], samples, Assay._fields)
