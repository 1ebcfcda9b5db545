"""Cross-validation of a whole trainer, so that all its selection happens inside the fold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from unbrake.arrays import Flags
from unbrake.cohort import Cohort
from unbrake.cohort.patients import (
    OUTCOMES,
    choose_timepoint,
    labelled_samples,
    one_row_each,
    strata_of,
)
from unbrake.errors import InputError
from unbrake.evaluation.provenance import counted_elsewhere, from_cohorts, sources
from unbrake.evaluation.treatment import without_icb
from unbrake.models import Model
from unbrake.models.scoring import score_models
from unbrake.notes import Note, Noted
from unbrake.parallel import map_tasks
from unbrake.stats.concordance import c_index
from unbrake.stats.estimates import Concordance, share_interval
from unbrake.stats.roc import auc
from unbrake.stats.sampling import deal
from unbrake.stats.survival import RiskSets

# None is the answer of a trainer in whose selection nothing survived.
Trainer = Callable[[Cohort], Model | None]
MEASURES = {"response": "auc", "os": "os_c_index", "pfs": "pfs_c_index"}


@dataclass(frozen=True, eq=False)
class CrossValidation(Noted):
    """`table` has the mean of each measure over the folds, and `folds` each fold's own.

    `scores` are the held-out scores, a column a repeat. They come from different fits, so they
    are on different scales and are never pooled.
    """

    table: pd.DataFrame
    folds: pd.DataFrame
    scores: pd.DataFrame
    endpoint: str
    timepoint: str
    log: tuple[Note, ...] = ()


class _Fold(NamedTuple):
    repeat: int
    name: object
    training: Flags
    held_out: Flags


def _by_patient(
    cohort: Cohort, table: pd.DataFrame, folds: int, repeats: int, seed: int
) -> Iterator[_Fold]:
    """Every sample of a patient, at any time point, is on one side."""
    once = ~counted_elsewhere(sources(cohort))[0]
    patient = cohort.patient.to_numpy()
    analysed = cohort.patient[table.index].to_numpy()
    flags = [table[columns[-1]] for columns in OUTCOMES.values()]
    leading = next((flag for flag in flags if flag.nunique() > 1), flags[0])
    classes = np.full(patient.max() + 1, -1)
    strata = strata_of(table)
    classes[analysed] = (leading.fillna(2).to_numpy(dtype=int)) * (strata.max() + 1) + strata
    # Two of the rarer class in each fold give it a variance as well as an AUC.
    most = (leading.value_counts().min() if leading.name == "response" else len(table)) // 2
    folds = min(folds, max(2, most))
    rng = np.random.default_rng(seed)
    for repeat in range(repeats):
        dealt = deal(classes, folds, rng)[patient]
        for n in range(folds):
            yield _Fold(repeat + 1, n + 1, once & (dealt != n), once & (dealt == n))


def _by_cohort(cohort: Cohort) -> Iterator[_Fold]:
    source = sources(cohort)
    for name in source.unique():
        training = ~from_cohorts(source, {name})
        if not training.any():
            raise InputError("Leaving one cohort out needs a `cohort` column with two or more.")
        yield _Fold(1, name, training, (source == name).to_numpy())


def _held_out_scores(trainer: Trainer, cohort: Cohort, fold: _Fold) -> tuple[pd.Series, bool]:
    """Scores for which higher is better, and whether the trainer found a model."""
    samples = cohort.samples.index
    model, held_out = (
        trainer(cohort.subset(samples[fold.training])),
        cohort.subset(samples[fold.held_out]),
    )
    if model is None:
        return pd.Series(0.0, held_out.samples.index), False
    return model.sign * score_models(held_out, [model]).table[model.name], True


def concordances(table: pd.DataFrame, scores: pd.Series) -> dict[str, Concordance]:
    """The AUC and the C-indices within strata that a table of patients allows, by measure."""
    found = {}
    for outcome, columns in OUTCOMES.items():
        known = table[table[columns[0]].notna() & scores.notna()]
        if len(known) < 2:
            continue
        values, flags = scores[known.index].to_numpy(), known[columns[-1]].to_numpy() == 1
        if outcome == "response":
            estimate = auc(values, flags, strata_of(known))
        else:
            time = known[columns[0]].to_numpy(dtype=float)
            estimate = c_index(values, RiskSets(time, flags, strata_of(known)))
        if estimate.independent:
            found[MEASURES[outcome]] = estimate
    return found


def _measured(
    cohort: Cohort, table: pd.DataFrame, scores: pd.Series
) -> tuple[int, dict[str, Concordance]]:
    """How many of the table's patients some samples are of, and how their mean scores do."""
    means = scores.groupby(cohort.patient[scores.index]).mean()
    own = table[cohort.patient[table.index].isin(means.index)]
    return len(own), concordances(own, cohort.patient[own.index].map(means))


def _mean(estimates: list[Concordance], repeats: int) -> dict[str, float]:
    """Weighted by size. Repeats see the same patients again, so they do not narrow the interval."""
    sizes = np.array([len(estimate.influence) for estimate in estimates])
    weights = sizes / sizes.sum()
    value = round(float(weights @ [estimate.value for estimate in estimates]), 12)
    variance = repeats * float(weights**2 @ [estimate.variance for estimate in estimates])
    independent = sum(estimate.independent for estimate in estimates) // repeats
    interval = share_interval(value, variance, independent)._asdict()
    return interval | {"n": round(sizes.sum() / repeats), "folds": len(estimates)}


def cross_validate(
    trainer: Trainer,
    cohort: Cohort,
    *,
    by: str = "patient",
    folds: int = 5,
    repeats: int = 1,
    endpoint: str = "objective",
    timepoint: str | None = None,
    seed: int = 0,
) -> CrossValidation:
    """Train on all but a fold, measure on that fold, and average over the folds.

    Args:
        trainer: A function from a cohort to a model. If it returns None, the fold predicts a
            constant and counts with 0.5.
        cohort: The trainer gets every sample of the training patients, at all time points.
        by: `patient` deals patients into folds, evenly by outcome. `cohort` leaves one out.
        folds: The number of folds by patient; fewer if one class is too small for so many.
        repeats: How often the patients are dealt anew.
        endpoint: The response label that is measured.
        timepoint: The held-out samples that are measured.
        seed: For the dealing.
    """
    if by not in ("patient", "cohort") or folds < 2 or repeats < 1:
        raise InputError("Cross-validation is by patient or cohort, with 2 folds or more.")
    timepoint, rows, notes = choose_timepoint(cohort, timepoint)
    for left_out, why in (without_icb(cohort.column("arm")), counted_elsewhere(sources(cohort))):
        rows, notes = rows & ~left_out, notes + why
    samples, endpoint, label_notes = labelled_samples(cohort, endpoint)
    table, patient_notes = one_row_each(samples[rows], cohort.patient.to_numpy()[rows])
    if len(table) < 2 * folds and by == "patient":
        raise InputError(f"{folds} folds need {2 * folds} patients, and there are {len(table)}.")
    plan = (
        _by_cohort(cohort) if by == "cohort" else _by_patient(cohort, table, folds, repeats, seed)
    )
    tasks = [fold for fold in plan if (fold.held_out & rows).any()]
    if by == "patient" and (dealt := len({fold.name for fold in tasks})) < folds:
        message = f"{dealt} folds are used, as the rarer class is too small for {folds}"
        notes.append(Note("assumed", "cross_validation", message))
    results = map_tasks(partial(_held_out_scores, trainer, cohort), tasks, "Cross-validating")

    held_out = pd.DataFrame(np.nan, cohort.samples.index, sorted({fold.repeat for fold in tasks}))
    estimates: dict[str, list[Concordance]] = {}
    lines = []
    for fold, (scores, found) in zip(tasks, results, strict=True):
        held_out.loc[scores.index, fold.repeat] = scores
        size, own_estimates = _measured(cohort, table, scores[rows[fold.held_out]])
        for measure, estimate in own_estimates.items():
            estimates.setdefault(measure, []).append(estimate)
        line = {"repeat": fold.repeat, "fold": fold.name, "n": size, "found_model": found}
        lines.append(line | {measure: e.value for measure, e in own_estimates.items()})
    if not estimates:
        raise InputError("No fold has patients whose scores and outcomes can be compared.")
    if empty := sum(not found for _, found in results):
        message = f"nothing survived selection in {empty} of {len(tasks)} folds, which count as 0.5"
        notes.append(Note("caution", "cross_validation", message))
    means = {measure: _mean(found, held_out.shape[1]) for measure, found in estimates.items()}
    summary = pd.DataFrame.from_dict(means, orient="index").rename_axis("measure")
    log = (*notes, *label_notes, *patient_notes)
    return CrossValidation(
        summary.assign(empty_folds=empty), pd.DataFrame(lines), held_out, endpoint, timepoint, log
    )
