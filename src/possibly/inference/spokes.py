"""Where to look for the parameter values at which the likelihood ratio's law differs most."""

import numpy as np

from possibly.inference.chart import Quantity
from possibly.inference.fitting import Fit
from possibly.inference.refits import Target
from possibly.numerics.arrays import Array

_LENGTHS = 2.0 ** np.arange(-6, 6.1, 0.5)
_BLUR = 4.0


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


def fan(steps: Array, spokes: int) -> Array:
    """Return unit combinations of the steps: all round a plane, or else both ways along each."""
    if len(steps) == 2:
        angles = 2 * np.pi * np.arange(spokes) / spokes
        return np.asarray(np.column_stack([np.cos(angles), np.sin(angles)]) @ steps)
    return np.vstack([steps, -steps])


def toward_creases(fit: Fit, z: Array, quantity: Quantity) -> Array:
    """Return a step each way along the quantity's slope as seen through a blur.

    On the surface, one of them brings more of its pieces to a tie, which inflates the ratio most.
    """
    noise = np.random.default_rng(0).normal(size=(200, z.size))
    around = fit.solver.box.clip(z + _BLUR * np.vstack([noise, -noise]) @ fit.spread.T)
    pull = fit.gradient(quantity, around).mean(axis=0) @ fit.spread
    step = fit.spread @ pull / max(float(np.linalg.norm(pull)), 1e-300)
    return np.array([step, -step])
