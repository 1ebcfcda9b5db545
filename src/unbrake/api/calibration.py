"""Calibrate a model to a site."""

import re
from pathlib import Path

from unbrake.api.prediction import one_model
from unbrake.api.records import files_among
from unbrake.cohort import Cohort, check_cohort
from unbrake.models import Model, catalogue
from unbrake.parallel import workers
from unbrake.readers.files import PathLike
from unbrake.training import calibration
from unbrake.training.conclusion import Training
from unbrake.training.plan import Plan


def _next_name(name: str) -> str:
    """A name that does not grow with each calibration.

    >>> [_next_name(name) for name in ("gep", "gep_calibrated", "gep_calibrated_2")]
    ['gep_calibrated', 'gep_calibrated_2', 'gep_calibrated_3']
    """
    if earlier := re.fullmatch(r"(.*_calibrated)(?:_(\d+))?", name):
        return f"{earlier[1]}_{int(earlier[2] or 1) + 1}"
    return f"{name}_calibrated"


def calibration_of_site(
    cohort: Cohort,
    model: Model | PathLike | None,
    output: PathLike | None,
    name: str | None,
    endpoint: str,
    timepoint: str | None,
    seed: int,
) -> Training:
    """`calibrate`, with its notes."""
    check_cohort(cohort)
    chosen = one_model(model)
    name = name or (Path(output).stem if output else chosen.name)
    taken = name in catalogue() or name == chosen.name
    plan = Plan(_next_name(name) if taken else name, endpoint, timepoint, seed=seed)
    with workers(1):  # the folds take less time than starting a worker
        training = calibration.calibrate(chosen, cohort, plan)
    if output is not None:
        training.model.save(output, inputs=files_among([*cohort.files, model]))
    return training


def calibrate(
    cohort: Cohort,
    model: Model | PathLike | None = None,
    *,
    output: PathLike | None = None,
    name: str | None = None,
    endpoint: str = "objective",
    timepoint: str | None = None,
    seed: int = 0,
) -> Model:
    """Fit a model to a site's own rates, and return one that `predict` takes.

    Args:
        cohort: The site's patients, with their response and, for the curves, their survival.
        model: Any model, its file, or its name in the catalogue. By default `integrated`.
        output: The model file to write. Its stem is the default `name`.
        name: The new model's name.
        endpoint: `objective` or `benefit`: what the probability will be of.
        timepoint: The samples to use. By default, those that the model is for.
        seed: For the cross-validation, whose Brier score is among the model's `results`.
    """
    return calibration_of_site(cohort, model, output, name, endpoint, timepoint, seed).model
