"""The transform of SciPy's multivariate laws."""

from typing import Any

import numpy as np

from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.contour import Contour
from possibly.numerics.arrays import Array, ArrayFunction
from possibly.numerics.functions import quietly
from possibly.numerics.randomness import Streams
from possibly.shapes.elliptical import Elliptical
from possibly.transforms.orders import Order, check_order
from possibly.transforms.ranks import RankedVector
from possibly.transforms.sampled import from_draws
from possibly.transforms.thin import Thin

DRAWS = 100_000
_MOST_NUMBERS = 10**7


def is_multivariate(source: object) -> bool:
    """Return whether `source` is a SciPy law of vectors or matrices."""
    return hasattr(source, "rvs") and not hasattr(source, "isf")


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
    shape = np.shape(source.rvs(size=2, random_state=streams.generator(2)))[1:]
    size = draws or max(1000, min(DRAWS, _MOST_NUMBERS // int(np.prod(shape))))
    sample = np.asarray(source.rvs(size=size, random_state=streams.generator(3)), dtype=float)
    accuracy = Accuracy(
        Guarantee.DISTRIBUTION, Method.SIMULATED, f"draws from {family}, ranks", seed=streams.seed
    )
    points = sample.reshape(size, -1)
    if order is not None or not (hasattr(source, "logpdf") or hasattr(source, "logpmf")):
        return from_draws(points, order=order, streams=streams, accuracy=accuracy)
    density = _log_density(source, family, shape)
    ranked = from_draws(points, order=density, streams=streams, accuracy=accuracy, noise=1e-10)
    assert isinstance(ranked, RankedVector)
    nudges = 1e-3 * points.std(axis=0) * streams.generator(4).normal(size=points[:20].shape)
    is_thin = (density(points[:20] + nudges) == -np.inf).all()
    return Thin(ranked, source, family) if is_thin else ranked


def _log_density(source: Any, family: str, shape: tuple[int, ...]) -> ArrayFunction:
    """Return the log density of flattened points, which is −inf off the support."""
    method = getattr(source, "logpdf", None) or source.logpmf

    def on_simplex(x: Array) -> Array:
        # SciPy's own test, which it would answer with an error.
        inside = (x >= 0).all(axis=1) & (np.abs(x.sum(axis=1) - 1) <= 1e-9)
        logs = np.full(len(x), -np.inf)
        logs[inside] = log_density(x[inside]) if inside.any() else []
        return logs

    def log_density(x: Array) -> Array:
        points = x.reshape(len(x), *shape)
        # These three take the points along their last axis.
        if family in ("dirichlet", "wishart", "invwishart"):
            points = np.moveaxis(points, 0, -1)
        try:
            return np.reshape(method(points), len(x))
        except (ValueError, np.linalg.LinAlgError):
            # SciPy refuses a whole batch for one point off the support, so halve it to find which.
            if len(x) == 1:
                return np.array([-np.inf])
            return np.concatenate([log_density(half) for half in np.array_split(x, 2)])

    return quietly(on_simplex if family == "dirichlet" else log_density)
