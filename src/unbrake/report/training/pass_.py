"""The report of a pathway signature."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from unbrake.errors import count
from unbrake.report import plots, selection
from unbrake.report.findings import OUTCOME_NAMES
from unbrake.report.page import Block, Figure, Section, Table
from unbrake.report.style import BLUE, GREY, INK, ORANGE, short
from unbrake.report.training.parts import WIDE, Tables, curves_by, legend_above, name_rows, titled
from unbrake.stats.roc import Curve
from unbrake.stats.survival import KaplanMeier
from unbrake.training.conclusion import Training

_NAME_LENGTH = 52
_TESTS = {"deseq2": "DESeq2's Wald test", "moderated_t": "a moderated t-test"}
_GROUPS = ((0, "no response", GREY), (1, "response", BLUE))


def _plain(name: str) -> str:
    return name.removeprefix("REACTOME_").replace("_", " ")


def _named(table: pd.DataFrame, columns: Mapping[str, str]) -> pd.DataFrame:
    return titled(table.rename(index=_plain), "Pathway", columns)


def _labels(names: pd.Index) -> list[str]:
    return [short(_plain(name), _NAME_LENGTH) for name in names]


def _genes(tables: Tables, facts: pd.Series) -> Iterator[Block]:
    genes, cases, others = tables["genes"], facts["cases"], facts["references"]
    if facts["contrast"] == "response":
        compared, label = f"{cases} responders with {others} non-responders", "in responders"
    else:
        compared = f"{cases} responders after treatment began with {others} before it"
        label = "on treatment"
    yield (
        f"{count(genes['p'].count(), 'gene')} were tested by {_TESTS[facts['test']]}, comparing "
        f"{compared}{', within each patient' if facts['paired'] else ''}. The statistic of the "
        f"{genes['q'].count():,} that have an adjusted p-value ranks them."
    )
    columns = {"effect": genes["log2_fold_change"], "p": genes["p"], "marked": genes["marked"]}
    draw = partial(selection.volcano, **columns, label=f"log2 fold change {label}")
    caption = "Coloured genes change more than twofold, with an unadjusted p below 0.05."
    yield Figure(draw, caption, WIDE, 4.6, "volcano")


def _enrichment_bars(axis: Axes, pathways: pd.DataFrame) -> None:
    kept = pathways["coefficient"].to_numpy() != 0
    for side, label, colour in ((kept, "in the model", BLUE), (~kept, "not kept", GREY)):
        if side.any():
            own = pathways[side]
            bars = axis.barh(np.flatnonzero(side), own["nes"], color=colour, label=label)
            texts = (
                f"q {q:.2g}, {count(n, 'gene')}"
                for q, n in zip(own["q"], own["genes"], strict=True)
            )
            axis.bar_label(bars, list(texts), padding=3, fontsize=8)
    name_rows(axis, _labels(pathways.index), fontsize=8)
    axis.set(xlim=(0, 1.35 * pathways["nes"].max()), xlabel="Normalised enrichment score")
    legend_above(axis)


def _heat_map(axis: Axes, z: pd.DataFrame, samples: pd.DataFrame) -> None:
    ordered = samples.sort_values(["response", "score"])
    plots.heat_map(axis, z.loc[ordered.index].T, "ssGSEA score, in SD", (-2.5, 2.5))
    axis.set_yticks(range(z.shape[1]), _labels(z.columns), fontsize=8)
    split = int((ordered["response"] == 0).sum())
    axis.axvline(split - 0.5, color=INK, linewidth=1.5)
    middles = [(split - 1) / 2, (split + len(ordered) - 1) / 2]
    axis.set_xticks(middles, [label for _, label, _ in _GROUPS], rotation=0, fontsize=9)


def _pathways(tables: Tables, facts: pd.Series) -> Iterator[Block]:
    every, pathways = tables["enrichment"], tables["pathways"]
    raised = every[(every["es"] > 0) & (every["q"] < facts["fdr"])]
    shared = raised.get("also_in_non_responders")
    less = "" if shared is None else f", less {shared.sum():,} that rise in non-responders too"
    yield (
        f"The candidates are the best {len(pathways)} of the {count(len(raised), 'gene set')} "
        f"raised at an FDR below {facts['fdr']:g}{less}; {len(every):,} were tested. GSEA treats "
        "genes as independent, so it finds pathways under shuffled outcomes too: only the "
        "cross-validated figure says whether these predict."
    )
    height = plots.rows_height(len(pathways))
    caption = "The candidates, with their FDR and the coding genes of their leading edges."
    yield Figure(partial(_enrichment_bars, pathways=pathways), caption, WIDE, height, "enrichment")
    columns = {"size": "Size", "genes": "Edge", "nes": "NES", "q": "q", "auc": "Training AUC"}
    columns |= {"welch_q": "Welch q", "coefficient": "Weight"}
    caption = "The same patients chose the genes, which flatters each AUC and Welch q."
    yield Table(_named(pathways, columns), caption)
    draw = partial(_heat_map, z=tables["pathway_z_scores"], samples=tables["scores"])
    caption = "A column for each training sample, in the order of the model's score."
    yield Figure(draw, caption, WIDE, height + 0.4, "pathway_heat_map")
    yield Table(_named(pathways, {"leading_edge": "Genes"}), "The leading edges", folded=True)


def _regression(tables: Tables, facts: pd.Series) -> Iterator[Block]:
    penalty, path = facts["penalty"], tables["coefficient_path"]
    yield (
        f"The elastic net has α {facts['alpha']:g} and λ {penalty:.4g}. Its intercept is "
        f"{facts['intercept']:.4f}, beside the training offset of {facts['offset']:.4f}."
    )
    # The nearly unpenalised end would flatten the part that matters.
    shown = path[path.index >= min(penalty, path.index.max()) / 10].rename(columns=_plain)
    draw = partial(selection.coefficient_path, path=shown, chosen=penalty, name_length=_NAME_LENGTH)
    caption = "Each pathway's weight. The dotted line is the chosen penalty."
    yield Figure(draw, caption, WIDE, name="coefficient_path")
    draw = partial(selection.tuning_curve, curve=tables["tuning"], chosen=penalty, label="AUC")
    caption = (
        "The AUC that tunes the penalty, with its standard error. Its folds share the pathways, "
        "so it is no measure of the model."
    )
    yield Figure(draw, caption, WIDE, 2.6, "tuning")


def _scores(axis: Axes, samples: pd.DataFrame, cutoff: float) -> None:
    for response, _, colour in _GROUPS:
        own = samples["score"][samples["response"] == response]
        lines = {"medianprops": {"color": INK}, "showfliers": False}
        axis.boxplot(own, positions=[response], widths=0.55, **lines)  # type: ignore[arg-type]
        axis.plot(response + np.linspace(-0.2, 0.2, len(own)), own, ".", color=colour)
    axis.axhline(cutoff, color=ORANGE, linestyle=":")
    axis.set_xticks([0, 1], [label for _, label, _ in _GROUPS])
    axis.set_ylabel("Score")


def _training_patients(tables: Tables, facts: pd.Series) -> Iterator[Block]:
    yield (
        "These figures are from the patients that the model was fitted to, and flatter it. "
        f"Youden's cut-off is {facts['cutoff']:.4f}, with sensitivity {facts['sensitivity']:.2f}, "
        f"specificity {facts['specificity']:.2f}, accuracy {facts['accuracy']:.2f} and Matthews "
        f"correlation {facts['mcc']:.2f}."
    )
    curves = {"training": Curve(*tables["roc"].reset_index().to_numpy().T)}
    yield Figure(partial(plots.roc_curves, curves=curves), "The ROC curve.", name="roc")
    draw = partial(_scores, samples=tables["scores"], cutoff=facts["cutoff"])
    yield Figure(draw, "Each patient's score, and the cut-off.", name="scores")
    for kind, points in tables["survival"].groupby(level=0) if "survival" in tables else ():
        sides = curves_by(points, "group", KaplanMeier)
        draw = partial(plots.survival_curves, curves=sides, label=OUTCOME_NAMES[kind].capitalize())
        yield Figure(draw, f"By the cut-off; log-rank p {points['p'].iloc[0]:.2g}.", name=kind)


def _liver_points(axis: Axes, samples: pd.DataFrame) -> None:
    for response, label, colour in _GROUPS:
        own = samples[samples["response"] == response]
        axis.plot(own["liver_signal"], own["score"], "o", color=colour, markersize=4, label=label)
    axis.set(xlabel="Liver genes, median log2(TPM + 1)", ylabel="Score")
    legend_above(axis)


def _liver(tables: Tables) -> Iterator[Block]:
    samples = tables["scores"]
    if samples["liver_signal"].isna().all():
        yield "This check needs RNA-seq that measures the liver genes."
        return
    flagged, rest = samples[samples["liver"]], samples[~samples["liver"]]
    if flagged.empty:
        yield "No training sample has a strong liver signal."
        return
    yield (
        "A biopsy of the liver raises the complement, bile acid and lipoprotein pathways, whatever "
        f"the tumour does. The signal is strong in {count(len(flagged), 'sample')}, with "
        f"{count(flagged['response'].sum(), 'responder')}; the other {len(rest):,} have "
        f"{rest['response'].sum():,}. To see what remains, train again with --without-liver."
    )
    caption = "The score against the liver signal."
    yield Figure(partial(_liver_points, samples=samples), caption, WIDE, 3.2, "liver")
    columns = {"correlation": "Correlation with the signal", "auc": "Training AUC"}
    columns |= {"auc_without": "Without those samples"}
    yield Table(_named(tables["liver"], columns), "The model and each candidate.")


def sections(training: Training) -> list[Section]:
    tables, facts = training.tables, training.tables["summary"]["value"]
    return [
        Section("Genes", list(_genes(tables, facts))),
        Section("Pathways", list(_pathways(tables, facts))),
        Section("The regression", list(_regression(tables, facts))),
        Section("The training patients", list(_training_patients(tables, facts))),
        Section("Liver tissue", list(_liver(tables))),
    ]
