"""Maximum likelihood for a whole batch of data sets, with or without a quantity held fixed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import cast

import numpy as np

from possibly.inference.chart import Quantity
from possibly.inference.experiment import Experiment
from possibly.numerics.arrays import Array, Indices
from possibly.numerics.creases import Creased, ascend_creased
from possibly.numerics.differences import Box, Slopes, differences
from possibly.numerics.gliding import glide
from possibly.numerics.newton import Maxima, ascend
from possibly.numerics.simplex import crawl
from possibly.numerics.surface import Plane, Surface

# Newton's last predicted gain is added to the value, whose error is then far smaller than this.
LOOSE = 1e-5
TIGHT = 1e-11
_BLOCK = 2**15
# With fewer data sets, one curvature for all of them saves nothing.
_MANY = 16


def block_size(experiment: Experiment) -> int:
    """Return how many data sets are handled at once, so that the work stays in the cache."""
    work = experiment.cost + len(experiment.chart.names) ** 2 // 4
    # Long data sets still go a few at a time, as they then share each pass over the design.
    return max(1, _BLOCK // work, min(8, 128 * _BLOCK // work))


def _pick(data: Array, rows: Indices | slice) -> Array:
    return data if len(data) == 1 else data[rows]


def _part(values: Array | None, rows: Indices | slice) -> Array | None:
    return None if values is None else values[rows]


def _joined(parts: Iterable[Maxima]) -> Maxima:
    return Maxima(*(np.concatenate(column) for column in zip(*parts, strict=True)))


@dataclass(frozen=True)
class Solver:
    """Fits by formula, or else by Newton's method, and by a simplex where that stalls.

    `data` has one row for each point or start, or one for all of them.
    """

    experiment: Experiment
    box: Box

    def _blocks(self, count: int) -> list[slice]:
        size = block_size(self.experiment)
        return [slice(start, start + size) for start in range(0, max(count, 1), size)]

    def log_likelihood(self, z: Array, data: Array) -> Array:
        """Return the log likelihood, which is −∞ wherever the model gives no number."""
        with np.errstate(all="ignore"):
            parts = [
                self.experiment.log_likelihood(_pick(z, block), _pick(data, block))
                for block in self._blocks(len(data) if len(z) == 1 else len(z))
            ]
        values = np.concatenate(parts)
        return np.where(np.isnan(values + z.sum(axis=1)), -np.inf, values)

    def log_likelihoods(self, z: Array, data: Array) -> Array:
        """Return the log likelihood of every data set, a row for each point."""
        if len(z) == 1 or len(data) > block_size(self.experiment) // 4:
            return np.array([self.log_likelihood(point[None], data) for point in z])
        pairs = np.repeat(z, len(data), axis=0), np.tile(data, (len(z), 1))
        return self.log_likelihood(*pairs).reshape(len(z), -1)

    def slopes(self, z: Array, data: Array, axes: Indices | None = None) -> Slopes:
        with np.errstate(all="ignore"):
            return self.experiment.slopes(z, data) or differences(
                lambda x, rows: self.log_likelihood(
                    x, data if len(x) == len(z) else _pick(data, rows)
                ),
                z,
                np.arange(len(z)),
                self.box,
                axes=axes,
            )

    def maximum(self, data: Array, starts: Array, tolerance: float = LOOSE) -> Maxima:
        with np.errstate(all="ignore"):
            if (known := self.experiment.maximum(data)) is not None:
                return self._at(np.broadcast_to(known, starts.shape), data)
            return self.rescue(self.climb(data, starts, None, tolerance), data, None, tolerance)

    def maximum_given(
        self,
        quantity: Quantity,
        levels: Array,
        data: Array,
        starts: Array,
        tolerance: float,
        enough: Array | None = None,
    ) -> Maxima:
        """Fit with the quantity held at each level; a search may stop once it passes `enough`."""
        with np.errstate(all="ignore"):
            if (known := self.experiment.maximum_given(quantity, levels, data)) is not None:
                return self._at(known, data)
            return self.climb(data, starts, quantity.surface(levels), tolerance, enough)

    def _at(self, points: Array, data: Array) -> Maxima:
        values = self.log_likelihood(points, data)
        return Maxima(points.copy(), values, np.isfinite(values))

    def climb(
        self,
        data: Array,
        starts: Array,
        surface: Surface | None,
        tolerance: float,
        enough: Array | None = None,
    ) -> Maxima:
        """Run Newton's method, on whatever cheaper steps leave open."""
        with np.errstate(all="ignore"):
            found = self._glide(data, starts, surface, tolerance, enough)
            if found is None:
                return self._newton(data, starts, surface, tolerance, enough)
            if (left := np.flatnonzero(~found.converged)).size:
                some = surface and surface.part(left), tolerance, _part(enough, left)
                rest = self._newton(_pick(data, left), found.points[left], *some)
                found.points[left], found.values[left], found.converged[left] = rest
        return found

    def _newton(
        self,
        data: Array,
        starts: Array,
        surface: Surface | None,
        tolerance: float,
        enough: Array | None,
    ) -> Maxima:
        fixed = surface.axis if surface else None
        axes = None if fixed is None else np.delete(np.arange(starts.shape[1]), fixed)
        search: Callable[..., Maxima] = ascend_creased if isinstance(surface, Creased) else ascend

        def run(block: slice) -> Maxima:
            return search(
                lambda z, rows: self.slopes(z, _pick(_pick(data, block), rows), axes),
                starts[block],
                self.box,
                surface and surface.part(block),
                tolerance=tolerance,
                enough=_part(enough, block),
            )

        return _joined(map(run, self._blocks(len(starts))))

    def _glide(
        self,
        data: Array,
        starts: Array,
        surface: Surface | None,
        tolerance: float,
        enough: Array | None,
    ) -> Maxima | None:
        """Climb with the curvature at the middle of the starts, where the model allows that."""
        rise = self.experiment.rise
        # Such steps can miss the last digits along a plateau.
        if len(data) < _MANY or tolerance < LOOSE or not rise(starts[:1], data[:1]):
            return None
        bend = self.slopes(starts.mean(axis=0, keepdims=True), data[:1]).curvature[0]
        if not np.isfinite(bend).all():
            return None
        inverse = np.linalg.pinv(bend, hermitian=True)
        if surface:
            if not isinstance(surface, Plane) or surface.normals.ndim > 1:
                return None
            starts = surface.project(starts, np.arange(len(starts)), self.box)
            across = inverse @ surface.normals
            inverse -= np.outer(across, across) / (across @ surface.normals)
        goals = np.full(len(starts), np.inf) if enough is None else enough

        def run(block: slice) -> Maxima:
            return glide(
                lambda z, rows: cast(tuple[Array, Array], rise(z, data[block][rows])),
                starts[block],
                inverse,
                tolerance=tolerance,
                enough=goals[block],
            )

        return _joined(map(run, self._blocks(len(starts))))

    def rescue(
        self, found: Maxima, data: Array, surface: Surface | None, tolerance: float
    ) -> Maxima:
        """Carry on by a simplex wherever Newton's method stalled, as it does at a kink."""
        stalled = np.flatnonzero(~found.converged)
        if stalled.size and not self.experiment.concave:
            with np.errstate(all="ignore"):
                second = crawl(
                    lambda z, rows: self.log_likelihood(z, _pick(data, stalled[rows])),
                    found.points[stalled],
                    self.box,
                    surface and surface.part(stalled),
                    tolerance=min(max(tolerance, 1e-8), LOOSE),
                )
            found.improve(stalled, second)
        return found
