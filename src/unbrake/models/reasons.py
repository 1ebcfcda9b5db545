"""Why a model gives a sample no score."""

from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from unbrake.arrays import Flags
from unbrake.cohort import Cohort
from unbrake.cohort.genes import CODING, MIN_UNIVERSE_COVERAGE, Universe
from unbrake.errors import listing
from unbrake.models.format import Model
from unbrake.models.inputs import Inputs
from unbrake.models.steps import Deconvolution, Enrichment, Gene, Impute, Linear
from unbrake.models.steps.base import covers

_ASSAYS = {
    "rnaseq": "whole-transcriptome RNA-seq",
    "microarray": "a microarray",
    "panel": "a targeted panel",
    "nanostring": "a NanoString panel",
    "zscore": "z-scores",
}


class Reasons:
    """At most one reason a sample: the first that it is given."""

    def __init__(self, size: int) -> None:
        self.codes = np.full(size, -1, dtype=np.int32)
        self._messages: dict[str, int] = {}

    @property
    def open(self) -> Flags:
        """The samples that have no reason."""
        return self.codes < 0

    def give(self, samples: Flags | bool, message: str) -> None:
        chosen = self.open & samples
        if chosen.any():
            self.codes[chosen] = self._messages.setdefault(message, len(self._messages))

    def give_by_gap(
        self, samples: Flags, missing: Flags, names: Sequence[str], word: Callable[[list[str]], str]
    ) -> None:
        """Give each sample a reason that names the columns of `missing` that it lacks."""
        rows = np.flatnonzero(self.open & samples & missing.any(axis=1))
        packed = np.ascontiguousarray(np.packbits(missing[rows], axis=1))
        patterns = packed.view(f"V{packed.shape[1]}")[:, 0]
        _, first, pattern = np.unique(patterns, return_index=True, return_inverse=True)
        messages = [word([*compress(names, missing[row])]) for row in rows[first]]
        codes = [self._messages.setdefault(message, len(self._messages)) for message in messages]
        self.codes[rows] = np.array(codes, dtype=np.int32)[pattern]

    def to_categorical(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self.codes, pd.Index(list(self._messages), dtype=object))


def universes(model: Model) -> list[Universe]:
    """The universes that the model ranks or standardises within."""
    used = [step.universe for step in model.steps if isinstance(step, Enrichment)]
    used += [CODING for step in model.steps if isinstance(step, Gene) and step.scale == "sample_z"]
    return list(dict.fromkeys(used))


def coverage_rule(model: Model) -> str:
    """What a sample must have, in words."""
    if model.takes_any_subset:
        return f"any of {', '.join(model.columns + ['expression'] * bool(model.genes))}"
    parts = [f"{MIN_UNIVERSE_COVERAGE:.0%} of the {name} universe" for name in universes(model)]
    if model.genes:
        parts.append(_gene_rule(model))
    if model.ready_made and parts:
        parts[-1] += f" (or else the columns {', '.join(model.ready_made)})"
    if columns := model.required_columns:
        parts.append(f"a value for {', '.join(columns)}")
    return "; ".join(parts)


def _gene_rule(model: Model) -> str:
    lists = {step.name for step in model.steps if isinstance(step, Gene)}
    steps = (
        step
        for step in model.steps
        if isinstance(step, Linear | Enrichment | Deconvolution)
        or (isinstance(step, Impute) and lists.issuperset(step.inputs))
    )
    share = min((step.min_coverage for step in steps), default=1.0)
    if len(model.genes) == 1:
        return model.genes[0]
    return "all its genes" if share == 1 else f"{share:.0%} of each list of genes"


def reads_expression(model: Model, cohort: Cohort) -> Flags:
    """The samples that the model needs genes of: those without its ready-made columns."""
    if not (model.genes and model.ready_made):
        return np.full(len(cohort), bool(model.genes) and not model.takes_any_subset)
    return np.any([cohort.column(name).isna() for name in model.ready_made], axis=0)


def other_cancer_type(model: Model, cohort: Cohort) -> Flags:
    """The samples of a stated type that the model was not made for."""
    if model.applies.cancer_types is None:
        return np.zeros(len(cohort), dtype=bool)
    stated = cohort.column("cancer_type")
    return np.asarray(stated.notna() & ~stated.isin(model.applies.cancer_types))


def inapplicable(model: Model, inputs: Inputs) -> Reasons:
    """The reasons that hold before anything is computed."""
    cohort, applies = inputs.cohort, model.applies
    reasons = Reasons(len(cohort))
    reads = reads_expression(model, cohort)
    if reads.any():
        instead = f", or the columns {', '.join(model.ready_made)}" if model.ready_made else ""
        reasons.give(reads & cohort.assay.isna().to_numpy(), f"needs expression{instead}")
    if applies.timepoints and reasons.open.any():
        message = (
            f"applies only to {' or '.join(f'{t}-' for t in applies.timepoints)}treatment samples"
        )
        if model.calibration and "on" not in applies.timepoints:
            reasons.give(
                cohort.timepoint.to_numpy() == "on", f"{message}; on treatment, score pass_on"
            )
        reasons.give(~cohort.timepoint.isin(applies.timepoints).to_numpy(), message)
    if not reads.any() or cohort.expression is None:
        return reasons
    for message, rows in cohort.expression.problems.items():
        if rows.any():
            unsound = cohort.samples.index.isin(cohort.expression.samples[rows])
            reasons.give(reads & unsound, message)
    for name in universes(model):
        reasons.give(
            reads & (inputs.coverage(name) < MIN_UNIVERSE_COVERAGE),
            f"needs genome-wide expression: {MIN_UNIVERSE_COVERAGE:.0%} of the {name} universe",
        )
    for assay, words in _ASSAYS.items() if applies.assays else ():
        if assay not in (applies.assays or ()):
            reasons.give(reads & (cohort.assay.to_numpy() == assay), f"is not valid on {words}")
    return reasons


def explain_failures(model: Model, inputs: Inputs, failed: Flags, reasons: Reasons) -> None:
    """Name what the samples lack whose score came out missing."""
    if not (failed & reasons.open).any():
        return

    if model.takes_any_subset:
        if "cancer_type" in model.columns:
            reasons.give(
                failed & other_cancer_type(model, inputs.cohort),
                "was not trained on this cancer type, and has no other input that it can use",
            )
        reasons.give(failed, f"has no input that it can use; it takes {coverage_rule(model)}")

    def name_gaps(columns: Sequence[str], wording: str) -> None:
        if columns:
            missing = np.column_stack([inputs.cohort.column(name).isna() for name in columns])
            reasons.give_by_gap(
                failed, missing, columns, lambda lacks: f"{wording} {', '.join(lacks)}"
            )

    name_gaps(model.required_columns, "needs")
    reads = reads_expression(model, inputs.cohort)
    if genes := model.genes:

        def too_few(lacks: list[str]) -> str:
            if len(genes) == 1:
                return f"needs the gene {genes[0]}"
            return (
                f"needs {_gene_rule(model)}; {len(lacks)} of {len(genes)} are not measured: "
                f"{listing(lacks, 8)}"
            )

        missing = ~inputs.measured(genes)
        for step in model.steps:
            if isinstance(step, Deconvolution) and len(step.genes) == len(genes):
                covered = covers(1 - missing.mean(axis=1), step.min_coverage)
                reasons.give(failed & covered, "no mixture of the signature's cell types fits it")
        reasons.give_by_gap(failed & reads, missing, genes, too_few)
    name_gaps([name for name in model.columns if name not in model.ready_made], "needs more of")
    if any(isinstance(step, Enrichment) for step in model.steps):
        reasons.give(failed, f"needs {_gene_rule(model)} inside the universe that is ranked")
    reasons.give(failed, "its formula has no numeric value for these inputs")
