"""Calibrate any model to a site, from a small cohort with known outcomes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from unbrake.arrays import Floats
from unbrake.cohort import Cohort
from unbrake.errors import InputError, count
from unbrake.evaluation.provenance import seen_in_training, with_provenance
from unbrake.models import Model
from unbrake.models.calibration import Input
from unbrake.models.embedding import embedded, enclosing, inherited
from unbrake.models.format import Result
from unbrake.models.prediction import calibration_of, log_odds_step
from unbrake.models.steps import Link, Marginal, Step, Survival, Transform
from unbrake.notes import Note, affected
from unbrake.stats.joint import Outcome, Prior, bernoulli, fit_jointly
from unbrake.training.conclusion import (
    Training,
    conclude,
    in_folds,
    with_results,
)
from unbrake.training.integrated.assembly import (
    OUTPUTS,
    calibration,
    ending,
    quantiles,
)
from unbrake.training.integrated.fitting import (
    FEWEST_EVENTS,
    Effect,
    Patients,
    Pooling,
    fit_steps,
    flattening,
    risk_sets,
    rounded,
    square,
)
from unbrake.training.measuring import step_values
from unbrake.training.patients import TrainingSet, check_classes, training_set
from unbrake.training.plan import Plan

_FEWEST_IN_CLASS = 3
_SKEWED = 1.5
# SDs before the site's data: of the shift in log odds, for the same endpoint and for another; and
# of the slope around 1. A site's hazard is held to the model's as if by this many events.
_SHIFT, _SHIFT_OF_ENDPOINT, _SLOPE, _PRIOR_EVENTS = 0.75, 1.5, 0.25, 4
_ONE_SITE = Pooling(cohort=1e-3)
_TO_A_SITE = ", calibrated to a site"
# The step by whose value a recalibrated model knows all of its patients.
_FIRST_SCORE = "score before recalibration"


def _term(model: Model, scores: pd.Series) -> tuple[str, list[Step]]:
    """The step that log odds are taken to be linear in: a link's input, a log, or the score."""
    step = model.step(model.outputs["score"])
    if isinstance(step, Link):
        return f"{model.name}/{step.inputs[0]}", []
    if scores.min() >= 0 and scores.skew() > _SKEWED:
        offset = rounded(scores[scores > 0].median() / 5)
        return "log score", [
            Transform(name="log score", inputs=(model.name,), function="log", offset=offset)
        ]
    return model.name, []


def _from_score(model: Model, used: TrainingSet, scores: pd.Series) -> dict[str, Any]:
    """A logistic and two Cox regressions on the score, which keep its direction."""
    if scores.nunique() < 2:
        raise InputError(f"{model.name} is the same for every patient, so it cannot be calibrated.")
    inner = model.model_copy(update={"name": f"{model.name} score"})
    name, own = _term(inner, scores)
    head = (*embedded(inner), *own)
    terms = step_values(used.cohort, head)[name]
    sign = 0 if model.direction == "none" else model.sign
    none = np.zeros(len(terms), dtype=np.intp)
    patients = Patients(terms, none, 0, none, used.table)
    steps = (
        *head,
        *ending(fit_steps(patients, (name,), [Effect(sign, 0.4 * sign, 0.6)], _ONE_SITE)),
    )
    reference = quantiles(scores.to_numpy())
    described = Input(name=model.name, title=model.title, value=inner.name, reference=reference)
    taken = inherited(inner)
    applies = used.applies(
        cancer_types=used.cancer_types or model.applies.cancer_types,
        # Another assay puts a score of expression on another scale.
        assays=used.assays if model.genes and used.assays else model.applies.assays,
    )
    return {
        "steps": steps,
        "outputs": OUTPUTS,
        "calibration": calibration([described], steps, terms),
        "flags": [
            flag.model_copy(update={"name": own.name})
            for flag, own in zip(taken["flags"], model.flags, strict=True)
        ],
        "trained_parts": taken["trained_parts"],
        "applies": applies,
    }


def _moved_odds(step: Marginal, moments: Floats, labels: np.ndarray, shift: float) -> Marginal:
    """A shift and a slope, drawn towards 0 and 1. They replace the variation between cohorts."""
    mean, centre = moments[:, 0], moments[:, 0].mean()
    factor = flattening(moments[:, 1] - step.cohort_variance)
    design = np.column_stack([np.ones(len(mean)), mean - centre])
    prior = Prior(np.array([0.0, 1.0]), np.array([shift, _SLOPE]), np.array([0, 1]))
    outcome = Outcome(np.arange(len(mean)), bernoulli(labels, centre, factor), 1.0)
    move, slope = fit_jointly(design, {"response": outcome}, prior, np.eye(1))["response"]
    slope = max(slope, 0.05)
    chance = special.expit((centre + design @ [move, slope]) * factor)
    information = (design.T * chance * (1 - chance) * factor**2) @ design
    errors = np.linalg.inv(information + np.diag(prior.spread**-2.0))
    typical = np.column_stack([np.ones(len(step.intercepts)), np.subtract(step.intercepts, centre)])
    weights = np.array(step.weights)
    earlier = slope**2 * np.array(step.intercept_variances or 0)
    spread = slope**2 * np.array(step.weight_covariance or 0)
    update = {
        "intercepts": rounded(centre + typical @ [move, slope]),
        "weights": rounded(slope * weights),
        "group_variance": rounded(slope**2 * step.group_variance),
        "cohort_variance": 0.0,
        "intercept_variances": rounded(earlier + (typical @ errors * typical).sum(axis=1)),
        "weight_covariance": step.weight_covariance
        and square(spread + errors[1, 1] * np.outer(weights[-1], weights[-1])),
    }
    return step.model_copy(update=update)


def _moved_curve(step: Survival, given: Floats, table: pd.DataFrame, kind: str) -> Survival:
    """The hazard, scaled until the site's patients have as many events as it expects."""
    rows, risk = risk_sets(table, kind)
    events = (risk.event & (risk.time <= step.months[-1])).sum()
    if events < FEWEST_EVENTS:
        return step
    # Each patient's hazard up to their own time is a curve with one month, at a hazard of 1.
    unit = step.model_copy(update={"months": (0.0,), "hazard": (1.0,)})
    own = np.interp(risk.time, step.months, step.hazard).clip(1e-12)
    ratio = 1.0
    for _ in range(10):
        values = given[rows].copy()
        values[:, 0] += np.log(ratio * own)
        expected = -np.log(unit.curve(values, (0,)).clip(1e-12)).sum()
        ratio *= (events + _PRIOR_EVENTS) / (expected + _PRIOR_EVENTS * ratio)
    return step.model_copy(update={"hazard": rounded(ratio * np.array(step.hazard))})


def _first_score(model: Model) -> tuple[Step, ...]:
    """Copies of the steps that the patients' digests are of, since calibrating moves the score.

    Later patients are digested by the same copy, so a model never needs a second one.
    """
    if not model.training_samples or _FIRST_SCORE in model.trained_parts:
        return ()
    odds = log_odds_step(model).model_copy(update={"name": "log odds before recalibration"})
    score = model.step(model.outputs["score"])
    return odds, score.model_copy(update={"name": _FIRST_SCORE, "inputs": (odds.name,)})


def _from_probability(model: Model, used: TrainingSet) -> dict[str, Any]:
    """The model itself, moved: it keeps its inputs, and their contributions."""
    described = calibration_of(model)
    values, odds = step_values(used.cohort, model.steps), log_odds_step(model)
    shift = _SHIFT if used.endpoint == model.applies.endpoint else _SHIFT_OF_ENDPOINT
    moved: dict[str, Step] = {
        odds.name: _moved_odds(odds, values[odds.name], used.responded, shift)
    }
    for kind, name in described.curves.items():
        if isinstance(step := model.step(name), Survival):
            given = np.hstack([values[one] for one in step.inputs])
            moved[name] = _moved_curve(step, given, used.table, kind)
    steps = tuple(moved.get(step.name, step) for step in model.steps)
    chances, first = step_values(used.cohort, steps)[model.outputs["score"]], _first_score(model)
    return {
        "steps": (*steps, *first),
        "trained_parts": (*model.trained_parts, _FIRST_SCORE) if first else model.trained_parts,
        "calibration": described.model_copy(update={"reference": quantiles(chances)}),
        "applies": dict(model.applies) | {"endpoint": used.model_endpoint},
    }


def _scored(model: Model, cohort: Cohort, plan: Plan) -> tuple[TrainingSet, pd.Series]:
    """The patients who have a response and a score."""
    used = training_set(cohort, plan, "response", expression=False)
    found = used.scored_by(model)
    log = [note for note in found.log if note.subject == model.name]
    if (seen := seen_in_training(found, used.cohort)[model.name].to_numpy()).any():
        message = "was trained on these patients, so the calibration will trust it too much"
        log.append(Note("caution", model.name, message, affected(used.table.index, seen)))
    scores = found.table[model.name].dropna()
    return used.only(scores.index).noting(*log), scores


def _calibrated(model: Model, plan: Plan, used: TrainingSet, scores: pd.Series) -> Model:
    check_classes(used.table["response"], _FEWEST_IN_CLASS, "A calibration")
    fields = (
        _from_probability(model, used) if model.calibration else _from_score(model, used, scores)
    )
    patients = count(len(scores), "patient")
    fields |= {
        "name": plan.name,
        "title": (model.title or model.name).removesuffix(_TO_A_SITE) + _TO_A_SITE,
        "formula": f"{model.name}, calibrated on {patients}, of whom "
        f"{int(used.table['response'].sum()):,} responded.",
        "direction": "response",
        "scale": "probability of response",
        "reference": f"the {patients} of the site",
        "cutoffs": (),
        "results": (),
        "caveats": [text for text in model.caveats if "calibrat" not in text],
    }
    return enclosing(**dict(model) | fields)


def _in_fold(model: Model, plan: Plan, cohort: Cohort) -> Model:
    return _calibrated(model, plan, *_scored(model, cohort, plan))


def _digests(fitted: Model, cohort: Cohort, used: TrainingSet) -> tuple[str, ...]:
    """Of the earlier patients, and of every sample of the site's."""
    if _FIRST_SCORE in fitted.trained_parts:
        fitted = fitted.model_copy(update={"outputs": {"score": _FIRST_SCORE}})
    return with_provenance(fitted, cohort, used.table.index).training_samples


def _brier_scores(
    model: Model, training: Training, labels: pd.Series, before: pd.Series
) -> Iterator[Result]:
    chances = {"the site's rate": pd.Series(labels.mean(), labels.index)}
    if model.calibration or isinstance(model.step(model.outputs["score"]), Link):
        chances["before calibration"] = before
    if training.validation is not None and training.validation.folds["found_model"].all():
        chances["cross-validation"] = training.validation.scores.mean(axis=1)[labels.index]
    for scheme, chance in chances.items():
        errors = ((chance - labels) ** 2).dropna()
        yield Result(scheme=scheme, measure="brier", n=len(errors), value=errors.mean())


def _unmoved_curves(model: Model, fitted: Model) -> Iterator[Note]:
    for kind, name in model.calibration.curves.items() if model.calibration else ():
        if fitted.step(name) == model.step(name):
            message = f"with fewer than {FEWEST_EVENTS} events here, the curve is not calibrated"
            yield Note("caution", kind, message)


def calibrate(model: Model, cohort: Cohort, plan: Plan) -> Training:
    """A model for `predict`. Its results have the Brier scores before, and out of sample after."""
    if plan.timepoint is None and len(timepoints := model.applies.timepoints or ()) == 1:
        plan = replace(plan, timepoint=timepoints[0])
    if not model.genes:
        cohort = replace(cohort, expression=None)  # or each fold would copy it
    used, scores = _scored(model, cohort, plan)
    fitted, log = _calibrated(model, plan, used, scores), []
    if not np.any(log_odds_step(fitted).weights):
        message = "does not rank these patients as it should, so all get the site's response rate"
        log.append(Note("caution", model.name, message))
    log += _unmoved_curves(model, fitted)
    labels = used.table["response"]
    if labels.value_counts().min() < 2 * _FEWEST_IN_CLASS:
        plan = replace(plan, folds=0)
        log.append(
            Note("not_computed", "cross_validation", "there are too few patients of a class")
        )
    trainer = in_folds(partial(_in_fold, model, plan))
    training = conclude(fitted, used, used.cohort, plan, trainer, log=log)
    final = with_results(training.model, _brier_scores(model, training, labels, scores))
    digests = _digests(fitted, cohort, used)
    return replace(training, model=final.model_copy(update={"training_samples": digests}))
