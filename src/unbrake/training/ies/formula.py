"""The selected genes as a model file."""

import numpy as np
import pandas as pd

from unbrake.errors import count
from unbrake.models import Model, catalogue
from unbrake.models.format import Cutoff
from unbrake.models.inputs import Scale
from unbrake.models.scoring import score_models
from unbrake.models.steps import Gene, Linear, Standardize
from unbrake.training.ies.options import Options
from unbrake.training.patients import TrainingSet

_UNITS = {"linear": "linear expression", "log": "log2(expression + 1)"}
_CAVEAT = "The weights and the cut-off belong to the training cohort's assay and normalisation."


def _in_words(coefficients: pd.Series, constant: float, values: str) -> str:
    terms = (
        f"{'−' if weight < 0 else '+'} {abs(weight):.3g} × {gene}"
        for gene, weight in coefficients.items()
    )
    start = f"{constant:z.3f}".replace("-", "−")
    return f"Risk = {start} {' '.join(terms)}, on {values}."


def risk_model(
    name: str, coefficients: pd.Series, genes: pd.DataFrame, used: TrainingSet, options: Options
) -> Model:
    """The Cox predictor, which is 0 for the training cohort's mean, with its median as cut-off.

    The genes are centred first, so that one which a sample lacks does not shift its score.
    """
    values, assays = genes[coefficients.index], used.assays
    mean, spread = values.mean(), values.std()
    published = catalogue()["ies"]
    scale: Scale = "log" if options.scale == "log" else "linear"
    unit = "z-scores" if "zscore" in assays else _UNITS[scale]
    allowed = assays if "zscore" in assays else published.applies.assays
    model = Model(
        name=name,
        title=f"IES-style risk score of {count(len(coefficients), 'gene')}",
        formula=_in_words(coefficients, -float(mean @ coefficients), unit),
        citation=f"The method of {published.citation}",
        direction="resistance",
        scale="log relative hazard",
        applies=used.applies(assays=allowed, endpoint=options.outcome),
        caveats=(_CAVEAT,),
        steps=(
            Gene(name="genes", genes=tuple(coefficients.index), scale=scale),
            Standardize(
                name="z", inputs=("genes",), statistic="z", centre=tuple(mean), scale=tuple(spread)
            ),
            Linear(
                name="score", inputs=("z",), weights=tuple(coefficients * spread), min_coverage=0.8
            ),
        ),
        outputs={"score": "score"},
    )
    median = float(np.median(score_models(used.cohort, [model]).table[name]))
    cutoffs = (Cutoff(value=median, assay=assay, source="the training median") for assay in assays)
    return model.model_copy(update={"cutoffs": tuple(cutoffs)})
