"""Seeded folds, and even samples."""

import numpy as np

from unbrake.arrays import Integers


def deal(classes: Integers, folds: int, rng: np.random.Generator) -> Integers:
    """A fold for each unit, dealt at random so that every class is spread evenly, however rare."""
    order = np.lexsort((rng.random(len(classes)), classes))
    dealt = np.empty(len(classes), dtype=np.intp)
    dealt[order] = np.arange(len(classes)) % folds
    return dealt


def evenly_spaced(size: int, most: int) -> Integers:
    """Up to `most` of the places from 0 to `size`, with the first and the last.

    >>> evenly_spaced(9, 3).tolist(), evenly_spaced(2, 3).tolist()
    ([0, 4, 8], [0, 1])
    """
    return np.unique(np.linspace(0, size - 1, most).round().astype(int))
