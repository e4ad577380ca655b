"""Running traced steps on batches of points or of boxes, with or without derivatives."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from possibly.extension.graph import Graph, Step, Steps
from possibly.extension.leaning import Leaning
from possibly.extension.operations import OPERATIONS
from possibly.extension.structure import used_once
from possibly.numerics import intervals
from possibly.numerics.affine import Form
from possibly.numerics.arrays import Array, Indices, Mask

# Steps times rows held at once: enough to hide Python's overhead, and still a few dozen megabytes.
_CELLS = 2**21
_MOST_ROWS = 2**13
_KEEP_WHOLE = frozenset(
    {"input", "add", "subtract", "negative", "multiply", "absolute", "minimum", "maximum", "guard"}
    | {"where", "positive", "nonnegative", "both", "either", "not", "floor"}
)


class Enclosure(NamedTuple):
    """What a program gives over n boxes.

    Attributes:
        ends: The outputs' intervals, of shape (outputs, 2, n).
        possible: Whether the guards may hold somewhere in each box.
        certain: Whether they surely hold all over it.
        forms: The outputs' affine forms, one along the first axis, if they were asked for.
    """

    ends: Array
    possible: Mask
    certain: Mask
    forms: Form | None


class Program:
    """The steps that lead to some nodes of a graph. The first of these is the function's value."""

    def __init__(self, graph: Graph, *outputs: int) -> None:
        self.steps: Steps
        self.steps, self.outputs = graph.extract(*outputs)

    def substituted(self, column: Callable[[Graph, int], int]) -> "Program":
        """Return the program with each input replaced by the node that `column` builds for it."""
        graph = Graph()
        nodes = graph.replay(
            self.steps,
            lambda _, step: column(graph, int(step.number)) if step.op == "input" else None,
        )
        return Program(graph, *(nodes[output] for output in self.outputs))

    @cached_property
    def columns(self) -> Indices:
        """The inputs that are used, in increasing order."""
        used = sorted(int(step.number) for step in self.steps if step.op == "input")
        return np.array(used, dtype=np.intp)

    @cached_property
    def single_use(self) -> bool:
        """Whether each output is continuous and uses each input once, so its enclosure is exact."""
        once = used_once(self.steps)
        return all(once[output] for output in self.outputs)

    @property
    def keeps_integers(self) -> bool:
        """Whether whole inputs give a whole value."""
        return all(
            op in _KEEP_WHOLE
            or (op in ("constant", "scale", "power", "modulo") and number % 1 == 0)
            for op, _, number in self.steps
        )

    def values(self, points: Array) -> Array:
        """Return the outputs, of shape (outputs, n), at points of shape (n, columns)."""
        result = np.empty((len(self.outputs), len(points)))
        for rows in self._chunks(len(points)):
            columns = np.ascontiguousarray(points[rows].T)
            held: list[Any] = []
            with np.errstate(all="ignore"):
                for op, args, number in self.steps:
                    if not args:
                        held.append(columns[int(number)] if op == "input" else np.float64(number))
                        continue
                    operation = OPERATIONS[op]
                    operands = [held[arg] for arg in args] + [number] * operation.numbered
                    held.append(operation.value(*operands))
            for row, output in zip(result, self.outputs, strict=True):
                row[rows] = held[output]
        return result

    def enclose(self, boxes: Array, *, affine: bool = False) -> Enclosure:
        """Enclose the outputs over boxes of shape (columns, 2, n).

        With `affine`, the enclosures are tighter, come with forms, and cost several times as much.
        """
        columns, _, size = boxes.shape
        ends, guards = np.empty((len(self.outputs), 2, size)), np.ones((2, size), dtype=bool)
        forms = np.empty((len(self.outputs), (columns + 3) * affine, size))
        for rows in self._chunks(size, 1 + affine * (1 + columns // 2)):
            leaning = Leaning(columns) if affine else None
            held = self._enclosures(boxes[:, :, rows], leaning)
            for row, output in enumerate(self.outputs):
                ends[row, :, rows] = held[output]
                if leaning:
                    center, leans, remainder, radius = leaning.form(output, held)
                    form = forms[row, :, rows]
                    form[0], form[1], form[2], form[3:] = center, remainder, radius, leans
            for _, (_, limit), strict in self._guards:
                guards[:, rows] &= held[limit] > 0 if strict else held[limit] >= 0
        found = Form(forms[:, 0], forms[:, 3:], forms[:, 1], forms[:, 2]) if affine else None
        return Enclosure(ends, guards[1], guards[0], found)

    @cached_property
    def _guards(self) -> list[Step]:
        return [step for step in self.steps if step.op == "guard"]

    @cached_property
    def _prepared(self) -> tuple[list[Any], list[tuple[int, Step]]]:
        """The enclosures of the constant steps, each in its place, and the other steps."""
        held: list[Any] = []
        varying = []
        with intervals.watching():
            for index, step in enumerate(self.steps):
                if step.op == "input" or any(held[arg] is None for arg in step.args):
                    varying.append((index, step))
                    held.append(None)
                else:
                    held.append(
                        _enclosure(step, held) if step.args else np.full((2, 1), step.number)
                    )
        return held, varying

    def _enclosures(self, boxes: Array, leaning: Leaning | None) -> list[Array]:
        constants, varying = self._prepared
        held = constants.copy()
        with intervals.watching():
            for index, step in varying:
                held[index] = _enclosure(step, held) if step.args else boxes[int(step.number)]
                if leaning:
                    held[index] = leaning.tightened(index, step, held)
        return held

    def _chunks(self, size: int, weight: int = 1) -> Iterator[slice]:
        rows = min(_MOST_ROWS, max(64, _CELLS // (weight * len(self.steps))))
        return (slice(start, start + rows) for start in range(0, size, rows))


def _enclosure(step: Step, held: list[Array]) -> Array:
    op, args, number = step
    operation = OPERATIONS[op]
    operands = [held[arg] for arg in args]
    ends = intervals.outward(
        operation.enclosure, operation.ulps, operands, (number,) * operation.numbered
    )
    return np.minimum(np.maximum(ends, -1), 1) if operation.bounded else ends
