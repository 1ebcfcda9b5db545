"""Run tasks on a Dask cluster.

Not through joblib's Dask back end: that keeps large inputs on a single worker, which may stop,
and computes on this machine when the cluster has only one thread.
"""

import logging
import operator
import pickle
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from unbrake.errors import UnbrakeError, needs_extra
from unbrake.version import __version__

_CONNECTION_SECONDS: float = 10
_WORKER_SECONDS: float = 60


def _is_news(record: logging.LogRecord) -> bool:
    """Dask logs a traceback when the client's closing ends its attempt to connect again."""
    import asyncio  # `--help` loads this module

    return not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)


def connect(address: str) -> Any:
    """A client of the scheduler at that address."""
    with needs_extra("cluster"):
        from distributed import Client
    logging.getLogger("distributed.client").addFilter(_is_news)
    try:
        if not address.strip():  # Dask would start a cluster of its own
            raise ValueError("the address is empty")
        return Client(address, timeout=_CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UnbrakeError(
            f"No Dask scheduler answers at {address!r} ({error}). "
            "Give the address that `dask scheduler` prints, as tcp://HOST:PORT."
        ) from error


def _on_worker(version: str, work: Callable[[Any], Any], task: Any) -> Any:
    if version != __version__:
        raise UnbrakeError(f"A Dask worker has unbrake {__version__}, and this is {version}.")
    return work(task)


@contextmanager
def _explained() -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    try:
        yield
    except ImportError as error:
        raise UnbrakeError(
            f"A Dask worker lacks {error.name}. Install unbrake {__version__} on every worker."
        ) from error
    except KilledWorker as error:
        raise UnbrakeError(
            "One task ended every Dask worker that tried it. They may need more memory."
        ) from error
    except (CancelledError, ClosedClientError, CommClosedError) as error:
        raise UnbrakeError("The connection to the Dask scheduler was lost.") from error


def _result(client: Any, future: Any) -> Any:
    """Wait for as long as the cluster has a worker, or has had one lately."""
    staffed = time.monotonic()
    while not future.done():
        if time.monotonic() - staffed > _WORKER_SECONDS:
            raise UnbrakeError(
                f"The Dask scheduler has had no worker for {_WORKER_SECONDS:g} seconds. "
                "Start one with `dask worker ADDRESS`."
            )
        with suppress(TimeoutError):
            future.exception(timeout=1)
        with suppress(OSError):  # a lost connection will cancel the future
            if not future.done() and client.status == "running" and client.nthreads():
                staffed = time.monotonic()
    return future.result()


def run(client: Any, work: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterator[Any]:
    """Each task's result, in order. `work` and the data in it are sent once."""
    import cloudpickle

    def sent(value: object) -> Any:
        # As bytes, the scheduler can keep it for the next worker, and needs no unbrake itself.
        return client.submit(pickle.loads, cloudpickle.dumps(value), pure=False)

    with _explained():
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = sent(partial(_on_worker, __version__, work))
            futures = [client.submit(operator.call, shared, sent(t), pure=False) for t in tasks]
        try:
            yield from (_result(client, future) for future in futures)
        finally:
            for future in futures:  # after an error, the cluster drops the rest
                future.release()
