"""The values of y for which c(x, y) = 0 has a solution x in the inputs' cuts.

The bounds on y are split into cells. A cell goes once the range of c over it leaves out zero, and
stays whole once both its edges are solutions. The rest are split again. A search is easily misled
by an oscillation or a pole, so it starts from the cells between the turns of c along y.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from possibly.extension.engine import Result, contour_of_image
from possibly.extension.problem import Problem, core_error
from possibly.extension.ranges import Ranges
from possibly.extension.scanning import Scan
from possibly.extension.search import Search
from possibly.measure.contour import LineContour
from possibly.numerics.arrays import EPSILON, Array, Indices, Mask
from possibly.numerics.intervals import ENTIRE, OUT

_EVEN = np.arange(1, 6)[:, None] / 6
_AROUND = np.array([-0.04, -1e-3, 0.0, 1e-3, 0.04])[:, None]
_MOST_CELLS = 2000
_SHORTFALL = 3e-6


class _Cells(NamedTuple):
    """Stretches of y, each for one box of x, with the range of c at either edge."""

    box: Indices
    ends: Array
    at_ends: Array

    def take(self, kept: Mask) -> "_Cells":
        return _Cells._make(field[..., kept] for field in self)


class Solutions:
    """The image of an equation, whose last input is y over its bounds."""

    def __init__(self, problem: Problem, bounds: tuple[float, float], scan: Scan | None) -> None:
        self._problem, self._bounds, self._scan = problem, bounds, scan
        self._edges = np.array([bounds[0], *(scan.turns if scan else ()), bounds[1]])
        self._crowd = 200 + 8 * self._edges.size if scan else _MOST_CELLS
        self.solver, self.searched, self.bounded = problem.solver, problem.searched, problem.bounded
        # A cell between two solutions is trusted to hold no gap once it is this share of them all.
        self._solid = 1 / 6 if self.searched else 1 / 100

    def direct(self, alphas: Array) -> None:
        return None

    def failure(self, parameters: Array) -> str:
        return self._problem.failure(parameters)

    def ranges(self, alphas: Array, *, locate: bool = False) -> Ranges:
        """Return intervals that make up the cuts, each owned by its height's position."""
        return self.at_levels(self._problem.rule.levels(alphas))

    def at_levels(self, levels: Array) -> Ranges:
        boxes, owner = self._problem.boxes(levels)
        box = np.arange(owner.size)
        ends = np.repeat(np.reshape(self._bounds, (2, 1)), box.size, axis=1)
        found = []
        if self.searched:
            endless = np.isinf(boxes).any(axis=(0, 1))
            found.append(_as_ranges(box[endless], ends[:, endless], ends[:, endless]))
            box = box[~endless]
        edges = np.repeat(self._edges[:, None], box.size, axis=1)
        cells = _between(box, edges, self._at_edges(boxes, box, edges, found))
        reach = np.repeat(-ENTIRE, owner.size, axis=1)
        while cells.box.size:
            cells = self._split(boxes, cells, found)
            cells = cells.take(self._may_hold_roots(boxes, cells, found))
            done, solved = self._finished(cells, reach)
            inner = np.where(solved, cells.ends, cells.ends[::-1])
            found.append(_as_ranges(cells.box[done], cells.ends[:, done], inner[:, done]))
            np.minimum.at(reach[0], cells.box[done], cells.ends[0, done])
            np.maximum.at(reach[1], cells.box[done], cells.ends[1, done])
            cells = cells.take(~done)
        return Ranges.joined(found).owned_by(owner)

    def _may_hold_roots(self, boxes: Array, cells: _Cells, found: list[Ranges]) -> Mask:
        holds: Mask = np.zeros(cells.box.size, dtype=bool)
        if self._scan:
            # A search has nothing to add where the edges show a change of sign.
            holds |= (cells.at_ends[:, 0] <= 0).any(axis=0) & (cells.at_ends[:, 1] >= 0).any(axis=0)
        rest = cells.take(~holds)
        holds[~holds] = self._residuals(boxes, rest.box, rest.ends[0], rest.ends[1], found)[1]
        failed = np.concatenate([cells.box[:0], *(part.owner[part.undefined] for part in found)])
        holds &= ~np.isin(cells.box, failed)
        return holds & ~self._scan.poles(cells.ends, cells.at_ends) if self._scan else holds

    def _at_edges(self, boxes: Array, box: Indices, edges: Array, found: list[Ranges]) -> Array:
        """Return the ranges of c, of shape (2, rows, boxes), at rows of values of y."""
        y = edges.ravel()
        ranges, _ = self._residuals(boxes, np.tile(box, len(edges)), y, y, found)
        return ranges.reshape(2, *edges.shape)

    def _residuals(
        self, boxes: Array, box: Indices, low: Array, high: Array, found: list[Ranges]
    ) -> tuple[Array, Mask]:
        """Return the range of c over stretches of y, and whether it holds zero."""
        if not box.size:
            return np.empty((2, 0)), np.empty(0, dtype=bool)
        cells = boxes[..., box]
        # An equation is often undefined on a bound itself, as at y = 0.
        inset = 1e-14 * (self._bounds[1] - self._bounds[0]) * self.searched
        cells[-1] = np.clip([low, high], self._bounds[0] + inset, self._bounds[1] - inset)
        ranges = self.solver.ranges(cells)
        if self._scan:
            ranges = _allowing_for_shortfall(ranges, cells, creased=self._scan.creased)
        holds = np.zeros(box.size, dtype=bool)
        holds[ranges.owner[(ranges.outer[0] <= 0) & (ranges.outer[1] >= 0)]] = True
        if ranges.undefined.any():
            failed = ranges.where(ranges.undefined).owned_by(box)
            found.append(
                failed._replace(outer=0 * failed.undefined + np.reshape(self._bounds, (2, 1)))
            )
        return ranges.hulls(box.size).outer, holds

    def _split(self, boxes: Array, cells: _Cells, found: list[Ranges]) -> _Cells:
        """Split evenly or, where an end of c's range changes sign, closely around that point."""
        first, last = cells.at_ends
        with np.errstate(all="ignore"):
            crossing = np.where(first * last < 0, first / (first - last), np.nan)
        # An end that rests on zero, as that of |y − x| does, says nothing of where it leaves it.
        crossing[np.abs(crossing - 0.5) > 0.4999] = np.nan
        estimate = np.where(np.isnan(crossing[0]), crossing[1], crossing[0])
        low, high = cells.ends
        close = np.clip(estimate + _AROUND, 0, 1)
        # The middle is among the cuts, so that a poor estimate still halves the cell.
        close[2] = 0.5
        shares = np.where(np.isnan(estimate), _EVEN, np.sort(close, axis=0))
        inner = np.clip(low + shares * (high - low), low, high)
        residuals = self._at_edges(boxes, cells.box, inner, found)
        at_edges = np.hstack([first[:, None], residuals, last[:, None]])
        return _between(cells.box, np.vstack([low, inner, high]), at_edges)

    def _finished(self, cells: _Cells, reach: Array) -> tuple[Mask, Mask]:
        """Return which cells need no more work, and which of their edges are solutions."""
        solved = (cells.at_ends[:, 0] <= 0) & (cells.at_ends[:, 1] >= 0)
        low, high = reach.copy()
        np.minimum.at(low, cells.box, cells.ends[0])
        np.maximum.at(high, cells.box, cells.ends[1])
        width, span = cells.ends[1] - cells.ends[0], (high - low)[cells.box]
        size = np.abs(cells.ends).max(axis=0)
        fine = width <= np.maximum(self.solver.precision / 100 * span, 64 * EPSILON * size)
        fine |= width <= (1e-13 if self.searched else 1e-30) * (self._bounds[1] - self._bounds[0])
        crowded = np.bincount(cells.box)[cells.box] > self._crowd
        solid = solved.all(axis=0) & (width <= np.maximum(self._solid * span, 1e-9 * size))
        return fine | crowded | solid, solved | fine


def _between(box: Indices, edges: Array, at_edges: Array) -> _Cells:
    """Return the cells between rows of edges, with a column for each box."""
    cells = _Cells(
        np.tile(box, len(edges) - 1),
        np.array([edges[:-1].ravel(), edges[1:].ravel()]),
        np.array([at_edges[:, :-1].reshape(2, -1), at_edges[:, 1:].reshape(2, -1)]),
    )
    return cells.take(cells.ends[0] < cells.ends[1])


def _allowing_for_shortfall(ranges: Ranges, boxes: Array, *, creased: bool) -> Ranges:
    """Widen ends that may lie inside a box: where c only touches zero, a search stops short."""
    low, high = boxes[:, :1, ranges.owner], boxes[:, 1:, ranges.owner]
    # A kink just within a face looks to a finite difference like the face itself.
    inside = ((low < ranges.points) & (ranges.points < high)).any(axis=0) | creased
    with np.errstate(all="ignore"):
        width = np.nan_to_num(ranges.outer[1] - ranges.outer[0], posinf=0.0)
        # Where y alone varies, and by little more than rounding, it stops shorter still.
        alone = ((low == high)[:-1].all(axis=0) & (low < high)[-1])[0]
        grain = np.minimum(1024 * EPSILON * np.abs(high[-1, 0]) / (high - low)[-1, 0], 1)
    share = inside * _SHORTFALL + np.where(alone, grain, 0)
    return ranges._replace(outer=ranges.outer + OUT * share * width)


def _as_ranges(box: Indices, outer: Array, inner: Array) -> Ranges:
    return Ranges.of(outer, inner).owned_by(box)


def solve(equation: Result, bounds: tuple[float, float]) -> LineContour:
    """Return the contour of the last input of an expression, given that the expression is zero."""
    model = equation.model
    if model.keys != [None]:
        raise TypeError("The equation must return one number, which is zero at a solution.")
    problem, roots = equation.problem, model.used(None)
    if model.plan.roots[-1] not in roots:
        raise ValueError("The equation does not depend on its last argument, which is the unknown.")
    scan = None
    if isinstance(problem.solver, Search):
        scan = Scan(model.evaluator(None), model.space.peak, bounds)
        problem.solver.calibrate(scan.typical(problem.space))
    image = Solutions(problem, bounds, scan)
    core = image.at_levels(np.ones(1))
    if core.undefined.any():
        raise core_error(image.failure(core.points[:, 0, core.undefined.argmax()]))
    if not core.owner.size:
        raise ValueError(
            f"The equation has no root between {bounds[0]:g} and {bounds[1]:g} for the most "
            "plausible inputs. Widen the bounds, or check the equation."
        )
    inputs = roots[:-1] or model.plan.roots[:-1]
    accuracy = model.accuracy(inputs, problem.rule, *model.route(problem.searched))
    accuracy = replace(
        accuracy,
        assumptions=(
            *accuracy.assumptions,
            f"the solution lies within the bounds [{bounds[0]:g}, {bounds[1]:g}]",
        ),
        dependence=accuracy.dependence
        if len(model.plan.roots) > 2
        else inputs[0].contour.accuracy.dependence,
    )
    contour = contour_of_image(image, problem, roots, accuracy, integer=False)
    contour.origins = frozenset().union(*(root.origins for root in inputs))
    return contour
