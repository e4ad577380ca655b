"""Quotients such as sin(x)/x, whose two sides vanish together, written without their pole.

If n is zero where p = q, then n/(p − q) is a mean of the slope of n between them, which is finite.
Higher powers of p − q take higher derivatives.
"""

import math
from collections.abc import Iterator
from itertools import islice

from possibly.extension.gradients import derivatives
from possibly.extension.graph import Graph
from possibly.extension.program import Program
from possibly.extension.rewriting import MOST_STEPS

_MOST_TRIES, _HIGHEST_ORDER = 24, 3
_ODD = ("sin", "tan", "sinh", "tanh", "arcsin", "arctan", "arcsinh", "arctanh", "expm1", "log1p")
_KNOWN: dict[tuple[str, float | None], float] = {
    **{(op, 0.0): 0.0 for op in (*_ODD, "power", "sqrt")},
    **{(op, 0.0): 1.0 for op in ("exp", "cos", "cosh")},
    **{(op, 1.0): 0.0 for op in ("log", "log2", "log10")},
    **{(op, 1.0): 1.0 for op in ("power", "near_power", "sqrt", "general_power")},
}
_SMOOTH = {op for op, _ in _KNOWN} | {"add", "subtract", "negative", "scale", "multiply"}
_SMOOTH |= {"divide", "over", "over_positive"}


class _Exact(Graph):
    """A graph that knows the functions' exact values at 0 and 1."""

    def apply(self, op: str, *args: int, number: float = 0.0) -> int:
        values = [self.value(arg) for arg in args]
        if values and (op, values[0]) in _KNOWN and number >= 0:
            return self.constant(_KNOWN[op, values[0]])
        if op in ("divide", "over", "over_positive") and (values[0] == 0 or values[1] == 1):
            return args[0]
        if op == "general_power" and values[1] == 0:
            return self.constant(1.0)
        if op == "add" and None not in values and (0 in values or values[0] == -(values[1] or 0)):
            return self.constant(sum(value or 0.0 for value in values))
        return super().apply(op, *args, number=number)

    def swapped(self, node: int, old: int, new: int) -> int:
        """Return a node with another in the place of one that it is made from."""
        moved = {old: new}
        for at in sorted(self.cone(node) - {old}):
            op, args, number = self.steps[at]
            moved[at] = self.apply(op, *(moved[arg] for arg in args), number=number)
        return moved[node]


def without_pole(program: Program, divisor: int) -> Program | None:
    """Return the program with the quotients by one step mended, if they all can be."""
    if len(program.steps) > MOST_STEPS:
        return None
    graph, nodes = Graph(), list[int]()
    for op, args, number in program.steps:
        operands = [nodes[arg] for arg in args]
        if op != "divide" or args[1] != divisor:
            nodes.append(graph.apply(op, *operands, number=number))
        elif sides := _mended(Program(graph, *operands)):
            copied = graph.replay(sides.steps)
            nodes.append(graph.apply("divide", *(copied[side] for side in sides.outputs)))
        else:
            return None
    return Program(graph, nodes[program.outputs[0]])


def _mended(quotient: Program) -> Program | None:
    """Return a dividend and a divisor, both divided by a power of some p − q that they share."""
    start = _Exact()
    nodes = start.replay(quotient.steps)
    sides = [nodes[side] for side in quotient.outputs]
    for p, q in islice(_suspects(start, sides[1]), _MOST_TRIES):
        graph, order, slopes = _Exact(), 0, sides
        graph.replay(start.steps)
        while order < _HIGHEST_ORDER and all(_vanishes(graph, each, p, q) for each in slopes):
            zero, order = graph.constant(0.0), order + 1
            slopes = [derivatives(graph, each, held=p).get(p, zero) for each in slopes]
        if order:
            pairs = zip(sides, slopes, strict=True)
            return Program(graph, *(_secant(graph, *pair, p, q, order) for pair in pairs))
    return None


def _suspects(graph: Graph, divisor: int) -> Iterator[tuple[int, int]]:
    """Yield steps p of a divisor, outermost first, each with a q at which it might vanish."""
    zero = graph.constant(0.0)
    differences = [step.args for step in graph.steps if step.op == "subtract"]
    for p in sorted(graph.cone(divisor), reverse=True):
        if any(graph.steps[at].op == "input" for at in graph.cone(p)):
            partners = [a if b == p else b for a, b in differences if p in (a, b)]
            yield from ((p, q) for q in [zero, *partners] if p not in graph.cone(q))


def _vanishes(graph: _Exact, node: int, p: int, q: int) -> bool:
    """Return whether a node is smooth in p, and plainly zero where p = q."""
    moving = {p}
    for at in sorted(graph.cone(node)):
        op, args, _ = graph.steps[at]
        if moving.intersection(args):
            if op not in _SMOOTH:
                return False
            moving.add(at)
    return graph.value(graph.swapped(node, p, q)) == 0


def _secant(graph: _Exact, node: int, slope: int, p: int, q: int, order: int) -> int:
    """Return node/(p − q)^order, given its derivative of that order."""
    between = graph.apply("between", p, q, number=order + 1.0)
    factorial = graph.constant(float(math.factorial(order)))
    mean = graph.apply("divide", graph.swapped(slope, p, between), factorial)
    if between not in graph.cone(mean):
        return mean
    power = graph.apply("power", graph.apply("subtract", p, q), number=float(order))
    return graph.apply("secant", node, power, mean)
