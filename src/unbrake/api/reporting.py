"""The report on a result, to show, save or take figures from."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import unbrake
from unbrake.errors import InputError, listing, unknown
from unbrake.models.prediction import Predictions
from unbrake.output import Writer, write_file, write_files
from unbrake.readers.files import PathLike

if TYPE_CHECKING:
    from unbrake.report.page import Page


def _only_sample(predictions: Predictions, sample: str | None) -> str:
    samples = predictions.table.index
    if sample is None and len(samples) > 1:
        raise InputError(f"A patient report is of one sample. Name one of {listing(samples)}.")
    if sample is not None and sample not in samples:
        raise unknown("sample", str(sample), samples)
    return samples[0] if sample is None else sample


def report_of(result: object, sample: str | None = None) -> "Page":
    """The report on the result of a verb, such as `run`, `predict`, `benchmark` or `derive`.

    With predictions it is the one-page report on `sample`. A page has `save`, and `figures` by
    name, each with `plot(axis)` and `save(path)`.
    """
    if isinstance(result, unbrake.Run) and sample is not None:
        result = result.predictions
    # Each report is imported in its own case, so that a run does not wait for the trainers.
    match result:
        case Predictions():
            from unbrake.report.patient import patient_page

            return patient_page(result, _only_sample(result, sample))
        case unbrake.Run(cohort, scores, predictions, evidence, log):
            from unbrake.report.cohort import cohort_page

            return cohort_page(cohort, scores, evidence, log, predictions)
        case unbrake.Evidence():
            from unbrake.report.cohort import cohort_page

            return cohort_page(result.cohort, result.scores, result, result.log)
        case unbrake.Benchmark():
            from unbrake.report.benchmark import benchmark_page

            return benchmark_page(result)
        case unbrake.Training():
            from unbrake.report.training import training_page

            return training_page(result)
        case unbrake.Targets():
            from unbrake.report.targets import targets_page

            return targets_page(result)
        case unbrake.Nomogram():
            from unbrake.report.nomogram import nomogram_page

            return nomogram_page(result)
    raise InputError(f"There is no report on a {type(result).__name__}.")


def save_patient_reports(
    predictions: Predictions, target: PathLike, inputs: Iterable[Path] = ()
) -> None:
    """Write one patient's page to an .html file, or a page for each sample to a folder."""
    path, samples = Path(target).expanduser(), predictions.table.index
    if path.suffix.lower() in (".html", ".htm"):
        if len(samples) > 1:
            raise InputError(f"There are {len(samples):,} samples, so --report takes a folder.")
        write_file(path, report_of(predictions).save, inputs=inputs)
        return

    def writer(sample: str) -> Writer:
        return lambda file: report_of(predictions, sample).save(file)

    # The number keeps apart the ids that differ only in case or in punctuation.
    width = len(str(len(samples)))
    stems = (re.sub(r"[^\w.-]", "_", sample)[:50] for sample in samples)
    names = (f"{number:0{width}}_{stem}.html" for number, stem in enumerate(stems, 1))
    write_files(path, dict(zip(names, map(writer, samples), strict=True)), inputs=inputs)
