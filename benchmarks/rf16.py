"""RF16 beside scikit-learn: the grid and scoring, in CPU seconds on one core."""

import time

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from timing import show

import unbrake
from unbrake.models import load_model
from unbrake.models.registry import FOLDER
from unbrake.training.rf16.features import RF16, design
from unbrake.training.rf16.grid import FOLDS, WHOLE, Grid, search

# Leaves of 8 leave 3 of the 10 values of min_split distinct, which is the whole grid's average.
# One depth shares no tree with another, so the whole grid gains more than this slice does.
SLICE = Grid((8,), (8,), WHOLE.min_split, tuple(range(10, 101, 10)))
NAMES = ("max_depth", "min_samples_leaf", "min_samples_split", "n_estimators")


def cpu(work, *arguments, repeats=1, **options):
    """The least CPU time of some runs, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work(*arguments, **options)
        times.append(time.process_time() - start)
    return min(times), result


def row(work, ours, theirs, difference):
    return [work, ours, theirs, theirs / ours, float(np.abs(difference).max())]


def grid(values, labels):
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    points = dict(zip(NAMES, SLICE, strict=True))
    peer = GridSearchCV(RandomForestClassifier(random_state=0), points, cv=folds, refit=False)
    ours, table = cpu(search, values, labels, SLICE, 0, repeats=2)
    theirs, _ = cpu(peer.fit, values, labels)
    difference = table["accuracy"] - peer.cv_results_["mean_test_score"]
    return row(f"Grid, {len(table)} settings × {FOLDS} folds", ours, theirs, difference)


def patients(samples, size):
    """Simulated patients: each feature is drawn by itself from the real ones."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: rng.choice(samples[name], size) for name in RF16})
    return unbrake.read(samples=table.assign(sample=[f"P{n}" for n in range(size)]))


def scoring(peer, cohort, repeats):
    """`unbrake.score` starts from the sample table, and the peer from a finished matrix."""
    values = design(cohort, RF16).to_numpy()
    ours, scores = cpu(unbrake.score, cohort, only="rf16", repeats=repeats)
    theirs, chances = cpu(peer.predict_proba, values, repeats=repeats)
    return row(f"Score {len(cohort):,}", ours, theirs, scores.table["rf16"] - chances[:, 1])


if __name__ == "__main__":
    train = unbrake.datasets.load("chowell_train")
    values, labels = design(train, RF16).to_numpy(), train.samples["response"].to_numpy() == 1
    peer = RandomForestClassifier(1000, max_depth=8, min_samples_leaf=20, random_state=0)
    peer.fit(values, labels)
    with unbrake.workers(1):
        sizes = {1: 20, 500: 5, 10_000: 2, 100_000: 2}
        rows = [scoring(peer, patients(train.samples, n), repeats) for n, repeats in sizes.items()]
        rows.append(grid(values, labels))
    show(["Work", "unbrake", "scikit-learn", "Times as fast", "Largest difference"], rows)
    loads = [cpu(load_model, FOLDER / f"{name}.json", repeats=5)[0] for name in ("rf16", "rf11")]
    print(f"\nLoading rf16 and rf11 takes {sum(loads):.3f} s.")
