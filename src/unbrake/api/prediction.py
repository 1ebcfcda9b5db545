"""Predict each patient's outcomes with a calibrated model."""

from unbrake.cohort import Cohort, check_cohort
from unbrake.models import Model
from unbrake.models.prediction import Predictions, calibration_of, predict_with
from unbrake.models.registry import find_model
from unbrake.readers.files import PathLike

DEFAULT_MODEL = "integrated"


def one_model(model: Model | PathLike | None) -> Model:
    """A model, given itself, its file or its name in the catalogue. By default `integrated`."""
    return find_model(DEFAULT_MODEL if model is None else model)


def predict(cohort: Cohort, model: Model | PathLike | None = None) -> Predictions:
    """Predict response and survival under checkpoint blockade, from whatever is known.

    Args:
        cohort: From `read` or `datasets.load`. One patient is enough.
        model: A calibrated model, its file, or its name in the catalogue. By default `integrated`.
    """
    check_cohort(cohort)
    return predict_with(cohort, one_model(model))


def model_columns(model: Model | PathLike | None = None) -> list[str]:
    """The columns of the sample table that a calibrated model can use."""
    chosen = one_model(model)
    calibration_of(chosen)
    return chosen.columns
