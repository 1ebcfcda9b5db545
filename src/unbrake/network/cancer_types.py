"""What several cancer types share, and which of them are alike."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from unbrake.arrays import Floats

MOST_VARIABLE = 500
_FEWEST_GENES = 3


class Clustering(NamedTuple):
    """`linkage` is SciPy's, over `types`. `r` is genes × types, both in their trees' order."""

    types: pd.Index
    linkage: Floats
    r: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        """A row for each join, from the closest pair of types on."""
        members, rows = [[name] for name in self.types], []
        for first, second, distance, _ in self.linkage:
            sides = members[int(first)], members[int(second)]
            members.append([*sides[0], *sides[1]])
            rows.append((*map("; ".join, sides), distance))
        return pd.DataFrame(rows, columns=["first", "second", "distance"])


def shared_genes(immune_genes: pd.DataFrame, types: int) -> pd.DataFrame:
    """By gene: in how many types it is positive and negative, and whether it is one in all."""
    tally = pd.crosstab(immune_genes["gene"], immune_genes["direction"])
    tally = tally.reindex(columns=["positive", "negative"], fill_value=0).rename_axis(columns=None)
    most = tally.max(axis=1)
    table = tally.assign(shared=most == types, changes_sign=tally.min(axis=1) > 0)
    return table.loc[most.sort_values(ascending=False, kind="stable").index]


def cluster(r: pd.DataFrame) -> Clustering | None:
    """Join types by the genes whose `r` varies most: average linkage on 1 − their correlation."""
    r = r.dropna()
    if len(r) < _FEWEST_GENES:
        return None
    r = r.loc[r.var(axis=1).nlargest(MOST_VARIABLE).index]
    linkage = hierarchy.linkage(r.T, "average", "correlation")
    linkage[:, 2] = np.maximum(linkage[:, 2], 0)
    genes = hierarchy.leaves_list(hierarchy.linkage(r, "average"))
    return Clustering(r.columns, linkage, r.iloc[genes, hierarchy.leaves_list(linkage)])
