"""PASS (Du et al. 2021): logistic regression on the leading edges of enriched pathways."""

from functools import partial

import pandas as pd

from unbrake.cohort import Cohort
from unbrake.datasets.gene_sets import gene_sets
from unbrake.errors import count
from unbrake.evaluation.provenance import with_provenance
from unbrake.models import Model
from unbrake.models.format import Cutoff
from unbrake.models.scoring import score_models
from unbrake.models.steps.base import LONGEST_NAME
from unbrake.notes import Note
from unbrake.stats import roc
from unbrake.training.conclusion import (
    Training,
    conclude,
    in_folds,
)
from unbrake.training.pass_ import account
from unbrake.training.pass_.options import Options
from unbrake.training.pass_.patients import eligible, liver_table
from unbrake.training.pass_.pipeline import Fit, Sets, fit
from unbrake.training.patients import TrainingSet, check_classes, training_set
from unbrake.training.plan import Plan

__all__ = ["Options", "train"]

# The smallest folds then leave two of each class, for the folds that tune the penalty.
_FEWEST_IN_CLASS = 4
_FOLLOWS_LIVER = 0.5


def _patients(cohort: Cohort, plan: Plan, fewest: int) -> TrainingSet:
    used = training_set(cohort, plan, "response", expression=True)
    check_classes(used.table["response"], fewest, f"PASS on {used.timepoint}-treatment samples")
    return used


def _in_fold(sets: Sets, plan: Plan, options: Options, cohort: Cohort) -> Model:
    used = _patients(cohort, plan, _FEWEST_IN_CLASS // 2)
    return fit(cohort, used, sets, plan, options).model


def _samples(scores: pd.Series, used: TrainingSet) -> tuple[pd.DataFrame, float]:
    """The training samples' scores and liver signal, and Youden's cut-off."""
    labels, liver = used.table["response"].astype(int), liver_table(used.cohort)
    cutoff = roc.curve(scores.to_numpy(), used.responded).youden_cutoff
    columns = {"response": labels, "score": scores, "high": scores >= cutoff}
    columns |= {"liver_signal": liver["signal"], "liver": liver["strong"]}
    return pd.DataFrame(columns), cutoff


def _liver_notes(found: Fit, samples: pd.DataFrame, check: pd.DataFrame) -> list[Note]:
    flagged = samples[samples["liver"]]
    if flagged.empty:
        return []
    kept = found.regression.weights.index[found.regression.weights != 0]
    following = int((check.loc[kept, "correlation"].abs() > _FOLLOWS_LIVER).sum())
    message = (
        f"a strong liver signal is in {count(len(flagged), 'training sample')} "
        f"({count(int(flagged['response'].sum()), 'responder')}), and its correlation is above "
        f"{_FOLLOWS_LIVER} with {following} of {count(len(kept), 'pathway')} in the model. "
        "--without-liver trains without them"
    )
    return [Note("caution", "check:liver", message, tuple(flagged.index))]


def train(cohort: Cohort, plan: Plan, options: Options) -> Training:
    """Fit on every patient, account for the fit, and repeat all of it inside cross-validation."""
    sets = {name[:LONGEST_NAME]: genes for name, genes in gene_sets(options.sets).items()}
    cohort, dropped = eligible(cohort, options)
    used = _patients(cohort, plan, _FEWEST_IN_CLASS)
    found = fit(cohort, used, sets, plan, options)
    scores = score_models(cohort, [found.model])
    samples, cutoff = _samples(scores.table[plan.name][used.table.index], used)
    settings = {
        "variant": options.variant(used.timepoint),
        "contrast": options.contrast,
        "endpoint": used.endpoint,
        "fdr": options.fdr,
        "alpha": options.alpha_at(used.timepoint),
        "tau": options.tau_at(used.timepoint),
        "cutoff": cutoff,
    }
    tables = account.tables(found, samples, used.table, pd.Series(settings))
    liver = _liver_notes(found, samples, tables["liver"])

    source = "Youden's index on the training patients"
    kept = int((found.regression.weights != 0).sum())
    described = {
        "formula": "Logistic regression on the ssGSEA scores of the leading edges of "
        f"{count(kept, 'pathway')}, chosen from {len(found.edges)} on the {used.endpoint} label of "
        f"{len(samples):,} {used.timepoint}-treatment samples.",
        "cutoffs": tuple(Cutoff(value=cutoff, assay=assay, source=source) for assay in used.assays),
        "caveats": ("Some training biopsies held liver tissue.",) if liver else (),
    }
    model = found.model.model_copy(update=described)
    # A patient with only the other biopsy helped to choose the pathways too.
    model = with_provenance(model, cohort, found.contrasted.index, scores)
    trainer, log = in_folds(partial(_in_fold, sets, plan, options)), [*dropped, *found.log, *liver]
    return conclude(model, used, cohort, plan, trainer, tables=tables, log=log, scores=scores)
