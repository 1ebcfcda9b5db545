"""The choices of an IES training."""

from collections.abc import Sequence
from dataclasses import dataclass

from unbrake.cohort.patients import SURVIVAL
from unbrake.errors import unknown
from unbrake.models.fractions import SignatureMatrix
from unbrake.training.checks import check_number, check_whole

_SCALES, _PENALTIES = ("linear", "log"), ("1se", "min")
_MOST_BOOTSTRAPS = 100_000
_MOST_NET_GENES = 200


@dataclass(frozen=True)
class Options:
    """The defaults are the paper's, where it states them.

    Attributes:
        outcome: `pfs` or `os`. By default PFS, or OS where PFS has too few events.
        scale: `linear` or `log`, for log2(x + 1). By default linear on NanoString, as in the
            paper, and log on every other assay.
        screen_p: A gene enters the elastic net if its own Cox p is below this.
        alpha: The lasso's share of the penalty.
        penalty: `1se` or `min`: the rule that picks λ from the 10-fold deviance.
        net_genes: Overrides that rule with the largest λ that keeps so many genes.
        bootstraps: The resamples behind the selection frequencies; 0 skips that step.
        min_frequency: The share of them that must keep a gene. Correlated genes take turns, so a
            majority would be too much to ask of a whole transcriptome.
        adjust: The clinical covariates, or `none`. By default, the usual ones that are recorded.
        signature_matrix: Genes × cell types for ν-SVR fractions, in place of quanTIseq's.
    """

    outcome: str | None = None
    scale: str | None = None
    screen_p: float = 0.05
    alpha: float = 0.5
    penalty: str = "1se"
    net_genes: int | None = None
    bootstraps: int = 1000
    min_frequency: float = 0.25
    adjust: str | Sequence[str] | None = None
    signature_matrix: SignatureMatrix | None = None

    def __post_init__(self) -> None:
        if self.outcome not in (None, *SURVIVAL):
            raise unknown("outcome", str(self.outcome), SURVIVAL)
        if self.scale not in (None, *_SCALES):
            raise unknown("scale", str(self.scale), _SCALES)
        if self.penalty not in _PENALTIES:
            raise unknown("penalty", str(self.penalty), _PENALTIES)
        check_number("--screen-p", self.screen_p, 0, 1, "(]")
        check_number("--alpha", self.alpha, 0, 1, "(]")
        check_number("--min-frequency", self.min_frequency, 0, 1, "(]")
        check_whole("--bootstraps", self.bootstraps, 0, _MOST_BOOTSTRAPS)
        if self.net_genes is not None:
            check_whole("--net-genes", self.net_genes, 1, _MOST_NET_GENES)
