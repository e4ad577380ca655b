"""The first search of a function, over many levels at once.

A few levels are explored widely. Every level then tries what its neighbours found, and climbs from
there, until no level has anything to gain from another. That is all that a tame function needs.
Any other goes on to trials.
"""

from collections.abc import Callable

import numpy as np

from possibly.extension import jumps, moves, scouting, texture
from possibly.extension.evaluators import ExhaustedError
from possibly.extension.finishing import crawl, polish
from possibly.extension.hunt import ROUGH, SHORT, Hunt
from possibly.extension.lending import Loans, held
from possibly.extension.trials import Trials
from possibly.numerics.arrays import Array, Indices

_EXPLORED_LEVELS = 6
# A function that bends this often along one line has more extremes than a light search finds.
_TRANSECT, _RUGGED_BENDS = 32, 7
# The most for a tame function: the chance that two climbs both fall short, times the misfit.
_TAME_RISK = 0.01
_RIVALS, _MOST_ROUNDS, _CALLS_AN_INPUT, _PATCHES = 4, 20, 50_000, 400
# With more inputs than this a gradient is so dear that one climb must do, or none for a black box.
_MANY = 200
# The ends of a sawtooth lean out by one jump for this many inputs, as found on random ones.
_INPUTS_A_JUMP = 6
# With fewer jumps than this along any line, each can be followed to its last sliver.
_MANY_JUMPS = 4
# Counting jumps takes some 2,500 calls, which a smaller budget than this needs for trials.
_CALLS_FOR_TEETH = 10_000


class Survey:
    """Searches the boxes of some `levels`. A `cheap` function is explored further.

    `brinks` marks the tasks whose best lies across a jump from that of the next level up.
    """

    def __init__(self, hunt: Hunt, levels: Array, tolerance: float, *, cheap: bool) -> None:
        self.hunt, self.levels, self._tolerance = hunt, levels, tolerance
        self.tame, self.exhausted = True, False
        self.brinks = np.zeros(hunt.tasks.size, dtype=bool)
        self._generosity = 8 if cheap and hunt.width < 50 else 1
        self._climbing = hunt.width < _MANY or cheap or not hunt.space.flat
        self._loans = Loans(hunt, levels, hunt, levels)
        self._roomy = np.flatnonzero(hunt.free.any(axis=1))
        self._widest = self._roomy[levels[self._roomy] == levels[self._roomy].min(initial=1)]
        self._samples: list[tuple[Array, Array]] = []
        self._climbs = [(np.empty(0, dtype=np.intp), np.empty(0))]

    @property
    def sawtooth(self) -> bool:
        """Whether the function has many jumps, and unlike a staircase has some end on an edge."""
        return self.hunt.teeth.size >= _MANY_JUMPS and self._on_an_edge()

    def conduct(self, *, limited: bool) -> None:
        """Survey in stages of falling worth, any of which a `limited` budget may cut short."""
        hunt, every, explored = self.hunt, np.arange(self.hunt.size), self._explored()
        width, others = hunt.width, np.setdiff1d(self._roomy, explored)
        count = min(32 + 4 * width, 120) * self._generosity
        count *= max(1, _EXPLORED_LEVELS // max(1, explored.size))
        starts = 8 if self._generosity > 1 else 1 if width >= _MANY else 3 + 2 * (width < 3)
        stops = 33 if self._generosity > 1 else 13 if width == 1 else 7 if width < 5 else 5
        stages: list[Callable[[], object]] = [
            lambda: hunt.offer(2 * every, moves.centers(hunt, every)),
            lambda: moves.follow_slopes(hunt, explored),
            lambda: self._exchange(climbing=False),
            self._measure_grain,
            lambda: width < 4 and moves.scatter(hunt, others, 16 // width**2, alike=True),
            lambda: self._explore(explored, count, starts),
            lambda: moves.scan_best(hunt, _both_ends(explored), stops),
            lambda: self._exchange(climbing=True),
        ]
        if limited:
            # A budget may end the survey early, so a small one is completed first.
            small = [lambda: moves.scatter(hunt, explored, 8, alike=True), *stages[2:4], stages[-1]]
            stages[3:4] = small
        if width <= moves.MOST_SCANNED:
            stages += [self._persist, self._follow_jumps, self._lean]
        for stage in stages if width else stages[:1]:
            try:
                stage()
            except ExhaustedError:
                self.exhausted = True

    def _explored(self) -> Indices:
        distinct = np.unique(self.levels[self._roomy])
        picks = np.rint(np.linspace(0, distinct.size - 1, min(distinct.size, _EXPLORED_LEVELS)))
        return self._roomy[np.isin(self.levels[self._roomy], distinct[picks.astype(int)])]

    def _measure_grain(self) -> None:
        """Take the grain from a middling cut: in the tails, values may be of another size."""
        middling = self._roomy[np.abs(self.levels[self._roomy] - 0.5).argmin()]
        self.hunt.grain = texture.grain(self.hunt, middling)

    def _explore(self, boxes: Indices, count: int, most: int) -> None:
        """Scatter points, and climb from the `most` promising of each box's, towards either end."""
        hunt, picks = self.hunt, []
        units, values = moves.scatter(hunt, boxes, count, alike=False)
        if not self._climbing:
            return
        for box, points, found in zip(boxes, units, values, strict=True):
            self._samples.append((hunt.cubes.parameters(np.full(found.size, box), points), found))
            hilly = hunt.space.flat and hunt.free[box].sum() <= scouting.FEW_DIMENSIONS
            choose = scouting.hilltops if hilly else scouting.best_apart
            for side, sign in enumerate((-1, 1)):
                rows = choose(points[:, hunt.free[box]], sign * found, most)
                picks.append((np.full(rows.size, 2 * box + side), points[rows], sign * found[rows]))
        self._climb(*map(np.concatenate, zip(*picks, strict=True)))

    def _climb(self, task: Indices, starts: Array, signed: Array) -> None:
        summits = self.hunt.climb(task, starts, signed, ROUGH)
        self.hunt.share(task, summits)
        self._climbs.append((task, summits.values))

    def _exchange(self, *, climbing: bool) -> None:
        """Pass extremes between neighbouring levels until none gains."""
        hunt = self.hunt
        passed = np.full(held(hunt).shape, -np.inf)
        worthwhile = [max(3e-7, self._tolerance)] + [SHORT] * len(hunt.rivals)
        for _ in range(2 * np.unique(self.levels).size):
            if climbing:
                polish(hunt, self._tolerance)
            news = held(hunt) > passed + np.outer(worthwhile, hunt.span(hunt.tasks))
            # Crawling is dear, so it waits until climbs have nothing more to give.
            if not (news.any() or (climbing and crawl(hunt))):
                return
            passed = np.where(news, held(hunt), passed)
            self._loans.borrow(news, climbing=climbing)
        polish(hunt, self._tolerance)
        crawl(hunt)

    def _proves_tame(self) -> bool:
        """Check the survey against a fresh sample, and weigh the evidence of hidden extremes."""
        hunt, before = self.hunt, self.hunt.best.copy()
        misfit = self._sweep() if hunt.space.flat else 0.0
        task, ends = map(np.concatenate, zip(*self._climbs, strict=True))
        fell_short = (hunt.behind(task, ends) > SHORT) & (hunt.best[task] < np.inf)
        short = fell_short.sum() / max(1, task.size)
        if short and hunt.width >= 4 and hunt.space.flat:
            # Not every corner has been tried, and a rival one is seldom more than a step away.
            moves.scan_best(hunt, _both_ends(self._roomy), 2)
        if (hunt.best > before).any():
            self._exchange(climbing=True)
        surprised = (hunt.behind(hunt.tasks, before) > max(ROUGH, 100 * self._tolerance)).any()
        return not (self._rugged() or surprised or short**2 * misfit > _TAME_RISK)

    def _sweep(self) -> float:
        """Spend what is left of a survey's usual calls on narrow peaks. Return the misfit."""
        hunt, boxes = self.hunt, self._widest
        spare = (1250 + 200 * hunt.width) * self._generosity - hunt.calls
        count = max(spare, 40 * hunt.width, 20 * boxes.size) // boxes.size
        few = hunt.width <= scouting.FEW_DIMENSIONS
        self._explore(boxes, count, int(np.clip(few * count // 60, 1, 4)))
        return max(map(self._misfit, boxes))

    def _misfit(self, box: int) -> float:
        """Climb from the values in a box that are hardest to predict, and return how hard."""
        hunt = self.hunt
        parameters, values = map(np.concatenate, zip(*self._samples[::-1], strict=True))
        holder, rows = hunt.cubes.holding(parameters)
        rows = rows[holder == box]
        units = hunt.cubes.units(np.full(rows.size, box), parameters[rows])
        errors = scouting.misfits(units[:, hunt.free[box]], values[rows])
        picks = np.array([errors.argmin(), errors.argmax()])
        self._climb(2 * box + np.arange(2), units[picks], values[rows[picks]] * [-1, 1])
        return float(np.sort(np.abs(errors))[-4:].mean())

    def _rugged(self) -> bool:
        """Return whether the function wavers along a line across the widest boxes."""
        hunt, lines = self.hunt, scouting.transects(_TRANSECT, self.hunt.space.width)
        return any(
            scouting.bends(values, hunt.grain) >= _RUGGED_BENDS
            for box in self._widest[:, None]
            for values in hunt.offer_each(
                np.repeat(2 * box + 1, len(lines)), hunt.starts(box, lines)
            )
        )

    def _count_teeth(self) -> None:
        """Look for jumps where there is cause to. A function with many is not tame."""
        hunt, allowance = self.hunt, self.hunt.evaluator.allowance
        affordable = allowance is None or allowance > _CALLS_FOR_TEETH
        if affordable and hunt.width > 1 and (self._on_an_edge() or not self.tame):
            teeth = texture.teeth(hunt, self._widest[0])
            if teeth.size >= _MANY_JUMPS or not self.tame:
                hunt.teeth, self.tame = teeth, False

    def _on_an_edge(self) -> bool:
        """Return whether a climb stalled at some end, other than a hair from a corner."""
        hunt = self.hunt
        inside = (np.abs(hunt.points - 0.5) < 0.5 - 1e-9) & hunt.free[hunt.tasks // 2]
        return bool((hunt.steep(hunt.tasks, hunt.slopes) & inside.any(axis=1)).any())

    def _persist(self) -> None:
        """Unless the function is tame, run trials until they settle each end or calls run out."""
        hunt = self.hunt
        self.tame = self._proves_tame()
        self._count_teeth()
        if self.tame:
            return
        trials, allowance = Trials(hunt, self._loans), hunt.evaluator.allowance
        most = _CALLS_AN_INPUT * (2 + min(hunt.width, 6))
        most = most if allowance is None else hunt.calls + allowance
        hunt.keep_more_rivals(_RIVALS)
        try:
            if (hunt.crawled > -np.inf).any() and hunt.space.flat and allowance is None:
                # No slope leads to a patch that lies across a jump: only a point in it shows it.
                self._explore(self._roomy, _PATCHES * min(hunt.width, 4) // self._widest.size, 3)
            while hunt.calls < most and trials.rounds < _MOST_ROUNDS:
                if not (task := trials.unsettled()).size:
                    break
                hunt.share(*trials.run(task))
                if trials.rounds % 2 == 0:
                    moves.scan_best(hunt, task, 33)
                self._exchange(climbing=True)
        finally:
            trials.widen()

    def _follow_jumps(self) -> None:
        """Follow each jump inwards, level by level, until the cuts no longer reach it."""
        hunt, tried = self.hunt, np.zeros(self.hunt.tasks.size, dtype=bool)
        while True:
            self.brinks, before = jumps.brinks(self._loans, tame=self.tame), hunt.best.copy()
            tried[jumps.follow(self._loans, self.brinks & ~tried)] = True
            if not (hunt.best > before).any():
                return
            self._exchange(climbing=True)

    def _lean(self) -> None:
        """Doubt the ends of a sawtooth: a cut may hold a sliver of one more tooth, unseen.

        Its lead is of the order of one jump. More inputs hide larger slivers, and a narrower cut
        takes its share. Just inside a brink, the sliver may be of the wider cut's best tooth.
        """
        hunt = self.hunt
        if not self.sawtooth:
            return
        spans, loans = hunt.span(hunt.tasks), self._loans
        most = min(hunt.width / _INPUTS_A_JUMP, 2) * np.median(hunt.teeth)
        leans = most * spans / spans.max()
        unsure = self.brinks[loans.source] & (spans[loans.task] > 0)
        np.maximum.at(leans, loans.task, np.minimum(most, jumps.drops_from_below(loans) * unsure))
        hunt.doubt += leans


def _both_ends(boxes: Indices) -> Indices:
    return np.concatenate([2 * boxes, 2 * boxes + 1])
