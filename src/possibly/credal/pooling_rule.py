"""The rules that pool the heights of several contours into one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy

from possibly.measure.contour import Contour, LineContour, VectorContour
from possibly.numerics.arrays import Array, ArrayFunction
from possibly.shapes.elliptical import Bell, Falloff

_BLOCK = 2**20


@dataclass(frozen=True)
class Rule:
    """Pools heights of which at least `right` are valid, by keeping the `right` highest.

    Those are no lower than the valid ones, so any rule that is valid for them stays valid:
    Bonferroni's under unknown dependence, and Fisher's for `independent` sources. Those
    that are `certain`, with no heights but 0 and 1, are left out of Bonferroni's factor.
    """

    right: int
    independent: bool = False
    certain: int = 0

    def __call__(self, heights: Array) -> Array:
        """Pool an array with one row for each source."""
        spare = len(heights) - self.right
        kept = np.partition(heights, spare, axis=0)[spare:] if spare else heights
        if not self.independent or self.right == 1:
            return np.asarray(np.minimum((self.right - self.certain) * kept.min(axis=0), 1.0))
        with np.errstate(divide="ignore"):
            return np.asarray(scipy.special.gammaincc(self.right, -np.log(kept).sum(axis=0)))

    def over(self, sources: Sequence[LineContour] | Sequence[VectorContour]) -> ArrayFunction:
        """Return the function that pools the sources' heights at any points."""
        if bells := alike(sources):
            return partial(self._at, [bells.values], len(sources))
        return partial(self._at, [source.values for source in sources], len(sources))

    def _at(self, rows: Sequence[ArrayFunction], size: int, x: Array) -> Array:
        blocks = np.array_split(x, 1 + len(x) * size // _BLOCK)
        return np.concatenate([self(np.vstack([row(part) for row in rows])) for part in blocks])


@dataclass(frozen=True, eq=False)
class _Bells:
    """Bells of one shape, such as published estimates, with a row for each."""

    centers: Array
    scales: Array
    radial: Falloff

    def values(self, x: Array) -> Array:
        with np.errstate(over="ignore"):
            return self.radial.height((x - self.centers) / self.scales)


def alike(sources: Sequence[Contour]) -> _Bells | None:
    bells = [source for source in sources if type(source) is Bell and source.scale]
    if len(bells) < len(sources) or any(bell.radial != bells[0].radial for bell in bells):
        return None
    centers, scales = np.array([(bell.center, bell.scale) for bell in bells]).T[:, :, None]
    return _Bells(centers, scales, bells[0].radial)
