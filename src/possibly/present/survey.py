"""A contour's values at points so close in height that they bound it everywhere between."""

import numpy as np

from possibly.measure.piecewise import Piecewise
from possibly.numerics.arrays import FAR, Array, Mask
from possibly.numerics.bisection import boundary, dividers
from possibly.present.curves import finite_ends
from possibly.present.stairs import LOWEST

# Where π crosses these heights is found exactly, so the usual regions keep their ends.
_SMALL = {float(f"{digits}e-{power}") for digits in (1, 2, 2.5, 5) for power in range(2, 10)}
PINS = np.array(sorted(_SMALL | {k / 100 for k in range(1, 101)}))
MOST_JUMPS = 10_000
_MANY_POINTS = 2 * 10**6
_NOISE_REACH = 1000
_PROBES_PER_CALL = 2000


def largest_step(contour: Piecewise) -> float:
    """Return the step for high values, which is longer over many peaks or many draws' jumps."""
    draws = contour.accuracy.draws or 0
    climb = float(np.abs(np.diff(contour.skeleton[1])).sum())
    return max(2.5e-5 * max(1.0, climb / 10), 1.01 / draws if draws > MOST_JUMPS else 0.0)


def step(heights: Array, largest: float) -> Array:
    """Return by how much π may change between neighbouring points of the survey."""
    tail = np.interp(np.log10(np.maximum(heights, LOWEST)), [-40, -30, -12], [0.25, 0.025, 0.0025])
    return np.clip(tail * heights, LOWEST, largest)


def apart(low: Array, high: Array, integer: bool) -> Mask:
    """Return whether anything lies between."""
    return np.asarray((np.nextafter(low, np.inf) < high) & (high - low > integer))


def _landmarks(contour: Piecewise) -> Array:
    """Return the knots, and the points on both sides of each pinned height and of the support."""
    knots, heights = contour.skeleton
    stretch, pin = np.nonzero((heights[:-1, None] > PINS) != (heights[1:, None] > PINS))
    rising = heights[stretch + 1] > heights[stretch]
    sides = boundary(
        lambda x: contour.at_points(x) > PINS[pin, None],
        knots[stretch + rising],
        knots[stretch + ~rising],
        _PROBES_PER_CALL,
    )
    ends = finite_ends(contour.support())
    beside = [np.nextafter(ends, -np.inf), ends + 1 if contour.integer else np.nextafter(ends, FAR)]
    x = np.concatenate([knots, *sides, ends, *beside]).clip(-FAR, FAR)
    return np.unique(np.floor(x) if contour.integer else x)


def survey(contour: Piecewise, largest: float) -> tuple[Array, Array]:
    """Return rising points, with π at each, which are a step apart in height or else adjacent."""
    x = _landmarks(contour)
    # Each column is a point, its height, and how far noise took that out of its monotone order.
    found = [np.stack([x, contour.at_points(x), np.zeros(x.size)])]
    low, high = found[0][:, :-1], found[0][:, 1:]
    while True:
        fine = step(np.minimum(low[1], high[1]), largest)
        fine = np.maximum(fine, 4 * np.maximum(low[2], high[2]))
        if sum(part.shape[1] for part in found) > _MANY_POINTS:
            fine = np.maximum(fine, 1e-3)
        coarse = (np.abs(high[1] - low[1]) > fine) & apart(low[0], high[0], contour.integer)
        if not coarse.any():
            break
        low, high = low[:, coarse], high[:, coarse]
        found.append(_middles(contour, low, high))
        low, high = np.hstack([low, found[-1]]), np.hstack([found[-1], high])
    points = np.hstack(found)
    x, y, noise = points[:, np.argsort(points[0])]
    y = _above_noise(y, noise * (noise > step(y, largest) / 10))
    x, place = np.unique(x if contour.integer else _moved_out(contour, x, y), return_inverse=True)
    heights = np.zeros(x.size)
    np.maximum.at(heights, place, y)
    return x, heights


def _middles(contour: Piecewise, low: Array, high: Array) -> Array:
    (x,) = dividers(low[0], high[0], 2)
    x = np.floor(x).clip(low[0] + 1, high[0] - 1) if contour.integer else x
    y = contour.at_points(x)
    return np.stack([x, y, np.abs(y - y.clip(*np.sort([low[1], high[1]], axis=0)))])


def _above_noise(y: Array, noise: Array) -> Array:
    """Lift the heights by twice any noise seen nearby, which points between them will have too."""
    if not noise.any():
        return y
    from scipy.ndimage import maximum_filter1d

    lift = np.minimum(2 * maximum_filter1d(noise, 2 * _NOISE_REACH), y)
    return np.asarray(np.minimum(y + lift, 1.0))


def _moved_out(contour: Piecewise, x: Array, y: Array) -> Array:
    """Move points a little downhill, since rounding can make π flicker beside a jump."""
    knots, heights = contour.skeleton
    after = np.clip(np.searchsorted(knots, x), 1, knots.size - 1)
    central = np.append(x[(y >= 0.05) & (np.abs(x) < FAR)], x[y.argmax()])
    # All move by one count of floats, so that the two sides of a jump stay adjacent.
    most = 2**22 if contour.accuracy.error else 256
    count = int(min(most, 1e-9 * np.ptp(central) / np.spacing(np.abs(central).max())))
    downhill = -np.sign(heights[after] - heights[after - 1]) * np.sign(x)
    room = np.minimum(np.abs(x), np.minimum(x - knots[after - 1], knots[after] - x))
    free = room > 4 * count * np.spacing(np.abs(x))
    return np.asarray(x.view(np.int64) + count * (downhill * free).astype(np.int64)).view(float)
