"""The statistics against their definitions, and their error rates in seeded simulations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from unbrake.stats import roc
from unbrake.stats.calibration import calibration_curve, decision_curve
from unbrake.stats.concordance import c_index
from unbrake.stats.cox import cox
from unbrake.stats.estimates import false_discovery
from unbrake.stats.groups import classification, fisher_p, rank_sum_p, welch_p
from unbrake.stats.mixed import random_intercept
from unbrake.stats.search import Splits
from unbrake.stats.survival import RiskSets

small = st.integers(0, 4)
rows = st.lists(st.tuples(small, small, st.booleans(), st.integers(0, 2)), min_size=2, max_size=25)


def columns(table):
    score, time, flag, stratum = map(np.array, zip(*table, strict=True))
    return score * 1.0, time * 1.0, flag, stratum


@given(rows)
def test_auc_is_the_weighted_share_of_ordered_pairs_within_strata(table):
    score, _, label, stratum = columns(table)
    areas, weights = [], []
    for own in (stratum == level for level in set(stratum)):
        if (pairs := score[own & label][:, None] - score[own & ~label]).size:
            areas.append(np.mean(np.sign(pairs) + 1) / 2)
            weights.append(pairs.size / (own.sum() + 1))
    expected = np.average(areas, weights=weights) if areas else np.nan
    assert roc.auc(score, label, stratum).value == pytest.approx(expected, nan_ok=True)


@given(rows)
def test_c_index_is_the_share_of_ordered_pairs(table):
    score, time, event, stratum = columns(table)
    outlasts = (time[:, None] > time) | ((time[:, None] == time) & ~event[:, None])
    pairs = (score[:, None] - score)[outlasts & event & (stratum[:, None] == stratum)]
    expected = np.mean(np.sign(pairs) + 1) / 2 if pairs.size else np.nan
    found = c_index(score, RiskSets(time, event, stratum))
    assert found.value == pytest.approx(expected, nan_ok=True)


def test_curve_figures_of_a_worked_example():
    scores, labels = np.array([5.0, 4, 3, 2, 1]), np.array([True, False, True, False, False])
    curve = roc.curve(scores, labels)
    assert curve.average_precision == pytest.approx((1 + 2 / 3) / 2)
    assert (curve.youden_cutoff, curve.f_score_cutoff) == (2.5, 2.5)
    found = classification(scores >= 2.5, labels)
    assert found[:7] == pytest.approx((1, 2 / 3, 2 / 3, 1, 0.8, 0.8, 2 / 3))
    benefit = decision_curve(scores / 6, labels).set_index("threshold").loc[0.5]
    assert tuple(benefit) == pytest.approx((2 / 5 - 1 / 5, 0.4 - 0.6))
    assert calibration_curve(scores / 6, labels)["observed"].tolist() == pytest.approx([1 / 3, 0.5])


@pytest.mark.parametrize("seed", range(40))
def test_the_closed_forms_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    size = rng.choice([7, 20, 60, 900])
    labels = np.arange(size) < rng.integers(3, size - 2)
    scores = (rng.normal(size=size) + rng.integers(3) * labels).round(rng.choice([0, 9]))
    groups, called = (scores[labels], scores[~labels]), scores > rng.normal()
    method = "auto" if size < 900 else "asymptotic"
    table = np.bincount(2 * called + labels, minlength=4).reshape(2, 2)
    expected = [
        stats.mannwhitneyu(*groups, method=method).pvalue,
        stats.ttest_ind(*groups, equal_var=False).pvalue,
        stats.fisher_exact(table).pvalue,
    ]
    found = [rank_sum_p(scores, labels), welch_p(scores, labels), fisher_p(called, labels)]
    assert found == pytest.approx(expected, rel=1e-8, abs=1e-300)
    p = rng.random(size).round(2) ** 3
    q = false_discovery(np.append(np.nan, p))
    assert q == pytest.approx([np.nan, *stats.false_discovery_control(p)], nan_ok=True)


def test_a_perfect_auc_keeps_an_interval():
    labels = np.arange(19) < 6
    assert roc.auc(labels * 1.0, labels).interval == pytest.approx((1, 0.025 ** (1 / 6), 1))
    assert roc.auc(-1.0 * labels, labels).interval == pytest.approx((0, 0, 1 - 0.025 ** (1 / 6)))


def test_subsamples_centre_on_the_auc():
    rng = np.random.default_rng(0)
    labels = np.arange(50) < 20
    scores = (rng.normal(size=50) + labels).round(1)
    areas, whole = roc.Subsamples(20, 30, seed=0).aucs(scores, labels), roc.auc(scores, labels)
    assert areas.mean() == pytest.approx(whole.value, abs=0.005)
    # Drawing 80% without replacement leaves a quarter of the sampling variance.
    assert areas.var() == pytest.approx(whole.variance / 4, rel=0.2)


@pytest.mark.parametrize(("responders", "others"), [(6, 13), (10, 39), (100, 300)])
def test_auc_intervals_cover(responders, others):
    rng, labels = np.random.default_rng(0), np.arange(responders + others) < responders
    shift = special.ndtri(0.7) * np.sqrt(2) * labels
    found = [roc.auc(rng.normal(size=len(labels)) + shift, labels).interval for _ in range(3000)]
    covered = np.mean([low <= 0.7 <= high for _, low, high in found])
    assert 0.93 <= covered <= 0.97 + 2 * np.sqrt(0.97 * 0.03 / 3000)  # the simulation's own error


def test_stratified_figures_ignore_a_marker_of_the_stratum():
    rng, stratum = np.random.default_rng(0), np.arange(120) % 6
    p, covered = [], []
    for _ in range(600):
        labels, scores = rng.random(120) < 0.1 + 0.1 * stratum, stratum + rng.normal(size=120)
        p.append(rank_sum_p(scores, labels, stratum))
        _, low, high = roc.auc(scores, labels, stratum).interval
        covered.append(low <= 0.5 <= high)
    assert 0.025 < np.mean(np.array(p) < 0.05) < 0.075
    assert 0.93 <= np.mean(covered) <= 0.975


def test_the_corrected_p_undoes_the_search():
    rng, plain, corrected = np.random.default_rng(0), [], []
    for _ in range(150):
        scores, risk = rng.normal(size=40), RiskSets(rng.exponential(size=40), rng.random(40) < 0.8)
        splits = Splits(scores, risk.log_rank_scores())
        plain.append(risk.log_rank_p(scores >= splits.strongest()))
        corrected.append(splits.corrected_p(splits.strongest()))
    assert np.mean(np.array(plain) < 0.05) > 0.25
    assert np.mean(np.array(corrected) < 0.05) < 0.08


def test_many_cells_of_few_patients_count_as_few():
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(8), 60)
    x = np.column_stack([patient % 2, np.ones(len(patient))])
    draws = (rng.normal(size=8)[patient] + rng.normal(size=len(patient)) for _ in range(300))
    assert 0.02 < np.mean([random_intercept(y, x, patient).p < 0.05 for y in draws]) < 0.08


def test_cox_models_fit_together_as_they_do_alone():
    rng = np.random.default_rng(0)
    time = rng.exponential(size=30)
    risk, x = RiskSets(time, rng.random(30) < 0.7), rng.normal(size=(4, 30, 1))
    x[2], x[3, :, 0] = 1, np.argsort(np.argsort(time))  # a constant, and a perfect order
    together = cox(x, risk).coefficients[:, 0]
    assert together[:2] == pytest.approx([cox(one, risk).coefficients[0] for one in x[:2]])
    assert np.isnan(together[2:]).all()
