"""Running traced steps on batches of points or of boxes, with or without derivatives."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from possibly.extension.graph import Graph, Step, Steps
from possibly.extension.leaning import Leaning
from possibly.extension.operations import OPERATIONS
from possibly.numerics import intervals
from possibly.numerics.arrays import Array, Indices, Mask

# Steps times rows held at once: enough to hide Python's overhead, and still a few dozen megabytes.
_CELLS = 2**21
_MOST_ROWS = 2**13
_KEEP_WHOLE = frozenset(
    {"input", "add", "subtract", "negative", "multiply", "absolute", "minimum", "maximum", "guard"}
    | {"where", "positive", "nonnegative", "both", "either", "not", "floor"}
)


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

    @property
    def keeps_integers(self) -> bool:
        """Whether whole inputs give a whole value."""
        return all(
            op in _KEEP_WHOLE or (op in ("constant", "scale", "power") and number % 1 == 0)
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

    def enclose(self, boxes: Array, *, affine: bool = False) -> tuple[Array, Mask, Mask]:
        """Enclose the outputs, of shape (outputs, 2, n), over boxes of shape (columns, 2, n).

        Also return whether the guards may hold somewhere in each box, and whether they surely hold
        all over it. With `affine`, the enclosures are tighter and cost several times as much.
        """
        size = boxes.shape[2]
        result = np.empty((len(self.outputs), 2, size))
        guards = np.ones((2, size), dtype=bool)
        for rows in self._chunks(size, 1 + affine * (1 + len(boxes) // 2)):
            held = self._enclosures(boxes[:, :, rows], Leaning(len(boxes)) if affine else None)
            for row, output in zip(result, self.outputs, strict=True):
                row[:, rows] = held[output]
            for _, (_, limit), strict in self._guards:
                guards[:, rows] &= held[limit] > 0 if strict else held[limit] >= 0
        return result, guards[1], guards[0]

    @cached_property
    def _guards(self) -> list[Step]:
        return [step for step in self.steps if step.op == "guard"]

    def _enclosures(self, boxes: Array, leaning: Leaning | None) -> list[Array]:
        held: list[Array] = []
        with intervals.watching():
            for step in self.steps:
                ends = _enclosure(step, boxes, held)
                held.append(leaning.tightened(step, ends, held) if leaning else ends)
        return held

    def _chunks(self, size: int, weight: int = 1) -> Iterator[slice]:
        rows = min(_MOST_ROWS, max(64, _CELLS // (weight * len(self.steps))))
        return (slice(start, start + rows) for start in range(0, size, rows))


def _enclosure(step: Step, boxes: Array, held: list[Array]) -> Array:
    op, args, number = step
    if not args:
        return boxes[int(number)] if op == "input" else np.array([[number]] * 2)
    operation = OPERATIONS[op]
    rule = operation.enclosure
    if operation.numbered:
        rule = partial(_with_number, rule, number)
    ends = intervals.outward(rule, operation.ulps, *[held[arg] for arg in args])
    return np.minimum(np.maximum(ends, -1), 1) if operation.bounded else ends


def _with_number(rule: intervals.Rule, number: float, *operands: Array) -> Array:
    return rule(*operands, number)


def dependencies(steps: Sequence[Step]) -> list[int]:
    """Return the inputs that each step depends on, as the bits of an integer."""
    masks: list[int] = []
    for op, args, number in steps:
        mask = 1 << int(number) if op == "input" else 0
        for arg in args:
            mask |= masks[arg]
        masks.append(mask)
    return masks
