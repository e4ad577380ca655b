"""Calibrated inference, beside the refits that the same simulation takes with other tools."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from iminuit import Minuit
from scipy import special, stats

import possibly as ps
from benchmarks.case import Case
from possibly import models

DATA = Path(__file__).parents[2] / "examples" / "data"
REFITS = 10_000
# 12,500 draws are the default, so a baseline at equal error takes as many.
DRAWS = 12_500


def interval(model, data, quantity, **options):
    return lambda: ps.infer(model, data, rng=1, **options).profile(quantity).interval()


def off_by(*reference):
    return lambda ends: float(np.max(np.abs(np.subtract(ends, reference))))


def refits(name, fit, simulate, timed, total=REFITS):
    """Return a baseline that fits `total` simulated data sets, of which it times a few."""
    samples = [simulate(np.random.default_rng(seed)) for seed in range(timed)]

    def peer():
        with warnings.catch_warnings(action="ignore"):
            return [fit(sample) for sample in samples]

    return {"peer_name": f"{total:,} {name}", "peer": peer, "peer_scale": total / timed}


def glm_refits(family, exog, y, timed):
    """Return the baseline of statsmodels fits to responses simulated from the fit to `y`."""
    if family == "binomial":
        name, fit = "Logit", lambda y: sm.Logit(y, exog).fit(disp=0)
    else:
        name, fit = "Poisson", lambda y: sm.Poisson(y, exog).fit(disp=0)
    mean = fit(y).predict()
    draw = (
        (lambda rng: rng.binomial(1, mean))
        if family == "binomial"
        else lambda rng: rng.poisson(mean)
    )
    return refits(f"statsmodels {name} fits", fit, draw, timed)


def batched_gamma_contour(days, points):
    """Simulate and refit at every point, with all of a point's data sets in one array."""

    def deviance(x, shape, scale):
        mean, logs = x.mean(axis=-1), np.log(x).mean(axis=-1)
        gap = np.log(mean) - logs
        k = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
        for _ in range(2):
            k -= (np.log(k) - special.digamma(k) - gap) / (1 / k - special.polygamma(1, k))
        top = k * (logs - 1 - np.log(mean / k)) - special.gammaln(k)
        return top - (shape * (logs - np.log(scale)) - mean / scale - special.gammaln(shape))

    rng = np.random.default_rng(0)
    return [
        np.mean(deviance(rng.gamma(*point, (DRAWS, days.size)), *point) >= deviance(days, *point))
        for point in points
    ]


def gamma_cases():
    days = pd.read_csv(DATA / "rats.csv")["days"].to_numpy(float)
    grid = np.stack(np.meshgrid(np.linspace(2, 25, 100), np.linspace(4, 40, 100)), axis=-1)
    points = grid.reshape(-1, 2)[::499]
    yield Case(
        "Rats, joint contour on a 100 × 100 grid",
        lambda: ps.infer(models.Gamma(), days, rng=1).contour(grid),
        "batched NumPy refits at each point",
        lambda: batched_gamma_contour(days, points),
        peer_scale=grid.size / points.size,
        target=1000,
    )
    fit = partial(stats.gamma.fit, floc=0)
    yield Case(
        "Rats, 95% interval of the mean",
        interval(models.Gamma(), days, "mean"),
        **refits("SciPy gamma fits", fit, lambda rng: rng.gamma(8.8, 12.9, 20), 500),
        error=off_by(96.9, 134.05),
        target=1,
    )
    for n in (5, 200, 2000):
        draw = partial(lambda n, rng: rng.gamma(1.7, 3, n), n)
        yield Case(
            f"Gamma n = {n:,}, 95% interval of the shape",
            interval(models.Gamma(), draw(np.random.default_rng(n)), "shape"),
            **refits("SciPy gamma fits", fit, draw, 300),
        )


def regression_cases():
    launches = pd.read_csv(DATA / "challenger.csv")
    exog = sm.add_constant(launches["temperature"].to_numpy(float))
    yield Case(
        "Challenger, 95% region of the slope",
        interval(models.GLM("failed ~ temperature", "binomial"), launches, "temperature"),
        **glm_refits("binomial", exog, launches["failed"].to_numpy(), 200),
        error=off_by(-0.5499, -0.0496),
        target=5,
    )
    for family, n, p, timed in [
        ("binomial", 40, 3, 100),
        ("binomial", 200, 5, 200),
        ("binomial", 2000, 10, 50),
        ("binomial", 300, 30, 50),
        ("binomial", 100_000, 30, 1),
        ("poisson", 30, 3, 100),
        ("poisson", 100_000, 5, 2),
    ]:
        rng = np.random.default_rng(n)
        frame = pd.DataFrame(rng.normal(size=(n, p - 1))).add_prefix("x")
        eta = frame.to_numpy() @ rng.normal(size=p - 1) / np.sqrt(p)
        y = (
            rng.binomial(1, special.expit(eta))
            if family == "binomial"
            else rng.poisson(np.exp(eta))
        )
        title = "Logistic" if family == "binomial" else "Poisson"
        model = models.GLM(f"y ~ {' + '.join(frame)}", family)
        yield Case(
            f"{title} n = {n:,}, p = {p}, one 95% interval",
            interval(model, frame.assign(y=y), "x0"),
            **glm_refits(family, sm.add_constant(frame.to_numpy()), y, timed),
            target=2 if (n, p) == (200, 5) else None,
        )


def own_model_case(n):
    dose = np.geomspace(0.25, 32, n)

    def curve(top, ed50):
        return top * dose / (ed50 + dose)

    def log_likelihood(y, top, ed50):
        return -((y - curve(top, ed50)) ** 2) / 2

    def minuit(y):
        search = Minuit(lambda top, ed50: -log_likelihood(y, top, ed50).sum(), top=10, ed50=2)
        search.errordef, search.limits, search.strategy = 0.5, (0, None), 0
        return search.migrad().fval

    model = models.Custom(
        log_likelihood,
        lambda rng, size, top, ed50: rng.normal(curve(top, ed50), 1, size),
        {"top": (0, None), "ed50": (0, None)},
    )
    y = np.random.default_rng(n).normal(curve(10, 2))
    return Case(
        f"Own dose-response model, n = {n}, one contour value",
        lambda: ps.infer(model, y, rng=1).contour([10, 2]),
        **refits("iminuit fits", minuit, lambda rng: rng.normal(curve(10, 2)), 300, DRAWS),
        target=10 if n == 30 else None,
    )


def family_cases():
    for family, shapes, quantity in [
        (stats.gumbel_r, (), "loc"),
        (stats.t, (4,), "loc"),
        (stats.genextreme, (-0.1,), "c"),
        (stats.gennorm, (1.6,), "loc"),
    ]:
        draw = partial(lambda law, rng: law.rvs(50, random_state=rng), family(*shapes))
        yield Case(
            f"from_scipy({family.name}), {2 + len(shapes)} parameters, n = 50, one 95% interval",
            interval(models.from_scipy(family), draw(np.random.default_rng(50)), quantity),
            **refits(f"SciPy {family.name} fits", family.fit, draw, 20),
        )
    draw = partial(lambda law, rng: law.rvs(50, random_state=rng), stats.nbinom(3, 0.4))
    yield Case(
        "from_scipy(nbinom), n = 50, one 95% interval",
        interval(models.from_scipy(stats.nbinom), draw(np.random.default_rng(50)), "n"),
        **refits(
            "statsmodels NegativeBinomial fits",
            lambda y: sm.NegativeBinomial(y, np.ones(y.size)).fit(disp=0),
            draw,
            20,
        ),
    )
    means = np.random.default_rng(0).normal(size=10)
    yield Case(
        "The largest of ten normal means, 95% interval",
        interval(models.NormalMean(), means, lambda theta: theta.max()),
    )


def audit_cases():
    table = [[30, 70], [45, 55]]
    yield Case(
        "Audit of a risk difference, 200 in the table, 20 replications",
        lambda: ps.audit(
            models.TwoByTwo(), table, "risk_difference", replications=20, widths=0, rng=1
        ),
    )
    yield Case(
        "Audit of a normal mean, 1,000 replications",
        lambda: ps.audit(models.Normal(), [1, 2, 4], rng=1),
    )
    audit = partial(
        ps.audit, models.Gamma(), np.arange(1, 11), "mean", replications=400, widths=0, rng=1
    )
    yield Case(
        "Audit of a gamma mean on two workers",
        partial(audit, workers=2),
        "one worker",
        audit,
        target=1.6,
        wall=True,
    )


def cases():
    yield from gamma_cases()
    yield from regression_cases()
    yield from map(own_model_case, (8, 30, 300))
    yield from family_cases()
    yield from audit_cases()
