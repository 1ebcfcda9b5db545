"""MIAS (Wu et al. 2022): a signature from the network and from expression, and its variants."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import pandas as pd

from unbrake.cohort import Cohort
from unbrake.cohort.patients import OUTCOME_COLUMNS
from unbrake.errors import InputError, listing
from unbrake.evaluation.provenance import recognised_sources
from unbrake.evaluation.treatment import is_control
from unbrake.models import catalogue
from unbrake.models.scoring import score_models
from unbrake.network.tumours import without_normals
from unbrake.notes import Note
from unbrake.training.conclusion import Training, conclude
from unbrake.training.mias.options import ABLATIONS, COMBINATIONS, VARIANTS, Options
from unbrake.training.mias.recipe import Recipe, prepare
from unbrake.training.patients import expression_of
from unbrake.training.plan import Plan

__all__ = ["Options", "train"]

_FEWEST_IN_CLASS = 4  # two in each of two folds


def _with_icb_outcomes(cohort: Cohort) -> tuple[Cohort, list[Note]]:
    """The tumours. A patient who had no ICB lends expression to the signature, but no outcome."""
    tumours, notes = without_normals(cohort.samples.index, "tumours")
    cohort = cohort.subset(tumours)
    if (control := is_control(cohort.column("arm"))).any():
        kept = {n: cohort.samples[n].mask(control) for n in OUTCOME_COLUMNS if n in cohort.samples}
        cohort = replace(cohort, samples=cohort.samples.assign(**kept))
        message = "the outcomes of patients who had no ICB are not used"
        notes.append(Note("dropped", "training", message, tuple(cohort.samples.index[control])))
    return cohort, notes


def _can_be_validated(table: pd.DataFrame) -> bool:
    classes = min((table["response"] == side).sum() for side in (0, 1))
    events = max((table[f"{kind}_event"] == 1).sum() for kind in ("os", "pfs"))
    return classes >= _FEWEST_IN_CLASS or events >= 3 * _FEWEST_IN_CLASS


def _comparison(trained: Mapping[str, Training], labels: pd.Series) -> pd.DataFrame:
    """Each variant's figures in cross-validation, with the paper's accuracy for the SVM."""
    parts = {}
    for variant, training in trained.items():
        if (validation := training.validation) is not None:
            parts[variant] = table = validation.table[["n", "value", "low", "high"]].copy()
            if variant == "svm":
                scores = validation.scores.loc[labels.dropna().index].dropna()
                right = (scores >= 0).eq(labels[scores.index] == 1, axis=0).mean(axis=None)
                table.loc["accuracy", ["n", "value"]] = len(scores), right
    return pd.concat(parts, names=["variant"]).astype({"n": int}).reset_index()


def _gene_tables(recipe: Recipe) -> dict[str, pd.DataFrame]:
    ranked, variant = recipe.ranked(recipe.used.table.index), recipe.options.variant
    genes = recipe.genes(ranked, variant if variant in ABLATIONS else "signature")
    published = genes.isin(catalogue()["mias"].genes)
    return {"signature": ranked.loc[genes].assign(published=published), "genes": ranked}


def _each_variant(
    recipe: Recipe, cohort: Cohort, plan: Plan, notes: list[Note]
) -> tuple[dict[str, Training], list[Note]]:
    """The variants that can be trained, and why the others cannot. The chosen one must."""
    chosen, missed = recipe.options.variant, []

    @contextmanager
    def attempt(variant: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if variant == chosen:
                raise
            missed.append(Note("not_computed", variant, str(error).rstrip(".")))

    models, trained = {}, {}
    for variant in VARIANTS if recipe.given is None else COMBINATIONS:
        name = plan.name if variant == chosen else f"{plan.name}_{variant}".replace("-", "_")
        with attempt(variant):
            models[variant] = recipe.fit(variant, name, cohort)
    scores = score_models(cohort, list(models.values()))  # together, to rank each sample once
    for variant, model in models.items():
        with attempt(variant):
            fit = partial(recipe.fit, variant, model.name)
            found = conclude(model, recipe.used, cohort, plan, fit, log=notes, scores=scores)
            trained[variant] = replace(found, saw_outcomes=variant == "svm")
    return trained, missed


def train(cohort: Cohort, plan: Plan, options: Options) -> Training:
    """Derive the signature and each variant that the cohort allows, and cross-validate them."""
    expression_of(cohort)  # the first thing to ask for
    cohort, notes = _with_icb_outcomes(cohort)
    recipe = prepare(cohort, plan, options)
    used = recipe.used
    if plan.folds and not _can_be_validated(used.table):
        plan = replace(plan, folds=0)
        message = "too few patients have outcomes. Test the model with `unbrake evaluate`"
        notes.append(Note("not_computed", "cross_validation", message))
    public = set(recognised_sources(used.cohort))
    if seen := sorted(public.intersection(catalogue()["impres"].training_cohorts)):
        message = f"may have been fitted to {listing(seen)}, which flatters its combinations here"
        notes.append(Note("caution", "impres", message))

    trained, missed = _each_variant(recipe, cohort, plan, notes)
    tables = _gene_tables(recipe) if recipe.given is None else {}
    if plan.folds:
        tables["comparison"] = _comparison(trained, used.table["response"])
    chosen = trained.pop(options.variant)
    others = {variant: training.model for variant, training in trained.items()}
    return replace(chosen, tables=tables, variants=others, log=(*chosen.log, *missed))
