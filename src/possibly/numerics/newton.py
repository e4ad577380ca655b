"""Newton's method on a batch of problems, within a box and, if asked, on a surface."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from possibly.numerics.arrays import Array, Indices, Mask
from possibly.numerics.differences import Box, Slopes
from possibly.numerics.surface import Plane, Surface

_ITERATIONS, _HURRIED_ITERATIONS = 100, 30
_FIRST_TRUST = 30.0
_FIRST_DAMPING = 1e-3
_RETURN_STEPS = 7
_SMALL = 8


class Maxima(NamedTuple):
    """The best point and value of each problem, and whether its search converged."""

    points: Array
    values: Array
    converged: Mask

    def improve(self, rows: Indices, other: "Maxima") -> None:
        """Take over, in place, whatever a second search of these rows did better."""
        level = other.values >= self.values[rows] - 1e-4
        better = other.values > self.values[rows]
        clearly = other.values > self.values[rows] + 1e-4
        self.converged[rows] = (self.converged[rows] & ~clearly) | (other.converged & level)
        self.points[rows[better]] = other.points[better]
        self.values[rows[better]] = other.values[better]


def ascend(
    slopes: Callable[[Array, Indices], Slopes],
    starts: Array,
    box: Box,
    surface: Surface | None = None,
    *,
    tolerance: float,
    enough: Array | None = None,
) -> Maxima:
    """Climb from each start until the gain that a further step predicts is under `tolerance`.

    Where the supremum is only approached, as with separated data, the value still converges.
    With `enough`, the question is only whether a value can pass it, and stragglers are left sooner.
    """
    count = len(starts)
    best = Maxima(starts.copy(), np.full(count, -np.inf), np.zeros(count, dtype=bool))
    live, steps, trust = np.arange(count), np.zeros_like(starts), np.full(count, _FIRST_TRUST)
    for iteration in range(_ITERATIONS if enough is None else _HURRIED_ITERATIONS):
        length = _norm(steps)
        shrink = np.minimum(1, trust / length)
        trial = box.clip(best.points[live] + steps * shrink[:, None] * box.scales)
        if surface:
            # A step that lands far from the surface was too long, and is better shortened.
            trial = surface.project(trial, live, box, *([_RETURN_STEPS] if iteration else []))
        here = slopes(trial, live)
        step, gain = _step(here, trial, live, box, surface, _FIRST_DAMPING * 0.5**iteration)

        rounding = 1e-14 * np.abs(here.value)
        rose = np.isfinite(here.value) & (here.value >= best.values[live] - rounding)
        rose &= _finite(trial)
        done = rose & (gain < tolerance + rounding)
        best.points[live[rose]] = trial[rose]
        best.values[live[rose]] = (here.value + np.where(done, gain, 0))[rose]
        if enough is not None:
            done |= rose & (here.value > enough[live])
        best.converged[live[done]] = True

        steps[rose] = step[rose]
        trust = np.where(rose, np.maximum(trust, 3 * length * shrink), length * shrink / 4)
        going = ~done & (trust > 1e-6) & _finite(steps)
        if not going.any():
            break
        live, steps, trust = live[going], steps[going], trust[going]
    return best


def _step(
    here: Slopes, points: Array, rows: Indices, box: Box, surface: Surface | None, damping: float
) -> tuple[Array, Array]:
    """Return Newton's step along the free directions, in units of the scales, and its gain."""
    units = np.outer(box.scales, box.scales)
    gradient, curvature = here.gradient * box.scales, here.curvature * units
    at_low, at_high = points <= box.low, points >= box.high
    if surface:
        _, normal, bend = surface.slopes(points, rows, box)
        normal = normal * box.scales
        inner = normal * ~(at_low | at_high)
        multiplier = np.nan_to_num(dot(inner, gradient) / dot(inner, inner))
        gradient = gradient - multiplier[:, None] * normal
        if not isinstance(surface, Plane):
            curvature -= multiplier[:, None, None] * bend * units
    free = ~((at_low & (gradient <= 0)) | (at_high & (gradient >= 0)))
    if surface and surface.axis is not None:
        free[:, surface.axis] = False
    diagonal = np.arange(points.shape[1])
    if not free.all():
        gradient = np.where(free, gradient, 0.0)
        curvature = np.where(free[:, :, None] & free[:, None, :], curvature, 0.0)
        curvature[:, diagonal, diagonal] += ~free
    if surface and surface.axis is None:
        gradient, curvature = _along_surface(gradient, curvature, normal * free)
    curvature[:, diagonal, diagonal] += damping * _norm(gradient)[:, None] + 1e-14
    step = _solve_uphill(curvature, gradient)
    return step, dot(step, gradient) / 2


def dot(a: Array, b: Array) -> Array:
    """Return the inner product of each pair of rows."""
    return np.asarray(np.einsum("bi,bi->b", a, b))


def _norm(a: Array) -> Array:
    return np.sqrt(dot(a, a))


def _finite(a: Array) -> Mask:
    return np.asarray(np.isfinite(np.einsum("bi->b", a)))


def _along_surface(gradient: Array, curvature: Array, normal: Array) -> tuple[Array, Array]:
    """Project both onto the tangent plane, leaving a unit curvature across it."""
    unit = np.nan_to_num(normal / _norm(normal)[:, None])
    pull = np.einsum("bij,bj->bi", curvature, unit)
    pull -= unit * (dot(unit, pull)[:, None] + 1) / 2
    cross = unit[:, :, None] * pull[:, None, :]
    tangent = gradient - unit * dot(unit, gradient)[:, None]
    return tangent, curvature - cross - cross.transpose(0, 2, 1)


def _solve_uphill(matrices: Array, vectors: Array) -> Array:
    """Solve by elimination with every pivot made positive, so that each solution leads uphill."""
    size = vectors.shape[1]
    if size > _SMALL:
        # The factor only shows that every matrix is positive definite, as they nearly always are.
        with suppress(np.linalg.LinAlgError):
            np.linalg.cholesky(matrices)
            return np.asarray(np.linalg.solve(matrices, vectors[:, :, None])[:, :, 0])
    a, x = matrices.transpose(1, 2, 0).copy(), vectors.T.copy()
    for k in range(size):
        a[k, k] = np.maximum(np.abs(a[k, k]), 1e-14)
        factor = a[k + 1 :, k] / a[k, k]
        a[k + 1 :, k + 1 :] -= factor[:, None] * a[k, k + 1 :]
        x[k + 1 :] -= factor * x[k]
    for k in reversed(range(size)):
        x[k] = (x[k] - (a[k, k + 1 :] * x[k + 1 :]).sum(axis=0)) / a[k, k]
    return x.T
