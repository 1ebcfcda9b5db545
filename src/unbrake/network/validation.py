"""Test the ranking on lists of genes, always beside what degree alone achieves."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from unbrake.arrays import Flags
from unbrake.datasets.networks.screens import GeneList
from unbrake.errors import count, listing
from unbrake.network.association import CENTRALITIES
from unbrake.notes import Note
from unbrake.stats.roc import Curve, auc, curve

_FEWEST_GENES = 3


class Validation(NamedTuple):
    """A row of `table` for each list, and the ROC curves of the `walk` and of `degree` on it."""

    table: pd.DataFrame
    curves: dict[str, dict[str, Curve]]
    log: list[Note]


def overlap(chosen: Flags, listed: Flags) -> dict[str, float]:
    """The genes that two lists share, the number that chance gives, and the hypergeometric p."""
    shared = int((chosen & listed).sum())
    p = hypergeom.sf(shared - 1, len(chosen), listed.sum(), chosen.sum())
    return {"overlap": shared, "expected": listed.sum() * chosen.mean(), "overlap_p": float(p)}


def _areas(genes: pd.DataFrame, listed: Flags) -> dict[str, float]:
    walk = auc(-genes["rank"].to_numpy(float), listed)
    central = {n: auc(genes[n].to_numpy(float), listed) for n in CENTRALITIES if n in genes}
    gain = walk.minus(central["degree"])
    return {
        **dict(zip(("auc", "auc_low", "auc_high"), walk.interval, strict=True)),
        **{f"{name}_auc": area.value for name, area in central.items()},
        "gain": gain.value,
        "gain_low": gain.low,
        "gain_high": gain.high,
        "gain_p": gain.p,
    }


def _row(genes: pd.DataFrame, listed: Flags, screened: list[str] | None) -> dict[str, float]:
    top = genes["top"].to_numpy()
    # The genes are in the walk's order, which must not break the ties of its baseline.
    hubs = genes["degree"].sort_index().rank(ascending=False, method="first") <= top.sum()
    by_degree = overlap(hubs[genes.index].to_numpy(), listed)
    row = {"genes": int(listed.sum()), **_areas(genes, listed), **overlap(top, listed)}
    row |= {f"degree_{name}": by_degree[name] for name in ("overlap", "overlap_p")}
    if screened is not None and ((among := genes.index.isin(screened)) & ~listed).any():
        areas = _areas(genes[among], listed[among])
        row |= {f"screened_{name}": areas[name] for name in ("auc", "degree_auc")}
    return row


def validate(genes: pd.DataFrame, lists: Mapping[str, GeneList]) -> Validation:
    """The other genes of the network are the negatives. The seeds, first by design, are neither."""
    genes = genes[~genes["seed"]]
    rankings = {"walk": -genes["rank"].to_numpy(float), "degree": genes["degree"].to_numpy(float)}
    rows, curves, notes = {}, {}, []
    for name, own in lists.items():
        listed = genes.index.isin(own.genes)
        if min(listed.sum(), np.sum(~listed)) < _FEWEST_GENES:
            message = (
                f"has {count(int(listed.sum()), 'gene')} of the {len(genes):,} that are ranked and "
                f"no seeds, and a test needs {_FEWEST_GENES} on each side. It lists "
                f"{listing(own.genes, 3)}"
            )
            notes.append(Note("not_computed", name, message))
            continue
        rows[name] = _row(genes, listed, own.screened)
        curves[name] = {title: curve(values, listed) for title, values in rankings.items()}
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), object, name="gene_list"))
    return Validation(table, curves, notes)
