"""`unbrake nomogram`."""

from typing import Annotated

from typer import Option

import unbrake
from unbrake.cli.groups import takes_groups_and_cluster
from unbrake.cli.input import Input
from unbrake.cli.options import Figures, OutputFolder, Seed
from unbrake.cli.printing import announce_report, print_notes


@takes_groups_and_cluster
def nomogram(
    source: Input,
    out: OutputFolder,
    score: Annotated[
        str, Option(metavar="NAME|FILE", help="A biomarker, a model file, or a column of scores.")
    ] = "ilsps",
    columns: Annotated[
        list[str] | None, Option("--with", metavar="A,B", help="The clinical columns to add.")
    ] = None,
    outcome: Annotated[str, Option(metavar="os|pfs", help="The survival to predict.")] = "os",
    months: Annotated[
        str | None,
        Option(metavar="A,B", help="When to predict it. By default, as the follow-up allows."),
    ] = None,
    bootstraps: Annotated[
        int, Option(min=0, metavar="N", help="The resamples that correct for overfitting.")
    ] = 200,
    seed: Seed = 0,
    figures: Figures = "svg",
) -> None:
    """Draw a Cox nomogram of a score and clinical columns, with its calibration and C-index.

    \b
    unbrake nomogram --dataset liu --score ilsps --with sex,prior_therapy --out nomogram
    unbrake nomogram --samples clinic.xlsx --score loris --with stage --outcome pfs --out nomogram
    """
    found = unbrake.nomogram(
        source.cohort(),
        score,
        columns,
        outcome=outcome,
        months=months,
        timepoint=source.timepoint,
        bootstraps=bootstraps,
        seed=seed,
        out=out,
        figures=figures,
    )
    print_notes(found.log)
    announce_report(found, out)
