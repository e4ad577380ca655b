"""Second-order bounds, from the affine forms of a gradient.

A bound from slopes alone errs by the square of a box's width, as much as the function falls near a
smooth peak, so boxes crowd there. This one errs by the cube, and is exact for a quadratic.
"""

from typing import NamedTuple

import numpy as np

from possibly.numerics.affine import Form
from possibly.numerics.arrays import EPSILON, Array, Indices
from possibly.numerics.quadratics import Slopes


class Summits(NamedTuple):
    """For the boxes in `rows`: narrower ones with the same maxima, and a point in each.

    The function exceeds its value at that point by at most `rise`.
    """

    rows: Indices
    boxes: Array
    points: Array
    rise: Array


def summits(gradient: Form, sign: Array, whole: Array, boxes: Array) -> Summits:
    """Bound sign × f over `boxes`, given the forms of its gradient over `whole` ones round them."""
    middle, half = (whole[:, 0] / 2 + whole[:, 1] / 2).T, (whole[:, 1] / 2 - whole[:, 0] / 2).T
    scale = half * sign[:, None]
    base, change = scale * gradient.center.T, scale[..., None] * gradient.leans.transpose(2, 0, 1)
    change = np.ascontiguousarray(change)
    # Rounding moves a point by this share of its box. The doubt covers what that does to a slope.
    play = np.where(half > 0, (len(whole) + 8) * EPSILON * (1 + np.abs(middle) / half), 0.0)
    doubt = half * gradient.remainder.T + 4 * (np.abs(change) * play[:, None]).sum(axis=2)
    doubt += 8 * EPSILON * (np.abs(base) + doubt)
    size = np.abs(base) + np.abs(change).sum(axis=2) + doubt
    rows = np.flatnonzero((size < 1e150).all(axis=1) & (size.max(axis=1) > 1e-150))
    middle, half, play, size = middle[rows], half[rows], play[rows], size[rows]
    low, high = boxes[..., rows].transpose(1, 2, 0)
    ends = (np.where(half > 0, (end - middle) / half, 0.0) for end in (low, high))
    slopes = Slopes(*map(np.ascontiguousarray, (base[rows], change[rows], doubt[rows], *ends)))
    inside = slopes.narrowed()
    t = inside.summit()
    low, high, point = (
        np.clip(middle + half * share, low, high).T
        for share in (inside.low - play, inside.high + play, t)
    )
    rise = inside.rise(t) + 4 * np.ascontiguousarray(play * size).sum(axis=1)
    return Summits(rows, np.stack([low, high], axis=1), point, rise)
