"""Upper bounds on f or −f over a batch of boxes, each narrowed to where its maximum must be."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from possibly.extension.curvature import summits
from possibly.extension.gradients import gradient_of, with_gradient
from possibly.extension.graph import Graph
from possibly.extension.program import Program
from possibly.extension.structure import degrees, dependencies, extreme_at_ends
from possibly.numerics import affine
from possibly.numerics.affine import Form
from possibly.numerics.arrays import EPSILON, Array, Indices, Mask
from possibly.numerics.climbing import climb


class Bounds(NamedTuple):
    """What is known of sign × f on the boxes `kept`; the others hold no maximum.

    Attributes:
        boxes: The narrowed boxes; `shrunk` says which are now worth bounding again.
        ends: An enclosure of the values, and then of the slopes.
        upper: A bound on the values.
        points: A promising point in each box.
        values: An enclosure of the value there, from −∞ if a guard may fail.
    """

    kept: Mask
    boxes: Array
    shrunk: Mask
    ends: Array
    upper: Array
    points: Array
    values: Array


def middles(boxes: Array) -> Array:
    """Return a finite point well inside each box."""
    with np.errstate(invalid="ignore"):
        middle = boxes[:, 0] / 2 + boxes[:, 1] / 2
    return np.where(np.isfinite(middle), middle, np.clip(0.0, boxes[:, 0], boxes[:, 1]))


class Bounder:
    """Bounds a program that uses all of its columns. Call it with floating-point errors ignored.

    `at_ends` says, for the least value and then the most, which columns have it at one end.
    For a `quadratic`, or a quotient of two, the second-order bounds have no remainder.
    """

    def __init__(self, program: Program) -> None:
        self.program, self.gradient = program, with_gradient(program, on_boxes=True)
        found, last = degrees(program.steps, range(program.columns.size)), program.steps[-1]
        polynomials = last.args if last.op == "divide" else [-1]
        self.quadratic = all(found[at] <= 2 for at in polynomials)
        sides = extreme_at_ends(program.steps)
        self.at_ends = (
            np.array([[bits >> int(at) & 1 for at in program.columns] for bits in sides]) > 0
        )

    def values(self, points: Array, sign: Array) -> Array:
        """Return an enclosure of sign × f at points, whose low end is attained."""
        (value,), _, feasible, _ = self.program.enclose(np.stack([points, points], axis=1))
        value = _signed(value, sign)
        value[0, ~feasible] = -np.inf
        return np.asarray(value)

    def climbed(self, points: Array, sign: Array, root: Array, gap: Array) -> Array:
        """Return better points in bounded boxes, where sign × f could rise by at most `gap`."""
        low, high = root.T.swapaxes(0, 1)
        width = high - low

        def placed(rows: Indices, shares: Array) -> Array:
            return np.asarray(np.minimum(low[rows] + shares * width[rows], high[rows]))

        def value(rows: Indices, shares: Array) -> Array:
            return np.asarray(sign[rows] * self.program.values(placed(rows, shares))[0])

        def slope(rows: Indices, shares: Array, _: Array) -> Array:
            slopes = self.gradient.values(placed(rows, shares))[1:]
            return np.asarray((sign[rows] * slopes).T * width[rows])

        rows, starts = np.arange(sign.size), np.nan_to_num((points.T - low) / width)
        found = climb(value, slope, starts, value(rows, starts), 1e-14 * gap, 1e-13, 40)
        return placed(rows, found.points).T

    def bounds(self, boxes: Array, sign: Array, root: Array, best: Array | None) -> Bounds:
        """Bound parts of `root` boxes: to second order, if the `best` values so far are given."""
        ends, kept, _, forms = self.gradient.enclose(boxes, affine=best is not None)
        ends = _signed(ends, sign)
        least, most, low, high = ends[1:, 0], ends[1:, 1], boxes[:, 0], boxes[:, 1]
        # A face inside the root belongs to a neighbour too, which does better beyond it.
        kept &= ~((least > 0) & (high < root[:, 1]) | (most < 0) & (low > root[:, 0])).any(axis=0)
        whole, sign, ends = boxes[..., kept], sign[kept], ends[..., kept]
        boxes, shrunk = _faces(whole, ends[1:])
        points, gain = _mean_value(boxes, ends[1:])
        values = self.values(points, sign)
        upper = np.fmin(ends[0, 1], _plus(values[1], gain))
        found = Bounds(kept, boxes, shrunk, ends, upper, points, values)
        if forms and best is not None:
            best = np.maximum(best[kept], values[0])
            if (rows := np.flatnonzero(upper > best)).size:
                gradient = Form._make(field[1:][..., kept][..., rows] for field in forms)
                self._curved(found, rows, gradient, sign[rows], whole[..., rows])
            if self._quotient and (rows := np.flatnonzero((upper > best) & (best > -np.inf))).size:
                self._cleared(found, rows, sign[rows], best[rows])
        return found

    def _curved(
        self, found: Bounds, rows: Indices, gradient: Form, sign: Array, whole: Array
    ) -> None:
        """Improve the bounds in some rows by the curvature of f."""
        top = summits(gradient, sign, whole, found.boxes[..., rows])
        rows = rows[top.rows]
        values = self._tried(found, rows, top.points, sign[top.rows])
        found.upper[rows] = np.fmin(found.upper[rows], _plus(values[1], top.rise))
        before, after = (boxes[:, 1] - boxes[:, 0] for boxes in (found.boxes[..., rows], top.boxes))
        found.shrunk[rows] |= (after < before / 4).any(axis=0)
        found.boxes[..., rows] = top.boxes

    def _cleared(self, found: Bounds, rows: Indices, sign: Array, best: Array) -> None:
        """Improve bounds on a quotient by n/d − t = (n − td)/d, in which n − td bends far less."""
        assert self._quotient
        boxes, size = found.boxes[..., rows], len(found.boxes)
        ends, _, _, forms = self._quotient.enclose(boxes, affine=True)
        assert forms
        side = np.where(ends[0, 0] > 0, 1.0, -1.0)
        divisor = _signed(ends[0], side)
        slopes = [Form._make(field[at] for field in forms) for at in range(1, 1 + 2 * size)]
        cleared = (
            affine.subtract(
                top, affine.scale(bottom, np.where(divisor[0] > 0, sign * best, np.nan))
            )
            for top, bottom in zip(slopes[:size], slopes[size:], strict=True)
        )
        top = summits(
            Form._make(map(np.array, zip(*cleared, strict=True))), sign * side, boxes, boxes
        )
        rows, best, (least, most) = rows[top.rows], best[top.rows], divisor[:, top.rows]
        ahead = self._tried(found, rows, top.points, sign[top.rows])[1] - best
        ahead *= np.where(ahead > 0, most / least, 1.0)
        gain = np.maximum(
            ahead + top.rise / least + 8 * EPSILON * (abs(ahead) + top.rise / least), 0
        )
        found.upper[rows] = np.fmin(found.upper[rows], _plus(best, gain))

    def _tried(self, found: Bounds, rows: Indices, points: Array, sign: Array) -> Array:
        """Return the values at further points, and keep those that are better."""
        values = self.values(points, sign)
        better = values[0] > found.values[0, rows]
        found.points[:, rows[better]] = points[:, better]
        found.values[:, rows[better]] = values[:, better]
        return values

    @cached_property
    def _quotient(self) -> Program | None:
        """For a quotient: its divisor, the gradient of its dividend, and that of its divisor."""
        steps = self.program.steps
        masks, args = dependencies(steps), steps[-1].args
        quotients = [
            at for at, (op, own, _) in enumerate(steps) if op == "divide" and masks[own[1]]
        ]
        if quotients != [len(steps) - 1]:
            return None
        graph = Graph()
        nodes = graph.replay(steps)
        slopes = [gradient_of(graph, nodes[arg], self.program.columns) for arg in args]
        return Program(graph, nodes[args[1]], *slopes[0], *slopes[1])


def _signed(ends: Array, sign: Array) -> Array:
    return np.where(sign > 0, ends, -ends[..., ::-1, :])


def _plus(value: Array, gain: Array) -> Array:
    return np.where(gain == 0, value, np.nextafter(value + gain, np.inf))


def _faces(boxes: Array, slopes: Array) -> tuple[Array, Mask]:
    """Return boxes shrunk to the faces towards which the function surely grows, and which were."""
    low, high = boxes[:, 0], boxes[:, 1]
    rises = (slopes[:, 0] >= 0) & (low < high) & (high < np.inf)
    falls = (slopes[:, 1] <= 0) & (low < high) & (low > -np.inf) & ~rises
    faces = np.stack([np.where(rises, high, low), np.where(falls, low, high)], axis=1)
    return faces, np.asarray((rises | falls).any(axis=0))


def _mean_value(boxes: Array, slopes: Array) -> tuple[Array, Array]:
    """Return the point c at which the most of slope·(x − c) is least, and that most."""
    low, high, least, most = boxes[:, 0], boxes[:, 1], slopes[:, 0], slopes[:, 1]
    center = low + most / (most - least) * (high - low)
    if not np.isfinite(center).all():
        center = np.where(np.isfinite(center), center, middles(boxes))
    center = np.minimum(np.maximum(center, low), high)
    gains = np.fmax(np.fmax(most * (high - center), least * (low - center)), 0.0)
    # Summed in a fixed order, which a reduction does not promise for a batch of one.
    return center, np.cumsum(gains, axis=0)[-1] * (1 + (len(gains) + 4) * EPSILON)
