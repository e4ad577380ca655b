"""The transform of laws and of draws."""

from functools import partial

import numpy as np
from scipy import optimize, signal, stats

import possibly as ps
from benchmarks.case import Case

RECIPE = "5,000 draws, sorted"


def recipe(law, x):
    scores = np.sort(law.pdf(law.rvs(5000, random_state=1)))
    return np.searchsorted(scores, law.pdf(x), side="right") / 5000


def by_roots(law, mode, x):
    """The contour of a law with one mode, from the point of equal density on its other side."""
    far = law.ppf(1 - 1e-15 if x < mode else 1e-30)
    excess = lambda y: law.logpdf(y) - law.logpdf(x)  # noqa: E731
    y = optimize.brentq(excess, mode, far, xtol=1e-14) if excess(far) < 0 else far
    return law.cdf(min(x, y)) + law.sf(max(x, y))


def shortest_interval(law):
    """The usual exact recipe for one mode: minimise the width over the lower tail's share."""
    width = lambda share: law.ppf(share + 0.95) - law.ppf(share)  # noqa: E731
    share = optimize.minimize_scalar(width, bounds=(0, 0.05), options={"xatol": 1e-10}).x
    return law.ppf([share, share + 0.95])


def kernel_recipe(draws):
    """Split conformal ranks of SciPy's kernel density, then the region on a grid."""
    fitted, ranked = np.split(draws, [min(len(draws) // 2, 2000)])
    density = stats.gaussian_kde(fitted)
    grid = np.linspace(draws.min(), draws.max(), 1024)
    heights = density(grid)
    inside = heights > np.quantile(np.interp(ranked, grid, heights), 0.1)
    return grid[np.flatnonzero(np.diff(inside, prepend=False, append=False))].reshape(-1, 2)


def excess_length(intervals):
    """By what share a region of two gamma modes is longer than the shortest that holds as much."""
    x, step = np.linspace(0, 50, 500_001, retstep=True)
    masses = (0.7 * stats.gamma(4).pdf(x) + 0.3 * stats.gamma(4, 12).pdf(x)) * step
    held = sum(masses[(low <= x) & (x <= high)].sum() for low, high in intervals)
    shortest = np.searchsorted(np.cumsum(np.sort(masses)[::-1]), held) * step
    return np.diff(intervals).sum() / shortest - 1


def mixture_recipe(draws):
    from sklearn.mixture import GaussianMixture

    fitted, ranked = np.split(draws, [min(len(draws) // 2, 20_000)])
    fits = [GaussianMixture(size, random_state=0).fit(fitted) for size in (1, 2, 3, 4)]
    best = min(fits, key=lambda fit: fit.bic(fitted))
    return np.searchsorted(np.sort(best.score_samples(ranked)), best.score_samples(draws[:1000]))


def exact_cases(rng):
    laws = [
        ("Beta(5, 2)", stats.beta(5, 2), 0.8, 10**6),
        ("Gamma(3)", stats.gamma(3), 2.0, 10**5),
        ("Gamma(3)", stats.gamma(3), 2.0, 10**7),
        ("Gumbel", stats.gumbel_r(), 0.0, 10**6),
    ]
    for name, law, mode, size in laws:
        x = rng.uniform(*law.interval(1 if name.startswith("Beta") else 0.9999), size)
        exact = [by_roots(law, mode, point) for point in x[:50]]
        error = partial(lambda exact, heights: np.abs(heights[:50] - exact).max(), exact)
        yield Case(
            f"{name}: build, and {size:,} values",
            partial(lambda law, x: ps.transform(law).contour(x), law, x),
            RECIPE,
            partial(recipe, law, x),
            error=error,
            peer_error=error,
            target=2 if name.startswith("Beta") else None,
        )
    law = stats.weibull_min(1.7)
    yield Case(
        "Weibull: build, and the 95% interval",
        lambda: ps.transform(law).interval(),
        "shortest interval by `minimize_scalar`, one mode only",
        partial(shortest_interval, law),
    )
    p = ps.transform(stats.gamma(3))
    yield Case(
        "Gamma(3): one value",
        lambda: p.contour(5.0),
        "`brentq`",
        lambda: by_roots(stats.gamma(3), 2, 5.0),
    )
    yield Case("Gamma(3): one more region", lambda: p.region(0.9))
    for modes in (2, 10):
        mixture = stats.Mixture([stats.Normal(mu=3 * mode) for mode in range(modes)])
        yield Case(
            f"A mixture with {modes} modes: build, and the 95% region",
            lambda mixture=mixture: ps.transform(mixture).region(),
        )
    for rate in (4, 10**4, 10**9):
        yield Case(
            f"Poisson({rate:,}): build, and the 95% region",
            lambda rate=rate: ps.transform(stats.poisson(rate)).region(),
        )


def cases():
    rng = np.random.default_rng(0)
    yield from exact_cases(rng)
    for size in (1000, 10**5, 10**6):
        draws = rng.gamma(4, size=size) + 12 * (rng.random(size) < 0.3)
        yield Case(
            f"{size:,} draws: the 90% region",
            lambda draws=draws: ps.transform(draws, rng=1).region(0.9).intervals,
            "split ranks of `gaussian_kde` on a grid",
            partial(kernel_recipe, draws),
            error=excess_length,
            peer_error=excess_length,
        )
    for size, dimension in [(4000, 5), (4000, 50), (10**5, 50)]:
        draws = rng.normal(size=(size, dimension)).cumsum(axis=1)
        yield Case(
            f"{size:,} draws in {dimension} dimensions: build, and 1,000 values",
            lambda draws=draws: ps.transform(draws, rng=1).contour(draws[:1000]),
            "split ranks of scikit-learn's `GaussianMixture`",
            partial(mixture_recipe, draws),
        )
    for size in (1000, 10**5, 10**6):
        chain = signal.lfilter([1], [1, -0.9], rng.normal(size=size))
        yield Case(
            f"A Markov chain of {size:,}: the 90% region",
            lambda chain=chain: ps.transform(chain, rng=1).region(0.9),
        )
    for dimension in (3, 30):
        law = stats.dirichlet(np.arange(2, dimension + 2))
        yield Case(
            f"Dirichlet in {dimension} dimensions: one share's 95% interval",
            lambda law=law: ps.transform(law, rng=1).marginal(0).interval(),
        )
