"""Every operation's enclosure holds the exact value, computed by mpmath, and is tight."""

import mpmath
import numpy as np
import pytest
from scipy import special

from possibly.extension.gradients import with_gradient
from possibly.extension.program import Program
from possibly.extension.rewriting import rewritten
from possibly.extension.symbols import Symbol, Tape

M = mpmath.mp.clone()
M.dps = 400
ANY, POSITIVE, UNIT = (-30, 30), (1e-9, 1e9), (-1, 1)
CASES = {
    "add": (np.add, lambda a, b: a + b, ANY),
    "subtract": (np.subtract, lambda a, b: a - b, ANY),
    "multiply": (np.multiply, lambda a, b: a * b, ANY),
    "tiny product": (np.multiply, lambda a, b: a * b, (-1e-170, 1e-170)),
    "huge product": (np.multiply, lambda a, b: a * b, (-1e170, 1e170)),
    "divide": (np.divide, lambda a, b: a / b, ANY),
    "general power": (np.power, lambda a, b: a**b, (0.01, 9)),
    "hypot": (np.hypot, M.hypot, ANY),
    "maximum": (np.maximum, max, ANY),
    "modulo": (lambda a, _: a % 0.7, lambda a, _: a % M.mpf(0.7), ANY),
    "floor": (lambda a, _: a // 0.7, lambda a, _: M.floor(a / M.mpf(0.7)), ANY),
    "cube": (lambda a, _: a**3, lambda a, _: a**3, ANY),
    "inverse square": (lambda a, _: a**-2, lambda a, _: a**-2, ANY),
    "fraction": (lambda a, _: a**-0.3, lambda a, _: a ** M.mpf(-0.3), POSITIVE),
    "share": (lambda a, b: a / (a + b), lambda a, b: a / (a + b), ANY),
    "root share": (
        lambda a, b: a / np.sqrt(a * a + b),
        lambda a, b: a / M.sqrt(a * a + b),
        POSITIVE,
    ),
    "root gap": (lambda a, b: np.sqrt(a * a + b) - a, lambda a, b: M.sqrt(a * a + b) - a, POSITIVE),
    "lower root": (lambda a, b: np.sqrt(a * a - b) - a, lambda a, b: M.sqrt(a * a - b) - a, (2, 3)),
    "entropy": (lambda a, _: a * np.log(a), lambda a, _: a * M.log(a), (1e-9, 2)),
    "special ndtr": (lambda a, _: special.ndtr(a), lambda a, _: M.ncdf(a), (-40, 9)),
    "special erf": (lambda a, _: special.erf(a), lambda a, _: M.erf(a), (-3, 3)),
    "special erfc": (lambda a, _: special.erfc(a), lambda a, _: M.erfc(a), (-5, 28)),
    "special ndtri": (
        lambda a, _: special.ndtri(a),
        lambda a, _: M.sqrt(2) * M.erfinv(2 * a - 1),
        (0.001, 0.999),
    ),
    "special gammaln": (lambda a, _: special.gammaln(a), lambda a, _: M.loggamma(a), (0.01, 4)),
    **{
        name: (lambda a, _, name=name: getattr(np, name)(a), lambda a, _, g=exact: g(a), span)
        for name, exact, span in [
            ("exp", M.exp, (-900, 900)),
            ("expm1", M.expm1, UNIT),
            ("log", M.log, POSITIVE),
            ("log2", lambda a: M.log(a, 2), POSITIVE),
            ("log10", M.log10, POSITIVE),
            ("log1p", M.log1p, (-0.99, 5)),
            ("sqrt", M.sqrt, POSITIVE),
            ("cbrt", M.cbrt, POSITIVE),
            ("sin", M.sin, ANY),
            ("cos", M.cos, (-1e9, 1e9)),
            ("tan", M.tan, ANY),
            ("arcsin", M.asin, UNIT),
            ("arccos", M.acos, UNIT),
            ("arctan", M.atan, ANY),
            ("sinh", M.sinh, ANY),
            ("cosh", M.cosh, ANY),
            ("tanh", M.tanh, ANY),
            ("arcsinh", M.asinh, ANY),
            ("arccosh", M.acosh, (1, 50)),
            ("arctanh", M.atanh, UNIT),
            ("absolute", abs, ANY),
        ]
    },
}


def program_of(function):
    tape = Tape()
    result = function(Symbol(tape, tape.input(0)), Symbol(tape, tape.input(1)))
    return rewritten(Program(tape, result.node))


def boxes_and_points(span, size=40):
    rng = np.random.default_rng(1)
    points = rng.uniform(*span, size=(2, size))
    reach = (span[1] - span[0]) * 10.0 ** rng.integers(-16, 0, size) * (np.arange(size) % 4 > 0)
    boxes = np.stack([points - reach * rng.random(size), points + reach * rng.random(size)], axis=1)
    return np.clip(boxes, *span), points


@pytest.mark.parametrize("name", CASES)
def test_an_enclosure_holds_the_exact_value(name):
    function, exact, span = CASES[name]
    boxes, points = boxes_and_points(span)
    ends = program_of(function).enclose(boxes)[0][0]
    for (low, high), point, box in zip(ends.T, points.T, boxes.T, strict=True):
        value = exact(*map(M.mpf, point))
        assert M.mpf(low) <= value <= M.mpf(high)
        if (box[0] == box[1]).all() and 1e-300 < abs(value) < 1e300:
            assert high - low <= (1e-11 if "special" in name else 1e-14) * abs(value)


@pytest.mark.parametrize("name", [name for name in CASES if "product" not in name])
def test_a_slope_enclosure_holds_the_exact_derivative(name):
    function, exact, span = CASES[name]
    boxes, points = boxes_and_points(span, 12)
    # The quotient brings in the second form of the gradient, by elasticities.
    program = program_of(lambda a, b: function(a, b) / (1 + b * b))
    slopes = with_gradient(program, on_boxes=True).enclose(boxes)[0][1:]
    for column in range(2):
        for (low, high), point in zip(slopes[column].T, points.T, strict=True):
            shift = [M.mpf(10) ** -120 * (index == column) for index in range(2)]
            moved = [
                [M.mpf(x) + sign * h for x, h in zip(point, shift, strict=True)] for sign in (1, -1)
            ]
            up, down = (exact(a, b) / (1 + b * b) for a, b in moved)
            assert M.mpf(low) <= (up - down) / (2 * shift[column]) <= M.mpf(high)
