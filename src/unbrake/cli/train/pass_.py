"""`unbrake train pass`."""

from dataclasses import asdict, dataclass
from typing import Annotated

from typer import Option

from unbrake.cli.groups import takes_groups_and_cluster
from unbrake.cli.input import Input
from unbrake.cli.train.common import Common


@dataclass(frozen=True)
class _Own:
    contrast: Annotated[
        str,
        Option(
            metavar="response|time",
            help="What ranks the genes: responders against the others (PASS), or responders on "
            "treatment against before it, less what rises in the others too (TimeANLS).",
        ),
    ] = "response"
    sets: Annotated[
        str,
        Option(
            "--sets",
            "--genes",
            metavar="NAME|GMT",
            help="The pathways: reactome, hallmark, kegg, go_bp or a GMT file.",
        ),
    ] = "reactome"
    min_size: Annotated[int, Option(metavar="N", help="The fewest ranked genes of a set.")] = 15
    max_size: Annotated[int, Option(metavar="N", help="The most.")] = 500
    permutations: Annotated[int, Option(metavar="N", help="GSEA's random sets.")] = 10_000
    fdr: Annotated[float, Option(metavar="Q", help="A pathway's q must be below this.")] = 0.05
    top: Annotated[int, Option(metavar="N", help="How many pathways enter the regression.")] = 15
    alpha: Annotated[
        float | None,
        Option(metavar="SHARE", help="The lasso's share of the penalty: 0.5, or 0.6 for PASS-ON."),
    ] = None
    tau: Annotated[
        float | None,
        Option(
            metavar="SHARE",
            help="The responders' share of the cost: 2/3, or 3/5 for PASS-PRE. It moves the "
            "scores only with --weighted.",
        ),
    ] = None
    weighted: Annotated[
        bool, Option("--weighted", help="Weigh the patients by --tau, in place of an offset.")
    ] = False
    penalty: Annotated[
        float | None, Option(metavar="LAMBDA", help="A fixed penalty, in place of the 1-SE rule.")
    ] = None
    without_liver: Annotated[
        bool, Option("--without-liver", help="Leave out the biopsies that hold liver tissue.")
    ] = False


@takes_groups_and_cluster
def pass_(source: Input, common: Common, own: _Own) -> None:
    """A pathway signature from genome-wide expression and response (Du et al. 2021).

    Differential expression ranks the genes, GSEA picks pathways, and an elastic net weighs the
    ssGSEA scores of their leading edges. --timepoint and --contrast choose among the four variants.

    \b
    unbrake train pass --dataset riaz --endpoint benefit -o pre.json
    unbrake train pass --dataset riaz --endpoint benefit --timepoint on -o on.json
    unbrake train pass --dataset riaz --endpoint benefit --timepoint on --contrast time -o time.json
    unbrake train pass --expression tpm.tsv --samples clinic.csv --sets mine.gmt -o mine.json
    """
    common.train("pass", source, source.cohort(), **asdict(own))
