"""The `Cohort`, the sample table's schema, expression units and gene identity."""

from unbrake.cohort.cohort import Cohort, check_cohort
from unbrake.cohort.expression import Expression
from unbrake.cohort.units import Unit

__all__ = ["Cohort", "Expression", "Unit", "check_cohort"]
