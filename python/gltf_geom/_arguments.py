"""Checks numbers and names, so that a mistake is reported by its argument's name."""

import math
import operator
from collections.abc import Iterable
from typing import SupportsIndex

from ._errors import UsageError


def natural(name: str, value: SupportsIndex) -> int:
    """An integer that fits in 64 bits without a sign."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"`{name}` must be an integer, not {value!r}") from None
    if not 0 <= number < 1 << 64:
        raise UsageError(f"`{name}` is {number}; expected 0 to 2**64 - 1")
    return number


def optional(name: str, value: SupportsIndex | None) -> int | None:
    """Like `natural`, or None."""
    return None if value is None else natural(name, value)


def finite(name: str, value: float) -> float:
    """A number that is neither NaN nor infinite."""
    if not math.isfinite(value):
        raise UsageError(f"`{name}` has {value}; expected a finite number")
    return float(value)


def names(value: str | Iterable[str]) -> list[str]:
    """One name or several. A string is not taken for a list of its letters."""
    return [value] if isinstance(value, str) else list(value)
