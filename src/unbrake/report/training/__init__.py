"""Training reports: what all have, around the sections of each method."""

from collections.abc import Iterator
from importlib import import_module

import pandas as pd

from unbrake.models.format import Result
from unbrake.report.page import Block, Page, Section, Table, interval_text, notes_block
from unbrake.report.training.parts import MEASURES
from unbrake.training.conclusion import Training


def _figure_in_words(result: Result, saw_outcomes: bool) -> str:
    figure = f"{MEASURES[result.measure]} is {result.value:.2f}"
    if result.scheme != "training":
        interval = f" (95% interval {result.low:.2f} to {result.high:.2f})" if result.high else ""
        return f"Out of sample, by {result.scheme}, its {figure}{interval}; 0.5 is chance."
    remark = (
        "That overstates what it will do for others."
        if saw_outcomes
        else "The training used their expression, and none of their outcomes."
    )
    return f"On the {result.n:,} patients that it was trained on, its {figure}. {remark}"


def _results_in_words(training: Training) -> list[str]:
    """The model's figure on its own endpoint: out of its training sample, and then in it."""
    model = training.model
    if over_types := [result for result in model.results if result.measure == "r"]:
        figures = "; ".join(f"{result.scheme}: {result.value:.2f}" for result in over_types)
        return [
            f"Pearson's R between predicted and observed survival. {figures.capitalize()}. Only "
            "cross-validation selects and tunes without the types that it predicts."
        ]
    measure = {"os": "os_c_index", "pfs": "pfs_c_index"}.get(model.applies.endpoint or "", "auc")
    found = {r.scheme: r for r in model.results if r.measure == measure and r.cohort is None}
    ordered = sorted(found.values(), key=lambda result: result.scheme == "training")
    return [_figure_in_words(result, training.saw_outcomes) for result in ordered]


def _results(training: Training) -> Iterator[Block]:
    if results := training.model.results:
        table = pd.DataFrame([result.model_dump() for result in results])
        ends = table.astype({"low": float, "high": float})
        ends = ends.rename(columns={"low": "value_low", "high": "value_high"})
        shown = table[["scheme", "cohort", "measure", "n"]].assign(
            value=interval_text(ends, "value").mask(
                table["measure"] == "mse", table["value"].map("{:.4f}".format)
            )
        )
        yield Table(shown.dropna(axis=1, how="all").rename(columns=str.capitalize))
    if training.validation is not None:
        yield Table(training.validation.folds, "Each fold", folded=True)


def training_page(training: Training) -> Page:
    model = training.model
    every = [
        Section("How well it does", list(_results(training))),
        *import_module(f"{__name__}.{training.method}").sections(training),
        Section("Notes", notes_block(training.log)),
    ]
    warnings = [n.sentence for n in training.log if n.subject == "simulated"]
    lead = [model.formula, *_results_in_words(training)]
    return Page(f"{model.name}: {model.title}", lead, every, warnings)
