"""The iLSPS authors' tables (Zhao et al. 2023): cancer types, trials and patients."""

import numpy as np
import pandas as pd

from unbrake.datasets.download import fetch_file
from unbrake.readers.rates import Rates, read_rates

NAME = "ilsps_tables"
_TYPES, _TRIALS = "step1.input_feature107.csv", "step3.input_testset.csv"
_PATIENTS = "step4.iLSPS_ICIcohorts.csv"
FILES = (_TYPES, _TRIALS, _PATIENTS)
FEATURES = ("log_neoantigens", "cd8_score", "metabolism_score", "mhc_score")
WIDTH = 0.10176524
# The paper lets five mutation counts past its screen, as logarithms.
_COUNTS = ("indelTNB", "indeltotalTMB", "indelnonSynTMB", "Truncating mutations")
KEPT = (FEATURES[0], *(f"log10({name}+1)" for name in _COUNTS))


def _table(name: str) -> pd.DataFrame:
    return pd.read_csv(fetch_file(name), encoding="gbk", dtype={"Patient": str})


def types() -> Rates:
    """107 features of 25 cancer types in TCGA, and their one-year survival."""
    table = _table(_TYPES)
    table[list(_COUNTS)] = np.log10(table[list(_COUNTS)] + 1)
    rates = read_rates(table.rename(columns=dict(zip(_COUNTS, KEPT[1:], strict=True))))
    return rates._replace(log=())


def trials() -> Rates:
    """158 trials, each with the four features of a random part of its type's TCGA tumours."""
    return read_rates(_table(_TRIALS))


def patients() -> pd.DataFrame:
    """634 patients: their cohort, the four features on its own scale, OS, and `published`."""
    table = _table(_PATIENTS)
    table.columns = ["patient", "cohort", *FEATURES, "os_months", "os_event", "published"]
    return table.set_index(pd.Index(table["cohort"] + " " + table["patient"], name="sample"))


def exported() -> dict[str, pd.DataFrame]:
    """The three tables by file name, in the layouts that we read."""
    rates = {"types.csv": types(), "trials.csv": trials()}
    tables = {name: pd.concat([own.endpoints, own.features], axis=1) for name, own in rates.items()}
    return tables | {"patients.csv": patients()}
