"""Derivatives of a program, as further steps of the same program."""

from collections.abc import Iterable, Sequence

from possibly.extension.graph import Graph
from possibly.extension.operations import OPERATIONS
from possibly.extension.program import Program
from possibly.extension.slopes import radicand
from possibly.extension.structure import dependencies

_QUOTIENTS = ("divide", "over_positive", "share")
_POWERS = {
    "multiply": (1, 1),
    "divide": (1, -1),
    "over_positive": (1, -1),
    "sqrt": (0.5,),
    "scale": (1,),
    "negative": (1,),
}


class _Totals(dict[int, int]):
    """A sum of terms for each node that has any."""

    def __init__(self, graph: Graph, first: dict[int, int]) -> None:
        super().__init__(first)
        self._graph = graph

    def add(self, node: int, term: int) -> None:
        self[node] = self._graph.apply("add", self[node], term) if node in self else term

    def spread(self, node: int, factors: Sequence[int]) -> None:
        """Pass a node's total on to its operands, by the chain rule."""
        for arg, factor in zip(self._graph.steps[node].args, factors, strict=True):
            self.add(arg, self._graph.apply("multiply", self[node], factor))


def with_gradient(program: Program, *, on_boxes: bool) -> Program:
    """Return the program of the value, and then of its derivative in each column that it uses.

    In a quotient such as xy/(x + y) the terms of a derivative nearly cancel, and an enclosure loses
    its sign. The derivative of log f keeps it, so for boxes the two forms are intersected.
    """
    graph = Graph()
    output = graph.replay(program.steps)[program.outputs[0]]
    gradient = gradient_of(graph, output, program.columns)
    masks = dependencies(program.steps)
    if on_boxes and any(op in _QUOTIENTS and masks[args[1]] for op, args, _ in program.steps):
        size, of_log = graph.apply("nonzero", output), _log_gradient(graph, output)
        zero, inputs = graph.constant(0.0), [graph.input(int(at)) for at in program.columns]
        gradient = [
            graph.apply("meet", plain, graph.apply("multiply", size, of_log.get(node, zero)))
            for plain, node in zip(gradient, inputs, strict=True)
        ]
    return Program(graph, output, *gradient)


def gradient_of(graph: Graph, output: int, columns: Iterable[int]) -> list[int]:
    """Return the derivative of a node in each of some columns."""
    totals = derivatives(graph, output)
    return [totals.get(graph.input(int(column)), graph.constant(0.0)) for column in columns]


def derivatives(graph: Graph, output: int, held: int | None = None) -> dict[int, int]:
    """Return a node's derivative in each that it is made from, counting `held` as an input."""
    totals = _Totals(graph, {output: graph.constant(1.0)})
    for node in range(output, -1, -1):
        if graph.steps[node].args and node in totals and node != held:
            totals.spread(node, _slopes(graph, node))
    return totals


def _log_gradient(graph: Graph, output: int) -> _Totals:
    """Return ∂ log f/∂ node. Through products it is carried, exactly, as an elasticity."""
    elastic, plain = _Totals(graph, {output: graph.constant(1.0)}), _Totals(graph, {})
    for node in range(output, -1, -1):
        if node in elastic:
            _pass_on(graph, node, elastic, plain)
        if graph.steps[node].args and node in plain:
            plain.spread(node, _slopes(graph, node))
    return plain


def _pass_on(graph: Graph, node: int, elastic: _Totals, plain: _Totals) -> None:
    """Hand a node's elasticity to its operands, or else turn it into a plain derivative."""
    op, args, _ = graph.steps[node]
    if op == "exp":
        plain.add(args[0], elastic[node])
    elif op == "root_gap":
        root = graph.apply("negative", graph.apply("sqrt", radicand(graph, *args)))
        plain.add(args[0], graph.apply("over", elastic[node], root))
        part = graph.apply("add", graph.apply("root_share", *args), graph.constant(1.0))
        half = graph.apply("scale", elastic[node], number=0.5)
        elastic.add(args[1], graph.apply("multiply", half, part))
    elif factors := _elasticities(graph, node):
        elastic.spread(node, factors)
    else:
        plain.add(node, graph.apply("over", elastic[node], node))


def _slopes(graph: Graph, node: int) -> Sequence[int]:
    op, args, number = graph.steps[node]
    operation = OPERATIONS[op]
    return operation.slopes(graph, node, *args, *[number] * operation.numbered)


def _elasticities(graph: Graph, node: int) -> Sequence[int]:
    """Return ∂ log(result)/∂ log(operand) for a product, a power or a sum, and else nothing."""
    op, args, number = graph.steps[node]
    if op in ("add", "share"):
        # An elasticity says nothing of an operand that may be zero.
        own, other = (
            graph.apply("share", graph.apply("nonzero", a), b) for a, b in (args, args[::-1])
        )
        return [own, other] if op == "add" else [other, graph.apply("negative", other)]
    return [graph.constant(each) for each in ((number,) if op == "power" else _POWERS.get(op, ()))]
