"""Contours that are stated outright, and the questions that every contour answers."""

import subprocess
import sys
from functools import partial

import numpy as np
from scipy import stats

import possibly as ps
from benchmarks.case import Case


def python(code):
    subprocess.run([sys.executable, "-c", code], check=True)


def single_calls():
    triangle, event = ps.triangular(-1, 0, 2), ps.below(-0.5) | ps.between(1, 1.5)
    yield Case("Triangular: one value", lambda: triangle.contour(0.3))
    yield Case("Triangular: one possibility", lambda: triangle.possibility(ps.above(1)))
    yield Case("Triangular: one necessity, of two pieces", lambda: triangle.necessity(~event))
    makers = {
        "Trapezoid": partial(ps.trapezoidal, 0, 1, 2, 4),
        "Vacuous": partial(ps.vacuous, 0, 1),
        "Markov": partial(ps.markov, 3),
        "Chebyshev": partial(ps.chebyshev, 0, 1),
        "Gauss": partial(ps.gauss, 0, 1),
        "Own contour": partial(ps.from_contour, lambda x: np.sin(x) ** 2, (0, 9)),
    }
    for name, make in makers.items():
        yield Case(f"{name}: build, and a region", lambda make=make: make().region())
    yield Case("Comparing two contours", lambda: ps.compare(triangle, ps.chebyshev(0, 1)))


def cases():
    rng = np.random.default_rng(0)
    yield Case(
        "`import possibly`, and a first contour",
        partial(python, "import possibly; possibly.triangular(0, 1, 2).interval()"),
        "`import scipy.stats`",
        partial(python, "import scipy.stats"),
        target=1,
        wall=True,
    )
    yield from single_calls()
    for size in (100, 10**6, 10**7):
        x = rng.normal(size=size)
        yield Case(
            f"Triangular: {size:,} values",
            partial(ps.triangular(-1, 0, 2).contour, x),
            "`np.interp`",
            partial(np.interp, x, [-1, 0, 2], [0, 1, 0]),
        )
    for size in (5, 1000, 10**4):
        heights = dict(enumerate(np.append(1, rng.random(size - 1)).tolist()))
        ranges = {level: (-level, level) for level in np.linspace(0.1, 1, size).tolist()}
        yield Case(f"{size:,} labels: build, and a region", lambda h=heights: ps.finite(h).region())
        yield Case(
            f"{size:,} nested intervals: build, and a region",
            lambda ranges=ranges: ps.nested_intervals(ranges).region(),
        )
    for dimension in (2, 100, 1000):
        cov, points = np.eye(dimension) + 0.5, rng.normal(size=(1000, dimension))
        yield Case(
            f"Gaussian in {dimension:,} dimensions: build, and 1,000 values",
            lambda cov=cov, points=points: ps.gaussian(points[0], cov).contour(points),
            "`multivariate_normal.logpdf`",
            lambda cov=cov, points=points: stats.multivariate_normal(points[0], cov).logpdf(points),
        )
