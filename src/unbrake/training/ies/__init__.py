"""IES (Su et al.): a Cox risk score of a few genes, and an account of its risk groups."""

from dataclasses import replace
from functools import partial

import pandas as pd

from unbrake.cohort import Cohort
from unbrake.models import Model, catalogue
from unbrake.models.fractions import cibersort_models
from unbrake.training.conclusion import (
    Training,
    conclude,
    in_folds,
)
from unbrake.training.ies.design import lay_out, partly_measured, settle
from unbrake.training.ies.formula import risk_model
from unbrake.training.ies.groups import describe_groups
from unbrake.training.ies.options import Options
from unbrake.training.ies.selection import Selection, select
from unbrake.training.patients import training_set
from unbrake.training.plan import Plan

__all__ = ["Options", "train"]


def _in_fold(plan: Plan, options: Options, cohort: Cohort) -> Model:
    used = training_set(cohort, plan, str(options.outcome), expression=True)
    design = lay_out(used, options)
    signature = select(design, options, plan.seed).signature
    return risk_model(plan.name, signature["coefficient"], design.genes, used, options)


def _tables(found: Selection, genes: pd.DataFrame) -> dict[str, pd.DataFrame]:
    tuning, published = found.tuning, catalogue()["ies"].genes
    penalties = pd.Index(tuning.penalties, name="penalty")
    # The elastic net saw the screened genes in the order of the candidates.
    screened = genes.loc[:, genes.columns.isin(found.candidates.index)]
    path = pd.DataFrame(tuning.path, penalties, screened.columns) * screened.std()
    curve = {
        "mean": tuning.mean,
        "standard_error": tuning.standard_error,
        "genes": (tuning.path != 0).sum(axis=1),
        "chosen": penalties == penalties[found.chosen],
    }
    steps = [(len(names), names.isin(published).sum()) for names in found.steps.values()]
    signature = found.signature.join(found.candidates["frequency"])
    return {
        "signature": signature.assign(in_published_ies=signature.index.isin(published)),
        "steps": pd.DataFrame(
            steps, pd.Index(found.steps, name="step"), ["genes", "published_ies"]
        ),
        "screen": found.screen,
        "candidates": found.candidates,
        "tuning": pd.DataFrame(curve, penalties),
        "coefficient_path": path.loc[:, path.any()],
    }


def train(cohort: Cohort, plan: Plan, options: Options) -> Training:
    """Derive the risk score, describe its groups, and repeat the derivation in cross-validation."""
    used, options = settle(cohort, plan, options)
    matrix = options.signature_matrix
    cells = None if matrix is None else cibersort_models(matrix)
    log, design = partly_measured(used.cohort), lay_out(used, options)
    found = select(design, options, plan.seed)
    model = risk_model(plan.name, found.signature["coefficient"], design.genes, used, options)
    account = describe_groups(model, used, design.genes, cells, plan.endpoint, plan.seed)
    timed = replace(plan, timepoint=used.timepoint)
    trainer = in_folds(partial(_in_fold, timed, replace(options, signature_matrix=None)))
    tables = _tables(found, design.genes) | account.tables
    log += [*found.log, *account.log]
    return conclude(model, used, cohort, plan, trainer, tables=tables, log=log)
