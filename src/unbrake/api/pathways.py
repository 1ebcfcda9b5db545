"""Differential expression, and the gene sets that a ranking or a list of genes points to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from unbrake.cohort import Cohort, check_cohort
from unbrake.cohort.genes import gene_labels
from unbrake.cohort.outcomes import check_choices, response_labels
from unbrake.datasets.gene_sets import Source, gene_sets
from unbrake.errors import InputError, count, listing
from unbrake.features import differential
from unbrake.features.contrast import SUBJECT, Pairing
from unbrake.notes import Note
from unbrake.readers.names import find_column
from unbrake.stats.gsea import Edge, preranked_gsea
from unbrake.stats.over_representation import hypergeometric_test

__all__ = ["differential_expression", "gene_sets", "gsea", "over_representation"]

# Values in their natural order: the later of two is the case.
_ORDERS = ((0, 1), ("pre", "on", "post"))
_PAIRINGS: dict[bool | None, Pairing] = {None: "auto", True: "paired", False: "unpaired"}


def _noted(table: pd.DataFrame, notes: Iterable[Note], **facts: object) -> pd.DataFrame:
    table.attrs = {**facts, "notes": [asdict(note) for note in notes]}
    return table


def _groups(
    cohort: Cohort, groups: str | pd.Series | Mapping[str, Any]
) -> tuple[pd.Series, list[Note]]:
    """The group of each sample that has one."""
    if isinstance(groups, pd.Series | Mapping):
        given = pd.Series(groups).dropna().rename(index=str)
        return given.set_axis(cohort.subset(given.index).samples.index), []
    if not isinstance(groups, str):
        raise InputError("`groups` must name a column, or be a Series or mapping by sample id.")
    if groups in ("objective", "benefit"):
        labels = response_labels(cohort, groups)
        return labels.values.dropna(), list(labels.log)
    if groups == "timepoint":
        return cohort.timepoint, []
    return cohort.samples[find_column(groups, cohort.samples.columns)].dropna(), []


def _at_one_time(
    cohort: Cohort, groups: pd.Series, timepoint: str | None
) -> tuple[pd.Series, list[Note]]:
    """Keep one time point, unless the groups are the time points."""
    times = cohort.timepoint.loc[groups.index]
    if timepoint is None and (times.groupby(groups, observed=True).nunique() <= 1).all():
        return groups, []
    kept = times == (timepoint or "pre")
    if not kept.any():
        raise InputError(
            f"No sample with a group is of the time point {timepoint or 'pre'!r}. Set `timepoint` "
            f"to one of: {listing(sorted(times.unique()))}."
        )
    message = "only `pre` samples are compared; `timepoint` chooses others"
    note = Note("dropped", SUBJECT, message, tuple(groups.index[~kept]))
    return groups[kept], [] if timepoint else [note]


def _sides(groups: pd.Series, case: object, reference: object) -> tuple[Any, Any]:
    values = groups.drop_duplicates().tolist()
    found = listing(map(repr, values), 8) or "none"
    if absent := [side for side in (case, reference) if side is not None and side not in values]:
        raise InputError(f"No sample is in the group {absent[0]!r}. The groups are: {found}.")
    if len(values) < 2 or (case is not None and case == reference):
        raise InputError(f"Two different groups are needed. The groups are: {found}.")
    if case is not None and reference is not None:
        return case, reference
    if len(values) == 2:
        if case is not None or reference is not None:
            first_is_case = values[0] == case or values[1] == reference
            return (values[0], values[1]) if first_is_case else (values[1], values[0])
        for order in _ORDERS:
            if all(value in order for value in values):
                return max(values, key=order.index), min(values, key=order.index)
    raise InputError(f"Say which groups to compare, with `case` and `reference`: {found}.")


def differential_expression(
    cohort: Cohort,
    groups: str | pd.Series | Mapping[str, Any] = "objective",
    *,
    case: object = None,
    reference: object = None,
    timepoint: str | None = None,
    covariates: str | Sequence[str] = (),
    paired: bool | None = None,
    method: differential.Method | None = None,
) -> pd.DataFrame:
    """Compare two groups in every gene: by DESeq2 on read counts, else by a moderated t-test.

    Args:
        cohort: From `read` or `datasets.load`.
        groups: An endpoint (`objective` or `benefit`), a column of the sample table, or labels by
            sample id.
        case, reference: The two groups. A positive fold change is higher in `case`. By default, 1
            is compared with 0, and a later time point with an earlier one.
        timepoint: The samples to use. By default `pre`, if a group has several time points.
        covariates: Columns of the sample table to adjust for.
        paired: Compare within the patients who are in both groups, or leave those patients out.
            By default, whichever keeps more patients. A patient's samples in one group are pooled.
        method: `moderated_t` runs the t-test on counts too, by way of TPM.

    Returns:
        By gene, from the lowest `p` up: `mean`, `log2_fold_change`, `standard_error`, `statistic`,
        `p` and `q`. Its `attrs` say how the test was run, and hold the `notes`.
    """
    check_cohort(cohort)
    if paired not in _PAIRINGS:
        raise InputError(f"`paired` must be True, False or None, not {paired!r}.")
    check_choices(timepoint=timepoint)
    given, notes = _groups(cohort, groups)
    if given.empty:
        raise InputError("No sample has a group. Name a column, or give labels, in `groups`.")
    if case is not None and reference is not None:
        # A third group must have no say in the choice of the time point.
        given = given[given.isin(_sides(given, case, reference))]
    given, dropped = _at_one_time(cohort, given, timepoint)
    case, reference = _sides(given, case, reference)
    named = [covariates] if isinstance(covariates, str) else covariates
    result = differential.compare_groups(
        cohort,
        given == case,
        covariates=[find_column(name, cohort.samples.columns, "covariate") for name in named],
        pairing=_PAIRINGS[paired],
        method=method,
    )
    return _noted(
        result.table.sort_values("p", kind="stable"),
        [*notes, *dropped, *result.log],
        method=result.method,
        paired=result.paired,
        case=case,
        reference=reference,
        cases=result.cases,
        references=result.references,
    )


def _ranking(ranking: pd.Series | pd.DataFrame | Mapping[str, float]) -> pd.Series:
    if isinstance(ranking, pd.DataFrame) and {"statistic", "q"} <= set(ranking.columns):
        ranking = differential.ranking(ranking)
    # Row numbers would pass for Entrez ids.
    if not isinstance(ranking, pd.Series | Mapping) or isinstance(
        getattr(ranking, "index", None), pd.RangeIndex
    ):
        raise InputError(
            "`ranking` must be a Series indexed by gene, a mapping from gene to value, or the "
            "table of `differential_expression`."
        )
    try:
        values = pd.Series(ranking).dropna().astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The ranking must hold only numbers: {error}.") from error
    values = values[values.index.notna()]
    return values.set_axis(gene_labels(values.index))


def gsea(
    ranking: pd.Series | pd.DataFrame | Mapping[str, float],
    sets: Source = "reactome",
    *,
    min_size: int = 15,
    max_size: int = 500,
    permutations: int = 10_000,
    weight: float = 1.0,
    leading_edge: Edge = "peak",
    seed: int = 0,
) -> pd.DataFrame:
    """Preranked GSEA: find the sets whose genes gather at an end of a ranking.

    Args:
        ranking: A value by gene, or the table of `differential_expression`, whose genes with a
            `q` are ranked by `statistic`. The values of a repeated gene are averaged.
        sets: Anything that `gene_sets` takes.
        min_size, max_size: Limits on the number of a set's genes that are ranked.
        permutations: The number of random sets of each size. It limits how small `p` can be.
        weight: The power of a gene's absolute value that is its step. 0 uses the order alone.
        leading_edge: `peak`, or `early_fgsea` to reproduce the PASS paper.
        seed: Fixes the random sets and the order of ties.

    Returns:
        By set, from the highest `nes` down: `size`, `es`, `nes`, `p`, `q` and `leading_edge`.
    """
    values, notes = _ranking(ranking), []
    if len(repeated := values.index[values.index.duplicated()].unique()):
        notes.append(Note("converted", "gsea", f"repeats were averaged: {listing(repeated)}"))
        values = values.groupby(level=0).mean()
    table = preranked_gsea(
        values,
        gene_sets(sets),
        min_size=min_size,
        max_size=max_size,
        permutations=permutations,
        weight=weight,
        leading_edge=leading_edge,
        seed=seed,
    )
    return _noted(table, notes, genes=len(values))


def _gene_list(genes: Iterable[object], name: str) -> set[str]:
    listed = [] if isinstance(genes, str | pd.DataFrame) else pd.Series(list(genes)).dropna()
    if isinstance(genes, str | pd.DataFrame) or pd.api.types.is_bool_dtype(listed):
        raise InputError(f"`{name}` must be a list of genes, such as a table's `index`.")
    return set(gene_labels(listed))


def over_representation(
    genes: Iterable[object],
    sets: Source = "go_bp",
    *,
    background: Iterable[object],
    min_size: int = 5,
    max_size: int = 500,
) -> pd.DataFrame:
    """Find the sets that hold more of some genes than chance would, by the hypergeometric test.

    Args:
        genes: The chosen genes.
        sets: Anything that `gene_sets` takes.
        background: Every gene that could have been chosen, such as those with a `q`. It has no
            default: against the genome, any genes of an immune panel look enriched for immunity.
        min_size, max_size: Limits on the number of a set's genes that are in the background.

    Returns:
        By set, from the lowest `p` up: `size`, `overlap`, `expected`, `fold_enrichment`, `p`, `q`
        and the shared `genes`.
    """
    chosen, population = _gene_list(genes, "genes"), _gene_list(background, "background")
    notes = []
    if outside := sorted(chosen - population):
        if len(outside) == len(chosen):
            raise InputError(f"None of the genes ({listing(outside)}) is in the background.")
        message = f"{count(len(outside), 'gene')} not in the background: {listing(outside)}"
        notes.append(Note("dropped", "over-representation", message))
    table = hypergeometric_test(
        chosen, gene_sets(sets), background=population, min_size=min_size, max_size=max_size
    )
    return _noted(table, notes, genes=len(chosen & population), background=len(population))
