"""The transform of SciPy's multivariate laws."""

from dataclasses import replace
from typing import Any

import numpy as np

from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.contour import Contour
from possibly.numerics.arrays import Array, ArrayFunction, real_array
from possibly.numerics.functions import quietly
from possibly.numerics.randomness import MAX_DRAWS, Streams
from possibly.shapes.elliptical import Elliptical
from possibly.transforms.orders import Order, check_order, describe, least_if_undefined
from possibly.transforms.ranks import RankedVector
from possibly.transforms.sampled import from_draws
from possibly.transforms.thin import Thin

DRAWS = 100_000
_MOST_NUMBERS = 10**7


def is_multivariate(source: object) -> bool:
    """Return whether `source` is a SciPy law of vectors or matrices."""
    return hasattr(source, "rvs") and not hasattr(source, "isf")


def simulate(source: Any, size: int, rng: np.random.Generator) -> Array:
    """Return draws along the first axis."""
    draws = source.rvs(size=size, random_state=rng)
    return real_array(np.column_stack(draws) if isinstance(draws, tuple) else draws, "a draw")


def from_multivariate(source: Any, order: Order, streams: Streams, draws: int | None) -> Contour:
    """Use the closed form of a normal or t law, and rank among simulated draws otherwise."""
    order = check_order(order)
    family = type(source).__name__
    if family.endswith("_gen"):
        raise TypeError(f"{family[:-4]} needs its parameters: pass stats.{family[:-4]}(...).")
    family = family.removesuffix("_frozen")
    if order is None and family in ("multivariate_normal", "multivariate_t"):
        normal = family == "multivariate_normal"
        center, cov, df = (
            (source.mean, source.cov, np.inf) if normal else (source.loc, source.shape, source.df)
        )
        accuracy = Accuracy(Guarantee.DISTRIBUTION, Method.EXACT, f"closed form for {family}")
        return Elliptical(
            np.array(center, dtype=float), np.array(cov, dtype=float), None, accuracy, df
        )
    shape = simulate(source, 2, streams.generator(2)).shape[1:]
    size = draws or max(1000, min(DRAWS, _MOST_NUMBERS // int(np.prod(shape))))
    if size * np.prod(shape) > MAX_DRAWS:
        raise ValueError(
            f"The limit is {MAX_DRAWS:,} simulated numbers, and one draw has {np.prod(shape):,}. "
            "Lower draws=."
        )
    sample = simulate(source, size, streams.generator(3))
    accuracy = Accuracy(
        Guarantee.DISTRIBUTION, Method.SIMULATED, f"draws from {family}, ranks", seed=streams.seed
    )
    points = sample.reshape(size, -1)
    if order is not None or not (hasattr(source, "logpdf") or hasattr(source, "logpmf")):
        return from_draws(points, order=order, streams=streams, accuracy=accuracy)
    density = _log_density(source, family, shape)
    ranked = from_draws(points, order=density, streams=streams, accuracy=accuracy, noise=1e-10)
    assert isinstance(ranked, RankedVector)
    ranked.accuracy = replace(ranked.accuracy, route=f"{accuracy.route} of {describe(None)}")
    nudges = 1e-3 * points.std(axis=0) * streams.generator(4).normal(size=points[:20].shape)
    is_thin = (density(points[:20] + nudges) == -np.inf).all()
    return Thin(ranked, source, family) if is_thin else ranked


def _log_density(source: Any, family: str, shape: tuple[int, ...]) -> ArrayFunction:
    """Return the log density of flattened points, which is −inf off the support."""
    counts = not hasattr(source, "logpdf")

    def from_scipy(x: Array) -> Any:
        points = x.reshape(len(x), *shape)
        if counts:
            return source.logpmf(points.astype(np.int64))
        if family == "normal_inverse_gamma":
            return source.logpdf(*points.T)
        # These three take the points along their last axis.
        last = family in ("dirichlet", "wishart", "invwishart")
        return source.logpdf(np.moveaxis(points, 0, -1) if last else points)

    def halving(x: Array) -> Array:
        try:
            return np.reshape(from_scipy(x), len(x))
        except (ValueError, np.linalg.LinAlgError):
            # SciPy refuses a whole batch for one point off the support, so halve it to find which.
            if len(x) == 1:
                return np.array([-np.inf])
            return np.concatenate([halving(half) for half in np.array_split(x, 2)])

    def log_density(x: Array) -> Array:
        inside = (x % 1 == 0).all(axis=1) if counts else np.ones(len(x), dtype=bool)
        if family == "dirichlet":
            inside = (x >= 0).all(axis=1) & (np.abs(x.sum(axis=1) - 1) <= 1e-9)
        logs = np.full(len(x), -np.inf)
        if inside.any():
            logs[inside] = halving(x[inside])
        return logs

    return least_if_undefined(quietly(log_density))
