"""The options of iLSPS, and the table and tumours that it is trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from unbrake.cohort import Cohort
from unbrake.datasets import ilsps as public
from unbrake.datasets.gene_sets import Source
from unbrake.errors import InputError, count, listing
from unbrake.notes import Note
from unbrake.readers.names import find_column, listed
from unbrake.readers.rates import Rates, feature_name, has_rates, read_rates
from unbrake.training.checks import check_number
from unbrake.training.ilsps.expression import Tumours, types_of

FEWEST_TYPES = 8
_MOST_TYPES = 200
_MOST_NAMED = 30


@dataclass(frozen=True)
class Options:
    """How iLSPS is trained.

    Attributes:
        tumours: A cohort. It is the model's reference, and with the expression of enough of the
            table's types, the MHC score and the metabolic pathways are derived from it.
        trials: A table of trials, with their cancer type and endpoints.
        outcome, prognosis: The headers of survival with ICB and without it.
        features: Use these, in place of those selected.
        keep: Features that skip the screen. By default, the paper's mutation counts.
        width: The kernel's, in place of the tuned one.
        reselect: On the authors' table, use the features and width found here, not the paper's.
        pathways: The gene sets that the metabolism score is chosen from.
    """

    tumours: Cohort | None = None
    trials: Any = None
    outcome: str | None = None
    prognosis: str | None = None
    features: str | Sequence[str] | None = None
    keep: str | Sequence[str] | None = None
    width: float | None = None
    reselect: bool = False
    pathways: Source = "kegg_metabolism"

    def __post_init__(self) -> None:
        if not isinstance(self.tumours, Cohort | None):
            raise InputError("`tumours` takes a cohort from unbrake.read.")
        if self.width is not None:
            check_number("--width", self.width, 1e-6, 1e3)


class Given(NamedTuple):
    """`measured` is there if the tumours' expression covers enough types to derive features."""

    rates: Rates
    is_public: bool
    tumours: Cohort | None
    types: pd.Series
    measured: Tumours | None
    log: list[Note]


def named(given: str | Sequence[str], known: Sequence[str]) -> list[str]:
    """The features that a user named, by the table's header or by ours."""
    texts = [given] if isinstance(given, str) else list(given)
    parts = (part for text in texts for part in ([text] if text in known else listed(text)))
    names = list(dict.fromkeys(find_column(feature_name(part), known, "feature") for part in parts))
    if len(names) > _MOST_NAMED:
        raise InputError(f"Name at most {_MOST_NAMED} features.")
    return names


def _checked(rates: Rates, log: list[Note]) -> Rates:
    names, known = rates.outcome.index, rates.outcome.notna().to_numpy()
    if not known.any():
        raise InputError(
            "iLSPS is trained on a table with a row for each cancer type, and this one has no "
            "survival rates under ICB. Call their column os_1y_rate, or give --outcome HEADER."
        )
    if names.has_duplicates:
        raise InputError(
            f"Cancer types are repeated: {listing(names[names.duplicated()].unique())}. Give one "
            "row for each; a table of trials goes to --trials."
        )
    if not FEWEST_TYPES <= known.sum() <= _MOST_TYPES:
        raise InputError(
            f"iLSPS needs {FEWEST_TYPES} to {_MOST_TYPES} cancer types with a survival rate, and "
            f"the table has {known.sum():,}."
        )
    if rates.outcome.nunique() < 2:
        raise InputError("Every cancer type has the same survival rate.")
    if not known.all():
        log.append(Note("dropped", "table", f"without a survival rate: {listing(names[~known])}"))
    if rates.prognosis.count() < FEWEST_TYPES:
        message = (
            "the table lacks survival without ICB, so a merely prognostic feature can pass the "
            "screen. Name that column with --prognosis"
        )
        log.append(Note("caution", "screen", message))
    return rates.rows(known)


def _measured(tumours: Cohort, types: pd.Series, source: Source, log: list[Note]) -> Tumours | None:
    if (expression := tumours.expression) is None:
        return None
    if expression.unit.quantity == "zscore":
        raise InputError("iLSPS cannot use z-scores. Give the tumours' counts or TPM.")
    types = types[expression.samples[expression.usable]].dropna()
    if types.nunique() < FEWEST_TYPES:
        message = (
            f"their expression covers {types.nunique()} of the table's types, and deriving "
            f"features takes {FEWEST_TYPES}. They serve only as the reference"
        )
        log.append(Note("not_computed", "tumours", message))
        return None
    message = (
        f"features are derived from {count(len(types), 'sample')} of {types.nunique()} types, "
        f"as the column {types.name!r} names them"
    )
    log.append(Note("assumed", "tumours", message))
    return Tumours.measure(tumours.subset(types.index), types, source)


def gather_inputs(source: Any, options: Options) -> Given:
    """Read and check everything. A cohort is the table if it has the rates, else the tumours."""
    tumours = options.tumours
    if isinstance(source, Cohort):
        is_table = has_rates(source.samples, options.outcome)
        if tumours is None and (source.expression is not None or not is_table):
            tumours = source
        source = source.samples.drop(columns="cancer_type", errors="ignore") if is_table else None
    is_public = source is None or (isinstance(source, str) and source == public.NAME)
    if is_public and (options.outcome or options.prognosis):
        raise InputError("--outcome and --prognosis name columns of your own --table.")
    rates = public.types() if is_public else read_rates(source, options.outcome, options.prognosis)
    log = [*rates.log, *(tumours.log if tumours else ())]
    rates = _checked(rates, log)
    if tumours is None:
        return Given(rates, is_public, None, pd.Series(), None, log)
    types = types_of(tumours, rates.outcome.index)
    measured = _measured(tumours, types, options.pathways, log)
    if measured and len(lacking := rates.outcome.index.difference(measured.genes.index)):
        message = (
            f"types without expression: {listing(lacking)}. Types that share one name in "
            "cancer_type, as LUAD and LUSC do, need a column under another header"
        )
        log.append(Note("dropped", "table", message))
        rates = _checked(rates.rows(~rates.outcome.index.isin(lacking)), [])
    return Given(rates, is_public, tumours, types, measured, log)
