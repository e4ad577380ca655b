"""The transform of SciPy's multivariate laws."""

from typing import Any

import numpy as np

from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.contour import Contour
from possibly.numerics.arrays import Array, ArrayFunction
from possibly.numerics.randomness import Streams
from possibly.shapes.elliptical import Elliptical
from possibly.transforms.orders import Order, check_order
from possibly.transforms.sampled import from_draws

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
    if order is None and (hasattr(source, "logpdf") or hasattr(source, "logpmf")):
        order, noise = _log_density(source, family, shape), 1e-10
    else:
        noise = 0.0
    points = sample.reshape(size, -1)
    return from_draws(points, order=order, streams=streams, accuracy=accuracy, noise=noise)


def _log_density(source: Any, family: str, shape: tuple[int, ...]) -> ArrayFunction:
    """Return the log density of flattened points, which is −inf off the support."""
    method = getattr(source, "logpdf", None) or source.logpmf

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

    return log_density
