"""What the Cox models are fitted to: the outcome, the candidate genes and the covariates."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from unbrake.arrays import Flags, Floats
from unbrake.cohort import Cohort, Expression
from unbrake.cohort.genes import universe
from unbrake.cohort.patients import (
    OUTCOMES,
    SURVIVAL,
    check_known_beforehand,
    choose_timepoint,
    strata_of,
)
from unbrake.errors import InputError, count, listing
from unbrake.evaluation.covariates import as_terms
from unbrake.features.expression import log_scale
from unbrake.notes import Note
from unbrake.parallel import map_blocks
from unbrake.readers.names import Names, find_column, listed
from unbrake.stats.survival import RiskSets
from unbrake.training.ies.options import Options
from unbrake.training.patients import TrainingSet, expression_of, training_set
from unbrake.training.plan import Plan

FEWEST_EVENTS = 10
_USUAL_COVARIATES = ("cancer_type", "age", "sex", "stage", "prior_therapy")
_RECORDED = 0.9
# A gene that few tumours express gets its p from those few.
_EXPRESSED_TPM, _EXPRESSED_SHARE = 1, 0.2
# With more of a gene's variance than this, one patient would decide its weight.
_ONE_PATIENT = 0.75


class Design(NamedTuple):
    """Patients in rows. `clinical` has a column for each term, and may have gaps."""

    genes: pd.DataFrame
    clinical: Floats
    risk: RiskSets


def _outcome(cohort: Cohort, plan: Plan) -> str:
    at_timepoint = choose_timepoint(cohort, plan.timepoint)[1]
    events = {
        kind: cohort.column(f"{kind}_event")[at_timepoint & cohort.column(f"{kind}_months").notna()]
        for kind in SURVIVAL
    }
    if not any(column.count() for column in events.values()):
        raise InputError(
            "IES is trained on survival: it needs pfs_months and pfs_event, or os_months and "
            "os_event."
        )
    enough = events["pfs"].sum() >= FEWEST_EVENTS or not events["os"].count()
    return "pfs" if enough else "os"


def _covariates(table: pd.DataFrame, adjust: Names) -> tuple[str, ...]:
    if adjust is None:
        present = table[[name for name in _USUAL_COVARIATES if name in table]]
        return tuple(present.columns[(present.count() >= _RECORDED * len(table))])
    if (names := listed(adjust)) == ("none",):
        return ()
    found = tuple(dict.fromkeys(find_column(name, table.columns) for name in names))
    check_known_beforehand(found)
    return found


def settle(cohort: Cohort, plan: Plan, options: Options) -> tuple[TrainingSet, Options]:
    """The patients, and the options with every default decided, so that all folds share them."""
    expression_of(cohort)  # the first thing to ask for
    outcome = options.outcome or _outcome(cohort, plan)
    used = training_set(cohort, plan, outcome, expression=True)
    scale = options.scale or ("linear" if (used.table["assay"] == "nanostring").all() else "log")
    names = _covariates(used.table, options.adjust)
    names = tuple(name for name in names if options.adjust or used.table[name].nunique() > 1)
    complete = np.isfinite(_terms(used.table, names)).all(axis=1)
    events = used.table[f"{outcome}_event"]
    if events[complete].sum() < FEWEST_EVENTS:
        among = "" if complete.all() else f" among those who have {listing(names)} (see --adjust)"
        raise InputError(
            f"IES needs {FEWEST_EVENTS} {outcome.upper()} events, and "
            f"{count(len(events), 'patient')} have {events[complete].sum():.0f}{among}."
        )
    adjusted = f"adjusted for {listing(names, 20)}" if names else "with no clinical covariates"
    notes = [Note("assumed", "ies", f"the genes are fitted to {outcome.upper()}, {adjusted}")]
    if not complete.all():
        message = "patients who lack a covariate are left out from the adjustment onwards"
        notes.append(Note("dropped", "ies", message, tuple(used.table.index[~complete])))
    settled = replace(options, outcome=outcome, scale=scale, adjust=names)
    return used.noting(*notes), settled


def _terms(table: pd.DataFrame, names: tuple[str, ...]) -> Floats:
    return np.hstack([np.empty((len(table), 0)), *(as_terms(table[name]) for name in names)])


def _is_whole(expression: Expression) -> bool:
    return bool((expression.assay == "rnaseq").any())


def _linear(expression: Expression) -> pd.DataFrame:
    """The genes that may be candidates."""
    # The universe makes the candidates the same with or without a file's non-coding rows.
    names = universe() if _is_whole(expression) else expression.genes.unique().sort_values()
    return expression.to_frame(list(names), scale="linear")


def partly_measured(cohort: Cohort) -> list[Note]:
    gaps = _linear(expression_of(cohort)).isna()
    genes = gaps.columns[gaps.any() & ~gaps.all()]
    message = f"genes that some patients lack are no candidates: {listing(genes)}"
    return [Note("dropped", "ies", message)] if len(genes) else []


def _candidates(expression: Expression, scale: str | None) -> pd.DataFrame:
    """The candidate genes, as a model's `gene` step reads them."""
    frame, whole = _linear(expression), _is_whole(expression)
    linear = frame.to_numpy()

    def scaled(values: Floats) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):
            return log_scale(values, expression) if scale == "log" else values

    def usable(genes: slice) -> Flags:
        expressed = (linear[:, genes] >= _EXPRESSED_TPM).mean(axis=0) >= _EXPRESSED_SHARE
        values = scaled(linear[:, genes])
        known = np.isfinite(values).all(axis=0)
        values = np.where(known, values, 0)
        squares = np.square(values - values.mean(axis=0))
        spread_out = squares.max(axis=0) <= _ONE_PATIENT * squares.sum(axis=0)
        return (expressed | (not whole)) & (values != values[0]).any(axis=0) & spread_out

    kept = np.concatenate(map_blocks(usable, *linear.T.shape))
    by_gene = linear.T[kept]
    map_blocks(lambda genes: np.copyto(by_gene[genes], scaled(by_gene[genes])), *by_gene.shape)
    return pd.DataFrame(by_gene.T, frame.index, frame.columns[kept].rename("gene"), copy=False)


def lay_out(used: TrainingSet, options: Options) -> Design:
    """Cohorts and assays are strata, so that a batch effect cannot pass for a gene's."""
    table = used.table
    time, event = (table[name].to_numpy(dtype=float) for name in OUTCOMES[str(options.outcome)])
    return Design(
        _candidates(expression_of(used.cohort), options.scale),
        _terms(table, tuple(options.adjust or ())),
        RiskSets(time, event == 1, strata_of(table, ["cohort", "assay"])),
    )
