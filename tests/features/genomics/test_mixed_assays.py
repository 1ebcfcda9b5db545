"""One file with exomes and panels: each sample gets the right burden, or none and a reason."""

import numpy as np
import pandas as pd
import pytest
from genomic_files import reasons

import unbrake
from unbrake.cohort.genes import current_symbols, universe
from unbrake.features.genomics.coverage import panel_genes

ON_PANEL = sorted(panel_genes())
OTHERS = list(universe().difference(ON_PANEL))


def maf(genes_of):
    rows = [(sample, gene) for sample, genes in genes_of.items() for gene in genes]
    table = pd.DataFrame(rows, columns=["Tumor_Sample_Barcode", "Hugo_Symbol"])
    return table.assign(Start_Position=range(len(rows)), Variant_Classification="Missense_Mutation")


EXOMES = maf({"busy": OTHERS[:2100] + ON_PANEL[:80], "quiet": [*OTHERS[:3], "BRAF"]})
PANELS = maf({"high": ON_PANEL[:12], "low": ["TP53", "KRAS"]})
MIXED = pd.concat([EXOMES, PANELS], ignore_index=True)


def burdens(result):
    table = result.table.filter(["mutations", "tmb"])
    return {name: own.dropna().to_dict() for name, own in table.items()}


def test_the_panels_genes_are_current_symbols():
    assert current_symbols(ON_PANEL) == ON_PANEL


@pytest.mark.parametrize("options", [{}, {"exome": True}, {"covered_mb": 40}])
@pytest.mark.parametrize("one_file", [True, False])
def test_an_unlabelled_mix_leaves_the_panels_empty(options, one_file):
    files = MIXED if one_file else [rows for _, rows in MIXED.groupby("Tumor_Sample_Barcode")]
    result = unbrake.genomics(files, **options)
    expected = {"mutations": {"busy": 2180, "quiet": 4}}
    expected |= {"tmb": {"busy": 54.5, "quiet": 0.1}} if "covered_mb" in options else {}
    assert burdens(result) == expected
    assert "may be of a panel" in reasons(result, "low")
    assert "taken as exomes" not in reasons(result, "low")
    assert result.table.loc["high", "nonsynonymous"] == 12
    assert np.isnan(result.gene_mutations(OTHERS[0]).table.loc["high"].item())


@pytest.mark.parametrize("options", [{"panel": "impact468"}, {"covered_mb": 1.139322}])
def test_an_exome_among_panels_gets_no_tmb(options):
    result = unbrake.genomics(pd.concat([PANELS, maf({"exome": OTHERS[:60]})]), **options)
    assert burdens(result) == {"tmb": {"high": 12 / 1.139322, "low": 2 / 1.139322}}
    assert "may be an exome" in reasons(result, "exome")


def test_a_panel_of_other_genes_keeps_its_tmb():
    result = unbrake.genomics(maf({"a": OTHERS[:60], "b": ["TP53"]}), covered_mb=2)
    assert burdens(result) == {"tmb": {"a": 30, "b": 0.5}}


@pytest.mark.parametrize("header", ["SEQ_ASSAY_ID", "GENE_PANEL", "Sequence_Source"])
@pytest.mark.parametrize("options", [{}, {"covered_mb": 40}, {"panel": "impact468"}])
def test_a_column_says_which_assay(header, options):
    labels = {"busy": "WXS", "quiet": "WXS", "high": "MSK-IMPACT341", "low": "DFCI-ONCOPANEL-3"}
    labelled = MIXED.assign(**{header: MIXED["Tumor_Sample_Barcode"].map(labels)})
    found = burdens(unbrake.genomics(labelled, **options))
    assert found["mutations"] == {"busy": 2180, "quiet": 4}
    assert found["tmb"]["high"] == 12 / 0.896665
    assert found["tmb"].get("busy") == (54.5 if "covered_mb" in options else None)
    assert ("low" in found["tmb"]) == ("panel" in options)


def test_wxs_on_every_row_proves_nothing():
    assert burdens(unbrake.genomics(PANELS.assign(Sequence_Source="WXS"))) == {}
    found = burdens(unbrake.genomics(MIXED.assign(Sequence_Source="WXS")))
    assert found == {"mutations": {"busy": 2180, "quiet": 4}}


def test_an_msk_id_says_which_panel_unless_the_variants_are_an_exomes():
    ids = {"high": "P-0000001-T01-IM5", "low": "P-0000002-T01-IM7", "busy": "P-0000003-T01-IM6"}
    rows = MIXED.replace({"Tumor_Sample_Barcode": ids})
    assert burdens(unbrake.genomics(rows)) == {
        "tmb": {ids["high"]: 12 / 1.016478},
        "mutations": {ids["busy"]: 2180, "quiet": 4},
    }
    alone = rows[rows["Tumor_Sample_Barcode"] == ids["high"]]
    assert burdens(unbrake.genomics(alone, covered_mb=1.2)) == {"tmb": {ids["high"]: 10}}


def test_the_users_table_has_the_last_word():
    panel = pd.DataFrame({"sample": ["high", "low", "busy"], "panel": ["WES", "2", "NA"]})
    assert burdens(unbrake.genomics(MIXED, panel=panel)) == {
        "tmb": {"low": 1},
        "mutations": {"busy": 2180, "quiet": 4, "high": 12},
    }


def test_one_odd_exome_costs_only_itself():
    drivers_alone = maf({f"quiet{n}": ["BRAF"] for n in range(20)} | {"odd": ON_PANEL[:6]})
    counts = unbrake.genomics(pd.concat([EXOMES, drivers_alone])).table["mutations"]
    assert list(counts.index[counts.isna()]) == ["odd"]


@pytest.fixture
def real_exomes(mirrored):
    """Riaz's melanomas and TCGA's leukaemias, some of which have only their drivers."""
    names = ("pre_therapy_nonsynonmous_mutations.csv", "tcga_laml.maf.gz")
    rows = unbrake.genomics([*map(mirrored, names)]).records["mutations"].rows
    return rows.loc[rows["effect"] >= 4, ["sample", "gene", "position"]].assign(effect="missense")


@pytest.mark.parametrize("options", [{}, {"covered_mb": 38}])
def test_real_exomes_all_keep_their_counts(real_exomes, options):
    table = unbrake.genomics(real_exomes, **options).table
    assert (len(table), table["mutations"].count()) == (260, 260)


def test_real_exomes_that_are_cut_down_to_a_panel_are_all_found(real_exomes):
    melanomas = real_exomes[real_exomes["sample"].str.startswith("Pt")]
    cut = melanomas[melanomas["gene"].isin(ON_PANEL)]
    cut = cut.assign(sample="panel " + cut["sample"])
    counts = unbrake.genomics(pd.concat([melanomas, cut])).table["mutations"]
    assert {*counts.dropna().index} == {*melanomas["sample"]}
    print(f"{counts.isna().sum()} panels are empty, and {counts.count()} exomes are not")


@pytest.mark.parametrize("label", ["Targeted capture", "SureSelect All Exon V5 panel"])
def test_exomes_keep_their_counts_under_a_label_like_a_panels(label):
    found = burdens(unbrake.genomics(EXOMES.assign(Sequence_Source=label)))
    assert found == {"mutations": {"busy": 2180, "quiet": 4}}


@pytest.mark.parametrize("options", [{}, {"exome": True}, {"covered_mb": 40}])
def test_a_quiet_tumour_among_recaptured_exomes_is_an_exome_too(options):
    genes = [OTHERS[:2100], OTHERS[:50], ["KRAS", "TP53"]]
    rows = maf({f"P-000000{n}-T01-IM6": own for n, own in enumerate(genes)})
    table = unbrake.genomics(rows, **options).table
    assert list(table["mutations"]) == [2100, 50, 2]
    assert table.filter(["tmb"]).iloc[2].dropna().tolist() == [0.05] * ("covered_mb" in options)


def test_wxs_on_some_samples_of_a_panel_proves_nothing():
    rows = pd.concat(
        [PANELS.assign(panel="WXS"), maf({"named": ["TP53"]}).assign(panel="IMPACT468")]
    )
    found = burdens(unbrake.genomics(rows, panel="impact468"))
    assert found == {"tmb": {"high": 12 / 1.139322, "low": 2 / 1.139322, "named": 1 / 1.139322}}


def test_an_option_holds_for_one_panel_though_a_sample_has_only_other_genes():
    rows = maf({"P-0000001-T01-IM6": ON_PANEL[:12], "P-0000002-T01-IM6": OTHERS[:1]})
    tmb = unbrake.genomics(rows, panel="impact410").table["tmb"]
    assert list(tmb) == [12 / 1.016478, 1 / 1.016478]
