"""Keep tables that are slow to make."""

import hashlib
from collections.abc import Callable
from contextlib import suppress

import pandas as pd
import pyarrow as pa

from unbrake.datasets.download import cache_folder
from unbrake.errors import InputError
from unbrake.output import write_file
from unbrake.version import __version__


def cached_table(name: str, key: object, make: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """The table that `make` gives. The text of `key` must hold all that it depends on."""
    import pyarrow.parquet as pq  # scoring imports this package, and should not wait for that

    digest = hashlib.sha256(repr((__version__, key)).encode()).hexdigest()[:16]
    path = cache_folder() / "tables" / f"{name}-{digest}.parquet"
    with suppress(OSError, ValueError, pa.ArrowException):  # absent or damaged: make it again
        return pq.ParquetFile(path, page_checksum_verification=True).read().to_pandas()
    table = make()
    with suppress(InputError):  # a read-only cache is only slower
        write_file(path, lambda to: table.to_parquet(to, write_page_checksum=True))
    return table
