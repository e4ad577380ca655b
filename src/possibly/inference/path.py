"""The observed profile likelihood of one quantity, traced outward from its estimate."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from possibly.inference.chart import Quantity
from possibly.inference.fitting import Fit
from possibly.numerics.arrays import Array, ArrayFunction
from possibly.numerics.hermite import monotone_cubic

# The root of the deviance beyond which all values count alike: the chi-square tail is 1e-32.
REACH = 12.0
_WALK_STEPS = 70
_REFINEMENTS = 14
_MOST_POINTS = 400
_REMOTE = 300.0
# Past the first root, where the contour is all but 0, the table stays coarse. Past the second,
# a dip is levelled however deep it is.
_FINE, _ERRATIC = 7.0, 9.0
_RIPPLE = 0.01
_SCATTERED_STARTS = 12


class Branch(NamedTuple):
    """A stretch over which the root rises, listed from its low end."""

    levels: Array
    roots: Array

    def level(self, root: float) -> float:
        return float(np.interp(root, self.roots, self.levels))


class Path:
    """A table of levels, their constrained estimates, and the roots of their deviances.

    A root is infinite where the level is impossible. Beyond the table the last root holds.
    """

    def __init__(self, fit: Fit, quantity: Quantity) -> None:
        self.fit, self.quantity = fit, quantity
        self._simple = (quantity.flat or quantity.unimodal) and fit.experiment.concave
        with np.errstate(all="ignore"):
            self.levels = quantity.level(fit.anchor[None])
            self.centre = float(self.levels[0])
            pull = fit.gradient(quantity, fit.anchor) @ fit.spread
            self.step = float(np.linalg.norm(pull))
            self._heading = np.nan_to_num(fit.spread @ pull / self.step**2)
            if quantity.weights is None:
                nearby = np.abs(quantity.level(self._scatter) - self.centre)
                typical = float(np.median(np.nan_to_num(nearby, posinf=0))) / 3
                self.step = float(np.clip(self.step, typical / 10, typical * 10))
            if not (np.isfinite(self.centre) and self.step > 0):
                raise ValueError(
                    f"{quantity.name} is constant or undefined near the estimate, so it has no "
                    "profile. Check the function."
                )
            self.points, self.roots = self.solve(self.levels, fit.anchor[None, None])
            self._walk()
            if not quantity.unimodal:
                self._look_beyond()
            self._refine()

    @cached_property
    def _scatter(self) -> Array:
        """Starts around the estimate, which reach the far side of a curved surface."""
        noise = np.random.default_rng(0).normal(size=(_SCATTERED_STARTS // 2, self.fit.best.size))
        moves = 3 * noise @ self.fit.spread.T
        return self.fit.solver.box.clip(self.fit.anchor + np.vstack([moves, -moves]))

    def solve(self, levels: Array, starts: Array) -> tuple[Array, Array]:
        """Return the constrained estimates and their roots, from several starts for each level."""
        if not (self._simple or (self.quantity.unimodal and self.fit.best.size == 1)):
            shape = (_SCATTERED_STARTS, *starts.shape[1:])
            starts = np.concatenate([starts, np.broadcast_to(self._scatter[:, None], shape)])
        found = self.fit.maximum_given(self.quantity, levels, starts)
        return found.points, np.sqrt(np.maximum(2 * (self.fit.top - found.values), 0.0))

    def _add(self, levels: Array, starts: Array) -> None:
        points, roots = self.solve(levels, starts)
        # So far out a search can fail for want of digits, which does not make a level impossible.
        lost = np.isinf(roots) & (np.abs(levels - self.centre) > _REMOTE * self.step)
        levels, points, roots = levels[~lost], points[~lost], roots[~lost]
        self.levels, kept = np.unique(np.append(self.levels, levels), return_index=True)
        self.points = np.vstack([self.points, points])[kept]
        self.roots = np.append(self.roots, roots)[kept]

    def _walk(self) -> None:
        """Step outward on both sides until the likelihood has vanished or levelled off."""
        sides, steps = np.array([0, -1]), np.array([-0.7, 0.7]) * self.step
        headings = np.array([self._heading, self._heading])
        # A written likelihood loses its digits far along a plateau, so the walk must not leap.
        wary = not (self.quantity.link.plain or self.fit.experiment.concave)
        longest = max(3.0, self.step) if wary else np.inf
        patience = (8 if self.quantity.unimodal else 1e3) * self.step
        for _ in range(_WALK_STEPS):
            level, point, root = self.levels[sides], self.points[sides], self.roots[sides]
            ahead = point + steps[:, None] * headings
            goals = np.clip(level + steps, *self.quantity.limits)
            self._add(goals, np.array([ahead] if self._simple else [ahead, point]))
            reached, distance = self.roots[sides], np.abs(self.levels[sides] - self.centre)
            change = np.abs(reached - root)
            flat = (change < np.where(reached > root, 0.01, 2e-4)) & (distance > patience)
            going = ~flat & (reached < REACH) & (self.levels[sides] == level + steps)
            if not going.any():
                return
            headings = (self.points[sides] - point) / steps[:, None]
            aim = np.maximum(0.7, reached / 2)
            steps = np.clip(steps * np.clip(aim / change, 0.5, 3), -longest, longest)
            sides, steps, headings = sides[going], steps[going], headings[going]

    def _look_beyond(self) -> None:
        """Try levels past an implausible end: a ratio, for one, can become plausible again."""
        ends = self.levels[[0, -1]][self.roots[[0, -1]] >= REACH] - self.centre
        beyond = self.centre + np.outer(ends, [1.5, 3, 10, 30, 100, 1e3, 1e4]).ravel()
        low, high = self.quantity.limits
        if (beyond := beyond[(low < beyond) & (beyond < high)]).size:
            self._add(beyond, np.tile(self.fit.anchor, (1, beyond.size, 1)))

    def _refine(self) -> None:
        """Fill in where the root moves fast, beside a turning point, and up to an edge."""
        for round_ in range(_REFINEMENTS):
            roots = np.minimum(self.roots, 2 * REACH)
            lower, rise = np.minimum(roots[:-1], roots[1:]), np.diff(roots)
            parts = np.ceil(np.abs(rise) / (0.25 * np.maximum(1, lower / 2) ** 1.5))
            if round_ < 4:
                turns = (rise[:-1] * rise[1:] < 0) & (np.abs(np.diff(rise)) > 1e-3)
                turns &= (roots[1:-1] > 1e-3) | (self.levels[1:-1] != self.centre)
                parts = np.maximum(parts, 2 * (np.append(turns, 0) | np.append(0, turns)))
            widths = np.diff(self.levels)
            wide = widths > 1e3 * np.spacing(np.abs(self.levels[1:]))
            parts = np.where(
                (lower < (REACH if round_ < 2 else _FINE)) & wide, np.clip(parts, 1, 6), 1
            ).astype(int)
            cell = np.repeat(np.arange(parts.size), parts - 1)
            if not cell.size or self.levels.size > _MOST_POINTS:
                return
            share = np.concatenate([np.arange(1, count) / count for count in parts])
            levels = self.levels[cell] + share * widths[cell]
            self._add(levels, self._starts(levels))

    def estimates(self, levels: Array) -> Array:
        """Return the constrained estimates, roughly, by joining those of the table."""
        known = np.isfinite(self.roots)
        columns = self.points[known].T
        return np.column_stack([np.interp(levels, self.levels[known], each) for each in columns])

    def _starts(self, levels: Array) -> Array:
        """Return the line between the table's estimates on either side of each level, and those."""
        if self._simple:
            return self.estimates(levels)[None]
        known = np.isfinite(self.roots)
        above = np.minimum(np.searchsorted(self.levels[known], levels), known.sum() - 1)
        sides = self.points[known][[above, np.maximum(above - 1, 0)],]
        return np.array([self.estimates(levels), *sides])

    def at(self, level: float) -> tuple[Array, float]:
        """Return the constrained estimate at one level, and its deviance."""
        levels = np.array([level])
        found = self.fit.maximum_given(self.quantity, levels, self._starts(levels))
        return found.points[0], max(2 * float(self.fit.top - found.values[0]), 0.0)

    def hub(self, level: float, estimate: Array) -> Array:
        """Return where to search the nuisance from: the estimate, unless that has run off."""
        fit, levels = self.fit, np.array([level])
        start = fit.anchor + (level - self.centre) * self._heading
        surface, never = self.quantity.surface(levels), np.full(1, np.inf)
        early = fit.solver.climb(fit.observed, start[None], surface, 0.05, never).points[0]
        far = np.linalg.norm(np.linalg.solve(fit.spread, early - estimate)) > 2
        return (
            early
            if far and np.subtract(*fit.deviance(np.array([early, estimate]))) < 1
            else estimate
        )

    def _steep(self, index: int) -> bool:
        """Whether the function soars here, as a logarithm does near 0, and so has not ended."""
        pull = self.fit.gradient(self.quantity, self.points[index]) @ self.fit.spread
        return bool(np.linalg.norm(pull) > 30 * self.step)

    @cached_property
    def span(self) -> tuple[float, float]:
        """The lowest and the highest possible level, rounded outward."""
        possible = np.flatnonzero(np.isfinite(self.roots))
        first, last = possible[0], possible[-1]
        low = self.levels[first - 1] if first and not self._steep(first) else -np.inf
        high = (
            self.levels[last + 1]
            if last + 1 < self.levels.size and not self._steep(last)
            else np.inf
        )
        # A function's range often ends at 0, which the search for the edge only nears.
        low, high = (0.0 if abs(end) < 1e-10 * self.step else end for end in (low, high))
        return float(max(low, self.quantity.limits[0])), float(min(high, self.quantity.limits[1]))

    @cached_property
    def _table(self) -> tuple[Array, Array, list[int]]:
        """The possible levels, their roots with ripples levelled downward, and where they turn."""
        # A level that could not be reached, between two that could, is taken to lie between them.
        possible = np.flatnonzero(np.isfinite(self.roots))
        levels, roots = self.levels[possible], np.minimum(self.roots[possible], 2 * REACH)
        roots[roots < 1e-3] = 0.0
        # Far out the fits are rough, and a false branch there would cost the hardest simulations.
        damped = [0, _FINE, _FINE + 4 * _RIPPLE, _FINE + 4.5 * _RIPPLE]
        turns = _turning_points(np.interp(roots, [0, _FINE, _ERRATIC, REACH], damped))
        for a, b in pairwise(turns):
            from_top = roots[a : b + 1][:: -1 if roots[a] < roots[b] else 1]
            from_top[:] = np.maximum(np.minimum.accumulate(from_top), from_top[-1])
        return levels, roots, turns

    @property
    def knots(self) -> Array:
        """The levels between which the root is monotone."""
        levels, _, turns = self._table
        return np.unique([*levels[turns], *(end for end in self.span if np.isfinite(end))])

    @cached_property
    def branches(self) -> list[Branch]:
        levels, roots, turns = self._table
        walks = (
            np.arange(a, b + 1)[:: 1 if roots[a] <= roots[b] else -1] for a, b in pairwise(turns)
        )
        return [Branch(levels[walk], roots[walk]) for walk in walks]

    @cached_property
    def _signed_root(self) -> ArrayFunction:
        levels, roots, _ = self._table
        if levels.size == 1:
            return np.zeros_like
        # With a sign, the root passes smoothly through the estimate.
        signs = np.sign(np.arange(roots.size) - np.argmin(roots))
        curve = monotone_cubic((levels - self.centre) / self.step, signs * roots)
        return lambda x: curve((np.clip(x, levels[0], levels[-1]) - self.centre) / self.step)

    def root(self, levels: Array) -> Array:
        """Return the root of the profile deviance at any levels."""
        roots = np.minimum(np.abs(self._signed_root(levels)), REACH)
        roots[roots < 1e-12] = 0.0
        return np.where((self.span[0] <= levels) & (levels <= self.span[1]), roots, np.inf)

    def within(self, root: float) -> Array:
        """Return two levels between which lie all those whose root is at most this."""
        levels, roots, _ = self._table
        inside = np.flatnonzero(roots <= max(root, roots.min()))
        return np.array([self.span[0], *levels, self.span[1]])[[inside[0], inside[-1] + 2]]


def _turning_points(roots: Array) -> list[int]:
    """Return the ends, the lowest point, and each extreme that stands out by more than a ripple."""
    lowest = int(np.argmin(roots))
    turns = {0, lowest, roots.size - 1}
    for walk in (range(lowest, roots.size), range(lowest, -1, -1)):
        extreme, sign = lowest, 1
        for index in walk:
            change = sign * (roots[index] - roots[extreme])
            if change < -_RIPPLE:
                turns.add(extreme)
                sign = -sign
            if change > 0 or change < -_RIPPLE:
                extreme = index
    return sorted(turns) if roots.size > 1 else [0, 0]
