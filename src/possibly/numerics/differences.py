"""Derivatives by finite differences, for a whole batch of problems at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from possibly.numerics.arrays import Array, Indices

# Takes points, and the problem of the batch that each belongs to.
Objective = Callable[[Array, Indices], Array]

_STEP = 2.0**-10
# Below this many points the cost of a call outweighs the work, so a whole stencil is one call.
_FEW = 200


class Slopes(NamedTuple):
    """Values, gradients and minus the Hessians, one of each per point."""

    value: Array
    gradient: Array
    curvature: Array


@dataclass(frozen=True)
class Box:
    """Where a search may go, and the length over which each coordinate matters."""

    low: Array
    high: Array
    scales: Array

    def clip(self, points: Array) -> Array:
        return np.minimum(np.maximum(points, self.low), self.high)


@cache
def _stencil(size: int, mixed: bool) -> Array:
    axes = np.eye(size)
    pairs = [axes[i] + axes[j] for i, j in combinations(range(size), 2) if mixed]
    return np.vstack([np.zeros(size), axes, -axes, *pairs])


def differences(
    objective: Objective,
    points: Array,
    rows: Indices,
    box: Box,
    *,
    axes: Indices | None = None,
    mixed: bool = True,
) -> Slopes:
    """Return the slopes along `axes`, without leaving the box. The other entries are 0."""
    count, dimension = points.shape
    axes = np.arange(dimension) if axes is None else axes
    size = axes.size
    wanted = np.minimum(box.scales * _STEP, (box.high - box.low) / 4)
    wanted = np.maximum(wanted, 2 * np.spacing(np.abs(points[0])))
    # A power of two is added to a point without rounding.
    steps = np.zeros(dimension)
    steps[axes] = 2.0 ** np.floor(np.log2(wanted[axes]))
    centres = np.minimum(np.maximum(points, box.low + steps), box.high - steps)
    moves = _stencil(size, mixed) @ np.diag(steps)[axes]
    if count < _FEW:
        probes = (centres + moves[:, None]).reshape(-1, dimension)
        values = objective(probes, np.tile(rows, len(moves))).reshape(-1, count)
    else:
        values = np.array([objective(centres + move, rows) for move in moves])

    value, up, down, step = values[0], values[1 : size + 1], values[size + 1 :][:size], steps[axes]
    gradient, curvature = np.zeros((count, dimension)), np.zeros((count, dimension, dimension))
    gradient[:, axes] = (up - down).T / (2 * step)
    curvature[:, axes, axes] = (2 * value - up - down).T / step**2
    for both, (i, j) in zip(values[2 * size + 1 :], combinations(range(size), 2), strict=False):
        cross = (up[i] + up[j] - both - value) / (step[i] * step[j])
        curvature[:, axes[i], axes[j]] = curvature[:, axes[j], axes[i]] = cross

    moved = np.flatnonzero((centres != points).any(axis=1))
    if moved.size:
        value[moved] = objective(points[moved], rows[moved])
        gradient[moved] -= np.einsum("bij,bj->bi", curvature[moved], (points - centres)[moved])
    return Slopes(value, gradient, curvature)
