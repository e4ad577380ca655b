"""Where and how the boxes of a branch and bound are split."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from possibly.numerics.arrays import EPSILON, FAR, Array, Indices, Mask

PARTS = 4
# Tasks with no more than this many boxes have them split twice in a round.
FEW = 12
_SHARES = np.linspace(0, 1, PARTS + 1)[:, None]
_RESOLUTION = 1e-14


class Pool(NamedTuple):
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

    def take(self, chosen: Mask | Indices) -> "Pool":
        return Pool._make(field[..., chosen] for field in self)

    @classmethod
    def joined(cls, pools: Iterable["Pool"]) -> "Pool":
        return cls._make(np.concatenate(field, axis=-1) for field in zip(*pools, strict=True))


def _squashed(x: Array) -> Array:
    return np.arcsinh(np.clip(x, -FAR, FAR))


class Splitter:
    """Splits parts of `root` boxes, one for each task. `endless` marks their unbounded columns."""

    def __init__(self, root: Array) -> None:
        self._width = root[:, 1] - root[:, 0]
        self._breadth = np.fmax(np.fmin(self._width / np.abs(root).max(axis=1), 1.0), 0.02)
        self.endless = np.isinf(self._width)

    def smear(self, boxes: Array, task: Indices, slopes: Array) -> tuple[Array, Mask]:
        """Return how much f may vary along each column, and whether none can be split."""
        width = boxes[:, 1] - boxes[:, 0]
        share = width / self._width[:, task]
        if self.endless.any():
            squashed = (_squashed(boxes[:, 1]) - _squashed(boxes[:, 0])) / 10
            share = np.where(self.endless[:, task], squashed, share)
        is_open = (share > _RESOLUTION) & (width >= 4 * EPSILON * np.abs(boxes).min(axis=1))
        smear = np.where(is_open, np.maximum(slopes[:, 1], -slopes[:, 0]) * width, -1.0)
        wild = ~(smear < np.inf)
        if wild.any():
            # With no slope to go by, a column that is narrow for its size is the less likely cause.
            weight = np.where(wild, 1.0, 0.02) * self._breadth[:, task]
            by_size = np.where(is_open, share * weight, -1.0)
            smear = np.where(wild.any(axis=0), by_size, smear)
        return smear, ~is_open.any(axis=0)

    def divided(self, pool: Pool) -> tuple[Array, Indices]:
        """Split boxes. A round costs much the same for a few as for one, so few are split twice."""
        parts = self._split(pool.take(~pool.again))
        few = np.bincount(parts.task)[parts.task] <= FEW
        few &= parts.smear.max(axis=0) > 0
        pools = [pool.take(pool.again), parts.take(~few), self._split(parts.take(few))]
        return Pool.joined(pools)[:2]

    def _split(self, pool: Pool) -> Pool:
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
        owner, part = np.nonzero((np.arange(PARTS) < 2) | ~faces[:, None])
        parts, axis, rows = pool.take(owner), axis[owner], np.arange(owner.size)
        parts.boxes[axis, :, rows] = ends[owner, part]
        parts.smear[axis, rows] *= np.where(faces[owner], -1.0, 1 / PARTS)
        return parts
