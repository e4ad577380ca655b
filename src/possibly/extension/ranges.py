"""What both routes deliver: the range of a function over each of a batch of boxes."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from possibly.numerics.arrays import Array, Indices, Mask
from possibly.numerics.intervals import ENTIRE, OUT

# The inner ends of a box on a pole: reversed, yet not those of a search that has attained nothing.
_NO_VALUE = -1e308 * OUT


class Ranges(NamedTuple):
    """Intervals whose union, over those of one owner, is the range over that owner's box.

    Attributes:
        owner: The box that each interval belongs to.
        outer: The intervals, of shape (2, n).
        inner: The most extreme values known to be attained.
        points: Where they are attained, of shape (columns, 2, n); no columns unless asked for.
        undefined: Whether the function fails in the box, which makes the interval the whole line.
    """

    owner: Indices
    outer: Array
    inner: Array
    points: Array
    undefined: Mask

    @classmethod
    def of(cls, outer: Array, inner: Array, points: Array | None = None) -> "Ranges":
        """Return one interval a box, leaving out those that are empty."""
        size = outer.shape[1]
        points = np.empty((0, 2, size)) if points is None else points
        whole = cls(np.arange(size), outer, inner, points, np.zeros(size, dtype=bool))
        return whole.where(outer[0] <= outer[1])

    @classmethod
    def failures(cls, owner: Indices, points: Array) -> "Ranges":
        """Return the whole line for boxes that fail at points of shape (columns, n)."""
        line = np.repeat(ENTIRE, owner.size, axis=1)
        both = np.stack([points, points], axis=1)
        return cls(owner, line, line, both, np.ones(owner.size, dtype=bool))

    @classmethod
    def at_poles(cls, owner: Indices, points: Array) -> "Ranges":
        """Return the whole line, none of it attained, for boxes in which a divisor is always zero.

        An equation simply has no root there. For a cut it is a failure: see `failing_at_poles`.
        """
        found = cls.failures(owner, points)
        return found._replace(
            inner=np.repeat(_NO_VALUE, owner.size, axis=1), undefined=~found.undefined
        )

    def failing_at_poles(self) -> "Ranges":
        poles = ((self.outer == ENTIRE) & (self.inner == _NO_VALUE)).all(axis=0)
        inner = np.where(poles, ENTIRE, self.inner)
        return self._replace(inner=inner, undefined=self.undefined | poles)

    @classmethod
    def joined(cls, parts: Sequence["Ranges"]) -> "Ranges":
        """Return the intervals of all the parts; where only some have points, the rest get NaN."""
        if len(parts) == 1:
            return parts[0]
        columns = max(len(part.points) for part in parts)
        parts = [
            part._replace(points=np.full((columns, *part.outer.shape), np.nan))
            if len(part.points) < columns
            else part
            for part in parts
        ]
        return cls._make(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True))

    def where(self, kept: Mask) -> "Ranges":
        return self if kept.all() else Ranges._make(field[..., kept] for field in self)

    def owned_by(self, owners: Indices) -> "Ranges":
        """Return the ranges of a selection of boxes, numbered as they were before it."""
        return self._replace(owner=owners[self.owner])

    def hulls(self, size: int) -> "Ranges":
        """Return one interval for each of `size` boxes; the whole line for a box with none."""
        outer, inner = np.full((2, 2, size), -np.inf)
        points = np.full((len(self.points), 2, size), np.nan)
        for side, sign in enumerate((-1, 1)):
            np.maximum.at(outer[side], self.owner, sign * self.outer[side])
            order = np.argsort(sign * self.inner[side], kind="stable")
            # Of several writes to one place the last stays, and that is the most extreme.
            inner[side, self.owner[order]] = sign * self.inner[side, order]
            points[:, side, self.owner[order]] = self.points[:, side, order]
        undefined = np.ones(size, dtype=bool)
        undefined[self.owner] = False
        undefined[self.owner[self.undefined]] = True
        outer[:, undefined] = inner[:, undefined] = np.inf
        return Ranges(np.arange(size), outer * OUT, inner * OUT, points, undefined)


class Solver(Protocol):
    """A way to find ranges.

    Attributes:
        precision: The share of a range, or of a level, below which it is not worth asking.
        floor: The lowest positive level that is worth solving.
        spent: Whether no more boxes may be solved, once the first batch has been.
    """

    precision: float
    floor: float
    spent: bool

    def ranges(self, boxes: Array, levels: Array | None = None, *, locate: bool = False) -> Ranges:
        """Return the ranges over boxes of shape (columns, 2, n), with points if `locate`.

        Boxes that are cuts come with their `levels`, so that a search can learn from neighbours.
        """
