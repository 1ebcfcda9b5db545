"""From all genes to a few: screen, elastic net, bootstraps, adjustment, backward elimination."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from unbrake.arrays import Floats
from unbrake.errors import count
from unbrake.evaluation.covariates import independent, independent_columns
from unbrake.notes import Note
from unbrake.parallel import map_blocks
from unbrake.stats.cox import cox
from unbrake.stats.cox_net import CoxNet, Tuning, selection_frequency, tune
from unbrake.stats.estimates import Z_95, false_discovery, two_sided
from unbrake.stats.sampling import deal
from unbrake.stats.survival import RiskSets
from unbrake.training.conclusion import NothingSurvives
from unbrake.training.ies.design import FEWEST_EVENTS, Design
from unbrake.training.ies.options import Options

_FOLDS = 10
_ADJUSTED_P = 0.05
_EVENTS_PER_GENE = 3


def _nothing_survives(cause: str) -> NothingSurvives:
    return NothingSurvives(f"No gene survives selection, so there is no model: {cause}.")


@dataclass(frozen=True, eq=False)
class Selection:
    """`signature` has the final genes, `screen` all, and `candidates` those of the elastic net.

    `steps` has the genes that each step leaves. `chosen` is the place of λ in `tuning`.
    """

    signature: pd.DataFrame
    screen: pd.DataFrame
    candidates: pd.DataFrame
    tuning: Tuning
    chosen: int
    steps: dict[str, pd.Index]
    log: tuple[Note, ...]


def _effects(genes: pd.Index, coefficients: Floats, errors: Floats, spread: Floats) -> pd.DataFrame:
    """Coefficients per unit of expression, and hazard ratios per `spread`."""
    with np.errstate(over="ignore"):
        ratios = {
            name: np.exp((coefficients + side * Z_95 * errors) * spread)
            for name, side in (("hr", 0), ("hr_low", -1), ("hr_high", 1))
        }
    columns = {"coefficient": coefficients, **ratios, "p": two_sided(coefficients / errors)}
    return pd.DataFrame(columns, genes)


def each_gene(genes: pd.DataFrame, risk: RiskSets, others: Floats | None = None) -> pd.DataFrame:
    """A Cox model of each gene alone, or beside the same other terms."""
    shared = np.empty((len(genes), 0)) if others is None else others
    values = genes.to_numpy().T[:, :, None]

    def fit(rows: slice) -> Floats:
        own = values[rows]
        terms = np.concatenate([own, np.broadcast_to(shared, (len(own), *shared.shape))], axis=2)
        found = cox(terms, risk)
        return np.stack(
            [found.coefficients[:, 0], found.errors[:, 0], own.std(axis=(1, 2), ddof=1)]
        )

    cells = 4 * len(genes) * (1 + shared.shape[1]) ** 2
    return _effects(genes.columns, *np.hstack(map_blocks(fit, len(values), cells)))


def eliminate(genes: pd.DataFrame, others: Floats, risk: RiskSets) -> pd.DataFrame:
    """Drop a gene at a time while that lowers the AIC, as R's step does. `others` all stay."""
    terms = np.hstack([others, genes.to_numpy()])
    fixed = list(range(others.shape[1]))
    kept = [place for place in independent_columns(terms, risk.strata) if place not in fixed]

    def without(place: int) -> float:
        rest = [*fixed, *(other for other in kept if other != place)]
        if not rest:
            return -float(np.log(risk.sums(np.ones(len(terms)), efron=True)).sum())
        return float(np.nan_to_num(cox(terms[:, rest], risk).log_likelihood, nan=-np.inf))

    while kept:
        fit = cox(terms[:, fixed + kept], risk)
        own, errors = fit.coefficients[len(fixed) :], fit.errors[len(fixed) :]
        if np.isnan(own).any():
            # Together they order the patients perfectly. The least favoured one goes.
            kept.pop()
            continue
        likelihoods = [without(place) for place in kept]
        if fit.log_likelihood - max(likelihoods) >= 1:
            names = genes.columns[np.array(kept) - len(fixed)]
            return _effects(names, own, errors, terms[:, kept].std(axis=0, ddof=1))
        kept.pop(int(np.argmax(likelihoods)))
    raise _nothing_survives("backward elimination removes every gene")


def _penalty(tuning: Tuning, options: Options) -> tuple[int, list[Note]]:
    if options.net_genes:
        return int((tuning.path != 0).sum(axis=1).clip(max=options.net_genes).argmax()), []
    rule = options.penalty
    if rule == "1se" and tuning.path[tuning.one_standard_error].any():
        return tuning.one_standard_error, []
    message = "the 1-SE penalty keeps no gene, so the penalty of the lowest deviance is used"
    return tuning.best, [Note("caution", "ies", message)] if rule == "1se" else []


def select(design: Design, options: Options, seed: int) -> Selection:
    """Run the five steps, or raise `NothingSurvives`."""
    genes, clinical, risk = design
    complete = np.isfinite(clinical).all(axis=1)
    events = int(risk.event[complete].sum())
    if events < FEWEST_EVENTS // 2 or genes.empty:
        raise _nothing_survives(
            "there are too few events, or no gene varies and is in every sample"
        )
    steps = {"candidates": genes.columns}

    def survivors(step: str, passed: pd.Series, failure: str) -> pd.Index:
        if not passed.any():
            raise _nothing_survives(f"of {count(len(passed), 'gene')}, none {failure}")
        steps[step] = passed.index[passed]
        return steps[step]

    screen = each_gene(genes, risk)
    screen["q"] = false_discovery(screen["p"])
    limit = options.screen_p
    names = survivors("screen", screen["p"] < limit, f"has a Cox p below {limit:g}")

    rng = np.random.default_rng(seed)
    net = CoxNet(genes[names].to_numpy(), risk, options.alpha)
    folds = deal(risk.event.astype(int), min(_FOLDS, events), rng)
    tuning = tune(net, folds, options.net_genes or 0)
    chosen, notes = _penalty(tuning, options)
    found = pd.DataFrame({"elastic_net": tuning.path[chosen] * genes[names].std()})
    failure = "lowers the elastic net's cross-validated deviance (--net-genes overrides that test)"
    names = survivors("elastic_net", found["elastic_net"] != 0, failure)

    found["frequency"] = np.nan
    if options.bootstraps:
        size, penalty = len(genes), tuning.penalties[chosen]
        draws = rng.multinomial(size, np.full(size, 1 / size), options.bootstraps).astype(float)
        found["frequency"] = selection_frequency(net, draws, penalty, tuning.path[chosen])
        often = found["frequency"][names] >= options.min_frequency
        names = survivors(
            "bootstraps", often, f"is kept by {options.min_frequency:.0%} of the bootstraps"
        )

    risk = RiskSets(risk.time[complete], risk.event[complete], risk.strata[complete])
    genes, clinical = genes[names][complete], independent(clinical[complete], risk.strata)
    adjusted = each_gene(genes, risk, clinical)
    found = found.join(adjusted.drop(columns="coefficient").add_prefix("adjusted_"))
    failure = f"has a p below {_ADJUSTED_P} beside the clinical covariates"
    names = survivors("adjustment", adjusted["p"] < _ADJUSTED_P, failure)

    found = found.iloc[np.lexsort((-found["elastic_net"].abs(), -found["frequency"].fillna(0)))]
    most = events // _EVENTS_PER_GENE
    if len(names) > most:
        message = (
            f"{events} events can carry {count(most, 'gene')}, so only the most favoured of "
            f"{len(names)} enter backward elimination"
        )
        notes.append(Note("dropped", "ies", message))
    signature = eliminate(genes[found.index[found.index.isin(names)][:most]], clinical, risk)
    steps["elimination"] = signature.index
    found["in_signature"] = found.index.isin(signature.index)
    return Selection(signature, screen.sort_values("p"), found, tuning, chosen, steps, tuple(notes))
