"""The tail probability of a profile deviance, maximised over the plausible nuisance values.

π(φ) = sup over θ with g(θ) = φ of min(1, p_θ/(1 − ε), π(θ)/ε), where p_θ is the tail probability
under θ and π(θ) the joint contour. The union bound makes it valid.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from possibly.inference.enumeration import Enumeration
from possibly.inference.fitting import Fit
from possibly.inference.laws import ChiSquare, with_ties
from possibly.inference.path import Path
from possibly.inference.simulation import Pilot, Simulator, Target, profile_deviances
from possibly.numerics.arrays import Array, Mask

EPSILON = 0.02
_LENGTHS = 2.0 ** np.arange(-6, 6.1, 0.5)
_MOST_DIRECTIONS = 3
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

    def tails(self, outcomes: Mask) -> Array:
        return np.minimum(self.space.probability(self.points, outcomes), self.caps)

    def tail(self, outcomes: Mask) -> float:
        return float(self.tails(outcomes).max())


class Node(NamedTuple):
    """The tail probability at one level, its largest single outcome, and the fits that failed."""

    tail: float
    atom: float = 0.0
    failures: int = 0
    summed: Sum | None = None


def directions(fit: Fit, z: Array, drift: Array, normal: Array | None = None) -> Array:
    """Return steps of one standard error along which the law can change, at right angles.

    Of many, the first leads to where the data say least, and the second away from the origin:
    that is where a likelihood ratio strays furthest from its large-sample law.
    """
    forms = drift @ fit.spread
    forms = forms / np.linalg.norm(forms, axis=1, keepdims=True)
    if normal is not None and (size := np.linalg.norm(across := normal @ fit.spread)) > 0:
        forms = forms - np.outer(forms @ across, across) / size**2
    _, strengths, axes = np.linalg.svd(forms, full_matrices=False)
    steps = axes[strengths > 1e-8] @ fit.spread.T
    if len(steps) > 2:
        points = fit.solver.box.clip(np.vstack([z + steps / 2, z - steps / 2]))
        with np.errstate(all="ignore"):
            volumes = np.linalg.slogdet(fit.solver.slopes(points, fit.observed).curvature)[1]
            thinning = np.nan_to_num(np.subtract(*volumes.reshape(2, -1)), posinf=0, neginf=0)
        outward = np.linalg.solve(fit.spread, steps.T).T @ np.linalg.solve(fit.spread, z)
        turn, _ = np.linalg.qr(np.column_stack([thinning, outward, np.eye(len(steps))]))
        steps = turn.T @ steps
    return np.asarray(steps)


def rays(fit: Fit, z: Array, steps: Array, roots: Array, target: Target | None = None) -> Array:
    """Return the points along each step, kept on the target, where the joint root reaches each."""

    def place(lengths: Array) -> Array:
        points = fit.solver.box.clip((z + lengths[:, :, None] * steps[:, None]).reshape(-1, z.size))
        if target is None:
            return points
        with np.errstate(all="ignore"):
            surface = target.quantity.surface(np.full(len(points), target.level))
            return surface.project(points, np.arange(len(points)), fit.solver.box)

    grid = np.append(0, _LENGTHS)
    seen = np.sqrt(fit.deviance(place(np.tile(grid, (len(steps), 1))))).reshape(len(steps), -1)
    seen = np.maximum.accumulate(np.minimum(seen, 1e9), axis=1)
    # On a plateau the model has reached a limit, and going further only costs digits.
    levelled = (np.diff(seen, axis=1, prepend=0) < 0.01) & (grid >= 8)
    seen[:, 1:][np.logical_or.accumulate(levelled, axis=1)[:, :-1]] = 1e9
    seen += 1e-6 * grid
    points = place(np.array([np.interp(roots, row, grid) for row in seen]))
    return np.where(np.isfinite(fit.deviance(points))[:, None], points, z)


def _fan(steps: Array, spokes: int) -> Array:
    """Return unit combinations of the steps: all round a plane, or else both ways along each."""
    if len(steps) == 2:
        angles = 2 * np.pi * np.arange(spokes) / spokes
        return np.asarray(np.column_stack([np.cos(angles), np.sin(angles)]) @ steps)
    return np.vstack([steps, -steps])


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
        points = z[None] if self.drift is None else self._worst(z, target, observed, self.drift)
        return max(self._node(point, target, observed) for point in points)

    def _node(self, z: Array, target: Target, observed: float) -> Node:
        deviances = self.simulator.deviances(z, self.draws, target, observed)
        counted = deviances[deviances >= with_ties(observed)]
        ties = 0
        if self.simulator.fit.experiment.discrete:
            ties = np.unique(counted[counted < np.inf].round(3), return_counts=True)[1].max(
                initial=0
            )
        # For counts, the worst tail jumps up and down between nodes by about its largest outcome.
        allowance = 0 if self.drift is None else int(ties)
        tail = min(1.0, (1 + counted.size + allowance) / (1 + self.draws))
        return Node(tail, float(ties / self.draws), int(np.isinf(counted).sum()))

    def _worst(self, z: Array, target: Target, observed: float, drift: Array) -> Array:
        fit = self.simulator.fit
        size = max(150, self.draws // 20)
        pilots = [self.simulator.pilot(z, size, target)]
        tail = ChiSquare(1, max(1.0, _inflation(pilots[0]))).height(np.sqrt([observed]))[0]
        joint = ChiSquare(z.size, max(1.0, np.minimum(pilots[0].joint, 50).mean() / z.size))
        rim = joint.radius(EPSILON * max(tail, 1 / self.draws))
        hub = self.path.hub(target.level, z)
        steps = directions(fit, hub, drift, fit.gradient(target.quantity, hub))
        if rim**2 <= observed or not len(steps):
            return z[None]

        halfway = np.sqrt(observed + (rim**2 - observed) / 4)
        roots = np.array([rim] if len(steps) > 1 else [halfway, rim])
        steps = steps[:_MOST_DIRECTIONS]
        points = np.vstack([z, rays(fit, hub, _fan(steps, 6), roots, target)])
        pilots += [self.simulator.pilot(point, size, target) for point in points[1:]]
        if len(steps) > 1:
            # Each spoke pulls by how much it inflates the deviance; their sum is the steepest way.
            pulls = np.array([_inflation(pilot) for pilot in pilots[1:]])
            pulls -= pulls.mean()
            steepest = pulls @ _fan(steps, 6) / max(float(np.linalg.norm(pulls)), 1e-12)
            more = rays(fit, hub, steepest[None], np.array([halfway, rim]), target)
            points = np.vstack([points, more])
            pilots += [self.simulator.pilot(point, size, target) for point in more]
        if hub is not z:
            points = np.vstack([points, hub])
            pilots.append(self.simulator.pilot(hub, size, target))

        chosen = {int(np.argmax([_inflation(pilot) for pilot in pilots]))}
        if any(pilot.gap > _REGULAR for pilot in pilots):
            chosen.add(int(np.argmax([np.sum(p.deviances >= with_ties(observed)) for p in pilots])))
        return points[sorted(chosen)]


def _inflation(pilot: Pilot) -> float:
    """Return the mean deviance, with the score's known mean of 1 to steady it where it can."""
    if pilot.gap > _REGULAR:
        return float(np.minimum(pilot.deviances, 50).mean())
    return float(pilot.deviances.mean() / pilot.scores.mean())


@dataclass(frozen=True)
class Enumerated:
    """Takes the supremum over a fine fan of nuisance values, with exact sums at each."""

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
        summed = Sum(space, points, caps, counted)
        tails = summed.tails(counted)
        atom = space.masses(points[[np.argmax(tails)]])[0, counted].max(initial=0)
        return Node(float(tails.max()), float(atom), int(np.isinf(deviances).sum()), summed)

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
            fan = rays(fit, hub, _fan(steps, 12), np.sqrt(observed + radii**2), target)
            points = np.vstack([z, hub, fan])
        return points, odds * space.joint(points)
