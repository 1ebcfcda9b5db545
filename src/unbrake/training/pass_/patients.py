"""Which samples PASS learns from."""

from dataclasses import replace

import numpy as np
import pandas as pd

from unbrake.cohort import Cohort
from unbrake.cohort.genes import MIN_UNIVERSE_COVERAGE
from unbrake.errors import InputError
from unbrake.features.checks import LIVER_GENES, MOST_LIVER, liver_signal
from unbrake.notes import Note
from unbrake.training.pass_.options import Options
from unbrake.training.patients import TrainingSet, expression_of, training_set
from unbrake.training.plan import Plan

ASSAYS = ("rnaseq", "microarray")


def liver_table(cohort: Cohort) -> pd.DataFrame:
    """Each sample's liver `signal`, and whether it is `strong`. Only RNA-seq has a known scale."""
    expression = expression_of(cohort)
    levels = expression.to_frame(list(LIVER_GENES), scale="linear")
    logs = np.log2(levels[expression.assay == "rnaseq"] + 1)
    signal = liver_signal(logs).reindex(cohort.samples.index)
    return pd.DataFrame({"signal": signal, "strong": signal > MOST_LIVER})


def eligible(cohort: Cohort, options: Options) -> tuple[Cohort, list[Note]]:
    """The cohort without the samples that ssGSEA cannot score, or that `options` rule out."""
    expression = expression_of(cohort)
    wide = expression.assay.isin(ASSAYS) & (expression.library.coverage >= MIN_UNIVERSE_COVERAGE)
    if not wide.any():
        raise InputError(
            "PASS needs genome-wide RNA-seq or microarray values, with "
            f"{MIN_UNIVERSE_COVERAGE:.0%} of the coding genes, and not a panel or z-scores. "
            "`train ies` takes a panel."
        )
    unwanted = {"without genome-wide expression": ~wide}
    if options.without_liver:
        unwanted["with a strong liver signal"] = liver_table(cohort)["strong"]
    notes = [
        Note("dropped", "training", f"samples {why} are left out", tuple(rows.index[rows]))
        for why, rows in unwanted.items()
        if rows.any()
    ]
    kept = ~cohort.samples.index.isin([sample for note in notes for sample in note.samples])
    if not kept.any():
        raise InputError("Every sample has a strong liver signal. Leave out --without-liver.")
    return cohort.subset(cohort.samples.index[kept]), notes


def over_time(cohort: Cohort, used: TrainingSet, plan: Plan, response: int) -> pd.Series:
    """The samples of the responders, or of the others: 0 before treatment, and 1 after it began."""
    later = "on" if used.timepoint == "pre" else used.timepoint
    if not {"pre", later} <= set(cohort.timepoint):
        raise InputError(
            f"--contrast time compares patients' pre- and {later}-treatment samples, and the "
            "`timepoint` column does not have both."
        )
    tables = (
        training_set(cohort, replace(plan, timepoint=when), "response", expression=True).table
        for when in ("pre", later)
    )
    return pd.concat(
        pd.Series(side, table.index[table["response"] == response])
        for side, table in enumerate(tables)
    )
