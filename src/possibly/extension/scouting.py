"""Where a search looks first in the unit cube, and what it makes of the values there."""

import numpy as np

from possibly.numerics.arrays import Array, Indices

_APART, _KNOTS = 0.2, 400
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


def along(count: int) -> Array:
    """Return unevenly spaced shares, which no period can hide between."""
    return np.sort(np.arange(count) * (5**0.5 - 1) / 2 % 1)


def transects(count: int, width: int) -> Array:
    """Return a few skew lines of unevenly spaced points, of shape (lines, count, width)."""
    lines = 1 if width < FEW_DIMENSIONS else 4
    inset = 0.15 * scattered(lines, width) * (width > 1)
    flipped = (np.arange(width) & np.arange(1, lines + 1)[:, None]) > 0
    starts = np.where(flipped, 1 - inset, inset)[:, None]
    return np.asarray(starts + along(count)[:, None] * (1 - 2 * starts))


def bends(values: Array, grain: float) -> int:
    """Return how often the values along a transect change the way they curve, noise aside."""
    slopes = np.diff(values) / np.diff(along(values.size))
    slopes = slopes[np.isfinite(slopes)]
    curves = np.diff(slopes)
    noise = 1e-2 * np.abs(slopes).max(initial=0) + 3 * grain * values.size
    curves = curves[np.abs(curves) > noise]
    return int(np.count_nonzero(np.diff(np.sign(curves))))


def best_apart(points: Array, values: Array, most: int) -> Indices:
    """Return the positions of the highest points that lie well apart."""
    picks = []
    for _ in range(most):
        picks.append(pick := values.argmax())
        values = np.where(np.abs(points - points[pick]).max(axis=1) > _APART, values, -np.inf)
    return np.unique(np.array(picks, dtype=np.intp))


def hilltops(points: Array, values: Array, most: int) -> Indices:
    """Return the positions of the highest points that beat all their neighbours."""
    from scipy.spatial import KDTree

    points, first = np.unique(points, axis=0, return_index=True)
    count = min(len(points), 1 + 2 * points.shape[1] + 2 * (points.shape[1] > 1))
    near = KDTree(points).query(points, range(1, count + 1))[1]
    order = np.argsort(-values[first], kind="stable")
    place = np.argsort(order)
    return np.asarray(first[order[(place == place[near].min(axis=1))[order]][:most]])


def misfits(points: Array, values: Array) -> Array:
    """Return the error in predicting each value from the others, as a share of their range.

    The prediction is a cubic spline through the first few hundred points. Those are left out one
    at a time, by Rippa's formula.
    """
    from scipy.spatial.distance import cdist

    errors, spread = np.zeros(len(points)), np.ptp(values)
    if not 0 < spread < np.inf:
        return errors
    rows = np.sort(np.unique(points, axis=0, return_index=True)[1])
    points, values = points[rows], (values[rows] - values.min()) / spread
    count = min(rows.size, _KNOTS)
    basis = np.column_stack([cdist(points, points[:count]) ** 3, np.ones(len(points)), points])
    system = np.zeros((basis.shape[1],) * 2)
    system[:count], system[count:, :count] = basis[:count], basis[:count, count:].T
    # The ridge keeps the system regular when points are few, or all but coincide.
    inverse = np.linalg.inv(system + 1e-9 * np.eye(len(system)))
    weights = inverse[:, :count] @ values[:count]
    errors[rows] = values - basis @ weights
    errors[rows[:count]] = weights[:count] / inverse.diagonal()[:count]
    return errors
