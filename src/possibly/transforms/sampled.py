"""The transform of a law that is known only through draws."""

from dataclasses import replace
from typing import Any

import numpy as np

from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.contour import Contour, default_names
from possibly.measure.piecewise import Steps
from possibly.numerics.arrays import Array, ArrayFunction, real_array
from possibly.numerics.chains import autocorrelation_time
from possibly.numerics.mixtures import Mixture, fit_mixture
from possibly.numerics.randomness import Streams
from possibly.transforms.orders import Order, check_order, describe, user_order
from possibly.transforms.ranks import RankedLine, RankedVector, Ranks

_LANDMARKS = 400
_CHAIN_BLOCKS = 20


def from_draws(
    draws: Array,
    *,
    order: Order = None,
    streams: Streams,
    support: Any = None,
    names: tuple[str, ...] | None = None,
    accuracy: Accuracy | None = None,
    chain: bool = False,
    noise: float = 0.0,
) -> Contour:
    """Rank each point among draws of shape (n,) or (n, d).

    With no order, one part of the draws estimates the density and only the rest are ranked. With
    `chain`, the draws count as fewer independent ones. `accuracy` says where the draws came from;
    by default they are a sample. Orders that differ by less than `noise` tie.
    """
    order = check_order(order)
    bounds = _bounds(draws, support)
    accuracy = accuracy or _sample_accuracy(chain)
    if isinstance(order, str):
        return _by_named_order(draws, order, bounds, accuracy, chain)
    mixture = None
    if order is None:
        fitted, draws = _split(draws, chain, streams.generator(0))
        mixture = fit_mixture(fitted.reshape(len(fitted), -1), streams.generator(1))
        function, noise = _log_density(mixture), 1e-11
        route = f"{accuracy.route} of a density fitted to {len(fitted):,} other draws"
        accuracy = replace(accuracy, route=route, seed=streams.seed)
    else:
        function = user_order(order, draws[:: 1 + len(draws) // 1000])
        accuracy = replace(accuracy, route=f"{accuracy.route} of {describe(order)}")
    scores = function(draws)
    ranks, accuracy = _ranked(scores, accuracy, chain, noise)
    best = draws[[scores.argmax()]]
    if draws.ndim == 2:
        landmarks = np.vstack([best, draws[:: 1 + len(draws) // 2000]])
        names = names or default_names(draws.shape[1])
        return RankedVector(function, ranks, landmarks, bounds, names, accuracy, mixture)
    marks = [best, [draws.min(), draws.max()], draws[:: 1 + len(draws) // _LANDMARKS]]
    low, high = bounds[0]
    marks += [np.clip(mixture.means[:, 0], low, high)] if mixture else []
    return RankedLine(function, ranks, np.concatenate(marks), (low, high), accuracy)


def _sample_accuracy(chain: bool) -> Accuracy:
    if chain:
        assumption = "the draws are a Markov chain that has converged"
        return Accuracy(Guarantee.PREDICTION, Method.ASYMPTOTIC, "ranks", (assumption,))
    assumption = "the draws and the next value are exchangeable"
    return Accuracy(Guarantee.PREDICTION, Method.SIMULATED, "ranks", (assumption,))


def _bounds(draws: Array, support: Any) -> Array:
    """Return one (low, high) row per coordinate."""
    table = draws.reshape(len(draws), -1)
    if support is None:
        return np.tile([-np.inf, np.inf], (table.shape[1], 1))
    stated = np.array(support, dtype=object)
    if stated.shape not in [(2,), (table.shape[1], 2)]:
        raise ValueError(
            f"support must be (low, high), or one such pair a column, got {support!r}."
        )
    stated = np.where(np.equal(stated, np.array(None)), [-np.inf, np.inf], stated)
    bounds = np.broadcast_to(real_array(stated, "support", infinite=True), (table.shape[1], 2))
    outside = (table < bounds[:, 0]) | (table > bounds[:, 1])
    if outside.any():
        raise ValueError(
            f"The draw {table[outside][0]:g} lies outside support={support}. Widen it."
        )
    return bounds


def _split(draws: Array, chain: bool, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the draws that estimate the order, and those that are ranked."""
    size = len(draws)
    if size == 1:
        # Alone, a draw ranks highest or lowest under any order, so the order must ignore it.
        return np.zeros_like(draws), draws
    fitting = max(1, int(min(0.4 * size, 3 * size**0.75)))
    chosen = np.zeros(size, dtype=bool)
    if chain:
        # Whole stretches, so that few ranked draws are near copies of fitted ones.
        chosen[np.arange(size) * _CHAIN_BLOCKS % size < fitting] = True
    else:
        chosen[rng.choice(size, fitting, replace=False, shuffle=False)] = True
    return draws[chosen], draws[~chosen]


def _log_density(mixture: Mixture) -> ArrayFunction:
    return lambda x: mixture.log_density(x.reshape(len(x), mixture.means.shape[1]))


def _ranked(scores: Array, accuracy: Accuracy, chain: bool, noise: float) -> tuple[Ranks, Accuracy]:
    effective = float(scores.size)
    if chain:
        events = (scores <= np.quantile(scores, share, method="lower") for share in (0.1, 0.5, 0.9))
        effective /= max(autocorrelation_time(event.astype(float)) for event in events)
        note = f"autocorrelation makes the ranked draws worth {effective:,.0f} independent ones"
        accuracy = replace(accuracy, notes=(*accuracy.notes, note))
    error = max(accuracy.standard_error, 0.5 / np.sqrt(effective + 2))
    return Ranks(scores, effective, noise), replace(
        accuracy, standard_error=error, draws=scores.size
    )


def _by_named_order(
    draws: Array, order: str, bounds: Array, accuracy: Accuracy, chain: bool
) -> Steps:
    if draws.ndim > 1:
        raise ValueError(f"The {order} order is for one quantity. Choose one with quantity=.")
    accuracy = replace(accuracy, route=f"{accuracy.route} of the {order} order")
    ranks, accuracy = _ranked(draws, accuracy, chain, 0.0)
    values, repeats = np.unique(draws, return_counts=True)
    edges = np.union1d(values, bounds[np.isfinite(bounds)])
    below = np.append(0, np.cumsum(repeats))[np.append(0, np.searchsorted(values, edges, "right"))]
    rising, falling = ranks.heights[below], ranks.heights[draws.size - below]
    if order == "symmetric":
        between = np.minimum(1, 2 * np.minimum(rising, falling))
        at = np.minimum(1, 2 * np.minimum(rising[1:], falling[:-1]))
        accuracy = replace(accuracy, standard_error=2 * accuracy.standard_error)
    else:
        between, at = (
            (rising, rising[1:].copy()) if order == "cumulative" else (falling, falling[:-1].copy())
        )
    between[[0, -1]] *= np.isinf(bounds[0])
    return Steps(edges, between, accuracy, at=at)
