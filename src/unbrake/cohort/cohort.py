"""The samples under study, and what is known of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from unbrake.cohort.expression import Expression
from unbrake.errors import InputError, count, listing
from unbrake.notes import Note, Noted


@dataclass(frozen=True, eq=False, repr=False)
class Cohort(Noted):
    """A sample table and, for some or all of its samples, expression.

    `samples` is indexed by sample id. Its columns are those of the schema that were given, in
    the schema's units and words, and then the user's own. `files` are the files that were read,
    and `options` say how, for the record of a run.
    """

    samples: pd.DataFrame
    expression: Expression | None = None
    log: tuple[Note, ...] = ()
    files: tuple[Path, ...] = ()
    options: Mapping[str, object] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        parts = [count(len(self), "sample")]
        if self.expression is not None:
            parts.append(
                f"{count(self.expression.genes.nunique(), 'gene')} in {self.expression.unit}"
            )
        if len(self.samples.columns):
            parts.append(f"columns {listing(self.samples.columns, 8)}")
        return f"<Cohort: {'; '.join(parts)}>"

    @property
    def datasets(self) -> list[str]:
        """The public cohorts that this one was loaded from."""
        return str(self.options.get("dataset", "")).split()

    def column(self, name: str) -> pd.Series:
        """A column of the sample table; all missing if there is none."""
        if name in self.samples:
            return self.samples[name]
        return pd.Series(np.nan, self.samples.index, name=name)

    def _filled(self, name: str, default: object) -> pd.Series:
        stated = self.column(name).astype(object)
        return stated.where(stated.notna(), default)

    @cached_property
    def timepoint(self) -> pd.Series:
        """Each sample's time point. An unstated one is `pre`."""
        return self._filled("timepoint", "pre")

    @cached_property
    def patient(self) -> pd.Series:
        """A number for each sample's patient. Ids are distinct only within a cohort."""
        stated = self.column("patient").notna()
        keys = [self._filled("cohort", ""), stated, self._filled("patient", self.samples.index)]
        table = pd.DataFrame(dict(enumerate(keys)))
        return table.groupby(list(table), sort=False).ngroup()

    @cached_property
    def assay(self) -> pd.Series:
        """Each sample's kind of expression measurement; missing for a sample that has none."""
        if self.expression is None:
            return pd.Series(None, self.samples.index, object)
        assay = self.expression.assay.reindex(self.samples.index)
        stated = self._filled("assay", "").astype(str).str.lower() == "nanostring"
        return assay.mask(stated & (assay == "panel"), "nanostring")

    def subset(self, samples: Iterable[str]) -> "Cohort":
        """The given samples, in the given order."""
        chosen = pd.Index(list(samples), name="sample", dtype=object)
        if len(absent := chosen.difference(self.samples.index)):
            raise InputError(f"The cohort has no sample {listing(absent)}.")
        if chosen.has_duplicates:
            raise InputError(f"Samples are named twice: {listing(chosen[chosen.duplicated()])}.")
        expression = self.expression
        if expression is not None:
            rows = expression.samples.get_indexer(chosen)
            expression = expression.subset(rows[rows >= 0]) if (rows >= 0).any() else None
        return replace(self, samples=self.samples.loc[chosen], expression=expression)


def check_cohort(given: object) -> None:
    """Refuse what the API was given in a cohort's place, such as a DataFrame or a path."""
    if not isinstance(given, Cohort):
        raise InputError(f"Expected a cohort from unbrake.read, not {type(given).__name__}.")
