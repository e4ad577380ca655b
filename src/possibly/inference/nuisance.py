"""The tail probability of a profile deviance, maximised over the plausible nuisance values.

π(φ) = sup over θ with g(θ) = φ of min(1, p_θ/(1 − ε), π(θ)/ε), where p_θ is the tail probability
under θ and π(θ) the joint contour. The union bound makes it valid.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from possibly.inference.enumeration import Enumeration
from possibly.inference.fitting import Fit
from possibly.inference.laws import ChiSquare, with_ties
from possibly.inference.path import Path
from possibly.inference.pilots import Pilot
from possibly.inference.refits import Target, profile_deviances
from possibly.inference.simulation import Simulator
from possibly.inference.spokes import directions, fan, rays, toward_creases
from possibly.numerics.arrays import Array, Mask

EPSILON = 0.02
_MOST_DIRECTIONS = 3
_LEAST_PILOT = 150
# In standard errors, how far an enumeration follows the nuisance from its estimate.
_WIDEST = 5.5
# A pilot whose roots are this near their score approximations can use those as a control.
_REGULAR = 0.35


class Sum(NamedTuple):
    """The outcomes that count at one level, and their tails at the nuisance points there."""

    space: Enumeration
    counted: Mask
    points: Array
    tails: Array
    log_totals: Array
    caps: Array

    def tail_with(self, other: "Sum") -> float:
        """Return the highest tail if the outcomes that count at another level count here too."""
        more = self.space.probability(self.points, self.log_totals, other.counted & ~self.counted)
        return float(np.minimum(self.tails + more, self.caps).max(initial=self.space.floor))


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
        # For counts, the tail jumps up and down between nodes by about its largest outcome.
        lump = self.simulator.grain(first) * math.exp(-observed / 2) / math.sqrt(2 * math.pi)
        others = [] if self.drift is None else self._explore(first, target, observed, self.drift)
        pilots = _worst([first, *others], observed, lumpy=lump > 0)
        return max(self._node(pilot, target, observed, lump) for pilot in pilots)

    def _node(self, pilot: Pilot, target: Target, observed: float, lump: float) -> Node:
        deviances, weights = self.simulator.extremes(pilot, self.draws, target, observed)
        failed, ties = np.isinf(deviances), 0
        if self.simulator.fit.experiment.discrete:
            kinds = np.unique(deviances[~failed].round(4), return_inverse=True)[1]
            ties = np.bincount(kinds, weights[~failed]).max(initial=1) - 1
        tail, tied = float(1 + weights.sum()) / (1 + self.draws), float(ties / self.draws)
        # Outcomes that nearly tie with the observed one fall on both sides of it. All should count.
        allowance = max(tied, min(lump, tail) / 2)
        return Node(min(1.0, tail + allowance), max(tied, lump), round(weights[failed].sum()))

    def _explore(self, first: Pilot, target: Target, observed: float, drift: Array) -> list[Pilot]:
        """Return pilots out to the rim, where the joint contour's cap meets the tail."""
        fit, z = self.simulator.fit, first.z
        tail = ChiSquare(1, max(1.0, _inflations([first])[0])).height(np.sqrt([observed]))[0]
        joint = ChiSquare(z.size, max(1.0, np.minimum(first.joint, 50).mean() / z.size))
        rim = joint.radius(EPSILON * max(tail, 1 / self.draws))
        hub = self.path.hub(target.level, z)
        steps = directions(fit, hub, drift, fit.gradient(target.quantity, hub))
        if rim**2 <= observed or not len(steps):
            return []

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
        if target.quantity.creased:
            tying = toward_creases(fit, hub, target.quantity)
            pilots += pilots_at(rays(fit, hub, tying, np.array([rim]), target))
        return pilots if hub is z else pilots + pilots_at(hub[None])


def _worst(pilots: list[Pilot], observed: float, *, lumpy: bool) -> list[Pilot]:
    """Return the pilot with the largest deviances and, if laws may cross, the largest tail."""
    size = min(pilot.deviances.size for pilot in pilots)
    deviances = np.array([pilot.deviances[:size] for pilot in pilots])
    chosen = [int(np.argmax(_inflations(pilots)))]
    if lumpy or any(pilot.gap > _REGULAR for pilot in pilots):
        highest = int(np.argmax((deviances >= with_ties(observed)).sum(axis=1)))
        # Rays that end on one crease, bound or plateau give the same law.
        if not np.isclose(deviances[highest], deviances[chosen[0]], atol=0.05).mean() > 0.97:
            chosen.append(highest)
    return [pilots[index] for index in chosen]


def _inflations(pilots: list[Pilot]) -> Array:
    """Return the mean deviances, steadied by the score's known mean of 1 if all follow it."""
    size = min(pilot.deviances.size for pilot in pilots)
    means = np.minimum([pilot.deviances[:size] for pilot in pilots], 50).mean(axis=1)
    if any(pilot.gap > _REGULAR for pilot in pilots):
        return np.asarray(means)
    return np.asarray(means / [pilot.scores[:size].mean() for pilot in pilots])


@dataclass(frozen=True)
class Enumerated:
    """Takes the supremum over a fine fan of nuisance values, with a sum at each."""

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
        counted = space.seen | (deviances >= with_ties(observed))
        swept = None if self.drift is None else fit.experiment.sweep(*target)
        points = self._fan(z, target, observed) if swept is None else _near(fit, swept, z, observed)
        joint, tails, log_totals = space.sums(points, counted)
        caps = np.ones(1) if self.drift is None else (1 - EPSILON) / EPSILON * joint
        if swept is not None:
            # The supremum often lies where the cap sets in, between two points of the row.
            row = np.pad(caps[1:], 1)
            caps[1:] = np.max([row[:-2], row[1:-1], row[2:]], axis=0)
        highest = np.minimum(tails, caps).max()
        # A point whose cap is under the highest tail cannot raise it, whatever else counts.
        kept = (each[caps >= highest] for each in (points, tails, log_totals, caps))
        failures = int(np.isinf(deviances).sum())
        return Node(float(max(highest, space.floor)), 0.0, failures, Sum(space, counted, *kept))

    def _fan(self, z: Array, target: Target, observed: float) -> Array:
        """Return the constrained estimate, and then points along rays around it."""
        if self.drift is None:
            return z[None]
        fit, hub = self.enumeration.fit, self.path.hub(target.level, z)
        steps = directions(fit, hub, self.drift, fit.gradient(target.quantity, hub))
        if not len(steps):
            return z[None]
        radii = np.linspace(0, _WIDEST, 41 if len(steps) == 1 else 12)[1:]
        around = rays(fit, hub, fan(steps, 12), np.sqrt(observed + radii**2), target)
        return np.vstack([z, hub, around])


def _near(fit: Fit, row: Array, z: Array, observed: float) -> Array:
    """Return the constrained estimate, and then up to a hundred plausible points of a row."""
    row = row[fit.deviance(row) <= observed + _WIDEST**2]
    return np.vstack([z, row[:: 1 + len(row) // 100], row[-1:]])
