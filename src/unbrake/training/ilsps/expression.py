"""The features of cancer types, from their tumours' expression."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from unbrake.cohort import Cohort
from unbrake.cohort.cancer_types import cancer_type
from unbrake.cohort.genes import universe
from unbrake.datasets.gene_sets import Source, gene_sets
from unbrake.models import catalogue
from unbrake.models.steps import Enrichment, Step
from unbrake.models.steps.base import LONGEST_NAME
from unbrake.readers.cells import squash
from unbrake.readers.rates import Rates
from unbrake.stats.correlation import correlate
from unbrake.stats.gsea import preranked_gsea
from unbrake.training.ilsps.assembly import (
    MHC_GENES,
    NEOANTIGENS,
    mhc_recipe,
    pathway_recipe,
    shipped_recipes,
)
from unbrake.training.ilsps.process import spread, standardised
from unbrake.training.ilsps.selection import screen
from unbrake.training.measuring import enrichment_table

_SMALLEST_SET = 10
_ENRICHED = 0.01


def types_of(cohort: Cohort, names: pd.Index) -> pd.Series:
    """Each sample's row of the table, from the ids or the column that names the most rows."""
    spelt = {squash(name): name for name in names}
    # Reading a sample table puts its cancer types in our words, where LUAD and LUSC are one.
    words = pd.Series(names, [cancer_type(name) for name in names])
    words = words[words.index.notna() & ~words.index.duplicated(keep=False)]
    spelt = {squash(word): name for word, name in words.items()} | spelt
    columns = {"sample": cohort.samples.index.to_series(), **dict(cohort.samples.items())}
    found = (
        column.map({text: spelt.get(squash(str(text))) for text in column.dropna().unique()})
        .astype(object)
        .rename(name)
        for name, column in columns.items()
        if not pd.api.types.is_numeric_dtype(column)
    )
    return max(found, key=pd.Series.nunique)


def metabolic_sets(source: Source = "kegg_metabolism") -> dict[str, list[str]]:
    """The sets' genes that are ranked, where there are enough."""
    sets = {
        n[:LONGEST_NAME]: [g for g in genes if g in universe()]
        for n, genes in gene_sets(source).items()
    }
    return {name: genes for name, genes in sets.items() if len(genes) >= _SMALLEST_SET}


def set_scores(cohort: Cohort, sets: dict[str, list[str]]) -> pd.DataFrame:
    step = Enrichment(name="sets", sets={name: tuple(genes) for name, genes in sets.items()})
    return enrichment_table(cohort, step)


def ridge(x: pd.DataFrame, y: pd.Series) -> tuple[pd.Series, float]:
    """The weights and intercept, with the penalty on z-scores that leave-one-out prefers."""
    from sklearn.linear_model import RidgeCV

    fit = RidgeCV(np.logspace(-2, 3, 21)).fit(standardised(x), y.to_numpy())
    weights = fit.coef_ / spread(x)
    return weights, float(fit.intercept_ - weights @ x.mean())


class Derived(NamedTuple):
    """`features` has every type, whether or not its outcome was used."""

    features: pd.DataFrame
    recipes: dict[str, tuple[Step, ...]]
    tables: dict[str, pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Tumours:
    """What no outcome enters, measured once for all folds. `genes` has the types' medians."""

    types: pd.Series
    fixed: pd.DataFrame
    mhc: pd.DataFrame
    pathways: pd.DataFrame
    genes: pd.DataFrame
    sets: dict[str, list[str]]

    @classmethod
    def measure(cls, cohort: Cohort, types: pd.Series, source: Source) -> "Tumours":
        mhc_genes, medians, mhc = catalogue()[MHC_GENES].genes, {}, []
        for name, own in types.groupby(types):
            if (expression := cohort.subset(own.index).expression) is not None:
                frame = expression.to_frame(universe().union(mhc_genes), scale="linear")
                medians[name] = frame.median()
                mhc.append(np.log2(frame[mhc_genes] + 1))
        logs, sets = pd.concat(mhc), metabolic_sets(source)
        shipped = shipped_recipes()["cd8_score"]
        (t_cells,) = next(step.gene_sets for step in shipped if isinstance(step, Enrichment))
        scores = set_scores(cohort, {"cd8_score/": list(t_cells), **sets})
        counts = np.log10(cohort.column("neoantigens") + 1)
        fixed = {
            NEOANTIGENS: cohort.column(NEOANTIGENS).fillna(counts),
            "cd8_score": scores.pop("cd8_score/"),
        }
        logs = logs.loc[:, logs.notna().mean() >= 0.9]
        return cls(types, pd.DataFrame(fixed), logs, scores, pd.DataFrame(medians).T, sets)

    def _medians(self, values: pd.DataFrame) -> pd.DataFrame:
        return values.groupby(self.types).median()

    def _choose_pathways(self, rates: Rates, seed: int) -> pd.DataFrame:
        """Those that pass the screen, and are enriched among the genes that rise with survival."""
        names = rates.outcome.index
        table = screen(self._medians(self.pathways).reindex(names), rates).rename_axis("pathway")
        table = table.assign(nes=np.nan, enrichment_q=np.nan)
        if table["predictive"].any():
            ranking = correlate(self.genes.reindex(names), rates.outcome, ranks=True)["r"]
            found = preranked_gsea(ranking, self.sets, min_size=1, max_size=10_000, seed=seed)
            table = table.assign(nes=found["nes"], enrichment_q=found["q"])
        enriched = (table["nes"] > 0) & (table["enrichment_q"] < _ENRICHED)
        return table.assign(chosen=table["predictive"] & (table["rho"] > 0) & enriched)

    def derive(self, rates: Rates, seed: int) -> Derived:
        """Fit the MHC score and choose the metabolic pathways on the types of `rates`."""
        values, recipes, tables = self.fixed.copy(), {}, {}
        x = self._medians(self.mhc).reindex(rates.outcome.index).dropna()
        if x.shape[1] and len(x) > 2:
            weights, intercept = ridge(x, rates.outcome[x.index])
            values["mhc_score"] = self.mhc @ weights + intercept
            recipes["mhc_score"] = mhc_recipe(weights, intercept, x)
            tables["mhc_weights"] = weights.rename_axis("gene").to_frame("weight")
        if self.pathways.notna().any(axis=None):
            tables["pathways"] = table = self._choose_pathways(rates, seed)
            if sets := {name: self.sets[name] for name in table.index[table["chosen"]]}:
                values["metabolism_score"] = self.pathways[list(sets)].sum(axis=1, skipna=False)
                recipes["metabolism_score"] = pathway_recipe("metabolism_score", sets)
        return Derived(self._medians(values).dropna(axis=1, how="all"), recipes, tables)
