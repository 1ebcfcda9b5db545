"""`unbrake train rf16`."""

from dataclasses import asdict, dataclass
from typing import Annotated

from typer import Option

from unbrake.cli.groups import takes_groups_and_cluster
from unbrake.cli.input import Input
from unbrake.cli.train.common import Common


@dataclass(frozen=True)
class _Own:
    features: Annotated[
        str, Option(metavar="A,B", help="rf16, rf11, or columns of the sample table.")
    ] = "rf16"
    trees: Annotated[
        str | None, Option(metavar="N,N", help="The number of trees: 1000, or 300 for rf11.")
    ] = None
    depth: Annotated[
        str | None, Option(metavar="N,N", help="Their greatest depth: 8, or 4 for rf11.")
    ] = None
    leaf: Annotated[
        str | None, Option(metavar="N,N", help="The fewest patients in a leaf: 20, or 12 for rf11.")
    ] = None
    min_split: Annotated[
        str | None, Option(metavar="N,N", help="The fewest patients in a node that is split: 2.")
    ] = None
    grid: Annotated[
        bool,
        Option(
            "--grid",
            help="Search the paper's 10,000 settings, less any of those four that you fix. Each "
            "of the --folds searches again.",
        ),
    ] = False
    test_share: Annotated[
        float,
        Option(
            metavar="SHARE", help="Of each cancer type, held out to compare models; 0 skips it."
        ),
    ] = 0.2
    splits: Annotated[
        int, Option(metavar="N", help="Draw so many such splits, to see their spread.")
    ] = 1


@takes_groups_and_cluster
def rf16(source: Input, common: Common, own: _Own) -> None:
    """A random forest on clinical and genomic features (Chowell et al. 2022).

    It is compared with RF11, TMB, logistic regression and cancer-specific forests on a split by
    cancer type, and then fitted on every patient. Several values of --trees, --depth, --leaf or
    --min-split are searched.

    \b
    unbrake train rf16 --dataset chowell_train -o forest.json
    unbrake evaluate --dataset chowell_test --model forest.json
    unbrake train rf16 --samples clinic.csv --features tmb,albumin,nlr,age -o forest.json
    unbrake train rf16 --dataset chowell_train --grid --folds 0 -o tuned.json
    """
    common.train("rf16", source, source.cohort(), **asdict(own))
