"""Rebuild the universes of genes.

    python tools/build_universes.py

Stored models name a universe, so a released one never changes: a new list gets a new name.
"""

from collections import Counter

import pandas as pd
import rdata

from unbrake.cohort.genes import DATA, current_symbols, gene_table
from unbrake.datasets.download import fetch_file
from unbrake.datasets.registry import DATASETS, GENOME_WIDE

MEASURED_IN = 9


def coding() -> list[str]:
    """Coding genes of known length that most of the public cohorts measure."""
    cohorts: Counter[str | None] = Counter()
    for name in GENOME_WIDE:
        dataset = DATASETS[name]
        cohorts.update(
            set(current_symbols(dataset.load(*map(fetch_file, dataset.files)).expression.index))
        )
    genes = gene_table().dropna().query("coding")
    # Mitochondrial genes vary with the protocol, and would dominate a sample's total.
    return [g for g in genes.index if cohorts[g] >= MEASURED_IN and not g.startswith("MT-")]


def estimate_common_genes() -> pd.Index:
    """ESTIMATE's common genes (Yoshihara et al. 2013), under their current symbols."""
    genes = rdata.read_rds(fetch_file("estimate_genes.rds"))["common_genes"]
    by_symbol, by_id = (pd.Series(current_symbols(genes[c])) for c in ("GeneSymbol", "EntrezID"))
    return pd.Index(by_symbol.fillna(by_id).dropna().unique())


def estimate() -> list[str]:
    symbols = estimate_common_genes()
    # A non-coding gene would make the score depend on whether a file has such rows.
    return sorted(symbols[gene_table()["coding"][symbols].to_numpy()])


if __name__ == "__main__":
    for name, symbols in {"coding-1": coding(), "estimate": estimate()}.items():
        (DATA / f"universe-{name}.txt").write_text("\n".join(symbols) + "\n", encoding="utf-8")
        print(f"{name}: {len(symbols):,} genes")
