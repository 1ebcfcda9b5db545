"""What was converted, assumed, dropped or not computed, and why."""

import html
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from unbrake.errors import count, listing

Kind = Literal["converted", "assumed", "dropped", "not_computed", "partial", "caution"]
_NAMED_SAMPLES = 200
_MAIN_TABLES = ("table", "samples", "genes", "terms", "results")


@dataclass(frozen=True)
class Note:
    """One fact about a run. Without `samples`, it concerns all of them."""

    kind: Kind
    subject: str
    message: str
    samples: tuple[str, ...] = ()

    @property
    def is_gap(self) -> bool:
        """Whether it explains a missing or partial result."""
        return self.kind in ("not_computed", "partial")

    def concerns(self, sample: str) -> bool:
        return not self.samples or sample in self.samples

    @property
    def sentence(self) -> str:
        return f"{self.message[:1].upper()}{self.message[1:]}.".replace("?.", "?")


def affected(samples: pd.Index, chosen: object) -> tuple[str, ...]:
    """The `samples` of a note: those that a mask picks, or none if it picks all."""
    picked = samples[chosen]
    return () if len(picked) == len(samples) else tuple(picked)


def notes_table(notes: Iterable[Note]) -> pd.DataFrame:
    """The rows of notes.csv."""
    rows = [
        (note.kind, note.subject, note.message, listing(note.samples, _NAMED_SAMPLES))
        for note in notes
    ]
    return pd.DataFrame(rows, columns=["kind", "subject", "message", "samples"])


def merged(notes: Iterable[Note]) -> list[tuple[Note, list[str]]]:
    """Each distinct note once, with all the subjects that it was made about."""
    groups: dict[tuple[object, ...], tuple[Note, list[str]]] = {}
    for note in notes:
        key = (note.kind, note.message, note.samples)
        groups.setdefault(key, (note, []))[1].append(note.subject)
    return list(groups.values())


class Noted:
    """A result that carries notes: `log` holds them, and `notes` shows them as a table."""

    log: tuple[Note, ...]

    @property
    def notes(self) -> pd.DataFrame:
        return notes_table(self.log)

    def _repr_html_(self) -> str:
        """For Jupyter: what this is, its main table, and its notes."""
        table = next((getattr(self, name) for name in _MAIN_TABLES if hasattr(self, name)), None)
        title = repr(self) if repr(self).startswith("<") else type(self).__name__
        parts = [f"<p><b>{html.escape(title.strip('<>'))}</b></p>"]
        if isinstance(table, pd.DataFrame):
            parts.append(table.to_html(max_rows=20, max_cols=20, float_format="{:.3g}".format))
        if self.log:
            summary = f"<summary>{count(len(self.log), 'note')}</summary>"
            parts.append(f"<details>{summary}{self.notes.to_html(max_rows=100)}</details>")
        return "".join(parts)
