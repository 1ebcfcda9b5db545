"""One patient's prediction in words, for the patient report and the web form."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from unbrake.cohort.outcomes import DEFINITIONS
from unbrake.cohort.schema import COLUMNS, Words
from unbrake.models.prediction import HORIZONS, Predictions
from unbrake.report.findings import OUTCOME_NAMES

SCOPE = (
    "These are outcomes under checkpoint blockade, not the benefit from it: the model does not "
    "know how the patient would fare on another treatment. They are for research use."
)
_WORDS = {
    "nsclc": "lung, non-small-cell",
    "sclc": "lung, small-cell",
    "cns": "brain and CNS",
    "head_neck": "head and neck",
    "bladder": "bladder and urothelial",
    "hepatobiliary": "liver and biliary",
    "anti-pd1": "anti-PD-1 or PD-L1",
    "anti-ctla4": "anti-CTLA-4",
    "combination": "anti-PD-(L)1 with CTLA-4",
}


@dataclass(frozen=True)
class UsedInput:
    """`odds_ratio` is the factor by which the input moved the odds from the reference patient's."""

    name: str
    title: str
    value: str
    percentile: float | None
    odds_ratio: float


@dataclass(frozen=True)
class Account:
    """`headlines` are a label, a figure and a remark. `inputs` have the largest effect first.

    `remarks` say how what was given was read, and what of it could not be used.
    """

    summary: str
    headlines: list[tuple[str, str, str]]
    inputs: list[UsedInput]
    missing: list[str]
    warnings: list[str]
    remarks: list[str]


def percent(share: float) -> str:
    """
    >>> percent(0.254), percent(0.001), percent(0.998)
    ('25%', '<1%', '>99%')
    """
    return "<1%" if share < 0.005 else ">99%" if share >= 0.995 else f"{share:.0%}"


def in_words(code: str) -> str:
    """A cancer type or a drug as a clinician would say it."""
    return _WORDS.get(code, code.replace("_", " "))


def without_unit(title: str) -> str:
    return title.partition(" (")[0]


def without_codes(reason: str) -> str:
    """A reason without its list of column names."""
    return reason.partition("; it takes any of")[0]


def _value(name: str, value: object) -> str:
    if isinstance(value, str):
        return in_words(value)
    if isinstance(COLUMNS.get(name), Words):
        return "yes" if value else "no"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"  # type: ignore[arg-type]


def _inputs(predictions: Predictions, sample: str) -> list[UsedInput]:
    effects = predictions.contributions.loc[sample].dropna()
    values, places = predictions.values.loc[sample], predictions.percentiles.loc[sample]
    return [
        UsedInput(
            name,
            predictions.titles[name],
            _value(name, values[name]),
            None if pd.isna(places[name]) else float(places[name]),
            math.exp(effect),
        )
        for name, effect in effects.sort_values(key=abs, ascending=False).items()
    ]


def _summary(predictions: Predictions, row: pd.Series) -> str:
    endpoint = DEFINITIONS.get(predictions.model.applies.endpoint or "", "response")
    text = (
        f"The chance of {endpoint} is {percent(row['response_probability'])}, against "
        f"{percent(predictions.baseline)} for a patient of whom nothing is known."
    )
    if pd.notna(row["percentile"]):
        text += f" Of the reference patients, {percent(row['percentile'] / 100)} had a lower one."
    return text


def _remarks(predictions: Predictions, sample: str) -> Iterator[str]:
    model, alone = predictions.model, len(predictions.table) == 1
    flagged = {flag.message for flag in model.flags}
    for note in (n for n in predictions.log if n.concerns(sample)):
        if note.subject == model.name and note.message in flagged:
            yield f"The model {note.message}."
        elif note.subject == model.name and note.kind == "partial":
            yield note.sentence
        # In a cohort, a note on a column can quote other patients' values.
        elif alone and note.subject in model.columns and note.kind in ("converted", "dropped"):
            title = without_unit(predictions.titles.get(note.subject, note.subject))
            yield f"{title}: {re.sub(r'^[^a-z].*? (?=converted)', '', note.message)}."


def account(predictions: Predictions, sample: str) -> Account:
    row, titles = predictions.table.loc[sample], predictions.titles
    remarks = list(_remarks(predictions, sample))
    if row["reason"]:
        summary = f"There is no prediction: the model {without_codes(row['reason'])}."
        return Account(summary, [], [], [], [], remarks)
    interval = f"95% interval {percent(row['response_low'])} to {percent(row['response_high'])}"
    headlines = [("Response", percent(row["response_probability"]), interval)]
    headlines += [
        (OUTCOME_NAMES[kind].capitalize(), percent(chance), f"at {month} months")
        for kind, months in HORIZONS.items()
        for month in months
        if pd.notna(chance := row[f"{kind}_{month}m"])
    ]
    inputs = _inputs(predictions, sample)
    outside = [name for name in row["outside_training"].split("; ") if name]
    used = {one.name for one in inputs}
    missing = [
        without_unit(title) for name, title in titles.items() if name not in {*used, *outside}
    ]
    beyond = [
        titles.get(name, name) + ("" if name in used else ", which is therefore not used")
        for name in outside
    ]
    warnings = [f"Beyond what the model was trained on: {'; '.join(beyond)}."] if beyond else []
    return Account(_summary(predictions, row), headlines, inputs, missing, warnings, remarks)
