"""What holds for every trainer: whom a model knows, and what a refused run leaves behind."""

import pandas as pd
import pytest

import unbrake
from unbrake import InputError
from unbrake.evaluation.provenance import seen_in_training
from unbrake.models.embedding import inherited
from unbrake.output import write_table
from unbrake.training.ies.design import partly_measured

QUICK = {"features": "tmb,albumin", "trees": 5, "leaf": 5, "folds": 0, "test_share": 0}


@pytest.fixture(scope="module")
def table():
    samples = unbrake.simulate(160, effect=1.5).samples
    return samples.drop(columns=["cohort", "patient", "timepoint"], errors="ignore")


@pytest.fixture(autouse=True)
def _one_worker():
    with unbrake.workers(1):
        yield


def forest(table, **options):
    return unbrake.derive("rf16", unbrake.read(samples=table), **QUICK | options)


def evidence(model, table):
    cohort = unbrake.read(samples=table)
    return unbrake.evaluate(unbrake.score(cohort, only=[], model=model), cohort).table.iloc[0]


@pytest.mark.parametrize("renamed", [{}, {"cohort": "ours"}])
def test_a_public_cohorts_patients_are_known_without_its_name(table, renamed):
    model = forest(table.assign(cohort="msk1")).model
    assert model.training_cohorts == ("msk1",)
    assert evidence(model, table.assign(**renamed))["trained_on_cohort"]


def test_a_model_knows_the_patients_of_those_it_embeds(table):
    model = forest(table[:40]).model
    for rows in (table[40:80], table[80:120]):
        cohort = unbrake.read(samples=rows)
        model = unbrake.nomogram(cohort, model, "age", months=[6], bootstraps=0).model
    assert evidence(model, table)["training_patients_left_out"] == 120
    model = unbrake.calibrate(unbrake.read(samples=table[60:140]), model)
    assert evidence(model, table)["training_patients_left_out"] == 140


@pytest.mark.parametrize("first", ["integrated", "calibrated forest", "shipped"])
def test_no_recalibration_forgets_a_patient(table, tmp_path, first):
    def site(start, stop):
        return unbrake.read(samples=table[start:stop])

    model = {
        "integrated": lambda: unbrake.train("integrated", site(0, 50), folds=0),
        "calibrated forest": lambda: unbrake.calibrate(site(20, 50), forest(table[:40]).model),
        "shipped": lambda: unbrake.calibrate(site(0, 50)),
    }[first]()
    sizes = set()
    for start in (50, 80, 110):
        unbrake.calibrate(site(start, start + 30), model, output=tmp_path / "site.json")
        model = unbrake.load_model(tmp_path / "site.json")
        assert evidence(model, table)["training_patients_left_out"] == start + 30
        sizes.add(len(model.steps))
    assert len(sizes) == 1  # so no number of recalibrations meets a limit of the format
    assert evidence(model, table[:20])["trained_on_cohort"]
    assert not evidence(model, table[140:])["trained_on_cohort"]
    model = unbrake.nomogram(site(100, 150), model, "age", months=[6], bootstraps=0).model
    for stop in (150, 155):
        model = unbrake.calibrate(site(110, stop), model)
    everyone = site(0, 160)
    seen = seen_in_training(unbrake.score(everyone, only=[], model=model), everyone)
    assert seen[model.name].tolist() == [True] * 155 + [False] * 5


def test_a_calibrated_model_knows_a_patients_other_samples(table):
    first = table[:40].assign(patient=table.index[:40])
    second = first.assign(tmb=first["tmb"] + 1).rename(index="{}b".format)
    model = unbrake.calibrate(unbrake.read(samples=pd.concat([first, second])), "tmb")
    assert evidence(model, second)["trained_on_cohort"]


@pytest.mark.parametrize(("label", "endpoint"), [("benefit", "benefit"), ("response", None)])
def test_a_model_names_the_endpoint_that_it_was_fitted_to(table, label, endpoint):
    labels = {label: table["recist"].isin(["CR", "PR"]).astype(int)}
    own = table[["tmb", "albumin"]].assign(**labels)
    cohort = unbrake.read(samples=own)
    models = forest(own).model, unbrake.train("integrated", cohort, folds=0)
    assert {m.applies.endpoint for m in (*models, unbrake.calibrate(cohort, "tmb"))} == {endpoint}


@pytest.mark.parametrize(
    ("method", "option", "value"),
    [
        ("pass", "top", 2.5),
        ("pass", "fdr", "low"),
        ("rf16", "splits", None),
        ("rf16", "test_share", "half"),
        ("mias", "size", 50.5),
        ("ilsps", "width", "wide"),
    ],
)
def test_an_option_of_the_wrong_type_is_named(table, method, option, value):
    with pytest.raises(InputError, match=f"--{option.replace('_', '-')} takes a"):
        unbrake.train(method, unbrake.read(samples=table), **{option: value})


def test_an_embedded_model_keeps_its_flags_and_its_limits():
    ilsps, impres, tmb = map(unbrake.biomarker, ("ilsps", "impres", "tmb"))
    taken = inherited(tmb, ilsps)
    assert {flag.name: flag.step for flag in taken["flags"]}["ilsps_off_scale"] == "ilsps/distance"
    assert (taken["applies"].timepoints, taken["applies"].assays) == (("pre",), ("rnaseq",))
    assert taken["ready_made"] == ilsps.ready_made
    assert inherited(ilsps, impres)["ready_made"] == ()  # IMPRES still needs expression


@pytest.mark.parametrize(
    "output", ["folder", "report", "report/run.json", "report/notes.csv", "file/model.json"]
)
def test_no_report_is_left_of_a_model_that_cannot_be_written(table, tmp_path, output):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(InputError):
        forest(table, output=tmp_path / output, out=tmp_path / "report")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["file"]


def test_no_model_is_left_of_a_report_that_cannot_be_written(table, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        forest(table, output=tmp_path / "model.json", out=tmp_path / "file")
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize("odd", [{"name": "x" * 400}, {"name": " "}, {"seed": -1}, {"folds": 2.5}])
def test_odd_options_are_refused(table, odd):
    with pytest.raises(InputError, match=f"--{next(iter(odd))}"):
        forest(table, **odd)


@pytest.mark.parametrize("method", ["pass", "ies", "rf16", "mias"])
def test_a_table_is_no_cohort(table, method):
    with pytest.raises(InputError, match="not DataFrame"):
        unbrake.train(method, table)


def test_a_feature_goes_by_its_header_and_is_no_outcome(table):
    own = table.rename(columns={"albumin": "Albumin (g/dL)"}).assign(**{"My Marker": table["age"]})
    model = forest(own, features="Albumin (g/dL),my_marker").model
    assert model.columns == ["albumin", "My Marker"]
    with pytest.raises(InputError, match="os_months is an outcome"):
        forest(table, features="tmb,OS (months)")


def test_a_cross_validation_says_what_it_could_not_do(table):
    responded = table["recist"].isin(["CR", "PR"])
    few = pd.concat([table[responded][:12], table[~responded][:12]])
    assert "6 folds are used" in " ".join(forest(few, leaf=2, folds=10).notes["message"])
    # One cohort alone has both classes, and its two patients fall in different folds.
    apart = few.assign(cancer_type="melanoma", cohort=["both", *"a" * 11, *"b" * 11, "both"])
    notes = forest(apart, leaf=2, folds=5).notes
    assert "no auc out of sample" in " ".join(notes["message"])


def test_ilsps_refuses_a_time_point_that_it_would_ignore():
    with pytest.raises(InputError, match="pre-treatment"):
        unbrake.train("ilsps", timepoint="on")


def test_training_patients_are_known_though_their_file_has_fewer_decimals(table):
    exact = table.assign(marker=table["age"] + table["tmb"] / 7)
    cohort = unbrake.read(samples=exact[:100])
    model = unbrake.nomogram(cohort, "marker", "albumin", months=[6], bootstraps=0).model
    assert evidence(model, exact.round({"marker": 2}))["training_patients_left_out"] == 100


def test_a_cohort_is_marked_though_a_few_had_no_label_to_train_on(table):
    gaps = table.assign(recist=table["recist"].mask(table.index.isin(table.index[:2])))
    row = evidence(forest(gaps).model, gaps)
    assert (row["trained_on_cohort"], row["n"]) == (True, len(table) - 2)


def test_ies_names_the_genes_that_gaps_cost_it():
    values = pd.DataFrame({"a": [9.5, 80, 3], "b": [7.5, None, 40]}, ["CD8A", "GZMB", "PRF1"])
    (note,) = partly_measured(unbrake.read(values, unit="tpm"))
    assert note.message.endswith("no candidates: GZMB")


def test_a_table_is_written_though_a_column_has_the_name_of_its_index(tmp_path):
    write_table(pd.DataFrame({"sample": [1.5]}, pd.Index(["=a"], name="sample")), tmp_path / "t")
    assert (tmp_path / "t").read_text(encoding="utf-8") == "sample,sample\n'=a,1.5\n"
