"""Regressions against statsmodels."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import special

import possibly as ps
from possibly import models
from tests.inference.cases import BUDWORM, CHALLENGER, LAUNCH, close

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {"x": RNG.normal(size=30), "g": list("abc") * 10, "years": RNG.uniform(1, 3, 30)}
)
FRAME["count"] = RNG.poisson(FRAME.years * np.exp(0.5 * FRAME.x))
FRAME["size"] = RNG.gamma(4, np.exp(0.3 * FRAME.x))
FRAME["yes"] = (RNG.normal(FRAME.x) > 0).astype(int)
FRAME["log_years"] = np.log(FRAME.years)
links, families = sm.families.links, sm.families


def test_linear_regression():
    theirs, fit = smf.ols("size ~ x + g", FRAME).fit(), ps.infer(models.GLM("size ~ x + g"), FRAME)
    for name, ends in theirs.conf_int().iterrows():
        assert fit.profile(name).interval() == pytest.approx(tuple(ends))
        assert ps.infer(theirs).profile(name).interval() == pytest.approx(tuple(ends))
    new = {"x": 2.0, "g": "b"}
    expected = theirs.get_prediction(pd.DataFrame([new])).conf_int()[0]
    assert fit.mean_response(new).interval() == pytest.approx(tuple(expected))
    weighted = smf.wls("size ~ x", FRAME, weights=FRAME.years).fit()
    assert ps.infer(weighted).profile("x").interval() == pytest.approx(
        tuple(weighted.conf_int().loc["x"])
    )


@pytest.mark.parametrize(
    ("response", "family", "link", "theirs"),
    [
        ("count", "poisson", None, families.Poisson()),
        ("yes", "binomial", None, families.Binomial()),
        ("yes", "binomial", "probit", families.Binomial(links.Probit())),
        ("yes", "binomial", "cloglog", families.Binomial(links.CLogLog())),
        ("size", "gamma", None, families.Gamma(links.Log())),
        ("size", "gaussian", "log", families.Gaussian(links.Log())),
    ],
)
def test_estimates_with_categories_and_an_offset(response, family, link, theirs):
    result = smf.glm(f"{response} ~ x + g", FRAME, family=theirs, offset=FRAME.log_years).fit(
        tol=1e-12
    )
    fits = [
        ps.infer(models.GLM(f"{response} ~ x + g + offset(log(years))", family, link=link), FRAME),
        ps.infer(models.GLM(f"{response} ~ x + g", family, offset="log_years", link=link), FRAME),
        ps.infer(result),
    ]
    for fit in fits:
        assert {name: fit.estimates[name] for name in result.params.index} == pytest.approx(
            result.params.to_dict(), abs=1e-5
        )
    expected = result.predict(pd.DataFrame({"x": [1], "g": ["c"]}), offset=[np.log(2)])[0]
    assert fits[0].mean_response({"x": 1, "g": "c", "years": 2}).estimate == pytest.approx(
        expected, rel=1e-4
    )


@pytest.mark.filterwarnings("ignore:The InversePower link")
def test_other_statsmodels_fits():
    exog = sm.add_constant(FRAME[["x"]])
    successes = np.column_stack([BUDWORM.dead, BUDWORM.exposed - BUDWORM.dead])
    for result in [
        sm.Logit(FRAME.yes, exog).fit(disp=0),
        sm.Poisson(FRAME["count"], exog, exposure=FRAME.years).fit(disp=0),
        sm.GLM(FRAME["size"], exog, family=families.Gamma()).fit(),
        sm.GLM(successes, sm.add_constant(BUDWORM[["log2dose"]]), family=families.Binomial()).fit(),
    ]:
        estimates = ps.infer(result).estimates
        assert [estimates[name] for name in result.params.index] == pytest.approx(
            list(result.params), abs=1e-5
        )
    with pytest.raises(TypeError, match="Custom"):
        ps.infer(sm.RLM(FRAME["size"], exog).fit())


def test_a_gamma_regression_on_nothing_is_the_gamma_model():
    sizes = FRAME[:8]
    intercept = ps.infer(models.GLM("size ~ 1", "gamma"), sizes, rng=1).profile("Intercept")
    mean = ps.infer(models.Gamma(), sizes["size"], rng=2).profile("mean")
    point = mean.interval(0.9)[1]
    assert close(intercept.contour(np.log(point)), 0.1, 8000)


def test_ways_to_give_the_same_binomial_data():
    expected = ps.infer(LAUNCH, CHALLENGER).profile("temperature").interval()
    words = CHALLENGER.assign(failed=np.array(["no", "yes"])[CHALLENGER.failed])
    pooled = CHALLENGER.groupby("temperature").failed.agg(failed="sum", n="size").reset_index()
    for model, data in [
        (LAUNCH, pl.DataFrame(CHALLENGER.to_dict("list"))),
        (LAUNCH, CHALLENGER.astype({"failed": bool})),
        (LAUNCH, words),
        (models.GLM("failed ~ temperature", "binomial", trials="n"), pooled),
        (models.GLM("failed + I(n - failed) ~ temperature", "binomial"), pooled),
    ]:
        assert ps.infer(model, data).profile("temperature").interval() == pytest.approx(expected)


@pytest.mark.parametrize(("shift", "unit"), [(0, 1e6), (5e6, 1), (0, 1e-12), (-3.3, 1 / 7.057)])
def test_covariates_in_any_units(shift, unit):
    moved = CHALLENGER.assign(temperature=shift + unit * CHALLENGER.temperature)
    ends = ps.infer(LAUNCH, moved).profile("temperature").interval()
    assert np.array(ends) * unit == pytest.approx((-0.54987, -0.049576), abs=1e-5)


def test_many_rows_and_coefficients():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(10_000, 29))).add_prefix("x")
    frame["y"] = (rng.logistic(frame.x0 - frame.x1) > 0).astype(int)
    theirs = sm.Logit(frame.y, sm.add_constant(frame.drop(columns="y"))).fit(disp=0)
    x0 = ps.infer(theirs, rng=1).profile("x0")
    assert x0.accuracy.method == "asymptotic"
    assert x0.interval() == pytest.approx(
        tuple(theirs.conf_int().loc["x0"]), abs=0.1 * theirs.bse["x0"]
    )


def test_a_category_of_zeros():
    data = {"g": list("aaabbb"), "y": [2, 3, 1, 0, 0, 0]}
    fit = ps.infer(models.GLM("y ~ g", "poisson"), data, rng=1, precision=0.02)
    assert fit.estimates == pytest.approx({"Intercept": np.log(2), "g[T.b]": -np.inf})
    low, high = fit.profile("g[T.b]").interval()
    assert low == -np.inf
    assert -1.6 < high < -0.4


@pytest.mark.parametrize(
    "recast",
    [
        lambda f: f.astype({"x": "int8", "g": "string"}),
        lambda f: f.astype({"x": object, "g": pd.CategoricalDtype(list("zabcd"))}),
        lambda f: f.astype({"x": "Int16"}).set_axis([7] * len(f)),
        lambda f: pl.DataFrame(f.to_dict("list")).cast({"x": pl.Decimal(9, 2)}),
    ],
    ids=["narrow integers", "unused levels", "nullable", "decimals"],
)
def test_the_types_of_columns_change_nothing(recast):
    frame = FRAME.assign(x=(30 * FRAME.x).round())
    expected, given = smf.ols("size ~ I(x**2) + g", frame).fit().params, recast(frame)
    before = repr(given.dtypes)
    estimates = ps.infer(models.GLM("size ~ I(x**2) + g"), given).estimates
    assert [estimates[name] for name in expected.index] == pytest.approx(list(expected))
    assert repr(given.dtypes) == before


def test_rows_without_weight_or_trials_are_left_out():
    weighted = smf.wls("size ~ x", FRAME, weights=FRAME.yes).fit()
    kept = smf.ols("size ~ x", FRAME[FRAME.yes > 0]).fit()
    assert ps.infer(weighted).profile("x").interval() == pytest.approx(
        tuple(kept.conf_int().loc["x"])
    )
    model = models.GLM("dead ~ log2dose", "binomial", trials="exposed")
    padded = pd.concat([BUDWORM, BUDWORM[:1].assign(dead=0, exposed=0)])
    assert ps.infer(model, padded).estimates == pytest.approx(ps.infer(model, BUDWORM).estimates)


def test_a_response_may_lack_one_of_its_declared_labels():
    data = {"y": pd.Categorical(["no"] * 3, ["no", "yes"])}
    assert ps.infer(models.GLM("y ~ 1", "binomial"), data).estimates == {"Intercept": -np.inf}


def test_a_screened_simulation_agrees_with_refitting_everything():
    rng = np.random.default_rng(2)
    x = np.column_stack([np.ones(80), rng.normal(size=80)])
    y = rng.random(80) < special.expit(x @ [0.3, 0.6])
    data, model = {"x": x[:, 1], "y": y}, models.GLM("y ~ x", "binomial")
    height = ps.infer(model, data, rng=1, calibration="plug-in").profile("x").contour(0)

    def deviances(ys):
        betas = np.zeros((len(ys), 2))
        for _ in range(6):
            p = special.expit(betas @ x.T)
            information = np.einsum("bn,ni,nj->bij", p * (1 - p), x, x, optimize=True)
            betas += np.linalg.solve(information, ((ys - p) @ x)[:, :, None])[:, :, 0]
        top = (ys * (betas @ x.T) - np.logaddexp(0, betas @ x.T)).sum(axis=1)
        return top - 80 * (special.xlogy(m := ys.mean(axis=1), m) + special.xlog1py(1 - m, -m))

    simulated = deviances(1.0 * (rng.random((12_500, 80)) < y.mean()))
    assert close(height, np.mean(simulated >= deviances(1.0 * y[None])), 6000)


def test_links_that_can_leave_the_familys_range():
    def slope(family, link, y):
        model = models.GLM("y ~ x", family, link=link)
        return ps.infer(model, {"x": [0, 1, 2, 3], "y": y}).estimates["x"]

    assert slope("poisson", "identity", [0, 2, 3, 5]) == pytest.approx(10 / 6, abs=1e-3)
    # The last chance is 1, so the others are t, t² and t³, where 2 = t/(1 − t) + 3t³/(1 − t³).
    t = np.exp(-slope("binomial", "log", [0, 1, 0, 1]))
    assert t / (1 - t) + 3 * t**3 / (1 - t**3) == pytest.approx(2, abs=0.02)


def test_high_powers_of_whole_numbers_do_not_overflow():
    x, y = np.array([1, 3, 5, 7, 9, 11]) * 10_000, [1.0, 2, 4, 3, 7, 9]
    fit = ps.infer(ps.models.GLM("y ~ I(x**4)"), {"x": x, "y": y})
    slope = np.polyfit((x / 1e4) ** 4, y, 1)[0] / 1e16
    assert list(fit.estimates.values())[1] / slope == pytest.approx(1)
