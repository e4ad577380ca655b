"""Laws of the root of the deviance, √(−2 log relative likelihood), at the true parameter."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from possibly.numerics.arrays import Array
from possibly.numerics.bisection import boundary
from possibly.numerics.tables import Table
from possibly.shapes.elliptical import Radial

_MOST_KEPT = 50_000
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)


def with_ties(deviance: Array | float) -> Array:
    """Lower a deviance by the error of a fit, so that the outcomes which tie with it count."""
    return np.asarray(np.multiply(deviance, 1 - 2e-5) - 2e-5 * np.minimum(1, np.sqrt(deviance)))


class NullLaw(ABC):
    """The law that turns an observed root into a contour value."""

    @abstractmethod
    def height(self, roots: Array) -> Array:
        """Return P{root of X ≥ root}."""

    def radius(self, alpha: float) -> float:
        """Return the largest root whose height is at least alpha."""
        last, _ = boundary(
            lambda roots: self.height(roots.ravel()).reshape(roots.shape) >= alpha,
            np.zeros(1),
            np.full(1, 1e3),
        )
        return float(last[0]) if last[0] < 999 else np.inf


@dataclass(frozen=True)
class ChiSquare(NullLaw):
    """The large-sample law: the deviance is `factor` times a chi-square.

    For counts, a root is first lowered by `shift`, half the step by which it moves.
    """

    rank: int
    factor: float = 1.0
    shift: float = 0.0

    def height(self, roots: Array) -> Array:
        return Radial(self.rank).height(np.maximum(roots - self.shift, 0) / np.sqrt(self.factor))

    def radius(self, alpha: float) -> float:
        return float(Radial(self.rank).radius(alpha) * np.sqrt(self.factor) + self.shift)


class Ranked(NullLaw):
    """(1 + count)/(1 + draws), over simulated deviances. An infinite one is a failed fit."""

    def __init__(self, deviances: Array) -> None:
        self.draws, self.failures = deviances.size, int(np.isinf(deviances).sum())
        # Of very many, each few are kept as copies of their largest, which can only add to a count.
        self._stride = -(-self.draws // _MOST_KEPT)
        self._sorted = np.sort(deviances)[:: -self._stride][::-1].copy()

    def height(self, roots: Array) -> Array:
        with np.errstate(invalid="ignore", over="ignore"):
            above = self._sorted.size - np.searchsorted(self._sorted, with_ties(roots**2))
        heights = np.minimum((1 + above * self._stride) / (1 + self.draws), 1.0)
        return np.where(roots < np.inf, heights, 0.0)

    def radius(self, alpha: float) -> float:
        if alpha * (1 + self.draws) <= 1 + self.failures:
            return np.inf
        return super().radius(alpha)

    def atom(self, root: float) -> float:
        """Return the share of the draws that tie with this root."""
        least = float(with_ties(root**2))
        first, last = np.searchsorted(self._sorted, [least, 2 * root**2 - least + 1e-6])
        return float((last - first) * self._stride / self.draws)

    def rough_radius(self, alpha: float) -> float:
        """Return the radius to within a tie, and finite."""
        finite = self._sorted[: max(1, np.searchsorted(self._sorted, np.inf))]
        index = min(int((1 - alpha) * self._sorted.size), finite.size - 1)
        return float(np.sqrt(min(finite[index], 1e6)))


@dataclass(frozen=True)
class Highest(NullLaw):
    """The highest of several laws."""

    laws: tuple[NullLaw, ...]

    def height(self, roots: Array) -> Array:
        return np.asarray(np.max([law.height(roots) for law in self.laws], axis=0))

    def radius(self, alpha: float) -> float:
        return max(law.radius(alpha) for law in self.laws)


@dataclass(frozen=True)
class NormalScale(NullLaw):
    """The law of χ²_means + V − n − n·log(V/n), for an independent V ~ χ²_df.

    It is the deviance of a normal model with n rows, for its scale and `means` of its means.
    """

    n: float
    df: float
    means: int = 0

    def deviance(self, log_ratio: Array) -> Array:
        """Return the scale's own deviance, from log(V/n)."""
        return np.asarray(self.n * (np.expm1(log_ratio) - log_ratio))

    def height(self, roots: Array) -> Array:
        return np.minimum(self._table(roots), 1.0) if self.means else self._integral(roots)

    @cached_property
    def _table(self) -> Table:
        return Table(self._integral, np.array([1e-3, 1, 2, 3, 4.5, 6, 9, 12, 20, 30]), 1e-9)

    def _integral(self, roots: Array) -> Array:
        with np.errstate(all="ignore"):
            deviances = np.minimum(roots, 1e6) ** 2
            low, high = self._crossings(deviances / self.n)
            heights = special.chdtr(self.df, self.n * np.exp(low))
            heights += special.chdtrc(self.df, self.n * np.exp(high))
            if self.means:
                blocks = np.array_split(np.arange(roots.size), 1 + roots.size // 2000)
                heights += np.concatenate(
                    [self._between(deviances[b], low[b], high[b]) for b in blocks]
                )
        return np.where(roots > 0, np.minimum(heights, 1.0), 1.0)

    @staticmethod
    def _crossings(excess: Array) -> Array:
        """Solve eᵘ − 1 − u = excess on both sides of 0, by Newton's method."""
        near = np.sqrt(2 * excess)
        u = np.array([-near - excess, np.log1p(near + excess)])
        for _ in range(6):
            u -= np.where(near > 1e-7, (np.expm1(u) - u - excess) / np.expm1(u), 0.0)
        return u

    def _between(self, deviances: Array, low: Array, high: Array) -> Array:
        """Integrate the means' tail over V between the crossings; the sine smooths their ends."""
        total = np.zeros(deviances.size)
        share, weights = np.sin(np.pi * (_NODES + 1) / 4), np.cos(np.pi * (_NODES + 1) / 4)
        for end in (low, high):
            u = end[:, None] * share
            half = np.log(self.n / 2) + u
            density = np.exp(self.df / 2 * half - np.exp(half) - special.gammaln(self.df / 2))
            left = np.maximum(deviances[:, None] - self.deviance(u), 0.0)
            integrand = density * Radial(self.means).height(np.sqrt(left))
            total += np.abs(end) * np.pi / 4 * (integrand @ (weights * _WEIGHTS))
        return total
