import io
import json
import re
import subprocess
import sys

import pandas as pd
import pytest
from made_up import patients

import unbrake


@pytest.fixture
def clinic(tmp_path):
    table = patients(60, sex=["f", "m"] * 30)
    table["tmb"] = (table.pop("good") + 10).round(2)
    table.to_csv(tmp_path / "clinic.csv")
    return tmp_path / "clinic.csv"


def read(text):
    return pd.read_csv(io.StringIO(text), index_col=0)


def test_demo_finds_its_planted_signal(cli, tmp_path):
    status, out, _ = cli("demo", "--out", tmp_path)
    assert (status, out.strip()) == (0, str(tmp_path / "report.html"))
    assert "simulated" in (tmp_path / "report.html").read_text(encoding="utf-8")
    evaluation = pd.read_csv(tmp_path / "evaluation.csv")
    assert list(evaluation.columns[:10]) == [
        *("biomarker", "n", "auc", "auc_low", "auc_high", "p", "q"),
        *("os_c_index", "pfs_c_index", "trained_on_cohort"),
    ]
    assert evaluation.set_index("biomarker").loc["mias", "q"] < 0.05


def test_tables_go_to_standard_output_and_notes_to_standard_error(cli, clinic):
    status, out, err = cli("score", "--samples", clinic, "--only", "tmb,gep")
    assert status == 0 and list(read(out)) == ["tmb", "gep"]
    assert "gep: needs expression" in err
    assert read(cli("evaluate", "--samples", clinic).out).loc["tmb", "n"] == 60
    groups = read(cli("evaluate", "--samples", clinic, "--only", "tmb", "--by", "Gender").out)
    assert groups["subgroup"].tolist() == ["sex = female", "sex = male"]
    assert "sensitivity" in cli("evaluate", "--samples", clinic, "--table", "cutoffs").out


def test_biomarkers(cli):
    assert len(cli("biomarkers").out.splitlines()) == len(unbrake.biomarkers()) + 1
    assert "riaz" in cli("biomarkers", "PASS-ON").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--only", "loriss"], "Did you mean loris"),
        (["--expression", "absent.tsv"], "absent.tsv"),
        (["--model", "absent.json"], "absent.json"),
        (["--endpoint", "survival"], "Unknown endpoint"),
        (["--timepoint", "later"], "Unknown time point"),
        (["--dataset", "riaz"], "not both"),
        (["--column", "tmb"], "NAME=VALUE"),
        (["--by", "site"], "site"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(cli, clinic, tmp_path, arguments, cause):
    status, out, err = cli("run", "--samples", clinic, "--out", tmp_path / "out", *arguments)
    assert (status, out) == (2, "") and cause in err
    assert not (tmp_path / "out").exists()


def test_an_input_is_never_overwritten(cli, clinic):
    before = clinic.read_bytes()
    assert cli("score", "--samples", clinic, "-o", clinic).status == 2
    scores = clinic.rename(clinic.with_name("scores.csv"))
    assert cli("run", "--samples", scores, "--out", scores.parent).status == 2
    assert [path.read_bytes() for path in scores.parent.iterdir()] == [before]


def test_a_rerun_leaves_no_stale_table_and_no_harm(cli, clinic, tmp_path):
    out = tmp_path / "out"
    cli("run", "--samples", clinic, "--out", out, "--seed", 7)
    record = json.loads((out / "run.json").read_text())
    assert record["seed"] == 7 and list(record["inputs"]) == [str(clinic)]
    (out / "evaluation_cutoffs.csv").write_text("edited by the user")
    pd.read_csv(clinic)[["sample", "tmb"]].to_csv(clinic, index=False)
    assert cli("run", "--samples", clinic, "--out", out).status == 0
    assert sorted(path.name for path in out.glob("evaluation*")) == ["evaluation_cutoffs.csv"]


def test_users_text_stays_text(cli, tmp_path):
    table = patients(30, site=["<i>x</i>", "$a^$"] * 15, cohort="<script>alert(1)</script>")
    table = table.rename(index={"s0": "=1+1", "s1": "<b>"})
    table["tmb"] = table["good"] + 5
    table.to_csv(tmp_path / "in.csv")
    table[["noise"]].set_axis(["<u>$x^$"], axis=1).to_csv(tmp_path / "other.csv")
    options = [
        "--by",
        "site",
        "--scores",
        tmp_path / "other.csv",
        "--direction",
        "<u>$x^$=response",
    ]
    assert cli("run", "--samples", tmp_path / "in.csv", "--out", tmp_path, *options).status == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;" in page and "&lt;u&gt;$x^$" in page
    assert not any(tag in page for tag in ("<b>", "<i>", "<u>", "<script>alert"))
    assert "\n'=1+1," in (tmp_path / "scores.csv").read_text()


def test_a_usual_run_imports_neither_scipy_stats_nor_a_trainer(tmp_path):
    code = (
        "import sys, unbrake; unbrake.run(unbrake.simulate(60), sys.argv[1]); "
        "print({'scipy.stats', 'unbrake.training'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path]).strip() == b"set()"


def test_help_imports_nothing_heavy():
    code = "import sys, unbrake.cli; print({'numpy', 'pandas', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("name", "options", "expected", "margin", "trained"),
    [
        ("riaz", ["--timepoint", "on", "--endpoint", "benefit"], {"pass_on": 0.78}, 0.03, True),
        ("prat", [], {"ies": 0.70}, 0.005, True),
        ("chowell_test", [], {"loris": 0.754, "tmb": 0.648}, 0.0005, False),
    ],
)
def test_known_figures_from_a_dataset_and_from_its_export(
    cli, real_data, tmp_path, name, options, expected, margin, trained
):
    assert cli("run", "--dataset", name, *options, "--out", tmp_path).status == 0
    table = pd.read_csv(tmp_path / "evaluation.csv", index_col=0)
    assert table["auc"][list(expected)].to_dict() == pytest.approx(expected, abs=margin)
    assert (table["trained_on_cohort"][list(expected)] == trained).all()

    files = cli("datasets", "export", name, "--out", tmp_path / "export").out.split()
    given = [
        part for pair in zip(["--samples", "--expression"], files, strict=False) for part in pair
    ]
    pd.testing.assert_frame_equal(read(cli("evaluate", *given, *options).out), table)


def test_the_public_controls_are_called_observational(cli, real_data):
    _, out, err = cli("evaluate", "--dataset", "msk1", "--control", "no_icb")
    assert set(read(out)["design"]) == {"observational"} and "observational" in err


@pytest.mark.parametrize("group", [[], ["train"], ["datasets"]])
def test_commands_are_listed_in_full_and_each_has_an_example(cli, group):
    listed = cli(*group, "--help").out.partition("Commands:")[2]
    entries = re.findall(r"^  (\w+) +(.*(?:\n   .*)*)", listed, re.MULTILINE)
    assert len(entries) > 2
    for name, text in entries:
        assert text.endswith(".") and not text.endswith(("...", "et al."))
        own = cli(*group, name, "--help").out
        assert "Commands:" in own or f"\n  {' '.join(['unbrake', *group, name])}" in own
