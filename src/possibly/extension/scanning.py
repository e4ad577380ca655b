"""A first look at a black-box equation c(x, y) = 0: along y, with x at its peak."""

import numpy as np

from possibly.extension.evaluators import Evaluator
from possibly.extension.space import Space
from possibly.numerics.arrays import Array, Mask

_SCANNED, _MOST_TURNS, _PILOT = 1000, 200, 10


class Scan:
    """Holds the `turns` of c along y, and whether it is `creased` where it touches zero."""

    def __init__(self, evaluator: Evaluator, peak: Array, bounds: tuple[float, float]) -> None:
        # The offset keeps clear of round numbers, where poles tend to be.
        self._y = bounds[0] + np.diff(bounds) * (np.arange(_SCANNED) + 1 / np.pi) / _SCANNED
        values = evaluator.values(np.column_stack([np.tile(peak[:-1], (_SCANNED, 1)), self._y]))
        self._sizes = np.abs(values)
        with np.errstate(invalid="ignore"):
            turning = np.diff(np.sign(np.diff(values))) != 0
            self.creased = _creased(values)
        self.turns = self._y[1:-1][turning]
        self.turns = self.turns[:: 1 + self.turns.size // _MOST_TURNS]

    def typical(self, space: Space) -> Array:
        """Return a few bounded cuts of the other inputs, each with y held at another value."""
        boxes = space.hulls(np.resize([0.01, 0.1, 0.3], _PILOT))
        boxes[-1] = self._y[_SCANNED // _PILOT // 2 :: _SCANNED // _PILOT]
        return np.asarray(boxes[..., np.isfinite(boxes).all(axis=(0, 1))])

    def poles(self, ends: Array, at_ends: Array) -> Mask:
        """Return the narrow cells over which c changes sign by growing rather than shrinking."""
        after = np.clip(np.searchsorted(self._y, ends[0]), 1, _SCANNED - 1)
        around = np.maximum(self._sizes[after - 1], self._sizes[after])
        narrow = ends[1] - ends[0] < (self._y[1] - self._y[0]) / 10
        least = np.minimum(at_ends[:, 0].max(axis=0), -at_ends[:, 1].min(axis=0))
        return np.asarray(narrow & (least > 100 * around))


def _creased(values: Array) -> bool:
    """Return whether evenly spaced values come down to zero in a kink, as those of |y| do."""
    sizes, bends = np.abs(values), np.abs(np.diff(values, 2))
    lowest = sizes[3:-3] <= np.minimum(np.minimum(sizes[2:-4], sizes[4:-2]), bends[2:-2])
    sharp = bends[2:-2] > 3 * np.maximum(bends[:-4], bends[4:]) + 1e-6 * sizes[2:-4]
    return bool((lowest & sharp).any())
