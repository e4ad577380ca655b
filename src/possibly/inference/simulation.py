"""The law of the likelihood ratio at one parameter value, by refitting simulated data."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, TypeVar

import numpy as np
from numpy.random import Generator

from possibly.inference.experiment import Experiment
from possibly.inference.fitting import Fit
from possibly.inference.laws import with_ties
from possibly.inference.pilots import Pilot, grain, screened
from possibly.inference.refits import Target, joint_deviances, profile_deviances, refit
from possibly.inference.solver import block_size
from possibly.numerics.arrays import Array
from possibly.numerics.randomness import Streams
from possibly.numerics.workers import Runner

Calibration = Literal["valid", "plug-in", "chi-square"]
Result = TypeVar("Result")

PRECISION = 0.005
# The keys of the random streams.
MAIN, PILOT, AUDIT_DATA, AUDIT_SEEDS, POOL, GRAIN = range(6)
_LARGEST_CHUNK = 2**14
# The draws in which a lattice is sought, and the most numbers that they may take.
_GRAIN_DRAWS, _GRAIN_WORK = (100, 2000), 10**7
# The tolerance of a pilot's fits. Their last gain is added, so they are far closer than this.
_ROUGH = 0.01


@dataclass(frozen=True)
class Settings:
    """What the user chose. Every simulation shares the streams, so that neighbours agree."""

    streams: Streams
    precision: float = PRECISION
    calibration: Calibration = "valid"
    runner: Runner = field(default_factory=Runner)

    @property
    def draws(self) -> int:
        """Enough for a standard error under `precision`, and under 0.4 of it near 0.05."""
        return math.ceil(0.3125 / self.precision**2)


@dataclass(frozen=True)
class Simulator:
    """Runs simulations in chunks of bounded size, each with its own stream."""

    fit: Fit
    settings: Settings

    def run(self, work: Callable[[int, Generator], Result], draws: int, *key: int) -> list[Result]:
        """Return `work` of each chunk's size and generator, from the streams of this key."""
        size = min(_LARGEST_CHUNK, 32 * block_size(self.fit.experiment))
        tasks = [(i, min(size, draws - start)) for i, start in enumerate(range(0, draws, size))]
        seeded = partial(_seeded, work, self.settings.streams, key)
        return self.settings.runner.map(seeded, tasks, "Simulating")

    @property
    def _designs(self) -> list[Experiment]:
        experiment = self.fit.experiment
        return [experiment, *(experiment.rivals() * (self.settings.calibration == "valid"))]

    def deviances(self, z: Array, draws: int, target: Target | None = None) -> Array:
        """Return sorted deviances: the target's, or without one those of all parameters.

        Each is the largest of its rank among the rival designs, so each tail is the highest.
        """
        highest = np.zeros(draws)
        for design in self._designs:
            work = partial(_deviances, self.fit, design, z, target)
            found = np.concatenate(self.run(work, draws, MAIN))
            found.sort()
            np.maximum(highest, found, out=highest)
        return highest

    def extremes(self, pilot: Pilot, draws: int, target: Target, observed: float) -> Array:
        """Return the deviances at a pilot's point that reach the observed one, and their weights.

        They are those of the rival design that has the most.
        """
        works = (
            partial(_extremes, self.fit, design, pilot, target, observed)
            for design in self._designs
        )
        found = (np.hstack(self.run(work, draws, MAIN)) for work in works)
        return max(found, key=lambda extremes: extremes[1].sum())

    def grain(self, pilot: Pilot) -> float:
        """Return the step, in standard errors, by which a pilot's score moves; 0 if it flows."""
        experiment = self.fit.experiment
        if not (experiment.discrete and pilot.heading.any()):
            return 0.0
        draws = int(np.clip(_GRAIN_WORK // experiment.cost, *_GRAIN_DRAWS))
        return grain(np.concatenate(self.run(partial(_slopes, self.fit, pilot), draws, GRAIN)))

    def pilot(self, z: Array, draws: int, target: Target | None = None) -> Pilot:
        """Return a small simulation, independent of the main one."""
        parts = self.run(partial(_pilot, self.fit, z, target), draws, PILOT)
        joint, deviances, gradients, informations = map(np.concatenate, zip(*parts, strict=True))
        scales = self.fit.solver.box.scales
        information = informations.sum(axis=0) / draws * np.outer(scales, scales)
        if not np.isfinite(information).all():
            return Pilot(z, joint, deviances, np.full(draws, np.nan), np.zeros(z.size))
        inverse = np.linalg.pinv(information, hermitian=True) * np.outer(scales, scales)
        with np.errstate(all="ignore"):
            if target is None:
                scores = (gradients @ inverse * gradients).sum(axis=1)
                return Pilot(z, joint, deviances, scores, np.zeros(z.size))
            normal = self.fit.gradient(target.quantity, z)
            heading = inverse @ normal / np.sqrt(normal @ inverse @ normal)
            return Pilot(z, joint, deviances, (gradients @ heading) ** 2, heading)


def merged(keys: Array, data: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Return the distinct keys, one data set for each, and the total weight of each."""
    keys, first, kind = np.unique(keys, return_index=True, return_inverse=True)
    return keys, data[first], np.bincount(kind, weights).astype(float)


def distinct(data: Array, weights: Array) -> tuple[Array, Array]:
    """Return the data sets without repeats, and the total weight of each."""
    return merged(data @ np.sin(np.arange(data.shape[1]) ** 2 + 1.0), data, weights)[1:]


def _seeded(
    work: Callable[..., Result], streams: Streams, key: tuple[int, ...], task: tuple[int, int]
) -> Result:
    with np.errstate(all="ignore"):
        return work(task[1], streams.generator(*key, task[0]))


def _deviances(
    fit: Fit, design: Experiment, z: Array, target: Target | None, size: int, rng: Generator
) -> Array:
    data = design.simulate(z, size, rng)
    full = refit(fit, z, data)
    if target is None:
        return joint_deviances(fit, z, data, full)
    return profile_deviances(fit, target, z, data, full)


def _extremes(
    fit: Fit,
    design: Experiment,
    pilot: Pilot,
    target: Target,
    observed: float,
    size: int,
    rng: Generator,
) -> Array:
    z, limit = pilot.z, pilot.limit(observed)
    data = design.simulate(z, size, rng)
    weights = screened(pilot.slopes(fit, data), limit) if limit else np.ones(size)
    data, weights = data[weights > 0], weights[weights > 0]
    if design.discrete:
        data, weights = distinct(data, weights)
    deviances = profile_deviances(fit, target, z, data, refit(fit, z, data), observed)
    return np.array([deviances, weights])[:, deviances >= with_ties(observed)]


def _slopes(fit: Fit, pilot: Pilot, size: int, rng: Generator) -> Array:
    return pilot.slopes(fit, fit.experiment.simulate(pilot.z, size, rng))


def _pilot(
    fit: Fit, z: Array, target: Target | None, size: int, rng: Generator
) -> tuple[Array, Array, Array, Array]:
    data = fit.experiment.simulate(z, size, rng)
    full = refit(fit, z, data, _ROUGH)
    deviances = joint = joint_deviances(fit, z, data, full)
    if target:
        deviances = profile_deviances(fit, target, z, data, full, tolerance=_ROUGH)
    slopes = fit.solver.slopes(np.tile(z, (size, 1)), data)
    return joint, deviances, slopes.gradient, slopes.curvature.sum(axis=0, keepdims=True)
