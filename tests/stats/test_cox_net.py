"""Elastic-net Cox regression, and IES's other Cox steps, against stored outputs of R."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from unbrake.stats.cox_net import CoxNet, selection_frequency, tune
from unbrake.stats.survival import RiskSets
from unbrake.training.conclusion import NothingSurvives
from unbrake.training.ies.selection import each_gene, eliminate

STORED = json.loads((Path(__file__).parent / "reference" / "cox_net.json").read_text())
R = SimpleNamespace(**{name: np.array(values) for name, values in STORED.items()})
RISK = RiskSets(R.time * 1.0, R.event == 1)
GENES = pd.DataFrame(R.x, columns=[f"g{n}" for n in range(1, 17)])
AGE = R.age[:, None] * 1.0


def same_per_sd(found, expected, margin):
    assert_allclose(found * R.x.std(axis=0), expected * R.x.std(axis=0), rtol=0, atol=margin)
    assert_array_equal(found != 0, expected != 0)


def test_the_path_and_its_cross_validation_are_glmnets():
    tuning = tune(CoxNet(R.x, RISK, 0.5, tolerance=1e-6), R.folds)
    length = len(tuning.penalties)
    assert_allclose(tuning.penalties, R.penalties[:length], rtol=1e-6)
    assert_allclose(tuning.mean, R.mean[:length], atol=1e-5)
    assert_allclose(tuning.standard_error, R.standard_error[:length], atol=1e-5)
    assert [tuning.best, tuning.one_standard_error] == R.chosen.tolist()
    assert 0 < tuning.one_standard_error < tuning.best
    same_per_sd(tuning.path[5:60:5], R.path[1:], 1e-4)
    assert not tuning.path[0].any()


def test_weights_give_glmnets_fit_of_the_resampled_patients():
    net = CoxNet(R.x, RISK, 0.5, tolerance=1e-7)
    same_per_sd(net.fit(R.draws * 1.0, 0.1), R.resampled, 1e-5)
    frequency = selection_frequency(net, R.draws * 1.0, 0.1, R.path[5])
    assert_array_equal(frequency, (R.resampled != 0).mean(axis=0))


def test_strata_with_next_to_no_penalty_are_coxphs():
    net = CoxNet(R.x, RiskSets(RISK.time, RISK.event, R.strata), 0.5, tolerance=0.1)
    same_per_sd(net.fit(np.ones((1, len(R.x))), 1e-7)[0], R.stratified, 1e-4)


def test_the_screen_and_the_adjustment_are_coxphs():
    assert_allclose(each_gene(GENES, RISK)[["coefficient", "p"]], R.alone, rtol=1e-4)
    assert_allclose(each_gene(GENES, RISK, AGE)[["coefficient", "p"]], R.adjusted, rtol=1e-4)


def test_backward_elimination_is_steps():
    final = eliminate(GENES, AGE, RISK)
    assert final.index.tolist() == R.final_genes.tolist()
    assert_allclose(final[["coefficient", "p"]], R.final, rtol=1e-4)


def test_elimination_drops_a_copy_and_a_gene_with_no_finite_effect():
    awkward = GENES.assign(copy=2 * GENES["g1"], perfect=(R.time == R.time.min()) * 1.0 * R.event)
    assert eliminate(awkward, AGE, RISK).index.tolist() == R.final_genes.tolist()


def test_elimination_can_leave_nothing():
    weakest = GENES.iloc[:, [R.alone[:, 1].argmax()]]
    with pytest.raises(NothingSurvives):
        eliminate(weakest, AGE[:, :0], RISK)


@settings(max_examples=30)
@given(st.integers(0, 999), st.integers(8, 40), st.integers(1, 60), st.sampled_from([0.1, 0.5, 1]))
def test_every_fit_meets_the_optimality_conditions(seed, size, terms, alpha):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(size=(size, terms)) + rng.normal(size=(size, 1))
    time, event = rng.integers(0, 9, size) * 1.0, rng.random(size) < 0.8
    counts = rng.multinomial(size, np.full(size, 1 / size))
    penalty = rng.uniform(0.03, 0.4)
    with_constant = np.column_stack([x, np.where(counts > 0, 3.0, 9.0)])
    found = CoxNet(with_constant, RiskSets(time, event), alpha).fit(counts[None] * 1.0, penalty)[0]
    assert found[-1] == 0

    x, time, event = (values.repeat(counts, axis=0) for values in (x, time, event))
    z, point = (x - x.mean(axis=0)) / x.std(axis=0), found[:-1] * x.std(axis=0)
    at_risk = (time >= time[event, None]) * np.exp(z @ point)
    score = (z[event] - at_risk @ z / at_risk.sum(axis=1, keepdims=True)).sum(axis=0) / size
    pull = (score - (1 - alpha) * penalty * point) / penalty
    assert_allclose(pull[point != 0], alpha * np.sign(point[point != 0]), atol=1.1e-3)
    assert (np.abs(pull) <= alpha + 1.1e-3).all()
