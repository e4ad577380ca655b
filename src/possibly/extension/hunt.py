"""The moves of a search over a batch of boxes, and the best that it has found.

Points are held in each box's unit cube. A task is one end of one box's range: task 2·box seeks the
lowest value and task 2·box + 1 the highest. Where the function fails, both count it as infinite.
"""

import numpy as np

from possibly.extension.evaluators import STEP, Evaluator
from possibly.extension.ranges import Ranges
from possibly.extension.space import Space
from possibly.numerics.arrays import EPSILON, Array, Indices, Mask
from possibly.numerics.climbing import climb
from possibly.numerics.intervals import OUT

# An endless side is searched to sinh(14) = 600,000 times the size of the other end.
_FARTHEST = 14.0


class Hunt:
    """Holds each task's `best` signed value, and the `points` of the unit cube that give them."""

    def __init__(self, evaluator: Evaluator, space: Space, boxes: Array) -> None:
        self._evaluator, self._space, self.size = evaluator, space, boxes.shape[2]
        self.extent = space.extent(boxes)
        self._low, self._high = boxes[:, 0].T, boxes[:, 1].T
        self.free = self._low < self._high
        down, up = np.isinf(self._low), np.isinf(self._high)
        self._endless = down | up
        self._origin = np.where(down, np.where(up, 0.0, self._high), self._low)
        self._scale = np.where(self._endless, 1 + np.abs(self._origin), self._high - self._low)
        self._start, self._sweep = -_FARTHEST * down, _FARTHEST * (down * 1.0 + up)
        self.best = np.full(2 * self.size, -np.inf)
        self.points = np.full((2 * self.size, space.width), 0.5)
        self.slopes = np.zeros(2 * self.size)
        self.polished = np.zeros(2 * self.size, dtype=bool)
        self.failed = np.zeros(self.size, dtype=bool)
        self._typical = np.full(self.size, np.nan)

    def parameters(self, box: Indices, units: Array) -> Array:
        """Return the parameters at points of the unit cube."""
        along = units
        if self._endless.any():
            bent = np.sinh(self._start[box] + self._sweep[box] * units)
            along = np.where(self._endless[box], bent, units)
        inside = np.clip(
            self._origin[box] + self._scale[box] * along, self._low[box], self._high[box]
        )
        return np.where((units >= 1) & ~self._endless[box], self._high[box], inside)

    def units(self, box: Indices, parameters: Array) -> Array:
        """Return the points of the unit cube that come nearest to some parameters."""
        along = (parameters - self._origin[box]) / self._scale[box]
        bent = (np.arcsinh(along) - self._start[box]) / self._sweep[box]
        units = np.where(self._endless[box], bent, along)
        return np.where(self.free[box], np.clip(units, 0, 1), 0.5)

    def span(self, task: Indices) -> Array:
        """Return the range found so far in the box of each task."""
        span = self.best[task] + self.best[task ^ 1]
        return np.where(np.isfinite(span), span, np.abs(np.nan_to_num(self.best[task], posinf=0)))

    def offer(self, task: Indices, units: Array) -> Array:
        """Evaluate points, keep any that is the best for either end, and return signed values."""
        box = task // 2
        values = self._evaluator.values(self._space.place(self.parameters(box, units)))
        self._keep(box, units, values)
        return np.where(np.isnan(values), np.inf, (2 * (task % 2) - 1) * values)

    def _keep(self, box: Indices, units: Array, values: Array) -> None:
        failed = np.isnan(values)
        unseen = np.isnan(self._typical[box])
        self._typical[box[unseen][::-1]] = values[unseen][::-1]
        for side in range(2):
            tasks, signed = 2 * box + side, np.where(failed, np.inf, (2 * side - 1) * values)
            order = np.lexsort((failed, signed))
            order = order[(signed > self.best[tasks])[order] | (failed & ~self.failed[box])[order]]
            self.best[tasks[order]], self.points[tasks[order]] = signed[order], units[order]
            self.polished[tasks[order]] = False
        self.failed[box[failed]] = True

    def gradient(self, task: Indices, units: Array, signed: Array) -> Array:
        """Return the gradient of signed values in the unit cube."""
        box, sign = task // 2, 2.0 * (task % 2) - 1
        parameters = self.parameters(box, units)
        points = self._space.place(parameters)
        slopes = self._evaluator.gradient(points, sign * signed, self.extent[..., box])
        if (failed := np.isnan(slopes).any(axis=1)).any():
            self._keep(box[failed], units[failed], np.full(failed.sum(), np.nan))
        stretch = self._sweep[box] * np.cosh(self._start[box] + self._sweep[box] * units)
        stretch = self._scale[box] * np.where(self._endless[box], stretch, 1.0)
        pulled = self._space.pull(parameters, np.nan_to_num(slopes, posinf=1e150, neginf=-1e150))
        return np.asarray(sign[:, None] * pulled * stretch)

    def climb(self, task: Indices, units: Array, signed: Array, tolerance: float) -> Array:
        """Search locally from points with known values, and return the slopes left at the end."""
        if not task.size:
            return np.empty(0)
        return climb(
            lambda rows, at: self.offer(task[rows], at),
            lambda rows, at, values: self.gradient(task[rows], at, values),
            units,
            signed,
            tolerance * self.span(task) + 2 * EPSILON * np.abs(signed),
            rounds=int(np.clip(40 + 10 * self._space.width, 60, 300)),
        ).slopes

    def polish(self, tolerance: float) -> Mask:
        """Finish the search around each best point that is new, and return which those were."""
        rough = ~self.polished & np.isfinite(self.best)
        task = np.flatnonzero(rough)
        self.slopes[task] = self.climb(task, self.points[task], self.best[task], tolerance)
        self.polished[task] = True
        return rough

    def ranges(self, tolerance: float) -> Ranges:
        """Return what was found, widened by what the last steps leave in doubt."""
        task = np.arange(2 * self.size)
        span, doubt = self.span(task), 4 * STEP * self.slopes
        # A search that ends on a huge value, and still climbs steeply there, has met a pole.
        rise = np.abs(self.best - (2 * (task % 2) - 1) * self._typical[task // 2])
        pole = (rise > 1e3 * np.abs(self._typical[task // 2])) & (doubt > 0.05 * rise)
        inside = ((self.points > 0) & (self.points < 1) & self.free[task // 2]).any(axis=1)
        inner = np.where(pole | np.isneginf(self.best), np.inf, self.best)
        margin = np.minimum(doubt, 1e-5 * span) + inside * 10 * tolerance * span
        outer = inner + margin + 4 * EPSILON * np.abs(inner)
        parameters = self.parameters(task // 2, self.points)
        outer[self._escaping(parameters, span)] = np.inf
        limits = self._evaluator.limits(self.extent) * OUT
        limits[:, self.failed] = np.inf
        outer, inner = (np.minimum(ends.reshape(-1, 2).T, limits) * OUT for ends in (outer, inner))
        points = parameters.reshape(self.size, 2, -1).T
        return Ranges(np.arange(self.size), outer, inner, points, self.failed)

    def _escaping(self, parameters: Array, span: Array) -> Indices:
        """Return the tasks whose best point is far out on an endless side, and still gaining."""
        box = np.arange(2 * self.size) // 2
        reach = (parameters - self._origin[box]) / self._scale[box]
        far = self._endless[box] & (np.abs(reach) > 1e3)
        task = np.flatnonzero(far.any(axis=1) & np.isfinite(self.best))
        if not task.size:
            return task
        nearer = np.where(far, self._origin[box] + self._scale[box] * reach / 30, parameters)
        values = self._evaluator.values(self._space.place(nearer[task]))
        return task[~(self.best[task] - (2 * (task % 2) - 1) * values <= 1e-9 * span[task])]
