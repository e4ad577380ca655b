"""Monotone cubic interpolation, without the cost of importing `scipy.interpolate`."""

import numpy as np

from possibly.numerics.arrays import Array, ArrayFunction


def monotone_cubic(x: Array, y: Array) -> ArrayFunction:
    """Return a smooth curve through the points that turns only where they do, and holds outside."""
    widths = np.diff(x)
    secants = np.diff(y) / widths
    slopes = np.gradient(y, x, edge_order=2 if x.size > 2 else 1)
    # A cubic is monotone if neither end is over three times as steep as its chord.
    before, after = np.append(secants[0], secants), np.append(secants, secants[-1])
    steepest = 3 * np.minimum(np.abs(before), np.abs(after)) * (before * after > 0)
    slopes = np.sign(after) * np.clip(slopes * np.sign(after), 0, steepest)

    def curve(points: Array) -> Array:
        cell = np.clip(np.searchsorted(x, points) - 1, 0, widths.size - 1)
        t = np.clip((points - x[cell]) / widths[cell], 0, 1)
        bend = (1 - t) * (slopes[cell] - secants[cell]) - t * (slopes[cell + 1] - secants[cell])
        return np.asarray(y[cell] + t * widths[cell] * (secants[cell] + (1 - t) * bend))

    return curve
