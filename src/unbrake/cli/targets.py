"""`unbrake targets`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

import unbrake
from unbrake.cli.genomics import Build, Exome, Mutations, Segments
from unbrake.cli.groups import takes_groups_and_cluster
from unbrake.cli.input import Input
from unbrake.cli.options import Figures, OutputFolder, Seed
from unbrake.cli.printing import announce_report, print_notes


@dataclass(frozen=True)
class Walk:
    """The options that `targets` shares with `train mias`."""

    network: Annotated[
        Path | None,
        Option(metavar="FILE", help="An edge list, in place of the public interactome."),
    ] = None
    seeds: Annotated[
        str | None,
        Option(
            metavar="A,B|FILE",
            help="The genes that the walk starts from. By default, MHC-I, PDCD1 and CD274.",
        ),
    ] = None
    restart: Annotated[
        float, Option(metavar="P", help="The chance that a step returns to those genes.")
    ] = 0.5
    quantile_normalise: Annotated[
        bool,
        Option(
            "--quantile-normalise",
            "--quantile-normalize",
            help="Give the samples one distribution before correlating, as the paper did.",
        ),
    ] = False


@dataclass(frozen=True)
class _Analysis:
    top: Annotated[
        float, Option(metavar="PERCENT", help="The part of the ranking that counts as associated.")
    ] = 10
    min_r: Annotated[
        float, Option(metavar="R", help="The least |correlation| with the immune score.")
    ] = 0.2
    by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Analyse these groups apart, and not the cancer types."),
    ] = None
    pathways: Annotated[
        str,
        Option(metavar="NAME|GMT", help="reactome, hallmark, kegg, kegg_legacy, go_bp, or a file."),
    ] = "reactome"
    validate: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Test the ranking on a list of genes, or a GMT. Repeatable."),
    ] = None
    draws: Annotated[
        int, Option(min=0, metavar="N", help="The size of the degree-matched null; 0 skips it.")
    ] = 1000
    betweenness: Annotated[
        bool, Option("--betweenness", help="Add exact betweenness, which is slow the first time.")
    ] = False
    mutations: Mutations = None
    segments: Segments = None
    exome: Exome = False
    build: Build = None
    min_altered: Annotated[
        float, Option(metavar="SHARE", help="The share of tumours that makes an alteration recur.")
    ] = 0.05
    seed: Seed = 0


@takes_groups_and_cluster
def targets(
    source: Input, out: OutputFolder, walk: Walk, analysis: _Analysis, figures: Figures = None
) -> None:
    """Find genes, pathways and combination drugs by MIAS's network. Prints the report's path.

    It needs no cohort. Expression adds immune genes and drugs, response labels add deregulated
    pathways, and mutations or segments add recurrent alterations.

    \b
    unbrake targets --out targets
    unbrake targets --dataset liu --out targets
    unbrake targets --expression tpm.tsv --mutations all.maf --exome --out targets
    """
    result = unbrake.targets(
        source.cohort() if source.given or source.dataset is not None else None,
        endpoint=source.endpoint,
        timepoint=source.timepoint,
        out=out,
        figures=figures,
        **asdict(walk),
        **asdict(analysis),
    )
    print_notes(result.log)
    announce_report(result, out)
