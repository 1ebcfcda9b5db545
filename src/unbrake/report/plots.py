"""The figures that reports share. Each draws on a matplotlib axis."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from unbrake.report.style import BLUE, DASHES, DIVERGING, FAINT, GREY, INK, ORANGE, SERIES, short
from unbrake.stats.roc import Curve
from unbrake.stats.sampling import evenly_spaced
from unbrake.stats.survival import KaplanMeier

_MOST_POINTS = 1_000
_MOST_LABELS = 60
MARKS = {
    "strong": {"color": BLUE, "marker": "o"},
    "plain": {"color": GREY, "marker": "o"},
    "excluded": {"color": ORANGE, "marker": "o", "markerfacecolor": "white"},
    "pooled": {"color": INK, "marker": "D"},
}


def rows_height(rows: int) -> float:
    """The inches that a forest plot or a heat map needs."""
    return 1.1 + 0.19 * rows


def log_axis(axis: Axes, low: float, high: float) -> None:
    """Make x logarithmic, with plain numbers that suit that range."""
    axis.set_xscale("log")
    axis.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axis.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axis.xaxis.set_minor_locator(NullLocator())


def forest(
    axis: Axes,
    rows: pd.DataFrame,
    label: str,
    *,
    null: float = 0.5,
    legend: Mapping[str, str] | None = None,
    beside: pd.DataFrame | None = None,
) -> None:
    """Rows of `value`, `low`, `high` and a `mark` of `MARKS`. With a null of 1, on a log axis.

    `beside` has a second estimate for some of the rows, which the legend calls `beside`.
    """
    marks = rows.get("mark", pd.Series("strong", rows.index)).to_numpy()
    place, handles = np.arange(len(rows)), []
    axis.axvline(null, color=INK, linewidth=0.7)
    for mark in (mark for mark in MARKS if mark in marks):
        style = MARKS[mark]
        own, at = rows[marks == mark], place[marks == mark]
        axis.hlines(at, own["low"], own["high"], color=style["color"], linewidth=1.3)
        axis.plot(own["value"], at, linestyle="", markersize=5, clip_on=False, **style)  # type: ignore[arg-type]
        if legend and mark in legend:
            handles.append(Line2D([], [], label=legend[mark], markersize=5, **style))  # type: ignore[arg-type]
    if beside is not None and len(beside):
        at, title = rows.index.get_indexer(beside.index) + 0.32, (legend or {}).get("beside")
        axis.hlines(at, beside["low"], beside["high"], color=INK, linewidth=0.7)
        handles += axis.plot(beside["value"], at, "D", color=INK, markersize=3, label=title)
    axis.set_yticks(place, list(map(short, rows.index)))
    axis.set(ylim=(len(rows) - 0.4, -0.6), xlabel=label)
    axis.tick_params(axis="y", length=0)
    axis.spines["left"].set_visible(False)
    axis.grid(axis="x", color=FAINT, linewidth=0.6)
    axis.set_axisbelow(True)
    if null == 0 and len(rows) > 10:
        # One wide interval would squeeze all the others.
        reach = np.nanquantile(np.abs(rows[["low", "high"]].fillna(0)).max(axis=1), 0.9)
        reach = 1.2 * max(reach, rows["value"].abs().max(), 0.01)
        axis.set_xlim(np.clip(axis.get_xlim(), -reach, reach))  # type: ignore[arg-type]
    if null == 1:
        log_axis(axis, rows["low"].min(), rows["high"].max())
    if handles:
        above = {"loc": "lower right", "bbox_to_anchor": (1, 1), "columnspacing": 1}
        axis.legend(handles=handles, ncols=len(handles), handletextpad=0.4, **above)  # type: ignore[call-overload]


def _series(axis: Axes, number: int, x: object, y: object, name: str, **style: object) -> None:
    colour, dash = SERIES[number % len(SERIES)], DASHES[number % len(DASHES)]
    axis.plot(x, y, color=colour, linestyle=dash, label=short(name), **style)  # type: ignore[arg-type]


def _unit_square(axis: Axes, x: str, y: str, legend: str) -> None:
    axis.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), xlabel=x, ylabel=y)
    axis.legend(loc=legend)  # type: ignore[call-overload]


def roc_curves(axis: Axes, curves: Mapping[str, Curve]) -> None:
    axis.plot([0, 1], [0, 1], color=FAINT)
    for number, (name, curve) in enumerate(curves.items()):
        kept = evenly_spaced(len(curve.true), _MOST_POINTS)
        x, y = (np.append(0, rate[kept]) for rate in (curve.false_positive_rate, curve.sensitivity))
        _series(axis, number, x, y, name)
    _unit_square(axis, "1 − specificity", "Sensitivity", "lower right")


def precision_curves(axis: Axes, curves: Mapping[str, Curve]) -> None:
    for number, (name, curve) in enumerate(curves.items()):
        kept = evenly_spaced(len(curve.true), _MOST_POINTS)
        x = np.append(0, curve.sensitivity[kept])
        y = np.append(curve.precision[0], curve.precision[kept])
        _series(axis, number, x, y, name, drawstyle="steps-pre")
    _unit_square(axis, "Sensitivity", "Share who respond", "best")


def survival_curves(
    axis: Axes, curves: Mapping[str, KaplanMeier], label: str, title: str = ""
) -> None:
    """Kaplan-Meier curves with their 95% bands, and the numbers at risk beneath."""
    end = max(curve.time[-1] for curve in curves.values())
    step = next((s for s in (1, 3, 6, 12, 24, 60) if end / s <= 7), 120)
    ticks = np.arange(0, end + 1e-9, step)
    for number, (name, curve) in enumerate(curves.items()):
        kept, colour = evenly_spaced(len(curve.time), _MOST_POINTS), SERIES[number % len(SERIES)]
        time = np.append(0, curve.time[kept])
        survival, low, high = (np.append(1, line[kept]) for line in (curve.survival, *curve.band))
        _series(axis, number, time, survival, name, drawstyle="steps-post")
        axis.fill_between(time, low, high, step="post", color=colour, alpha=0.12, linewidth=0)
        if (lost := curve.censored > 0).sum() < 200:
            axis.plot(curve.time[lost], curve.survival[lost], "|", color=colour, markersize=4)
        below = {"xytext": (0, -40 - 11 * number), "textcoords": "offset points", "color": colour}
        for tick, at_risk in zip(ticks, curve.at_risk_at(ticks), strict=True):
            axis.annotate(f"{at_risk:.0f}", (tick, 0), ha="center", fontsize=8, **below)  # type: ignore[arg-type]
        below["xytext"] = (-20, -40 - 11 * number)
        axis.annotate(short(name, 8), (0, 0), ha="right", fontsize=8, **below)  # type: ignore[arg-type]
    axis.set(xlim=(0, end * 1.02 or 1), ylim=(0, 1.02), xticks=ticks, ylabel=label)
    axis.set_xlabel("Months, and patients at risk")
    axis.legend(loc="best", title=short(title) or None)


def calibration_curves(axis: Axes, points: pd.DataFrame) -> None:
    axis.plot([0, 1], [0, 1], color=FAINT)
    for number, (name, own) in enumerate(points.groupby(level=0, sort=False)):
        _series(axis, number, own["predicted"], own["observed"], name, marker="o", markersize=4)
        colour = SERIES[number % len(SERIES)]
        axis.vlines(own["predicted"], own["observed_low"], own["observed_high"], colour, alpha=0.35)
    _unit_square(axis, "Score", "Share who respond", "upper left")


def decision_curves(axis: Axes, points: pd.DataFrame) -> None:
    models = list(points.groupby(level=0, sort=False))
    for number, (name, own) in enumerate(models):
        _series(axis, number, own["threshold"], own["net_benefit"], name)
    first = models[0][1]
    axis.plot(first["threshold"], first["treat_all"], color=GREY, linewidth=1, label="treat all")
    axis.axhline(0, color=INK, linewidth=0.7)
    top = max(points["net_benefit"].max(), points["treat_all"].max(), 0.05)
    axis.set(ylim=(-0.3 * top, 1.1 * top), xlabel="Threshold", ylabel="Net benefit")
    axis.legend(loc="upper right")


def heat_map(
    axis: Axes,
    values: pd.DataFrame,
    label: str,
    limits: Sequence[float],
    crossed: pd.DataFrame | None = None,
) -> None:
    """Missing cells are grey, and those of `crossed` get a cross."""
    axis.set_facecolor("#c4cad0")
    low, high = limits
    cells = values.to_numpy(dtype=float)
    image = axis.imshow(cells, DIVERGING, aspect="auto", interpolation="none", vmin=low, vmax=high)
    if crossed is not None:
        down, across = np.nonzero(crossed.to_numpy())
        # With a white edge, a cross shows on the darkest cells too.
        axis.plot(across, down, "X", color=INK, markersize=6, mec="white", mew=0.5)
    axis.set_yticks(range(len(values)), list(map(short, values.index)), fontsize=8)
    named = values.columns if values.shape[1] <= _MOST_LABELS else []
    axis.set_xticks(range(len(named)), [short(name, 22) for name in named], rotation=90, fontsize=8)
    axis.tick_params(length=0)
    axis.spines[:].set_visible(False)
    bar = axis.figure.colorbar(image, ax=axis, location="top", shrink=0.4, aspect=25, pad=0.01)
    bar.set_label(label)
