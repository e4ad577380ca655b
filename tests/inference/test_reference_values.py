"""Published values, and values from separate enumerations and large simulations."""

import numpy as np
import pytest

import possibly as ps
from possibly import models
from tests.inference.cases import BUDWORM, CHALLENGER, DARWIN, LAUNCH, OVARIAN, RATS, SEPARATED


def test_rats_by_default():
    fit = ps.infer(models.Gamma(), RATS, rng=1)
    assert [fit.estimates[name] for name in fit.parameters] == pytest.approx(
        [8.79921, 12.89320], abs=1e-5
    )
    mean = fit.profile("mean")
    low, high = mean.interval()
    assert 96.0 <= low < high <= 135.0
    assert mean.accuracy.standard_error <= 0.005
    assert mean.standard_error(low) <= 0.002
    assert fit.accuracy.standard_error <= 0.005
    errors = np.array(mean.interval_error())
    assert (np.abs([low - 96.9, high - 134.05]) <= 4 * errors).all()
    assert (errors < 0.2).all()


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_rats_at_any_seed(seed):
    fit = ps.infer(models.Gamma(), RATS, rng=seed)
    assert fit.contour([[7, 18], [5, 22], [15, 8]]) == pytest.approx(
        [0.387, 0.252, 0.119], abs=0.002
    )
    assert fit.profile("shape").interval() == pytest.approx((4.34, 15.68), abs=0.05)
    assert fit.profile("mean").interval() == pytest.approx((96.9, 134.05), abs=0.2)


def test_the_marginal_of_the_rat_mean_is_wider():
    marginal = ps.infer(models.Gamma(), RATS, rng=1).marginal("mean")
    assert marginal.interval() == pytest.approx((93.1, 140.2), abs=0.8)


@pytest.mark.parametrize("norm", [lambda theta: theta @ theta, lambda t: np.sum(t**2)])
def test_stein(norm):
    fit = ps.infer(models.NormalMean(), np.full(10, np.sqrt(2)))
    assert fit.marginal(norm).interval() == pytest.approx((0.04, 76.6), abs=0.05)
    assert fit.profile(norm).interval() == pytest.approx((0.95, 45.0), abs=0.01)


def test_darwin():
    fit = ps.infer(models.Normal(), DARWIN)
    assert fit.profile("mean").interval() == pytest.approx((0.003899165, 5.229434169), abs=1e-9)
    assert fit.profile("mean").necessity(ps.above(0)) == pytest.approx(0.95029706, abs=1e-8)
    assert fit.necessity(lambda theta: theta[0] > 0) == pytest.approx(0.865, abs=5e-4)


def test_challenger():
    fit = ps.infer(LAUNCH, CHALLENGER)
    assert list(fit.estimates.values()) == pytest.approx([15.0429, -0.2322], abs=5e-5)
    assert fit.contour([-1 + 0.35 * 70, -0.35]) == pytest.approx(0.504206, abs=1e-6)
    slope = fit.profile("temperature")
    assert slope.contour(0) == pytest.approx(0.008113, abs=1e-6)
    assert slope.region().intervals == [pytest.approx((-0.5499, -0.0496), abs=5e-5)]
    assert slope.accuracy.proven


def test_separation():
    fit = ps.infer(models.GLM("y ~ x", family="binomial"), SEPARATED)
    assert fit.profile("x").region().intervals == [pytest.approx((0.1669, np.inf), abs=5e-5)]
    assert fit.estimates == {"Intercept": -np.inf, "x": np.inf}


@pytest.mark.parametrize(
    ("trials", "count", "pieces"),
    [
        (10, 3, [(0.08726443, 0.61941066)]),
        (15, 0, [(0, 0.18534437)]),
        (13, 6, [(0.18311226, 0.73959221), (0.77488235, 0.7827515)]),
    ],
)
def test_binomial(trials, count, pieces):
    region = ps.infer(models.Binomial(trials), count).region()
    assert region.intervals == [pytest.approx(piece, abs=1e-8) for piece in pieces]


@pytest.mark.parametrize(
    ("count", "ends"), [(0, (0, 0.953)), (2, (0, 3.04)), (6, (0.15, 8.47)), (10, (2.63, 13.50))]
)
def test_feldman_and_cousins_counts(count, ends):
    assert ps.infer(models.Poisson(background=3), count).interval(0.9) == pytest.approx(
        ends, abs=0.005
    )


def test_feldman_and_cousins_mean():
    fit = ps.infer(models.NormalMean(bounds=(0, None)), 2.6)
    assert fit.interval(0.9) == pytest.approx((1.0246449, 4.2448536), abs=1e-7)


def test_budworm():
    model = models.GLM("dead ~ log2dose + male", family="binomial", trials="exposed")
    usual = ps.infer(model, BUDWORM, calibration="chi-square").profile("log2dose")
    assert usual.interval() == pytest.approx((0.82285, 1.33904), abs=1e-5)
    assert usual.accuracy.method == "asymptotic"
    # The conditional law is discrete, and one step of it moves an end by about 0.02.
    assert ps.infer(model, BUDWORM).profile("log2dose").interval() == pytest.approx(
        (0.82, 1.34), abs=0.02
    )


def test_ovarian():
    fit = ps.infer(models.Weibull(), OVARIAN, rng=1)
    assert np.log(fit.estimates["scale"]) == pytest.approx(7.111038, abs=1e-6)
    assert 1 / fit.estimates["shape"] == pytest.approx(0.9024784, abs=1e-6)
    shape = fit.profile("shape")
    assert shape.interval() == pytest.approx((0.63, 1.75), abs=0.025)
    assert not shape.accuracy.proven
    assert "estimated" in " ".join(shape.accuracy.assumptions)


def test_coverage_of_a_binomial_at_the_worst_chance():
    from scipy import stats

    chances, counts = np.linspace(0.001, 0.999, 999), np.arange(16)
    masses = stats.binom.pmf(counts[:, None], 15, chances)

    def worst(calibration):
        fits = (ps.infer(models.Binomial(15), k, calibration=calibration) for k in counts)
        return (masses * [fit.contour(chances) > 0.05 for fit in fits]).sum(axis=0).min()

    assert 0.95 <= worst("valid") < 0.9505
    assert worst("chi-square") == pytest.approx(0.827, abs=0.003)


@pytest.mark.parametrize(
    ("model", "data", "quantity", "truth", "expected"),
    [
        (models.Gamma(), np.arange(1, 11), "shape", {"shape": 2}, (0.949, 0.926, 0.971)),
        (
            models.TwoMeans(),
            (range(3), range(8)),
            "difference",
            {"sd_x": 4, "sd_y": 1},
            (0.953, 0.855, 0.763),
        ),
    ],
)
def test_coverage_beside_the_usual_intervals(model, data, quantity, truth, expected):
    result = ps.audit(model, data, quantity, truth=truth, replications=40, widths=0, rng=1)
    for method, share in zip(("calibrated", "chi-square", "Wald"), expected, strict=True):
        assert result.coverage(0.95, method) == pytest.approx(
            share, abs=4 * np.sqrt(share * (1 - share) / 40)
        )
