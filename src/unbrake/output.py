"""Write results whole or not at all, with users' text kept as text."""

import gzip
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unbrake.errors import InputError

Writer = Callable[[Path], object]

# Spreadsheets run a cell that starts like this as a formula. An apostrophe disarms it.
_FORMULA = re.compile(r"^(?='*[=+\-@\t\r])")
DISARMED = r"^'('*[=+\-@\t\r])"
_CELLS_PER_WRITE = 200_000


def _disarm(value: object) -> object:
    return _FORMULA.sub("'", value) if isinstance(value, str) else value


def _as_text(table: pd.DataFrame, separator: str, *, header: bool = True) -> str:
    # A user's gene set or feature may have the index's name.
    table = table.reset_index(allow_duplicates=True) if table.index.name else table.copy()
    for place, kind in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            table.isetitem(place, table.iloc[:, place].map(_disarm, na_action="ignore"))
    table.columns = table.columns.map(_disarm)
    return table.to_csv(sep=separator, index=False, header=header, lineterminator="\n")


def _matrix_as_text(table: pd.DataFrame, separator: str) -> Iterator[str]:
    """Arrow formats the numbers of a run of rows as one flat array, whatever the table's width."""
    values, width = table.to_numpy(), table.shape[1]
    yield _as_text(pd.DataFrame(values[:0], table.index[:0], table.columns), separator)
    ids = _as_text(table.iloc[:, :0], separator, header=False).split("\n")
    step = max(1, _CELLS_PER_WRITE // width)
    for start in range(0, len(values), step):
        cells = pa.array(values[start : start + step].ravel(), from_pandas=True).cast(pa.string())
        rows = pa.ListArray.from_arrays(np.arange(0, len(cells) + 1, width), cells.fill_null(""))
        lines = zip(ids[start : start + step], pc.binary_join(rows, separator), strict=False)
        yield "".join(f"{name}{separator}{line}\n" for name, line in lines)


def _is_large_matrix(table: pd.DataFrame) -> bool:
    """Whether it is many numbers of one type, under ids that each take one line."""
    if table.size < _CELLS_PER_WRITE or not table.index.name:
        return False
    kind, *others = set(table.dtypes)
    plain = not others and kind in (np.float64, np.float32, np.int64)
    return plain and not any("\n" in str(name) for name in table.index)


def write_table(table: pd.DataFrame, target: Path | TextIO) -> None:
    """Write a table and its named index: tab-separated for .tsv, else comma-separated."""
    suffixes = [suffix.lower() for suffix in target.suffixes] if isinstance(target, Path) else []
    if suffixes[-1:] in ([".xlsx"], [".xls"], [".parquet"]):
        raise InputError(f"Tables are written as .csv or .tsv, not as {suffixes[-1]}.")
    separator = "\t" if ".tsv" in suffixes[-2:] else ","
    large = _is_large_matrix(table)
    parts = _matrix_as_text(table, separator) if large else [_as_text(table, separator)]
    if not isinstance(target, Path):
        target.writelines(parts)
        return
    packed = ".gz" in suffixes[-1:]
    with gzip.GzipFile(target, "wb", 1, mtime=0) if packed else target.open("wb") as stream:
        stream.writelines(map(str.encode, parts))


def check_targets(targets: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse to write over a folder or an input."""
    protected = list(inputs)
    for target in targets:
        if target.is_dir():
            raise InputError(f"{target} is a folder. Name a file to write.")
        if target.exists() and any(path.exists() and target.samefile(path) for path in protected):
            raise InputError(f"{target} is an input of this command. Write somewhere else.")


class _Batch(NamedTuple):
    """The folders of files that wait aside, and the moves that put them in place."""

    folders: ExitStack
    moves: list[Callable[[], None]]


_batch: ContextVar[_Batch | None] = ContextVar("batch", default=None)


@contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"Cannot write to {folder}: {cause}.") from error


def _move_all(staging: Path, folder: Path, obsolete: Iterable[Path]) -> None:
    with _writing_to(folder):
        for path in list(staging.iterdir()):
            with suppress(OSError):  # results that were made private stay so
                shutil.copymode(folder / path.name, path)
            path.replace(folder / path.name)
        for path in obsolete:
            path.unlink(missing_ok=True)


def settle() -> None:
    """Move into place all that waits aside."""
    moves = batch.moves if (batch := _batch.get()) else []
    try:
        while moves:
            moves[0]()
            del moves[0]
    except KeyboardInterrupt:  # old and new results must not stay mixed
        settle()
        raise


@contextmanager
def _joining(batch: _Batch | None) -> Iterator[None]:
    token = _batch.set(batch)
    try:
        yield
    finally:
        _batch.reset(token)


@contextmanager
def together() -> Iterator[_Batch]:
    """The files that are written inside, to any folders, arrive all at the end or not at all."""
    if batch := _batch.get():
        yield batch
        return
    with ExitStack() as folders, _joining(batch := _Batch(folders, [])):
        yield batch
        settle()


def write_files(
    folder: Path,
    files: Mapping[str, Writer],
    *,
    inputs: Iterable[Path] = (),
    obsolete: Iterable[Path] = (),
) -> None:
    """Write all the files aside, then move them into `folder`, so a failure changes nothing.

    The `obsolete` files go as the new ones arrive.
    """
    check_targets([folder / name for name in files], inputs)
    with together() as batch, _writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        aside = tempfile.TemporaryDirectory(prefix=".unbrake-", dir=folder)
        staging = Path(batch.folders.enter_context(aside))
        with _joining(None):  # a writer may call this itself, and its file must then be there
            for name, write in files.items():
                write(staging / name)
        batch.moves.append(partial(_move_all, staging, folder, list(obsolete)))


def write_file(path: Path, write: Writer, *, inputs: Iterable[Path] = ()) -> None:
    """Write one file whole or not at all."""
    if path.is_char_device() or path.is_fifo():
        write(path)  # /dev/stdout and pipes cannot be replaced
    else:
        path = path.expanduser().resolve()
        write_files(path.parent, {path.name: write}, inputs=inputs)
