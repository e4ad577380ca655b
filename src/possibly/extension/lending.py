"""Passing extremes from one level to the next, where they are seldom far away."""

import numpy as np

from possibly.extension.hunt import APART, ROUGH, SHORT, Hunt
from possibly.numerics.arrays import FAR, Array, Indices, Mask

# A lent point that starts further behind than this share of the range is not worth a climb.
_WITHIN_REACH = 0.15


class Loans:
    """Pairs each `task` of a hunt with a `source` at the lender's next level on either side.

    A source is `from_below` if its level is the lower, and its box therefore the wider.
    """

    def __init__(self, hunt: Hunt, levels: Array, lender: Hunt, known: Array) -> None:
        self.hunt, self.lender = hunt, lender
        box, source = _neighbours(hunt, levels, lender, known)
        self.task, self.source = (np.concatenate([2 * at, 2 * at + 1]) for at in (box, source))
        self.from_below = known[self.source // 2] <= levels[self.task // 2]

    def borrow(self, news: Mask, *, climbing: bool) -> None:
        """Try the lender's extremes that are `news`, which has the shape of what it has `held`."""
        hunt, lender = self.hunt, self.lender
        rank, pair = np.nonzero(news[:, self.source])
        if not pair.size:
            return
        task, source = self.task[pair], self.source[pair]
        lent = np.concatenate([lender.points[None], lender.rival_points])[rank, source]
        scaled = np.where(hunt.free[task // 2], lent, 0.5)
        placed = hunt.cubes.units(task // 2, lender.cubes.parameters(source // 2, lent))
        # What lay on a face follows that face, and the rest stays where it was.
        units = np.where((lent == 0) | (lent == 1), scaled, placed)
        signed = hunt.offer(task, units)
        if not hunt.space.flat:
            # The edge of a vector's cut is no face of its box.
            other = hunt.offer(task, scaled)
            units = np.where((other > signed)[:, None], scaled, units)
            signed = np.maximum(other, signed)
        if climbing:
            worth = self._promising(task, units, signed, rank)
            hunt.climb(task[worth], units[worth], signed[worth], ROUGH)

    def _promising(self, task: Indices, units: Array, signed: Array, rank: Indices) -> Mask:
        """Return which lent points may lead to an extreme that is new and nearly the best."""
        hunt = self.hunt
        behind = hunt.behind(task, signed)
        # One that is just as good is a mirror image, and stays so at every level.
        close = (behind > 1e-7) & ((behind < _WITHIN_REACH) | (rank == 0))
        near = np.abs(units - hunt.rival_points[:, task]).max(axis=2) < APART
        known = (near & (hunt.rivals[:, task] > signed - SHORT * hunt.span(task))).any(axis=0)
        return np.asarray(close & ~known & (np.abs(units - hunt.points[task]).max(axis=1) > APART))

    def repeated(self) -> Mask:
        """Return the pairs whose task has a wider box's best. To confirm that one confirms both."""
        same = self.lender.behind(self.source, self.hunt.best[self.task]) < 1e-7
        return np.asarray(same & self.from_below)

    def inherit_doubt(self, pairs: Mask) -> None:
        """Leave the tasks of some pairs no surer than their sources."""
        np.maximum.at(self.hunt.doubt, self.task[pairs], self.lender.doubt[self.source[pairs]])

    def keep_terraces(self) -> None:
        """Keep a step as high as at the level below: just where a cut leaves it is unknown."""
        hunt, lender = self.hunt, self.lender
        stepped = self.from_below & hunt.terraced[self.task] & lender.terraced[self.source]
        np.maximum.at(hunt.best, self.task[stepped], lender.best[self.source[stepped]])


def held(hunt: Hunt) -> Array:
    """Return the values that a hunt can lend: a row for the best, and one for each rival."""
    return np.vstack([hunt.best, hunt.rivals])


def _neighbours(hunt: Hunt, levels: Array, lender: Hunt, known: Array) -> tuple[Indices, Indices]:
    """Pair each box with the most alike at the next known level on either side."""
    ends, others = (np.clip(each.extent, -FAR, FAR) for each in (hunt, lender))
    unit = np.maximum(np.ptp(others, axis=(1, 2)), 1e-300)[:, None, None]
    pairs = []
    for box, level in enumerate(levels):
        below = known[known < level if hunt is lender else known <= level]
        for near in (below.max(initial=-1), known[known > level].min(initial=2)):
            if (alike := np.flatnonzero(known == near)).size:
                distance = (np.abs(others[..., alike] - ends[..., [box]]) / unit).sum(axis=(0, 1))
                pairs.append((box, alike[distance.argmin()]))
    table = np.array(pairs, dtype=np.intp).reshape(-1, 2)
    return table[:, 0], table[:, 1]
