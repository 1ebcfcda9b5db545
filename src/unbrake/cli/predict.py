"""`unbrake predict` and `unbrake calibrate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import unbrake
from unbrake.cli.groups import takes_groups
from unbrake.cli.input import Input
from unbrake.cli.options import OutputFile, Seed
from unbrake.cli.printing import emit, print_notes, sum_up

OneModel = Annotated[
    str,
    Option("--model", metavar="NAME|FILE", help="A model of the catalogue, or a model file."),
]


@takes_groups
def predict(
    source: Input,
    model: OneModel = "integrated",
    output: OutputFile = None,
    report: Annotated[
        Path | None,
        Option(metavar="FILE|DIR", help="Write a page on one patient, or a folder of such pages."),
    ] = None,
) -> None:
    """Predict each patient's response and survival, from whatever is known.

    \b
    unbrake predict --samples patient.csv --report patient.html
    unbrake predict --samples clinic.xlsx --expression tpm.tsv.gz -o predictions.csv
    unbrake predict --samples clinic.xlsx --model our-site.json
    """
    from unbrake.output import together

    cohort = source.cohort()
    predictions = unbrake.predict(cohort, model)
    inputs = [*cohort.files, Path(model)]
    with together():
        if report is not None:
            unbrake.save_patient_reports(predictions, report, inputs)
        emit(predictions.table, output, inputs)
    print_notes(predictions.log)
    sum_up([f"{repr(predictions).strip('<>')}."])


@takes_groups
def calibrate(
    source: Input,
    output: Annotated[
        Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    model: OneModel = "integrated",
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="The new model's name. By default, its file's."),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Calibrate a model or a score to your site, from patients with known outcomes.

    \b
    unbrake calibrate --samples treated.xlsx -o our-site.json
    unbrake calibrate --samples treated.xlsx --model loris -o our-loris.json
    """
    from unbrake.api.calibration import calibration_of_site

    training = calibration_of_site(
        source.cohort(), model, output, name, source.endpoint, source.timepoint, seed
    )
    print_notes(training.log)
    scores = (f"{r.scheme}: {r.value:.3f}" for r in training.model.results if r.measure == "brier")
    sum_up(
        [
            training.model.formula,
            f"Brier score, of which less is better. {'; '.join(scores).capitalize()}.",
        ]
    )
    print(output.resolve())
