"""The elementary operations: each one's value, its enclosure and its derivatives."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.special

from possibly.extension import slopes
from possibly.extension.graph import Graph
from possibly.numerics import compounds, special
from possibly.numerics import intervals as iv
from possibly.numerics.arrays import Array, ArrayFunction

# NumPy tests its elementary functions to 4 units in the last place.
_LIBRARY_ULPS = 8


@dataclass(frozen=True)
class Operation:
    """One kind of step.

    Attributes:
        value: The operation on floats.
        enclosure: The operation on intervals, to within `ulps`.
        slopes: Builds the derivative in each operand from the graph, the result and the operands.
        domain: The range outside which the first operand makes the operation undefined.
        bounded: Whether values lie in [−1, 1], so that rounding must not carry them past that.
        numbered: Whether the step's number is passed as a last operand.
        rises: Whether it is an increasing function of its one operand.
    """

    value: Callable[..., Any]
    enclosure: iv.Rule
    ulps: int = 0
    slopes: Callable[..., Sequence[int]] = lambda *_: ()
    domain: tuple[float, float] | None = None
    bounded: bool = False
    numbered: bool = False
    rises: bool = False


def _rising(
    function: ArrayFunction,
    slope: Callable[[Graph, int, int], int],
    domain: tuple[float, float] | None = None,
    bounded: bool = False,
) -> Operation:
    rule = iv.rising(function, *(domain or ()))
    return Operation(
        function, rule, _LIBRARY_ULPS, lambda *a: [slope(*a)], domain, bounded, rises=True
    )


def _logarithm(function: ArrayFunction, base: float) -> Operation:
    def slope(g: Graph, _: int, a: int) -> int:
        return g.apply("over_positive", slopes.inverse(g, g.apply("log", g.constant(base))), a)

    return _rising(function, slope, (0.0, math.inf))


def _special(
    name: str, rule: iv.Rule, slope: Callable[[Graph, int, int], int], **more: Any
) -> Operation:
    value = getattr(scipy.special, name)
    return Operation(value, rule, special.ULPS, lambda *a: [slope(*a)], **more)


def _leads(a: Array, b: Array) -> Array:
    return np.array([a[0] > b[1], a[1] >= b[0]], dtype=float)


def _comparison(holds: Callable[[Array, float], Any]) -> Operation:
    def step(a: Array) -> Array:
        return np.asarray(holds(a, 0.0), dtype=float)

    return Operation(step, step, slopes=lambda g, _, a: [g.apply("jump", a)])


def _flat(rule: iv.Rule) -> Operation:
    """Return the slope of a function that is flat but for its jumps."""
    return Operation(np.zeros_like, rule)


_LARGER = Operation(np.maximum, np.maximum, slopes=slopes.larger)
_SMALLER = Operation(np.minimum, np.minimum, slopes=lambda g, y, a, b: slopes.larger(g, y, b, a))
_POSITIVE, _UNIT = (0.0, math.inf), (-1.0, 1.0)

OPERATIONS: dict[str, Operation] = {
    "add": Operation(np.add, np.add, 1, slopes.constants(1, 1)),
    "subtract": Operation(np.subtract, iv.subtract, 1, slopes.constants(1, -1)),
    "negative": Operation(np.negative, iv.negative, 0, slopes.constants(-1)),
    "scale": Operation(np.multiply, iv.scale, 1, lambda g, y, a, c: [g.constant(c)], numbered=True),
    "multiply": Operation(np.multiply, iv.multiply, 1, lambda g, y, a, b: [b, a]),
    "divide": Operation(np.divide, iv.divide, 2, slopes.quotient("over")),
    "over_positive": Operation(
        np.divide, iv.divide_by_positive, 2, slopes.quotient("over_positive")
    ),
    "power": Operation(np.power, iv.power, _LIBRARY_ULPS, slopes.power, numbered=True),
    "general_power": Operation(
        np.power, iv.general_power, _LIBRARY_ULPS, slopes.general_power, _POSITIVE
    ),
    "sqrt": _rising(
        np.sqrt, lambda g, y, a: g.apply("over_positive", g.constant(0.5), y), _POSITIVE
    ),
    "cbrt": _rising(
        np.cbrt,
        lambda g, y, a: slopes.inverse(
            g, g.apply("scale", slopes.square_plus(g, y, 0.0), number=3.0)
        ),
    ),
    "exp": _rising(np.exp, lambda g, y, a: y),
    "expm1": _rising(np.expm1, lambda g, y, a: g.apply("exp", a)),
    "log": _rising(np.log, lambda g, y, a: g.apply("over_positive", g.constant(1.0), a), _POSITIVE),
    "log2": _logarithm(np.log2, 2.0),
    "log10": _logarithm(np.log10, 10.0),
    "log1p": _rising(
        np.log1p,
        lambda g, y, a: slopes.inverse(g, g.apply("add", a, g.constant(1.0))),
        (-1.0, math.inf),
    ),
    "sin": Operation(
        np.sin, iv.sine, _LIBRARY_ULPS, lambda g, y, a: [g.apply("cos", a)], bounded=True
    ),
    "cos": Operation(
        np.cos,
        iv.cosine,
        _LIBRARY_ULPS,
        lambda g, y, a: [g.apply("negative", g.apply("sin", a))],
        bounded=True,
    ),
    "tan": Operation(
        np.tan,
        iv.tangent,
        _LIBRARY_ULPS,
        lambda g, y, a: [slopes.inverse(g, slopes.square_plus(g, g.apply("cos", a), 0.0))],
    ),
    "arcsin": _rising(
        np.arcsin, lambda g, y, a: slopes.inverse_root(g, slopes.one_minus_square(g, a)), _UNIT
    ),
    "arccos": Operation(
        np.arccos,
        lambda a: np.arccos(np.clip(a[::-1], -1, 1)),
        _LIBRARY_ULPS,
        lambda g, y, a: [
            g.apply("negative", slopes.inverse_root(g, slopes.one_minus_square(g, a)))
        ],
        _UNIT,
    ),
    "arctan": _rising(np.arctan, lambda g, y, a: slopes.inverse(g, slopes.square_plus(g, a, 1.0))),
    "angle": Operation(
        lambda y, x: np.arctan2(np.maximum(y, 0.0), x), iv.angle, _LIBRARY_ULPS, slopes.angle
    ),
    "sinh": _rising(np.sinh, lambda g, y, a: g.apply("cosh", a)),
    "cosh": Operation(
        np.cosh,
        lambda a: np.cosh(iv.magnitude(a)),
        _LIBRARY_ULPS,
        lambda g, y, a: [g.apply("sinh", a)],
    ),
    "tanh": _rising(np.tanh, lambda g, y, a: slopes.one_minus_square(g, y), bounded=True),
    "arcsinh": _rising(
        np.arcsinh, lambda g, y, a: slopes.inverse_root(g, slopes.square_plus(g, a, 1.0))
    ),
    "arccosh": _rising(
        np.arccosh,
        lambda g, y, a: slopes.inverse_root(g, slopes.square_plus(g, a, -1.0)),
        (1.0, math.inf),
    ),
    "arctanh": _rising(
        np.arctanh, lambda g, y, a: slopes.inverse(g, slopes.one_minus_square(g, a)), _UNIT
    ),
    "ndtr": _special(
        "ndtr", special.ndtr, lambda g, y, a: slopes.bell(g, a, -0.5, 0.5), bounded=True, rises=True
    ),
    "ndtri": _special(
        "ndtri",
        special.ndtri,
        lambda g, y, a: slopes.inverse(g, slopes.bell(g, y, -0.5, 0.5)),
        domain=(0.0, 1.0),
        rises=True,
    ),
    "erf": _special(
        "erf",
        scipy.special.erf,
        lambda g, y, a: slopes.bell(g, a, -1.0, 4.0),
        bounded=True,
        rises=True,
    ),
    "erfc": _special(
        "erfc", special.erfc, lambda g, y, a: g.apply("negative", slopes.bell(g, a, -1.0, 4.0))
    ),
    "log_gamma": _special("gammaln", special.log_gamma, lambda g, y, a: g.apply("digamma", a)),
    "absolute": Operation(np.abs, iv.magnitude, 0, lambda g, y, a: [g.apply("side", a)]),
    # These two divide by a positive constant.
    "floor": Operation(np.floor_divide, iv.floor_divide, 0, slopes.floor, numbered=True),
    "modulo": Operation(np.remainder, iv.remainder, 1, slopes.modulo, numbered=True),
    "maximum": _LARGER,
    "minimum": _SMALLER,
    # Conditions take the values 0 and 1.
    "positive": _comparison(np.greater),
    "nonnegative": _comparison(np.greater_equal),
    "either": _LARGER,
    "both": _SMALLER,
    "not": Operation(lambda a: 1 - a, lambda a: 1 - a[::-1], 0, slopes.constants(-1)),
    "where": Operation(np.where, iv.choose, 0, slopes.where),
    # The first operand, but where the second is zero its limit, which is the third.
    "patched": Operation(
        lambda a, at, limit: np.where(at == 0, limit, a),
        lambda a, at, limit: np.where(iv.touches_zero(at), iv.hull(a, limit), a),
        slopes=slopes.constants(1, 0, 0),
    ),
    # The first operand, on the part of the space where the second is not negative.
    "guard": Operation(
        lambda a, *_: a,
        lambda a, *_: a,
        slopes=lambda g, y, a, limit, strict: [g.constant(1.0), g.apply("wall", limit)],
        numbered=True,
    ),
    # These arise when a function is rewritten, after its domain has been checked.
    "share": Operation(lambda a, b: a / (a + b), compounds.share, 4, slopes.share),
    "root_share": Operation(
        lambda a, b: a / compounds.root(a, b), compounds.root_share, 16, slopes.root_share
    ),
    "root_gap": Operation(compounds.gap, compounds.root_gap, 16, slopes.root_gap),
    "hypot": Operation(np.hypot, compounds.hypot, _LIBRARY_ULPS, slopes.hypot),
    "xlogx": Operation(
        compounds.x_log_x,
        compounds.xlogx,
        16,
        lambda g, y, a: [g.apply("add", g.apply("log", a), g.constant(1.0))],
    ),
    "between": Operation(
        lambda p, q, _: q, lambda p, q, _: iv.hull(p, q), 0, slopes.between, numbered=True
    ),
    "secant": Operation(
        lambda top, bottom, mean: np.where(bottom == 0, mean, top / bottom),
        compounds.secant,
        2,
        slopes.secant,
    ),
    # Two forms of one value, of which the first gives the slopes.
    "meet": Operation(lambda a, _: a, iv.meet, 0, slopes.constants(1, 0)),
    # The rest arise only as derivatives.
    "over": Operation(np.divide, iv.divide_slope, 2, slopes.quotient("over")),
    "near_power": Operation(np.power, iv.power, 1024, slopes.power, numbered=True),
    "digamma": Operation(scipy.special.digamma, special.digamma, special.ULPS),
    "by_quotient": Operation(lambda top, bottom, mean: 1.0 * (bottom != 0), compounds.by_quotient),
    "nonzero": Operation(np.positive, lambda a: np.where(iv.touches_zero(a), iv.ENTIRE, a)),
    "side": Operation(np.sign, iv.sign_slope),
    "leads": Operation(lambda a, b: (1 + np.sign(a - b)) / 2, _leads),
    "jump": _flat(lambda a: iv.spike(iv.touches_zero(a), 0.0)),
    "wall": _flat(lambda a: iv.spike(iv.touches_zero(a), -np.inf)),
    "stairs": Operation(
        lambda a, _: np.zeros_like(a), lambda a, c: iv.spike(iv.wraps(a, c), 0.0), numbered=True
    ),
}

CONDITIONS = frozenset({"positive", "nonnegative", "either", "both", "not"})
JUMPS = CONDITIONS | {"where", "floor", "modulo", "guard"}


def domain_of(op: str, number: float) -> tuple[float, float] | None:
    """Return the range to which a step's first operand is confined, if there is one."""
    if op == "power":
        return _POSITIVE if number % 1 else None
    return OPERATIONS[op].domain if op in OPERATIONS else None
