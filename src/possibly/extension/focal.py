"""The transform of a random interval that is known through draws.

π(y) is the share of intervals that reach a point no more plausible than y, counted as
(1 + count)/(draws + 1).
"""

from dataclasses import replace

import numpy as np
from scipy import special

from possibly.measure.accuracy import Accuracy, Method
from possibly.measure.piecewise import Steps
from possibly.numerics.arrays import FAR, Array, ArrayFunction
from possibly.transforms.orders import Order, describe, user_order
from possibly.transforms.ranks import Ranks

_PILOT_SHARE = 5
_EDGES = 1500


def from_intervals(ends: Array, order: Order, terms: int, accuracy: Accuracy) -> Steps:
    """Rank points among intervals of shape (2, n).

    Where some inputs rest on data, the share is only known to exceed a product of `terms`
    independent p-values, and is raised to the tail probability of such a product.
    """
    ends = np.clip(ends, -FAR, FAR)
    finite = np.sort(ends[np.abs(ends) < FAR]) if (np.abs(ends) < FAR).any() else np.zeros(1)
    # Every draw counts in the tails; in between, a few thousand steps are finer than the noise.
    picks = np.geomspace(1, finite.size, _EDGES).astype(int) - 1
    even = np.linspace(0, finite.size - 1, _EDGES).astype(int)
    edges = np.unique(finite[np.concatenate([picks, even, -1 - picks])])
    shares = np.array([[0.0], [1.0]])
    if order in ("cumulative", "survival"):
        function: ArrayFunction = np.positive if order == "cumulative" else np.negative
    elif callable(order):
        function, shares = user_order(order, edges), np.linspace(0, 1, 9)[:, None]
    else:
        pilot = ends.shape[1] // _PILOT_SHARE
        function, ends = _centrality(ends[:, :pilot]), ends[:, pilot:]
        order = "symmetric"
    scores = np.array([function(ends[0] * (1 - share) + ends[1] * share) for share in shares])
    if callable(order) and (scores.min(axis=0) < scores[[0, -1]].min(axis=0)).any():
        # An order that dips inside an interval may dip lower between the points tried.
        accuracy = replace(accuracy, method=Method.SEARCHED)
    walls = np.concatenate([[-FAR], edges, [FAR]])
    ranks = Ranks(scores.min(axis=0))
    at, halfway = ranks(function(walls)), ranks(function(walls[:-1] / 2 + walls[1:] / 2))
    outside = ranks(function(np.nextafter(edges[[0, -1]], [-np.inf, np.inf])))
    between = np.maximum(halfway, np.maximum(at[:-1], at[1:]))
    between[[0, -1]] = np.maximum(np.maximum(outside, at[[0, -1]]), halfway[[0, -1]])
    between[between == between.max()] = 1.0
    if terms > 1:
        between = special.gammaincc(terms, -np.log(between))
        note = "heights allow for the sampling error of inputs that rest on data"
        accuracy = replace(accuracy, notes=(*accuracy.notes, note))
    size = ends.shape[1]
    accuracy = replace(
        accuracy,
        route=f"{accuracy.route} of {describe(order)}",
        standard_error=max(accuracy.standard_error, 0.5 / np.sqrt(size + 2)),
        draws=size,
    )
    return Steps(edges, between, accuracy)


def _centrality(pilot: Array) -> ArrayFunction:
    """Return the order min(P{low ≤ y}, P{high ≥ y}), which goes on falling beyond the pilot."""
    if not pilot.size:
        return np.zeros_like
    lows, highs = np.sort(pilot, axis=1)
    shares = np.arange(1.0, lows.size + 1)
    finite = pilot[np.abs(pilot) < FAR]
    unit = (float(np.ptp(finite)) if finite.size else 0.0) or 1.0

    def order(y: Array) -> Array:
        rising = np.interp(y, lows, shares) + np.minimum(y - lows[0], 0) / unit
        falling = np.interp(-y, -highs[::-1], shares) + np.minimum(highs[-1] - y, 0) / unit
        return np.asarray(np.minimum(rising, falling))

    return order
