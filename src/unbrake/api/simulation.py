"""A simulated cohort that the whole catalogue can score."""

from unbrake.cohort import Cohort
from unbrake.cohort.genes import universe
from unbrake.datasets import simulate as simulator
from unbrake.models import catalogue

_CARRY_THE_SIGNAL = ("mias", "ifng18", "teff_poplar", "ctl")


def simulate(size: int = 120, *, effect: float = 1.0, seed: int = 0) -> Cohort:
    """Simulated read counts, clinical values and outcomes. No patient in it is real.

    A hidden trait raises the T-cell genes, and the log odds of response by `effect` per SD.
    """
    models = catalogue()
    genes = {*universe(), *(gene for model in models.values() for gene in model.genes)}
    planted = {gene for name in _CARRY_THE_SIGNAL for gene in models[name].genes}
    return simulator.simulate(size, sorted(genes), sorted(planted), effect=effect, seed=seed)
