"""Branch and bound for both ends of a range, over many boxes at once.

Each box sets two tasks: to maximise −f and to maximise f. A task's result depends on its own box
alone, never on what else is in the batch.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from possibly.extension.gradients import with_gradient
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
# After this many boxes a column a task turns to affine forms, which cost more and often need fewer.
_EASY, _MOST_AFFINE = 250, 12


@dataclass(frozen=True)
class Effort:
    """When to stop: at a `tolerance`, as a share of the range, or after `boxes` for each bound."""

    tolerance: float = 1e-6
    boxes: int = 8000


class _Pool(NamedTuple):
    """Boxes still in play. `axis` is the column to split next, or −1 to look again unsplit."""

    boxes: Array
    task: Indices
    upper: Array
    axis: Indices

    def take(self, chosen: Mask | Indices) -> "_Pool":
        return _Pool._make(field[..., chosen] for field in self)


class Brancher:
    """Bounds one program, which it keeps in the form that the search needs."""

    def __init__(self, program: Program, effort: Effort) -> None:
        self._used, self._effort = program.columns, effort
        place = {int(column): index for index, column in enumerate(self._used)}
        self._program = program.substituted(lambda graph, column: graph.input(place[column]))
        self._gradient = with_gradient(self._program, on_boxes=True)

    def ranges(self, boxes: Array) -> Ranges:
        """Return proven ranges over boxes of shape (columns, 2, n), with the points found."""
        outer, inner = np.empty((2, 2, boxes.shape[2]))
        points = np.repeat(middles(boxes)[:, None], 2, axis=1)
        live = min(self._effort.boxes, _SPLITS * _PARTS)
        size = max(24, _POOL_CELLS // (live * (1 + self._used.size)))
        for start in range(0, boxes.shape[2], size):
            part = slice(start, start + size)
            with np.errstate(all="ignore"):
                search = _Search(
                    self._program, self._gradient, boxes[self._used, :, part], self._effort
                )
                outer[:, part], inner[:, part], points[self._used, :, part] = search.run()
        return Ranges.of(outer, inner, points)


def middles(boxes: Array) -> Array:
    """Return a finite point well inside each box."""
    with np.errstate(invalid="ignore"):
        middle = boxes[:, 0] / 2 + boxes[:, 1] / 2
    return np.where(np.isfinite(middle), middle, np.clip(0.0, boxes[:, 0], boxes[:, 1]))


def _squashed(x: Array) -> Array:
    return np.arcsinh(np.clip(x, -FAR, FAR))


class _Search:
    """The state of the tasks: those for low ends first, and then those for high ends."""

    def __init__(self, program: Program, gradient: Program, boxes: Array, effort: Effort) -> None:
        self.program, self.gradient, self.effort = program, gradient, effort
        self.size = boxes.shape[2]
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

    def run(self) -> tuple[Array, Array, Array]:
        """Return the outer ends, the inner ends and the points that attain the latter."""
        pool = self._examined(self.root.copy(), np.arange(2 * self.size))
        first = np.tile(np.abs(self.best).reshape(2, -1).min(axis=0), 2)
        while (pool := self._pruned(pool)).task.size:
            chosen = self._chosen(pool)
            fresh = self._examined(*self._divided(pool.take(chosen)))
            if not chosen.all():
                pairs = zip(fresh, pool.take(~chosen), strict=True)
                fresh = _Pool._make(np.concatenate(pair, axis=-1) for pair in pairs)
            pool = fresh
        pole = np.isposinf(self.outer) & (self.best > 1e4 * np.where(np.isinf(first), 0, first))
        inner = np.where(pole, np.inf, self.best)
        outer = np.maximum(self.outer, self.best)
        points = self.points.reshape(-1, 2, self.size)
        return outer.reshape(2, -1) * OUT, inner.reshape(2, -1) * OUT, points

    def _examined(self, boxes: Array, task: Indices) -> _Pool:
        """Bound new boxes, after shrinking each to the faces towards which f surely grows."""
        self.left = self.left - np.bincount(task, minlength=self.left.size)
        ends, possible = self._enclosed(boxes, task)
        ends = np.where(self.sign[task] > 0, ends, -ends[:, ::-1])
        least, most = ends[1:, 0], ends[1:, 1]
        low, high, root = boxes[:, 0], boxes[:, 1], self.root[:, :, task]
        # A face inside the domain belongs to a neighbour too, which does better beyond it.
        beaten = ((least > 0) & (high < root[:, 1])) | ((most < 0) & (low > root[:, 0]))
        rises = (least >= 0) & (low < high) & (high < np.inf)
        falls = (most <= 0) & (low < high) & (low > -np.inf) & ~rises
        np.copyto(low, high, where=rises)
        np.copyto(high, low, where=falls)
        kept = possible & ~beaten.any(axis=0)
        shrunk = (rises | falls)[:, kept].any(axis=0)
        boxes, task, ends = boxes[..., kept], task[kept], ends[..., kept]
        upper = np.fmin(ends[0, 1], self._mean_value_bound(boxes, task, ends[1:]))
        axis, settled = self._axis(boxes, task, ends[1:])
        if (settled := settled & ~shrunk).any():
            np.maximum.at(self.outer, task[settled], upper[settled])
            np.maximum.at(self.best, task[settled], ends[0, 0, settled])
            # A pole has been found, and the rest of the task cannot change its bound.
            self.left[task[settled & np.isposinf(upper)]] = 0
        return _Pool(boxes, task, upper, np.where(shrunk, -1, axis)).take(~settled)

    def _enclosed(self, boxes: Array, task: Indices) -> tuple[Array, Mask]:
        """Enclose f and its gradient: by intervals, and by affine forms once a task proves hard."""
        hard = self.effort.boxes - self.left[task] > _EASY * len(boxes)
        hard &= ~self.endless[:, task].any(axis=0)
        if not hard.any() or len(boxes) > _MOST_AFFINE:
            return self.gradient.enclose(boxes)[:2]
        ends, possible = np.empty((1 + len(boxes), 2, task.size)), np.empty(task.size, dtype=bool)
        for part, affine in [(hard, True), (~hard, False)]:
            ends[..., part], possible[part], _ = self.gradient.enclose(
                boxes[..., part], affine=affine
            )
        return ends, possible

    def _mean_value_bound(self, boxes: Array, task: Indices, slopes: Array) -> Array:
        """Return f(c) + max slope·(x − c), with c where that is least; f(c) is attained."""
        low, high, least, most = boxes[:, 0], boxes[:, 1], slopes[:, 0], slopes[:, 1]
        center = low + most / (most - least) * (high - low)
        if not np.isfinite(center).all():
            center = np.where(np.isfinite(center), center, middles(boxes))
        center = np.minimum(np.maximum(center, low), high)
        (value,), _, feasible = self.program.enclose(np.stack([center, center], axis=1))
        value = np.where(self.sign[task] > 0, value, -value[::-1])
        self._record(task, center, np.where(feasible, value[0], -np.inf), value[1] - value[0])
        gains = np.fmax(np.fmax(most * (high - center), least * (low - center)), 0.0)
        # Summed in a fixed order, which a reduction does not promise for a batch of one.
        gain = np.cumsum(gains, axis=0)[-1] * (1 + (len(gains) + 4) * EPSILON)
        return np.asarray(np.where(gain > 0, np.nextafter(value[1] + gain, np.inf), value[1]))

    def _record(self, task: Indices, points: Array, attained: Array, noise: Array) -> None:
        np.maximum.at(self.best, task, attained)
        won = np.flatnonzero((attained == self.best[task]) & (attained > -np.inf))
        self.points[:, task[won]] = points[:, won]
        self.noise[task[won]] = np.where(noise[won] < np.inf, noise[won], 0.0)

    def _axis(self, boxes: Array, task: Indices, slopes: Array) -> tuple[Indices, Mask]:
        """Return the column along which f may vary most, and whether none can be split."""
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
        return smear.argmax(axis=0), ~is_open.any(axis=0)

    def _pruned(self, pool: _Pool) -> _Pool:
        span = np.tile(self.best[: self.size] + self.best[self.size :], 2)
        # Beside a pole the range is no yardstick, and the bound's own size is used.
        wild = np.isposinf(self.outer)
        wild[pool.task[np.isposinf(pool.upper)]] = True
        span = np.where(np.roll(wild, self.size), np.minimum(span, np.abs(self.best)), span)
        enough = self.best + np.fmax(self.effort.tolerance / 4 * span, 0.0) + 4 * self.noise
        enough = np.where(self.left > 0, np.fmax(enough, -np.inf), np.inf)
        done = (pool.upper <= enough[pool.task]) & ((pool.axis >= 0) | (self.left[pool.task] <= 0))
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
        again, split = pool.take(pool.axis < 0), pool.take(pool.axis >= 0)
        rows = np.arange(split.task.size)
        low, high = split.boxes[split.axis, :, rows].T
        edges = low + _SHARES * (high - low)
        if (endless := self.endless[split.axis, split.task]).any():
            spread = np.sinh(_squashed(low) + _SHARES * (_squashed(high) - _squashed(low)))
            edges = np.where(endless, spread, edges)
        edges = np.minimum(np.maximum(edges, low), high)
        edges[0], edges[-1] = low, high
        parts = np.repeat(split.boxes[..., None], _PARTS, axis=3)
        parts[split.axis, 0, rows], parts[split.axis, 1, rows] = edges[:-1].T, edges[1:].T
        boxes = np.concatenate([again.boxes, parts.reshape(len(parts), 2, -1)], axis=2)
        return boxes, np.concatenate([again.task, np.repeat(split.task, _PARTS)])
