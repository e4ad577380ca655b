"""The fit to the observed data: its estimate, and the scale of its uncertainty."""

from functools import cached_property

import numpy as np

from possibly.inference.chart import EDGE, Quantity
from possibly.inference.experiment import Experiment
from possibly.inference.peaks import DISTINCT, other_peaks
from possibly.inference.solver import LOOSE, TIGHT, Solver
from possibly.numerics.arrays import Array
from possibly.numerics.differences import Box, differences
from possibly.numerics.newton import Maxima

_STARTS = 12
_ROUNDS = 5
_NEGLIGIBLE = 40.0
# A climb that still gains this much in its last round has no end. One along a ridge gains less.
_ENDLESS = 0.1

UNBOUNDED = (
    "The likelihood is unbounded: it grows without limit as the model closes in on the data, so "
    "no likelihood ratio exists. Add data that differ, or fix or bound the parameter that lets "
    "it, such as a threshold or a scale."
)
_IMPOSSIBLE = (
    "The data have likelihood 0 at every parameter value tried. Check that they lie in the model's "
    "support, and give your own model a start."
)


class Fit:
    """The maximum of the observed likelihood.

    Attributes:
        best: Where the log likelihood takes its supremum `top`, or all but does.
        anchor: `best`, or a plausible point nearby if the maximum lies at infinity.
        hops: If the likelihood has several peaks, moves that lead from one to about the others.
    """

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.observed = experiment, experiment.observed[None]
        chart = experiment.chart
        self._rough = Solver(experiment, Box(chart.low, chart.high, np.ones(len(chart.names))))
        with np.errstate(all="ignore"):
            known = experiment.maximum(self.observed)
            self._guess, self.hops = np.empty(0), np.empty((0, len(chart.names)))
            self.best = self._highest_peak(*self._search()) if known is None else known[0]
        self._by_formula = known is not None
        self.top = float(self._log_likelihood(self.best[None])[0])
        if not np.isfinite(self.top):
            impossible = self.top < 0 and np.isfinite(self.best).all() and not experiment.concave
            raise ValueError(_IMPOSSIBLE if impossible else UNBOUNDED)

    def _log_likelihood(self, z: Array) -> Array:
        return self._rough.log_likelihood(z, self.observed)

    def deviance(self, z: Array) -> Array:
        """Return −2 log of the observed relative likelihood."""
        return np.maximum(2 * (self.top - self._log_likelihood(z)), 0.0)

    @cached_property
    def _guesses(self) -> Array:
        guesses = self.experiment.guesses()
        values = self._log_likelihood(guesses)
        if not (values > -np.inf).any():
            raise ValueError(_IMPOSSIBLE)
        return guesses[np.argsort(-values)[: min(_STARTS, np.sum(values > -np.inf))]]

    def _search(self) -> tuple[Array, float]:
        """Climb from the best guesses, measuring the scales afresh until they settle."""
        starts, top = self._guesses, -np.inf
        for round_ in range(_ROUNDS):
            found = self._solver_at(starts[0]).maximum(self.observed, starts, TIGHT)
            winner = int(np.argmax(found.values))
            if round_ == 0:
                self._guess = starts[winner]
            starts, gain, top = (
                found.points[[winner]],
                found.values[winner] - top,
                found.values[winner],
            )
            if gain < 1e-6 or (self.experiment.concave and found.converged[winner]):
                break
        else:
            if not gain < _ENDLESS:
                raise ValueError(UNBOUNDED)
        if not self.experiment.concave and self._is_spurious(starts[0], top):
            raise ValueError(UNBOUNDED)
        return starts[0], top

    def _highest_peak(self, best: Array, top: float) -> Array:
        """Move on to any higher peak nearby, and note how far the peaks lie apart."""
        for _ in range(0 if self.experiment.concave else _ROUNDS):
            solver = self._solver_at(best)
            points, values, _ = other_peaks(solver, best, top)
            if not values.size:
                break
            (other,), (height,), _ = solver.maximum(self.observed, points[[values.argmax()]], TIGHT)
            if self._is_spurious(other, height):
                break
            # A lone lower peak is mostly a saddle or a limiting family, which refits reach anyway.
            if height > top or np.ptp(values) > DISTINCT:
                longest = np.linalg.norm((points - best) / solver.box.scales, axis=1).argmax()
                self.hops = np.outer([-1, -0.5, 0.5, 1], points[longest] - best)
            if height <= top:
                break
            self._guess, best, top = other, other, height
        return best

    def _is_spurious(self, z: Array, top: float) -> bool:
        """Whether only the spacing of floats has ended a climb, on a spike or on a slope."""

        def beside(steps: Array) -> Array:
            sides = (self._rough.box.clip(z + sign * np.diag(steps)) for sign in (1, -1))
            return np.asarray(np.maximum(*map(self._log_likelihood, sides)))

        spike = top - beside(64 * np.spacing(np.abs(z))) > 0.3
        # A plateau also ends where the floats do, but there the way back costs nothing.
        far = self.experiment.chart.curved & (np.abs(z) > EDGE / 2)
        slope = top - self._log_likelihood(np.where(far, z / 2, z)[None])[0] > 1
        return bool(spike.any() or slope or (beside(1e-3 * z) > top + 1).any())

    def _solver_at(self, z: Array) -> Solver:
        """Return a solver whose scales are the steps that lower the log likelihood by about ½."""
        box, size = self._rough.box, z.size
        if (known := self.experiment.slopes(z[None], self.observed)) is not None:
            bend = np.diagonal(known.curvature[0])
            if ((bend > 0) & (bend < np.inf)).all():
                return Solver(self.experiment, Box(box.low, box.high, bend**-0.5))
        here = self._log_likelihood(z[None])
        low, high = np.full(size, -300.0), np.where(self.experiment.chart.curved, 2.0, 300.0)
        for _ in range(10):
            middle = (low + high) / 2
            steps = np.diag(2.0**middle)
            sides = self._log_likelihood(box.clip(np.vstack([z + steps, z - steps])))
            changes = np.abs(here - sides).reshape(2, size)
            # A wall on one side, as at the end of a support, says nothing about the scale.
            change = np.where(np.isfinite(changes), changes, changes.min(axis=0)).max(axis=0)
            near = (change < 0.7) & (2.0**middle < box.high - box.low)
            low, high = np.where(near, middle, low), np.where(near, high, middle)
        scales = np.where(low > 290, np.maximum(np.abs(z), 1), 2.0**low)
        return Solver(self.experiment, Box(box.low, box.high, scales))

    @cached_property
    def _inward(self) -> Array:
        """A plausible point on the way from a guess to the estimate, short of any plateau."""
        start = self._guesses[0] if self._by_formula else self._guess
        if self.deviance(start[None])[0] < 1e-3:
            return start
        with np.errstate(all="ignore"):
            early = self._solver_at(start).climb(self.observed, start[None], None, 0.15).points[0]
        way = self.best + np.append(0.7 ** np.arange(20), 0)[:, None] * (early - self.best)
        if self.deviance(early[None])[0] <= 1:
            return np.asarray(early)
        return np.asarray(way[np.argmax(self.deviance(way) <= 1)])

    @cached_property
    def solver(self) -> Solver:
        with np.errstate(all="ignore"):
            return self._solver_at(self._inward)

    def _spread_at(self, z: Array) -> Array:
        """Return a square root of the inverse observed information, finite where that is flat."""
        scales = self.solver.box.scales
        information = self.solver.slopes(z[None], self.observed).curvature[0]
        information = information * np.outer(scales, scales)
        if not np.isfinite(information).all():
            return np.diag(scales)
        # At a kink or on a bound the curvature says little, but the scale has been measured.
        odd = ~((np.diag(information) > 0.02) & (np.diag(information) < 30))
        information = np.where(odd | odd[:, None], np.eye(z.size), information)
        strengths, axes = np.linalg.eigh(information)
        return np.asarray(scales[:, None] * axes / np.sqrt(np.maximum(np.abs(strengths), 1e-10)))

    @cached_property
    def _runaway(self) -> Array:
        """How much further a tight fit goes than a loose one, in units of the spread."""
        if self._by_formula:
            gone = (np.abs(self.best) >= EDGE / 2) & self.experiment.chart.curved
            return (self.best - self._inward) * gone if gone.any() else np.zeros(gone.size)
        (loose,), (height,), _ = self.solver.maximum(self.observed, self._inward[None], LOOSE)
        further = self.best - loose
        near = np.abs(np.linalg.solve(self._spread_at(self._inward), further)).max() < 0.5
        # Among peaks or along a wall, the two fits can part without either leading the way.
        astray = self.hops.size or height > self.top + 10 * LOOSE
        # A loose fit also stops short of a maximum on a wall, but there is no way on from there.
        if near or astray or self.deviance((self.best + further)[None])[0] > _NEGLIGIBLE:
            return np.zeros(further.size)
        return np.asarray(further)

    @cached_property
    def regular(self) -> bool:
        """Whether the likelihood has a maximiser, rather than only a supremum."""
        return not self._runaway.any()

    @property
    def anchor(self) -> Array:
        return self.best if self.regular else self._inward

    @cached_property
    def spread(self) -> Array:
        """A square root of the covariance at the anchor."""
        return self._spread_at(self.anchor)

    def gradient(self, quantity: Quantity, z: Array) -> Array:
        """Return the gradient of the quantity's level, at one point or at rows of them."""
        if quantity.weights is not None:
            return quantity.weights
        points, box = np.atleast_2d(z), self.solver.box
        with np.errstate(all="ignore"):
            slopes = differences(
                lambda x, _: quantity.level(x), points, np.arange(len(points)), box, mixed=False
            )
        return np.where(np.isfinite(slopes.gradient), slopes.gradient, 0.0).reshape(z.shape)

    def estimate(self, quantity: Quantity) -> float:
        """Return the quantity's maximum likelihood value, or its limit; NaN if any value fits."""
        with np.errstate(all="ignore"):
            level = quantity.level(self.best[None])
            if not self.regular and self._is_indifferent(quantity):
                return np.nan
            if not self.regular and quantity.weights is not None:
                further = self._runaway @ quantity.weights
                if abs(further) > 0.05 * np.linalg.norm(quantity.weights @ self.spread):
                    level = np.array([further * np.inf])
            return float(quantity.link.to_value(level)[0])

    def _is_indifferent(self, quantity: Quantity) -> bool:
        """Whether the supremum is reached with the quantity held well to either side."""
        step = np.linalg.norm(self.gradient(quantity, self.anchor) @ self.spread)
        levels = quantity.level(self.anchor[None]) + np.array([-4, 4]) * step
        low, high = quantity.limits
        if not (step > 0 and low < levels[0] and levels[1] < high):
            return False
        found = self.maximum_given(quantity, levels, np.tile(self.anchor, (1, 2, 1)))
        return bool((self.top - found.values < 1e-5).all())

    def maximum_given(self, quantity: Quantity, levels: Array, starts: Array) -> Maxima:
        """Fit the observed data at each level, from starts of shape (tries, levels, dimension)."""
        solver, (tries, count, dimension) = self.solver, starts.shape
        best = starts[0]
        if tries > 1 and not (quantity.flat and self.experiment.concave and self.regular):
            # A short, rough search is enough to tell which start to follow up.
            every, never = np.tile(levels, tries), np.full(tries * count, np.inf)
            rough = solver.maximum_given(
                quantity, every, self.observed, starts.reshape(-1, dimension), 1e-3, never
            )
            winners = rough.values.reshape(tries, count).argmax(axis=0) * count + np.arange(count)
            best = rough.points[winners]
        found = solver.maximum_given(quantity, levels, self.observed, best, 1e-7)
        if not quantity.flat:
            # On a curved surface the simplex is slow, so it is kept for levels that can matter.
            found.converged[self.top - found.values > _NEGLIGIBLE] = True
        return self.solver.rescue(found, self.observed, quantity.surface(levels), LOOSE)
