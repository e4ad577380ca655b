"""Where a costly function of one variable crosses given levels, in few calls."""

from itertools import count

import numpy as np

from possibly.numerics.arrays import EPSILON, Array, ArrayFunction, Mask
from possibly.numerics.bisection import dividers

# A bracket's probes lie these multiples of a small share of its width from the secant's estimate.
_PAIR = np.array([-1.0, 1.0])
_FAN = np.outer([1 / 256, 1 / 16, 1, 16], _PAIR).ravel()


class Graph:
    """A function of flat arrays, whose crossings are sought.

    `unit` is the size below which rounding error is absolute rather than relative, such as 1 for
    a logarithm. With `integer`, the function is called on integers only.
    """

    def __init__(
        self, function: ArrayFunction, *, unit: float = 0.0, integer: bool = False
    ) -> None:
        self._function, self.unit, self._integer = function, unit, integer

    def __call__(self, x: Array) -> Array:
        return self._function(x.ravel()).reshape(x.shape)

    def crossings(
        self, ends: Array, heights: Array, level: Array, spare: Array | None = None
    ) -> tuple[Array, Array]:
        """Find where the function rises above `level`, in brackets (at or below, above).

        Returns a float and the remainder that it was too coarse to hold. For a log density, a
        bracket that holds no more than the `spare` mass is left as it is, and gives its upper end.
        """
        ends, heights = ends.copy(), heights.copy()
        start, rise = _sizes(ends), _sizes(heights)
        live = np.arange(level.size)
        for round_ in count():
            xs, ys = ends.take(live, axis=0), heights.take(live, axis=0)
            going = self._unsettled(xs, ys, start[live], rise[live])
            if spare is not None:
                going &= _most_mass(xs, ys) > spare[live]
            if not going.any():
                break
            live, xs, ys = live[going], xs.compress(going, axis=0), ys.compress(going, axis=0)
            probes = self._probes(xs, _share(ys, level[live], otherwise=0.5), start[live], round_)
            ends[live], heights[live] = self._narrowed(xs, ys, probes, level[live])
        if self._integer:
            return ends[:, 0], np.zeros(level.size)
        # Where rounding hides which side of the level a stretch is on, it counts as a tie.
        tied = _sizes(heights) <= self._noise(heights[:, 1])
        if spare is not None:
            tied |= _most_mass(ends, heights) <= spare
        step = (ends[:, 1] - ends[:, 0]) * _share(heights, level, otherwise=1.0)
        point = np.where(tied, ends[:, 1], ends[:, 0] + step)
        return point, np.where(tied, 0.0, step - (point - ends[:, 0]))

    def _probes(self, ends: Array, share: Array, first_width: Array, round_: int) -> Array:
        """Return rows of points around the secant's estimate, in order from the lower end.

        Two rounds of two settle a smooth crossing. The few that are left get a fan, and even parts
        of the bracket, which are sure to narrow it.
        """
        a, b = ends.T
        guess, width = a + (b - a) * share, np.abs(b - a)
        with np.errstate(all="ignore"):
            # Across orders of magnitude, a function is more often straight in log x.
            span = np.log(b / a)
            if (wide := np.isfinite(span) & (np.abs(span) > 0.5)).any():
                guess = np.where(wide, a * np.exp(span * share), guess)
                width = np.where(wide, np.abs(guess * span), width)
        least = np.maximum(np.spacing(np.abs(guess)), self._integer)
        if round_ < 2:
            spread = np.maximum(0.004 * width * (width / first_width), least)
            probes = guess + _PAIR[:, None] * np.copysign(spread, b - a)
        else:
            fan = np.copysign(
                np.maximum(0.004 * np.abs(_FAN[:, None]) * width, least), _FAN[:, None]
            )
            probes = np.sort(np.vstack([guess + fan, dividers(a, b, 8)]), axis=0)
            probes = np.where(b < a, probes[::-1], probes)
        return np.clip(self._place(probes), np.minimum(a, b) + self._integer, np.maximum(a, b))

    def _narrowed(self, ends: Array, heights: Array, probes: Array, goal: Array) -> Array:
        """Return the first pair of neighbouring probes that brackets the goal, with its heights."""
        (a, b), (at_a, at_b) = ends.T, heights.T
        # The bracket's own heights stand, whatever noise a second look at its ends shows.
        seen = np.where(probes == a, at_a, np.where(probes == b, at_b, self(probes)))
        xs, ys = np.vstack([a, probes, b]), np.vstack([at_a, seen, at_b])
        above = np.argmax(ys > goal, axis=0) * goal.size + np.arange(goal.size)
        pair = np.column_stack([above - goal.size, above])
        return np.array([xs.take(pair), ys.take(pair)])

    def _place(self, x: Array) -> Array:
        return np.floor(x) if self._integer else x

    def _noise(self, y: Array) -> Array:
        return 8 * EPSILON * (np.where(np.isfinite(y), np.abs(y), 0.0) + self.unit)

    def _unsettled(
        self, ends: Array, heights: Array, first_width: Array, first_rise: Array
    ) -> Mask:
        width, rise, size = _sizes(ends), _sizes(heights), np.maximum(*np.abs(ends).T)
        wide = width > np.maximum(2 * np.spacing(size), self._integer)
        # Once the rise has shrunk, there is no jump, and a straight line doubles the digits.
        straight = (rise < 1e-6 * first_rise) & np.isfinite(first_rise)
        straight &= width < np.minimum(1e-6 * first_width, 1e-5 * size)
        level = rise <= self._noise(heights[:, 1])
        return np.asarray(wide & (self._integer | ~(straight | level)))


def _sizes(pairs: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.abs(pairs[:, 1] - pairs[:, 0])


def _most_mass(ends: Array, logs: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(np.exp(np.log(_sizes(ends)) + logs[:, 1]))


def _share(heights: Array, level: Array, *, otherwise: float) -> Array:
    """Return how far along each bracket a straight line reaches the level."""
    with np.errstate(all="ignore"):
        share = (level - heights[:, 0]) / (heights[:, 1] - heights[:, 0])
    return np.where(np.isfinite(heights[:, 1]) & np.isfinite(share), share, otherwise)
