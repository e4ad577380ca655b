"""Points at which to look at a function of one variable whose scale is not known."""

import numpy as np

from possibly.numerics.arrays import FAR, Array

# Doublings: by halves at first, then singly, then ever faster until floats run out.
_DOUBLINGS = np.concatenate([np.arange(0, 6, 0.5), np.arange(6, 44), np.geomspace(44, 1100, 24)])


def ladder(start: float, step: float, bound: float) -> Array:
    """Return points from `start` to `bound`, ever sparser away from the one and near the other."""
    end = float(np.clip(bound, -FAR, FAR))
    with np.errstate(over="ignore"):
        distances = step * (2**_DOUBLINGS - 1)
    points = start + np.sign(end - start) * distances[distances < abs(end - start) / 2]
    if np.isfinite(bound):
        points = np.append(points, end + (start - end) * 2 ** -_DOUBLINGS[2:])
    points = np.unique(np.append(points, [start, end]))
    return points if end >= start else points[::-1]


def subdivided(edges: Array, parts: int) -> Array:
    """Return sorted `edges` with each gap cut into equal parts."""
    return np.unique(np.append(np.linspace(edges[:-1], edges[1:], parts + 1), edges))
