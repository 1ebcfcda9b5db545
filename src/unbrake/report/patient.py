"""Predictions in a report: one page for a patient, or a section for a cohort."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter, NullLocator, PercentFormatter

from unbrake.errors import count
from unbrake.models.prediction import HORIZONS, Predictions
from unbrake.report.account import (
    SCOPE,
    Account,
    UsedInput,
    account,
    percent,
    without_codes,
    without_unit,
)
from unbrake.report.findings import OUTCOME_NAMES
from unbrake.report.page import Block, Figure, Headlines, Page, Section, Table, interval_text
from unbrake.report.style import BLUE, DASHES, FAINT, GREY, INK, ORANGE, SERIES, SKY, WIDE, short
from unbrake.stats.sampling import evenly_spaced

_MOST_DRAWN = 600
_MOST_BARS = 8
_HEIGHT = 2.4


def _chance_axis(axis: Axes, label: str) -> None:
    axis.set(ylim=(0, 1.01), ylabel=label)
    axis.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axis.grid(axis="y", color=FAINT, linewidth=0.6)
    axis.set_axisbelow(True)


def _curves(axis: Axes, curves: Mapping[str, pd.Series]) -> None:
    for (name, curve), colour, dash in zip(curves.items(), SERIES, DASHES, strict=False):
        axis.plot(curve, color=colour, linestyle=dash, label=name)
    end = max(curve.index[-1] for curve in curves.values())
    axis.set(xlim=(0, end or 1), xticks=range(0, end + 1, 6 * (1 + end // 49)), xlabel="Months")
    _chance_axis(axis, "Chance")
    axis.legend(loc="upper right")


def _effects(axis: Axes, inputs: list[UsedInput]) -> None:
    ratios = np.array([one.odds_ratio for one in inputs])
    axis.barh(range(len(inputs)), ratios - 1, 0.6, 1, color=np.where(ratios > 1, BLUE, ORANGE))
    axis.axvline(1, color=INK, linewidth=0.7)
    axis.set_yticks(range(len(inputs)), [short(without_unit(one.title), 30) for one in inputs])
    reach = max(2.0, 1.1 * ratios.max(), 1.1 / ratios.min())
    tick = 2.0 ** np.floor(np.log2(reach))
    axis.set(xscale="log", xlim=(1 / reach, reach), xticks=[1 / tick, 1, tick])
    axis.set(ylim=(max(len(inputs), 5) - 0.5, -0.5), xlabel="← lowered · raised →")
    axis.xaxis.set_major_formatter(FormatStrFormatter("× %g"))
    axis.xaxis.set_minor_locator(NullLocator())
    axis.tick_params(axis="y", length=0)
    axis.spines["left"].set_visible(False)


def _outlook(predictions: Predictions, sample: str, told: Account) -> Iterator[Block]:
    yield Headlines(told.headlines)
    curves = {OUTCOME_NAMES[kind]: predictions.survival(kind).loc[sample] for kind in HORIZONS}
    if curves := {name: curve for name, curve in curves.items() if curve.notna().any()}:
        caption = "Expected survival under checkpoint blockade."
        yield Figure(partial(_curves, curves=curves), caption, height=_HEIGHT, name="survival")
    caption = "How the main inputs moved the odds of response. These are associations, not causes."
    yield Figure(
        partial(_effects, inputs=told.inputs[:_MOST_BARS]), caption, height=_HEIGHT, name="effects"
    )


def _inputs(told: Account) -> Iterator[Block]:
    rows = [
        (
            one.title,
            one.value,
            "" if one.percentile is None else f"{one.percentile:.0f}",
            f"×\N{NO-BREAK SPACE}{one.odds_ratio:.2f}",
        )
        for one in told.inputs
    ]
    yield Table(pd.DataFrame(rows, columns=["Input", "Value", "Reference percentile", "Odds"]))
    missing = [f"Not known, and so averaged over: {'; '.join(told.missing)}."] * bool(told.missing)
    if text := " ".join([*missing, *told.remarks]):
        yield text


def patient_page(predictions: Predictions, sample: str) -> Page:
    told = account(predictions, sample)
    own = (note for note in predictions.log if note.concerns(sample))
    alerts = (n for n in own if n.subject == "simulated" or n.subject.startswith("check:"))
    sections = (
        [
            Section("Outlook", list(_outlook(predictions, sample, told))),
            Section(f"Inputs of the model ({predictions.model.name})", list(_inputs(told))),
        ]
        if told.inputs
        else []
    )
    warnings = [*(note.sentence for note in alerts), *told.warnings]
    lead = [told.summary, *([SCOPE] if told.inputs else told.remarks)]
    return Page(f"Prediction for {sample}", lead, sections, warnings)


def _ranked(axis: Axes, table: pd.DataFrame, baseline: float) -> None:
    ordered = table.sort_values("response_probability")
    places = evenly_spaced(len(ordered), _MOST_DRAWN)
    shown, width = ordered.iloc[places], float(np.clip(250 / len(places), 0.6, 3))
    axis.vlines(places + 1, shown["response_low"], shown["response_high"], SKY, linewidth=width)
    axis.plot(places + 1, shown["response_probability"], "o", color=BLUE, markersize=1 + width)
    axis.axhline(baseline, color=GREY, linestyle="--", linewidth=1, label="with nothing known")
    axis.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axis.set_xlabel("Samples, from the lowest chance to the highest")
    _chance_axis(axis, "Chance of response")
    axis.legend(loc="upper left")


def prediction_findings(predictions: Predictions) -> Iterator[str]:
    """How many samples have a prediction, and why the others have none."""
    table, name = predictions.table, predictions.model.name
    if len(chances := table["response_probability"].dropna()):
        span = " to ".join(dict.fromkeys(map(percent, (chances.min(), chances.max()))))
        yield f"The predicted chance of response is {span}, in {count(len(chances), 'sample')}."
    for reason, size in table["reason"][table["reason"] != ""].value_counts().head(3).items():
        yield f"No prediction for {count(size, 'sample')}: {name} {without_codes(str(reason))}."


def prediction_blocks(predictions: Predictions) -> Iterator[Block]:
    table = predictions.table.dropna(subset="response_probability")
    if table.empty:
        yield from prediction_findings(predictions)
        return
    yield " ".join([*prediction_findings(predictions), SCOPE])
    draw = partial(_ranked, table=table, baseline=predictions.baseline)
    caption = f"The predictions of {predictions.model.name}, with 95% intervals."
    yield Figure(draw, caption, WIDE, _HEIGHT, "predictions")
    chance = interval_text(table.rename(columns={"response_probability": "response"}), "response")
    shown = {"Chance of response": chance}
    shown |= {
        f"{kind.upper()} at {month} months": interval_text(table, f"{kind}_{month}m")
        for kind, months in HORIZONS.items()
        for month in months
    }
    shown |= {
        "Inputs": table["inputs_used"].str.count(";") + 1,
        "Beyond training": table["outside_training"],
    }
    yield Table(
        pd.DataFrame(shown).rename_axis("Sample"),
        "Click a heading to sort. predictions.csv names the inputs.",
    )
