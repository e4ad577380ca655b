"""The top of an order that is too flat for floats to rank, such as that of exp(−x⁴)."""

from dataclasses import dataclass

import numpy as np

from possibly.numerics.landscape import Landscape

_DROPS = np.array([1e-11, 1e-9, 1e-7])
_FLAT_POINTS = 5


@dataclass(frozen=True)
class Summit:
    """Within `reach` of `center`, the order ranks points by their distance from it."""

    center: float
    reach: float


def flat_summit(order: Landscape) -> Summit | None:
    """Return the highest top, if the order falls from it as a high power, equally on both sides.

    A top that truly is flat fails the test of a power, and so keeps its ties.
    """
    top = order.y.max()
    size = abs(top) + order.unit
    if not 0 < size < np.inf or np.count_nonzero(order.y > top - 1e-6 * size) < _FLAT_POINTS:
        return None
    levels = top - size * _DROPS
    runs = [run for run in order.runs if run.y[-1] > levels[-1]]
    if len(runs) != 2 or runs[0].x[-1] != runs[1].x[-1] or any(r.y[0] > levels[-1] for r in runs):
        return None
    left, right = (order.crossings(*run.brackets(levels), levels)[0] for run in runs)
    reaches, centers = right / 2 - left / 2, right / 2 + left / 2
    if not (reaches > 0).all():
        return None
    inner, outer = np.diff(np.log(reaches))
    is_power = abs(inner - outer) < 0.01 * outer
    is_even = abs(centers[1] - centers[2]) < 1e-6 * reaches[2]
    return Summit(centers[2], reaches[2]) if is_power and is_even else None
