"""The options of MIAS, and its variants."""

from dataclasses import dataclass
from typing import Any

from unbrake.errors import InputError, unknown
from unbrake.models import Model
from unbrake.network.association import RESTART, Genes
from unbrake.readers.files import PathLike
from unbrake.training.checks import check_whole

# The paper's four scenarios: how each chooses its genes.
ABLATIONS = {
    "signature": "by the rank product of the network walk and the immune correlation",
    "network-only": "by the network walk alone",
    "immune-only": "by the immune correlation alone",
    "random": "at random",
}
COMBINATIONS = ("rank-product", "svm")  # with IMPRES
VARIANTS = (*ABLATIONS, *COMBINATIONS)
_FEWEST_GENES, _MOST_GENES = 5, 2_000


@dataclass(frozen=True)
class Options:
    """`variant` is the model that is returned. The others are trained too, to compare it with.

    `signature` is a model, its file or a catalogue name: it is combined with IMPRES as it is.
    """

    variant: str = "signature"
    size: int = 100
    signature: Model | PathLike | None = None
    network: Any = None
    seeds: Genes = None
    restart: float = RESTART
    quantile_normalise: bool = False

    def __post_init__(self) -> None:
        if self.variant not in VARIANTS:
            raise unknown("variant", self.variant, VARIANTS)
        check_whole("--size", self.size, _FEWEST_GENES, _MOST_GENES)
        if self.signature is not None and self.variant in ABLATIONS:
            raise InputError("--signature goes with --variant rank-product or --variant svm.")
