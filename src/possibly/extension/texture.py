"""What a function looks like up close: the grain of its values, and its jumps."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from possibly.extension import scouting
from possibly.extension.hunt import Hunt
from possibly.numerics.arrays import Array

# Shares of the range: a grain too fine to mislead a gradient, and one too coarse for any.
_FINEST, _COARSEST = 3e-9, 1e-3
_PROBES, _DEGREE, _LENGTHS = 11, 5, (0.005, 0.03, 0.1)
_DIAGONALS, _STOPS, _HALVINGS = 8, 257, 20


def _continuous(hunt: Hunt) -> bool:
    """Return whether a line through a box is a smooth path of the inputs."""
    return hunt.space.flat and not (hunt.noisy or hunt.space.integer.any())


def grain(hunt: Hunt, box: int) -> float:
    """Return the size of rounding or noise in the values, or 0 if it is no hindrance.

    It must show in two of three places, which a kink or a jump will not.
    """
    if not _continuous(hunt):
        return 0.0
    places = np.random.default_rng(0).uniform(0.1, 0.9, (3, 2, hunt.space.width))
    sizes = []
    for place in places:
        sizes.append(_roughness(hunt, box, *place))
        (span,) = hunt.span(np.array([2 * box]))
        if sizes[-1] < _FINEST * span / 10:
            return 0.0
    size = float(np.median(sizes))
    return size if _FINEST * span < size < _COARSEST * span else 0.0


def _roughness(hunt: Hunt, box: int, start: Array, heading: Array) -> float:
    """Return what a polynomial leaves over along the shortest line on which values change."""
    shares = scouting.along(_PROBES)
    for length in _LENGTHS:
        values = _values(hunt, box, start + length * shares[:, None] * heading)
        if np.unique(values).size > _DEGREE:
            break
    basis, values = np.vander(shares, _DEGREE + 1), values - values[0]
    left = np.linalg.norm(values - basis @ np.linalg.pinv(basis) @ values)
    # Rounding to a unit leaves errors with a standard deviation of 1/√12 of it.
    return float(left * (12 / (_PROBES - _DEGREE - 1)) ** 0.5)


def teeth(hunt: Hunt, box: int) -> Array:
    """Return the sizes of the jumps between sloping pieces, along the line that has the most.

    The lines are some diagonals, and the way from the lowest point to the highest.
    """
    if not _continuous(hunt):
        return np.empty(0)
    corners = np.random.default_rng(0).integers(2, size=(_DIAGONALS, hunt.space.width))
    lines = [(corner, 1 - corner) for corner in np.unique(corners ^ corners[:, :1], axis=0)]
    lines.append((hunt.points[2 * box].copy(), hunt.points[2 * box + 1].copy()))
    return max((_jumps(hunt, box, *ends) for ends in lines), key=len)


def _jumps(hunt: Hunt, box: int, start: Array, end: Array) -> Array:
    """Return the sizes of the steps along a line that stand out, and that halving leaves whole."""
    units = np.linspace(start, end, _STOPS)
    values = _values(hunt, box, units)
    steps = np.abs(np.diff(values))
    usual = np.median(sliding_window_view(np.pad(steps, 2, "reflect"), 5), axis=1)
    # The steps of a rounded output or an indicator lie between level pieces, and hide nothing.
    at = np.flatnonzero((steps > 3 * usual + 10 * hunt.grain) & (usual > 0) & (steps < np.inf))
    left, right, before, after = units[at], units[at + 1], values[at], values[at + 1]
    for _ in range(_HALVINGS * bool(at.size)):
        middle = (left + right) / 2
        found = _values(hunt, box, middle)
        early = np.abs(found - before) > np.abs(after - found)
        left[~early], before[~early] = middle[~early], found[~early]
        right[early], after[early] = middle[early], found[early]
    sizes: Array = np.abs(after - before)
    return sizes[(sizes > steps[at] / 2) & (sizes < np.inf)]


def _values(hunt: Hunt, box: int, units: Array) -> Array:
    boxes = np.array([box])
    return np.asarray(hunt.offer_each(2 * boxes + 1, hunt.starts(boxes, units[None]))[0])
