"""The range of a function from the ranges of its parts."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from possibly.extension.bounding import middles
from possibly.extension.branching import Brancher, Effort
from possibly.extension.program import Program
from possibly.extension.ranges import Ranges, Solver
from possibly.extension.separation import separate
from possibly.extension.structure import degrees
from possibly.numerics.arrays import Array, Mask
from possibly.numerics.bisection import boundary
from possibly.numerics.intervals import OUT

_CLOSEST = 1e-13


class Assembly:
    """Bounds a program on boxes of `width` columns. `solver` makes what bounds each part."""

    def __init__(
        self,
        program: Program,
        width: int,
        effort: Effort,
        solver: Callable[[Program, Effort], Solver],
    ) -> None:
        self._program, self._width, self._effort, self._solver = program, width, effort, solver
        self.frame, self._parts = separate(program, width)
        self._plain = self.frame.single_use
        self.single_use = self._plain and not self._parts

    @cached_property
    def _brancher(self) -> Brancher:
        return Brancher(self.frame, self._effort)

    @cached_property
    def _solvers(self) -> list[Solver]:
        if not self._parts:
            return []
        bends = degrees(self.frame.steps, set(self.frame.columns.tolist()))[-1] > 1
        effort = replace(self._effort, relative=self._effort.relative or bends)
        return [self._solver(part, effort) for part in self._parts]

    @cached_property
    def _closer(self) -> "Assembly":
        effort = replace(self._effort, tolerance=_CLOSEST)
        return Assembly(self._program, self._width, effort, self._solver)

    def ranges(self, boxes: Array, locate: bool) -> Ranges:
        """Bound each part, and pass those ranges through the frame."""
        if not (self._parts or self._plain):
            return self._brancher.ranges(boxes)
        found = [part.ranges(boxes, locate=locate).hulls(boxes.shape[2]) for part in self._solvers]
        widest = np.concatenate([boxes, *(part.outer[None] for part in found)])
        attained = np.concatenate([boxes, *(np.sort(part.inner, axis=0)[None] for part in found)])
        if self._plain:
            outer = self.frame.enclose(widest).ends[0]
            inner = self.frame.enclose(attained).ends[0] if found else outer
            points = self._extremes(attained) if locate else None
        else:
            outer, inner, points = self._searched(widest, attained)
        located = self._located(points, found) if locate and points is not None else None
        ranges = Ranges.of(outer, inner, located)
        loose = self._magnified(outer, inner, found)
        if not loose.any():
            return ranges
        closer = self._closer.ranges(boxes[..., loose], locate).owned_by(np.flatnonzero(loose))
        return Ranges.joined([ranges.where(~loose[ranges.owner]), closer])

    def _magnified(self, outer: Array, inner: Array, found: list[Ranges]) -> Mask:
        """Return where a steep frame magnifies what the parts left within their tolerance."""
        tolerance = self._effort.tolerance
        if not found or tolerance <= _CLOSEST:
            return np.zeros(outer.shape[1], dtype=bool)
        inexact, unfinished = (
            np.any([_exceeds(part.outer, part.inner, share) for part in found], axis=0)
            for share in (0.0, tolerance)
        )
        return np.asarray(_exceeds(outer, inner, tolerance / 4) & inexact & ~unfinished)

    def _searched(self, widest: Array, attained: Array) -> tuple[Array, Array, Array]:
        """Return the ends of a frame that reuses columns, and its points among attained ones."""
        found = self._brancher.ranges(widest)
        hulls = found.hulls(widest.shape[2])
        points = np.clip(hulls.points, attained[:, :1], attained[:, 1:])
        for side in range(2):
            if (moved := (points[:, side] != hulls.points[:, side]).any(axis=0)).any():
                again = self.frame.enclose(points[:, [side, side]][..., moved])
                hulls.inner[side, moved] = again.ends[0, 1 - side]
        # A box that the guards rule out has an empty range.
        hulls.outer[:, hulls.undefined] *= -1
        return hulls.outer, hulls.inner, points

    def _extremes(self, boxes: Array) -> Array:
        """Return the points at which the frame is extreme."""
        if self.frame.columns.size:
            return self._brancher.ranges(boxes).hulls(boxes.shape[2]).points
        return np.repeat(middles(boxes)[:, None], 2, axis=1)

    def _located(self, points: Array, found: list[Ranges]) -> Array:
        """Return points of the frame as points of the inputs, given each part's own extremes."""
        for index, (part, ranges) in enumerate(zip(self._parts, found, strict=True)):
            for side in range(2):
                ends, target = ranges.points[part.columns], points[self._width + index, side]
                points[part.columns, side] = _point_with(part, ends, target, self._width)
        return points[: self._width]


def _point_with(part: Program, ends: Array, target: Array, width: int) -> Array:
    """Return where a part takes a value, on the way from its lowest point to its highest."""

    def along(share: Array) -> Array:
        return np.asarray(ends[:, 0, :, None] * (1 - share) + ends[:, 1, :, None] * share)

    def short(share: Array) -> Mask:
        points = np.zeros((share.size, width))
        points[:, part.columns] = along(share).reshape(len(ends), -1).T
        return np.asarray(part.values(points)[0].reshape(share.shape) < target[:, None])

    share = boundary(short, np.zeros(target.size), np.ones(target.size))[1]
    # The part is flat at an inner extreme, so a target there is met early, by rounding.
    share = np.where(np.abs(share - 0.5) > 0.5 - 1e-6, share.round(), share)
    return along(share[:, None])[..., 0]


def _exceeds(outer: Array, inner: Array, tolerance: float) -> Mask:
    """Return where an outer end lies beyond the inner by more than a share of the range."""
    with np.errstate(invalid="ignore", over="ignore"):
        rounding = 1e-13 * np.abs(inner)
        return np.asarray(
            ((outer - inner) * OUT > tolerance * (inner[1] - inner[0]) + rounding).any(axis=0)
        )
