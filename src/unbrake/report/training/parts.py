"""What the methods' reports share."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from unbrake.report.evidence import readable

Tables = Mapping[str, pd.DataFrame]

WIDE = 9  # inches: a figure with a row to itself
MEASURES = {"auc": "AUC", "os_c_index": "OS C-index", "pfs_c_index": "PFS C-index"}


def titled(table: pd.DataFrame, first: str, columns: Mapping[str, str]) -> pd.DataFrame:
    """Some columns under their titles, after the index under the title `first`."""
    return readable(table, columns).rename_axis(first)


def curves_by(points: pd.DataFrame, by: str, kind: Any) -> dict[str, Any]:
    """A table of points back as curves of a `kind`, one for each value of a column or the index."""
    return {
        name: kind(*own[list(kind._fields)].to_numpy().T)
        for name, own in points.groupby(by, sort=False)
    }


def name_rows(axis: Axes, names: Sequence[str], **style: Any) -> None:
    """Label a chart that has a row for each name, from the top down."""
    axis.set_yticks(range(len(names)), names, **style)
    axis.set_ylim(len(names) - 0.4, -0.6)


def legend_above(axis: Axes) -> None:
    axis.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2)
