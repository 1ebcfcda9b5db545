"""One look for every report: a self-contained page of text, figures and tables."""

import io
import itertools
import numbers
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import matplotlib.figure
import pandas as pd
from markupsafe import Markup
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.layout_engine import ConstrainedLayoutEngine

from unbrake.errors import count, listing
from unbrake.notes import Note, merged
from unbrake.report.style import STYLE
from unbrake.version import __version__

_MOST_ROWS = 2_000
# So that the same figure is the same file.
_UNDATED = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": {"CreationDate": None},
}
_DRAWING = threading.Lock()  # matplotlib's settings are global


@dataclass(frozen=True)
class Figure:
    """`draw` gets an empty axis. The size is in inches; two narrow figures share a row.

    Without a `name`, a figure is called after its section.
    """

    draw: Callable[[Any], object]
    caption: str
    width: float = 4.4
    height: float = 3.8
    name: str = ""

    def plot(self, axis: Any) -> None:
        """Draw on a matplotlib axis of your own."""
        with _DRAWING, matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
            self.draw(axis)

    def save(self, target: Any, image_format: str | None = None) -> None:
        """Write an SVG, PDF or PNG."""
        with _DRAWING, matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
            figure = matplotlib.figure.Figure((self.width, self.height), 72, layout="constrained")
            FigureCanvasSVG(figure)
            self.draw(figure.add_subplot())
            # Left to lay the figure out itself, savefig would draw it twice.
            ConstrainedLayoutEngine().execute(figure)
            figure.set_layout_engine(None)
            kind = image_format or Path(str(target)).suffix[1:]
            figure.savefig(target, format=image_format, metadata=_UNDATED.get(kind.lower()))

    @cached_property
    def svg(self) -> Markup:
        text = io.StringIO()
        self.save(text, "svg")
        return Markup(text.getvalue()[text.getvalue().index("<svg") :])

    def _repr_svg_(self) -> str:
        return str(self.svg)


def _cell(value: object) -> tuple[str, str]:
    """A cell's text, and for a number the value that it sorts by."""
    if isinstance(value, str):
        return value, ""
    if pd.isna(value):
        return "", ""
    if pd.api.types.is_bool(value):
        return "yes" if value else "no", ""
    if isinstance(value, numbers.Integral):
        return f"{value:,}", str(value)
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}", f"{value:.6g}"
    return str(value), ""


@dataclass(frozen=True, eq=False)
class Table:
    """A sortable table. A named index is its first column. On a phone, `prose` has no columns."""

    frame: pd.DataFrame
    caption: str = ""
    folded: bool = False
    prose: bool = False

    @property
    def shown(self) -> pd.DataFrame:
        frame = self.frame.head(_MOST_ROWS)
        return frame.reset_index(allow_duplicates=True) if frame.index.name else frame

    @property
    def rows(self) -> Iterable[Iterable[tuple[str, str]]]:
        return (map(_cell, row) for row in self.shown.itertuples(index=False, name=None))


@dataclass(frozen=True)
class Listing:
    """A numbered list, such as the references."""

    entries: Sequence[str]


@dataclass(frozen=True)
class Headlines:
    """A row of large figures, each with its label and a remark."""

    figures: Sequence[tuple[str, str, str]]


Block = str | Figure | Table | Listing | Headlines


@dataclass(frozen=True)
class Section:
    """Left out of the page if it has no blocks."""

    title: str
    blocks: Sequence[Block]


@cache
def _template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return environment.get_template("page.html")


@dataclass(frozen=True, repr=False)
class Page:
    """`lead` is the answer in plain words, and `warnings` stand above it."""

    title: str
    lead: Sequence[str]
    sections: Sequence[Section]
    warnings: Sequence[str] = ()

    def __repr__(self) -> str:
        return f"<Page {self.title}; figures {', '.join(self.figures) or 'none'}>"

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """The page's figures, by names that are safe for files."""
        named: dict[str, Figure] = {}
        for section in self.sections:
            for figure in (block for block in section.blocks if isinstance(block, Figure)):
                stem = "_".join(re.findall("[a-z0-9]+", (figure.name or section.title).lower()))
                names = (f"{stem[:60]}_{n}" if n > 1 else stem[:60] for n in itertools.count(1))
                named[next(name for name in names if name not in named)] = figure
        return named

    @cached_property
    def html(self) -> str:
        names = {id(figure): name for name, figure in self.figures.items()}
        return _template().render(
            page=self,
            version=__version__,
            most_rows=_MOST_ROWS,
            name_of=lambda figure: names[id(figure)],
        )

    def _repr_html_(self) -> str:
        # In a frame, the page's style stays out of the notebook's.
        frame = Markup('<iframe srcdoc="{}" style="width:100%;height:48rem;border:0"></iframe>')
        return str(frame.format(self.html))

    def save(self, path: str | Path) -> None:
        Path(path).expanduser().write_text(self.html, encoding="utf-8")


def notes_block(log: Iterable[Note], caption: str = "", folded: bool = False) -> list[Block]:
    """A table with each distinct note once; nothing if there are none."""
    rows = [
        (
            note.kind.replace("_", " "),
            listing(subjects, 6),
            note.message,
            f"{count(len(note.samples), 'sample')}: {listing(note.samples)}"
            if note.samples
            else "",
        )
        for note, subjects in merged(log)
    ]
    frame = pd.DataFrame(rows, columns=["Kind", "About", "Note", "Samples"])
    return [Table(frame, caption, folded, prose=True)] if rows else []


def if_simulated(log: Iterable[Note]) -> list[str]:
    """The warning at the top of a page on simulated patients."""
    return [note.sentence for note in log if note.subject == "simulated"]


def interval_text(table: pd.DataFrame, name: str, signed: bool = False) -> pd.Series:
    """An estimate and its interval, as in `0.71 (0.62–0.79)`."""
    form = "+.2f" if signed else ".2f"

    def text(value: float, low: float, high: float) -> str:
        between = " to " if signed or low < 0 else "–"
        interval = "" if pd.isna(low) else f" ({low:{form}}{between}{high:{form}})"
        return "" if pd.isna(value) else f"{value:{form}}{interval}".replace("-", "−")

    columns = table.reindex(columns=[name, f"{name}_low", f"{name}_high"])
    return pd.Series([text(*row) for row in columns.to_numpy()], table.index, object)
