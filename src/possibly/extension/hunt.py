"""The moves of a search over a batch of boxes, and the best that it has found.

Points are held in each box's unit cube. A task is one end of one box's range: task 2·box seeks the
lowest value and task 2·box + 1 the highest. Where the function fails, both count it as infinite.
"""

from collections.abc import Callable

import numpy as np

from possibly.extension.cubes import Cubes
from possibly.extension.evaluators import STEP, Evaluator
from possibly.extension.space import Space
from possibly.numerics.arrays import EPSILON, FAR, Array, Indices, Mask
from possibly.numerics.climbing import Summits, climb
from possibly.numerics.evolution import evolve

# Shares of a range: the tolerance of a first climb, and how far below its summit it may stop.
ROUGH, SHORT = 3e-4, 3e-3
# Points of the unit cube that are closer than this belong to one summit.
APART = 0.05
# A climb that ends on a slope of this share of the range has stalled.
_STEEP = 0.03
MOST_EVOLVED = 20


def signs(task: Indices) -> Array:
    """Return −1 for each task that seeks a lowest value, and 1 for each that seeks a highest."""
    return 2.0 * (task % 2) - 1


class Hunt:
    """Holds each task's `best` signed value, and the `points` of the unit cube that give them.

    Attributes:
        rivals: A task's next best local extremes, which may be the best at another level.
        doubt: How much more than its best a task may have missed.
        grazed: A value that was seen so near a task's box that it may lie within.
        slopes: The slope on which a task's last climb ended.
        terraced: Whether that climb met no slope at all.
        polished: Whether a task's best point has been climbed from.
        crawled: A task's best when it was last searched without gradients.
        typical: The first value seen in each box.
        grain: How far rounding or noise moves the function's values, if that misleads a gradient.
        teeth: The sizes of the jumps seen along one line, if the function is not tame.
    """

    def __init__(
        self, evaluator: Evaluator, space: Space, boxes: Array, advance: Callable[[float], None]
    ) -> None:
        self.evaluator, self.space, self.advance, self.calls = evaluator, space, advance, 0
        self.cubes, self.extent, self.size = Cubes(boxes), space.extent(boxes), boxes.shape[2]
        self.free, self.tasks = self.cubes.free, np.arange(2 * self.size)
        self.noisy = any(each.noise for each in space.inputs)
        self.width = int(self.free.sum(axis=1).max())
        self.best = np.full(2 * self.size, -np.inf)
        self.points = np.full((2 * self.size, space.width), 0.5)
        self.rivals, self.rival_points = self.best[None].copy(), self.points[None].copy()
        self.slopes, self.doubt = np.zeros((2, 2 * self.size))
        self.crawled, self.grazed = self.best.copy(), self.best.copy()
        self.polished, self.terraced = np.zeros((2, 2 * self.size), dtype=bool)
        self.failed = np.zeros(self.size, dtype=bool)
        self.summits: list[tuple[Array, Array]] = []
        self.typical = np.full(self.size, np.nan)
        self.grain, self.teeth = 0.0, np.empty(0)

    def span(self, task: Indices) -> Array:
        """Return the range found so far in the box of each task."""
        span: Array = self.best[task] + self.best[task ^ 1]
        if np.isfinite(span).all():
            return span
        sizes: Array = np.abs(np.nan_to_num(self.best[task], posinf=0))
        return np.where(np.isfinite(span), span, sizes)

    def blur(self, task: Indices) -> Array | float:
        """Return the grain, within reason: it may be finer in a narrow box."""
        return self.grain and np.minimum(self.grain, ROUGH * self.span(task))

    def behind(self, task: Indices, signed: Array) -> Array:
        """Return how far values fall short of the best, grain aside, as a share of the range."""
        goal = self.best[task] - 2 * self.blur(task)
        return np.where(signed >= goal, 0.0, (goal - signed) / self.span(task))

    def stride(self, task: Indices) -> Array:
        """Return the finite difference at which the errors from grain and from curvature match."""
        if not self.grain:
            return np.full(task.size, STEP)
        return np.clip(np.sqrt(self.grain / self.span(task)) / 2, STEP, 0.05)

    def starts(self, box: Indices, units: Array) -> Array:
        """Return points of shape (boxes, n, width), set as a search should first try them."""
        units = np.where(self.free[box, None], units, 0.5)
        units[..., self.space.outward] = 1.0
        return units

    def offer(self, task: Indices, units: Array) -> Array:
        """Evaluate points, keep any that is the best for either end, and return signed values."""
        box = task // 2
        values = self.evaluator.values(self.space.place(self.cubes.parameters(box, units)))
        self._keep(box, units, values)
        self.advance(box.size)
        self.calls += box.size
        return np.where(np.isnan(values), np.inf, signs(task) * values)

    def offer_each(self, task: Indices, units: Array) -> Array:
        """Offer several points for each task, in an array of shape (tasks, n, width)."""
        signed = self.offer(np.repeat(task, units.shape[1]), units.reshape(-1, units.shape[2]))
        return signed.reshape(units.shape[:2])

    def _keep(self, box: Indices, units: Array, values: Array) -> None:
        failed = np.isnan(values)
        unseen = np.isnan(self.typical[box])
        self.typical[box[unseen][::-1]] = values[unseen][::-1]
        for side in range(2):
            tasks, signed = 2 * box + side, np.where(failed, np.inf, (2 * side - 1) * values)
            rows = np.flatnonzero((signed > self.best[tasks]) | (failed & ~self.failed[box]))
            if rows.size:
                # Of several writes to one place the last stays.
                rows = rows[np.lexsort((failed[rows], signed[rows]))]
                self.best[tasks[rows]], self.points[tasks[rows]] = signed[rows], units[rows]
                self.polished[tasks[rows]] = False
        self.failed[box[failed]] = True

    def share(self, task: Indices, summits: Summits) -> None:
        """Give each summit to every box that holds it, at no cost: cuts are nested."""
        parameters = self.cubes.parameters(task // 2, summits.points)
        self.summits.append((parameters, signs(task) * summits.values))
        self.adopt(*self.summits[-1])

    def adopt(self, parameters: Array, values: Array) -> None:
        """Count points with known values in every box that holds them."""
        parameters, values = parameters[np.isfinite(values)], values[np.isfinite(values)]
        box, row = self.cubes.holding(parameters)
        self._keep(box, self.cubes.units(box, parameters[row]), values[row])

    def gradient(self, task: Indices, units: Array, signed: Array) -> Array:
        """Return the gradient of signed values in the unit cube."""
        box, sign = task // 2, signs(task)
        parameters = self.cubes.parameters(box, units)
        points = self.space.place(parameters)
        slopes = self.evaluator.gradient(
            points, sign * signed, self.extent[..., box], self.stride(task)
        )
        self.calls += points.size
        if not np.isfinite(slopes).all():
            failed = np.isnan(slopes).any(axis=1)
            self._keep(box[failed], units[failed], np.full(failed.sum(), np.nan))
            slopes = np.nan_to_num(slopes, posinf=FAR, neginf=-FAR)
        pulled = self.space.pull(parameters, slopes)
        pulled = sign[:, None] * pulled * self.cubes.stretch(box, units)
        return np.where(np.isnan(pulled), 0.0, pulled)

    def climb(self, task: Indices, units: Array, signed: Array, tolerance: float) -> Summits:
        """Search locally from points with known values."""
        if not task.size:
            return Summits(units, signed, signed, signed)
        earlier = np.unique(task)
        before = earlier, self.points[earlier], self.best[earlier]
        summits = climb(
            lambda rows, at: self.offer(task[rows], at),
            lambda rows, at, values: self.gradient(task[rows], at, values),
            units,
            signed,
            tolerance * self.span(task) + 2 * EPSILON * np.abs(signed) + self.blur(task) / 4,
            self.evaluator.resolution,
            rounds=int(np.clip(40 + 10 * self.space.width, 60, 300)),
        )
        self._keep_rivals(before, (task, summits.points, summits.values))
        return summits

    def steep(self, task: Indices, slopes: Array) -> Mask:
        """Return which of the slopes that climbs ended on show that they stalled."""
        return np.asarray((slopes > _STEEP * self.span(task)) & (self.best[task] < np.inf))

    def evolve(
        self, task: Indices, units: Array, reach: float | Array, tolerance: float, goal: Array
    ) -> Array:
        """Search without gradients, which mislead on a ridge or by a jump. Return the values."""
        if not task.size or self.width > MOST_EVOLVED or self.noisy:
            return np.full(task.size, -np.inf)
        columns, points = self.free.any(axis=0), units.copy()
        earlier = np.unique(task)
        before = earlier, self.points[earlier], self.best[earlier]

        def value(rows: Indices, at: Array) -> Array:
            whole = units[rows]
            whole[:, columns] = at
            return self.offer(task[rows], whole)

        points[:, columns], values = evolve(
            value,
            units[:, columns],
            np.where(self.free[task // 2][:, columns], reach, 0.0),
            np.maximum(tolerance * self.span(task), self.blur(task)),
            goal,
            rounds=100 + 60 * self.width,
        )
        self._keep_rivals(before, (task, points, values))
        return values

    def keep_more_rivals(self, count: int) -> None:
        """Make room for `count` rivals a task."""
        more = count - len(self.rivals)
        self.rivals = np.pad(self.rivals, [(0, more), (0, 0)], constant_values=-np.inf)
        self.rival_points = np.pad(self.rival_points, [(0, more), (0, 0), (0, 0)])

    def _keep_rivals(self, *found: tuple[Indices, Array, Array]) -> None:
        """Rank summits among the rivals of their tasks, all of which the first lot lists."""
        own = found[0][0]
        ranks = zip(self.rival_points[:, own], self.rivals[:, own], strict=True)
        held = [(own, *rank) for rank in ranks]
        task, units, signed = map(np.concatenate, zip(*held, *found, strict=True))
        self.rivals[:, own] = -np.inf
        # One that is all but as good is a mirror image, or a climb that stopped early.
        rows = np.flatnonzero((self.behind(task, signed) > SHORT) & np.isfinite(signed))
        rows, last = rows[np.argsort(signed[rows], kind="stable")], self.points
        for values, points in zip(self.rivals, self.rival_points, strict=True):
            rows = rows[np.abs(units[rows] - last[task[rows]]).max(axis=1) > APART]
            values[task[rows]], points[task[rows]], last = signed[rows], units[rows], points
