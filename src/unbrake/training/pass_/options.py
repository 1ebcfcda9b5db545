"""The settings of PASS, and the paper's values for each of its four variants."""

import math
from dataclasses import dataclass

from unbrake.datasets.gene_sets import Source
from unbrake.errors import unknown
from unbrake.training.checks import check_number, check_whole

CONTRASTS = ("response", "time")


@dataclass(frozen=True)
class Options:
    """`unbrake train pass --help` explains each. `alpha` and `tau` default to the paper's."""

    contrast: str = "response"
    sets: Source = "reactome"
    min_size: int = 15
    max_size: int = 500
    permutations: int = 10_000
    fdr: float = 0.05
    top: int = 15
    alpha: float | None = None
    tau: float | None = None
    weighted: bool = False
    penalty: float | None = None
    without_liver: bool = False

    def __post_init__(self) -> None:
        if self.contrast not in CONTRASTS:
            raise unknown("contrast", str(self.contrast), CONTRASTS)
        check_whole("--max-size", self.max_size, 1)
        check_whole("--min-size", self.min_size, 1, self.max_size)
        check_whole("--permutations", self.permutations, 1)
        check_whole("--top", self.top, 1)
        check_number("--fdr", self.fdr, 0, 1, "(]")
        if self.alpha is not None:
            check_number("--alpha", self.alpha, 0, 1)
        if self.tau is not None:
            check_number("--tau", self.tau, 0, 1, "()")
        if self.penalty is not None:
            check_number("--penalty", self.penalty, 0, math.inf, "()")

    def variant(self, timepoint: str) -> str:
        return f"{'PASS' if self.contrast == 'response' else 'TimeANLS'}-{timepoint.upper()}"

    def alpha_at(self, timepoint: str) -> float:
        usual = 0.6 if self.variant(timepoint) == "PASS-ON" else 0.5
        return usual if self.alpha is None else self.alpha

    def tau_at(self, timepoint: str) -> float:
        return self.tau or (3 / 5 if self.variant(timepoint) == "PASS-PRE" else 2 / 3)
