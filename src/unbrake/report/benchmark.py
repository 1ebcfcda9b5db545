"""The report of a benchmark."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from unbrake.errors import count, listing
from unbrake.evaluation.benchmark import Benchmark
from unbrake.evaluation.evidence import SIGNIFICANT
from unbrake.report import plots
from unbrake.report.evidence import forest_rows, readable
from unbrake.report.methods import sources_table
from unbrake.report.page import Block, Figure, Page, Section, Table, notes_block
from unbrake.report.style import WIDE

_TIMEPOINTS = {"pre": "Before treatment", "on": "On treatment"}
_MOST_ROWS = 60
_COLUMNS = {
    "baseline": "Baseline",
    "rank": "Rank",
    "difference": "AUC less the baseline's",
    "cohorts": "Cohorts",
    "n": "Patients",
    "auc": "Pooled AUC",
    "i2": "I²",
    "new_cohort": "AUC in a new cohort",
    "os_hr": "OS HR per SD",
    "pfs_hr": "PFS HR per SD",
    "left_out_auc": "AUC, leaving each training cohort out",
    "training_cohorts_left_out": "Training cohorts left out",
}
_LEGEND = {"strong": "differs, at FDR 5%", "plain": "does not differ at FDR 5%"}


def _differences(baseline: str, pooled: pd.DataFrame) -> Figure:
    marks = np.where(pooled["difference_q"] < SIGNIFICANT, "strong", "plain")
    rows, label = (
        forest_rows(pooled, "difference").assign(mark=marks),
        f"AUC less that of {baseline}",
    )
    return Figure(
        partial(plots.forest, rows=rows, label=label, null=0, legend=_LEGEND),
        f"The paired difference from {baseline}, on the patients that both can score, pooled over "
        "cohorts, with 95% intervals.",
        WIDE,
        plots.rows_height(len(rows)),
    )


def _by_cohort(name: str, pooled: pd.DataFrame, cohorts: pd.DataFrame) -> Figure:
    own = cohorts.loc[[name]].dropna(subset="auc_stratified").set_index("cohort")
    rows = forest_rows(own, "auc_stratified").assign(
        mark=np.where(own["pooled"], "strong", "excluded")
    )
    total = forest_rows(pooled.loc[[name]], "auc").assign(mark="pooled").set_axis(["Pooled"])
    return Figure(
        partial(plots.forest, rows=pd.concat([rows, total]), label=f"AUC of {name}"),
        f"{name} in each cohort. Hollow marks are training or overlapping cohorts, and not pooled.",
        height=plots.rows_height(len(rows) + 1),
    )


def _left_out(pooled: pd.DataFrame, cohorts: pd.DataFrame) -> Iterator[Figure]:
    for name in pooled.reindex(columns=["left_out_auc"]).dropna().index:
        own = cohorts.loc[[name]].dropna(subset="left_out_auc").set_index("cohort")
        total = forest_rows(pooled.loc[[name]], "left_out_auc").set_axis(["Pooled"])
        rows = pd.concat(
            [forest_rows(own, "left_out_auc").assign(mark="strong"), total.assign(mark="pooled")]
        )
        yield Figure(
            partial(plots.forest, rows=rows, label=f"AUC of {name}, with the cohort left out"),
            f"{name} was trained on these cohorts, so it is not ranked on them. These are its "
            "stored results, for its own endpoint, from training without each cohort in turn.",
            height=plots.rows_height(len(rows)),
        )


def _heat_map(pooled: pd.DataFrame, cohorts: pd.DataFrame) -> Figure:
    known = cohorts.dropna(subset="auc_stratified")
    names = [name for name in pooled.index if name in known.index][:_MOST_ROWS]
    areas, left_in = (
        known.pivot(columns="cohort", values=values).reindex(
            names, columns=known["cohort"].unique()
        )
        for values in ("auc_stratified", "pooled")
    )
    crossed = left_in.notna() & (left_in != 1)
    return Figure(
        partial(plots.heat_map, values=areas, label="AUC", limits=(0.1, 0.9), crossed=crossed),
        "Each cohort's AUC within cancer types. Crossed cells are not pooled; grey is not scored.",
        9,
        plots.rows_height(len(areas)) + 1.2,
    )


def _timepoint(pooled: pd.DataFrame, cohorts: pd.DataFrame) -> Iterator[Block]:
    bounds = pooled.reindex(columns=["auc_predicted_low", "auc_predicted_high"]).to_numpy()
    pooled = pooled.assign(
        new_cohort=["" if np.isnan(a) else f"{a:.2f} to {b:.2f}" for a, b in bounds]
    )
    pooled = pooled.round({"i2": 2})
    directed = pooled[pooled["direction"] != "none"]
    groups = [(name, own.head(_MOST_ROWS)) for name, own in directed.groupby("baseline")]
    for baseline, own in groups:
        yield _differences(baseline, own)
    yield Table(readable(directed, _COLUMNS | {"reason": "Remarks"}))
    if directed.index.isin(cohorts.dropna(subset="auc_stratified").index).any():
        yield _heat_map(directed, cohorts)
    for baseline, own in groups:
        for name in dict.fromkeys([own.index[0], baseline]):
            if name in pooled.index and pooled["cohorts"].fillna(0)[name] > 1:
                yield _by_cohort(name, pooled, cohorts)
    yield from _left_out(pooled, cohorts)
    if len(apart := pooled[pooled["direction"] == "none"]):
        caption = f"{len(apart)} scores with no expected direction, which are not ranked"
        yield Table(readable(apart, _COLUMNS), caption, folded=True)


def _lead(result: Benchmark) -> Iterator[str]:
    cohorts = count(result.cohorts["cohort"].nunique(), "cohort")
    yield (
        f"{count(result.table.index.nunique(), 'biomarker')} on {cohorts}. Each is pooled only "
        "over patients that it was not derived from, and no patient counts twice."
    )
    for (timepoint, baseline), own in result.table.groupby(["timepoint", "baseline"], sort=False):
        rivals = own.drop(index=baseline, errors="ignore")
        better = rivals.index[(rivals["difference_q"] < SIGNIFICANT) & (rivals["difference"] > 0)]
        if len(rivals):
            yield (
                f"{_TIMEPOINTS[timepoint]}, of {len(rivals)} compared with {baseline}, "
                f"{listing(better) or 'none'} did better at a false discovery rate of "
                f"{SIGNIFICANT:.0%}."
            )
    stored = result.table.reindex(columns=["left_out_auc", "left_out_cohorts"]).dropna()
    for name, (area, size) in zip(stored.index, stored.to_numpy(), strict=True):
        yield (
            f"{name} was trained on {count(int(size), 'cohort')} here. Trained without each in "
            f"turn, its pooled AUC on them is {area:.2f}."
        )


def benchmark_page(result: Benchmark) -> Page:
    sections = [
        Section(
            title, list(_timepoint(pooled, result.cohorts[result.cohorts["timepoint"] == name]))
        )
        for name, title in _TIMEPOINTS.items()
        if len(pooled := result.table[result.table["timepoint"] == name])
    ]
    described = result.cohorts.groupby(["cohort", "timepoint"], sort=False)
    cohorts = described.agg(
        endpoint=("endpoint", "first"), patients=("n", "max"), biomarkers=("n", "size")
    )
    methods = (
        "AUCs compare patients within a cancer type, and are pooled on the logit scale by random "
        "effects (REML, with Hartung and Knapp's interval where it is the wider). Hazard ratios "
        "are per SD within each cohort. I² is the share of variation that lies between cohorts."
    )
    blocks: list[Block] = [
        methods,
        Table(cohorts.reset_index(), "The cohorts and their endpoints", folded=True),
        sources_table(result.models[name] for name in result.table.index.unique()),
    ]
    sections += [Section("Notes", notes_block(result.log)), Section("Methods", blocks)]
    return Page("Benchmark of biomarkers", list(_lead(result)), sections)
