"""The exact transform of a discrete law."""

from collections.abc import Hashable, Mapping

import numpy as np

from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.contour import FiniteContour, LineContour
from possibly.measure.piecewise import Piecewise, Steps
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import Array, real_array
from possibly.transforms.laws import Law, log_noise
from possibly.transforms.level_mass import LevelMass
from possibly.transforms.orders import Order, describe, user_order
from possibly.transforms.survey import survey
from possibly.transforms.tails import Tails

_MAX_LISTED = 2**18
_TIE = 1e-12


def listed_heights(masses: Array, scores: Array, *, noise: float = 0.0) -> Array:
    """Return, for each outcome, the total mass of those that score no higher; near ties count."""
    ranking = np.argsort(scores)
    totals = np.cumsum(masses[ranking].astype(np.longdouble))
    reach = np.searchsorted(scores[ranking], _with_ties(scores, noise), side="right")
    heights = (totals[reach - 1] / totals[-1]).astype(float)
    return np.where(masses > 0, _tidy(heights), 0.0)


def _with_ties(scores: Array, noise: float) -> Array:
    return scores + (noise or _TIE * np.where(np.isfinite(scores), np.abs(scores), 0.0))


def _tidy(heights: Array) -> Array:
    """Drop the rounding error from sums such as 0.1 + 0.2, so that they meet a level of 0.3."""
    rounded = np.round(heights, 12)
    return np.where(np.abs(rounded - heights) <= 4e-15 * heights, rounded, heights)


def _accuracy(name: str, order: Order, error: float = 0.0) -> Accuracy:
    route = f"transform of {name} by {describe(order)}"
    return Accuracy(Guarantee.DISTRIBUTION, Method.EXACT, route, error=error)


def from_probabilities(probabilities: Mapping[Hashable, float], order: Order) -> FiniteContour:
    """Transform a law on labels. An order is a function of one label; named ones go by position."""
    masses = real_array(list(probabilities.values()), "the probabilities")
    if (masses < 0).any() or abs(masses.sum() - 1) > 1e-9:
        raise ValueError(
            f"The probabilities must be 0 or more and sum to 1, but they sum to {masses.sum():g}. "
            "Divide counts by their total."
        )
    if callable(order):
        scores = real_array([order(label) for label in probabilities], "order", infinite=True)
    else:
        scores = _named_scores(masses, order)
    heights = dict(zip(probabilities, listed_heights(masses, scores).tolist(), strict=True))
    return FiniteContour(heights, _accuracy("the given probabilities", order))


def _named_scores(masses: Array, order: str | None) -> Array:
    position = np.arange(masses.size, dtype=float)
    if order == "symmetric":
        return np.minimum(np.cumsum(masses), np.cumsum(masses[::-1])[::-1])
    return masses if order is None else position if order == "cumulative" else -position


def from_discrete(law: Law, order: Order) -> LineContour:
    """List the outcomes if they are few enough, and otherwise work from the cdf."""
    if law.atoms is not None:
        return _listed(law, order, law.atoms.astype(float))
    if law.high - law.low < 2**12:
        return _listed(law, order, np.arange(law.low, law.high + 1))
    tails = Tails(law)
    # Twice the reach of the tails, in case SciPy's cdf gives out before the masses do.
    first = max(law.low, 2 * tails.lower.rungs[-1] - tails.median - 1)
    last = min(law.high, 2 * tails.upper.rungs[-1] - tails.median + 1)
    if last - first < _MAX_LISTED:
        return _listed(law, order, np.arange(first, last + 1))
    return _Wide(tails, order)


def _tie_width(law: Law, center: float, spread: float) -> float:
    """Return how far apart the log masses of outcomes that truly tie may be computed."""
    if spread < 100:
        return 1e-10
    return float(np.clip(log_noise(law, center, 1.0), 1e-14, 1e-3))


def _listed(law: Law, order: Order, outcomes: Array) -> "_Listed":
    logs = law.log_density(outcomes)
    masses = np.exp(logs)
    if not abs(masses.sum() - 1) < 1e-6:
        raise ValueError(f"The masses of {law.name} sum to {masses.sum():g}, not 1. Check its pmf.")
    # The support goes on past the outcomes unless their masses stop dead rather than fade.
    window, bounds = outcomes[[0, -1]], np.array([law.low, law.high])
    outcomes, logs, masses = (values[masses > 0] for values in (outcomes, logs, masses))
    if order is None:
        noise = _tie_width(law, outcomes[masses.argmax()], 0.4 / masses.max())
        heights = listed_heights(masses, logs, noise=1e-10 if law.atoms is not None else noise)
    elif callable(order):
        heights = listed_heights(masses, user_order(order, outcomes[masses > 1e-13])(outcomes))
    else:
        heights = listed_heights(masses, _named_scores(masses, order))
    stops = (outcomes[[0, -1]] != window) & (masses[[0, -1]] > 1e-200) | (law.atoms is not None)
    low, high = np.where(stops, outcomes[[0, -1]], bounds)
    return _Listed(outcomes, heights, (low, high), _accuracy(law.name, order))


class _Listed(Steps):
    """The outcomes whose mass a float can hold; out to `bounds`, the last height goes on."""

    def __init__(
        self, outcomes: Array, heights: Array, bounds: tuple[float, float], accuracy: Accuracy
    ) -> None:
        edges = np.concatenate([bounds[:1], outcomes, bounds[1:]])
        heights = np.pad(heights, 1, mode="edge")
        integer = bool((outcomes % 1 == 0).all())
        joined = np.pad((np.diff(outcomes) == 1) & integer, 1, constant_values=True)
        between = np.pad(np.minimum(heights[:-1], heights[1:]) * joined, 1)
        kept = np.isfinite(edges) & np.append(True, np.diff(edges) > 0)
        stretches = between[np.append(np.flatnonzero(kept), np.flatnonzero(kept)[-1] + 1)]
        stretches[-1] *= np.isinf(bounds[1])
        super().__init__(edges[kept], stretches, accuracy, at=heights[kept], integer=integer)


class _Wide(Piecewise):
    """A law on too many integers to list."""

    integer = True

    def __init__(self, tails: Tails, order: Order) -> None:
        self._law, edges = tails.law, survey(tails)
        self._mass = LevelMass(tails, order, edges)
        spread = tails.upper.rungs[1] - tails.median
        self._noise = _tie_width(self._law, tails.median, spread) if order is None else 0.0
        # Noise of size e in a log mass blurs the ranking within sqrt(2e) deviations of the mode.
        self.accuracy = _accuracy(self._law.name, order, max(1e-9, np.sqrt(2 * self._noise)))
        self._knots = np.union1d(self._mass.order.knots, edges)

    def values(self, x: Array) -> Array:
        possible = self.support().contains(x)
        heights = np.zeros(x.shape)
        if possible.any():
            outcomes, index = np.unique(x[possible], return_inverse=True)
            scores = _with_ties(self._mass.order(outcomes), self._noise)
            heights[possible] = _tidy(self._mass(scores))[index]
        return heights

    def knots(self) -> Array:
        return np.union1d(self._knots, self._knots[[0, -1]] + [-1, 1])

    def support(self) -> RealSet:
        return RealSet.closed([(self._law.low, self._law.high)], integer=True)
