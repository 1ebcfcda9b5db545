"""Derive a new model by one of the methods."""

from collections.abc import Iterable
from dataclasses import asdict, fields, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from unbrake.api.records import (
    RECORD,
    check_figures,
    files_among,
    report_files,
    table_files,
    write_results,
)
from unbrake.cohort import Cohort, check_cohort
from unbrake.errors import InputError, unknown
from unbrake.models import Model, catalogue
from unbrake.output import check_targets, together
from unbrake.readers.files import PathLike
from unbrake.training.conclusion import Training
from unbrake.training.plan import Plan

# A method's module in `training` has `Options` and `train`; that in `report.training`, `sections`.
METHODS = {
    "pass": "pass_",
    "ies": "ies",
    "rf16": "rf16",
    "ilsps": "ilsps",
    "mias": "mias",
    "integrated": "integrated",
}


def _check_places(
    output: PathLike | None, out: PathLike | None, inputs: list[object], files: Iterable[str] = ()
) -> None:
    """Refuse a place for the model that an input, or the report with its `files`, has."""
    if output is None:
        return
    target = Path(output).expanduser().resolve()
    check_targets([target], files_among(inputs))
    if out is not None:
        folder = Path(out).expanduser().resolve()
        if target in (folder, *folder.parents, *(folder / name for name in (*files, RECORD))):
            raise InputError(f"The report needs {target}. Give the model another name with -o.")


def _plan_and_settings(
    method: str, own_kind: Any, options: dict[str, Any], output: PathLike | None
) -> tuple[Plan, Any]:
    """The options of every method, and the method's own as its `Options`."""
    shared, own = ([field.name for field in fields(kind)] for kind in (Plan, own_kind))
    if strays := [name for name in options if name not in shared + own]:
        raise unknown(f"option of {method}", strays[0], shared + own)
    name = options.get("name") or (Path(output).stem if output else method)
    given = {key: options[key] for key in shared if options.get(key) is not None}
    given["name"] = f"{name}_trained" if name in catalogue() or name in METHODS else name
    return Plan(**given), own_kind(**{key: options[key] for key in own if key in options})


def derive(
    method: str,
    cohort: Any = None,
    *,
    output: PathLike | None = None,
    out: PathLike | None = None,
    figures: str | None = None,
    **options: Any,
) -> Training:
    """Train a model, and return it with its tables, its cross-validation and its notes.

    Args:
        method: `pass`, `ies`, `rf16`, `ilsps`, `mias` or `integrated`.
        cohort: What to train on. For `ilsps`, a table of cancer types; by default its authors'.
            `integrated` needs none if `public` names public cohorts.
        output: The model file to write. Its stem is the model's default name.
        out: A folder for the training report and its tables.
        figures: Also write each figure there, as `svg`, `pdf` or `png`.
        options: `name`, `endpoint`, `timepoint`, `folds` (0 skips the cross-validation),
            `repeats` and `seed`, and the method's own.
    """
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if cohort is None and method not in ("ilsps", "integrated"):
        raise InputError(f"Training {method} needs a cohort.")
    if method != "ilsps" and cohort is not None:
        check_cohort(cohort)
    module = import_module(f"unbrake.training.{METHODS[method]}")
    plan, settings = _plan_and_settings(method, module.Options, options, output)
    check_figures(figures)
    # A word such as `svm` is no input, though the report's folder may have that name.
    named = (options[key] for key in vars(settings) if key in options)
    inputs = [cohort, *(v for v in named if not (isinstance(v, str) and v == str(out)))]
    inputs += cohort.files if isinstance(cohort, Cohort) else ()
    _check_places(output, out, inputs)  # before the minutes of training
    training: Training = replace(module.train(cohort, plan, settings), method=METHODS[method])

    read = cohort if isinstance(cohort, Cohort) else training.cohort
    inputs += read.files
    with together():
        if output is not None:
            training.model.save(output, inputs=files_among(inputs))
        if out is not None:
            folds = {} if training.validation is None else {"folds": training.validation.folds}
            files = table_files({**training.tables, **folds, "notes": training.notes})
            files |= report_files(training, figures)
            files |= {f"{name}.json": model.save for name, model in training.variants.items()}
            _check_places(output, out, inputs, files)
            record = {**read.options, **asdict(plan), **vars(settings)}
            write_results(out, f"train {method}", files, record, inputs, read.datasets)
    return training


def train(method: str, cohort: Any = None, **options: Any) -> Model:
    """Train a model. This is `derive` without the account of how it came about.

    The model's `results` have its training figures beside the cross-validated ones.
    """
    return derive(method, cohort, **options).model
