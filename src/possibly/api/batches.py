"""The predictions at many test points, held as arrays."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from possibly.api.possibility import Possibility
from possibly.measure.accuracy import Accuracy
from possibly.measure.contour import Contour, FiniteContour
from possibly.measure.levels import alpha_of
from possibly.numerics.arrays import Array, Mask, real_array
from possibly.transforms.prediction import (
    Residuals,
    coverage_steps,
)


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(ABC):
    """The contours of many test points, held as arrays. ``batch[i]`` is one `Possibility`.

    The guarantee is an average over test points, not a promise about each.
    """

    accuracy: Accuracy
    _origins: frozenset[str]

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _one(self, row: int) -> Contour: ...

    def __getitem__(self, row: int) -> Possibility:
        contour = self._one(operator.index(row))
        # Every test point is ranked among the same held-out scores, so none are independent.
        contour.origins = self._origins
        return Possibility(contour)

    def __iter__(self) -> Iterator[Possibility]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"Predictions at {len(self):,} points\n{self.accuracy!r}"


@dataclass(frozen=True, eq=False, repr=False)
class RealPredictions(Predictions):
    """Predictions of a number, each centred on the model's `fitted` value."""

    fitted: Array
    _spread: Array | float
    _residuals: Residuals

    def __len__(self) -> int:
        return self.fitted.size

    def contour(self, y: Any) -> Array:
        """Return π(y) at each test point. The test points run along the last axis of `y`."""
        values = real_array(y, "y", infinite=True)
        if values.shape[-1:] not in ((), (1,), self.fitted.shape):
            raise ValueError(f"y needs {len(self):,} values on its last axis, got {values.shape}.")
        return self._residuals.heights(np.abs(values - self.fitted) / self._spread)

    def interval(self, confidence: float = 0.95) -> tuple[Array, Array]:
        """Return the ends of every test point's region, as arrays (low, high)."""
        alpha = alpha_of(confidence)
        if alpha == 1:
            raise ValueError("The regions are empty at confidence 0. Raise the confidence.")
        reach = self._residuals.reach(alpha) * self._spread
        return self.fitted - reach, self.fitted + reach

    region = interval

    def _one(self, row: int) -> Contour:
        reach = self._residuals.scores * np.broadcast_to(self._spread, len(self))[row]
        center = self.fitted[row]
        return coverage_steps(center - reach[::-1], center + reach, self.accuracy)


@dataclass(frozen=True, eq=False, repr=False)
class LabelPredictions(Predictions):
    """Predictions of a class: `heights` has a row for each test point and a column per label."""

    labels: tuple[Hashable, ...]
    heights: Array

    def __len__(self) -> int:
        return len(self.heights)

    def contour(self, y: Any) -> Array:
        """Return π(y) at each test point, for one label or for one label each."""
        given = np.asarray(y, dtype=object)
        if given.shape not in ((), (len(self),)):
            raise ValueError(f"y must be one label or {len(self):,}, got shape {given.shape}.")
        columns = label_columns(self.labels, given.ravel().tolist())
        return self.heights[np.arange(len(self)), columns]

    def region(self, confidence: float = 0.95) -> Mask:
        """Return which labels are in each test point's region, in the layout of `heights`."""
        return self.heights > alpha_of(confidence)

    def _one(self, row: int) -> Contour:
        heights = dict(zip(self.labels, self.heights[row].tolist(), strict=True))
        return FiniteContour(heights, self.accuracy)


def label_columns(labels: tuple[Hashable, ...], outcomes: list[Hashable]) -> list[int]:
    index = {label: column for column, label in enumerate(labels)}
    try:
        return [index[outcome] for outcome in outcomes]
    except KeyError as error:
        raise ValueError(f"{error} is not one of the labels {list(labels)!r:.200}.") from None
