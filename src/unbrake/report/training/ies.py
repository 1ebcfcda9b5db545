"""The sections of an IES training report."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from unbrake.errors import count, listing
from unbrake.report import plots, selection
from unbrake.report.evidence import forest_rows, readable
from unbrake.report.findings import OUTCOME_NAMES
from unbrake.report.page import Block, Figure, Section, Table
from unbrake.report.style import BLUE, GREY, ORANGE, short
from unbrake.report.training.parts import WIDE, Tables, curves_by, legend_above, name_rows, titled
from unbrake.stats.roc import Curve
from unbrake.stats.survival import KaplanMeier
from unbrake.training.conclusion import Training

_MOST_ROWS = 30
_MOST_SETS = 10
_MOST_GENES = 200
_STEPS = {
    "candidates": "Candidates",
    "screen": "Univariate Cox screen",
    "elastic_net": "Elastic net",
    "bootstraps": "Kept often enough in the bootstraps",
    "adjustment": "Significant beside the clinical covariates",
    "elimination": "Backward elimination",
}
_LISTS = {"changed": "the genes that differ", "signature": "the signature's genes"}
_COLLECTIONS = {"go_bp": "GO biological processes", "kegg": "KEGG pathways"}


def _reasons(training: Training, **titles: str) -> Iterator[Block]:
    for note in training.log:
        if note.kind == "not_computed" and note.subject in titles:
            yield f"{titles[note.subject]}: {note.message.rstrip('.')}."


def _frequency_bars(axis: Axes, candidates: pd.DataFrame) -> None:
    place = np.arange(len(candidates))
    for final, colour, label in ((True, BLUE, "in the signature"), (False, GREY, "not in it")):
        own = (candidates["in_signature"] == final).to_numpy()
        if own.any():
            axis.barh(place[own], candidates["frequency"][own], 0.7, color=colour, label=label)
    name_rows(axis, list(map(short, candidates.index)), fontsize=8)
    axis.set(xlim=(0, 1), xlabel="Bootstraps that keep the gene")
    axis.xaxis.set_major_formatter(PercentFormatter(1))
    legend_above(axis)


def _quartiles(axis: Axes, table: pd.DataFrame, label: str) -> None:
    place = np.arange(len(table))
    for group, colour, marker, shift in (("low", BLUE, "o", -0.16), ("high", ORANGE, "s", 0.16)):
        middle, first, third = (table[f"{group}_risk_{part}"] for part in ("median", "q1", "q3"))
        axis.hlines(place + shift, first, third, color=colour)
        axis.plot(middle, place + shift, marker, color=colour, markersize=4, label=f"{group} risk")
    names = [short(name, 24) + " *" * (q < 0.05) for name, q in table["q"].items()]
    name_rows(axis, names, fontsize=8)
    axis.set_xlabel(label)
    legend_above(axis)


def _signature(tables: Tables) -> Iterator[Block]:
    signature = tables["signature"]
    unnamed = tables["signature_z_scores"].T.rename(columns=lambda _: "")
    yield Figure(
        partial(
            plots.forest, rows=forest_rows(signature, "hr"), label="Hazard ratio per SD", null=1
        ),
        "The final Cox model, beside its clinical covariates. The 95% intervals take no account "
        "of the selection, so they are too narrow and too far from 1.",
        height=max(2.2, plots.rows_height(len(signature))),
        name="forest",
    )
    yield Figure(
        partial(plots.heat_map, values=unnamed, label="z-score", limits=(-3, 3)),
        "The signature's genes, with the patients from the lowest risk to the highest.",
        height=max(2.2, plots.rows_height(len(signature))),
        name="heat_map",
    )
    columns = {"coefficient": "Coefficient", "hr": "HR per SD", "p": "p"}
    columns |= {"frequency": "Selection frequency", "in_published_ies": "In the published IES"}
    yield Table(titled(signature, "Gene", columns))


def _selection(tables: Tables) -> Iterator[Block]:
    columns = {"genes": "Genes left", "published_ies": "Of the published 15"}
    yield Table(titled(tables["steps"].rename(_STEPS), "Step", columns))
    tuning, candidates = tables["tuning"], tables["candidates"]
    chosen = tuning["chosen"].idxmax()
    yield Figure(
        partial(selection.coefficient_path, path=tables["coefficient_path"], chosen=chosen),
        "The elastic net's coefficients per SD. The dotted line is the chosen penalty, and the "
        "largest coefficients there are named.",
        WIDE,
        name="coefficient_path",
    )
    yield Figure(
        partial(selection.tuning_curve, curve=tuning, chosen=chosen, label="Deviance per event"),
        "The cross-validated deviance and its standard error. The screen saw all the patients, so "
        "this only picks the penalty, and is no measure of accuracy.",
        name="tuning",
    )
    if candidates["frequency"].notna().any():
        shown = candidates[(np.arange(len(candidates)) < 20) | candidates["in_signature"]]
        yield Figure(
            partial(_frequency_bars, candidates=shown),
            "How often the elastic net, at that penalty, keeps each of the leading genes.",
            height=max(3.8, 0.8 + 0.15 * len(shown)),
            name="selection_frequency",
        )
    columns = {"elastic_net": "Elastic net, per SD", "frequency": "Selection frequency"}
    columns |= {"adjusted_hr": "Adjusted HR per SD", "adjusted_p": "Adjusted p"}
    kept = titled(
        candidates[candidates["elastic_net"] != 0],
        "Gene",
        columns | {"in_signature": "In the signature"},
    )
    yield Table(kept, "The genes that the elastic net keeps", folded=True)


def _outcomes(training: Training) -> Iterator[Block]:
    tables, model = training.tables, training.model
    outcome = str(model.applies.endpoint)
    yield (
        f"Patients at or above the training median, {model.cutoffs[0].value:.3g}, are high risk. "
        "The score was fitted to these same patients, so the groups would differ even if it were "
        "worthless: only the cross-validated figure is evidence."
    )
    if (points := tables.get("survival_curves")) is not None:
        curves = curves_by(points.loc[["low", "high"]], "group", KaplanMeier)
        yield Figure(
            partial(
                plots.survival_curves, curves=curves, label=OUTCOME_NAMES[outcome].capitalize()
            ),
            "Kaplan-Meier curves of the training patients, at low and at high risk.",
            name="kaplan_meier",
        )
    if (points := tables.get("roc_curves")) is not None:
        areas = points["auc"].groupby("curve").first()
        curves = curves_by(points.rename(lambda name: f"{name}: {areas[name]:.2f}"), "curve", Curve)
        yield Figure(
            partial(plots.roc_curves, curves=curves),
            "ROC curves and their areas in the training patients, weighted for censoring.",
            name="roc",
        )
    yield from _reasons(
        training, survival_curves="No Kaplan-Meier curves", roc_curves="No ROC curves"
    )
    columns = {"n_high": "High", "n_low": "Low"}
    columns |= {f"{outcome}_median_if_{side}": f"Median months, {side}" for side in ("high", "low")}
    columns |= {f"{outcome}_hr": "Hazard ratio", f"{outcome}_p": "Log-rank p"}
    yield Table(titled(tables["risk_groups"], "Patients", columns))
    columns = {f"response_if_{side}": f"Response rate, {side}" for side in ("high", "low")}
    rates = titled(tables["risk_groups"], "Patients", columns | {"p": "p", "reason": "Remarks"})
    if not rates.empty:
        yield Table(rates)


def _expression(training: Training) -> Iterator[Block]:
    if (table := training.tables.get("differential_expression")) is not None:
        effect, changed = table["log2_fold_change"], table["changed"]
        label = "log2 fold change, high over low risk"
        yield Figure(
            partial(selection.volcano, effect=effect, p=table["p"], marked=changed, label=label),
            f"{count(int(changed.sum()), 'gene')} of {len(table):,} with a twofold difference and "
            "q below 0.05.",
            WIDE,
            name="volcano",
        )
        columns = {"log2_fold_change": "log2 fold change", "p": "p", "q": "q"}
        leading = titled(table.head(_MOST_GENES), "Gene", columns)
        yield Table(leading, "The genes with the lowest p", folded=True)
    yield from _reasons(training, differential_expression="Differential expression", **_COLLECTIONS)
    if (table := training.tables.get("enrichment")) is not None:
        yield (
            "Each list is tested against the genes that were measured, not against the genome, "
            "beside which any genes of an immune panel look enriched for immunity."
        )
        columns = {"overlap": "Shared", "size": "Of", "fold_enrichment": "Fold", "p": "p", "q": "q"}
        for (name, collection), own in table.groupby(["list", "collection"]):
            leading = own.head(_MOST_SETS)
            leading = leading.assign(genes=[listing(text.split(), 4) for text in leading["genes"]])
            yield Table(
                titled(leading, "Gene set", columns | {"genes": "Genes"}),
                f"{_COLLECTIONS[collection]} among {_LISTS[name]}: "
                f"{count(int((own['q'] < 0.05).sum()), 'set')} with q below 0.05",
                folded=name == "signature",
            )


def _cells(training: Training) -> Iterator[Block]:
    tables = training.tables
    yield from _reasons(training, cell_fractions="Cell fractions", checkpoints="Checkpoint genes")
    # On a panel, the marker genes' scores are all that can be said of the cells.
    cells = "cell_fractions" if "cell_fractions" in tables else "cell_scores"
    unit = "z-score" if training.model.applies.assays == ("zscore",) else "log2(expression + 1)"
    labels = {
        "cell_fractions": "Fraction of cells",
        "cell_scores": "Marker score",
        "checkpoints": unit,
    }
    for name in (name for name in (cells, "checkpoints") if name in tables):
        yield Figure(
            partial(_quartiles, table=tables[name], label=labels[name]),
            f"{name.replace('_', ' ').capitalize()}: medians and quartiles. A star marks a "
            "Wilcoxon q below 0.05.",
            height=max(3.8, 1 + 0.24 * len(tables[name])),
            name=name,
        )


def _correlations(training: Training) -> Iterator[Block]:
    yield from _reasons(training, correlations="Not compared")
    if (table := training.tables.get("correlations")) is not None:
        strongest = table["r"].abs().nlargest(_MOST_ROWS).index
        rows = table[table.index.isin([*strongest, "gep", "ies", "tmb", "mutations"])]
        rows = forest_rows(rows, "r").assign(mark=np.where(rows["q"] < 0.05, "strong", "plain"))
        legend = {"strong": "q below 0.05", "plain": "others"}
        yield Figure(
            partial(plots.forest, rows=rows, label="Pearson's r", null=0, legend=legend),
            "Correlation of the risk score with other biomarkers, with 95% intervals: the "
            "strongest, and GEP, the published IES and TMB where they are known.",
            WIDE,
            plots.rows_height(len(rows)),
            "correlations",
        )
        columns = {"n": "Patients", "r": "Pearson's r", "q": "q", "spearman": "Spearman's"}
        yield Table(readable(table, columns), "Every correlation", folded=True)


def sections(training: Training) -> list[Section]:
    return [
        Section("The signature", list(_signature(training.tables))),
        Section("How its genes were chosen", list(_selection(training.tables))),
        Section("The risk groups", list(_outcomes(training))),
        Section("Genes and pathways that differ between them", list(_expression(training))),
        Section("Immune cells and checkpoints", list(_cells(training))),
        Section("Other biomarkers", list(_correlations(training))),
    ]
