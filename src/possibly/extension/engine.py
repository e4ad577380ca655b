"""From an expression to its contour, by the best route that applies."""

import copy
import operator
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property

import numpy as np

from possibly.extension.cuts import Image
from possibly.extension.dependence import Dependence, step_heights
from possibly.extension.enumeration import enumerated
from possibly.extension.evaluators import ExhaustedError
from possibly.extension.formulas import Call, Joined, Root
from possibly.extension.model import Model
from possibly.extension.planning import plan
from possibly.extension.problem import Problem
from possibly.extension.propagated import Propagated, stacked, staircase
from possibly.extension.sampling import Sampler
from possibly.extension.tracing import Recorded
from possibly.measure.accuracy import Accuracy
from possibly.measure.contour import Contour, LineContour
from possibly.numerics.randomness import Streams

# Up to this many heights, a contour of stepped inputs is solved at every one.
_MOST_STEPS = {False: 1000, True: 150}
_MOST_DIRECT_STEPS = 10_000
_TOO_SMALL = "The budget is too small for a search. Allow at least 50 calls, and 10 more an input."


class Result(Joined):
    """One output of an expression. Nothing is worked out until it is needed."""

    output: Hashable = None

    @cached_property
    def model(self) -> Model:
        return Model(plan(self))

    @cached_property
    def problem(self) -> Problem:
        return self.model.problem(self.output)

    @cached_property
    def sampler(self) -> Sampler | None:
        """What draws the output, if some of its inputs stay laws."""
        model, options = self.model, self.model.plan.options
        ordered = options.order is not None and bool(model.used(self.output))
        if not (ordered or any(map(model.draws, model.used(self.output)))):
            return None
        return Sampler(model, self.output, options.streams or Streams.of(None))

    @property
    def costly(self) -> bool:
        return self.model.programs is None or self.sampler is not None

    @cached_property
    def contour(self) -> Contour:
        model = self.model
        if None not in model.keys and self.output is None:
            raise TypeError("The function returns a dict. Use extend() to get each of its outputs.")
        contour = self.sampler.contour() if self.sampler else enumerated(model, self.output)
        contour = contour or self._solved()
        roots = model.used(self.output)
        contour.origins = frozenset().union(*(root.origins for root in roots))
        contour.name = self.name
        return contour

    def finished(self) -> "Result":
        """Work the contour out, and keep the function as it is now for any later expression."""
        _, model = self.contour, self.model
        roots = model.used(self.output)
        if model.programs is not None and roots:
            program, kept = model.programs[self.output], set(roots)
            columns = zip(model.plan.roots, model.plan.names, model.space, strict=True)
            names, inputs = zip(
                *((name, spot[:2]) for root, name, spot in columns if root in kept), strict=True
            )
            self.call = Call(Recorded(program, inputs), tuple(roots), names=names)
            self.dependence, self.options = model.plan.dependence, model.plan.options
        return self

    def check_unchanged(self) -> None:
        if "model" in vars(self) and self.model.programs is None:
            self.model.box.check_unchanged()

    def _solved(self) -> LineContour:
        model, problem = self.model, self.problem
        roots = model.used(self.output)
        accuracy = model.accuracy(roots, problem.rule, *model.route(problem.searched))
        if not problem.searched:
            problem.check_core()
        elif problem.solver.spent and (model.plan.options.budget or 0) < 50 + 10 * model.space.size:
            raise ValueError(_TOO_SMALL)
        contour = contour_of_image(problem, problem, roots, accuracy, problem.integer)
        if model.programs is None:
            # A black box is surveyed now, while its workers and files are as the user left them.
            _ = contour.accuracy
        if problem.searched and not np.isfinite(contour.cut(1.0).hull).any():
            try:
                problem.check_core()
            except ExhaustedError:
                raise ValueError(_TOO_SMALL) from None
        return contour

    def outputs(self) -> dict[Hashable, "Result"]:
        """Return a result for each key of a function that returns a dict; they share their work."""
        results = {}
        for key in self.model.keys:
            part = Result(
                Call(operator.itemgetter(key), (self.call,)), self.dependence, self.options
            )
            part.model, part.output, part.group, part.name = self.model, key, self.key, str(key)
            results[key] = part
        return results

    def joined_by(self, dependence: Dependence) -> "Result":
        """Return the same expression under another rule."""
        options = self.options if dependence == "independent" else replace(self.options, order=None)
        self.check_unchanged()
        result = Result(self.call, dependence, options)
        result.name = self.name
        return result


def contour_of_image(
    image: Image, problem: Problem, roots: list[Root], accuracy: Accuracy, integer: bool
) -> LineContour:
    """Return the contour whose cuts an image gives: whole if its inputs have few steps."""
    if image is problem and problem.swarm and (found := problem.swarm.cuts()):
        return stacked(*found, accuracy)
    steps = [step_heights(root.contour) for root in roots]
    known = [heights for heights in steps if heights is not None]
    heights = np.unique(problem.rule.alphas(np.concatenate([np.ones(1), *known])))
    heights = heights[heights > 0]
    if len(known) == len(steps):
        quick = image.direct(np.ones(1)) is not None
        if heights.size <= (_MOST_DIRECT_STEPS if quick else _MOST_STEPS[image.searched]):
            return staircase(image, accuracy, heights, integer)
    return Propagated(image, accuracy, heights, integer)


def relabelled(contour: Contour, name: str | None) -> Contour:
    """Return the same quantity's contour under another name."""
    twin = copy.copy(contour)
    twin.origins, twin.name = contour.origins, name
    return twin
