"""Draw up a Cox nomogram."""

from collections.abc import Iterable

from unbrake.api.records import report_files, table_files, write_results
from unbrake.cohort import Cohort, check_cohort
from unbrake.cohort.patients import SURVIVAL, check_known_beforehand
from unbrake.errors import InputError, unknown
from unbrake.models import Model
from unbrake.models.registry import find_model
from unbrake.readers.files import PathLike
from unbrake.readers.names import Names, column_meant, find_column, listed, months_of
from unbrake.training.nomogram import Nomogram, fit_nomogram
from unbrake.training.plan import Plan

_MOST_VARIABLES = 30
_MOST_MONTHS = 5


def _variables(
    cohort: Cohort, score: Model | PathLike, columns: Names
) -> tuple[Model | None, list[str]]:
    names, model = list(listed(columns)), None
    if isinstance(score, str) and column_meant(score, cohort.samples.columns):
        names.insert(0, score)
    else:
        model = find_model(score)
    found = [model.name] if model else []
    for name in names:
        own = find_column(name, cohort.samples.columns)
        check_known_beforehand([own])
        if own in found:
            raise InputError(f"{own} is named twice.")
        found.append(own)
    if len(found) > _MOST_VARIABLES or max(map(len, found)) > 200:
        raise InputError(f"A nomogram takes up to {_MOST_VARIABLES} variables, with short names.")
    return model, found[1:] if model else found


def nomogram(
    cohort: Cohort,
    score: Model | PathLike = "ilsps",
    columns: Names = None,
    *,
    outcome: str = "os",
    months: Iterable[float | str] | None = None,
    timepoint: str | None = None,
    bootstraps: int = 200,
    seed: int = 0,
    out: PathLike | None = None,
    figures: str | None = "svg",
) -> Nomogram:
    """Fit a Cox model of a score and clinical columns, and give each value its points.

    Args:
        cohort: Patients with survival times.
        score: A column of the sample table, a biomarker of the catalogue, a model or its file.
        columns: Further columns of the sample table: numbers, or words.
        outcome: `os` or `pfs`.
        months: When survival is predicted. By default, the last three of 3, 6, 12, 24 and 36
            that the follow-up allows.
        timepoint: By default `pre`, or the cohort's only one.
        bootstraps: The resamples that correct the C-index and the calibration; 0 for none.
        seed: Of the resamples.
        out: A folder for the report, the tables and the model file.
        figures: The format of the figures there: `svg`, `pdf` or `png`.
    """
    check_cohort(cohort)
    if outcome not in SURVIVAL:
        raise unknown("outcome", outcome, SURVIVAL)
    times = () if months is None else months_of(months)
    if len(times) > _MOST_MONTHS or bootstraps < 0:
        raise InputError(f"--months takes up to {_MOST_MONTHS} times, and --bootstraps 0 or more.")
    model, names = _variables(cohort, score, columns)
    plan = Plan("nomogram", timepoint=timepoint, seed=seed)
    found = fit_nomogram(cohort, model, names, plan, outcome, times, bootstraps)
    if out is not None:
        files = table_files({**found.tables, "notes": found.notes})
        files |= report_files(found, figures) | {"nomogram.json": found.model.save}
        chosen = {"score": score, "columns": names, "outcome": outcome, "months": times}
        options = {**cohort.options, **chosen, "bootstraps": bootstraps, "seed": seed}
        write_results(out, "nomogram", files, options, [*cohort.files, score], cohort.datasets)
    return found
