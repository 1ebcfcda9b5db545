"""The answer in plain words."""

from collections.abc import Iterator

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


def _how_many_work(evidence: Evidence, fair: pd.DataFrame) -> str:
    sizes, supported = evidence.ranking["n"], fair.index[fair["supported"]]
    most = "up to " if sizes.nunique() > 1 else ""
    among = f"In {most}{sizes.max():,} {evidence.patients.timepoint}-treatment patients"
    link = (
        f"the expected link to {outcome_name(evidence, evidence.leading_outcome)} at a false "
        f"discovery rate of {SIGNIFICANT:.0%}"
    )
    if supported.empty:
        return (
            f"{among}, no biomarker shows {link}. In a small cohort, that does not mean that "
            "none works."
        )
    return (
        f"{among}, {len(supported)} of {count(len(fair), 'biomarker')} "
        f"{'shows' if len(supported) == 1 else 'show'} {link}: {listing(supported, 6)}."
    )


def _which_leads(evidence: Evidence, fair: pd.DataFrame) -> str:
    patients, outcome = evidence.patients, evidence.leading_outcome
    supported = fair[fair["supported"]]
    best = (supported if len(supported) else fair).iloc[0]
    within = " within cohorts and cancer types" if patients.strata.any() else ""
    within += f", in {best['n']:,} patients" if best["n"] < evidence.ranking["n"].max() else ""
    return (
        f"{titled(patients.models[best.name])} leads{' them' if len(supported) else ''}, with "
        f"{'an' if outcome == 'response' else 'a'} {measure_name(outcome)} of "
        f"{best['value']:.2f}{within} (95% interval {best['low']:.2f} to {best['high']:.2f}; "
        "0.5 is chance)."
        + (" The best of many looks better than it will elsewhere." if len(fair) > 3 else "")
    )


def _verdict(evidence: Evidence) -> Iterator[str]:
    ranking = evidence.ranking
    if ranking.empty:
        reasons = evidence.table.loc[[m.model.name for m in evidence.patients.markers()], "reason"]
        cause = f": {reasons.mode().iloc[0]}" if reasons.any() else ""
        yield f"No biomarker with an expected direction could be evaluated{cause}."
        return
    if len(fair := ranking[~ranking["trained_on_cohort"]]):
        yield _how_many_work(evidence, fair)
        yield _which_leads(evidence, fair)
    if len(trained := ranking.index[ranking["trained_on_cohort"]]):
        yield f"Derived from these patients, and so not evidence here: {listing(trained, 8)}."


def what_was_scored(scores: Scores) -> str:
    computed = int(scores.table.notna().any().sum())
    text = f"{computed} of {count(len(scores.models), 'biomarker')} could be scored."
    if scores.table.isna().any(axis=None):
        text += " The notes give the reason for each missing score."
    return text


def findings(scores: Scores, evidence: Evidence | None) -> list[str]:
    """What was scored, which biomarkers have evidence here, and how sure that is."""
    if evidence is None:
        return [what_was_scored(scores), "There are no outcomes, so nothing was evaluated."]
    return [what_was_scored(scores), *_verdict(evidence)]
