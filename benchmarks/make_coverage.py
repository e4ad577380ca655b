"""Audit every model, and rewrite docs/coverage.md: ``python -m benchmarks.make_coverage``."""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

import possibly as ps
from possibly import models

PAGE = Path(__file__).parents[1] / "docs" / "coverage.md"
HEADER = "| Model and design | Quantity | Replications | 95% | 80% | Chi-square 95% | Wald 95% |"
MANY, SOME, FEW = 4000, 1000, 300


class Case(NamedTuple):
    design: str
    model: Any
    data: Any
    quantity: str
    truth: dict[str, float]
    replications: int


def some(n):
    """Return n distinct positive values. Only their number matters to an audit."""
    return np.linspace(1, 2, n) ** 2


def samples():
    normal, gamma = models.Normal(), models.Gamma()
    yield Case("Normal, n = 2", normal, some(2), "mean", {}, MANY)
    yield Case("Normal, n = 5", normal, some(5), "sd", {}, MANY)
    yield Case("Gamma, n = 10, shape 2", gamma, some(10), "shape", {"shape": 2}, SOME)
    yield Case("Gamma, n = 5, shape 0.5", gamma, some(5), "mean", {"shape": 0.5}, SOME)
    pair, spreads = (some(3), some(8)), {"sd_x": 4, "sd_y": 1}
    yield Case(
        "TwoMeans, n = 3 and 8, sd ratio 4",
        models.TwoMeans(),
        pair,
        "difference",
        spreads,
        SOME,
    )
    pairs, near = (some(5), np.sin(some(5))), {"mean_x": 0.1, "sd_x": 1, "correlation": 0.9}
    for quantity in ("correlation", "mean_ratio"):
        yield Case(
            "BivariateNormal, n = 5, ρ = 0.9, mean_x near 0",
            models.BivariateNormal(),
            pairs,
            quantity,
            near,
            MANY,
        )
    bounded = models.NormalMean(bounds=(0, None))
    yield Case("NormalMean ≥ 0, mean 0.1", bounded, 1.0, "mean", {"mean": 0.1}, MANY)
    yield Case(
        "NormalMean, 10 means of 1", models.NormalMean(), np.ones(10), "squared_norm", {}, MANY
    )


def counts():
    yield Case("Binomial, 15 trials, p = 0.115", models.Binomial(15), 1, "p", {"p": 0.115}, MANY)
    yield Case("Poisson, background 3, rate 0.5", models.Poisson(3), 1, "rate", {"rate": 0.5}, MANY)
    yield Case("Multinomial, 10 trials, p2 = 0.1", models.Multinomial(), [6, 3, 1], "p2", {}, MANY)
    for quantity in ("odds_ratio", "risk_difference"):
        yield Case(
            "TwoByTwo, 5 and 7 trials, p = 0.5 and 0.1",
            models.TwoByTwo(),
            [[2, 3], [1, 6]],
            quantity,
            {"p1": 0.5, "p2": 0.1},
            MANY,
        )


def lifetimes():
    cut = stats.CensoredData(uncensored=[0.3, 0.5, 0.8, 1.1, 1.3, 1.7], right=[0.6, 1.0, 1.5, 2.0])
    yield Case("Exponential, n = 2", models.Exponential(), some(2), "rate", {}, MANY)
    yield Case("Exponential, n = 10, 4 censored", models.Exponential(), cut, "rate", {}, SOME)
    yield Case(
        "LogNormal, n = 6, sigma 1.5", models.LogNormal(), some(6), "mean", {"sigma": 1.5}, SOME
    )
    yield Case("LogNormal, n = 10, 4 censored", models.LogNormal(), cut, "sigma", {}, FEW)
    yield Case("Weibull, n = 4", models.Weibull(), some(4), "shape", {}, SOME)
    yield Case("Weibull, n = 10, 4 censored", models.Weibull(), cut, "shape", {}, FEW)


def regressions():
    x, z = np.arange(12.0) - 5.5, np.random.default_rng(0).normal(size=12)
    frame = {"x": x, "z": z, "y": some(12), "k": np.arange(12) % 2}
    yield Case("Linear, n = 12", models.GLM("y ~ x + z"), frame, "x", {}, MANY)
    slopes = {"Intercept": 0, "x": 0.5}
    logistic = models.GLM("k ~ x", "binomial")
    yield Case("Logistic, n = 12, often separated", logistic, frame, "x", slopes, SOME)
    two = models.GLM("k ~ x + z", "binomial")
    yield Case("Logistic, n = 12, a continuous nuisance", two, frame, "x", slopes | {"z": 0.5}, FEW)
    rare = {"Intercept": -0.5, "z": 0.7}
    yield Case(
        "Poisson regression, n = 12, means near 0.6",
        models.GLM("k ~ z", "poisson"),
        frame,
        "z",
        rare,
        FEW,
    )
    groups = {"g": np.arange(12) == 0, "k": [3] + [40] * 11}
    contrast = models.GLM("k ~ g", "poisson")
    yield Case("Poisson regression, 3 events against 440", contrast, groups, "g", {}, FEW)
    yield Case(
        "Gamma regression, n = 12, shape 1",
        models.GLM("y ~ x + z", "gamma"),
        frame,
        "x",
        {"shape": 1},
        FEW,
    )


def written():
    gumbel = models.from_scipy(stats.gumbel_r)
    yield Case("from_scipy(gumbel_r), n = 5", gumbel, some(5), "scale", {}, FEW)
    geometric = models.from_scipy(stats.geom)
    yield Case("from_scipy(geom), n = 3, p = 0.5", geometric, [1, 2, 3], "p", {}, SOME)
    dose = np.geomspace(0.25, 32, 8)

    def curve(top, ed50):
        return top * dose / (ed50 + dose)

    emax = models.Custom(
        lambda y, top, ed50: -((y - curve(top, ed50)) ** 2) / 2,
        lambda rng, size, top, ed50: rng.normal(curve(top, ed50), 1, size),
        dict.fromkeys(["top", "ed50"], (0, None)),
    )
    truth = {"top": 10, "ed50": 3}
    yield Case(
        "Custom dose-response curve, n = 8", emax, curve(10, 3) + np.sin(dose), "ed50", truth, FEW
    )


CASES = [*samples(), *counts(), *lifetimes(), *regressions(), *written()]


def run(case, replications, seed=1, workers=1):
    return ps.audit(
        case.model,
        case.data,
        case.quantity,
        truth=case.truth,
        replications=replications,
        widths=0,
        rng=seed,
        workers=workers,
    )


def line(case, result):
    shares = [result.coverage(0.95), result.coverage(0.8)]
    shares += [result.coverage(0.95, method) for method in ("chi-square", "Wald")]
    cells = [
        case.design,
        case.quantity,
        f"{result.replications:,}",
        *(f"{100 * s:.1f}" for s in shares),
    ]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", type=int, default=1, help="multiply the replications by this")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    lines = [HEADER, "|---|---|" + "--:|" * 5]
    for seed, case in enumerate(CASES):
        lines.append(
            line(case, run(case, case.replications * options.effort, seed, options.workers))
        )
        print(lines[-1], flush=True)
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(HEADER)
    after = rest.partition("\n\n")[2]
    PAGE.write_text(before + "\n".join(lines) + "\n\n" + after, encoding="utf-8")


if __name__ == "__main__":
    main()
