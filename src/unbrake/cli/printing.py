"""Tables to standard output or a file; notes to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import unbrake
from unbrake.errors import count, listing

if TYPE_CHECKING:
    import pandas as pd

    from unbrake.notes import Note

_SHOWN_NOTES = 25


def say(text: str) -> None:
    print(text, file=sys.stderr)


def sum_up(lines: Iterable[str]) -> None:
    say("\n".join(["", *lines, ""]))


def announce_report(result: object, folder: Path) -> None:
    """The answer that a result's report opens with, and then its path on standard output."""
    sum_up(unbrake.report_of(result).lead)
    print((folder / "report.html").expanduser().resolve())


@contextmanager
def stages() -> Iterator[Callable[[str], object]]:
    """A spinner on a terminal, and the function that tells it what is being done."""
    if not sys.stderr.isatty():
        yield lambda stage: None
        return
    from rich.console import Console

    with Console(stderr=True).status("Reading") as status:
        yield status.update


def emit(table: "pd.DataFrame", output: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """Write a table to standard output, or to a file that is none of the inputs."""
    from unbrake.output import settle, write_file, write_table

    if output is None or str(output) in ("-", "/dev/stdout"):
        settle()  # a reader that stops early, as `head` does, must not cost the other results
        write_table(table, sys.stdout)
    else:
        write_file(output, lambda path: write_table(table, path), inputs=filter(None, inputs))


def show(table: "pd.DataFrame") -> None:
    """Print a table for reading, in aligned columns."""
    cells = table.reset_index().astype(str)
    rows = [list(cells.columns), *cells.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def print_notes(log: Iterable["Note"]) -> None:
    """Each distinct note once. What changed the input comes before the gaps in the scores."""
    from unbrake.notes import merged

    notes = sorted(merged(log), key=lambda pair: pair[0].is_gap)
    for note, subjects in notes[:_SHOWN_NOTES]:
        whom = f" ({count(len(note.samples), 'sample')}: {listing(note.samples, 3)})"
        say(f"note: {listing(subjects, 4)}: {note.message}{whom if note.samples else ''}")
    if len(notes) > _SHOWN_NOTES:
        say(f"note: {len(notes) - _SHOWN_NOTES} more; `unbrake run` writes them all to notes.csv")
