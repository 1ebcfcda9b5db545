"""`unbrake train integrated`."""

from typing import Annotated

from typer import Option

from unbrake.cli.groups import takes_groups_and_cluster
from unbrake.cli.input import Input
from unbrake.cli.train.common import Common


@takes_groups_and_cluster
def integrated(
    source: Input,
    common: Common,
    public: Annotated[
        list[str] | None,
        Option(metavar="A,B|all", help="Public cohorts to train on, alone or beside your own."),
    ] = None,
    inputs: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Use only these inputs, such as tmb,albumin,expression."),
    ] = None,
) -> None:
    """Train a calibrated model for `predict`, on your cohort, on public ones, or on both.

    \b
    unbrake train integrated --samples clinic.xlsx -o ours.json
    unbrake train integrated --samples clinic.xlsx --public all -o pooled.json
    unbrake train integrated --public chowell_train,msk1 --inputs tmb,albumin,nlr -o blood.json
    """
    cohort = source.cohort() if source.given or source.dataset or not public else None
    common.train("integrated", source, cohort, public=public, inputs=inputs)
