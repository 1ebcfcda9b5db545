import pandas as pd
import pytest
from genomic_files import FACETS, HLA, MAF, MSI, VCF, save

import unbrake
from unbrake.cohort.schema import COLUMNS
from unbrake.features.genomics import hed


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"a.maf": MAF, "facets/007_cncf.tsv": FACETS, "hla.tsv": HLA, "msi/007": MSI}
    for name, text in files.items():
        save(tmp_path / name, text)
    return ["--mutations", "a.maf", "--segments", "facets", "--hla", "hla.tsv", "--msi", "msi"]


def test_the_table_is_a_sample_table(cli, inputs, real_data):
    done = cli("genomics", *inputs, "--build", "hg19", "--covered-mb", 30, "-o", "g.csv")
    assert done.status == 0
    assert "not in --msi, so empty and not zero (2 samples: P2, P3)" in done.err
    made = unbrake.genomics(*inputs[1::2], build="hg19", covered_mb=30).table
    assert [c for c in made if c in COLUMNS] == [
        "tmb",
        "mutations",
        "msi",
        "fcna",
        "hed",
        "hla_loh",
    ]
    for source in ("g.csv", made):
        cohort = unbrake.read(samples=source)
        pd.testing.assert_frame_equal(
            *(t[made.columns].fillna({"msisensor_status": ""}) for t in (cohort.samples, made)),
            check_dtype=False,
        )
    scores = unbrake.score(cohort, only="hed,tmb").table
    assert scores.loc["007"].tolist() == [made.loc["007", "hed"], 0.2]


def test_no_extra_column_is_taken_for_one_of_the_schemas(cli, inputs):
    cli("genomics", *inputs, "--build", "hg19", "--panel", "impact468", "-o", "g.csv")
    written = pd.read_csv("g.csv", index_col=0)
    extras = written.drop(columns=list(COLUMNS), errors="ignore")
    extras[["hed_a", "hed_b", "hed_c"]] = 1.5
    read = unbrake.read(samples=extras).samples
    assert "mutations" not in written
    assert {"nonsynonymous", "msisensor_status", "hla_a_loh"} <= {*read}
    assert not {*read} & {*COLUMNS} - {"timepoint", "patient"}


def test_a_missing_reference_costs_only_hed(cli, inputs, monkeypatch):
    def offline():
        raise unbrake.DownloadError("Cannot get ABC_prot.fa")

    monkeypatch.setattr(hed, "hla_proteins", offline)
    done = cli("genomics", *inputs)
    assert (done.status, done.out.count("\n")) == (0, 4)
    assert "hed: Cannot get ABC_prot.fa" in done.err
    assert cli("genomics", "--hla", "hla.tsv").status == 2


def test_one_tumour_whose_files_have_different_names(cli, inputs, tmp_path):
    options = ["--mutations", save(tmp_path / "run7.vcf", VCF), "--msi", "msi"]
    assert "--sample ID" in cli("genomics", *options).err
    done = cli("genomics", *options, "--exome", "--sample", "=1+1")
    assert done.out.splitlines()[1:] == ["'=1+1,2,1,3,2,1,1,2,1,1,1,1,1,1.0,,11.25,unstable"]
    assert "has several: 007, P2, P3" in cli("genomics", *inputs, "--sample", "x").err


def test_tables_of_genes_and_notes(cli, inputs, real_data):
    outputs = ["--gene-mutations", "m.csv", "--gene-copy-number", "c.csv", "--notes", "n.csv"]
    cli("genomics", *inputs, *outputs, "--build", "GRCh38", "--genes", "TLR7,B2M,HLA-A", "--exome")
    assert pd.read_csv("m.csv")["B2M"].tolist() == [1, 0, 0]
    assert pd.read_csv("c.csv", index_col=0).fillna(9).to_numpy().tolist() == [[1, 9, 0]]
    assert "gene copy number" in set(pd.read_csv("n.csv")["subject"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "at least one of"),
        ("--msi nowhere", "nowhere: No such file"),
        ("--msi facets", "no file in this folder holds MSI scores"),
        ("--segments a.maf", "a.maf: expected a chromosome, a start"),
        ("--msi msi -o msi/007", "is an input"),
        ("--msi msi -o msi/007 --notes n.csv", "is an input"),
        ("--msi msi --msi-cutoff 0", "is a percentage"),
        ("--msi msi --gene-mutations m.csv -o g.csv", "needs --mutations"),
        ("--segments facets --build mm10", "neither GRCh37"),
    ],
)
def test_bad_input_writes_nothing(cli, inputs, tmp_path, options, cause):
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    done = cli("genomics", *options.split())
    assert (done.status, done.out) == (2, "")
    assert cause in done.err
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before
