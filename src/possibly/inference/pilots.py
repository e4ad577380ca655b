"""What a small simulation, and the score statistic, show about the likelihood ratio's law.

The score takes no fit, and the root of a deviance follows it closely.
"""

from typing import NamedTuple

import numpy as np

from possibly.inference.fitting import Fit
from possibly.numerics.arrays import Array

# Of the data sets that a screen passes, one in this many is refitted and stands for the rest.
_SPOT_CHECK = 16
# In standard errors, the step of the difference that gives a score.
_NUDGE = 0.01
_BIN, _BINS = 0.01, 4096
# The frequencies, in radians for each standard error, of the lattices that matter.
_LOWEST, _HIGHEST = 4.0, 160.0


class Pilot(NamedTuple):
    """Deviances simulated at `z`, joint and for a target, beside their score approximations.

    A target's score is the square of the log likelihood's slope along `heading`.
    """

    z: Array
    joint: Array
    deviances: Array
    scores: Array
    heading: Array

    @property
    def gap(self) -> float:
        """The typical distance between the two roots, which a quadratic likelihood makes 0."""
        with np.errstate(invalid="ignore"):
            gap = np.sqrt(np.mean((np.sqrt(self.deviances) - np.sqrt(self.scores)) ** 2))
        return float(np.nan_to_num(gap, nan=np.inf, posinf=np.inf))

    def slopes(self, fit: Fit, data: Array) -> Array:
        """Return the signed roots of the scores of other data sets from `z`."""
        points = fit.solver.box.clip(self.z + _NUDGE * np.outer([1, -1], self.heading))
        ahead, behind = (fit.solver.log_likelihood(z[None], data) for z in points)
        # On a bound, one of the two steps is not taken.
        steps = (points != self.z)[:, self.heading != 0].all(axis=1).sum()
        return np.asarray((ahead - behind) / (_NUDGE * max(1, steps)))

    def limit(self, observed: float) -> float:
        """Return the slope under which even the largest gap seen leaves a deviance short."""
        low = self.scores < observed
        if 2 * low.sum() < low.size:
            return 0.0
        gaps = np.sqrt(self.deviances[low]) - np.sqrt(self.scores[low])
        return max(float(np.sqrt(observed) - max(gaps.max(), 0) - 0.02), 0.0)


def screened(slopes: Array, limit: float) -> Array:
    """Return how many data sets each stands for, so that a count stays unbiased. Most get 0."""
    passed, weights = np.flatnonzero(np.abs(slopes) < limit), np.ones(slopes.size)
    checked = passed[::_SPOT_CHECK]
    weights[passed] = 0
    weights[checked] = passed.size / max(checked.size, 1)
    return weights


def grain(slopes: Array) -> float:
    """Return the spacing of a lattice on which the slopes cluster, times how sharply they do.

    A coefficient that rests on a few events has such a lattice even when no two data sets tie.
    It shows as a peak of the characteristic function.
    """
    bins = np.round(slopes[np.abs(slopes) < 1e6] / _BIN).astype(int) % _BINS
    peaks = np.abs(np.fft.rfft(np.bincount(bins, minlength=_BINS))) / slopes.size
    frequencies = 2 * np.pi * np.fft.rfftfreq(_BINS, _BIN)
    # Noise passes this height about once in a thousand looks.
    seen = (peaks**2 > 13 / slopes.size) & (frequencies > _LOWEST) & (frequencies < _HIGHEST)
    return float((2 * np.pi * peaks[seen] / frequencies[seen]).max(initial=0))
