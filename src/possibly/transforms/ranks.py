"""Contours that rank a point's order among those of draws."""

from functools import cached_property

import numpy as np

from possibly.measure.accuracy import Accuracy
from possibly.measure.contour import VectorContour
from possibly.measure.piecewise import Piecewise
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import EPSILON, Array, ArrayFunction, Indices
from possibly.numerics.grids import ladder, subdivided
from possibly.numerics.landscape import Landscape
from possibly.numerics.lookup import blocks
from possibly.numerics.mixtures import Mixture, fit_mixture


class Ranks:
    """The height (1 + count)/(draws + 1), where `count` of the draws score no higher.

    Draws that are worth only `effective` independent ones have their count scaled to that number.
    Scores that differ by less than `noise`, or by rounding error, tie.
    """

    def __init__(self, scores: Array, effective: float | None = None, noise: float = 0.0) -> None:
        scores = np.sort(scores)
        finite = scores[np.searchsorted(scores, -np.inf, "right") : np.searchsorted(scores, np.inf)]
        for block in blocks(finite.size):
            finite[block] -= noise + 16 * EPSILON * np.abs(finite[block])
        self._thresholds, self.size = scores, scores.size
        self._effective = effective or float(scores.size)

    def height(self, count: Indices) -> Array:
        """Return the height of a score that is no lower than `count` of the draws'."""
        heights = (count * (self._effective / self.size) + 1) / (self._effective + 1)
        return np.where(count == self.size, 1.0, heights)

    def __call__(self, scores: Array) -> Array:
        if min(scores.size, self.size) < 10_000:
            return self.height(np.searchsorted(self._thresholds, scores, side="right"))
        # In sorted order, each search starts near the last and finds its memory in the cache.
        ranking, counts = np.argsort(scores), np.empty(scores.size, dtype=np.intp)
        counts[ranking] = np.searchsorted(self._thresholds, scores[ranking], side="right")
        return self.height(counts)

    def threshold(self, alpha: float) -> float:
        """Return the least score whose height is alpha or more."""
        guess = int((alpha * (self._effective + 1) - 1) * self.size / self._effective)
        near = np.clip(guess + np.arange(-1, 3), 0, self.size)
        count = near[np.searchsorted(self.height(near), alpha)]
        return float(self._thresholds[count - 1]) if count else -np.inf


def turning_points(order: ArrayFunction, landmarks: Array, bounds: tuple[float, float]) -> Array:
    """Return points between which an order is monotone. `landmarks` show where the draws lie."""
    marks = np.unique(landmarks)
    step = max(np.ptp(marks) / 64, np.spacing(abs(marks[0])))
    outer = [ladder(mark, step, bound) for mark, bound in zip(marks[[0, -1]], bounds, strict=True)]
    grid = subdivided(np.unique(np.concatenate([marks, *outer])), 8)
    return np.union1d(Landscape(order, grid).knots, marks)


class RankedLine(Piecewise):
    """π(x) = ranks(order(x)) within `bounds`. The order is monotone between its `turns`."""

    def __init__(
        self,
        order: ArrayFunction,
        ranks: Ranks,
        turns: Array,
        bounds: tuple[float, float],
        accuracy: Accuracy,
    ) -> None:
        self._order, self._ranks, self.accuracy = order, ranks, accuracy
        self._turns, self._bounds = turns, bounds

    def values(self, x: Array) -> Array:
        low, high = self._bounds
        return self._ranks(self._order(np.clip(x, low, high))) * ((low <= x) & (x <= high))

    def knots(self) -> Array:
        ends = [end for end in self._bounds if np.isfinite(end)]
        return np.union1d(np.clip(self._turns, *self._bounds), ends)

    def support(self) -> RealSet:
        return RealSet.closed([self._bounds])

    def step_heights(self) -> Array | None:
        size = self._ranks.size
        return self._ranks.height(np.arange(size + 1)) if size < 4096 else None


class RankedVector(VectorContour):
    """π(x) = ranks(order(x)) within `bounds`. `landmarks` are some of the draws, and the best one.

    `mixture` is the density behind the order, if the order was estimated.
    """

    def __init__(
        self,
        order: ArrayFunction,
        ranks: Ranks,
        landmarks: Array,
        bounds: Array,
        names: tuple[str, ...],
        accuracy: Accuracy,
        mixture: Mixture | None = None,
    ) -> None:
        self._order, self._ranks, self._landmarks = order, ranks, landmarks
        self._bounds, self._mixture = bounds, mixture
        self.names, self.accuracy = names, accuracy

    def _scores(self, x: Array) -> tuple[Array, Array]:
        """Return the order at the nearest point within the bounds, and the distance from there."""
        within = np.clip(x, *self._bounds.T)
        return self._order(within), np.abs(x - within).sum(axis=1)

    def values(self, x: Array) -> Array:
        scores, outside = self._scores(x)
        return np.where(outside == 0, self._ranks(scores), 0.0)

    def slack(self, x: Array, alpha: float) -> Array:
        scores, outside = self._scores(x)
        threshold = self._ranks.threshold(alpha)
        margin = scores - threshold if threshold > -np.inf else np.ones(len(x))
        return np.where(outside > 0, np.minimum(margin, 0) - outside, margin)

    def along(self, path: ArrayFunction, bounds: tuple[float, float]) -> RankedLine:
        """Return the contour of a path's parameter, which runs between finite bounds."""

        def order(t: Array) -> Array:
            return self._order(path(t))

        turns = turning_points(order, np.linspace(*bounds, 65), bounds)
        return RankedLine(order, self._ranks, turns, bounds, self.accuracy)

    @cached_property
    def _peaks(self) -> Array:
        marks = self._landmarks
        mixture = self._mixture or fit_mixture(marks, np.random.default_rng(0))
        marks = np.vstack([marks, np.clip(mixture.means, *self._bounds.T)])
        ranked = marks[np.argsort(-self._order(marks), kind="stable")]
        best_of_each = np.unique(mixture.components(ranked).argmax(axis=0), return_index=True)[1]
        return np.asarray(ranked[np.sort(best_of_each)])

    def peaks(self) -> Array:
        return self._peaks

    def box(self, alpha: float) -> tuple[Array, Array]:
        threshold = self._ranks.threshold(alpha)
        if threshold == -np.inf:
            return self._bounds[:, 0], self._bounds[:, 1]
        low, high = self._mixture.box(threshold) if self._mixture else self._box_by_probes(alpha)
        return np.maximum(low, self._bounds[:, 0]), np.minimum(high, self._bounds[:, 1])

    def _box_by_probes(self, alpha: float) -> tuple[Array, Array]:
        """Bound the cut of an unknown order by walking out of it along rays through the draws."""
        peak = self._peaks[0]
        spread = np.ptp(self._landmarks, axis=0)
        rays = np.vstack([self._landmarks[:200] - peak, np.diag(spread), -np.diag(spread)])
        stretches = np.append(2.0 ** np.arange(-3, 12), 1e9)
        points = peak + stretches[:, None, None] * rays
        inside = self.slack(points.reshape(-1, peak.size), alpha).reshape(stretches.size, -1) >= 0
        seen = np.vstack([points[inside], self._landmarks[self.slack(self._landmarks, alpha) >= 0]])
        margin = (1 + np.sqrt(peak.size)) * np.maximum(np.ptp(seen, axis=0), spread / 8) / 2
        endless = rays[inside[-1]]
        return (
            np.where((endless < 0).any(axis=0), -np.inf, seen.min(axis=0) - margin),
            np.where((endless > 0).any(axis=0), np.inf, seen.max(axis=0) + margin),
        )
