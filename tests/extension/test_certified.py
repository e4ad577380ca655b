"""Proven bounds: against exact cuts, closed forms, and values of random expressions."""

import json
import math
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import mpmath
import numpy as np
import pytest
from scipy import stats

import possibly as ps
from tests.extension import expressions
from tests.laws import check_laws

STANDARD = json.loads((Path(__file__).parents[1] / "data" / "propagation.json").read_text())
T = ps.triangular


def fuzzy(function, *inputs, **options):
    return ps.extend(function, *inputs, dependence="noninteractive", **options)


@pytest.mark.parametrize("name", STANDARD)
def test_standard_functions_are_enclosed_within_the_tolerance(name):
    case = STANDARD[name]
    inputs = case["triangular_inputs"]
    function = eval(f"lambda {', '.join(inputs)}: {case['formula']}", vars(np).copy())
    p = fuzzy(function, *(T(*corners) for corners in inputs.values()))
    assert p.accuracy.method == "certified"
    assert p.accuracy.gap <= 1e-6
    for alpha, low, high in case["alpha_low_high"]:
        ((lower, upper),) = p.cut(alpha).intervals
        slack = 1e-6 * (high - low) + 1e-12 * abs(high)
        assert low - slack <= lower <= low
        assert high <= upper <= high + slack
    alphas, _, highs = np.array(case["alpha_low_high"]).T
    np.testing.assert_allclose(p.contour(highs[1:]), alphas[1:], atol=5e-6)
    cuts = [p.cut(alpha) for alpha in np.linspace(0.58, 0.68, 15)]
    assert all(inner <= outer for outer, inner in pairwise(cuts))


@pytest.mark.parametrize("alpha", [0, 1e-9, 0.013, 0.5, 0.777, 1])
def test_a_repeated_input_counts_once(alpha):
    x, half = T(0, 0.5, 1), Fraction(alpha) / 2
    low, high = (x * (1 - x)).cut(alpha).hull
    assert 0 <= half * (1 - half) - Fraction(low) < 1e-15
    assert 0.25 <= high < 0.25 + 1e-7


def test_reference_cuts():
    product = fuzzy(np.multiply, T(1, 4, 7), T(3, 6, 9))
    assert product.cut(0).intervals == [pytest.approx((3, 63))]
    assert product.cut(0.5).intervals == [pytest.approx((11.25, 41.25))]
    wave = np.sin(ps.vacuous(5.303005557240182, 6.303005557240182))
    assert wave.interval() == pytest.approx((-0.830597, 0.019819), abs=1e-6)
    assert (ps.vacuous(1, 4) ** 0.5).interval() == pytest.approx((1, 2))


def test_a_pole_splits_a_cut():
    p = fuzzy(np.divide, T(1, 2, 3), T(-1, 1, 3))
    assert p.cut(0).intervals == [pytest.approx((-math.inf, -1)), pytest.approx((1 / 3, math.inf))]
    assert p.cut(0.5).intervals == [pytest.approx((0.75, math.inf))]
    np.testing.assert_allclose(p.contour([-5, 0, 1, 100]), [4 / 11, 0, 2 / 3, 103 / 201], atol=1e-6)
    assert np.tan(T(1, 1.2, 2)).cut(0).intervals == [
        pytest.approx((-math.inf, math.tan(2))),
        pytest.approx((math.tan(1), math.inf)),
    ]


def test_a_jump_splits_a_cut():
    p = ps.extend(lambda x: np.where(x > 1.5, x + 10, x), T(0, 1, 2))
    assert p.cut(0.25).intervals == [pytest.approx((0.25, 1.5)), pytest.approx((11.5, 11.75))]
    assert p.contour(5) == 0
    assert p.possibility(ps.above(5)) == pytest.approx(0.5, abs=1e-6)


def test_a_branch_that_is_not_taken_may_be_undefined():
    p = ps.extend(lambda x: np.where(x > 0, np.sqrt(x), x), T(-1, 1, 4))
    assert p.cut(0).hull == pytest.approx((-1, 2), abs=1e-6)


def test_gaps_in_an_input_stay_gaps():
    modes = ps.transform(stats.Mixture([stats.Normal(mu=0), stats.Normal(mu=300)]))
    pieces = (2 * modes + 1).region(0.9).intervals
    np.testing.assert_allclose(pieces, np.add.outer([1, 601], [-3.2897, 3.2897]), atol=1e-4)


def test_levels_that_leave_the_domain_are_the_whole_line():
    p = np.sqrt(ps.gaussian(3, 1))
    assert p.cut(0.0026).hull == (-math.inf, math.inf)
    assert p.cut(0.0028).hull[0] > 0
    assert "up to 0.0027 are the whole line" in repr(p)
    assert p.contour(-4) == pytest.approx(2 * stats.norm.sf(3), rel=1e-5)
    with pytest.raises(ValueError, match="core"):
        np.log(T(-2, -1, 3))


def test_the_edge_of_a_domain_is_inside_it():
    assert ps.extend(lambda x: np.sqrt(1 - x * x), T(-1, 0, 1)).cut(0).hull == pytest.approx((0, 1))
    assert np.log(T(0, 1, 2)).cut(0).hull == pytest.approx((-math.inf, math.log(2)))


@pytest.mark.parametrize("level", [1e-4, 1e-9, 1e-40])
def test_small_possibilities_of_failure_keep_their_digits(level):
    reach = stats.norm.isf(level / 4)
    p = ps.extend(lambda x, y: x * y + np.exp(x / 9), ps.gaussian(20, 1), ps.gaussian(30, 4))
    limit = (20 + reach) * (30 + 2 * reach) + np.exp((20 + reach) / 9)
    assert p.possibility(ps.above(limit)) == pytest.approx(level, rel=1e-5)
    assert p.contour(limit) == pytest.approx(level, rel=1e-5)


def test_a_small_possibility_near_the_end_of_a_bounded_input():
    p = fuzzy(lambda x, y: x * np.sin(y) + np.cos(y), T(0, 1, 2), T(0, 1, 3))
    limit = math.hypot(2 - 1e-9, 1)
    assert p.possibility(ps.above(limit)) == pytest.approx(1e-9, rel=0.01)


def test_bounds_stay_outer_at_the_work_limit():
    def function(x, y):
        return np.sin(5 * x * y) + x * np.cos(7 * y) - y * x

    inputs = T(-2, 0, 2), T(-2, 0, 2)
    rough, sharp = fuzzy(function, *inputs, budget=12), fuzzy(function, *inputs)
    assert rough.accuracy.gap > 1e-3
    assert "work limit" in repr(rough)
    assert sharp.cut(0.2) <= rough.cut(0.2)


def test_the_maximum_of_a_plain_list_is_traced_and_other_branches_are_not():
    inputs = T(1, 2, 4), T(-1, 1, 3), T(0, 1, 5)
    p = fuzzy(lambda x, y, z: 2 * np.max([x, y]) - np.array([z, 3 * z - 4]).min(), *inputs)
    assert p.accuracy.method == "certified"
    assert p.cut(0).hull == pytest.approx((-3, 12))
    assert fuzzy(lambda x, y: x if x > y else y, *inputs[:2]).accuracy.method == "searched"


def test_many_inputs():
    inputs = [T(0, 1, 2 + index) for index in range(1000)]
    total = sum(inputs).assuming("noninteractive")
    assert total.cut(0.5).hull == pytest.approx((500, 1500 + 999 * 250))
    wavy = fuzzy(
        lambda *x: sum(each * (1 - each) for each in x), *(T(0, 0.2, 1) for _ in range(60))
    )
    assert wavy.cut(0.5).hull == pytest.approx((60 * 0.09, 15), abs=1e-5)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_scale_does_not_matter(scale):
    p = ps.extend(lambda x: x * (scale - x), T(0, 0.2 * scale, scale))
    assert p.cut(0.5).hull == pytest.approx((0.09 * scale**2, 0.25 * scale**2), rel=1e-6, abs=0)
    assert p.contour(0.09 * scale**2) == pytest.approx(0.5, abs=1e-6)


def test_answers_do_not_depend_on_the_order_of_questions():
    questions = [
        lambda p: p.cut(0.123),
        lambda p: p.contour([0.2, 1.7]).tolist(),
        lambda p: p.possibility(ps.above(2.1)),
        lambda p: p.accuracy,
    ]
    a, b = (fuzzy(lambda x, y: np.sin(x * y) + x * x, T(-1, 0, 2), T(0, 1, 3)) for _ in range(2))
    assert [ask(a) for ask in questions] == [ask(b) for ask in questions[::-1]][::-1]


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: np.dot([x, y], [1, -2]) + np.linalg.norm([x, y]),
        lambda x, y: np.exp(np.array([x, y])).sum() + np.stack([x, y]).max(),
        lambda x, y: np.clip(x, 0, np.inf) * np.polyval([1, 2, 3], y),
        lambda x, y: np.arctan2(x, y + 1) + (y + 1) ** x + 2**y + (x + 5) % 7,
    ],
)
def test_ordinary_numpy_is_traced(function):
    p = fuzzy(function, T(-1, 0.5, 1), T(1, 2, 3))
    assert p.accuracy.method == "certified"
    for extreme, end in zip(p.extremes(0.6), p.interval(0.6), strict=True):
        assert function(**extreme.inputs) == pytest.approx(end, abs=2e-5)


def test_a_negative_base_with_a_whole_exponent():
    p = fuzzy(np.power, T(-2, -1, 1), ps.finite({2: 1, 3: 0.5}))
    assert p.cut(0.4).hull == pytest.approx((-(1.6**3), 1.6**2))


@pytest.mark.parametrize("seed", range(36))
def test_no_value_of_a_random_expression_falls_outside_a_cut(seed):
    rng = np.random.default_rng(seed)
    binary = expressions.SMOOTH + expressions.KINKED * (seed % 3 > 0)
    text = expressions.random_text(rng, binary + expressions.BROKEN * (seed % 3 == 2))
    corners = np.sort(rng.normal(size=(3, 3)) * 2, axis=1)
    function = expressions.with_numpy(text.replace("m.sqrt(", "m.sqrt(99 + "))
    p = fuzzy(function, *(T(*row) for row in corners), budget=300)
    assert p.accuracy.method == "certified"
    for alpha in (0, 0.37, 0.9):
        low, high = (corners[:, [0, 2]] + alpha * (corners[:, [1]] - corners[:, [0, 2]])).T
        shares = np.clip(rng.uniform(-0.2, 1.2, size=(2000, 3)), 1e-12, 1 - 1e-12)
        points = low + shares * (high - low)
        with np.errstate(all="ignore"):
            values = function(*points.T)
        assert p.cut(alpha).contains(values[np.isfinite(values)]).all(), text
        if seed % 3 < 2:
            exact = expressions.with_mpmath(text.replace("m.sqrt(", "m.sqrt(99 + "))
            with mpmath.workdps(40):
                highest = exact(*map(mpmath.mpf, points[values.argmax()]))
            assert highest <= p.cut(alpha).hull[1], text


@pytest.mark.parametrize(
    "make",
    [
        lambda: T(1, 4, 7) * T(3, 6, 9),
        lambda: ps.extend(lambda x: np.abs(x - 0.5), ps.transform(stats.beta(5, 2))),
        lambda: ps.extend(lambda x: x * np.sin(x), T(0, 3, 7)),
        lambda: ps.transform(stats.binom(4, 0.3)) + T(0, 0.1, 0.3),
    ],
)
def test_laws(make):
    check_laws(make(), tolerance=2e-6, examples=4)
