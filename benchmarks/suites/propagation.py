"""Propagation: certified cuts of traced functions, and operator expressions."""

import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from FuzzyMath import FuzzyNumberFactory
from scipy import optimize
from scipy.stats import qmc

import possibly as ps
from benchmarks import rigorous
from benchmarks.case import Case
from possibly.api.possibility import contour_of

LEVELS = np.linspace(0, 1, 21)
STANDARD = json.loads((Path(__file__).parents[2] / "tests/data/propagation.json").read_text())
# Functions with no published cuts. The recipe's own values, which are attained, check ours.
OTHERS = {
    "Friedman": (
        "10*sin(pi*a*b) + 20*(c - 0.5)**2 + 10*d + 5*e",
        dict.fromkeys("abcde", (0, 0.4, 1)),
    ),
    "Branin": (
        "(y - 5.1/(4*pi**2)*x**2 + 5/pi*x - 6)**2 + 10*(1 - 1/(8*pi))*cos(x) + 10",
        {"x": (-5, 2, 10), "y": (0, 7, 15)},
    ),
    "oscillator": (
        "1/sqrt((k - w*w)**2 + (2*z*w)**2)",
        {"w": (0.2, 0.7, 2), "z": (0.02, 0.05, 0.1), "k": (0.8, 1, 1.3)},
    ),
    "Goldstein-Price": (
        "(1 + (x + y + 1)**2*(19 - 14*x + 3*x*x - 14*y + 6*x*y + 3*y*y))"
        "*(30 + (2*x - 3*y)**2*(18 - 32*x + 12*x*x + 48*y - 36*x*y + 27*y*y))",
        {"x": (-2, -0.2, 2), "y": (-2, 0.1, 2)},
    ),
    "piston": (
        "2*pi*sqrt(M/(k + P*V*Ta/T0*(2*k)**2/(sqrt((P*S + 19.62*M - k*V/S)**2 + 4*k*P*V*Ta/T0)"
        " - (P*S + 19.62*M - k*V/S))**2))",
        {"M": (30, 45, 60), "S": (0.005, 0.0125, 0.02), "V": (0.002, 0.006, 0.01)}
        | {"k": (1e3, 3e3, 5e3), "P": (9e4, 1e5, 1.1e5), "Ta": (290, 293, 296)}
        | {"T0": (340, 350, 360)},
    ),
}
# Functions that reuse their inputs heavily.
ENGINEERING = {
    "the OTL circuit": (
        "((12*b/(a + b) + 0.74)*g*(e + 9) + 11.35*f + 0.74*f*g*(e + 9)/c)/(g*(e + 9) + f)",
        {"a": (50, 95, 150), "b": (25, 47, 70), "f": (0.5, 1.8, 3), "c": (1.2, 1.9, 2.5)}
        | {"e": (0.25, 0.7, 1.2), "g": (50, 170, 300)},
    ),
    "a robot arm": (
        "sqrt((a*cos(p) + b*cos(p + q) + c*cos(p + q + r) + d*cos(p + q + r + s))**2"
        " + (a*sin(p) + b*sin(p + q) + c*sin(p + q + r) + d*sin(p + q + r + s))**2)",
        dict.fromkeys("abcd", (0, 0.5, 1)) | dict.fromkeys("pqrs", (0, 3, 6.28)),
    ),
    "Σx²/(Σx)²": (
        "(a*a + b*b + c*c + d*d + e*e)/(a + b + c + d + e)**2",
        {name: (1, 2 + at / 4, 3 + at / 2) for at, name in enumerate("abcde")},
    ),
    "a steel column": (
        "F - P*(1/(2*B*D) + G/(B*D*H)/(1 - 2*7500**2*P/(pi**2*E*B*D*H**2)))",
        {"F": (330, 400, 470), "P": (1.3e6, 1.7e6, 2.1e6), "B": (290, 300, 310), "D": (16, 20, 24)}
        | {"H": (290, 300, 310), "G": (10, 30, 50), "E": (2e5, 2.1e5, 2.2e5)},
    ),
    "an RLC filter": (
        "R/sqrt(R*R + (w*L - 1/(w*C))**2)",
        {"R": (5, 12, 20), "L": (0.01, 0.015, 0.02), "C": (1e-5, 1.5e-5, 2e-5)}
        | {"w": (1e3, 2.6e3, 4e3)},
    ),
    "the least eigenvalue": (
        "(a + c)/2 - sqrt(((a - c)/2)**2 + b*b)",
        {"a": (1, 2.8, 5), "b": (-1, 0.1, 1), "c": (2, 4, 6)},
    ),
    "a Sharpe ratio": (
        "(0.05*a + 0.08*b + 0.12*c)/sqrt((0.1*a)**2 + (s*b)**2 + (t*c)**2 + 0.6*s*t*b*c)",
        dict.fromkeys("abc", (0.1, 0.35, 0.6)) | {"s": (0.12, 0.16, 0.2), "t": (0.2, 0.25, 0.3)},
    ),
    "Griewank": (
        "1 + (a*a + b*b + c*c + d*d)/4000 - cos(a)*cos(b/2**0.5)*cos(c/3**0.5)*cos(d/2)",
        dict.fromkeys("abcd", (-10, 2, 15)),
    ),
}
AGAINST_CODAC = ("camel", "ishigami", "borehole", "wing_weight", "Goldstein-Price", "piston")


def compiled(formula, inputs, library):
    return eval(f"lambda {', '.join(inputs)}: {formula}", vars(library).copy())


def contour(function, corners):
    inputs = [ps.triangular(*each) for each in corners]
    return ps.extend(function, *inputs, dependence="noninteractive")


def cuts(function, corners):
    p = contour(function, corners)
    return np.array([p.cut(alpha).hull for alpha in LEVELS])


def by_level(ends_of_box, corners):
    low, peak, high = np.transpose(corners)
    boxes = ((low + alpha * (peak - low), high - alpha * (high - peak)) for alpha in LEVELS[:-1])
    return np.array([ends_of_box(*box) for box in boxes])


def recipe(function, corners):
    """Corners, 256 Sobol points and three L-BFGS-B starts for each bound."""
    size = len(corners)
    unit = np.vstack(
        [np.indices([2] * size).reshape(size, -1).T, qmc.Sobol(size, rng=0).random(256)]
    )

    def ends(low, high):
        values = function(*(low + unit * (high - low)).T)
        return [
            sign
            * min(
                optimize.minimize(
                    lambda u, sign=sign: sign * function(*(low + u * (high - low))),
                    start,
                    method="L-BFGS-B",
                    bounds=[(0, 1)] * size,
                ).fun
                for start in unit[np.argsort(sign * values)[:3]]
            )
            for sign in (1, -1)
        ]

    return by_level(ends, corners)


def evolution(function, corners):
    def ends(low, high):
        bounds = np.column_stack([low, high])
        return [
            sign
            * optimize.differential_evolution(lambda x, s=sign: s * function(*x), bounds, rng=0).fun
            for sign in (1, -1)
        ]

    return by_level(ends, corners)


def distance_from(reference):
    width = np.diff(reference[:20])
    return lambda ends: float((np.abs(ends[:20] - reference[:20]) / width).max())


def errors(function, corners, reference=None):
    """Measure by published cuts; else ours by its proven gap, and a peer's by ours."""
    if reference is not None:
        return distance_from(reference), distance_from(reference)
    attained, gap = recipe(function, corners), contour(function, corners).accuracy.gap

    def error(ends):
        missed = (attained - ends[:20]) * [-1, 1] / np.diff(attained)
        return max(gap, missed.max())

    return error, distance_from(cuts(function, corners))


def standard(name, formula, inputs, reference=None):
    function, corners = compiled(formula, inputs, np), list(inputs.values())
    error, peer_error = errors(function, corners, reference)
    for peer, title, target in [
        (recipe, "corners, Sobol and L-BFGS-B", 2),
        (evolution, "differential evolution", 10),
    ]:
        if peer is recipe or reference is not None:
            yield Case(
                f"Certified cuts of {name}, 21 levels",
                lambda: cuts(function, corners),
                f"{title} (not proven)",
                lambda peer=peer: peer(function, corners),
                error=error,
                peer_error=peer_error,
                target=target,
            )


def against_codac(name, formula, inputs, process):
    """The peer solves every fifth level. Its error is its distance from our bounds."""
    function, corners = compiled(formula, inputs, np), list(inputs.values())
    boxes = by_level(lambda *box: box, corners)[2::5].tolist()
    return Case(
        f"Proven cuts of {name}, 21 levels",
        lambda: cuts(function, corners),
        "branch and bound on codac",
        lambda: np.array(process.submit(rigorous.ranges, formula, list(inputs), boxes).result()),
        peer_scale=5,
        error=errors(function, corners)[0],
        peer_error=distance_from(cuts(function, corners)[2::5]),
        target=2,
        wall=True,
    )


def single_calls():
    x, y, share = ps.triangular(1, 4, 7), ps.triangular(3, 6, 9), ps.triangular(0, 0.5, 1)
    # Under unknown dependence, the 95% interval cuts each input at 0.025.
    yield Case("The expression x + y", lambda: x + y)
    yield Case(
        "One interval of x·y", lambda: (x * y).interval(), error=lambda e: abs(e[1] - 6.925 * 8.925)
    )
    yield Case("One height of x·y", lambda: (x * y).contour(51.5625), error=lambda h: abs(h - 0.5))
    yield Case(
        "One possibility of x·y",
        lambda: (x * y).possibility(ps.above(51.5625)),
        error=lambda bound: abs(bound - 0.5),
    )
    yield Case(
        "One interval of x(1 − x)",
        lambda: (share * (1 - share)).interval(),
        error=lambda ends: abs(ends[0] - 0.025 * 0.975),
    )


def product():
    alphas = np.linspace(0, 1, 101)

    def ours():
        p = (ps.triangular(1, 4, 7) * ps.triangular(3, 6, 9)).assuming("noninteractive")
        return contour_of(p, "p").hulls(alphas)

    return Case(
        "Product of two triangles, 101 levels",
        ours,
        "FuzzyMath",
        lambda: (
            FuzzyNumberFactory.triangular(1, 4, 7, 101)
            * FuzzyNumberFactory.triangular(3, 6, 9, 101)
        ),
        error=lambda ends: np.abs(ends[0] - (1 + 3 * alphas) * (3 + 3 * alphas)).max(),
        target=2,
    )


def many_inputs(size):
    corners = [(1, 2, 3 + index / size) for index in range(size)]

    def chain(*x):
        return sum(a * b for a, b in zip(x, x[1:] + x[:1], strict=True)) / (1 + 1 / sum(x))

    for title, function in [("Sum", lambda *x: sum(x)), ("Monotone function", chain)]:
        exact = by_level(lambda low, high, f=function: [f(*low), f(*high)], corners)
        yield Case(
            f"{title} of {size:,} inputs, 21 levels",
            lambda function=function: cuts(function, corners),
            error=distance_from(exact),
        )


def cases():
    for name, case in STANDARD.items():
        reference = np.array(case["alpha_low_high"])[:, 1:]
        yield from standard(name, case["formula"], case["triangular_inputs"], reference)
    for name, (formula, inputs) in (OTHERS | ENGINEERING).items():
        yield from standard(name, formula, inputs)
    known = OTHERS | {name: (c["formula"], c["triangular_inputs"]) for name, c in STANDARD.items()}
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        process.submit(rigorous.ranges, "x", ["x"], []).result()
        yield from (against_codac(name, *known[name], process) for name in AGAINST_CODAC)
    yield from single_calls()
    yield product()
    for size in (10, 100, 1000):
        yield from many_inputs(size)
