"""Combination, sets of laws, and the credal set of a contour."""

import numpy as np
from scipy import integrate, optimize, stats

import possibly as ps
from benchmarks.case import Case
from benchmarks.errors import largest_gap


def fisher(count):
    rng = np.random.default_rng(count)
    sds = rng.uniform(0.5, 2, count)
    means = rng.normal(0, sds)

    def pooled(x):
        return stats.combine_pvalues(2 * stats.norm.sf(np.abs(x - means) / sds)).pvalue

    def by_roots():
        peak = optimize.minimize_scalar(lambda x: -np.log(pooled(x)), bounds=(-1, 1)).x
        level = 0.05 * pooled(peak)
        return [optimize.brentq(lambda x: pooled(x) - level, peak, far) for far in (-9, 9)]

    def ours():
        studies = [ps.gaussian(mean, sd**2) for mean, sd in zip(means, sds, strict=True)]
        return ps.combine(*studies, dependence="independent", guarantee="confidence").interval()

    return Case(
        f"Fisher's rule, 95% interval from {count} studies",
        ours,
        "SciPy's combine_pvalues with root finding",
        by_roots,
        error=lambda ends: largest_gap(by_roots())(ends),
    )


def constrained(size):
    rng = np.random.default_rng(size)
    rows, order = rng.normal(size=(5, size)), rng.permutation(size)
    limits = rows.mean(axis=1) + 0.05
    constraints = [(dict(enumerate(row)), None, end) for row, end in zip(rows, limits, strict=True)]

    def by_programs():
        options = {"A_eq": np.ones((1, size)), "b_eq": [1], "bounds": (0, 2 / size)}
        return [-optimize.linprog(-1.0 * (order <= t), rows, limits, **options).fun for t in order]

    def ours():
        laws = ps.CredalSet(dict.fromkeys(range(size), (0, 2 / size)), constraints)
        return ps.transform(laws, order.__getitem__).contour(range(size))

    return Case(
        f"Transform under linear constraints, {size} labels",
        ours,
        "a linprog call per label",
        by_programs,
        error=lambda heights: largest_gap(by_programs())(heights),
    )


def listed(count):
    laws = [stats.norm(mean, 1 + mean / 2) for mean in np.linspace(0, 1, count)]
    x = np.random.default_rng(0).normal(size=10**5)
    exact = np.max([law.cdf(-np.abs(x)) + law.sf(np.abs(x)) for law in laws], axis=0)

    def simulated():
        rng = np.random.default_rng(1)
        scores = [np.sort(-np.abs(law.rvs(10**5, random_state=rng))) for law in laws]
        return np.max([np.searchsorted(s, -np.abs(x), side="right") for s in scores], axis=0) / 1e5

    return Case(
        f"Transform of {count} laws, at 100,000 points",
        lambda: ps.transform(laws, lambda y: -np.abs(y)).contour(x),
        "100,000 draws from each",
        simulated,
        error=largest_gap(exact),
        peer_error=largest_gap(exact),
    )


def experts(count):
    peaks = np.random.default_rng(count).random(count)
    grid = np.linspace(-4, 5, 10**5)

    def by_grid():
        lowest = np.min(
            [np.interp(grid, peak + np.array([-3, 0, 3]), [0, 1, 0]) for peak in peaks], 0
        )
        heights = np.minimum(count * lowest, 1)
        return grid[heights > 0.05 * heights.max()][[0, -1]]

    reach = 3 * (1 - 0.05 / count)
    error = largest_gap([peaks.max() - reach, peaks.min() + reach])
    return Case(
        f"Bonferroni's rule, 95% interval from {count} experts",
        lambda: ps.combine(*(ps.triangular(x - 3, x, x + 3) for x in peaks)).interval(),
        "NumPy on a grid of 100,000",
        by_grid,
        error=error,
        peer_error=error,
    )


def choquet(name, f):
    def highest(alpha, sign, points):
        return (sign * f(np.linspace(alpha, 3 - 2 * alpha, points))).max()

    def by_quadrature(points=2001, tolerance=1e-6):
        return [
            s * integrate.quad(highest, 0, 1, (s, points), epsabs=tolerance)[0] for s in (-1, 1)
        ]

    def error(bounds):
        return largest_gap(by_quadrature(100_001, 1e-8))(bounds)

    return Case(
        f"Lower and upper expectation of {name}",
        lambda: ps.expectation(ps.triangular(0, 1, 3), f),
        "SciPy's quad over gridded cuts (not proven)",
        by_quadrature,
        error=error,
        peer_error=error,
    )


def sets_of_laws():
    sets = {
        "a normal family": ps.Family(stats.norm, loc=(2, 4)),
        "a gamma family": ps.Family(stats.gamma, a=(2, 4), scale=(1, 2)),
        "a t family": ps.Family(stats.t, df=(3, 10), loc=(0, 1), scale=(1, 2)),
        "a p-box": ps.PBox(stats.norm(0, 1), stats.norm(1, 2)),
    }
    for name, source in sets.items():
        yield Case(f"Transform of {name}, 95% region", lambda s=source: ps.transform(s).region())
    for size in (100, 10**4, 10**5):
        sample = np.random.default_rng(size).normal(size=size)
        yield Case(
            f"Transform of a sample's band, n = {size:,}",
            lambda s=sample: ps.transform(ps.PBox.from_sample(s)).region(0.5),
        )


def members():
    triangle = ps.triangular(0, 1, 3)
    yield Case("Consistency of a beta law", lambda: ps.is_consistent(stats.beta(2, 3), triangle))
    yield Case("Witness", lambda: ps.witness(triangle, ps.above(2)))
    for size in (100, 10**5, 10**6):
        yield Case(f"{size:,} draws of a member", lambda n=size: ps.member(triangle, n, rng=1))
        yield Case(
            f"{size:,} draws of the random set",
            lambda n=size: ps.random_set(triangle, n, rng=1).hulls(),
        )
    for count in (2, 10, 100):
        losses = {a: lambda x, a=a: abs(x - a) for a in np.linspace(0, 3, count)}
        yield Case(f"Choice among {count} actions", lambda each=losses: ps.decide(triangle, each))


def cases():
    yield from map(fisher, (3, 20, 200))
    yield from map(experts, (3, 20, 200))
    yield from map(constrained, (5, 30, 300))
    yield from map(listed, (2, 20, 200))
    yield choquet("(x − 1.2)²", lambda x: (x - 1.2) ** 2)
    yield choquet("sin 3x + x", lambda x: np.sin(3 * x) + x)
    yield from sets_of_laws()
    yield from members()
