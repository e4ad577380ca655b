"""Solutions of equations."""

import math

import numpy as np
import pytest
from scipy import optimize, stats

import possibly as ps
from tests.laws import check_laws

T = ps.triangular


@pytest.mark.parametrize(("sine", "method"), [(np.sin, "certified"), (math.sin, "searched")])
def test_every_branch_is_found(sine, method):
    p = ps.extend_implicit(lambda x, y: sine(y) - x, T(0.2, 0.5, 0.8), bounds=(0, 10))
    low, high = math.asin(0.35), math.asin(0.65)
    first = np.array([(low, high), (math.pi - high, math.pi - low)])
    np.testing.assert_allclose(p.cut(0.5).intervals, [*first, *first + 2 * math.pi], atol=1e-6)
    assert p.contour(math.pi / 6) == pytest.approx(1, abs=1e-6)
    assert p.accuracy.method == method
    assert "within the bounds [0, 10]" in repr(p)


def test_the_lectures_fold():
    x = ps.transform(stats.beta(5, 2))
    p = ps.extend_implicit(lambda x, y: np.abs(x - 0.5) - y, x, bounds=(0, 0.5))
    y = np.array([0.05, 0.2, 0.3, 0.45])
    expected = np.maximum(x.contour(0.5 - y), x.contour(0.5 + y))
    np.testing.assert_allclose(p.contour(y), expected, atol=1e-6)


@pytest.mark.parametrize("m", [np, math])
def test_several_inputs_with_an_equation_undefined_on_a_bound(m):
    def colebrook(roughness, reynolds, f):
        return 1 / m.sqrt(f) + 2 * m.log10(roughness / 3.7 + 2.51 / (reynolds * m.sqrt(f)))

    p = ps.extend_implicit(colebrook, T(1e-4, 2e-4, 3e-4), T(1e5, 2e5, 3e5), bounds=(0, 1))
    corners = [(1.25e-4, 2.75e5), (2.75e-4, 1.25e5)]
    ends = [optimize.brentq(lambda f, x=x: colebrook(*x, f), 1e-3, 1) for x in corners]
    assert p.cut(0.5).intervals == [pytest.approx(ends, rel=1e-6)]
    assert p.accuracy.dependence == "unknown"


def test_a_pole_is_no_root():
    p = ps.extend_implicit(lambda x, y: np.tan(y) - x, T(0.5, 1, 2), bounds=(0, 3))
    assert p.cut(0).intervals == [pytest.approx((math.atan(0.5), math.atan(2)))]


def test_bad_input():
    x = T(1, 2, 3)
    with pytest.raises(ValueError, match="no root"):
        ps.extend_implicit(lambda x, y: y - x, x, bounds=(2.5, 9))
    with pytest.raises(ValueError, match="low < high"):
        ps.extend_implicit(lambda x, y: y - x, x, bounds=(9, 0))
    with pytest.raises(ValueError, match="last argument"):
        ps.extend_implicit(lambda x, y: x, x, bounds=(0, 9))
    with pytest.raises(ValueError, match="undefined"):
        ps.extend_implicit(lambda x, y: np.log(y) - x, x, bounds=(-1, 90))


def test_laws():
    p = ps.extend_implicit(lambda a, y: y**2 - a, T(1, 4, 9), bounds=(-5, 5))
    check_laws(p, tolerance=2e-6, examples=3)


def test_a_black_box_keeps_every_narrow_branch():
    p = ps.extend_implicit(
        lambda a, y: math.sin(y) - a, ps.vacuous(0.9985, 0.9992), bounds=(0, 200)
    )
    assert len(p.cut(1).intervals) == 64


def test_a_black_box_does_not_take_a_pole_for_a_root():
    p = ps.extend_implicit(lambda a, y: 1 / float(y) - a, ps.vacuous(1, 4), bounds=(-3, 4))
    assert p.cut(1).hull == pytest.approx((0.25, 1))


def test_a_black_box_that_only_touches_zero():
    p = ps.extend_implicit(lambda a, y: float(y - a) ** 2, ps.vacuous(-0.5, 0.5), bounds=(-3, 3))
    assert p.cut(1).hull == pytest.approx((-0.5, 0.5), abs=1e-4)


def test_a_black_box_that_touches_zero_with_a_kink_at_one_point():
    p = ps.extend_implicit(lambda a, y: math.fabs(y - a), T(1, 2, 3), bounds=(0, 5))
    low, high = p.interval()
    assert 1.05 - 1e-4 < low <= 1.05
    assert 2.95 <= high < 2.95 + 1e-4
