"""A Cox nomogram of one score and some clinical columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from unbrake.cohort import Cohort
from unbrake.cohort.patients import OUTCOMES
from unbrake.errors import InputError, count, listing
from unbrake.evaluation.covariates import independent
from unbrake.evaluation.patients import FEWEST_EVENTS
from unbrake.evaluation.provenance import seen_in_training, with_provenance
from unbrake.models import Model
from unbrake.models.format import Result
from unbrake.notes import Note, Noted
from unbrake.stats.cox import cox, proportional_hazards_p
from unbrake.training.conclusion import with_results
from unbrake.training.nomogram.terms import Variable, as_model, point_scales
from unbrake.training.nomogram.validation import Sample, validate
from unbrake.training.patients import TrainingSet, training_set
from unbrake.training.plan import Plan

_USUAL_MONTHS = (3, 6, 12, 24, 36)
_EVENTS_PER_TERM = (3, 10)  # the fewest to fit, and the fewest to trust


@dataclass(frozen=True, eq=False, repr=False)
class Nomogram(Noted):
    """More points mean shorter survival.

    Attributes:
        model: Scores new patients: their total points, and their survival as `details`.
        terms: Each term's coefficient and hazard ratio per unit, and its test of proportionality.
        points: The points of each level, and of the two ends of each number.
        survival: The total points at which survival to each month has a round value.
        validation: The C-index and calibration slope, apparent and corrected by the bootstrap.
        calibration: Predicted and observed survival in groups of patients.
        patients: Each patient's total points and predicted survival.
    """

    model: Model
    terms: pd.DataFrame
    points: pd.DataFrame
    survival: pd.DataFrame
    validation: pd.DataFrame
    calibration: pd.DataFrame
    patients: pd.DataFrame
    events: int
    log: tuple[Note, ...]

    def __repr__(self) -> str:
        return f"<Nomogram of {count(len(self.patients), 'patient')}: {self.model.formula}>"

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: part for name, part in vars(self).items() if isinstance(part, pd.DataFrame)}


def _variables(
    used: TrainingSet, score: Model | None, columns: Sequence[str]
) -> tuple[TrainingSet, pd.DataFrame]:
    """The patients who have the score and every column, and those values."""
    values = used.table[list(columns)]
    if score is not None:
        scores = used.scored_by(score)
        values.insert(0, score.name, scores.table[score.name])
        used = used.noting(*(n for n in scores.log if n not in (*used.cohort.log, *used.log)))
        if seen_in_training(scores, used.cohort).any(axis=None):
            message = "was derived from these patients, which the bootstrap cannot correct for"
            used = used.noting(Note("caution", score.name, message))
    used = used.having(values)
    return used, values.loc[used.table.index]


def _months(asked: Sequence[float], table: pd.DataFrame) -> np.ndarray:
    time, event = table.to_numpy(float).T

    def followed(month: float) -> bool:
        return min(event[time <= month].sum(), (time > month).sum()) >= FEWEST_EVENTS

    months = sorted(set(asked)) or [month for month in _USUAL_MONTHS if followed(month)][-3:]
    if not (months and all(map(followed, months))):
        lacking = listing(f"{m:g}" for m in months or _USUAL_MONTHS if not followed(m))
        raise InputError(
            f"Survival at {lacking} months cannot be estimated: that takes {FEWEST_EVENTS} events "
            f"by then and as many patients followed longer. Choose other --months; half of the "
            f"times are under {np.median(time):.3g}."
        )
    return np.array(months, dtype=float)


def _term_table(sample: Sample, names: pd.Index, log: list[Note]) -> pd.DataFrame:
    events, (fewest, trusted) = int(sample.event.sum()), _EVENTS_PER_TERM
    tally = f"{count(events, 'event')} for {count(len(names), 'term')}"
    if events < fewest * len(names):
        raise InputError(f"There are {tally}, and a term needs {fewest}. Use fewer columns.")
    if events < trusted * len(names):
        log.append(Note("caution", "nomogram", f"{tally} are few, so it is likely to overfit"))
    everyone = np.zeros(len(sample.x), int)
    for size, name in enumerate(names, 1):
        if independent(sample.x[:, :size], everyone).shape[1] < size:
            raise InputError(f"{name} follows from the other variables. Leave one out.")
    fit = cox(sample.x, sample.risk)
    if (endless := np.isnan(fit.coefficients)).any():
        raise InputError(
            f"The hazard ratio of {listing(names[endless])} has no finite estimate, as when a "
            "level has no events. Merge rare levels, or leave the column out."
        )
    places = range(len(names))
    table = pd.DataFrame(map(fit.ratio, places), names, ["hr", "hr_low", "hr_high"])
    table.insert(0, "coefficient", fit.coefficients)
    table["p"] = fit.p
    table["proportional_p"] = [
        proportional_hazards_p(sample.x, sample.risk, fit, n) for n in places
    ]
    return table.rename_axis("term")


def _survival_scale(hazard: pd.Series, unit: float) -> pd.DataFrame:
    chances = np.array([0.99, 0.95, *np.arange(9, 0, -1) / 10, 0.05, 0.01])
    parts = {
        month: pd.DataFrame({"survival": chances, "points": np.log(-np.log(chances) / own) / unit})
        for month, own in hazard.items()
    }
    return pd.concat(parts, names=["months", None]).droplevel(1)


def fit_nomogram(
    cohort: Cohort,
    score: Model | None,
    columns: Sequence[str],
    plan: Plan,
    outcome: str,
    months: Sequence[float],
    bootstraps: int,
) -> Nomogram:
    """Fit on the patients who have every variable. `columns` are of the sample table."""
    used, values = _variables(training_set(cohort, plan, outcome, expression=False), score, columns)
    log, outcomes = [*cohort.log, *used.log], used.table[OUTCOMES[outcome]]
    variables = [Variable.of(name, column) for name, column in values.items()]
    design = pd.concat([variable.terms for variable in variables], axis=1)
    time, event = outcomes.to_numpy(float).T
    centred = (design - design.mean()).to_numpy()
    sample = Sample(centred, time, event == 1, _months(months, outcomes))
    terms = _term_table(sample, design.columns, log)

    coefficients = terms["coefficient"]
    points, unit, least = point_scales(variables, coefficients)
    hazard = pd.Series(sample.hazard * np.exp(least - design.mean() @ coefficients), sample.months)
    model = as_model(plan.name, score, variables, coefficients, outcome, hazard)
    patients = pd.DataFrame(sample.survival(centred), values.index, list(model.outputs)[1:])
    patients.insert(0, "points", (design @ coefficients - least) / unit)
    validation, calibration = validate(sample, bootstraps, plan.seed)
    c_index = validation.loc["c_index"]
    results = (
        Result(scheme=scheme, measure=f"{outcome}_c_index", n=len(values), value=c_index[column])
        for scheme, column in (("training", "apparent"), ("bootstrap", "corrected"))
        if pd.notna(c_index[column])
    )
    return Nomogram(
        model=with_provenance(with_results(model, results), cohort, values.index),
        terms=terms,
        points=points,
        survival=_survival_scale(hazard, unit),
        validation=validation,
        calibration=calibration,
        patients=patients,
        events=int(event.sum()),
        log=tuple(log),
    )
