"""The answer in plain words."""

import pandas as pd

from unbrake.cohort import Cohort
from unbrake.cohort.outcomes import DEFINITIONS
from unbrake.errors import count, listing
from unbrake.evaluation.evidence import SIGNIFICANT, Evidence
from unbrake.models import Model, Scores

OUTCOME_NAMES = {"os": "overall survival", "pfs": "progression-free survival"}


def outcome_name(evidence: Evidence, outcome: str) -> str:
    return OUTCOME_NAMES.get(outcome) or DEFINITIONS[evidence.patients.endpoint]


def measure_name(outcome: str) -> str:
    return "AUC" if outcome == "response" else "C-index"


def titled(model: Model) -> str:
    return f"{model.title} ({model.name})" if model.title else model.name


def what_was_read(cohort: Cohort) -> str:
    def tally(column: pd.Series) -> str:
        return listing((f"{n:,} {name}" for name, n in column.value_counts().items()), 4)

    text = f"Read {count(len(cohort), 'sample')} of {count(cohort.patient.nunique(), 'patient')}"
    details = [tally(cohort.column("cancer_type")).replace("_", " ")]
    details += [tally(cohort.timepoint + "-treatment")] if cohort.timepoint.nunique() > 1 else []
    text += f" ({'; '.join(filter(None, details))})" if any(details) else ""
    if (expression := cohort.expression) is None:
        return f"{text}, without expression."
    return f"{text}, with {count(expression.genes.nunique(), 'gene')} in {expression.unit}."


def _verdict(evidence: Evidence) -> list[str]:
    ranking, outcome = evidence.ranking, evidence.leading_outcome
    patients, about = evidence.patients, outcome_name(evidence, evidence.leading_outcome)
    if ranking.empty:
        reasons = evidence.table.loc[[m.model.name for m in patients.markers()], "reason"]
        cause = f": {reasons.mode().iloc[0]}" if reasons.any() else ""
        return [f"No biomarker with an expected direction could be evaluated{cause}."]
    fair = ranking[~ranking["trained_on_cohort"]]
    supported = fair.index[fair["supported"]]
    most = "up to " if ranking["n"].nunique() > 1 else ""
    among = f"{most}{ranking['n'].max():,} {patients.timepoint}-treatment patients"
    rate = f"a false discovery rate of {SIGNIFICANT:.0%}"
    lines = []
    if len(supported):
        lines.append(
            f"In {among}, {len(supported)} of {count(len(fair), 'biomarker')} "
            f"{'shows' if len(supported) == 1 else 'show'} the expected link to {about} at {rate}: "
            f"{listing(supported, 6)}."
        )
    elif len(fair):
        lines.append(
            f"In {among}, no biomarker shows the expected link to {about} at {rate}. In a "
            "small cohort, that does not mean that none works."
        )
    if len(fair):
        best = fair.loc[supported[0]] if len(supported) else fair.iloc[0]
        within = " within cohorts and cancer types" if patients.strata.any() else ""
        within += f", in {best['n']:,} patients" if best["n"] < ranking["n"].max() else ""
        lines.append(
            f"{titled(patients.models[best.name])} leads{' them' if len(supported) else ''}, with "
            f"{'an' if outcome == 'response' else 'a'} {measure_name(outcome)} of "
            f"{best['value']:.2f}{within} (95% interval {best['low']:.2f} to {best['high']:.2f}; "
            "0.5 is chance)."
            + (" The best of many looks better than it will elsewhere." if len(fair) > 3 else "")
        )
    if len(trained := ranking.index[ranking["trained_on_cohort"]]):
        lines.append(
            f"Derived from these patients, and so not evidence here: {listing(trained, 8)}."
        )
    return lines


def findings(scores: Scores, evidence: Evidence | None) -> list[str]:
    """What was scored, which biomarkers have evidence here, and how sure that is."""
    computed = int(scores.table.notna().any().sum())
    scored = f"{computed} of {count(len(scores.models), 'biomarker')} could be scored."
    if scores.table.isna().any(axis=None):
        scored += " The notes give the reason for each missing score."
    if evidence is None:
        return [scored, "There are no outcomes, so nothing was evaluated."]
    return [scored, *_verdict(evidence)]
