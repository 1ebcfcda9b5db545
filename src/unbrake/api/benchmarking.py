"""Compare biomarkers over the public cohorts and the user's own."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from unbrake import datasets as public
from unbrake.api.records import check_figures, report_files, table_files, write_results
from unbrake.api.scoring import Models, choose_models
from unbrake.arrays import Flags
from unbrake.cohort import Cohort
from unbrake.cohort.cohort import check_cohort
from unbrake.cohort.outcomes import check_choices, has_outcomes
from unbrake.datasets.registry import DATASETS, overlapping
from unbrake.errors import InputError, listing
from unbrake.evaluation.benchmark import BASELINES, Benchmark, Unit, pool_units
from unbrake.evaluation.extra_scores import add_outside, check_directions
from unbrake.evaluation.patients import TooFew, aligned, gather
from unbrake.evaluation.provenance import (
    counted_elsewhere,
    recognised_sources,
    recognition_notes,
    sources,
)
from unbrake.evaluation.treatment import without_icb
from unbrake.models import Model, Scores, catalogue
from unbrake.models.scoring import score_models
from unbrake.notes import Note
from unbrake.parallel import with_progress
from unbrake.readers.files import PathLike
from unbrake.readers.gene_sets import GeneSets
from unbrake.readers.names import Names, listed
from unbrake.readers.outside_scores import OutsideScores, read_outside_scores

_OWN = "yours"


def _among(cohort: Cohort, kept: Flags) -> Cohort:
    """If all are kept, the cohort itself, which is then not searched for public patients again."""
    return cohort if kept.all() else cohort.subset(cohort.samples.index[kept])


def _parts(cohort: Cohort, own: bool) -> Iterator[tuple[str, str, Cohort]]:
    """The name, source and samples of each cohort in a table."""
    source = sources(cohort)
    names = list(source.unique())
    for name in names:
        label = f"{name} ({_OWN})" if own and name in DATASETS else name or _OWN
        while label != name and label in names:
            label += "*"
        part = _among(cohort, (source == name).to_numpy())
        # A copy of a public cohort is not pooled beside the original.
        yield label, recognised_sources(part).mode()[0] or label, part


def _eligible(name: str, part: Cohort, present: set[str], log: list[Note]) -> Cohort:
    """Without the patients who had no ICB, and those who are counted in another cohort."""
    control, notes = without_icb(part.column("arm"), name)
    twice, twin_notes = counted_elsewhere(recognised_sources(part), present)
    log += notes + twin_notes
    return _among(part, ~(control | twice))


def _units(name: str, source: str, part: Cohort, scores: Scores, endpoint: str) -> Iterator[Unit]:
    for timepoint in ("pre", "on"):
        if (part.timepoint == timepoint).any():
            yield Unit(name, source, gather(aligned(scores, part), part, endpoint, timepoint))


def _check_outside(outside: OutsideScores, matched: Mapping[str, list[str]]) -> None:
    if not any(matched.values()):
        ids = listing(outside.table.index, 3)
        raise InputError(f"{outside.name}: none of its ids ({ids}) is a sample of these cohorts.")
    groups: dict[str, set[str]] = defaultdict(set)
    for source, samples in matched.items():
        groups[min(overlapping({source}))].update(samples)
    unplaced = set(outside.table.index[outside.cohorts == ""])
    counts = Counter(sample for samples in groups.values() for sample in samples & unplaced)
    if shared := [sample for sample, times in counts.items() if times > 1]:
        raise InputError(
            f"{outside.name}: several cohorts have samples called {listing(sorted(shared), 3)}. "
            "Add a column `cohort` that says which is meant."
        )


def _gathered(
    names: Sequence[str],
    own: Cohort | None,
    models: Sequence[Model],
    outside: OutsideScores | None,
    directions: Mapping[str, str],
    endpoint: str,
) -> tuple[list[Unit], list[Note]]:
    """Score the public cohorts and then the user's, with one in memory at a time."""
    present = {*names, *([] if own is None else recognised_sources(own))}
    units: list[Unit] = []
    log = list(outside.log if outside else ())
    matched: dict[str, list[str]] = defaultdict(list)
    entries: list[str | Cohort] = [*dict.fromkeys(names), *([own] if own else [])]
    for entry in with_progress(entries, "Scoring"):
        whole = public.load(entry) if isinstance(entry, str) else entry
        scores = score_models(whole, models)
        if whole is own:
            log += [*whole.log, *recognition_notes(whole)]
            log += [note for note in scores.log if note.subject not in scores.models]
        else:
            log += [note for note in whole.log if note.subject == entry]
        if outside is not None:
            rows = outside.of(sources(whole))
            scores = add_outside(replace(scores, log=()), rows, directions, apart=True)
            log += scores.log
            for sample, source in sources(whole)[rows.index].items():
                matched[source].append(sample)
        for name, source, part in _parts(whole, whole is own):
            units += _units(name, source, _eligible(name, part, present, log), scores, endpoint)
    if outside is not None:
        _check_outside(outside, matched)
    return units, log


def benchmark(
    cohort: Cohort | None = None,
    *,
    datasets: Names = None,
    only: Names = None,
    model: Models = None,
    genes: PathLike | GeneSets | None = None,
    outside: Any = None,
    directions: Mapping[str, str] | None = None,
    endpoint: str = "objective",
    out: PathLike | None = None,
    figures: str | None = None,
) -> Benchmark:
    """Evaluate biomarkers on many cohorts, and pool each one's results by random effects.

    Args:
        cohort: The user's own patients, to add. A `cohort` column splits them.
        datasets: The public cohorts. By default, all that had ICB.
        only: As in `score`, like `model` and `genes`. GEP and TMB are always there, as baselines.
        outside: Scores from other tools, by `sample` and, where ids repeat, `cohort`.
        directions: For outside scores, whether higher means `response` or `resistance`.
        endpoint: `objective` or `benefit`. A cohort that has only another label uses that one.
        out: A folder for the tables and the report.
        figures: Also write each figure there, as `svg`, `pdf` or `png`.
    """
    check_choices(endpoint)
    check_figures(figures)
    if cohort is not None:
        check_cohort(cohort)
        if not has_outcomes(cohort):
            raise InputError("Your cohort has no outcomes, so it cannot enter a benchmark.")
    check_directions(outside, directions)
    names = [n for n in DATASETS if n != "no_icb"] if datasets is None else list(listed(datasets))
    models = choose_models(only, model, genes)
    models[:0] = [catalogue()[n] for n in BASELINES if all(own.name != n for own in models)]
    given = None if outside is None else read_outside_scores(outside)
    units, log = _gathered(names, cohort, models, given, directions or {}, endpoint)
    try:
        result = pool_units(units, log)
    except TooFew as shortage:
        raise InputError(f"There is nothing to pool: {shortage}.") from shortage
    if out is not None:
        tables = {"benchmark": result.table, "cohorts": result.cohorts, "notes": result.notes}
        options = {**(cohort.options if cohort else {}), "endpoint": endpoint, "only": only}
        options |= {"model": model, "genes": genes, "outside": outside, "directions": directions}
        inputs = [*(cohort.files if cohort else ()), model, genes, outside]
        files = table_files(tables) | report_files(result, figures)
        write_results(out, "benchmark", files, options, inputs, names)
    return result
