"""The deviances of data sets other than the observed one. Whatever goes wrong overstates them."""

from typing import NamedTuple

import numpy as np

from possibly.inference.chart import Quantity
from possibly.inference.fitting import Fit
from possibly.inference.laws import with_ties
from possibly.inference.solver import LOOSE
from possibly.numerics.arrays import Array
from possibly.numerics.newton import Maxima

# Where nothing ties, a fit this close moves no contour value visibly.
_COARSE = 3e-4


class Target(NamedTuple):
    """A quantity held at a level."""

    quantity: Quantity
    level: float


def _tolerance(fit: Fit) -> float:
    return LOOSE if fit.experiment.discrete else _COARSE


def refit(fit: Fit, z: Array, data: Array, tolerance: float | None = None) -> Maxima:
    """Fit data sets from one start, or one each. A failed fit gets an infinite likelihood."""
    starts, tolerance = np.broadcast_to(z, (len(data), fit.best.size)), tolerance or _tolerance(fit)
    found = fit.solver.maximum(data, starts, tolerance)
    if not fit.experiment.concave and fit.experiment.maximum(data[:1]) is None:
        # Far out the likelihood may be too flat for a search to leave its start.
        remote = np.linalg.norm(np.linalg.solve(fit.spread, (z - fit.anchor).T), axis=0) > 8
        again = np.flatnonzero(~found.converged | remote | (not fit.regular))
        if again.size:
            anchors = np.broadcast_to(fit.anchor, (again.size, fit.best.size))
            found.improve(again, fit.solver.maximum(data[again], anchors, tolerance))
    for hop in fit.hops:
        other = fit.solver.maximum(data, fit.solver.box.clip(starts + hop), tolerance)
        found.improve(np.arange(len(data)), other)
    found.values[~found.converged] = np.inf
    return found


def joint_deviances(fit: Fit, z: Array, data: Array, full: Maxima) -> Array:
    """Return the deviances of the point `z`."""
    return _deviances(full.values, fit.solver.log_likelihood(z[None], data))


def profile_deviances(
    fit: Fit,
    target: Target,
    z: Array,
    data: Array,
    full: Maxima,
    least: float = 0.0,
    tolerance: float | None = None,
) -> Array:
    """Return the target's deviances; for those that cannot reach `least`, only an upper bound.

    `z` is on the target's surface. A constrained fit that stops short overstates a deviance, which
    is the safe side.
    """
    solver, quantity, tolerance = fit.solver, target.quantity, tolerance or _tolerance(fit)
    if not quantity.flat:
        # The way onto a curved surface costs more than any formula for the fit there.
        with np.errstate(all="ignore"):
            known = fit.experiment.maximum_given(quantity, np.full(len(data), target.level), data)
        if known is not None:
            return _deviances(full.values, solver.log_likelihood(known, data))
    reached, enough = solver.log_likelihood(z[None], data), full.values - with_ties(least) / 2
    rows = np.flatnonzero(full.converged & (reached <= enough) & (z.size > 1))
    if not rows.size:
        return _deviances(full.values, reached)

    guesses, better = full.points[rows], np.ones((rows.size, 1), dtype=bool)
    if not quantity.creased:
        # Where the likelihood is nearly quadratic, this guess alone settles most data sets.
        guesses = _guesses(fit, target, z, guesses)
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
