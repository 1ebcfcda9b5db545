"""The integrated model's part of a training report."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from unbrake.report import plots
from unbrake.report.evidence import forest_rows
from unbrake.report.page import Block, Figure, Section, Table, interval_text
from unbrake.training.conclusion import Training

_COUNTS = 5  # the columns that even a group too small for any figure has
_GROUPS = {"cohort": "Cohort", "cancer_type": "Cancer type", "sex": "Sex"}


def _forest(table: pd.DataFrame, name: str, label: str, caption: str, null: float) -> Figure:
    rows = forest_rows(table, name)
    draw = partial(plots.forest, rows=rows, label=label, null=null)
    return Figure(draw, caption, height=max(plots.rows_height(len(rows)), 2.4))


def validation_text(table: pd.DataFrame) -> pd.DataFrame:
    """A validation table for reading."""

    def pair(first: str, second: str, form: str) -> list[str]:
        both = table.reindex(columns=[first, second]).to_numpy(dtype=float)
        return ["" if pd.isna(a) else f"{a:{form}} / {b:{form}}" for a, b in both]

    columns = {
        "Group": table["group"],
        "Patients": table["n"],
        "AUC": interval_text(table, "auc"),
        "Response": pair("predicted", "observed", ".0%"),
        "Slope": interval_text(table, "slope"),
        "Brier": pair("brier", "brier_null", ".3f"),
        "OS C-index": interval_text(table, "os_c_index"),
        "12-month OS": pair("os_12m_predicted", "os_12m_observed", ".0%"),
    }
    shown = pd.DataFrame(columns)
    return shown.loc[:, (shown != "").any()]


def effects_text(effects: pd.DataFrame) -> pd.DataFrame:
    ratios = (
        effects.filter(like="_hr").round(2).rename(columns=lambda c: c.upper().replace("_", " "))
    )
    shown = pd.DataFrame(
        {"Comparison": effects["comparison"], "Odds ratio": interval_text(effects, "odds_ratio")}
        | dict(ratios.items())
    )
    return shown.rename_axis("Input")


def _held_out(training: Training) -> Iterator[Block]:
    if (table := training.tables.get("validation")) is None:
        return
    points = training.tables["calibration"]
    points = points.set_axis([training.model.name] * len(points))
    yield (
        "Each patient is predicted by a model that never saw them, and is compared "
        "with those of the same cohort and cancer type."
    )
    yield Figure(partial(plots.calibration_curves, points=points), "Calibration, out of sample.")
    cohorts = table[table["by"] == "cohort"].set_index("group")
    if "auc" in cohorts and len(cohorts := cohorts.dropna(subset="auc")):
        yield _forest(cohorts, "auc", "AUC", "Each cohort, while it was left out.", 0.5)
    yield (
        "Response and 12-month OS are predicted / seen. Brier is the model's / that of the seen "
        "rate, and less is better. A calibration slope of 1 is right."
    )
    yield Table(validation_text(table[table["by"] == "all"]))
    for by, title in _GROUPS.items():
        if len(own := table[table["by"] == by].dropna(thresh=_COUNTS + 1)):
            yield Table(validation_text(own).rename(columns={"Group": title}))


def sections(training: Training) -> list[Section]:
    effects = training.tables["effects"]
    # An input with several rows is told apart by the level that each compares.
    levels = effects.index + ": " + effects["comparison"].str.split().str[0].to_numpy()
    named = effects.set_axis(effects.index.where(~effects.index.duplicated(keep=False), levels))
    caption = (
        "The odds of response at each input's 90th percentile against its 10th, "
        "or with against without it, all else being equal."
    )
    blocks: list[Block] = [
        _forest(named, "odds_ratio", "Odds ratio", caption, 1),
        Table(effects_text(effects)),
    ]
    return [
        Section("Out of sample", list(_held_out(training))),
        Section("What each input does", blocks),
    ]
