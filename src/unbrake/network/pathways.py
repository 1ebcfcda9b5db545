"""The pathways near the seeds, those that differ by response, and those of the immune genes."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from unbrake.cohort import Cohort
from unbrake.datasets.cache import cached_table
from unbrake.errors import InputError, count
from unbrake.evaluation.patients import FEWEST_IN_CLASS
from unbrake.features import differential
from unbrake.notes import Note
from unbrake.stats.estimates import false_discovery
from unbrake.stats.gsea import preranked_gsea
from unbrake.stats.over_representation import hypergeometric_test
from unbrake.stats.truncated_product import truncated_product

Sets = Mapping[str, Sequence[str]]

TAU = 0.01
# From here on the t-test ranks the genes as DESeq2 does, in a small part of the time.
_MOST_FOR_DESEQ2 = 100


def _towards_top(values: pd.Series, sets: Sets, seed: int, **options: Any) -> pd.DataFrame:
    """GSEA in which a gene weighs minus the logarithm of its relative rank.

    By their scores, one seed would outweigh a whole pathway. By the order alone, the largest
    pathways would lead. Only a set near the top is a finding, so any other has a `p` of 1.
    """
    weights = -np.log(values.dropna().rank(ascending=False, pct=True))
    table = preranked_gsea(weights, sets, seed=seed, **options)
    p = np.where(table["es"] > 0, table["p"], 1)
    return table.assign(p=p, q=false_discovery(p))


def _associated(genes: pd.DataFrame, sets: Sets, seed: int) -> pd.DataFrame:
    table = _towards_top(-genes["rank"], sets, seed)
    edges = table.pop("leading_edge")
    if genes["degree"].nunique() > 1:
        degree = _towards_top(genes["degree"], sets, seed, permutations=1000)
        table["degree_nes"] = degree["nes"]
    if "null_ratio" in genes and genes["null_ratio"].nunique() > 1:
        beyond = _towards_top(genes["null_ratio"], sets, seed)
        table[["beyond_degree_nes", "beyond_degree_q"]] = beyond[["nes", "q"]]
    return table.assign(leading_edge=edges)


def associated(genes: pd.DataFrame, sets: Sets, seed: int) -> pd.DataFrame:
    """GSEA of the walk's ranking; and of degree and of the ratio to the null, as its checks."""
    used = genes.filter(["rank", "degree", "null_ratio"])
    key = (pd.util.hash_pandas_object(used).tolist(), sets, seed)
    table = cached_table("pathways", key, partial(_associated, used, sets, seed))
    return table.assign(leading_edge=table["leading_edge"].map(list))


def deregulated(
    cohort: Cohort, labels: pd.Series, association: pd.DataFrame, sets: Sets, seed: int
) -> tuple[pd.DataFrame, tuple[Note, ...]]:
    """GSEA of responders against the others, joined to the association by the truncated product.

    One small p is enough for a small product, so `both` marks the pathways that have two.
    """
    sides = [cohort.patient[labels.index[labels == side]].nunique() for side in (1, 0)]
    if min(sides) < FEWEST_IN_CLASS:
        raise InputError(
            f"{count(sides[0], 'responder')} and {count(sides[1], 'non-responder')}, where "
            f"{FEWEST_IN_CLASS} of each are needed."
        )
    method: differential.Method | None = "moderated_t" if sum(sides) > _MOST_FOR_DESEQ2 else None
    comparison = differential.compare_groups(cohort, labels, method=method)
    found = preranked_gsea(differential.ranking(comparison.table), sets, seed=seed)
    sides_of = {"association": association, "deregulation": found}
    table = pd.concat(
        [own[["nes", "p", "q"]].add_prefix(f"{name}_") for name, own in sides_of.items()],
        axis=1,
        join="inner",
    )
    separate = table[["association_p", "deregulation_p"]].to_numpy()
    table["p"] = truncated_product(separate, TAU)
    table["q"] = false_discovery(table["p"].to_numpy())
    table["both"] = (separate <= TAU).all(axis=1)
    table["higher_in"] = np.where(table["deregulation_nes"] > 0, "responders", "non-responders")
    table["leading_edge"] = found["leading_edge"]
    # The smallest p-values all sit at the limit of the permutations, and their order is noise.
    strength = (table["association_nes"] * table["deregulation_nes"]).abs().where(table["both"])
    order = table.assign(strength=-strength).sort_values(["strength", "p"]).index
    return table.loc[order], comparison.log


def of_immune_genes(chosen: pd.DataFrame, candidates: pd.Index, sets: Sets) -> pd.DataFrame:
    """The pathways that the genes of each `direction` fill, among the top genes with a correlation.

    Against the whole genome, any genes near the seeds would look enriched for the same pathways.
    """
    parts = [
        hypergeometric_test(own.index, sets, background=candidates).assign(direction=direction)
        for direction, own in chosen.groupby("direction", sort=False)
    ]
    table = pd.concat(parts)
    return table.loc[table["overlap"] > 0, ["direction", *table.columns[:-1]]]
