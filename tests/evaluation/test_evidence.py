import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import MODELS, column_model, evidence_of, patients

import unbrake
from unbrake.evaluation.evidence import DETAILS
from unbrake.report.cohort import cohort_page


def test_direction_is_fixed_beforehand():
    table = evidence_of(patients(), [*MODELS, column_model("os_event")]).table
    assert table.loc["good", "auc"] == table.loc["bad", "auc"] > 0.7
    assert table.loc["good", "os_c_index"] == table.loc["bad", "os_c_index"] > 0.6
    assert table.loc["good", "os_hr"] == pytest.approx(1 / table.loc["bad", "os_hr"])
    assert table.loc["good", "os_hr_low"] < np.exp(-0.7) < table.loc["good", "os_hr_high"]
    assert table.loc["os_event", "auc"] < 0.5


def test_a_marker_of_cancer_type_does_not_pass_for_one_of_response():
    rng, melanoma = np.random.default_rng([0, 1]), np.arange(600) % 2
    table = patients(
        600,
        cancer_type=np.where(melanoma, "melanoma", "nsclc"),
        good=3 * melanoma + rng.normal(size=600),
        response=(rng.random(600) < 0.1 + 0.6 * melanoma).astype(int),
        os_months=rng.exponential(5 + 20 * melanoma),
    )
    evidence = evidence_of(table)
    row = evidence.table.loc["good"]
    assert row["auc"] > 0.75 and row["os_c_index"] > 0.6
    assert row["auc_stratified"] == pytest.approx(0.5, abs=0.1)  # three standard errors
    assert row["os_hr_low"] < 1 < row["os_hr_high"]
    assert not evidence.ranking.loc["good", "supported"]


def test_repeated_biopsies_count_once():
    table = patients(40).assign(patient=lambda t: t.index)
    thrice = pd.concat(
        table.assign(good=table["good"] + shift).rename(index=f"{{}}_{shift}".format)
        for shift in (-1, 0, 1)
    )
    once, repeated = evidence_of(table), evidence_of(thrice)
    pd.testing.assert_frame_equal(once.table, repeated.table)
    mixed = repeated.repeated.loc["good"]
    assert (mixed["patients"], mixed["samples"]) == (40, 120)
    means = table.groupby("response")["good"].mean()
    assert mixed["difference"] == pytest.approx(means[1] - means[0])
    assert once.repeated.empty


def test_a_patient_whose_samples_disagree_has_no_label():
    table = patients(30).assign(patient=lambda t: t.index)
    again = table.head(1).assign(response=lambda t: 1 - t["response"]).set_axis(["again"])
    evidence = evidence_of(pd.concat([table, again]).rename_axis("sample"))
    assert tuple(evidence.table.loc["good", ["n", "os_n"]]) == (29, 30)
    assert evidence.notes["message"].str.contains("disagree").any()


def test_time_points_are_kept_apart_and_paired():
    before = patients(40).assign(patient=lambda t: t.index, timepoint="pre")
    rise = 2 * before["response"] + np.linspace(0, 0.1, 40)
    during = before.assign(timepoint="on", good=before["good"] + rise).rename(index="{}on".format)
    both = pd.concat([during.iloc[:0:-1], before])
    evidence = evidence_of(both, by="timepoint")
    assert evidence.table["auc"].equals(evidence_of(before).table["auc"])
    assert evidence_of(both, timepoint="on").table.loc["good", "n"] == 39
    assert sorted(evidence.subgroups.loc["good", "n"]) == [39, 40]
    change = evidence.change.loc["good"]
    assert (change["pairs"], change["auc"]) == (39, 1)
    assert "noise" not in evidence.change.index
    with pytest.raises(unbrake.InputError, match="no on-treatment sample"):
        evidence_of(before, timepoint="on")


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (patients(30, response=0), "0 responders"),
        (patients(4), "3 of each"),
        (patients(30, good=1.0), "same score"),
    ],
)
def test_too_little_gives_a_reason_and_no_number(table, reason):
    row = evidence_of(table).table.loc["good"]
    assert row[["auc", "p", "q"]].isna().all()
    assert reason in row["reason"]


def test_too_few_events():
    row = evidence_of(patients(30, os_event=[1] * 4 + [0] * 26)).table.loc["good"]
    assert np.isnan(row["os_c_index"]) and "4 OS events" in row["reason"]


def test_training_patients_are_marked_or_left_out():
    model = [column_model("good", training_cohorts=("first",))]
    table = patients(cohort=["First"] * 80 + ["second"] * 120)
    mixed = evidence_of(table, model, by="cohort")
    columns = ["n", "trained_on_cohort", "training_patients_left_out"]
    assert tuple(mixed.table.loc["good", columns]) == (120, False, 80)
    assert mixed.subgroups["trained_on_cohort"].tolist() == [True, False]
    assert not evidence_of(table.head(80), model).ranking["supported"].any()


def test_cutoffs_come_from_the_model_a_quantile_or_a_corrected_search():
    models = [column_model("good", cutoffs=[{"value": 1.0}]), *MODELS[1:]]
    table = patients()
    own = evidence_of(table, models).cutoffs
    assert own["source"].tolist() == ["model", "quantile 0.5", "quantile 0.5"]
    responders = table[table["response"] == 1]
    assert own.loc["good", "sensitivity"] == (responders["good"] >= 1).mean()
    assert own.loc["bad", "sensitivity"] == (responders["bad"] < table["bad"].median()).mean()
    assert evidence_of(table, cutoff=0.75).cutoffs.loc["good", "n_high"] == 50
    for search in ("youden", "f1", "os"):
        searched = evidence_of(table, cutoff=search).cutoffs
        assert searched.loc["good", "os_p"] < 0.05 and "os_hr_low" not in searched
    assert evidence_of(table, cutoff="youden").cutoffs.loc["noise", "p"] > 0.05


def test_a_median_of_zero_still_splits():
    row = evidence_of(patients(50, good=[0] * 30 + [5] * 20)).cutoffs.loc["good"]
    assert (row["n_high"], row["n_low"]) == (20, 30)


def test_adjustment_and_added_value_see_through_a_copy():
    table = patients(500)
    table["noise"] = np.exp(table["good"] + np.random.default_rng(1).normal(0, 0.5, 500))
    table["site"] = ["a", "b", "c", "d"] * 125
    evidence = evidence_of(table, adjust="good,site", baseline="good")
    row = evidence.table.loc["noise"]
    assert row["os_p"] < 0.001 < row["os_adjusted_p"]
    added = evidence.added_value.loc["noise"]
    assert (added["added_p"] > 0.01).all() and (added["difference"] < 0).all()
    assert (evidence_of(table, baseline="noise").added_value.loc["good", "added_p"] < 0.01).all()


def test_predictive_is_told_from_prognostic():
    treated, control = patients(400, arm="ICB"), patients(400, seed=1, arm="Chemotherapy")
    control = control.rename(index="c{}".format)
    prognostic = evidence_of(pd.concat([treated, control]))
    assert prognostic.table.loc["good", "n"] == 400
    assert (prognostic.interaction.loc["good", "p"] > 0.05).all()
    predictive = evidence_of(pd.concat([treated, control.assign(good=control["noise"])]))
    assert (predictive.interaction.loc["good", "p"] < 0.001).all()
    unnamed = pd.concat([treated.assign(arm="B"), control.assign(arm="A")])
    assert evidence_of(unnamed).interaction["control_arm"].unique() == ["A"]
    assert evidence_of(unnamed, control="b").interaction["arm"].unique() == ["A"]


def test_over_time_rewards_only_a_real_marker():
    rows = evidence_of(patients(400), months=[12, 500]).over_time.set_index("months", append=True)
    good, noise = rows.loc["good", 12], rows.loc["noise", 12]
    assert good["auc"] > 0.7 and good["brier"] < good["brier_null"] - 0.02
    assert noise["brier"] == pytest.approx(noise["brier_null"], abs=0.005)
    assert rows.loc[("good", 500), "reason"]


def test_clusters_and_rank_products():
    table = patients()
    evidence = evidence_of(table, combine="good,bad")
    clusters = evidence.correlation["cluster"]
    assert clusters["good"] == clusters["bad"] != clusters["noise"]
    assert evidence.table.loc["good+bad", "auc"] == evidence.table.loc["good", "auc"]


def test_outside_scores_need_a_direction_to_be_ranked(tmp_path):
    table = patients(60)
    outside = pd.DataFrame({"TIDE": table["bad"], "CAF": table["good"], "Responder": "False"})
    outside.iloc[::-1].rename_axis(None).to_csv(tmp_path / "tide.tsv", sep="\t")
    evidence = evidence_of(table, outside=tmp_path / "tide.tsv", directions={"tide": "resistance"})
    assert evidence.table.loc["TIDE", "auc"] == evidence.table.loc["good", "auc"]
    assert "TIDE" in evidence.ranking.index and "CAF" not in evidence.ranking.index
    assert list(evidence.table.index[-2:]) == ["TIDE", "CAF"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "site"}, "Unknown column"),
        ({"cutoff": 10}, "quantile"),
        ({"control": "x"}, "Unknown arm"),
        ({"months": ["soon"]}, "months"),
        ({"combine": "good"}, "two or more"),
        ({"outside": pd.DataFrame({"sample": ["z"], "x": [1]})}, "none of its ids"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(unbrake.InputError, match=message):
        evidence_of(patients(20), **options)


def test_shuffled_outcomes_rarely_pass():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=49)
    scores = {f"m{n}": shared + rng.normal(size=49) for n in range(8)}
    table, models = patients(49, **scores)[list(scores)], list(map(column_model, scores))
    shuffles = (table.assign(response=rng.permutation(np.arange(49) < 10)) for _ in range(150))
    assert np.mean([(evidence_of(t, models).table["q"] < 0.05).any() for t in shuffles]) <= 0.07


def _cells(*values):
    return st.sampled_from([*values, None])


_ROW = st.fixed_dictionaries(
    {
        "good": _cells(0.0, 1.0, 2.5),
        "bad": _cells(0.1, 0.2),
        "noise": st.floats(-3, 3).map(lambda value: round(value, 2)),
        "response": _cells(0, 1),
        "os_months": _cells(0.0, 1.0, 8.0, 30.0),
        "os_event": _cells(0, 1, 1, 1),
        "cancer_type": _cells("melanoma", "nsclc"),
        "arm": _cells("icb", "icb", "control"),
        "timepoint": _cells("pre", "pre", "on"),
        "patient": _cells(None, None, "a", "b"),
    }
)


@settings(max_examples=15)
@given(
    st.sampled_from([1, 8, 40]).flatmap(lambda n: st.lists(_ROW, min_size=n, max_size=n)),
    st.sampled_from(["model", "youden", "os"]),
)
def test_any_small_cohort_gives_figures_or_reasons(rows, cutoff):
    table = pd.DataFrame(rows).rename(index="s{}".format).rename_axis("sample")
    try:
        evidence = evidence_of(table, cutoff=cutoff, baseline="noise", adjust="bad")
    except unbrake.InputError:
        return
    assert all(isinstance(evidence.detail(name), pd.DataFrame) for name in DETAILS)
    if "response" in evidence.patients.outcomes:
        assert (evidence.table["auc"].notna() | (evidence.table["reason"] != "")).all()
    assert "</html>" in cohort_page(evidence.cohort, evidence.scores, evidence, evidence.log).html


def test_a_baseline_without_a_direction_is_read_in_its_own_favour():
    table = patients()
    added = evidence_of(table.assign(nlr=np.exp(table["bad"])), baseline="nlr").added_value
    assert added.loc["good", "difference"].tolist() == pytest.approx([0, 0])


@pytest.mark.parametrize("months", [12, "12", [12.0], np.array([12])])
def test_one_month_in_any_form(months):
    assert set(evidence_of(patients(60), months=months).over_time["months"]) == {12}


def test_detailed_tables_name_the_endpoint():
    evidence = evidence_of(patients(60, recist=["PR", "PD"] * 30), endpoint="benefit")
    assert set(evidence.detail("cutoffs")["endpoint"]) == {"benefit"}


@pytest.mark.parametrize("name", ["response", "over_time", "added_value"])
def test_work_that_biomarkers_share_changes_no_figure(name):
    table = patients(90).assign(flat=1.0, part=lambda t: t["good"].where(np.arange(90) % 4 > 0))
    models = [column_model(column) for column in ("flat", "good", "bad", "part", "noise")]
    table["tmb"] = np.arange(90.0)
    together = evidence_of(table, models).detail(name)
    assert together.index.unique().tolist() == [model.name for model in models]
    assert set(together.loc[["flat"], "reason"]) == {"every patient has the same score"}
    for model in models[1:]:
        alone = evidence_of(table, [model]).detail(name).filter(regex="(?<!_q)$")
        own = together.loc[[model.name], alone.columns]
        pd.testing.assert_frame_equal(own, alone, check_dtype=False, rtol=1e-7)
