"""The contour of all of a model's parameters at once."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from possibly.inference.chart import Quantity
from possibly.inference.curves import Curve, Relabelled
from possibly.inference.field import Field, Pivotal
from possibly.inference.fitting import Fit
from possibly.inference.laws import NullLaw
from possibly.inference.path import REACH, Path
from possibly.measure.accuracy import Accuracy
from possibly.measure.contour import VectorContour
from possibly.measure.piecewise import Piecewise
from possibly.numerics.arrays import Array

Calibrated = tuple[Field, Callable[[], Accuracy]]


def along(path: Path, law: NullLaw, accuracy: Accuracy) -> Curve:
    """Return the contour of a level whose deviance has the same law everywhere."""
    return Curve(lambda levels: law.height(path.root(levels)), path.knots, accuracy, path.span)


def labelled(levels: Piecewise, quantity: Quantity) -> Piecewise:
    """Return the contour of a quantity from that of its level."""
    return levels if quantity.link.plain else Relabelled(levels, quantity.link)


class Joint(VectorContour):
    """π(θ) = P_θ{R(X, θ) ≤ R(x, θ)}. Nothing is calibrated until a value is asked for."""

    def __init__(
        self, fit: Fit, calibrate: Callable[[], Calibrated], path: Callable[[Quantity], Path]
    ) -> None:
        self._fit, self._calibrate, self._path = fit, calibrate, path
        self._chart = fit.experiment.chart
        self.names = self._chart.names

    @cached_property
    def _calibrated(self) -> Calibrated:
        return self._calibrate()

    @property
    def field(self) -> Field:
        return self._calibrated[0]

    @cached_property
    def accuracy(self) -> Accuracy:  # type: ignore[override]
        return self._calibrated[1]()

    @cached_property
    def _parameters(self) -> list[Quantity]:
        return self._chart.quantities()

    def _evaluate(self, x: Array) -> tuple[Array, Array, Array]:
        """Return the coordinates, the roots and the contour; an impossible point has height 0."""
        with np.errstate(all="ignore"):
            z = self._chart.coordinates(x)
        deviances = self._fit.deviance(z)
        roots = np.sqrt(np.where(deviances < 1e-9 + 1e-14 * abs(self._fit.top), 0.0, deviances))
        heights, possible = np.zeros(len(x)), np.isfinite(roots)
        if possible.any():
            heights[possible] = self.field.heights(z[possible], roots[possible])
        return z, roots, heights

    def values(self, x: Array) -> Array:
        return self._evaluate(x)[2]

    def slack(self, x: Array, alpha: float) -> Array:
        z, roots, heights = self._evaluate(x)
        margin, possible = np.full(len(x), -1e6), np.isfinite(roots)
        if possible.any():
            arguments = z[possible], roots[possible], heights[possible], max(alpha, 1e-300)
            margin[possible] = self.field.margin(*arguments)
        return np.asarray(
            np.where(heights >= alpha, np.maximum(margin, 0), np.minimum(margin, -1e-12))
        )

    def peaks(self) -> Array:
        points = [self._fit.best] if self._fit.regular else [self._fit.best, self._fit.anchor]
        return self._chart.parameters(np.array(points))

    def box(self, alpha: float) -> tuple[Array, Array]:
        reach = self.field.reach(alpha) + 1e-3 if alpha > 0 else np.inf
        sides = []
        for quantity in self._parameters:
            link = quantity.link
            ends = np.array([link.low, link.high])
            if reach < REACH:
                with np.errstate(over="ignore"):
                    ends = np.clip(link.to_value(self._path(quantity).within(reach)), *ends)
            sides.append(ends)
        low, high = np.transpose(sides)
        return low, high

    def coordinate(self, index: int) -> Piecewise | None:
        # Where one law serves everywhere, the supremum over the others is at their best fit.
        quantity = self._parameters[index]
        if not isinstance(self.field, Pivotal):
            return None
        return labelled(along(self._path(quantity), self.field.law, self.accuracy), quantity)
