"""The public network: the interactome of Cheng et al., and STRING 12 at a score of 800 or more."""

import io
import struct
from pathlib import Path

import numpy as np
import pandas as pd

from unbrake.cohort.genes import current_symbols
from unbrake.datasets.cache import cached_table
from unbrake.datasets.download import fetch_file, pinned
from unbrake.readers.files import open_bytes

FILES = ("ppi_remove_self_loop.txt", "sysdata.rda")


def string_neighbours(path: Path) -> dict[str, list[str]]:
    """STRING's genes and their neighbours, from the last object of pathfindR's pinned R data.

    A general parser takes a hundred times as long, on the six other objects. The checksum fixes
    the layout: a list of character vectors, and then their names as one more.
    """
    with open_bytes(path) as packed:
        stream = io.BytesIO(packed.read().rpartition(b"\x0fstring_adj_list")[2])

    def length() -> int:
        return struct.unpack(">4xi", stream.read(8))[0]

    def texts() -> list[str]:
        return [stream.read(length()).decode() for _ in range(length())]

    neighbours = [texts() for _ in range(length())]
    start_of_names = struct.pack(">ii", 16, len(neighbours))  # 16 is R's type of text vectors
    stream.seek(stream.getvalue().index(start_of_names, stream.tell()))
    return dict(zip(texts(), neighbours, strict=True))


def _edges() -> pd.DataFrame:
    cheng, pathfindr = map(fetch_file, FILES)
    string = [
        (gene, other) for gene, near in string_neighbours(pathfindr).items() for other in near
    ]
    ends = np.vstack(
        [pd.read_csv(cheng, sep="\t", header=None, dtype=str), np.array(string, object)]
    )
    codes, names = pd.factorize(ends.ravel())
    symbols = pd.Categorical(current_symbols(names))
    return pd.DataFrame({"a": symbols[codes[0::2]], "b": symbols[codes[1::2]]}).dropna()


def interactome() -> pd.DataFrame:
    """Pairs of current symbols, as the categorical columns `a` and `b`. A pair may repeat."""
    return cached_table("interactome", [pinned()[name] for name in FILES], _edges)
