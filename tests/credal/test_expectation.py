import math

import numpy as np
import pytest
from scipy import stats

import possibly as ps

N, INF = stats.norm, math.inf
HALF_NORMAL = math.sqrt(2 / math.pi)


@pytest.mark.parametrize(
    ("p", "f", "expected"),
    [
        (ps.triangular(8, 10, 13), None, (9, 11.5)),
        (ps.triangular(8e-12, 1e-11, 13e-12), None, (9e-12, 11.5e-12)),
        (ps.triangular(0, 0.5, 1), lambda x: x * (1 - x), (1 / 6, 1 / 4)),
        (ps.triangular(0, 1, 2), lambda x: 1 if x > 1.5 else 0, (0, 0.5)),
        (ps.triangular(0, 1, 2), lambda x: 1 / x, (math.log(2), INF)),
        (ps.triangular(0, 1, 2), np.log, (-1, math.log(4) - 1)),
        (ps.triangular(1, 2, 3), lambda x: (x - 1) ** -0.5, (2 * math.sqrt(2) - 2, 2)),
        (ps.triangular(-1, 1, 3), lambda x: 1 / x, (-INF, INF)),
        (ps.vacuous(0, 9), math.sin, (-1, 1)),
        (ps.gaussian(0, 1), None, (-HALF_NORMAL, HALF_NORMAL)),
        (ps.gaussian(0, 4), np.square, (0, 4)),
        (ps.gaussian(0, 1), np.exp, 2 * math.exp(0.5) * N.cdf([-1, 1])),
        (ps.markov(1), None, (0, INF)),
        (ps.chebyshev(0, 1), None, (-2, 2)),
        (ps.chebyshev(0, 1), np.square, (0, INF)),
        (ps.predict([1, 2, 3]), None, (-INF, INF)),
        (ps.predict([1, 2, 3]), lambda x: np.sqrt(np.abs(x) + 9), (None, INF)),
        (ps.predict([2]), np.tanh, (-1, 1)),
        (ps.transform(stats.binom(2, 0.5)), None, (0.5, 1.5)),
        (ps.finite({1: 1, 5: 0.25}), None, (1, 2)),
        (ps.finite({"a": 1, "b": 0.1, "c": 0}), {"a": 1, "b": INF, "c": -INF}, (1, INF)),
        (ps.CredalSet(["a", "b"], [({"a"}, 0, 0.5)]), {"a": INF, "b": 2}, (2, INF)),
        (ps.MassFunction({ps.between(0, 2): 0.5, ps.above(1): 0.5}), None, (0.5, INF)),
        (ps.MassFunction({ps.between(-1, 2): 0.5, ps.between(3, 4): 0.5}), np.square, (4.5, 10)),
        ([N(0, 1), N(1, 2), stats.poisson(1)], np.square, (1, 5)),
        (stats.zipf(2), None, (INF, INF)),
        (ps.Family(N, loc=(-1, 2), scale=(1, 2)), np.square, (1, 8)),
        (ps.Family(stats.poisson, mu=(1, 2)), None, (1, 2)),
        (ps.PBox(stats.uniform(0, 1), stats.uniform(1, 1)), np.square, (1 / 3, 7 / 3)),
        (ps.PBox(stats.pareto(1), stats.pareto(3)), None, (1.5, INF)),
    ],
)
def test_expectations_match_closed_forms(p, f, expected):
    for got, bound in zip(ps.expectation(p, f), expected, strict=True):
        assert bound is None or got == pytest.approx(bound, rel=1e-7, abs=1e-12 * (bound == 0))


def test_heavy_tails():
    assert ps.expectation(ps.transform(stats.cauchy())) == (-INF, INF)
    assert ps.expectation(ps.transform(stats.pareto(1.1))) == pytest.approx((1, 11))
    assert ps.expectation(ps.transform(stats.poisson(0.5))) == pytest.approx((0, 0.5))


def test_a_narrow_spike_is_not_missed():
    bounds = ps.expectation(
        ps.triangular(0, 1, 2), lambda x: np.exp(-(((x - 0.73711) / 1e-8) ** 2))
    )
    assert bounds == pytest.approx((0, 0.73711), abs=1e-6)


def test_vectors():
    p, reach = ps.gaussian([1, 2], [[4, 0], [0, 1]]), stats.chi(2).mean()
    lower, upper = ps.expectation(p)
    assert (*lower, *upper) == pytest.approx([1 - 2 * reach, 2 - reach, 1 + 2 * reach, 2 + reach])
    bounds = ps.expectation(p, lambda v: v[0] + v[1])
    assert bounds == pytest.approx(3 + math.sqrt(5) * reach * np.array([-1, 1]), rel=1e-5)
    bounds = ps.expectation(ps.gaussian([1, 0], np.eye(2)), lambda v: v @ v)
    assert bounds[1] == pytest.approx(1 + 2 * reach + 2, rel=1e-5)


def test_gaps_in_a_cut_are_left_out():
    p = ps.combine(ps.triangular(-3, -2, -1), ps.triangular(1, 2, 3), at_least=1)
    assert ps.expectation(p, abs) == pytest.approx((1.5, 2.5))


def test_decisions():
    demand = ps.triangular(0, 10, 20)
    losses = {stock: lambda x, stock=stock: abs(x - stock) for stock in (4, 10, 40)}
    decision = ps.decide(demand, losses | {"insure": 6})
    assert decision.losses[10] == pytest.approx((0, 5))
    assert (decision.best, decision.admissible) == (10, (4, 10))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ps.expectation(ps.finite({"a": 1})), "not numbers"),
        (lambda: ps.expectation(ps.finite({"a": 1}), {"b": 1}), "no value for 'a'"),
        (lambda: ps.expectation(ps.gaussian(0, 1), np.log), "NaN"),
        (lambda: ps.expectation(ps.gaussian(0, 1), {0: 1}), "not a dict"),
        (lambda: ps.decide(ps.gaussian(0, 1), {}), "one or more"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
