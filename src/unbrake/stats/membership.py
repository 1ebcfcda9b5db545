"""Where the genes of each set are in a list of genes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from unbrake.arrays import Floats, Integers
from unbrake.errors import InputError, count, listing


@dataclass(frozen=True, eq=False)
class Membership:
    """`genes` are the ascending places of each set's genes among `width`, set after set."""

    genes: Integers
    sizes: Integers
    width: int

    @cached_property
    def bounds(self) -> Integers:
        return np.append(0, self.sizes.cumsum())

    @cached_property
    def matrix(self) -> Any:
        """Sets × genes, sparse, with 1 where a set holds a gene."""
        from scipy.sparse import csr_array

        entries = np.ones(len(self.genes)), self.genes, self.bounds
        return csr_array(entries, shape=(len(self.sizes), self.width))

    def sums(self, rows: Floats) -> Floats:
        """Each set's sum of `rows`, which has one for each of `genes`."""
        sums, filled = np.zeros((len(self.sizes), rows.shape[1])), self.sizes > 0
        sums[filled] = np.add.reduceat(rows, self.bounds[:-1][filled])
        return sums


def gene_lists(gene_sets: Mapping[str, Iterable[str]]) -> list[list[str]]:
    """Each set's genes. One string would pass for a list of letters, so it is refused."""
    if loose := [name for name, genes in gene_sets.items() if isinstance(genes, str)]:
        raise InputError(f"Gene set {loose[0]!r} must be a list of genes, not one string.")
    return [list(genes) for genes in gene_sets.values()]


def membership(genes: pd.Index, sets: Sequence[Iterable[object]]) -> Membership:
    """A gene that a set lists twice counts once."""
    lists = [list(members) for members in sets]
    columns = genes.get_indexer(pd.Index(list(chain.from_iterable(lists)), dtype=object))
    rows = np.repeat(np.arange(len(lists)), [len(members) for members in lists])
    pairs = np.sort((rows * len(genes) + columns)[columns >= 0])
    rows, columns = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], max(1, len(genes)))
    return Membership(columns, np.bincount(rows, minlength=len(lists)), len(genes))


def members(
    gene_sets: Mapping[str, Iterable[str]], genes: pd.Index, min_size: int, max_size: int
) -> dict[str, Integers]:
    """The ascending positions of each set's genes, for the sets with a testable number of them."""
    sets = membership(genes, list(gene_sets.values()))
    counts = sets.sizes
    found = zip(gene_sets, np.split(sets.genes, sets.bounds[1:-1]), strict=False)
    if kept := {name: at for name, at in found if max(min_size, 1) <= len(at) <= max_size}:
        return kept
    if not counts.any():
        raise InputError(
            f"No gene set has any of the {count(len(genes), 'gene')} ({listing(genes, 3)}). "
            "Both must name human genes."
        )
    raise InputError(
        f"No gene set has {min_size} to {max_size} of the {count(len(genes), 'gene')}; they have "
        f"{min(counts)} to {max(counts)}. Change `min_size` or `max_size`."
    )
