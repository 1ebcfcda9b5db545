"""`unbrake train mias`."""

from dataclasses import asdict
from typing import Annotated

from typer import Option

from unbrake.cli.groups import takes_groups_and_cluster
from unbrake.cli.input import Input
from unbrake.cli.targets import Walk
from unbrake.cli.train.common import Common


@takes_groups_and_cluster
def mias(
    source: Input,
    common: Common,
    walk: Walk,
    variant: Annotated[
        str,
        Option(
            metavar="NAME",
            help="The model for -o: signature; the ablation network-only, immune-only or random; "
            "or, with IMPRES, rank-product or svm. The others go beside the report.",
        ),
    ] = "signature",
    size: Annotated[int, Option(metavar="N", help="The number of genes in the signature.")] = 100,
    signature: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE",
            help="Combine this signature with IMPRES, and derive none. The published one is mias.",
        ),
    ] = None,
) -> None:
    """A signature of genes near MHC-I that go with immune infiltration (Wu et al. 2022).

    It needs expression alone, of 30 patients or more. With outcomes, its ablations and its
    combinations with IMPRES are cross-validated beside it.

    \b
    unbrake train mias --expression tcga-luad.tsv.gz -o lung.json
    unbrake train mias --dataset liu -o melanoma.json
    unbrake train mias --dataset riaz --timepoint on --variant svm --signature mias -o on.json
    """
    own = {"variant": variant, "size": size, "signature": signature, **asdict(walk)}
    common.train("mias", source, source.cohort(), **own)
