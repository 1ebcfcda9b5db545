"""DESeq2's, limma's and the hypergeometric test, against R on simulated inputs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import kstest

from unbrake import InputError
from unbrake.stats.deseq import wald_test
from unbrake.stats.moderated_t import moderated_t_test
from unbrake.stats.negative_binomial import fit_coefficients
from unbrake.stats.over_representation import hypergeometric_test

DESIGNS = ["groups", "small", "covariate", "paired"]


def stored(name):
    path = Path(__file__).parent / "reference" / f"differential_{name}.csv.gz"
    return pd.read_csv(path, index_col=0)


def design(name):
    samples = stored("samples")
    if name == "small":
        samples = samples.groupby("group").head(5)
    terms = {
        "covariate": samples[["age"]],
        "paired": pd.get_dummies(samples["patient"], drop_first=True),
    }
    columns = [pd.Series(1, samples.index), terms.get(name), samples["group"]]
    return pd.concat(columns, axis=1).astype(float)


def two_groups(size):
    return np.column_stack([np.ones(size), np.arange(size) % 2])


@pytest.mark.parametrize("name", DESIGNS)
def test_wald_test_agrees_with_deseq2(name):
    terms = design(name)
    ours = wald_test(stored("counts").T.loc[terms.index], terms.to_numpy())
    theirs = stored("deseq2").query("design == @name").set_index("gene")
    assert_allclose(ours["mean"], theirs["baseMean"], rtol=1e-4)
    for mine, column in [("statistic", "stat"), ("log2_fold_change", "log2FoldChange")]:
        assert (ours[mine] - theirs[column]).abs().quantile(0.95) < 0.02
    assert ours["statistic"].corr(theirs["stat"]) > 0.999
    assert ours["p"].isna().equals(theirs["pvalue"].isna())
    assert ours["q"].isna().equals(theirs["padj"].isna())
    assert (ours["q"] - theirs["padj"]).abs().quantile(0.95) < 0.01


def test_the_reference_has_outliers_and_filtered_genes():
    small = stored("deseq2").query("design == 'small'")
    assert (small["stat"].notna() & small["pvalue"].isna()).sum() >= 6
    assert (small["pvalue"].notna() & small["padj"].isna()).any()


@pytest.mark.parametrize(
    ("name", "trend"), [*((name, True) for name in DESIGNS), ("groups", False)]
)
def test_moderated_t_equals_limma_with_missing_values(name, trend):
    terms = design(name)
    ours = moderated_t_test(stored("logs").T.loc[terms.index], terms.to_numpy(), trend=trend)
    theirs = stored("limma").query("design == @name and trend == @trend")
    assert_allclose(
        ours[["log2_fold_change", "statistic", "p", "q"]],
        theirs[["logFC", "t", "P.Value", "adj.P.Val"]],
        rtol=1e-5,
        atol=1e-12,
    )


def test_null_counts_give_uniform_p():
    random = np.random.default_rng(0)
    means = np.exp(random.normal(5, 1.5, 2000)) * random.uniform(0.5, 2, (60, 1))
    counts = random.negative_binomial(5, 5 / (5 + means))
    p = wald_test(pd.DataFrame(counts), two_groups(60))["p"]
    assert kstest(p, "uniform").pvalue > 0.01


def test_null_levels_give_uniform_p():
    random = np.random.default_rng(0)
    values = random.normal(random.uniform(2, 9, 4000), random.uniform(0.3, 1, 4000), (12, 4000))
    p = moderated_t_test(pd.DataFrame(values), two_groups(12))["p"]
    assert kstest(p, "uniform").pvalue > 0.01


@pytest.mark.parametrize("test", [wald_test, moderated_t_test])
def test_silent_genes_change_nothing(test):
    counts, terms = stored("counts").T, design("groups").to_numpy()
    padded = test(counts.join(pd.DataFrame(0, counts.index, [*"abcdefgh"])), terms)
    assert padded["p"][[*"abcdefgh"]].isna().all()
    pd.testing.assert_frame_equal(
        padded.loc[counts.columns], test(counts, terms), check_names=False
    )


@pytest.mark.parametrize("test", [wald_test, moderated_t_test])
@pytest.mark.parametrize("genes", [2, 3, 7])
def test_a_handful_of_genes_is_enough(test, genes):
    counts = pd.DataFrame(np.random.default_rng(genes).negative_binomial(3, 0.03, (6, genes)))
    assert test(counts, two_groups(6))["p"].between(0, 1).all()


def test_counts_without_dispersion_are_refused():
    """The size factors of a single gene explain all of its variation."""
    with pytest.raises(InputError, match="dispersion"):
        wald_test(pd.DataFrame([90, 40, 160, 75, 20, 130]), two_groups(6))


def test_counts_with_a_zero_in_every_gene():
    counts = np.random.default_rng(0).negative_binomial(20, 0.2, (12, 120))
    counts[1::2, 0] *= 30
    counts[np.arange(120) % 12, np.arange(120)] = 0
    assert wald_test(pd.DataFrame(counts), two_groups(12))["statistic"].idxmax() == 0


def test_a_sample_without_reads_is_refused():
    counts = np.random.default_rng(0).negative_binomial(20, 0.2, (6, 30))
    counts[2] = 0
    with pytest.raises(InputError, match="too few reads"):
        wald_test(pd.DataFrame(counts), two_groups(6))


@pytest.mark.parametrize("test", [wald_test, moderated_t_test])
def test_blocks_of_genes_change_nothing(test, monkeypatch):
    counts, terms = stored("counts").T, design("groups").to_numpy()
    whole = test(counts, terms)
    monkeypatch.setattr("unbrake.parallel._CELLS_PER_BLOCK", 2_000)
    monkeypatch.setattr("unbrake.stats.moderated_t._CELLS_PER_BLOCK", 2_000)
    pd.testing.assert_frame_equal(test(counts, terms), whole, rtol=1e-6)


def test_coefficients_converge_on_extreme_counts():
    counts = np.array([[1.0, 2, 3, 1, 2, 3, 900_000, 2]])
    fitted = fit_coefficients(counts, np.ones(8), two_groups(8), np.array([20.0]), 0.5)
    means = [counts[0, ::2].mean(), counts[0, 1::2].mean()]
    assert_allclose(np.exp(fitted.cumsum()), means, rtol=1e-3)


def test_hypergeometric_equals_phyper():
    theirs = stored("phyper")
    genes = [f"g{number}" for number in range(1000)]
    sets = {
        name: [*genes[: row.overlap], *genes[40 : 40 + row.size - row.overlap], "unmeasured"]
        for name, row in zip("abcdef", theirs.itertuples(), strict=True)
    }
    ours = hypergeometric_test([*genes[:40], "unmeasured"], sets, background=genes).sort_index()
    assert_allclose(ours[theirs.columns], theirs, rtol=1e-9)
    assert ours.loc["a", "genes"] == genes[:5]
    assert ours.loc["a", "fold_enrichment"] == pytest.approx(25)
