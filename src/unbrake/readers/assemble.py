"""Join expression and a sample table into a `Cohort`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from unbrake.cohort import Cohort, Expression, Unit
from unbrake.cohort.outcomes import check_choices
from unbrake.errors import InputError, listing
from unbrake.notes import Note
from unbrake.readers.annotated import Annotated
from unbrake.readers.expression import open_source, read_matrix, to_expression
from unbrake.readers.files import is_path, locate, reading
from unbrake.readers.joining import match_ids, read_sample_tables
from unbrake.readers.transcripts import read_tx2gene


def _join(
    expression: Expression, table: pd.DataFrame | None
) -> tuple[Expression, pd.DataFrame, list[Note]]:
    if table is None:
        return expression, pd.DataFrame(index=expression.samples), []
    samples, notes = match_ids(expression.samples, table.index)
    expression = replace(expression, samples=samples) if notes else expression
    undescribed = expression.samples[~expression.samples.isin(table.index)]
    unmeasured = table.index[~table.index.isin(expression.samples)]
    if len(undescribed) == len(expression.samples):
        raise InputError(
            f"No sample is in both inputs: the expression has {listing(undescribed, 3)}, and the "
            f"sample table has {listing(unmeasured, 3)}. If another column of the table holds "
            "these ids, pass --column sample=HEADER."
        )
    for lone, lack in ((undescribed, "row in the sample table"), (unmeasured, "expression")):
        if len(lone):
            notes.append(Note("caution", "sample", f"these samples have no {lack}", tuple(lone)))
    return expression, table.reindex(expression.samples.append(unmeasured)), notes


def _sample_table(
    tables: list[Any], expression: Any, columns: Mapping[str, str]
) -> tuple[pd.DataFrame | None, list[Note]]:
    """The user's tables as one, or else an AnnData's `obs`."""
    if tables:
        return read_sample_tables(tables, columns)
    if isinstance(expression, Annotated) and len(expression.samples.columns):
        obs = expression.samples.rename_axis("obs_names")
        return read_sample_tables([obs], {**columns, "sample": "obs_names"}, "obs")
    if columns:
        raise InputError("--column describes a sample table, and there is none.")
    return None, []


def _says_nanostring(table: pd.DataFrame | None) -> bool:
    if table is None or "assay" not in table:
        return False
    return {str(assay).lower() for assay in table["assay"].dropna().unique()} == {"nanostring"}


def with_timepoint(cohort: Cohort, timepoint: str | None) -> Cohort:
    """Give a time point to a cohort that states none."""
    check_choices(timepoint=timepoint)
    if timepoint is None or cohort.column("timepoint").notna().any():
        return cohort
    note = Note("assumed", "timepoint", f"every sample is taken as {timepoint}, as requested")
    return replace(
        cohort,
        samples=cohort.samples.assign(timepoint=timepoint).astype({"timepoint": object}),
        log=(*cohort.log, note),
    )


def read(
    expression: Any = None,
    samples: Any = None,
    *,
    unit: str | Unit | None = None,
    columns: Mapping[str, str] | None = None,
    timepoint: str | None = None,
    tx2gene: Any = None,
) -> Cohort:
    """Read expression, a sample table or both into a cohort.

    Args:
        expression: A file, DataFrame or AnnData, with genes in rows or in columns; or a folder of
            per-sample files, or a pattern that matches them.
        samples: A path or DataFrame with a row a sample, or a list of them to join by id. An
            AnnData's `obs` is the default.
        unit: The expression's unit, such as `counts` or `log2(tpm+1)`. By default it is
            recognised, and an error asks for it if the values leave doubt.
        columns: The header that holds each column of the schema, as in `{"os_days": "OS"}`.
        timepoint: The samples' time point, if the table states none.
        tx2gene: A path or DataFrame with the gene of each transcript.
    """
    tables = list(samples) if isinstance(samples, list | tuple) else [samples]
    tables = [table for table in tables if table is not None]
    if expression is None and not tables:
        raise InputError("There is nothing to read. Give --expression, --samples or --dataset.")
    for option, given in (("--unit", unit), ("--tx2gene", tx2gene)):
        if expression is None and given is not None:
            raise InputError(f"{option} describes expression, and there is none.")
    files = [locate(source)[0] for source in (expression, *tables, tx2gene) if is_path(source)]
    stated = Unit.parse(unit) if isinstance(unit, str) else unit
    with reading(expression, "expression"):
        source = open_source(expression)
    table, log = _sample_table(tables, source, columns or {})
    measured = None
    if source is not None:
        with reading(tx2gene, "tx2gene"):
            genes = None if tx2gene is None else read_tx2gene(tx2gene)
        with reading(expression, "expression"):
            matrix, parts = read_matrix(source, stated, genes)
            measured, notes = to_expression(matrix, stated, nanostring=_says_nanostring(table))
        if parts:  # a folder's files stand for it
            files[:1] = parts
        measured, table, joined = _join(measured, table)
        log = [*notes, *log, *joined]
    options = {"unit": stated and str(stated), "columns": dict(columns or {}), "tx2gene": tx2gene}
    return with_timepoint(Cohort(table, measured, tuple(log), tuple(files), options), timepoint)
