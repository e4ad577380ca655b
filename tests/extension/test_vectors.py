"""Marginals of vectors, and predicates as events."""

import math

import numpy as np
import pytest
from scipy import stats

import possibly as ps
from tests.laws import check_laws

PLANE = ps.gaussian([3, 4], np.eye(2))
DARWIN = [6.125, -8.375, 1, 2, 0.75, 2.875, 3.5, 5.125, 1.75, 3.625, 7, 3, 9.375, 7.5, -6]


@pytest.mark.parametrize(
    ("size", "squared_length", "method"),
    [
        (10, lambda t: t @ t, "certified"),
        (1000, lambda t: np.sum(t**2), "certified"),
        (10, lambda t: np.sum(np.abs(t) ** 2), "searched"),
        (10, lambda t: math.hypot(*t) ** 2, "searched"),
    ],
)
def test_steins_marginal(size, squared_length, method):
    p = ps.gaussian(np.full(size, 2.0), np.eye(size)).marginal(squared_length)
    phi = np.linspace(0.02, 3.5, 40) * 4 * size
    exact = stats.chi2.sf((math.sqrt(4 * size) - np.sqrt(phi)) ** 2, size)
    np.testing.assert_allclose(p.contour(phi), exact, atol=1e-6, rtol=0)
    assert p.contour(4 * size) == 1
    assert p.accuracy.method == method


def test_an_indefinite_quadratic_form_and_its_extremes():
    p = ps.gaussian([0, 0, 0], np.diag([1, 4, 9])).marginal(lambda v: v[0] * v[1] + v[2] ** 2 / 18)
    squared = stats.chi2.isf(0.05, 3)
    assert p.interval() == pytest.approx((-squared, squared))
    assert [each.value for each in p.extremes()] == pytest.approx([-squared, squared])


def test_a_ratio_has_fiellers_two_pieces():
    p = ps.gaussian([5, 1], np.eye(2)).marginal(lambda v: v[0] / v[1])
    squared = stats.chi2.isf(0.05, 2)
    left, right = np.sort(np.roots([1 - squared, -10, 25 - squared]))
    assert p.region().intervals == [
        pytest.approx((-math.inf, left), abs=1e-5),
        pytest.approx((right, math.inf), abs=1e-5),
    ]


def test_linear_combinations_of_a_long_correlated_vector_are_certified():
    rng = np.random.default_rng(0)
    factor, weights = rng.normal(size=(200, 150)), rng.normal(size=200)
    p = ps.gaussian(np.ones(200), factor @ factor.T).marginal(lambda v: np.arcsinh(v @ weights))
    reach = np.linalg.norm(weights @ factor) * stats.chi.isf(0.05, 150)
    assert p.interval() == pytest.approx(np.arcsinh(weights.sum() + np.array([-reach, reach])))
    assert p.accuracy.proven


def test_marginals_of_one_vector_share_its_root():
    difference = PLANE.marginal(0) - PLANE.marginal("x1")
    assert difference.contour(0) == pytest.approx(math.exp(-1 / 4))
    assert PLANE.marginal(lambda x0, x1: x0 - x1).interval() == pytest.approx(difference.interval())
    assert (PLANE @ [1, -1]).interval() == pytest.approx(difference.interval())
    assert PLANE.marginal(-1).name == "x1"


def test_a_vector_mixes_with_other_inputs():
    p = ps.extend(lambda v, k: k * np.linalg.norm(v), PLANE, ps.triangular(1, 2, 3))
    assert p.cut(0.2).hull[1] == pytest.approx(2.9 * (5 + stats.chi.isf(0.1, 2)))


def test_a_bent_cut_is_followed():
    def banana(v):
        return np.exp(-((v[..., 0] ** 2 + (v[..., 1] - v[..., 0] ** 2) ** 2 / 0.09) / 2))

    p = ps.from_contour(banana, [(-4, 4), (-2, 12)])
    reach = math.sqrt(-2 * math.log(0.05))
    assert p.marginal(0).interval() == pytest.approx((-reach, reach), abs=1e-4)


@pytest.mark.parametrize("size", [2, 5])
def test_a_step_with_no_slope_is_not_understated(size):
    p = ps.gaussian(np.zeros(size), np.eye(size)).marginal(lambda v: float(v[0] + v[1] > 2))
    exact = stats.chi2.sf(2, size)
    assert exact <= p.contour(1) <= exact + 0.05


def test_separate_modes_give_separate_pieces():
    draws = np.random.default_rng(0).normal(size=(4000, 2)) + 20 * (np.arange(4000) % 2)[:, None]
    pieces = ps.transform(draws, rng=1).marginal(lambda v: v[0] + v[1]).region(0.9).intervals
    np.testing.assert_allclose(pieces, [(-3.03, 3.03), (36.97, 43.03)], atol=0.35)


@pytest.mark.parametrize("shape", ["bent", "ring", "thin", "bounded"])
def test_a_marginal_of_draws_is_never_below_their_joint_contour(shape):
    a, b = np.random.default_rng(0).normal(size=(2, 2000))
    draws = {
        "bent": [a, a * a + b / 5],
        "ring": (1 + b / 20) * [np.cos(9 * a), np.sin(9 * a)],
        "thin": [1e9 * a, a + 1e-4 * b],
        "bounded": np.abs([a, b]),
    }[shape]
    joint = ps.transform(
        np.transpose(draws), rng=1, support=(0, None) if shape == "bounded" else None
    )
    p = joint.marginal(lambda v: v[1] - v[0] ** 2)
    heights = p.contour(draws[1] - draws[0] ** 2)
    assert (heights >= joint.contour(np.transpose(draws)) - 1e-3).all()


def test_a_marginal_of_draws_is_sharp_and_sees_a_pole():
    draws = np.random.default_rng(0).normal(size=(2000, 2))
    joint = ps.transform(draws, order=lambda v: -np.square(v).sum(axis=-1))
    p, reach = joint.marginal(lambda v: 3 * v[0] + 4 * v[1]), np.linspace(-3, 3, 31)
    exact = joint.contour(np.outer(reach, [0.6, 0.8]))
    assert (exact <= p.contour(5 * reach)).all()
    assert (p.contour(5 * reach) <= exact + 0.008).all()
    assert joint.marginal(lambda v: 1 / (v[0] - 2)).interval() == (-math.inf, math.inf)


def test_a_searched_pole_of_a_vector_is_unbounded():
    ratio = ps.gaussian([1, 1], np.eye(2)).marginal(lambda v: float(v[0]) / v[1])
    assert ratio.interval(0.5) == (-math.inf, math.inf)


def test_the_joint_contour_of_a_fit():
    fit = ps.infer(ps.models.Normal(), DARWIN, rng=1)
    assert fit.necessity(lambda theta: theta[0] > 0) == pytest.approx(0.865, abs=0.005)
    variance = fit.marginal(lambda sd: sd**2).interval()
    assert np.sqrt(variance) == pytest.approx(fit.marginal("sd").interval(), rel=2e-3)


@pytest.mark.parametrize(
    ("predicate", "distance"),
    [
        (lambda v: v[0] > v[1], math.sqrt(0.5)),
        (lambda v: (v[0] > 4) & (v[1] < 2), math.sqrt(5)),
        (lambda v: v[0] > 4 and v[1] < 2, math.sqrt(5)),
        (lambda v: v[0] > 6 or not v[1] > 2, 2),
        (lambda v: 5 < v[0] < 5.001, 2),
        (lambda v: v[0] == v[1], math.sqrt(0.5)),
        (lambda v: np.all(v > 5), math.sqrt(5)),
        (lambda v: any(v < 0), 3),
        (lambda v: np.linalg.norm(v) < 0.01, 4.99),
        (lambda x0, x1: x0 + x1 > 9, math.sqrt(2)),
        (lambda v: math.hypot(*v) > 7, 2),
    ],
)
def test_a_predicate_is_never_understated(predicate, distance):
    exact = math.exp(-(distance**2) / 2)
    assert exact * (1 - 1e-12) <= PLANE.possibility(predicate) <= exact * (1 + 1e-4)


@pytest.mark.parametrize(
    ("predicate", "distance"),
    [
        (lambda v: math.dist(v, (4, 5)) < 1e-6, math.sqrt(2) - 1e-6),
        (lambda v: 7 < math.hypot(*v) < 7.00001, 2),
        (lambda v: math.hypot(*v) > 9 or math.dist(v, (2, 4)) < 0.001, 0.999),
        (lambda x0, x1: math.fabs(x0) < 1e-7 and math.fabs(x1) < 1e-7, 5),
        (ps.gaussian([4, 4], 1e-14 * np.eye(2)).cut(0.5), 1),
    ],
)
def test_a_tiny_event_is_found_though_its_predicate_cannot_be_traced(predicate, distance):
    exact = math.exp(-(distance**2) / 2)
    assert exact <= PLANE.possibility(predicate) <= exact * (1 + 1e-4)


def test_an_event_that_is_not_found_is_not_passed_off_as_impossible():
    with pytest.warns(RuntimeWarning, match="too small to find"):
        assert ps.triangular(0, 1, 2).possibility(lambda x: math.isclose(x, 0.3)) > 0


def test_a_corner_in_many_dimensions():
    p, exact = ps.gaussian(np.zeros(6), np.eye(6)), stats.chi2.sf(6 * 1.5**2, 6)
    assert exact <= p.possibility(lambda v: np.all(v > 1.5)) <= exact * 1.03


def test_necessity_and_regions_of_other_contours():
    assert PLANE.necessity(lambda v: v[0] > 0 and v[1] < 6) == pytest.approx(1 - math.exp(-2))
    assert PLANE.possibility(lambda v: v[0] > 1 and v[0] < 0) == 0
    assert PLANE.necessity(lambda v: math.dist(v, (3, 6)) > 1e-6) < 1 - math.exp(-2)
    assert PLANE.possibility(set()) == 0
    disc = ps.gaussian([0, 0], np.eye(2)).cut(math.exp(-2))
    assert PLANE.possibility(disc) == pytest.approx(math.exp(-4.5), rel=1e-3)


def test_predicates_on_the_line():
    x = ps.triangular(0, 1, 2)
    assert x.necessity(lambda x: 0.25 < x < 1.5) == pytest.approx(0.5)
    assert x.possibility(lambda x: x > 2) == 0
    assert x.possibility(lambda x: math.exp(x) > 5) == pytest.approx(2 - math.log(5), abs=1e-5)
    count = ps.transform(stats.poisson(3))
    assert count.possibility(lambda k: k > 3 and k % 2) == count.contour(5)


def test_bad_input():
    with pytest.raises(ValueError, match="Choose from"):
        PLANE.marginal("z")
    with pytest.raises(ValueError, match="2 coordinates"):
        PLANE.marginal(2)
    with pytest.raises(ValueError, match="one quantity"):
        ps.triangular(0, 1, 2).marginal("z")
    with pytest.raises(TypeError, match="True or False"):
        PLANE.possibility(lambda v: v > 0)
    with pytest.raises(ValueError, match="must be traced"):
        ps.gaussian(np.zeros(20), np.eye(20)).possibility(lambda v: math.hypot(*v) > 9)


def test_laws():
    check_laws(PLANE.marginal(np.linalg.norm), tolerance=2e-6, examples=4)
