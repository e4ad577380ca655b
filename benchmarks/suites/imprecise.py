"""Belief functions, prediction, combination, and sets of laws."""

import crepes
import numpy as np
import pybelief
from evtools import conversions
from scipy import integrate, optimize, stats
from sklearn.linear_model import LinearRegression, LogisticRegression

import possibly as ps
from benchmarks.case import Case


def largest_gap(reference):
    return lambda answer: float(np.abs(np.asarray(answer, dtype=float) - reference).max())


def random_masses(rng, labels, count, share=0.5):
    focal = {}
    while len(focal) < count:
        if subset := frozenset(label for label in labels if rng.random() < share):
            focal[subset] = None
    return dict(zip(focal, rng.dirichlet(np.ones(count)), strict=True))


def dempster(size, count, target=None):
    rng, labels = np.random.default_rng(count), [f"h{i}" for i in range(size)]
    sources = [random_masses(rng, labels, count, min(0.5, 50 / size)) for _ in range(2)]
    ours = [ps.MassFunction(source, frame=labels) for source in sources]
    theirs = [pybelief.MassFunction(labels, named_focal_elements=source) for source in sources]

    def error(joint):
        reference = theirs[0].combine_dempster(theirs[1])
        return max(abs(joint.plausibility({x}) - reference.plausibility({x})) for x in labels[:3])

    return Case(
        f"Dempster's rule, {count:,} × {count:,} focal sets, {size:,} labels",
        lambda: ours[0].combine(ours[1]),
        "pybelief",
        lambda: theirs[0].combine_dempster(theirs[1]),
        error=error,
        target=target,
    )


def all_subsets(size, target=None):
    labels = list(range(size))
    m = ps.MassFunction(random_masses(np.random.default_rng(size), labels, 200), frame=labels)
    masses = m.table("mass")
    return Case(
        f"Belief of all subsets of {size} labels",
        m.table,
        "evtools-dst",
        lambda: conversions.mtobel(masses),
        error=lambda beliefs: largest_gap(conversions.mtobel(masses))(beliefs),
        target=target,
    )


def conformal_data(size, kind):
    rng = np.random.default_rng(size)
    x = rng.normal(size=(2000 + size, 5))
    y = x @ rng.normal(size=5) + rng.normal(size=len(x))
    y = y if kind is LinearRegression else np.digitize(y, [-1, 0, 1])
    return kind().fit(x[:1000], y[:1000]), (x[1000:2000], y[1000:2000]), x[2000:]


def regression(size, target=None):
    model, held_out, new = conformal_data(size, LinearRegression)

    def peer():
        wrapped = crepes.WrapRegressor(model)
        wrapped.calibrate(*held_out)
        return wrapped.predict_int(new, confidence=0.95).T

    return Case(
        f"Conformal intervals, {size:,} test points, with the model's predictions",
        lambda: ps.predict(held_out, model=model, at=new).interval(0.95),
        "crepes",
        peer,
        error=lambda ends: largest_gap(peer())(ends),
        target=target,
    )


def bare_regression(size, target=None):
    model, (x, y), new = conformal_data(size, LinearRegression)
    fitted, centers = model.predict(x), model.predict(new)

    def peer():
        return crepes.ConformalRegressor().fit(y - fitted).predict_int(centers, confidence=0.95).T

    return Case(
        f"Conformal intervals, {size:,} test points, from ready predictions",
        lambda: ps.predict((fitted, y), model=np.asarray, at=centers).interval(0.95),
        "crepes",
        peer,
        error=lambda ends: largest_gap(peer())(ends),
        target=target,
    )


def regression_contours(size):
    model, held_out, new = conformal_data(size, LinearRegression)
    y = model.predict(new) + np.random.default_rng(0).normal(size=size)

    def peer():
        wrapped = crepes.WrapRegressor(model)
        wrapped.calibrate(*held_out)
        return wrapped.predict_p(new, y, smoothing=False)

    return Case(
        f"Conformal contour values, {size:,} test points",
        lambda: ps.predict(held_out, model=model, at=new).contour(y),
        "crepes",
        peer,
        error=lambda heights: largest_gap(peer())(heights),
    )


def classification(size, target=None, part=1):
    model, held_out, new = conformal_data(size, LogisticRegression)

    def peer():
        wrapped = crepes.WrapClassifier(model)
        wrapped.calibrate(*held_out)
        return wrapped.predict_set(new[::part], labels=False, confidence=0.95, smoothing=False)

    return Case(
        f"Conformal label sets, {size:,} test points",
        lambda: ps.predict(held_out, model=model, at=new).region(0.95),
        "crepes",
        peer,
        peer_scale=part,
        error=lambda sets: float(np.mean(sets[::part] != peer())),
        target=target,
    )


def full_conformal(size):
    sample = np.random.default_rng(size).gamma(2, size=size)

    def by_grid():
        grid = np.linspace(-5, 15, 2001)
        means = (sample.sum() + grid) / (size + 1)
        counts = [
            np.sum(np.abs(sample - m) >= abs(y - m)) for y, m in zip(grid, means, strict=True)
        ]
        return grid[(1 + np.array(counts)) / (size + 1) > 0.1][[0, -1]]

    def ours():
        return ps.predict(sample).interval(0.9)

    return Case(
        f"Full conformal interval, n = {size:,}",
        ours,
        "NumPy on a grid of 2,001",
        by_grid,
        peer_error=lambda ends: largest_gap(ours())(ends),
    )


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


def choquet():
    def f(x):
        return np.sin(3 * x) + x

    def highest(alpha, sign):
        return (sign * f(np.linspace(alpha, 3 - 2 * alpha, 2001))).max()

    def by_quadrature():
        return [s * integrate.quad(highest, 0, 1, args=(s,), epsabs=1e-6)[0] for s in (-1, 1)]

    return Case(
        "Lower and upper expectation of sin 3x + x",
        lambda: ps.expectation(ps.triangular(0, 1, 3), f),
        "SciPy's quad over gridded cuts",
        by_quadrature,
        error=lambda bounds: largest_gap(by_quadrature())(bounds),
    )


def without_peers():
    gamma = ps.Family(stats.gamma, a=(2, 4), scale=(1, 2))
    student = ps.Family(stats.t, df=(3, 10), loc=(0, 1), scale=(1, 2))
    box, triangle = ps.PBox(stats.norm(0, 1), stats.norm(1, 2)), ps.triangular(0, 1, 3)
    for name, source in [("a gamma family", gamma), ("a t family", student), ("a p-box", box)]:
        yield Case(f"Transform of {name}, 95% region", lambda s=source: ps.transform(s).region())
    for size in (100, 10**4, 10**5):
        sample = np.random.default_rng(size).normal(size=size)
        yield Case(
            f"Transform of a sample's band, n = {size:,}",
            lambda s=sample: ps.transform(ps.PBox.from_sample(s)).region(0.5),
        )
    yield Case("Consistency of a beta law", lambda: ps.is_consistent(stats.beta(2, 3), triangle))
    yield Case("Witness", lambda: ps.witness(triangle, ps.above(2)))
    yield Case("100,000 draws of a member", lambda: ps.member(triangle, 10**5, rng=1))


def cases():
    yield from (dempster(8, 20), dempster(20, 200, 10), dempster(20, 640), dempster(1000, 200))
    yield from (all_subsets(10), all_subsets(20, 2), all_subsets(23))
    for job in (regression, bare_regression):
        yield from (job(100), job(10**5, 2), job(10**6))
    yield from map(regression_contours, (100, 10**5))
    yield from (classification(100), classification(10**5, 2), classification(10**6, part=10))
    yield from map(full_conformal, (20, 10**4, 10**5))
    yield from map(fisher, (3, 20, 200))
    yield from map(constrained, (5, 30, 300))
    yield from map(listed, (2, 20))
    yield choquet()
    yield from without_peers()
