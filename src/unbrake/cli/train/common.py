"""The options and the ending that all training commands share."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import unbrake
from unbrake.cli.input import Input
from unbrake.cli.options import Figures, Seed
from unbrake.cli.printing import print_notes, sum_up


@dataclass(frozen=True)
class Common:
    output: Annotated[
        Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ]
    out: Annotated[
        Path | None,
        Option(
            "--out", metavar="DIR", help="The report's folder. By default, MODEL-report beside it."
        ),
    ] = None
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="The model's name. By default, its file's."),
    ] = None
    folds: Annotated[
        int, Option(metavar="N", help="The folds of the cross-validation; 0 skips it.")
    ] = 5
    repeats: Annotated[int, Option(metavar="N", help="How often to repeat it.")] = 1
    seed: Seed = 0
    figures: Figures = None

    def train(self, method: str, source: Input, cohort: Any, **own: Any) -> None:
        """Train at the endpoint and time point of `source`, write the results, and sum up."""
        out = self.out or self.output.with_name(f"{self.output.stem}-report")
        own |= {"endpoint": source.endpoint, "timepoint": source.timepoint}
        training = unbrake.derive(method, cohort, **asdict(replace(self, out=out)), **own)
        print_notes(training.log)
        sum_up(unbrake.report_of(training).lead)
        print(
            *(path.expanduser().resolve() for path in (self.output, out / "report.html")), sep="\n"
        )
