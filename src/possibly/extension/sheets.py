"""Splitting a function at a pole or a condition into two sheets, on which it has one less."""

from typing import NamedTuple

from possibly.extension.graph import Graph, Step
from possibly.extension.program import Program

# Each undecided switch doubles the work. With more, the gaps between sheets are left filled.
MOST_SWITCHES = 5
_COMPARISONS = ("positive", "nonnegative")
_LEVELLING = frozenset({"maximum", "minimum", "absolute", "floor", "where", *_COMPARISONS})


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
        if op in _COMPARISONS:
            conditions.append(Switch(op, args[0]))
        elif op == "tan" or (op == "divide" and program.steps[args[1]].op != "constant"):
            poles.append(Switch(op, args[-1]))
    return list(dict.fromkeys(conditions + poles))


def trigger(graph: Graph, op: str, argument: int) -> int:
    """Return the node whose sign decides a switch."""
    return graph.apply("cos", argument) if op == "tan" else argument


def sheet(program: Program, switch: Switch, above: bool) -> Program:
    """Return the function where the switch's trigger is above zero, or where it is below.

    At a `lone_pole`, it is for the caller to keep to that side.
    """
    graph, holds_at_zero = Graph(), switch.op == ("nonnegative" if above else "positive")
    # Clear of zero, x > 0 and x ≥ 0 agree.
    decided = _COMPARISONS if switch.op in _COMPARISONS and not holds_at_zero else (switch.op,)

    def signed(node: int) -> int:
        return node if above else graph.apply("negative", node)

    def swap(index: int, step: Step) -> int | None:
        if step.op not in decided or program.steps[index].args[-1] != switch.argument:
            return None
        if step.op in _COMPARISONS:
            return graph.constant(float(above))
        top = graph.apply("sin", *step.args) if step.op == "tan" else step.args[0]
        bottom = trigger(graph, step.op, step.args[-1])
        return graph.apply("over_positive", signed(top), signed(bottom))

    nodes = graph.replay(program.steps, swap)
    if lone_pole(program, switch):
        return Program(graph, nodes[program.outputs[0]])
    limit = signed(trigger(graph, switch.op, nodes[switch.argument]))
    if switch.op == "divide":
        # A divisor such as max(x, 0) is zero over a stretch, along which the rest still varies.
        holds_at_zero = any(graph.steps[at].op in _LEVELLING for at in graph.cone(limit))
    output = graph.apply("guard", nodes[program.outputs[0]], limit, number=float(not holds_at_zero))
    return Program(graph, output)


def lone_pole(program: Program, switch: Switch) -> tuple[int, float, bool] | None:
    """For a divisor ±(x − c) in a function that uses each input once: x's column, c and the sign.

    Its sheets are then boxes themselves, and need no guard.
    """
    if switch.op != "divide" or not program.single_use:
        return None
    divisor = program.steps[switch.argument]
    if divisor.op == "input":
        return int(divisor.number), 0.0, True
    operands = [program.steps[arg] for arg in divisor.args]
    kinds = sorted(operand.op for operand in operands)
    if divisor.op not in ("add", "subtract") or kinds != ["constant", "input"]:
        return None
    rises = operands[0].op == "input"
    x, c = operands if rises else operands[::-1]
    return int(x.number), -c.number if divisor.op == "add" else c.number, rises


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
