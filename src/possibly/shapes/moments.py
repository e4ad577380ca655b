"""Contours that hold for every law with given moments."""

import numpy as np

from possibly.measure.accuracy import Accuracy
from possibly.measure.piecewise import Piecewise
from possibly.measure.sets import Piece, RealSet
from possibly.numerics.arrays import Array


class Chebyshev:
    """P{|X − mean| ≥ k deviations} ≤ 1/k²."""

    def height(self, distance: Array) -> Array:
        return np.asarray(np.maximum(np.abs(distance), 1.0) ** -2.0)

    def radius(self, alpha: Array | float) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray(1 / np.sqrt(alpha))


class Gauss:
    """With one mode, P{|X − mode| ≥ k rms} ≤ 4/(9k²), and ≤ 1 − k/√3 where that is over 1/3."""

    def height(self, distance: Array) -> Array:
        k = np.abs(distance)
        return np.where(k < 2 / np.sqrt(3), 1 - k / np.sqrt(3), (1.5 * np.maximum(k, 1.0)) ** -2.0)

    def radius(self, alpha: Array | float) -> Array:
        with np.errstate(divide="ignore"):
            tail = 2 / (3 * np.sqrt(alpha))
        return np.asarray(np.where(alpha > 1 / 3, np.sqrt(3) * (1 - alpha), tail))


class Markov(Piecewise):
    """For X ≥ low, P{X ≥ x} ≤ (mean − low)/(x − low)."""

    def __init__(self, mean: float, low: float, accuracy: Accuracy) -> None:
        self._mean, self._low, self.accuracy = mean, low, accuracy

    def values(self, x: Array) -> Array:
        bound = (self._mean - self._low) / (np.maximum(x, self._mean) - self._low)
        return np.where(x >= self._low, bound, 0.0)

    def knots(self) -> Array:
        return np.array([self._low, self._mean])

    def support(self) -> RealSet:
        return RealSet.closed([(self._low, np.inf)])

    def hulls(self, alphas: Array) -> tuple[Array, Array]:
        with np.errstate(divide="ignore", over="ignore"):
            return np.full(alphas.shape, self._low), self._low + (self._mean - self._low) / alphas

    def level_set(self, alpha: float, *, strict: bool) -> RealSet:
        (low,), (high,) = self.hulls(np.array([alpha]))
        return RealSet([Piece(low, high, high_closed=not strict)])
