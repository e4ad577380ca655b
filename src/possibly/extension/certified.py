"""The certified route: proven ranges of a traced function."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from possibly.extension import sheets
from possibly.extension.assembly import Assembly
from possibly.extension.branching import Effort
from possibly.extension.graph import Graph
from possibly.extension.limits import without_pole
from possibly.extension.operations import CONDITIONS, domain_of
from possibly.extension.program import Program
from possibly.extension.ranges import Ranges
from possibly.extension.rewriting import MOST_STEPS, rewritten
from possibly.numerics.arrays import Array, Indices, Mask
from possibly.numerics.intervals import OUT

# A function with no more conditions than this is simplified for each way they turn out.
_MOST_SETTLED = 8


class _Doubts(NamedTuple):
    """For each box: each switch's `side`, or 0 if it may trip, and which domains may be left."""

    side: Array
    suspect: Mask


class Certified:
    """Bounds a program on boxes of `width` columns: by sheets, then by parts, then by search."""

    floor = 1e-300
    spent = False

    def __init__(self, program: Program, width: int, effort: Effort) -> None:
        self.program, self._width, self.effort = program, width, effort
        self.precision = effort.tolerance / 10
        self._switches = sheets.switches(program)
        self._domains = [
            (args[0], domain)
            for op, args, number in program.steps
            if (domain := domain_of(op, number))
        ]
        self._conditions = [switch for switch in self._switches if switch.op in CONDITIONS]
        self._simpler: dict[int, list[Certified]] = {}
        self._solvers: dict[int, Certified] = {}

    @property
    def total(self) -> bool:
        """Whether the function is defined everywhere."""
        return not (self._domains or self._switches)

    @property
    def single_use(self) -> bool:
        """Whether the function can be written with each input once."""
        return self._assembly.single_use

    def may_fail(self, boxes: Array) -> bool:
        """Return whether a box may hold a pole or a switch, or leave a domain."""
        if self.total:
            return False
        side, suspect = self._doubts(boxes)
        return bool(suspect.any() or not side.all())

    def direct(self, boxes: Array) -> Array | None:
        """Return a single-use function's ranges, unless it may fail in a box."""
        return None if self.may_fail(boxes) else self._assembly.frame.enclose(boxes).ends[0]

    def ranges(self, boxes: Array, levels: Array | None = None, *, locate: bool = False) -> Ranges:
        """Return the ranges over boxes of shape (columns, 2, n), with points if `locate`."""
        if self.total:
            return self._assembly.ranges(boxes, locate)
        side, suspect = self._doubts(boxes)
        found = []
        for owners, solvers in self._cases(side):
            own = boxes[..., owners]
            parts = [each.ranges(own, locate=locate) for each in solvers]
            parts = parts or [self._checked(own, suspect[:, owners], locate)]
            found += [part.owned_by(owners) for part in parts]
        return Ranges.joined(found)

    def _cases(self, side: Array) -> Iterator[tuple[Indices, list["Certified"]]]:
        """Yield boxes with simpler functions that together take the same values there, if any."""
        known = side[: len(self._conditions) * (len(self._conditions) <= _MOST_SETTLED)]
        code = (3 ** np.arange(len(known)) @ (known % 3)).astype(int)
        count = (side == 0).sum(axis=0)
        split = (count > 0) & (count <= sheets.MOST_SWITCHES) & (code == 0)
        if split.any():
            code[split] = -1 - (side[:, split] == 0).argmax(axis=0)
        for case in np.unique(code).tolist():
            owners = np.flatnonzero(code == case)
            if case not in self._simpler:
                programs = self._programs(case, known[:, owners[0]])
                self._simpler[case] = [
                    type(self)(each, self._width, self.effort) for each in programs
                ]
            yield owners, self._simpler[case]

    def _programs(self, case: int, known: Array) -> list[Program]:
        """Return the function with the `known` conditions settled, or split at switch −1 − case."""
        if case >= 0:
            pairs = zip(self._conditions, known.tolist(), strict=False)
            outcomes = {switch: side > 0 for switch, side in pairs if side}
            return [sheets.settled(self.program, outcomes)] if case else []
        switch = self._switches[-1 - case]
        if switch.op == "divide" and (whole := without_pole(self.program, switch.argument)):
            return [whole]
        return [sheets.sheet(self.program, switch, above) for above in (True, False)]

    @cached_property
    def _probes(self) -> Program:
        graph = Graph()
        nodes = graph.replay(self.program.steps)
        triggers = [sheets.trigger(graph, op, nodes[argument]) for op, argument in self._switches]
        return rewritten(Program(graph, *triggers, *(nodes[at] for at, _ in self._domains)))

    def _doubts(self, boxes: Array) -> _Doubts:
        ends, count = self._probes.enclose(boxes).ends, len(self._switches)
        side = (ends[:count, 0] > 0) * 1.0 - (ends[:count, 1] < 0)
        limits = np.array([domain for _, domain in self._domains]).reshape(-1, 2, 1)
        return _Doubts(side, (ends[count:] * OUT > limits * OUT).any(axis=1))

    def _checked(self, boxes: Array, suspect: Mask, locate: bool) -> Ranges:
        """Return the whole line for each box that holds a point where the function is undefined."""
        found, sound = [], np.ones(boxes.shape[2], dtype=bool)
        for index in np.flatnonzero(suspect.any(axis=1)).tolist():
            argument, domain = self._domains[index]
            owners = np.flatnonzero(suspect[index] & sound)
            if not owners.size:
                continue
            if argument not in self._solvers:
                program = sheets.guarded(self.program, argument)
                self._solvers[argument] = _Unchecked(program, self._width, self.effort)
            reach = self._solvers[argument].ranges(boxes[..., owners], locate=True)
            for side, sign in enumerate((-1, 1)):
                points = reach.points[:, side]
                fails = sign * reach.inner[side] > sign * domain[side]
                fails &= np.isnan(self.program.values(points.T)[0])
                found.append(Ranges.failures(owners[reach.owner[fails]], points[:, fails]))
                sound[owners[reach.owner[fails]]] = False
        if sound.any():
            found.append(
                self._assembly.ranges(boxes[..., sound], locate).owned_by(np.flatnonzero(sound))
            )
        return Ranges.joined(found)

    @cached_property
    def _assembly(self) -> Assembly:
        # The parts of a program that is too long to rewrite may be short enough.
        kind = _Part if len(self.program.steps) <= MOST_STEPS else _Unchecked
        return Assembly(self._tidied(), self._width, self.effort, partial(kind.of, self._width))

    def _tidied(self) -> Program:
        return rewritten(self.program)


class _Unchecked(Certified):
    """Bounds a piece of a function whose domain is checked elsewhere."""

    def __init__(self, program: Program, width: int, effort: Effort) -> None:
        super().__init__(program, width, effort)
        self._domains = []

    @classmethod
    def of(cls, width: int, program: Program, effort: Effort) -> "_Unchecked":
        return cls(program, width, effort)


class _Part(_Unchecked):
    """Bounds a piece of a function that has been rewritten already."""

    def _tidied(self) -> Program:
        return self.program
