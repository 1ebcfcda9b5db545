"""Refuse an option's value, in the same words for every method."""

import math
from numbers import Integral, Real
from typing import Any

from unbrake.errors import InputError


def check_whole(option: str, given: Any, least: int, most: float = math.inf) -> None:
    if not (isinstance(given, Integral) and least <= int(given) <= most):
        span = f"from {least} to {most:,}" if most < math.inf else f"of {least} or more"
        raise InputError(f"{option} takes a whole number {span}, not {given!r}.")


def check_number(option: str, given: Any, low: float, high: float, ends: str = "[]") -> None:
    """A round bracket in `ends` leaves that end of the range out."""
    with_low, with_high = ends[0] == "[", ends[1] == "]"
    number = float(given) if isinstance(given, Real) else math.nan
    if not (low < number < high or (with_low and number == low) or (with_high and number == high)):
        span = f"{'from' if with_low else 'above'} {low:g}"
        if high < math.inf:
            span += f" {'up to' if with_high else 'and below'} {high:g}"
        raise InputError(f"{option} takes a number {span}, not {given!r}.")
