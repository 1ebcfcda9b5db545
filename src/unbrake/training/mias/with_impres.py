"""The two ways in which Wu et al. 2022 join a MIAS signature to IMPRES."""

from typing import Any

import pandas as pd

from unbrake.cohort import Cohort
from unbrake.errors import InputError, count
from unbrake.evaluation.patients import FEWEST_IN_CLASS
from unbrake.models import Model, catalogue
from unbrake.models.embedding import embedded, enclosing, inherited
from unbrake.models.format import Cutoff
from unbrake.models.scoring import score_models
from unbrake.models.steps import Kernel, Linear, Quantile, Standardize, Step, Transform
from unbrake.training.patients import TrainingSet, check_classes

_PARTS = ("signature", "impres")
_GAMMA = 1 / len(_PARTS)
_PREDICTOR = "The support-vector predictor"


def _parts(signature: Model) -> list[Model]:
    if signature.direction != "response":
        raise InputError(f"A higher {signature.name} does not predict response, as MIAS does.")
    return [signature.model_copy(update={"name": _PARTS[0]}), catalogue()["impres"]]


def _features(signature: Model, cohort: Cohort) -> pd.DataFrame:
    """Both scores, of the samples that have both."""
    scores = score_models(cohort, _parts(signature))
    if len(table := scores.table.dropna()) < 2 * FEWEST_IN_CLASS:
        reasons = scores.reasons.astype(object).stack(future_stack=True).dropna()
        cause = f" ({reasons.mode().iloc[0]})" if len(reasons) else ""
        raise InputError(f"Only {count(len(table), 'patient')} have both MIAS and IMPRES{cause}.")
    return table


def _joined(signature: Model, steps: list[Step], limits: dict[str, Any], **fields: Any) -> Model:
    parts, published = _parts(signature), catalogue()["mias"]
    taken = inherited(*parts)
    taken["applies"] = taken["applies"].model_copy(update=limits)
    taken["caveats"] = (*signature.caveats, f"It embeds IMPRES. {parts[1].caveats[0]}")
    return enclosing(
        citation=f"Trained by the method of {published.citation}",
        doi=published.doi,
        direction="response",
        steps=(*(step for part in parts for step in embedded(part)), *steps),
        outputs={"score": "score"} | {name: name for name in _PARTS},
        **taken | fields,
    )


def rank_product(name: str, signature: Model, cohort: Cohort) -> Model:
    """The geometric mean of the two ranks, each among the training patients, as a share of them."""
    table = _features(signature, cohort)
    steps: list[Step] = []
    for part, values in table.items():
        place = Quantile(name=f"{part} place", inputs=(part,), reference=((0, 1),))
        # The best of n patients has the share 1 / n, and the worst has 1.
        weights = (1 / len(table) - 1,)
        share = Linear(name=f"{part} rank", inputs=(place.name,), weights=weights, intercept=1)
        steps += [place.refit(values.to_numpy()[:, None]), share]
    steps += [
        Transform(name="logs", inputs=tuple(f"{part} rank" for part in _PARTS), function="log"),
        Linear(name="mean", inputs=("logs",)),
        Transform(name="product", inputs=("mean",), function="exp"),
        Linear(name="score", inputs=("product",), weights=(-1,), intercept=1),
    ]
    return _joined(
        signature,
        steps,
        {},
        name=name,
        title="Rank product of MIAS and IMPRES",
        formula="1 − the geometric mean of the ranks of MIAS and of IMPRES among the reference.",
        scale="0 to 1",
        reference=count(len(table), "training patient"),
    )


def support_vectors(name: str, signature: Model, cohort: Cohort, used: TrainingSet) -> Model:
    """A radial support-vector classifier of response on the two z-scores, with a cost of 1."""
    from sklearn.svm import SVC

    labels = used.table["response"].dropna()
    check_classes(labels, 2, _PREDICTOR)
    table = _features(signature, cohort.subset(labels.index))
    check_classes(labels[table.index], 2, _PREDICTOR)
    scaling = Standardize(name="z", inputs=_PARTS, statistic="z", centre=(0, 0), scale=(1, 1))
    scaling = scaling.refit(table.to_numpy())
    # With equal weights it mostly calls everyone a non-responder, and its score is then noise.
    machine = SVC(gamma=_GAMMA, class_weight="balanced", tol=1e-6)
    machine.fit(scaling.apply(table.to_numpy()), labels[table.index].to_numpy() == 1)
    kernel = Kernel(
        name="score",
        inputs=("z",),
        gamma=_GAMMA,
        support=machine.support_vectors_.tolist(),
        weights=machine.dual_coef_[0].tolist(),
        intercept=float(machine.intercept_[0]),
    )
    limits = {"timepoints": (used.timepoint,), "endpoint": used.model_endpoint}
    assays = cohort.assay[table.index].unique()
    return _joined(
        signature,
        [scaling, kernel],
        limits,
        name=name,
        title=f"MIAS and IMPRES predictor for {used.timepoint}-treatment samples",
        formula="A radial support-vector classifier on the z-scores of MIAS and IMPRES.",
        scale="the distance from the boundary: 0 or more predicts response",
        reference=count(len(table), "training patient"),
        cutoffs=tuple(Cutoff(value=0, assay=assay, source="its boundary") for assay in assays),
    )
