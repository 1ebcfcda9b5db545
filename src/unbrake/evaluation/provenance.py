"""Which samples a model was trained on, and which are in two cohorts."""

import hashlib
from collections.abc import Collection, Iterator
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from unbrake.arrays import Flags
from unbrake.cohort import Cohort
from unbrake.cohort.outcomes import response_labels
from unbrake.datasets.registry import DATASETS, SAME_PATIENT_FILE, overlapping
from unbrake.errors import listing
from unbrake.evaluation.recognition import FEWEST_TO_RECOGNISE, public_cohorts_of, stem
from unbrake.models import Model, Scores
from unbrake.models.format import Applies
from unbrake.models.scoring import score_models
from unbrake.notes import Note, affected

_FARTHEST = 50  # in units of a score's fourth digit
_MOST_TRIES = 200_000
# One evaluation asks several times, and a search of a million rows takes seconds.
_SEARCHED: WeakKeyDictionary[Cohort, pd.Series] = WeakKeyDictionary()


def sources(cohort: Cohort) -> pd.Series:
    """Each sample's cohort, spelt as the public ones are; the empty string for none."""
    codes, names = pd.factorize(cohort.column("cohort"))
    spelt = np.array([*(str(name).strip().lower() for name in names), ""], dtype=object)
    return pd.Series(spelt[codes], cohort.samples.index, object)


def _kinds_of_id(samples: pd.DataFrame) -> Iterator[pd.Index]:
    if "patient" in samples:
        yield pd.Index(samples["patient"].fillna("").astype(str))
    yield samples.index


def _search(cohort: Cohort) -> pd.Series:
    """The public cohort of each sample whose id and outcomes give one away; else ''."""
    found = pd.Series("", cohort.samples.index, object)
    labelled = cohort.samples.assign(response=response_labels(cohort).values)
    for name, samples in labelled.groupby(sources(cohort)):
        if name not in DATASETS and len(samples) >= FEWEST_TO_RECOGNISE:
            for ids in _kinds_of_id(samples):
                public = public_cohorts_of(samples, ids)
                found[samples.index[public != ""]] = public[public != ""]
    return found


def recognised_sources(cohort: Cohort) -> pd.Series:
    """`sources`, with the public cohort's name wherever ids and outcomes give one away."""
    if cohort not in _SEARCHED:
        _SEARCHED[cohort] = _search(cohort)
    found = _SEARCHED[cohort]
    return sources(cohort).mask(found != "", found)


def recognition_notes(cohort: Cohort) -> Iterator[Note]:
    recognised = recognised_sources(cohort)
    found = recognised.where(recognised != sources(cohort))
    for name in found.dropna().unique():
        message = f"by their ids and outcomes, these are patients of the public cohort {name}"
        yield Note("assumed", "cohort", message, affected(found.index, found == name))


@cache
def _same_patients() -> pd.DataFrame:
    """Pairs of samples of one patient. Where both are present, the second is kept."""
    pairs = pd.read_csv(SAME_PATIENT_FILE, dtype=object)
    return pairs.set_axis(["own", "sample", "other", "twin"], axis=1)


def _among(source: pd.Series, cohorts: pd.Series, samples: pd.Series) -> Flags:
    """Which samples are among some, each of which is given by its cohort and its id."""
    wanted = set(zip(cohorts, map(stem, samples), strict=True))
    found, rows = np.zeros(len(source), dtype=bool), np.flatnonzero(source.isin(cohorts))
    found[rows] = [(name, stem(sample)) in wanted for sample, name in source.iloc[rows].items()]
    return found


def counted_elsewhere(source: pd.Series, cohorts: Collection[str] = ()) -> tuple[Flags, list[Note]]:
    """The samples of patients who are also in another cohort of the table, or in `cohorts`."""
    pairs = _same_patients()
    here = source.reindex(pairs["twin"]).to_numpy() == pairs["other"].to_numpy()
    pairs = pairs[here | pairs["other"].isin(cohorts)]
    twice, notes = _among(source, pairs["own"], pairs["sample"]), []
    for name, own in source[twice].groupby(source[twice]):
        others = listing(pairs.loc[pairs["own"] == name, "other"].unique())
        message = f"patients who are also in {others} count only there"
        notes.append(Note("dropped", name, message, tuple(own.index)))
    return twice, notes


def from_cohorts(source: pd.Series, names: set[str]) -> Flags:
    """The samples of those cohorts, and of the same patients in other cohorts."""
    found, pairs = source.isin(overlapping(names)).to_numpy(), _same_patients()
    for cohort, sample, other in (("own", "sample", "other"), ("other", "twin", "own")):
        if len(named := pairs[pairs[other].isin(names)]):
            found = found | _among(source, named[cohort], named[sample])
    return found


def _digest(sample: object, value: float) -> str:
    return hashlib.sha256(f"{sample}|{value:.4g}".encode()).hexdigest()[:12]


def digests_of(values: pd.Series) -> pd.Series:
    """A digest of each scored sample's id and score: ids alone repeat between cohorts."""
    values = values.dropna()
    return pd.Series([*map(_digest, values.index, values)], values.index, object)


def _behind_digests(values: pd.Series, digests: frozenset[str]) -> list[str]:
    """The samples behind some digests.

    Another unit, or fewer decimals in a file, can move a score's last digit. So once some samples
    are found, the others' neighbouring scores are tried too.
    """
    found = digests_of(values).isin(digests)
    known, others = list(found.index[found]), values[found.index[~found]]
    if not known or len(known) == len(digests) or others.empty:
        return known
    reach = min(_MOST_TRIES // (2 * len(others)), _FARTHEST)
    for sample, value in others[others != 0].items():
        near = value + 10 ** (np.floor(np.log10(abs(value))) - 3) * np.arange(-reach, reach + 1)
        if any(_digest(sample, other) in digests for other in near.tolist()):
            known.append(sample)
    return known


def _own_scores(model: Model, cohort: Cohort, scores: Scores | None = None) -> pd.Series:
    if scores is None or (scores.within_cohort and (model.frozen or model.genes)):
        scores = score_models(cohort, [model])
    return scores.table[model.name]


def _scores_of_parts(model: Model, cohort: Cohort) -> Iterator[pd.Series]:
    for step in model.trained_parts:
        part = {"outputs": {"score": step}, "flags": (), "applies": Applies()}
        yield _own_scores(model.model_copy(update=part), cohort)


def with_provenance(
    model: Model, cohort: Cohort, used: pd.Index, scores: Scores | None = None
) -> Model:
    """The model, knowing the patients of the `used` samples: by public cohort, and by digest.

    The digests find the patients of a private cohort, and of a public one that is not recognised.
    `scores` of the whole cohort spare scoring it again.
    """
    public = {*model.training_cohorts, *(set(recognised_sources(cohort)[used]) & set(DATASETS))}
    samples = cohort.samples.index[cohort.patient.isin(cohort.patient[used])]
    digests = digests_of(_own_scores(model, cohort, scores)[samples])
    found = {"training_cohorts": public, "training_samples": {*model.training_samples, *digests}}
    return model.model_copy(update={key: tuple(sorted(value)) for key, value in found.items()})


def seen_in_training(scores: Scores, cohort: Cohort) -> pd.DataFrame:
    """Samples × biomarkers: whether the sample's patient helped to make the model."""
    source = recognised_sources(cohort)
    seen = np.zeros(scores.table.shape, dtype=bool, order="F")
    for column, model in zip(seen.T, scores.models.values(), strict=True):
        if model.training_cohorts:
            column[:] = from_cohorts(source, {name.lower() for name in model.training_cohorts})
        if model.training_samples:
            for values in (_own_scores(model, cohort, scores), *_scores_of_parts(model, cohort)):
                known = _behind_digests(values, frozenset(model.training_samples))
                column |= cohort.patient.isin(cohort.patient[known]).to_numpy()
    return pd.DataFrame(seen, scores.table.index, scores.table.columns)
