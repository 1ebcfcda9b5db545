"""Single-sample gene set enrichment (Barbie et al. 2009), in closed form.

For a set of k among N genes, with ascending ranks r, the sum of the running statistic is

    ES = sum(r ** 1.25) / sum(r ** 0.25) - (N * (N + 1) / 2 - sum(r)) / (N - k)
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
import scipy  # its submodules load on first use

from unbrake.arrays import Floats, Integers
from unbrake.errors import InputError, listing, unknown
from unbrake.parallel import map_blocks
from unbrake.stats.membership import Membership, gene_lists, membership
from unbrake.stats.ranks import doubled_ranks
from unbrake.stats.slabs import is_sparse_frame, row_slabs

Rules = Literal["average", "gsva"]
_EXPONENT = 0.25


class Enrichment(NamedTuple):
    scores: Floats  # samples × sets; NaN for a set with none, or all, of the measured genes
    members: Floats  # how many of each set's genes each sample measured
    genes: Integers  # how many genes each sample ranked


@lru_cache(maxsize=4)
def _terms(genes: int) -> Floats:
    """By doubled rank: the weight times the rank, the weight, the rank, and being measured."""
    rank = np.arange(2 * genes + 1) / 2
    weight = rank**_EXPONENT
    return np.column_stack([weight * rank, weight, rank, rank > 0])


def _gsva_terms(values: Floats, doubled: Integers) -> Floats:
    """GSVA 1.x truncates the ranks in its weights, and walks tied genes in their given order."""
    measured = doubled > 0
    place = np.argsort(np.argsort(-values, axis=1, kind="stable"), axis=1)
    rank = np.where(measured, measured.sum(axis=1, keepdims=True) - place, 0).T
    weight = (doubled.T // 2) ** _EXPONENT
    return np.stack([weight * rank, weight, rank, measured.T], axis=2)


def _from_sums(sums: Iterable[Floats], genes: Integers) -> Enrichment:
    """From each of the four `_terms`, summed by sample and set."""
    weighted, weights, ranks, members = sums
    total = genes[:, None]
    with np.errstate(invalid="ignore", divide="ignore"):
        scores = weighted / weights - (total * (total + 1) / 2 - ranks) / (total - members)
    scores[(members == 0) | (members == total)] = np.nan
    return Enrichment(scores, members, genes)


def enrichment(values: Floats, sets: Membership, rules: Rules = "average") -> Enrichment:
    """ES for a block of samples × genes. A sample's missing genes take no part in its ranks."""
    samples, width = values.shape
    doubled = doubled_ranks(values)
    genes = np.count_nonzero(doubled, axis=1)
    few = len(sets.genes) <= width  # then only the members' terms are made, and SciPy is spared
    wanted = sets.genes if few else slice(None)
    if rules == "gsva":
        terms = _gsva_terms(values, doubled)[wanted]
    else:
        terms = _terms(width).take(np.ascontiguousarray(doubled[:, wanted].T), axis=0)
    terms = terms.reshape(len(terms), 4 * samples)
    sums = sets.sums(terms) if few else sets.matrix @ terms
    return _from_sums(sums.reshape(len(sums), samples, 4).transpose(2, 1, 0), genes)


def _sparse_enrichment(block: "scipy.sparse.csr_array", sets: Membership) -> Enrichment:
    """As `enrichment`, with no NaN. A sample's zeros tie, so only its other values are sorted."""
    samples, width = block.shape
    stored = np.diff(block.indptr)
    row = np.repeat(np.arange(samples), stored)
    held = np.arange(max(1, stored.max(initial=0))) < stored[:, None]
    packed = np.full(held.shape, np.nan, np.result_type(block.dtype, np.float32))
    packed[held] = block.data
    zeros, negative = width - stored, block.data < 0
    doubled = doubled_ranks(packed)[held] + np.where(negative, 0, 2 * zeros[row])
    of_zero = np.where(zeros, 2 * np.bincount(row[negative], minlength=samples) + zeros + 1, 0)
    # Each member counts as a zero, and those that are not then add the difference.
    sizes, by_gene = sets.sizes, sets.matrix.T.tocsr()
    sums = []
    for term in _terms(width).T[:3]:
        gains = (term[doubled] - term[of_zero][row], block.indices, block.indptr)
        gained = scipy.sparse.csr_array(gains, shape=block.shape) @ by_gene
        sums.append(np.outer(term[of_zero], sizes) + gained.toarray())
    return _from_sums(
        [*sums, np.outer(np.ones(samples), sizes).astype(float)], np.full(samples, width)
    )


def spread(scores: Floats) -> float:
    """The range over all samples and sets, which GSVA divides by; NaN if there is none."""
    known = scores[~np.isnan(scores)]
    return float(np.ptp(known)) or np.nan if known.size else np.nan


def _unpack(frame: Any) -> tuple[Any, pd.Index, pd.Index]:
    """The values in a form that `row_slabs` takes, the samples and the genes."""
    if hasattr(frame, "var_names") and frame.X is not None:
        return frame.X, frame.obs_names, frame.var_names
    if not isinstance(frame, pd.DataFrame):
        raise InputError("ssgsea needs a DataFrame or an AnnData of samples × genes.")
    if is_sparse_frame(frame):
        return frame, frame.index, frame.columns
    try:
        single = set(frame.dtypes) == {np.dtype("f4")}
        return frame.to_numpy(dtype=np.float32 if single else float), frame.index, frame.columns
    except (TypeError, ValueError) as error:
        raise InputError(f"The frame must hold only numbers: {error}.") from error


def _score_slab(slab: Any, sets: Membership, rules: Rules, per_gene: bool) -> list[Floats]:
    samples, width = slab.shape
    is_sparse = scipy.sparse.issparse(slab)
    # NaN shows in the largest value. GSVA's rules walk the zeros one by one.
    tied = is_sparse and rules == "average" and not np.isnan(slab.data.max(initial=0))

    def score_block(rows: slice) -> Floats:
        if tied:
            block = slab[rows].copy()
            block.sum_duplicates()
            block.eliminate_zeros()
            found = _sparse_enrichment(block, sets)
        else:
            block = slab[rows].toarray() if is_sparse else slab[rows]
            kind = np.result_type(block.dtype, np.float32)
            found = enrichment(np.ascontiguousarray(block, kind), sets, rules)
        return found.scores / found.genes[:, None] if per_gene else found.scores

    # A sparse block is padded to its fullest row, which may have every gene.
    cost = max(slab.nnz // max(samples, 1), width // 20, len(sets.sizes)) if tied else width
    return map_blocks(score_block, samples, cost)


def ssgsea(
    frame: Any,
    gene_sets: Mapping[str, Iterable[str]],
    *,
    rules: Rules = "average",
    normalize: bool = True,
) -> pd.DataFrame:
    """Score gene sets in each sample: samples × genes in, samples × sets out.

    All the frame's columns are ranked, under the names that they have. A set with none of its
    genes among them is NaN. Higher means that the set's genes rank higher.

    Args:
        frame: Expression on any scale that keeps the order of genes within a sample. A DataFrame
            or an AnnData; a sparse one is never made dense as a whole.
        gene_sets: The genes of each set.
        rules: `average` gives ties their average rank, so that a sample's scores depend neither
            on the order of genes nor on other samples. `gsva` reproduces GSVA 1.x.
        normalize: Divide by the number of genes (`average`), or by the range over all sets and
            samples (`gsva`). Otherwise return the plain ES.

    >>> frame = pd.DataFrame([[9, 7, 2, 1]], index=["s1"], columns=list("ABCD"))
    >>> ssgsea(frame, {"top": ["A"], "bottom": ["D"]})
        top  bottom
    s1  0.5    -0.5
    """
    if rules not in get_args(Rules):
        raise unknown("rules", rules, get_args(Rules))
    values, samples, columns = _unpack(frame)
    if not isinstance(gene_sets, Mapping):
        raise InputError("ssgsea needs a mapping of genes by set name, as in {'set': ['CD8A']}.")
    if columns.has_duplicates:
        raise InputError(f"Genes are repeated: {listing(columns[columns.duplicated()])}.")
    sets = membership(columns, gene_lists(gene_sets))
    if not sets.sizes.any():
        raise InputError(
            f"No gene of any set is among the columns ({listing(columns, 3)}). The frame "
            "must be samples × genes, with the same kind of ids as the sets."
        )
    per_gene = normalize and rules == "average"
    scores = np.concatenate(
        [part for slab in row_slabs(values) for part in _score_slab(slab, sets, rules, per_gene)]
    )
    if normalize and rules == "gsva":
        scores /= spread(scores)
    return pd.DataFrame(scores, samples, list(gene_sets))
