"""The set on which a function takes a given level, and the way onto it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from possibly.numerics.arrays import Array, ArrayFunction, Indices
from possibly.numerics.differences import Box, Slopes, differences

_STEPS = 40


@dataclass(frozen=True)
class Surface(ABC):
    """Where a function takes levels[row], for each problem of a batch."""

    levels: Array

    @property
    def axis(self) -> int | None:
        """The coordinate that the surface fixes, if that is all it does."""
        return None

    @abstractmethod
    def height(self, points: Array, rows: Indices) -> Array: ...

    @abstractmethod
    def slopes(self, points: Array, rows: Indices, box: Box, *, mixed: bool = True) -> Slopes: ...

    def goals(self, rows: Indices) -> Array:
        """Return the height of each problem's surface."""
        return self.levels[rows]

    def part(self, rows: Indices | slice) -> Self:
        """Return the surfaces of some of the problems."""
        return replace(self, levels=self.levels[rows])

    def project(self, points: Array, rows: Indices, box: Box, steps: int = _STEPS) -> Array:
        """Move each point onto its surface, within the box; NaN where it cannot be reached.

        This is Newton's method along the gradient, with steps fitted to how the last one fared.
        """
        points, result = box.clip(points), np.full_like(points, np.nan)
        live, length = np.arange(len(points)), np.ones(len(points))
        for _ in range(steps):
            levels = self.goals(rows[live])
            value, gradient, _ = self.slopes(points, rows[live], box, mixed=False)
            miss = value - levels
            rounding = np.abs(levels) + np.abs(gradient * points).sum(axis=1)
            size = np.linalg.norm(gradient * box.scales, axis=1)
            arrived = np.isfinite(size) & (np.abs(miss) <= 1e-8 * size + 4e-16 * rounding)
            result[live[arrived]] = points[arrived]
            push = -miss[:, None] * gradient * box.scales**2
            push *= np.where(push < 0, points > box.low, points < box.high)
            step = push * (-length * miss / (push * gradient).sum(axis=1))[:, None]
            going = ~arrived & np.isfinite(step).all(axis=1) & (length > 1e-7)
            if not going.any():
                break
            live, points, length = live[going], points[going], length[going]
            trial = box.clip(points + step[going])
            left = (self.height(trial, rows[live]) - levels[going]) / miss[going]
            closer = np.abs(left) < 1
            points[closer] = trial[closer]
            longer = np.where(left > 0.2, 2 * length, 1.0)
            length = np.where(closer, longer, np.minimum(length, 4) / 4)
        return result


@dataclass(frozen=True)
class LevelSet(Surface):
    """Where any smooth function takes the level.

    Levels outside `bulk`, a centre and a reach, are met through the reciprocal of the function,
    which stays smooth across a pole. `shift` is a coordinate, if any, that is simply added to it.
    """

    function: ArrayFunction
    bulk: tuple[float, float] = (0.0, np.inf)
    shift: int | None = None

    @cached_property
    def _remote(self) -> bool:
        return bool((np.abs(self.levels - self.bulk[0]) >= self.bulk[1]).any())

    def _tamed(self, values: Array, rows: Indices) -> Array:
        centre, reach = self.bulk
        if not self._remote:
            return values
        side = np.trunc(np.clip((self.levels[rows] - centre) / reach, -1, 1))
        u = values - centre
        return np.where(
            side == 0, values, np.where(np.abs(u) > reach, -(reach**2) / u, u - 2 * reach * side)
        )

    def goals(self, rows: Indices) -> Array:
        return self._tamed(self.levels[rows], rows)

    def height(self, points: Array, rows: Indices) -> Array:
        return self._tamed(self.function(points), rows)

    def slopes(self, points: Array, rows: Indices, box: Box, *, mixed: bool = True) -> Slopes:
        return differences(self.height, points, rows, box, mixed=mixed)

    def project(self, points: Array, rows: Indices, box: Box, steps: int = _STEPS) -> Array:
        if self.shift is None:
            return super().project(points, rows, box, steps)
        moved = points.copy()
        moved[:, self.shift] += self.levels[rows] - self.function(points)
        return moved


@dataclass(frozen=True)
class Plane(Surface):
    """Where normal · x takes the level. `normals` is one vector, or a row for each problem."""

    normals: Array

    @cached_property
    def axis(self) -> int | None:
        single = self.normals.ndim == 1 and np.count_nonzero(self.normals) == 1
        return int(np.flatnonzero(self.normals)[0]) if single else None

    def _normals(self, rows: Indices | slice) -> Array:
        return self.normals if self.normals.ndim == 1 else self.normals[rows]

    def height(self, points: Array, rows: Indices) -> Array:
        return np.asarray(np.einsum("...i,...i->...", points, self._normals(rows)))

    def slopes(self, points: Array, rows: Indices, box: Box, *, mixed: bool = True) -> Slopes:
        gradient = np.broadcast_to(self._normals(rows), points.shape)
        return Slopes(self.height(points, rows), gradient, np.zeros((len(points), 1, 1)))

    def part(self, rows: Indices | slice) -> Self:
        return replace(self, levels=self.levels[rows], normals=self._normals(rows))

    def project(self, points: Array, rows: Indices, box: Box, steps: int = _STEPS) -> Array:
        if (axis := self.axis) is not None:
            nearest = points.copy()
            nearest[:, axis] = self.levels[rows] / self.normals[axis]
        else:
            along = self._normals(rows) * box.scales**2
            miss = self.height(points, rows) - self.levels[rows]
            nearest = points - along * (miss / self.height(along, rows))[:, None]
        outside = np.flatnonzero(((nearest < box.low) | (nearest > box.high)).any(axis=1))
        if outside.size:
            nearest[outside] = super().project(points[outside], rows[outside], box, steps)
        return nearest
