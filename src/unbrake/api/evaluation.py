"""Weigh the evidence for biomarkers in a cohort with outcomes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from unbrake import datasets
from unbrake.cohort import Cohort
from unbrake.cohort.outcomes import has_outcomes
from unbrake.datasets.registry import DATASETS, OVERLAPS
from unbrake.errors import InputError, count, listing
from unbrake.evaluation.cutoffs import SEARCHES, Rule, parse_rule
from unbrake.evaluation.evidence import Evidence, Options
from unbrake.evaluation.extra_scores import add_outside, add_rank_product, check_directions
from unbrake.evaluation.patients import Patients, aligned, gather
from unbrake.evaluation.provenance import recognition_notes, sources
from unbrake.evaluation.treatment import arm_named, set_apart
from unbrake.models import Scores
from unbrake.models.scoring import score_models
from unbrake.notes import Note
from unbrake.readers.names import Names, listed, months_of
from unbrake.readers.outside_scores import read_outside_scores

_PUBLIC_CONTROLS = "no_icb"


def _public_controls(scores: Scores, endpoint: str) -> Patients:
    controls = datasets.load(_PUBLIC_CONTROLS)
    return gather(score_models(controls, list(scores.models.values())), controls, endpoint, None)


def _with_outside(
    scores: Scores, cohort: Cohort, source: Any, directions: Mapping[str, str]
) -> Scores:
    given = read_outside_scores(source)
    rows = given.of(sources(cohort))
    if rows.empty:
        ids = listing(given.table.index, 3)
        raise InputError(f"{given.name}: none of its ids ({ids}) is a sample of this cohort.")
    if strays := len(given.table) - len(rows):
        given.log.append(Note("dropped", "scores", f"{count(strays, 'row')} of no sample here"))
    return add_outside(replace(scores, log=(*scores.log, *given.log)), rows, directions)


def _public_or_not(patients: Patients, cohort: Cohort) -> list[Note]:
    """Which public cohort was recognised. Not every copy of one can be, so none is said too."""
    recognised = list(recognition_notes(cohort))
    matters = any(marker.model.training_cohorts for marker in patients.markers())
    if recognised or not matters or sources(cohort).isin([*DATASETS, "simulated"]).any():
        return recognised
    message = (
        "these are taken as new patients. If they are a public cohort that a biomarker was derived "
        "from, put its name from `unbrake datasets list` in the column `cohort`"
    )
    return [Note("assumed", "cohort", message)]


def _cautions(patients: Patients, cohort: Cohort, rule: Rule) -> Iterable[Note]:
    for marker in patients.markers():
        if marker.trained:
            message = "derived from these patients, so the figures here are no evidence"
            yield Note("caution", marker.model.name, message)
        elif marker.left_out:
            left_out = count(marker.left_out, "patient")
            message = f"its figures leave out {left_out} that it was derived from"
            yield Note("dropped", marker.model.name, message)
    if patients.table["assay"].nunique() > 1:
        message = "the samples come from different assays, so trust the stratified figures"
        yield Note("caution", "assay", message)
    for shared in (names for names in OVERLAPS if names <= set(sources(cohort))):
        message = f"{listing(sorted(shared))} may share patients, who would count twice"
        yield Note("caution", "cohort", message)
    if rule in SEARCHES:
        message = (
            "the cut-offs were searched on these patients: each p allows for that, but the "
            "accuracies and hazard ratios are too favourable"
        )
        yield Note("caution", "cutoffs", message)


def evaluate(
    scores: Scores,
    cohort: Cohort,
    *,
    endpoint: str = "objective",
    timepoint: str | None = None,
    by: Names = None,
    adjust: Names = None,
    baseline: str | None = None,
    cutoff: str | float = "model",
    months: float | Iterable[float | str] = (6, 12, 24),
    control: str | None = None,
    combine: Names = None,
    outside: Any = None,
    directions: Mapping[str, str] | None = None,
    seed: int = 0,
) -> Evidence:
    """The evidence for each biomarker, from one row a patient at one time point.

    Args:
        scores: From `score`.
        cohort: The cohort that was scored, or a subset of it.
        endpoint: `objective` response or clinical `benefit`.
        timepoint: By default `pre`, or the cohort's only one.
        by: Columns to repeat the summary within, for `subgroups`.
        adjust: Columns or biomarkers to adjust the hazard ratios for.
        baseline: What `added_value` compares with. By default TMB, else mutations, else GEP.
        cutoff: `model` (its own, else the median), a quantile, or a search on these patients:
            `youden`, `f1`, `os` or `pfs`.
        months: The times of `over_time`.
        control: The arm without ICB, or `no_icb` for the public patients who had none.
        combine: Biomarkers to add the rank product of.
        outside: A file or DataFrame of samples × scores from other tools.
        directions: For outside scores, whether higher means `response` or `resistance`.
        seed: For subsamples, folds and permutations.
    """
    if not (isinstance(scores, Scores) and isinstance(cohort, Cohort)):
        raise InputError("evaluate takes the result of score, and then the cohort.")
    if not has_outcomes(cohort):
        raise InputError(
            "There are no outcomes to evaluate against. The sample table needs recist or response, "
            "or os_months with os_event, or pfs_months with pfs_event; see --column."
        )
    if seed < 0:
        raise InputError("The seed must be 0 or more.")
    check_directions(outside, directions)
    scores = aligned(scores, cohort)
    if outside is not None:
        scores = _with_outside(scores, cohort, outside, directions or {})
    if combine:
        scores = add_rank_product(scores, listed(combine), cohort)

    public = control == _PUBLIC_CONTROLS and not (cohort.column("arm") == control).any()
    arm = None if public or control is None else arm_named(cohort, str(control))
    rule = parse_rule(cutoff)
    options = Options(
        endpoint, listed(by), listed(adjust), baseline, rule, months_of(months), arm, seed
    )
    patients, controls = set_apart(gather(scores, cohort, endpoint, timepoint), cohort, arm)
    if not len(patients):
        raise InputError(f"Every {patients.timepoint}-treatment patient is in a control arm.")
    # That note is first, as the command prints only so many.
    log = [*_public_or_not(patients, cohort), *scores.log, *patients.log]
    log += _cautions(patients, cohort, rule)
    if public:
        controls = _public_controls(scores, endpoint)
        message = "the controls are other patients, not a randomised arm: this is observational"
        log.append(Note("caution", "interaction", message))
    evidence = Evidence(scores, cohort, patients, controls, options, tuple(log))
    _ = evidence.baseline, evidence.table, evidence.subgroups  # so that a bad option fails here
    return evidence
