"""The certified route: proven ranges of a traced function."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from possibly.extension import sheets
from possibly.extension.assembly import Assembly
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
        self._simpler: dict[int, list[Certified]] = {}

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
            if self._domains and (self._domains.compared or not self._is_condition(case)):
                own = boxes[..., owners]
                failures = self._domains.failures(own, self._domains.suspects(own))
                found.append(failures.owned_by(owners))
                owners = np.delete(owners, failures.owner)
            if owners.size:
                own = boxes[..., owners]
                parts = [each.ranges(own, locate=locate) for each in self._simpler[case]]
                parts = parts or [self._assembly.ranges(own, locate)]
                found += [part.owned_by(owners) for part in parts]
        return Ranges.joined([part for part in found if part.owner.size] or found[-1:])

    def _cases(self, boxes: Array) -> Iterator[tuple[int, Indices]]:
        """Yield groups of boxes, on each of which some simpler functions take the same values.

        A case above zero codes how conditions turn out, and one below is a split at a switch.
        """
        side = self._sides(boxes)
        known = side[: len(self._conditions) * (len(self._conditions) <= _MOST_SETTLED)]
        code = (3 ** np.arange(len(known)) @ (known % 3)).astype(int)
        count = (side == 0).sum(axis=0)
        # Where an input may be anything, several poles seldom leave a gap that is worth finding.
        poles = (side[len(self._conditions) :] == 0).sum(axis=0)
        wild = np.isinf(boxes).all(axis=1).any(axis=0) & (poles == count)
        most = np.where(wild, 1, sheets.MOST_SWITCHES)
        if (split := (count > 0) & (count <= most) & (code == 0)).any():
            code[split] = ~(side[:, split] == 0).argmax(axis=0)
        for case in np.unique(code).tolist():
            owners = np.flatnonzero(code == case)
            if case not in self._simpler:
                self._simpler[case] = self._simplified(case, known[:, owners[0]]) if case else []
            yield case, owners

    def _is_condition(self, case: int) -> bool:
        return case > 0 or 0 <= ~case < len(self._conditions)

    def _simplified(self, case: int, known: Array) -> list["Certified"]:
        effort, checked = self.effort, bool(self._domains) and self._is_condition(case)
        if case > 0:
            pairs = zip(self._conditions, known.tolist(), strict=True)
            programs = [sheets.settled(self.program, {at: side > 0 for at, side in pairs if side})]
        elif (switch := self._switches[~case]).op == "divide" and (
            whole := without_pole(self.program, switch.argument)
        ):
            programs = [whole]
        else:
            programs = [sheets.sheet(self.program, switch, above) for above in (True, False)]
            if switch.op not in CONDITIONS and effort.boxes >= 2 * _LEAST_BOXES:
                effort = replace(effort, boxes=effort.boxes // 2)
        return [Certified(each, self._width, effort, checked=checked) for each in programs]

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
