"""Contours stated outright."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from possibly.api.possibility import Possibility
from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.contour import Contour, FiniteContour
from possibly.measure.levels import check_level
from possibly.numerics.arrays import real, real_array
from possibly.shapes.elliptical import Bell, Elliptical, Radial
from possibly.shapes.trapezoid import Trapezoid


def _named(contour: Contour, name: str | None) -> Possibility:
    contour.name = name
    return Possibility(contour)


def finite(heights: Mapping[Hashable, float], *, name: str | None = None) -> Possibility:
    checked = {k: check_level(v, f"the height of {k!r}") for k, v in heights.items()}
    return _named(FiniteContour(checked, Accuracy(Guarantee.ASSUMED, Method.EXACT, "stated")), name)


def trapezoidal(a: float, b: float, c: float, d: float, *, name: str | None = None) -> Possibility:
    return _named(Trapezoid(float(a), float(b), float(c), float(d)), name)


def triangular(low: float, peak: float, high: float, *, name: str | None = None) -> Possibility:
    return trapezoidal(low, peak, peak, high, name=name)


def vacuous(low: float, high: float, *, name: str | None = None) -> Possibility:
    return trapezoidal(low, low, high, high, name=name)


def gaussian(mean: Any, cov: Any) -> Possibility:
    center, spread = real_array(mean, "mean"), real_array(cov, "cov")
    accuracy = Accuracy(Guarantee.DISTRIBUTION, Method.EXACT, "closed form for a normal law")
    if center.ndim == 0:
        return Possibility(Bell(float(center), float(np.sqrt(spread)), Radial(1), accuracy))
    names = tuple(f"x{i}" for i in range(center.size))
    return Possibility(Elliptical(center, spread, names, accuracy))
