"""Text and numbers from a table's cells, as people and spreadsheets write them."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import date, time, timedelta
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unbrake.arrays import Floats
from unbrake.errors import InputError

Decimal = Literal[".", ","] | None

TOTALS = r"(grand ?)?totals?|sum|mean|average|median"  # what labels a closing row or column
MISSING = ("", "NA", "N/A", "NaN", "nan", "null", "NULL")
_MISSING = re.compile(
    r"|[-–—.?]+|#?n/?a|<na>|n\.a\.|nan|nat|null|none|nd|n\.d\.|unk|unknown|missing|\[[a-z ]+\]"
    r"|not (available|applicable|reported|done|known)|#(div/0!|value!|num!|ref!|null!)",
    re.IGNORECASE,
)
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_AS_ASCII = {**_FULL_WIDTH, ord("−"): ord("-"), ord("\u202f"): ord(" ")}
_PLAIN = r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?"
# A separator followed by exactly three digits may group thousands or start the decimals.
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '\u2019])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_FRACTION = re.compile(r"[<>]?[-+]?\d*[.,]\d+([eE][-+]?\d+)?\s*%?")


def as_text(cell: object) -> str:
    """A cell of a workbook or DataFrame as text; the number 7.0 is `7`."""
    if isinstance(cell, str):
        return str(cell)
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    if isinstance(cell, float | np.floating):
        number = float(cell)
        return "" if math.isnan(number) else repr(number).removesuffix(".0")
    if isinstance(cell, date | time):
        return cell.isoformat()
    return str(cell.days) + " days" if isinstance(cell, timedelta) else str(cell)


def clean(text: str) -> str:
    """Text without the padding and invisible marks that copying and pasting leaves."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE)).replace("\xa0", " ").strip()


def squash(text: str) -> str:
    """The letters and digits of a header or a word, in lower case."""
    folded = unicodedata.normalize("NFKD", text).lower().replace("μ", "u")
    return re.sub(r"[^a-z0-9]", "", folded)


def is_missing(text: str) -> bool:
    return _MISSING.fullmatch(text) is not None


def is_remark(text: str) -> bool:
    """Whether a cell alone on its row is a footnote or a rule, and not an id."""
    return " " in text or (bool(text) and not any(map(str.isalnum, text)))


def is_number(text: str) -> bool:
    return re.fullmatch(_PLAIN, text.strip().replace(",", ".")) is not None


def spells_number(text: str) -> bool:
    """Whether `to_number` takes the text for a number, be it with separators of thousands."""
    text = clean(text).translate(_AS_ASCII).removeprefix("'")
    return is_number(text) or _GROUPED.fullmatch(text) is not None


def decimal_mark(cells: Iterable[str], default: Decimal = None) -> Decimal:
    """The decimal mark that a table's unambiguous numbers show; None if they show both."""
    texts = list(map(str.strip, cells))

    def shown(mark: str) -> bool:
        marked = (text for text in texts if mark in text)
        return any(_FRACTION.fullmatch(text) and not _EITHER.fullmatch(text) for text in marked)

    marks = set(filter(shown, ".,"))
    return default if not marks else "." if marks == {"."} else "," if marks == {","} else None


def to_number(text: str, decimal: Decimal) -> float:
    """One cell as a number; NaN if it says that there is none.

    >>> to_number("3,9", None), to_number("250,000", "."), to_number("1.234,5", ",")
    (3.9, 250000.0, 1234.5)
    """
    text = clean(text).translate(_AS_ASCII).removeprefix("'")
    if is_missing(text):
        return math.nan
    if match := _EITHER.fullmatch(text):
        if match[1] == (decimal or "."):
            return float(text.replace(",", "."))
        if decimal == ".":
            return float(text.replace(",", ""))
        raise InputError(
            f"{text!r} may have a decimal mark or a thousands separator. Write numbers with a "
            "decimal point and no separator"
        )
    plain = text.replace(match[1], "") if (match := _GROUPED.fullmatch(text)) else text
    if not is_number(plain):
        raise InputError(f"{text[:40]!r} is not a number")
    return float(plain.replace(",", "."))


def _plain_numbers(column: pa.ChunkedArray) -> Floats | None:
    """A column that holds nothing but plain numbers, at Arrow's speed; None for any other."""
    try:
        column[:20].cast(pa.float64())
        numbers = np.array(column.cast(pa.float64()).to_numpy(), dtype=float)
    except pa.ArrowInvalid:
        return None
    return numbers if np.isfinite(numbers).all() else None


def to_numbers(
    column: pa.ChunkedArray,
    decimal: Decimal,
    place: Callable[[int], str],
    convert: Callable[[str, Decimal], float] = to_number,
) -> Floats:
    """A column as numbers. `place` names a row, for the error about its cell."""
    if not pa.types.is_string(column.type):
        return np.asarray(column.cast(pa.float64(), safe=False).to_numpy(), dtype=float)
    column = column.fill_null("")
    if decimal != "," and (parsed := _plain_numbers(column)) is not None:
        return parsed
    plain = pc.match_substring_regex(column, r"^[-+]?\d+$" if decimal == "," else f"^{_PLAIN}$")
    numbers = np.array(pc.if_else(plain, column, None).cast(pa.float64()).to_numpy(), dtype=float)
    rows = np.flatnonzero(np.isnan(numbers))
    codes, texts = pd.factorize(column.take(rows).to_numpy())
    converted = np.empty(len(texts))
    for code, text in enumerate(texts):
        try:
            converted[code] = convert(text, decimal)
        except InputError as error:
            raise InputError(f"{place(int(rows[np.argmax(codes == code)]))}: {error}") from error
    numbers[rows] = converted[codes]
    return numbers
