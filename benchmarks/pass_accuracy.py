"""The figures of docs/methods/pass.md. Needs the public data.

python benchmarks/pass_accuracy.py [published|variants|liver|shuffled ...]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from timing import show

import unbrake
from unbrake.datasets.download import fetch_file
from unbrake.readers.r_data import read_r_object
from unbrake.stats.roc import auc
from unbrake.training.conclusion import NothingSurvives
from unbrake.training.pass_.regression import regress

COHORTS = ("Riaz", "Gide", "Lee", "MGH")
# The stem of the authors' files, their list of pathways, and their AUCs.
VARIANTS = {
    "pass_pre": ("PASS_PRE", "PASS_PRE", (0.73, 0.69, 0.45, 0.69)),
    "pass_on": ("PASS_ON", "PASS_ON", (0.83, 0.88, 0.85, 0.89)),
    "timeanls_pre": ("TA_PRE", "TimeANLS_Sig", (0.82, 0.60, 0.49, 0.76)),
    "timeanls_on": ("TimeANLS_ON", "TimeANLS_Sig", (0.81, 0.75, 0.91, 0.82)),
}
SHUFFLES = 6


def saved(cohort, stem):
    """The authors' pathway scores and labels. Lee's on-treatment labels are the lesion's."""
    final = f"{cohort}_{stem.replace('TimeANLS', 'TA')}".replace("MGH_PASS_ON", "MGH_PASS_")
    table = pd.read_csv(fetch_file(f"{final}_SigScore.csv"))
    table = table.set_index("Sample" if "Sample" in table else "Pt_ID")
    scores = pd.read_csv(fetch_file(f"{cohort}_{stem}_ssgsea.csv"), index_col=0).T.loc[table.index]
    return scores, table.get(
        "Resp_NoResp", table.get("Resp_NoResp_ResPROG")
    ).to_numpy() == "Response"


def published(_):
    rows = []
    for name, (stem, _, printed) in VARIANTS.items():
        enrichment, _, linear, _ = unbrake.biomarker(name).steps
        tables = (saved(cohort, stem) for cohort in COHORTS)
        found = [auc(linear.apply(x[list(enrichment.sets)].to_numpy())[:, 0], y) for x, y in tables]
        rows.append(
            [name, *(f"{a:.2f}, {b.value:.3f}" for a, b in zip(printed, found, strict=True))]
        )
    show(["AUC: the paper, reproduced", *COHORTS], rows)
    fit = regress(*saved("Riaz", "PASS_ON"), alpha=0.6, tau=2 / 3, penalty=0.1089895)
    terms = {"intercept": fit.intercept, **fit.weights[fit.weights != 0]}
    show(["PASS-ON", "Reproduced"], [(name, f"{value:.4f}") for name, value in terms.items()])


def derived(riaz, name, **options):
    contrast = "response" if name.startswith("pass") else "time"
    options |= {"endpoint": "benefit", "timepoint": name.split("_")[1], "contrast": contrast}
    return unbrake.derive("pass", riaz, **options)


def figures(training, name):
    """Their pathways among our candidates, the pathways kept, and the two AUCs."""
    theirs = read_r_object(fetch_file("Pathway_Singatures.Rdata"), constructor_dict={})
    weights = training.tables["pathways"]["coefficient"].rename(
        lambda n: n.removeprefix("REACTOME_")
    )
    own, held_out = (result for result in training.model.results if result.measure == "auc")
    return [
        weights.index.isin(theirs[VARIANTS[name][1]]["pathway"]).sum(),
        ", ".join(weights.index[weights != 0]),
        f"{own.value:.2f}",
        f"{held_out.value:.2f} ({held_out.low:.2f} to {held_out.high:.2f})",
        training.validation.table["empty_folds"].iloc[0],
    ]


def variants(riaz, names=VARIANTS, **options):
    rows = []
    for name in names:
        try:
            rows.append([name, *figures(derived(riaz, name, **options), name)])
        except NothingSurvives as reason:
            rows.append([name, "", reason, "", "", ""])
    show(["Variant", "Of their 15", "Kept", "Training", "Cross-validated", "Empty folds"], rows)


def liver(riaz):
    rows = []
    for name in ("pass_pre", "pass_on"):
        tables = derived(riaz, name, folds=0).tables
        samples, flagged = tables["scores"], tables["scores"]["liver"]
        theirs = unbrake.score(riaz, only=name).table[name][samples.index]
        labels = samples["response"].to_numpy() == 1
        rows.append(
            [
                name,
                f"{flagged.sum()} ({labels[flagged].sum()})",
                (tables["liver"]["correlation"].iloc[1:] > 0.5).sum(),
                theirs.corr(samples["liver_signal"]),
                auc(theirs.to_numpy(), labels).value,
                auc(theirs[~flagged].to_numpy(), labels[~flagged]).value,
            ]
        )
    header = ["Liver samples (responders)", "Candidates that follow the signal"]
    show(["Variant", *header, "Published model: r", "Its AUC", "Without them"], rows)
    variants(riaz, ("pass_pre", "pass_on"), without_liver=True)


def shuffled(riaz):
    """On treatment, where the true labels have a signal to lose."""
    on = riaz.subset(riaz.samples.index[(riaz.timepoint == "on") & riaz.samples["benefit"].notna()])
    areas = []
    for seed in range(SHUFFLES):
        labels = np.random.default_rng(seed).permutation(on.samples["benefit"])
        cohort = replace(on, samples=on.samples[["timepoint"]].assign(response=labels))
        try:
            areas.append([result.value for result in unbrake.train("pass", cohort).results])
        except NothingSurvives:
            continue
    means, errors = np.mean(areas, axis=0), np.std(areas, axis=0, ddof=1) / len(areas) ** 0.5
    cells = [f"{mean:.2f} ± {error:.2f}" for mean, error in zip(means, errors, strict=True)]
    show(
        ["Shuffles", "With a model", "Training", "Cross-validated"],
        [[SHUFFLES, len(areas), *cells]],
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (published, variants, liver, shuffled)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen](unbrake.datasets.load("riaz"))
