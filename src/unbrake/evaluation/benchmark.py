"""Every biomarker on many cohorts, pooled over the patients that it was not derived from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from unbrake.cohort.patients import SURVIVAL
from unbrake.datasets.registry import overlapping
from unbrake.evaluation.comparison import Comparison, baseline_of
from unbrake.evaluation.patients import Patients, TooFew
from unbrake.evaluation.rows import Row, to_table, with_interval
from unbrake.evaluation.summary import summary_rows, summary_table
from unbrake.models import Model
from unbrake.models.format import LEFT_OUT
from unbrake.notes import Note, Noted
from unbrake.stats.estimates import Z_95, variance_behind
from unbrake.stats.pooling import Pooled, random_effects

BASELINES = ("gep", "tmb")


class Unit(NamedTuple):
    """One cohort at one time point. Units of one `source` hold the same patients."""

    name: str
    source: str
    patients: Patients


class _Estimate(NamedTuple):
    """One unit's figure, on the scale that it is pooled on."""

    unit: Unit
    n: int
    value: float
    variance: float


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark(Noted):
    """`table` has the pooled figures by time point and biomarker, and `cohorts` each cohort's."""

    table: pd.DataFrame
    cohorts: pd.DataFrame
    models: dict[str, Model]
    log: tuple[Note, ...] = ()

    def __repr__(self) -> str:
        biomarkers, cohorts = self.table.index.nunique(), self.cohorts["cohort"].nunique()
        return f"<Benchmark: {biomarkers} biomarkers on {cohorts} cohorts>"


def _distinct(estimates: Iterable[_Estimate]) -> list[_Estimate]:
    """Of cohorts that share patients, the one with more of them. Results play no part in it."""
    kept: list[_Estimate] = []
    for estimate in sorted(estimates, key=lambda estimate: -estimate.n):
        if estimate.unit.source not in overlapping({other.unit.source for other in kept}):
            kept.append(estimate)
    return kept


def _pool(estimates: Sequence[_Estimate]) -> Pooled:
    values, variances = np.array([(e.value, e.variance) for e in estimates]).T
    return random_effects(values, variances)


def _on_scale(scale: np.ufunc, unit: Unit, n: int, interval: Sequence[float]) -> _Estimate:
    """From a figure and the ends of an interval that is normal on that scale."""
    value, low, high = scale(interval)
    return _Estimate(unit, n, value, variance_behind(low, high))


def _interval(row: Row, name: str) -> list[float]:
    return [row[name], row[f"{name}_low"], row[f"{name}_high"]]


def _logit_auc(unit: Unit, row: Row) -> _Estimate:
    value, low, high = _interval(row, "auc_stratified")
    if 0 < low < high < 1:
        return _on_scale(special.logit, unit, row["n"], (value, low, high))
    # A perfect order has no logit: take it as half a pair short, with the interval's one real end.
    half_pair = 0.5 / (row["responders"] * (row["n"] - row["responders"]))
    logits = special.logit(np.clip([value, low, high], half_pair, 1 - half_pair))
    return _Estimate(unit, row["n"], logits[0], (np.abs(logits - logits[0]).max() / Z_95) ** 2)


def _log_hazard(unit: Unit, row: Row, kind: str) -> _Estimate:
    return _on_scale(np.log, unit, row[f"{kind}_n"], _interval(row, f"{kind}_hr"))


def _figures(name: str, estimates: Sequence[_Estimate], back: np.ufunc, prefix: str = "") -> Row:
    if not estimates:
        return {}
    pooled = _pool(estimates)
    low, high = back([pooled.predicted_low, pooled.predicted_high])
    return {
        f"{prefix}cohorts": len(estimates),
        f"{prefix}n": sum(estimate.n for estimate in estimates),
        **with_interval(name, back(pooled[:3])),
        f"{prefix}p": pooled.p,
        f"{prefix}i2": pooled.i2,
        f"{name}_predicted_low": low,
        f"{name}_predicted_high": high,
    }


def _differences(name: str, baseline: str, units: Sequence[Unit]) -> list[_Estimate]:
    """Paired differences of AUC, with variances that depend on the cohorts' sizes alone.

    A small cohort in which two scores happen to agree would otherwise take all the weight.
    """
    found, inverse_sizes = [], {}
    for unit in units:
        marker, other = unit.patients.marker(name), baseline_of(unit.patients, baseline)
        with suppress(TooFew):
            against = Comparison(marker, other, "response")
            n, responders = marker.among(other.used).tally("response")
            difference = against.concordance(marker).minus(against.baseline)
            found.append(_Estimate(unit, n, difference.value, difference.variance))
            inverse_sizes[unit.name] = 1 / responders + 1 / (n - responders)
    if not (found := _distinct(found)):
        return []
    scales = [estimate.variance / inverse_sizes[estimate.unit.name] for estimate in found]
    scale = max(np.average(scales, weights=[e.n for e in found]), 1e-12)
    return [e._replace(variance=scale * inverse_sizes[e.unit.name]) for e in found]


def _against_baseline(model: Model, units: Sequence[Unit]) -> Row:
    """TMB for a model of clinical values, GEP for all others, and else the one that there is."""
    clinical = model.columns and not model.genes and model.columns != [model.name]
    for baseline in BASELINES[::-1] if clinical or model.name == "tmb" else BASELINES:
        having = [unit for unit in units if baseline in unit.patients.models]
        if estimates := _differences(model.name, baseline, having):
            pooled = _pool(estimates)
            row = {"baseline": baseline, "difference": 0.0}
            if model.name != baseline:
                row |= with_interval("difference", pooled) | {"difference_p": pooled.p}
            sizes = [estimate.n for estimate in estimates]
            return row | {"paired_cohorts": len(sizes), "paired_n": sum(sizes)}
    return {}


def _left_out(model: Model, results: Sequence[tuple[Unit, Row]]) -> Row:
    """A model's stored results on its training cohorts, each left out. Also fills their rows."""
    stored = [result for result in model.results if result.scheme == LEFT_OUT]
    areas = []
    for unit, row in results:
        own = (r for r in stored if r.cohort == unit.source and row["trained_on_cohort"])
        for result in own:
            low, high = (np.nan if end is None else end for end in (result.low, result.high))
            row |= with_interval(f"left_out_{result.measure}", (result.value, low, high))
            if result.measure == "auc" and 0 < low < result.value < high < 1:
                areas.append(_on_scale(special.logit, unit, result.n, (result.value, low, high)))
    return _figures("left_out_auc", _distinct(areas), special.expit, "left_out_")


def _pooled_row(model: Model, results: Sequence[tuple[Unit, Row]]) -> Row:
    """Also marks each cohort's row with whether it was pooled."""
    fair = [(unit, row) for unit, row in results if not row["trained_on_cohort"]]
    areas = _distinct(_logit_auc(unit, row) for unit, row in fair if "auc_stratified" in row)
    for unit, row in results:
        row["pooled"] = any(unit is estimate.unit for estimate in areas)
    pooled = {"biomarker": model.name, "timepoint": results[0][0].patients.timepoint}
    pooled |= {"direction": model.direction} | _figures("auc", areas, special.expit)
    if areas:
        plain = np.array([(row["auc"], row["n"]) for _, row in results if row["pooled"]])
        pooled["endpoint"] = ", ".join(sorted({e.unit.patients.endpoint for e in areas}))
        pooled["auc_size_weighted"] = np.average(plain[:, 0], weights=plain[:, 1])
    if model.direction != "none":
        pooled |= _against_baseline(model, [unit for unit, _ in fair])
    for kind in SURVIVAL:
        hazards = _distinct(
            _log_hazard(unit, row, kind) for unit, row in fair if f"{kind}_hr" in row
        )
        pooled |= _figures(f"{kind}_hr", hazards, np.exp, f"{kind}_")
    trained = [unit.name for unit, row in results if row["trained_on_cohort"]]
    pooled["training_cohorts_left_out"] = ", ".join(trained)
    pooled |= _left_out(model, results)
    return (
        pooled if fair else pooled | {"reason": "it was derived from every cohort that it scores"}
    )


def _ranked(rows: list[Row]) -> pd.DataFrame:
    table = to_table(rows, ("p", "difference_p", "os_p", "pfs_p"))
    first = ["timepoint", "direction", "rank", "baseline", "difference", "difference_low"]
    first += ["difference_high", "difference_p", "difference_q", "paired_cohorts", "paired_n"]
    first += ["cohorts", "n", "auc", "auc_low", "auc_high"]
    table = table.reindex(columns=list(dict.fromkeys([*first, *table])))
    table["rank"] = table.groupby("baseline")["difference"].rank(method="min", ascending=False)
    counts = [name for name in table if name.split("_")[-1] in ("rank", "n", "cohorts")]
    return table.astype(dict.fromkeys(counts, "Int64")).sort_values(
        ["baseline", "rank"], kind="stable"
    )


def _scored(unit: Unit) -> Iterator[Row]:
    scored = unit.patients.scores.notna().any()
    rows = (row for row in summary_rows(unit.patients) if scored[row["biomarker"]])
    return (row for row in rows if "auc" in row or "os_c_index" in row or "pfs_c_index" in row)


def _notes(units: Sequence[Unit], absent: Iterable[str]) -> Iterator[Note]:
    """How each cohort's outcomes were read, and why some biomarkers have no row."""
    for unit in units:
        for note in unit.patients.log:
            if note.subject != "timepoint":
                yield replace(note, subject=f"{unit.name} {note.subject}")
    for name in absent:
        scored = any(unit.patients.scores[name].notna().any() for unit in units)
        reasons = Counter(unit.patients.reasons[name] for unit in units)
        message = (
            "no cohort has enough patients with this score and an outcome"
            if scored
            else f"is scored in no cohort: {reasons.most_common(1)[0][0]}"
        )
        yield Note("not_computed", name, message)


def pool_units(units: Sequence[Unit], log: Iterable[Note]) -> Benchmark:
    """Evaluate each unit, and pool the units of each time point."""
    models = {name: model for unit in units for name, model in unit.patients.models.items()}
    results: dict[str, dict[str, list[tuple[Unit, Row]]]] = defaultdict(lambda: defaultdict(list))
    evaluated = [(unit, rows) for unit in units if (rows := list(_scored(unit)))]
    if not evaluated:
        raise TooFew("no cohort has enough patients with a score and an outcome")
    for unit, rows in evaluated:
        for row in rows:
            results[unit.patients.timepoint][row["biomarker"]].append((unit, row))
    tables = [
        _ranked([_pooled_row(models[name], found[name]) for name in models if name in found])
        for _, found in sorted(results.items(), reverse=True)
    ]
    cohorts = pd.concat([summary_table(rows) for _, rows in evaluated])
    cohorts.insert(0, "cohort", [unit.name for unit, rows in evaluated for _ in rows])
    notes = dict.fromkeys(
        [*log, *_notes(units, [name for name in models if name not in cohorts.index])]
    )
    return Benchmark(pd.concat(tables), cohorts, models, tuple(notes))
