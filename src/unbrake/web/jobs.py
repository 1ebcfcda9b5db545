"""Runs on uploaded cohorts, one after the other. Their results are kept only in memory."""

import io
import logging
import secrets
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from dataclasses import dataclass, field, replace

import unbrake
from unbrake.api.running import STAGES, Run
from unbrake.errors import UnbrakeError
from unbrake.output import write_table
from unbrake.web.uploads import Upload

_MOST_KEPT = 50
_STAGES = ("Waiting for other runs", "Reading", *STAGES)


@dataclass
class Job:
    """It has ended when it has `files` or an `error`."""

    stage: str = _STAGES[0]
    files: dict[str, bytes] = field(default_factory=dict)
    error: str = ""

    @property
    def progress(self) -> float:
        return 1.0 if self.files else _STAGES.index(self.stage) / len(_STAGES)


def _files(result: Run) -> dict[str, bytes]:
    files = {"report.html": unbrake.report_of(result).html.encode()}
    for name, table in result.tables.items():
        write_table(table, text := io.StringIO())
        files[f"{name}.csv"] = text.getvalue().encode()
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return files | {"results.zip": packed.getvalue()}


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()
        self._worker = ThreadPoolExecutor(1)
        self._stopping = False

    def get(self, token: str) -> Job | None:
        return self._jobs.get(token)

    def start(self, upload: Upload) -> str:
        """Queue a run. Only those who have the token that this returns can see its results."""
        token, job = secrets.token_urlsafe(24), Job()
        with self._lock:
            ended = [old for old, kept in self._jobs.items() if kept.files or kept.error]
            for old in ended[:-_MOST_KEPT]:
                del self._jobs[old]
            self._jobs[token] = job
        self._worker.submit(copy_context().run, self._run, job, upload)
        return token

    def _run(self, job: Job, upload: Upload) -> None:
        def reach(stage: str) -> None:
            if self._stopping:
                raise UnbrakeError("unbrake was stopped.")
            job.stage = stage

        given = upload.submission
        try:
            with closing(upload):
                reach("Reading")
                cohort = upload.cohort()
                log = (replace(n, message=upload.without_paths(n.message)) for n in cohort.log)
                result = unbrake.run(
                    replace(cohort, log=tuple(log)),
                    endpoint=given.endpoint,
                    timepoint=given.timepoint or None,
                    progress=reach,
                )
                files = _files(result)
            job.files = files  # only now, so that a run that has ended has no upload left
        except UnbrakeError as error:
            job.error = upload.explain(error)
        except Exception:  # or the page would wait for ever
            logging.getLogger(__name__).exception("A run failed")
            job.error = "The run met a fault in unbrake. Its terminal has the details."

    def stop(self) -> None:
        """End each run at its next stage, so that its files are deleted."""
        self._stopping = True
        self._worker.shutdown()
