"""The promise, P{π(f(X)) ≤ α} ≤ α, for each way of propagating.

Inputs are drawn from the least favourable law of each contour, which puts its height uniform.
"""

import math

import numpy as np
import pytest
from scipy import stats

import possibly as ps
from possibly.api.possibility import contour_of
from possibly.measure.accuracy import Guarantee, Method
from possibly.shapes.trapezoid import Trapezoid
from tests.extension import expressions, landscapes
from tests.laws import assert_valid

SIZE = 3000


def on_edges(corners, levels, rng):
    """Return points of triangular inputs whose heights are the levels."""
    ends = np.where(rng.random(levels.shape) < 0.5, corners[:, :1], corners[:, 2:])
    return ends + levels * (corners[:, 1:2] - ends)


def coupled_levels(dependence, rng, count):
    if dependence == "independent":
        return rng.random((count, SIZE))
    shared = rng.random(SIZE)
    # With unknown dependence, the worst case has the inputs take turns at being implausible.
    return (shared + np.arange(count)[:, None] / count * (dependence == "unknown")) % 1


@pytest.mark.parametrize("dependence", ["unknown", "independent", "noninteractive"])
@pytest.mark.parametrize("route", ["certified", "searched"])
def test_random_functions_at_any_scale(dependence, route, effort):
    for seed in range(effort):
        rng = np.random.default_rng([seed, len(dependence), len(route)])
        inner = expressions.with_numpy(expressions.random_text(rng, expressions.SMOOTH, depth=2))
        scale = 10.0 ** rng.integers(-12, 13)

        def function(*x, inner=inner, scale=scale):
            plain = [np.asarray(each, dtype=float) for each in x] if route == "searched" else x
            return scale * inner(*(each / scale for each in plain))

        corners = scale * np.sort(rng.normal(size=(3, 3)), axis=1)
        corners[0, 1] = corners[0, seed % 3]
        inputs = [ps.triangular(*row) for row in corners]
        p = ps.extend(function, *inputs, dependence=dependence, batched=True)
        assert p.accuracy.method == route
        points = on_edges(corners, coupled_levels(dependence, rng, 3), rng)
        assert_valid(p.contour(function(*points)))


@pytest.mark.parametrize("kind", landscapes.KINDS)
def test_a_search_holds_what_the_certified_route_attains(kind, effort):
    """No end falls short by over a part in 1,000 of its cut's width, on two to four inputs."""
    alphas = np.array([*np.arange(20) / 20, 0.03, 0.61])
    for seed in range(100, 101 + effort // 3):
        function, corners = landscapes.drawn(kind, 2 + (seed - 100) % 3, seed)

        def opaque(*x, function=function):
            return function(*(np.asarray(each, dtype=float) for each in x))

        inputs, rule = [ps.triangular(*row) for row in corners], {"dependence": "noninteractive"}
        proven = contour_of(ps.extend(function, *inputs, budget=500, **rule), "proven")
        attained = np.array([cut.inner for cut in proven.cuts.at(alphas)])
        searched = ps.extend(opaque, *inputs, batched=True, **rule)
        found = np.array([searched.cut(alpha).hull for alpha in alphas])
        assert searched.accuracy.method == "searched"
        assert ((attained - found) * [-1, 1] <= 1e-3 * np.diff(attained)).all()


@pytest.mark.parametrize("dependence", ["unknown", "independent"])
def test_the_rules_are_attained_and_zadehs_is_not_valid_for_them(dependence):
    rng, corners = np.random.default_rng(0), np.tile([-1.0, 0.0, 1.0], (4, 1))
    largest = np.abs(on_edges(corners, coupled_levels(dependence, rng, 4), rng)).max(axis=0)
    inputs = [ps.triangular(*row) for row in corners]
    p = ps.extend(lambda *x: np.abs(np.stack(x)).max(), *inputs, dependence=dependence)
    assert_valid(p.contour(largest))
    assert np.mean(p.contour(largest) <= 0.25) > 0.2
    assert np.mean(p.assuming("noninteractive").contour(largest) <= 0.25) > 0.6


@pytest.mark.parametrize("order", [None, "survival", "cumulative", np.cos])
@pytest.mark.parametrize("draws", [1, 2, 40])
def test_random_sets_from_few_draws(order, draws, effort):
    rng, corners = np.random.default_rng(draws), np.array([[0.0, 1.0, 3.0]])
    law, size = stats.expon(), 60 * effort
    outcomes = law.rvs(size, random_state=rng) - on_edges(corners, rng.random((1, size)), rng)[0]
    options = {"dependence": "independent", "order": order, "draws": draws}
    results = (
        ps.extend(np.subtract, law, ps.triangular(*corners[0]), rng=seed, **options)
        for seed in range(size)
    )
    assert_valid([p.contour(y) for p, y in zip(results, outcomes, strict=True)])


def test_a_law_mixed_with_a_confidence_contour(effort):
    """The output is low unless the input is as high as the truth, so two p-values multiply."""
    rng, law, heights = np.random.default_rng(0), stats.uniform(), []
    for seed in range(300 * effort):
        # Its height at the truth, 0, is uniform.
        shift = rng.random()
        contour = Trapezoid(shift - 2, shift - 2, shift - 1, shift)
        contour.accuracy = ps.Accuracy(Guarantee.CONFIDENCE, Method.EXACT, "a pivot")
        p = ps.extend(
            lambda x, theta: np.minimum(x, 1e6 * theta + 1),
            law,
            ps.Possibility(contour),
            dependence="independent",
            order="survival",
            draws=200,
            rng=seed,
        )
        heights.append(p.contour(rng.random()))
    assert_valid(heights)


def test_marginals_of_vectors(effort):
    for seed in range(1 + effort // 4):
        rng = np.random.default_rng(seed)
        size = 2 + 3 * (seed % 3)
        factor, center = rng.normal(size=(size, size)), rng.normal(size=size)
        draws = center + rng.normal(size=(SIZE, size)) @ factor.T
        joint = ps.gaussian(center, factor @ factor.T)
        for function in (lambda v: v[0] * np.tanh(v[1]) + v[-1], lambda v: math.hypot(*v)):
            heights = joint.marginal(function).contour([function(v) for v in draws])
            # The extension principle itself, point by point, which implies the promise.
            assert (heights >= joint.contour(draws) - 1e-9).all()


def test_solutions_of_equations():
    rng, corners = np.random.default_rng(0), np.array([[1.0, 2.0, 4.0], [-1.0, 0.0, 2.0]])
    a, b = on_edges(corners, coupled_levels("independent", rng, 2), rng)
    inputs = [ps.triangular(*row) for row in corners]
    p = ps.extend_implicit(
        lambda a, b, y: (y - b) ** 2 - a, *inputs, bounds=(-9, 9), dependence="independent"
    )
    assert_valid(p.contour(b + rng.choice([-1, 1], SIZE) * np.sqrt(a)))
