"""iLSPS (Zhao et al. 2023): a Gaussian process from cancer types' features to their survival."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from unbrake.cohort import Cohort
from unbrake.datasets import ilsps as public
from unbrake.errors import InputError, count, listing
from unbrake.models import Model
from unbrake.models.format import Applies, Result
from unbrake.notes import Note
from unbrake.parallel import map_tasks
from unbrake.readers.rates import Rates, read_rates
from unbrake.stats.correlation import correlate
from unbrake.stats.sampling import deal
from unbrake.training.conclusion import (
    Training,
    with_results,
)
from unbrake.training.ilsps import trials
from unbrake.training.ilsps.assembly import (
    assemble,
    measure_features,
    shipped_recipes,
    with_reference,
)
from unbrake.training.ilsps.expression import Derived, Tumours
from unbrake.training.ilsps.inputs import Given, Options, gather_inputs, named
from unbrake.training.ilsps.patients import patient_tables
from unbrake.training.ilsps.process import Process, tune
from unbrake.training.ilsps.selection import Selection, select, usable
from unbrake.training.plan import Plan

__all__ = ["Options", "results", "train"]

SCHEMES = {
    "fitted": "training",
    "left_out": "leave-one-out",
    "cross_validated": "cross-validation",
}
_TRIAL_SCHEMES = {"fitted": "trials", "type_left_out": "trials, their type left out"}


@dataclass(frozen=True, eq=False)
class _Pipeline:
    """Everything that sees an outcome. `features` and `width` are fixed, or else found."""

    rates: Rates
    tumours: Tumours | None
    seed: int
    kept: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    width: float | None = None

    def table(self, names: pd.Index) -> tuple[Rates, Derived | None]:
        """All the types, with the features that are derived from the named ones."""
        if self.tumours is None:
            return self.rates, None
        derived = self.tumours.derive(self.rates.rows(names), self.seed)
        # The table's own scores of these names are on another scale than the model would compute.
        given = self.rates.features.drop(columns=derived.features.columns, errors="ignore")
        return self.rates._replace(features=given.join(derived.features)), derived

    def held_out(self, names: pd.Index) -> pd.Series:
        """Predict some types from the others. Where nothing is selected, by their mean."""
        others = self.rates.outcome.index.drop(names)
        table = self.table(others)[0]
        seen = table.rows(others)
        fit_for_use = usable(seen.features)
        chosen = [name for name in self.features if fit_for_use.get(name, False)]
        chosen = chosen if self.features else select(seen, self.kept, self.seed).chosen
        if not chosen:
            return pd.Series(seen.outcome.mean(), names)
        width = self.width or tune(seen.features[chosen], seen.outcome, self.seed).idxmin()
        process = Process.fit(seen.features[chosen], seen.outcome, width)
        return process.predict(table.features.loc[names])


def _cross_validated(pipeline: _Pipeline, plan: Plan) -> pd.Series:
    """Each type's prediction, averaged over the repeats. Folds span the range of survival."""
    outcome, rng = pipeline.rates.outcome, np.random.default_rng(plan.seed)
    folds = min(plan.folds, len(outcome))
    bands = (outcome.rank(method="first").to_numpy(int) - 1) // folds
    deals = [deal(bands, folds, rng) for _ in range(plan.repeats if folds < len(outcome) else 1)]
    tasks = [outcome.index[dealt == fold] for dealt in deals for fold in range(folds)]
    found = map_tasks(pipeline.held_out, tasks, "Cross-validating")
    return pd.concat(found).groupby(level=0).mean()


def results(table: pd.DataFrame, schemes: dict[str, str] = SCHEMES) -> Iterator[Result]:
    """Pearson's R and the mean squared error of each column of predictions."""
    predicted = table[[name for name in schemes if name in table]]
    for name, (n, r, low, high, _) in correlate(predicted, table["observed"]).iterrows():
        figure: dict[str, Any] = {"scheme": schemes[name], "n": int(n)}
        if not np.isnan(r):
            yield Result(measure="r", value=r, low=low, high=high, **figure)
        error = np.square(table[name] - table["observed"]).mean()
        yield Result(measure="mse", value=error, **figure)


def _choose(
    pipeline: _Pipeline, table: Rates, selection: Selection, as_published: bool, log: list[Note]
) -> list[str]:
    chosen = list(pipeline.features or (public.FEATURES if as_published else selection.chosen))
    if not chosen:
        raise InputError(
            "No feature goes with survival under ICB and not without it (Spearman's p < 0.05). "
            "Name those to use with --features, or those that skip this screen with --keep."
        )
    if unfit := [name for name in chosen if not usable(table.features)[name]]:
        raise InputError(f"{listing(unfit)} must vary, and be known for two thirds of the types.")
    if as_published:
        message = (
            "the model has the paper's four features. Selection here gives "
            f"{listing(selection.chosen, 10)}; --reselect uses those"
        )
        log.append(Note("assumed", "features", message))
    if (gaps := table.features[chosen].isna().any(axis=1)).any():
        message = f"imputed from similar types, without the outcome: {listing(gaps.index[gaps])}"
        log.append(Note("partial", "features", message))
    return chosen


def _trial_tables(
    given: Given, options: Options, process: Process, model: Model, seed: int
) -> Iterator[tuple[str, pd.DataFrame]]:
    if options.trials is None and not given.is_public:
        return
    every = public.trials() if options.trials is None else read_rates(options.trials)
    if options.trials is None and given.measured:  # their features are on the authors' scale
        every = every._replace(features=every.features.iloc[:, :0])
    given.log.extend(every.log)
    if every.endpoints.shape[1] > 1:
        yield "surrogates", trials.surrogate_table(every.endpoints)
    used = trials.by_type(every, process.outcome.index)
    if lacking := len(every.outcome) - len(used.outcome):
        message = f"{count(lacking, 'trial')} without one-year survival, or of no type in the table"
        given.log.append(Note("dropped", "trials", message))
    if used.outcome.empty:
        return
    features = trials.trial_features(used, process)
    yield "trials", trials.trial_table(process, features, used.outcome)
    yield "mixed_models", trials.mixed_table(features, used.outcome)
    if given.tumours and given.measured:
        tumours = measure_features(model, list(features), given.tumours)
        by_type = tumours.set_axis(given.types[tumours.index])
        yield "random_splits", trials.random_splits(process, by_type, used.outcome, seed)


def _model(given: Given, plan: Plan, process: Process, derived: Derived | None) -> Model:
    recipes = shipped_recipes() | (derived.recipes if derived else {})
    if given.tumours and not derived:  # their own columns set the scale, which ours would not have
        own = [name for name in public.FEATURES[1:] if given.tumours.column(name).notna().any()]
        recipes = {name: steps for name, steps in recipes.items() if name not in own}
    assays: Any = given.tumours.assay.dropna().unique() if given.tumours and derived else ["rnaseq"]
    applies = Applies(timepoints=("pre",), assays=tuple(assays), endpoint="os")
    model = assemble(plan.name, process, recipes, applies=applies)
    model = with_reference(model, list(process.features), recipes, given.tumours)
    given.log.extend(Note("caution", "reference", text.rstrip(".")) for text in model.caveats)
    borrowed = [n for n in model.ready_made if not (derived and n in derived.features)]
    caveat = (
        f"A patient's {listing(borrowed)} are computed as in the catalogue's ilsps, which "
        "reconstructs the paper's."
    )
    return model.model_copy(update={"caveats": (*model.caveats, caveat)}) if borrowed else model


def train(source: Any, plan: Plan, options: Options) -> Training:
    """`source` is a table of cancer types; None or `ilsps_tables` is the authors'."""
    if plan.timepoint not in (None, "pre") or plan.endpoint != "objective":
        raise InputError(
            "iLSPS is fitted to survival rates, and scores pre-treatment samples. It takes no "
            "other --endpoint or --timepoint."
        )
    given = gather_inputs(source, options)
    pipeline = _Pipeline(given.rates, given.measured, plan.seed, width=options.width)
    table, derived = pipeline.table(given.rates.outcome.index)
    known = list(table.features)
    if not known:
        raise InputError("The table has no features. Add columns, or give --expression by type.")
    kept = public.KEPT if options.keep is None else named(options.keep, known)
    features = named(options.features or [], known)
    if not (features or derived or options.reselect) and set(known) == set(public.FEATURES):
        features = list(public.FEATURES)  # the paper's final table leaves nothing to select
    pipeline = replace(pipeline, kept=tuple(kept), features=tuple(features))
    as_published = given.is_public and not (features or derived or options.reselect)

    selection = select(table, kept, plan.seed)
    chosen = _choose(pipeline, table, selection, as_published, given.log)
    errors = tune(table.features[chosen], table.outcome, plan.seed)
    width = options.width or (public.WIDTH if as_published else errors.idxmin())
    process = Process.fit(table.features[chosen], table.outcome, width)
    model = _model(given, plan, process, derived)
    if derived and "metabolism_score" not in derived.recipes:
        message = "no pathway passes both the screen and the enrichment test, so none is derived"
        given.log.append(Note("not_computed", "metabolism_score", message))

    types = process.agreement()
    if plan.folds:
        types["cross_validated"] = _cross_validated(pipeline, plan)
    tables = {
        "types": types,
        "type_features": table.features[chosen],
        "features": selection.features.assign(used=selection.features.index.isin(chosen)),
        "wrapper": selection.path,
        "widths": errors.to_frame(),
        "endpoints": correlate(table.endpoints, types["fitted"]).rename_axis("endpoint"),
        **(derived.tables if derived else {}),
        **dict(_trial_tables(given, options, process, model, plan.seed)),
    }
    if given.is_public and not derived and set(chosen) <= set(public.FEATURES):
        tables |= patient_tables(model)
    figures = [*results(types)]
    if "trials" in tables:
        figures += results(tables["trials"], _TRIAL_SCHEMES)
    model = with_results(model, figures)
    tables = {name: found for name, found in tables.items() if len(found)}
    cohort = given.tumours or Cohort(types)
    return Training(model, cohort, plan, None, tables, tuple(given.log))
