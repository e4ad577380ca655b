"""Splitting a function at a pole or a condition into two sheets, on which it has one less."""

from typing import NamedTuple

from possibly.extension.graph import Graph, Step
from possibly.extension.halves import Half, half_of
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

    def closed(self, above: bool) -> bool:
        """Return whether zero itself belongs to the side above it, or to the side below."""
        return self.op == ("nonnegative" if above else "positive")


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


def sheet(program: Program, switch: Switch, above: bool) -> tuple[Program, Half | None]:
    """Return the function where the switch's trigger is above zero, or where it is below.

    A guard keeps it there, unless a half is returned with it, to which the caller must keep.
    """
    graph, holds_at_zero = Graph(), switch.closed(above)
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
    # Beside a pole, only an exact enclosure can do without the guard's warning to the search.
    plain = switch.op in _COMPARISONS or (switch.op == "divide" and program.single_use)
    if plain and (half := half_of(program, switch.argument, above, holds_at_zero)):
        return Program(graph, nodes[program.outputs[0]]), half
    limit = signed(trigger(graph, switch.op, nodes[switch.argument]))
    if switch.op == "divide":
        # A divisor such as max(x, 0) is zero over a stretch, along which the rest still varies.
        holds_at_zero = any(graph.steps[at].op in _LEVELLING for at in graph.cone(limit))
    output = graph.apply("guard", nodes[program.outputs[0]], limit, number=float(not holds_at_zero))
    return Program(graph, output), None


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
