"""The moves of a search over a batch of boxes, and the best that it has found.

Points are held in each box's unit cube. A task is one end of one box's range: task 2·box seeks the
lowest value and task 2·box + 1 the highest. Where the function fails, both count it as infinite.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from possibly.extension.evaluators import STEP, Evaluator, ExhaustedError
from possibly.extension.ranges import Ranges
from possibly.extension.space import Space
from possibly.numerics.arrays import EPSILON, FAR, Array, Indices, Mask
from possibly.numerics.climbing import Summits, climb
from possibly.numerics.intervals import OUT

# An endless side is searched to sinh(14) = 600,000 times the size of the other end.
_FARTHEST = 14.0
# A climb that ends on a slope of this share of the range has stalled.
_STEEP, _RESTARTS, _MOST_CRAWLED = 0.03, 4, 6
_APART, _WITHIN_REACH = 0.1, 0.15


class Hunt:
    """Holds each task's `best` signed value, and the `points` of the unit cube that give them.

    A task's `rival` is its second-best local extreme, which may be the best at another level.
    It is `terraced` if the function has no slope there at all.
    """

    def __init__(
        self, evaluator: Evaluator, space: Space, boxes: Array, advance: Callable[[float], None]
    ) -> None:
        self.advance, self.calls = advance, 0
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
        self.rival, self.rival_points = self.best.copy(), self.points.copy()
        self.slopes = np.zeros(2 * self.size)
        self.polished = np.zeros(2 * self.size, dtype=bool)
        self.terraced = np.zeros(2 * self.size, dtype=bool)
        self.failed = np.zeros(self.size, dtype=bool)
        self.summits = [(np.empty((0, space.width)), np.empty(0))]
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
        return np.asarray(
            np.where(np.isfinite(span), span, np.abs(np.nan_to_num(self.best[task], posinf=0)))
        )

    def offer(self, task: Indices, units: Array) -> Array:
        """Evaluate points, keep any that is the best for either end, and return signed values."""
        box = task // 2
        values = self._evaluator.values(self._space.place(self.parameters(box, units)))
        self._keep(box, units, values)
        self.advance(box.size)
        self.calls += box.size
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
        self.calls += points.size
        if (failed := np.isnan(slopes).any(axis=1)).any():
            self._keep(box[failed], units[failed], np.full(failed.sum(), np.nan))
        self.terraced[task] = ~slopes.any(axis=1)
        stretch = self._sweep[box] * np.cosh(self._start[box] + self._sweep[box] * units)
        stretch = self._scale[box] * np.where(self._endless[box], stretch, 1.0)
        pulled = self._space.pull(parameters, np.nan_to_num(slopes, posinf=1e150, neginf=-1e150))
        return np.asarray(sign[:, None] * pulled * stretch)

    def climb(self, task: Indices, units: Array, signed: Array, tolerance: float) -> Summits:
        """Search locally from points with known values."""
        if not task.size:
            return Summits(units, signed, signed)
        earlier = np.unique(task)
        before = earlier, self.points[earlier], self.best[earlier]
        summits = climb(
            lambda rows, at: self.offer(task[rows], at),
            lambda rows, at, values: self.gradient(task[rows], at, values),
            units,
            signed,
            tolerance * self.span(task) + 2 * EPSILON * np.abs(signed),
            self._evaluator.resolution,
            rounds=int(np.clip(40 + 10 * self._space.width, 60, 300)),
        )
        rivals = earlier, self.rival_points[earlier], self.rival[earlier]
        ends = task, summits.points, summits.values
        candidates: list[Any] = [*map(np.concatenate, zip(before, rivals, ends, strict=True))]
        self.rival[earlier] = -np.inf
        self._keep_rivals(*candidates)
        return summits

    def share(self, task: Indices, summits: Summits) -> None:
        """Give each summit to every box that holds it, at no cost: cuts are nested."""
        parameters = self.parameters(task // 2, summits.points)
        self.summits.append((parameters, summits.values * (2 * (task % 2) - 1)))
        self.adopt(*self.summits[-1])

    def adopt(self, parameters: Array, values: Array) -> None:
        """Count points with known values in every box that holds them."""
        for box in range(self.size):
            held = ((self._low[box] <= parameters) & (parameters <= self._high[box])).all(axis=1)
            boxes = np.full((held := held & np.isfinite(values)).sum(), box)
            self._keep(boxes, self.units(boxes, parameters[held]), values[held])

    def distinct(self, task: Indices, units: Array, signed: Array) -> Mask:
        """Return which points may lead to another extreme that is nearly as good as the best."""
        behind = (self.best[task] - signed) / self.span(task)
        # One that is just as good is a mirror image, and stays so at every level.
        close = (behind > 1e-7) & (behind < _WITHIN_REACH)
        return np.asarray(close & (np.abs(units - self.points[task]).max(axis=1) > _APART))

    def _keep_rivals(self, task: Indices, units: Array, signed: Array) -> None:
        order = np.argsort(signed, kind="stable")
        # A climb that was stopped early, along a nearly flat direction, is no second extreme.
        behind = self.best[task] - signed > 3e-3 * self.span(task)
        order = order[(self.distinct(task, units, signed) & behind)[order]]
        self.rival[task[order]], self.rival_points[task[order]] = signed[order], units[order]

    def polish(self, tolerance: float) -> None:
        """Finish the search around each best point that is new."""
        task = np.flatnonzero(~self.polished & np.isfinite(self.best))
        stalled, starts, values = task, self.points[task], self.best[task]
        for attempt in range(_RESTARTS):
            summits = self.climb(stalled, starts, values, tolerance)
            self.slopes[stalled], span = summits.slopes, self.span(stalled)
            # A climb that ends on a slope was misled, by its memory or by a bend in a cut.
            gained = (summits.values > values + 1e-7 * span) | (attempt == 0)
            stalled = stalled[(summits.slopes > _STEEP * span) & gained & (summits.values < np.inf)]
            if not stalled.size:
                break
            box = stalled // 2
            starts = self.units(
                box, self._space.settled(self.parameters(box, self.points[stalled]))
            )
            values = self.offer(stalled, starts)
        if not any(each.noise for each in self._space.inputs):
            self.best[self._poles(4 * STEP * self.slopes)] = np.inf
            steep = (self.slopes[task] > _STEEP * self.span(task)) & (self.best[task] < np.inf)
            for each in task[steep].tolist():
                self._crawl(each)
        if not self._space.flat:
            self._center(task[self.terraced[task] & np.isfinite(self.best[task])])
        self.polished[task] = True

    def _center(self, task: Indices) -> None:
        """Move to the middle of a terrace, which is the part that narrower cuts still reach."""
        width = self._space.width
        noise = np.random.default_rng(0).normal(size=(min(8 * width, 100), width))
        noise[:, self._space.outward] = 0
        noise = np.vstack([noise, -noise])
        for reach in (0.3, 0.15, 0.15, 0.05, 0.05) * bool(task.size):
            units = np.clip(self.points[task, None] + reach * noise, 0, 1)
            signed = self.offer(np.repeat(task, len(noise)), units.reshape(-1, width))
            level = signed.reshape(task.size, -1, 1) >= self.best[task, None, None]
            middle = ((units * level).sum(axis=1) + self.points[task]) / (level.sum(axis=1) + 1)
            kept = self.offer(task, middle) >= self.best[task]
            self.points[task[kept]] = middle[kept]

    def _crawl(self, task: int) -> None:
        """Follow a ridge or the edge of a jump, where a gradient misleads, with a simplex."""
        from scipy.optimize import minimize

        free, tasks = np.flatnonzero(self.free[task // 2]), np.array([task])
        units = self.points[tasks]

        def loss(x: Array) -> float:
            units[0, free] = np.clip(x, 0, 1)
            return -min(float(self.offer(tasks, units)[0]), FAR)

        for size in (0.03, 0.003) * 3 * (1 < free.size <= _MOST_CRAWLED):
            start, before = self.points[task, free], self.best[task]
            steps = size * np.where(start > 0.5, -1, 1) * np.eye(free.size + 1, free.size, -1)
            stop = {"xatol": 1e-6, "fatol": np.inf, "maxfev": 80 * free.size}
            minimize(
                loss,
                start,
                method="Nelder-Mead",
                options={"initial_simplex": start + steps, **stop},
            )
            # The last gradient says nothing of a spike that the simplex has run up since.
            self.slopes[task] = max(self.slopes[task], (self.best[task] - before) / STEP)
            if not self.best[task] - before > 1e-5 * self.span(tasks)[0]:
                break

    def ranges(self, tolerance: float) -> Ranges:
        """Return what was found, widened by what the last steps leave in doubt."""
        task = np.arange(2 * self.size)
        span, doubt = self.span(task), 4 * STEP * self.slopes
        inside = ((self.points > 0) & (self.points < 1) & self.free[task // 2]).any(axis=1)
        inner = np.where(np.isneginf(self.best), np.inf, self.best)
        with suppress(ExhaustedError):
            inner[self._poles(doubt)] = np.inf
        margin = np.minimum(doubt, 1e-5 * span) + inside * 10 * tolerance * span
        outer = inner + margin + 4 * EPSILON * np.abs(inner)
        parameters = self.parameters(task // 2, self.points)
        outer[self._escaping(parameters, span)] = np.inf
        limits = self._evaluator.limits(self.extent) * OUT
        limits[:, self.failed] = np.inf
        outer, inner = (np.minimum(ends.reshape(-1, 2).T, limits) * OUT for ends in (outer, inner))
        points = parameters.reshape(self.size, 2, -1).T
        return Ranges(np.arange(self.size), outer, inner, points, self.failed)

    def _poles(self, doubt: Array) -> list[int]:
        """Return the tasks that end on a spike, where each tenfold approach gains as much again."""
        sign = 2 * (np.arange(2 * self.size) % 2) - 1
        rise = np.abs(self.best - sign * np.repeat(self._typical, 2))
        poles = []
        towering = rise / np.abs(np.repeat(self._typical, 2)) > 1e4
        suspect = (doubt > 0.02 * rise) | (towering & np.repeat(self._typical != 0, 2))
        for task in np.flatnonzero(np.isfinite(self.best) & suspect).tolist():
            axes = np.eye(self._space.width)[self.free[task // 2]]
            steps = np.multiply.outer(STEP * np.array([10, 100, 1000]), [axes, -axes])
            units = np.clip(self.points[task] + steps, 0, 1).reshape(-1, self._space.width)
            points = self._space.place(self.parameters(np.full(len(units), task // 2), units))
            reach = np.diff(self.extent[..., task // 2], axis=1)[:, 0]
            if not self._space.flat and (np.abs(points - self._space.peak) <= STEP * reach).all():
                continue  # The cut is a point, and the spike is rounding.
            near, further, far = sign[task] * self._evaluator.values(points).reshape(3, 2, -1)
            grows = (near - further > (further - far) / 2) & (further > far)
            grows &= self.best[task] - near > (near - further) / 4
            poles += [task] * bool((grows & (self.best[task] - further > 0.1 * rise[task])).any())
        return poles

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
