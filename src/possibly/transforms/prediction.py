"""Conformal contours: the rank of a candidate's score among the scores of exchangeable data."""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.piecewise import Steps
from possibly.numerics.arrays import Array

# Scores that differ by rounding alone are ties, and ties count in the candidate's favour.
_TIE = 8 * np.finfo(float).eps


def conformal_accuracy(route: str, size: int, *assumptions: str) -> Accuracy:
    return Accuracy(
        Guarantee.PREDICTION,
        Method.EXACT,
        route,
        ("the sample and the next value are exchangeable", *assumptions),
        (f"with {size:,} values, the contour never falls below 1/{size + 1:,}",),
    )


def coverage_steps(lows: Array, highs: Array, accuracy: Accuracy) -> Steps:
    """Return (1 + the number of intervals that hold y) / (n + 1), given their sorted ends."""
    edges = np.concatenate([lows, highs])
    edges = edges[np.append(True, edges[1:] != edges[:-1])]
    opened = np.searchsorted(lows, edges, side="right")
    at = opened - np.searchsorted(highs, edges, side="left")
    after = opened - np.searchsorted(highs, edges, side="right")
    total = lows.size + 1
    return Steps(edges, (1 + np.append(0, after)) / total, accuracy, at=(1 + at) / total)


def around_mean(sample: Array) -> Steps:
    """Return the full conformal contour with score |y − mean|, the mean including y.

    A value x scores at least as much as y just when y lies between x and its mirror image
    m − (x − m)(n + 1)/(n − 1), where m is the mean of the sample alone.
    """
    size = sample.size
    accuracy = conformal_accuracy("full conformal, with score |y − mean|", size)
    if size == 1:
        return Steps(sample.copy(), np.ones(2), accuracy)
    mean = sample.mean()
    mirrors = mean - (sample - mean) * ((size + 1) / (size - 1))
    slack = _TIE * (np.abs(sample).mean() + np.abs(mirrors))
    lows = np.minimum(np.minimum(sample, mirrors - slack), mean)
    highs = np.maximum(np.maximum(sample, mirrors + slack), mean)
    return coverage_steps(np.sort(lows), np.sort(highs), accuracy)


@dataclass(frozen=True, eq=False)
class Residuals:
    """The sorted scores |y − fit| / spread of held-out data."""

    scores: Array

    @classmethod
    def of(cls, observed: Array, fitted: Array, spread: Array | float) -> "Residuals":
        slack = _TIE * (np.abs(observed) + np.abs(fitted))
        return cls(np.sort((np.abs(observed - fitted) + slack) / spread))

    def heights(self, scores: Array) -> Array:
        size = self.scores.size
        return np.asarray((size + 1 - np.searchsorted(self.scores, scores)) / (size + 1))

    def reach(self, alpha: float) -> float:
        """Return the largest score whose height is above alpha."""
        total = self.scores.size + 1
        needed = bisect_right(range(1, total + 1), alpha, key=lambda rank: rank / total)
        return float(self.scores[-needed]) if needed else np.inf


def label_heights(held_out: Array, candidates: Array) -> Array:
    """Rank the model's support for each candidate label among its support for the true ones."""
    ranked = np.sort(held_out - _TIE * np.abs(held_out))
    heights = (1 + np.searchsorted(ranked, candidates, side="right")) / (ranked.size + 1)
    heights[candidates == candidates.max(axis=1, keepdims=True)] = 1.0
    return np.asarray(heights)
