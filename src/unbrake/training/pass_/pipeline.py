"""One fit of PASS: genes, then pathways, then their scores, then the regression."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from unbrake.cohort import Cohort
from unbrake.cohort.genes import universe
from unbrake.errors import InputError, count, listing
from unbrake.features.differential import Comparison, compare_groups, ranking
from unbrake.features.expression import GeneSet
from unbrake.models import Model
from unbrake.models.steps import Enrichment, Linear, Link, Standardize, Step
from unbrake.notes import Note
from unbrake.stats.estimates import false_discovery
from unbrake.stats.gsea import preranked_gsea
from unbrake.stats.ssgsea import spread
from unbrake.training.conclusion import NothingSurvives
from unbrake.training.measuring import enrichment_table
from unbrake.training.pass_.options import Options
from unbrake.training.pass_.patients import ASSAYS, over_time
from unbrake.training.pass_.regression import Regression, regress
from unbrake.training.patients import TrainingSet
from unbrake.training.plan import Plan

Sets = Mapping[str, Sequence[str]]

# Leading edges hold genes that most tumours never express, and that many matrices leave out.
_MIN_COVERAGE = 0.7
_NEAR_FLOOR = 10
_MOST_PERMUTATIONS = 250_000


class Fit(NamedTuple):
    """`scores` are the candidates', by sample, over their common range."""

    model: Model
    comparison: Comparison
    contrasted: pd.Series
    enrichment: pd.DataFrame
    edges: dict[str, GeneSet]
    scores: pd.DataFrame
    regression: Regression
    log: tuple[Note, ...]


def _enrichment(edges: Mapping[str, GeneSet]) -> Enrichment:
    return Enrichment(name="pathways", sets=dict(edges), min_coverage=_MIN_COVERAGE)


def pass_steps(
    edges: Mapping[str, GeneSet], weights: Sequence[float], intercept: float, scale: float = 1.0
) -> tuple[Step, ...]:
    """The pathways of weight zero stay, since the range is taken over all the candidates."""
    centres, scales = (0.0,) * len(edges), (scale,) * len(edges)
    return (
        _enrichment(edges),
        Standardize(
            name="scaled", inputs=("pathways",), statistic="range", centre=centres, scale=scales
        ),
        Linear(name="log odds", inputs=("scaled",), weights=tuple(weights), intercept=intercept),
        Link(name="score", inputs=("log odds",)),
    )


def _gsea(ranked: pd.Series, sets: Sets, options: Options, seed: int) -> pd.DataFrame:
    return preranked_gsea(
        ranked,
        sets,
        min_size=options.min_size,
        max_size=options.max_size,
        permutations=options.permutations,
        leading_edge="early_fgsea",
        seed=seed,
    )


def _raised(enrichment: pd.DataFrame, options: Options) -> pd.Series:
    return (enrichment["es"] > 0) & (enrichment["q"] < options.fdr)


def _ranked_in_others(cohort: Cohort, groups: pd.Series) -> pd.Series:
    try:
        return ranking(compare_groups(cohort, groups).table)
    except InputError as error:
        raise InputError(f"--contrast time compares the non-responders too. {error}") from error


def _enriched(ranked: pd.Series, sets: Sets, options: Options, seed: int) -> pd.DataFrame:
    """GSEA, with more permutations for the sets that may fail only for lack of them.

    The lowest p of 10,000 permutations gives one pathway among a thousand a q of 0.2.
    """
    table = _gsea(ranked, sets, options, seed)
    raised, passed = table["es"] > 0, table["q"] < options.fdr
    unresolved = table.index[raised & ~passed & (table["p"] * options.permutations < _NEAR_FLOOR)]
    enough = int(min(_NEAR_FLOOR * len(table) / options.fdr, _MOST_PERMUTATIONS))
    if len(unresolved) and (raised & passed).sum() < options.top and enough > options.permutations:
        again = {name: sets[name] for name in unresolved}
        table.update(_gsea(ranked, again, replace(options, permutations=enough), seed)["p"])
        table["q"] = false_discovery(table["p"].to_numpy())
    return table


def _candidates(
    enrichment: pd.DataFrame, used: TrainingSet, options: Options
) -> tuple[dict[str, GeneSet], pd.DataFrame, list[Note]]:
    """The leading edges of the best pathways that every sample has a score for, and the scores."""
    passed = enrichment[_raised(enrichment, options)]
    if passed.empty:
        raised = enrichment["q"][enrichment["es"] > 0]
        raise NothingSurvives(
            f"No pathway survives, so no model is written: of {len(enrichment):,} gene sets, "
            f"none is raised at an FDR below {options.fdr:g}"
            + (f" (the lowest is {raised.min():.2g})." if len(raised) else ".")
        )
    if "also_in_non_responders" in passed:
        passed = passed[~passed["also_in_non_responders"]]
        if passed.empty:
            raise NothingSurvives(
                "No pathway survives, so no model is written: all that treatment raises in "
                "responders, it raises in non-responders too."
            )
    coding = passed["leading_edge"].map(lambda edge: tuple(g for g in edge if g in universe()))
    edges = {name: genes for name, genes in coding.items() if genes}
    scores = enrichment_table(used.cohort, _enrichment(edges)) if edges else pd.DataFrame()
    scores = scores.dropna(axis=1).iloc[:, : options.top].rename_axis(columns="pathway")
    lack = "too few coding genes of their leading edges are measured in every sample"
    if scores.empty:
        raise NothingSurvives(f"No enriched pathway can be scored, so no model is written: {lack}.")
    skipped = passed.loc[: scores.columns[-1]].index.difference(scores.columns)
    note = Note("dropped", "pathways", f"{listing(skipped)} cannot be scored: {lack}")
    return {name: edges[name] for name in scores}, scores, [note] if len(skipped) else []


def _model(used: TrainingSet, plan: Plan, options: Options, steps: tuple[Step, ...]) -> Model:
    return Model(
        name=plan.name,
        title=f"Pathway signature, derived as {options.variant(used.timepoint)} was",
        citation="The method of Du et al., Nat Commun 2021",
        direction="response",
        scale="0 to 1, not a probability",
        applies=used.applies(assays=ASSAYS),
        reference=f"the {len(used.table):,} training samples",
        steps=steps,
        outputs={"score": "score"},
    )


def _judged(regression: Regression, options: Options) -> list[Note]:
    """Refuse a regression that keeps nothing, and warn of one that is near chance."""
    if not regression.weights.any():
        why = (
            f"--penalty must be below {regression.path.any(axis=1).idxmax():.3g}"
            if options.penalty
            else "across folds they do no better than chance"
        )
        raise NothingSurvives(
            f"No pathway survives, so no model is written: the elastic net keeps none of the "
            f"{count(len(regression.weights), 'candidate')}; {why}."
        )
    best = regression.tuning.loc[regression.tuning["mean"].idxmax()]
    if best["mean"] - best["standard_error"] <= 0.5:
        message = (
            f"their best AUC across folds, {best['mean']:.2f}, is within a standard error of chance"
        )
        return [Note("caution", "pathways", message)]
    return []


def fit(cohort: Cohort, used: TrainingSet, sets: Sets, plan: Plan, options: Options) -> Fit:
    """Only the contrast of time points reads samples of `cohort` beyond those of `used`."""
    timed = options.contrast == "time"
    groups = over_time(cohort, used, plan, 1) if timed else used.table["response"]
    comparison = compare_groups(cohort, groups)
    enrichment = _enriched(ranking(comparison.table), sets, options, plan.seed)
    if timed:
        others = over_time(cohort, used, plan, 0)
        in_others = _enriched(_ranked_in_others(cohort, others), sets, options, plan.seed)
        shared = in_others.index[_raised(in_others, options)]
        enrichment["also_in_non_responders"] = enrichment.index.isin(shared)
        groups = pd.concat([groups, others])
    edges, scores, notes = _candidates(enrichment, used, options)
    scale = float(np.nan_to_num(spread(scores.to_numpy()), nan=1.0))
    regression = regress(
        scores / scale,
        used.responded,
        alpha=options.alpha_at(used.timepoint),
        tau=options.tau_at(used.timepoint),
        weighted=options.weighted,
        penalty=options.penalty,
        seed=plan.seed,
    )
    notes += _judged(regression, options)
    intercept = regression.intercept + regression.offset
    steps = pass_steps(edges, regression.weights.tolist(), intercept, scale)
    model, log = _model(used, plan, options, steps), (*comparison.log, *notes)
    return Fit(model, comparison, groups, enrichment, edges, scores / scale, regression, log)
