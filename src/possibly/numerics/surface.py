"""The set on which a function takes a given level, and the way onto it."""

from dataclasses import dataclass

import numpy as np

from possibly.numerics.arrays import Array, ArrayFunction, Indices
from possibly.numerics.differences import Box, Slopes, differences

_STEPS = 60


@dataclass(frozen=True)
class Surface:
    """{x : function(x) = levels[row]} for each problem. A linear function gives its `weights`."""

    function: ArrayFunction
    levels: Array
    weights: Array | None = None

    @property
    def axis(self) -> int | None:
        """The coordinate that the surface fixes, if that is all it does."""
        if self.weights is None or np.count_nonzero(self.weights) != 1:
            return None
        return int(np.flatnonzero(self.weights)[0])

    def slopes(self, points: Array, box: Box, *, mixed: bool = True) -> Slopes:
        if self.weights is not None:
            gradient = np.broadcast_to(self.weights, points.shape)
            return Slopes(points @ self.weights, gradient, np.zeros((len(points), 1, 1)))
        rows = np.arange(len(points))
        return differences(lambda x, _: self.function(x), points, rows, box, mixed=mixed)

    def project(self, points: Array, rows: Indices, box: Box) -> Array:
        """Move each point onto its surface, within the box; NaN where it cannot be reached."""
        levels = self.levels[rows]
        if self.weights is not None:
            along = self.weights * box.scales**2
            miss = points @ self.weights - levels
            nearest = points - np.outer(miss, along / (along @ self.weights))
            if (axis := self.axis) is not None:
                nearest[:, axis] = levels / self.weights[axis]
            if (box.clip(nearest) == nearest).all():
                return nearest
        return self._descend(box.clip(points), levels, box)

    def _descend(self, points: Array, levels: Array, box: Box) -> Array:
        """Follow the gradient by Newton's method, shortening the steps that overshoot."""
        result = np.full_like(points, np.nan)
        live, length = np.arange(len(points)), np.ones(len(points))
        for _ in range(_STEPS):
            value, gradient, _ = self.slopes(points, box, mixed=False)
            miss = value - levels
            rounding = np.abs(levels) + np.abs(gradient * points).sum(axis=1)
            size = np.linalg.norm(gradient * box.scales, axis=1)
            arrived = np.abs(miss) <= np.nan_to_num(1e-9 * size + 4e-16 * rounding, posinf=0)
            result[live[arrived]] = points[arrived]
            push = -miss[:, None] * gradient * box.scales**2
            push *= np.where(push < 0, points > box.low, points < box.high)
            step = push * (-length * miss / (push * gradient).sum(axis=1))[:, None]
            going = ~arrived & np.isfinite(step).all(axis=1) & (length > 1e-9)
            if not going.any():
                break
            live, points, levels, length = live[going], points[going], levels[going], length[going]
            trial = box.clip(points + step[going])
            closer = np.abs(self.function(trial) - levels) < np.abs(miss[going])
            points[closer] = trial[closer]
            length = np.where(closer, np.minimum(1, 4 * length), length / 4)
        return result
