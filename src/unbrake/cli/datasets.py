"""`unbrake datasets`."""

from typing import Annotated

from typer import Argument, Typer

import unbrake
from unbrake.cli.groups import takes_groups
from unbrake.cli.options import OutputFolder
from unbrake.cli.printing import print_notes, show

app = Typer(no_args_is_help=True, help="List, download and export the public cohorts.")


@app.command("list")
def overview() -> None:
    """List the public cohorts.

    \b
    unbrake datasets list
    """
    table = unbrake.datasets.overview()
    show(table.assign(cached=table["cached"].map({True: "yes", False: "no"})))


@app.command()
@takes_groups
def fetch(
    names: Annotated[
        list[str],
        Argument(help="Cohorts; or `all`, which adds the gene sets and the other reference files."),
    ],
) -> None:
    """Download cohorts into the cache, for use offline. Prints their files.

    \b
    unbrake datasets fetch riaz gide
    unbrake datasets fetch all
    """
    for name in names:
        print(*unbrake.datasets.fetch(name), sep="\n")


@app.command()
@takes_groups
def export(name: Annotated[str, Argument(help="A cohort of the list.")], out: OutputFolder) -> None:
    """Write a cohort as expression.tsv.gz and samples.csv, or the tables of ilsps_tables.

    \b
    unbrake datasets export riaz --out riaz
    """
    is_cohort = name in unbrake.datasets.overview().index
    cohort = unbrake.datasets.load(name) if is_cohort else None
    print(*unbrake.datasets.export(cohort or name, out), sep="\n")
    print_notes(cohort.log if cohort else ())
