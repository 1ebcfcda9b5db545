"""`unbrake benchmark`."""

from typing import Annotated

from typer import Option

import unbrake
from unbrake.cli.groups import takes_groups
from unbrake.cli.input import Files
from unbrake.cli.options import (
    Directions,
    Endpoint,
    Figures,
    GeneSetFile,
    ModelFiles,
    Only,
    OutputFolder,
    OutsideScores,
    pairs,
)
from unbrake.cli.printing import announce_report, print_notes
from unbrake.errors import InputError


@takes_groups
def benchmark(
    files: Files,
    out: OutputFolder,
    dataset: Annotated[
        list[str] | None, Option(metavar="NAME", help="Use only these public cohorts. Repeatable.")
    ] = None,
    endpoint: Endpoint = "objective",
    only: Only = None,
    model: ModelFiles = None,
    genes: GeneSetFile = None,
    scores: OutsideScores = None,
    direction: Directions = None,
    figures: Figures = None,
) -> None:
    """Compare biomarkers over the public cohorts, and yours. Prints the report's path.

    \b
    unbrake benchmark --out benchmark
    unbrake benchmark --model mine.json --dataset gide --dataset liu --out benchmark
    """
    if files.timepoint and not files.given:
        raise InputError("--timepoint describes your own files. Both time points are reported.")
    result = unbrake.benchmark(
        files.read() if files.given else None,
        datasets=dataset,
        only=only,
        model=model,
        genes=genes,
        outside=scores,
        directions=pairs("--direction", direction),
        endpoint=endpoint,
        out=out,
        figures=figures,
    )
    print_notes(result.log)
    announce_report(result, out)
