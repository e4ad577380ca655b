"""Splitting a function at a pole or a condition into two sheets, on which it has one less."""

from typing import NamedTuple

from possibly.extension.graph import Graph, Step
from possibly.extension.program import Program

# Each undecided switch doubles the work. With more, the gaps between sheets are left filled.
MOST_SWITCHES = 5


class Switch(NamedTuple):
    """A place where the function changes course as the step `argument` passes zero.

    For "tan" it is the cosine of that step that passes zero.
    """

    op: str
    argument: int


def switches(program: Program) -> list[Switch]:
    """Return the conditions, which may make poles irrelevant, and then the poles."""
    conditions, poles = [], []
    for op, args, _ in program.steps:
        if op in ("positive", "nonnegative"):
            conditions.append(Switch(op, args[0]))
        elif op == "tan" or (op == "divide" and program.steps[args[1]].op != "constant"):
            poles.append(Switch(op, args[-1]))
    return list(dict.fromkeys(conditions + poles))


def trigger(graph: Graph, op: str, argument: int) -> int:
    """Return the node whose sign decides a switch."""
    return graph.apply("cos", argument) if op == "tan" else argument


def sheet(program: Program, switch: Switch, above: bool) -> Program:
    """Return the function where the switch's trigger is above zero, or where it is below."""
    graph = Graph()

    def signed(node: int) -> int:
        return node if above else graph.apply("negative", node)

    def swap(index: int, step: Step) -> int | None:
        if step.op != switch.op or program.steps[index].args[-1] != switch.argument:
            return None
        if step.op in ("positive", "nonnegative"):
            return graph.constant(float(above))
        top = graph.apply("sin", *step.args) if step.op == "tan" else step.args[0]
        bottom = trigger(graph, step.op, step.args[-1])
        return graph.apply("over_positive", signed(top), signed(bottom))

    nodes = graph.replay(program.steps, swap)
    limit = signed(trigger(graph, switch.op, nodes[switch.argument]))
    holds_at_zero = switch.op == ("nonnegative" if above else "positive")
    output = graph.apply("guard", nodes[program.outputs[0]], limit, number=float(not holds_at_zero))
    return Program(graph, output)


def settled(program: Program, outcomes: dict[Switch, bool]) -> Program:
    """Return the function where some conditions are known to hold or to fail."""
    graph = Graph()

    def swap(index: int, step: Step) -> int | None:
        known = step.args and outcomes.get(Switch(step.op, program.steps[index].args[-1]))
        return graph.constant(float(known)) if isinstance(known, bool) else None

    return Program(graph, graph.replay(program.steps, swap)[program.outputs[0]])


def guarded(program: Program, index: int) -> Program:
    """Return the program of one step, confined to the same part of the space as the whole."""
    graph = Graph()
    nodes = graph.replay(program.steps)
    node = nodes[index]
    for op, args, strict in program.steps:
        if op == "guard":
            node = graph.apply("guard", node, nodes[args[1]], number=strict)
    return Program(graph, node)
