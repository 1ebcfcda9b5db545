import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import unbrake
from unbrake import InputError

R = json.loads((Path(__file__).parent / "reference" / "ilsps.json").read_bytes())
RMS = R["rms"]
PATIENTS = pd.DataFrame(RMS["patients"]).rename(index="p{}".format).rename_axis("sample")


def nomogram(table=PATIENTS, columns="age,site", **options):
    cohort = unbrake.read(samples=table)
    return unbrake.nomogram(cohort, "marker", columns, **{"bootstraps": 0} | options)


@pytest.fixture(scope="module")
def found():
    return nomogram(months=[12], bootstraps=400)


def test_the_fit_the_points_and_the_survival_are_those_of_rms(found):
    np.testing.assert_allclose(found.terms["coefficient"], RMS["coefficients"], atol=1e-6)
    errors = np.log(found.terms["hr_high"] / found.terms["hr"]) / 1.959964
    np.testing.assert_allclose(errors, RMS["errors"], atol=1e-6)
    np.testing.assert_allclose(found.points["points"], RMS["points"], atol=1e-4)
    np.testing.assert_allclose(found.patients["os_12m"], RMS["at_year"], atol=1e-6)


def test_the_c_index_and_the_calibration_are_those_of_rms(found):
    apparent, corrected = found.validation.loc["c_index", ["apparent", "corrected"]]
    assert apparent == pytest.approx(RMS["c_index"][0], abs=1e-9)
    assert corrected == pytest.approx(RMS["c_index"][1], abs=0.004)
    assert RMS["c_index"][0] - RMS["c_index"][1] > 0.008
    assert found.validation.loc["slope", "corrected"] == pytest.approx(RMS["slope"], abs=0.025)
    for name, margin in (("predicted", 1e-6), ("observed", 1e-6), ("corrected", 0.015)):
        np.testing.assert_allclose(found.calibration[name], RMS[name], atol=margin)


def test_reading_the_scales_gives_each_patients_survival(found):
    scale = found.survival.loc[12]
    slope, intercept = np.polyfit(scale["points"], np.log(-np.log(scale["survival"])), 1)
    read = np.exp(-np.exp(slope * found.patients["points"] + intercept))
    np.testing.assert_allclose(read, found.patients["os_12m"])


def test_the_model_scores_new_patients_and_refuses_an_unknown_level(found):
    table = PATIENTS.iloc[:5].assign(site=[*PATIENTS["site"][:3], "brain", "lung"])
    table.loc["p4", "age"] = 20
    scores = unbrake.score(unbrake.read(samples=table), only=[], model=found.model)
    np.testing.assert_allclose(scores.table["nomogram"][:3], found.patients["points"][:3])
    np.testing.assert_allclose(scores.details["nomogram_os_12m"][:3], RMS["at_year"][:3], atol=1e-6)
    assert "site to be one of" in scores.reasons.loc["p3", "nomogram"]
    assert list(scores.details["nomogram_age_outside"].dropna()) == [0, 0, 0, 1]


def test_a_biomarker_is_embedded_with_its_flags(simulated):
    found = unbrake.nomogram(simulated, "ilsps", "sex", bootstraps=0)
    scores = unbrake.score(simulated.subset(found.patients.index), only=[], model=found.model)
    np.testing.assert_allclose(scores.table["nomogram"], found.patients["points"])
    assert "nomogram_ilsps_outlier" in scores.details


def test_patients_with_a_gap_are_left_out_and_named():
    found = nomogram(PATIENTS.assign(age=PATIENTS["age"].mask(PATIENTS.index == "p7")))
    assert len(found.patients) == len(PATIENTS) - 1
    assert ("dropped", "age", ("p7",)) in {(n.kind, n.subject, n.samples) for n in found.log}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (PATIENTS, {"columns": "agee"}, "Did you mean age"),
        (PATIENTS, {"columns": "os_event"}, "is an outcome"),
        (PATIENTS, {"columns": "marker"}, "named twice"),
        (PATIENTS, {"months": [500]}, "at 500 months"),
        (PATIENTS, {"outcome": "pfs"}, "needs pfs_months"),
        (PATIENTS.assign(age=60), {}, "same age"),
        (PATIENTS.assign(site=PATIENTS.index), {}, "180 distinct"),
        (PATIENTS.assign(site=PATIENTS["age"] * 2), {}, "follows from"),
        (PATIENTS.assign(site=np.where(PATIENTS["os_event"], "a", "b")), {}, "no finite estimate"),
        (
            PATIENTS.iloc[:14].assign(extra=range(14)),
            {"columns": "age,site,extra"},
            "a term needs 3",
        ),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(InputError, match=message):
        nomogram(table, **options)


def test_the_command_writes_the_figures_and_the_model(cli, tmp_path):
    PATIENTS.to_csv(table := tmp_path / "clinic.csv")
    arguments = ["--score", "marker", "--with", "age,site", "--bootstraps", 5, "--out", tmp_path]
    done = cli("nomogram", "--samples", table, *arguments)
    assert f"is {RMS['c_index'][0]:.2f}" in done.err
    assert "liver" in (tmp_path / "figure_nomogram.svg").read_text(encoding="utf-8")
    assert "12 months" in (tmp_path / "figure_calibration.svg").read_text(encoding="utf-8")
    assert unbrake.load_model(tmp_path / "nomogram.json").columns == ["marker", "age", "site"]


@pytest.mark.parametrize("verb", [partial(unbrake.nomogram, bootstraps=0), unbrake.calibrate])
def test_a_model_that_is_nested_too_deeply_is_refused(verb):
    cohort = unbrake.read(samples=PATIENTS.assign(response=np.arange(len(PATIENTS)) % 2))
    model = "marker"
    for _ in range(21):
        model = unbrake.nomogram(cohort, model, bootstraps=0).model
    with pytest.raises(InputError, match="too many"):
        verb(cohort, model)
