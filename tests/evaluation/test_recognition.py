"""A public cohort is known without its name, and nobody else's is taken for one."""

import json
from functools import partial
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from made_up import column_model, evidence_of, patients

import unbrake
from unbrake.datasets.registry import DATASETS
from unbrake.evaluation.provenance import recognised_sources
from unbrake.evaluation.recognition import STORED, checksums_of, public_cohorts_of


def unnamed(name):
    return unbrake.datasets.load(name).samples.drop(columns="cohort")


@pytest.mark.parametrize("name", DATASETS)
def test_each_public_cohort_is_recognised_without_its_name(real_data, name):
    assert json.loads(STORED.read_bytes())[name] == checksums_of(unbrake.datasets.load(name))
    found = recognised_sources(unbrake.read(samples=unnamed(name)))
    assert set(found) - {""} == {name} and (found == "").sum() <= 1


@pytest.mark.parametrize("ids", ["sample", "patient"])
def test_a_part_of_riaz_under_the_studys_ids_is_marked(real_data, ids):
    source = unnamed("riaz").query("timepoint == 'on'")
    table = source[["recist"]].assign(good=np.arange(len(source)), cohort="GSE91061")
    table.index = table.index + "_AD101148-6"
    if ids == "patient":
        table = table.assign(patient=source["patient"].to_numpy())
        table.index = pd.Index([f"GSM{n}" for n in range(len(table))], name="sample")
    evidence = evidence_of(table, [column_model("good", training_cohorts=("riaz",))])
    assert evidence.table.loc["good", "trained_on_cohort"]
    assert "the public cohort riaz" in evidence.log[0].message


def test_a_sheet_with_bare_numbers_loses_the_patients_that_it_shares(real_data):
    table = unnamed("vanguri").rename(index=lambda name: name.removeprefix("vanguri_"))
    models = [column_model("tmb", training_cohorts=("chowell_train",))]
    assert evidence_of(table, models).table.loc["tmb", "training_patients_left_out"] == 59


def test_a_copy_is_not_pooled_beside_the_original(real_data):
    copy = unbrake.read(samples=unnamed("shim"))
    assert unbrake.benchmark(copy, datasets="shim", only="tmb").table.loc["tmb", "cohorts"] == 1


@pytest.mark.parametrize("form", ["{}", "Pt{}", "Patient{}", "S_{:02}"])
def test_common_ids_are_not_enough_even_when_sorted_by_outcome(form):
    rng = np.random.default_rng(0)
    # Shim's table is 61 responders and then 137 others.
    tables = [pd.DataFrame({"response": np.arange(198) < 61})]
    for size in rng.choice([12, 20, 40, 120, 500], 30):
        drawn = rng.random((size, 2)) < rng.uniform(0.1, 0.9, 2)
        table = pd.DataFrame(drawn, columns=["response", "os_event"])
        tables += [table, table.sort_values("response", ascending=False)]
    for table in tables:
        ids = pd.Index([form.format(n + 1) for n in range(len(table))])
        assert set(public_cohorts_of(table, ids)) == {""}


def test_the_report_says_when_patients_are_taken_as_new():
    models = [column_model("good", training_cohorts=("riaz",))]
    blocks = unbrake.report_of(evidence_of(patients(), models)).sections[0].blocks
    assert "These are taken as new patients" in blocks[1].caption
    assert "new patients" not in unbrake.report_of(evidence_of(patients())).html


def test_every_figure_and_table_marks_a_model_of_these_patients():
    models = [column_model("good", training_cohorts=("riaz",)), column_model("noise")]
    page = unbrake.report_of(evidence_of(patients(cohort="riaz"), models))
    for name in ("roc", "precision_recall", "os_good"):
        assert page.figures[name].caption.endswith("Derived from these patients: good.")
    assert "Derived" not in page.figures["os_noise"].caption
    remarks = page.sections[3].blocks[0].frame["Remarks"]
    assert remarks.to_dict() == {"good": "derived from these patients", "noise": ""}


def test_a_model_of_a_copy_knows_the_original(real_data):
    copy = unbrake.read(samples=unnamed("shim").rename(index=lambda name: name.split("_")[1]))
    model = unbrake.calibrate(copy, "tmb")
    assert model.training_cohorts == ("shim",)


def test_the_patients_that_a_copy_shares_with_another_cohort_count_once(real_data):
    def patients_of(own, datasets):
        table = unbrake.benchmark(own, datasets=datasets, only="tmb").cohorts
        return sorted(table.loc["tmb", "n"])

    for one, other in (("vanguri", "chowell_train"), ("chowell_train", "vanguri")):
        copy = unbrake.read(samples=unnamed(one))
        assert patients_of(copy, [other]) == patients_of(None, [one, other])


@pytest.mark.parametrize("verb", [unbrake.run, partial(unbrake.benchmark, datasets=[])])
def test_a_cohort_is_searched_once(verb, monkeypatch):
    search = Mock(wraps=public_cohorts_of)
    monkeypatch.setattr("unbrake.evaluation.provenance.public_cohorts_of", search)
    models = [column_model("good", training_cohorts=("riaz",))]
    verb(unbrake.read(samples=patients()), model=models)
    assert search.call_count == 1


def test_the_patients_that_a_copy_shares_train_a_model_once(real_data):
    copy = unbrake.read(samples=unnamed("vanguri"))
    training = unbrake.derive("integrated", copy, public="chowell_train", inputs="tmb,nlr")
    assert training.tables["held_out"]["cohort"].value_counts()["yours"] == 246 - 59
