"""Listing the outcomes of a count model by simulation, where a few of them carry the probability.

A tail of such a model jumps as the parameters move, so simulations at a few nodes can miss its
highest values. Instead, data sets are drawn from points all over the plausible region, and those
with the same likelihood function are merged. Each is weighted by its count over the likelihood of
that mixture of points, which makes the list a sample space for any point of the region.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from possibly.inference.chart import Quantity
from possibly.inference.enumeration import Enumeration
from possibly.inference.experiment import MAX_OUTCOMES, Outcomes
from possibly.inference.fitting import Fit
from possibly.inference.functions import probes
from possibly.inference.path import Path
from possibly.inference.simulation import POOL, Simulator, distinct, merged
from possibly.inference.spokes import rays
from possibly.numerics.arrays import Array

# By the number of parameters: the rays from the estimate, and about how many times a node
# evaluates each outcome. Models with more parameters have too many outcomes.
_RAYS, _EVALUATIONS = (2, 14, 48), (1, 100, 250)
_ROOTS = np.array([1.0, 2.0, 3.0, 4.0, 5.0])
_MOST_WORK = 400_000
# Of so many draws at the estimate, at most so many may differ. The first look is a cheap one.
_LOOKS = ((40, 39), (1000, 500))
# For each parameter, this many times the draws leave no more error than a simulation at one point.
_SPREAD = 4


def pooled(simulator: Simulator, path: Callable[[Quantity], Path]) -> Enumeration | None:
    """Return the weighted outcomes, or None if they are so many that none of them matters."""
    fit, draws = simulator.fit, simulator.settings.draws
    experiment, dimension = fit.experiment, fit.best.size
    if not experiment.discrete or dimension > len(_RAYS):
        return None
    draw = partial(_draw, simulator, probes(fit)[[4, 8, 12]])
    # Under a natural parameter, only an outcome's fits pass over all its rows.
    work = _EVALUATIONS[dimension - 1] * max(1, experiment.cost / (20 if experiment.natural else 1))
    for size, most in _LOOKS:
        kinds = draw(fit.anchor[None], size)
        if kinds is None or len(kinds[0]) > min(most, _MOST_WORK / work):
            return None
    centres = _centres(fit, [path(quantity) for quantity in experiment.chart.quantities()])
    if (kinds := draw(centres, -(-_SPREAD * dimension * draws // len(centres)))) is None:
        return None
    data, counts = kinds
    logs = fit.solver.log_likelihoods(centres, data)
    outcomes = Outcomes(data, np.log(counts) - special.logsumexp(logs, axis=0))
    # A search cannot leave a plateau, so it starts well short of the likeliest centre.
    return Enumeration(fit, outcomes, (centres[logs.argmax(axis=0)] + fit.anchor) / 2, draws)


def _centres(fit: Fit, paths: list[Path]) -> Array:
    """Return points along straight rays, and along the profiles, which follow any bend."""
    dimension = fit.best.size
    count = _RAYS[dimension - 1]
    order = np.arange(count) + 0.5
    # Evenly round a circle, or in a spiral over a sphere.
    angles = 2 * np.pi * order * (0.381966 if dimension == 3 else 1 / count)
    units = np.column_stack(
        [np.sin(angles), np.cos(angles), np.tan(np.arcsin(2 * order / count - 1))]
    )
    units = units[:, :dimension] / np.linalg.norm(units[:, :dimension], axis=1, keepdims=True)
    points = [fit.anchor[None], rays(fit, fit.anchor, units @ fit.spread.T, _ROOTS)]
    for path in paths:
        levels = [branch.level(root) for branch in path.branches for root in (0, *_ROOTS)]
        points.append(path.estimates(np.unique(levels)))
    return np.vstack(points)


def _draw(
    simulator: Simulator, marks: Array, centres: Array, size: int
) -> tuple[Array, Array] | None:
    """Return one data set of each kind that the centres give, and how often each kind came.

    Likelihood ratios among the `marks` tell kinds apart. None says that they cannot, because the
    support moves, or that there are too many kinds.
    """
    parts = [
        part
        for index, centre in enumerate(centres)
        for part in simulator.run(partial(_kinds, simulator.fit, marks, centre), size, POOL, index)
    ]
    keys, data, counts = merged(*map(np.concatenate, zip(*parts, strict=True)))
    return (data, counts) if np.isfinite(keys).all() and keys.size <= MAX_OUTCOMES else None


def _kinds(
    fit: Fit, marks: Array, z: Array, size: int, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    data, counts = distinct(fit.experiment.simulate(z, size, rng), np.ones(size))
    keys = np.array([-1, 1 / np.pi, 1 - 1 / np.pi]) @ fit.solver.log_likelihoods(marks, data)
    return merged(keys.round(8), data, counts)
