"""Censored data, SciPy's names for the built-in models, and the forms that data come in."""

import copy

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import special, stats

import possibly as ps
from possibly import models
from possibly.models.gamma_statistics import gaps
from tests.inference.cases import OVARIAN, RATS, close

SHORT = stats.CensoredData(uncensored=[0.3, 0.5, 0.8, 1.1, 1.7], right=[0.6, 1.0, 2.0])


@pytest.mark.parametrize(("shape", "n"), [(0.05, 8), (2.0, 8), (1e5, 12)])
def test_the_law_of_a_gamma_samples_gap(shape, n):
    x = np.random.default_rng(0).gamma(shape, size=(100_000, n))
    seen, scores = np.log(x.mean(axis=1)) - np.log(x).mean(axis=1), np.arange(-2.5, 3)
    assert close((seen[:, None] < gaps(shape, n, scores)).mean(0), special.ndtr(scores), len(x))


def test_units_that_all_survive_keep_their_own_censoring_times():
    # No event in an exposure of 6 has the chance exp(−6·rate), and is the most extreme outcome.
    fit = ps.infer(models.Exponential(), stats.CensoredData(right=[1, 2, 3]), rng=1)
    assert fit.contour(0.45) > np.exp(-6 * 0.45) - 0.009


def test_an_uncertain_censoring_law_raises_the_contour():
    rates = np.linspace(0.1, 1.8, 30)
    valid, plain = (
        ps.infer(models.Exponential(), SHORT, rng=1, calibration=calibration).contour(rates)
        for calibration in ("valid", "plug-in")
    )
    assert 0.001 < (valid - plain).mean() < 0.02


@pytest.mark.parametrize("data", [RATS, OVARIAN], ids=["whole", "censored"])
@pytest.mark.parametrize("family", [stats.weibull_min, stats.lognorm, stats.expon, stats.gamma])
def test_scipy_families_have_scipys_estimates(family, data):
    *shapes, _, scale = family.fit(data, floc=0)
    estimates = ps.infer(models.from_scipy(family, loc=0), data).estimates
    assert list(estimates) == [*(family.shapes or ""), "scale"]
    assert list(estimates.values()) == pytest.approx([*shapes, scale], rel=1e-4)


def test_any_censored_family_agrees_with_the_built_in_one():
    general, built_in = (
        ps.infer(models.from_scipy(family, loc=0), SHORT, rng=1, precision=0.015).contour(0.7)
        for family in (copy.copy(stats.expon), stats.expon)
    )
    assert close(general, built_in, draws=700)


def test_the_t_family_has_scipys_estimates():
    x = stats.t(3).rvs(60, random_state=0)
    estimates = ps.infer(models.from_scipy(stats.t), x).estimates
    assert list(estimates.values()) == pytest.approx(stats.t.fit(x), abs=1e-3)


def test_a_lognormal_mean_has_the_profile_likelihood_of_a_grid():
    x, sigmas = np.array([1, 2, 2.5, 4, 7]), np.linspace(0.3, 3, 5000)[:, None]
    held = stats.norm.logpdf(np.log(x), np.log(8) - sigmas**2 / 2, sigmas).sum(axis=1).max()
    top = stats.norm.logpdf(np.log(x), np.log(x).mean(), np.log(x).std()).sum()
    mean = ps.infer(models.LogNormal(), x, calibration="chi-square").profile("mean")
    assert mean.contour(8) == pytest.approx(stats.chi2.sf(2 * (top - held), 1), abs=1e-4)


def test_an_estimate_that_the_data_leave_open_is_nan():
    estimates = ps.infer(models.TwoByTwo(), [[0, 10], [0, 12]]).estimates
    assert list(estimates.values()) == pytest.approx([0, 0, np.nan, 0, np.nan], nan_ok=True)


def test_frames_and_labelled_counts():
    frame = pd.DataFrame({"x": [1, 2, 4, 5], "y": [2, 1, 5, 7], "g": list("abab")})
    pair = ps.infer(models.BivariateNormal(), frame[["x", "y"]])
    assert pair.estimates["correlation"] == pytest.approx(frame.x.corr(frame.y))
    assert ps.infer(models.Multinomial(), frame.g.value_counts()).quantities == ("a", "b")

    theirs, new = smf.ols("y ~ np.log(x) + g", frame).fit(), pd.DataFrame({"x": [3], "g": ["b"]})
    assert ps.infer(theirs).mean_response(new).interval() == pytest.approx(
        tuple(theirs.get_prediction(new).conf_int()[0])
    )
    with pytest.raises(ValueError, match="do not fit the formula"):
        ps.infer(theirs).mean_response({"x": 3})
