"""The searched route: ranges from values of the function, with levels learning from each other."""

import numpy as np

from possibly.extension import finishing, jumps, moves
from possibly.extension.evaluators import Evaluator
from possibly.extension.hunt import ROUGH, Hunt
from possibly.extension.lending import Loans, held
from possibly.extension.ranges import Ranges
from possibly.extension.space import Space
from possibly.extension.survey import Survey
from possibly.extension.trials import Trials
from possibly.numerics.arrays import Array
from possibly.numerics.progress import progress

_CELLS, _ROUNDS = 2**19, 2


class Search:
    """Finds ranges by search. A `cheap` function is explored further and resolved more finely.

    The first batch of cuts is the survey, which all later ones start from.
    """

    def __init__(self, evaluator: Evaluator, space: Space, *, cheap: bool, limited: bool) -> None:
        self.evaluator, self._space, self._cheap, self.spent = evaluator, space, cheap, limited
        self.precision, self._tolerance = (
            (1e-7, 1e-15) if cheap else (3e-7, 1e-8 if space.flat else 1e-11)
        )
        noise = max(each.noise for each in space.inputs)
        # The edges of a simulated contour are rough, far beyond the noise in finding them.
        self._tolerance = max(self._tolerance, 100 * noise if noise > 1e-9 else noise)
        self.precision = max(self.precision, self._tolerance)
        self.floor = 1e-300 if cheap else 1e-12
        self._survey: Survey | None = None
        self._light: bool | None = None

    @property
    def grain(self) -> float:
        """How far rounding or noise in the function moves an end."""
        return self._survey.hunt.grain if self._survey else 0.0

    @property
    def notes(self) -> list[str]:
        """What the search has left in doubt."""
        if not (survey := self._survey):
            return ["within the budget, each range had only a light search"] * self.spent
        hunt, notes = survey.hunt, []
        if hunt.doubt.any():
            share = hunt.doubt.max() / hunt.span(hunt.tasks).max()
            cause = "has too many jumps" if survey.sawtooth else "is too rugged"
            notes.append(
                f"the function {cause} for every end to be confirmed: some were widened by up "
                f"to {share:.1g} of the whole range, and may still fall short"
            )
        elif not (survey.tame or survey.exhausted):
            notes.append(
                "the function has many extremes or sharp features: independent searches agree on "
                "every end, but may all have missed a narrow one"
            )
        notes += ["the budget ran out, so the bounds may be too narrow"] * survey.exhausted
        spent = "within the budget, other levels take the cut of the surveyed one below"
        return notes + [spent] * self.spent

    def calibrate(self, boxes: Array) -> None:
        """Tell from some typical boxes whether a light search will do for those without levels."""
        if self._light is None and boxes.size and not self.spent:
            self._light = True
            with np.errstate(all="ignore"):
                hunt = Hunt(self.evaluator, self._space, boxes, lambda amount: None)
                self._alone(hunt)
                before = hunt.best.copy()
                if 0 < hunt.width <= moves.MOST_SCANNED:
                    Trials(hunt).settle(_ROUNDS)
                self._light = not (hunt.behind(hunt.tasks, before) > ROUGH).any()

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
                if levels is None:
                    self._alone(hunt)
                elif self._survey:
                    self._between(hunt, levels[part], self._survey)
                else:
                    self._survey = Survey(hunt, levels[part], self._tolerance, cheap=self._cheap)
                    self._survey.conduct(limited=self.spent)
                found.append(finishing.ranges(hunt, self._tolerance).owned_by(part))
                hunt.advance = lambda amount: None  # The survey outlives its progress bar.
        return Ranges.joined(found)

    def _alone(self, hunt: Hunt) -> None:
        """Search boxes that are no cuts, and so have no neighbours to learn from."""
        every = np.arange(hunt.size)
        moves.follow_slopes(hunt, every)
        moves.scatter(hunt, every, 2 + int(hunt.free.any(axis=0).sum()), alike=True)
        thorough = self._light is False
        if thorough and hunt.width:
            Trials(hunt).settle(_ROUNDS)
        finishing.polish(hunt, self._tolerance)
        # Where a light search has proved enough, a terrace is truly level.
        hunt.terraced &= thorough
        if not self.spent:
            finishing.crawl(hunt)

    def _between(self, hunt: Hunt, levels: Array, survey: Survey) -> None:
        """Search cuts from the surveyed ones on either side."""
        self.evaluator.check_unchanged()
        hunt.grain = self.grain
        if hunt.free.any(axis=0).sum() <= moves.MOST_CORNERED:
            moves.scatter(hunt, np.arange(hunt.size), 1, alike=True)
        loans = Loans(hunt, levels, survey.hunt, survey.levels)
        loans.borrow(held(survey.hunt) > -np.inf, climbing=True)
        if not survey.tame:
            for summits in survey.hunt.summits:
                hunt.adopt(*summits)
            Trials(hunt).settle(_ROUNDS)
        jumps.follow(loans, survey.brinks)
        finishing.polish(hunt, self._tolerance)
        finishing.crawl(hunt)
        loans.inherit_doubt(np.ones(loans.task.size, dtype=bool))
        if not self._space.flat:
            loans.keep_terraces()
