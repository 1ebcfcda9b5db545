"""The sections of a MIAS training report."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from unbrake.report import plots
from unbrake.report.page import Block, Figure, Section, Table
from unbrake.report.style import BLUE, FAINT
from unbrake.report.training.parts import MEASURES, WIDE
from unbrake.training.conclusion import Training

_SHOWN_GENES = 2_000


def _choice(axis: Axes, genes: pd.DataFrame, chosen: pd.DataFrame) -> None:
    others = genes.drop(chosen.index, errors="ignore")
    others = others.iloc[:: 1 + len(others) // _SHOWN_GENES]
    for own, colour, title in ((others, FAINT, "a sample of the others"), (chosen, BLUE, "chosen")):
        axis.plot(own["network_rank"], own["r"], ".", color=colour, markersize=4, label=title)
    axis.set(xscale="log", xlabel="Rank in the network", ylabel="Correlation with the immune score")
    axis.xaxis.set_major_formatter("{x:,.0f}")
    axis.legend(loc="lower left")


def _signature(training: Training) -> Iterator[Block]:
    if (chosen := training.tables.get("signature")) is None:
        return
    yield (
        f"{chosen['published'].sum()} of its {len(chosen)} genes are in the published melanoma "
        "signature. No outcome had a say in the choice."
    )
    draw = partial(_choice, genes=training.tables["genes"], chosen=chosen)
    yield Figure(draw, "The two rankings that the signature is chosen from.", WIDE, 3.8)
    names = {"network_rank": "Network rank", "immune_rank": "Immune rank", "gene": "Gene"}
    names |= {"rank_product": "Rank product", "published": "Published"}
    yield Table(chosen.reset_index().drop(columns="p").rename(columns=names), "The genes", True)


def _variants(training: Training) -> Iterator[Block]:
    if (table := training.tables.get("comparison")) is not None:
        measure = next(name for name in MEASURES if name in set(table["measure"]))
        rows = table[table["measure"] == measure].set_index("variant")
        draw = partial(plots.forest, rows=rows, label=f"Cross-validated {MEASURES[measure]}")
        caption = (
            "The paper's four ways to choose the genes, and its two combinations with IMPRES, on "
            "the same folds. The random genes are a single draw. Picking the best of them here "
            "makes its figure too good."
        )
        yield Figure(draw, caption, WIDE, plots.rows_height(len(rows)) + 0.3)
        yield Table(table.rename(columns=str.capitalize), "Every measure", folded=True)
    if training.variants:
        files = {f"{name}.json": model.formula for name, model in training.variants.items()}
        listed = pd.Series(files, name="Model").rename_axis("File").to_frame()
        yield Table(listed, "The other variants are model files beside this report")


def sections(training: Training) -> list[Section]:
    return [
        Section("The signature", list(_signature(training))),
        Section("Ablations and combinations", list(_variants(training))),
    ]
