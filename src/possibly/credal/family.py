"""A SciPy family whose parameters lie in ranges."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from possibly.credal.accuracy import stated
from possibly.credal.line import ByIntervals
from possibly.credal.orders import joint_order
from possibly.credal.precise import Discrete, quantile_expectation
from possibly.credal.terrain import Terrain, finite
from possibly.measure.accuracy import Accuracy, Method
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import Array, ArrayFunction, Indices, Mask
from possibly.numerics.functions import quietly
from possibly.transforms.exact import from_law
from possibly.transforms.laws import Law, as_law

MAX_RANGES = 4

# Along each of these parameters, the probability of an interval rises and then falls: the family
# is exponential in it, or it shifts a unimodal density, or it scales a log-concave one (of X or of
# log X). The tails outside an interval are then heaviest at a corner of the ranges.
_PLACED = "norm logistic laplace uniform expon gumbel_r gumbel_l rayleigh halfnorm"
_SINGLE_PEAKED = {
    **dict.fromkeys(_PLACED.split(), "loc scale"),
    **dict.fromkeys(["binom", "bernoulli", "geom", "nbinom"], "p"),
    **dict.fromkeys(["t", "cauchy"], "loc"),
    "gamma": "a loc scale",
    "chi2": "df loc scale",
    "lognorm": "s loc scale",
    "weibull_min": "c loc scale",
    "beta": "a b",
    "poisson": "mu",
}
_GRID_POINTS = [1, 33, 9, 5, 4]
_TAILS = np.concatenate([np.geomspace(1e-13, 1e-3, 21), [0.01, 0.05, 0.15, 0.3, 0.5]])


class Ranged(ByIntervals):
    """The members of `family`. A point of the unit cube picks the parameters that vary."""

    has_atoms = False  # Or they are integers, which are always found exactly.

    def __init__(self, family: Any, ranges: Mapping[str, tuple[float, float]], name: str) -> None:
        self._family = family
        self._fixed = {key: low for key, (low, high) in ranges.items() if low == high}
        self._ranges = {key: ends for key, ends in ranges.items() if key not in self._fixed}
        if len(self._ranges) > MAX_RANGES:
            raise ValueError(f"At most {MAX_RANGES} parameters may have ranges. Fix the others.")
        self._whole = {key for key in self._ranges if self._takes_whole_numbers(key)}
        self._corners, self._grid = self._lattice(2), self._lattice(_GRID_POINTS[len(self._ranges)])
        self._laws = [self._member(corner) for corner in self._corners]
        self.integer = self._laws[0].discrete
        if self.integer and ("loc" in self._ranges or self._fixed.get("loc", 0) % 1):
            raise ValueError("A discrete family needs a fixed, whole loc. List the shifted laws.")
        pairs = [(law.low, law.high) for law in self._laws]
        self.support = RealSet.closed([RealSet.closed(pairs).hull], integer=self.integer)
        quantiles = [quantile(_TAILS) for law in self._laws for quantile in (law.ppf, law.isf)]
        marks = np.append(np.concatenate(quantiles), pairs)
        self.marks = finite(np.clip(marks, *self.support.hull))
        proven = _SINGLE_PEAKED.get(family.name, "").split()
        self._at_corners = all(key in proven for key in self._ranges)
        method = Method.EXACT if self._at_corners else Method.SEARCHED
        self.accuracy = replace(stated(name), method=method)

    def _takes_whole_numbers(self, key: str) -> bool:
        lows = {name: ends[0] for name, ends in self._ranges.items()} | self._fixed
        low, high = self._ranges[key]
        with np.errstate(all="ignore"):
            ends = self._family.support(**lows | {key: low + 0.382 * min(1.0, high - low)})
        return bool(np.isnan(ends[0]))

    def _lattice(self, points: int) -> Array:
        axes = [np.linspace(0, 1, points)] * len(self._ranges)
        return np.array(list(itertools.product(*axes)))

    def _parameters(self, where: Array) -> dict[str, Any]:
        chosen: dict[str, Any] = dict(self._fixed)
        for axis, (key, (low, high)) in enumerate(self._ranges.items()):
            share = where[..., axis]
            decades = key != "loc" and 0 < 20 * low < high
            value = low * (high / low) ** share if decades else low + (high - low) * share
            value = np.where(share == 1, high, np.clip(value, low, high))
            chosen[key] = np.round(value) if key in self._whole else value
        return chosen

    def _member(self, where: Array) -> Law:
        return as_law(self._family(**{k: float(v) for k, v in self._parameters(where).items()}))

    def _probability(self, lows: Array, highs: Array, where: Array) -> Array:
        """Return each row's probability under each of its own parameter points."""
        row, column = np.nonzero(lows <= highs)
        a, b = lows[row, column, None], highs[row, column, None]
        a, b = (np.ceil(a) - 1, np.floor(b)) if self.integer else (a, b)
        masses = np.zeros((row.size, where.shape[1]))
        # Each interval is measured from its nearer tail, so that a small mass keeps its digits.
        upper = (b[:, 0] == np.inf) | (a[:, 0] > np.median(self.marks))
        cdf, sf = self._family.cdf, self._family.sf
        for tail, side, near, far in [(cdf, ~upper, b, a), (sf, upper, a, b)]:
            for sign, x, chosen in [(1, near, side), (-1, far, side & np.isfinite(far[:, 0]))]:
                if chosen.any():
                    at = quietly(partial(tail, **self._parameters(where[row[chosen]])))
                    masses[chosen] += sign * at(x[chosen])
        if np.isnan(masses).any():
            raise ValueError(f"SciPy rejects some members of {self.accuracy.route}. Narrow it.")
        total = np.zeros(where.shape[:2])
        np.add.at(total, row, masses)
        return np.clip(total, 0.0, 1.0)

    def _settled(self, lows: Array, highs: Array) -> Mask:
        """Return the rows whose upper probability is known to be at a corner."""
        reach = np.maximum.accumulate(np.column_stack([np.full(len(lows), -np.inf), highs]), axis=1)
        gaps = ((lows <= highs) & (lows > reach[:, :-1] + self.integer)).sum(axis=1)
        return np.asarray(self._at_corners & (gaps + (reach[:, -1] < np.inf) <= 1))

    def upper(self, lows: Array, highs: Array) -> Array:
        corners = np.broadcast_to(self._corners, (len(lows), *self._corners.shape))
        best = np.asarray(self._probability(lows, highs, corners).max(axis=1))
        open_rows = np.flatnonzero(~self._settled(lows, highs) & (best < 1) & bool(self._ranges))
        for start in range(0, open_rows.size, step := 1 + 2000 // lows.shape[1]):
            rows = open_rows[start : start + step]
            best[rows] = self._searched(lows[rows], highs[rows])
        return best

    def _searched(self, lows: Array, highs: Array) -> Array:
        starts = np.broadcast_to(self._grid, (len(lows), *self._grid.shape))
        if "loc" in self._ranges:
            starts = np.concatenate([starts, self._centred_on(lows, highs)], axis=1)
        return _climb(lambda rows, where: self._probability(lows[rows], highs[rows], where), starts)

    def _centred_on(self, lows: Array, highs: Array) -> Array:
        """Return members that sit on the widest bounded intervals, which a grid could step over."""
        bounded = np.isfinite(lows) & np.isfinite(highs)
        lows, highs = np.where(bounded, lows, 0.0), np.where(bounded, highs, 0.0)
        low, high = self._ranges["loc"]
        axis = list(self._ranges).index("loc")
        corners = self._corners[self._corners[:, axis] == 0]
        medians = self._family.median(**self._parameters(corners))
        shares = ((lows / 2 + highs / 2)[:, :, None] - medians) / (high - low)
        widths = np.where((np.abs(shares - 0.5) <= 0.5).any(axis=2), highs - lows, 0.0)
        widest = np.argsort(-widths, axis=1)[:, :8, None]
        shares = np.take_along_axis(shares, widest, axis=1)
        where = np.tile(corners, (*shares.shape[:2], 1, 1))
        where[..., axis] = np.clip(shares, 0.0, 1.0)
        return where.reshape(len(lows), -1, len(self._ranges))

    def accuracy_under(self, terrain: Terrain) -> Accuracy:
        if not self._ranges or self._settled(*terrain.sublevels(terrain(terrain.knots))).all():
            return self.accuracy
        return replace(self.accuracy, method=Method.SEARCHED)

    def default_order(self) -> ArrayFunction:
        contours = [from_law(law) for law in self._laws]
        # Between members with several modes, the valleys move, and they mostly fill each other in.
        if self._ranges and any(len(contour.cut(0.5).pieces) > 1 for contour in contours):
            return self.equal_tails
        return joint_order(contours, continuum=True)

    def upper_expectation(self, terrain: Terrain | None, sign: float) -> float:
        def mean(where: Array) -> float:
            if self.integer:
                return Discrete(self._member(where)).upper_expectation(terrain, sign)
            parameters = self._parameters(where)
            ppf = quietly(partial(self._family.ppf, **parameters))
            isf = quietly(partial(self._family.isf, **parameters))
            return quantile_expectation(ppf, isf, terrain, sign)

        def means(_: Indices, where: Array) -> Array:
            return np.array([[mean(point) for point in where[0]]])

        # Each of these parameters moves every quantile, or the mean, one way.
        if not self._ranges or (terrain is None and set(self._ranges) <= {"loc", "scale"}):
            return max(map(mean, self._corners))
        return float(_climb(means, self._grid[None])[0])


def _climb(objective: Callable[[Indices, Array], Array], starts: Array) -> Array:
    """Maximise over the unit cube for each row, by compass search from its best start."""
    rows, size = np.arange(len(starts)), starts.shape[2]
    values = objective(rows, starts)
    where, best = starts[rows, values.argmax(axis=1)], values.max(axis=1)
    steps, moves = (
        np.full(rows.size, 0.5 / _GRID_POINTS[size]),
        np.vstack([np.eye(size), -np.eye(size)]),
    )
    for _ in range(200):
        # A corner that has held against ever smaller steps needs no more digits.
        cornered = (where % 1 == 0).all(axis=1)
        live = np.flatnonzero((steps > np.where(cornered, 1e-3, 1e-7)) & np.isfinite(best))
        if not live.size:
            break
        trials = np.clip(where[live, None] + steps[live, None, None] * moves, 0.0, 1.0)
        values = objective(live, trials)
        better = values.max(axis=1) > best[live] + 1e-14 * np.abs(best[live])
        where[live[better]] = trials[better, values[better].argmax(axis=1)]
        best[live[better]] = values[better].max(axis=1)
        steps[live[~better]] /= 4
    return np.asarray(best)
