"""Nelder and Mead's search on a batch of problems, for maxima at kinks and walls."""

import numpy as np

from possibly.numerics.arrays import Array, Indices
from possibly.numerics.differences import Box, Objective
from possibly.numerics.newton import Maxima
from possibly.numerics.surface import Surface

_ITERATIONS_PER_COORDINATE = 70
_FINE, _RETREATS = 1e-7, (0.3, 0.03)


def crawl(
    objective: Objective,
    starts: Array,
    box: Box,
    surface: Surface | None = None,
    *,
    tolerance: float,
) -> Maxima:
    """Search from each start, and again from where that ends, as a simplex can collapse early."""

    def place(points: Array, rows: Indices) -> Array:
        return surface.project(box.clip(points), rows, box) if surface else box.clip(points)

    def height(points: Array, rows: Indices) -> Array:
        values = objective(place(points, rows), rows)
        return np.where(np.isnan(values), -np.inf, values)

    edges = np.diag(box.scales)
    if surface and surface.axis is not None:
        edges = np.delete(edges, surface.axis, axis=0)
    found = _search(height, starts, edges, tolerance)
    found = _search(height, found.points, -edges / 2, tolerance)
    rows = np.arange(len(starts))
    for size in _RETREATS if tolerance < _FINE and len(edges) > 1 else ():
        # A simplex that starts against a wall is crushed there, so these first step back from it.
        around = found.points[:, None] + size * np.vstack([edges, -edges])
        back = around[rows, _heights(height, around, rows).argmax(axis=1)]
        found.improve(rows, _search(height, back, size / 2 * edges, tolerance))
    return found._replace(points=place(found.points, rows))


def _search(height: Objective, starts: Array, edges: Array, tolerance: float) -> Maxima:
    count, dimension = starts.shape
    live = np.arange(count)
    corners = starts[:, None] + np.vstack([np.zeros(dimension), edges])
    values = _heights(height, corners, live)
    best = Maxima(starts.copy(), np.full(count, -np.inf), np.zeros(count, dtype=bool))
    for _ in range(_ITERATIONS_PER_COORDINATE * max(1, len(edges))):
        order = np.argsort(-values, axis=1, kind="stable")
        values = np.take_along_axis(values, order, axis=1)
        corners = np.take_along_axis(corners, order[:, :, None], axis=1)
        best.points[live], best.values[live] = corners[:, 0], values[:, 0]
        best.converged[live] = values[:, 0] - values[:, -1] < tolerance
        going = ~best.converged[live] & np.isfinite(values[:, 0])
        if not going.any():
            break
        live, corners, values = live[going], corners[going], values[going]
        _move_worst(height, corners, values, live)
    return best


def _heights(height: Objective, corners: Array, rows: Indices) -> Array:
    flat = corners.reshape(-1, corners.shape[2])
    return height(flat, np.repeat(rows, corners.shape[1])).reshape(corners.shape[:2])


def _move_worst(height: Objective, corners: Array, values: Array, rows: Indices) -> None:
    """Reflect, stretch or pull in the last corner of each sorted simplex, or else shrink it."""
    centre = corners[:, :-1].mean(axis=1)
    away = centre - corners[:, -1]
    point = centre + away
    value = height(point, rows)
    leads, trails = value > values[:, 0], value <= values[:, -2]
    again = np.flatnonzero(leads | trails)
    if again.size:
        reach = np.where(leads, 2.0, np.where(value > values[:, -1], 0.5, -0.5))
        second = (centre + reach[:, None] * away)[again]
        second_value = height(second, rows[again])
        better = second_value > value[again]
        point[again[better]], value[again[better]] = second[better], second_value[better]
    moved = value > values[:, -1]
    corners[moved, -1], values[moved, -1] = point[moved], value[moved]
    if not moved.all():
        corners[~moved] = (corners[~moved] + corners[~moved, :1]) / 2
        values[~moved] = _heights(height, corners[~moved], rows[~moved])
