"""The transform of a law that is known only through draws."""

from dataclasses import replace
from typing import Any

import numpy as np

from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.contour import Contour, default_names
from possibly.measure.piecewise import Steps
from possibly.numerics.arrays import Array, ArrayFunction, real_array
from possibly.numerics.chains import autocorrelation_time
from possibly.numerics.line_density import fit_order
from possibly.numerics.mixtures import fit_mixture
from possibly.numerics.randomness import Streams
from possibly.transforms.orders import Order, check_order, describe, user_order
from possibly.transforms.prediction import around_mean
from possibly.transforms.ranks import RankedLine, RankedVector, Ranks, turning_points

_LANDMARKS = 400
_CHAIN_BLOCKS = 20
# Fewer draws than this, once split, would leave too few to rank for a 95% region.
_FEWEST_TO_SPLIT = 35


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
    # The draws' own memory is the longer as a rule; an order fitted to them hides much of it.
    memory = max(map(_memory, draws.reshape(len(draws), -1).T)) if chain else None
    if isinstance(order, str):
        return _within(_by_named_order(draws, order, accuracy, memory), *bounds[0])
    if order is None and draws.ndim == 1 and draws.size < _FEWEST_TO_SPLIT and not chain:
        conformal = around_mean(draws)
        conformal.accuracy = replace(accuracy, route=conformal.accuracy.route, draws=draws.size)
        return _within(conformal, *bounds[0])
    mixture, ends = None, tuple(bounds[0])
    if order is None:
        fitted, draws = _split(draws, chain, streams.generator(0))
        route = f"{accuracy.route} of a density fitted to {len(fitted):,} other draws"
        accuracy, noise = replace(accuracy, route=route, seed=streams.seed), 1e-11
        if draws.ndim == 1:
            line = fit_order(fitted)
            ranks, accuracy = _ranked(line(draws), accuracy, memory, noise)
            return RankedLine(line, ranks, line.x, ends, accuracy)
        mixture = fit_mixture(fitted, streams.generator(1))
        function: ArrayFunction = mixture.log_density
    else:
        function = user_order(order, _spaced(draws, 1000))
        accuracy = replace(accuracy, route=f"{accuracy.route} of {describe(order)}")
    scores = function(draws)
    ranks, accuracy = _ranked(scores, accuracy, memory, noise)
    best = draws[[scores.argmax()]]
    if draws.ndim == 2:
        landmarks = np.vstack([best, _spaced(draws, 2000)])
        names = names or default_names(draws.shape[1])
        return RankedVector(function, ranks, landmarks, bounds, names, accuracy, mixture)
    landmarks = np.concatenate([best, [draws.min(), draws.max()], _spaced(draws, _LANDMARKS)])
    return RankedLine(function, ranks, turning_points(function, landmarks, ends), ends, accuracy)


def _spaced(draws: Array, most: int) -> Array:
    return draws[:: 1 + len(draws) // most]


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
        # There is nothing to fit to, so the order ignores the draw.
        return np.zeros_like(draws), draws
    fitting = max(1, int(min(0.4 * size, 3 * size**0.75, 20_000 * draws[0].size)))
    chosen = np.zeros(size, dtype=bool)
    if chain:
        # Whole stretches, so that few ranked draws are near copies of fitted ones.
        chosen[np.arange(size) * _CHAIN_BLOCKS % size < fitting] = True
    else:
        chosen[rng.choice(size, fitting, replace=False, shuffle=False)] = True
    return draws[chosen], draws[~chosen]


def _memory(values: Array) -> float:
    """Return the autocorrelation time, with outliers pulled in so that they cannot mask it."""
    limits = np.quantile(values, [0.05, 0.95], method="nearest")
    return autocorrelation_time(np.nan_to_num(np.clip(values, *limits), posinf=0, neginf=0))


def _ranked(
    scores: Array, accuracy: Accuracy, memory: float | None, noise: float
) -> tuple[Ranks, Accuracy]:
    effective = float(scores.size)
    if memory:
        effective /= max(memory, _memory(scores))
        note = f"autocorrelation makes the ranked draws worth {effective:,.0f} independent ones"
        accuracy = replace(accuracy, notes=(*accuracy.notes, note))
    error = max(accuracy.standard_error, 0.5 / np.sqrt(effective + 2))
    return Ranks(scores, effective, noise), replace(
        accuracy, standard_error=error, draws=scores.size
    )


def _by_named_order(draws: Array, order: str, accuracy: Accuracy, memory: float | None) -> Steps:
    if draws.ndim > 1:
        raise ValueError(f"The {order} order is for one quantity. Choose one with quantity=.")
    accuracy = replace(accuracy, route=f"{accuracy.route} of the {order} order")
    ranks, accuracy = _ranked(draws, accuracy, memory, 0.0)
    edges, repeats = np.unique(draws, return_counts=True)
    below = np.append(0, np.cumsum(repeats))
    rising, falling = ranks.height(below), ranks.height(draws.size - below)
    if order != "symmetric":
        return Steps(edges, rising if order == "cumulative" else falling, accuracy)
    between = np.minimum(1, 2 * np.minimum(rising, falling))
    at = np.minimum(1, 2 * np.minimum(rising[1:], falling[:-1]))
    return Steps(
        edges, between, replace(accuracy, standard_error=2 * accuracy.standard_error), at=at
    )


def _within(steps: Steps, low: float, high: float) -> Steps:
    """Return the steps with 0 outside the support."""
    if np.isinf([low, high]).all():
        return steps
    edges = np.unique(np.clip([low, *steps.edges, high], low, high))
    edges = edges[np.isfinite(edges)]
    between = steps.between[np.searchsorted(steps.edges, np.append(-np.inf, edges), side="right")]
    between[[0, -1]] *= np.isinf([low, high])
    return Steps(edges, between, steps.accuracy, at=steps.values(edges))
