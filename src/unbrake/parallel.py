"""Work on all cores: a matrix in blocks of rows, or a list of long tasks."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from pickle import PicklingError
from typing import Any, Literal, NamedTuple, TypeVar

from unbrake import cluster
from unbrake.errors import InputError, UnbrakeError

Task = TypeVar("Task")
Result = TypeVar("Result")
Here = Literal["processes", "threads", "in turn"]

# Small enough that a block's temporaries stay in the processor's cache.
_CELLS_PER_BLOCK = 200_000
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class _Allowance(NamedTuple):
    cores: int
    client: Any = None
    in_task: bool = False


_ALONE = _Allowance(1, in_task=True)
_allowance: ContextVar[_Allowance] = ContextVar("allowance")


def _allowed() -> _Allowance:
    present = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _allowance.get(_Allowance(present or 1))


def cores() -> int:
    """How many threads the work at hand may use."""
    return _allowed().cores


def _limit_threads(threads: int) -> Any:
    """Limit the native libraries that are loaded, and those that will be."""
    import scipy.linalg  # noqa: F401  (loaded first, so that its BLAS gets its threads back)
    from threadpoolctl import threadpool_limits

    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(threads)))
    return threadpool_limits(threads)


@contextmanager
def _within(allowance: _Allowance) -> Iterator[None]:
    token, before = _allowance.set(allowance), list(map(os.getenv, _THREAD_VARIABLES))
    try:
        with _limit_threads(allowance.cores):
            yield
    finally:
        _allowance.reset(token)
        for name, value in zip(_THREAD_VARIABLES, before, strict=True):
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Bound the cores that the calls inside use, or send their long tasks to a cluster.

    Args:
        jobs: The most cores to use on this machine, BLAS included. By default, all.
        scheduler: The address of a Dask scheduler. Its workers get the patients' data.
    """
    if jobs is not None and jobs < 1:
        raise InputError("--jobs takes 1 or more.")
    with ExitStack() as stack:
        client = None if scheduler is None else stack.enter_context(cluster.connect(scheduler))
        if jobs or scheduler:
            import pyarrow

            stack.callback(pyarrow.set_cpu_count, pyarrow.cpu_count())
            stack.enter_context(_within(_Allowance(min(jobs or cores(), cores()), client)))
            pyarrow.set_cpu_count(cores())
        yield


def row_blocks(rows: int, columns: int) -> list[slice]:
    """Consecutive slices of a matrix's rows. They depend on its shape alone."""
    size = max(1, _CELLS_PER_BLOCK // max(1, columns))
    return [slice(start, min(start + size, rows)) for start in range(0, max(rows, 1), size)]


def _in_threads(
    work: Callable[[Task], Result], tasks: Sequence[Task], threads: int
) -> list[Result]:
    with ThreadPoolExecutor(threads, initializer=_allowance.set, initargs=(_ALONE,)) as pool:
        return list(pool.map(work, tasks))


def map_blocks(work: Callable[[slice], Result], rows: int, columns: int) -> list[Result]:
    """Call `work` on consecutive slices of the rows, and return its results in order.

    Threads suffice, because NumPy and SciPy release the interpreter's lock.
    """
    blocks, threads = row_blocks(rows, columns), cores()
    if len(blocks) == 1 or threads == 1:
        return [work(block) for block in blocks]
    # Under a bound, each of these threads gets one core and no threads of its own.
    with _within(_ALONE) if _allowance.get(None) else nullcontext():
        return _in_threads(work, blocks, threads)


def with_progress(items: Iterable[Task], title: str, total: int | None = None) -> Iterable[Task]:
    """The items, with a progress bar on standard error if that is a terminal."""
    if not sys.stderr.isatty() or _allowed().in_task:
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, title, total, console=Console(stderr=True), transient=True)


def _alone(work: Callable[[Task], Result], task: Task) -> Result:
    # On one thread, sums come out the same to the last bit wherever the task runs.
    with _within(_ALONE):
        return work(task)


def _in_worker(work: Callable[[Task], Result], task: Task) -> Result:
    # For good: the limit is the process's, so one task's end must not lift it for another.
    _limit_threads(1)
    return _alone(work, task)


def _in_processes(
    work: Callable[[Task], Result], tasks: Sequence[Task], processes: int
) -> Iterator[Result]:
    from joblib import Parallel, delayed

    try:
        yield from Parallel(processes, return_as="generator")(
            delayed(_alone)(work, task) for task in tasks
        )
    except BrokenExecutor as error:
        raise UnbrakeError(
            "A worker process ended abruptly. If it lacked memory, use fewer --jobs."
        ) from error
    except PicklingError as error:
        if "OSError" not in str(error.__cause__):  # joblib keeps only the text of the cause
            raise
        raise UnbrakeError(
            "The worker processes share their data through a temporary file, which cannot be "
            "written. Set JOBLIB_TEMP_FOLDER to a folder with room for it, or use --jobs 1."
        ) from error


def map_tasks(
    work: Callable[[Task], Result], tasks: Sequence[Task], title: str, *, here: Here = "processes"
) -> list[Result]:
    """Call `work` on each task on the cluster if one is named, and else `here`, in order.

    A task gets one core, so tasks that it starts itself run one after the other. Starting processes
    takes a second: shorter work runs in `threads` if it is all NumPy's, and else `in turn`.
    """
    allowed = _allowed()
    if allowed.in_task:
        return [work(task) for task in tasks]
    if allowed.client is not None:
        results = cluster.run(allowed.client, partial(_in_worker, work), tasks)
    elif here != "processes":
        with _within(_ALONE):
            return _in_threads(work, tasks, allowed.cores if here == "threads" else 1)
    else:
        results = _in_processes(work, tasks, max(1, min(allowed.cores, len(tasks))))
    return list(with_progress(results, title, len(tasks)))
