"""Read a table of scores that another tool computed."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from unbrake.errors import InputError
from unbrake.notes import Note
from unbrake.readers.files import is_path, reading
from unbrake.readers.headers import meanings
from unbrake.readers.joining import match_ids
from unbrake.readers.measures import read_measures
from unbrake.readers.samples import sample_index
from unbrake.readers.tables import read_table


class OutsideScores(NamedTuple):
    """Scores by sample id. `cohorts` has each row's cohort in lower case, or the empty string."""

    name: object
    table: pd.DataFrame
    cohorts: np.ndarray
    log: list[Note]

    def of(self, sources: pd.Series) -> pd.DataFrame:
        """The rows of some samples, given each one's cohort."""
        codes, distinct = self.table.index.factorize()
        ids = match_ids(distinct, sources.index)[0][codes]
        own = sources.reindex(ids).to_numpy()
        kept = pd.notna(own) & ((own == self.cohorts) | (own == "") | (self.cohorts == ""))
        with reading(self.name):
            return (
                self.table[kept].set_axis(sample_index(ids[kept])) if kept.any() else self.table[:0]
            )


def read_outside_scores(source: Any) -> OutsideScores:
    """A file or DataFrame with a column of sample ids, perhaps one of cohorts, and the scores."""
    name = source if is_path(source) else "scores"
    with reading(name):
        table = read_table(source.to_frame() if isinstance(source, pd.Series) else source)
        known = meanings(table.header)
        cohort = known.index("cohort") if "cohort" in known else None
        others = [position for position in range(len(known)) if position != cohort]
        if len(others) < 2:
            raise InputError("expected a column of sample ids and a column for each score")
        key = known.index("sample") if "sample" in known else others[0]
        table = table.rows(table.has_value(key))
        others = [position for position in others if position != key and table.header[position]]
        scores, words = read_measures(table, others, table.text(key))
        if scores.columns.empty:
            raise InputError("no column holds numbers")
    message = "is not a column of numbers, so it is no score"
    notes = [Note("dropped", header, message) for header in words]
    cohorts = [""] * len(table) if cohort is None else [text.lower() for text in table.text(cohort)]
    return OutsideScores(name, scores, np.array(cohorts, dtype=object), notes)
