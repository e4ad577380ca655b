"""The possibility of an event that is given by a predicate.

Its comparisons become one margin, which is positive where the event happens. The event's
possibility is that of a positive margin, and so errs upward as every propagation does.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from possibly.extension import untraced
from possibly.extension.branching import Effort
from possibly.extension.dependence import Rule
from possibly.extension.engine import contour_of_image
from possibly.extension.enumeration import combinations
from possibly.extension.forks import Forking
from possibly.extension.formulas import Given
from possibly.extension.model import input_of
from possibly.extension.problem import Problem, traced_solver
from possibly.extension.program import Program
from possibly.extension.space import Space
from possibly.extension.symbols import Symbol, UntraceableError, truth
from possibly.extension.tracing import record, symbols
from possibly.measure.contour import LineContour, VectorContour
from possibly.measure.events import above, below, between
from possibly.measure.sets import RealSet

_MOST_LISTED = 200_000
# How far the corner of a minimum is rounded off for a search, as a share of the margins' spread.
_ROUNDING = 2e-4


def possibility(contour: LineContour | VectorContour, holds: Callable[[Any], Any]) -> float:
    """Return the supremum of a contour over the points where a predicate holds."""
    space = Space([input_of(contour)])
    if listed := combinations(space, _MOST_LISTED):
        points, heights, floor = listed
        order = np.argsort(-heights, kind="stable")
        (values,) = space.arguments(points[order])
        found = (float(heights[at]) for at, x in zip(order, values, strict=True) if holds(x))
        return next(found, floor if floor > 1e-300 else 0.0)
    (peak,) = space.arguments(space.peak[None].copy())
    with np.errstate(all="ignore"):
        at_peak = holds(peak[0])
    if not isinstance(at_peak, bool | np.bool_):
        raise TypeError(
            f"A predicate must return True or False for one point, got {at_peak!r:.80}. Compare "
            "with a limit, and join several comparisons with & or |."
        )
    if at_peak and contour.values(peak)[0] >= 1 - 1e-9:
        return 1.0
    tape = Forking()
    try:
        condition = _condition(tape, holds, space)
    except UntraceableError as obstacle:
        return untraced.possibility(contour, space, holds, str(obstacle))
    return _Margins(contour, space, tape).possibility(condition, wanted=True)


def _condition(tape: Forking, holds: Callable[[Any], Any], space: Space) -> int:
    """Return the node that is 1 where a predicate holds, and 0 elsewhere."""

    def run() -> int:
        return tape.assuming(truth(record(tape, holds, symbols(tape, space))[None]).node)

    def either_way(branch: int, then: int, otherwise: int) -> int:
        opposite = tape.apply("not", branch)
        if tape.value(then) == 1:
            return tape.apply("either", branch, otherwise)
        if tape.value(otherwise) == 1:
            return tape.apply("either", opposite, then)
        ways = tape.apply("both", branch, then), tape.apply("both", opposite, otherwise)
        return tape.apply("either", *ways)

    return tape.follow(run, either_way)


class _Margins:
    def __init__(self, contour: LineContour | VectorContour, space: Space, tape: Forking) -> None:
        self._contour, self._space, self._tape = contour, space, tape
        self._typical = untraced.scattered(space, np.full(32, 0.1), np.random.default_rng(0))

    def possibility(self, node: int, wanted: bool) -> float:
        """Return the possibility that a condition has the wanted value."""
        op, args, number = self._tape.steps[node]
        if op == "constant":
            return float(bool(number) == wanted)
        if op == "not":
            return self.possibility(args[0], not wanted)
        if op == ("either" if wanted else "both"):
            return max(self.possibility(arg, wanted) for arg in args)
        inner = self._tape.steps[args[0]]
        if op == "positive" and inner.op == "absolute" and not wanted:
            return self._supremum(self._problem(inner.args[0]), between(0, 0))
        margin, strict = self._margin(node, wanted, 0.0)
        problem = self._problem(margin.node)
        if problem[0].searched:
            problem = self._problem(self._margin(node, wanted, _ROUNDING)[0].node)
        return self._supremum(problem, above(0) if strict else ~below(0))

    def _margin(self, node: int, wanted: bool, rounding: float) -> tuple[Any, bool]:
        """Return the margin, and whether it must be above zero rather than at least zero."""
        op, args, _ = self._tape.steps[node]
        if op == "not":
            return self._margin(args[0], not wanted, rounding)
        if op in ("positive", "nonnegative"):
            values = Program(self._tape, args[0]).values(self._typical)[0]
            spread = np.ptp(values[np.isfinite(values)]) if np.isfinite(values).any() else 0.0
            # Margins in different units are brought to one size, by a factor that does not round.
            factor = 2.0 ** -int(np.frexp(spread)[1]) * (1 if wanted else -1)
            return Symbol(self._tape, args[0]) * factor, (op == "positive") == wanted
        (a, a_strict), (b, b_strict) = (self._margin(arg, wanted, rounding) for arg in args)
        if op == ("either" if wanted else "both"):
            return np.maximum(a, b), a_strict and b_strict
        # A search stalls in a corner. This smooth form is never below the minimum.
        smooth = (a + b + rounding - np.hypot(a - b, rounding)) / 2
        return smooth if rounding else np.minimum(a, b), a_strict and b_strict

    def _problem(self, node: int) -> tuple[Problem, LineContour | VectorContour]:
        program, contour, space = Program(self._tape, node), self._contour, self._space
        alone = program.columns.size == 1
        if isinstance(contour, VectorContour) and (
            coordinate := alone and contour.coordinate(int(program.columns[0]))
        ):
            program = program.substituted(lambda graph, _: graph.input(0))
            contour, space = coordinate, Space([input_of(coordinate)])
        return Problem(*traced_solver(program, space, Effort()), Rule()), contour

    @staticmethod
    def _supremum(setting: tuple[Problem, LineContour | VectorContour], event: RealSet) -> float:
        problem, source = setting
        margin = contour_of_image(
            problem, problem, [Given(source)], source.accuracy, problem.integer
        )
        return margin.supremum(margin.restrict(event))
