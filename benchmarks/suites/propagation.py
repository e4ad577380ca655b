"""Propagation: certified cuts of traced functions, and operator expressions."""

import json
from pathlib import Path

import numpy as np
from FuzzyMath import FuzzyNumberFactory
from scipy import optimize
from scipy.stats import qmc

import possibly as ps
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


def compiled(formula, inputs, library):
    return eval(f"lambda {', '.join(inputs)}: {formula}", vars(library).copy())


def cuts(function, corners):
    inputs = [ps.triangular(*each) for each in corners]
    p = ps.extend(function, *inputs, dependence="noninteractive")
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


def standard(name, formula, inputs, reference=None):
    function, corners = compiled(formula, inputs, np), list(inputs.values())
    error = distance_from(recipe(function, corners) if reference is None else reference)
    peer_error = None if reference is None else error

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
    for name, (formula, inputs) in OTHERS.items():
        yield from standard(name, formula, inputs)
    yield product()
    for size in (10, 100, 1000):
        yield from many_inputs(size)
