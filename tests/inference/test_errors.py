"""Bad input gets an error that names the cause."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import possibly as ps
from possibly import models

X = [1.0, 2.0, 3.0, 5.0]
GLM = models.GLM


def written(log_likelihood, simulate=lambda rng, size, **_: rng.normal(size=size), **bounds):
    return models.Custom(log_likelihood, simulate, bounds)


@pytest.mark.parametrize(
    ("model", "data", "cause"),
    [
        (models.Normal(), [3, 3, 3], "unbounded"),
        (models.Gamma(), [2, 2], "unbounded"),
        (models.TwoMeans(), ([1, 1], X), "unbounded"),
        (models.BivariateNormal(), (X, np.multiply(X, 3)), "unbounded"),
        (models.Weibull(), stats.CensoredData([5], right=[1, 2]), "unbounded"),
        (models.from_scipy(stats.weibull_min), X, "unbounded"),
        (models.from_scipy(stats.lognorm), X, "unbounded"),
        (models.from_scipy(stats.gamma, loc=0), [2, 2, 2], "unbounded"),
        (GLM("y ~ x"), {"x": X, "y": np.multiply(X, 0.1) + 7}, "unbounded"),
        (
            written(lambda y, m, s: stats.norm.logpdf(y, m, s), m=(None, None), s=(0, None)),
            [2.5, 2.5],
            "unbounded",
        ),
        (written(lambda y, a: a * y, a=(None, None)), X, "unbounded"),
        (models.Normal(), [1, np.nan, 2], "missing"),
        (GLM("y ~ x"), {"x": [1, None, 3, 4], "y": X}, "missing"),
        (GLM("y ~ g"), pd.DataFrame({"g": ["a", None, "b", "b"], "y": X}), "missing"),
        (GLM("y ~ x + z"), {"x": X, "z": np.multiply(X, 2), "y": [1, 0, 2, 1]}, "'z' is collinear"),
        (GLM("y ~ w"), {"x": X, "y": X}, "columns"),
        (GLM("y ~ log(x - 1)"), {"x": X, "y": X}, "inf"),
        (GLM("y ~ offset(x):x"), {"x": X, "y": X}, "term of its own"),
        (GLM("y ~ 1 - offset(x)"), {"x": X, "y": X}, "minus"),
        (GLM("y ~ x", "binomial"), {"x": X, "y": ["no"] * 4}, "two labels"),
        (GLM("y ~ x"), pd.DataFrame(np.eye(3), columns=list("xxy")), "two columns"),
        (models.Binomial([3, 4]), 2, "one count for each"),
        (models.Binomial([3, 4]), [4, 3], "at most its trials"),
        (models.from_scipy(stats.binom, n=5), [7, 1], "support"),
        (models.from_scipy(stats.uniform, scale=1), [0, 2], "likelihood 0"),
        (models.from_scipy(stats.laplace, loc=1), [1, 1], "unbounded"),
        (models.Normal(), np.broadcast_to(1.0, 10**10), "limit"),
        (GLM("x"), {"x": X}, "form"),
        (models.Gamma(), [1, 0, 2], "support"),
        (models.Poisson(), 2.5, "support"),
        (models.Binomial(5), 6, "support"),
        (models.from_scipy(stats.weibull_min, loc=0), [1, -1, 2], "support"),
        (GLM("y ~ x", "binomial"), {"x": X, "y": [0, 1, 2, 1]}, "trials"),
        (GLM("y ~ x", "poisson"), {"x": X, "y": [0, -1, 2, 1]}, "support"),
        (models.Normal(), [1], "2 or more"),
        (models.Normal(), np.ones((3, 2)), "one column"),
        (models.Poisson(), 1e10, "limit"),
        (models.TwoByTwo(), [[0, 0], [1, 2]], "empty"),
        (models.NormalMean([[1, 2], [2, 1]]), [0, 0], "positive definite"),
        (models.Weibull(), stats.CensoredData([1, 2], left=[3]), "right censoring"),
        (models.LogNormal(), stats.CensoredData(right=[1, 2]), "Every time is censored"),
    ],
)
def test_bad_data(model, data, cause):
    with pytest.raises(ValueError, match=cause):
        ps.infer(model, data)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ps.infer(models.Normal, X), "ps.models"),
        (lambda: ps.infer(models.Normal()), "needs data"),
        (lambda: ps.infer(models.Normal(), stats.CensoredData(X)), "censored"),
        (lambda: ps.infer(models.Normal(), X, precision=1e-9), "precision"),
        (lambda: ps.infer(models.Normal(), X, calibration="wald"), "calibration"),
        (lambda: ps.infer(models.Normal(), X).profile("sigma"), "'mean', 'sd'"),
        (lambda: ps.infer(models.Normal(), X).profile(lambda a, b: a), "arguments"),
        (lambda: ps.infer(models.Normal(), X).profile(lambda t: t), "one number"),
        (lambda: ps.infer(models.Normal(), X).profile(lambda t: 1), "constant"),
        (lambda: ps.infer(models.Normal(), X).mean_response({}), "regression"),
        (
            lambda: ps.infer(GLM("y ~ g"), {"g": list("aabb"), "y": X}).mean_response({"g": "c"}),
            "categor",
        ),
        (lambda: ps.audit(models.Normal(), X, truth={"sd": -1}), "bounds"),
        (lambda: ps.audit(models.Normal(), X, checkpoint="kept"), "seed"),
        (lambda: ps.audit(models.Normal(), X, replications=10**9), "replications"),
        (lambda: models.from_scipy(stats.norm(0, 1)), "frozen"),
        (lambda: models.from_scipy(stats.binom), "whole number"),
        (lambda: models.from_scipy(stats.norm, mean=0), "no parameter"),
        (lambda: models.from_scipy(stats.t, df=-1), "between"),
        (lambda: models.from_scipy(stats.vonmises), "circle"),
        (lambda: GLM("y ~ x", offset=np.ones(4)), "name of a column"),
        (lambda: ps.infer(GLM("y ~ x"), {"x": pd.date_range("2020", periods=4), "y": X}), "dates"),
        (lambda: GLM("y ~ x", "logistic"), "family"),
        (lambda: written(np.sum, a=(1, 0)), "low < high"),
        (
            lambda: ps.infer(
                written(lambda y, a: -((y - a) ** 2), lambda rng, size, a: a, a=(0, 9)), X
            ).interval(),
            "size",
        ),
    ],
)
def test_bad_calls(call, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        call()
