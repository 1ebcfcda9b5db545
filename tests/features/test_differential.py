import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import unbrake
from unbrake.cohort.genes import universe
from unbrake.features.differential import compare_groups

SAMPLES = pd.Index([f"s{number:02}" for number in range(16)], name="sample")
LABELS = pd.Series(np.arange(16) // 8, SAMPLES)


def levels(genes=150):
    """Simulated counts, in which the first gene is eight times as high in the cases."""
    random = np.random.default_rng(0)
    values = random.negative_binomial(10, 0.02, (16, genes)).astype(float)
    values[8:, 0] *= 8
    return pd.DataFrame(values, SAMPLES, universe()[:genes])


def cohort(values=None, unit="nanostring", **columns):
    samples = pd.DataFrame(columns, SAMPLES).reset_index()
    return unbrake.read(levels() if values is None else values, samples, unit=unit)


def messages(result):
    return " ".join(result.notes["message"])


@pytest.mark.parametrize(
    ("unit", "method"),
    [("counts", "deseq2"), *((unit, "moderated_t") for unit in ["tpm", "cpm", "intensity"])],
)
def test_the_unit_picks_the_method(unit, method):
    result = compare_groups(cohort(unit=unit), LABELS)
    assert (result.method, result.cases, result.references) == (method, 8, 8)
    assert result.table["p"].idxmin() == universe()[0]
    assert result.table["log2_fold_change"].iloc[0] == pytest.approx(3, abs=0.6)


def test_the_method_can_be_chosen():
    assert compare_groups(cohort(unit="counts"), LABELS, method="moderated_t").table.q.min() < 1e-6
    with pytest.raises(unbrake.InputError, match="needs read counts"):
        compare_groups(cohort(), LABELS, method="deseq2")


@pytest.mark.parametrize(("unit", "genes"), [("counts", 150), ("nanostring", 150), ("tpm", 15_000)])
def test_a_logarithm_and_the_order_of_samples_change_nothing(unit, genes):
    plain = compare_groups(cohort(levels(genes), unit), LABELS)
    logged = cohort(np.log10(levels(genes) + 0.5)[::-1], f"log10({unit}+0.5)")
    assert_frame_equal(compare_groups(logged, LABELS[::-1]).table, plain.table, atol=1e-6)


def test_unlabelled_samples_have_no_influence():
    changed = levels()
    changed.iloc[:2] = changed.iloc[:2, ::-1].to_numpy() * 50
    tables = [compare_groups(cohort(v, "counts"), LABELS[2:]).table for v in (levels(), changed)]
    assert_frame_equal(*tables)


def test_a_repeated_biopsy_adds_no_evidence():
    doubled = levels().iloc[np.arange(16) // 2 * 2].set_axis(SAMPLES)
    twice = compare_groups(cohort(doubled, patient=np.arange(16) // 2), LABELS)
    assert (twice.cases, twice.references) == (4, 4)
    assert_frame_equal(twice.table, compare_groups(cohort(), LABELS[::2]).table)
    assert "pooled" in messages(twice)


def test_pairing_removes_the_patients_own_level():
    patient = np.arange(16) % 8
    shifted = levels().mul(2.0**patient, axis=0)
    paired = cohort(shifted, patient=patient)
    result, ignored = (compare_groups(paired, LABELS, pairing=how) for how in ("auto", "ignored"))
    assert result.paired
    assert result.table["statistic"].iloc[0] > 3 * ignored.table["statistic"].iloc[0] > 0
    assert "count twice" in messages(ignored)
    with pytest.raises(unbrake.InputError, match=r"16 samples \(the test is unpaired"):
        compare_groups(paired, LABELS, pairing="unpaired")


def test_one_patient_in_both_groups_is_left_out():
    result = compare_groups(cohort(patient=[*range(15), 0]), LABELS)
    assert (result.paired, result.cases, result.references) == (False, 7, 7)
    assert result.log[0].samples == ("s00", "s15")


@pytest.mark.parametrize(("column", "covariates"), [("batch", ["batch"]), ("cohort", [])])
def test_a_batch_effect_is_adjusted_away(column, covariates):
    batch = np.array([*"aaaaaabb", *"aabbbbbb"])
    values = levels()
    values.loc[batch == "b", values.columns[1]] *= 64
    naive = compare_groups(cohort(values), LABELS)
    adjusted = compare_groups(cohort(values, **{column: batch}), LABELS, covariates=covariates)
    assert naive.table["log2_fold_change"].iloc[1] > 2.5
    assert abs(adjusted.table["log2_fold_change"].iloc[1]) < 0.6


def test_missing_and_idle_covariates():
    given = cohort(age=[np.nan, *range(50, 57), *range(52, 60)], site="skin")
    result = compare_groups(given, LABELS, covariates=["age", "site"])
    assert result.references == 7
    assert "`age` is missing" in messages(result)
    assert "`site` adds nothing" in messages(result)


def test_fractional_missing_and_empty_counts():
    values = levels() + 0.2
    values.iloc[3, 5] = np.nan
    values.iloc[0] = 0
    result = compare_groups(cohort(values, "counts"), LABELS)
    clean = compare_groups(cohort(levels().drop(columns=values.columns[5]), "counts"), LABELS[1:])
    assert result.table.iloc[5].isna().all()
    assert_allclose(result.table.drop(index=values.columns[5]), clean.table)
    assert list(result.notes["kind"]) == ["dropped", "not_computed", "converted"]


@pytest.mark.parametrize(
    ("columns", "labels", "covariates", "message"),
    [
        ({"timepoint": ["pre", "on"] * 8}, LABELS, [], "mixes time points"),
        ({"batch": list("a" * 8 + "b" * 8)}, LABELS, ["batch"], "determines the groups"),
        ({"age": 50}, LABELS, ["agee"], "Did you mean age"),
        ({}, LABELS[7:], [], "they have 8 and 1"),
        ({}, LABELS[:0], [], "expression|0 and 0"),
        ({}, LABELS + 1, [], "1 or 0, not 2"),
    ],
)
def test_refusals(columns, labels, covariates, message):
    with pytest.raises(unbrake.InputError, match=message):
        compare_groups(cohort(**columns), labels, covariates=covariates)


def test_the_pass_authors_contrast_of_time_points_is_paired(public, mirrored):
    riaz = public("riaz")
    result = compare_groups(riaz, (riaz.timepoint == "on")[riaz.samples["benefit"] == 1])
    theirs = pd.read_csv(mirrored("Riaz_Resp_Sample_TimeANLS_DE.csv"), index_col=0)
    assert (result.paired, result.cases) == (True, 17)
    assert result.table["statistic"].corr(theirs["stat"]) > 0.98


@pytest.mark.parametrize("method", ["deseq2", "moderated_t"])
def test_a_comparison_holds_about_one_copy_of_the_matrix(method, monkeypatch):
    monkeypatch.setattr("unbrake.parallel._CELLS_PER_BLOCK", 20_000)
    monkeypatch.setattr("unbrake.stats.moderated_t._CELLS_PER_BLOCK", 20_000)
    counts = np.random.default_rng(0).negative_binomial(5, 0.02, (400, 3_000))
    frame = pd.DataFrame(counts, columns=universe()[:3_000]).rename("s{}".format)
    cohort, labels = unbrake.read(frame, unit="counts"), pd.Series([0, 1] * 200, frame.index)
    with unbrake.workers(1):
        compare_groups(cohort, labels[:6], method=method)  # loads the libraries
        tracemalloc.start()
        compare_groups(cohort, labels, method=method)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 2 * counts.nbytes
