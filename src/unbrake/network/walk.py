"""The random walk with restart, and what it gives from other genes of the same degrees."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from unbrake.arrays import Floats, Integers
from unbrake.datasets.cache import cached_table
from unbrake.network.graph import Network
from unbrake.parallel import map_blocks

_EXACT = 1e-14
# The null needs only the order of scores, and the real seeds get the same shorter walk.
_ROUGH = 1e-4
_SMALLEST_BIN = 100
# What `map_blocks` takes for a walk's width. It gives 50 walks to each pass over the edges.
_WALK_WIDTH = 4_000


def _transitions(network: Network, restart: float) -> Any:
    edges = network.adjacency
    shares = ((1 - restart) / network.degree).take(edges.indices)
    return sparse.csr_array((shares, edges.indices, edges.indptr), edges.shape)


def _solve(steps: Any, starts: Floats, restart: float, error: float) -> Floats:
    """The fixed point of p = steps @ p + restart × starts, for each column.

    The eigenvalues of `steps` are real and within ±(1 − restart), so Chebyshev's weights reach it
    in half the paper's plain iterations at a restart of 0.5, and in a tenth at 0.02.
    """
    radius, source = 1 - restart, restart * starts
    rounds = int(np.ceil(np.log(error) / np.log(radius / (1 + np.sqrt(1 - radius**2)))))
    earlier, current, weight = np.zeros_like(source), source.copy(), 2.0
    for _ in range(rounds):
        weight = 1 / (1 - radius**2 * weight / 4)
        following = steps @ current
        following += source
        following -= earlier
        following *= weight
        following += earlier
        earlier, current = current, following
    return current.clip(0)


def random_walk(network: Network, seeds: Integers, restart: float) -> Floats:
    """The share of its time that a walker spends at each gene, if it keeps returning to `seeds`."""
    start = np.zeros(len(network))
    start[seeds] = 1 / len(seeds)
    return _solve(_transitions(network, restart), start, restart, _EXACT)


def degree_bins(degree: Integers) -> Integers:
    """Bins of genes of like degree: at least 100 each, or a tenth of a small network."""
    least = min(_SMALLEST_BIN, max(2, len(degree) // 10))
    _, level, sizes = np.unique(degree, return_inverse=True, return_counts=True)
    bins, number, filled = np.empty(len(sizes), int), 0, 0
    # From the hubs down, since their degrees differ most and their bin must stay the smallest.
    for at in reversed(range(len(sizes))):
        bins[at], filled = number, filled + sizes[at]
        if filled >= least and sizes[:at].sum() >= least:
            number, filled = number + 1, 0
    return bins[level]


def matched_draws(degree: Integers, seeds: Integers, draws: int, seed: int) -> Integers:
    """Draws × seeds: as many genes of each bin as `seeds` has."""
    bins, rng = degree_bins(degree), np.random.default_rng(seed)
    parts = []
    for number, size in zip(*np.unique(bins[seeds], return_counts=True), strict=True):
        pool = np.flatnonzero(bins == number)
        parts.append([rng.choice(pool, size, replace=False) for _ in range(draws)])
    return np.hstack(parts)


def _null(network: Network, seeds: Integers, restart: float, draws: int, seed: int) -> pd.DataFrame:
    steps = _transitions(network, restart).astype(np.float32)

    def walks(sets: Integers) -> tuple[Floats, Floats]:
        starts = np.zeros((len(network), len(sets)), np.float32)
        starts[sets, np.arange(len(sets))[:, None]] = 1 / len(seeds)
        return _solve(steps, starts, restart, _ROUGH), starts

    observed = walks(seeds[None])[0]
    drawn = matched_draws(network.degree, seeds, draws, seed)

    def tally(rows: slice) -> Floats:
        scores, starts = walks(drawn[rows])
        # A walk that starts at a gene says nothing of how near that gene is to others.
        fair = starts == 0
        reached = (scores >= observed * (1 - 1e-5)) & fair
        return np.array([fair.sum(1), reached.sum(1), (scores * fair).sum(1, dtype=float)])

    fair, reached, total = np.sum(map_blocks(tally, draws, _WALK_WIDTH), axis=0)
    columns = {"expected": total / np.where(fair, fair, np.nan), "p": (reached + 1) / (fair + 1)}
    table = pd.DataFrame(columns)
    table.loc[seeds] = np.nan
    return table


def degree_matched_null(
    network: Network, seeds: Integers, restart: float, draws: int, seed: int
) -> pd.DataFrame:
    """Each gene's `expected` score from random seeds of like degree, and the `p` of its own.

    A hub scores high from anywhere, so its `p` is large. The seeds themselves have neither.
    """
    key = (network.digest, seeds.tolist(), restart, draws, seed)
    make = partial(_null, network, seeds, restart, draws, seed)
    return cached_table("null", key, make).set_axis(network.genes)
