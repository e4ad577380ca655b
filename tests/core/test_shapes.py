import math

import numpy as np
import pytest
from scipy import stats

import possibly as ps
from tests.laws import assert_valid, check_laws

SHAPES = {
    "finite": lambda: ps.finite({"a": 1, "b": 0.3, "c": 0.3, "d": 0}),
    "triangular": lambda: ps.triangular(-1, 0, 4),
    "right angle": lambda: ps.triangular(0, 0, 1e-12),
    "trapezoidal": lambda: ps.trapezoidal(1e12, 2e12, 3e12, 5e12),
    "vacuous": lambda: ps.vacuous(1, 2),
    "half line": lambda: ps.vacuous(0, math.inf),
    "point": lambda: ps.vacuous(3, 3),
    "nested": lambda: ps.nested_intervals({0.5: (1, 2), 0.9: (1, 5)}),
    "markov": lambda: ps.markov(3, low=1),
    "chebyshev": lambda: ps.chebyshev(3, 2),
    "gauss": lambda: ps.gauss(3, 2),
    "gaussian": lambda: ps.gaussian(1, 4),
    "gaussian vector": lambda: ps.gaussian([1, 2], [[1, 0.9], [0.9, 1]]),
    "singular": lambda: ps.gaussian([1, 2], [[1, 1], [1, 1]]),
    "own": lambda: ps.from_contour(lambda x: abs(math.sin(x)), (0, 9)),
    "own, unbounded": lambda: ps.from_contour(lambda x: np.exp(-abs(x - 40)), (-np.inf, np.inf)),
    "own vector": lambda: ps.from_contour(
        lambda v: max(0, 1 - abs(v[0] - 0.3) - abs(v[1] - 0.1)), [(-2, 2), (-1, 3)]
    ),
}


@pytest.mark.parametrize("make", SHAPES.values(), ids=SHAPES)
def test_laws(make):
    check_laws(make())


def test_gaussian_uses_the_rank_whatever_the_units():
    singular = ps.gaussian([0, 0], [[1, 1], [1, 1]])
    assert singular.contour([2, 2]) == pytest.approx(2 * stats.norm.sf(2))
    assert singular.contour([2, 1]) == 0
    mixed = ps.gaussian([0, 0], np.diag([1e-24, 1e24]))
    assert mixed.contour([1e-12, 1e12]) == pytest.approx(math.exp(-1))
    assert ps.gaussian(0, 1).contour(10) == pytest.approx(1.5239706e-23, rel=1e-7, abs=0)


def test_own_contour_has_exact_cuts_in_several_pieces():
    p = ps.from_contour(lambda x: np.sin(x) ** 2, (0, 2 * np.pi))
    np.testing.assert_allclose(p.cut(0.5).intervals, np.pi * np.array([[1, 3], [5, 7]]) / 4)
    assert p.contour(7) == 0


def test_own_contour_keeps_a_tail_that_underflows():
    p = ps.from_contour(lambda x: np.exp(-(x**2)), (-np.inf, np.inf))
    assert p.cut(0).intervals == [(-np.inf, np.inf)]


@pytest.mark.parametrize("law", [stats.expon(), stats.lognorm(1), stats.uniform()])
def test_moment_bounds_hold(law):
    x = law.rvs(20_000, random_state=1)
    mode = math.exp(-1) if law.dist.name == "lognorm" else 0
    rms = math.hypot(law.std(), law.mean() - mode)
    for p in ps.markov(law.mean()), ps.chebyshev(law.mean(), law.std()), ps.gauss(mode, rms):
        assert_valid(p.contour(x))


def test_nested_intervals_come_back_as_regions():
    stated = {0.5: (9, 11), 0.9: (8, 13), 1: (0, 20)}
    p = ps.nested_intervals(stated)
    assert {confidence: p.interval(confidence) for confidence in stated} == stated


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ps.finite({"a": 0.7, "b": 0.3}), "must reach 1"),
        (lambda: ps.finite({}), "must reach 1"),
        (lambda: ps.finite({"a": 1, "b": math.nan}), "NaN"),
        (lambda: ps.triangular(0, 2, 1), "low ≤ peak ≤ high"),
        (lambda: ps.triangular(0, 1, math.inf), "finite"),
        (lambda: ps.gaussian([0, 0], [[1, 2], [2, 1]]), "positive semi-definite"),
        (lambda: ps.gaussian(0, -1), "positive semi-definite"),
        (lambda: ps.gaussian([0, 0], [[1, 0], [0.5, 1]]), "symmetric"),
        (lambda: ps.gaussian([0, 0], np.eye(3)), "shape"),
        (lambda: ps.from_contour(lambda x: x / 2, (0, 1)), "must reach 1"),
        (lambda: ps.from_contour(lambda x: 2 * x, (0, 1)), "between 0 and 1"),
        (lambda: ps.from_contour(lambda v: v[0] / 2, [(0, 1)] * 2), "must reach 1"),
        (lambda: ps.nested_intervals({0.5: (0, 3), 0.9: (1, 4)}), "not nested"),
        (lambda: ps.triangular(0, 1, 2).region(95), "For 95%, pass 0.95"),
        (lambda: ps.triangular(0, 1, 2).contour([0, math.nan]), "NaN"),
        (lambda: ps.between(2, 1), "low ≤ high"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_compare_gives_a_verdict_with_evidence():
    narrow, wide = ps.gauss(0, 1), ps.chebyshev(0, 1)
    assert ps.compare(narrow, wide).verdict == "more specific"
    assert ps.compare(wide, narrow).verdict == "less specific"
    assert ps.compare(ps.gaussian(0, 1), ps.transform(stats.norm())).verdict == "equal"
    crossing = ps.compare(ps.finite({"a": 1, "b": 0.2}), ps.finite({"a": 0.5, "b": 1}))
    assert (crossing.verdict, crossing.first_lower_at) == ("incomparable", "b")
    assert ps.compare(ps.gaussian([0, 0], 1), ps.gaussian([0, 0], 2)).verdict == "more specific"


def test_the_steps_of_an_own_contour_keep_their_heights():
    p = ps.from_contour(lambda x: 1.0 if 1 <= x <= 2 else 0.3 * (0 <= x <= 3), (-1, 4))
    assert p.cut(0.3).intervals == [(0, 3)]


def test_an_own_contour_with_a_lone_gap_or_an_argument_for_each_coordinate():
    assert ps.from_contour(lambda x: (np.sin(x) / x) ** 2, (-20, 20)).contour(0) == 1
    p = ps.from_contour(lambda x, y: np.exp(-(x**2) - 4 * y**2), [(-3, 3), (-3, 3)])
    assert p.contour([0, 1]) == pytest.approx(np.exp(-4))


def test_sets_of_numbers_join_other_events():
    p = ps.triangular(0, 1, 3)
    assert p.possibility(ps.above(2.5) | {0.5}) == p.possibility({0.5} | ps.above(2.5)) == 0.5
    assert p.possibility(ps.between(0, 2) - ps.above(0.25)) == 0.25
    counts = ps.finite({1: 1, 2: 0.5, 3: 0.25})
    assert counts.possibility(~counts.cut(0.5) | ps.above(1)) == 0.5
