"""Contours on the line that are given by a formula, or by another contour on another scale."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Self

import numpy as np

from possibly.inference.chart import Link
from possibly.measure.accuracy import Accuracy
from possibly.measure.piecewise import Piecewise
from possibly.measure.sets import Piece, RealSet
from possibly.numerics.arrays import FAR, Array, ArrayFunction
from possibly.numerics.tables import Table

_MANY = 64


class Curve(Piecewise):
    """A formula that is monotone between `knots`, and positive just from `low` to `high`."""

    def __init__(
        self,
        formula: ArrayFunction,
        knots: Array | Sequence[float],
        accuracy: Accuracy,
        span: tuple[float, float] = (-np.inf, np.inf),
    ) -> None:
        self._formula, self.accuracy, self._span = formula, accuracy, span
        points = np.unique(np.clip([*knots, *span], *span))
        self._knots: Array = points[np.abs(points) < FAR]

    @classmethod
    def costly(cls, formula: ArrayFunction, peak: float, reach: Array, accuracy: Accuracy) -> Self:
        """Return a curve that tabulates itself when first asked for many points.

        The table's cells end at these distances from the one peak; past the last, the height holds.
        """
        edges = np.unique([peak - reach, peak + reach])
        table = cache(lambda: Table(formula, edges, 1e-9))

        def heights(x: Array) -> Array:
            x = np.clip(x, edges[0], edges[-1] - 1e-9 * reach[-1])
            return formula(x) if x.size < _MANY else table()(x)

        return cls(heights, [peak], accuracy)

    def values(self, x: Array) -> Array:
        low, high = self._span
        with np.errstate(all="ignore"):
            heights = np.minimum(self._formula(np.clip(x, low, high)), 1.0)
        return np.where((low <= x) & (x <= high), heights, 0.0)

    def knots(self) -> Array:
        return self._knots

    def support(self) -> RealSet:
        return RealSet.closed([self._span])


class Relabelled(Piecewise):
    """The contour of a monotone function of a quantity. Its link's bounds take the limits."""

    def __init__(self, inner: Piecewise, link: Link) -> None:
        self._inner, self._link = inner, link

    @cached_property
    def accuracy(self) -> Accuracy:  # type: ignore[override]
        return self._inner.accuracy

    def _labels(self, levels: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.clip(self._link.to_value(levels), self._link.low, self._link.high)

    def values(self, x: Array) -> Array:
        inside = (self._link.low <= x) & (x <= self._link.high)
        with np.errstate(all="ignore"):
            levels = np.clip(self._link.to_level(x[inside]), -FAR, FAR)
        heights = np.zeros(x.size)
        heights[inside] = self._inner.values(levels)
        return heights

    def knots(self) -> Array:
        points = np.unique([*self._labels(self._inner.knots()), self._link.low, self._link.high])
        return np.asarray(points[np.abs(points) < FAR])

    def _image(self, levels: RealSet) -> RealSet:
        pieces = []
        for piece in levels.pieces:
            closed = (
                piece.low_closed or piece.low == -np.inf,
                piece.high_closed or piece.high == np.inf,
            )
            ends = sorted(zip(self._labels(np.array(piece[:2])).tolist(), closed, strict=True))
            (low, low_closed), (high, high_closed) = ends
            pieces.append(Piece(low, high, low_closed or low == high, high_closed or low == high))
        return RealSet(pieces)

    def level_set(self, alpha: float, *, strict: bool) -> RealSet:
        return self._image(self._inner.level_set(alpha, strict=strict))

    def support(self) -> RealSet:
        return self._image(self._inner.support())

    def hulls(self, alphas: Array) -> tuple[Array, Array]:
        ends = self._labels(np.array(self._inner.hulls(alphas)))
        return ends.min(axis=0), ends.max(axis=0)

    def supremum(self, event: RealSet) -> float:
        pieces = []
        for piece in (event & RealSet.closed([(self._link.low, self._link.high)])).pieces:
            with np.errstate(all="ignore"):
                levels = np.clip(self._link.to_level(np.array(piece[:2])), -FAR, FAR)
            (low, low_closed), (high, high_closed) = sorted(zip(levels, piece[2:], strict=True))
            pieces.append(Piece(low, high, low_closed or low == high, high_closed or low == high))
        return self._inner.supremum(RealSet(pieces))
