"""The tables that say how a fit came about, and whether liver tissue lies behind it."""

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from unbrake.arrays import Flags
from unbrake.cohort.patients import OUTCOMES, SURVIVAL
from unbrake.stats import roc
from unbrake.stats.estimates import false_discovery
from unbrake.stats.groups import classification, rank_sum_p, welch_p
from unbrake.stats.survival import RiskSets, kaplan_meier
from unbrake.training.pass_.pipeline import Fit

Tables = dict[str, pd.DataFrame]

SCORE = "(the model's score)"
# The paper's volcano plots colour genes by these.
_FOLD_CHANGE, _P = 1.0, 0.05


def _auc(values: pd.Series, labels: Flags, name: str = "auc") -> dict[str, float]:
    if labels.all() or not labels.any():
        return {}
    interval = roc.auc(values.to_numpy(), labels).interval
    return {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high}


def _pathways(fit: Fit, labels: Flags) -> pd.DataFrame:
    table = fit.enrichment.loc[fit.scores.columns].drop(columns="leading_edge")
    p = fit.scores.apply(lambda scores: welch_p(scores.to_numpy(), labels))
    areas = pd.DataFrame({name: _auc(scores, labels) for name, scores in fit.scores.items()}).T
    return table.join(areas).assign(
        welch_p=p,
        welch_q=false_discovery(p.to_numpy()),
        coefficient=fit.regression.weights,
        genes=[len(genes) for genes in fit.edges.values()],
        leading_edge=[" ".join(genes) for genes in fit.edges.values()],
    )


def _heat_map(scores: pd.DataFrame) -> pd.DataFrame:
    """z-scores, with the pathways in the order of complete linkage on their correlations."""
    z = ((scores - scores.mean()) / scores.std()).fillna(0)
    if z.shape[1] < 3:
        return z
    return z.iloc[:, hierarchy.leaves_list(hierarchy.complete(pdist(z.T, "sqeuclidean")))]


def _liver_check(fit: Fit, samples: pd.DataFrame) -> pd.DataFrame:
    """For the model and each candidate: how it follows the liver signal, and does without it."""
    labels, rest = samples["response"].to_numpy() == 1, ~samples["liver"].to_numpy()
    signal, rows = samples["liver_signal"], {}
    for name, scores in [(SCORE, samples["score"]), *fit.scores.items()]:
        varied = signal.nunique() > 1 and scores[signal.notna()].nunique() > 1
        rows[name] = {
            "correlation": scores.corr(signal) if varied else np.nan,
            **_auc(scores, labels),
            **_auc(scores[rest], labels[rest], "auc_without"),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("pathway")


def _survival(outcomes: pd.DataFrame, high: pd.Series) -> Tables:
    curves = []
    for kind in SURVIVAL:
        known = outcomes[OUTCOMES[kind]].dropna()
        time, event = known.to_numpy(float).T
        above = high[known.index].to_numpy()
        if event.any() and above.any() and not above.all():
            p = RiskSets(time, event == 1).log_rank_p(above)
            for group, side in {"high": above, "low": ~above}.items():
                curve = kaplan_meier(time[side], event[side] == 1)._asdict()
                curves.append(pd.DataFrame({"outcome": kind, "group": group, **curve, "p": p}))
    return {"survival": pd.concat(curves).set_index("outcome")} if curves else {}


def tables(fit: Fit, samples: pd.DataFrame, outcomes: pd.DataFrame, settings: pd.Series) -> Tables:
    """`samples` has each training sample's `response`, `score`, `high` and liver columns."""
    labels, scores = samples["response"].to_numpy() == 1, samples["score"].to_numpy()
    genes, comparison, regression = fit.comparison.table, fit.comparison, fit.regression
    marked = (genes["log2_fold_change"].abs() > _FOLD_CHANGE) & (genes["p"] < _P)
    summary = {
        **settings,
        "test": comparison.method,
        "paired": comparison.paired,
        "cases": comparison.cases,
        "references": comparison.references,
        "penalty": regression.penalty,
        "intercept": regression.intercept,
        "offset": regression.offset,
        "rank_sum_p": rank_sum_p(scores, labels),
        **classification(samples["high"].to_numpy(), labels)._asdict(),
    }
    edges = fit.enrichment["leading_edge"].str.join(" ")
    return {
        "summary": pd.Series(summary, dtype=object).rename_axis("item").to_frame("value"),
        "genes": genes.assign(marked=marked).sort_values("p", kind="stable"),
        "enrichment": fit.enrichment.assign(leading_edge=edges),
        "pathways": _pathways(fit, labels).rename_axis("pathway"),
        "pathway_scores": fit.scores,
        "pathway_z_scores": _heat_map(fit.scores),
        "coefficient_path": regression.path,
        "tuning": regression.tuning,
        "scores": samples,
        "roc": pd.DataFrame(roc.curve(scores, labels)._asdict()).set_index("thresholds"),
        "liver": _liver_check(fit, samples),
        **_survival(outcomes, samples["high"]),
    }
