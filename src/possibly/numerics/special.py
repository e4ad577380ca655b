"""Enclosures of SciPy's special functions. They are rules as in `intervals`, good to `ULPS`."""

import numpy as np
from scipy import special

from possibly.numerics import intervals as iv
from possibly.numerics.arrays import Array
from possibly.numerics.intervals import OUT

# Far in a tail, the rounding of x² costs erfc up to x² units in the last place.
ULPS = 4096
_LEAST_GAMMA = 1.4616321449683623
# SciPy flushes a tail to zero without a signal, and has no relative accuracy near a root.
_FLUSHED, _NEAR_ROOT = np.maximum(OUT, 0) * 1e-300, OUT * 1e-14


def ndtr(a: Array) -> Array:
    return np.asarray(special.ndtr(a) + _FLUSHED)


def ndtri(a: Array) -> Array:
    return iv.proper(special.ndtri(np.clip(a, 0.0, 1.0)))


def erfc(a: Array) -> Array:
    return np.asarray(special.erfc(a[::-1]) + _FLUSHED)


def log_gamma(a: Array) -> Array:
    """Return log Γ over a ≥ 0, where it is convex."""
    a = np.maximum(a, 0.0)
    lowest = np.minimum(np.clip(_LEAST_GAMMA, a[0], a[1]), 1e300)
    ends = np.array([special.gammaln(lowest), special.gammaln(a).max(axis=0)])
    return iv.proper(ends + _NEAR_ROOT)


def digamma(a: Array) -> Array:
    """Return the slope of log Γ over a ≥ 0."""
    return iv.proper(special.digamma(np.maximum(a, 0.0) + 0.0) + _NEAR_ROOT)
