"""Rebuild the PASS models from their authors' files, and refit what the catalogue has frozen.

    python tools/freeze_catalogue.py

The other catalogue files are their own source: only their frozen steps, and ESTIMATE's intercepts,
are refitted. No outcome enters either.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from build_universes import estimate_common_genes
from scipy import sparse

from unbrake import datasets, ssgsea
from unbrake.cohort import Cohort
from unbrake.cohort.genes import current_symbols, gene_table, universe
from unbrake.datasets.download import fetch_file
from unbrake.datasets.registry import GENOME_WIDE
from unbrake.models import Model, catalogue
from unbrake.models.format import Applies, Cutoff
from unbrake.models.registry import FOLDER
from unbrake.models.scoring import freeze
from unbrake.readers import read
from unbrake.readers.r_data import read_r_object
from unbrake.training.pass_.pipeline import pass_steps


class Variant(NamedTuple):
    """`pathways`, `fit` and `scores` are what the authors' three kinds of file call it."""

    title: str
    timepoint: str
    pathways: str
    fit: str
    scores: str
    tau: float
    cutoff: float | None = None
    caveats: tuple[str, ...] = ()


_SENSITIVE = (
    "Its large weights of both signs make it sensitive to how genes were quantified: on riaz it "
    "lies 0.14 above the authors' saved scores, and correlates with them at 0.95."
)
PASS = {
    "pass_pre": Variant("PASS-PRE", "pre", "PASS_PRE", "PASS_PRE", "PASS_PRE", 3 / 5, 0.3834),
    "pass_on": Variant("PASS-ON", "on", "PASS_ON", "PASS_ON", "PASS_ON", 2 / 3, 0.4247),
    "timeanls_pre": Variant(
        "TimeANLS-PRE", "pre", "TimeANLS_Sig", "TA_PRE", "TA_PRE", 2 / 3, caveats=(_SENSITIVE,)
    ),
    "timeanls_on": Variant("TimeANLS-ON", "on", "TimeANLS_Sig", "TimeANLS_ON", "TA_ON", 2 / 3),
}


def authors_file(name: str) -> Any:
    return read_r_object(fetch_file(name), constructor_dict={})


def coefficients(variant: Variant) -> tuple[pd.Series, float]:
    """glmnet's weights and intercept at the 1-SE rule, with the training offset added."""
    search = authors_file(f"{variant.fit}_Model_Fit.Rdata")
    path, beta = search["glmnet.fit"], search["glmnet.fit"]["beta"]
    chosen = int(np.argmin(np.abs(path["lambda"] - search["lambda.1se"])))
    weights = sparse.csc_array((beta.x, beta.i, beta.p), beta.Dim).toarray()[:, chosen]
    labels = pd.read_csv(fetch_file(f"Riaz_{variant.scores}_SigScore.csv"))["Resp_NoResp"]
    share = (labels == "Response").mean()
    offset = math.log((1 - variant.tau) / variant.tau * share / (1 - share))
    return pd.Series(weights, beta.Dimnames[0]), float(path["a0"][chosen]) + offset


def pass_model(name: str, variant: Variant, riaz: Cohort) -> Model:
    weights, intercept = coefficients(variant)
    table = authors_file("Pathway_Singatures.Rdata")[variant.pathways]
    edges = dict(zip(table["pathway"], table["leadingEdge"], strict=True))
    sets = {
        str(pathway): tuple(
            g for g in dict.fromkeys(current_symbols(edges[pathway])) if g in universe()
        )
        for pathway in weights.index
    }
    cutoff = variant.cutoff and Cutoff(value=variant.cutoff, assay="rnaseq", source="the paper")
    model = Model(
        name=name,
        title=f"{variant.title} pathway signature",
        formula=f"Logistic regression on the ssGSEA scores of the leading edges of "
        f"{np.count_nonzero(weights)} Reactome pathways.",
        citation="Du et al., Nat Commun 2021",
        doi="10.1038/s41467-021-26299-4",
        direction="response",
        scale="0 to 1, not a probability",
        applies=Applies(
            timepoints=(variant.timepoint,),
            cancer_types=("melanoma",),
            assays=("rnaseq", "microarray"),
            endpoint="benefit",
        ),
        training_cohorts=("riaz",),
        reference=f"the {variant.timepoint}-treatment samples of riaz",
        cutoffs=(cutoff,) if cutoff else (),
        caveats=(
            "The offset is that of the training cohort. The authors recompute it from each test "
            "cohort's outcomes.",
            "Its pathways are rich in liver genes, so the biopsy site can move it.",
            *variant.caveats,
        ),
        steps=pass_steps(sets, weights.tolist(), intercept),
        outputs={"score": "score"},
    )
    return freeze(model, riaz)


def estimate_models() -> list[Model]:
    """ESTIMATE, with an intercept that stands for its common genes that are not coding.

    Our universe leaves them out, so that a score does not depend on whether a file has such rows.
    Most are barely expressed, so every other gene ranks a little lower without them. The intercept
    is the mean loss in the public cohorts that measure them.
    """
    published, ours = estimate_common_genes(), universe("estimate")
    frames = (datasets.load(n).expression.to_frame(published, scale="linear") for n in GENOME_WIDE)
    pooled = pd.concat(frames, ignore_index=True)
    pooled = pooled[pooled[published.difference(ours)].notna().mean(axis=1) >= 0.8]
    models = []
    for name in ("estimate_immune", "estimate_stromal", "estimate_score"):
        enrichment, linear = catalogue()[name].steps
        loss = ssgsea(pooled, enrichment.sets) - ssgsea(pooled[ours], enrichment.sets)
        intercept = float((loss.mean() * linear.weights).round(1).sum())
        steps = (enrichment, linear.model_copy(update={"intercept": round(intercept, 1)}))
        update = {
            "steps": steps,
            "reference": f"{len(pooled)} public tumours that measure ESTIMATE's non-coding genes",
            "caveats": (
                f"It ranks the {len(ours):,} common genes that are coding. An intercept stands "
                "for the others.",
            ),
        }
        models.append(catalogue()[name].model_copy(update=update))
    return models


def public_reference() -> Cohort:
    """The pre-treatment samples with genome-wide expression, of all public cohorts."""
    genes = gene_table().query("coding").index
    frames, counts = {}, {}
    for name in GENOME_WIDE:
        cohort = datasets.load(name)
        wanted = (cohort.timepoint == "pre") & (cohort.assay == "rnaseq")
        kept = cohort.expression.samples[cohort.expression.usable]
        kept = kept[wanted[kept]]
        frames[name] = cohort.subset(kept).expression.to_frame(genes, scale="linear")
        counts[name] = cohort.samples.reindex(kept, columns=["mutations", "neoantigens"])
    pooled = (pd.concat(parts) for parts in (frames, counts))
    return read(*(part.set_axis(part.index.map(" ".join)) for part in pooled), unit="tpm")


def rounded(model: Model) -> Model:
    """Six digits are more than the reference can tell, and keep the files readable."""

    def short(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(short, value))
        return float(f"{value:.6g}") if isinstance(value, float) else value

    steps = [
        step.model_copy(update={field: short(value) for field, value in step})
        if getattr(step, "frozen", False)
        else step
        for step in model.steps
    ]
    return model.model_copy(update={"steps": tuple(steps)})


if __name__ == "__main__":
    riaz, reference = datasets.load("riaz"), public_reference()
    models = [pass_model(name, variant, riaz) for name, variant in PASS.items()]
    models += estimate_models()
    described = f"{len(reference)} pre-treatment tumours of {len(GENOME_WIDE)} public cohorts"
    models += [
        freeze(model, reference).model_copy(update={"reference": described})
        for model in catalogue().values()
        if model.frozen and model.name not in PASS and not model.calibration
    ]
    for model in models:
        rounded(model).save(FOLDER / f"{model.name}.json")
        print(f"{model.name}: frozen on {model.reference}")
