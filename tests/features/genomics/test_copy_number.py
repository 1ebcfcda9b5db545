import gzip
import re

import numpy as np
import pandas as pd
import pytest
from genomic_files import FACETS, reasons, save, tabbed

import unbrake
from unbrake.datasets.references import gene_positions
from unbrake.features.genomics import copy_number
from unbrake.readers.genomic import read_segments
from unbrake.readers.genomic.genome import CHROMOSOMES, LENGTHS
from unbrake.readers.r_data import read_r_object

SEG = "ID chrom loc.start loc.end seg.mean"


@pytest.fixture
def run(tmp_path):
    return lambda text, **options: unbrake.genomics(
        segments=save(tmp_path / "P1_cncf.tsv", text), **options
    )


@pytest.mark.parametrize(
    "text",
    [
        FACETS,
        FACETS.replace("start\tend", "loc.start\tloc.end").replace(".em", ""),
        FACETS.replace("\n23", "\nchrX") + tabbed("MT 3 3 1 16000 9 0"),
        re.sub(r"(\d)\.(\d)", r"\1,\2", FACETS).replace("\t", ";"),
        FACETS.replace("60000000", "60,000,000"),
    ],
)
def test_facets(run, text):
    row = run(text, build="hg19").table.loc["P1"]
    assert (row["fcna"], row["hla_loh"]) == (0.4, 1)


def test_gatk_segments_under_their_sam_header(tmp_path):
    header = ["@HD VN:1.6", *(f"@SQ SN:chr{n} LN:1000" for n in range(400)), "@RG ID:GATK SM:P1"]
    rows = ["CONTIG START END NUM_POINTS_COPY_RATIO MEAN_LOG2_COPY_RATIO"]
    rows += ["chr1 1 300 12 0.01", "chr2 1 100 7 -0.61"]
    path = save(tmp_path / "P1.cr.seg", "\n".join([*header, *rows]).replace(" ", "\t"))
    assert unbrake.genomics(segments=path).table["fcna"].to_dict() == {"P1": 0.25}


def test_the_build_is_stated_and_never_guessed(run):
    result = run(FACETS)
    assert list(result.table) == ["fcna"]
    assert "--build" in reasons(result, "P1")
    with pytest.raises(unbrake.InputError, match="--build"):
        result.gene_copy_number("B2M")
    assert run(f"#genome=hg38\n{FACETS}").table.loc["P1", "hla_loh"] == 1
    with pytest.raises(unbrake.InputError, match="on GRCh38, and --build says GRCh37"):
        run(f"#genome=hg38\n{FACETS}", build="GRCh37")
    with pytest.raises(unbrake.InputError, match="past the end of its chromosome in GRCh38"):
        run(FACETS.replace("60000000", "249200000"), build="GRCh38")


@pytest.mark.parametrize(
    ("segments", "build", "expected"),
    [
        (["1 50000000 3 0"], "GRCh37", 1),
        (["1 50000000 1 0"], "GRCh37", 0),  # hemizygous
        (["1 50000000 2 NA"], "GRCh37", np.nan),
        (["1 29909037 2 0", "29909038 50000000 2 1"], "GRCh37", 1),  # one base of HLA-A
        (["1 29909037 2 0", "29909038 50000000 2 1"], "GRCh38", 0),
        (["1 30000000 2 1"], "GRCh37", np.nan),  # B and C have no segment
        (["1 30000000 2 0"], "GRCh37", 1),
    ],
)
def test_hla_loh(run, segments, build, expected):
    rows = [f"6 0 {segment}" for segment in segments]
    text = tabbed("chrom cnlr.median.clust start end tcn.em lcn.em", "1 0 1 9 2 1", *rows)
    table = run(text, build=build).table.reindex(columns=["hla_loh"])
    np.testing.assert_equal(table["hla_loh"].item(), expected)


def test_unusable_profiles_stop_nobody_else(run):
    copies = [f"copies {n} 1 100 2.1" for n in range(1, 12)]
    rows = ["ok 1 1 100 0.3", "ok 2 1 100 NA", "twice 1 1 100 0", "twice 1 50 200 1", "no 1 1 9 NA"]
    result = run(tabbed(SEG, *rows, *copies))
    assert result.table["fcna"].dropna().to_dict() == {"ok": 1}
    for sample, cause in {"twice": "overlap", "no": "no segment", "copies": "not log2"}.items():
        assert cause in reasons(result, sample)


def test_gene_calls_agree_with_a_base_by_base_mean(monkeypatch):
    random = np.random.default_rng(1)
    starts = random.integers(1, 950, 200)
    genes = pd.DataFrame({"chromosome": 20, "start": starts, "end": starts + 49, "coding": True})
    genes.index = [f"G{n:03}" for n in range(200)]
    monkeypatch.setattr(copy_number, "gene_positions", lambda _: genes)
    bases, rows = np.full(1001, np.nan), [("1", 1, 240_000_000, 1.37)]
    spans = np.sort(random.choice(1000, 24, replace=False) + 1).reshape(-1, 2)
    for (start, end), ratio in zip(spans, [-1, 0.5, -0.25, 1, -0.5, 0.25] * 2, strict=True):
        bases[start : end + 1] = ratio
        rows.append(("21", start, end, ratio))
    means = pd.Series([pd.Series(bases[start : start + 50]).mean() for start in starts])
    expected = (np.sign(means) * (means.abs() >= 0.5)).to_numpy()
    segments = pd.DataFrame(rows, columns=["chrom", "start", "end", "seg.mean"])
    calls = unbrake.genomics(segments=segments, build="hg19").gene_copy_number().table
    np.testing.assert_array_equal(calls.iloc[0], expected)
    assert len(pd.unique(expected)) == 4


@pytest.mark.parametrize("build", ["GRCh37", "GRCh38"])
def test_the_embedded_positions_agree_with_ensembl(real_data, build):
    genes = gene_positions(build)
    for locus, span in copy_number.HLA_SPANS[build].items():
        assert tuple(genes.loc[f"HLA-{locus}", ["start", "end"]]) == span
    reach = genes.groupby("chromosome")["end"].max() / np.array(LENGTHS[build])
    assert reach[:23].between(0.99, 1).all()


def test_grch38s_lengths_agree_with_a_vcfs_header(mirrored):
    text = gzip.decompress(mirrored("annotated.expression.vcf.gz").read_bytes()).decode()
    stated = dict(re.findall(r"##contig=<ID=chr(\w+),length=(\d+)", text))
    assert tuple(int(stated[name]) for name in CHROMOSOMES) == LENGTHS["GRCh38"]


def test_the_example_segments(mirrored):
    path = mirrored("HCC2218_facets_cncf.tsv")
    result, rows = unbrake.genomics(segments=path, build="hg19"), pd.read_csv(path, sep="\t")
    fcna = np.average(rows["cnlr.median.clust"].abs() >= 0.2, weights=rows["end"] - rows["start"])
    assert result.table.loc["HCC2218", ["fcna", "hla_loh"]].tolist() == pytest.approx([fcna, 0])
    assert result.gene_copy_number("HER2").table["ERBB2"].item() == 1  # the line's known amplicon
    table = unbrake.genomics(segments=mirrored("TCGA.AB.3009.hg19.seg.txt"), build="hg19").table
    assert 0 < table.loc["TCGA-AB-3009", "fcna"] < 0.05


def test_fcna_follows_thorssons_fraction_altered(mirrored):
    segments = read_r_object(mirrored("SKCM.CNV.rda"))
    records = read_segments(segments, build="hg19")
    fcna = copy_number.copy_number_features(records).table["fcna"]
    normal = fcna.index.str[13] == "1"
    assert fcna[normal].median() < 0.01
    published = read_r_object(mirrored("immune_landscape_measure.rda")).rename(columns=str)
    theirs = published.set_index("TCGA Participant Barcode")["Fraction Altered"].astype(object)
    theirs = pd.to_numeric(theirs, errors="coerce").dropna()
    # Thorsson et al. call a segment altered from 0.1, and RF16 from 0.2.
    for threshold, least in ((0.2, 0.6), (0.1, 0.999)):
        fcna = copy_number.copy_number_features(records, threshold).table["fcna"]
        ours = fcna[~normal].groupby(lambda barcode: barcode[:12]).mean()
        both = pd.concat([ours, theirs], axis=1).dropna()
        spearman, medians = both.corr("spearman").iloc[0, 1], both.median().round(3).tolist()
        gap = both.diff(axis=1).abs().max().max()
        print(f"{threshold=}: n={len(both)}, {spearman=:.3f}, {medians=}, {gap=:.4f}")
        assert len(both) == 367
        assert spearman > least
