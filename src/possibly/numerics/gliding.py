"""Climbing a batch of alike concave functions by their gradients, with one curvature for all."""

from collections.abc import Callable

import numpy as np

from possibly.numerics.arrays import Array, Indices
from possibly.numerics.newton import Maxima, dot

_STEPS = 12
# A problem whose gain shrinks by less than this in a step is unlike the rest, and is given up.
_CONTRACTION = 0.5


def glide(
    rise: Callable[[Array, Indices], tuple[Array, Array]],
    starts: Array,
    inverse: Array,
    *,
    tolerance: float,
    enough: Array,
) -> Maxima:
    """Step by `inverse` times the gradient, stretched as Barzilai and Borwein do.

    `rise` gives values and gradients. A problem has converged once its predicted gain is under
    `tolerance` or its value is over `enough`. The others are left at their best points.
    """
    count = len(starts)
    best = Maxima(starts.copy(), np.full(count, -np.inf), np.zeros(count, dtype=bool))
    live, points, steps, before = np.arange(count), starts, starts, np.full(count, np.inf)
    stretch = np.ones(count)
    for iteration in range(_STEPS):
        value, gradient = rise(points, live)
        if iteration:
            stretch = np.clip(stretch / (1 - dot(steps, gradient) / before), 0.3, 3)
        steps = gradient @ inverse
        pull = dot(steps, gradient)
        rose, gain = value >= best.values[live], stretch * pull / 2
        steady = rose & (pull < _CONTRACTION * before)
        done = steady & (gain < tolerance) & (iteration > 0)
        best.points[live[rose]] = points[rose]
        best.values[live[rose]] = (value + np.where(done, gain, 0))[rose]
        done |= value > enough[live]
        best.converged[live[done]] = True
        if not (going := steady & ~done).any():
            break
        live, steps, stretch, before = live[going], steps[going], stretch[going], pull[going]
        points = points[going] + stretch[:, None] * steps
    return best
