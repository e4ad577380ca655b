"""What we assume of SciPy, above all where it has no public name."""

import numpy as np
import pytest
from scipy import interpolate, stats

import possibly as ps
from possibly import models
from possibly.inference.fitting import Fit
from possibly.inference.path import Path
from possibly.inference.refits import refit
from possibly.models.censoring import lifetimes
from possibly.models.densities import DENSITIES
from possibly.models.estimators import ESTIMATORS
from possibly.numerics.hermite import monotone_cubic
from tests.inference.cases import close

SHAPES = {
    "t": [(0.4,), (1e7,)],
    "genextreme": [(-0.4,), (0.0,), (1e-12,), (0.6,)],
    "genpareto": [(-0.4,), (0.0,), (2.0,)],
    "gennorm": [(0.5,), (6.0,)],
    "burr12": [(0.5, 2.0), (30.0, 0.1)],
    "fisk": [(3.0,)],
    "lomax": [(0.5,), (40.0,)],
    "pearson3": [(-1.5,), (0.0,), (0.1,), (2.0,)],
    "exponnorm": [(0.01,), (3.0,)],
    "skewnorm": [(-4.0,), (0.5,)],
    "skellam": [(3.0, 2.0), (1e-9, 0.5), (400.0, 390.0)],
    "nbinom": [(0.3, 0.2), (50.0, 0.99), (2.0, 1.0)],
}


@pytest.mark.parametrize("name", DENSITIES)
def test_our_densities_are_scipys(name):
    family, counts = getattr(stats, name), [np.arange(9.0), np.array([0.0, 700])]
    counts += [np.arange(-9.0, 3)] * (name == "skellam")
    discrete = isinstance(family, stats.rv_discrete)
    for shapes in SHAPES[name]:
        for x in counts if discrete else [np.linspace(-4.1, 9, 30)]:
            expected = (family.logpmf if discrete else family.logpdf)(x, *shapes)
            with np.errstate(all="ignore"):
                ours = DENSITIES[name](x[None], *np.reshape(shapes, (-1, 1, 1)))[0]
            assert np.exp(np.nan_to_num(ours, nan=-np.inf)) == pytest.approx(np.exp(expected))


def test_censored_data_keep_their_private_arrays():
    data = stats.CensoredData(uncensored=[3], right=[5], interval=[[1, 1], [7, np.inf]])
    assert sorted(zip(*lifetimes(data), strict=True)) == [(1, 1), (3, 1), (5, 0), (7, 0)]


def test_families_declare_their_shapes_privately():
    assert models.from_scipy(stats.skewcauchy).bounds["a"] == (-1, 1)
    assert models.from_scipy(stats.nbinom).bounds == {"n": (0, np.inf), "p": (0, 1)}


@pytest.mark.parametrize(("family", "shape"), [(stats.loggamma, "c"), (stats.poisson, "mu")])
def test_the_method_that_subclasses_define_is_the_public_density(family, shape):
    model, y = models.from_scipy(family), np.arange(-1.0, 4)[None]
    free = dict.fromkeys(model.bounds, np.array([[2.0]])) | {shape: np.array([[0.7]])}
    assert model.quick_log_density(y, **free) == pytest.approx(model.log_density(y, **free))


def test_a_family_of_ones_own_needs_nothing_private():
    class Ramp(stats.rv_continuous):
        def _pdf(self, x, k):
            return k * x ** (k - 1)

    x = np.array([0.3, 0.8, 0.9])
    fit = ps.infer(models.from_scipy(Ramp(a=0, b=1, name="t"), loc=0, scale=1), x)
    assert fit.estimates["k"] == pytest.approx(-1 / np.log(x).mean(), rel=1e-5)


def test_an_estimate_on_the_edge_of_the_support():
    x = stats.gamma(3).rvs(30, random_state=0)
    estimates = ps.infer(models.from_scipy(stats.pareto, loc=0), x).estimates
    expected = {"b": 1 / np.log(x / x.min()).mean(), "scale": x.min()}
    assert estimates == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("family", "fixed", "data", "expected"),
    [
        (stats.poisson, {}, [0], ps.infer(models.Poisson(), 0).interval()),
        (stats.binom, {"n": 5}, [1, 2], (0.08726443, 0.61941066)),
        (stats.bernoulli, {}, [0] * 15, (0, 0.18534437)),
    ],
)
def test_count_families_take_the_exact_route(family, fixed, data, expected):
    fit = ps.infer(models.from_scipy(family, **fixed), data)
    assert fit.accuracy.proven
    assert fit.interval() == pytest.approx(expected)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_our_estimates_are_at_least_as_likely_as_scipys(name):
    family = getattr(stats, name)
    shapes = dict.fromkeys((family.shapes or "").split(), 0.4)
    x = family.rvs(**shapes, loc=0, scale=3, size=20, random_state=1)
    for held in [{}, {"loc": -0.1}, {"scale": 2.99}, *({k: 0.5} for k in shapes)]:
        known = ({"loc": 0} if shapes else {}) | held
        estimates = ps.infer(models.from_scipy(family, **known), x).estimates
        theirs = family.fit(x, **{f"f{key}": value for key, value in known.items()})
        assert (
            family.logpdf(x, **known, **estimates).sum() >= family.logpdf(x, *theirs).sum() - 1e-8
        )


def test_a_uniform_width_has_its_known_contour():
    x = stats.uniform(2, 3).rvs(6, random_state=0)
    widths = np.ptp(x) * np.array([1.1, 1.5, 2.2])
    contour = ps.infer(models.from_scipy(stats.uniform), x, rng=1).profile("scale").contour(widths)
    assert close(contour, stats.beta(5, 2).cdf(np.ptp(x) / widths))


@pytest.mark.parametrize("x", [[2, 3, 3.5, 4], stats.genpareto(-0.3, 0, 3).rvs(10, random_state=0)])
def test_a_generalised_pareto_can_close_on_its_largest_value(x):
    estimates = ps.infer(models.from_scipy(stats.genpareto, loc=0), x).estimates
    assert estimates == pytest.approx({"c": -1, "scale": max(x)})


def test_a_profile_leaves_the_corner_where_the_estimate_lies():
    x = stats.genpareto(-0.3, 0, 3).rvs(10, random_state=3)
    model = models.from_scipy(stats.genpareto, loc=0)
    fit, scale = ps.infer(model, x, calibration="chi-square"), 0.5 * x.max()
    logs = stats.genpareto.logpdf(x, np.linspace(-0.5, 1, 999)[:, None], 0, scale).sum(axis=1)
    expected = stats.chi2.sf(-2 * (logs.max() + x.size * np.log(x.max())), 1)
    assert fit.profile("scale").contour(scale) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("c", "d", "law"), [(3, 2, stats.burr12(3, 2)), (2e7, 1e-7, stats.pareto(2))]
)
def test_burr_draws_follow_their_law_up_to_its_limit(c, d, law):
    draws = models.from_scipy(stats.burr12, loc=0).draw(
        np.random.default_rng(0), (999,), c=c, d=d, scale=1
    )
    assert stats.kstest(draws, law.cdf).pvalue > 1e-3


def test_rough_fits_far_out_make_no_branch():
    x = stats.genextreme(-0.1, 0, 7).rvs(30, random_state=12)
    fit = Fit(models.from_scipy(stats.genextreme).bind(x))
    assert len(Path(fit, fit.experiment.chart.quantities()[1]).branches) == 2


def test_the_highest_of_many_peaks_is_found_for_simulated_data_too():
    x = stats.dweibull(2, 50, 7).rvs(30, random_state=11)
    fit = Fit(models.from_scipy(stats.dweibull, c=2, scale=7).bind(x))
    others = stats.dweibull(2, 50, 7).rvs((200, 30), random_state=1)
    grid = np.linspace(46, 54, 400)[:, None, None]
    tops = stats.dweibull.logpdf(np.vstack([x, others]), 2, grid, 7).sum(axis=2).max(axis=0)
    assert fit.top >= tops[0]
    assert np.mean(refit(fit, np.array([50.0]), others).values < tops[1:] - 0.1) < 0.1


@pytest.mark.parametrize(
    ("family", "x", "limit"),
    [
        (stats.loggamma, stats.loggamma(1.5, 50, 7).rvs(30, random_state=13), stats.norm),
        (stats.gennorm, stats.gennorm(1.5).rvs(15, random_state=5), stats.uniform),
        (stats.pearson3, stats.pearson3(1).rvs(15, random_state=1), stats.expon),
    ],
)
def test_a_likelihood_that_levels_off_is_not_refused(family, x, limit):
    top = Fit(models.from_scipy(family).bind(x)).top
    assert top == pytest.approx(limit.logpdf(x, *limit.fit(x)).sum(), abs=0.01)


def test_a_maximum_beside_a_wall_is_not_taken_for_one_at_infinity():
    x = stats.triang(0.4, 0, 7).rvs(30, random_state=12)
    assert Fit(models.from_scipy(stats.triang).bind(x)).regular


def test_the_monotone_cubic_is_as_close_as_scipys():
    x, fine = np.geomspace(0.1, 6, 25), np.linspace(0.1, 6, 999)
    ours, theirs = (
        fit(x, np.tanh(x))(fine) for fit in (monotone_cubic, interpolate.PchipInterpolator)
    )
    assert np.abs(ours - np.tanh(fine)).max() <= 2 * np.abs(theirs - np.tanh(fine)).max()
    assert (np.diff(monotone_cubic(x, 1.0 * (x > 1))(fine)) >= 0).all()
