"""The promise of `infer` under every model and route: by audit, by exact sums, and by symmetry.

Audits raise a false alarm less than once in 10,000. Sums allow a simulated contour four and a half
standard errors, which one point in 300,000 exceeds.
"""

import copy
import itertools

import numpy as np
import pytest
from scipy import special, stats

import possibly as ps
from benchmarks.make_coverage import CASES, run
from possibly import models
from tests.laws import assert_valid

ALPHAS = np.array([0.01, 0.05, 0.1, 0.2, 0.35, 0.5, 0.8])
GLM = models.GLM


def noise(heights, precision):
    draws = 0.3125 / precision**2
    return 4.5 * np.sqrt(heights * (1 - heights) / draws) + 2 / draws


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.design}: {case.quantity}")
def test_published_designs(case, effort):
    result = run(case, max(2, effort * case.replications // 250), seed=99)
    assert_valid(result.heights["calibrated"])


def random_designs(rng):
    """Yield (name, model, data, quantity, truth), at any scale and often on a boundary."""
    n, unit = int(rng.choice([2, 3, 6])), 10 ** rng.uniform(-12, 12)
    values, shape = unit * rng.uniform(1, 2, n), 10 ** rng.uniform(-1, 2)
    chance = rng.choice([0, 1e-9, rng.random(), 1])
    yield "normal", models.Normal(), values, rng.choice(["mean", "sd"]), {}
    yield "gamma", models.Gamma(), values, rng.choice(["mean", "shape"]), {"shape": shape}
    yield "exponential", models.Exponential(), values[:1], "mean", {}
    yield "lognormal", models.LogNormal(), values, "mean", {"sigma": min(shape, 3)}
    yield "Weibull", models.Weibull(), values, rng.choice(["shape", "median"]), {"shape": shape}
    spreads = {"sd_x": unit * shape, "sd_y": unit}
    yield "two means", models.TwoMeans(), (values, values[:2]), "difference", spreads
    pairs, tie = unit * rng.normal(size=(2, n + 1)), {"correlation": np.tanh(3 * rng.normal())}
    quantity = rng.choice(["correlation", "mean_ratio"])
    yield "pairs", models.BivariateNormal(), tuple(pairs), quantity, tie
    bounded = models.NormalMean(unit**2, (0, unit))
    yield "bounded mean", bounded, 0.0, "mean", {"mean": rng.choice([0, unit])}
    yield "norm", models.NormalMean(unit**2), values * rng.integers(2), "squared_norm", {}
    yield "binomial", models.Binomial(n - 1), 0, "p", {"p": chance}
    rate = {"rate": rng.choice([0, shape])}
    yield "Poisson", models.Poisson(rng.choice([0, 2])), 0, "rate", rate
    yield "multinomial", models.Multinomial(), [n - 1, 0, 0], "p1", {"p0": 0, "p1": chance}
    table, chances = [[1, 0], [1, n]], {"p1": rng.random(), "p2": rng.choice([0.01, 0.5])}
    yield "table", models.TwoByTwo(), table, rng.choice(["odds_ratio", "risk_ratio"]), chances
    rows = {"x": unit * np.arange(n + 1), "y": rng.gamma(2, size=n + 1), "k": np.arange(n + 1) % 2}
    yield "linear", GLM("y ~ x"), rows, "x", {}
    yield "logistic", GLM("k ~ x", "binomial"), rows, "x", {"x": rng.normal() / unit}
    yield "uniform", models.from_scipy(stats.uniform, loc=0), values[:1], "scale", {}
    yield "geometric", models.from_scipy(stats.geom), [2] * (n - 1), "p", {"p": max(chance, 0.2)}


@pytest.mark.parametrize("name", [design[0] for design in random_designs(np.random.default_rng(0))])
def test_random_designs(name, effort):
    rng, heights = np.random.default_rng(list(name.encode())), []
    for _ in range(effort):
        *design, truth = next(each for title, *each in random_designs(rng) if title == name)
        result = ps.audit(*design, truth=truth, replications=4 + effort // 4, widths=0, rng=rng)
        assert not result.failures
        heights.extend(result.heights["calibrated"])
    assert_valid(heights)


def test_the_largest_of_equal_means(effort):
    result = ps.audit(
        models.NormalMean(), np.zeros(4), np.max, replications=2 * effort, widths=0, rng=1
    )
    assert_valid(result.heights["calibrated"])


def assert_covers(heights, masses, slack=0.0):
    """Check the exact chance of a low contour. Rows are outcomes, and columns true values."""
    misses = [(masses * (np.asarray(heights) <= alpha)).sum(axis=0).max() for alpha in ALPHAS]
    assert (misses <= ALPHAS + slack + 1e-9).all()


def test_exact_counts_cover_everywhere(effort):
    chances, rng = np.linspace(0, 1, 401), np.random.default_rng(effort)
    for trials in [1, 2, *rng.integers(3, 40, effort)]:
        k = np.arange(trials + 1)
        heights = [ps.infer(models.Binomial(trials), count).contour(chances) for count in k]
        assert_covers(heights, stats.binom.pmf(k[:, None], trials, chances))
    for background in [0, *rng.uniform(0, 5, effort)]:
        k = np.arange(45)
        heights = [ps.infer(models.Poisson(background), count).contour(8 * chances) for count in k]
        assert_covers(heights, stats.poisson.pmf(k[:, None], 8 * chances + background))


def test_a_simulated_count_model_covers_everywhere(effort):
    # A copy of the family does not take the built-in model's route.
    model = models.from_scipy(copy.copy(stats.binom), n=2 + effort // 2)
    chances = np.linspace(0, 1, 201)
    k, precision = np.arange(3 + effort // 2), 0.01 if effort == 1 else 0.005
    heights = [ps.infer(model, [count], count, precision=precision).contour(chances) for count in k]
    masses = stats.binom.pmf(k[:, None], k[-1], chances)
    assert_covers(heights, masses, noise(ALPHAS, precision))


@pytest.mark.parametrize("grid", [True, False], ids=["conditioned", "enumerated"])
def test_a_logistic_slope_covers_everywhere(grid, effort):
    rows = (5 if grid else 2) + effort // 7
    x = np.arange(rows) if grid else np.random.default_rng(1).normal(size=rows).cumsum() * np.pi
    outcomes = np.array(list(itertools.product([0, 1], repeat=rows)))
    intercepts, slopes = np.meshgrid(np.linspace(-3, 3, 13), np.linspace(-2, 2, 41))
    logits = intercepts.ravel() + np.outer(x - x.mean(), slopes.ravel())
    masses = np.exp(outcomes @ logits - np.logaddexp(0, logits).sum(axis=0))
    fits = (ps.infer(GLM("y ~ x", "binomial"), {"x": x, "y": y}, precision=0.02) for y in outcomes)
    assert_covers([fit.profile("x").contour(slopes.ravel()) for fit in fits], masses)


def poisson_tails(seen, means):
    """Return, for each pair of true means, the exact joint contour and the profile ratio's tail."""
    a, b = np.indices((60, 2 * seen[1] + 80)).reshape(2, -1, 1)
    tops = stats.poisson.logpmf(a, a) + stats.poisson.logpmf(b, b)
    index, shares = np.flatnonzero((a == seen[0]) & (b == seen[1]))[0], means / means.sum(axis=0)

    def logs(first, second):
        return special.xlogy(a, first) + special.xlogy(b, second) - first - second - factorials

    factorials = special.gammaln(a + 1) + special.gammaln(b + 1)
    at_truth, held = logs(*means), logs((a + b) * shares[0], (a + b) * shares[1])
    return [
        (np.exp(at_truth) * (d >= d[index] - 1e-9)).sum(axis=0)
        for d in (tops - at_truth, tops - held)
    ]


TWO_COUNTS = models.Custom(
    lambda y, first, g: y * (first + g * np.arange(2)) - np.exp(first + g * np.arange(2)),
    lambda rng, size, first, g: rng.poisson(np.exp(first + g * np.arange(2)), size),
    dict.fromkeys(["first", "g"], (None, None)),
)


@pytest.mark.parametrize(("kind", "usual"), [("formula", 3), ("written", 2), ("formula", 400)])
def test_a_poisson_contrast_is_never_under_the_true_tail(kind, usual, effort):
    # Such a contour is valid. With hundreds of events on one side, no two outcomes tie.
    rng, precision = np.random.default_rng(usual), 0.01
    for _ in range(1 + effort // 3):
        seen = rng.poisson([2, usual])
        means = np.maximum(np.sqrt(seen) + rng.normal(0, [0.7, 0.4], (16, 2)), 0.2).T ** 2
        model, data = GLM("y ~ g", "poisson"), {"g": [0, 1], "y": seen}
        design = (TWO_COUNTS, seen) if kind == "written" else (model, data)
        fit, logs = ps.infer(*design, rng, precision=precision), np.log(means)
        joint, tails = poisson_tails(seen, means)
        tails = np.minimum(tails, joint / 0.02)
        heights = fit.profile("g").contour(logs[1] - logs[0])
        assert (heights >= tails - noise(tails.clip(max=1), precision)).all()
        heights = fit.contour(np.column_stack([logs[0], logs[1] - logs[0]]))
        assert (heights >= joint - noise(joint.clip(max=1), precision)).all()


TIED = np.array([1.0, 1.0, 2.0, 2.0, 2.0, 3.5, 3.5, 6.0])
STEPS = np.array([0, 0, 1, 1, 2, 2, 3, 5.0])


def censored(x):
    return stats.CensoredData.right_censored(x, np.arange(x.size) % 3 == 1)


# The model, how it takes a sample, a quantity in the sample's units, and whether that shifts too.
SYMMETRIC = {
    "normal": (models.Normal(), np.asarray, "mean", True),
    "normal sd": (models.Normal(), lambda x: x[1:3], "sd", False),
    "gamma": (models.Gamma(), np.asarray, "scale", False),
    "gamma pair": (models.Gamma(), lambda x: x[1:3], "mean", False),
    "exponential": (models.Exponential(), censored, "mean", False),
    "lognormal": (models.LogNormal(), np.asarray, "mean", False),
    "censored lognormal": (models.LogNormal(), censored, "median", False),
    "Weibull": (models.Weibull(), np.asarray, "mean", False),
    "censored Weibull": (models.Weibull(), censored, "scale", False),
    "two means": (models.TwoMeans(), lambda x: (x[1:3], x[3:]), "difference", False),
    "pairs": (models.BivariateNormal(), lambda x: (x, STEPS), "mean_x", True),
    "linear": (GLM("y ~ x"), lambda y: {"x": STEPS, "y": y}, "Intercept", True),
    "gamma link": (GLM("y ~ x", "gamma", link="identity"), lambda y: {"x": STEPS, "y": y}, "x", 0),
    "Gumbel": (models.from_scipy(stats.gumbel_r), np.asarray, "loc", True),
    "t": (models.from_scipy(stats.t, df=3), np.asarray, "loc", True),
    "written": (models.from_scipy(copy.copy(stats.expon), loc=0), np.asarray, "scale", False),
    "curved": (models.Normal(), np.asarray, lambda mean, sd: mean + 2 * sd, True),
}


@pytest.mark.parametrize("name", SYMMETRIC)
def test_units_and_origins_change_nothing(name, effort):
    model, form, quantity, shifts = SYMMETRIC[name]
    rng = np.random.default_rng(list(name.encode()))

    def ends(x):
        return np.array(ps.infer(model, form(x), 1, precision=0.03).profile(quantity).interval(0.8))

    plain, extremes = ends(TIED), rng.permutation([-12.0, 12.0])
    for unit in 10 ** np.append(extremes, rng.uniform(-12, 12, 4))[: 1 + effort // 4]:
        origin = shifts * rng.choice([-1e4, 1e4])
        assert ends(unit * (TIED + origin)) / unit - origin == pytest.approx(plain, rel=5e-3)


@pytest.mark.parametrize("family", ["binomial", "poisson", "gamma"])
def test_a_covariates_units_change_nothing(family, effort):
    y = TIED if family == "gamma" else np.array([0, 1, 0, 0, 1, 0, 1, 1])
    x = STEPS + np.sin(np.arange(8))

    def ends(unit):
        fit = ps.infer(GLM("y ~ x", family), {"x": unit * x, "y": y}, 1, precision=0.03)
        return unit * np.array(fit.profile("x").interval(0.8))

    plain = ends(1)
    for unit in [1e12, 1e-12, 3e-7][: 1 + effort // 10]:
        assert ends(unit) == pytest.approx(plain, abs=0.02 * np.ptp(plain))
