"""Where NumPy gives a number although a step inside is undefined, the cut still holds it."""

import math

import numpy as np
import pytest
from scipy import special, stats

import possibly as ps
from tests.extension.test_certified import T, fuzzy

FUNCTIONS = [
    lambda x, y: np.where((y > 0.5) & (np.sqrt(x) < 5), 1, np.where(y > 0.5, 7, 1)),
    lambda x, y: np.where((np.sqrt(x) < 5) | (np.log(y) < 5), 1, 7),
    lambda x, y: np.where(~(np.arcsin(x / 3 - 0.8) > -9), x, 7),
    lambda x, y: np.where(np.logical_xor(x**1.5 >= 0, y > 5), 1, x),
    lambda x, y: np.where(np.sqrt(x) != 5, x, 7),
    lambda x, y: np.where(np.fmax(np.sqrt(x), 0) < 5, x, 7),
    lambda x, y: np.where(np.where(y > 0, np.log(x), 0) < 5, 1, 7),
    lambda x, y: np.exp(-1 / np.maximum(x, 0)) + x,
    lambda x, y: np.minimum(1 / np.clip(x, 0, 1), 5) - x * y,
    lambda x, y: np.arctan2(np.maximum(y, 0), x) - x,
    lambda x, y: np.arctan2(y, x) * np.hypot(x, y) - x,
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_cut_holds_every_value_that_numpy_gives(function):
    p = fuzzy(function, T(-1, 1, 2), T(-1, 1, 2))
    with np.errstate(all="ignore"):
        values = function(*np.meshgrid(*[np.linspace(-1, 2, 25)] * 2)).ravel()
    assert p.accuracy.method == "certified"
    assert p.cut(0).contains(values).all()
    assert np.isfinite(p.cut(0).hull).all()


def test_an_undefined_comparison_is_false_only_where_it_is_undefined():
    p = ps.extend(lambda x: np.where(np.sqrt(x) < 5, 1, 7), T(-1, 1, 2))
    assert list(p.cut(0.4).intervals) == [(1, 1), (7, 7)]
    assert p.cut(0.6).hull == (1, 1)
    guarded = ps.extend(lambda x: np.where(x > 0, np.where(np.log(x) < 1, 1, 7), 3), T(-1, 1, 2))
    assert list(guarded.cut(0).intervals) == [(1, 1), (3, 3)]


@pytest.mark.parametrize("step", [np.sign, lambda a: np.heaviside(a, 0.5)])
def test_a_step_of_an_undefined_value_is_a_failure(step):
    p = ps.extend(lambda x: step(np.log(x)), T(-1, 1.5, 2))
    assert p.cut(0.3).hull == (-math.inf, math.inf)
    assert p.cut(0.9).hull == (1, 1)


def test_a_count_of_zero_in_a_divisor_is_not_passed_over():
    p = fuzzy(lambda x, n: x / n, T(1, 2, 3), stats.binom(5, 0.5))
    assert p.cut(2 / 32).hull == (-math.inf, math.inf)
    assert p.cut(0.1).hull == pytest.approx((1.1 / 4, 2.9))
    assert "n = 0" in p.accuracy.notes[0]


def test_an_equation_has_no_root_at_a_pole_inside_its_bounds():
    p = ps.extend_implicit(lambda a, y: 1 / y - a, T(1, 2, 4), bounds=(-2, 2))
    assert p.cut(0).hull == pytest.approx((0.25, 1))


def test_a_limit_is_kept_where_the_divisor_is_the_constant_zero():
    p = ps.extend(lambda x: special.boxcox(x, 0) + x * np.sinc(0 * x), T(2, 3, 4))
    assert p.cut(0).hull == pytest.approx((math.log(2) + 2, math.log(4) + 4))


@pytest.mark.parametrize(("low", "high"), [(2, math.inf), (0, 1)])
def test_a_limit_that_is_unbounded_keeps_its_slope(low, high):
    cut = ps.extend(special.boxcox, ps.vacuous(low, high), ps.vacuous(0, 0)).cut(1)
    assert cut.contains(np.log(np.clip([1e-9, 0.5, 3, 1e9], low, high))).all()


def test_any_number_of_quotients_take_their_limits():
    def harmonics(x):
        return sum(np.sinc(k * x) for k in range(8))

    p = ps.extend(harmonics, T(-0.05, 0, 0.05))
    assert p.cut(1).hull == pytest.approx((8, 8))
    assert p.cut(0).hull == pytest.approx((harmonics(0.05), 8))


def test_a_table_of_unsigned_integers_may_fall():
    heights = np.array([1, 5, 9, 3], dtype=np.uint8)
    p = ps.extend(lambda x: np.interp(x, [0, 1, 2, 3], heights), T(0, 0.5, 3))
    assert p.cut(0).hull == pytest.approx((1, 9), abs=1e-5)


def test_an_angle_is_sharp_beside_the_origin():
    assert fuzzy(np.arctan2, T(0, 0, 1), T(-1, 0, 1)).cut(0).hull == pytest.approx((0, math.pi))


@pytest.mark.parametrize(
    ("divisor", "low", "high"),
    [(lambda x: x - 2, -1 / 3, 1), (lambda x: 2 - x, -1, 1 / 3), (lambda x: x + 0.5, -2, 1 / 3.5)],
)
def test_a_shifted_pole_leaves_its_gap(divisor, low, high):
    ends = np.ravel(ps.extend(lambda x: 1 / divisor(x), T(-1, 1, 3)).cut(0).intervals)
    assert ends == pytest.approx([-math.inf, low, high, math.inf])


def test_an_extreme_beside_a_switch_is_on_its_own_side():
    low, high = (1 / T(-1, 1, 3)).extremes(1.0)
    assert low.value < -1e12 < 1e12 < high.value
    jump = ps.extend(lambda x: np.where(x > 1, x - 5, x * (3 - x)), T(0, 1, 2))
    assert [end.value for end in jump.extremes(1.0)] == pytest.approx([-4, 2])
    assert np.ravel(jump.cut(0).intervals) == pytest.approx([-4, -3, 0, 2], abs=1e-12)


def test_poles_in_an_unbounded_support_are_no_failure():
    assert not ps.extend(lambda x: np.tan(x) + 1 / x, ps.gaussian(0.3, 0.1)).accuracy.notes


def test_two_poles_leave_a_gap_in_the_support_of_an_unbounded_input():
    p = ps.extend(lambda x: 1 / (x - 1) - 1 / (x + 1), ps.gaussian(0, 1))
    assert -1 not in p.cut(0)
    assert -2 in p.cut(0)
