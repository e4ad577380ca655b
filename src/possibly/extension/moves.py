"""Ways of looking around a box, before and between climbs."""

from itertools import product

import numpy as np

from possibly.extension import scouting
from possibly.extension.hunt import ROUGH, Hunt
from possibly.numerics.arrays import Array, Indices

MOST_CORNERED, MOST_SCANNED = 4, 60


def centers(hunt: Hunt, boxes: Indices) -> Array:
    """Return the middle of each box; for a vector, with nothing to draw it inward."""
    return hunt.starts(boxes, np.array(0.5))[:, 0]


def follow_slopes(hunt: Hunt, boxes: Indices) -> None:
    """Try the corners that the slope at the center points to; they settle a monotone case."""
    middle, task = centers(hunt, boxes), 2 * boxes + 1
    slopes = hunt.gradient(task, middle, hunt.offer(task, middle))
    directions = [np.sign(slopes)]
    if hunt.space.outward:
        directions.append(np.nan_to_num(slopes / np.abs(slopes).max(axis=1, keepdims=True)))
    units = 0.5 + np.stack([sign * each for each in directions for sign in (-1, 1)], axis=1) / 2
    hunt.offer_each(task, hunt.starts(boxes, units))


def scatter(hunt: Hunt, boxes: Indices, count: int, *, alike: bool) -> tuple[Array, Array]:
    """Return points all over each box, with its corners if they are few, and their values.

    With `alike` each box gets the same points, so that none depends on which others there are.
    """
    width, free = hunt.space.width, hunt.free.any(axis=0)
    units = scouting.scattered(count * (1 if alike else boxes.size), width)
    units = units.reshape(1 if alike else boxes.size, count, width)
    if free.sum() <= MOST_CORNERED:
        corners = np.full((len(units), 2 ** free.sum(), width), 0.5)
        corners[..., free] = list(product([0.0, 1.0], repeat=free.sum()))
        units = np.hstack([units, corners])
    units = hunt.starts(boxes, units)
    return units, hunt.offer_each(2 * boxes + 1, units)


def scan(hunt: Hunt, task: Indices, units: Array, signed: Array, stops: int) -> tuple[Array, Array]:
    """Move each coordinate across its range, to leave a local extreme; return the best points."""
    rows, columns = np.nonzero(hunt.free[task // 2] & np.isfinite(signed)[:, None])
    if not rows.size:
        return units, signed
    along, each = np.linspace(0, 1, stops), np.arange(rows.size)
    lines = np.repeat(units[rows, None], stops, axis=1)
    lines[each, :, columns] = along
    values = hunt.offer_each(task[rows], lines)
    tops, places = values.max(axis=1), values.argmax(axis=1)
    gains = np.flatnonzero(tops > signed[rows])
    gains = gains[np.argsort(tops[gains], kind="stable")]
    single, best = units.copy(), signed.copy()
    single[rows[gains]], best[rows[gains]] = lines[gains, places[gains]], tops[gains]
    # The moves that gain are tried together too, which solves a sum of separate terms.
    joint = units.copy()
    joint[rows[gains], columns[gains]] = along[places[gains]]
    together = hunt.offer(task, joint)
    return np.where((together > best)[:, None], joint, single), np.maximum(together, best)


def scan_best(hunt: Hunt, task: Indices, stops: int) -> None:
    """Scan from the best points and climb, for as long as that gains."""
    for _ in range(3 * (hunt.width <= MOST_SCANNED)):
        before = hunt.best[task]
        scan(hunt, task, hunt.points[task], before, stops)
        task = task[hunt.behind(task, before) > ROUGH]
        hunt.climb(task, hunt.points[task], hunt.best[task], ROUGH)
