"""Independent inputs whose laws are known: draw those, and cut the others at random levels."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from possibly.extension.branching import Effort
from possibly.extension.evaluators import ExhaustedError
from possibly.extension.focal import from_intervals
from possibly.extension.formulas import Root
from possibly.extension.inputs import Drawn, Idle, Input
from possibly.extension.model import Model
from possibly.extension.problem import Problem, core_error
from possibly.extension.search import Search
from possibly.extension.space import Space
from possibly.measure.accuracy import Guarantee, Method
from possibly.measure.contour import LineContour
from possibly.numerics.arrays import Array
from possibly.numerics.progress import progress
from possibly.numerics.randomness import Streams
from possibly.transforms.sampled import from_draws

_CELLS, _PILOT = 2**21, 24
_MOST_CELLS = 10**8
# Thousands of ranges average their gaps out, so each gets little work.
_EFFORT = Effort(tolerance=4e-3, boxes=24)
# A drawn level is rounded down to one of these, so that each cut is found once.
_LEVELS = np.union1d(np.linspace(0, 1, 2001), np.geomspace(1e-9, 0.05, 1000))


class Sampler:
    """Draws one output. Each input has its own stream, so fixing one leaves the others alone."""

    def __init__(self, model: Model, key: Hashable, streams: Streams) -> None:
        self._model, self._key, self._streams = model, key, streams
        self._roots = model.used(key)
        self._mixed = not all(map(model.draws, self._roots))
        self.problem: Problem = model.problem(key, _EFFORT)
        self.size = model.plan.options.draws or self._default_size()

    def _default_size(self) -> int:
        options, traced = self._model.plan.options, self._model.programs is not None
        tail = options.order is not None
        if self._mixed:
            size = 4000 if self.problem.searched else 200_000 if tail else 50_000
        elif traced or self._model.plan.batched:
            size = 1_000_000 if tail else 200_000
        else:
            size = 500_000 if tail else 20_000
        if (budget := self._model.budget) is not None and not traced:
            # One call checks the core.
            size = min(size, (budget - 1) // (25 * self._model.space.size) ** self._mixed)
        return max(1, min(size, _MOST_CELLS // self._model.space.size))

    def contour(self, fixed: int | None = None) -> LineContour:
        """Return the output's contour, with one input held at its peak if that is asked."""
        model, evaluator = self._model, self._model.evaluator(self._key)
        if fixed is None and np.isnan(evaluator.values(model.space.peak[None])[0]):
            raise core_error(model.explain(model.space, model.space.peak))
        try:
            ends, failures, example = self._intervals(fixed)
        except ExhaustedError:
            raise ValueError(
                "The budget does not cover the draws. Raise budget or lower draws."
            ) from None
        method, route = Method.SIMULATED, "draws of the inputs, ranked by"
        if self._mixed:
            searched, ranges = model.route(self.problem.searched)
            method = searched if self.problem.searched else method
            route = f"draws of the laws and of the other inputs' cuts, {ranges}, and ranks"
        rule = replace(self.problem.rule, count=max(1, self.problem.rule.count))
        accuracy = replace(
            model.accuracy(self._roots, rule, method, route), seed=self._streams.seed
        )
        if self._mixed and isinstance(search := self.problem.solver, Search):
            accuracy = replace(accuracy, notes=(*accuracy.notes, *search.notes))
        if failures:
            note = f"{failures:,} of the draws count as the whole line: {example}"
            accuracy = replace(accuracy, notes=(*accuracy.notes, note))
        order = model.plan.options.order
        if self._mixed or not np.isfinite(ends).all():
            tests = sum(map(self._rests_on_data, self._roots))
            terms = tests and tests + any(not self._rests_on_data(root) for root in self._roots)
            return from_intervals(ends, order, terms, accuracy)
        accuracy = replace(accuracy, route="ranks, among draws of the inputs' laws,")
        support = self._support(ends)
        contour = from_draws(
            ends[0], order=order, streams=self._streams, support=support, accuracy=accuracy
        )
        assert isinstance(contour, LineContour)
        return contour

    def _rests_on_data(self, root: Root) -> bool:
        kinds = (Guarantee.CONFIDENCE, Guarantee.PREDICTION)
        return not self._model.draws(root) and root.contour.accuracy.guarantee in kinds

    def _support(self, draws: Array) -> tuple[float, float]:
        space = self._model.space
        extent = space.extent(space.hulls(np.zeros(1)))
        low, high = self._model.evaluator(self._key).limits(extent)[:, 0]
        return min(low, draws.min()), max(high, draws.max())

    def _intervals(self, fixed: int | None) -> tuple[Array, int, str]:
        """Return each draw's interval, the number of failures, and one of them in words."""
        space = self.problem.space if self._mixed else self._model.space
        ends, failures, example = np.empty((2, self.size)), 0, ""
        rows = max(1, _CELLS // max(space.size, space.width))
        with progress("Drawing", self.size) as advance:
            for block, start in enumerate(range(0, self.size, rows)):
                count = min(rows, self.size - start)
                boxes = [
                    self._boxes(each, index, block, count, index == fixed)
                    for index, each in enumerate(space.inputs)
                ]
                ends[:, start : start + count], points = self._ranges(space, boxes)
                failures += len(points)
                if len(points) and not example:
                    example = self._model.explain(space, points[0])
                advance(count)
        return ends, failures, example

    def _boxes(self, each: Input, index: int, block: int, count: int, fixed: bool) -> Array:
        """Return an input's boxes; for a law, with one row that is both ends."""
        generator = self._streams.generator(9, index, block)
        if fixed or isinstance(each, Idle) or not (self._mixed or isinstance(each, Drawn)):
            return np.repeat(each.fixed(each.hulls(np.ones(1))), count, axis=2)
        if isinstance(each, Drawn):
            return np.broadcast_to(each.sample(count, generator).T[:, None], (each.size, 2, count))
        chosen = np.searchsorted(_LEVELS, generator.random(count), side="right") - 1
        distinct, place = np.unique(chosen, return_inverse=True)
        return each.hulls(_LEVELS[distinct])[..., place]

    def _ranges(self, space: Space, boxes: list[Array]) -> tuple[Array, Array]:
        """Return the intervals, and the points at which the function failed."""
        if self._mixed:
            if isinstance(self.problem.solver, Search):
                self.problem.solver.calibrate(np.concatenate(boxes)[..., :_PILOT])
            found = self.problem.solver.ranges(np.concatenate(boxes)).hulls(boxes[0].shape[2])
            points = np.concatenate(boxes)[:, 0] if len(found.points) == 0 else found.points[:, 0]
            return found.outer, space.place(np.nan_to_num(points[:, found.undefined].T))
        points = np.concatenate([box[:, 0] for box in boxes]).T
        # Draws of numbers are points as they stand, and a copy would cost as much as drawing them.
        points = points if space.flat else space.place(points)
        values = self._model.evaluator(self._key).values(points)
        failed = np.isnan(values)
        if not failed.any():
            return values, points[:0]
        return np.where(failed, [[-np.inf], [np.inf]], values), points[failed]
