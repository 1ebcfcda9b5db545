"""Score a cohort: a result or a reason for every sample and model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from unbrake.arrays import Floats
from unbrake.cohort import Cohort
from unbrake.errors import DownloadError, InputError, count, listing
from unbrake.features.checks import check_samples
from unbrake.models.evaluator import Evaluator
from unbrake.models.format import Model
from unbrake.models.inputs import Inputs
from unbrake.models.reasons import (
    Reasons,
    explain_failures,
    inapplicable,
    other_cancer_type,
    reads_expression,
)
from unbrake.notes import Note, Noted, affected

_FEWEST_FOR_REFIT = 3
_NOTED_REASONS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Noted):
    """Three tables of samples × biomarkers, and the models behind them.

    Where `table` is empty, `reasons` says why. `cutoffs` has the model's own cut-off where it has
    one for that sample's assay and cancer type. `details` has the models' other outputs and their
    flags, as `ilsps_sd` and `ilsps_outlier`.
    """

    table: pd.DataFrame
    reasons: pd.DataFrame
    cutoffs: pd.DataFrame
    models: dict[str, Model]
    within_cohort: bool = False
    log: tuple[Note, ...] = ()
    details: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def high(self) -> pd.DataFrame:
        """Whether each score reaches its cut-off; missing where there is no score or cut-off."""
        scores = self.table[self.cutoffs.columns]
        return (
            (scores >= self.cutoffs).astype("boolean").where(scores.notna() & self.cutoffs.notna())
        )

    def __repr__(self) -> str:
        computed = int(self.table.notna().any().sum())
        samples = count(len(self.table), "sample")
        return f"<Scores: {computed} of {len(self.models)} biomarkers for {samples}>"


def _cutoffs(model: Model, cohort: Cohort) -> np.ndarray:
    values, types = np.full(len(cohort), np.nan), cohort.column("cancer_type")
    for cutoff in reversed(model.cutoffs):
        holds = np.ones(len(cohort), dtype=bool)
        if cutoff.assay:
            holds &= cohort.assay.to_numpy() == cutoff.assay
        if cutoff.cancer_types:
            holds &= types.isin(cutoff.cancer_types).to_numpy()
        values[holds] = cutoff.value
    if any(cutoff.cancer_types for cutoff in model.cutoffs):
        values[types.isna().to_numpy()] = np.nan
    return values


def _notes(model: Model, inputs: Inputs, reasons: pd.Categorical) -> Iterator[Note]:
    samples = inputs.cohort.samples.index
    for code, message in enumerate(reasons.categories[:_NOTED_REASONS]):
        yield Note("not_computed", model.name, message, affected(samples, reasons.codes == code))
    if (further := reasons.codes >= _NOTED_REASONS).any():
        message = "lacks other inputs, which differ by sample"
        yield Note("not_computed", model.name, message, affected(samples, further))
    scored = reasons.codes < 0
    if not scored.any():
        return
    if (from_genes := scored & reads_expression(model, inputs.cohort)).any():
        genes = model.genes
        missing = ~inputs.measured(genes) & from_genes[:, None]
        if missing.any():
            fewest = len(genes) - missing.sum(axis=1).max()
            lacks = listing(np.array(genes)[missing.any(axis=0)], 8)
            message = f"computed from as few as {fewest} of {len(genes)} genes, without {lacks}"
            yield Note("partial", model.name, message, affected(samples, missing.any(axis=1)))
    if (other := other_cancer_type(model, inputs.cohort) & scored).any():
        message = f"made for {listing(model.applies.cancer_types or (), 3)}, not this cancer type"
        yield Note("caution", model.name, message, affected(samples, other))


def _flagged(
    model: Model, outputs: dict[str, Floats], reasons: Reasons, samples: pd.Index
) -> list[Note]:
    """Withhold the scores that a flag rules out, and note the other flags."""
    for flag in model.flags:
        if flag.kind == "not_computed":
            reasons.give(outputs.pop(flag.name) == 1, flag.message)
    raised = ((f, reasons.open & (outputs[f.name] == 1)) for f in model.flags if f.name in outputs)
    return [
        Note(flag.kind, model.name, flag.message, affected(samples, rows))
        for flag, rows in raised
        if rows.any()
    ]


def score_models(
    cohort: Cohort,
    models: Sequence[Model],
    *,
    within_cohort: bool = False,
    evaluator: Evaluator | None = None,
) -> Scores:
    """Run models on every sample. A caller that also wants their steps gives the evaluator."""
    names = pd.Index([model.name for model in models], dtype=object)
    if len(clashes := names[names.duplicated() | (names == "sample")]):
        raise InputError(f"The name {clashes[0]!r} is taken. Rename that model or gene set.")
    evaluator = evaluator or Evaluator(cohort, models, within_cohort)
    samples, log = cohort.samples.index, list(cohort.log)
    if any(model.genes for model in models):
        log += check_samples(cohort)
    if (unstated := cohort.column("timepoint").isna()).any():
        message = "an unstated time point is taken as pre-treatment"
        log.append(Note("assumed", "timepoint", message, affected(samples, unstated)))
    if within_cohort:
        message = "scores are relative to this cohort, so each depends on the other samples"
        log.append(Note("caution", "within_cohort", message))

    values = np.full((len(models), len(cohort)), np.nan)
    explained, details = {}, {}
    for row, model in zip(values, models, strict=True):
        reasons = inapplicable(model, evaluator.inputs)
        if within_cohort and model.frozen and reasons.open.sum() < _FEWEST_FOR_REFIT:
            reasons.give(True, f"needs {_FEWEST_FOR_REFIT} samples to be relative to the cohort")
        if reasons.open.any():
            try:
                outputs, _ = evaluator.run(model, reasons.open if within_cohort else None)
            except DownloadError as error:
                reasons.give(True, f"needs a reference file that could not be downloaded. {error}")
            else:
                score = outputs.pop("score")
                explain_failures(model, evaluator.inputs, np.isnan(score), reasons)
                log += _flagged(model, outputs, reasons, samples)
                row[reasons.open] = score[reasons.open]
                for name, output in outputs.items():
                    details[f"{model.name}_{name}"] = np.where(reasons.open, output, np.nan)
        explained[model.name] = reasons.to_categorical()
        log += _notes(model, evaluator.inputs, explained[model.name])
    return Scores(
        pd.DataFrame(values.T, samples, names, copy=False),
        pd.DataFrame(explained, samples),
        pd.DataFrame({m.name: _cutoffs(m, cohort) for m in models if m.cutoffs}, samples),
        dict(zip(names, models, strict=True)),
        within_cohort,
        tuple(log),
        pd.DataFrame(details, samples).dropna(axis=1, how="all"),
    )


def freeze(model: Model, reference: Cohort) -> Model:
    """The model with its frozen steps fitted to the reference samples that it applies to."""
    evaluator = Evaluator(reference, [model])
    return evaluator.run(model, inapplicable(model, evaluator.inputs).open)[1]
