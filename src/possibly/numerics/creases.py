"""Level sets with creases, such as those of a largest value, and the maxima on them.

A maximum tends to lie in a crease, where Newton's method zigzags. Here each face that the search
meets is kept as a plane, and the next point respects them all (Kelley's cutting planes).
"""

from collections.abc import Callable

import numpy as np

from possibly.numerics.arrays import Array, ArrayFunction, Indices
from possibly.numerics.differences import Box, Slopes
from possibly.numerics.newton import Maxima, dot
from possibly.numerics.surface import LevelSet

# In units of the scales: a face is measured this far off a point, so that no two tie there, by
# differences far smaller still. A point that is _NEAR the surface has arrived.
_ASIDE, _STEP, _NEAR = 2.0**-17, 2.0**-22, 2.0**-14
_ITERATIONS = 15


def has_creases(function: ArrayFunction, points: Array) -> bool:
    """Return whether the function's slope jumps somewhere on a walk through the points.

    Under magnification a jump in slope keeps its size, where a bend fades and a pole grows.
    """
    starts, moves, jumps = points[:-1], np.diff(points, axis=0), []
    shares = np.linspace(0, 1, 33)[:, None, None]
    for zoom in range(4):
        values = function((starts + shares * moves).reshape(-1, points.shape[1]))
        bends = np.abs(np.diff(values.reshape(shares.size, -1), 2, axis=0))
        jumps.append(bends.max(axis=0) * 16.0**zoom)
        starts, moves = starts + shares[bends.argmax(axis=0), 0] * moves, moves / 16
    rounding = 1e-12 * 16.0**3 * np.abs(values[: len(starts)])
    steady = np.abs(np.diff(np.log(jumps[1:]), axis=0)).max(axis=0) < 1
    return bool((steady & (jumps[-1] > rounding)).any())


class Creased(LevelSet):
    """Where a function that is smooth only in pieces takes the level."""

    def project(self, points: Array, rows: Indices, box: Box, steps: int = 0) -> Array:
        inverse = np.broadcast_to(np.diag(box.scales**2), (*points.shape, points.shape[1]))
        return self.nearest(points, points, inverse, rows, box)

    def nearest(self, aims: Array, first: Array, inverse: Array, rows: Indices, box: Box) -> Array:
        """Return the surface's points nearest to `aims`, in the metrics that `inverse` inverts.

        The search starts from the faces at the points `first`. NaN marks a failure.
        """
        count, dimension = aims.shape
        result, live, points = np.full_like(aims, np.nan), np.arange(count), box.clip(first)
        sides = np.where(self.height(box.clip(aims), rows) > self.goals(rows), 1.0, -1.0)
        # A face asks that normal · (x − aim) + excess ≤ 0. Unused faces have no normal.
        normals, excesses = np.zeros((count, 0, dimension)), np.zeros((count, 0))
        for iteration in range(3 * dimension + 10):
            normal, miss = self._face(points, sides[live], rows[live], box)
            going = np.isfinite(miss)
            if iteration:
                arrived = np.abs(miss) <= _NEAR
                result[live[arrived]] = box.clip(points[arrived])
                going &= ~arrived
            # Past the surface, the faces so far have asked for too much.
            normals[miss < 0] = 0
            normals = np.concatenate([normals, normal[:, None]], axis=1)[going]
            excesses = np.column_stack([excesses, miss + dot(normal, aims[live] - points)])[going]
            if not (live := live[going]).size:
                break
            moves, normals, excesses = _shortest(normals, excesses, inverse[live])
            points = aims[live] + moves
        return result

    def _face(self, points: Array, sides: Array, rows: Indices, box: Box) -> tuple[Array, Array]:
        """Return the unit normal of the face or bound that each point is beyond, and how far."""
        aside = _ASIDE * box.scales * np.cos(np.arange(points.shape[1]) + 0.5)
        beside = box.clip(points + aside)
        steps = np.maximum(_STEP * box.scales, 4 * np.spacing(np.abs(beside)))
        ahead = beside + np.where(beside + steps > box.high, -steps, steps)
        value, gradient, probes = self.height(beside, rows), np.empty_like(points), beside.copy()
        for axis in range(points.shape[1]):
            probes[:, axis] = ahead[:, axis]
            gradient[:, axis] = self.height(probes, rows) - value
            probes[:, axis] = beside[:, axis]
        gradient /= ahead - beside
        units = sides / np.linalg.norm(gradient * box.scales, axis=1)
        miss = (value - self.goals(rows) + dot(gradient, points - beside)) * units
        normal = gradient * units[:, None]
        outside = (points - box.clip(points)) / box.scales
        distance = np.linalg.norm(outside, axis=1)
        out = distance > _NEAR
        normal[out], miss[out] = (outside / box.scales / distance[:, None])[out], distance[out]
        return normal, miss


def _shortest(normals: Array, excesses: Array, inverse: Array) -> tuple[Array, Array, Array]:
    """Return the shortest moves onto the faces that hold them back, and only those faces."""
    pulls = normals @ inverse
    gram, size = pulls @ normals.mT, excesses.shape[1]
    used, forces = np.asarray(normals.any(axis=2)), np.zeros_like(excesses)
    open_ = np.arange(len(used))
    while open_.size:
        mask = used[open_]
        system = gram[open_] * (mask[:, :, None] & mask[:, None, :])
        system[:, range(size), range(size)] *= 1 + 1e-9
        system[:, range(size), range(size)] += ~mask
        forces[open_] = np.linalg.solve(system, (excesses[open_] * mask)[:, :, None])[:, :, 0]
        open_ = open_[forces[open_].min(axis=1) < 0]
        used[open_, forces[open_].argmin(axis=1)] = False
    moves = -np.einsum("bk,bki->bi", forces, pulls)
    if used.all():
        return moves, normals, excesses
    order = np.argsort(~used, axis=1, kind="stable")[:, : used.sum(axis=1).max()]
    kept = np.take_along_axis(normals * used[:, :, None], order[:, :, None], axis=1)
    return moves, kept, np.take_along_axis(excesses, order, axis=1)


def ascend_creased(
    slopes: Callable[[Array, Indices], Slopes],
    starts: Array,
    box: Box,
    surface: Creased,
    *,
    tolerance: float,
    enough: Array | None = None,
) -> Maxima:
    """Climb as `ascend` does, each step to the top of a quadratic model on the surface."""
    count, tolerance = len(starts), max(tolerance, 4 * _NEAR)
    best = Maxima(box.clip(starts), np.full(count, -np.inf), np.zeros(count, dtype=bool))
    live, stiffness = np.arange(count), np.ones(count)
    value, gradient, curvature = map(np.array, slopes(best.points, live))
    for _ in range(_ITERATIONS):
        live = live[np.isfinite(curvature[live].sum(axis=(1, 2)) + gradient[live].sum(axis=1))]
        if not live.size:
            break
        points, bend = best.points[live], curvature[live] * stiffness[live, None, None]
        inverse = _positive_inverse(bend, box)
        aims = points + np.einsum("bij,bj->bi", inverse, gradient[live])
        trial = surface.nearest(aims, points, inverse, live, box)
        moves, here = trial - points, slopes(np.where(np.isnan(trial), points, trial), live)
        expected = value[live] + dot(
            moves, gradient[live] - np.einsum("bij,bj->bi", bend, moves) / 2
        )
        reached = np.where(np.isnan(expected + here.value), -np.inf, here.value)
        done = np.fmin(np.abs(reached - expected), np.abs(reached - best.values[live])) < tolerance
        if enough is not None:
            done |= reached > enough[live]
        rose = reached > best.values[live]
        for kept, new in zip(
            (best.points, best.values, value, gradient, curvature),
            (trial, reached, *here),
            strict=True,
        ):
            kept[live[rose]] = new[rose]
        best.converged[live[done]] = True
        stiffness[live] = np.where(rose, np.maximum(stiffness[live] / 2, 1), 4 * stiffness[live])
        live = live[~done & (np.isfinite(best.values[live]) | (stiffness[live] < 10))]
    return best


def _positive_inverse(matrices: Array, box: Box) -> Array:
    """Invert the matrices with every eigenvalue made positive."""
    units = np.outer(box.scales, box.scales)
    scaled = (matrices[:1] if (matrices == matrices[0]).all() else matrices) * units
    strengths, axes = np.linalg.eigh(scaled)
    inverse = axes / np.maximum(np.abs(strengths), 1e-8)[:, None] @ axes.mT * units
    return np.broadcast_to(inverse, matrices.shape)
