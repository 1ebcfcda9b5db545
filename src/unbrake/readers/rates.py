"""Read a table whose rows are cancer types or trials: survival rates, and features."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unbrake.cohort.schema import is_numeric
from unbrake.errors import InputError, listing
from unbrake.notes import Note
from unbrake.readers.cells import squash
from unbrake.readers.files import is_path, reading
from unbrake.readers.headers import meanings, recognise
from unbrake.readers.measures import mostly_words, read_measures
from unbrake.readers.samples import data_rows
from unbrake.readers.tables import read_table

_ENDPOINT = re.compile(
    r"(?<![A-Za-z])(m(OS|[PDRE]FS|DOR|TTP)|(?i:os|[pdre]fs|orr|dcr|dor|cbr|(ir|tr)?aes?))"
    r"(?![A-Za-z])|(?i:survival|(response|benefit|control).?rate|^(objective.?)?respon(se|ders)\W*$)"
)
_ONE_YEAR = re.compile(r"(?<!\d)(1y|12m|oneyear)")
_WITHOUT_ICB = re.compile(r"tcga|untreated|control|prognos|(non?|without)ic[bi]")


class Rates(NamedTuple):
    """Each part is indexed by the rows' names, and the rates are shares.

    `outcome` is survival under ICB and `prognosis` that without it; either may be all missing.
    `endpoints` are all the columns that describe an outcome, and they are never `features`.
    """

    features: pd.DataFrame
    outcome: pd.Series
    prognosis: pd.Series
    endpoints: pd.DataFrame
    log: tuple[Note, ...] = ()

    def rows(self, kept: Any) -> "Rates":
        features, outcome, prognosis, endpoints = (part.loc[kept] for part in self[:4])
        return Rates(features, outcome, prognosis, endpoints, self.log)


def feature_name(header: str) -> str:
    """The name under which a sample table would hold this column."""
    match = recognise(header)
    name = match.name if match and not match.factor and is_numeric(match.name) else header
    return "log_neoantigens" if name == "neoantigens" or squash(header) == "totaltnb" else name


def _one_year_rates(headers: list[str], without_icb: bool) -> list[str]:
    keys = {header: squash(header) for header in headers if _ENDPOINT.search(header)}
    return [
        header
        for header, key in keys.items()
        if _ONE_YEAR.search(key)
        and re.search("os|survival", key)
        and not re.search("pfs|progression|free", key)
        and bool(_WITHOUT_ICB.search(key)) == without_icb
    ]


def _header(headers: list[str], stated: str | None, option: str) -> str | None:
    if stated is None:
        found = _one_year_rates(headers, option == "--prognosis")
    elif not (found := [h for h in headers if h == stated]):
        found = [header for header in headers if squash(header) == squash(stated)]
    if stated is not None and not found:
        raise InputError(f"{option} {stated!r} is no column of numbers among {listing(headers, 9)}")
    if len(found) > 1:
        raise InputError(f"{listing(found)} all look like one rate. Choose with {option} HEADER")
    return found[0] if found else None


def has_rates(source: Any, outcome: str | None = None) -> bool:
    """Whether a table has a column of survival rates under ICB."""
    try:
        return _header(read_table(source).header, outcome, "--outcome") is not None
    except (InputError, OSError, EOFError, UnicodeError):
        return False


def _rate(numbers: pd.DataFrame, header: str | None, log: list[Note]) -> pd.Series:
    if header is None:
        return pd.Series(np.nan, numbers.index)
    rate = numbers[header]
    if (wrong := (rate < 0) | (rate > 100)).any():
        raise InputError(f"{header} is no survival rate in {listing(rate.index[wrong])}")
    if not rate.max() > 1:
        return rate
    if (shares := (rate > 0) & (rate < 1)).any():
        raise InputError(f"{header} mixes percentages with shares: {listing(rate.index[shares])}")
    log.append(Note("converted", header, "read as percentages"))
    return rate / 100


def _numbers(source: Any, log: list[Note]) -> pd.DataFrame:
    if not (is_path(source) or isinstance(source, pd.DataFrame)):
        raise InputError(f"expected a path or a DataFrame, not {type(source).__name__}")
    table = read_table(source)
    log += table.log
    if len(table.header) < 2:
        raise InputError("expected a column of cancer types, and columns of numbers")
    named = meanings(table.header)
    texts = (at for at in range(len(named)) if mostly_words(table, at))
    key = named.index("cancer_type") if "cancer_type" in named else next(texts, 0)
    table, closing = data_rows(table, key)
    log += closing
    others = [at for at, header in enumerate(table.header) if header and at != key]
    table = table.rows(np.any([table.has_value(at) for at in others or [key]], axis=0))
    if not len(table):
        raise InputError("the table has no rows with values")
    if "" in (names := table.text(key)):
        raise InputError(f"a row has no {table.header[key] or 'name'}")
    numbers, words = read_measures(table, others, names)
    if words:
        log.append(Note("dropped", "table", f"not columns of numbers: {listing(words)}"))
    if (huge := (numbers.abs() > 1e100).any()).any():
        raise InputError(f"the numbers of {listing(numbers.columns[huge])} are too large")
    return numbers.rename_axis("cancer_type")


def _features(numbers: pd.DataFrame, log: list[Note]) -> pd.DataFrame:
    features: dict[str, pd.Series] = {}
    for header, values in numbers.items():
        name, match = feature_name(header), recognise(header)
        if name in features:
            raise InputError(f"two columns both look like {name}, such as {header!r}")
        if len(name) > 200:
            raise InputError(f"the header {name[:30]!r}... has over 200 characters")
        if name == "log_neoantigens" and not (match and match.name == name):
            if (values < 0).any():
                raise InputError(f"{header} is a count, and cannot be negative")
            log.append(Note("converted", name, f"log10({header} + 1)"))
            values = np.log10(values + 1)
        features[name] = values.to_numpy()
    return pd.DataFrame(features, numbers.index)


def read_endpoints(source: Any) -> pd.DataFrame:
    """Every column of numbers in a table of trials, whatever its header."""
    with reading(source, "trials"):
        return _numbers(source, [])


def read_rates(source: Any, outcome: str | None = None, prognosis: str | None = None) -> Rates:
    """A file or DataFrame. The two rates are found by their headers, unless those are given."""
    with reading(source, "table"):
        log: list[Note] = []
        numbers = _numbers(source, log)
        without = _header(list(numbers), prognosis, "--prognosis")
        under = _header([h for h in numbers if h != without], outcome, "--outcome")
        endpoints = [h for h in numbers if h in (under, without) or _ENDPOINT.search(h)]
        features = _features(numbers.drop(columns=endpoints), log)
        rates = _rate(numbers, under, log), _rate(numbers, without, log)
    return Rates(features, *rates, numbers[endpoints], tuple(log))
