"""The page of a nomogram: its scales, and how far they can be trusted."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from unbrake.report.findings import OUTCOME_NAMES
from unbrake.report.page import Block, Figure, Page, Section, Table, if_simulated, notes_block
from unbrake.report.style import BLUE, FAINT, INK, SERIES, short
from unbrake.training.nomogram import Nomogram

# A scale: its title, and the labels of its ticks by their place from 0 to 100.
Scale = tuple[str, list[tuple[float, str]]]
_LETTER = 1.0  # about a letter's width on that scale


class _Label(NamedTuple):
    """Row 0 is above the scale's line, 1 below, and so on."""

    at: float
    text: str
    row: int


class _Placed(NamedTuple):
    """A scale with its depth, in lines of text from the top."""

    title: str
    depth: float
    labels: list[_Label]


def _round_values(low: float, high: float, most: int) -> np.ndarray:
    ticks = np.array(MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high))
    return ticks[(ticks >= low) & (ticks <= high)]


def _variable_scale(name: str, own: pd.DataFrame) -> Scale:
    values, points = own["value"].to_numpy(), own["points"].to_numpy()
    if isinstance(values[0], str):
        return name, [(at, short(level, 18)) for at, level in zip(points, values, strict=True)]
    low, high = values
    inner: Iterable[float] = (
        () if (low, high) == (0, 1) else _round_values(low, high, 2 + int(points.max() // 12))
    )
    ends = [
        (at, f"{value:.3g}" if abs(value) < 1e3 else f"{value:.0f}")
        for at, value in zip(points, values, strict=True)
    ]
    ticks = [(np.interp(v, (low, high), points), f"{v:g}") for v in inner]
    return name, ends + [t for t in ticks if np.abs(t[0] - points).min() > 3]


def _scales(found: Nomogram) -> Iterator[Scale]:
    yield "Points", [(at, str(at)) for at in range(0, 101, 10)]
    for name, own in found.points.groupby(level=0, sort=False):
        yield _variable_scale(name, own)
    most = 10 * np.ceil(found.points.groupby(level=0)["points"].max().sum() / 10 - 1e-9)
    ticks = [(100 * value / most, f"{value:g}") for value in _round_values(0, most, 12)]
    yield "Total points", [*ticks, (100, "")]
    for month, own in found.survival.groupby(level=0):
        shown = own[own["points"].between(0, most)][["survival", "points"]].to_numpy()
        yield f"Survival at {month:g} months", [(100 * at / most, f"{s:.0%}") for s, at in shown]


def _in_rows(ticks: Iterable[tuple[float, str]]) -> Iterator[_Label]:
    """Each label in the first row that has room for it."""
    filled: list[float] = []
    for at, text in sorted(ticks):
        half = _LETTER * (len(text) + 1) / 2
        row = next((row for row, end in enumerate(filled) if end <= at - half), len(filled))
        filled[row : row + 1] = [at + half]
        yield _Label(at, text, row)


def _laid_out(found: Nomogram) -> list[_Placed]:
    depth, scales = 0.0, []
    for title, ticks in _scales(found):
        labels = list(_in_rows(ticks))
        rows = max((label.row + 1 for label in labels), default=1)
        depth += (rows + 1) // 2 + (2.4 if title == "Total points" else 1.4)
        scales.append(_Placed(title, depth, labels))
        depth += rows // 2
    return scales


def draw_nomogram(found: Nomogram, axis: Axes) -> None:
    scales, variables = _laid_out(found), found.points.index.nunique()
    for number, (_, depth, labels) in enumerate(scales):
        colour = BLUE if 0 < number <= variables else INK
        places = [label.at for label in labels]
        axis.plot(places, [depth] * len(places), "|-", color=colour, linewidth=1, markersize=5)
        for at, text, row in labels:
            shift = (row // 2 + 0.8) * (1 if row % 2 else -1)
            axis.text(at, depth + shift, text, ha="center", va="center", fontsize=8)
    depths = [scale.depth for scale in scales]
    axis.vlines(range(0, 101, 10), depths[0], depths[variables], FAINT, lw=0.5, zorder=0)
    axis.set_yticks(depths, [short(scale.title, 26) for scale in scales])
    below = 1 + max((label.row // 2 + 1 for label in scales[-1].labels), default=0)
    axis.set(xlim=(-9, 109), ylim=(depths[-1] + below, 0.5), xticks=[])
    axis.tick_params(length=0)
    axis.spines[:].set_visible(False)


def draw_calibration(found: Nomogram, axis: Axes) -> None:
    axis.plot([0, 1], [0, 1], color=FAINT)
    for colour, (month, own) in zip(SERIES, found.calibration.groupby(level=0), strict=False):
        x, label = own["predicted"], f"{month:g} months"
        axis.plot(x, own["observed"], "o-", color=colour, markersize=4, label=label)
        axis.vlines(x, own["observed_low"], own["observed_high"], colour, alpha=0.35)
        axis.plot(x, own["corrected"], "x", color=colour, markersize=5)
    axis.set(xlim=(0, 1), ylim=(-0.01, 1.01), xlabel="Predicted survival", ylabel="Observed")
    axis.legend(loc="upper left")


def in_words(found: Nomogram) -> list[str]:
    apparent, low, high, corrected, _ = found.validation.loc["c_index"]
    outcome = OUTCOME_NAMES[found.model.applies.endpoint or "os"]
    text = (
        f"On its own {len(found.patients):,} patients, with {found.events:,} events, the C-index "
        f"for {outcome} is {apparent:.2f} (95% interval {low:.2f} to {high:.2f}); 0.5 is chance."
    )
    if not np.isnan(corrected):
        text += f" Less the optimism that the bootstrap shows, it is {corrected:.2f}."
    return [found.model.formula, text]


def nomogram_page(found: Nomogram) -> Page:
    how = (
        "Read each value's points from the top scale, and add them up. Then read the survival "
        "beneath that total."
    )
    height = 0.6 + 0.15 * _laid_out(found)[-1].depth
    scales = Figure(partial(draw_nomogram, found), how, 9, height, name="nomogram")
    caption = (
        "Kaplan-Meier survival with 95% intervals, in groups by predicted survival. Crosses are "
        "corrected by the bootstrap."
    )
    trust: list[Block] = [
        Figure(partial(draw_calibration, found), caption, name="calibration"),
        Table(found.validation, "A slope below 1 means that the predictions are too extreme"),
        Table(found.calibration, "The calibration groups", folded=True),
    ]
    terms = Table(found.terms, "Hazard ratios per unit, or against the commonest level")
    sections = [
        Section("Nomogram", [scales, terms]),
        Section("Calibration and C-index", trust),
        Section("Notes", notes_block(found.log)),
    ]
    return Page("Nomogram", in_words(found), sections, if_simulated(found.log))
