"""The main job: score, evaluate and report."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from unbrake.api.evaluation import evaluate
from unbrake.api.prediction import predict
from unbrake.api.records import check_figures, report_files, table_files, write_results
from unbrake.api.reporting import report_of
from unbrake.api.scoring import Models, own_models, score
from unbrake.api.simulation import simulate
from unbrake.cohort import Cohort
from unbrake.cohort.outcomes import has_outcomes
from unbrake.errors import count
from unbrake.evaluation.evidence import DETAILS, Evidence
from unbrake.models import Scores
from unbrake.models.fractions import SignatureMatrix
from unbrake.models.prediction import Predictions
from unbrake.notes import Note, Noted
from unbrake.readers.files import PathLike
from unbrake.readers.gene_sets import GeneSets
from unbrake.readers.names import Names

STAGES = ("Scoring", "Predicting", "Evaluating", "Drawing the report")


@dataclass(frozen=True, eq=False, repr=False)
class Run(Noted):
    """What `run` computed. There is no evidence without outcomes, and no `report` without `out`."""

    cohort: Cohort
    scores: Scores
    predictions: Predictions
    evidence: Evidence | None
    log: tuple[Note, ...]
    report: Path | None = None

    def __repr__(self) -> str:
        return f"<Run on {count(len(self.cohort), 'sample')}>"

    def _repr_html_(self) -> str:
        return report_of(self)._repr_html_()

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that have rows, by the names of their files."""
        found = {"scores": self.scores.table, "predictions": self.predictions.table}
        found["score_details"] = self.scores.details
        if self.evidence is not None:
            found["evaluation"] = self.evidence.table
            found |= {f"evaluation_{name}": self.evidence.detail(name) for name in DETAILS}
        return {name: table for name, table in found.items() if table.size} | {"notes": self.notes}


def run(
    cohort: Cohort,
    out: PathLike | None = None,
    *,
    only: Names = None,
    model: Models = None,
    genes: PathLike | GeneSets | None = None,
    signature_matrix: SignatureMatrix | None = None,
    within_cohort: bool = False,
    seed: int = 0,
    figures: str | None = None,
    progress: Callable[[str], object] = lambda stage: None,
    **analysis: Any,
) -> Run:
    """Score a cohort, predict, evaluate it if it has outcomes, and write the tables and a report.

    The options are those of `score` and of `evaluate`. The predictions are those of the last
    calibrated model in `model`, or else of `integrated`. `figures` also writes each figure as
    `svg`, `pdf` or `png`. `progress` is told when each of `STAGES` begins.
    """
    check_figures(figures)
    chosen: Mapping[str, Any] = {
        "only": only,
        "model": model,
        "genes": genes,
        "signature_matrix": signature_matrix,
    }
    stages = iter(STAGES)
    progress(next(stages))
    own = own_models(model)
    scores = score(cohort, within_cohort=within_cohort, **{**chosen, "model": own})
    progress(next(stages))
    calibrated = [one for one in own if one.calibration]
    predictions = predict(cohort, calibrated[-1] if calibrated else None)
    progress(next(stages))
    evidence = evaluate(scores, cohort, seed=seed, **analysis) if has_outcomes(cohort) else None
    unevaluated = Note("not_computed", "evaluation", "the sample table has no outcomes")
    log = (*(evidence.log if evidence else (*scores.log, unevaluated)), *predictions.log)
    result = Run(cohort, scores, predictions, evidence, tuple(dict.fromkeys(log)))
    tables = table_files(result.tables)  # the details are computed here, as part of this stage
    progress(next(stages))
    if out is None:
        return result
    options = {**cohort.options, **chosen, "within_cohort": within_cohort, **analysis, "seed": seed}
    inputs = [*cohort.files, model, genes, signature_matrix, analysis.get("outside")]
    files = tables | report_files(result, figures)
    write_results(out, "run", files, options, inputs, cohort.datasets)
    return replace(result, report=Path(out).expanduser() / "report.html")


def demo(out: PathLike = "unbrake-demo", *, seed: int = 0) -> Run:
    """`run` on a simulated cohort, offline."""
    return run(simulate(seed=seed), out, seed=seed)
