"""The law of the likelihood ratio at one parameter value, by refitting simulated data."""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from possibly.inference.chart import Quantity
from possibly.inference.experiment import Experiment
from possibly.inference.fitting import Fit
from possibly.inference.laws import with_ties
from possibly.inference.solver import LOOSE, block_size
from possibly.numerics.arrays import Array
from possibly.numerics.newton import Maxima
from possibly.numerics.randomness import Streams
from possibly.numerics.workers import Runner

Calibration = Literal["valid", "plug-in", "chi-square"]

PRECISION = 0.005
_MAIN, _PILOT = 0, 1
_LARGEST_CHUNK = 2**14
# Where nothing ties, a fit this close moves no contour value visibly.
_COARSE = 3e-4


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


class Target(NamedTuple):
    """A quantity held at a level."""

    quantity: Quantity
    level: float


class Pilot(NamedTuple):
    """Simulated deviances, joint and for a target, beside their score approximations."""

    joint: Array
    deviances: Array
    scores: Array

    @property
    def gap(self) -> float:
        """The typical distance between the two roots, which a quadratic likelihood makes 0."""
        with np.errstate(invalid="ignore"):
            gap = np.sqrt(np.mean((np.sqrt(self.deviances) - np.sqrt(self.scores)) ** 2))
        return float(np.nan_to_num(gap, nan=np.inf, posinf=np.inf))


def _tolerance(fit: Fit) -> float:
    return LOOSE if fit.experiment.discrete else _COARSE


def refit(fit: Fit, z: Array, data: Array, tolerance: float) -> Maxima:
    """Fit data sets that came from `z`. A failed fit gets an infinite likelihood: it counts."""
    starts = np.broadcast_to(z, (len(data), z.size))
    found = fit.solver.maximum(data, starts, tolerance)
    if not fit.experiment.concave and fit.experiment.maximum(data[:1]) is None:
        # Far out the likelihood may be too flat for a search to leave its start.
        remote = np.linalg.norm(np.linalg.solve(fit.spread, z - fit.anchor)) > 8 or not fit.regular
        again = np.flatnonzero(~found.converged | remote)
        if again.size:
            starts = np.broadcast_to(fit.anchor, (again.size, z.size))
            found.improve(again, fit.solver.maximum(data[again], starts, tolerance))
    found.values[~found.converged] = np.inf
    return found


def profile_deviances(
    fit: Fit, target: Target, z: Array, data: Array, full: Maxima, least: float = 0.0
) -> Array:
    """Return the target's deviances; for those that cannot reach `least`, only an upper bound.

    `z` is on the target's surface. A constrained fit that stops short overstates a deviance, which
    is the safe side.
    """
    solver, quantity, tolerance = fit.solver, target.quantity, _tolerance(fit)
    if not quantity.flat:
        # The way onto a curved surface costs more than any formula for the fit there.
        with np.errstate(all="ignore"):
            known = fit.experiment.maximum_given(quantity, np.full(len(data), target.level), data)
        if known is not None:
            return _deviances(full.values, solver.log_likelihood(known, data))
    here = np.broadcast_to(z, full.points.shape)
    reached, enough = solver.log_likelihood(here, data), full.values - with_ties(least) / 2
    rows = np.flatnonzero(full.converged & (reached <= enough) & (z.size > 1))
    if not rows.size:
        return _deviances(full.values, reached)

    # Where the likelihood is nearly quadratic, this guess alone settles most data sets.
    guesses = _guesses(fit, target, z, full.points[rows])
    values = solver.log_likelihood(guesses, data[rows])
    better = (values > reached[rows])[:, None]
    reached[rows] = np.maximum(reached[rows], values)
    starts = [np.where(better, guesses, z), np.where(better, z, guesses)]
    for start in starts[: 1 if quantity.flat else 2]:
        left = (reached[rows] <= enough[rows]) & np.isfinite(start[:, 0])
        if (open_ := rows[left]).size:
            levels, some = np.full(open_.size, target.level), data[open_]
            found = solver.maximum_given(
                quantity, levels, some, start[left], tolerance, enough[open_]
            )
            if quantity.flat:
                solver.rescue(found, some, quantity.surface(levels), tolerance)
            reached[open_] = np.maximum(reached[open_], found.values)
    return _deviances(full.values, reached)


def _guesses(fit: Fit, target: Target, z: Array, estimates: Array) -> Array:
    """Return the points of the target's surface that are nearest to the estimates."""
    normal = fit.gradient(target.quantity, z)
    heading = fit.spread @ (normal @ fit.spread)
    surface = target.quantity.surface(np.full(len(estimates), target.level))
    with np.errstate(all="ignore"):
        misses = np.nan_to_num((estimates - z) @ normal / (heading @ normal))
        moved = estimates - np.outer(misses, heading)
        return surface.project(moved, np.arange(len(moved)), fit.solver.box)


def _deviances(top: Array, reached: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.maximum(np.nan_to_num(2 * (top - reached), nan=np.inf, posinf=np.inf), 0.0)


@dataclass(frozen=True)
class Simulator:
    """Runs simulations in chunks of bounded size, each with its own stream."""

    fit: Fit
    settings: Settings

    def _tasks(self, draws: int) -> list[tuple[int, int]]:
        size = min(_LARGEST_CHUNK, 4 * block_size(self.fit.experiment))
        return [(i, min(size, draws - start)) for i, start in enumerate(range(0, draws, size))]

    def deviances(
        self, z: Array, draws: int, target: Target | None = None, least: float = 0.0
    ) -> Array:
        """Return sorted deviances: the target's, or without one those of all parameters.

        Each is the largest of its rank among the rival designs, so each tail is the highest.
        """
        experiment, settings = self.fit.experiment, self.settings
        highest = np.zeros(draws)
        for design in [experiment, *(experiment.rivals() * (settings.calibration == "valid"))]:
            work = partial(_main_chunk, self.fit, design, settings.streams, z, target, least)
            found = np.concatenate(settings.runner.map(work, self._tasks(draws), "Simulating"))
            found.sort()
            np.maximum(highest, found, out=highest)
        return highest

    def pilot(self, z: Array, draws: int, target: Target | None = None) -> Pilot:
        """Return a small simulation, independent of the main one."""
        work = partial(_pilot_chunk, self.fit, self.settings.streams, z, target)
        parts = self.settings.runner.map(work, self._tasks(draws), "Simulating")
        joint, deviances, gradients = (
            np.concatenate([part[i] for part in parts]) for i in range(3)
        )
        scales = self.fit.solver.box.scales
        information = sum(part[3] for part in parts) / draws * np.outer(scales, scales)
        if not np.isfinite(information).all():
            return Pilot(joint, deviances, np.full(draws, np.nan))
        inverse, gradients = np.linalg.pinv(information, hermitian=True), gradients * scales
        with np.errstate(all="ignore"):
            if target is None:
                return Pilot(joint, deviances, (gradients @ inverse * gradients).sum(axis=1))
            normal = self.fit.gradient(target.quantity, z) * scales
            scores = (gradients @ inverse @ normal) ** 2 / (normal @ inverse @ normal)
        return Pilot(joint, deviances, scores)


def _draw(
    fit: Fit, design: Experiment, z: Array, size: int, rng: np.random.Generator
) -> tuple[Array, Maxima, Array]:
    with np.errstate(all="ignore"):
        data = design.simulate(z, size, rng)
    full = refit(fit, z, data, _tolerance(fit))
    at_truth = fit.solver.log_likelihood(np.broadcast_to(z, full.points.shape), data)
    return data, full, _deviances(full.values, at_truth)


def _main_chunk(
    fit: Fit,
    design: Experiment,
    streams: Streams,
    z: Array,
    target: Target | None,
    least: float,
    task: tuple[int, int],
) -> Array:
    data, full, joint = _draw(fit, design, z, task[1], streams.generator(_MAIN, task[0]))
    return joint if target is None else profile_deviances(fit, target, z, data, full, least)


def _pilot_chunk(
    fit: Fit, streams: Streams, z: Array, target: Target | None, task: tuple[int, int]
) -> tuple[Array, Array, Array, Array]:
    data, full, joint = _draw(fit, fit.experiment, z, task[1], streams.generator(_PILOT, task[0]))
    deviances = joint if target is None else profile_deviances(fit, target, z, data, full)
    slopes = fit.solver.slopes(np.tile(z, (len(data), 1)), data)
    return joint, deviances, slopes.gradient, slopes.curvature.sum(axis=0)
