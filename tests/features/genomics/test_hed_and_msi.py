import numpy as np
import pandas as pd
import pytest
from genomic_files import HLA, MSI, reasons, save, tabbed

import unbrake
from unbrake.datasets.references import grantham_distances
from unbrake.features.genomics import hed


def test_all_33_published_values(mirrored):
    table = unbrake.genomics(hla=mirrored("example/test.txt")).table
    expected = pd.read_csv(mirrored("example/test_hed.txt"), sep="\t", index_col=0)
    assert table[["hed_a", "hed_b", "hed_c"]].count().sum() == 33
    ours = table.loc[expected.index, ["hed_a", "hed_b", "hed_c", "hed"]]
    np.testing.assert_allclose(ours, expected, rtol=1e-14)
    assert grantham_distances()[ord("C"), ord("W")] == 215  # Grantham's largest


def test_the_example_typings(mirrored):
    polysolver = unbrake.genomics(hla=mirrored("orig.winners.hla.txt")).table.iloc[0]
    optitype = unbrake.genomics(hla=mirrored("example_pe_result.tsv")).table.iloc[0]
    assert polysolver["hed_a"] == polysolver["hed_b"] == optitype["hed_a"] == 0
    assert polysolver["hed_c"] == optitype["hed_c"] > 0  # both are C*06:02 and C*07:01


@pytest.mark.parametrize(
    ("allele", "cause"),
    [
        ("A*01:01:01:02N", "A*01:01N is a null allele"),
        ("A*24:09", "A*24:09N is a null allele"),
        ("A*01:01Q", "questionable"),
        ("A*99:99", "'A*99:99' is no two-field"),
        ("A*02", "'A*02' is no two-field"),
        ("failed", "'failed' is no two-field"),
        ("NA", "has one allele"),
        ("A*01:01/A*02:01", "has 3 alleles"),
    ],
)
def test_a_bad_allele_stops_nobody_else(tmp_path, monkeypatch, allele, cause):
    # Invented proteins of two residues, whose distance is the difference of their letters.
    proteins = {"A*01:01": b"AA", "A*02:01": b"AG", "A*24:09N": b"AA"}
    proteins |= {"B*07:02": b"CC", "B*08:01": b"CC", "C*07:01": b"DD"}
    monkeypatch.setattr(hed, "hla_proteins", lambda: proteins)
    codes = np.arange(128.0)
    monkeypatch.setattr(hed, "grantham_distances", lambda: np.abs(codes - codes[:, None]))
    header, good, _ = HLA.splitlines(True)
    bad = good.replace("007", "bad").replace("A*01:01", allele)
    result = unbrake.genomics(hla=save(tmp_path / "hla.tsv", header + bad + good))
    np.testing.assert_array_equal(result.table, [[np.nan, np.nan, 0, 0], [1, 3, 0, 0]])
    assert cause in reasons(result, "bad")


def test_msi_from_a_folder_of_runs(tmp_path):
    header = "Total_Number_of_Sites Number_of_Unstable_Sites %"
    rows = {"a": "10000 299 2.99", "b": "100 3 3.00", "c": "10000 999 9.99", "d": "100 10 10.00"}
    for name, row in {**rows, "none": "0 0 0.00", "nan": "0 0 -nan"}.items():
        save(tmp_path / f"{name}_msi", tabbed(header, row))
        save(tmp_path / f"{name}_msi_dis", "chr1 1 ACGT 9[A] TTTT\nT: 0 0\n")
    result = unbrake.genomics(msi=tmp_path)
    assert result.table.dropna().to_numpy().tolist() == [
        [0, 2.99, "stable"],
        [0, 3, "indeterminate"],
        [0, 9.99, "indeterminate"],
        [1, 10, "unstable"],
    ]
    assert result.table.loc[["none", "nan"]].isna().all().all()
    assert "enough reads" in reasons(result, "none")


PRO = MSI.replace("Somatic", "Unstable")
SITE = "chromosome location left_flank_bases repeat_times repeat_unit_bases right_flank_bases"
# What each tool leaves for a score of 11.25, and the status that its kind of run gives that.
RUNS = {
    "MSIsensor": ({"P1": MSI, "P1_somatic": "", "P1_germline": "", "P1_dis": ""}, "unstable"),
    "MSIsensor, no normal": ({"P1": MSI, "P1_somatic": "", "P1_dis": ""}, None),
    "MSIsensor2": ({"msisensor2/P1": MSI, "msisensor2/P1_somatic": ""}, "stable"),
    "pro": ({"P1/msi_out.txt": PRO, "P1/msi_out.txt_all": tabbed(f"{SITE} FDR")}, "unstable"),
    "pro, no normal": ({"P1.msi": PRO, "P1.msi_all": tabbed(f"{SITE} pro_p pro_q")}, None),
    "pro's merged table": (
        {"all.tsv": tabbed("case_name Total_number_of_sites MSI_score", "P1 800 11.25")},
        "unstable",
    ),
    "a column of MSIsensor2": ({"a.csv": "sample,MSIsensor2_score\nP1,11.25\n"}, "stable"),
    "spaces for tabs": ({"P1.txt": MSI.replace("\t", "   ")}, "unstable"),
}


@pytest.mark.parametrize("run", RUNS)
def test_each_kind_of_run_gets_its_own_cutoff(tmp_path, run):
    files, status = RUNS[run]
    for name, text in files.items():
        save(tmp_path / name, text)
    result = unbrake.genomics(msi=tmp_path)
    expected = {"msi": status == "unstable", "msisensor_status": status} if status else {}
    assert result.table.loc["P1"].dropna().to_dict() == {"msisensor_score": 11.25, **expected}
    assert status or "without a normal" in reasons(result, "P1")
    for cutoff, row in ((11.25, [1, 11.25, "unstable"]), (15, [0, 11.25, "stable"])):
        assert unbrake.genomics(msi=tmp_path, msi_cutoff=cutoff).table.loc["P1"].tolist() == row


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MSI.replace("11.25", "0.1125"), "not the percentage of unstable sites"),
        (MSI + MSI, "2 scores and no column called sample"),
        (tabbed("sample MSI_SCORE", "a 1", "a 2"), "'a' is repeated"),
        (tabbed("sample MSI_SCORE", "a -1"), "not a percentage"),
    ],
)
def test_msi_refusals(tmp_path, text, cause):
    with pytest.raises(unbrake.InputError, match=cause):
        unbrake.genomics(msi=save(tmp_path / "a.txt", text))


@pytest.mark.parametrize("given", ["P1", ".", "../msisensor2/P1"])
def test_the_cutoff_is_the_same_from_within_the_tools_folder(tmp_path, monkeypatch, given):
    save(tmp_path / "msisensor2" / "P1", MSI)
    monkeypatch.chdir(tmp_path / "msisensor2")
    assert unbrake.genomics(msi=given).table.loc["P1", "msisensor_status"] == "stable"
