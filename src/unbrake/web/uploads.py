"""Uploaded files: on disk only while they are being read."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Annotated

from fastapi import UploadFile
from pydantic import BaseModel, Field, Json

import unbrake
from unbrake.cohort import Cohort
from unbrake.cohort.outcomes import check_choices
from unbrake.errors import InputError, SeveralTablesError, UnbrakeError
from unbrake.readers.samples import Preview, preview

# The readers' advice names the command's options. The page has controls in their place.
_ADVICE = {
    r"name that with (?=--column)": "pass ",
    r"Choose one as '.*'": "Choose one below",
    r"--column '?(\w+)=HEADER'?": r"\1 for that column",
    r"--column '(\w+)=(.+?)'(?=[ ,.]|$)": r"\1 for “\2”",
    r"\b([Pp])ass (?=\w+ for )": lambda found: "Choose " if found[1] == "P" else "choose ",
    r"--(unit|endpoint|timepoint)\b": r"the \1",
    r"--expression, --samples or --dataset": "expression or a sample table",
    r"--(expression|samples|column)\b": r"\1",
}


_Choices = Annotated[Json[dict[str, str]], Field(default="{}", validate_default=True)]


class Submission(BaseModel):
    """The cohort form. Several expression files are a folder of per-sample files.

    `sheets` has the chosen table of each file with several, by a name such as `samples/a.xlsx`.
    """

    expression: list[UploadFile] = []
    samples: list[UploadFile] = []
    columns: _Choices
    sheets: _Choices
    unit: str = ""
    timepoint: str = ""
    endpoint: str = "objective"
    simulated: bool = False


def for_the_page(message: str) -> str:
    """
    >>> for_the_page("It has no unit. Pass --column 'os_days=OS', or give --unit")
    'It has no unit. Choose os_days for “OS”, or give the unit'
    """
    for pattern, advice in _ADVICE.items():
        message = re.sub(pattern, advice, message)  # type: ignore[call-overload]
    return message


def _store(files: Sequence[UploadFile], folder: Path) -> list[Path]:
    """Names are kept, as they can be sample ids; but only what stays inside the folder."""
    paths = []
    for file in (file for file in files if file.filename):
        parts = (re.sub(r"[\\:\0]", "_", part) for part in PurePosixPath(file.filename or "").parts)
        path = folder.joinpath(*(part for part in parts if part.strip("./")))
        if path.suffix.lower() == ".zip":
            raise InputError(f"{file.filename} is an archive. Unpack it, and choose its files.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as copy:
                shutil.copyfileobj(file.file, copy)
        except OSError as error:
            raise InputError(f"{file.filename} cannot be stored: {error.strerror}.") from error
        paths.append(path)
    return paths


class Upload:
    """A submission's files in a private folder, which `close` deletes."""

    def __init__(self, submission: Submission) -> None:
        check_choices(submission.endpoint, submission.timepoint or None)
        self.submission = submission
        self._folder = tempfile.TemporaryDirectory(prefix="unbrake-upload-")
        try:
            self.expression = _store(submission.expression, Path(self._folder.name, "expression"))
            self.samples = _store(submission.samples, Path(self._folder.name, "samples"))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._folder.cleanup()

    def without_paths(self, text: str) -> str:
        folder = re.escape(self._folder.name + os.sep)
        return re.sub(rf"{folder}((expression|samples){re.escape(os.sep)})?", "", text)

    def explain(self, error: UnbrakeError) -> str:
        return for_the_page(self.without_paths(str(error)))

    def _name(self, path: object) -> str:
        """How the page knows a file, as in `samples/a.xlsx`."""
        return Path(os.path.relpath(str(path), self._folder.name)).as_posix()

    def _source(self, path: Path) -> Path:
        """The file with its chosen table, as the readers take it."""
        sheet = self.submission.sheets.get(self._name(path), "").replace("/", "").replace("\\", "")
        return path.with_name(f"{path.name}#{sheet}") if sheet else path

    def sheets_to_choose(self, error: BaseException | None) -> dict[str, list[str]]:
        """The tables of the file that an error says has several."""
        while error is not None and not isinstance(error, SeveralTablesError):
            error = error.__cause__
        return {} if error is None else {self._name(error.file): error.names}

    def previews(self) -> list[Preview]:
        """The sample tables' columns, as far as they can be read."""
        found = []
        for path in self.samples:
            with suppress(InputError):  # `cohort` reports it
                found += preview(self._source(path), self.submission.columns)
        return found

    def cohort(self) -> Cohort:
        given = self.submission
        if given.simulated:
            return unbrake.simulate()
        return unbrake.read(
            self._source(Path(os.path.commonpath(self.expression))) if self.expression else None,
            [*map(self._source, self.samples)],
            unit=given.unit or None,
            columns=given.columns,
            timepoint=given.timepoint or None,
        )
