"""Affine arithmetic on batches: enclosures that remember how a value leans with each input.

Terms that cancel then cancel in the enclosure too, which intervals cannot do. Rounding is added to
the remainder. A form that says nothing holds NaN or infinity; call these with errors ignored.
"""

from typing import NamedTuple

import numpy as np

from possibly.numerics.arrays import EPSILON, Array, ArrayFunction, Mask
from possibly.numerics.intervals import OUT

_QUARTERS = np.linspace(0, 1, 5)[:, None]
_UNDERFLOW = 1e-300


class Form(NamedTuple):
    """center + Σ leans·t ± remainder, where each input's t runs from −1 to 1 across its box.

    `radius` bounds all but the center.
    """

    center: Array
    leans: Array
    remainder: Array
    radius: Array

    @classmethod
    def of(cls, center: Array, leans: Array, remainder: Array, size: Array | float = 0.0) -> "Form":
        """Return a form, allowing for rounding in it and in terms of the given size."""
        spread = np.add.reduce(np.abs(leans))
        rounding = np.abs(center) + spread + remainder + size
        rounding *= (len(leans) + 8) * EPSILON
        remainder = remainder + rounding + _UNDERFLOW
        return cls(center, leans, remainder, spread + remainder + rounding)

    @property
    def ends(self) -> Array:
        return np.asarray(self.center + OUT * self.radius)

    @property
    def size(self) -> Array:
        return np.abs(self.center) + self.radius


def from_interval(ends: Array, count: int, column: int | None = None) -> Form:
    """Return one of `count` inputs or, with no `column`, a value that leans with none of them."""
    center, half = ends[0] / 2 + ends[1] / 2, ends[1] / 2 - ends[0] / 2
    if column is None:
        return Form.of(center, np.zeros((count, 1)), half)
    return Form.of(center, half * (np.arange(count) == column)[:, None], 0 * half)


def add(a: Form, b: Form) -> Form:
    return Form.of(a.center + b.center, a.leans + b.leans, a.remainder + b.remainder)


def subtract(a: Form, b: Form) -> Form:
    return Form.of(a.center - b.center, a.leans - b.leans, a.remainder + b.remainder)


def square(a: Form) -> Form:
    half, twice = a.radius * a.radius / 2, 2 * a.center
    remainder = np.abs(twice) * a.remainder + half
    return Form.of(a.center * a.center + half, twice * a.leans, remainder)


def scale(a: Form, factor: Array | float) -> Form:
    center, size = a.center * factor, np.abs(factor)
    radius = a.radius * size
    rounding = 4 * EPSILON * (np.abs(center) + radius) + _UNDERFLOW
    return Form(center, a.leans * factor, a.remainder * size + rounding, radius + 2 * rounding)


def multiply(a: Form, b: Form) -> Form:
    remainder = np.abs(a.center) * b.remainder + np.abs(b.center) * a.remainder
    leans = a.center * b.leans + b.center * a.leans
    return Form.of(a.center * b.center, leans, remainder + a.radius * b.radius, a.size * b.size)


def curved(function: ArrayFunction, a: Form, ends: Array, bends_one_way: Mask | bool) -> Form:
    """Return a function of a value within `ends`, where it is convex or concave between them."""
    x = ends[0] + _QUARTERS * (ends[1] - ends[0])
    x[-1] = ends[1]
    values = function(x)
    size = np.abs(ends).max(axis=0)
    usable = bends_one_way & (ends[1] - ends[0] > 1e-9 * size)
    slope = np.where(usable, (values[-1] - values[0]) / (ends[1] - ends[0]), np.nan)
    # Off its chord, such a function lies between its samples and the lines through neighbours.
    off = values - slope * x
    reach = np.vstack([off, off[[1, 3, 2, 2]] + 1.001 * (off[[1, 3, 2, 2]] - off[[2, 2, 1, 3]])])
    low, high = reach.min(axis=0), reach.max(axis=0)
    return Form.of(
        slope * a.center + (low / 2 + high / 2),
        slope * a.leans,
        np.abs(slope) * a.remainder + (high / 2 - low / 2),
        8 * (np.abs(values).max(axis=0) + np.abs(slope) * (size + a.size)),
    )


def tighter(form: Form, ends: Array) -> Form:
    """Return the form, or the plain interval wherever the form's remainder alone is wider."""
    half = ends[1] / 2 - ends[0] / 2
    good = form.remainder < half
    if good.all():
        return form
    center = ends[0] / 2 + ends[1] / 2
    half += 4 * EPSILON * (np.abs(center) + half) + _UNDERFLOW
    return either(good, form, Form(center, np.zeros(1), half, half * (1 + 4 * EPSILON)))


def either(first: Mask, a: Form, b: Form) -> Form:
    return Form._make(np.where(first, *pair) for pair in zip(a, b, strict=True))
