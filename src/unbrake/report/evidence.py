"""The sections of a report that show evidence."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from unbrake.errors import listing
from unbrake.evaluation.evidence import Evidence
from unbrake.evaluation.patients import TooFew
from unbrake.evaluation.public import pooled_in_public
from unbrake.report import plots
from unbrake.report.findings import OUTCOME_NAMES, measure_name, outcome_name
from unbrake.report.page import Block, Figure, Section, Table, interval_text
from unbrake.report.style import WIDE

_MOST_IN_FOREST = 60
_CURVES = 4
_LEGEND = {
    "strong": "passes FDR 5%",
    "plain": "does not pass FDR 5%",
    "excluded": "derived from these patients",
    "beside": "public cohorts",
}
_SUMMARY = {
    "n": "Patients",
    "auc_stratified": "AUC within strata",
    "q_stratified": "q",
    "auc": "Plain AUC",
    "os_c_stratified": "OS C-index",
    "os_hr": "OS HR per SD",
    "os_adjusted_hr": "OS HR, adjusted",
    "pfs_c_stratified": "PFS C-index",
    "pfs_hr": "PFS HR per SD",
    "pfs_adjusted_hr": "PFS HR, adjusted",
}


def readable(table: pd.DataFrame, columns: Mapping[str, str]) -> pd.DataFrame:
    """Some columns under their titles, each with its interval, and without the empty ones."""
    shown = {
        title: interval_text(table, name, "difference" in name)
        if f"{name}_low" in table
        else table[name]
        for name, title in columns.items()
        if name in table and (table[name].notna() & (table[name].astype(str) != "")).any()
    }
    values = {title: column.array for title, column in shown.items()}
    return pd.DataFrame(values, table.index.rename("Biomarker"))


def forest_rows(table: pd.DataFrame, name: str) -> pd.DataFrame:
    return table[[name, f"{name}_low", f"{name}_high"]].set_axis(["value", "low", "high"], axis=1)


def _remarks(rows: pd.DataFrame, marks: Mapping[str, pd.Series]) -> list[str]:
    """Each row's reason, after the words of the marks that it has."""
    marks = {"derived from these patients": rows["trained_on_cohort"], **marks}
    texts = [np.where(flags, words, "") for words, flags in marks.items()]
    return ["; ".join(filter(None, parts)) for parts in zip(*texts, rows["reason"], strict=True)]


def _summary(evidence: Evidence, rows: pd.DataFrame) -> pd.DataFrame:
    columns = {"subgroup": "Subgroup"} | _SUMMARY | {"remarks": "Remarks"}
    if not evidence.patients.strata_with_assay.any():
        columns["auc_stratified"] = "AUC"
        del columns["auc"]
    if "response" not in evidence.patients.outcomes:
        del columns["n"]
    marks = {
        "made for another cancer type": rows["other_cancer_type"] > 0,
        "higher means resistance": rows["direction"] == "resistance",
    }
    return readable(rows.assign(remarks=_remarks(rows, marks)), columns)


def _leaders(evidence: Evidence) -> list[str]:
    return list(evidence.ranking.index[:_CURVES])


def _in_sample(evidence: Evidence, names: Iterable[str]) -> str:
    """The end of a caption, if some of a figure's biomarkers were trained on its patients."""
    seen = [name for name in names if evidence.table.loc[name, "trained_on_cohort"]]
    return f" Derived from these patients: {listing(seen)}." if seen else ""


def _forest(evidence: Evidence) -> Figure:
    ranking, outcome = evidence.ranking.head(_MOST_IN_FOREST), evidence.leading_outcome
    marks = np.select(
        [ranking["trained_on_cohort"], ranking["supported"]], ["excluded", "strong"], "plain"
    )
    within = ", within strata" if evidence.patients.strata_with_assay.any() else ""
    models = [evidence.patients.models[name] for name in ranking.index if outcome == "response"]
    public = pooled_in_public(models, evidence.patients.timepoint)
    caption = (
        f"{measure_name(outcome)} for {outcome_name(evidence, outcome)}, with 95% intervals. "
        "Each biomarker's direction was fixed beforehand, so below 0.5 is against it."
    )
    if len(public):
        caption += (
            " Diamonds pool the public cohorts that a biomarker was not derived from, by "
            "objective response where they give it; yours is among them if it is public."
        )
    draw = partial(
        plots.forest,
        rows=ranking.assign(mark=marks),
        label=measure_name(outcome) + within,
        legend=_LEGEND,
        beside=forest_rows(public, "auc"),
    )
    height = plots.rows_height(len(ranking)) * (1.15 if len(public) else 1)
    return Figure(draw, caption, WIDE, height, "forest")


def _ranking(evidence: Evidence) -> Iterator[Block]:
    ranking, table = evidence.ranking, evidence.table
    if len(ranking):
        yield _forest(evidence)
    scored = table[evidence.patients.scores.notna().any()]
    directed = scored[scored["direction"] != "none"]
    order = [*ranking.index, *directed.index.difference(ranking.index, sort=False)]
    if order:
        # Which rows are marked as derived from these patients rests on this.
        assumed = [n.sentence for n in evidence.log if (n.kind, n.subject) == ("assumed", "cohort")]
        caption = " ".join(["Intervals are 95%. q is the false discovery rate.", *assumed])
        yield Table(_summary(evidence, directed.loc[order]), caption)
    if len(apart := scored[scored["direction"] == "none"]):
        caption = f"{len(apart)} scores with no expected direction, which are not ranked"
        yield Table(_summary(evidence, apart), caption, folded=True)


def _response(evidence: Evidence) -> Iterator[Block]:
    if evidence.leading_outcome == "response" and (leaders := _leaders(evidence)):
        curves = {name: evidence.roc_curve(name) for name in leaders}
        caution = _in_sample(evidence, leaders)
        yield Figure(
            partial(plots.roc_curves, curves=curves),
            f"ROC curves of the leading biomarkers, over all strata.{caution}",
            name="roc",
        )
        yield Figure(
            partial(plots.precision_curves, curves=curves),
            f"Their precision-recall curves.{caution}",
            name="precision_recall",
        )
    if len(evidence.calibration):
        caution = _in_sample(evidence, evidence.calibration.index)
        yield Figure(
            partial(plots.calibration_curves, points=evidence.calibration_curves),
            f"Calibration. Only a score on the diagonal can be read as a probability.{caution}",
            name="calibration",
        )
        yield Figure(
            partial(plots.decision_curves, points=evidence.decision_curves),
            f"Net benefit of acting on each score as if it were a probability.{caution}",
            name="decision_curves",
        )


def _survival_figure(evidence: Evidence, name: str, kind: str) -> Figure:
    curves, row = evidence.survival_curves(name, kind), evidence.cutoffs.loc[[name]]
    ratio = interval_text(row, f"{kind}_hr").iloc[0] or "not estimable"
    cutoff, source, q = row[["cutoff", "source", f"{kind}_q"]].iloc[0]
    at = "its cut-offs" if np.isnan(cutoff) else f"{cutoff:.3g}"
    caption = f"{name}, split at {at} ({source}). Hazard ratio {ratio}, log-rank q {q:.2g}."
    label = OUTCOME_NAMES[kind].capitalize()
    draw = partial(plots.survival_curves, curves=curves, label=label, title=name)
    return Figure(draw, caption + _in_sample(evidence, [name]), name=f"{kind}_{name}")


def _survival(evidence: Evidence) -> Iterator[Block]:
    for name in _leaders(evidence)[:2]:
        for kind in evidence.patients.survival:
            with suppress(TooFew):
                yield _survival_figure(evidence, name, kind)


_DETAILS = {
    "cutoffs": (
        "High against low scores",
        {"cutoff": "Cut-off", "source": "From", "n_high": "High", "n_low": "Low"}
        | {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}
        | {"q": "q", "os_hr": "OS HR", "pfs_hr": "PFS HR"},
    ),
    "added_value": (
        "Against a baseline, and on top of it",
        {"baseline": "Baseline", "outcome": "Outcome", "n": "Patients", "difference": "Difference"}
        | {"difference_q": "q of the difference", "added_q": "q of added value"},
    ),
    "interaction": (
        "Predictive or only prognostic: the effect under ICB against that in controls",
        {"outcome": "Outcome", "measure": "Measure", "arm": "Arm", "treated": "Effect"}
        | {"control_arm": "Against", "control": "Its effect", "interaction": "Ratio", "q": "q"}
        | {"design": "Design"},
    ),
    "change": (
        "The change from before to during treatment",
        {"pairs": "Patients", "median_change": "Median change", "q": "q"}
        | {"auc": "AUC of the change", "response_q": "Its q"},
    ),
    "repeated": (
        "All samples of each patient, in a mixed model",
        {
            "patients": "Patients",
            "samples": "Samples",
            "difference": "Responders less others",
            "q": "q",
        },
    ),
}


def _details(evidence: Evidence) -> Iterator[Block]:
    if len(groups := evidence.subgroups):
        groups = groups[groups.index.isin(evidence.ranking.index)]
        yield Table(_summary(evidence, groups), "Subgroups")
    for name, (caption, columns) in _DETAILS.items():
        if len(table := evidence.detail(name)):
            remarks = _remarks(table, {})
            shown = readable(table.assign(remarks=remarks), columns | {"remarks": "Remarks"})
            yield Table(shown, caption, folded=name != "interaction")


def evidence_sections(evidence: Evidence) -> list[Section]:
    return [
        Section("Which biomarkers work here", list(_ranking(evidence))),
        Section("Response", list(_response(evidence))),
        Section("Survival", list(_survival(evidence))),
        Section("Further evidence", list(_details(evidence))),
    ]
