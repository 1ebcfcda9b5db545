"""What all variants and folds of MIAS share, and the fit of each."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from unbrake.cohort import Cohort
from unbrake.cohort.genes import universe
from unbrake.cohort.patients import labelled_samples
from unbrake.errors import InputError, count
from unbrake.models import Model, catalogue
from unbrake.models.registry import find_model
from unbrake.models.steps import Enrichment
from unbrake.network import immune
from unbrake.network.association import associate
from unbrake.network.tumours import choose_tumours
from unbrake.notes import Note
from unbrake.training.mias import with_impres
from unbrake.training.mias.options import ABLATIONS, Options
from unbrake.training.patients import TrainingSet
from unbrake.training.plan import Plan


@dataclass(frozen=True, eq=False)
class Recipe:
    """What a fit needs. `measured` and `table` hold nothing that one patient knows of another."""

    plan: Plan
    options: Options
    used: TrainingSet
    measured: immune.Measured
    walk: pd.Series  # each gene's score, where a signature is derived
    given: Model | None
    _rankings: dict[tuple[str, ...], pd.DataFrame] = field(default_factory=dict)

    def ranked(self, samples: pd.Index) -> pd.DataFrame:
        """The paper's equation 8, over the genes that have both ranks. The variants share it."""
        if (key := tuple(samples)) not in self._rankings:
            self._rankings[key] = self._rank(samples)
        return self._rankings[key]

    def _rank(self, samples: pd.Index) -> pd.DataFrame:
        own = self.measured.subset(samples)
        table = immune.correlate(own, quantile_normalise=self.options.quantile_normalise)
        table["network_rank"] = self.walk[table.index].astype(np.float32).rank(ascending=False)
        table["immune_rank"] = table["r"].rank(ascending=False)
        table["rank_product"] = np.sqrt(table["network_rank"] * table["immune_rank"])
        return table.sort_values(["rank_product", "immune_rank"])

    def genes(self, ranked: pd.DataFrame, ablation: str) -> pd.Index:
        size = self.options.size
        if ablation == "network-only":
            ranked = ranked.sort_values(["network_rank", "gene"])
        elif ablation == "immune-only":
            ranked = ranked[ranked["r"] > 0].sort_values("immune_rank", kind="stable")
        elif ablation == "random":
            # Drawn from the whole network, so that every fold has nearly the same genes.
            order = pd.Index(np.random.default_rng(self.plan.seed).permutation(self.walk.index))
            ranked = ranked.loc[order[order.isin(ranked.index)]]
        else:
            ranked = ranked[ranked["r"] > 0]
        if len(ranked) < size:
            raise InputError(
                f"A signature of {size} genes cannot be chosen from the {len(ranked):,} that are "
                "in the network, coding and go with the immune score. Lower --size."
            )
        return ranked.index[:size]

    def signature(self, samples: pd.Index, ablation: str, name: str) -> Model:
        genes, published = self.genes(self.ranked(samples), ablation), catalogue()["mias"]
        return Model(
            name=name,
            title="MHC-I association immunoscore" + f" ({ablation})" * (ablation != "signature"),
            formula=f"ssGSEA of {len(genes)} genes, chosen {ABLATIONS[ablation]}.",
            citation=f"Trained by the method of {published.citation}",
            doi=published.doi,
            direction="response",
            scale=published.scale,
            applies=self.used.applies(
                timepoints=None, assays=published.applies.assays, endpoint=None
            ),
            caveats=("Its genes were chosen from expression alone, without ICB outcomes.",),
            steps=(Enrichment(name="score", sets={"signature": tuple(genes)}),),
            outputs={"score": "score"},
        )

    def fit(self, variant: str, name: str, cohort: Cohort) -> Model:
        """A variant's model, from the patients of `cohort` alone."""
        table = self.used.table[self.used.table.index.isin(cohort.samples.index)]
        if variant in ABLATIONS:
            return self.signature(table.index, variant, name)
        signature = self.given or self.signature(table.index, "signature", "signature")
        if variant == "rank-product":
            return with_impres.rank_product(name, signature, cohort.subset(table.index))
        return with_impres.support_vectors(name, signature, cohort, self.used._replace(table=table))


def prepare(cohort: Cohort, plan: Plan, options: Options) -> Recipe:
    given = None if options.signature is None else find_model(options.signature)
    tumours = choose_tumours(cohort, plan.timepoint)
    walk, notes = pd.Series(dtype=float), list(tumours.log)
    if given is None:
        association = associate(options.network, options.seeds, options.restart)
        walk = association.table["score"][association.table.index.isin(universe())]
        notes += association.log
    measured, dropped = immune.measure(tumours, walk.index)
    samples = measured.immune.index
    if given is None and len(samples) < immune.FEWEST_TUMOURS:
        raise InputError(f"Too few patients: {immune.too_few(len(samples))}.")
    if (types := tumours.types[samples].nunique()) > 1:
        message = f"genes are correlated within each of {count(types, 'cancer type')}, and pooled"
        notes.append(Note("assumed", immune.SUBJECT, message))
    table, endpoint, label_notes = labelled_samples(cohort, plan.endpoint)
    log = (*notes, *dropped, *label_notes)
    used = TrainingSet(cohort.subset(samples), table.loc[samples], endpoint, tumours.timepoint, log)
    return Recipe(plan, options, used, measured, walk, given)
