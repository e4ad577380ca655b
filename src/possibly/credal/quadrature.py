"""Integrals over levels from 0 to 1, of a function that may grow without bound towards 0."""

import numpy as np
from numpy.polynomial import legendre

from possibly.numerics.arrays import Array, ArrayFunction

# The variable is the depth t = log(top / level), in which a power law is a plain exponential.
_DEPTHS = np.concatenate([[0, 0.01, 0.1, 0.5], np.arange(1, 32), np.geomspace(32, 688, 40)])
_RESOLVED = 27.0  # Deeper than this, an infinite value may be rounding onto a pole, or overflow.
_SLOWEST_DECAY = 2e-3
_HUGE = 1e140
_ROUNDS, _PARTS, _SPLITS_PER_ROUND = 12, 6, 1000

# Lobatto's rule includes the ends of a cell, so that a jump cannot hide beside one.
_NODES = np.concatenate([[-1], legendre.legroots(legendre.legder([0] * 6 + [1])).real, [1]])
_WEIGHTS = 2 / (42 * legendre.legval(_NODES, [0] * 6 + [1]) ** 2)


def integral(
    function: ArrayFunction, *, top: float = 1.0, floor: float = 0.0, tolerance: float = 1e-10
) -> float:
    """Return the integral from 0 to `top`, or ±∞ where it diverges.

    Below `floor`, or where floats give out, the function is taken to go on as a power of the level.
    """
    depths = _DEPTHS[top * np.exp(-_DEPTHS) >= floor]
    values = function(top * np.exp(-depths))
    unusable = np.flatnonzero(~(np.abs(values) < _HUGE))
    if unusable.size:
        broken = depths[unusable[0]]
        if broken < _RESOLVED and (values[depths < _RESOLVED] == np.inf).any():
            return np.inf
        if broken < _RESOLVED:
            return _unbounded(function, values[unusable[0]], depths[unusable], top, floor)
        depths, values = depths[depths < broken - 12], values[depths < broken - 12]
    terms = values * np.exp(-depths)
    used = np.flatnonzero(np.abs(terms) >= 0.01 * tolerance * np.abs(terms).max())[-1] + 2
    rest = terms[used - 1] if used <= terms.size else _beyond(depths[-2:], terms[-2:])
    if np.isinf(rest):
        return float(rest)
    body = _adaptive(lambda t: function(top * np.exp(-t)) * np.exp(-t), depths[:used], tolerance)
    return float(top * (body + rest))


def _unbounded(
    function: ArrayFunction, first: float, depths: Array, top: float, floor: float
) -> float:
    """Deal with a value out of range at an ordinary level."""
    if np.isnan(first):
        raise ValueError("f gave NaN where the quantity can lie. Define it on the whole support.")
    if depths.size == 1 and depths[0] == 0:
        # A pole at the top level alone may be integrable: approach it as the other end is.
        near = integral(lambda v: function(top - v), top=top / 2, floor=1e-12)
        return near + integral(function, top=top / 2, floor=floor)
    return float(np.sign(first) * np.inf)


def _beyond(depths: Array, last: Array) -> float:
    """Continue the decay of the last two terms to infinite depth."""
    if last[0] * last[1] <= 0:
        return float(last[1])
    decay = np.log(last[0] / last[1]) / (depths[1] - depths[0])
    return float(last[1] / decay if decay > _SLOWEST_DECAY else np.sign(last[1]) * np.inf)


def _adaptive(function: ArrayFunction, edges: Array, tolerance: float) -> float:
    def rule(lows: Array, highs: Array) -> Array:
        half = (highs - lows)[:, None] / 2
        points = lows[:, None] + half * (1 + _NODES)
        return np.asarray((half * function(points.ravel()).reshape(points.shape)) @ _WEIGHTS)

    lows, highs, total = edges[:-1], edges[1:], 0.0
    coarse = rule(lows, highs)
    allowed = tolerance * np.abs(coarse).sum()
    # A call can cost more than its points, so the few cells that fail are cut into more parts.
    for parts in [2] + [_PARTS] * _ROUNDS:
        walls = np.linspace(lows, highs, parts + 1)
        lows, highs = walls[:-1], walls[1:]
        fine = rule(lows.ravel(), highs.ravel()).reshape(parts, -1)
        if not np.isfinite(fine).all():
            return np.inf if (fine == np.inf).any() else float(fine.sum())
        errors = np.abs(fine.sum(axis=0) - coarse)
        split = np.argsort(-errors)[: min(np.count_nonzero(errors > allowed), _SPLITS_PER_ROUND)]
        total += np.delete(fine, split, axis=1).sum()
        lows, highs, coarse = (part[:, split].ravel() for part in (lows, highs, fine))
        if not split.size:
            break
    return float(total + coarse.sum())


def over_both_tails(left: ArrayFunction, right: ArrayFunction, **options: float) -> float:
    """Return the upper expectation from the quantiles of both halves; ∞ − ∞ counts as ∞."""
    halves = [integral(half, top=0.5, **options) for half in (left, right)]
    return np.inf if np.inf in halves else sum(halves)
