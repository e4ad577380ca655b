"""Derivatives of a program, as further steps of the same program."""

from collections.abc import Callable, Sequence

from possibly.extension.graph import Graph
from possibly.extension.operations import OPERATIONS
from possibly.extension.program import Program

Factors = Callable[[Graph, int], Sequence[int]]


def with_gradient(program: Program, *, on_boxes: bool) -> Program:
    """Return the program of the value, and then of its derivative in each column that it uses.

    In a quotient such as xy/(x + y) the terms of a derivative nearly cancel, and an enclosure loses
    its sign. The elasticities ∂ log f/∂ log x keep it, so for boxes the two forms are intersected.
    """
    graph = Graph()
    output = graph.replay(program.steps)[program.outputs[0]]
    inputs = [graph.input(int(column)) for column in program.columns]
    gradient = _chained(graph, output, inputs, _slopes)
    if on_boxes and any(
        op in ("divide", "over_positive") and program.steps[args[1]].op != "constant"
        for op, args, _ in program.steps
    ):
        size = graph.apply("nonzero", output)
        elasticities = _chained(graph, output, inputs, _elasticities)
        gradient = [
            graph.apply("meet", plain, graph.apply("over", graph.apply("multiply", size, share), x))
            for plain, share, x in zip(gradient, elasticities, inputs, strict=True)
        ]
    return Program(graph, output, *gradient)


def _chained(graph: Graph, output: int, inputs: list[int], factors: Factors) -> list[int]:
    """Apply the chain rule backwards from the output."""
    totals = {output: graph.constant(1.0)}
    for node in range(output, -1, -1):
        args = graph.steps[node].args
        if args and node in totals:
            for arg, factor in zip(args, factors(graph, node), strict=True):
                term = graph.apply("multiply", totals[node], factor)
                totals[arg] = graph.apply("add", totals[arg], term) if arg in totals else term
    return [totals.get(node, graph.constant(0.0)) for node in inputs]


def _slopes(graph: Graph, node: int) -> Sequence[int]:
    op, args, number = graph.steps[node]
    operation = OPERATIONS[op]
    return operation.slopes(graph, node, *args, *[number] * operation.numbered)


def _elasticities(graph: Graph, node: int) -> Sequence[int]:
    """Return ∂ log(result)/∂ log(operand), which says nothing where either may be zero."""
    op, args, number = graph.steps[node]
    one = graph.constant(1.0)
    powers = {"multiply": (1, 1), "divide": (1, -1), "over_positive": (1, -1), "sqrt": (0.5,)}
    powers |= {"scale": (1,), "negative": (1,), "power": (number,)}
    if op in powers:
        return [graph.constant(power) for power in powers[op]]
    if op in ("add", "subtract"):
        # a/(a ± b) is written 1/(1 ± b/a), which uses each of them once.
        ratios = (graph.apply("over", b, graph.apply("nonzero", a)) for a, b in (args, args[::-1]))
        return [graph.apply("over", one, graph.apply(op, one, ratio)) for ratio in ratios]
    return [
        graph.apply("over", graph.apply("multiply", slope, graph.apply("nonzero", arg)), node)
        for arg, slope in zip(args, _slopes(graph, node), strict=True)
    ]
