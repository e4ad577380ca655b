"""Estimates for the SciPy families whose maximum lies at a kink or at the edge of the support.

Newton's method stalls there. Each function takes rows of data and a column for each parameter that
is known. It returns all the parameters, or None where it has no route.
"""

from collections.abc import Callable

import numpy as np

from possibly.numerics.arrays import Array, Indices

Estimates = dict[str, Array]

# Rounding must not leave the most extreme value outside the support.
_ROOM = 1 + 1e-12
# At both ends of this grid, a parameter is at its limit to the last digits.
_GRID = np.sinh(np.concatenate([[-4.0], np.arange(-2.9, 3, 0.4), [3.5, 4.2, 5.5, 7.0]]))


def _mean(y: Array) -> Array:
    return np.asarray(y.mean(axis=1, keepdims=True))


def _ends(y: Array) -> tuple[Array, Array]:
    return y.min(axis=1, keepdims=True), y.max(axis=1, keepdims=True)


def _uniform(y: Array, known: Estimates) -> Estimates:
    low, high = _ends(y)
    loc = known.get("loc", (low + high - known["scale"]) / 2 if "scale" in known else low)
    return {"loc": loc, "scale": (high - loc) * _ROOM} | known


def _exponential(y: Array, known: Estimates) -> Estimates:
    loc = known.get("loc", _ends(y)[0])
    return {"loc": loc, "scale": _mean(y - loc)} | known


def _half_normal(y: Array, known: Estimates) -> Estimates:
    loc = known.get("loc", _ends(y)[0])
    return {"loc": loc, "scale": np.sqrt(_mean((y - loc) ** 2))} | known


def _laplace(y: Array, known: Estimates) -> Estimates:
    loc = known.get("loc", np.median(y, axis=1, keepdims=True))
    return {"loc": loc, "scale": _mean(np.abs(y - loc))} | known


def _pareto(y: Array, known: Estimates) -> Estimates | None:
    if "loc" not in known:
        return None
    x = y - known["loc"]
    scale = known.get("scale", _ends(x)[0] / _ROOM)
    return {"b": 1 / _mean(np.log(x / scale)), "scale": scale} | known


def _generalised_pareto(y: Array, known: Estimates) -> Estimates | None:
    """Search along θ = c/scale alone: given θ, the best c is the mean of log(1 + θx), or −1."""
    if "loc" not in known or "scale" in known or not (y > known["loc"]).all():
        return None
    x, given = y - known["loc"], known.get("c")
    largest = _ends(x)[1]
    shares = x / largest
    if given is not None:
        shares = np.broadcast_to(shares, (max(len(given), len(x)), x.shape[1]))
        given = np.broadcast_to(np.where(given == 0, 1e-100, given), (len(shares), 1))[:, 0]

    def fitted(t: Array, rows: Indices) -> tuple[Array, Array, Array]:
        """Return c, the scale and the log likelihood, with the largest value as the unit."""
        if given is None:
            theta = np.expm1(t)
        else:
            theta = given[rows] / (np.maximum(-given[rows], 0) + np.exp(-t))
        logs = np.log1p(theta[:, None] * shares[rows]).mean(axis=1)
        c = np.maximum(logs, -1) if given is None else given[rows]
        return c, c / theta, -np.log(c / theta) - (1 + 1 / c) * logs

    rows = np.arange(len(shares))
    t = _highest(lambda t, rows: fitted(t, rows)[2], rows)
    c, scale, _ = fitted(t, rows)
    return {"c": c[:, None], "scale": scale[:, None] * largest * _ROOM} | known


def _highest(height: Callable[[Array, Indices], Array], rows: Indices) -> Array:
    """Return where each row's function is highest: at an end of the grid, or on its best peak."""
    from scipy.optimize import elementwise

    heights = np.array([height(np.full(rows.size, t), rows) for t in _GRID])
    heights[np.isnan(heights)] = -np.inf
    peaks = (heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:])
    place = np.where(peaks, heights[1:-1], -np.inf).argmax(axis=0)
    found = elementwise.find_minimum(
        lambda t, some: -height(t, some.astype(np.intp)),
        tuple(_GRID[place + step] for step in range(3)),
        args=(rows,),
        tolerances={"xatol": 1e-6, "fatol": 1e-13},
    )
    on_peak = -found.f_x >= heights.max(axis=0)
    return np.asarray(np.where(on_peak, found.x, _GRID[heights.argmax(axis=0)]))


ESTIMATORS: dict[str, Callable[[Array, Estimates], Estimates | None]] = {
    "uniform": _uniform,
    "expon": _exponential,
    "halfnorm": _half_normal,
    "laplace": _laplace,
    "pareto": _pareto,
    "genpareto": _generalised_pareto,
}
