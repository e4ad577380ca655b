"""Sheets that are boxes themselves, because their switch turns on one input passing a constant."""

from typing import NamedTuple

import numpy as np

from possibly.extension.program import Program
from possibly.extension.ranges import Ranges, Solver
from possibly.numerics.arrays import Array


class Half(NamedTuple):
    """The values of a column beyond an `edge`, upward or downward, or on it if `closed`."""

    column: int
    edge: float
    upward: bool
    closed: bool

    def ranges(self, solver: Solver, boxes: Array, *, locate: bool) -> Ranges:
        """Return a solver's ranges over this part of some boxes, all of which reach it."""
        within = np.maximum if self.upward else np.minimum
        boxes = boxes.copy()
        boxes[self.column] = within(boxes[self.column], self.edge)
        found = solver.ranges(boxes, locate=locate)
        if len(found.points) and not self.closed:
            # On the edge itself the function takes the other sheet's value.
            beside = np.nextafter(self.edge, np.inf if self.upward else -np.inf)
            found.points[self.column] = within(found.points[self.column], beside)
        return found


def half_of(program: Program, index: int, above: bool, closed: bool) -> Half | None:
    """Return where a step is above zero, or below, if it is ±(x − c)."""
    step = program.steps[index]
    if step.op == "input":
        return Half(int(step.number), 0.0, above, closed)
    operands = [program.steps[arg] for arg in step.args]
    kinds = sorted(operand.op for operand in operands)
    if step.op not in ("add", "subtract") or kinds != ["constant", "input"]:
        return None
    rises = operands[0].op == "input"
    x, c = operands if rises else operands[::-1]
    return Half(int(x.number), -c.number if step.op == "add" else c.number, above == rises, closed)
