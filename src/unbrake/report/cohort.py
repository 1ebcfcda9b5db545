"""The report on a cohort."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from unbrake.cohort import Cohort
from unbrake.errors import count, listing
from unbrake.evaluation.clusters import clustered_percentiles
from unbrake.evaluation.evidence import Evidence
from unbrake.models import Scores
from unbrake.models.prediction import Predictions
from unbrake.notes import Note
from unbrake.report import plots
from unbrake.report.evidence import evidence_sections
from unbrake.report.findings import findings, titled, what_was_read, what_was_scored
from unbrake.report.methods import methods_blocks
from unbrake.report.page import Block, Figure, Page, Section, Table, notes_block
from unbrake.report.patient import patient_page, prediction_blocks, prediction_findings
from unbrake.report.style import WIDE

_FEW_SAMPLES = 5
_MOST_COLUMNS = 45
_DESCRIBED = ["patient", "cohort", "cancer_type", "timepoint", "recist", "response"]


def _scores(cohort: Cohort, scores: Scores) -> Iterator[Block]:
    table = scores.table.dropna(axis=1, how="all")
    if table.empty:
        return
    if len(table) <= _FEW_SAMPLES:
        models = [scores.models[name] for name in table]
        about = {
            "Direction": [f"higher means {m.direction}" * (m.direction != "none") for m in models],
            "Title": [m.title for m in models],
            "Scale": [m.scale for m in models],
        }
        shown = pd.concat([table.T, pd.DataFrame(about, table.columns)], axis=1)
        yield Table(shown.rename_axis("Biomarker"), prose=len(table) == 1)
        return
    directed = [name for name in table if scores.models[name].direction != "none"]
    names = [*directed, *table.columns.difference(directed, sort=False)]
    percentiles = clustered_percentiles(table[(directed or names)[:_MOST_COLUMNS]]).T
    if len(percentiles) > 1:
        yield Figure(
            partial(
                plots.heat_map,
                values=percentiles,
                label="Percentile in this cohort",
                limits=(0, 100),
            ),
            "Biomarkers by sample, both clustered. Grey is not scored.",
            WIDE,
            plots.rows_height(len(percentiles)) + 0.8,
            name="heat_map",
        )
    described = cohort.samples.filter(_DESCRIBED)
    shown = pd.concat([described, table[names[:_MOST_COLUMNS]]], axis=1)
    yield Table(shown, "Scores by sample (scores.csv has every biomarker)", folded=True)


def _made_for_treatment(scores: Scores) -> Iterator[str]:
    """One sample's scores by the models that take only on-treatment samples."""
    for name, value in scores.table.iloc[0].dropna().items():
        if (model := scores.models[str(name)]).applies.timepoints == ("on",):
            yield f"{titled(model)} is {value:.2f} ({model.scale}; higher means {model.direction})."


def _lead(
    cohort: Cohort, scores: Scores, evidence: Evidence | None, predictions: Predictions | None
) -> Iterator[str]:
    yield what_was_read(cohort)
    if len(cohort) == 1:
        yield what_was_scored(scores)
        yield from _made_for_treatment(scores)
    else:
        yield from findings(scores, evidence)
    if predictions and (evidence is None or len(cohort) == 1):
        yield from prediction_findings(predictions)


def _notes(log: Sequence[Note]) -> list[Block]:
    gaps, others = ([note for note in log if note.is_gap == gap] for gap in (True, False))
    return notes_block(others) + notes_block(gaps, "Missing and partial scores", folded=True)


def cohort_page(
    cohort: Cohort,
    scores: Scores,
    evidence: Evidence | None,
    log: Sequence[Note],
    predictions: Predictions | None = None,
) -> Page:
    checks = [note for note in log if note.subject.startswith("check:")]
    sections = [
        Section("Scores", list(_scores(cohort, scores))),
        Section("Sample checks", notes_block(checks)),
        Section("Notes", _notes([note for note in log if note.is_gap or note not in checks])),
        Section("Methods", methods_blocks(scores, evidence, predictions)),
    ]
    if predictions and len(cohort) == 1 and not predictions.table["reason"].iloc[0]:
        own = patient_page(predictions, cohort.samples.index[0])
        return replace(own, sections=[*own.sections, *sections])
    if len(cohort) > 1:
        sections[:0] = [
            *(evidence_sections(evidence) if evidence else []),
            Section("Predictions", list(prediction_blocks(predictions)) if predictions else []),
        ]
    lead = list(_lead(cohort, scores, evidence, predictions))
    if checks:
        found = count(len(checks), "finding")
        lead.append(f"See the sample checks: {found} may bear on the results.")
    names = cohort.column("cohort").dropna().unique()
    title = f"Biomarkers of checkpoint blockade{f': {listing(names, 3)}' if len(names) else ''}"
    alerts = [note.sentence for note in log if note.subject in ("simulated", "within_cohort")]
    return Page(title, lead, sections, alerts)
