"""The tail probability of a profile deviance, maximised over the plausible nuisance values.

π(φ) = sup over θ with g(θ) = φ of min(1, p_θ/(1 − ε), π(θ)/ε), where p_θ is the tail probability
under θ and π(θ) the joint contour. The union bound makes it valid.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from possibly.inference.enumeration import Enumeration
from possibly.inference.laws import ChiSquare, with_ties
from possibly.inference.path import Path
from possibly.inference.refits import Target, profile_deviances
from possibly.inference.simulation import Pilot, Simulator
from possibly.inference.spokes import directions, fan, rays
from possibly.numerics.arrays import Array, Mask

EPSILON = 0.02
_MOST_DIRECTIONS = 3
_LEAST_PILOT = 150
# In standard errors, how far an enumeration follows the nuisance from its estimate.
_WIDEST = 5.5
# A pilot whose roots are this near their score approximations can use those as a control.
_REGULAR = 0.35


class Sum(NamedTuple):
    """The outcomes that count at one level, and the nuisance points to weigh them at."""

    space: Enumeration
    points: Array
    caps: Array
    counted: Mask

    def tail(self, outcomes: Mask) -> float:
        tails = np.minimum(self.space.probability(self.points, outcomes), self.caps)
        return float(tails.max(initial=self.space.floor))


class Node(NamedTuple):
    """The tail probability at one level, its largest single outcome, and the fits that failed."""

    tail: float
    atom: float = 0.0
    failures: int = 0
    summed: Sum | None = None


@dataclass(frozen=True)
class Simulated:
    """Finds the worst nuisance value by small pilots, and then simulates there in full.

    With no `drift` to search along, it simulates at the constrained estimate.
    """

    simulator: Simulator
    path: Path
    drift: Array | None
    draws: int

    def __call__(self, level: float) -> Node:
        z, observed = self.path.at(level)
        if not np.isfinite(observed):
            return Node(0.0)
        target = Target(self.path.quantity, level)
        first = self.simulator.pilot(z, max(_LEAST_PILOT, self.draws // 20), target)
        pilots = [first] if self.drift is None else self._worst(first, target, observed, self.drift)
        return max(self._node(pilot, target, observed) for pilot in pilots)

    def _node(self, pilot: Pilot, target: Target, observed: float) -> Node:
        deviances, weights = self.simulator.extremes(pilot, self.draws, target, observed)
        failed, ties = np.isinf(deviances), 0
        if self.simulator.fit.experiment.discrete:
            ties = np.unique(deviances[~failed].round(3), return_counts=True)[1].max(initial=0)
        # For counts, the tail jumps up and down between nodes by about its largest outcome.
        tail = min(1.0, (1 + weights.sum() + ties) / (1 + self.draws))
        return Node(float(tail), float(ties / self.draws), round(weights[failed].sum()))

    def _worst(self, first: Pilot, target: Target, observed: float, drift: Array) -> list[Pilot]:
        fit, z = self.simulator.fit, first.z
        tail = ChiSquare(1, max(1.0, _inflations([first])[0])).height(np.sqrt([observed]))[0]
        joint = ChiSquare(z.size, max(1.0, np.minimum(first.joint, 50).mean() / z.size))
        rim = joint.radius(EPSILON * max(tail, 1 / self.draws))
        hub = self.path.hub(target.level, z)
        steps = directions(fit, hub, drift, fit.gradient(target.quantity, hub))
        if rim**2 <= observed or not len(steps):
            return [first]

        # The nearer the ratio is to its score, the less its law can change with the nuisance.
        size = max(_LEAST_PILOT, int(first.joint.size * min(first.gap / _REGULAR, 1.0) ** 2))

        def pilots_at(points: Array) -> list[Pilot]:
            return [self.simulator.pilot(point, size, target) for point in points]

        halfway = np.sqrt(observed + (rim**2 - observed) / 4)
        spokes = fan(steps[:_MOST_DIRECTIONS], 6)
        roots = np.array([rim] if len(steps) > 1 else [halfway, rim])
        pilots = pilots_at(rays(fit, hub, spokes, roots, target))
        if len(steps) > 1:
            # Each spoke pulls by how much it inflates the deviance; their sum is the steepest way.
            pulls = _inflations(pilots)
            pulls -= pulls.mean()
            steepest = pulls @ spokes / max(float(np.linalg.norm(pulls)), 1e-12)
            pilots += pilots_at(rays(fit, hub, steepest[None], np.array([halfway, rim]), target))
        pilots = [first, *pilots, *([] if hub is z else pilots_at(hub[None]))]

        chosen = {int(np.argmax(_inflations(pilots)))}
        if any(pilot.gap > _REGULAR for pilot in pilots):
            counts = [np.sum(pilot.deviances[:size] >= with_ties(observed)) for pilot in pilots]
            chosen.add(int(np.argmax(counts)))
        return [pilots[index] for index in sorted(chosen)]


def _inflations(pilots: list[Pilot]) -> Array:
    """Return the mean deviances, steadied by the score's known mean of 1 if all follow it."""
    size = min(pilot.deviances.size for pilot in pilots)
    means = np.minimum([pilot.deviances[:size] for pilot in pilots], 50).mean(axis=1)
    if any(pilot.gap > _REGULAR for pilot in pilots):
        return np.asarray(means)
    return np.asarray(means / [pilot.scores[:size].mean() for pilot in pilots])


@dataclass(frozen=True)
class Enumerated:
    """Takes the supremum over a fine fan of nuisance values, with a sum over the outcomes at each."""

    enumeration: Enumeration
    path: Path
    drift: Array | None

    def __call__(self, level: float) -> Node:
        z, observed = self.path.at(level)
        if not np.isfinite(observed):
            return Node(0.0)
        space, target = self.enumeration, Target(self.path.quantity, level)
        fit = space.fit
        deviances = profile_deviances(fit, target, z, space.data, space.fits, observed)
        counted = deviances >= with_ties(observed)
        points, caps = self._plausible(z, target, observed)
        tails = np.minimum(space.probability(points, counted), caps)
        # A point whose cap is under the highest tail cannot raise it, whatever else counts.
        kept = caps >= tails.max()
        summed = Sum(space, points[kept], caps[kept], counted)
        tail = float(tails.max(initial=space.floor))
        return Node(tail, failures=int(np.isinf(deviances).sum()), summed=summed)

    def _plausible(self, z: Array, target: Target, observed: float) -> tuple[Array, Array]:
        """Return the nuisance points, and the joint contour's cap on the tail at each."""
        space, fit = self.enumeration, self.enumeration.fit
        if self.drift is None:
            return z[None], np.ones(1)
        odds = (1 - EPSILON) / EPSILON
        if (row := fit.experiment.sweep(*target)) is not None:
            row = row[fit.deviance(row) <= observed + _WIDEST**2]
            points = np.vstack([z, row[:: 1 + len(row) // 100], row[-1:]])
            joint = space.joint(points)
            caps = odds * joint
            # The supremum often lies where the cap sets in, between two points of the row.
            caps[2:] = np.maximum(caps[2:], caps[1:-1])
            caps[1:-1] = np.maximum(caps[1:-1], odds * joint[2:])
            return points, caps
        hub, points = self.path.hub(target.level, z), z[None]
        steps = directions(fit, hub, self.drift, fit.gradient(target.quantity, hub))
        if len(steps):
            radii = np.linspace(0, _WIDEST, 41 if len(steps) == 1 else 12)[1:]
            around = rays(fit, hub, fan(steps, 12), np.sqrt(observed + radii**2), target)
            points = np.vstack([z, hub, around])
        return points, odds * space.joint(points)
