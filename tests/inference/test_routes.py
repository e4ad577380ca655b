"""Each route against the definition, worked out here by brute force or by another route."""

import copy
import itertools

import numpy as np
import pytest
from scipy import optimize, special, stats

import possibly as ps
from possibly import models
from tests.inference.cases import DARWIN, EMAX, RATS, RESPONSE, close, emax


def ranked(masses, deviances, seen):
    return masses[deviances >= deviances[seen] - 1e-9].sum()


@pytest.mark.parametrize(("trials", "count"), [(1, 0), (1, 1), (7, 3), (8, 4), (2000, 37)])
def test_binomial(trials, count):
    k = np.arange(trials + 1)
    fit = ps.infer(models.Binomial(trials), count)
    for p in (0.01, 0.03, 0.3, 0.5, 0.9):
        deviances = stats.binom.logpmf(k, trials, k / trials) - stats.binom.logpmf(k, trials, p)
        expected = ranked(stats.binom.pmf(k, trials, p), deviances, count)
        assert fit.contour(p) == pytest.approx(expected, rel=1e-9, abs=1e-30)
    assert fit.contour([-0.1, 1.1]).tolist() == [0, 0]


def test_several_poisson_counts():
    k, fit = np.arange(200), ps.infer(models.Poisson(0.5), [2, 0, 5])
    for rate in (0, 0.4, 2, 6):
        mean = 3 * (rate + 0.5)
        deviances = stats.poisson.logpmf(k, np.maximum(k, 1.5)) - stats.poisson.logpmf(k, mean)
        assert fit.contour(rate) == pytest.approx(ranked(stats.poisson.pmf(k, mean), deviances, 7))


def test_huge_counts_give_one_narrow_piece():
    half = stats.norm.isf(0.025) * np.sqrt(0.24 / 1e7)
    region = ps.infer(models.Binomial(10**7), 4 * 10**6).region()
    assert region.hull == pytest.approx((0.4 - half, 0.4 + half), abs=1e-3 * half)


def test_two_by_two():
    fit = ps.infer(models.TwoByTwo(), [[7, 3], [2, 6]])
    a, c = np.indices((11, 9)).reshape(2, -1)
    tops = stats.binom.logpmf(a, 10, a / 10) + stats.binom.logpmf(c, 8, c / 8)
    logs = stats.binom.logpmf(a, 10, 0.5) + stats.binom.logpmf(c, 8, 0.4)
    assert fit.contour([0.5, 0.4]) == pytest.approx(ranked(np.exp(logs), tops - logs, 7 * 9 + 2))

    same = a + c == 9
    a, c = a[same], c[same]
    for ratio in (0.5, 1, 30):
        relative = special.xlogy(a, a / 10) + special.xlogy(10 - a, 1 - a / 10) - a * np.log(ratio)
        relative += special.xlogy(c, c / 8) + special.xlogy(8 - c, 1 - c / 8)
        masses = stats.nchypergeom_fisher.pmf(a, 18, 10, 9, ratio)
        assert fit.profile("odds_ratio").contour(ratio) == pytest.approx(
            ranked(masses, relative, 6)
        )


@pytest.mark.parametrize(("first", "second"), [(7, 2), (1, 0), (10, 0), (0, 0)])
def test_the_supremum_over_a_nuisance_by_enumeration(first, second):
    fit = ps.infer(models.TwoByTwo(), [[first, 10 - first], [second, 8 - second]])
    a, c = np.indices((11, 9)).reshape(2, -1, 1)
    tops = stats.binom.logpmf(a, 10, a / 10) + stats.binom.logpmf(c, 8, c / 8)
    differences, heights = np.linspace(0.005, 0.985, 50), []
    for difference in differences:
        p2 = np.linspace(1e-6, 1 - difference - 1e-6, 400)
        logs = stats.binom.logpmf(a[::9], 10, p2 + difference).repeat(9, axis=0)
        logs += np.tile(stats.binom.logpmf(c[:9], 8, p2), (11, 1))
        joint, profile = tops - logs, (tops - logs).min(axis=1, keepdims=True)
        tails, joints = (
            (np.exp(logs) * (d >= d[9 * first + second] - 1e-9)).sum(axis=0)
            for d in (profile, joint)
        )
        heights.append(min(1, np.minimum(tails / 0.98, joints / 0.02).max()))
    excess = fit.profile("risk_difference").contour(differences) - heights
    assert (excess >= -0.01 * np.array(heights) - 1e-6).all()
    assert np.median(excess) < 0.003
    assert excess.mean() < 0.02


def test_a_risk_difference_covers_at_the_worst_chances():
    p1, p2 = np.meshgrid(*[np.linspace(0.004, 0.996, 63)] * 2)
    confidences, coverage = np.array([0.95, 0.8])[:, None, None], 0
    for a, c in np.ndindex(4, 5):
        fit = ps.infer(models.TwoByTwo(), [[a, 3 - a], [c, 4 - c]], precision=0.02)
        covers = fit.profile("risk_difference").contour(p1 - p2) > 1 - confidences
        coverage += covers * stats.binom.pmf(a, 3, p1) * stats.binom.pmf(c, 4, p2)
    assert (coverage >= confidences).all()


def test_a_logistic_slope_given_a_category():
    x, group = np.array([0, 1, 3, 4, 0.5, 1, 2, 5]), np.repeat([0, 1], 4)
    y, design = np.array([0, 1, 0, 1, 0, 0, 1, 1]), np.column_stack([np.ones(8), group, x])
    every = np.array(list(itertools.product([0, 1], repeat=8)))
    every = every[(every @ design[:, :2] == y @ design[:, :2]).all(axis=1)]

    def top(y):
        def loss(b):
            return np.logaddexp(0, design @ b).sum() - y @ design @ b

        return -optimize.minimize(loss, np.zeros(3), tol=1e-9).fun

    tops, seen = np.array([top(each) for each in every]), (every == y).all(axis=1).argmax()
    data = {"x": x, "g": np.array(["a", "b"])[group], "y": y}
    slope = ps.infer(models.GLM("y ~ g + x", "binomial"), data).profile("x")
    for value in (-0.3, 0.2, 2.5):
        deviances = np.round(tops - value * every @ x, 5)
        assert slope.contour(value) == pytest.approx(
            ranked(special.softmax(value * every @ x), deviances, seen)
        )


def test_multinomial():
    counts = np.array([c for c in itertools.product(range(9), repeat=3) if sum(c) == 8])
    masses = stats.multinomial.pmf(counts, 8, [0.4, 0.35, 0.25])
    deviances = special.xlogy(counts, counts / 8 / [0.4, 0.35, 0.25]).sum(axis=1)
    seen = (counts == [5, 3, 0]).all(axis=1).argmax()
    fit = ps.infer(models.Multinomial(), [5, 3, 0])
    assert fit.contour([[0.4, 0.35], [0.7, 0.7]]) == pytest.approx(
        [ranked(masses, deviances, seen), 0]
    )
    assert fit.profile("p2").interval() == pytest.approx(ps.infer(models.Binomial(8), 0).interval())


def normal_deviance(x, mean, sd):
    ratio = x.var(axis=-1) / sd**2
    return x.shape[-1] * (ratio - 1 - np.log(ratio) + (x.mean(axis=-1) - mean) ** 2 / sd**2)


@pytest.mark.parametrize("n", [2, 15])
def test_normal(n):
    x, noise = DARWIN[:n], np.random.default_rng(0).normal(size=(200_000, n))
    fit = ps.infer(models.Normal(), x)
    joint, scale = (normal_deviance(noise, mean, 1) for mean in (0, noise.mean(axis=1)))
    for mean, sd in [(1, 4), (4, 7), (2, 3)]:
        assert close(fit.contour([mean, sd]), np.mean(joint >= normal_deviance(x, mean, sd)), 2e5)
        expected = np.mean(scale >= normal_deviance(x, x.mean(), sd))
        assert close(fit.profile("sd").contour(sd), expected, 2e5)


def test_exponential():
    def deviance(total):
        return total - 3 * np.log(total)

    totals = np.random.default_rng(0).gamma(3, size=200_000)
    fit = ps.infer(models.Exponential(), [1, 2, 3])
    for rate in (0.1, 0.9):
        assert close(fit.contour(rate), np.mean(deviance(totals) >= deviance(6 * rate)), 2e5)
        assert fit.profile("mean").contour(1 / rate) == pytest.approx(fit.contour(rate))


@pytest.mark.parametrize("n", [3, 6, 60])
def test_correlation_and_ratio(n):
    rng = np.random.default_rng(n)
    x, y = rng.multivariate_normal([1, 2], [[1, 0.6], [0.6, 1]], n).T
    fit = ps.infer(models.BivariateNormal(), (x, y))
    u, v = rng.normal(size=(2, 50_000, n))
    for rho in (0.3, 0.8):
        r = stats.pearsonr(u, rho * u + np.sqrt(1 - rho**2) * v, axis=1).statistic
        miss = abs(np.arctanh(np.corrcoef(x, y)[0, 1]) - np.arctanh(rho))
        expected = np.mean(np.abs(np.arctanh(r) - np.arctanh(rho)) >= miss)
        assert close(fit.profile("correlation").contour(rho), expected, 5e4)
    for ratio in (-4, 1.5, 40):
        expected = stats.ttest_1samp(y - ratio * x, 0).pvalue
        assert fit.profile("mean_ratio").contour(ratio) == pytest.approx(expected)


def test_the_joint_contour_of_pairs():
    rng, cov = np.random.default_rng(1), np.array([[1, 0.9], [0.9, 4]])

    def deviance(pairs):
        white = (pairs - [1, 2]) @ np.linalg.inv(np.linalg.cholesky(cov)).T
        centred = white - white.mean(axis=1, keepdims=True)
        return (white**2).sum(axis=(1, 2)) - 5 * np.linalg.slogdet(centred.mT @ centred)[1]

    pairs = rng.multivariate_normal([1, 2], cov, (50_000, 5))
    fit = ps.infer(models.BivariateNormal(), pairs[0].T, rng=1)
    assert close(
        fit.contour([1, 1, 2, 2, 0.45]), np.mean(deviance(pairs) >= deviance(pairs[:1])), 1e4
    )


def test_two_means_meets_students_t_when_one_spread_is_negligible():
    x, y = np.array([3.1, 7.4, 5.2, 9.9]), 1 + 1e-4 * np.arange(9)
    difference = ps.infer(models.TwoMeans(), (x, y), rng=1).profile("difference")
    for value in (1, 4, 9):
        expected = stats.ttest_1samp(x - y.mean(), value).pvalue
        assert close(difference.contour(value) * 0.98, expected)


def test_a_written_model_agrees_with_the_built_in_one():
    written = ps.infer(models.from_scipy(copy.copy(stats.norm)), DARWIN, rng=1)
    exact = ps.infer(models.Normal(), DARWIN)
    assert written.accuracy.proven
    assert close(written.contour([1, 5]), exact.contour([1, 5]))
    assert close(written.profile("loc").contour([0, 2]), exact.profile("mean").contour([0, 2]))
    points = [[7, 18], [5, 22]]
    gamma = ps.infer(models.from_scipy(copy.copy(stats.gamma), loc=0), RATS, rng=1)
    assert close(gamma.contour(points), [0.387, 0.252])


def test_a_written_count_model_keeps_its_jumps():
    written = ps.infer(models.from_scipy(copy.copy(stats.binom), n=10), [3], rng=1, precision=0.01)
    chances = np.array([0.05, 0.1, 0.58, 0.65])
    assert close(written.contour(chances), ps.infer(models.Binomial(10), 3).contour(chances), 3125)


def test_a_dose_response_curve_against_a_grid_search():
    fit = ps.infer(EMAX, RESPONSE, rng=1)
    shapes = emax(1, np.geomspace(0.3, 12, 300)[:, None])
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)

    def deviance(y):
        return ((y - emax(10, 1.7)) ** 2 - y**2).sum(axis=-1) + ((y @ shapes.T) ** 2).max(axis=-1)

    simulated = deviance(np.random.default_rng(0).normal(emax(10, 1.7), 1, (20_000, 30)))
    assert close(fit.contour([10, 1.7]), np.mean(simulated >= deviance(RESPONSE)), 7500)


def test_a_maximum_at_the_edge_of_the_support():
    x = np.array([0.4, 2.2, 1.3, 3.0, 0.9])
    fit = ps.infer(models.from_scipy(stats.uniform, loc=0), x, rng=1, precision=0.01)
    assert fit.estimates["scale"] == pytest.approx(3.0)
    assert fit.contour(2.9) == 0
    assert close(fit.contour([3.5, 5.0]), (3 / np.array([3.5, 5.0])) ** 5, 3125)


def test_a_poisson_regression_with_tiny_counts():
    fit = ps.infer(models.GLM("y ~ 0 + g", "poisson"), {"g": ["a", "b"], "y": [1, 3]}, rng=1)
    a, b = np.indices((40, 40)).reshape(2, -1)
    for means in [(0.5, 1.0), (2.5, 2.0), (3.0, 6.0), (1.0, 2.0)]:
        logs = stats.poisson.logpmf(a, means[0]) + stats.poisson.logpmf(b, means[1])
        tops = stats.poisson.logpmf(a, a) + stats.poisson.logpmf(b, b)
        assert close(fit.contour(np.log(means)), ranked(np.exp(logs), tops - logs, 43))


def test_large_samples_use_a_checked_chi_square():
    x = np.random.default_rng(0).exponential(size=5000)
    mean = ps.infer(models.Weibull(), x, rng=1).profile("mean")
    assert mean.accuracy.method == "asymptotic"
    half = 1.96 * stats.sem(x)
    assert mean.interval() == pytest.approx((x.mean() - half, x.mean() + half), abs=0.06 * half)


def test_a_rare_category_is_not_large():
    rng = np.random.default_rng(0)
    data = {"x": rng.normal(size=600), "rare": np.arange(600) < 4, "y": rng.poisson(1, 600)}
    fit = ps.infer(models.GLM("y ~ x + rare", "poisson"), data, rng=1, precision=0.05)
    assert fit.profile(2).accuracy.method == "searched"


def test_failed_fits_raise_the_contour_and_are_reported():
    def simulate(rng, size, mean):
        return np.where(rng.random((size[0], 1)) < 0.1, np.nan, rng.normal(mean, 1, size))

    model = models.Custom(lambda y, mean: -((y - mean) ** 2) / 2, simulate, {"mean": (None, None)})
    fit = ps.infer(model, [0.3, -0.3], rng=1, precision=0.01)
    assert close(fit.contour(5), 0.1, 3125)
    assert fit.interval() == (-np.inf, np.inf)
    assert "fits failed" in repr(fit)


@pytest.mark.parametrize(
    ("model", "data", "quantity"),
    [
        (models.Binomial(400), 3, "p"),
        (models.Binomial(300), 300, "p"),
        (models.Binomial(3000), 1400, "p"),
        (models.Poisson(40), 31, "rate"),
        (models.TwoByTwo(), [[70, 30], [45, 85]], "odds_ratio"),
    ],
)
def test_a_region_among_many_jumps_has_every_piece(model, data, quantity):
    profile = ps.infer(model, data).profile(quantity)
    grid = np.linspace(*profile.interval(0.9999), 3001)[1:-1]
    heights = profile.contour(grid)
    for alpha in np.geomspace(0.002, 0.99, 12):
        assert (profile.cut(alpha).contains(grid) == (heights >= alpha)).all()


def test_a_list_of_trials():
    pooled = ps.infer(models.Binomial(13), 6).region()
    assert ps.infer(models.Binomial([4, 0, 9]), [1, 0, 5]).region() == pooled


@pytest.mark.parametrize(
    ("model", "data", "function", "values", "deviances"),
    [
        # Over the estimate only one mean moves, and under it all that are too large.
        (models.NormalMean(), [1, 2], lambda t: t.max(), [4, 0], [4, 5]),
        (models.NormalMean(), np.ones(10), np.min, [0, 1.5], [1, 2.5]),
        (models.NormalMean([1, 25]), [3, 2], lambda t: max(t), [1, 6], [4.04, 0.64]),
        (models.NormalMean(), [1, -2], lambda t: abs(t).sum(), [0.5, 5], [3.25, 2]),
        (models.NormalMean(bounds=(0, None)), [-1, 0.5, 2], np.max, [0.2], [3.33]),
    ],
)
def test_functions_with_creases(model, data, function, values, deviances):
    profile = ps.infer(model, data, calibration="chi-square").profile(function)
    assert profile.contour(values) == pytest.approx(stats.chi2.sf(deviances, 1), abs=1e-3)


def test_the_largest_mean_is_calibrated_where_all_tie():
    # There the deviance is a chi-square whose rank is binomial, or else the square of the largest.
    x, ranks = np.array([1.0, 0.4, 1.6, -0.3, 0.9]), np.arange(1, 6)
    seen = (x.clip(0) ** 2).sum()
    tail = stats.binom.pmf(ranks, 5, 0.5) @ stats.chi2.sf(seen, ranks)
    height = ps.infer(models.NormalMean(), x, rng=1, precision=0.015).profile(np.max).contour(0)
    assert close(0.98 * height, tail + stats.norm.sf(seen**0.5) ** 5, 1400)
