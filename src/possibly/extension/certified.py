"""The certified route: proven ranges of a traced function."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from possibly.extension import sheets
from possibly.extension.assembly import Assembly
from possibly.extension.bounding import middles
from possibly.extension.branching import Effort
from possibly.extension.domains import Domains
from possibly.extension.graph import Graph
from possibly.extension.limits import without_pole
from possibly.extension.operations import CONDITIONS
from possibly.extension.program import Program
from possibly.extension.ranges import Ranges
from possibly.extension.rewriting import MOST_STEPS, rewritten
from possibly.numerics.arrays import Array, Indices

# A function with no more conditions than this is simplified for each way they turn out.
_MOST_SETTLED = 8
# The two sides of a pole share the work allowed, down to this many boxes.
_LEAST_BOXES = 400


class Certified:
    """Bounds a program on boxes of `width` columns: by sheets, then by parts, then by search.

    Unless it is `checked`, its domain has been seen to elsewhere. If `tidy`, so has its form.
    """

    floor = 1e-300
    spent = False

    def __init__(
        self,
        program: Program,
        width: int,
        effort: Effort,
        *,
        checked: bool = True,
        tidy: bool = False,
    ) -> None:
        self.program, self._width, self.effort, self._tidy = program, width, effort, tidy
        self.precision = effort.tolerance / 10
        self._switches = sheets.switches(program)
        self._conditions = [switch for switch in self._switches if switch.op in CONDITIONS]
        domains = Domains(program, partial(Certified, width=width, effort=effort, checked=False))
        self._domains = domains if checked and domains.arguments else None
        self._simpler: dict[int, list[Callable[..., Ranges]]] = {}
        self._whole: dict[int, Program | None] = {}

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
        if self._domains and self._domains.suspects(boxes).any():
            return True
        return not self._sides(boxes).all()

    def direct(self, boxes: Array) -> Array | None:
        """Return a single-use function's ranges, unless it may fail in a box."""
        return None if self.may_fail(boxes) else self._assembly.frame.enclose(boxes).ends[0]

    def ranges(self, boxes: Array, levels: Array | None = None, *, locate: bool = False) -> Ranges:
        """Return the ranges over boxes of shape (columns, 2, n), with points if `locate`."""
        if self.total:
            return self._assembly.ranges(boxes, locate)
        found = []
        for case, owners in self._cases(boxes):
            # A condition may keep the function from a failure, so it is dealt with first.
            if self._domains and not self._is_condition(case):
                own = boxes[..., owners]
                failures = self._domains.failures(own, self._domains.suspects(own))
                found.append(failures.owned_by(owners))
                owners = np.delete(owners, failures.owner)
            if owners.size:
                parts = self._solved(case, boxes[..., owners], locate)
                found += [part.owned_by(owners) for part in parts]
        return Ranges.joined([part for part in found if part.owner.size] or found[-1:])

    def _solved(self, case: int, boxes: Array, locate: bool) -> list[Ranges]:
        simpler = self._simpler[case]
        if len(simpler) < 2:
            parts = [solve(boxes, locate=locate) for solve in simpler]
            return parts or [self._assembly.ranges(boxes, locate)]
        # A trigger that reaches zero from one side may have no sheet on the other.
        switch, (low, high) = self._switches[~case], self._triggers.enclose(boxes).ends[~case]
        groups = [
            high >= 0 if switch.closed(above=True) else high > 0,
            low <= 0 if switch.closed(above=False) else low < 0,
            (low == high) & (switch.op not in CONDITIONS),
        ]
        pairs = zip([*simpler, self._over_zero], map(np.flatnonzero, groups), strict=True)
        return [solve(boxes[..., at], locate=locate).owned_by(at) for solve, at in pairs if at.size]

    def _over_zero(self, boxes: Array, *, locate: bool) -> Ranges:
        """Return the ranges where a divisor is zero throughout, which may yet go unused."""
        (ends,), possible, _, _ = self.program.enclose(boxes)
        endless = np.isinf(ends).any(axis=0)
        failed, rest = np.flatnonzero(possible & endless), np.flatnonzero(possible & ~endless)
        found = [Ranges.at_poles(failed, middles(boxes[..., failed]))]
        if rest.size:
            found.append(self._assembly.ranges(boxes[..., rest], locate).owned_by(rest))
        return Ranges.joined(found)

    def _cases(self, boxes: Array) -> Iterator[tuple[int, Indices]]:
        """Yield groups of boxes, on each of which some simpler functions take the same values.

        A case above zero codes how conditions turn out, and one below is a split at a switch.
        """
        side = self._sides(boxes)
        known = side[: len(self._conditions) * (len(self._conditions) <= _MOST_SETTLED)]
        code = (3 ** np.arange(len(known)) @ (known % 3)).astype(int)
        count = (side == 0).sum(axis=0)
        # Where one of several inputs may be anything, poles seldom leave a gap worth finding.
        poles = (side[len(self._conditions) :] == 0).sum(axis=0)
        endless = np.isinf(boxes[self.program.columns]).all(axis=1)
        wild = endless.any(axis=0) & (poles == count) & (self.program.columns.size > 1)
        most = np.where(wild, 1, sheets.MOST_SWITCHES)
        if (split := (count > 0) & (count <= most) & (code == 0)).any():
            code[split] = ~(side[:, split] == 0).argmax(axis=0)
        # To mend a quotient adds no sheet, so it is done however many switches there are.
        for index in np.flatnonzero((side[:, code == 0] == 0).any(axis=1)).tolist():
            if (left := (code == 0) & (side[index] == 0)).any() and self._mended(index):
                code[left] = ~index
        for case in np.unique(code).tolist():
            owners = np.flatnonzero(code == case)
            if case not in self._simpler:
                self._simpler[case] = self._simplified(case, known[:, owners[0]]) if case else []
            yield case, owners

    def _is_condition(self, case: int) -> bool:
        return case > 0 or 0 <= ~case < len(self._conditions)

    def _simplified(self, case: int, known: Array) -> list[Callable[..., Ranges]]:
        effort, checked = self.effort, bool(self._domains) and self._is_condition(case)
        solver = partial(Certified, width=self._width, checked=checked)
        if case > 0:
            pairs = zip(self._conditions, known.tolist(), strict=True)
            outcomes = {at: side > 0 for at, side in pairs if side}
            return [solver(sheets.settled(self.program, outcomes), effort=effort).ranges]
        if whole := self._mended(~case):
            return [solver(whole, effort=effort).ranges]
        switch = self._switches[~case]
        if switch.op not in CONDITIONS and effort.boxes >= 2 * _LEAST_BOXES:
            effort = replace(effort, boxes=effort.boxes // 2)
        sides = [sheets.sheet(self.program, switch, above) for above in (True, False)]
        solvers = [(solver(program, effort=effort), half) for program, half in sides]
        return [partial(half.ranges, each) if half else each.ranges for each, half in solvers]

    def _mended(self, index: int) -> Program | None:
        """Return the program without one of its poles, if that is only a quotient of zeros."""
        op, divisor = self._switches[index]
        if op == "divide" and index not in self._whole:
            self._whole[index] = without_pole(self.program, divisor)
        return self._whole.get(index)

    @cached_property
    def _triggers(self) -> Program:
        graph = Graph()
        nodes = graph.replay(self.program.steps)
        triggers = [sheets.trigger(graph, op, nodes[argument]) for op, argument in self._switches]
        return rewritten(Program(graph, *triggers))

    def _sides(self, boxes: Array) -> Array:
        """Return the sign of each switch's trigger in each box, or 0 where it may trip."""
        if not self._switches:
            return np.empty((0, boxes.shape[2]))
        ends = self._triggers.enclose(boxes).ends
        return np.asarray((ends[:, 0] > 0) * 1.0 - (ends[:, 1] < 0))

    @cached_property
    def _assembly(self) -> Assembly:
        program = self.program if self._tidy else rewritten(self.program)
        return Assembly(program, self._width, self.effort, self._part)

    def _part(self, program: Program, effort: Effort) -> "Certified":
        # The parts of a program that is too long to rewrite may be short enough.
        tidy = len(self.program.steps) <= MOST_STEPS
        return Certified(program, self._width, effort, checked=False, tidy=tidy)
