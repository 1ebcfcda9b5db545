"""The main table within each level of a column."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from scipy import special

from unbrake.arrays import Floats
from unbrake.errors import InputError
from unbrake.evaluation.covariates import MOST_LEVELS
from unbrake.evaluation.patients import Patients
from unbrake.evaluation.rows import Row
from unbrake.evaluation.summary import summary_rows, summary_table
from unbrake.readers.cells import as_text
from unbrake.stats.estimates import variance_behind

_MOST_NUMBERS = 8


def levels_of(patients: Patients, name: str) -> dict[str, Patients]:
    """The patients of each level. A measurement is split at its median."""
    column = patients.find(name)
    distinct = column.nunique()
    if pd.api.types.is_numeric_dtype(column) and distinct > _MOST_NUMBERS:
        median = column.median()
        masks = {f" <= {median:.4g}": column <= median, f" > {median:.4g}": column > median}
    elif 0 < distinct <= MOST_LEVELS:
        masks = {
            f" = {as_text(level)}": column == level for level in sorted(column.dropna().unique())
        }
    else:
        raise InputError(f"--by needs 1 to {MOST_LEVELS} groups, and {name} has {distinct:,}.")
    return {
        f"{column.name}{label}": patients.subset(mask.to_numpy()) for label, mask in masks.items()
    }


def _differ_p(rows: pd.DataFrame) -> float:
    """Cochran's test that the subgroups share one stratified AUC, on the logit scale."""
    names = ["auc_stratified", "auc_stratified_low", "auc_stratified_high"]
    logits = special.logit(rows[names].to_numpy(dtype=float))
    value, low, high = logits[np.isfinite(logits).all(axis=1)].T
    if len(value) < 2:
        return np.nan
    weights = 1 / variance_behind(low, high)
    squares = weights @ (value - np.average(value, weights=weights)) ** 2
    return float(special.chdtrc(len(value) - 1, squares))


def subgroup_table(
    groups: Mapping[str, Mapping[str, Patients]], covariates: Callable[[Patients], Floats | None]
) -> pd.DataFrame:
    """By column, then level. The q values allow for all the subgroups together."""
    rows: list[Row] = [
        row | {"by": by, "subgroup": label}
        for by, levels in groups.items()
        for label, patients in levels.items()
        for row in summary_rows(patients, covariates(patients))
    ]
    if not rows:
        return pd.DataFrame()
    table = summary_table(rows)
    keys = pd.MultiIndex.from_arrays([table.index, table.pop("by")])
    differ = {key: _differ_p(part) for key, part in table.groupby(keys.to_flat_index())}
    # The time points share patients, so that test does not hold between them.
    table["subgroups_differ_p"] = [np.nan if key[1] == "timepoint" else differ[key] for key in keys]
    table.insert(0, "subgroup", table.pop("subgroup"))
    return table
