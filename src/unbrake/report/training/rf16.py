"""The report of a random forest."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from unbrake.report import plots
from unbrake.report.evidence import forest_rows
from unbrake.report.findings import OUTCOME_NAMES
from unbrake.report.page import Block, Figure, Section, Table, interval_text
from unbrake.report.style import BLUE, GREY, INK, ORANGE, SERIES, short
from unbrake.report.training.parts import WIDE, Tables, curves_by, legend_above, name_rows, titled
from unbrake.stats.roc import Curve
from unbrake.stats.survival import KaplanMeier
from unbrake.training.conclusion import Training

_GROUPS = {"all": "all cancers", "melanoma": "melanoma", "nsclc": "NSCLC", "other": "other cancers"}
_RESPONSE = {"n": "Patients", "responders": "Responders", "auc": "AUC"}
_RESPONSE |= {"average_precision": "Average precision", "p": "Rank-sum p"}
_RESPONSE |= {"auc_difference_p": "p against the first", "reason": "Remarks"}
_CALLS = {"true_positive": "TP", "false_positive": "FP", "false_negative": "FN"}
_CALLS |= {"true_negative": "TN", "sensitivity": "Sensitivity", "specificity": "Specificity"}
_CALLS |= {"accuracy": "Accuracy", "ppv": "PPV", "npv": "NPV"}


def _rows(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    return table[(table[list(values)] == pd.Series(values)).all(axis=1)]


def _shown(table: pd.DataFrame, columns: Mapping[str, str]) -> pd.DataFrame:
    named = table.assign(group=table["group"].map(_GROUPS))
    return titled(named, "Model", {"group": "In", **columns})


def _boxes(axis: Axes, scores: pd.DataFrame, name: str) -> None:
    groups = {"all": scores}
    if scores["group"].nunique() > 1:
        groups |= dict(tuple(scores.groupby("group")))
    for response, label, colour in ((0, "no response", GREY), (1, "response", BLUE)):
        axis.boxplot(
            [own.loc[own["response"] == response, name].dropna() for own in groups.values()],
            positions=[place + 0.36 * response - 0.18 for place in range(len(groups))],
            widths=0.3,
            patch_artist=True,
            boxprops={"facecolor": colour},
            medianprops={"color": "white"},
            flierprops={"markersize": 3},
            label=label,
        )
    axis.set_xticks(range(len(groups)), [_GROUPS[group].split()[0] for group in groups])
    if name == "TMB":
        axis.set_yscale("symlog")
        axis.set_ylim(bottom=-0.1)
        axis.yaxis.set_major_formatter("{x:g}")
    axis.set_ylabel(name)
    legend_above(axis)


def _response(tables: Tables) -> Iterator[Block]:
    performance, scores = tables["performance"], tables["scores"]
    held_out = _rows(scores, part="test")
    yield (
        f"{len(held_out):,} of the {len(scores):,} patients were held out, the same share of each "
        "cancer type. The models and cut-offs below were fitted on the others; the saved model was "
        "then fitted on all. As in the paper, these figures pool the cancer types, whereas those "
        "above compare patients only within a type."
    )
    for group, points in _rows(tables["roc"], part="test").groupby("group", sort=False):
        curves = curves_by(points, "model", Curve)
        caption = f"Held-out patients with {_GROUPS[group]}."
        yield Figure(partial(plots.roc_curves, curves=curves), caption, name=f"roc_{group}")
    for part, whom in (("test", "held-out"), ("training", "training")):
        if curves := curves_by(_rows(tables["roc"], part=part, group="all"), "model", Curve):
            draw = plots.precision_curves if part == "test" else plots.roc_curves
            name = "precision_recall" if part == "test" else "roc_training"
            yield Figure(partial(draw, curves=curves), f"All {whom} patients.", name=name)
    for name in performance.index.unique().intersection([performance.index[0], "TMB"]):
        caption = f"{name} in the held-out patients."
        yield Figure(partial(_boxes, scores=held_out, name=name), caption, name=f"scores_{name}")
    test, training = (_rows(performance, part=part) for part in ("test", "training"))
    caption = "Held-out patients. The last p is DeLong's, against the first model."
    yield Table(_shown(test, _RESPONSE), caption)
    yield Table(_shown(test, _CALLS), "Their calls at each group's cut-off; for TMB, 10 per Mb.")
    caption = "Training patients, who flatter a model"
    yield Table(_shown(training, _RESPONSE | _CALLS), caption, folded=True)


def _errors(axis: Axes, points: pd.DataFrame, label: str) -> None:
    for colour, (name, own) in zip(SERIES, points.groupby("model", sort=False), strict=False):
        axis.plot(own["months"], own["brier"], color=colour, marker=".", label=name)
    first = points.loc[points.index[:1]]
    axis.plot(first["months"], first["brier_null"], color=INK, linestyle=":", label="no score")
    axis.set(xlabel="Months", ylabel=f"Brier score, {label}")
    axis.legend()


def _survival(tables: Tables, kind: str) -> Iterator[Block]:
    test, label = _rows(tables["performance"], part="test"), OUTCOME_NAMES[kind]
    c_index = f"{kind}_c_index"
    if c_index not in test or test[c_index].isna().all():
        return
    main = test.index[0]
    curves = _rows(tables["survival"], outcome=kind) if "survival" in tables else test[:0]
    for (name, group), points in curves.groupby(["model", "group"], sort=False):
        if name == main or (name, group) == ("TMB", "all"):
            row = _rows(test, group=group).loc[[name]]
            sides = curves_by(points, "side", KaplanMeier)
            yield Figure(
                partial(plots.survival_curves, curves=sides, label=label.capitalize()),
                f"{name}, held-out patients with {_GROUPS[group]}. Hazard ratio "
                f"{interval_text(row, f'{kind}_hr').iloc[0] or 'not estimable'}, "
                f"log-rank p {row[f'{kind}_p'].iloc[0]:.2g}.",
                name=f"{kind}_{name}_{group}",
            )
    if "brier" in (over_time := tables.get("over_time", pd.DataFrame())):
        points = _rows(over_time, group="all", outcome=kind).dropna(subset="brier")
        caption = (
            "The error of a Cox model on each score, cross-validated in the held-out patients."
        )
        if len(points):
            yield Figure(
                partial(_errors, points=points, label=label), caption, name=f"{kind}_brier"
            )
    rows = forest_rows(_rows(test, group="all"), c_index).dropna()
    draw = partial(plots.forest, rows=rows, label=f"C-index, {label}")
    yield Figure(draw, "All held-out patients.", WIDE, plots.rows_height(len(rows)), c_index)
    columns = {f"{kind}_events": "Events", c_index: "C-index"}
    columns |= {f"{c_index}_difference_p": "p against the first", f"{kind}_hr": "HR, high to low"}
    yield Table(_shown(test, columns | {f"{kind}_p": "Log-rank p"}), "Held-out patients.")


def _bars(axis: Axes, rows: pd.DataFrame, colour: str) -> None:
    axis.barh(range(len(rows)), rows["auc_lost"], xerr=rows["auc_lost_sd"], color=colour)
    name_rows(axis, list(map(short, rows.index)))
    axis.axvline(0, color=INK, linewidth=0.7)
    axis.set_xlabel("AUC lost by shuffling")


def _features(tables: Tables) -> Iterator[Block]:
    for part, rows in tables["importance"].groupby("part", sort=False):
        whom, colour = ("held-out", BLUE) if part == "test" else ("training", ORANGE)
        yield Figure(
            partial(_bars, rows=rows, colour=colour),
            f"Permutation importance in the {whom} patients, with its SD over the shuffles.",
            height=plots.rows_height(len(rows)),
            name=f"importance_{part}",
        )
    columns = {"part": "Patients", "auc_lost": "AUC lost", "accuracy_lost": "Accuracy lost"}
    table = titled(
        tables["importance"], "Feature", columns | {"auc_alone": "AUC of the feature alone"}
    )
    yield Table(table, "Each feature", folded=True)
    if "logistic" in tables:
        columns = {"coefficient": "Log odds", "standard_error": "SE", "per_sd": "Per SD", "p": "p"}
        caption = "The logistic regression's terms. Their selection makes each p too small."
        yield Table(titled(tables["logistic"], "Term", columns), caption)


def _choices(tables: Tables) -> Iterator[Block]:
    cutoffs = tables["cutoffs"].rename(_GROUPS)
    columns = {"n": "Patients", "youden": "By Youden's index", "f_score": "By F-score"}
    table = titled(cutoffs, "In", columns | {"from_all_patients": "From all cancer types"})
    yield Table(table, "The saved model holds the cut-offs by Youden's index.")
    if "grid" in tables:
        ranked = tables["grid"].sort_values("accuracy", ascending=False, kind="stable")
        columns = {"trees": "Trees", "depth": "Depth", "leaf": "Leaf", "min_split": "Split"}
        columns |= {"accuracy": "Accuracy", "chosen": "Chosen"}
        best = titled(ranked.groupby("model").head(10), "Model", columns)
        yield Table(best, "The best settings of the search. Choosing them flatters their accuracy.")


def _robustness(tables: Tables) -> Iterator[Block]:
    if "agreement" in tables:
        columns = {"part": "Part", "n": "Patients", "spearman": "Spearman's correlation"}
        caption = "The scores of the cancer-specific forests against those of the pan-cancer one."
        yield Table(_shown(tables["agreement"], columns), caption)
    if "spread" in tables:
        columns = {"measure": "Measure", "mean": "Mean", "sd": "SD", "low": "Least", "high": "Most"}
        caption = f"Over {tables['splits']['split'].max()} random splits."
        yield Table(titled(tables["spread"], "Model", columns), caption)


def sections(training: Training) -> list[Section]:
    tables, split = training.tables, []
    if "performance" in tables:
        split.append(Section("Response, on a split by cancer type", list(_response(tables))))
        split += [
            Section(OUTCOME_NAMES[kind].capitalize(), list(_survival(tables, kind)))
            for kind in ("os", "pfs")
        ]
    return [
        *split,
        Section("What each feature adds", list(_features(tables))),
        Section("Other forests and splits", list(_robustness(tables))),
        Section("Cut-offs and settings", list(_choices(tables))),
    ]
