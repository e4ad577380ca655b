"""Inference that needs no simulation, and single calls, beside peers with the same guarantee."""

from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import special, stats
from scipy.stats.contingency import odds_ratio
from statsmodels.stats.rates import confint_poisson

import possibly as ps
from benchmarks.case import Case
from benchmarks.suites.inference import DATA, interval, off_by
from possibly import models


def t_case(n):
    x = np.random.default_rng(n).normal(5, 2, n)
    half = special.stdtrit(n - 1, 0.975) * x.std(ddof=1) / np.sqrt(n)
    error = off_by(x.mean() - half, x.mean() + half)
    return Case(
        f"t interval, n = {n:,}",
        interval(models.Normal(), x, "mean"),
        "SciPy's ttest_1samp",
        lambda: stats.ttest_1samp(x, 0).confidence_interval(),
        error=error,
        peer_error=error,
    )


def least_squares_case(n, p):
    rng = np.random.default_rng(n)
    frame = pd.DataFrame(rng.normal(size=(n, p - 1))).add_prefix("x")
    formula, design = f"y ~ {' + '.join(frame)}", sm.add_constant(frame.to_numpy())
    frame["y"] = frame.x0 + rng.normal(size=n)
    estimates, (squares,), *_ = np.linalg.lstsq(design, frame.y)
    variances = np.diag(np.linalg.inv(design.T @ design)) * squares / (n - p)
    half = special.stdtrit(n - p, 0.975) * np.sqrt(variances)
    error = off_by(*np.column_stack([estimates - half, estimates + half]))

    def ours():
        fit = ps.infer(models.GLM(formula), frame)
        return [fit.profile(index).interval() for index in range(p)]

    return Case(
        f"Linear regression n = {n:,}, all {p} intervals",
        ours,
        "statsmodels OLS by formula",
        lambda: smf.ols(formula, frame).fit().conf_int().to_numpy(),
        error=error,
        peer_error=error,
    )


def misplaced(law, count, size):
    """Return how far a brute-force contour is under 5% just inside the ends, or over it outside."""
    reach = int(12 * np.sqrt(count)) + 40
    k = np.arange(max(count - reach, 0), min(count + reach, size if size > 1 else np.inf) + 1)

    def height(value):
        deviances = law(k / size).logpmf(k) - law(value).logpmf(k)
        return law(value).pmf(k)[deviances >= deviances[k == count] - 1e-9].sum()

    def error(ends):
        low, high = ends
        nudge = 1e-6 * (high - low)
        inner, outer = (low + nudge, high - nudge), (low - nudge, high + nudge)
        return max(0, *(0.05 - height(x) for x in inner), *(height(x) - 0.05 for x in outer))

    return error


def count_cases():
    """The peers' intervals are as valid, but equal-tailed, so they are no reference for ours."""
    for n in (10, 1000, 100_000):
        yield Case(
            f"Binomial, {n:,} trials, 95% interval",
            interval(models.Binomial(n), 3 * n // 10, "p"),
            "SciPy's binomtest, Clopper-Pearson",
            partial(lambda n: stats.binomtest(3 * n // 10, n).proportion_ci(), n),
            error=misplaced(partial(stats.binom, n), 3 * n // 10, n),
        )
    for count in (5, 10_000):
        yield Case(
            f"Poisson, a count of {count:,}, 95% interval",
            interval(models.Poisson(), count, "rate"),
            "statsmodels' confint_poisson, Garwood",
            partial(confint_poisson, count, 1, method="exact-c"),
            error=misplaced(stats.poisson, count, 1),
        )
    for size in (1, 30, 300):
        table = size * np.array([[7, 3], [2, 8]])
        yield Case(
            f"Odds ratio, {table.sum():,} in the table, 95% interval",
            interval(models.TwoByTwo(), table, "odds_ratio"),
            "SciPy's conditional odds_ratio",
            partial(lambda table: odds_ratio(table).confidence_interval(), table),
        )
    table = [[30, 70], [45, 55]]
    yield Case(
        "Risk difference, 200 in the table, 95% interval",
        interval(models.TwoByTwo(), table, "risk_difference"),
    )


def scalar_cases():
    days = pd.read_csv(DATA / "rats.csv")["days"].to_numpy(float)
    normal, share = ps.infer(models.Normal(), days), ps.infer(models.Binomial(1000), 300)
    gamma = ps.infer(models.Gamma(), days, rng=1)
    means = [fit.profile("mean") for fit in (normal, gamma)]
    expected = 2 * special.stdtr(19, -abs(days.mean() - 100) / stats.sem(days))
    yield Case(
        "A fitted normal mean, one contour value",
        lambda: means[0].contour(100),
        "SciPy's ttest_1samp",
        lambda: stats.ttest_1samp(days, 100).pvalue,
        error=off_by(expected),
        peer_error=off_by(expected),
    )
    yield Case(
        "A fitted binomial, one contour value",
        lambda: share.contour(0.32),
        "SciPy's binomtest",
        lambda: stats.binomtest(300, 1000, 0.32).pvalue,
    )
    yield Case("A fitted gamma mean, one more contour value", lambda: means[1].contour(100))
    yield Case("A fitted gamma mean, one more interval", means[1].interval)
    yield Case("A fitted gamma, one more joint value", lambda: gamma.contour([7, 18]))


def cases():
    yield from map(t_case, (20, 10_000, 1_000_000))
    yield from (least_squares_case(*size) for size in [(30, 3), (10_000, 10), (100_000, 30)])
    yield from count_cases()
    yield from scalar_cases()
