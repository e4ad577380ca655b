"""Contour heights and confidences."""

from decimal import Decimal
from typing import Any

from possibly.numerics.arrays import real


def check_level(value: Any, name: str) -> float:
    """Return a height or a confidence as a float between 0 and 1."""
    level = real(value, name)
    if not 0 <= level <= 1:
        remedy = f" For {level:g}%, pass {level / 100:g}." if 1 < level <= 100 else ""
        raise ValueError(f"{name} must lie between 0 and 1, got {level:g}.{remedy}")
    return level


def complement(level: float) -> float:
    """Return 1 − level in decimal, so that 0.9 gives 0.1 and not 0.09999999999999998."""
    return float(1 - Decimal(repr(float(level))))


def alpha_of(confidence: Any) -> float:
    """Return the height above which the region of this confidence lies."""
    return complement(check_level(confidence, "confidence"))
