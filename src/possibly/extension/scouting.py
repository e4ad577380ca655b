"""Where a search looks first in the unit cube, and what it makes of the values there."""

import numpy as np

from possibly.numerics.arrays import Array, Indices

APART = 0.2
# In more dimensions than this, a point's nearest neighbours do not surround it.
FEW_DIMENSIONS = 4


def scattered(count: int, width: int) -> Array:
    """Return evenly spread points, some of them on the faces."""
    root = 2.0
    for _ in range(30):
        root = (1 + root) ** (1 / (width + 1))
    # Multiples of the powers of this root fill a small cube evenly; a large one takes any points.
    steps = (
        root ** -np.arange(1.0, width + 1) if width < 5 else np.random.default_rng(0).random(width)
    )
    spread = (0.5 + np.arange(1, count + 1)[:, None] * steps) % 1
    return np.clip(1.2 * spread - 0.1, 0, 1)


def transects(count: int, width: int) -> Array:
    """Return a few skew lines of unevenly spaced points, of shape (lines, count, width)."""
    lines = 1 if width < FEW_DIMENSIONS else 4
    inset = 0.15 * scattered(lines, width) * (width > 1)
    flipped = (np.arange(width) & np.arange(1, lines + 1)[:, None]) > 0
    starts = np.where(flipped, 1 - inset, inset)[:, None]
    return np.asarray(starts + np.sort(scattered(count, 1), axis=0) * (1 - 2 * starts))


def turns(values: Array) -> int:
    """Return how often a sequence changes direction, ignoring steps too small to matter."""
    steps = np.diff(values[np.isfinite(values)])
    steps = steps[np.abs(steps) > 1e-3 * np.abs(steps).max(initial=0)]
    return int(np.count_nonzero(np.diff(np.sign(steps))))


def best_apart(points: Array, values: Array, most: int) -> Indices:
    """Return the positions of the highest points that lie well apart."""
    picks = []
    for _ in range(most):
        picks.append(pick := values.argmax())
        values = np.where(np.abs(points - points[pick]).max(axis=1) > APART, values, -np.inf)
    return np.unique(np.array(picks, dtype=np.intp))


def hilltops(points: Array, values: Array, most: int) -> tuple[Indices, Indices]:
    """Return the positions of the lowest and the highest points that beat all their neighbours."""
    from scipy.spatial import KDTree

    points, first = np.unique(points, axis=0, return_index=True)
    count = min(len(points), 1 + 2 * points.shape[1] + 2 * (points.shape[1] > 1))
    near = KDTree(points).query(points, range(1, count + 1))[1]

    def tops(signed: Array) -> Indices:
        order = np.argsort(-signed, kind="stable")
        place = np.argsort(order)
        return np.asarray(first[order[(place == place[near].min(axis=1))[order]][:most]])

    return tops(-values[first]), tops(values[first])
