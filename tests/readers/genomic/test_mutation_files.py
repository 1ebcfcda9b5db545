import numpy as np
import pandas as pd
import pytest
from genomic_files import ANN, CSQ, MAF, MAF_HEADER, VCF, VEP, reasons, save, tabbed, vcf

import unbrake
from unbrake import InputError
from unbrake.readers.genomic import read_mutations
from unbrake.readers.genomic.consequences import Effect, effect_of

MISSENSE = "1 5 . A T . PASS CSQ=T|missense_variant|BRAF|YES"


@pytest.fixture
def read(tmp_path):
    return lambda text, name="P1.vcf", **options: read_mutations(
        save(tmp_path / name, text), **options
    )


@pytest.mark.parametrize(
    ("effect", "terms"),
    [
        (Effect.TRUNCATING, "Splice_Site,Frame_Shift_Ins,splice_donor_variant&intron_variant"),
        (Effect.TRUNCATING, "stopgain,frameshift deletion,Nonsense_Mutation"),
        (Effect.START_OR_STOP_LOST, "Translation_Start_Site,start_lost,stop_lost"),
        (Effect.INFRAME, "In_Frame_Del,disruptive_inframe_insertion,nonframeshift deletion"),
        (Effect.MISSENSE, "missense_variant&splice_region_variant,nonsynonymous SNV"),
        (Effect.SILENT, "Splice_Region,3'Flank,RNA,IGR,stop_retained_variant,synonymous SNV"),
        (Effect.SILENT, "splice_donor_5th_base_variant,5_prime_UTR_variant,sequence_feature"),
        (Effect.SILENT, "FIVE_PRIME_FLANK,LINCRNA,DE_NOVO_START_IN_FRAME,startgain,ncRNA_splicing"),
        (Effect.UNANNOTATED, "COULD_NOT_DETERMINE,__UNKNOWN__,unknown,."),
    ],
)
def test_terms(effect, terms):
    assert {effect_of(term) for term in terms.split(",")} == {effect}


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("a.maf.gz", str),
        ("a.csv", lambda text: "\ufeff" + text.replace("\t", ",").replace("\n", "\r\n")),
        ("a.txt", lambda text: text.replace("\n", "\r")),
        ("a.maf", lambda text: text + "\n" + text),  # joined files repeat headers and variants
        ("a.maf", lambda text: text.replace("PASS", "Pass.")),
        ("a.maf", lambda text: text + "Exported on Monday\n"),
    ],
)
def test_a_maf_as_people_save_it(tmp_path, name, change):
    clean = unbrake.genomics(save(tmp_path / "clean.maf", MAF)).table
    pd.testing.assert_frame_equal(unbrake.genomics(save(tmp_path / name, change(MAF))).table, clean)


def test_a_variant_listed_for_each_transcript_counts_once_at_its_worst(read):
    rows = [f"BRAF 7 1 {name} SNP A T P1 5 5 ." for name in ("Intron", "Nonsense_Mutation", "RNA")]
    assert list(read(tabbed(MAF_HEADER, *rows), "a.maf").rows["effect"]) == [Effect.TRUNCATING]


def test_annovars_own_table(read):
    rows = [
        ("exonic", "nonsynonymous SNV", "PASS"),
        ("splicing", ".", "PASS"),
        ("exonic;splicing", "synonymous SNV", "PASS"),
        ("upstream;downstream", ".", "PASS"),
        ("exonic", "unknown", "PASS"),
        ("exonic", "stopgain", "weak_evidence"),
    ]
    text = tabbed("Chr Start End Ref Alt Func.refGene Gene.refGene ExonicFunc.refGene Otherinfo10")
    for at, (region, effect, flag) in enumerate(rows, 1):
        text += f"chr7\t{at}\t{at}\tA\tT\t{region}\tBRAF\t{effect}\t{flag}\n"
    found = read(text, "P1.hg38_multianno.txt").rows
    assert {*found["sample"]} == {"P1"}
    assert " ".join(Effect(effect).name for effect in found["effect"]) == (
        "MISSENSE TRUNCATING SILENT SILENT UNANNOTATED"
    )


def test_germline_rows_and_the_first_tumour_allele(read):
    text = tabbed(
        "Tumor_Sample_Barcode Variant_Classification Reference_Allele Tumor_Seq_Allele1 "
        "Tumor_Seq_Allele2 Mutation_Status AF",
        "P1 Missense_Mutation C T C Somatic 0.3",
        "P1 Missense_Mutation C C A GERMLINE 0.3",
    )
    rows = read(text, "a.maf").rows
    assert list(rows["alleles"]) == ["C>T"]
    assert rows["vaf"].isna().all()  # AF is a population's


def test_an_unknown_class_or_a_flag_on_every_row_empties_only_that_sample(tmp_path):
    rows = ["A 1 1 Odd SNP A T P4 5 5 PASS", "A 1 1 Missense_Mutation SNP A T P5 5 5 wga"]
    path = save(tmp_path / "a.maf", MAF + tabbed(*rows))
    result = unbrake.genomics(path)
    assert result.table["nonsynonymous"].dropna().to_dict() == {"007": 6, "P2": 1, "P3": 0}
    assert "'Odd'" in reasons(result, "P4")
    assert "--keep-filter" in reasons(result, "P5")
    assert unbrake.genomics(path, keep_filters="wga").table.loc["P5", "nonsynonymous"] == 1


@pytest.mark.parametrize("cells", ["0.25 0.005", "25 0.5", "25% 0.5%"])
def test_frequencies_as_fractions_or_percentages(read, cells):
    rows = [f"P1 Silent {cell}" for cell in cells.split()]
    records = read(tabbed("Sample Variant_Classification t_vaf", *rows), "a.maf")
    np.testing.assert_allclose(records.rows["vaf"], [0.25, 0.005])


@pytest.mark.parametrize(
    ("samples", "meta", "options", "sample"),
    [
        ("NORMAL TUMOR", (), {}, "P1"),
        ("S9_N S9_T", (), {}, "S9_T"),
        ("TCGA-AA-0001-10A TCGA-AA-0001-01A", (), {}, "TCGA-AA-0001-01A"),
        ("x y", ("##tumor_sample=y",), {}, "y"),
        ("x y", ("##PEDIGREE=<Derived=y,Original=x>",), {}, "y"),
        ("x y", (), {"tumour": ["y"]}, "y"),
        ("x y", (), {}, "y"),  # only y has the variants
    ],
)
@pytest.mark.parametrize("swap", [False, True])
def test_the_normal_may_be_first_or_second(read, samples, meta, options, sample, swap):
    text = VCF.replace("NORMAL\tTUMOR", samples.replace(" ", "\t"))
    lines = [line.split("\t") for line in text.replace(VEP, "\n".join([VEP, *meta])).splitlines()]
    text = "\n".join("\t".join(cells[:9] + cells[9:][:: -1 if swap else 1]) for cells in lines)
    records = read(text, "P1.vcf.gz", **options)
    assert list(records.samples) == [sample]
    assert list(records.rows["vaf"]) == [0.4, 0.2, 0.3]


def test_a_pair_that_cannot_be_told_apart_is_refused(read):
    text = vcf(f"{MISSENSE} GT 0/1 0/1", samples="x y")
    with pytest.raises(InputError, match=r"which of x, y is a tumour. Pass --tumour"):
        read(text)


@pytest.mark.parametrize(
    "calls",
    [
        "GT:AD 0/0:9,0 0|1:30,10",
        "DP:AU:CU:GU:TU 9:9,9:0,0:0,0:0,0 40:30,33:0,0:0,0:10,19",
        "GT:RD:AD 0/0:9:0 0/1:30:10",
        "GT:RO:AO 0/0:9:0 0/1:30:10",
        "GT:FREQ 0/0:0% 0/1:25%",
        "GT:AD:AF 0/0:.:0 0/1:.:0.25",
    ],
)
def test_each_callers_read_counts(read, calls):
    assert list(read(vcf(f"{MISSENSE} {calls}")).rows["vaf"]) == [0.25]


@pytest.mark.parametrize(
    ("meta", "info"),
    [
        (VEP, "CSQ=TT|inframe_insertion|A|YES,TTT|frameshift_variant|B|YES"),
        (ANN, "ANN=TTT|inframe_insertion|LOW|A,TTTT|frameshift_variant|HIGH|B"),
        (
            CSQ.format("Allele|Consequence|SYMBOL|ALLELE_NUM"),
            "CSQ=?|inframe_insertion|A|1,?|frameshift_variant|B|2",
        ),
    ],
)
def test_each_allele_of_a_record_gets_its_own_annotation(read, meta, info):
    text = vcf(f"1 5 . T TTT,TTTT . PASS {info} GT:AD 0/0:9,0,0 1/2:5,3,2", meta=[meta])
    assert read(text).rows[["gene", "vaf"]].to_numpy().tolist() == [["A", 0.3], ["B", 0.2]]
    assert list(read(text.replace("0/0", "0/1")).rows["gene"]) == ["B"]


def test_the_canonical_transcript_decides_within_a_gene_and_severity_between_genes(read):
    info = "CSQ=T|stop_gained|A|,T|intron_variant|A|YES,T|missense_variant|B|YES"
    rows = read(vcf(f"1 5 . A T . PASS {info}", samples="")).rows
    assert rows[["gene", "effect"]].to_numpy().tolist() == [["B", Effect.MISSENSE]]


def test_tumours_called_together_keep_their_own_variants(read):
    text = vcf(f"{MISSENSE} GT:AD 0/1:9,0 0/0:9,0 0/1:5,5", samples="P_T1 P_N P_T2")
    records = read(text)
    assert (list(records.samples), list(records.rows["sample"])) == (["P_T1", "P_T2"], ["P_T2"])


def test_a_folder_joins_snvs_and_indels_and_refuses_two_call_sets(tmp_path):
    head, (snv, indel, *_) = VCF.splitlines(True)[:3], VCF.splitlines(True)[3:]
    save(tmp_path / "P1/results/variants/somatic.snvs.vcf.gz", "".join([*head, snv]))
    save(tmp_path / "P1/results/variants/somatic.indels.vcf.gz", "".join([*head, indel]))
    save(tmp_path / "P2.vep.vcf", "".join(head))
    save(tmp_path / "README.txt", "Called in May\n")
    result = unbrake.genomics(tmp_path)
    assert result.table["nonsynonymous"].to_dict() == {"P1": 2, "P2": 0}
    assert "README.txt" in reasons(result, "P1")
    save(tmp_path / "P1.mutect2.vcf", VCF)
    with pytest.raises(InputError, match="P1 is in both"):
        unbrake.genomics(tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.vcf", vcf("1 5 . A T . PASS DP=3 GT 0/0 0/1", meta=()), "Annotate it with VEP"),
        ("a.vcf", VCF[:-20], "line 7 has 9 fields where the header has 11"),
        ("a.vcf", "", "no #CHROM line"),
        ("a.vcf.gz", "#" * 17_000_000, "characters in a line"),
        ("a.vcf.gz", "\n" * 100_000, "10,000 empty lines"),
        ("a.maf", tabbed("gene S1", "A 1"), "Variant_Classification column, and found gene, S1"),
        ("a.maf", MAF + tabbed("A 1 1 Silent"), "row 11 below the header: '' is no sample id"),
    ],
    ids=range(7),
)
def test_refusals_name_the_file_and_the_cause(read, name, text, cause):
    with pytest.raises(InputError, match=f"{name}: .*({cause})"):
        read(text, name)
