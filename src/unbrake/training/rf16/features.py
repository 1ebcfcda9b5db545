"""The features of Chowell et al., as the steps that read them."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from unbrake.cohort import Cohort
from unbrake.cohort.patients import check_known_beforehand
from unbrake.cohort.schema import COLUMNS
from unbrake.errors import InputError, listing
from unbrake.models.steps import Column, Linear, Step
from unbrake.readers.names import Names, column_meant, listed
from unbrake.training.measuring import step_values

RF16 = (
    *("cancer_type", "albumin", "hed", "tmb", "fcna", "bmi", "nlr", "platelets", "hemoglobin"),
    *("stage", "age", "drug", "prior_therapy", "hla_loh", "msi", "sex"),
)
_ADDED = ("cancer_type", "prior_therapy", "albumin", "hemoglobin", "platelets")
RF11 = tuple(name for name in RF16 if name not in _ADDED)
SETS = {"rf16": RF16, "rf11": RF11}
GROUPS = ("melanoma", "nsclc", "other")

_ONE_IF = {"stage": "IV", "drug": "combination", "sex": "male"}


def chosen_features(given: Names, columns: Collection[str] = ()) -> tuple[str, ...]:
    """Columns by their names in the sample table, with `rf16` and `rf11` spelt out.

    >>> chosen_features("rf11, PDL1_TPS")[-2:]
    ('sex', 'pdl1_tps')
    """
    names = (column_meant(name, [*columns, *SETS, *COLUMNS]) or name for name in listed(given))
    features = [own for name in names for own in SETS.get(name, [name])]
    if not features:
        raise InputError("--features takes rf16, rf11 or columns of the sample table.")
    check_known_beforehand(features)
    return tuple(dict.fromkeys(features))


def set_name(features: Sequence[str]) -> str:
    return next((name.upper() for name, own in SETS.items() if {*own} == {*features}), "Forest")


def step_name(feature: str) -> str:
    return f"input {feature}"


def feature_steps(features: Sequence[str]) -> Iterator[Step]:
    """Each feature is one number. Cancer type is its group's place in `GROUPS`."""
    for feature in features:
        name = step_name(feature)
        if feature == "cancer_type":
            yield Column(name="cancer group", column=feature, levels=GROUPS[:2])
            yield Linear(name=name, inputs=("cancer group",), weights=(-2, -1), intercept=2)
        else:
            levels = (_ONE_IF[feature],) if feature in _ONE_IF else None
            yield Column(name=name, column=feature, levels=levels)


def design(cohort: Cohort, features: Sequence[str]) -> pd.DataFrame:
    """Samples × features, just as a model will read them."""
    if absent := [name for name in features if cohort.column(name).isna().all()]:
        present = [name for name in features if name not in absent]
        advice = f", or train on the others with --features {','.join(present)}" if present else ""
        raise InputError(
            f"The sample table has no {listing(absent, 16)}. Name their headers with "
            f"--column{advice}."
        )
    values = step_values(cohort, feature_steps(features))
    table = pd.DataFrame({f: values[step_name(f)][:, 0] for f in features}, cohort.samples.index)
    table = table.where(table.abs() < np.finfo(np.float32).max)
    if len(words := table.columns[table.isna().all()]):
        raise InputError(f"A feature of your own must hold numbers: {listing(words)}.")
    return table


def groups_of(table: pd.DataFrame) -> pd.Series:
    """Each patient's cancer group; missing without a type."""
    types = table.get("cancer_type", pd.Series(None, table.index, object)).astype(object)
    return types.mask(types.notna() & ~types.isin(GROUPS), "other").rename("group")
