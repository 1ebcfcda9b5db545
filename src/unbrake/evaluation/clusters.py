"""Which biomarkers say the same thing, and which samples are alike."""

import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from unbrake.stats.sampling import evenly_spaced

_FEWEST_TO_CORRELATE = 6
_MOST_SAMPLES = 2_000
_CLUSTER_CORRELATION = 0.7


def correlation_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlations in the order of an average-linkage tree, after a `cluster` column.

    Clusters are cut where the mean absolute correlation between them falls below 0.7.
    """
    scores = scores.loc[:, (scores.count() >= _FEWEST_TO_CORRELATE) & (scores.max() > scores.min())]
    if scores.shape[1] < 2:
        return pd.DataFrame()
    matrix = scores.corr("spearman", min_periods=_FEWEST_TO_CORRELATE)
    distances = squareform((1 - matrix.abs().fillna(0)).clip(lower=0), checks=False)
    tree = hierarchy.linkage(distances, "average", optimal_ordering=len(matrix) < 500)
    order = hierarchy.leaves_list(tree)
    clusters = hierarchy.fcluster(tree, 1 - _CLUSTER_CORRELATION, "distance")[order]
    table = matrix.iloc[order, order].rename_axis("biomarker")
    table.insert(0, "cluster", pd.factorize(clusters)[0] + 1, allow_duplicates=True)
    return table


def clustered_percentiles(scores: pd.DataFrame) -> pd.DataFrame:
    """Each score's percentile, with like beside like both ways; of 2,000 samples at most."""
    scores = scores.iloc[evenly_spaced(len(scores), _MOST_SAMPLES)]
    percentiles = 100 * scores[correlation_table(scores).index].rank(pct=True)
    if percentiles.empty:
        return percentiles
    return percentiles.iloc[hierarchy.leaves_list(hierarchy.ward(percentiles.fillna(50)))]
