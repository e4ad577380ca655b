"""Conformal prediction."""

import crepes
import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression

import possibly as ps
from benchmarks.case import Case
from benchmarks.errors import largest_gap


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


def cases():
    for job in (regression, bare_regression):
        yield from (job(100), job(10**5, 2), job(10**6))
    yield from map(regression_contours, (100, 10**5))
    yield from (classification(100), classification(10**5, 2), classification(10**6, part=10))
    yield from map(full_conformal, (20, 10**4, 10**5))
