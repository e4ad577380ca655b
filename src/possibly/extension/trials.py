"""The search of a function that is not tame: independent trials, until they confirm each end.

A trial climbs from the best of some random points. Once h trials have reached an end, a better
extreme that is as easy to find has been missed with probability 2⁻ʰ. The more rivals an end has,
the likelier it is that there is such an extreme, and the higher h is set.
"""

import numpy as np

from possibly.extension import moves
from possibly.extension.hunt import ROUGH, Hunt, signs
from possibly.extension.lending import Loans
from possibly.numerics.arrays import Array, Indices, Mask
from possibly.numerics.climbing import Summits

# The hits needed for an end and for each of its rivals, alone and together with the next levels.
_HITS_ALONE, _HITS_POOLED = 2, 4
# An end with fewer hits than this stays in doubt.
_FEWEST_HITS = 3
# Shares of the range: how near an end a trial must come, and how much less on a ridge.
_HIT, _SLACK = 1e-3, 4e-3
# Some points are spread to the faces, edges and corners, where a cut first meets a feature.
_SPREADS = (1.1, 1.2, 1.3, 2.0, 5.0)
_STOPS = 17


class Trials:
    """Counts where trials end. Boxes pool their counts if there are `loans` between them.

    Otherwise each box gets the same random points, so that none depends on which others there are.
    """

    def __init__(self, hunt: Hunt, loans: Loans | None = None) -> None:
        self._hunt, self._loans, self.rounds = hunt, loans, 0
        self._task, self._ends = np.empty(0, dtype=np.intp), np.empty(0)

    def _hits(self) -> Indices:
        reached = self._hunt.behind(self._task, self._ends) <= _HIT
        hits = np.bincount(self._task[reached], minlength=self._hunt.tasks.size)
        if self._loans:
            np.add.at(hits, self._loans.task, hits[self._loans.source])
        return hits

    def _open(self) -> Mask:
        """Return which ends trials can tell something about."""
        live = (self._hunt.best < np.inf) & np.repeat(self._hunt.free.any(axis=1), 2)
        if self._loans:
            live[self._loans.task[self._loans.repeated()]] = False
        return live

    def unsettled(self) -> Indices:
        """Return the tasks that need more trials."""
        rivals = (self._hunt.rivals > -np.inf).sum(axis=0)
        if self._loans:
            np.maximum.at(rivals, self._loans.task, rivals[self._loans.source])
        needed = (_HITS_POOLED if self._loans else _HITS_ALONE) * (1 + rivals)
        return np.flatnonzero((self._hits() < needed) & self._open())

    def run(self, task: Indices) -> tuple[Indices, Summits]:
        """Run a round of trials, more thorough than the last. Return each one's task and summit."""
        hunt = self._hunt
        task, units, signed = self._starts(task)
        if self.rounds > 2 and self.rounds % 2:
            units, signed = moves.scan(hunt, task, units, signed, _STOPS)
        summits = hunt.climb(task, units, signed, ROUGH / 10)
        ends, self._task = self._carried_on(task, summits), np.append(self._task, task)
        self._ends, self.rounds = np.append(self._ends, ends), self.rounds + 1
        return task, summits

    def settle(self, rounds: int) -> None:
        """Run up to some rounds, for the ends that need them."""
        while self.rounds < rounds and (task := self.unsettled()).size:
            self.run(task)

    def _starts(self, task: Indices) -> tuple[Indices, Array, Array]:
        """Return the best of each of several groups of random points, for each task."""
        hunt, (boxes, place) = self._hunt, np.unique(task // 2, return_inverse=True)
        groups, size = 2 + self.rounds, (1 + min(hunt.width, 6)) * (4 + self.rounds)
        shape = (boxes.size if self._loans else 1, groups * size, hunt.space.width)
        random = np.random.default_rng(self.rounds).uniform(-0.5, 0.5, shape)
        random *= np.resize(_SPREADS, groups * size)[:, None]
        units = hunt.starts(boxes, np.clip(0.5 + random, 0, 1))
        values = hunt.offer_each(2 * boxes + 1, units)[place].reshape(task.size, groups, size)
        values *= signs(task)[:, None, None]
        picks = values.argmax(axis=2) + size * np.arange(groups)
        starts = units[place[:, None], picks].reshape(-1, hunt.space.width)
        return np.repeat(task, groups), starts, values.max(axis=2).ravel()

    def _carried_on(self, task: Indices, summits: Summits) -> Array:
        """Return where climbs end, once those stuck on a ridge or a terrace have gone on."""
        hunt, ends = self._hunt, summits.values.copy()
        # Towards a smooth summit the slope dies away, however steep it was.
        ridged = hunt.steep(task, summits.slopes) & (summits.slopes > 0.05 * summits.steepest)
        stuck = (ridged | (summits.steepest == 0)) & (hunt.behind(task, ends) > _HIT)
        stuck &= hunt.best[task] < np.inf
        task, span = task[stuck], hunt.span(task[stuck])
        goal = hunt.best[task] - (_HIT + _SLACK) * span
        evolved = hunt.evolve(task, summits.points[stuck], 0.05, ROUGH / 10, goal)
        ends[stuck] = np.maximum(ends[stuck], evolved) + _SLACK * span
        return ends

    def widen(self) -> None:
        """Doubt each end that few trials reached, by its lead over the next few summits.

        The gaps between the highest values found are what tells how far the very highest lies
        beyond them.
        """
        hunt = self._hunt
        for task in np.flatnonzero((self._hits() < _FEWEST_HITS) & self._open()).tolist():
            others = np.append(self._ends[self._task == task], hunt.rivals[:, task])
            leads = np.sort(hunt.best[task] - others[np.isfinite(others)])
            hunt.doubt[task] = leads[:_FEWEST_HITS].max(initial=hunt.doubt[task])
        if self._loans:
            repeated = self._loans.repeated()
            for _ in range(hunt.size):
                self._loans.inherit_doubt(repeated)
