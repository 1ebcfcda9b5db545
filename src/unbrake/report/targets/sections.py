"""The sections of the report: first what the cohort shows, then the network behind it."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from unbrake.cohort.outcomes import DEFINITIONS
from unbrake.errors import listing
from unbrake.evaluation.evidence import SIGNIFICANT
from unbrake.network.alterations import FEWEST_ALTERED
from unbrake.network.pathways import TAU
from unbrake.network.result import Targets
from unbrake.report import plots
from unbrake.report.page import (
    Block,
    Figure,
    Page,
    Section,
    Table,
    if_simulated,
    interval_text,
    notes_block,
)
from unbrake.report.style import SERIES
from unbrake.report.targets import figures
from unbrake.report.targets.words import findings, of_type, type_name

_ROWS, _BARS, _CURVES = 200, 12, 10
_DRAWN_SEEDS, _DRAWN_GENES = 12, 48
_HEADERS = {
    "gene_set": "Pathway",
    "top_percent": "Top %",
    "null_p": "Null p",
    "nes": "NES",
    "degree_nes": "NES of degree",
    "beyond_degree_nes": "NES beyond degree",
    "beyond_degree_q": "q beyond degree",
    "association_nes": "Association NES",
    "deregulation_nes": "Deregulation NES",
    "degree_auc": "AUC of degree",
    "eigenvector_auc": "AUC of eigenvector",
    "betweenness_auc": "AUC of betweenness",
    "screened_auc": "AUC among screened",
    "screened_degree_auc": "AUC of degree among screened",
    **{name: name for name in "rpq"},
}


def _pathway(name: str) -> str:
    """MSigDB's names in capitals, as words."""
    source, _, rest = name.partition("_")
    return rest.replace("_", " ").lower() if source in ("REACTOME", "HALLMARK", "KEGG") else name


def _table(table: pd.DataFrame, columns: str, caption: str, folded: bool = False) -> Table:
    """The first rows, with those of the columns that there are."""
    shown = table.head(_ROWS).reset_index().filter(columns.split())
    if "gene_set" in shown:
        shown["gene_set"] = shown["gene_set"].map(_pathway)
    shown = shown.rename(columns=lambda n: _HEADERS.get(n, n.replace("_", " ").capitalize()))
    more = f" (the first {_ROWS} of {len(table):,})" if len(table) > _ROWS else ""
    return Table(shown, caption + more, folded)


def _bars(table: pd.DataFrame, columns: Mapping[str, str], caption: str, name: str) -> Figure:
    shown = table.head(_BARS).rename(index=_pathway)
    columns = {column: title for column, title in columns.items() if column in shown}
    label = "Normalised enrichment score"
    draw = partial(figures.paired_bars, table=shown, columns=columns, label=label)
    return Figure(draw, caption, 9, 1.1 + 0.28 * len(shown), name)


def _immune(result: Targets, name: str, folded: bool) -> Iterator[Block]:
    if (drugs := of_type(result.drugs, name)) is not None:
        by_gene = drugs.groupby("gene", sort=False)
        table = by_gene.first().assign(inhibitors=by_gene["drug"].agg(listing, 4))
        caption = "Immune-negative genes that have inhibitors"
        yield _table(table, "gene r q top_percent null_p inhibitors", caption, folded)
    genes, pathways = of_type(result.immune_genes, name), of_type(result.immune_pathways, name)
    if genes is None:
        return
    for direction in ("negative", "positive"):
        own = genes[genes["direction"] == direction].sort_values("p")
        if own.empty:
            continue
        yield _table(own, "gene r q top_percent degree null_p", f"Immune-{direction} genes", True)
        if pathways is not None:
            own = pathways[pathways["direction"] == direction].head(30)
            caption = f"The first pathways of the immune-{direction} genes"
            yield _table(own, "gene_set size overlap expected p q", caption, True)


def _cancer_type(result: Targets, name: str, folded: bool) -> Iterator[Block]:
    yield from _immune(result, name, folded)
    if (altered := of_type(result.alterations, name)) is not None:
        caption = (
            f"Genes altered in at least {result.settings.min_altered:.0%} of the tumours, and in "
            f"{FEWEST_ALTERED}, with the share of each alteration"
        )
        columns = "gene direction r mutated gained lost top_percent inhibitors"
        yield _table(altered, columns, caption, folded)
    if (pathways := of_type(result.deregulated_pathways, name)) is not None:
        both = pathways[pathways["both"]].set_index("gene_set")
        if len(both) and not folded:
            bars = {"association_nes": "near the seeds", "deregulation_nes": "up in responders"}
            caption = (
                f"Pathways with p ≤ {TAU} both for nearness to the seeds and for a difference by "
                f"{DEFINITIONS[result.settings.endpoint]}. A negative bar is higher in "
                "non-responders."
            )
            yield _bars(both, bars, caption, "deregulated pathways")
        columns = "gene_set higher_in association_p deregulation_p both p q"
        yield _table(pathways, columns, "Association and deregulation, by truncated product", True)


def _cancer_types(result: Targets) -> Iterator[Section]:
    if (types := result.cancer_types) is not None:
        settings = result.settings
        text = (
            f"An immune gene is in the network's top {settings.top:g}%, and goes with ESTIMATE's "
            f"immune score at |r| ≥ {settings.min_r:g} and a false discovery rate under "
            f"{SIGNIFICANT:.0%}. Inhibiting a negative one might let immune cells in. That is a "
            "hypothesis: any gene of the tumour cells falls as immune cells dilute them."
        )
        columns = "cancer_type patients genes positive negative expected overlap_p"
        caption = "The immune genes, and how many a random part of the network would hold"
        yield Section("Immune genes", [text, _table(types, columns, caption), *_compared(result)])
    tables = (result.immune_genes, result.deregulated_pathways, result.alterations)
    names = sorted({name for table in tables if table is not None for name in table["cancer_type"]})
    for name in names:
        yield Section(f"In {type_name(name)}", list(_cancer_type(result, name, len(names) > 2)))


def _compared(result: Targets) -> Iterator[Block]:
    if (clustering := result.clustering) is not None:
        caption = "The groups, clustered by the immune genes whose correlation varies most."
        draw = partial(figures.clustered_types, clustering=clustering)
        yield Figure(draw, caption, 9, 0.8 + plots.rows_height(len(clustering.types)), "clusters")
    if (shared := result.shared_genes) is not None:
        columns = "gene positive negative shared changes_sign"
        yield _table(shared, columns, "In how many groups each gene is an immune gene", True)


def _network(result: Targets) -> Iterator[Block]:
    genes = result.genes
    others = genes[~genes["seed"] & (genes["score"] > 0)]
    drawn = pd.concat([genes[genes["seed"]].head(_DRAWN_SEEDS), others.head(_DRAWN_GENES)])
    edges = result.network.edges_among(drawn.index)
    caption = "The network around the top genes. A larger dot has more neighbours in all."
    yield Figure(
        partial(figures.neighbourhood, genes=drawn, edges=edges), caption, 9, 6.6, "network"
    )
    spearman = result.centralities["spearman"].dropna()
    caption = "Hubs score high from any seeds. Spearman's correlation with the score: " + (
        ", ".join(f"{name} {value:.2f}" for name, value in spearman.items()) or "undefined"
    )
    yield Figure(partial(figures.score_by_degree, genes=genes), f"{caption}.", 9, 4, "degree")
    columns = "gene rank score seed degree eigenvector betweenness null_ratio null_p"
    yield _table(genes, columns, "The ranked genes", True)


def _pathways(result: Targets) -> Iterator[Block]:
    if (pathways := result.pathways) is None:
        return
    bars = {"nes": "walk", "degree_nes": "degree alone", "beyond_degree_nes": "beyond degree"}
    caption = "The pathways nearest the seeds. Well-studied genes are hubs, so degree finds many."
    yield _bars(pathways, bars, caption, "pathways")
    if "beyond_degree_nes" in pathways:
        caption = "The pathways nearest the seeds once degree is allowed for."
        beyond = pathways.sort_values("beyond_degree_nes", ascending=False)
        yield _bars(beyond, bars, caption, "pathways beyond degree")
    columns = "gene_set size nes q degree_nes beyond_degree_nes beyond_degree_q"
    yield _table(pathways, columns, "The ranked pathways", True)


def _validation(result: Targets) -> Iterator[Block]:
    if (lists := result.validation) is None:
        return
    table = lists.assign(
        auc_of_walk=interval_text(lists, "auc"), gain_over_degree=interval_text(lists, "gain", True)
    ).rename(columns={"auc_of_walk": "walk"})
    columns = "gene_list genes walk degree_auc gain_over_degree eigenvector_auc betweenness_auc"
    yield _table(table, columns, "The AUC with which each ranking finds a list's genes")
    columns = "gene_list expected overlap overlap_p degree_overlap degree_overlap_p screened_auc"
    caption = f"A list's genes in the top {result.settings.top:g}%, and among as many hubs"
    yield _table(lists, f"{columns} screened_degree_auc", caption, True)
    names = list(result.curves)[:_CURVES]
    for start in range(0, len(names), len(SERIES)):
        for ranking, title in (("walk", "the walk"), ("degree", "degree alone")):
            curves = {name: result.curves[name][ranking] for name in names[start:][: len(SERIES)]}
            draw = partial(plots.roc_curves, curves=curves)
            yield Figure(draw, f"Finding each list's genes by {title}.", name=f"roc {ranking}")


def targets_page(result: Targets) -> Page:
    """The whole report."""
    sections = [
        *_cancer_types(result),
        Section("The network", list(_network(result))),
        Section("Pathways near the seeds", list(_pathways(result))),
        Section("Is the walk better than degree?", list(_validation(result))),
        Section("Notes", notes_block(result.log)),
    ]
    return Page("Genes, pathways and drugs", findings(result), sections, if_simulated(result.log))
