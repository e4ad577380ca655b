"""Batched search for the float at which a monotone condition changes."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from possibly.numerics.arrays import Array, Mask

_SIGN = np.uint64(1 << 63)
PROBES_PER_CALL = 256


def _rank(x: Array) -> NDArray[np.uint64]:
    """Number the floats in increasing order."""
    bits = (x + 0.0).view(np.uint64)
    return np.where(bits >= _SIGN, _SIGN - (bits - _SIGN), bits + _SIGN)


def _unrank(rank: NDArray[np.uint64]) -> Array:
    return np.where(rank >= _SIGN, rank - _SIGN, (_SIGN - rank) + _SIGN).view(np.float64)


def dividers(a: Array, b: Array, parts: int) -> Array:
    """Return rows of the floats that cut each bracket into parts with equally many floats."""
    low, high = _rank(np.minimum(a, b)), _rank(np.maximum(a, b))
    step = np.maximum((high - low) // np.uint64(parts), np.uint64(1))
    return _unrank(np.minimum(low + np.arange(1, parts, dtype=np.uint64)[:, None] * step, high))


def boundary(
    holds: Callable[[Array], Mask], inside: Array, outside: Array, per_call: int = PROBES_PER_CALL
) -> tuple[Array, Array]:
    """Narrow each bracket to two adjacent floats: the last where `holds`, the first where not.

    `holds` gets one row of probes per bracket. The search counts floats rather than measuring
    length, so it needs no scale or tolerance, and either end may be infinite. A few brackets get
    many probes `per_call`, because the cost of a call then outweighs the cost of a probe.
    """
    good, bad = _rank(inside), _rank(outside)
    rising = (bad > good)[:, None]
    parts = max(2, per_call // max(1, good.size))
    multiples = np.arange(1, parts, dtype=np.uint64)
    rows = np.arange(good.size)
    while True:
        width = (np.maximum(good, bad) - np.minimum(good, bad))[:, None]
        if (width <= 1).all():
            return _unrank(good), _unrank(bad)
        step = np.maximum(width // np.uint64(parts), np.uint64(1))
        offsets = np.minimum(step * multiples, np.maximum(width, np.uint64(1)) - np.uint64(1))
        probes = np.where(rising, good[:, None] + offsets, good[:, None] - offsets)
        passed = np.logical_and.accumulate(holds(_unrank(probes)) | (offsets == 0), axis=1)
        ladder = np.column_stack([good, probes, bad])
        last = passed.sum(axis=1)
        good, bad = ladder[rows, last], ladder[rows, last + 1]
