"""Predictive or only prognostic: whether a biomarker matters more under ICB than without it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from unbrake.arrays import Flags, Floats
from unbrake.cohort import Cohort
from unbrake.errors import listing, unknown
from unbrake.evaluation.patients import Marker, Patients, TooFew
from unbrake.evaluation.rows import Row, or_reason, start, to_table, with_interval
from unbrake.notes import Kind, Note, affected
from unbrake.readers.cells import squash
from unbrake.stats.cox import cox
from unbrake.stats.regression import Fit, logistic

_NO_ICB = (
    r"(control|placebo|chemo(therapy)?|no[nt]?(ic[bi]|io|immunotherapy)|soc|standard(ofcare)?"
    r"|untreated|observation|docetaxel|dacarbazine|sunitinib|everolimus|sorafenib)"
)
_CONTROL_ARM = re.compile(rf"{_NO_ICB}((plus|and|with|or)?{_NO_ICB}|arm|group|alone|only)*")


def is_control(arm: pd.Series) -> Flags:
    """The samples whose arm's name says that they had no ICB."""
    named = [name for name in arm.dropna().unique() if _CONTROL_ARM.fullmatch(squash(name))]
    return arm.isin(named).to_numpy()


def without_icb(arm: pd.Series, subject: str = "arm") -> tuple[Flags, list[Note]]:
    """`is_control`, and the note for an analysis that leaves those samples out."""
    control = is_control(arm)
    message = "patients who had no ICB are left out"
    note = Note("dropped", subject, message, affected(arm.index, control))
    return control, [note] if control.any() else []


def arm_named(cohort: Cohort, stated: str) -> str:
    """The arm that a user means."""
    arms = list(cohort.column("arm").dropna().unique())
    if not (found := [arm for arm in arms if arm.casefold() == stated.casefold()]):
        raise unknown("arm", stated, dict.fromkeys([*arms, "no_icb"]))
    return found[0]


def set_apart(
    everyone: Patients, cohort: Cohort, stated: str | None
) -> tuple[Patients, Patients | None]:
    """The patients whom the evidence is about, and the controls if there are any.

    The controls are the `stated` arm, or else all arms whose names say that they had no ICB.
    """

    def noted(kind: Kind, message: str) -> Patients:
        return replace(everyone, log=(*everyone.log, Note(kind, "arm", message)))

    arm = everyone.table.reindex(columns=["arm"])["arm"]
    if stated is None and is_control(cohort.column("arm")).all():
        return noted("caution", "no patient had ICB, so these figures are only prognostic"), None
    control = is_control(arm) if stated is None else (arm == stated).to_numpy()
    apart = control | is_control(arm)
    if apart.any():
        arms = listing(arm[apart].unique())
        message = f"the {apart.sum():,} patients of {arms} serve only as controls"
        controls = everyone.subset(control) if control.any() else None
        return noted("dropped", message).subset(~apart), controls
    if arm.nunique() > 1:
        return noted("assumed", "every arm had ICB; name one that had none with --control"), None
    return everyone, None


def _types(marker: Marker) -> pd.Series:
    table = marker.patients.table
    return table.get("cancer_type", pd.Series("", table.index)).fillna("")


def _shared_types(own: Marker, other: Marker) -> Flags:
    return _types(own).isin(_types(other)[other.used].unique()).to_numpy()


def _effect(marker: Marker, outcome: str, unit: float) -> tuple[Fit, int]:
    if outcome == "response":
        rows, _, labels, strata = marker.responses()
        return logistic(marker.values[rows, None] / unit, labels, strata), len(rows)
    rows, _, risk = marker.times(outcome)
    return cox(marker.values[rows, None] / unit, risk), len(rows)


def _row(treated: Marker, control: Marker, outcome: str, labels: Row) -> Row:
    measure = "odds ratio" if outcome == "response" else "hazard ratio"
    row = start(treated, **labels, outcome=outcome, measure=f"{measure} per SD")
    with or_reason(row):
        # An effect that differs by cancer type would otherwise pass for one of treatment.
        sides = [a.among(_shared_types(a, b)) for a, b in ((treated, control), (control, treated))]
        values: Floats = np.concatenate([side.values[side.used] for side in sides])
        if len(values) < 2 or not values.std():
            raise TooFew("the arms have no scored patients of a shared cancer type")
        fits = []
        for name, side in zip(("treated", "control"), sides, strict=True):
            fit, row[f"{name}_n"] = _effect(side, outcome, float(values.std(ddof=1)))
            row |= with_interval(name, fit.ratio())
            fits.append(fit)
        # With the arms as strata, the interaction is the difference of two independent effects.
        gap = np.array([fits[0].coefficients[0] - fits[1].coefficients[0]])
        variance = np.array([[sum(fit.errors[0] ** 2 for fit in fits)]])
        if np.isnan(gap[0]):
            raise TooFew(f"the {measure} of one arm has no finite estimate")
        interaction = Fit(gap, variance, np.array(np.nan))
        row |= with_interval("interaction", interaction.ratio()) | {"p": float(interaction.p[0])}
    return row


def _design(treated: Patients, controls: Patients) -> str:
    cohorts = [
        set(side.table.get("cohort", pd.Series([""])).fillna("")) for side in (treated, controls)
    ]
    return "arms of one cohort" if cohorts[0] == cohorts[1] else "observational"


def _pairs(treated: Patients, controls: Patients | None) -> list[tuple[Patients, Patients]]:
    """Treated against controls or, where no arm is known as the control, each against the first."""
    if controls is not None:
        return [(treated, controls)]
    arm = treated.table.get("arm", pd.Series(dtype=object))
    arms = [treated.subset((arm == name).to_numpy()) for name in sorted(arm.dropna().unique())]
    return [(other, arms[0]) for other in arms[1:]]


def interaction_table(treated: Patients, controls: Patients | None) -> pd.DataFrame:
    def arms(side: Patients) -> str:
        return listing(side.table["arm"].dropna().unique()) if "arm" in side.table else "icb"

    rows = []
    for one, other in _pairs(treated, controls):
        labels = {"arm": arms(one), "control_arm": arms(other), "design": _design(one, other)}
        rows += [
            _row(marker, other.marker(marker.model.name), outcome, labels)
            for marker in one.markers()
            if marker.model.name in other.models and other.scores[marker.model.name].notna().any()
            for outcome in one.outcomes
            if outcome in other.outcomes
        ]
    return to_table(rows, ("p",))
