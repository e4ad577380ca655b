"""What users rely on whatever the route: the laws, repeatability, functions and displays."""

import math
import pickle

import numpy as np
import pytest
from scipy import stats

import possibly as ps
from possibly import models
from possibly.api.possibility import contour_of
from possibly.numerics import workers
from tests.inference.cases import CHALLENGER, DARWIN, EMAX, LAUNCH, RATS, RESPONSE, SEPARATED
from tests.laws import check_laws

PAIRS = ([0.4, -0.6, 1.1, 0.3], [5.2, 4.9, 5.6, 4.7])
LOGISTIC = models.GLM("y ~ x", "binomial")
COUNTS = {"x": [0.1, 0.9, 1.7, 2.2, 3.1, 4.0], "z": [1, 0, 0, 1, 0, 1], "y": [0, 1, 1, 4, 3, 9]}


def rough(model, data, **options):
    return ps.infer(model, data, rng=1, precision=0.02, **options)


@pytest.mark.parametrize(
    ("model", "data", "quantity"),
    [
        (models.Binomial(13), 6, None),
        (models.Binomial(1), 1, None),
        (models.Poisson(3), 1, None),
        (models.NormalMean(bounds=(0, 2)), -1.0, None),
        (models.NormalMean(), [1.0, 2.0], "squared_norm"),
        (models.NormalMean([[1, 0.5], [0.5, 1]], (0, None)), [-0.5, 1], None),
        (models.Normal(), DARWIN, None),
        (models.Normal(), [1.0, 2.0], "sd"),
        (models.Gamma(), RATS, None),
        (models.Gamma(), RATS, "mean"),
        (models.Weibull(), RATS, "shape"),
        (models.BivariateNormal(), PAIRS, "mean_ratio"),
        (models.BivariateNormal(), PAIRS, "correlation"),
        (models.TwoMeans(), PAIRS, lambda mean_x, mean_y: mean_y / mean_x),
        (models.TwoByTwo(), [[5, 0], [1, 6]], "odds_ratio"),
        (models.TwoByTwo(), [[5, 0], [1, 6]], None),
        (LAUNCH, CHALLENGER, None),
        (LAUNCH, CHALLENGER, "temperature"),
        (LOGISTIC, SEPARATED, "Intercept"),
        (models.GLM("y ~ x + z", "poisson"), COUNTS, None),
    ],
)
def test_laws(model, data, quantity):
    fit = rough(model, data)
    check_laws(fit if quantity is None else fit.profile(quantity), tolerance=1e-6, examples=3)


def test_answers_do_not_depend_on_the_order_of_questions():
    def ask(order):
        fit = rough(models.Gamma(), RATS)
        questions = [
            lambda: fit.profile("mean").interval(),
            lambda: fit.profile("mean").contour([90, 100, 113, 150]).tolist(),
            lambda: fit.contour([[7, 18], [2, 60], [15, 8]]).tolist(),
            lambda: fit.contour([15, 8]),
            lambda: fit.profile("mean").accuracy,
        ]
        return {index: questions[index]() for index in order}

    answers = ask(range(5))
    assert answers == ask(reversed(range(5)))
    assert answers[2][2] == answers[3]


def test_the_reported_seed_repeats_a_run():
    first = ps.infer(models.Gamma(), RATS, precision=0.02).profile("shape")
    again = ps.infer(models.Gamma(), RATS, first.accuracy.seed, precision=0.02).profile("shape")
    assert first.interval() == again.interval()


def test_workers_change_nothing(monkeypatch):
    monkeypatch.setattr(workers, "_POOL_SECONDS", 0.0)
    heights = [ps.infer(EMAX, RESPONSE, rng=1, workers=n).contour([10, 2]) for n in (1, 2)]
    assert heights[0] == heights[1]
    options = {"replications": 22, "widths": 0, "rng": 1}
    audits = [ps.audit(models.Gamma(), RATS[:5], "shape", **options, workers=n) for n in (1, 2)]
    assert audits[0].heights["calibrated"] == pytest.approx(
        audits[1].heights["calibrated"], abs=1e-12
    )


@pytest.mark.parametrize("unit", [1e-12, 1e12])
@pytest.mark.parametrize(
    ("model", "quantity"),
    [
        (models.Normal(), "sd"),
        (models.Gamma(), "mean"),
        (models.Weibull(), "scale"),
        (models.from_scipy(stats.logistic), "loc"),
    ],
)
def test_units_change_nothing(model, quantity, unit):
    plain, scaled = (rough(model, RATS[:8] * u).profile(quantity).interval() for u in (1, unit))
    assert np.array(scaled) / unit == pytest.approx(plain, rel=2e-3)


def test_functions_take_the_route_of_what_they_amount_to():
    fit = ps.infer(models.Normal(), DARWIN)
    low, high = fit.profile("sd").interval()
    assert fit.profile(lambda sd: sd**2).interval() == pytest.approx((low**2, high**2))
    assert fit.profile(lambda theta: 1 / theta[1]).interval() == pytest.approx((1 / high, 1 / low))
    assert fit.profile(lambda mean: math.exp(-mean)).contour(1) == pytest.approx(0.04970294)
    gamma = rough(models.Gamma(), RATS)
    assert gamma.profile(lambda t: t[0] * t[1]).interval() == gamma.profile("mean").interval()
    assert gamma.profile(np.prod, name="life").name == "life"
    odds = ps.infer(models.Binomial(10), 3).profile(lambda p: p / (1 - p))
    assert odds.interval() == pytest.approx((0.08726443 / 0.91273557, 0.61941066 / 0.38058934))
    assert odds.estimate == pytest.approx(3 / 7)


def test_a_function_that_folds_one_parameter():
    variance = ps.infer(models.Binomial(10), 3).profile(lambda p: p * (1 - p))
    assert variance.interval() == pytest.approx((0.08726443 * 0.91273557, 0.25), abs=5e-4)


def test_a_function_with_two_branches():
    # With a mean that may be negative, sd/mean can be far out on either side, but not near 0.
    variation = rough(models.Normal(), DARWIN - 1).profile(lambda mean, sd: sd / mean)
    (low, left), (right, high) = variation.region().intervals
    assert (low, high) == (-np.inf, np.inf)
    assert left < -2 < 0.5 < right < 2


def test_a_logarithm_of_what_may_be_negative_has_no_lower_end():
    low, high = rough(models.Normal(), DARWIN - 2).profile(lambda mean: np.log(mean)).interval()
    assert (low, high) == pytest.approx((-np.inf, np.log(3.23)), abs=0.15)


def test_a_ratio_of_coefficients_has_fiellers_region():
    x, y = np.arange(6.0), np.array([5, 6.5, 4.2, 6, 5.9, 6.6])
    root = ps.infer(models.GLM("y ~ x"), {"x": x, "y": y}).profile(lambda t: -t[0] / t[1])
    assert len(root.region().intervals) == 2
    for value in (-30, 2, 40):
        line = stats.linregress(x - value, y)
        expected = 2 * stats.t.sf(abs(line.intercept / line.intercept_stderr), 4)
        assert root.contour(value) == pytest.approx(expected, rel=1e-6)


def test_a_joint_contour_that_is_simulated_point_by_point():
    fit = rough(models.GLM("y ~ x + z", "poisson"), COUNTS)
    assert fit.accuracy.proven
    low, high = fit.profile("x").interval()
    wide_low, wide_high = fit.marginal("x").interval()
    assert wide_low < low < high < wide_high
    assert fit.possibility(lambda t: t[1] < wide_low) == pytest.approx(0.05, abs=0.01)
    with pytest.raises(ValueError, match="limit"):
        fit.contour(np.zeros((2000, 3)))


def test_shortcuts_are_labelled():
    valid, plug_in = (rough(models.Gamma(), RATS, calibration=c) for c in ("valid", "plug-in"))
    assert "plugged in" in plug_in.profile("mean").accuracy.route
    assert not plug_in.profile("mean").accuracy.proven
    assert plug_in.profile("mean").contour(110) < valid.profile("mean").contour(110)


def test_results_from_one_data_set_are_never_independent():
    first, second = (ps.infer(models.Normal(), DARWIN) for _ in range(2))
    other = ps.infer(models.Normal(), DARWIN + 1)
    origins = [contour_of(p, "p").origins for p in (first, second.profile("sd"), other)]
    assert origins[0] == origins[1] != origins[2]
    with pytest.raises(ValueError, match="independent"):
        ps.extend(np.divide, first.profile("mean"), second.profile("sd"), dependence="independent")


def test_displays_and_pickles():
    fit = ps.infer(models.GLM("y ~ `<b>`"), {"<b>": [1, 2, 3, 4], "y": [1.1, 1.9, 3.2, 3.8]})
    page = fit._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    summary = fit.summary(0.9)
    assert "90% region" in repr(summary)
    assert summary["sd"].region == fit.profile("sd").region(0.9)
    assert summary.to_frame()["quantity"].tolist() == ["Intercept", "<b>", "sd"]
    gamma = rough(models.Gamma(), RATS)
    assert (
        pickle.loads(pickle.dumps(gamma)).profile("mean").interval()
        == gamma.profile("mean").interval()
    )
    assert pickle.loads(pickle.dumps(gamma.profile("mean"))).estimate == pytest.approx(RATS.mean())


def test_an_audit_reports_coverage_and_width():
    result = ps.audit(
        models.Normal(),
        [1, 2, 4],
        truth={"sd": 1},
        replications=100,
        widths=6,
        confidences=[0.95],
        rng=1,
    )
    rows = result.to_frame().set_index("method")
    # Wald's interval uses the estimate of the sd with divisor n, and the normal quantile.
    wald = 1 - 2 * stats.t.sf(1.96 * np.sqrt(2 / 3), 2)
    assert rows.loc["Wald", "coverage"] == pytest.approx(wald, abs=0.17)
    ratio = stats.t.isf(0.025, 2) / stats.norm.isf(0.025) * np.sqrt(3 / 2)
    assert rows.loc["calibrated", "width"] == pytest.approx(ratio * rows.loc["Wald", "width"])
    assert "chi-square" in repr(result)
    assert "<table" in result._repr_html_()


def test_an_audit_resumes_from_its_checkpoint(tmp_path):
    def run(replications, **options):
        options = {"widths": 0, "rng": 1, "checkpoint": tmp_path} | options
        return ps.audit(models.Normal(), DARWIN, replications=replications, **options)

    run(20)
    (kept,) = tmp_path.iterdir()
    stamp = kept.stat().st_mtime_ns
    assert run(40).rows[0].coverage == run(40, checkpoint=None).rows[0].coverage
    assert kept.stat().st_mtime_ns == stamp
    assert len(list(tmp_path.iterdir())) == 2
    run(20, truth={"sd": 1})
    assert len(list(tmp_path.iterdir())) == 3
