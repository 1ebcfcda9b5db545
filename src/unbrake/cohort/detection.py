"""Recognise the unit of expression values where they leave no doubt."""

import math
from dataclasses import replace

import numpy as np

from unbrake.arrays import Floats
from unbrake.cohort.genes import MIN_UNIVERSE_COVERAGE, universe
from unbrake.cohort.units import UNIT_HELP, Unit
from unbrake.errors import InputError

LARGEST_LOG = 26.0  # log2 of 67 million reads for one gene
_LARGEST_PER_MILLION = 3e6  # FPKM can sum to somewhat more than a million
_SMALLEST_PER_MILLION = 5e4  # the coding genes' share of a total-RNA library can be this small
_OFFSETS = (1.0, 0.5, 0.25, 0.1, 0.01, 0.001)


def _unclear(finding: str) -> InputError:
    return InputError(f"cannot tell the unit: {finding}. Give --unit: {UNIT_HELP}")


def _whole_share(linear: Floats, tolerance: float = 0) -> float:
    """The share of whole numbers among the small positive values, which rounding spares."""
    small = (linear > 0.1) & (linear < 200)
    small = small if small.any() else linear > 0
    nearest = np.rint(linear)
    whole = np.abs(linear - nearest) <= tolerance * linear if tolerance else linear == nearest
    return float(np.count_nonzero(whole & small) / (np.count_nonzero(small) or 1))


def _are_counts(linear: Floats, offset: float) -> bool:
    """Whether undone logarithms are whole. Ones rounded to a decimal show it only near zero."""
    least = linear[(linear > 0.05) & (linear < 5.5)]
    whole = np.abs(least - np.round(least)) <= 0.04 * (least + offset)
    return _whole_share(linear, 5e-4) > 0.95 or (least.size > 100 and bool(whole.mean() > 0.95))


def _offset(values: Floats) -> float | None:
    """The pseudocount that the floor of the log2 values shows; None without a known floor."""
    floor = float(np.nanmin(values))
    if floor == 0:
        return 1.0
    if np.count_nonzero(values == floor) < 2:
        return None
    return next((c for c in _OFFSETS[1:] if abs(floor - math.log2(c)) < 0.005 + 1e-9), None)


def _is_centred(values: Floats) -> bool:
    """Whether genes, or samples, sit around zero. Log abundances are far wider than that."""
    negative = np.count_nonzero(values < 0) / np.count_nonzero(~np.isnan(values))
    if not 0.25 < negative < 0.8:
        return False
    spread = np.nanpercentile(values, [10, 50, 90])
    return bool(abs(spread[1]) < 0.8 and spread[2] - spread[0] < 5)


def _linear_unit(values: Floats, genome_wide: bool) -> Unit:
    whole = _whole_share(values)
    totals = values.sum(axis=1, where=~np.isnan(values))
    if not genome_wide:
        if whole == 1:
            raise _unclear(
                "these are whole numbers for a panel of genes, which may be NanoString counts, "
                "rounded TPM, or part of a table of read counts"
            )
        return Unit("tpm")
    if whole == 1 and np.all(np.abs(totals - 1e6) < 1e4):
        raise _unclear("these whole numbers sum to a million, as both rounded TPM and CPM do")
    if whole == 1 or (whole > 0.3 and np.median(totals) > _LARGEST_PER_MILLION):
        return Unit("counts")  # estimated counts are whole for most genes
    if whole <= 0.3 and totals.max() <= _LARGEST_PER_MILLION:
        return Unit("tpm" if totals.max() <= 1.001e6 else "fpkm")
    raise _unclear(
        f"the coding genes of a sample sum to as much as {totals.max():,.0f}, and the values are "
        "neither per million nor whole numbers"
    )


def _log_unit(values: Floats, genome_wide: bool) -> Unit:
    offset = _offset(values)
    unit = Unit("tpm", "log2", offset or 0.0)
    largest = float(np.nanmax(values))
    if not genome_wide:
        # No natural logarithm of a per-million value passes 14, and only log2 has those floors.
        if largest > 14 or offset not in (None, 1.0):
            return unit
        raise _unclear(
            f"a panel's values that end at {largest:.3g} may be linear, or logarithms to any base"
        )
    linear = unit.to_linear(values)
    total = float(np.median(np.nansum(linear, axis=1)))
    if offset and _are_counts(linear, offset):
        return Unit("counts", "log2", offset)
    natural = float(np.median(np.nansum(np.exp(values), axis=1)))
    if offset and _SMALLEST_PER_MILLION <= total <= _LARGEST_PER_MILLION < natural:
        return unit
    floor = np.nanmin(values, axis=1, keepdims=True)
    if floor.min() > 0 and largest > 10 and np.mean(values == floor) < 0.001:
        return Unit("intensity", "log2")  # sequencing would have left many genes at one floor
    raise _unclear(
        f"the values run from {floor.min():.3g} to {largest:.3g} like logarithms, but not like "
        "log2 of TPM, FPKM or counts with a usual pseudocount"
    )


def detect_unit(values: Floats, *, nanostring: bool = False) -> Unit:
    """The unit of some samples × genes, taken from the coding universe where there are any.

    With `nanostring`, the assay is known, and only the scale is in doubt.
    """
    measured = ~np.isnan(values)
    used = (measured & (values != 0)).any(axis=1)
    if not used.any():
        raise InputError("every expression value is zero or missing")
    wide = used & (measured.sum(axis=1) >= MIN_UNIVERSE_COVERAGE * len(universe()))
    values = values[wide if wide.any() else used]
    if _is_centred(values) and _offset(values) is None:
        return Unit("zscore")
    logged = np.nanmax(values, axis=1) <= LARGEST_LOG
    # Among read counts, a sample with only small values is merely shallow.
    if wide.any() and logged.any() and not logged.all() and _whole_share(values) < 1:
        raise InputError(
            "some samples look like logarithms and others do not. Put them all in one unit"
        )
    nanostring = nanostring and not wide.any()
    if logged.all() and (np.nanmin(values) < 0 or _whole_share(values) < 1):
        unit = _log_unit(values, bool(wide.any()))
        return replace(unit, quantity="nanostring") if nanostring else unit
    if np.nanmin(values) < 0:
        raise _unclear("some values are negative, yet others are too large for logarithms")
    return Unit("nanostring") if nanostring else _linear_unit(values, bool(wide.any()))
