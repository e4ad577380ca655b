"""Branch and bound for both ends of a range, over many boxes at once.

Each box sets two tasks: to maximise −f and to maximise f. A task's result depends on its own box
alone, never on what else is in the batch.
"""

from dataclasses import dataclass
from itertools import count

import numpy as np

from possibly.extension.bounding import Bounder, middles
from possibly.extension.program import Program
from possibly.extension.ranges import Ranges
from possibly.extension.splitting import FEW, PARTS, Pool, Splitter
from possibly.numerics.arrays import Array, Indices, Mask
from possibly.numerics.intervals import OUT

# Boxes of one task that are split in a round. Few of the unbounded ones are, so that the search
# dives into a pole rather than tracing all of it.
_SPLITS, _UNBOUNDED_SPLITS = 96, 4
_POOL_CELLS = 2**20
# Second-order bounds cost more and need fewer boxes. They serve a task that has this many boxes in
# one round, or a quarter as many once it has had the second number for each column.
_CROWD, _EASY, _MOST_AFFINE = 128, 250, 12
# In these rounds, a local search is run for each task in which this many boxes tie.
_CLIMBS, _TIES = (4, 8, 16, 32), 16
# A task ends early if doubling its work leaves this share of its gap.
_STALLED = 0.9


@dataclass(frozen=True)
class Effort:
    """When to stop: at a `tolerance`, as a share of the range, or after `boxes` for each bound.

    With `relative`, an end that is small beside the range is measured against its own size.
    """

    tolerance: float = 1e-6
    boxes: int = 8000
    relative: bool = False


class Brancher:
    """Bounds one program, which it keeps in the form that the search needs."""

    def __init__(self, program: Program, effort: Effort) -> None:
        self._used, self._effort = program.columns, effort
        place = {int(column): index for index, column in enumerate(self._used)}
        self._bounder = Bounder(program.substituted(lambda graph, at: graph.input(place[at])))

    def ranges(self, boxes: Array) -> Ranges:
        """Return proven ranges over boxes of shape (columns, 2, n), with the points found."""
        outer, inner = np.empty((2, 2, boxes.shape[2]))
        points = np.repeat(middles(boxes)[:, None], 2, axis=1)
        live = min(self._effort.boxes, _SPLITS * PARTS)
        size = max(24, _POOL_CELLS // (live * (1 + self._used.size)))
        for start in range(0, boxes.shape[2], size):
            part = slice(start, start + size)
            with np.errstate(all="ignore"):
                search = _Search(self._bounder, boxes[self._used, :, part], self._effort)
                outer[:, part], inner[:, part], points[self._used, :, part] = search.run()
        return Ranges.of(outer, inner, points)


class _Search:
    """The state of the tasks: those for low ends first, and then those for high ends."""

    def __init__(self, bounder: Bounder, boxes: Array, effort: Effort) -> None:
        self.bounder, self.effort, self.size = bounder, effort, boxes.shape[2]
        self.root = np.concatenate([boxes, boxes], axis=2)
        self.sign = np.repeat([-1.0, 1.0], self.size)
        self.splitter = Splitter(self.root)
        self.endless = self.splitter.endless
        self.best, self.outer = np.full((2, 2 * self.size), -np.inf)
        self.noise = np.zeros(2 * self.size)
        self.points = middles(self.root)
        # Over an unbounded box the enclosures seldom narrow, so little is spent there.
        self.left = np.where(self.endless.any(axis=0), min(400, effort.boxes), effort.boxes)
        # When each task's progress is next looked at, and its gap when it last was.
        self.review = np.full(2 * self.size, max(1000, effort.boxes // 8))
        self.gap = np.full(2 * self.size, np.inf)

    def run(self) -> tuple[Array, Array, Array]:
        """Return the outer ends, the inner ends and the points that attain the latter."""
        pool = self._examined(self.root.copy(), np.arange(2 * self.size))
        first = np.tile(np.abs(self.best).reshape(2, -1).min(axis=0), 2)
        for turn in count(1):
            if turn in _CLIMBS:
                self._climb(pool)
            self._end_stalled(pool)
            if not (pool := self._pruned(pool)).task.size:
                break
            chosen = self._chosen(pool)
            fresh = self._examined(*self.splitter.divided(pool.take(chosen)))
            pool = fresh if chosen.all() else Pool.joined([fresh, pool.take(~chosen)])
        pole = np.isposinf(self.outer) & (self.best > 1e4 * np.where(np.isinf(first), 0, first))
        inner = np.where(pole, np.inf, self.best)
        outer = np.maximum(self.outer, self.best)
        points = self.points.reshape(-1, 2, self.size)
        return outer.reshape(2, -1) * OUT, inner.reshape(2, -1) * OUT, points

    def _examined(self, boxes: Array, task: Indices) -> Pool:
        """Bound new boxes, to second order for the tasks that have proved hard."""
        counts = np.bincount(task, minlength=self.left.size)
        self.left = self.left - counts
        slow = self.effort.boxes - self.left > _EASY * len(boxes)
        crowded = counts >= np.where(slow, _CROWD // 4, _CROWD)
        crowded |= (self.bounder.quadratic and len(boxes) > 2) & (counts > FEW)
        hard = (crowded & ~self.endless.any(axis=0))[task] & (len(boxes) <= _MOST_AFFINE)
        return Pool.joined(
            self._bounded(boxes[..., part], task[part], hard=part is hard)
            for part in (~hard, hard)
            if part.any()
        )

    def _bounded(self, boxes: Array, task: Indices, *, hard: bool) -> Pool:
        best = self.best[task] if hard else None
        found = self.bounder.bounds(boxes, self.sign[task], self.root[..., task], best)
        task, slopes, upper = task[found.kept], found.ends[1:], found.upper
        self._record(task, found.points, found.values)
        smear, settled = self.splitter.smear(found.boxes, task, slopes)
        if (settled := settled & ~found.shrunk).any():
            np.maximum.at(self.outer, task[settled], upper[settled])
            # Such a box is as good as a point, even if no guard can be shown to hold in it.
            self._record(task[settled], found.points[:, settled], found.ends[0][[0, 0]][:, settled])
            # A pole has been found, and the rest of the task cannot change its bound.
            self.left[task[settled & np.isposinf(upper)]] = 0
        # With finite slopes there is no pole along the column.
        smooth = np.isfinite(slopes).all(axis=1) & ~self.endless[:, task]
        at_ends = smooth & self.bounder.at_ends[task // self.size].T
        return Pool(found.boxes, task, upper, smear, at_ends, found.shrunk).take(~settled)

    def _record(self, task: Indices, points: Array, values: Array) -> None:
        attained, noise = values[0], values[1] - values[0]
        np.maximum.at(self.best, task, attained)
        won = np.flatnonzero((attained == self.best[task]) & (attained > -np.inf))
        self.points[:, task[won]] = points[:, won]
        self.noise[task[won]] = np.where(noise[won] < np.inf, noise[won], 0.0)

    def _tops(self, pool: Pool) -> Array:
        tops = np.full(self.left.size, -np.inf)
        np.maximum.at(tops, pool.task, pool.upper)
        return tops

    def _climb(self, pool: Pool) -> None:
        """Search locally where boxes tie for the bound, which is then likely to be attained."""
        tops = self._tops(pool)
        ties = np.bincount(pool.task[pool.upper == tops[pool.task]], minlength=tops.size)
        task = np.flatnonzero(
            (ties >= _TIES) & np.isfinite(tops - self.best) & ~self.endless.any(axis=0)
        )
        if task.size:
            sign, start = self.sign[task], self.points[:, task]
            points = self.bounder.climbed(
                start, sign, self.root[..., task], (tops - self.best)[task]
            )
            self._record(task, points, self.bounder.values(points, sign))

    def _end_stalled(self, pool: Pool) -> None:
        spent = self.effort.boxes - self.left
        if (due := spent >= self.review).any():
            gap = self._tops(pool) - self.best
            self.left[due & (gap > _STALLED * self.gap)] = 0
            self.gap[due], self.review[due] = gap[due], 2 * spent[due]

    def _pruned(self, pool: Pool) -> Pool:
        span = np.tile(self.best[: self.size] + self.best[self.size :], 2)
        # Beside a pole the range is no yardstick, and the bound's own size is used.
        wild = np.isposinf(self.outer)
        wild[pool.task[np.isposinf(pool.upper)]] = True
        span = np.where(np.roll(wild, self.size), np.minimum(span, np.abs(self.best)), span)
        if self.effort.relative:
            span = np.minimum(span, np.maximum(np.abs(self.best), 1e-7 * span))
        enough = self.best + np.fmax(self.effort.tolerance / 4 * span, 0.0) + 4 * self.noise
        enough = np.where(self.left > 0, np.fmax(enough, -np.inf), np.inf)
        done = (pool.upper <= enough[pool.task]) & (~pool.again | (self.left[pool.task] <= 0))
        done |= pool.upper <= (self.best + 4 * self.noise)[pool.task]
        np.maximum.at(self.outer, pool.task[done], pool.upper[done])
        return pool.take(~done)

    def _chosen(self, pool: Pool) -> Mask:
        """Choose each task's most promising boxes; among equals, the newest come first."""
        unbounded = np.isposinf(pool.upper)
        if not unbounded.any() and np.bincount(pool.task).max() <= _SPLITS:
            return np.ones(pool.task.size, dtype=bool)
        order = np.lexsort((-pool.upper, pool.task))
        task = pool.task[order]
        first = np.searchsorted(task, task)
        most = np.where(unbounded[order][first], _UNBOUNDED_SPLITS, _SPLITS)
        chosen = np.empty(task.size, dtype=bool)
        chosen[order] = np.arange(task.size) - first < most
        return chosen
