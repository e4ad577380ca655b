"""Derivatives of the operations, as steps of a graph `g`. Each is given its result and operands."""

from collections.abc import Callable

from possibly.extension.graph import Graph


def constants(*values: float) -> Callable[..., list[int]]:
    return lambda g, *_: [g.constant(value) for value in values]


def inverse(g: Graph, a: int) -> int:
    return g.apply("over", g.constant(1.0), a)


def square_plus(g: Graph, a: int, shift: float) -> int:
    return g.apply("add", g.apply("power", a, number=2.0), g.constant(shift))


def one_minus_square(g: Graph, a: int) -> int:
    return g.apply("negative", square_plus(g, a, -1.0))


def inverse_root(g: Graph, a: int) -> int:
    return g.apply("power", a, number=-0.5)


def quotient(op: str) -> Callable[..., list[int]]:
    return lambda g, y, a, b: [
        g.apply(op, g.constant(1.0), b),
        g.apply("negative", g.apply(op, y, b)),
    ]


def power(g: Graph, _: int, a: int, exponent: float) -> list[int]:
    # A fractional exponent less one is rounded, which "near_power" allows for.
    lower = g.apply("power" if exponent % 1 == 0 else "near_power", a, number=exponent - 1)
    return [g.apply("scale", lower, number=exponent)]


def general_power(g: Graph, y: int, a: int, b: int) -> list[int]:
    return [
        g.apply("over", g.apply("multiply", y, b), a),
        g.apply("multiply", y, g.apply("log", a)),
    ]


def share(g: Graph, y: int, a: int, b: int) -> list[int]:
    total = g.apply("add", a, b)
    return [g.apply("over", top, total) for top in (g.apply("share", b, a), g.apply("negative", y))]


def radicand(g: Graph, a: int, b: int) -> int:
    return g.apply("add", g.apply("multiply", a, a), b)


def root_share(g: Graph, y: int, a: int, b: int) -> list[int]:
    rest, inside = g.apply("share", b, g.apply("multiply", a, a)), radicand(g, a, b)
    return [
        g.apply("over", rest, g.apply("sqrt", inside)),
        g.apply("over", g.apply("scale", y, number=-0.5), inside),
    ]


def root_gap(g: Graph, y: int, a: int, b: int) -> list[int]:
    root = g.apply("sqrt", radicand(g, a, b))
    # The first form is the tighter, and the second keeps its sign where the first rounds to zero.
    tight = g.apply("subtract", g.apply("root_share", a, b), g.constant(1.0))
    signed = g.apply("negative", g.apply("over", y, root))
    return [g.apply("meet", tight, signed), g.apply("over_positive", g.constant(0.5), root)]


def hypot(g: Graph, _: int, a: int, b: int) -> list[int]:
    return [g.apply("root_share", p, g.apply("multiply", q, q)) for p, q in [(a, b), (b, a)]]


def angle(g: Graph, _: int, y: int, x: int) -> list[int]:
    """The angle jumps at the origin, and is held where y is below zero."""
    square = radicand(g, x, g.apply("multiply", y, y))
    above, jump = g.apply("leads", y, g.constant(0.0)), g.apply("wall", square)
    return [
        g.apply("add", g.apply("multiply", above, g.apply("over", top, square)), jump)
        for top in (x, g.apply("negative", y))
    ]


def secant(g: Graph, y: int, top: int, bottom: int, mean: int) -> list[int]:
    chosen = g.apply("by_quotient", top, bottom, mean)
    weight = g.apply("over", chosen, bottom)
    return [weight, g.apply("negative", g.apply("multiply", weight, y)), g.apply("not", chosen)]


def between(g: Graph, _: int, p: int, q: int, parts: float) -> list[int]:
    return [g.apply("over", g.constant(share), g.constant(parts)) for share in (1.0, parts - 1)]


def bell(g: Graph, a: int, rate: float, squared_height: float) -> int:
    """Return √(squared_height/π)·exp(rate·a²)."""
    pi = g.apply("arccos", g.constant(-1.0))
    height = g.apply("sqrt", g.apply("over", g.constant(squared_height), pi))
    square = g.apply("scale", g.apply("multiply", a, a), number=rate)
    return g.apply("multiply", height, g.apply("exp", square))


def larger(g: Graph, _: int, a: int, b: int) -> list[int]:
    return [g.apply("leads", a, b), g.apply("leads", b, a)]


def where(g: Graph, _: int, condition: int, a: int, b: int) -> list[int]:
    return [g.apply("subtract", a, b), condition, g.apply("not", condition)]


def floor(g: Graph, _: int, a: int, divisor: float) -> list[int]:
    return [g.apply("stairs", a, number=divisor)]


def modulo(g: Graph, y: int, a: int, divisor: float) -> list[int]:
    return [g.apply("subtract", g.constant(1.0), *floor(g, y, a, divisor))]
