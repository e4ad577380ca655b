"""The fit to the observed data: its estimate, and the scale of its uncertainty."""

from functools import cached_property

import numpy as np

from possibly.inference.chart import EDGE, Quantity
from possibly.inference.experiment import Experiment
from possibly.inference.solver import LOOSE, TIGHT, Solver
from possibly.numerics.arrays import Array
from possibly.numerics.differences import Box
from possibly.numerics.newton import Maxima

_STARTS = 12
_ROUNDS = 5

UNBOUNDED = (
    "The likelihood is unbounded: it grows without limit as the model closes in on the data, so "
    "no likelihood ratio exists. Add data that differ, or fix or bound the parameter that lets "
    "it, such as a threshold or a scale."
)


class Fit:
    """The maximum of the observed likelihood.

    Attributes:
        best: Where the log likelihood takes its supremum `top`, or all but does.
        anchor: `best`, or a plausible point nearby if the maximum lies at infinity.
    """

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.observed = experiment, experiment.observed[None]
        chart = experiment.chart
        self._rough = Solver(experiment, Box(chart.low, chart.high, np.ones(len(chart.names))))
        with np.errstate(all="ignore"):
            known = experiment.maximum(self.observed)
            self.best = self._search() if known is None else known[0]
        self.top = float(self._log_likelihood(self.best[None])[0])
        if not np.isfinite(self.top):
            raise ValueError(UNBOUNDED)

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
            raise ValueError(
                "The data have likelihood 0 at every parameter value tried. Check that they lie in "
                "the model's support, and give your own model a start."
            )
        return guesses[np.argsort(-values)[: min(_STARTS, np.sum(values > -np.inf))]]

    def _search(self) -> Array:
        """Climb from the best guesses, measuring the scales afresh until they settle."""
        starts, top = self._guesses, -np.inf
        for _ in range(_ROUNDS):
            found = self._solver_at(starts[0]).maximum(self.observed, starts, TIGHT)
            winner = int(np.argmax(found.values))
            starts, gain, top = (
                found.points[[winner]],
                found.values[winner] - top,
                found.values[winner],
            )
            if gain < 1e-6 or (self.experiment.concave and found.converged[winner]):
                break
        else:
            raise ValueError(UNBOUNDED)
        # A spike that only the spacing of floats has cut off is no maximum.
        hair = np.diag(64 * np.spacing(np.abs(starts[0])))
        if not self.experiment.concave:
            beside = np.maximum(*(self._log_likelihood(starts + step) for step in (hair, -hair)))
            curved = [not link.plain for link in self.experiment.chart.links]
            if (top - beside > 0.3).any() or (np.abs(starts[0, curved]) > EDGE / 2).any():
                raise ValueError(UNBOUNDED)
        return np.asarray(starts[0])

    def _solver_at(self, z: Array) -> Solver:
        """Return a solver whose scales are the steps that lower the log likelihood by about ½."""
        box, size = self._rough.box, z.size
        if (known := self.experiment.slopes(z[None], self.observed)) is not None:
            bend = np.diagonal(known.curvature[0])
            if (bend > 0).all():
                return Solver(self.experiment, Box(box.low, box.high, bend**-0.5))
        here = self._log_likelihood(z[None])
        curved = np.array([not link.plain for link in self.experiment.chart.links])
        low, high = np.full(size, -300.0), np.where(curved, 2.0, 300.0)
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
        """The last point on the way from the estimate to its guess that is still plausible."""
        guess = self._guesses[0]
        shares = np.array([1, 0.98, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.3, 0.1, 0.03, 0.01, 1e-3, 0])
        way = self.best + shares[:, None] * (guess - self.best)
        return np.asarray(way[np.argmax(self.deviance(way) <= 1)])

    @cached_property
    def solver(self) -> Solver:
        with np.errstate(all="ignore"):
            return self._solver_at(self._inward)

    def spread_at(self, z: Array) -> Array:
        """Return a square root of the inverse observed information, kept finite where it is flat."""
        scales = self.solver.box.scales
        information = self.solver.slopes(z[None], self.observed).curvature[0]
        information = information * np.outer(scales, scales)
        if not np.isfinite(information).all():
            return np.diag(scales)
        # At a kink or on a bound the curvature says little, but the scale has been measured.
        odd = ~((np.diag(information) > 1e-12) & (np.diag(information) < 30))
        if z is self._inward:
            odd |= np.diag(information) < 0.02
        information = np.where(odd | odd[:, None], np.eye(z.size), information)
        strengths, axes = np.linalg.eigh(information)
        return np.asarray(scales[:, None] * axes / np.sqrt(np.maximum(np.abs(strengths), 1e-10)))

    @cached_property
    def _runaway(self) -> Array:
        """How much further a tight fit goes than a loose one, in units of the spread."""
        if self.experiment.maximum(self.observed) is not None:
            return np.where(np.abs(self.best) >= EDGE / 2, self.best - self._inward, 0.0) * [
                not link.plain for link in self.experiment.chart.links
            ]
        loose = self.solver.maximum(self.observed, self._inward[None], LOOSE).points[0]
        further = self.best - loose
        if np.abs(np.linalg.solve(self.spread_at(self._inward), further)).max() < 0.5:
            return np.zeros_like(further)
        return np.asarray(further)

    @property
    def regular(self) -> bool:
        """Whether the likelihood has a maximiser, rather than only a supremum."""
        return not self._runaway.any()

    @property
    def anchor(self) -> Array:
        return self.best if self.regular else self._inward

    @cached_property
    def spread(self) -> Array:
        """A square root of the covariance at the anchor."""
        return self.spread_at(self._inward if not self.regular else self.best.copy())

    def gradient(self, quantity: Quantity, z: Array) -> Array:
        with np.errstate(all="ignore"):
            slopes = quantity.surface(np.empty(0)).slopes(z[None], self.solver.box, mixed=False)
        return np.asarray(np.nan_to_num(slopes.gradient[0], posinf=0, neginf=0))

    def estimate(self, quantity: Quantity) -> float:
        """Return the quantity's maximum likelihood value, or its limit."""
        with np.errstate(all="ignore"):
            level = quantity.level(self.best[None])
            if not self.regular and quantity.weights is not None:
                further = self._runaway @ quantity.weights
                if abs(further) > 0.05 * np.linalg.norm(quantity.weights @ self.spread):
                    level = np.array([further * np.inf])
            return float(quantity.link.to_value(level)[0])

    def maximum_given(self, quantity: Quantity, levels: Array, starts: Array) -> Maxima:
        """Fit the observed data at each level, from starts of shape (tries, levels, dimension)."""
        tries, count, dimension = starts.shape
        found = self.solver.maximum_given(
            quantity, np.tile(levels, tries), self.observed, starts.reshape(-1, dimension), 1e-8
        )
        winners = found.values.reshape(tries, count).argmax(axis=0) * count + np.arange(count)
        return Maxima(*(column[winners] for column in found))
