"""The rules that join inputs. Each only relabels the levels of one propagation."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from possibly.measure.contour import Contour, FiniteContour, LineContour
from possibly.numerics.arrays import EPSILON, Array
from possibly.shapes.elliptical import Elliptical
from possibly.shapes.trapezoid import Trapezoid

Dependence = Literal["unknown", "independent", "noninteractive"]

ASSUMPTIONS = {
    "unknown": (),
    "independent": ("the inputs are independent",),
    "noninteractive": ("the inputs are equally plausible together; independent ones are not",),
}


def check_dependence(dependence: Any) -> Dependence:
    if isinstance(dependence, str) and dependence in get_args(Dependence):
        return dependence  # type: ignore[return-value]
    raise ValueError(
        f"dependence must be one of {', '.join(map(repr, get_args(Dependence)))}, got "
        f"{dependence!r}. If in doubt, 'unknown' is always safe."
    )


@dataclass(frozen=True)
class Rule:
    """The joint contour of `count` inputs, as a function of the least of their contours."""

    dependence: Dependence = "unknown"
    count: int = 1

    @property
    def stretch(self) -> int:
        """The most by which the rule multiplies a level."""
        return 1 if self.dependence == "noninteractive" else max(1, self.count)

    def alphas(self, levels: Array) -> Array:
        """Return the joint contour where the least of the inputs' is at these levels."""
        if self.stretch == 1 or self.dependence == "unknown":
            return np.minimum(1.0, self.stretch * levels)
        with np.errstate(divide="ignore"):
            return np.asarray(-np.expm1(self.count * np.log1p(-levels)))

    def levels(self, alphas: Array) -> Array:
        """Return the inputs' level for each height, rounded down so that ties are counted."""
        if self.stretch == 1:
            return alphas
        lowered = alphas * (1 - 4 * EPSILON)
        if self.dependence == "unknown":
            return lowered / self.count
        return np.where(alphas == 1, 1.0, -np.expm1(np.log1p(-lowered) / self.count))


def is_vacuous(contour: Contour) -> bool:
    """Return whether a contour is 1 all over its support, so that it risks nothing."""
    if isinstance(contour, Trapezoid):
        a, b, c, d = contour.corners
        return a == b and c == d
    if isinstance(contour, FiniteContour):
        return set(contour.heights.values()) <= {0, 1}
    if isinstance(contour, LineContour):
        return contour.cut(1.0).closure() == contour.support()
    return isinstance(contour, Elliptical) and contour.radial.rank == 0


def step_heights(contour: Contour) -> Array | None:
    """Return the values of a contour that takes finitely many, and otherwise None."""
    if isinstance(contour, FiniteContour):
        return np.array(list(contour.heights.values()))
    heights = contour.step_heights() if isinstance(contour, LineContour) else None
    return np.ones(1) if heights is None and is_vacuous(contour) else heights
