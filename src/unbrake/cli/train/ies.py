"""`unbrake train ies`."""

from dataclasses import asdict, dataclass
from typing import Annotated

from typer import Option

from unbrake.cli.groups import takes_groups_and_cluster
from unbrake.cli.input import Input
from unbrake.cli.train.common import Common


@dataclass(frozen=True)
class _Own:
    outcome: Annotated[
        str | None,
        Option(metavar="pfs|os", help="By default PFS, or OS where PFS has under 10 events."),
    ] = None
    adjust: Annotated[
        list[str] | None,
        Option(
            metavar="A,B",
            help="Clinical covariates, or none. By default those of cancer_type, age, sex, stage "
            "and prior_therapy that 90% of the patients have.",
        ),
    ] = None
    scale: Annotated[
        str | None,
        Option(
            metavar="linear|log",
            help="The scale of expression. By default linear on NanoString, as in the paper, and "
            "log2(x + 1) elsewhere.",
        ),
    ] = None
    screen_p: Annotated[
        float, Option(metavar="P", help="A gene passes the screen with a Cox p below this.")
    ] = 0.05
    alpha: Annotated[float, Option(metavar="SHARE", help="The lasso's share of the penalty.")] = 0.5
    penalty: Annotated[
        str, Option(metavar="1se|min", help="How the 10-fold deviance picks the penalty.")
    ] = "1se"
    net_genes: Annotated[
        int | None, Option(metavar="N", help="Instead, take the penalty that keeps N genes.")
    ] = None
    bootstraps: Annotated[
        int, Option(metavar="N", help="The resamples for the selection frequency; 0 skips them.")
    ] = 1000
    min_frequency: Annotated[
        float, Option(metavar="SHARE", help="The share of resamples that must keep a gene.")
    ] = 0.25
    signature_matrix: Annotated[
        str | None,
        Option(metavar="FILE", help="Genes × cell types, such as LM22, in place of quanTIseq."),
    ] = None


@takes_groups_and_cluster
def ies(source: Input, common: Common, own: _Own) -> None:
    """A Cox risk score of a few genes, and what sets its risk groups apart.

    It needs expression, and PFS or OS.

    \b
    unbrake train ies --dataset prat -o risk.json
    unbrake train ies --expression tpm.tsv --samples clinic.csv --outcome os -o risk.json
    """
    common.train("ies", source, source.cohort(), **asdict(own))
