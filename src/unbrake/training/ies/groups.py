"""The paper's account of the two risk groups. It describes the training patients only."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from unbrake.cohort import Expression
from unbrake.datasets.gene_sets import gene_sets
from unbrake.errors import UnbrakeError, listing
from unbrake.evaluation.cutoffs import cutoff_table, split, survival_curves
from unbrake.evaluation.over_time import over_time_table
from unbrake.evaluation.patients import FEWEST_IN_CLASS, Marker, TooFew, gather
from unbrake.features.differential import compare_groups
from unbrake.features.expression import log_scale
from unbrake.models import Model, catalogue
from unbrake.models.fractions import quantiseq_models
from unbrake.models.scoring import score_models
from unbrake.notes import Note
from unbrake.stats import roc
from unbrake.stats.correlation import correlate
from unbrake.stats.estimates import false_discovery
from unbrake.stats.groups import rank_sum_p
from unbrake.stats.horizons import horizon_weights
from unbrake.stats.over_representation import hypergeometric_test
from unbrake.stats.survival import KaplanMeier
from unbrake.training.patients import TrainingSet, expression_of

CHECKPOINTS = (
    *("CD274", "PDCD1", "PDCD1LG2", "CTLA4", "LAG3", "CD28"),
    *("CD40", "CD80", "HAVCR2", "TIGIT", "TNFRSF9"),
)
COLLECTIONS = ("go_bp", "kegg")
_MONTHS = (6, 12, 24, 36)
_CHANGED_Q, _CHANGED_LOG2 = 0.05, 1
_FEWEST_TO_CORRELATE = 5


@dataclass
class Account:
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    log: list[Note] = field(default_factory=list)

    @contextmanager
    def part(self, name: str) -> Iterator[None]:
        """A part that cannot be made gets a reason, and the others go on."""
        try:
            yield
        except (UnbrakeError, TooFew) as error:
            self.log.append(Note("not_computed", name, str(error)))


def between_groups(values: pd.DataFrame, high: pd.Series, name: str) -> pd.DataFrame:
    """Each column's quartiles in the two groups, and Wilcoxon's test, if both have values."""
    rows = {}
    for label, column in values.items():
        known = column.dropna()
        side = high[known.index].to_numpy()
        if min(side.sum(), (~side).sum()) < FEWEST_IN_CLASS:
            continue
        row = {"n": len(known)}
        for group, own in (("high", known[side]), ("low", known[~side])):
            names = (f"{group}_risk_{part}" for part in ("median", "q1", "q3"))
            row |= dict(zip(names, np.quantile(own, [0.5, 0.25, 0.75]), strict=True))
        p = rank_sum_p(known.to_numpy(), side) if np.ptp(known) else np.nan
        rows[label] = row | {"p": p}
    if not rows:
        raise TooFew(f"fewer than {FEWEST_IN_CLASS} patients of a risk group have values")
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(name)
    return table.assign(q=false_discovery(table["p"]))


def _correlations(values: pd.DataFrame, risk: pd.Series) -> pd.DataFrame:
    """Pearson's r with the risk score, as in the paper, and Spearman's beside it."""
    # A score that is constant but for rounding would correlate by its last digits.
    values = values.loc[:, values.std() > 1e-9 * values.abs().max()]
    table = correlate(values, risk).rename_axis("biomarker")
    table = table[table["r"].notna() & (table["n"] >= _FEWEST_TO_CORRELATE)]
    if table.empty:
        raise TooFew("no other biomarker can be computed for these patients")
    spearman = correlate(values[table.index], risk, ranks=True)["r"]
    return table.assign(q=false_discovery(table["p"]), spearman=spearman).sort_values("r")


def _stacked(curves: Mapping[str, roc.Curve | KaplanMeier], name: str) -> pd.DataFrame:
    frames = {key: pd.DataFrame(curve._asdict()) for key, curve in curves.items()}
    return pd.concat(frames, names=[name, None]).droplevel(1)


def _roc_curves(marker: Marker, outcome: str) -> pd.DataFrame:
    """How a low score foretells response, and being free of the event at set times."""
    _, scores, risk = marker.times(outcome)
    curves, areas = {}, {}
    for month in _MONTHS:
        weights = horizon_weights(risk.time, risk.event, month)
        if min(map(np.count_nonzero, weights)) >= FEWEST_IN_CLASS:
            name = f"{outcome.upper()} at {month} months"
            curves[name] = roc.weighted_curve(scores, *weights)
            areas[name] = roc.weighted_auc(scores, *weights).value
    with suppress(TooFew):
        _, scores, labels, _ = marker.responses()
        curves["response"] = roc.curve(scores, labels)
        areas["response"] = roc.auc(scores, labels).value
    if not curves:
        raise TooFew("too few patients have an event, and outlast it, at any of the set times")
    table = _stacked(curves, "curve")
    return table.assign(thresholds=-table["thresholds"], auc=table.index.map(areas))


def _outcomes(account: Account, marker: Marker, outcome: str, seed: int) -> None:
    patients, tables = marker.patients, account.tables
    groups = [cutoff_table(patients, "model", None, seed).assign(patients="all")]
    types = patients.table.get("cancer_type", pd.Series())
    for name in sorted(types.dropna().unique()) if types.nunique() > 1 else ():
        own = patients.subset((types == name).to_numpy())
        groups.append(cutoff_table(own, "model", None, seed).assign(patients=name))
    table = pd.concat(groups).set_index("patients")
    # With one score there is nothing to correct for.
    tables["risk_groups"] = table.drop(columns=["q", "os_q", "pfs_q"], errors="ignore")
    tables["over_time"] = over_time_table(patients, _MONTHS, seed).drop(
        columns=["brier", "brier_null"], errors="ignore"
    )
    with account.part("survival_curves"):
        curves = survival_curves(marker, outcome, split(marker, "model"))
        tables["survival_curves"] = _stacked(curves, "group")
    with account.part("roc_curves"):
        tables["roc_curves"] = _roc_curves(marker, outcome)


def _pathways(account: Account, lists: dict[str, tuple[pd.Index, pd.Index]]) -> None:
    """Each list of genes is tested against those that it was drawn from, never the genome."""
    found = []
    for collection in COLLECTIONS:
        with account.part(collection):
            sets = gene_sets(collection)
            for name, (genes, background) in lists.items():
                table = hypergeometric_test(genes, sets, background=background)
                table = table[table["overlap"] > 0]
                table.insert(0, "collection", collection)
                table.insert(0, "list", name)
                found.append(table.assign(genes=table["genes"].map(" ".join)))
    if found:
        account.tables["enrichment"] = pd.concat(found)


def _expression(
    account: Account, used: TrainingSet, model: Model, high: pd.Series, candidates: pd.Index
) -> None:
    lists = {}
    with account.part("differential_expression"):
        comparison = compare_groups(used.cohort, high.astype(int))
        account.log += comparison.log
        table = comparison.table.dropna(subset="p").sort_values("p", kind="stable")
        table["changed"] = (table["q"] < _CHANGED_Q) & (
            table["log2_fold_change"].abs() > _CHANGED_LOG2
        )
        account.tables["differential_expression"] = table.rename_axis("gene")
        if not table["changed"].any():
            raise TooFew(
                f"no gene differs twofold between the risk groups at q < {_CHANGED_Q}, so only the "
                "signature's genes are tested for over-representation"
            )
        lists["changed"] = table.index[table["changed"]], table.index[table["q"].notna()]
    _pathways(account, lists | {"signature": (pd.Index(model.genes), candidates)})


def _checkpoints(account: Account, expression: Expression, high: pd.Series) -> None:
    with account.part("checkpoints"), np.errstate(invalid="ignore", divide="ignore"):
        values = log_scale(expression.to_frame(CHECKPOINTS, scale="linear"), expression)
        if len(absent := values.columns[values.isna().all()]):  # type: ignore[attr-defined]
            account.log.append(
                Note("not_computed", "checkpoints", f"not measured: {listing(absent, 11)}")
            )
        account.tables["checkpoints"] = between_groups(values, high, "gene")


def _other_scores(account: Account, used: TrainingSet, risk: pd.Series, high: pd.Series) -> None:
    others = [
        model
        for model in catalogue().values()
        if (model.genes or model.name in ("tmb", "mutations"))
        and not model.name.startswith("quantiseq_")
    ]
    scores = score_models(used.cohort, others).table
    with account.part("correlations"):
        account.tables["correlations"] = _correlations(scores, risk)
    if scores[["tmb", "mutations"]].isna().all(axis=None):
        account.log.append(Note("not_computed", "correlations", "TMB needs `tmb` or `mutations`"))
    with suppress(TooFew):
        markers = scores.filter(regex="^(danaher|mcp)_")
        account.tables["cell_scores"] = between_groups(markers, high, "biomarker")


def _cell_fractions(
    account: Account, used: TrainingSet, high: pd.Series, cells: list[Model] | None
) -> None:
    with account.part("cell_fractions"):
        found = score_models(used.cohort, cells or quantiseq_models())
        fractions = found.table.rename(columns=lambda name: name.partition("_")[2])
        if fractions.isna().all(axis=None):
            method = "the signature matrix" if cells else "quanTIseq"
            advice = "" if cells else "; --signature-matrix takes a reference of your own"
            reason = found.reasons.iat[0, 0]
            subject = f"{method} " if reason.startswith(("is ", "needs ")) else ""
            raise TooFew(f"{subject}{reason}{advice}")
        if cells:
            # As in the paper, a sample counts only if the signature matrix fits it.
            fitted = fractions.pop("p") < 0.05
            if not fitted.all():
                message = "left out, for the signature matrix does not fit them (p ≥ 0.05)"
                account.log.append(
                    Note("dropped", "cell_fractions", message, tuple(fitted.index[~fitted]))
                )
            fractions = fractions[fitted]
        account.tables["cell_fractions"] = between_groups(fractions, high, "cell_type")


def describe_groups(
    model: Model,
    used: TrainingSet,
    genes: pd.DataFrame,
    cells: list[Model] | None,
    endpoint: str,
    seed: int,
) -> Account:
    """`genes` has the candidates' values, and `cells` the models of a user's signature matrix."""
    account = Account()
    scores = score_models(used.cohort, [model])
    high = scores.high[model.name].astype(bool)
    patients = pd.DataFrame(
        {"score": scores.table[model.name], "group": np.where(high, "high", "low")}
    )
    account.tables["patients"] = patients
    values = genes[model.genes].loc[patients["score"].sort_values(kind="stable").index]
    z_scores = (values - values.mean()) / values.std()
    account.tables["signature_z_scores"] = z_scores.rename_axis("sample")
    gathered = gather(scores, used.cohort, endpoint, used.timepoint)
    # All count as seen, so that none is left out for having been trained on.
    marker = replace(gathered, seen=gathered.seen | True).marker(model.name)
    _outcomes(account, marker, str(model.applies.endpoint), seed)
    _expression(account, used, model, high, genes.columns)
    _checkpoints(account, expression_of(used.cohort), high)
    _other_scores(account, used, patients["score"], high)
    _cell_fractions(account, used, high, cells)
    return account
