"""The hypergeometric test of a list of genes against gene sets."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from unbrake.stats.estimates import false_discovery
from unbrake.stats.membership import members


def hypergeometric_test(
    genes: Iterable[str],
    gene_sets: Mapping[str, Iterable[str]],
    *,
    background: Iterable[str],
    min_size: int = 5,
    max_size: int = 500,
) -> pd.DataFrame:
    """Test whether each set holds more of the genes than a random draw from the background.

    Only genes of the background count, in the list and in the sets. Sets that share no gene with
    the list are tests too: leaving them out would make `q` too small.

    Returns:
        By set, from the lowest `p` up: `size`, `overlap`, `expected`, `fold_enrichment`, the
        one-sided `p`, `q` (Benjamini-Hochberg) and the shared `genes`.
    """
    population = pd.Index(sorted(set(background)), dtype=object)
    chosen = population.isin(set(genes))
    sets = members(gene_sets, population, min_size, max_size)
    names = population.to_numpy()
    shared = [names[positions[chosen[positions]]].tolist() for positions in sets.values()]
    sizes = np.array([len(positions) for positions in sets.values()])
    overlap = np.array([len(found) for found in shared])
    expected = sizes * chosen.mean()
    # SciPy's tail is slow, and thousands of sets share a few hundred pairs of numbers.
    pairs, pair_of = np.unique([overlap, sizes], axis=1, return_inverse=True)
    p = hypergeom.sf(pairs[0] - 1, len(population), pairs[1], chosen.sum())[pair_of.ravel()]
    columns = {
        "size": sizes,
        "overlap": overlap,
        "expected": expected,
        "fold_enrichment": overlap / np.where(expected > 0, expected, np.nan),
        "p": p,
        "q": false_discovery(p),
        "genes": shared,
    }
    table = pd.DataFrame(columns, pd.Index(list(sets), name="gene_set"))
    return table.sort_values(["p", "gene_set"])
