"""Write a command's folder of results, with a record of how they were made."""

import json
import os
import platform
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from unbrake.api.reporting import report_of
from unbrake.cohort.genes import CODING
from unbrake.datasets.download import sha256
from unbrake.datasets.store import checksums
from unbrake.errors import unknown
from unbrake.models import Model
from unbrake.output import Writer, write_files, write_table
from unbrake.readers.files import PathLike, is_path
from unbrake.version import __version__

RECORD = "run.json"
FIGURE_FORMATS = ("svg", "pdf", "png")


def table_files(tables: Mapping[str, pd.DataFrame]) -> dict[str, Writer]:
    return {f"{name}.csv": partial(write_table, table) for name, table in tables.items()}


def check_figures(figures: str | None) -> None:
    if figures not in (None, *FIGURE_FORMATS):
        raise unknown("format of figures", str(figures), FIGURE_FORMATS)


def report_files(result: object, figures: str | None) -> dict[str, Writer]:
    """The report on a result and, if `figures` names a format, each of its figures."""
    check_figures(figures)
    page = report_of(result)
    drawn = page.figures.items() if figures else ()
    return {"report.html": page.save} | {f"figure_{n}.{figures}": one.save for n, one in drawn}


def files_among(sources: Iterable[object]) -> Iterator[Path]:
    """The files that some arguments name, in lists and folders too."""
    for source in sources:
        if isinstance(source, list | tuple):
            yield from files_among(source)
        # Unlike Path's, these two bear any text, such as a long list of genes.
        elif is_path(source) and os.path.exists(name := os.path.expanduser(source)):  # noqa: PTH110, PTH111
            path = Path(name)
            yield from filter(Path.is_file, sorted(path.rglob("*")) if path.is_dir() else [path])


def _plain(value: object) -> object:
    """An option as JSON. Of a table in memory only the kind is kept, never patients' values."""
    if isinstance(value, Model):
        return value.name
    return str(value) if is_path(value) else f"<{type(value).__name__}>"


def _earlier_results(folder: Path, command: str) -> list[Path]:
    """The files that this command last wrote here, if nobody has changed them since."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        record = json.loads((folder / RECORD).read_bytes())
        written = record["outputs"] if record["command"] == command else {}
        own = (path for path in folder.iterdir() if path.name in written and path.is_file())
        return [path for path in own if sha256(path) == written[path.name]]
    return []


def write_results(
    out: PathLike,
    command: str,
    files: Mapping[str, Writer],
    options: Mapping[str, object],
    sources: Iterable[object],
    datasets: Iterable[str] = (),
) -> None:
    """Write the files and run.json, whole or not at all. `sources` are the inputs of any kind."""
    folder, inputs = Path(out).expanduser(), list(files_among(sources))

    def write_record(path: Path) -> None:
        libraries = {name: version(name) for name in ("numpy", "pandas", "scipy", "pyarrow")}
        record = {
            "command": command,
            "versions": {"unbrake": __version__, "python": platform.python_version(), **libraries},
            "gene_universe": CODING,
            "inputs": {str(file): sha256(file) for file in inputs},
            "datasets": {name: checksums(name) for name in datasets},
            "options": options,
            "seed": options.get("seed"),
            "outputs": {name: sha256(path.with_name(name)) for name in files},
        }
        path.write_text(json.dumps(record, indent=2, default=_plain) + "\n", encoding="utf-8")

    # An earlier cohort's evaluation must not sit beside this one's scores.
    earlier = (path for path in _earlier_results(folder, command) if path.name not in files)
    obsolete = [path for path in earlier if not any(map(path.samefile, inputs))]
    write_files(folder, {**files, RECORD: write_record}, inputs=inputs, obsolete=obsolete)
