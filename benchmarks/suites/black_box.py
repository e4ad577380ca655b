"""Propagation by search, draws and enumeration: black boxes, marginals, equations and workers."""

import itertools
import math
from functools import cache

import numpy as np
from scipy import optimize, stats

import possibly as ps
from benchmarks.case import Case
from benchmarks.suites.propagation import (
    OTHERS,
    STANDARD,
    by_level,
    compiled,
    cuts,
    distance_from,
    evolution,
    recipe,
)

T = ps.triangular
RECIPE = "corners, Sobol and L-BFGS-B"
# Functions that are not tame, on which the search goes on far longer.
RUGGED = {
    "log Goldstein-Price": (f"log({OTHERS['Goldstein-Price'][0]})", OTHERS["Goldstein-Price"][1]),
    "three crossing waves": (
        "sin(17*a - 9*b + 1) + sin(8*b + 21*c) + sin(13*c - 15*a + 2) + a*b - c",
        dict.fromkeys("abc", (0, 0.43, 1)),
    ),
    "a resonance with damping 5e-5": (
        "1/sqrt((1 - r*r)**2 + (2*z*r)**2)",
        {"r": (0.3, 0.8, 1.9), "z": (5e-5, 1e-4, 2e-4)},
    ),
}


class Opaque:
    """A function that cannot be traced, and that counts its calls."""

    def __init__(self, function):
        self.function, self.calls = function, 0

    def __call__(self, *x):
        self.calls += 1
        return self.function(*map(float, x))

    def on_any(self, *x):
        """Take one point, or arrays of them as the peers' first stage does."""
        return np.array(list(map(self, *x))) if isinstance(x[0], np.ndarray) else self(*x)

    def calls_of(self, job):
        self.calls = 0
        job()
        return self.calls


def against(job, box, corners, error, peer, title, target=None):
    def ours():
        return cuts(box, corners)

    def theirs():
        return peer(box.on_any, corners)

    return Case(
        job,
        ours,
        title,
        theirs,
        error=error,
        peer_error=error,
        target=target,
        note=lambda _: f"{box.calls_of(ours):,} calls against {box.calls_of(theirs):,}",
    )


def searched(name, formula, inputs, peers):
    box, corners = Opaque(compiled(formula, inputs, math)), list(inputs.values())
    certified = cache(lambda: distance_from(cuts(compiled(formula, inputs, np), corners)))
    for peer in peers:
        job = f"Black-box cuts of {name}, 21 levels"
        yield against(job, box, corners, lambda ends: certified()(ends), *peer)


def descent(function, low, high):
    """One L-BFGS-B run for each bound, where there are too many corners to list."""
    middle, bounds = (low + high) / 2, optimize.Bounds(low, high)
    return [
        sign * optimize.minimize(lambda x, s=sign: s * function(*x), middle, bounds=bounds).fun
        for sign in (1, -1)
    ]


def long_sum(size):
    corners = [(1, 2, 3 + index / size) for index in range(size)]
    error = distance_from(by_level(lambda low, high: [sum(low), sum(high)], corners))

    def total(*x):
        return math.fsum(x)

    return Case(
        f"Black-box sum of {size:,} inputs, 21 levels",
        lambda: cuts(total, corners),
        "one L-BFGS-B run a bound",
        lambda: descent(total, *np.transpose(corners)[::2]),
        peer_scale=20,
        error=error,
    )


def single_calls():
    """The first answer needs the survey; a later one starts from it."""

    def wavy(x, y):
        return math.sin(x * y) + x * x

    inputs = T(-1, 0, 2), T(0, 1, 3)
    p, fresh = ps.extend(wavy, *inputs), np.random.default_rng(0)
    yield Case(
        "Black box of two inputs, first interval", lambda: ps.extend(wavy, *inputs).interval()
    )
    yield Case("The same, a new cut", lambda: p.cut(fresh.uniform(0.05, 1)))
    # Each limit lies between other surveyed levels, so that no run gains from an earlier one.
    limits = (p.cut(level / 20).hull[1] - 0.01 for level in itertools.cycle(range(1, 19)))
    yield Case("The same, a new event", lambda: p.possibility(ps.above(next(limits))))


def stein(size):
    phi = np.linspace(0.1, 3, 200) * 4 * size
    exact = stats.chi2.sf((math.sqrt(4 * size) - np.sqrt(phi)) ** 2, size)
    return Case(
        f"Stein's marginal in {size:,} dimensions, 200 points",
        lambda: (
            ps.gaussian(np.full(size, 2.0), np.eye(size)).marginal(lambda t: t @ t).contour(phi)
        ),
        error=lambda heights: np.abs(heights - exact).max(),
    )


def searched_marginal(size):
    """The length of a normal vector, at the 19 levels whose cuts are balls of some size."""
    center, alphas = np.full(size, 3.0), np.arange(1, 20) / 20
    radii = stats.chi.isf(alphas, size)
    exact = math.hypot(*center) + np.outer(radii, [-1, 1])

    def ours():
        p = ps.gaussian(center, np.eye(size)).marginal(lambda t: math.hypot(*t))
        return [p.cut(alpha).hull for alpha in alphas]

    def end(radius, sign):
        ball = {"type": "ineq", "fun": lambda t: radius**2 - np.square(t - center).sum()}
        starts = center + np.random.default_rng(0).normal(size=(3, size)) / 4
        runs = (
            optimize.minimize(lambda t: sign * math.hypot(*t), t, constraints=ball) for t in starts
        )
        return sign * min(run.fun for run in runs)

    def error(ends):
        return np.abs(ends - exact).max()

    return Case(
        f"Black-box marginal in {size} dimensions, 19 levels",
        ours,
        "three SLSQP runs a bound",
        lambda: [[end(radius, sign) for sign in (1, -1)] for radius in radii],
        error=error,
        peer_error=error,
    )


def marginal_of_draws(size):
    draws = np.random.default_rng(0).gamma(3, size=(size, 2))
    joint, y = ps.transform(draws, rng=1), np.linspace(0, 60, 200)

    def on_grid():
        grid = np.stack(np.meshgrid(*[np.linspace(-2, 20, 1000)] * 2), axis=-1).reshape(-1, 2)
        heights, cells = np.zeros(y.size + 1), np.searchsorted(y, grid[:, 0] * grid[:, 1])
        np.maximum.at(heights, cells, joint.contour(grid))
        return heights

    return Case(
        f"Marginal of a product of {size:,} draws, 200 points",
        lambda: joint.marginal(lambda v: v[0] * v[1]).contour(y),
        "its joint contour on a 1,000 × 1,000 grid (errs low)",
        on_grid,
    )


def known_laws(size):
    laws, limit = [stats.norm()] * size, math.sqrt(size) * stats.norm.isf(1e-4)
    options = {"dependence": "independent", "order": "survival", "rng": 1}

    def plain():
        rng = np.random.default_rng(1)
        return np.mean(sum(law.rvs(10**6, random_state=rng) for law in laws) > limit)

    return Case(
        f"Failure probability of 1e-4, {size} known laws",
        lambda: ps.extend(lambda *x: sum(x), *laws, **options).possibility(ps.above(limit)),
        "the share of as many draws (one event, no contour)",
        plain,
        error=lambda bound: abs(bound - 1e-4),
        peer_error=lambda share: abs(share - 1e-4),
    )


def equations():
    angle, share = T(0.2, 0.5, 0.8), T(1, 2, 3)
    for title, equation, x, lowest in [
        ("Four branches of sin y = x", lambda x, y: np.sin(y) - x, angle, math.asin(0.215)),
        ("The same as a black box", lambda x, y: math.sin(y) - x, angle, math.asin(0.215)),
        ("A black box that touches zero, abs(y − x)", lambda x, y: math.fabs(y - x), share, 1.05),
    ]:
        yield Case(
            f"{title}, 95% region",
            lambda c=equation, x=x: ps.extend_implicit(c, x, bounds=(0, 10)).region(),
            error=lambda region, lowest=lowest: abs(region.hull[0] - lowest),
        )


def rate_of_return(size):
    inputs = [T(8, 10, 11 + year / size) for year in range(size)]

    def surplus(*x):
        return math.fsum(flow / (1 + x[-1]) ** t for t, flow in enumerate(x[:-1], 1)) - 6 * size

    def rate(*flows):
        return optimize.brentq(lambda y: surplus(*flows, y), 0, 1, xtol=1e-14)

    corners = [(8, 10, 11 + year / size) for year in range(size)]
    error = distance_from(by_level(lambda low, high: [rate(*low), rate(*high)], corners))

    def ours():
        p = ps.extend_implicit(surplus, *inputs, bounds=(0, 1), dependence="noninteractive")
        return np.array([p.cut(alpha).hull for alpha in np.linspace(0, 1, 21)])

    return Case(
        f"Black-box equation of {size} inputs, 21 levels",
        ours,
        f"brentq (one branch) inside {RECIPE}",
        lambda: recipe(Opaque(rate).on_any, corners),
        error=error,
        peer_error=error,
    )


def enumeration(trials):
    counts = [ps.transform(stats.binom(trials, share)) for share in (0.3, 0.4, 0.5)]

    def by_loop():
        heights, best = [each.contour(np.arange(trials + 1)).tolist() for each in counts], {}
        for (a, p), (b, q), (c, r) in itertools.product(*map(enumerate, heights)):
            y = a * b - c
            best[y] = max(best.get(y, 0), min(1, 3 * min(p, q, r)))
        return best

    return Case(
        f"Every one of {(trials + 1) ** 3:,} combinations of three counts",
        lambda: ps.extend(lambda a, b, c: a * b - c, *counts),
        "a loop over itertools.product",
        by_loop,
        target=2 if trials > 20 else None,
    )


def two_workers(steps):
    def slow_model(x, y, z):
        busy = sum(math.sin(step) for step in range(steps))
        return math.sin(x * y) + z * x + 0 * busy

    inputs = [T(0, 1, 2) for _ in range(3)]
    return Case(
        f"Black box with {steps:,} sines a call, on two workers",
        lambda: ps.extend(slow_model, *inputs, workers=2),
        "one worker",
        lambda: ps.extend(slow_model, *inputs),
        target=1.6,
        wall=True,
    )


def cases():
    tame, evolved = (recipe, RECIPE, 2), (evolution, "differential evolution", 2)
    for name, case in STANDARD.items():
        # With more inputs, differential evolution takes ten seconds and over.
        peers = [tame] + [evolved] * (len(case["triangular_inputs"]) < 4)
        yield from searched(name, case["formula"], case["triangular_inputs"], peers)
    for name, (formula, inputs) in OTHERS.items():
        yield from searched(name, formula, inputs, [tame])
    for name, (formula, inputs) in RUGGED.items():
        yield from searched(name, formula, inputs, [tame[:2]] + [evolved[:2]] * (len(inputs) > 2))
    yield from map(long_sum, (10, 100, 1000))
    yield from single_calls()
    yield from map(stein, (10, 100, 1000))
    yield from map(searched_marginal, (3, 10, 100))
    yield from map(marginal_of_draws, (10**3, 10**4, 10**5))
    yield from map(known_laws, (2, 8, 80))
    yield from equations()
    yield from map(rate_of_return, (2, 10))
    yield from map(enumeration, (9, 45, 99))
    yield two_workers(150_000)
