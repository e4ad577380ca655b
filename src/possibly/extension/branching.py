"""Branch and bound for both ends of a range, over many boxes at once.

Each box sets two tasks: to maximise −f and to maximise f. A task's result depends on its own box
alone, never on what else is in the batch.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from possibly.extension.bounding import Bounder, middles
from possibly.extension.program import Program
from possibly.extension.ranges import Ranges
from possibly.numerics.arrays import EPSILON, FAR, Array, Indices, Mask
from possibly.numerics.intervals import OUT

_PARTS = 4
_SHARES = np.linspace(0, 1, _PARTS + 1)[:, None]
# Boxes of one task that are split in a round. Few of the unbounded ones are, so that the search
# dives into a pole rather than tracing all of it.
_SPLITS, _UNBOUNDED_SPLITS = 96, 4
_RESOLUTION = 1e-14
_POOL_CELLS = 2**20
# Second-order bounds cost more and need fewer boxes. They serve a task that has this many boxes in
# one round, or a quarter as many once it has had the second number for each column.
_CROWD, _EASY, _MOST_AFFINE = 128, 250, 12
# Tasks with no more than this many boxes have them split twice in a round.
_FEW = 12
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


class _Pool(NamedTuple):
    """Boxes still in play, with a bound on each.

    Attributes:
        smear: How much f may vary along each column; the largest says which to split.
        at_ends: Whether the maximum lies on one of a column's two faces.
        again: Whether a box has shrunk, and is to be bounded again before it is split.
    """

    boxes: Array
    task: Indices
    upper: Array
    smear: Array
    at_ends: Mask
    again: Mask

    def take(self, chosen: Mask | Indices) -> "_Pool":
        return _Pool._make(field[..., chosen] for field in self)

    @classmethod
    def joined(cls, pools: Iterable["_Pool"]) -> "_Pool":
        return cls._make(np.concatenate(field, axis=-1) for field in zip(*pools, strict=True))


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
        live = min(self._effort.boxes, _SPLITS * _PARTS)
        size = max(24, _POOL_CELLS // (live * (1 + self._used.size)))
        for start in range(0, boxes.shape[2], size):
            part = slice(start, start + size)
            with np.errstate(all="ignore"):
                search = _Search(self._bounder, boxes[self._used, :, part], self._effort)
                outer[:, part], inner[:, part], points[self._used, :, part] = search.run()
        return Ranges.of(outer, inner, points)


def _squashed(x: Array) -> Array:
    return np.arcsinh(np.clip(x, -FAR, FAR))


class _Search:
    """The state of the tasks: those for low ends first, and then those for high ends."""

    def __init__(self, bounder: Bounder, boxes: Array, effort: Effort) -> None:
        self.bounder, self.effort, self.size = bounder, effort, boxes.shape[2]
        self.root = np.concatenate([boxes, boxes], axis=2)
        self.sign = np.repeat([-1.0, 1.0], self.size)
        self.width = self.root[:, 1] - self.root[:, 0]
        self.breadth = np.fmax(np.fmin(self.width / np.abs(self.root).max(axis=1), 1.0), 0.02)
        self.endless = np.isinf(self.width)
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
            fresh = self._examined(*self._divided(pool.take(chosen)))
            pool = fresh if chosen.all() else _Pool.joined([fresh, pool.take(~chosen)])
        pole = np.isposinf(self.outer) & (self.best > 1e4 * np.where(np.isinf(first), 0, first))
        inner = np.where(pole, np.inf, self.best)
        outer = np.maximum(self.outer, self.best)
        points = self.points.reshape(-1, 2, self.size)
        return outer.reshape(2, -1) * OUT, inner.reshape(2, -1) * OUT, points

    def _examined(self, boxes: Array, task: Indices) -> _Pool:
        """Bound new boxes, to second order for the tasks that have proved hard."""
        counts = np.bincount(task, minlength=self.left.size)
        self.left = self.left - counts
        slow = self.effort.boxes - self.left > _EASY * len(boxes)
        crowded = counts >= np.where(slow, _CROWD // 4, _CROWD)
        crowded |= (self.bounder.quadratic and len(boxes) > 2) & (counts > _FEW)
        hard = (crowded & ~self.endless.any(axis=0))[task] & (len(boxes) <= _MOST_AFFINE)
        return _Pool.joined(
            self._bounded(boxes[..., part], task[part], hard=part is hard)
            for part in (~hard, hard)
            if part.any()
        )

    def _bounded(self, boxes: Array, task: Indices, *, hard: bool) -> _Pool:
        best = self.best[task] if hard else None
        found = self.bounder.bounds(boxes, self.sign[task], self.root[..., task], best)
        task, slopes, upper = task[found.kept], found.ends[1:], found.upper
        self._record(task, found.points, found.values)
        smear, settled = self._smear(found.boxes, task, slopes)
        if (settled := settled & ~found.shrunk).any():
            np.maximum.at(self.outer, task[settled], upper[settled])
            # Such a box is as good as a point, even if no guard can be shown to hold in it.
            self._record(task[settled], found.points[:, settled], found.ends[0][[0, 0]][:, settled])
            # A pole has been found, and the rest of the task cannot change its bound.
            self.left[task[settled & np.isposinf(upper)]] = 0
        # With finite slopes there is no pole along the column.
        smooth = np.isfinite(slopes).all(axis=1) & ~self.endless[:, task]
        at_ends = smooth & self.bounder.at_ends[task // self.size].T
        return _Pool(found.boxes, task, upper, smear, at_ends, found.shrunk).take(~settled)

    def _record(self, task: Indices, points: Array, values: Array) -> None:
        attained, noise = values[0], values[1] - values[0]
        np.maximum.at(self.best, task, attained)
        won = np.flatnonzero((attained == self.best[task]) & (attained > -np.inf))
        self.points[:, task[won]] = points[:, won]
        self.noise[task[won]] = np.where(noise[won] < np.inf, noise[won], 0.0)

    def _tops(self, pool: _Pool) -> Array:
        tops = np.full(self.left.size, -np.inf)
        np.maximum.at(tops, pool.task, pool.upper)
        return tops

    def _climb(self, pool: _Pool) -> None:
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

    def _end_stalled(self, pool: _Pool) -> None:
        spent = self.effort.boxes - self.left
        if (due := spent >= self.review).any():
            gap = self._tops(pool) - self.best
            self.left[due & (gap > _STALLED * self.gap)] = 0
            self.gap[due], self.review[due] = gap[due], 2 * spent[due]

    def _smear(self, boxes: Array, task: Indices, slopes: Array) -> tuple[Array, Mask]:
        """Return how much f may vary along each column, and whether none can be split."""
        width = boxes[:, 1] - boxes[:, 0]
        share = width / self.width[:, task]
        if self.endless.any():
            squashed = (_squashed(boxes[:, 1]) - _squashed(boxes[:, 0])) / 10
            share = np.where(self.endless[:, task], squashed, share)
        is_open = (share > _RESOLUTION) & (width >= 4 * EPSILON * np.abs(boxes).min(axis=1))
        smear = np.where(is_open, np.maximum(slopes[:, 1], -slopes[:, 0]) * width, -1.0)
        wild = ~(smear < np.inf)
        if wild.any():
            # With no slope to go by, a column that is narrow for its size is the less likely cause.
            weight = np.where(wild, 1.0, 0.02) * self.breadth[:, task]
            by_size = np.where(is_open, share * weight, -1.0)
            smear = np.where(wild.any(axis=0), by_size, smear)
        return smear, ~is_open.any(axis=0)

    def _pruned(self, pool: _Pool) -> _Pool:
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

    def _chosen(self, pool: _Pool) -> Mask:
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

    def _divided(self, pool: _Pool) -> tuple[Array, Indices]:
        """Split boxes. A round costs much the same for a few as for one, so few are split twice."""
        parts = self._split(pool.take(~pool.again))
        few = np.bincount(parts.task, minlength=self.left.size)[parts.task] <= _FEW
        few &= parts.smear.max(axis=0) > 0
        pools = [pool.take(pool.again), parts.take(~few), self._split(parts.take(few))]
        return _Pool.joined(pools)[:2]

    def _split(self, pool: _Pool) -> _Pool:
        axis, rows = pool.smear.argmax(axis=0), np.arange(pool.task.size)
        low, high = pool.boxes[axis, :, rows].T
        edges = low + _SHARES * (high - low)
        if (endless := self.endless[axis, pool.task]).any():
            spread = np.sinh(_squashed(low) + _SHARES * (_squashed(high) - _squashed(low)))
            edges = np.where(endless, spread, edges)
        edges = np.minimum(np.maximum(edges, low), high)
        edges[0], edges[-1] = low, high
        faces = pool.at_ends[axis, rows]
        ends = np.stack([edges[:-1].T, edges[1:].T], axis=2)
        ends[faces, 0], ends[faces, 1] = low[faces, None], high[faces, None]
        owner, part = np.nonzero((np.arange(_PARTS) < 2) | ~faces[:, None])
        parts, axis, rows = pool.take(owner), axis[owner], np.arange(owner.size)
        parts.boxes[axis, :, rows] = ends[owner, part]
        parts.smear[axis, rows] *= np.where(faces[owner], -1.0, 1 / _PARTS)
        return parts
