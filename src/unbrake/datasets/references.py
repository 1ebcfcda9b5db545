"""Reference tables for genomic features. They are downloaded on demand and never shipped."""

from functools import cache, partial

import numpy as np
import pandas as pd

from unbrake.arrays import Floats
from unbrake.cohort.genes import current_symbols
from unbrake.datasets.cache import cached_table
from unbrake.datasets.download import fetch_file, pinned
from unbrake.readers.genomic.genome import CHROMOSOMES, Build
from unbrake.readers.r_data import read_r_object

_GENE_COLUMNS = ["ensgene", "symbol", "chr", "start", "end", "biotype"]


@cache
def hla_proteins() -> dict[str, bytes]:
    """The aligned residues of exons 2 and 3, by two-field allele, from IPD-IMGT/HLA."""
    entries = (entry.split() for entry in fetch_file("ABC_prot.fa").read_bytes().split(b">")[1:])
    return {name.decode(): b"".join(lines) for name, *lines in entries}


@cache
def grantham_distances() -> Floats:
    """Grantham's (1974) distances, indexed by the ASCII codes of two amino acids."""
    table = pd.read_csv(fetch_file("grantham_matrix.txt"), sep="\t", index_col=0)
    distances = np.full((128, 128), np.nan)
    distances[np.ix_([*map(ord, table.index)], [*map(ord, table.columns)])] = table.to_numpy()
    return distances


def _ensembl_genes(name: str) -> pd.DataFrame:
    genes = read_r_object(fetch_file(name)).rename(columns=str)[_GENE_COLUMNS]
    return genes.reset_index(drop=True).fillna({"symbol": ""})


@cache
def gene_positions(build: Build) -> pd.DataFrame:
    """By current symbol: `chromosome` (a position in `CHROMOSOMES`), `start`, `end`, `coding`."""
    name = f"{build.lower()}.rda"
    genes = cached_table("ensembl", pinned()[name], partial(_ensembl_genes, name))
    genes = genes[genes["chr"].isin(CHROMOSOMES)]  # not the alternative haplotypes
    by_id, by_name = current_symbols(genes["ensgene"]), current_symbols(genes["symbol"])
    table = pd.DataFrame(
        {
            "chromosome": pd.Index(CHROMOSOMES).get_indexer(genes["chr"]),
            "start": genes["start"].to_numpy(int),
            "end": genes["end"].to_numpy(int),
            "coding": (genes["biotype"] == "protein_coding").to_numpy(bool),
            "agreed": [first == second for first, second in zip(by_id, by_name, strict=True)],
            "by_id": [symbol is not None for symbol in by_id],
        },
        pd.Index([first or second for first, second in zip(by_id, by_name, strict=True)], object),
    )
    table = table[table.index.notna()]
    table = table.sort_values(["coding", "agreed", "by_id"], ascending=False, kind="stable")
    return table[~table.index.duplicated()].drop(columns=["agreed", "by_id"])
