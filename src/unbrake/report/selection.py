"""Figures of how genes or pathways were chosen. Each draws on a matplotlib axis."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from unbrake.report.plots import log_axis
from unbrake.report.style import BLUE, DASHES, FAINT, GREY, INK, ORANGE, SERIES, short

_GRID = 250
_NAMED_GENES = 12
_NAMED_PATHS = 15


def _scaled(values: pd.Series) -> pd.Series:
    return (values - values.min()) / (np.ptp(values) or 1)


def _name_points(axis: Axes, points: pd.DataFrame, places: pd.DataFrame) -> None:
    """Name the highest points, and pass over one whose name would cover another."""
    taken: list[tuple[float, float]] = []
    for gene in points.nlargest(10 * _NAMED_GENES, "y").index:
        across, up = places.loc[gene]
        if len(taken) < _NAMED_GENES and all(
            abs(across - x) > 0.17 or abs(up - y) > 0.045 for x, y in taken
        ):
            taken.append((across, up))
            above = {"xytext": (0, 3), "textcoords": "offset points"}
            axis.annotate(short(gene, 12), points.loc[gene], ha="center", fontsize=7, **above)  # type: ignore[arg-type]


def volcano(axis: Axes, effect: pd.Series, p: pd.Series, marked: pd.Series, label: str) -> None:
    """Each gene's effect against its p-value. Those of `marked` are coloured by their sign."""
    points = pd.DataFrame({"x": effect, "y": -np.log10(p.clip(lower=1e-300))})
    points = points[np.isfinite(points).all(axis=1)]
    axis.axvline(0, color=FAINT, zorder=0)
    axis.set(xlabel=label, ylabel="−log10 p")
    if points.empty:
        return
    chosen = marked.reindex(points.index, fill_value=False).astype(bool)
    places = points.apply(_scaled)
    # Points that cover each other are drawn once, which keeps the page small.
    seen = ~(places * _GRID // np.where(chosen, 1, 2)[:, None]).assign(chosen=chosen).duplicated()
    dots = {"linestyle": "", "marker": "o", "markersize": 2.4, "markeredgewidth": 0}
    axis.plot(*points[seen & ~chosen].to_numpy().T, color="#b4bcc4", **dots)  # type: ignore[arg-type]
    for sign, word, colour in ((-1, "lower", ORANGE), (1, "higher", BLUE)):
        side = chosen & (sign * points["x"] > 0)
        name = f"{side.sum():,} {word}"
        axis.plot(*points[seen & side].to_numpy().T, color=colour, label=name, **dots)  # type: ignore[arg-type]
    _name_points(axis, points[chosen], places)
    axis.margins(0.08)
    axis.set_ylim(bottom=0)
    axis.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, markerscale=2)


def _penalty_axis(axis: Axes, chosen: float) -> None:
    axis.axvline(chosen, color=INK, linewidth=0.7, linestyle=":")
    axis.set(xscale="log", xlabel="Penalty λ")
    log_axis(axis, *axis.get_xlim())


def coefficient_path(axis: Axes, path: pd.DataFrame, chosen: float, name_length: int = 32) -> None:
    """Coefficients by penalty (rows) and term. The terms kept at `chosen` are named on the right.

    The legend needs a figure about 8 inches wide for long names.
    """
    at_chosen = path.iloc[int(np.abs(np.log(path.index.to_numpy(float) / chosen)).argmin())]
    named = at_chosen[at_chosen != 0].abs().nlargest(_NAMED_PATHS).index
    if len(others := path.columns.difference(named)):
        axis.plot(path.index, path[others], color="#c4cad0", linewidth=0.7)
    for number, name in enumerate(named):
        colour, dash = SERIES[number % len(SERIES)], DASHES[number // len(SERIES)]
        label = short(name, name_length)
        axis.plot(path.index, path[name], color=colour, linestyle=dash, label=label)
    axis.axhline(0, color=GREY, linewidth=0.7)
    _penalty_axis(axis, chosen)
    axis.set_ylabel("Coefficient")
    if len(named):
        axis.legend(loc="upper left", bbox_to_anchor=(1, 1))


def tuning_curve(axis: Axes, curve: pd.DataFrame, chosen: float, label: str) -> None:
    """A cross-validated `mean` and its `standard_error`, by penalty."""
    low, high = (curve["mean"] + side * curve["standard_error"] for side in (-1, 1))
    axis.fill_between(curve.index, low, high, color=BLUE, alpha=0.12, linewidth=0)
    axis.plot(curve.index, curve["mean"], color=BLUE)
    _penalty_axis(axis, chosen)
    axis.set_ylabel(label)
