import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy import optimize, special, stats

import possibly as ps
from possibly.api.possibility import contour_of
from tests.laws import check_laws

BETA = stats.beta(5, 2)
FAR_APART = stats.Mixture([stats.Normal(), stats.Normal(mu=300)])


def close(actual, expected, *, atol=1e-8, rtol=0):
    np.testing.assert_allclose(actual, expected, atol=atol, rtol=rtol)


@pytest.mark.parametrize("law", [BETA, stats.make_distribution(stats.beta)(a=5, b=2)])
def test_beta(law):
    p = ps.transform(law)
    close(p.contour([0.3, 0.5, 0.7, 0.9]), [0.0114324511, 0.1272276986, 0.5763323347, 0.4631030025])
    close(p.cut(0.05).intervals, [(0.40938271, 0.98217327)])
    assert p.contour([0, 0.8, 1, 1.1]).tolist() == [0, 1, 0, 0]


def test_beta_everywhere_against_high_precision():
    def exact(x):
        with mpmath.workdps(40):
            x = mpmath.mpf(x)
            bracket = (0.8, 1) if x < 0.8 else (0, 0.8)
            y = mpmath.findroot(
                lambda y: y**4 * (1 - y) - x**4 * (1 - x), bracket, "bisect", verify=False
            )
            return float(1 - abs(6 * x**5 - 5 * x**6 - 6 * y**5 + 5 * y**6))

    x = [1e-5, 0.01, *np.random.default_rng(1).random(20), 0.8 - 1e-7, 0.8 + 1e-5, 1 - 1e-9]
    expected, actual = [exact(point) for point in x], ps.transform(BETA).contour(x)
    close(actual, expected, atol=0, rtol=1e-8)
    assert (actual >= expected).all()


def test_a_value_does_not_depend_on_its_batch():
    p, x = ps.transform(BETA), np.random.default_rng(2).normal(0.7, 0.3, 200_000)
    assert p.contour(x)[:50].tolist() == [p.contour(point) for point in x[:50]]


@pytest.mark.parametrize(("loc", "scale"), [(0, 1), (1e9, 1), (0, 1e-9), (1e-9, 1e9), (1, 1e-9)])
def test_any_location_and_scale(loc, scale):
    x = loc + scale * np.array([-30, -10, -2.2, -0.01, 0, 0.7, 5, 10])
    close(
        ps.transform(stats.norm(loc, scale)).contour(x),
        2 * special.ndtr(-abs(x - loc) / scale),
        atol=0,
        rtol=1e-8,
    )


@pytest.mark.parametrize(
    ("law", "x", "expected"),
    [
        (stats.cauchy(), [1e-3, 5, -1e12, 1e100], lambda x: 2 / np.pi * np.arctan(1 / abs(x))),
        (stats.t(2), [-1e10, 1e120, 1e130, 1e140], lambda x: x**-2),
        (stats.laplace(), [0, 1e-9, -3, 500], lambda x: np.exp(-abs(x))),
        (stats.gamma(0.1), [0, 1e-200, 1e-5, 1, 300], stats.gamma(0.1).sf),
        (stats.pareto(0.3), [1, 7, 1e40], lambda x: x**-0.3),
        (
            stats.arcsine(),
            [0, 1e-6, 0.2, 0.9],
            lambda x: 4 / np.pi * abs(np.arcsin(x**0.5) - np.pi / 4),
        ),
        (stats.dgamma(0.5), [0, 1e-9, -2], lambda x: stats.gamma(0.5).sf(abs(x))),
        (
            stats.trapezoid(0.25, 0.75),
            [0.1, 0.25, 0.5],
            lambda x: np.where(x < 0.25, x**2 * 16 / 3, 1),
        ),
        (stats.uniform(2, 3), [2, 3.3, 5], np.ones_like),
    ],
)
def test_closed_forms(law, x, expected):
    close(ps.transform(law).contour(x), expected(np.array(x, dtype=float)), atol=0, rtol=1e-8)


def test_beside_a_smooth_valley():
    offsets = np.append(0, np.geomspace(1e-7, 1e-2, 30))
    close(ps.transform(stats.arcsine()).contour(0.5 + offsets), 2 / np.pi * np.arcsin(2 * offsets))


@pytest.mark.parametrize("power", [3, 4, 10, 40])
@pytest.mark.parametrize(("loc", "scale"), [(0, 1), (3e9, 1e9)])
def test_a_top_too_flat_for_floats(power, loc, scale):
    z = np.append(0, np.geomspace(1e-8, 1, 40) * np.resize([1, -1], 40))
    p = ps.transform(stats.gennorm(power, loc, scale))
    close(p.contour(loc + scale * z), 2 * stats.gennorm(power).sf(abs(z)))


def test_a_small_flat_top_keeps_its_ties():
    assert ps.transform(stats.trapezoid(0.5, 0.5001)).contour([0.5, 0.5001]).tolist() == [1, 1]


def test_an_end_at_which_scipy_gives_no_density():
    p = ps.transform(stats.make_distribution(stats.halfnorm)() * -1)
    assert p.contour(0) == 1
    assert 0 in p.region(0.5)


def test_mass_among_the_smallest_floats():
    law = stats.gamma(0.01)
    close(ps.transform(law).region(0.5).intervals, [(0, law.median())], atol=0, rtol=1e-6)


def test_a_density_that_overflows_far_out():
    assert ps.transform(stats.lognorm(0.1)).contour([5e-324, 1e300]).tolist() == [0, 0]


@pytest.mark.parametrize("law", [stats.norm(3, 2), stats.t(1.5), stats.uniform(2, 3), FAR_APART])
def test_hulls_agree_with_cuts(law):
    p, alphas = ps.transform(law), np.array([0, 1e-80, 1e-14, 1e-3, 0.4, 1])
    hulls = np.transpose(contour_of(p, "p").hulls(alphas))
    close(hulls, [p.cut(alpha).hull for alpha in alphas], atol=1e-9, rtol=1e-9)


def test_mode_on_the_boundary():
    close(ps.transform(stats.beta(1, 2)).region(0.99).intervals, [(0, 0.9)])


class Spiked(stats.rv_continuous):
    """A narrow mode that only the cdf gives away, and an upper tail that is 1 − cdf."""

    def _pdf(self, x):
        return 0.999 * stats.norm.pdf(x) + 0.001 * stats.norm.pdf(x, 3.3, 1e-7)

    def _cdf(self, x):
        return 0.999 * special.ndtr(x) + 0.001 * special.ndtr((x - 3.3) / 1e-7)


def test_a_hidden_spike_and_a_tail_without_its_own_formula():
    p = ps.transform(Spiked()())
    assert p.contour(3.3) == pytest.approx(1, abs=1e-6)
    close(p.contour([1, 12]), 0.999 * 2 * special.ndtr([-1, -12]), atol=0, rtol=1e-7)


def test_far_apart_modes():
    p, z = ps.transform(FAR_APART), special.ndtri(0.95)
    close(p.region(0.9).intervals, [(-z, z), (300 - z, 300 + z)])
    close(p.contour([10, 290]), 1.5239706e-23, atol=0, rtol=1e-7)


def test_equal_bins_of_a_histogram_tie():
    counts = np.array([1, 3, 0, 3, 2, 1, 5, 3, 2])
    law = stats.rv_histogram((counts, np.linspace(0.1, 1, 10)))
    expected = [counts[counts <= count].sum() / 20 for count in counts]
    p = ps.transform(law)
    close(p.contour(np.linspace(0.15, 0.95, 9)), expected)
    close(p.cut(0).intervals, [(0.1, 0.3), (0.4, 1)])


def test_the_lectures_other_orders():
    x, mean = np.linspace(0.01, 0.99, 41), 5 / 7
    for center, order in [(0.5, lambda x: x * (1 - x)), (mean, lambda x: -abs(x - mean))]:
        reach = abs(x - center)
        close(
            ps.transform(BETA, order).contour(x), BETA.cdf(center - reach) + BETA.sf(center + reach)
        )


def test_an_order_that_wanders_and_is_written_for_one_point():
    p = ps.transform(stats.uniform(0, 20 * np.pi), order=lambda x: math.cos(x))
    close(p.contour([0.5, 2, 40]), 1 - np.arccos(np.cos([0.5, 2, 40])) / np.pi)
    assert len(p.cut(0.5).intervals) == 11


def test_an_order_that_repeats_for_ever():
    turns = 2 * np.pi * np.arange(-3, 4)
    expected = np.sum(special.ndtr(turns + 0.3) - special.ndtr(turns - np.pi - 0.3))
    close(ps.transform(stats.norm(), np.sin).contour(0.3), expected)


def test_an_order_that_jumps_at_its_turns():
    close(ps.transform(stats.uniform(0, 2), lambda x: x % 1).contour([1, 1.3]), [0, 0.3])


def test_orders_in_plain_python():
    p = ps.transform(BETA, lambda x: math.log(x * (1 - x)))
    close(p.contour(0.3), BETA.cdf(0.3) + BETA.sf(0.7))
    ranked = ps.transform(stats.binom(2, 0.5), lambda k: [3, 1, 2][k])
    assert ranked.contour([0, 1, 2]).tolist() == [1, 0.5, 0.75]


def test_multivariate_laws_with_their_own_conventions():
    law = stats.multivariate_hypergeom([5, 5], 4)
    p = ps.transform(law, rng=1, draws=20_000)
    close(p.contour([[1, 3], [2, 2], [1.5, 2.5]]), [1 - law.pmf([2, 2]), 1, 0], atol=0.015)
    pair = stats.normal_inverse_gamma(a=3, b=2)
    assert ps.is_consistent(pair, ps.transform(pair, rng=1))


def test_named_orders():
    law, x = stats.gamma(3), np.array([1e-4, 1, 2.7, 9, 200])
    tails = {"cumulative": law.cdf(x), "survival": law.sf(x)}
    tails["symmetric"] = 2 * np.minimum(*tails.values())
    for order, expected in tails.items():
        close(ps.transform(law, order).contour(x), expected, atol=0, rtol=1e-8)
    counts, k = stats.poisson(4), np.array([0, 3, 12, 1000])
    close(ps.transform(counts, "cumulative").contour(k), counts.cdf(k))
    close(ps.transform(counts, "survival").contour(k), counts.sf(k - 1))


@pytest.mark.parametrize("law", [stats.binom(7, 0.5), stats.Binomial(n=7, p=0.5)])
def test_ties_count(law):
    masses = [Fraction(math.comb(7, k), 128) for k in range(8)]
    expected = [float(sum(other for other in masses if other <= mass)) for mass in masses]
    p = ps.transform(law)
    assert p.contour(range(8)).tolist() == expected
    assert p.contour([-1, 3.5, 8]).tolist() == [0, 0, 0]
    assert p.region(0.8).intervals == [(2, 5)]
    assert p.possibility(ps.above(5)) == 0.125


@pytest.mark.parametrize("rate", [3, 10**4, 10**7])
def test_both_modes_of_a_poisson_law(rate):
    p = ps.transform(stats.poisson(rate))
    assert p.contour([rate - 1, rate]).tolist() == [1, 1]
    assert p.cut(0).intervals == [(0, np.inf)]


@pytest.mark.parametrize(
    ("law", "value"),
    [(stats.poisson(0), 0), (stats.binom(4, 0), 0), (stats.binom(10**6, 1), 10**6)],
)
def test_a_law_with_one_value(law, value):
    assert ps.transform(law).cut(0).intervals == [(value, value)]


@pytest.mark.parametrize("loc", [0.1, 1e-9, 1e9])
def test_a_shifted_discrete_law(loc):
    k = np.arange(30)
    close(
        ps.transform(stats.poisson(3, loc)).contour(k + loc),
        ps.transform(stats.poisson(3)).contour(k),
    )


def test_laws_on_too_many_integers_to_list():
    k = np.array([1, 2, 1000, 10**6, 10**12])
    close(
        ps.transform(stats.zipf(1.5)).contour(k),
        special.zeta(1.5, k) / special.zeta(1.5),
        atol=0,
        rtol=1e-8,
    )
    close(ps.transform(stats.geom(1e-9)).contour(k[:4]), stats.geom(1e-9).sf(k[:4] - 1))
    assert ps.transform(stats.randint(0, 10**12)).interval() == (0, 10**12 - 1)


def test_tables_of_probabilities():
    p = ps.transform({"a": 0.7, "b": 0.2, "c": 0.1, "d": 0})
    assert p.contour(list("abcd")).tolist() == [1, 0.3, 0.1, 0]
    atoms = ps.transform(stats.rv_discrete(values=([0.5, 1, 4], [0.2, 0.5, 0.3])))
    assert atoms.contour([0.5, 0.7, 1, 4, 5]).tolist() == [0.2, 0, 1, 0.5, 0]
    gaps = ps.transform(stats.rv_discrete(values=([1, 2, 9], [0.2, 0.5, 0.3])))
    assert gaps.cut(0).intervals == [(1, 2), (9, 9)]


def test_von_mises_is_one_turn():
    law = stats.vonmises(2, loc=1)
    reach = optimize.brentq(lambda r: law.cdf(1 + r) - 0.95, 0, np.pi)
    close(ps.transform(law).interval(0.9), (1 - reach, 1 + reach))


def test_multivariate_normal_and_t():
    x, shape = np.array([1.0, -2.0]), np.array([[2, 0.5], [0.5, 1]])
    squared = x @ np.linalg.solve(shape, x)
    close(ps.transform(stats.multivariate_normal(cov=shape)).contour(x), np.exp(-squared / 2))
    p = ps.transform(stats.multivariate_t(shape=shape, df=3))
    close(p.contour(x), (1 + squared / 3) ** -1.5)
    check_laws(p)


def test_other_multivariate_laws_are_simulated():
    law = stats.multinomial(4, [0.2, 0.3, 0.5])
    outcomes = np.array([(a, b, 4 - a - b) for a in range(5) for b in range(5 - a)])
    masses = law.pmf(outcomes)
    p = ps.transform(law, rng=1)
    expected = [masses[masses <= mass * (1 + 1e-9)].sum() for mass in masses]
    close(p.contour(outcomes), expected, atol=4 * p.accuracy.standard_error)
    simplex = ps.transform(stats.dirichlet([3, 4, 5]), rng=1, draws=2000)
    assert simplex.contour([[2 / 9, 3 / 9, 4 / 9], [1, 1, 1]]).tolist() == [1, 1 / 2001]


def test_marginals_on_a_lattice_and_on_a_surface():
    counts = ps.transform(stats.multinomial(6, [0.2, 0.3, 0.1, 0.4]), rng=1, draws=2000)
    outcomes = np.array([k for k in np.ndindex(7, 7, 7, 7) if sum(k) == 6])
    best = [counts.contour(outcomes[outcomes[:, 1] == k]).max() for k in range(7)]
    assert counts.marginal(1).contour(range(7)).tolist() == best
    shares, rest = ps.transform(stats.dirichlet([2, 3, 4]), rng=1), np.linspace(0, 1, 2001)
    for first in (0.01, 0.3, 0.6):
        points = np.column_stack([0 * rest + first, (1 - first) * rest, (1 - first) * (1 - rest)])
        close(shares.marginal(0).contour(first), shares.contour(points).max(), atol=1e-4)
    with pytest.raises(ValueError, match="own draws"):
        shares.marginal(lambda v: v[0] * v[1]).interval()


@pytest.mark.parametrize(
    ("law", "order"),
    [
        (BETA, None),
        (BETA, "cumulative"),
        (BETA, lambda x: np.floor(5 * x)),
        (FAR_APART, None),
        (stats.levy(), None),
        (stats.beta(0.5, 0.5), None),
        (stats.poisson(3), None),
        (stats.poisson(3), lambda k: k % 2),
        (stats.binom(10**9, 0.3), None),
        (stats.skellam(3, 4), "symmetric"),
    ],
)
def test_laws(law, order):
    check_laws(ps.transform(law, order), examples=6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ps.transform(stats.norm(0, -1)), "parameters"),
        (lambda: ps.transform(stats.norm([0, 1])), "one distribution at a time"),
        (lambda: ps.transform(stats.gamma), "needs its parameters"),
        (lambda: ps.transform(stats.norm(), np.log), "order gave NaN"),
        (lambda: ps.transform(stats.cauchy(), np.cos), "rises and falls"),
        (lambda: ps.transform(stats.norm(), "cdf"), "cumulative"),
        (lambda: ps.transform(stats.norm(), quantity="x"), "for draws"),
        (lambda: ps.transform({"a": 3, "b": 4}), "sum to 7"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def by_cdf_alone(law):
    class Own(stats.rv_continuous):
        def _cdf(self, x):
            return law.cdf(x)

    return Own(0, *law.support())


@pytest.mark.parametrize(
    "law",
    [stats.logistic(), stats.expon(), stats.uniform(), stats.arcsine(), stats.weibull_max(3), BETA],
    ids=lambda law: law.dist.name,
)
def test_a_law_with_only_a_cdf(law):
    p, x = ps.transform(by_cdf_alone(law)), law.ppf(np.linspace(0.001, 0.999, 40))
    close(p.contour(x), ps.transform(law).contour(x), atol=1e-6)
    assert np.diff(law.cdf(p.region(0.99).intervals)).sum() >= 0.99


def test_a_ragged_cdf_has_no_density_but_has_tails():
    heights = np.random.default_rng(0).integers(4, size=30)
    law = stats.rv_histogram((heights + 0.0, np.arange(31.0)), density=False)
    with pytest.raises(ValueError, match="too many corners"):
        ps.transform(by_cdf_alone(law))
    x = np.linspace(2, 28, 50)
    close(ps.transform(by_cdf_alone(law), "cumulative").contour(x), law.cdf(x))


@pytest.mark.parametrize("law", [stats.gamma(1e7), stats.beta(1e9, 2e10), stats.f(1e9, 1e9)])
def test_a_density_that_has_lost_digits(law):
    close(np.diff(law.cdf(ps.transform(law).region(0.1).intervals)), [[0.1]], atol=2e-9)
