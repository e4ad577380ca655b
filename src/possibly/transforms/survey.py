"""Finding where a law keeps its probability, however narrow or far apart the places."""

import numpy as np

from possibly.numerics.arrays import Array
from possibly.transforms.tails import Tails

NEGLIGIBLE = 1e-13
SAMPLES_PER_CELL = 32
_LARGEST_MASS = 1 / 16
_MAX_CELLS = 4000


def survey(tails: Tails) -> Array:
    """Return the edges of cells that hold all but a negligible share of the probability.

    Within a cell, evenly spaced samples of the density add up to what the cdf says is there, so
    no mode hides between them.
    """
    law = tails.law
    rungs = [
        tail.rungs[: np.count_nonzero(tail.masses > NEGLIGIBLE) + 1]
        for source in [tails, *(part for _, part in tails.parts)]
        for tail in (source.lower, source.upper)
    ]
    edges = np.unique(np.concatenate(rungs))
    low, high = edges[:-1], edges[1:]
    while low.size and edges.size < _MAX_CELLS:
        mass = tails.between(low, high)
        doubt = np.where(mass > _LARGEST_MASS, mass, 0.0)
        if not law.discrete:
            doubt = np.maximum(doubt, _unexplained(tails, low, high, mass))
        doubt[high - low <= np.maximum(64 * np.spacing(np.abs(low)), law.discrete)] = 0
        split = np.argsort(-doubt)[: min(np.count_nonzero(doubt), _MAX_CELLS // 8)]
        parts = np.linspace(low[split], high[split], 5, axis=1)
        parts = np.floor(parts) if law.discrete else parts
        low, high = parts[:, :-1].ravel(), parts[:, 1:].ravel()
        edges = np.union1d(edges, low)
    return edges


def _unexplained(tails: Tails, low: Array, high: Array, mass: Array) -> Array:
    """Return the probability in each cell that Simpson's rule on the density does not find."""
    weights = np.array([1, *[4, 2] * (SAMPLES_PER_CELL // 2 - 1), 4, 1]) / (3 * SAMPLES_PER_CELL)
    logs = tails.law.log_density(np.linspace(low, high, SAMPLES_PER_CELL + 1, axis=1))
    with np.errstate(over="ignore", invalid="ignore"):
        missing = np.fmin(np.abs(np.exp(logs) @ weights * (high - low) - mass), mass)
    return np.where(missing > 1e-9 + 1e-4 * mass, missing, 0.0)
