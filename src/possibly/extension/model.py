"""A plan made ready to run: traced if it can be, and otherwise called as a black box."""

import numbers
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from possibly.extension.branching import Effort
from possibly.extension.dependence import ASSUMPTIONS, Rule, is_vacuous
from possibly.extension.evaluators import BlackBox, Called, Caller, Evaluator, Traced
from possibly.extension.formulas import Random, Root
from possibly.extension.inputs import Drawn, Input, Labels, Line, as_points
from possibly.extension.planning import Plan
from possibly.extension.problem import Problem, arguments_at, core_error, traced_solver, uses
from possibly.extension.program import Program
from possibly.extension.search import Search
from possibly.extension.space import Space
from possibly.extension.symbols import UntraceableError
from possibly.extension.tracing import by_output, single, trace
from possibly.extension.vectors import Ball, Region
from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.contour import Contour, FiniteContour, LineContour, VectorContour
from possibly.numerics.arrays import Array
from possibly.numerics.checkpoints import Checkpoint
from possibly.numerics.fingerprints import fingerprint
from possibly.numerics.workers import Runner
from possibly.shapes.elliptical import Elliptical

_MOST_NAMED = 12
_LAW = Accuracy(Guarantee.DISTRIBUTION, Method.EXACT, "a stated law")


def input_of(contour: Contour) -> Input:
    """Return a contour as the solvers see it."""
    if isinstance(contour, FiniteContour):
        return Labels(contour)
    if isinstance(contour, LineContour):
        return Line(contour)
    assert isinstance(contour, VectorContour)
    return Ball(contour) if isinstance(contour, Elliptical) else Region(contour)


class Model:
    """All the outputs of one plan. `programs` is None for a black box, and `obstacle` says why."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        inputs = [
            Drawn(root.law) if self.draws(root) else input_of(root.contour)  # type: ignore[attr-defined]
            for root in plan.roots
        ]
        self.plain = self.space = Space(inputs)
        self.programs: dict[Hashable, Program] | None = None
        self.obstacle, self._calls_in_tracing = "", 0
        for space in self._spaces_to_trace():
            self._calls_in_tracing += 1
            try:
                self.programs, self.space = self._traced(space), space
                break
            except UntraceableError as obstacle:
                self.obstacle = str(obstacle)

    @property
    def budget(self) -> int | None:
        """The calls left for a black box, after the attempt to trace it and one at the peak."""
        stated = self.plan.options.budget
        return stated and max(0, stated - self._calls_in_tracing - 1)

    def draws(self, root: Root) -> bool:
        """Return whether an input stays a law."""
        return isinstance(root, Random) and self.plan.dependence == "independent"

    def _spaces_to_trace(self) -> list[Space]:
        """Numbers as labels are tried as symbols, and then one by one, as an index needs."""
        inputs = [
            as_points(root.contour) if isinstance(each, Labels) and root.contour.numeric else each  # type: ignore[arg-type, attr-defined]
            for each, root in zip(self.plain.inputs, self.plan.roots, strict=True)
        ]
        return [Space(inputs)] * (inputs != self.plain.inputs) + [self.plain]

    def _traced(self, space: Space) -> dict[Hashable, Program]:
        programs = trace(self.plan.formula, space)
        if all(isinstance(function, np.ufunc) for function, _, _ in self.plan.formula.calls):
            return programs
        # A function may treat symbols in its own way, or may not be a function of its inputs alone.
        points = _trials(space)
        self._calls_in_tracing += len(points)
        outcomes = Caller(self.plan.formula, None, space).outcomes(points)
        for key, program in programs.items():
            ends = program.enclose(np.stack([points.T, points.T], axis=1)).ends[0]
            for outcome, (low, high) in zip(outcomes, ends.T.tolist(), strict=True):
                value = single(by_output(outcome).get(key))
                if isinstance(value, numbers.Real) and np.isfinite(actual := float(value)):
                    slack = 1e-9 * abs(actual) + 1e3 * (high - low) + 1e-300
                    if not low - slack <= actual <= high + slack:
                        raise UntraceableError("it gives other values on numbers than on symbols")
        return programs

    @cached_property
    def caller(self) -> Caller:
        formula = self.plan.formula
        vectors = any(each.vector or isinstance(each, Labels) for each in self.plain.inputs)
        # Operators are written for one vector, or for arrays of numbers.
        operators = any(isinstance(function, np.ufunc) for function, _, _ in formula.calls)
        batched = self.plan.batched and not (vectors and operators)
        return Caller(formula, formula.on_batch if batched else None, self.plain)

    @cached_property
    def at_peak(self) -> dict[Hashable, Any]:
        """The outputs where every input is most plausible."""
        (outcome,) = self.caller.outcomes(self.plain.peak[None])
        if isinstance(outcome, Exception):
            raise core_error(self.explain(self.plain, self.plain.peak)) from outcome
        return dict(by_output(outcome))

    @property
    def keys(self) -> list[Hashable]:
        """The names of the outputs; a function's only output has the name None."""
        return list(self.at_peak if self.programs is None else self.programs)

    @cached_property
    def box(self) -> BlackBox:
        options = self.plan.options
        checkpoint = None
        if options.checkpoint is not None:
            job = [(fingerprint(function), args) for function, args, _ in self.plan.formula.calls]
            checkpoint = Checkpoint(options.checkpoint, f"extend {job} {self.at_peak}")
        runner = Runner(options.workers or 1, checkpoint)
        table = partial(self.caller.table, list(self.at_peak))
        return BlackBox(table, runner, self.budget, self.caller.batched is not None)

    def evaluator(self, key: Hashable) -> Evaluator:
        """Return one output as numbers, at points of `space`."""
        if self.programs is not None:
            return Traced(self.programs[key])
        value = single(self.at_peak[key])
        if not isinstance(value, numbers.Number | np.bool_):
            raise TypeError(
                f"The function must return one real number, or a dict of them, got {value!r:.80}. "
                "For several outputs, return a dict."
            )
        return Called(self.box, self.keys.index(key), self.space)

    def used(self, key: Hashable) -> list[Root]:
        """Return the roots that an output depends on; for a black box, all of them."""
        if self.programs is None:
            return self.plan.roots
        reads = uses(self.programs[key], self.space)
        return [root for root, read in zip(self.plan.roots, reads, strict=True) if read]

    def rule(self, key: Hashable) -> Rule:
        risky = [
            root for root in self.used(key) if self.draws(root) or not is_vacuous(root.contour)
        ]
        return Rule(self.plan.dependence, len(risky))

    def problem(self, key: Hashable, effort: Effort | None = None) -> Problem:
        """Set one output up for the certified route or the search."""
        options, default = self.plan.options, effort or Effort()
        if self.programs is None:
            limited = options.budget is not None
            search = Search(self.evaluator(key), self.space, cheap=False, limited=limited)
            return Problem(self.space, search, self.rule(key), partial(self.explain, self.space))
        effort = effort or Effort(
            options.tolerance or default.tolerance, options.budget or default.boxes
        )
        space, solver = traced_solver(self.programs[key], self.space, effort)
        return Problem(space, solver, self.rule(key), partial(self.explain, space))

    def explain(self, space: Space, point: Array) -> str:
        """Say what the function does at a point where it fails."""
        values = list(arguments_at(space, self.plan.names, point).items())
        with np.printoptions(precision=6, threshold=_MOST_NAMED):
            shown = [
                f"{name} = {value:.6g}" if isinstance(value, float) else f"{name} = {value}"
                for name, value in values
            ]
        where = ", ".join(shown[:_MOST_NAMED]) + ", …" * (len(shown) > _MOST_NAMED)
        if self.programs is not None:
            return f"the function is undefined (outside its domain) at {where}"
        (outcome,) = self.caller.outcomes(point[None])
        if isinstance(outcome, Exception):
            return f"the function raised {outcome!r:.200} at {where}"
        return f"the function gave NaN or no real number at or beside {where}"

    def route(self, searched: bool) -> tuple[Method, str]:
        """Return how ranges are found, as a label and in words."""
        if not searched:
            return Method.CERTIFIED, "interval arithmetic with branch and bound"
        if self.programs is None:
            return Method.SEARCHED, f"global search of a black box ({self.obstacle})"
        return Method.SEARCHED, "global search over the cuts of a vector"

    def accuracy(self, roots: Sequence[Root], rule: Rule, method: Method, route: str) -> Accuracy:
        """Return the fine print of an output that is made from these roots."""
        parents = [
            _LAW if self.draws(root) else root.contour.accuracy for root in roots or self.plan.roots
        ]
        several = len(self.plan.roots) > 1 or self.plan.dependence != "unknown"
        own = Accuracy(
            Guarantee.DISTRIBUTION,
            method,
            route,
            assumptions=ASSUMPTIONS[rule.dependence] if rule.count > 1 else (),
            dependence=rule.dependence if several else parents[0].dependence,
        ).inheriting(parents)
        # The rule multiplies a level, and its error with it.
        spread = max(1.0, 2 * (rule.stretch - 1) ** 0.5)
        return replace(
            own,
            error=own.error * rule.stretch,
            standard_error=min(0.5, own.standard_error * spread),
        )


def _trials(space: Space) -> Array:
    """Return the peak and a point beside it, since a peak at 0 or 1 hides many a difference."""
    if not (space.flat and space.connected):
        return space.peak[None]
    low, high = space.hulls(np.array([0.5]))[..., 0].T
    bounded = np.isfinite(low) & np.isfinite(high) & ~space.integer
    beside = 0.37 * np.where(bounded, low, 0) + 0.63 * np.where(bounded, high, 0)
    return np.array([space.peak, np.where(bounded, beside, space.peak)])
