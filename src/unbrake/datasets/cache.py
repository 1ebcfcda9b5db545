"""Keep tables that are slow to make."""

import hashlib
import zlib
from collections.abc import Callable
from contextlib import suppress

import pandas as pd
import pyarrow as pa

from unbrake.datasets.download import cache_folder
from unbrake.errors import InputError
from unbrake.output import write_file
from unbrake.version import __version__

_CHECKSUM_BYTES = 4


def _checksum(content: bytes | memoryview) -> bytes:
    """An entry is this and then Parquet, whose own checksums leave out the names and the types."""
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


def cached_table(name: str, key: object, make: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """The table that `make` gives. The text of `key` must hold all that it depends on."""
    import pyarrow.parquet as pq  # scoring imports this package, and should not wait for that

    digest = hashlib.sha256(repr((__version__, key)).encode()).hexdigest()[:16]
    path = cache_folder() / "tables" / f"{name}-{digest}.table"
    # An entry that is absent, damaged, or written by other libraries is made again.
    with suppress(OSError, ValueError, pa.ArrowException):
        entry = memoryview(path.read_bytes())
        if entry[:_CHECKSUM_BYTES] == _checksum(content := entry[_CHECKSUM_BYTES:]):
            return pq.ParquetFile(pa.BufferReader(content)).read().to_pandas()
    table = make()
    packed = table.to_parquet()
    with suppress(InputError):  # a read-only cache is only slower
        write_file(path, lambda to: to.write_bytes(_checksum(packed) + packed))
    return table
