from pathlib import Path

import made_up_network as made_up
import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

import unbrake
from unbrake import InputError
from unbrake.evaluation.extra_scores import add_rank_product

STORED = Path(__file__).parents[1] / "models" / "stored" / "mias.json"


def derive(cohort, **options):
    with unbrake.workers(1):
        defaults = {"network": made_up.edges(), "size": 20, "folds": 0}
        return unbrake.derive("mias", cohort, **defaults | options)


def scored(cohort, *models):
    return unbrake.score(cohort, only=["impres"], model=list(models))


@pytest.fixture(scope="module")
def cohort():
    return made_up.cohort()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return tmp_path_factory.mktemp("mias")


@pytest.fixture(scope="module")
def training(cohort, report):
    return derive(cohort, folds=3, name="mine", out=report)


def test_the_signature_is_the_best_rank_product(cohort, training):
    walk = unbrake.targets(network=made_up.edges(), draws=0, pathways=made_up.SETS).genes["score"]
    immune = unbrake.score(cohort, only="estimate_immune").table["estimate_immune"]
    values = np.log2(cohort.expression.to_frame(training.tables["genes"].index, scale="linear") + 1)
    ranks = pd.concat([walk, values.corrwith(immune)], axis=1, join="inner").rank(ascending=False)
    assert set(training.model.genes) == set(ranks.prod(axis=1).nsmallest(20).index)
    assert training.model.applies.cancer_types == ("melanoma",)


def test_each_ablation_uses_only_its_own_ranking(training):
    genes, variants = training.tables["genes"], training.variants
    assert genes["network_rank"][variants["network-only"].genes].max() == 20
    assert genes["immune_rank"][variants["immune-only"].genes].max() == 20
    areas = training.tables["comparison"].query("measure == 'auc'").set_index("variant")["value"]
    assert len(areas) == 6 and areas["signature"] > 0.8 and areas["svm"] > 0.7
    assert len({*variants["random"].genes} & {*made_up.FAR}) > 12


def test_no_outcome_enters_the_signature(training):
    alone = derive(made_up.cohort(response=None), folds=5)
    assert alone.model.genes == training.model.genes and not alone.model.results
    assert {note.subject for note in alone.log} >= {"cross_validation", "svm"}


def test_each_fold_chooses_its_genes_from_its_own_patients(cohort, monkeypatch):
    from unbrake.network import immune

    seen, correlate = [], immune.correlate

    def spy(measured, **options):
        seen.append(set(measured.immune.index))
        return correlate(measured, **options)

    monkeypatch.setattr(immune, "correlate", spy)
    derive(cohort, folds=2)
    everyone, first, second = seen
    assert len(first) == len(second) == 20 and first | second == everyone


def test_the_rank_product_equals_that_within_the_cohort(cohort, training, report):
    model = unbrake.load_model(report / "rank-product.json")
    scores = scored(cohort, training.model, model)
    table = add_rank_product(scores, ["mine", "impres"], cohort).table
    assert table[model.name].to_numpy() == pytest.approx(table["mine+impres"].to_numpy())
    alone = scored(cohort.subset(["s3"]), model).table[model.name]
    assert alone["s3"] == table[model.name]["s3"]


def test_the_predictor_equals_scikit_learn(cohort, training, report):
    model = unbrake.load_model(report / "svm.json")
    table = scored(cohort, training.model, model).table
    z = (table - table.mean()).div(table.std())[["mine", "impres"]]
    machine = SVC(gamma=0.5, class_weight="balanced", tol=1e-6).fit(z, cohort.samples["response"])
    assert table[model.name].to_numpy() == pytest.approx(machine.decision_function(z), abs=1e-5)


@pytest.mark.parametrize(
    ("variant", "words"),
    [("signature", "none of their outcomes"), ("rank-product", "none of"), ("svm", "overstates")],
)
def test_only_a_variant_that_saw_outcomes_is_said_to_overstate(cohort, variant, words):
    lead = unbrake.report_of(derive(cohort, variant=variant)).lead
    assert words in lead[-1] and ("overstates" in " ".join(lead)) == (variant == "svm")


def test_a_predictor_keeps_to_its_time_point():
    cohort = made_up.cohort(timepoint=["pre", "on"] * 20)
    model = derive(cohort, variant="svm", signature="mias", timepoint="on").model
    assert set(unbrake.biomarker("mias").genes) < set(model.genes)
    assert scored(cohort, model).table[model.name].notna().tolist() == [False, True] * 20


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"timepoint": ["pre", "on"] * 20}, {}, "needs 30 patients, not 20"),
        ({"response": None}, {"variant": "svm"}, "predictor needs 2 responders"),
        ({"arm": "chemotherapy"}, {"variant": "svm"}, "predictor needs 2 responders"),
        ({}, {"variant": "svn"}, "Did you mean svm"),
        ({}, {"size": 1500}, "Lower --size"),
        ({}, {"signature": "mias"}, "goes with --variant"),
    ],
)
def test_refusals(columns, options, cause):
    with pytest.raises(InputError, match=cause):
        derive(made_up.cohort(**columns), **options)


def test_the_stored_model_still_scores(cohort, training):
    stored, fresh = unbrake.load_model(STORED), training.variants["svm"]
    table = scored(cohort, stored, fresh).table
    assert table[stored.name].to_numpy() == pytest.approx(table[fresh.name].to_numpy(), abs=1e-4)


def test_the_command_on_liu(cli, public, tmp_path):
    path = tmp_path / "m.json"
    assert cli("train", "mias", "--dataset", "liu", "--folds", 0, "-o", path).status == 0
    model = unbrake.load_model(path)
    assert len(model.genes) == 100 and model.training_cohorts == ("liu",)
    assert len({*model.genes} & {*unbrake.biomarker("mias").genes}) >= 45
    table = unbrake.score(public("gide"), only="mias", model=model).table
    assert table["m"].corr(table["mias"]) > 0.95
