"""The human genome's builds and chromosomes."""

import re
from functools import lru_cache
from typing import Literal

from unbrake.errors import InputError

Build = Literal["GRCh37", "GRCh38"]

CHROMOSOMES = (*map(str, range(1, 23)), "X", "Y")
# fmt: off
LENGTHS: dict[Build, tuple[int, ...]] = {
    "GRCh37": (
        249250621, 243199373, 198022430, 191154276, 180915260, 171115067, 159138663, 146364022,
        141213431, 135534747, 135006516, 133851895, 115169878, 107349540, 102531392, 90354753,
        81195210, 78077248, 59128983, 63025520, 48129895, 51304566, 155270560, 59373566,
    ),
    "GRCh38": (
        248956422, 242193529, 198295559, 190214555, 181538259, 170805979, 159345973, 145138636,
        138394717, 133797422, 135086622, 133275309, 114364328, 107043718, 101991189, 90338345,
        83257441, 80373285, 58617616, 64444167, 46709983, 50818468, 156040895, 57227415,
    ),
}
# fmt: on
_NAMES: dict[Build, str] = {"GRCh37": r"(grch|b)?37|hg19|hs37d5", "GRCh38": r"(grch|hg|b)?38"}


def build_named(name: object) -> Build:
    """The build that a name stands for.

    >>> build_named("hg19"), build_named("GRCh38.p13")
    ('GRCh37', 'GRCh38')
    """
    for build, pattern in _NAMES.items():
        if re.fullmatch(rf"({pattern})(\.p?\d+)?", str(name).strip().lower()):
            return build
    raise InputError(f"The genome build {name!r} is neither GRCh37 (hg19) nor GRCh38 (hg38).")


@lru_cache(maxsize=4096)
def chromosome_named(name: str) -> str:
    """A chromosome as Ensembl writes it. FACETS calls X 23."""
    bare = name.upper().removeprefix("CHR").removesuffix(".0").lstrip("0")
    return {"23": "X", "24": "Y", "M": "MT"}.get(bare, bare)
