"""Training and calibration, on simulated patients whose true probabilities are known."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import unbrake
from unbrake.stats.cox import cox
from unbrake.stats.incomplete import moments
from unbrake.stats.joint import Outcome, Prior, bernoulli, fit_jointly, partial_likelihood
from unbrake.stats.regression import logistic
from unbrake.stats.survival import RiskSets, kaplan_meier

CHANCE = "response_probability"
STORED = Path(__file__).parents[1] / "models" / "stored" / "integrated.json"


def patients(size, seed=0, shift=0.0, gaps=0.0, **columns):
    rng = np.random.default_rng(seed)
    burden, albumin, noise = rng.normal(size=(3, size))
    melanoma, nlr = rng.random(size) < 0.4, -0.6 * albumin + 0.8 * noise
    odds = shift - 1 + 0.6 * burden + 0.4 * albumin - 0.2 * nlr + 0.5 * melanoma
    death, lost = rng.exponential(30 * np.exp(0.6 * odds)), rng.uniform(10, 60, size)
    inputs = {
        "tmb": np.exp(2.3 + 0.6 * burden),
        "albumin": 4 + 0.4 * albumin,
        "nlr": np.exp(1.4 + 0.4 * nlr),
    }
    table = pd.DataFrame(inputs).mask(rng.random((size, 3)) < gaps)
    table = table.assign(
        sample=[f"s{seed}_{n}" for n in range(size)],
        cancer_type=np.where(melanoma, "melanoma", "nsclc"),
        age=rng.normal(62, 9, size),
        prior_therapy=(rng.random(size) < 0.5).astype(int),
        response=(rng.random(size) < expit(odds)).astype(int),
        os_months=np.minimum(death, lost),
        os_event=(death < lost).astype(int),
        truth=expit(odds),
    )
    return table.assign(**columns)


def read(*tables):
    return unbrake.read(samples=pd.concat(tables))


def train(*tables, **options):
    return unbrake.train("integrated", read(*tables), **{"folds": 0} | options)


@pytest.fixture(autouse=True)
def _one_worker():
    with unbrake.workers(1):
        yield


@pytest.fixture(scope="module")
def model():
    return train(patients(2500, gaps=0.3))


def test_with_flat_priors_the_joint_fit_is_logistic_and_cox_regression():
    table = patients(300)
    x = np.column_stack([np.log(table["tmb"]), table["albumin"], np.ones(300)])
    labels, rows = table["response"].to_numpy() == 1, np.arange(300)
    risk = RiskSets(table["os_months"].to_numpy(), table["os_event"].to_numpy() == 1)
    outcomes = {
        "response": Outcome(rows, bernoulli(labels, 0, np.ones(300)), 1),
        "os": Outcome(rows, partial_likelihood(risk, 1), 0.6),
    }
    found = fit_jointly(x, outcomes, Prior(np.zeros(3), np.full(3, 1e4), np.zeros(3)), np.eye(2))
    np.testing.assert_allclose(
        found["response"], logistic(x[:, :2], labels).coefficients, atol=1e-3
    )
    np.testing.assert_allclose(-found["os"][:2], cox(x[:, :2], risk).coefficients, atol=1e-3)


def test_the_covariance_survives_gaps_that_depend_on_another_term():
    truth = np.array([[1, 0.7], [0.7, 1]])
    values = np.random.default_rng(0).multivariate_normal([0, 0], truth, 8000)
    values[values[:, 0] > 0.5, 1] = np.nan
    np.testing.assert_allclose(moments(values, np.zeros(8000, int), 0).within, truth, atol=0.05)


@pytest.mark.parametrize("gaps", [0, 0.6])
def test_it_recovers_the_truth_and_its_intervals_cover_it(model, gaps):
    new = patients(3000, seed=1, gaps=gaps)
    table, truth = unbrake.predict(read(new), model).table, new["truth"].to_numpy()
    slope, intercept = np.polyfit(table[CHANCE], truth, 1)
    assert (slope, intercept) == pytest.approx((1, 0), abs=0.13)
    assert ((table["response_low"] < truth) & (truth < table["response_high"])).mean() > 0.94
    for half in (table["os_12m"] > table["os_12m"].median()).to_numpy() == [[True], [False]]:
        seen = kaplan_meier(
            new["os_months"].to_numpy()[half], new["os_event"].to_numpy()[half] == 1
        )
        assert table["os_12m"][half].mean() == pytest.approx(seen.at(np.array([12]))[0], abs=0.035)
    assert table["pfs_6m"].isna().all()


def test_noise_cross_validates_to_chance():
    table = patients(300)
    outcomes = ["response", "os_months", "os_event"]
    table[outcomes] = table[outcomes].sample(frac=1, random_state=0).to_numpy()
    training = unbrake.derive("integrated", read(table))
    row = training.tables["validation"].iloc[0]
    assert row["auc_low"] < 0.5 < row["auc_high"]
    assert (
        unbrake.evaluate(unbrake.score(read(table), only=[], model=training.model), read(table))
        .table["trained_on_cohort"]
        .item()
    )


def test_a_left_out_cohort_never_informs_its_own_predictions():
    tables = [patients(120, seed, cohort=f"site {seed}") for seed in range(3)]
    flipped = [tables[0].assign(response=1 - tables[0]["response"], os_months=5.0), *tables[1:]]
    first, second = (unbrake.derive("integrated", read(*own)) for own in (tables, flipped))
    same = first.tables["held_out"][CHANCE] == second.tables["held_out"][CHANCE]
    assert same.groupby(first.tables["held_out"]["cohort"]).all().tolist() == [True, False, False]
    assert {r.cohort for r in first.model.results} == {None, "site 0", "site 1", "site 2"}


def test_the_command_trains_on_expression_and_reports(cli, simulated, tmp_path):
    unbrake.datasets.export(simulated, tmp_path)
    files = ["--samples", tmp_path / "samples.csv", "--expression", tmp_path / "expression.tsv.gz"]
    options = ["--inputs", "tmb,expression", "--folds", 2, "--jobs", 1]
    done = cli("train", "integrated", *files, *options, "-o", tmp_path / "ours.json")
    assert done.status == 0, done.err
    assert "What each input does" in (tmp_path / "ours-report" / "report.html").read_text()
    used = unbrake.predict(simulated, tmp_path / "ours.json").table["inputs_used"]
    assert set(used) == {"tmb; interferon; immune_balance"}


def test_public_cohorts_join_the_users_and_count_once(public):
    own = patients(60, cohort="here")
    assert train(own, public="kato,shim").training_cohorts == ("kato", "shim")
    twice = unbrake.train("integrated", public("shim"), public="shim", folds=0)
    assert twice.reference == "198 training patients"
    shared = unbrake.train("integrated", public="msk1,vanguri", folds=0)
    assert shared.reference == f"{453 + 246 - 17} training patients"


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (patients(60, response=0), {}, "0 responders"),
        (patients(60)[["sample", "response"]], {}, "nothing to learn"),
        (patients(60), {"inputs": "albumen"}, "albumin"),
        (patients(60), {"public": "no_icb"}, "public cohort"),
    ],
)
def test_bad_training_input_is_named(table, options, words):
    with pytest.raises(unbrake.InputError, match=words):
        train(table, **options)


def test_a_stored_model_still_predicts():
    """It was trained on `patients(400)`, which are simulated."""
    table = unbrake.predict(read(patients(400)), STORED).table
    assert table[CHANCE].mean() == pytest.approx(patients(400)["response"].mean(), abs=0.01)


@pytest.mark.parametrize("name", ["own", "loris", "tmb"])
def test_calibration_finds_the_sites_rates_and_keeps_the_order(model, name, tmp_path):
    site, new = read(patients(400, 2, shift=-1.2)), patients(2000, 3, shift=-1.2)
    source = model if name == "own" else unbrake.biomarker(name)
    unbrake.calibrate(site, source, output=tmp_path / "site.json")
    found = unbrake.predict(read(new), tmp_path / "site.json")
    table = found.table
    assert table[CHANCE].mean() == pytest.approx(site.column("response").mean(), abs=0.015)
    seen = kaplan_meier(new["os_months"].to_numpy(), new["os_event"].to_numpy() == 1)
    assert table["os_12m"].mean() == pytest.approx(seen.at(np.array([12]))[0], abs=0.05)
    before = unbrake.score(read(new), only=[], model=source).table[source.name]
    assert table[CHANCE].corr(before, "spearman") > 0.9999
    distance = logit(table[CHANCE]) - logit(found.baseline)
    np.testing.assert_allclose(found.contributions.sum(axis=1), distance, atol=1e-9)
    brier = {r.scheme: r.value for r in found.model.results if r.measure == "brier"}
    assert brier["cross-validation"] < min(
        brier["the site's rate"], brier.get("before calibration", 1)
    )


def test_a_public_cohort_is_not_added_to_your_own_copy_of_it(public):
    copy = unbrake.read(samples=public("shim").samples.drop(columns="cohort"))
    training = unbrake.derive("integrated", copy, public="shim,ravi", folds=0)
    assert len(training.cohort) <= len(copy) + len(public("ravi"))
    assert "its patients are in your cohort, and count once" in set(training.notes["message"])


def test_a_smaller_site_gives_wider_intervals():
    def width(size):
        table = unbrake.predict(new, unbrake.calibrate(read(patients(size)), "loris")).table
        return (table["response_high"] - table["response_low"]).mean()

    new = read(patients(50, 1))
    assert width(30) > 2 * width(600)


def test_a_calibrated_score_keeps_its_reasons_and_its_assay(simulated):
    model = unbrake.calibrate(simulated, "gep")
    assert (model.name, model.applies.assays) == ("gep_calibrated", ("rnaseq",))
    found = unbrake.predict(replace(simulated, expression=None), model).table
    assert set(found["reason"]) == {"needs expression"}
    found = unbrake.predict(
        read(patients(3, albumin=np.nan)), unbrake.calibrate(simulated, "loris")
    )
    assert set(found.table["reason"]) == {"needs albumin"}


def test_the_calibrate_command(cli, tmp_path):
    table = patients(80)
    backwards = table.assign(response=(table["tmb"] < 8).astype(int))
    cases = [
        (table, "integrated", 0, "Brier"),
        (backwards, "tmb", 0, "does not rank"),
        (table.assign(response=0), "loris", 2, "0 responders"),
        (table, "gep", 2, "needs expression"),
    ]
    for number, (own, name, status, words) in enumerate(cases):
        own.to_csv(tmp_path / "site.csv", index=False)
        output = tmp_path / f"{number}.json"
        done = cli(
            "calibrate",
            "--samples",
            tmp_path / "site.csv",
            "--model",
            name,
            "-o",
            output,
            "--jobs",
            1,
        )
        assert (done.status, words in done.err, output.exists()) == (status, True, not status)


def test_a_curve_that_a_site_cannot_calibrate_is_named(cli, tmp_path):
    patients(60).drop(columns=["os_months", "os_event"]).to_csv(tmp_path / "site.csv", index=False)
    finished = cli("calibrate", "--samples", tmp_path / "site.csv", "-o", tmp_path / "site.json")
    assert "note: os, pfs: with fewer than 10 events" in finished.err
