"""Gene identity, exonic lengths and the universes of genes that ranks are taken over."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unbrake.arrays import Floats

DATA = Path(__file__).parent / "data"

# A universe never changes once released, since stored models name it.
Universe = Literal["coding-1", "estimate"]
CODING: Universe = "coding-1"
MIN_UNIVERSE_COVERAGE = 0.7

_ENSEMBL = re.compile(r"(ENSG\d{11})(?:\.\d+)?(?:_\d+)?(?:_PAR_Y)?(?:[_ :].*)?")
_ENTREZ = re.compile(r"(?:X|LOC)?(\d+)(?:\.0)?")
_DAY_MONTH = re.compile(r"0?(\d{1,2})[-. /]+(MAR|SEP|DEC)T?|(MAR|SEP|DEC)-0?(\d{1,2})")
_ISO_DATE = re.compile(r"(\d{4})-(03|09|12)-(\d\d)(?:[ T]00:00:00)?")
_MONTHS = {"03": "MAR", "09": "SEP", "12": "DEC"}


@cache
def _table(name: str) -> pa.Table:
    with pa.OSFile(str(DATA / f"{name}.arrow")) as stream:
        return pa.ipc.open_file(stream).read_all()


def _look_up(keys: list[str]) -> list[str | None]:
    names, wanted = _table("gene_names"), pa.array(keys, pa.string())
    names = names.filter(pc.is_in(names["name"], value_set=wanted))  # hashing all would be slower
    found = pc.index_in(wanted, value_set=names["name"])
    symbols: list[str | None] = (
        _table("genes")["symbol"].take(names["gene"].take(found)).to_pylist()
    )
    return symbols


def _respellings(key: str) -> list[str]:
    """What an unlisted identifier may stand for, most trusted first."""
    if "|" in key:
        parts = [part.strip() for part in key.split("|")]
        parts.sort(key=lambda part: not (part.isdigit() or part.startswith("ENSG")))
        return [name for part in parts for name in (part, *_respellings(part))]
    if match := _ENSEMBL.fullmatch(key) or _ENTREZ.fullmatch(key):
        return [match[1]]
    if match := _DAY_MONTH.fullmatch(key):
        return [f"{match[1] or match[4]}-{match[2] or match[3]}"]
    if match := _ISO_DATE.fullmatch(key):
        # Some locales store SEPT2 as 1 September 2002, so an early first of the month is unclear.
        unclear = match[3] == "01" and int(match[1]) <= 2015
        return [] if unclear else [f"{int(match[3])}-{_MONTHS[match[2]]}"]
    return [key.replace(".", "-")] if "." in key else []  # R writes HLA-A as HLA.A


def current_symbols(identifiers: Iterable[object]) -> list[str | None]:
    """The current symbol for each identifier, or None where it is unknown or ambiguous.

    >>> current_symbols(["cd274", "C10orf54", "ENSG00000153563.16", "5551", "2-Sep", "1-Mar"])
    ['CD274', 'VSIR', 'CD8A', 'PRF1', 'SEPTIN2', None]
    """
    keys = [str(identifier).strip().upper() for identifier in identifiers]
    symbols = _look_up(keys)
    retries = [
        (position, spelling)
        for position, symbol in enumerate(symbols)
        if symbol is None
        for spelling in _respellings(keys[position])
    ]
    if retries:
        for (position, _), symbol in zip(retries, _look_up([s for _, s in retries]), strict=True):
            symbols[position] = symbols[position] or symbol
    return symbols


def gene_labels(identifiers: Iterable[object]) -> list[str]:
    """The current symbol for each identifier, or the identifier itself where there is none."""
    names = [str(identifier).strip() for identifier in identifiers]
    return [symbol or name for symbol, name in zip(current_symbols(names), names, strict=True)]


@cache
def gene_table() -> pd.DataFrame:
    """By symbol: `ensembl`, `entrez`, exonic `length` in bases, and whether it is `coding`."""
    return _table("genes").to_pandas().set_index("symbol")


def exonic_lengths(symbols: Iterable[str]) -> Floats:
    """The length of the union of each gene's exons; NaN where it is unknown."""
    return np.asarray(gene_table()["length"].reindex(symbols), dtype=float)


@cache
def universe(name: Universe = CODING) -> pd.Index:
    """The symbols of a universe."""
    return pd.Index((DATA / f"universe-{name}.txt").read_text(encoding="utf-8").split(), object)
