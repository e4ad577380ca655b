"""Independent inputs with known laws. Each tolerance is at least 4 standard errors."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

import possibly as ps
from tests.laws import check_laws

NORMAL = stats.norm()


def drawn(function, *inputs, **options):
    return ps.extend(function, *inputs, dependence="independent", rng=1, **options)


def test_a_one_sided_order_bounds_a_small_probability_sharply():
    p = drawn(lambda *x: sum(x), *[NORMAL] * 8, order="survival")
    assert 0.5e-4 < p.possibility(ps.above(math.sqrt(8) * NORMAL.isf(1e-4))) < 2e-4
    assert (p.accuracy.guarantee, p.accuracy.method) == ("distribution", "simulated")


def test_the_default_order_is_the_outputs_density():
    p = drawn(np.add, NORMAL, stats.Normal(mu=1), draws=30_000)
    assert p.interval() == pytest.approx(stats.norm(1, 2**0.5).interval(0.95), abs=0.12)
    assert p.interval() == drawn(np.add, NORMAL, stats.Normal(mu=1), draws=30_000).interval()


def test_other_rules_transform_each_law_first():
    reach = 2 * NORMAL.isf(0.05 / 4)
    assert ps.extend(np.add, NORMAL, NORMAL).interval() == pytest.approx((-reach, reach))


@pytest.mark.parametrize("add", [np.add, lambda a, b: math.fsum([a, b])])
def test_laws_mixed_with_a_range_give_a_random_set(add):
    p = drawn(add, NORMAL, ps.triangular(-1, 0, 1), order="survival", draws=3000)
    exact = integrate.quad(lambda reach: NORMAL.sf(1.5 - reach), 0, 1)[0]
    assert p.possibility(ps.above(1.5)) == pytest.approx(exact, abs=0.03)
    assert p.contour(-50) == 1


def test_a_wide_range_costs_no_factor_of_two():
    p = drawn(np.add, stats.norm(0, 1e-4), ps.triangular(-1, 0, 1), draws=20_000)
    assert p.interval(0.9) == pytest.approx((-0.9, 0.9), abs=0.015)
    check_laws(p, examples=4)


def test_draws_outside_the_domain_are_counted():
    p = drawn(np.sqrt, stats.norm(2), order="survival", draws=20_000)
    assert p.contour(1e6) == pytest.approx(NORMAL.cdf(-2), abs=0.005)
    assert "count as the whole line" in repr(p)


def test_a_multivariate_law_and_several_outputs():
    law = stats.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]])
    out = drawn(
        lambda v: {"sum": v.sum(), "gap": v[0] - v[1]}, law, order="symmetric", draws=20_000
    )
    assert out["sum"].interval()[1] == pytest.approx(1.96 * math.sqrt(3), abs=0.15)
    assert out["gap"].interval()[1] == pytest.approx(1.96, abs=0.1)


def test_ranking_fixes_each_law_at_its_median():
    p = drawn(lambda a, b: 4 * a + 3 * b, NORMAL, NORMAL, order="symmetric", draws=20_000)
    assert [each.narrowing for each in p.ranking()] == pytest.approx([0.4, 0.2], abs=0.03)
    with pytest.raises(ValueError, match="draws"):
        p.extremes()


def test_a_black_box_that_wavers_over_a_range_is_searched_harder():
    def wavering(noise, x):
        return noise + x * math.sin(25 * x)

    def proven(noise, x):
        return noise + x * np.sin(25 * x)

    inputs, options = (stats.norm(0, 0.01), ps.vacuous(0, 1)), {"draws": 200, "rng": 1}
    found, exact = (
        ps.extend(function, *inputs, dependence="independent", **options).interval(0.5)
        for function in (wavering, proven)
    )
    assert found == pytest.approx(exact, abs=0.02)


def test_draws_fit_a_budget_with_every_call_counted():
    calls = []

    def f(x, y):
        calls.append(x)
        return float(x) + y

    p = ps.extend(f, stats.norm(), stats.norm(), dependence="independent", budget=200, rng=1)
    assert 0 in p.region(0.9)
    assert 190 < len(calls) <= 200
