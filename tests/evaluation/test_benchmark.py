import json

import numpy as np
import pandas as pd
import pytest
from made_up import column_model, patients

import unbrake

CLINICAL = ["chowell_test", "msk1", "msk2", "shim", "vanguri"]
TRANSCRIPTOME = ["riaz", "gide", "liu", "hugo", "van_allen", "mgh", "cho", "ravi_combo", "jung"]


def test_own_cohorts_are_pooled_without_the_training_one(tmp_path):
    table = patients(400, cohort=["a", "b", "c", "d"] * 100)
    table["tmb"] = np.exp(table["noise"])
    table["albumin"] = (4 + table["good"] / 3).clip(1, 7)
    model = column_model("albumin", training_cohorts=("a",)).model_copy(update={"name": "mine"})
    result = unbrake.benchmark(unbrake.read(samples=table), datasets=[], model=model, out=tmp_path)
    row = result.table.loc["mine"]
    assert (row["cohorts"], row["n"], row["training_cohorts_left_out"]) == (3, 300, "a")
    assert (row["baseline"], row["rank"]) == ("tmb", 1)
    assert row["difference"] == pytest.approx(row["auc"] - 0.5, abs=0.1)
    assert row["auc_predicted_low"] <= row["auc_low"] < row["auc"]
    assert result.cohorts.loc["mine", "pooled"].tolist() == [False, True, True, True]
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<svg") >= 3


def test_a_perfect_cohort_can_be_pooled():
    table = patients(60, cohort=["a", "b", "c"] * 20)
    table["tmb"] = np.where(table["cohort"] == "a", table["response"], np.exp(table["good"]))
    result = unbrake.benchmark(unbrake.read(samples=table), datasets=[])
    areas = result.cohorts.loc["tmb", "auc"]
    assert areas.min() < result.table.loc["tmb", "auc"] < areas.max() == 1


def test_exported_and_overlapping_patients_count_once(public, tmp_path):
    unbrake.datasets.export("chowell_train", tmp_path)
    exported = unbrake.read(samples=tmp_path / "samples.csv")
    names = ["chowell_train", "chowell_test", "imvigor210", "imvigor210_zscores"]
    plain = unbrake.benchmark(datasets=names, only="loris")
    pd.testing.assert_frame_equal(
        plain.table.drop(columns="training_cohorts_left_out"),
        unbrake.benchmark(exported, datasets=names, only="loris").table.drop(
            columns="training_cohorts_left_out"
        ),
    )
    assert plain.table.loc["loris", "n"] == 515
    assert plain.table.loc["tmb", "cohorts"] == 3


def test_outside_scores_are_matched_by_cohort(public):
    own = {name: unbrake.score(public(name), only="gep").table for name in ("gide", "hugo")}
    outside = -pd.concat(own, names=["cohort"]).rename(columns={"gep": "TIDE"})
    table = unbrake.benchmark(
        datasets=list(own), only=[], outside=outside, directions={"TIDE": "resistance"}
    ).table
    assert table.loc["TIDE", "auc"] == pytest.approx(table.loc["gep", "auc"])
    assert table.loc["TIDE", "difference"] == 0


def size_weighted(cohorts, only, column="auc", size="n"):
    tables = [unbrake.evaluate(unbrake.score(c, only=only), c).table for c in cohorts]
    total = sum(table[size] for table in tables)
    return sum(table[column] * table[size] for table in tables) / total, total


def test_the_clinical_baselines(public):
    scored = {name: unbrake.score(public(name), only="loris").table.dropna() for name in CLINICAL}
    # Without their name and ids, so that vanguri keeps the patients that LORIS was trained on.
    tables = (public(name).samples.loc[table.index] for name, table in scored.items())
    anonymous = (table.drop(columns="cohort").rename(index="x{}x".format) for table in tables)
    cohorts = [unbrake.read(samples=table) for table in anonymous]
    areas, sizes = size_weighted(cohorts, "tmb,loris")
    assert sizes.tolist() == [1504, 1504]
    assert areas.tolist() == pytest.approx([0.594, 0.694], abs=0.015)
    indices, sizes = size_weighted(cohorts[:-1], "loris", "os_c_index", "os_n")
    assert (indices["loris"], sizes["loris"]) == pytest.approx((0.672, 1258), abs=0.015)


def test_the_expression_baselines(public):
    trial = public("imvigor210")
    cohorts = [
        *map(public, TRANSCRIPTOME),
        trial.subset(trial.samples.index[trial.assay == "rnaseq"]),
    ]
    areas, _ = size_weighted(cohorts, "gep,mias,impres,cd274")
    assert areas.tolist() == pytest.approx([0.603, 0.608, 0.590, 0.580], abs=0.015)


def test_own_cohorts_keep_their_notes_and_distinct_names(tmp_path):
    table = patients(120, cohort=["yours", None] * 60).assign(tmb=lambda t: np.exp(t["good"]))
    result = unbrake.benchmark(unbrake.read(samples=table), datasets=[], only="tmb", out=tmp_path)
    assert result.cohorts["cohort"].tolist() == ["yours", "yours*"]
    assert result.table.loc["tmb", "n"] == 120
    assert result.notes["message"].str.contains("unstated time point").any()


@pytest.mark.parametrize("option", [("--timepoint", "on"), ("--direction", "TIDE=resistance")])
def test_an_option_that_would_do_nothing_is_refused(cli, tmp_path, option):
    finished = cli("benchmark", *option, "--out", tmp_path / "out")
    assert finished.status == 2 and option[0] in finished.err


def test_a_table_in_place_of_a_cohort_is_refused():
    with pytest.raises(unbrake.InputError, match="not DataFrame"):
        unbrake.benchmark(patients(), datasets=[])


def test_the_command_prints_and_records_what_it_used(cli, tmp_path, monkeypatch, real_data):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    column_model("age").save(model := tmp_path / "age.json")
    found = cli("benchmark", "--dataset", "kato", "--only", "tmb", "--model", model, "--out", "~/b")
    assert found.out.strip() == str(tmp_path / "b" / "report.html")
    assert json.loads((tmp_path / "b" / "run.json").read_bytes())["options"]["model"] == [
        str(model)
    ]
