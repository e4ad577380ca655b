"""One contour from several about the same quantity."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from possibly.credal.focal import cell_points
from possibly.credal.nested import on_line
from possibly.credal.pooling_rule import Rule, alike
from possibly.credal.terrain import grid_over, outline, thinned, turns
from possibly.measure.accuracy import Accuracy
from possibly.measure.contour import Contour, FiniteContour, LineContour, VectorContour
from possibly.measure.piecewise import Piecewise, Steps
from possibly.measure.sets import LINE, RealSet
from possibly.numerics.arrays import Array, Mask
from possibly.numerics.bisection import boundary
from possibly.numerics.grids import subdivided
from possibly.numerics.landscape import Landscape
from possibly.shapes.elliptical import Bell, Radial

_SMALLEST = 1e-290  # Dividing by a supremum below this would leave no digits in the tails.


def is_vacuous(contour: Contour) -> bool:
    """Return whether a contour is known to take no heights but 0 and 1."""
    if isinstance(contour, FiniteContour):
        return set(contour.heights.values()) <= {0.0, 1.0}
    return isinstance(contour, LineContour) and contour.cut(0.0, strict=True) <= contour.cut(1.0)


def pooled(sources: Sequence[Contour], rule: Rule, accuracy: Accuracy) -> tuple[Contour, float]:
    """Return the normalised contour, and the supremum that it was divided by."""
    finite = [source for source in sources if isinstance(source, FiniteContour)]
    vectors = [source for source in sources if isinstance(source, VectorContour)]
    if len(finite) == len(sources):
        labels = list(dict.fromkeys(label for source in finite for label in source.heights))
        heights = rule(np.array([[s.heights.get(label, 0.0) for label in labels] for s in finite]))
        top = _agreement(heights)
        return FiniteContour(
            dict(zip(labels, (heights / top).tolist(), strict=True)), accuracy
        ), top
    if len(vectors) == len(sources):
        vector = PooledVector(vectors, rule, accuracy)
        return vector, vector.top
    if vectors:
        raise TypeError("A vector cannot be combined with one number. Take its marginal() first.")
    lines = [on_line(s) for s in sources if isinstance(s, FiniteContour | LineContour)]
    integer = any(line.integer for line in lines)
    if integer and sum(not line.integer for line in lines) >= rule.right:
        raise TypeError("Some sources are on the integers and some on the line. Use one space.")
    steps = [line for line in lines if isinstance(line, Steps) and line.integer == integer]
    if len(steps) == len(lines):
        return _pooled_steps(steps, rule, accuracy)
    line = PooledLine(lines, rule, accuracy, integer)
    return line, line.top


def _agreement(heights: Array) -> float:
    top = float(heights.max())
    if top < _SMALLEST:
        raise ValueError(
            "The sources are in total conflict: no value is possible under enough of them. Check "
            "their units, or allow for a wrong source with at_least=."
        )
    return top


def _pooled_steps(sources: Sequence[Steps], rule: Rule, accuracy: Accuracy) -> tuple[Steps, float]:
    edges, integer = np.unique(np.concatenate([s.edges for s in sources])), sources[0].integer
    points = cell_points(edges)
    if integer:
        points[::2] = np.append(np.ceil(edges[0]) - 1, np.floor(edges) + 1)
    heights = rule.over(sources)(points)
    top = _agreement(heights)
    return Steps(edges, heights[::2] / top, accuracy, at=heights[1::2] / top, integer=integer), top


class PooledLine(Piecewise):
    """Its turning points are found on a grid between whose points every source is monotone."""

    def __init__(
        self, sources: Sequence[LineContour], rule: Rule, accuracy: Accuracy, integer: bool
    ) -> None:
        self._sources, self._rule, self.accuracy, self.integer = sources, rule, accuracy, integer
        self._pooled = rule.over(sources)
        self.probes_per_call = min(max(4000 // len(sources), 24), self.probes_per_call)
        for survey in (self._around_one_peak, self._everywhere):
            grid = survey()
            heights = self._pooled(grid)
            if heights.max(initial=0.0) >= _SMALLEST:
                break
        # Where nothing is possible there is nothing to find, and many sources make most of it so.
        near = np.convolve(heights > 0, np.ones(3), "same") > 0
        land = Landscape(self._pooled, grid[near] if near.any() else grid, integer=integer)
        tops = np.append(land.knots[1:-1], land.x[land.y.argmax()])
        self._knots = np.unique(np.append(tops, land.x[:: 1 + land.x.size // 100]))
        self.top = _agreement(self._pooled(tops))

    def _around_one_peak(self) -> Array:
        """Return a coarse grid if the logs of the sources are concave, which leaves one peak."""
        bells = alike(self._sources)
        if not bells or bells.radial != Radial(1) or self._rule.right < len(self._sources):
            return np.empty(0)
        centers = np.unique(bells.centers)
        ends = centers[[0, -1]] + np.array([-1, 1]) * (np.ptp(centers) + bells.scales.max())
        return subdivided(np.union1d(thinned(centers, 16), ends), 2)

    def _everywhere(self) -> Array:
        sources = self._sources
        # Many sources outline the same stretch of the line, so a few outlines are enough.
        marks = [outline(source) for source in sources[:: 1 + len(sources) // 8]]
        marks += [s.knots() if isinstance(s, Bell) and s.scale else turns(s) for s in sources]
        return grid_over(np.concatenate(marks), LINE.hull, size=2000, integer=self.integer)

    def values(self, x: Array) -> Array:
        return np.minimum(self._pooled(x) / self.top, 1.0)

    def knots(self) -> Array:
        return self._knots

    def support(self) -> RealSet:
        return self._support

    @cached_property
    def _support(self) -> RealSet:
        # Entry j is where at least j of the sources so far are positive.
        right = self._rule.right
        covered = [LINE] + [RealSet()] * right
        for done, source in enumerate(self._sources, 1):
            positive, left = source.cut(0.0, strict=True), len(self._sources) - done
            for j in range(min(done, right), max(0, right - left - 1), -1):
                covered[j] |= covered[j - 1] & positive
        return covered[-1].closure()


class PooledVector(VectorContour):
    """Its supremum is searched for. Falling short of it only raises the contour."""

    def __init__(self, sources: Sequence[VectorContour], rule: Rule, accuracy: Accuracy) -> None:
        self._sources, self._rule, self.accuracy = sources, rule, accuracy
        self.names, self._pooled = sources[0].names, rule.over(sources)
        for source in sources:
            if source.names != self.names:
                raise ValueError(
                    f"The sources have different coordinates, {self.names} and {source.names}. "
                    "Combine marginals of one quantity instead."
                )
        starts = np.concatenate([source.peaks() for source in sources])
        # Chords between the sources' peaks cross the places where they agree.
        ends = np.vstack([starts[:8], starts.mean(axis=0)])
        shares = np.linspace(0, 1, 65)[:, None, None, None]
        chords = (starts[:64, None] * shares + ends * (1 - shares)).reshape(-1, self.dimension)
        best = self._improved(chords[self._pooled(chords).argmax()])
        peaks = np.vstack([best, starts])
        heights = self._pooled(peaks)
        self.top = _agreement(heights)
        self._peaks = peaks[np.argsort(-heights, kind="stable")[: np.count_nonzero(heights)]]

    def _improved(self, start: Array) -> Array:
        from scipy.optimize import minimize

        if self._pooled(start[None])[0] == 1:
            return start
        widths = np.min([np.ptp(source.box(0.5), axis=0) for source in self._sources], axis=0)
        scale = np.where(np.isfinite(widths), widths, 1 + np.abs(start))

        def depth(step: Array) -> float:
            height = self._pooled((start + scale * step)[None])[0]
            return float(-np.log(max(height, 1e-320)))

        simplex = np.vstack([np.zeros(start.size), 0.2 * np.eye(start.size)])
        options = {"initial_simplex": simplex, "adaptive": True, "xatol": 1e-9, "fatol": 1e-11}
        options["maxfev"] = min(400 * start.size, 4000)
        # Its status does not matter: the best point seen is used for what it is.
        found = minimize(depth, simplex[0], method="Nelder-Mead", options=options)
        return np.asarray(start + scale * found.x)

    def values(self, x: Array) -> Array:
        return np.minimum(self._pooled(x) / self.top, 1.0)

    def peaks(self) -> Array:
        return self._peaks

    def box(self, alpha: float) -> tuple[Array, Array]:
        """In the cut, `right` sources reach the level that would do if the others were all 1."""
        right = self._rule.right

        def enough(levels: Array) -> Mask:
            heights = np.ones((right, *levels.shape))
            heights[0] = levels
            return self._rule(heights) >= alpha * self.top

        level = float(boundary(enough, np.ones(1), np.zeros(1))[1][0])
        lows, highs = np.sort([source.box(level) for source in self._sources], axis=0).swapaxes(
            0, 1
        )
        return lows[right - 1], highs[-right]
