"""Looking around one maximum of the observed likelihood for others."""

import numpy as np

from possibly.inference.solver import Solver
from possibly.numerics.arrays import Array
from possibly.numerics.newton import Maxima

# How far the starts lie, and how far a peak may, in the solver's scales. Further on lie plateaus.
_RADII, _NEARBY = np.repeat([2.0, 4.0, 8.0], 4), 16.0
# Heights closer than the first belong to one peak or to its mirror image; past the second, to none
# that matters.
DISTINCT, _PLAUSIBLE = 0.02, 4.0
_MOST_COST = 2000


def other_peaks(solver: Solver, best: Array, top: float) -> Maxima:
    """Return the nearby maxima that a valley parts from `best`."""
    data, box = solver.experiment.observed[None], solver.box
    none = Maxima(np.empty((0, best.size)), np.empty(0), np.empty(0, dtype=bool))
    if solver.experiment.cost > _MOST_COST:
        return none
    noise = np.random.default_rng(0).normal(size=(_RADII.size, best.size))
    moves = noise * (_RADII * np.exp(noise[::-1, 0] / 3) / np.linalg.norm(noise, axis=1))[:, None]
    found = solver.maximum(data, box.clip(best + np.vstack([moves, -moves]) * box.scales))
    ways = found.points - best
    between = best + np.linspace(0, 1, 18)[1:-1, None, None] * ways
    heights = solver.log_likelihood(between.reshape(-1, best.size), data).reshape(-1, len(ways))
    kept = (
        found.converged
        & (np.abs(ways / box.scales).max(axis=1) < _NEARBY)
        & (np.abs(found.values - top) > DISTINCT)
        & (found.values > top - _PLAUSIBLE)
        & (heights.min(axis=0) < np.minimum(found.values, top) - DISTINCT)
    )
    return Maxima(*(column[kept] for column in found))
