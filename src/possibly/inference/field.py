"""How the joint likelihood ratio is calibrated across the parameter space."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from possibly.inference.enumeration import Enumeration
from possibly.inference.laws import ChiSquare, Highest, NullLaw, Ranked
from possibly.inference.simulation import Simulator
from possibly.inference.spokes import directions, rays
from possibly.numerics.arrays import Array, Indices

MAX_SIMULATED_POINTS = 1000
_SPACING, _EXTENT, _HALVINGS = 2.0, 7, 2


class Field(ABC):
    """The law of the root of the deviance at every point z."""

    @abstractmethod
    def heights(self, z: Array, roots: Array) -> Array:
        """Return the contour at points with these observed roots."""

    @abstractmethod
    def reach(self, alpha: float) -> float:
        """Return a root that no point of the cut at alpha exceeds."""

    def margin(self, z: Array, roots: Array, heights: Array, alpha: float) -> Array:
        """Return a smooth measure of how far inside the cut at alpha each point is."""
        return np.asarray(np.log(np.maximum(heights, 1e-300) / alpha))

    def failures(self) -> int:
        """Return how many simulated fits failed at the estimate."""
        return 0


class Pivotal(Field):
    """The same law everywhere."""

    def __init__(self, law: NullLaw) -> None:
        self.law = law
        self._radii: dict[float, float] = {}

    def heights(self, z: Array, roots: Array) -> Array:
        return self.law.height(roots)

    def reach(self, alpha: float) -> float:
        if alpha not in self._radii:
            self._radii[alpha] = self.law.radius(alpha)
        return self._radii[alpha]

    def margin(self, z: Array, roots: Array, heights: Array, alpha: float) -> Array:
        return min(self.reach(alpha), 1e3) - roots

    def failures(self) -> int:
        return self.law.failures if isinstance(self.law, Ranked) else 0


class Summed(Field):
    """A sum over the sample space at each point."""

    def __init__(self, enumeration: Enumeration) -> None:
        self._enumeration = enumeration

    def heights(self, z: Array, roots: Array) -> Array:
        return np.clip(self._enumeration.sums(z).joint, self._enumeration.floor, 1.0)

    def reach(self, alpha: float) -> float:
        if alpha <= self._enumeration.floor:
            return np.inf
        # No outcome is more probable than its relative likelihood.
        return float(np.sqrt(2 * np.log(len(self._enumeration.data) / alpha)))


class _Simulated(Field):
    """Laws that are simulated when first needed, and kept."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator, self._fit = simulator, simulator.fit
        self._drift = self._fit.experiment.drift(None)
        self._laws: dict[bytes, Ranked] = {}

    def _law(self, z: Array) -> Ranked:
        key = (z + 0.0).tobytes()
        if key not in self._laws:
            self._laws[key] = Ranked(self._simulator.deviances(z, self._simulator.settings.draws))
        return self._laws[key]

    def reach(self, alpha: float) -> float:
        return 1.5 * self._law(self._fit.anchor).radius(alpha) + 1

    def failures(self) -> int:
        return self._law(self._fit.anchor).failures


class Pointwise(_Simulated):
    """A simulation at each point that is asked about."""

    def heights(self, z: Array, roots: Array) -> Array:
        if len(z) > MAX_SIMULATED_POINTS:
            raise ValueError(
                f"This joint contour takes a simulation at each point, and {len(z):,} points are "
                f"past the limit of {MAX_SIMULATED_POINTS:,}. Use profile() or marginal()."
            )
        heights = [
            self._law(point).height(root)[0] for point, root in zip(z, roots[:, None], strict=True)
        ]
        if len(self._laws) > MAX_SIMULATED_POINTS:
            self._laws.clear()
        return np.array(heights)

    @cached_property
    def envelope(self) -> Pivotal:
        """The highest of the laws at the estimate and at points on the rim of the 95% region."""
        fit, rim = self._fit, np.array([ChiSquare(self._fit.best.size).radius(0.05)])
        steps = directions(fit, fit.anchor, self._drift)[:3]
        points = [fit.anchor, *rays(fit, fit.anchor, np.vstack([steps, -steps]), rim)]
        return Pivotal(Highest(tuple(map(self._law, points))))


class Lattice(_Simulated):
    """Simulations at the corners of a simplex around each point, in the directions of drift.

    The lattice is halved wherever the corners disagree by more than a line between them can hide.
    """

    @cached_property
    def _steps(self) -> Array:
        return directions(self._fit, self._fit.anchor, self._drift)

    def _place(self, z: Array) -> Array:
        """Return lattice coordinates: standard errors near the estimate, and logarithms far off."""
        moves = np.linalg.solve(self._drift @ self._steps.T, self._drift @ (z - self._fit.anchor).T)
        return np.asarray(np.clip(4 * np.arcsinh(moves.T / 4) / _SPACING, -_EXTENT, _EXTENT))

    def _corner(self, place: Array) -> Ranked:
        moves = 4 * np.sinh(place * _SPACING / 4)
        return self._law(self._fit.solver.box.clip(self._fit.anchor + moves @ self._steps))

    def _simplices(self, places: Array, halvings: int) -> tuple[list[Ranked], Indices, Array]:
        """Return the laws, and each point's corners among them with their weights."""
        scaled = np.abs(places) * 2**halvings
        base, count = np.floor(scaled), len(places)
        ranked = -np.sort(base - scaled, axis=1)
        weights = -np.diff(np.column_stack([np.ones(count), ranked, np.zeros(count)]))
        raised = (scaled - base)[:, None, :] >= np.column_stack([np.full(count, 2), ranked])[
            :, :, None
        ]
        corners = (base[:, None] + raised * (weights > 0)[:, :, None]) * np.sign(places)[:, None]
        keys = corners @ [1, 1e4][: places.shape[1]]
        _, first, index = np.unique(keys.ravel(), return_index=True, return_inverse=True)
        distinct = corners.reshape(-1, places.shape[1])[first] / 2**halvings
        return [self._corner(place) for place in distinct], index.reshape(keys.shape), weights

    def heights(self, z: Array, roots: Array) -> Array:
        centre, draws = self._law(self._fit.anchor), self._simulator.settings.draws
        heights, places = centre.height(roots), self._place(z)
        open_ = np.flatnonzero(roots < 1.25 * centre.rough_radius(0.0))
        for halvings in range(_HALVINGS + 1):
            if not open_.size:
                break
            laws, corners, weights = self._simplices(places[open_], halvings)
            tails = np.empty(corners.shape)
            for number, law in enumerate(laws):
                rows, columns = np.nonzero(corners == number)
                tails[rows, columns] = law.height(roots[open_[rows]])
            mean = (tails * weights).sum(axis=1)
            unsettled = np.ptp(tails, axis=1) > 5 * np.sqrt((mean * (1 - mean) + 0.01) / draws)
            heights[open_] = np.where(unsettled, tails.max(axis=1), mean)
            open_ = open_[unsettled]
        if self._fit.experiment.discrete:
            # The observed outcome ties with itself here, which it need not at the corners.
            seen = float(np.sqrt(self._fit.deviance(self._fit.anchor[None])[0]))
            heights += centre.atom(seen) * np.exp((seen**2 - roots**2) / 2)
        return np.where(roots > 0, np.minimum(heights, 1.0), 1.0)

    def margin(self, z: Array, roots: Array, heights: Array, alpha: float) -> Array:
        centre = self._law(self._fit.anchor)
        radii = np.full(len(z), centre.rough_radius(alpha))
        near = roots < 1.25 * centre.rough_radius(0.0)
        if near.any():
            laws, corners, weights = self._simplices(self._place(z[near]), 0)
            at_corners = np.array([law.rough_radius(alpha) for law in laws])[corners]
            radii[near] = (at_corners * weights).sum(axis=1)
        return np.asarray(radii - roots)
