"""The sections of an iLSPS training report."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter, MaxNLocator, NullLocator

from unbrake.models.steps import Kernel
from unbrake.report import plots
from unbrake.report.page import Block, Figure, Section, Table
from unbrake.report.style import BLUE, DASHES, FAINT, GREY, INK, ORANGE, SERIES, short
from unbrake.report.training.parts import Tables, name_rows
from unbrake.training.conclusion import Training

_MOST_NAMED = 35
_PREDICTIONS = {
    "fitted": "Fitted to these same types.",
    "left_out": "Each type from the others. The features and the width have seen them all.",
    "cross_validated": "Each type from other folds, in which all that was not fixed by an option "
    "is selected and tuned again. This is the figure to trust.",
}


def _agreement(table: pd.DataFrame, column: str, axis: Axes) -> None:
    x, y = 100 * table[column], 100 * table["observed"]
    limits = (min(x.min(), y.min()) - 4, max(x.max(), y.max()) + 4)
    axis.plot(limits, limits, color=FAINT)
    axis.plot(x, y, "o", color=BLUE, markersize=4, alpha=0.7)
    named: list[tuple[float, float]] = []
    reach = (limits[1] - limits[0]) * np.array([0.13, 0.04])
    for name, *place in zip(table.index, x, y, strict=True) if len(x) <= _MOST_NAMED else ():
        if not any((np.abs(np.subtract(place, other)) < reach).all() for other in named):
            named.append((place[0], place[1]))
            label = short(name, 12)
            axis.annotate(label, named[-1], (4, -2), textcoords="offset points", fontsize=7)
    axis.set(xlim=limits, ylim=limits, xlabel="Predicted survival, %", ylabel="Observed, %")


def _screen(table: pd.DataFrame, axis: Axes) -> None:
    groups = {
        "fails": (~table["predictive"], GREY),
        "passes": (table["predictive"], BLUE),
        "in the model": (table["used"], ORANGE),
    }
    axis.axhline(0, color=FAINT)
    axis.axvline(0, color=FAINT)
    for label, (rows, colour) in groups.items():
        own = table[rows]
        axis.plot(own["rho"], own["prognosis_rho"], "o", color=colour, markersize=4, label=label)
    axis.set(xlabel="Spearman's rho with survival under ICB", ylabel="Rho without ICB")
    axis.legend(loc="upper left")


def _importance(table: pd.DataFrame, axis: Axes) -> None:
    colours = np.where(table["selected"], ORANGE, np.where(table["wrapper"], BLUE, GREY))
    axis.barh(range(len(table)), table["importance"], color=colours)
    name_rows(axis, [short(name, 28) for name in table.index], fontsize=8)
    axis.set_xlabel("Rise in error, in standard errors")


def _errors(errors: pd.Series, label: str, chosen: float, axis: Axes) -> None:
    axis.plot(errors.index, errors, "o-", color=BLUE, markersize=3)
    axis.axvline(chosen, color=INK, linewidth=0.7, linestyle="--")
    axis.set(xlabel=label, ylabel="Mean squared error")
    if errors.index.name == "width":
        axis.set_xscale("log")
        axis.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        axis.xaxis.set_minor_locator(NullLocator())
    else:
        axis.xaxis.set_major_locator(MaxNLocator(integer=True))


def _by_marker(table: pd.DataFrame, x: str, y: str, labels: tuple[str, str], axis: Axes) -> None:
    axis.axhline(1 if y == "hr" else 0.5, color=INK, linewidth=0.7)
    for number, (name, own) in enumerate(table.groupby(level=0, sort=False)):
        style = {"color": SERIES[number], "linestyle": DASHES[number], "label": name}
        axis.plot(own[x], own[y], marker="o", markersize=3, **style)
        if not number:
            ends = own[f"{y}_low"], own[f"{y}_high"]
            axis.fill_between(own[x], *ends, color=SERIES[0], alpha=0.12, linewidth=0)
    axis.set(xlabel=labels[0], ylabel=labels[1], xticks=table[x].unique())
    axis.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, columnspacing=0.8)


def _fit(training: Training) -> Iterator[Block]:
    tables = training.tables
    for column, caption in _PREDICTIONS.items():
        if column in tables["types"]:
            yield Figure(partial(_agreement, tables["types"], column), caption, name=column)
    width = next(step.gamma for step in training.model.steps if isinstance(step, Kernel))
    caption = f"The error on the types that bootstrap samples leave out. The model has {width:.3g}."
    draw = partial(_errors, tables["widths"]["mse"], "Kernel width", width)
    yield Figure(draw, caption, name="widths")
    yield Table(tables["types"], "Each cancer type", folded=True)
    yield Table(tables["endpoints"], "The fitted score against each endpoint", folded=True)


def _selection(tables: Tables) -> Iterator[Block]:
    table = tables["features"]
    yield (
        f"{table['predictive'].sum()} of {len(table)} features go with survival under ICB and not "
        f"without it, at p < 0.05. {(table['q'] < 0.05).sum()} go with it at a false discovery "
        f"rate of 5%. The forest and the wrapper select {table['selected'].sum()}."
    )
    if table["prognosis_rho"].notna().any():
        yield Figure(partial(_screen, table), "Each feature in the screen.", name="screen")
    if "wrapper" in tables:
        errors = tables["wrapper"]["mse"]
        draw = partial(_errors, errors, "Features left", errors.idxmin())
        yield Figure(draw, "The wrapper's backward search, and its best set.", name="wrapper")
        ranked = table[table["candidate"]].sort_values("importance", ascending=False)
        caption = "The forest's importance. Orange is selected; blue is in the wrapper's set only."
        height = plots.rows_height(len(ranked))
        yield Figure(partial(_importance, ranked), caption, 4.4, height, name="importance")
    yield Table(table, "All features", folded=True)


def _trials(tables: Tables) -> Iterator[Block]:
    if "trials" in tables:
        caption = "Each trial, from a model without its cancer type."
        draw = partial(_agreement, tables["trials"], "type_left_out")
        yield Figure(draw, caption, name="trials")
        caption = "Survival per SD of each feature, with a random intercept for the cancer type"
        yield Table(tables["mixed_models"], caption)
    if "random_splits" in tables:
        r = tables["random_splits"]["r"]
        yield (
            f"Dealing each type's tumours among its trials {len(r)} times gives an R of "
            f"{r.min():.2f} to {r.max():.2f}. The model has seen these types."
        )
    if "surrogates" in tables:
        yield Table(tables["surrogates"], "Surrogate endpoints: Pearson's R over the trials")


def _patients(tables: Tables) -> Iterator[Block]:
    if "pooled_cutoffs" not in tables:
        return
    yield (
        "The authors' 634 patients of seven cohorts, scored from their ready-made features within "
        "each cohort. No outcome enters the scores or the cut-offs. The bands are the model's."
    )
    labels = ("Cut-off, as a quantile of each cohort", "Hazard ratio, high against low")
    draw = partial(_by_marker, tables["pooled_cutoffs"], "quantile", "hr", labels)
    yield Figure(draw, "The hazard of death, pooled by fixed effects.", name="pooled_cutoffs")
    draw = partial(_by_marker, tables["pooled_over_time"], "months", "auc", ("Months", "AUC"))
    yield Figure(draw, "The pooled time-dependent AUC.", name="pooled_over_time")
    yield Table(tables["pooled_cutoffs"], "The hazard ratios", folded=True)
    yield Table(tables["pooled_over_time"], "The AUCs", folded=True)


def _derived(tables: Tables) -> Iterator[Block]:
    titles = {"mhc_weights": "The MHC score's weights", "pathways": "The metabolic pathways"}
    for name, title in titles.items():
        if name in tables:
            yield Table(tables[name], title, folded=True)


def sections(training: Training) -> list[Section]:
    tables = training.tables
    return [
        Section("Cancer types", list(_fit(training))),
        Section("Feature selection", list(_selection(tables))),
        Section("Derived from expression", list(_derived(tables))),
        Section("Trials", list(_trials(tables))),
        Section("Patients", list(_patients(tables))),
    ]
