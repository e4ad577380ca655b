"""Vectors that lie on a surface or a lattice, where a search finds nothing but its start."""

from typing import Any

import numpy as np

from possibly.measure.contour import LineContour, VectorContour
from possibly.measure.piecewise import Steps
from possibly.numerics.arrays import Array
from possibly.transforms.ranks import RankedVector


class Thin(VectorContour):
    """The transform of a SciPy law by its density. Only formulas give its marginals."""

    def __init__(self, ranked: RankedVector, law: Any, family: str) -> None:
        self._ranked, self._law, self._family = ranked, law, family
        self.names, self.accuracy = ranked.names, ranked.accuracy

    def values(self, x: Array) -> Array:
        return self._ranked.values(x)

    def peaks(self) -> Array:
        return self._ranked.peaks()

    def box(self, alpha: float) -> tuple[Array, Array]:
        raise ValueError(
            f"A {self._family} vector lies on a surface or a lattice, which cannot be searched. "
            "Transform the quantity's own draws: transform(law.rvs(100_000), quantity=...)."
        )

    def coordinate(self, index: int) -> LineContour | None:
        if self._family == "dirichlet":
            return self._share(index)
        return self._count(index) if self._family == "multinomial" else None

    def _share(self, index: int) -> LineContour:
        """The density is highest where the other shares are in proportion to their alpha − 1."""
        weights = np.maximum(np.delete(self._law.alpha, index) - 1.0, 1e-200)

        def best(share: Array) -> Array:
            return np.insert(np.outer(1 - share, weights / weights.sum()), index, share, axis=1)

        return self._ranked.along(best, (0.0, 1.0))

    def _count(self, index: int) -> LineContour:
        """The mass is highest where each other trial goes to the class that raises it most."""
        trials, others = int(self._law.n), np.delete(self._law.p, index)
        gains = others / np.arange(1, trials + 1)[:, None]
        chosen = np.argsort(-gains, axis=None)[:trials] % others.size
        shared = np.cumsum(np.append(-1, chosen)[:, None] == np.arange(others.size), axis=0)
        counts = np.arange(trials + 1.0)
        heights = self.values(np.insert(shared[::-1].astype(float), index, counts, axis=1))
        between = np.pad(np.minimum(heights[:-1], heights[1:]), 1)
        return Steps(counts, between, self.accuracy, at=heights, integer=True)
