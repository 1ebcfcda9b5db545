"""Rank all genes by how near they are to the MHC class I genes, or to others."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unbrake.arrays import Integers
from unbrake.cohort.genes import current_symbols, gene_labels
from unbrake.errors import InputError, listing
from unbrake.network import centrality
from unbrake.network.graph import Network, load_network
from unbrake.network.walk import degree_matched_null, random_walk
from unbrake.notes import Note
from unbrake.readers.files import PathLike, is_path
from unbrake.readers.networks import read_gene_list
from unbrake.stats.estimates import false_discovery

SEEDS = ("HLA-A", "HLA-B", "HLA-C", "HLA-E", "HLA-F", "HLA-G", "B2M", "PDCD1", "CD274")
RESTART = 0.5
CENTRALITIES = ("degree", "eigenvector", "betweenness")

Genes = PathLike | Iterable[object] | None


@dataclass(frozen=True, eq=False)
class Association:
    """`table` has each gene's `score`, `rank`, `top_percent` and `seed`, in the network's order."""

    network: Network
    seeds: Integers
    restart: float
    table: pd.DataFrame
    log: tuple[Note, ...]


def named_genes(genes: PathLike | Iterable[object]) -> list[str]:
    """Genes from a file, from a list, or from text with commas."""
    if is_path(genes) and (not isinstance(genes, str) or _names_a_file(genes)):
        return read_gene_list(str(genes))
    parts: Any = [genes] if isinstance(genes, str) else genes
    names = [name for part in parts for name in str(part).replace(",", " ").split()]
    return list(dict.fromkeys(gene_labels(names)))


def _names_a_file(text: str) -> bool:
    """Whether the text is a file, or is meant for one: it is no gene, and looks like a path."""
    path = Path(text)
    if os.path.isfile(path):  # noqa: PTH113 (Path's fails on a long list of genes)
        return True
    looks_so = "," not in text and (len(path.parts) > 1 or path.suffix[1:].isalpha())
    return looks_so and not any(current_symbols(text.split()))


def associate(source: Any = None, seeds: Genes = None, restart: float = RESTART) -> Association:
    """Walk a network, by default the public one, from `seeds`."""
    if not 0.01 <= restart <= 0.99:
        raise InputError(f"--restart takes a probability from 0.01 to 0.99, not {restart}.")
    wanted = named_genes(SEEDS if seeds is None else seeds)
    network = load_network(source)
    is_seed, notes = network.genes.isin(wanted), list(network.log)
    if not is_seed.any():
        raise InputError(
            f"None of the seed genes ({listing(wanted) or 'none given'}) is in the network, whose "
            f"genes are {listing(network.genes, 3)}. Name others with --seeds."
        )
    if absent := [gene for gene in wanted if gene not in network.genes]:
        notes.append(Note("dropped", "seeds", f"not in the network: {listing(absent, 10)}"))
    at = np.flatnonzero(is_seed)
    score = pd.Series(random_walk(network, at, restart), network.genes)
    # Genes in the same position must tie, whatever the order of the sums. A tie takes its last
    # rank, so that genes which the walk never reaches are not among the top ones.
    rank = score.astype(np.float32).rank(ascending=False, method="max").astype(int)
    columns = {"score": score, "rank": rank, "top_percent": 100 * rank / len(rank), "seed": is_seed}
    return Association(network, at, restart, pd.DataFrame(columns), tuple(notes))


def ranked_genes(
    association: Association, *, top: float, betweenness: bool, draws: int, seed: int
) -> pd.DataFrame:
    """The association with the centralities and the degree-matched null, from rank 1 down."""
    network, table = association.network, association.table.copy()
    table["top"] = table["top_percent"] <= top
    table["degree"], table["eigenvector"] = network.degree, centrality.eigenvector(network)
    if betweenness:
        table["betweenness"] = centrality.betweenness(network)
    if draws:
        null = degree_matched_null(network, association.seeds, association.restart, draws, seed)
        table["null_ratio"] = table["score"] / null["expected"].where(null["expected"] > 0)
        table["null_p"], table["null_q"] = null["p"], false_discovery(null["p"].to_numpy())
    return table.sort_values("rank", kind="stable")


def centrality_correlations(genes: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation of the walk's score with each centrality."""
    names = [name for name in CENTRALITIES if name in genes]
    found = genes[["score", *names]].astype(np.float32).corr("spearman")["score"][names]
    return found.rename_axis("centrality").to_frame("spearman")
