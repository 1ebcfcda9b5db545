"""Read Parquet, once its metadata show that it will fit. A large matrix is read in parts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unbrake.arrays import Flags, Floats, Integers
from unbrake.cohort import disk
from unbrake.readers.files import parsing
from unbrake.readers.grid import Block, Table, from_frame, tidy
from unbrake.readers.limits import check_shape, check_unpacked

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

_LEADING_COLUMNS = 20  # numbers before a column of text are annotations this far in


def _decoded_size(column: pa.ChunkedArray) -> int:
    """The bytes of a column once each row has its own copy of its text."""
    if not pa.types.is_dictionary(column.type):
        return int(column.nbytes)
    lengths = (pc.binary_length(part.dictionary).take(part.indices) for part in column.chunks)
    return sum(pc.sum(part).as_py() or 0 for part in lengths)


def _open(path: Path) -> "ParquetFile":
    import pyarrow.parquet as pq

    stream = pa.OSFile(str(path))
    about = pq.read_metadata(stream)
    check_shape(about.num_rows, about.num_columns)
    stored = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
    check_unpacked(max(stored, 8 * about.num_rows * about.num_columns), stream.size())
    texts = [column.path for column in about.schema if column.physical_type == "BYTE_ARRAY"]
    return pq.ParquetFile(stream, metadata=about, read_dictionary=texts, pre_buffer=False)


def _to_frame(table: pa.Table, path: Path) -> pd.DataFrame:
    check_unpacked(sum(map(_decoded_size, table.columns)), path.stat().st_size)
    table.validate(full=True)
    return table.to_pandas()


def read_parquet(path: Path) -> pd.DataFrame:
    with parsing("Parquet"):
        return _to_frame(_open(path).read(), path)


@dataclass(frozen=True)
class UnreadNumbers:
    """Stands for the array of some `rows` of a file's columns of numbers, or for its transpose."""

    file: "ParquetFile"
    names: np.ndarray
    rows: Integers
    transposed: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        shape = len(self.rows), len(self.names)
        return shape[::-1] if self.transposed else shape

    @property
    def T(self) -> "UnreadNumbers":
        return replace(self, transposed=not self.transposed)

    def __getitem__(self, key: Any) -> Any:
        """One column's values, or else a smaller stand-in."""
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        if isinstance(columns, int):
            return self._read(slice(columns, columns + 1))[0, rows]
        return replace(self, rows=self.rows[rows], names=self.names[columns])

    def _read(self, span: slice) -> Floats:
        """Columns × rows."""
        with parsing("Parquet"):
            table = self.file.read(self.names[span].tolist())
            single = all(kind == pa.float32() for kind in table.schema.types)
            values = np.empty((table.num_columns, len(self.rows)), "f4" if single else "f8")
            for target, column in zip(values, table.columns, strict=True):
                target[:] = column.to_numpy()[self.rows]
        return values

    def _parts(self) -> Iterator[tuple[slice, Floats]]:
        size = 8 * self.file.metadata.num_rows * len(self.names)
        return ((span, self._read(span)) for span in disk.tile_slices(len(self.names), size))

    def has_number(self) -> Flags:
        """For each row."""
        return np.any([~np.isnan(part).all(axis=0) for _, part in self._parts()], axis=0)

    def to_disk(self) -> disk.DiskMatrix:
        parts = ((span, part if self.transposed else part.T) for span, part in self._parts())
        stored = disk.DiskMatrix.store(self.shape, parts, by_rows=self.transposed)
        pa.default_memory_pool().release_unused()
        return stored


def open_parquet_matrix(path: Path) -> pd.DataFrame | Table:
    """A small file whole. Of a large one, the text, with the numbers still in the file."""
    with parsing("Parquet"):
        file = _open(path)
        schema, height = file.schema_arrow, file.metadata.num_rows
        names = pd.Index(schema.names)
        if 8 * height * len(names) <= disk.LARGEST_IN_MEMORY or names.has_duplicates:
            return _to_frame(file.read(), path)
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        plain = np.array([pa.types.is_floating(t) or pa.types.is_integer(t) for t in schema.types])
        described = names.isin([name for name in index if isinstance(name, str)])
        # Text further in, such as a closing column of ids, moves in front of the numbers.
        leading = np.flatnonzero(~(plain | described)[: min(_LEADING_COLUMNS, len(names) - 1)])
        plain[: leading.max(initial=-1) + 1] = False
        plain &= ~described
        texts = file.read(names[~plain & ~described].tolist(), use_pandas_metadata=True)
        front = from_frame(_to_frame(texts, path))
    if not plain.any():
        return front
    numbers = UnreadNumbers(file, names[plain].to_numpy(object), np.arange(height))
    header = [*front.header, *map(tidy, numbers.names)]
    return Table(header, Block(list(front.columns), numbers, []))
