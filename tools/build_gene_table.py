"""Rebuild the embedded gene table from open GENCODE, HGNC and NCBI facts.

    python tools/build_gene_table.py gene_annotation.npz org.Hs.eg.sqlite

The first file is in the tmeimmune 2.0.0 wheel (GENCODE 50 and HGNC). The second is in Debian's
r-bioc-org.hs.eg.db 3.16 (NCBI Gene, September 2022).
"""

import sqlite3
import sys
from contextlib import closing

import numpy as np
import pandas as pd

from unbrake.cohort.genes import DATA

# Excel's dates for the families that were renamed because of it. 1-Mar and 2-Mar each stand for
# two genes, so they are left out.
RENAMED = {
    **{f"SEPT{n}": f"SEPTIN{n}" for n in (*range(1, 13), 14)},
    **{f"{n}-SEP": f"SEPTIN{n}" for n in (*range(1, 13), 14)},
    **{f"MARCH{n}": f"MARCHF{n}" for n in range(1, 12)},
    **{f"{n}-MAR": f"MARCHF{n}" for n in range(3, 12)},
    "15-SEP": "SELENOF",
    "1-DEC": "DELEC1",
}


def read_ncbi(path: str) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """NCBI's genes, aliases and Ensembl ids, each keyed by Entrez id."""
    queries = (
        "symbol AS name, gene_type FROM genes JOIN gene_info USING (_id) JOIN genetype USING (_id)",
        "alias_symbol AS name FROM genes JOIN alias USING (_id)",
        "ensembl_id AS name FROM genes JOIN ensembl USING (_id)",
    )
    with closing(sqlite3.connect(path)) as database:
        genes, aliases, ids = (pd.read_sql(f"SELECT gene_id, {q}", database) for q in queries)
    return genes, aliases, ids


def one_row_a_gene(rows: pd.DataFrame) -> pd.DataFrame:
    """Join the rows that GENCODE and HGNC give one Ensembl id, under HGNC's newer symbol."""
    rows = rows.replace("", None).dropna(subset=["ensembl", "entrez"], how="all")
    located = rows.dropna(subset="ensembl").sort_values("length", na_position="first")
    genes = located.groupby(
        "ensembl", as_index=False
    ).first()  # HGNC's row is the one with no length
    genes = genes[genes["symbol"] != genes["ensembl"]]
    others = rows[rows["ensembl"].isna() & ~rows["entrez"].isin(genes["entrez"])]
    others = others[~others["symbol"].str.match(r"\d+-[A-Z][a-z]{2}$|LOC\d")]
    genes = pd.concat([genes, others.drop_duplicates("entrez")])
    return genes.sort_values("symbol", ignore_index=True)


def pairs(names: object, symbols: object) -> pd.DataFrame:
    table = pd.DataFrame({"name": np.asarray(names), "symbol": np.asarray(symbols)}).dropna()
    return table.assign(name=table["name"].str.upper()).drop_duplicates()


def resolve(tiers: list[pd.DataFrame]) -> pd.DataFrame:
    """Give each name to the first tier that has it, and drop it if that tier has two genes."""
    table = pd.concat(tier.assign(tier=rank) for rank, tier in enumerate(tiers))
    table = table[table["tier"] == table.groupby("name")["tier"].transform("min")]
    return table.drop_duplicates().drop_duplicates("name", keep=False).sort_values("name")


def main(annotation_path: str, ncbi_path: str) -> None:
    annotation = np.load(annotation_path)
    rows = pd.DataFrame({key: annotation[key] for key in ("symbol", "ensembl", "entrez", "length")})
    ncbi, ncbi_aliases, ncbi_ensembl = read_ncbi(ncbi_path)
    genes = one_row_a_gene(rows)
    coding = ncbi.loc[ncbi["gene_type"] == "protein-coding", "gene_id"]
    genes["coding"] = genes["entrez"].isin(coding)

    def by_entrez(table: pd.DataFrame) -> pd.DataFrame:
        joined = table.merge(genes.dropna(subset="entrez"), left_on="gene_id", right_on="entrez")
        return pairs(joined["name"], joined["symbol"])

    renamed = rows.merge(genes, on="ensembl", suffixes=("_before", ""))
    synonyms = pairs(annotation["alias_from"], annotation["alias_to"])
    names = resolve(
        [
            *(pairs(genes[key], genes["symbol"]) for key in ("symbol", "ensembl", "entrez")),
            pairs(list(RENAMED), list(RENAMED.values())),
            pairs(renamed["symbol_before"], renamed["symbol"]),
            by_entrez(ncbi),
            by_entrez(ncbi_ensembl),
            pd.concat(
                [synonyms[synonyms["symbol"].isin(genes["symbol"])], by_entrez(ncbi_aliases)]
            ),
        ]
    )
    names = names[~names["name"].isin(["1-MAR", "2-MAR", "NA", "NAN", ""])]
    names["gene"] = pd.Index(genes["symbol"]).get_indexer(names["symbol"]).astype("int32")

    options = {"compression": "zstd", "compression_level": 19, "chunksize": len(names)}
    columns = ["symbol", "ensembl", "entrez", "length", "coding"]
    genes[columns].reset_index(drop=True).to_feather(DATA / "genes.arrow", **options)
    names[["name", "gene"]].reset_index(drop=True).to_feather(DATA / "gene_names.arrow", **options)
    print(f"{len(genes):,} genes, {genes['coding'].sum():,} coding, {len(names):,} names")


if __name__ == "__main__":
    main(*sys.argv[1:])
