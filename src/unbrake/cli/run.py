"""`unbrake run` and `unbrake demo`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import unbrake
from unbrake.cli.evaluate import Analysis
from unbrake.cli.groups import takes_groups
from unbrake.cli.input import Input
from unbrake.cli.options import Biomarkers, Figures, OutputFolder, Seed
from unbrake.cli.printing import announce_report, print_notes, stages

if TYPE_CHECKING:
    from unbrake.api.running import Run


def _finish(result: "Run", out: Path) -> None:
    print_notes(note for note in result.log if not note.is_gap)
    announce_report(result, out)


@takes_groups
def run(
    source: Input,
    chosen: Biomarkers,
    analysis: Analysis,
    out: OutputFolder,
    figures: Figures = None,
) -> None:
    """Score a cohort, evaluate it if it has outcomes, and write a report. Prints its path.

    \b
    unbrake run --expression counts.tsv.gz --samples clinic.xlsx --out results
    unbrake run --dataset gide --out results
    """
    options = asdict(chosen) | analysis.keywords(source)
    with stages() as progress:
        result = unbrake.run(source.cohort(), out, figures=figures, progress=progress, **options)
    _finish(result, out)


@takes_groups
def demo(out: OutputFolder = Path("unbrake-demo"), seed: Seed = 0) -> None:
    """Run on a simulated cohort, offline. Prints the report's path.

    \b
    unbrake demo --out first-look
    """
    _finish(unbrake.demo(out, seed=seed), out)
