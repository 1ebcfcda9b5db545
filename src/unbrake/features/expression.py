"""Measure genes and gene sets in one pass over a cohort's expression."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from unbrake.arrays import Flags, Floats, joined
from unbrake.cohort import Expression
from unbrake.cohort.genes import CODING, MIN_UNIVERSE_COVERAGE, Universe, universe
from unbrake.parallel import map_blocks
from unbrake.stats.membership import Membership, membership
from unbrake.stats.ssgsea import enrichment

GeneSet = tuple[str, ...]
# A universe, or every gene of the file under GSVA's rules.
Ranking = Universe | None


class SetScores(NamedTuple):
    """Enrichment under one ranking, by sample. One with too little `coverage` has no scores."""

    scores: Floats
    members: Floats
    genes: Floats
    coverage: Floats


class _GeneValues(NamedTuple):
    abundance: Floats
    measured: Flags
    log_moments: Floats


@dataclass(frozen=True)
class Measurements:
    """What the models of one run need of the expression, by sample."""

    genes: pd.Index
    listed: pd.Index  # `genes`, and the members of the sets
    abundance: Floats  # of `genes`
    measured: Flags  # of `listed`
    log_moments: Floats  # the mean and SD over the coding universe, if they were asked for
    rankings: dict[Ranking, SetScores]
    places: dict[Ranking, dict[GeneSet, int]]  # each set's column in its ranking's scores


def log_scale(abundance: Floats, expression: Expression) -> Floats:
    """log2(x + 1), unless the values are z-scores."""
    return abundance if expression.unit.quantity == "zscore" else np.log2(abundance + 1)


def _log_moments(coding: Floats, expression: Expression) -> Floats:
    logs = log_scale(coding, expression)
    measured = ~np.isnan(logs)
    genes = measured.sum(axis=1).astype(float)
    genes[genes < MIN_UNIVERSE_COVERAGE * coding.shape[1]] = np.nan
    mean = logs.sum(axis=1, where=measured) / genes
    squares = np.square(logs - mean[:, None]).sum(axis=1, where=measured)
    return np.column_stack([mean, np.sqrt(squares / (genes - 1))])


def _set_scores(values: Floats, coding: Floats, sets: Membership, ranking: Ranking) -> SetScores:
    if ranking is None:
        found, coverage = enrichment(values, sets, "gsva"), np.mean(~np.isnan(coding), axis=1)
    else:
        # Single precision keeps the ties that rescaling would split in the last bit.
        found = enrichment(values.astype(np.float32), sets)
        coverage = found.genes / values.shape[1]
    usable: Floats = np.where(coverage >= MIN_UNIVERSE_COVERAGE, 1, np.nan)
    scores, genes = found.scores * usable[:, None], usable * found.genes
    return SetScores(scores, found.members.copy(), genes, coverage)


def measure(
    expression: Expression,
    genes: Sequence[str],
    sets: Mapping[Ranking, Sequence[GeneSet]],
    *,
    moments: bool,
) -> Measurements:
    """Rank each sample once a universe, and keep only the small results of each block."""
    wanted = pd.Index(genes, dtype=object).unique()
    members = [gene for group in sets.values() for gene_set in group for gene in gene_set]
    listed = wanted.append(pd.Index(members, dtype=object)).unique()
    ranked = {name: universe(name) if name else expression.genes.unique() for name in sets}
    coding = universe(CODING) if moments or None in sets else wanted[:0]
    read = coding.append([listed, *ranked.values()]).unique()
    selection = expression.select(read)
    listed_at = read.get_indexer(listed)
    ranked_at = {name: read.get_indexer(ranked[name]) for name in sets}
    places = {name: {s: at for at, s in enumerate(dict.fromkeys(sets[name]))} for name in sets}
    matrices = {name: membership(ranked[name], list(places[name])) for name in sets}
    expression.prepare()

    def measure_block(rows: slice) -> tuple[_GeneValues, dict[Ranking, SetScores]]:
        block = expression.abundance(selection, rows)
        own, of_coding = block[:, listed_at], block[:, : len(coding)]
        spread = _log_moments(of_coding, expression) if moments else np.empty((len(block), 0))
        return _GeneValues(own[:, : len(wanted)].copy(), ~np.isnan(own), spread), {
            name: _set_scores(block.take(ranked_at[name], axis=1), of_coding, matrix, name)
            for name, matrix in matrices.items()
        }

    # A block is first made dense with all its genes, however few are read.
    blocks = map_blocks(
        measure_block, len(expression.samples), max(len(read), len(expression.genes))
    )
    values = _GeneValues(*joined(own for own, _ in blocks))
    rankings = {name: SetScores(*joined(scores[name] for _, scores in blocks)) for name in sets}
    return Measurements(wanted, listed, *values, rankings, places)
