"""The array types that signatures use, and results that come in parts."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def joined(parts: Iterable[Iterable[np.ndarray]]) -> list[np.ndarray]:
    """Several arrays, from the tuples of them that each block of rows gave.

    >>> joined([([1], [5]), ([2], [6])])
    [array([1, 2]), array([5, 6])]
    """
    return [np.concatenate(pieces) for pieces in zip(*parts, strict=True)]
