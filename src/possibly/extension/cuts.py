"""The cuts of a result at any level: nested, and the same in whatever order they are asked for.

Fixed tiers of levels are solved whole. Any other level is solved alone and then fitted between its
two neighbours in a tier, so that it depends on nothing else that has been asked.
"""

import math
import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from possibly.extension.ranges import Ranges, Solver
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import EPSILON, Array

Pair = tuple[float, float]

# A level written as 0.15 and one made by linspace differ in the last place; the lower serves both.
TOP = np.minimum(np.arange(21) / 20, np.linspace(0, 1, 21))
_TAIL = np.array([*(float(f"1e-{power}") for power in range(12, 1, -1)), 0.025])
_FAR_TAIL = np.array([float(f"1e-{power}") for power in (300, 200, 130, 80, 50, 32, 22, 16)])
_BATCH = 512


class Image(Protocol):
    """What is being cut: a function of inputs, or the solutions of an equation."""

    @property
    def solver(self) -> Solver: ...

    @property
    def searched(self) -> bool: ...

    @property
    def bounded(self) -> bool: ...

    def ranges(self, alphas: Array, *, locate: bool = False) -> Ranges:
        """Return intervals that make up the cuts, each owned by its height's position."""

    def direct(self, alphas: Array) -> Array | None:
        """Return the ends of the cuts, of shape (2, n), if one quick pass gives them exactly."""

    def failure(self, parameters: Array) -> str:
        """Say where and how the function fails."""


class Cut(NamedTuple):
    """Closed `pieces`, the extreme values attained, and the parameters there if they are known."""

    pieces: tuple[Pair, ...]
    inner: Pair
    points: Array
    undefined: bool

    @property
    def hull(self) -> Pair:
        return self.pieces[0][0], self.pieces[-1][1]

    @property
    def span(self) -> float:
        """The width or, if that is infinite, the size of the finite ends."""
        low, high = self.hull
        ends = (abs(end) for piece in self.pieces for end in piece if math.isfinite(end))
        return high - low if high - low < math.inf else max(ends, default=0.0)

    def doubt(self, side: int) -> float:
        """Return how far an end may lie outside the true one."""
        outer, inner = self.hull[side], self.inner[side]
        return 0.0 if outer == inner else abs(outer - inner)


def merged(pieces: Iterable[Pair], bridge: float = 0.0) -> tuple[Pair, ...]:
    """Return the union of closed intervals, with gaps up to `bridge` filled."""
    union: list[Pair] = []
    for low, high in sorted(pieces):
        if union and low <= union[-1][1] + bridge:
            union[-1] = union[-1][0], max(high, union[-1][1])
        else:
            union.append((low, high))
    return tuple(union)


class Cuts:
    """Solves and remembers cuts. `top` is the first tier, which is solved before all else."""

    def __init__(self, image: Image, top: Array = TOP) -> None:
        self.image, self._top, self._tiered = image, top, top is TOP
        self._known: dict[float, Cut] = {}

    def tier(self, depth: int) -> Array | None:
        """Return a tier's heights, with its neighbours at either end, or None below the last."""
        tiers = [self._top, _TAIL, _FAR_TAIL]
        if depth >= len(tiers) or (depth and tiers[depth][0] < self.image.solver.floor):
            return None
        if depth == 0:
            if not self._known:
                # A search must see the tails at once if it can never return, or may fail there.
                tails = self.image.searched and (self.image.solver.spent or not self.image.bounded)
                self._settle(np.union1d(TOP, _TAIL) if tails and self._tiered else self._top)
            return self._top
        above = self.tier(depth - 1)
        assert above is not None
        if tiers[depth][0] not in self._known:
            self._settle(tiers[depth], self._known[0.0], self._known[above[1]])
        return np.concatenate([[0.0], tiers[depth], above[1:2]])

    def at(self, alphas: Array) -> list[Cut]:
        """Return the cuts at some heights."""
        self.tier(0)
        asked = alphas.tolist()
        new, depth = np.unique([alpha for alpha in asked if alpha not in self._known]), 0
        while new.size and (nodes := self.tier(depth)) is not None:
            deeper = new < nodes[1]
            self._fill(new[~deeper], nodes)
            new, depth = new[deeper], depth + 1
        self._known.update(dict.fromkeys(new.tolist(), self._known[self._top[0]]))
        return [self._known[alpha] for alpha in asked]

    def surveyed(self) -> dict[float, Cut]:
        """Return the cuts of the first tier, and of the second if the function may fail there."""
        alphas = self._top
        widest = self.at(alphas[:1])[0]
        if self._tiered and (widest.undefined or (self.image.searched and not self.image.bounded)):
            alphas = np.union1d(alphas, _TAIL)
        return dict(zip(alphas.tolist(), self.at(alphas), strict=True))

    def _settle(self, alphas: Array, below: Cut | None = None, above: Cut | None = None) -> None:
        solved = {}
        for alpha, cut in zip(alphas[::-1].tolist(), self._solve(alphas)[::-1], strict=True):
            cut = _holding(cut, above) if above else cut
            solved[alpha] = above = self._within(cut, below) if below else cut
        self._known.update(solved)

    def _fill(self, alphas: Array, nodes: Array) -> None:
        place = np.minimum(np.searchsorted(nodes, alphas, side="right") - 1, nodes.size - 2)
        same = (alphas - nodes[place] <= 2 * EPSILON * alphas) | self.image.solver.spent
        for alpha, node in zip(alphas[same].tolist(), nodes[place[same]].tolist(), strict=True):
            self._known[alpha] = self._known[node]
        alphas, place = alphas[~same], place[~same]
        for start in range(0, alphas.size, _BATCH):
            part = slice(start, start + _BATCH)
            solved = self._solve(alphas[part])
            for alpha, index, cut in zip(alphas[part].tolist(), place[part], solved, strict=True):
                below, above = self._known[nodes[index]], self._known[nodes[index + 1]]
                levelled = self._levelled(_holding(cut, above), below, above)
                self._known[alpha] = self._within(levelled, below)

    def _solve(self, alphas: Array) -> list[Cut]:
        found = self.image.ranges(alphas)
        hull = found.hulls(alphas.size)
        pieces: list[list[Pair]] = [[] for _ in alphas]
        for owner, (low, high) in zip(found.owner.tolist(), found.outer.T.tolist(), strict=True):
            pieces[owner].append((low, high))
        cuts = []
        for own, inner, points, undefined in zip(
            pieces, hull.inner.T.tolist(), hull.points.T, hull.undefined.tolist(), strict=True
        ):
            cut = Cut(merged(own or [(-math.inf, math.inf)]), tuple(inner), points, undefined)
            if self.image.searched and len(cut.pieces) > 1:
                # A search cannot tell so narrow a gap from its own shortfall.
                cut = cut._replace(pieces=merged(cut.pieces, 1e-4 * cut.span))
            cuts.append(cut)
        return cuts

    def _levelled(self, cut: Cut, below: Cut, above: Cut) -> Cut:
        """Give an end that stays put across levels one value, whatever the solver's noise."""
        noise = 2.5 * self.image.solver.precision * below.span
        ends = []
        for side, sign in enumerate((-1, 1)):
            end, rounding = cut.hull[side], 1e-13 * below.span
            if sign * end >= sign * below.inner[side] and below.doubt(side) <= 100 * noise:
                end = below.hull[side]
            elif sign * cut.inner[side] <= sign * above.hull[side] and above.doubt(side) > rounding:
                end = sign * max(
                    sign * end, sign * above.hull[side] + min(noise, 1e3 * above.doubt(side))
                )
            ends.append(end)
        stretched = [(ends[0], cut.pieces[0][1]), (cut.pieces[-1][0], ends[1])]
        return cut._replace(pieces=merged([*cut.pieces, *stretched]))

    def _within(self, cut: Cut, below: Cut) -> Cut:
        """Confine a cut to a lower one, unless a search has found what that one missed."""
        if cut.undefined:
            if self.image.searched and below.hull != cut.hull:
                failure = self.image.failure(cut.points[0])
                warnings.warn(f"A cut is the whole line: {failure}.", RuntimeWarning, stacklevel=2)
            return cut
        slack = 100 * self.image.solver.precision * below.span
        low, high = below.hull
        if self.image.searched and not low - slack <= cut.inner[0] <= cut.inner[1] <= high + slack:
            return cut
        return cut._replace(pieces=_common(cut.pieces, below.pieces) or cut.pieces)


def _holding(cut: Cut, above: Cut) -> Cut:
    """Widen a cut to hold a higher one, whose attained values are its own too."""
    beaten = [above.inner[0] < cut.inner[0], above.inner[1] > cut.inner[1]]
    points = cut.points
    if any(beaten) and points.shape == above.points.shape:
        points = np.where(np.array(beaten)[:, None], above.points, points)
    inner = min(cut.inner[0], above.inner[0]), max(cut.inner[1], above.inner[1])
    return Cut(merged(cut.pieces + above.pieces), inner, points, cut.undefined or above.undefined)


def _common(first: Sequence[Pair], second: Sequence[Pair]) -> tuple[Pair, ...]:
    if len(first) == len(second) == 1:
        low, high = max(first[0][0], second[0][0]), min(first[0][1], second[0][1])
        return ((low, high),) * (low <= high)
    return tuple((RealSet.closed(first) & RealSet.closed(second)).intervals)
