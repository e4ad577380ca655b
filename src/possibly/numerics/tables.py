"""A costly positive function, tabulated once to a stated relative error."""

import numpy as np
from numpy.polynomial import polynomial

from possibly.numerics.arrays import Array, ArrayFunction, Indices
from possibly.numerics.lookup import blocks, locate

_DEGREE = 9
_NODES = -np.cos(np.pi * np.arange(_DEGREE + 1) / _DEGREE)
_CHECKS = np.array([-0.985, -0.33, 0.66, 0.985])
_ROUNDS, _SPLITS_PER_ROUND, _PARTS = 5, 64, 4
_EVEN_CELLS, _EVEN_DEGREE = 2048, 4
_EVEN_POINTS = np.array([0, 0.17, 0.5, 0.83, 1, 0.07, 0.67])  # The nodes, and then two checks.


class Table:
    """Polynomials for the logarithm of `function` on cells that start from `edges`.

    A cell is split until its polynomial is within `tolerance` at points that it was not fitted
    to. Where that fails, as beside a jump, and outside the edges, the function itself is called.
    """

    def __init__(self, function: ArrayFunction, edges: Array, tolerance: float) -> None:
        self._function = function
        low, high = edges[:-1], edges[1:]
        done = []
        for round_ in range(_ROUNDS):
            coefficients, error, rise = _fit(function, low, high)
            failed = ~(error <= tolerance)
            coefficients[failed] = np.nan
            worth = failed & (rise > (1e-7 if round_ else 1e-14)) & (round_ < _ROUNDS - 1)
            if round_:
                # A singular point spoils one part of a cell. Noise spoils all, however split.
                worth &= ~failed.reshape(-1, _PARTS).all(axis=1).repeat(_PARTS) | (error > 1e-5)
            split = np.argsort(-rise * worth)[: min(worth.sum(), _SPLITS_PER_ROUND)]
            done.append(np.delete(np.column_stack([low, high, coefficients]), split, axis=0))
            if not split.size:
                break
            parts = np.linspace(low[split], high[split], _PARTS + 1, axis=1)
            low, high = parts[:, :-1].ravel(), parts[:, 1:].ravel()
        cells = np.concatenate(done)
        cells = cells[np.lexsort(cells.T[1::-1])]
        self.edges = np.append(cells[:, 0], edges[-1])
        # Row i + 1 is cell i; the first and last rows stand for all that lies outside.
        rows = np.pad(cells, [(1, 1), (0, 0)], constant_values=np.nan)
        self._center = rows[:, 0] / 2 + rows[:, 1] / 2
        with np.errstate(divide="ignore", over="ignore"):
            self._stretch = 2 / (rows[:, 1] - rows[:, 0])
        self._coefficients = np.ascontiguousarray(rows[:, :1:-1].T)

    def __call__(self, x: Array) -> Array:
        return _filled(self.fitted(x), self._function, x)

    def fitted(self, x: Array) -> Array:
        """Return the polynomials' values, and NaN where there is none."""
        result = np.empty(x.size)
        cells = locate(self.edges, x)
        with np.errstate(invalid="ignore", over="ignore"):
            for block in blocks(x.size):
                cell = cells[block]
                t = (x[block] - self._center.take(cell)) * self._stretch.take(cell)
                np.exp(_horner(self._coefficients, cell, t), out=result[block])
        return result


class EvenTable:
    """A table, copied between `low` and `high` onto equal cells, which are quicker to read.

    The function must be monotone between its `turns`, so that nothing hides between the nodes.
    """

    def __init__(self, table: Table, low: float, high: float, turns: Array) -> None:
        self._table, width = table, max((high - low) / _EVEN_CELLS, 1e-300)
        # The first and the last cell stand for all that lies outside.
        self._origin, self._scale = low - width, 1 / width
        x = self._origin + width * (np.arange(_EVEN_CELLS + 2) + _EVEN_POINTS[:, None])
        values = table.fitted(x.T.ravel()).reshape(-1, _EVEN_POINTS.size).T
        powers = np.vander(_EVEN_POINTS, _EVEN_DEGREE + 1)
        coefficients = np.linalg.inv(powers[:-2]) @ (values[:-2] - values[0])
        coefficients[-1] += values[0]
        good = (np.abs(powers[-2:] @ coefficients - values[-2:]) < 1e-10 * values[-2:]).all(axis=0)
        good[[0, -1, *self._place(turns).astype(np.intp)]] = False
        # Far from 0, the nodes are rounded too visibly.
        good &= np.spacing(max(abs(low), abs(high))) < 1e-9 * width
        self._coefficients = np.where(good, coefficients, np.nan)

    def _place(self, x: Array) -> Array:
        with np.errstate(over="ignore"):
            place = (x - self._origin) * self._scale
        return np.asarray(place.clip(0, _EVEN_CELLS + 1, out=place))

    def __call__(self, x: Array) -> Array:
        result = np.empty(x.size)
        for block in blocks(x.size):
            place = self._place(x[block])
            whole = np.floor(place)
            place -= whole
            result[block] = _horner(self._coefficients, whole.astype(np.intp), place)
        return _filled(result, self._table, x)


def _horner(coefficients: Array, cell: Indices, t: Array) -> Array:
    total = coefficients[0].take(cell, mode="wrap")
    for row in coefficients[1:]:
        total *= t
        total += row.take(cell, mode="wrap")
    return np.asarray(total)


def _filled(values: Array, function: ArrayFunction, x: Array) -> Array:
    """Put the function's own values in place of NaN."""
    missing = np.flatnonzero(np.isnan(values))
    if missing.size:
        values[missing] = function(x[missing])
    return values


def _fit(function: ArrayFunction, low: Array, high: Array) -> tuple[Array, Array, Array]:
    """Return each cell's coefficients, their error, and by how much the function varies there."""
    center, half = (low / 2 + high / 2)[:, None], (high / 2 - low / 2)[:, None]
    x = center + half * np.append(_NODES, _CHECKS)
    x[:, 0], x[:, _DEGREE] = low, high
    values = function(x.ravel()).reshape(x.shape)
    # Far from 0 the nodes are rounded visibly, so the fit uses them as they are.
    wide = half[:, 0] > np.maximum(1e3 * np.spacing(np.abs(center[:, 0])), 1e-300)
    usable = wide & (values > 0).all(axis=1)
    powers = polynomial.polyvander((x - center)[usable] / half[usable], _DEGREE)
    logs = np.log(values[usable])[:, :, None]
    fitted = np.linalg.solve(powers[:, : _DEGREE + 1], logs[:, : _DEGREE + 1])
    coefficients, error = np.full((low.size, _DEGREE + 1), np.nan), np.full(low.size, np.inf)
    coefficients[usable] = fitted[:, :, 0]
    error[usable] = np.abs(powers @ fitted - logs).max(axis=(1, 2))
    return coefficients, error, np.ptp(values, axis=1)
