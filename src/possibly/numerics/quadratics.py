"""Proven maxima of quadratic models over boxes, many at once. Arrays have one row a box."""

from typing import NamedTuple

import numpy as np

from possibly.numerics.arrays import Array

_PASSES = 3


def _times(matrix: Array, vector: Array) -> Array:
    return np.asarray((matrix * vector[:, None]).sum(axis=2))


class Slopes(NamedTuple):
    """A gradient that is `base` + `change`·t, give or take `doubt`, for t in [`low`, `high`]."""

    base: Array
    change: Array
    doubt: Array
    low: Array
    high: Array

    def narrowed(self) -> "Slopes":
        """Drop the side of each column from which the function surely rises towards the rest."""
        own = np.diagonal(self.change, axis1=1, axis2=2)
        others = self.change * (1 - np.eye(own.shape[1]))
        middle = self.base + _times(others, self.low / 2 + self.high / 2)
        reach = self.doubt + _times(np.abs(others), self.high / 2 - self.low / 2)
        low, high = (
            np.clip(np.where(own < 0, (middle + sign * reach) / -own, end), self.low, self.high)
            for sign, end in [(-1, self.low), (1, self.high)]
        )
        return self._replace(low=low, high=high)

    @property
    def curvature(self) -> Array:
        return np.asarray(self.change / 2 + self.change.swapaxes(1, 2) / 2)

    def summit(self) -> Array:
        """Return a point that is near the highest, by coordinate ascent and Newton's method."""
        curvature, t = self.curvature, self.low / 2 + self.high / 2
        own = np.diagonal(curvature, axis1=1, axis2=2)
        size = np.abs(curvature).sum(axis=2) + np.abs(self.base) + 1e-300
        eye = np.eye(t.shape[1])
        for _ in range(_PASSES):
            for i in range(t.shape[1]):
                slope = self.base[:, i] + (curvature[:, i] * t).sum(axis=1)
                step = slope / np.maximum(-own[:, i], 1e-9 * size[:, i])
                t[:, i] = np.minimum(np.maximum(t[:, i] + step, self.low[:, i]), self.high[:, i])
            free, slope = (t > self.low) & (t < self.high), self.base + _times(curvature, t)
            # The small ridge keeps the system regular along a valley.
            system = 1.2345e-9 * eye - curvature / size[..., None] * (
                free[:, None] & free[..., None]
            )
            step = np.linalg.solve(system, (slope * free / size)[..., None])[..., 0]
            room = np.where(step > 0, self.high - t, self.low - t) / step
            step *= np.fmin(np.fmin.reduce(np.abs(room), axis=1, keepdims=True), 1.0)
            gain = (step * (slope + _times(curvature, step) / 2)).sum(axis=1, keepdims=True)
            t = np.where(gain > 0, np.clip(t + step, self.low, self.high), t)
        return np.asarray(t)

    def rise(self, t: Array) -> Array:
        """Return the most by which the function can exceed its value at t.

        A step d gains at most slope·d + doubt·|d| + d·curvature·d/2. An eigenvalue gives a diagonal
        matrix above the curvature, and the columns are then maximised one by one.
        """
        slope, free = self.base + _times(self.change, t), self.high > self.low
        curvature = self.curvature * (free[:, None] & free[..., None])
        rooms = np.array([t - self.low, self.high - t])
        pulls = np.array([self.doubt - slope, self.doubt + slope])
        # A column that presses on a face can bend upward this much at no cost.
        spare = np.where(rooms > 0, np.maximum(-2 * pulls / rooms, 0.0), np.inf).min(axis=0)
        bends = np.abs(curvature).sum(axis=2)
        spare = np.where(free, np.minimum(spare, 1e3 * bends), 0.0)
        size = np.sqrt(bends + spare + 1e-300)
        shifted = (
            (curvature - spare[..., None] * np.eye(t.shape[1])) / size[:, None] / size[..., None]
        )
        shifted -= (bends == 0)[..., None] * np.eye(t.shape[1])
        bend = spare + (np.linalg.eigvalsh(shifted)[:, -1:] + 1e-12) * size**2
        steps = np.where(bend < 0, np.clip(pulls / -bend, 0.0, rooms), rooms)
        gains = steps * (pulls + bend * steps / 2) + 1e-14 * steps * np.abs(pulls)
        return np.asarray(np.maximum(gains.max(axis=0), 0.0).sum(axis=1) * (1 + 1e-12))
