"""All the inputs of a function side by side."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from possibly.extension.inputs import Drawn, Input, Labels, Line, Trapezoids
from possibly.numerics.arrays import Array, Indices, Mask
from possibly.shapes.trapezoid import Trapezoid


def _slices(lengths: Sequence[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(lengths, initial=0))]


class Space:
    """Points have `size` coordinates, and are placed by `width` parameters."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self.inputs = list(inputs)
        self.coordinates = _slices([each.size for each in inputs])
        self.parameters = _slices([each.width for each in inputs])
        self.size, self.width = self.coordinates[-1].stop, self.parameters[-1].stop
        self.connected = all(each.connected for each in inputs)
        self.flat = all(isinstance(each, Line | Labels | Drawn) for each in inputs)

    def __iter__(self) -> Iterator[tuple[Input, slice, slice]]:
        """Yield each input with its columns among the coordinates and among the parameters."""
        return zip(self.inputs, self.coordinates, self.parameters, strict=True)

    @cached_property
    def peak(self) -> Array:
        return np.concatenate([each.peak for each in self.inputs])

    @cached_property
    def integer(self) -> Mask:
        """Which coordinates are whole numbers."""
        return np.concatenate([np.full(each.size, each.integer) for each in self.inputs])

    @cached_property
    def outward(self) -> list[int]:
        return [own.start + index for each, _, own in self for index in each.outward]

    def hulls(self, levels: Array) -> Array:
        """Return one box of parameters a level, of shape (width, 2, levels)."""
        columns, trapezoids, others = self._kinds
        hulls = np.empty((self.width, 2, levels.size))
        if columns:
            hulls[columns] = trapezoids.hulls(levels)
        for each, own in others:
            hulls[own] = each.hulls(levels)
        return hulls

    @cached_property
    def _kinds(self) -> tuple[list[int], Trapezoids, list[tuple[Input, slice]]]:
        """The columns of the trapezoids and their cutter, and the other inputs with theirs."""
        straight, others = dict[int, Trapezoid](), []
        for each, _, own in self:
            if isinstance(each, Line) and isinstance(each.contour, Trapezoid):
                straight[own.start] = each.contour
            else:
                others.append((each, own))
        return list(straight), Trapezoids(list(straight.values())), others

    def boxes(self, levels: Array, most: int) -> tuple[Array, Indices]:
        """Return at most `most` boxes for each level's cut, and the level that each belongs to."""
        hulls = self.hulls(levels)
        if self.connected:
            return hulls, np.arange(levels.size)
        cuts = [self._pieces(hulls[..., [at]], level, most) for at, level in enumerate(levels)]
        counts = [cut.shape[2] for cut in cuts]
        return np.concatenate(cuts, axis=2), np.repeat(np.arange(levels.size), counts)

    def _pieces(self, boxes: Array, level: float, most: int) -> Array:
        for each, _, own in self:
            if not each.connected and (room := most // boxes.shape[2]) > 1:
                pieces, count = each.pieces(float(level), room), boxes.shape[2]
                boxes = np.repeat(boxes, pieces.shape[2], axis=2)
                boxes[own] = np.tile(pieces, count)
        return boxes

    def place(self, parameters: Array) -> Array:
        """Return the points, of shape (n, size), that parameters of shape (n, width) stand for."""
        if not self.flat:
            parameters = np.hstack([each.place(parameters[:, own]) for each, _, own in self])
        return np.where(self.integer, np.rint(parameters), parameters)

    def pull(self, parameters: Array, gradient: Array) -> Array:
        """Return a gradient in the coordinates as one in the parameters."""
        if self.flat:
            return gradient
        return np.hstack([each.pull(parameters[:, own], gradient[:, at]) for each, at, own in self])

    def settled(self, parameters: Array) -> Array:
        """Return parameters that place the same points, and are a better start for a search."""
        return np.hstack([each.settled(parameters[:, own]) for each, _, own in self])

    def extent(self, boxes: Array) -> Array:
        """Return boxes of coordinates that hold all the points of boxes of parameters."""
        if self.flat:
            return boxes
        return np.concatenate([each.extent(boxes[own]) for each, _, own in self])

    def arguments(self, points: Array) -> list[Any]:
        """Return each input's values at the points, as the function takes them."""
        return [each.arguments(points[:, at]) for each, at, _ in self]
