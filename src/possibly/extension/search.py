"""The searched route: ranges from values of the function, with levels learning from each other.

A few levels are explored widely. Every level then tries what its neighbours found, and climbs from
there, until no level has anything to gain from another.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import product

import numpy as np

from possibly.extension import scouting
from possibly.extension.evaluators import Evaluator, ExhaustedError
from possibly.extension.hunt import Hunt
from possibly.extension.ranges import Ranges
from possibly.extension.space import Space
from possibly.numerics.arrays import Array, Indices, Mask
from possibly.numerics.intervals import OUT
from possibly.numerics.progress import progress

_ROUGH = 3e-4
_EXPLORED_LEVELS = 6
_MOST_CORNERED, _MOST_SCANNED = 4, 60
_CELLS = 2**19
# A function that turns this often along one line has more extremes than a light search finds.
_TRANSECT, _RUGGED_TURNS = 32, 6


class Search:
    """Finds ranges by search. A `cheap` function is explored further and resolved more finely.

    The first batch of cuts is the survey, which all later ones start from.
    """

    def __init__(self, evaluator: Evaluator, space: Space, *, cheap: bool, limited: bool) -> None:
        self.evaluator, self._space, self._cheap, self.spent = evaluator, space, cheap, limited
        self.precision, self._tolerance = (
            (1e-7, 1e-15) if cheap else (3e-7, 1e-9 if space.flat else 1e-11)
        )
        noise = max(each.noise for each in space.inputs)
        # The edges of a simulated contour are rough, far beyond the noise in finding them.
        self._tolerance = max(self._tolerance, 100 * noise if noise > 1e-9 else noise)
        self.precision = max(self.precision, self._tolerance)
        self.floor = 1e-300 if cheap else 1e-12
        self.exhausted = self._rugged = False
        self._survey: tuple[Hunt, Array] | None = None

    def ranges(self, boxes: Array, levels: Array | None = None, *, locate: bool = False) -> Ranges:
        """Return the ranges over boxes of shape (columns, 2, n), with the points found."""
        extent = self._space.extent(boxes)
        endless = np.isinf(extent)
        # Nothing is asked of the function at the absurd inputs that an unbounded tail allows.
        hopeless = np.zeros(boxes.shape[2], dtype=bool)
        if levels is not None:
            hopeless = endless.all(axis=1).any(axis=0) & (levels < 1)
            hopeless |= endless.any(axis=(0, 1)) & (levels == 0)
        limits = self.evaluator.limits(extent[..., hopeless])
        found = [Ranges.of(limits, limits).owned_by(np.flatnonzero(hopeless))]
        owners = np.flatnonzero(~hopeless)
        surveying = levels is not None and self._survey is None
        size = max(1, owners.size if surveying else _CELLS // (8 * max(1, len(boxes))))
        for start in range(0, owners.size, size):
            part = owners[start : start + size]
            with np.errstate(all="ignore"), progress("Searching", None) as advance:
                hunt = Hunt(self.evaluator, self._space, boxes[..., part], advance)
                self._pursue(hunt, None if levels is None else levels[part])
                found.append(hunt.ranges(self._tolerance).owned_by(part))
                hunt.advance = lambda amount: None  # The survey outlives its progress bar.
        return Ranges.joined(found)

    def _pursue(self, hunt: Hunt, levels: Array | None) -> None:
        every = np.arange(hunt.size)
        if levels is None:
            self._follow_slopes(hunt, every)
            self._explore(hunt, every, 2 + int(hunt.free.any(axis=0).sum()), starts=0)
        elif self._survey is None:
            self._survey = hunt, levels
            self._conduct(hunt, levels)
            return
        else:
            self.evaluator.check_unchanged()
            lender, known = self._survey
            found = np.array([lender.best, lender.rival]) > -np.inf
            self._explore(hunt, every, int(hunt.free.any(axis=0).sum() <= _MOST_CORNERED), starts=0)
            if self._rugged:
                hunt.adopt(*map(np.concatenate, zip(*lender.summits, strict=True)))
                self._comb(hunt, every, 1)
            self._borrow(hunt, levels, lender, known, found, climbing=True)
            hunt.polish(self._tolerance)
            if not self._space.flat:
                _keep_terraces(hunt, levels, lender, known)
        hunt.polish(self._tolerance)

    def _conduct(self, hunt: Hunt, levels: Array) -> None:
        """Survey in stages of falling worth, any of which the budget may cut short."""
        roomy = np.flatnonzero(hunt.free.any(axis=1))
        distinct = np.unique(levels[roomy])
        chosen = (
            np.quantile(distinct, np.linspace(0, 1, _EXPLORED_LEVELS), method="nearest")
            if roomy.size
            else distinct
        )
        explored = roomy[np.isin(levels[roomy], chosen)]
        widest = roomy[levels[roomy] == distinct[:1]]
        width = int(hunt.free.sum(axis=1).max())
        count = min(32 + 4 * width, 120) * (8 if self._cheap and width < 50 else 1)
        count *= max(1, _EXPLORED_LEVELS // max(1, explored.size))
        stages: list[Callable[[], object]] = [
            lambda: hunt.offer(2 * np.arange(hunt.size), self._centers(hunt.size)),
            lambda: self._follow_slopes(hunt, explored),
            lambda: self._exchange(hunt, levels, climbing=False),
            lambda: self._explore(
                hunt,
                np.setdiff1d(roomy, explored),
                (width < 4) * 16 // max(1, width) ** 2,
                starts=0,
            ),
            lambda: self._explore(
                hunt, explored, count, 8 if self._cheap and width < 50 else 3 + 2 * (width < 3)
            ),
            lambda: self._scan(hunt, explored),
            lambda: self._exchange(hunt, levels, climbing=True),
        ]
        if self.spent:
            # A budget may end the survey early, so a small one is completed first.
            stages[3:3] = [
                lambda: self._explore(hunt, explored, 8, starts=0),
                stages[2],
                stages[-1],
            ]
        stages.append(lambda: self._sweep(hunt, levels, widest))
        if width <= _MOST_SCANNED:
            stages.append(lambda: self._persist(hunt, levels, roomy, widest))
        for stage in stages:
            exhausted, self.exhausted = self.exhausted, True
            with suppress(ExhaustedError):
                stage()
                self.exhausted = exhausted

    def _sweep(self, hunt: Hunt, levels: Array, widest: Indices) -> None:
        """Spend what an easy function has left of a survey's usual calls on narrow peaks."""
        width = int(hunt.free.sum(axis=1).max())
        spare = (1400 + 200 * width) * (8 if self._cheap else 1) - hunt.calls
        if self._space.flat and width <= scouting.FEW_DIMENSIONS and spare > widest.size > 0:
            before = hunt.best.copy()
            with suppress(ExhaustedError):  # These calls are a luxury, which a budget may forgo.
                self._explore(hunt, widest, spare // widest.size, starts=4)
            if (hunt.best > before).any():
                self._exchange(hunt, levels, climbing=True)

    def _centers(self, count: int) -> Array:
        units = np.full((count, self._space.width), 0.5)
        units[:, self._space.outward] = 1.0
        return units

    def _follow_slopes(self, hunt: Hunt, boxes: Indices) -> None:
        """Try the corners that the slope at the center points to; they settle a monotone case."""
        centers, task = self._centers(boxes.size), 2 * boxes + 1
        slopes = hunt.gradient(task, centers, hunt.offer(task, centers))
        directions = [np.sign(slopes)]
        if self._space.outward:
            directions.append(np.nan_to_num(slopes / np.abs(slopes).max(axis=1, keepdims=True)))
        for direction, sign in product(directions, OUT[:, 0]):
            units = 0.5 + sign * direction / 2
            units[:, self._space.outward] = 1.0
            hunt.offer(task, units)

    def _explore(self, hunt: Hunt, boxes: Indices, count: int, starts: int) -> None:
        """Scatter points, and climb from the best few that lie well apart."""
        width, free = self._space.width, hunt.free.any(axis=0)
        if not (count and boxes.size):
            return
        units = scouting.scattered(count * (boxes.size if starts else 1), width)
        units = np.broadcast_to(units.reshape(-1, count, width), (boxes.size, count, width))
        if free.sum() <= _MOST_CORNERED:
            corners = np.full((2 ** free.sum(), width), 0.5)
            corners[:, free] = list(product([0.0, 1.0], repeat=free.sum()))
            units = np.hstack([units, np.broadcast_to(corners, (boxes.size, *corners.shape))])
        units = np.where(hunt.free[boxes, None], units, 0.5)
        units[..., self._space.outward] = 1.0
        task = np.repeat(2 * boxes + 1, units.shape[1])
        values = hunt.offer(task, units.reshape(-1, width)).reshape(units.shape[:2])
        if starts and (width < 200 or self._cheap or not self._space.flat):
            self._ascend(hunt, boxes, units, values, starts if width < 200 else 1)

    def _ascend(self, hunt: Hunt, boxes: Indices, units: Array, values: Array, most: int) -> None:
        """Climb from the most promising of each box's points, towards either end."""
        picks = []
        for box, points, found in zip(boxes, units, values, strict=True):
            if self._space.flat and 0 < hunt.free[box].sum() <= scouting.FEW_DIMENSIONS:
                chosen = scouting.hilltops(points[:, hunt.free[box]], found, most)
            else:
                chosen = (
                    scouting.best_apart(points, -found, most),
                    scouting.best_apart(points, found, most),
                )
            for side, rows in enumerate(chosen):
                task = np.full(rows.size, 2 * box + side)
                picks.append((task, points[rows], (2 * side - 1) * found[rows]))
        task, starts, signed = map(np.concatenate, zip(*picks, strict=True))
        hunt.share(task, hunt.climb(task, starts, signed, _ROUGH))

    def _gauge(self, hunt: Hunt, boxes: Indices) -> None:
        """Tell whether the function is rugged, from lines across each of some boxes."""
        lines = scouting.transects(_TRANSECT, self._space.width)
        lines[..., self._space.outward] = 1.0
        for box, line in product(boxes.tolist(), lines):
            values = hunt.offer(np.full(_TRANSECT, 2 * box + 1), line)
            self._rugged |= scouting.turns(values) >= _RUGGED_TURNS

    def _comb(self, hunt: Hunt, boxes: Indices, thoroughness: int) -> None:
        """Search every box of a rugged function in its own right."""
        size = min(int(hunt.free.sum(axis=1).max()), scouting.FEW_DIMENSIONS)
        self._explore(hunt, boxes, (40 + 60 * size) * thoroughness, (1 + 2 * size) * thoroughness)
        self._scan(hunt, boxes)

    def _persist(self, hunt: Hunt, levels: Array, roomy: Indices, widest: Indices) -> None:
        """Comb a rugged function ever more finely, until that finds nothing new."""
        self._gauge(hunt, widest)
        for thoroughness in (1, 3, 8) * self._rugged:
            before = hunt.best.copy()
            self._comb(hunt, roomy, thoroughness)
            self._exchange(hunt, levels, climbing=True)
            if not (hunt.best > before + 1e-5 * hunt.span(np.arange(before.size))).any():
                return

    def _scan(self, hunt: Hunt, boxes: Indices) -> None:
        """Move each coordinate of the best points across its range, to leave a local extreme."""
        task = np.concatenate([2 * boxes, 2 * boxes + 1])
        width = self._space.width
        few = 13 if width == 1 else 7 if width < 5 else 5
        stops = np.linspace(0, 1, 33 if self._cheap or self._rugged else few)
        for _ in range(3 * (width <= _MOST_SCANNED)):
            rows, columns = np.nonzero(hunt.free[task // 2] & np.isfinite(hunt.best[task, None]))
            if not rows.size:
                return
            before, base = hunt.best[task], hunt.points[task]
            units = np.repeat(base[rows], stops.size, axis=0)
            units[np.arange(len(units)), np.repeat(columns, stops.size)] = np.tile(stops, rows.size)
            signed = hunt.offer(np.repeat(task[rows], stops.size), units).reshape(rows.size, -1)
            # The moves that gain are tried together too, which solves a sum of separate terms.
            gains = signed.max(axis=1) > before[rows]
            base[rows[gains], columns[gains]] = stops[signed.argmax(axis=1)[gains]]
            hunt.offer(task, base)
            task = task[hunt.best[task] > before + _ROUGH * hunt.span(task)]
            hunt.climb(task, hunt.points[task], hunt.best[task], _ROUGH)

    def _exchange(self, hunt: Hunt, levels: Array, *, climbing: bool) -> None:
        """Pass extremes between neighbouring levels until none gains."""
        every = np.arange(2 * hunt.size)
        # What each task last passed on: its best, and its rival.
        passed = np.full((2, every.size), -np.inf)
        for _ in range(2 * np.unique(levels).size):
            if climbing:
                hunt.polish(self._tolerance)
            held = np.array([hunt.best, hunt.rival])
            news = held > passed + np.outer([self.precision, 10 * _ROUGH], hunt.span(every))
            if not news.any():
                return
            passed = np.maximum(passed, held)
            self._borrow(hunt, levels, hunt, levels, news, climbing=climbing)
        hunt.polish(self._tolerance)

    def _borrow(
        self, hunt: Hunt, levels: Array, lender: Hunt, known: Array, news: Mask, *, climbing: bool
    ) -> None:
        """Try the new extremes of the nearest boxes below and above."""
        box, source = _neighbours(hunt, levels, lender, known)
        task, source = (np.concatenate([2 * each, 2 * each + 1]) for each in (box, source))
        kind, pair = np.nonzero(news[:, source])
        if not pair.size:
            return
        task, source = task[pair], source[pair]
        lent = np.array([lender.points, lender.rival_points])[kind, source]
        scaled = np.where(hunt.free[task // 2], lent, 0.5)
        placed = hunt.units(task // 2, lender.parameters(source // 2, lent))
        # What lay on a face follows that face, and the rest stays where it was.
        units = np.where((lent == 0) | (lent == 1), scaled, placed)
        signed = hunt.offer(task, units)
        if not self._space.flat:
            # The edge of a vector's cut is no face of its box.
            other = hunt.offer(task, scaled)
            units, signed = (
                np.where((other > signed)[:, None], scaled, units),
                np.maximum(other, signed),
            )
        if climbing:
            known_rival = np.abs(units - hunt.rival_points[task]).max(axis=1) < scouting.APART / 4
            worth = hunt.distinct(task, units, signed) & ~(
                known_rival & (hunt.rival[task] > -np.inf)
            )
            hunt.climb(task[worth], units[worth], signed[worth], _ROUGH)


def _keep_terraces(hunt: Hunt, levels: Array, lender: Hunt, known: Array) -> None:
    """Keep a step as high as at the surveyed level below: just where a cut leaves it is unknown."""
    box, source = _neighbours(hunt, levels, lender, known)
    below = known[source] <= levels[box]
    for side in range(2):
        task, lent = 2 * box[below] + side, 2 * source[below] + side
        stepped = hunt.terraced[task] & lender.terraced[lent]
        np.maximum.at(hunt.best, task[stepped], lender.best[lent[stepped]])


def _neighbours(hunt: Hunt, levels: Array, lender: Hunt, known: Array) -> tuple[Indices, Indices]:
    """Pair each box with the most alike at the next known level on either side."""
    ends, others = (np.clip(each.extent, -1e150, 1e150) for each in (hunt, lender))
    unit = np.maximum(np.ptp(others, axis=(1, 2)), 1e-300)[:, None, None]
    pairs = []
    for box, level in enumerate(levels):
        below = known[known < level if hunt is lender else known <= level]
        for near in (below.max(initial=-1), known[known > level].min(initial=2)):
            if (rivals := np.flatnonzero(known == near)).size:
                distance = (np.abs(others[..., rivals] - ends[..., [box]]) / unit).sum(axis=(0, 1))
                pairs.append((box, rivals[distance.argmin()]))
    table = np.array(pairs, dtype=np.intp).reshape(-1, 2)
    return table[:, 0], table[:, 1]
