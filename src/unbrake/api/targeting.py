"""Genes, pathways and drugs that go with response, by the network analysis of MIAS."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from unbrake.api.genomics import Genomics, genomics
from unbrake.api.records import report_files, table_files, write_results
from unbrake.cohort import Cohort, check_cohort
from unbrake.cohort.outcomes import check_choices
from unbrake.datasets.gene_sets import COLLECTIONS, Source, gene_sets
from unbrake.datasets.networks.screens import GeneList, reference_lists
from unbrake.errors import InputError
from unbrake.network.analysis import Analysis, Settings
from unbrake.network.association import (
    RESTART,
    Genes,
    associate,
    centrality_correlations,
    named_genes,
    ranked_genes,
)
from unbrake.network.result import Targets
from unbrake.network.tumours import Tumours, choose_tumours
from unbrake.network.validation import validate as validate_ranking
from unbrake.readers.files import PathLike, extension, is_path
from unbrake.readers.genomic import Sources

Lists = PathLike | Iterable[PathLike] | Mapping[str, Iterable[str]] | None


def _own_lists(given: Lists) -> dict[str, GeneList]:
    """The user's lists: each set of a GMT file or a mapping, and any other file under its name."""
    found: dict[str, GeneList] = {}
    sources: Any = [given] if is_path(given) or isinstance(given, Mapping) else given
    for source in [] if sources is None else sources:
        if isinstance(source, Mapping) or extension(Path(source)) == ".gmt":
            sets = gene_sets(source)
        else:
            sets = {Path(source).name.partition(".")[0]: named_genes(Path(source))}
        if twice := sets.keys() & found.keys():
            raise InputError(f"Two lists of --validate are called {min(twice)!r}.")
        found |= {name: GeneList(genes) for name, genes in sets.items()}
    return found


def _add_alterations(analysis: Analysis, read: Genomics, tumours: Tumours | None) -> None:
    top = list(analysis.genes.index[analysis.genes["top"]])
    makers = {"mutations": read.gene_mutations, "segments": read.gene_copy_number}
    calls = {name: makers[name](top) for name in read.records}
    analysis.log += [note for records in read.records.values() for note in records.log]
    analysis.log += [note for made in calls.values() for note in made.log]
    analysis.add_alterations({name: made.table for name, made in calls.items()}, tumours)


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    lists = table.columns.intersection(["leading_edge", "genes"])
    return table.assign(**{n: table[n].map(" ".join) for n in lists if table[n].dtype == object})


def targets(
    cohort: Cohort | None = None,
    *,
    network: PathLike | pd.DataFrame | None = None,
    seeds: Genes = None,
    restart: float = RESTART,
    top: float = 10,
    draws: int = 1000,
    betweenness: bool = False,
    pathways: Source = "reactome",
    validate: Lists = None,
    min_r: float = 0.2,
    quantile_normalise: bool = False,
    by: str | None = None,
    endpoint: str = "objective",
    timepoint: str | None = None,
    mutations: Sources | None = None,
    segments: Sources | None = None,
    exome: bool = False,
    build: str | None = None,
    min_altered: float = 0.05,
    seed: int = 0,
    out: PathLike | None = None,
    figures: str | None = None,
) -> Targets:
    """Find the genes, pathways and drugs that may bear on response to anti-PD-1 (Wu et al. 2022).

    It does as much as its inputs allow, and its notes say why a part is missing.

    Args:
        cohort: Expression gives the immune genes and drugs, response labels the deregulated
            pathways, and several cancer types their comparison.
        network: An edge list, in place of the public interactome.
        seeds: Where the walk starts: genes, or a file of them. By default, MHC-I, PDCD1 and CD274.
        restart: The chance that a step of the walk returns to the seeds.
        top: The percentage of the ranking whose genes count as associated.
        draws: The random sets of seeds in the degree-matched null; 0 skips it.
        betweenness: Add exact betweenness. It is slow the first time, and then cached.
        pathways: Anything that `gene_sets` takes.
        validate: Lists of genes to test the ranking on, beside the built-in ones: files, GMT
            files, or genes by name.
        min_r: The least absolute correlation of an immune gene with ESTIMATE's immune score.
        quantile_normalise: Give each type's samples one distribution first, as the paper did.
        by: The column whose groups are analysed apart, in place of `cancer_type`.
        endpoint, timepoint: As in `evaluate`.
        mutations, segments, exome, build: As in `genomics`. They give the altered genes.
        min_altered: The share of tumours from which an alteration is recurrent.
        seed: For the null and for GSEA.
        out: A folder for the tables and the report.
        figures: Also write each figure there, as `svg`, `pdf` or `png`.
    """
    if cohort is not None:
        check_cohort(cohort)
    check_choices(endpoint, timepoint)
    if draws < 0:
        raise InputError("--draws takes 0 or more.")
    if by is not None and cohort is None:
        raise InputError("--by needs a cohort.")
    settings = Settings(top, min_r, min_altered, quantile_normalise, endpoint, seed)
    # The user's files are read first, so that a fault in one shows before any long step.
    tumours = None if cohort is None else choose_tumours(cohort, timepoint, by)
    own_lists = _own_lists(validate)
    public_sets = isinstance(pathways, str) and pathways.lower() in COLLECTIONS
    sets = None if public_sets else gene_sets(pathways)
    read = None
    if mutations is not None or segments is not None:
        read = genomics(mutations, segments, exome=exome, build=build)
    association = associate(network, seeds, restart)
    genes = ranked_genes(association, top=top, betweenness=betweenness, draws=draws, seed=seed)

    analysis = Analysis(association, genes, settings, sets, log=[*association.log])
    if public_sets:
        with analysis.attempt("pathways"):
            analysis.sets = gene_sets(pathways)
    analysis.add_pathways()
    lists = dict(own_lists)
    with analysis.attempt("built-in gene lists"):
        lists |= {name: own for name, own in reference_lists().items() if name not in own_lists}
    validation = validate_ranking(genes, lists)
    analysis.log += validation.log
    if tumours is not None:
        analysis.log += [*tumours.cohort.log, *tumours.log]
        with analysis.attempt("immune genes"):
            analysis.add_immune_genes(tumours)
        analysis.add_deregulation(tumours)
    if read is not None:
        _add_alterations(analysis, read, tumours)
    result = Targets(
        network=association.network,
        settings=analysis.settings,
        curves=validation.curves,
        clustering=analysis.clustering,
        log=tuple(dict.fromkeys(analysis.log)),
        genes=genes,
        centralities=centrality_correlations(genes),
        validation=validation.table if len(validation.table) else None,
        **analysis.tables,
    )
    if out is not None:
        tables = {name: _as_text(table) for name, table in result.tables.items()}
        files = table_files(tables | {"notes": result.notes})
        files |= report_files(result, figures)
        options = {
            **(cohort.options if cohort else {}),
            **asdict(analysis.settings),
            "network": network,
            "network_digest": association.network.digest,
            "seeds": list(genes.index[genes["seed"]]),
            "restart": restart,
            "draws": draws,
            "betweenness": betweenness,
            "pathways": pathways if is_path(pathways) else "<mapping>",
            "by": by,
            "timepoint": tumours and tumours.timepoint,
            "exome": exome,
            "build": build,
        }
        inputs: list[object] = [network, seeds, None if public_sets else pathways, validate]
        inputs += [cohort.files if cohort else (), read.files if read else ()]
        write_results(out, "targets", files, options, inputs, cohort.datasets if cohort else ())
    return result
