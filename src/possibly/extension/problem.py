"""One output of a function, set up for the route that suits it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from possibly.extension.branching import Effort
from possibly.extension.certified import Certified
from possibly.extension.dependence import Rule
from possibly.extension.ellipsoids import reduced
from possibly.extension.evaluators import Traced
from possibly.extension.graph import Graph, Step
from possibly.extension.inputs import Idle, Input, Line
from possibly.extension.polar import Polar
from possibly.extension.program import Program
from possibly.extension.quadric import Quadric
from possibly.extension.ranges import Ranges, Solver
from possibly.extension.search import Search
from possibly.extension.space import Space
from possibly.extension.swarm import MOST_DIMENSIONS, Swarm
from possibly.extension.undefined import with_domains_compared
from possibly.extension.vectors import Ball, Region
from possibly.numerics.arrays import Array

# The separate boxes that one cut of the inputs may have, before gaps between them are filled.
_MOST_BOXES = {False: 256, True: 24}
# Below this level bounded inputs move so little that their ends must be resolved to rounding.
_FINE_LEVEL, _FINE_TOLERANCE = 1e-4, 1e-13


class Problem:
    """Gives the ranges of an output at any heights of its contour.

    `explain` says what the function does at a point of the inputs where it fails.
    """

    def __init__(
        self,
        space: Space,
        solver: Solver,
        rule: Rule,
        explain: Callable[[Array], str] = lambda _: "the function is undefined",
    ) -> None:
        self.space, self.solver, self.rule, self._explain = space, solver, rule, explain
        self.searched = isinstance(solver, Search)

    @cached_property
    def bounded(self) -> bool:
        """Whether every input has a bounded support."""
        return bool(np.isfinite(self.space.hulls(np.zeros(1))).all())

    @property
    def integer(self) -> bool:
        """Whether the output is surely a whole number."""
        whole = all(
            isinstance(each, Idle) or (isinstance(each, Line) and each.integer)
            for each in self.space.inputs
        )
        solver = self.solver
        return (
            whole
            and self.space.width > 0
            and isinstance(solver, Certified)
            and solver.program.keeps_integers
        )

    @property
    def swarm(self) -> Swarm | None:
        """A search of all levels at once, where the one input is a short and rough vector."""
        region, *others = self.space.inputs
        if others or not (isinstance(region, Region) and isinstance(self.solver, Search)):
            return None
        suits = region.size <= MOST_DIMENSIONS and region.rough
        evaluator = self.solver.evaluator
        return Swarm(evaluator, region) if suits and evaluator.plentiful else None

    def boxes(self, levels: Array) -> tuple[Array, Any]:
        """Return the boxes of the inputs' cuts, and the position of each one's level."""
        return self.space.boxes(levels, _MOST_BOXES[self.searched])

    def ranges(self, alphas: Array, *, locate: bool = False) -> Ranges:
        """Return intervals that make up the cuts, each owned by its height's position."""
        return self._solved(alphas, locate).failing_at_poles()

    def _solved(self, alphas: Array, locate: bool) -> Ranges:
        levels = self.rule.levels(alphas)
        boxes, owner = self.boxes(levels)
        fine = (alphas[owner] > 0) & (alphas[owner] < _FINE_LEVEL)
        if not (fine.any() and isinstance(self.solver, Certified) and self.bounded):
            return self.solver.ranges(boxes, levels[owner], locate=locate).owned_by(owner)
        return Ranges.joined(
            [
                solver.ranges(boxes[..., part], locate=locate).owned_by(owner[part])
                for solver, part in [(self._finer, fine), (self.solver, ~fine)]
                if part.any()
            ]
        )

    @cached_property
    def _finer(self) -> Solver:
        assert isinstance(self.solver, Certified)
        effort = Effort(_FINE_TOLERANCE, min(1000, self.solver.effort.boxes))
        return Certified(self.solver.program, self.space.width, effort)

    def direct(self, alphas: Array) -> Array | None:
        """Return the ends of the cuts, of shape (2, n), if one quick pass gives them exactly."""
        if not (
            isinstance(self.solver, Certified) and self.solver.single_use and self.space.connected
        ):
            return None
        return self.solver.direct(self.space.hulls(self.rule.levels(alphas)))

    def failure(self, parameters: Array) -> str:
        """Say where and how the function fails."""
        known = parameters.size == self.space.width and not np.isnan(parameters).any()
        return self._explain(self.space.place(parameters[None])[0] if known else self.space.peak)

    def check_core(self) -> None:
        """Refuse a function that fails where the inputs are fully possible."""
        if isinstance(self.solver, Certified) and self.solver.total:
            return
        boxes, _ = self.boxes(np.ones(1))
        for each, _, own in self.space:
            if np.isinf(boxes[own]).any():
                boxes[own] = each.fixed(boxes[own])
        if isinstance(self.solver, Certified) and not self.solver.may_fail(boxes):
            return
        found = self.solver.ranges(boxes).failing_at_poles().hulls(boxes.shape[2])
        if found.undefined.any():
            raise core_error(self.failure(found.points[:, 0, found.undefined.argmax()]))


def core_error(failure: str) -> ValueError:
    return ValueError(
        f"{failure[0].upper()}{failure[1:]}, in the core of the inputs. Correct the function, or "
        "keep the inputs' most plausible values within its domain."
    )


def uses(program: Program, space: Space) -> list[bool]:
    """Return whether a program reads each input."""
    starts = np.searchsorted(program.columns, [(at.start, at.stop) for at in space.coordinates])
    return list((starts[:, 0] < starts[:, 1]).tolist())


def traced_solver(program: Program, space: Space, effort: Effort) -> tuple[Space, Solver]:
    """Return the certified route where every vector allows it, and otherwise a search."""
    inputs = [
        each if used else Idle(each)
        for each, used in zip(space.inputs, uses(program, space), strict=True)
    ]
    boxed = [_boxed(each, program, at) for each, at in zip(inputs, space.coordinates, strict=True)]
    if any(each is None for each in boxed):
        space = Space(inputs)
        return space, Search(Traced(program), space, cheap=True, limited=False)
    if not (space.flat and inputs == space.inputs):
        space = Space([each for each in boxed if each is not None])
        program = _in_parameters(program, space)
    return space, Certified(with_domains_compared(program), space.width, effort)


def _boxed(each: Input, program: Program, columns: slice) -> Input | None:
    if isinstance(each, Ball):
        return reduced(each.contour, program, range(columns.start, columns.stop))
    return None if isinstance(each, Region) else each


def _in_parameters(program: Program, space: Space) -> Program:
    graph = Graph()
    combinations: dict[int, tuple[Polar | Quadric, int]] = {}
    columns: dict[float, int] = {}
    for each, at, own in space:
        if isinstance(each, Polar | Quadric):
            combinations |= dict.fromkeys(each.steps, (each, own.start))
        else:
            columns |= zip(range(at.start, at.stop), range(own.start, own.stop), strict=False)

    def swap(index: int, step: Step) -> int | None:
        if index in combinations:
            vector, column = combinations[index]
            return vector.node(graph, index, column)
        return graph.input(columns.get(step.number, -1)) if step.op == "input" else None

    return Program(graph, graph.replay(program.steps, swap)[program.outputs[0]])


def arguments_at(space: Space, names: Sequence[str], point: Array) -> dict[str, Any]:
    """Return each input's value at a point, as plain Python where it is one number."""
    values = (each[0] for each in space.arguments(point[None]))
    plain = (value.item() if isinstance(value, np.generic) else value for value in values)
    return dict(zip(names, plain, strict=True))
