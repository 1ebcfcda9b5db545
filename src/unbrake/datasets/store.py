"""Load public cohorts through a cache of their parsed tables, and export cohorts."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import pandas as pd

from unbrake.cohort import Cohort
from unbrake.cohort.outcomes import objective_response
from unbrake.cohort.schema import COLUMNS
from unbrake.datasets import ilsps
from unbrake.datasets.cache import cached_table
from unbrake.datasets.download import cached_path, fetch_file, pinned
from unbrake.datasets.registry import DATASETS
from unbrake.datasets.source import Dataset, Tables
from unbrake.errors import InputError, unknown
from unbrake.notes import Note
from unbrake.output import write_files, write_table
from unbrake.parallel import with_progress
from unbrake.readers import read
from unbrake.readers.cells import as_text
from unbrake.readers.files import PathLike
from unbrake.readers.samples import schema_first

_LOADERS = ("clinical.py", "predictio.py", "registry.py", "source.py", "store.py", "studies.py")


def _dataset(name: str) -> Dataset:
    if name == ilsps.NAME:
        raise InputError(f"{name} is no cohort. It serves `train ilsps` and `datasets export`.")
    if name not in DATASETS:
        raise unknown("dataset", name, DATASETS)
    return DATASETS[name]


def checksums(name: str) -> dict[str, str]:
    """The SHA-256 of each file of a dataset."""
    return {file: pinned()[file]["sha256"] for file in _dataset(name).files}


def _parse(dataset: Dataset) -> Tables:
    """The loader's tables as Parquet can hold them: samples as text, under plain labels."""

    def labelled(frame: pd.DataFrame, rows: str) -> pd.DataFrame:
        return frame.rename(index=str, columns=str).rename_axis(index=rows, columns=None)

    samples, expression = dataset.load(*map(fetch_file, dataset.files))
    return Tables(
        labelled(samples.astype(object).map(as_text), "sample"),
        None if expression is None else labelled(expression.astype(float), "gene"),
    )


def _tables(name: str) -> Tables:
    """A cohort's tables, which are parsed again after a change to a loader or a pin."""
    dataset = _dataset(name)
    key = checksums(name), [Path(__file__).with_name(file).read_bytes() for file in _LOADERS]
    parsed = cache(partial(_parse, dataset))
    samples = cached_table(f"{name}-samples", key, lambda: parsed().samples)
    if dataset.unit is None:
        return Tables(samples)
    return Tables(samples, cached_table(f"{name}-expression", key, lambda: parsed().expression))


def load(name: str) -> Cohort:
    """A public cohort, downloaded and cached on first use.

    Its `response` is objective response where the study gives RECIST, and else the study's label.
    """
    dataset, tables = _dataset(name), _tables(name)
    cohort = read(tables.expression, tables.samples, unit=dataset.unit, timepoint="pre")
    samples = cohort.samples.dropna(axis=1, how="all").copy()
    samples["cohort"] = pd.Series(name, samples.index, object)
    if "recist" in samples:
        samples["response"] = objective_response(samples["recist"])
    elif "benefit" in samples:
        samples["response"] = samples["benefit"]
    # How our own loaders name their columns is no news to the user.
    log = [note for note in cohort.log if note.subject not in COLUMNS]
    log += [Note("caution", name, caveat) for caveat in dataset.caveats]
    return replace(cohort, samples=schema_first(samples), log=tuple(log), options={"dataset": name})


def fetch(name: str) -> list[Path]:
    """Download, check and parse a dataset, so that it loads offline. Returns its files.

    `all` is every cohort, with the gene sets and the other reference files.
    """
    if name == "all":
        files = [fetch_file(file) for file in with_progress(pinned(), "Downloading")]
        for cohort in with_progress(DATASETS, "Parsing"):
            _tables(cohort)
        return files
    if name == ilsps.NAME:
        return [fetch_file(file) for file in ilsps.FILES]
    files = [fetch_file(file) for file in _dataset(name).files]
    _tables(name)
    return files


def overview() -> pd.DataFrame:
    """A row for each public cohort."""
    rows = {
        name: {
            "cancer": dataset.cancer,
            "content": dataset.content,
            "study": dataset.study,
            "cached": all(cached_path(file).is_file() for file in dataset.files),
        }
        for name, dataset in DATASETS.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("dataset")


def _cohort_files(cohort: Cohort) -> dict[str, pd.DataFrame]:
    if cohort.expression is None:
        return {"samples.csv": cohort.samples}
    frame = cohort.expression.to_frame().T.rename_axis(index="gene", columns=None)
    if (frame % 1 == 0).all(axis=None):
        frame = frame.astype("int64")
    return {"samples.csv": cohort.samples, "expression.tsv.gz": frame}


def export(cohort: str | Cohort, out: PathLike) -> list[Path]:
    """Write samples.csv and, if there is expression, expression.tsv.gz in its own unit.

    `ilsps_tables` gives types.csv, trials.csv and patients.csv.
    """
    if isinstance(cohort, Cohort):
        tables, inputs = _cohort_files(cohort), cohort.files
    elif cohort == ilsps.NAME:
        tables, inputs = ilsps.exported(), ()
    else:
        return export(load(cohort), out)
    writers = {name: partial(write_table, table) for name, table in tables.items()}
    write_files(Path(out), writers, inputs=inputs)
    return [Path(out, name) for name in tables]
