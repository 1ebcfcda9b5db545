"""PASS on simulated cohorts with a planted pathway."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import unbrake
from unbrake import InputError
from unbrake.cohort.genes import universe
from unbrake.features.checks import LIVER_GENES

GENES = universe()
_DRAWN = np.random.default_rng(0).choice(GENES.difference(LIVER_GENES), (30, 20), replace=False)
SETS = {
    name: list(genes)
    for name, genes in zip(["planted", "induced", *range(28)], _DRAWN, strict=True)
}
SETS = {str(name): genes for name, genes in SETS.items()} | {"liver": [*LIVER_GENES, *SETS[0][:3]]}
QUICK = {"sets": SETS, "permutations": 1000, "folds": 0}


def trial(size=30, seed=0, effect=1.0, times=("pre",), liver=0):
    """Simulated. Responders raise `planted`; treatment raises `1`, and in responders `induced`."""
    random = np.random.default_rng(seed)
    rows = [(f"p{n}{t}", f"p{n}", t, int(n % 5 < 2)) for t in times for n in range(size)]
    samples = pd.DataFrame(rows, columns=["sample", "patient", "timepoint", "response"])
    level = np.where(
        GENES.isin(LIVER_GENES), -2, np.random.default_rng(0).normal(3, 1.5, len(GENES))
    )
    logs = pd.DataFrame(
        random.normal(level, 0.6, (len(rows), len(GENES))), samples["sample"], GENES
    )
    response, treated = samples[["response"]].to_numpy(), samples[["timepoint"]].to_numpy() == "on"
    logs[SETS["planted"]] += effect * (response + random.normal(0, 0.3, response.shape))
    logs[SETS["induced"]] += effect * response * treated
    logs[SETS["1"]] += effect * treated
    logs.loc[logs.index[response[:, 0] == 1][:liver], list(LIVER_GENES)] += 12
    samples["os_months"], samples["os_event"] = random.exponential(10 + 20 * response[:, 0]), 1
    return unbrake.read(np.exp(logs), samples, unit="fpkm")


@pytest.fixture(scope="module", autouse=True)
def _one_core():
    with unbrake.workers(1):
        yield


@pytest.fixture(scope="module")
def cohort():
    return trial()


@pytest.fixture(scope="module")
def training(cohort):
    return unbrake.derive("pass", cohort, **QUICK | {"folds": 3})


def validated_auc(training):
    return training.validation.table.loc["auc", "value"]


def test_the_planted_pathway_is_recovered_and_predicts_new_patients(training):
    pathways = training.tables["pathways"]
    assert pathways["coefficient"].idxmax() == "planted"
    assert len(pathways.loc["planted", "leading_edge"].split()) >= 18
    assert validated_auc(training) > 0.85
    new = trial(seed=1)
    scores = unbrake.score(new, only=[], model=training.model)
    assert unbrake.evaluate(scores, new).table["auc"].iloc[0] > 0.85


def test_a_lone_pathway_is_not_lost_for_lack_of_permutations(cohort):
    """With 100 permutations, no q of a lone pathway among 31 could be below 0.3."""
    found = unbrake.derive("pass", cohort, **QUICK | {"permutations": 100})
    assert found.tables["pathways"].index[0] == "planted"


def test_the_saved_model_is_the_fit_and_scores_one_patient_alike(training, cohort, tmp_path):
    training.model.save(tmp_path / "m.json")
    tables, facts = training.tables, training.tables["summary"]["value"]
    odds = tables["pathway_scores"] @ tables["pathways"]["coefficient"]
    expected = 1 / (1 + np.exp(-odds - facts["intercept"] - facts["offset"]))
    for samples in (expected.index, expected.index[:1]):
        scores = unbrake.score(cohort.subset(samples), only=[], model=tmp_path / "m.json")
        assert_allclose(scores.table.iloc[:, 0], expected[samples])
        assert scores.high.iloc[:, 0].tolist() == tables["scores"]["high"][samples].tolist()


def test_without_a_signal_the_folds_are_at_chance_and_the_training_figure_is_not():
    runs = [
        unbrake.derive("pass", trial(40, seed, 0), **QUICK | {"fdr": 1, "folds": 4, "top": 5})
        for seed in range(3)
    ]
    assert min(run.model.results[0].value for run in runs) > 0.8
    assert np.mean([validated_auc(run) for run in runs]) == pytest.approx(0.5, abs=0.13)


def test_a_fold_where_nothing_survives_counts_as_chance():
    lone = unbrake.derive(
        "pass",
        trial(liver=1),
        **QUICK | {"sets": {"liver": SETS["liver"]}, "folds": 3, "penalty": 0.01},
    )
    empty = lone.validation.folds.query("not found_model")
    assert len(empty) and (empty["auc"] == 0.5).all()


@pytest.mark.parametrize("options", [{"sets": {"flat": SETS["induced"]}}, {"penalty": 50.0}])
def test_nothing_is_written_where_nothing_survives(cohort, tmp_path, options):
    with pytest.raises(InputError, match="No pathway survives"):
        unbrake.derive("pass", cohort, output=tmp_path / "m.json", out=tmp_path, **QUICK | options)
    assert not list(tmp_path.iterdir())


def test_the_contrast_of_time_points_finds_what_treatment_induces():
    both = trial(times=("pre", "on"))
    found = unbrake.derive("pass", both, contrast="time", timepoint="on", **QUICK)
    facts = found.tables["summary"]["value"]
    assert facts[["variant", "paired", "cases"]].tolist() == ["TimeANLS-ON", True, 12]
    assert found.tables["pathways"].index[0] == "induced"
    assert not found.tables["pathways"].index.isin(["planted", "1"]).any()
    assert found.tables["enrichment"].loc["1", "also_in_non_responders"]
    scored = unbrake.score(both, only=[], model=found.model).table.iloc[:, 0].notna()
    assert scored.equals(both.timepoint == "on")


def test_tau_moves_the_scores_only_as_weights(cohort, training):
    def mean_score(**options):
        return unbrake.derive("pass", cohort, **QUICK | options).tables["scores"]["score"].mean()

    assert mean_score(tau=0.8) == pytest.approx(cohort.samples["response"].mean(), abs=1e-4)
    assert mean_score(tau=0.8, weighted=True) > 0.6


def test_liver_tissue_is_flagged_and_can_be_left_out():
    confounded = trial(liver=5)
    found = unbrake.derive("pass", confounded, **QUICK)
    (note,) = (note for note in found.log if note.subject == "check:liver")
    assert note.samples == ("p0pre", "p1pre", "p5pre", "p6pre", "p10pre")
    assert found.tables["liver"].loc["liver", "correlation"] > 0.9
    clean = unbrake.derive("pass", confounded, without_liver=True, **QUICK)
    assert len(clean.tables["scores"]) == 25
    assert "liver" not in clean.tables["pathways"].index


def test_the_command_takes_a_gmt_and_writes_every_figure(cli, tmp_path):
    given = trial(liver=2)
    given.expression.to_frame().T.round(2).to_csv(tmp_path / "fpkm.csv")
    given.samples.to_csv(tmp_path / "samples.csv")
    sets = {"<b>$x$</b>" if name == "planted" else name: genes for name, genes in SETS.items()}
    lines = ("\t".join([name, "", *genes]) for name, genes in sets.items())
    (tmp_path / "sets.gmt").write_text("\n".join(lines))
    finished = cli(
        *("train", "pass", "--expression", tmp_path / "fpkm.csv", "--unit", "fpkm"),
        *("--samples", tmp_path / "samples.csv", "--sets", tmp_path / "sets.gmt"),
        *("--folds", 0, "-o", tmp_path / "m.json"),
    )
    assert finished.status == 0, finished.err
    page = (tmp_path / "m-report" / "report.html").read_text()
    assert page.count("<svg") == 9
    assert "&lt;b&gt;$x$" in page and "<b>$x$" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"contrast": "times"}, "Did you mean time"),
        ({"contrast": "time"}, "does not have both"),
        ({"alpha": 2}, "--alpha"),
        ({"tau": 1}, "--tau"),
        ({"top": 0}, "--top"),
        ({"fdr": float("nan")}, "--fdr"),
        ({"sets": {"few": SETS["planted"][:5]}}, "min.size"),
    ],
)
def test_bad_options_are_refused(cohort, options, message):
    with pytest.raises(InputError, match=message):
        unbrake.train("pass", cohort, **QUICK | options)


def test_unfit_cohorts_are_refused(cohort):
    panel = unbrake.read(cohort.expression.to_frame(GENES[:700]), cohort.samples, unit="nanostring")
    unfit = {
        "genome-wide": panel,
        "needs expression": unbrake.read(samples=cohort.samples),
        "3 responders and 3 non-responders": cohort.subset(cohort.samples.index[:6]),
    }
    for message, given in unfit.items():
        with pytest.raises(InputError, match=message):
            unbrake.train("pass", given, **QUICK)


def test_the_stored_model_still_opens_and_ranks_new_patients():
    new, stored = trial(seed=2), Path(__file__).parents[1] / "models" / "stored" / "pass.json"
    scores = unbrake.score(new, only=[], model=stored)
    assert unbrake.evaluate(scores, new).table["auc"].iloc[0] > 0.85
