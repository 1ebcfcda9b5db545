"""Turn a fitted process into a model that scores one patient.

Patients vary far more than the medians of cancer types do. So each is placed among reference
patients, and the process reads that z-score as it would a type's z-score among the types.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from unbrake.cohort import Cohort
from unbrake.datasets.ilsps import FEATURES
from unbrake.errors import listing
from unbrake.models import Model, catalogue, steps
from unbrake.models.evaluator import Evaluator
from unbrake.models.format import Applies, Flag
from unbrake.models.reasons import inapplicable
from unbrake.models.scoring import freeze
from unbrake.models.steps import Step
from unbrake.training.ilsps.process import Process, spread

NEOANTIGENS = FEATURES[0]
MHC_GENES = "ilsps_mhc_genes"
_FEWEST_REFERENCES = 10

# The steps that compute a feature. Their names begin with its name, and the last is its value.
Recipes = Mapping[str, tuple[Step, ...]]


def shipped_recipes() -> dict[str, tuple[Step, ...]]:
    shipped = catalogue()["ilsps"].steps
    return {name: tuple(s for s in shipped if s.name.startswith(f"{name}/")) for name in FEATURES}


def mhc_recipe(weights: pd.Series, intercept: float, donors: pd.DataFrame) -> tuple[Step, ...]:
    """The weights have both signs, so a missing gene is imputed, not made up for by the others."""
    genes = steps.Gene(name="mhc_score/genes", genes=tuple(weights.index))
    rows = tuple(donors.itertuples(index=False, name=None))
    filled = steps.Impute(
        name="mhc_score/filled", inputs=(genes.name,), reference=rows, min_coverage=0.8
    )
    return genes, filled, _sum("mhc_score/ridge", [filled.name], weights, intercept)


def pathway_recipe(feature: str, sets: Mapping[str, Sequence[str]]) -> tuple[Step, ...]:
    scores = steps.Enrichment(name=f"{feature}/sets", sets={n: tuple(sets[n]) for n in sets})
    return scores, _sum(f"{feature}/sum", [scores.name], np.ones(len(sets)))


def neoantigen_recipe(slope: float, intercept: float) -> tuple[Step, ...]:
    """log10(count + 1), or else a line in log10(mutations + 1)."""
    made: list[Step] = [steps.Column(name=f"{NEOANTIGENS}/given", column=NEOANTIGENS)]
    for column, rise, start in (("neoantigens", 1.0, 0.0), ("mutations", slope, intercept)):
        name = f"{NEOANTIGENS}/{column}"
        made += [
            steps.Column(name=name, column=column),
            steps.Transform(name=f"{name} log", inputs=(name,), function="log", offset=1),
            _sum(f"{name} log10", [f"{name} log"], [rise / np.log(10)], start),
        ]
    given, counted, estimated = (
        f"{NEOANTIGENS}/{name}" for name in ("given", "neoantigens log10", "mutations log10")
    )
    known = steps.Fallback(name=f"{NEOANTIGENS}/known", inputs=(given, counted))
    value = steps.Fallback(name=f"{NEOANTIGENS}/value", inputs=(known.name, estimated))
    return (*made, known, value)


def _sum(name: str, inputs: Sequence[str], weights: Any, intercept: float = 0.0) -> Step:
    return steps.Linear(
        name=name, inputs=tuple(inputs), weights=tuple(weights), intercept=intercept
    )


def _feature_steps(names: Sequence[str], recipes: Recipes, genomic: list[str]) -> list[Step]:
    """Each feature ends as the step `feature NAME`. Those of expression all come from one place."""
    made = [step for name in names for step in recipes.get(name, ())]
    if genomic:
        given = [steps.Column(name=f"given {name}", column=name) for name in genomic]
        made += [
            *given,
            steps.Transform(name="ready-made", inputs=tuple(step.name for step in given)),
            steps.Transform(name="computed", inputs=tuple(recipes[n][-1].name for n in genomic)),
            steps.Fallback(name="expression", inputs=("ready-made", "computed")),
        ]
    for name in names:
        if name in genomic:
            made.append(_sum(f"feature {name}", ["expression"], np.isin(genomic, name) * 1.0))
        elif name in recipes:
            made.append(steps.Transform(name=f"feature {name}", inputs=(recipes[name][-1].name,)))
        else:
            made.append(steps.Column(name=f"feature {name}", column=name))
    return made


def _flags(columns: Sequence[str], genomic: Sequence[str]) -> tuple[Flag, ...]:
    gaps = f"lacks some of {listing(columns, 3)}, so the most similar reference rows stand in"
    if list(columns) == [NEOANTIGENS]:
        gaps = (
            "has no neoantigen count, so that is estimated from the mutation count, or else from "
            "the most similar reference patients"
        )
    far = "a feature is over 3 SD from the reference, where the score falls back towards the mean"
    absurd = (
        "a feature is over 20 SD from the reference, so it is on another scale. Score such "
        f"{'ready-made ' if genomic else ''}features with --within-cohort, a cohort at a time"
    )
    return (
        Flag(name="outlier", step="distance", above=3, message=far),
        Flag(name="imputed", step="gaps", above=0, kind="partial", message=gaps),
        Flag(name="off_scale", step="distance", above=20, kind="not_computed", message=absurd),
    )


def assemble(name: str, process: Process, recipes: Recipes, **fields: Any) -> Model:
    """The model, with the cancer types as its reference. A feature without a recipe is a column."""
    names, table = list(process.features), process.features
    genomic = [n for n in names if n in recipes and n != NEOANTIGENS]
    values = tuple(f"feature {n}" for n in names)
    stated = tuple(
        f"{n}/known" if n == NEOANTIGENS and n in recipes else f"feature {n}" for n in names
    )
    kernel: dict[str, Any] = {
        "inputs": ("z",),
        "gamma": process.width,
        "support": process.support.tolist(),
    }
    z: dict[str, Any] = {"statistic": "z", "centre": (0,) * len(names), "scale": (1,) * len(names)}
    on_table: dict[str, Any] = z | {"centre": tuple(table.mean()), "scale": tuple(spread(table))}
    made = [
        *_feature_steps(names, recipes, genomic),
        steps.Standardize(name="placed", inputs=values, **on_table),
        steps.Impute(name="filled", inputs=("placed",), reference=kernel["support"]),
        steps.Standardize(name="z", inputs=("filled",), **z),
        steps.Kernel(
            name="score",
            weights=tuple(100 * process.weights),
            intercept=100 * process.outcome.mean(),
            **kernel,
        ),
        steps.KernelSd(name="sd", scale=100 * process.outcome.std(), **kernel),
        steps.Summary(name="distance", inputs=("placed",), statistic="largest"),
        steps.Summary(name="gaps", inputs=stated, statistic="missing"),
    ]
    flags = _flags([n for n in names if n not in genomic], genomic)
    outputs = {"score": "score", "sd": "sd"}
    taken = {*outputs, *(flag.name for flag in flags)}
    described: dict[str, Any] = {
        "title": "Long-term survival score (iLSPS)",
        "formula": f"A Gaussian process of width {process.width:.3g} on {listing(names, 10)}, "
        f"fitted to the survival under ICB of {len(table)} cancer types.",
        "citation": "Zhao et al., Cell Rep Methods 2023",
        "scale": "like a survival rate in percent, but not a probability",
        "applies": Applies(timepoints=("pre",), assays=("rnaseq",), endpoint="os"),
    }
    return Model(
        name=name,
        direction="response",
        ready_made=tuple(genomic),
        flags=flags,
        steps=tuple(made),
        outputs=outputs | {n: f"feature {n}" for n in names if n not in taken},
        **described | fields,
    )


def measure_features(model: Model, names: Sequence[str], cohort: Cohort) -> pd.DataFrame:
    """The features of the pre-treatment samples, before any imputation."""
    evaluator = Evaluator(cohort, [model])
    found = evaluator.values(model)
    values = pd.DataFrame({n: found[f"feature {n}"][:, 0] for n in names}, cohort.samples.index)
    values.loc[~inapplicable(model, evaluator.inputs).open, list(model.ready_made)] = np.nan
    return values[cohort.timepoint == "pre"]


def _updated(model: Model, changes: Mapping[str, Mapping[str, Any]], **fields: Any) -> Model:
    made = tuple(step.model_copy(update=changes.get(step.name)) for step in model.steps)
    return model.model_copy(update={"steps": made, **fields})


def with_reference(
    model: Model, names: Sequence[str], recipes: Recipes, tumours: Cohort | None
) -> Model:
    """Place each feature among the tumours, or else the public patients, or else the types."""
    shipped = catalogue()["ilsps"]
    public: dict[str, Any] = {step.name: step for step in shipped.steps}
    unchanged = [n for n in names if n in FEATURES and recipes.get(n) == shipped_recipes()[n]]
    measured = pd.DataFrame() if tumours is None else measure_features(model, names, tumours)
    own = [n for n in measured if measured[n].nunique() >= _FEWEST_REFERENCES]
    ours = f"the {len(measured):,} samples given in training"
    if tumours is not None and len(own) == len(names):
        return freeze(model, tumours).model_copy(update={"reference": ours})

    placed: Any = model.step("placed")
    rows = {n: pair for n, *pair in zip(names, placed.centre, placed.scale, strict=True)}
    for name in unchanged:
        at = FEATURES.index(name)
        rows[name] = [public["placed"].centre[at], public["placed"].scale[at]]
    rows |= {name: [measured[name].mean(), measured[name].std()] for name in own}
    centre, scale = (tuple(map(float, side)) for side in zip(*rows.values(), strict=True))
    changes: dict[str, dict[str, Any]] = {"placed": {"centre": centre, "scale": scale}}
    if not own and len(unchanged) == len(names):
        places = [FEATURES.index(name) for name in names]
        donors = np.array(public["filled"].reference)[:, places]
        changes["filled"] = {"reference": tuple(map(tuple, donors.tolist()))}
        changes["z"] = {
            field: tuple(getattr(public["z"], field)[at] for at in places)
            for field in ("centre", "scale")
        }
        return _updated(model, changes, reference=shipped.reference)

    by_types = [name for name in names if name not in own + unchanged]
    sources = {
        ours: own,
        str(shipped.reference): [name for name in unchanged if name not in own],
        "the cancer types": by_types,
    }
    reference = "; ".join(f"{text} for {listing(n)}" for text, n in sources.items() if n)
    caveat = (
        f"No patients were given with {listing(by_types)}. Patients vary more than cancer types, "
        "so many will be flagged and score near the mean. Give --samples with these columns in "
        "training, or score with --within-cohort."
    )
    caveats = (*model.caveats, caveat) if by_types else model.caveats
    return _updated(model, changes, reference=reference, caveats=caveats)
