"""Set functions on all subsets of a small frame. Bit i of an index says whether label i is in."""

from functools import reduce

import numpy as np

from possibly.credal.frames import Labels
from possibly.credal.masses import Masses
from possibly.numerics.arrays import Array

MAX_LABELS = 24

_OVER_SUBSETS = np.array([[1.0, 0.0], [1.0, 1.0]])
_MOEBIUS = np.array([[1.0, 0.0], [-1.0, 1.0]])
_LABELS_AT_ONCE = 4
_ROUNDING = 1e-9


def check_frame(frame: Labels) -> None:
    if frame.size > MAX_LABELS:
        raise ValueError(
            f"A frame of {frame.size:,} labels has 2^{frame.size} subsets; the limit for all "
            f"subsets is {MAX_LABELS} labels. Ask about single events instead."
        )


def _transformed(values: Array, step: Array) -> Array:
    """Apply a 2 × 2 `step` along every label; several at once make one fast matrix product."""
    left = values.size.bit_length() - 1
    while left:
        taken = min(left, _LABELS_AT_ONCE)
        # Each product also rotates the labels, so that they end up in their first order.
        block: Array = reduce(lambda a, b: np.kron(a, b).astype(float), [step] * taken)
        values = block @ values.reshape(-1, 2**taken).T
        left -= taken
    return values.ravel()


def table(source: Masses, kind: str) -> Array:
    """Return the mass, belief, plausibility or commonality of every subset."""
    masses = np.zeros(2**source.frame.size)
    masses[source.sets[:, 0]] = source.masses
    if kind == "mass":
        return masses
    if kind == "commonality":
        values = _transformed(masses, _OVER_SUBSETS.T)
    else:
        masses[0] = 0.0
        values = _transformed(masses, _OVER_SUBSETS)
        if kind == "plausibility":
            values = values[-1] - values[::-1]
    return np.asarray(np.clip(values, 0.0, 1.0, out=values))


def inverted(beliefs: Array, frame: Labels) -> Masses:
    """Return the masses whose belief function this is, by Möbius inversion."""
    if abs(beliefs[0]) > _ROUNDING or abs(beliefs[-1] - 1) > _ROUNDING:
        raise ValueError(
            f"Belief must be 0 on the empty set and 1 on the frame, got {beliefs[0]:g} and "
            f"{beliefs[-1]:g}."
        )
    masses = _transformed(beliefs, _MOEBIUS)
    worst = int(masses.argmin())
    if masses[worst] < -_ROUNDING:
        culprit = {label for bit, label in enumerate(frame.labels) if worst >> bit & 1}
        raise ValueError(
            f"This is not a belief function: {culprit} would get mass {masses[worst]:.3g}. "
            "For general lower probabilities, use CredalSet."
        )
    # A mass is an alternating sum of beliefs, and is noise if below their rounding error.
    noise = 4 * np.finfo(float).eps * _transformed(np.abs(beliefs), _OVER_SUBSETS)
    focal = np.flatnonzero(masses[1:] > noise[1:]) + 1
    return Masses(frame, focal.astype(np.uint64)[:, None], masses[focal] / masses[focal].sum())
