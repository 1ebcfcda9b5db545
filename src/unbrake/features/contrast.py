"""The design of a comparison of two groups: which samples count, together with which, and how."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from unbrake.arrays import Floats
from unbrake.cohort import Cohort
from unbrake.errors import InputError, count, listing, unknown
from unbrake.notes import Kind, Note

Pairing = Literal["auto", "paired", "unpaired", "ignored"]
SUBJECT = "differential expression"

_SMALLEST_GROUP = 2


class Contrast(NamedTuple):
    """A patient's samples in one group are one observation, and one row of the design."""

    observation: pd.Series  # each sample's row
    design: Floats  # the intercept first, and being a case last
    paired: bool
    log: tuple[Note, ...]


class _Chosen:
    """The samples that are still in the comparison, and why others are not."""

    def __init__(self, case: pd.Series) -> None:
        self.case = case
        self.log: list[Note] = []

    def note(self, kind: Kind, message: str, which: pd.Series | None = None) -> None:
        samples = () if which is None else tuple(self.case.index[which])
        self.log.append(Note(kind, SUBJECT, message, samples))

    def drop(self, which: pd.Series, message: str) -> None:
        if which.any():
            self.note("dropped", message, which)
            self.case = self.case[~which]

    def of(self, column: pd.Series) -> pd.Series:
        return column.loc[self.case.index]

    def refusal(self, message: str) -> InputError:
        lost = [note for note in self.log if note.kind == "dropped"]
        reasons = (f" Left out: {count(len(n.samples), 'sample')} ({n.message})." for n in lost)
        return InputError(message + "".join(reasons))


def _drop_unusable(chosen: _Chosen, cohort: Cohort, covariates: Sequence[str]) -> None:
    expression = cohort.expression
    assert expression is not None  # `compare_groups` has checked
    chosen.drop(chosen.of(cohort.assay).isna(), "there is no expression")
    empty = expression.samples[expression.library.empty]
    chosen.drop(chosen.case.index.to_series().isin(empty), "every gene has the same value")
    for name in covariates:
        if name not in cohort.samples:
            raise unknown("covariate", name, cohort.samples.columns)
        chosen.drop(chosen.of(cohort.samples[name]).isna(), f"`{name}` is missing")


def _check_time_points(chosen: _Chosen, cohort: Cohort) -> None:
    """Several time points are allowed only as the two groups themselves."""
    timepoint = chosen.of(cohort.timepoint)
    if (timepoint.groupby(chosen.case).nunique() > 1).any():
        raise InputError(
            f"A group mixes time points ({listing(sorted(timepoint.unique()))}). Compare samples "
            "of one time point, or one time point with another."
        )


def _pair(chosen: _Chosen, cohort: Cohort, pairing: Pairing) -> bool:
    """Settle what becomes of the patients who are in both groups."""
    patient = chosen.of(cohort.patient)
    both = chosen.case.groupby(patient).transform("nunique") == 2
    if pairing == "ignored":
        if both.any():
            message = "patients in both groups count twice, so use the ranking and not `p` or `q`"
            chosen.note("caution", message, both)
        return False
    if pairing == "auto":
        # Take the design that keeps more patients in its smaller group.
        alone = min(patient[~both & (chosen.case == side)].nunique() for side in (False, True))
        pairing = "paired" if patient[both].nunique() >= max(alone, 1) else "unpaired"
    if pairing == "paired":
        chosen.drop(~both, "the test is paired, and the patient is in one group only")
    else:
        chosen.drop(both, "the test is unpaired, and the patient is in both groups")
    return pairing == "paired"


def _terms(column: pd.Series) -> pd.DataFrame:
    """A number as it is, and anything else as an indicator of each value."""
    if not pd.api.types.is_numeric_dtype(column):
        return pd.get_dummies(column.astype(str), dtype=float)
    values = column.astype(float)
    if not np.isfinite(values).all():
        raise InputError(f"The covariate `{column.name}` has infinite values.")
    # Standardising changes no test, and keeps large numbers from unbalancing the fit.
    return ((values - values.mean()) / (values.std() or 1)).to_frame()


def _extended(design: Floats, terms: Floats) -> Floats:
    """The design, with each of the terms that says something new."""
    for term in terms.T:
        wider = np.column_stack([design, term])
        if np.linalg.matrix_rank(wider) == wider.shape[1]:
            design = wider
    return design


def design_contrast(
    cohort: Cohort, case: pd.Series, covariates: Sequence[str] = (), pairing: Pairing = "auto"
) -> Contrast:
    """Lay out the comparison of the samples where `case` is true with those where it is false."""
    if pairing not in get_args(Pairing):
        raise unknown("pairing", pairing, get_args(Pairing))
    chosen = _Chosen(case.sort_index())
    _drop_unusable(chosen, cohort, covariates)
    _check_time_points(chosen, cohort)
    paired = _pair(chosen, cohort, pairing)

    patient = chosen.of(cohort.patient)
    observation = patient.groupby([patient, chosen.case], sort=False).ngroup()
    if (repeated := observation.duplicated(keep=False)).any():
        chosen.note("converted", "a patient's samples in one group were pooled", repeated)
    group = chosen.case.groupby(observation).first().to_numpy(float)
    if min(cases := int(group.sum()), len(group) - cases) < _SMALLEST_GROUP:
        raise chosen.refusal(
            f"Each group needs {_SMALLEST_GROUP} patients, and they have {cases} and "
            f"{len(group) - cases}."
        )

    def adjusted(design: Floats, column: pd.Series) -> Floats | None:
        wider = _extended(design, _terms(column).groupby(observation).mean().to_numpy())
        return wider if _extended(wider, group[:, None]).shape[1] > wider.shape[1] else None

    design: Floats = np.ones((len(group), 1))
    # Patients go by their first row, so that the order of the file changes nothing.
    columns = [observation.groupby(patient).transform("min").astype(str)] if paired else []
    for column in [*columns, *(chosen.of(cohort.samples[name]) for name in covariates)]:
        if (wider := adjusted(design, column)) is None:
            raise InputError(
                f"The covariate `{column.name}` determines the groups, alone or with those before "
                "it, so their effects cannot be told apart. Leave it out of `covariates`."
            )
        if wider.shape == design.shape:
            chosen.note("assumed", f"`{column.name}` adds nothing to the design, and is not used")
        design = wider
    # Studies differ far more than responders and non-responders do.
    if (wider := adjusted(design, chosen.of(cohort.column("cohort")).astype(str))) is None:
        chosen.note("caution", "the groups are different cohorts, so batch effects count too")
    elif wider.shape != design.shape:
        chosen.note("assumed", "the samples are from several cohorts, so `cohort` is a covariate")
        design = wider
    if len(design) <= design.shape[1] + 1:
        raise chosen.refusal(f"{count(len(design), 'patient')} are too few for these covariates.")
    return Contrast(observation, np.column_stack([design, group]), paired, tuple(chosen.log))
