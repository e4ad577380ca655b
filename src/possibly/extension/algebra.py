"""Programs as sums and products of any length, in which like parts merge.

Every identity here holds for real numbers wherever the program is defined. Constants stay whole,
as factors, so nothing is rounded.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import NamedTuple

from possibly.extension.graph import Graph, Step
from possibly.extension.program import Program

# Terms, each with a whole weight: its coefficient in a sum, or its exponent in a product.
Parts = Sequence[tuple[int, int]]

_HEAVIEST = 64
_WEIGHTS = {
    "add": ("sum", 1, 1),
    "subtract": ("sum", 1, -1),
    "negative": ("sum", -1),
    "multiply": ("product", 1, 1),
    "divide": ("product", 1, -1),
}


class Term(NamedTuple):
    """A "sum", a "product", or any other step, whose operands then have the weight 1."""

    op: str
    parts: tuple[tuple[int, int], ...] = ()
    number: float = 0.0


class Algebra:
    """The terms of one program. `varies` says which depend on an input."""

    def __init__(self, program: Program) -> None:
        self.terms: list[Term] = []
        self.varies: list[bool] = []
        self._known: dict[Term, int] = {}
        self._shared: set[int] = set()
        uses = Counter(arg for step in program.steps for arg in step.args)
        nodes: list[int] = []
        for index, (op, args, number) in enumerate(program.steps):
            nodes.append(self._read(Step(op, tuple(nodes[arg] for arg in args), number)))
            if uses[index] > 1:
                self._shared.add(nodes[-1])
        self.outputs = [nodes[output] for output in program.outputs]

    def _read(self, step: Step) -> int:
        op, args, number = step
        if op in _WEIGHTS:
            kind, *weights = _WEIGHTS[op]
            parts = list(zip(args, weights, strict=True))
            return self.sum(parts) if kind == "sum" else self.product(parts)  # type: ignore[arg-type]
        if op == "patched":
            return args[0]
        if op == "scale":
            return self.product([(self.constant(number), 1), (args[0], 1)])
        if op == "power" and number % 1 == 0 and number <= _HEAVIEST:
            return self.product([(args[0], int(number))])
        if op == "power" and number == 0.5:
            return self.call("sqrt", *args)
        return self.constant(number) if op == "constant" else self.call(op, *args, number=number)

    def constant(self, value: float) -> int:
        if value <= 0:
            return self.sum([(self.constant(-value), -1)] if value else [])
        return self.intern(Term("product") if value == 1 else Term("constant", (), value))

    def call(self, op: str, *args: int, number: float = 0.0) -> int:
        return self.intern(Term(op, tuple((arg, 1) for arg in args), number))

    def sum(self, parts: Parts) -> int:
        return self.joined("sum", self._merged("sum", parts))

    def product(self, parts: Parts) -> int:
        """Return a product, with its sign outside."""
        factors, sign = [], 1
        for node, power in parts:
            if len(inner := self.parts(node, "sum")) == 1:
                ((node, weight),) = inner
                factors.append((self.constant(float(abs(weight))), power))
                sign = -sign if weight < 0 and power % 2 else sign
            factors.append((node, power))
        whole = self.joined("product", self._merged("product", factors))
        return whole if sign > 0 else self.sum([(whole, -1)])

    def joined(self, op: str, parts: Parts) -> int:
        """Return a sum or a product of just these parts."""
        if len(parts) == 1 and parts[0][1] == 1:
            return parts[0][0]
        return self.intern(Term(op, tuple(sorted(parts))))

    def parts(self, node: int, op: str) -> Parts:
        """Return the parts of a sum or a product. Any other term is its own only part."""
        return self.terms[node].parts if self.terms[node].op == op else [(node, 1)]

    def flat(self, op: str, parts: Parts, kept: Iterable[int] = ()) -> Parts:
        """Return the parts of the parts, down to those that are `kept` or of another kind."""
        found: list[tuple[int, int]] = []
        pending, whole = list(parts), frozenset(kept)
        while pending:
            node, weight = pending.pop()
            kind, inner, _ = self.terms[node]
            light = kind == op and all(abs(weight * each) <= _HEAVIEST for _, each in inner)
            if light and not (node in whole and inner) and len(found) < _HEAVIEST**2:
                pending += [(part, weight * each) for part, each in inner]
            else:
                found.append((node, weight))
        return found

    def _merged(self, op: str, parts: Parts) -> Parts:
        """Add up like parts. One that is used elsewhere is opened only if something then merges."""
        found = self.flat(op, parts)
        varying = [node for node, _ in found if self.varies[node]]
        weights: Counter[int] = Counter()
        apart = len(set(varying)) == len(varying)
        for node, weight in self.flat(op, parts, self._shared) if apart else found:
            weights[node] += weight
        return [(node, weight) for node, weight in weights.items() if weight]

    def intern(self, term: Term) -> int:
        node = self._known.setdefault(term, len(self.terms))
        if node == len(self.terms):
            self.terms.append(term)
            self.varies.append(term.op == "input" or any(self.varies[at] for at, _ in term.parts))
        return node

    def needed(self) -> list[int]:
        """Return the terms that the outputs are made from, parts first."""
        found = set(self.outputs)
        for node in range(max(found), -1, -1):
            if node in found:
                found.update(part for part, _ in self.terms[node].parts)
        return sorted(found)

    def rewrite(self, rule: Callable[["Algebra", int], int]) -> None:
        """Put each term, parts first, through a rule that returns an equal one."""
        moved: dict[int, int] = {}
        for node in self.needed():
            op, old, number = self.terms[node]
            parts = tuple((moved[part], weight) for part, weight in old)
            if parts == old:
                same = node
            elif op in ("sum", "product"):
                same = self.sum(parts) if op == "sum" else self.product(parts)
            else:
                same = self.intern(Term(op, parts, number))
            moved[node] = rule(self, same)
            if node in self._shared:
                self._shared.add(moved[node])
        self.outputs = [moved[output] for output in self.outputs]

    def program(self) -> Program:
        graph, nodes = Graph(), dict[int, int]()
        for node in self.needed():
            op, parts, number = self.terms[node]
            if op in ("sum", "product"):
                # Constants come first, so that they are joined once rather than for every box.
                ordered = sorted(parts, key=lambda part: self.varies[part[0]])
                nodes[node] = _written(graph, op, [(nodes[at], weight) for at, weight in ordered])
            else:
                nodes[node] = graph.apply(op, *(nodes[at] for at, _ in parts), number=number)
        return Program(graph, *(nodes[output] for output in self.outputs))


def _written(graph: Graph, op: str, parts: Parts) -> int:
    """Return a sum as one difference, or a product as one quotient."""
    weigh, join, undo, nothing = (
        ("scale", "add", "subtract", 0.0) if op == "sum" else ("power", "multiply", "divide", 1.0)
    )
    upper, lower = (
        [graph.apply(weigh, node, number=float(abs(by))) for node, by in parts if by * sign > 0]
        for sign in (1, -1)
    )
    if op == "sum" and lower and not upper:
        return graph.apply("negative", graph.total(lower))
    top = reduce(partial(graph.apply, join), upper or [graph.constant(nothing)])
    return graph.apply(undo, top, reduce(partial(graph.apply, join), lower)) if lower else top
