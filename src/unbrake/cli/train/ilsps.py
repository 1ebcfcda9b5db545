"""`unbrake train ilsps`."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated

from typer import Option

from unbrake.cli.groups import takes_groups_and_cluster
from unbrake.cli.input import Input
from unbrake.cli.train.common import Common
from unbrake.errors import InputError


@dataclass(frozen=True)
class _Own:
    trials: Annotated[
        Path | None,
        Option(metavar="FILE", help="Trials with their type and endpoints, to check against."),
    ] = None
    outcome: Annotated[
        str | None, Option(metavar="HEADER", help="The table's survival rate under ICB.")
    ] = None
    prognosis: Annotated[
        str | None, Option(metavar="HEADER", help="Its survival rate without ICB.")
    ] = None
    features: Annotated[
        list[str] | None, Option(metavar="A,B", help="Use these in place of those selected.")
    ] = None
    keep: Annotated[
        list[str] | None, Option(metavar="A,B", help="Features that skip the Spearman screen.")
    ] = None
    width: Annotated[
        float | None, Option(metavar="X", help="The kernel's width. By default, it is tuned.")
    ] = None
    reselect: Annotated[
        bool,
        Option("--reselect", help="On the authors' table, use what is selected and tuned here."),
    ] = False
    pathways: Annotated[
        str, Option(metavar="NAME|GMT", help="The sets to choose the metabolism score from.")
    ] = "kegg_metabolism"


@takes_groups_and_cluster
def ilsps(
    common: Common,
    table: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="A row for each cancer type: its survival and features. By default, the authors'.",
        ),
    ] = None,
    *,
    source: Input,
    own: _Own,
) -> None:
    """Fit a Gaussian process to the survival of cancer types, as iLSPS does.

    --expression and --samples are tumours: the reference that a patient is placed in. With their
    cancer types, the MHC score and the metabolic pathways are derived from them too.

    \b
    unbrake train ilsps -o my-ilsps.json
    unbrake train ilsps --table types.csv --trials trials.csv -o my-ilsps.json
    unbrake train ilsps --table types.csv --expression tcga.tsv --samples tumours.csv -o my.json
    """
    from unbrake.datasets.ilsps import NAME
    from unbrake.readers.rates import has_rates

    if source.dataset == NAME:
        if table or source.given:
            raise InputError("Give either --dataset or your own files, not both.")
        source = replace(source, dataset=None)
    elif table is None and source.samples:
        first, *others = source.samples
        if not source.expression or has_rates(first, own.outcome):
            table, source = first, replace(source, samples=others or None)
    tumours = source.cohort() if source.given or source.dataset else None
    common.train("ilsps", source, table, tumours=tumours, **asdict(own))
