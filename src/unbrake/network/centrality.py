"""How central each gene is, on NetworkX's scales."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh

from unbrake.arrays import Floats
from unbrake.datasets.cache import cached_table
from unbrake.network.graph import Network
from unbrake.parallel import map_tasks
from unbrake.stats.shortest_paths import paths_through

_SOURCES_PER_TASK = 256
_LARGEST_DENSE = 300
_TIE = 1e-9


def _leading(adjacency: Any) -> tuple[float, Floats]:
    size = adjacency.shape[0]
    if size <= _LARGEST_DENSE:
        values, vectors = np.linalg.eigh(adjacency.toarray())
    else:
        values, vectors = eigsh(adjacency, 1, which="LA", v0=np.ones(size), tol=1e-12)
    return values[-1], np.abs(vectors[:, -1])


def eigenvector(network: Network) -> Floats:
    """The adjacency's leading eigenvector, of length 1.

    It is zero outside the component with the largest eigenvalue. Components that tie share it as
    they do in a power iteration from equal values.
    """
    # In a symmetric matrix the strong components are the components, and need no transpose.
    component = connected_components(network.adjacency, connection="strong")[1]
    bounds = pd.Series(network.degree).groupby(component).max().sort_values(ascending=False)
    centrality, largest = np.zeros(len(network)), 0.0
    for number, bound in bounds.items():
        if bound < largest - _TIE:  # no eigenvalue exceeds its component's highest degree
            break
        at = np.flatnonzero(component == number)
        value, vector = _leading(network.adjacency[at][:, at])
        if value > largest + _TIE:
            centrality[:], largest = 0, value
        if value > largest - _TIE:
            centrality[at] = vector * vector.sum()
    return centrality / np.linalg.norm(centrality)


def _betweenness(network: Network) -> pd.DataFrame:
    size = len(network)
    # The tasks depend on the network alone, so that any number of workers gives the same sums.
    tasks = np.array_split(np.arange(size), -(-size // _SOURCES_PER_TASK))
    parts = map_tasks(partial(paths_through, network.adjacency), tasks, "Betweenness")
    pairs = max((size - 1) * (size - 2) / 2, 1)
    return pd.DataFrame({"betweenness": np.sum(parts, axis=0) / pairs})


def betweenness(network: Network) -> Floats:
    """The mean share of the shortest paths between two other genes that pass through a gene."""
    table = cached_table("betweenness", network.digest, partial(_betweenness, network))
    return table["betweenness"].to_numpy()
