"""Rebuild the catalogue's ilsps, ilsps_mhc and ilsps_metabolism.

    python tools/build_ilsps.py

The authors publish their patients' features, but not all of how they were computed. So the MHC
weights, three metabolic pathways and the T-cell set are fitted to those features, in the patients
whose expression is public. No patient's outcome enters.
"""

from collections.abc import Collection
from functools import cache

import numpy as np
import pandas as pd
from freeze_catalogue import public_reference, rounded

from unbrake import datasets
from unbrake.cohort import Cohort
from unbrake.cohort.genes import universe
from unbrake.datasets import ilsps as public
from unbrake.datasets.registry import GENOME_WIDE
from unbrake.models import Model, catalogue
from unbrake.models.format import Applies
from unbrake.models.registry import FOLDER
from unbrake.models.scoring import freeze
from unbrake.training.ilsps import assembly, results
from unbrake.training.ilsps.expression import metabolic_sets, ridge, set_scores
from unbrake.training.ilsps.process import Process

STUDIES = {
    "liu": "Liu 2019",
    "riaz": "Riaz 2017",
    "van_allen": "Van Allen 2015",
    "hugo": "Hugo 2016",
}
NAMED = ("Valine, leucine and isoleucine degradation", "Tryptophan metabolism")
PATHWAYS = 5
RECONSTRUCTED = (
    "A reconstruction: {} fitted to the authors' feature values in liu, riaz, van_allen and hugo, "
    "without their outcomes."
)


@cache
def matched(name: str) -> tuple[Cohort, pd.DataFrame]:
    """A public cohort's patients that the authors scored, and their rows of the authors' table."""
    cohort, table = datasets.load(name), public.patients()
    if name == "imvigor210":
        theirs = table[table["cohort"] == "Mariathasan 2018"]
        theirs = theirs.set_index("P" + theirs["patient"])
    else:
        theirs = table[table["cohort"] == STUDIES[name]].set_index("patient")
    usable = (cohort.assay == "rnaseq") & (cohort.timepoint == "pre")
    shared = theirs.index.intersection(cohort.samples.index[usable])
    return cohort.subset(shared), theirs.loc[shared]


def best_sets(
    names: Collection[str], feature: str, sets: dict, size: int, start: Collection[str] = ()
) -> dict:
    """Add sets one at a time, so that their sum follows the authors' feature within cohorts."""
    pairs = [(set_scores(matched(n)[0], sets), matched(n)[1][feature]) for n in names]
    chosen = list(start)
    while len(chosen) < size:
        fits = [
            scores.add(scores[chosen].sum(axis=1), axis=0).drop(columns=chosen).corrwith(theirs)
            for scores, theirs in pairs
        ]
        chosen.append(pd.concat(fits, axis=1).mean(axis=1, skipna=False).idxmax())
    return {name: sets[name] for name in chosen}


def reconstruct(names: Collection[str]) -> dict:
    """The recipes of the four features, from these cohorts alone."""
    genes, logs, targets, counts = catalogue()[assembly.MHC_GENES].genes, [], [], []
    for cohort, theirs in map(matched, names):
        own = np.log2(cohort.expression.to_frame(genes, scale="linear") + 1).dropna()
        target = theirs.loc[own.index, "mhc_score"]
        logs.append(own)
        targets.append((target - target.mean()) / target.std())
        counts.append(cohort.samples.reindex(columns=["mutations", "neoantigens"]))
    weights, _ = ridge(pd.concat(own - own.mean() for own in logs), pd.concat(targets))
    line = np.polyfit(*np.log10(pd.concat(counts).dropna() + 1).to_numpy().T, 1)
    cells = {
        name: [gene for gene in model.genes if gene in universe()]
        for name, model in catalogue().items()
        if name.startswith("bindea_")
    }
    cells = {name: genes for name, genes in cells.items() if genes}
    pathways = best_sets(names, "metabolism_score", metabolic_sets(), PATHWAYS, NAMED)
    return {
        "log_neoantigens": assembly.neoantigen_recipe(*line.round(4)),
        "cd8_score": assembly.pathway_recipe("cd8_score", best_sets(names, "cd8_score", cells, 1)),
        "metabolism_score": assembly.pathway_recipe("metabolism_score", pathways),
        "mhc_score": assembly.mhc_recipe(weights.round(5), 0.0, pd.concat(logs)),
    }


def frozen(model: Model, reference: Cohort) -> Model:
    described = f"{len(reference)} pre-treatment tumours of {len(GENOME_WIDE)} public cohorts"
    return rounded(freeze(model, reference)).model_copy(update={"reference": described})


def ilsps(recipes: dict, reference: Cohort) -> Model:
    types = public.types()
    process = Process.fit(types.features[list(public.FEATURES)], types.outcome, public.WIDTH)
    model = assembly.assemble(
        "ilsps",
        process,
        recipes,
        results=tuple(results(process.agreement())),
        caveats=(
            RECONSTRUCTED.format("the three expression features were"),
            "Gaps are imputed without the outcome. The authors impute with it.",
            "It was fitted to the medians of cancer types, not to patients.",
        ),
    )
    return frozen(model, reference)


def feature_model(name: str, steps: tuple, **fields: object) -> Model:
    return Model(
        name=name,
        citation="Zhao et al., Cell Rep Methods 2023",
        direction="response",
        steps=steps,
        outputs={"score": steps[-1].name},
        **fields,
    )


if __name__ == "__main__":
    recipes, reference = reconstruct(STUDIES), public_reference()
    pathways = recipes["metabolism_score"][0].sets
    models = [
        ilsps(recipes, reference),
        feature_model(
            "ilsps_mhc",
            recipes["mhc_score"],
            title="The MHC score of iLSPS",
            formula="A weighted sum of log2(x + 1) of 14 MHC genes.",
            scale="about one SD of patients a unit",
            applies=Applies(assays=("rnaseq",)),
            caveats=(RECONSTRUCTED.format("its weights were"),),
        ),
        feature_model(
            "ilsps_metabolism",
            recipes["metabolism_score"],
            title="The metabolism score of iLSPS",
            formula=f"The sum of the ssGSEA scores of five KEGG pathways: {'; '.join(pathways)}.",
            scale="a sum of ssGSEA scores",
            applies=Applies(assays=("rnaseq", "microarray")),
            caveats=(RECONSTRUCTED.format("the paper names two pathways, and three were"),),
        ),
    ]
    models[1] = frozen(models[1], reference)
    for model in models:
        model.save(FOLDER / f"{model.name}.json")
        print(f"{model.name}: {model.formula}")
