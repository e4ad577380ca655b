"""Contours that fall with Mahalanobis distance: the normal and Student's t."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import scipy

from possibly.measure.accuracy import Accuracy
from possibly.measure.contour import VectorContour, default_names
from possibly.measure.piecewise import Piecewise
from possibly.measure.sets import LINE, Piece, RealSet
from possibly.numerics.arrays import Array


class Falloff(Protocol):
    """A height that falls with distance, and its inverse."""

    def height(self, distance: Array) -> Array: ...

    def radius(self, alpha: Array | float) -> Array: ...


@dataclass(frozen=True)
class Radial:
    """The law of the Mahalanobis distance in `rank` dimensions, with `df` for Student's t."""

    rank: int
    df: float = np.inf

    def height(self, distance: Array) -> Array:
        """Return P{distance of X ≥ distance}."""
        with np.errstate(over="ignore"):
            squared = np.square(distance)
        if self.rank == 0:
            return np.where(squared == 0, 1.0, 0.0)
        if np.isfinite(self.df):
            return np.asarray(scipy.special.fdtrc(self.rank, self.df, squared / self.rank))
        if self.rank == 1:
            return np.asarray(scipy.special.erfc(np.abs(distance) / np.sqrt(2)))
        return np.asarray(scipy.special.chdtrc(self.rank, squared))

    def radius(self, alpha: Array | float) -> Array:
        """Return the distance at which the height is alpha."""
        if self.rank == 0:
            return np.zeros_like(alpha, dtype=float)
        if np.isinf(self.df):
            return np.asarray(np.sqrt(scipy.special.chdtri(self.rank, alpha)))
        # Each share comes from its own tail, so that neither is a difference of near equals.
        inner = scipy.special.betainccinv(self.rank / 2, self.df / 2, alpha)
        outer = scipy.special.betaincinv(self.df / 2, self.rank / 2, alpha)
        with np.errstate(divide="ignore"):
            return np.asarray(np.sqrt(self.df * inner / outer))


class Bell(Piecewise):
    """π(x) = radial.height(|x − center| / scale), such as an elliptical contour's marginal."""

    def __init__(self, center: float, scale: float, radial: Falloff, accuracy: Accuracy) -> None:
        self.center, self.scale, self.accuracy = center, scale, accuracy
        self.radial = radial if scale > 0 else Radial(0)

    def values(self, x: Array) -> Array:
        if self.scale == 0:
            return np.where(x == self.center, 1.0, 0.0)
        with np.errstate(over="ignore"):
            return self.radial.height((x - self.center) / self.scale)

    def knots(self) -> Array:
        return np.array([self.center])

    def support(self) -> RealSet:
        return LINE if self.scale > 0 else RealSet.points([self.center])

    def hulls(self, alphas: Array) -> tuple[Array, Array]:
        reach = self.scale * self.radial.radius(alphas)
        return self.center - reach, self.center + reach

    def level_set(self, alpha: float, *, strict: bool) -> RealSet:
        (low,), (high,) = self.hulls(np.array([alpha]))
        closed = not (strict and low < self.center < high)
        return RealSet([Piece(low, high, closed, closed)])


class Elliptical(VectorContour):
    """The cut at alpha is {center + factor @ z : ‖z‖ ≤ radial.radius(alpha)}."""

    def __init__(
        self,
        center: Array,
        cov: Array,
        names: tuple[str, ...] | None,
        accuracy: Accuracy,
        df: float = np.inf,
    ) -> None:
        self.center, self.accuracy = center, accuracy
        self.names = names or default_names(center.size)
        self.scales, axes, lengths = _principal_axes(cov)
        self.factor = self.scales[:, None] * axes * lengths
        self.radial = Radial(lengths.size, df)
        self._axes, self._lengths = axes, lengths

    def distance(self, x: Array) -> Array:
        """Return the Mahalanobis distance, which is infinite off a singular law's plane."""
        unit = np.where(self.scales > 0, self.scales, 1.0)
        offset = (x - self.center) / unit
        along = offset @ self._axes
        with np.errstate(over="ignore"):
            distance = np.linalg.norm(along / self._lengths, axis=1)
        if self.radial.rank == self.dimension:
            return np.asarray(distance)
        rounding = 1e-7 * (self.scales > 0) * (1 + np.abs(offset).max(axis=1, keepdims=True))
        rounding = rounding + 1e-14 * np.abs(x) / unit
        off_plane = (np.abs(offset - along @ self._axes.T) > rounding).any(axis=1)
        return np.where(off_plane, np.inf, distance)

    def values(self, x: Array) -> Array:
        return self.radial.height(self.distance(x))

    def peaks(self) -> Array:
        return self.center[None]

    def box(self, alpha: float) -> tuple[Array, Array]:
        reach = self.scales * np.where(self.scales > 0, self.radial.radius(alpha), 0.0)
        return self.center - reach, self.center + reach

    def slack(self, x: Array, alpha: float) -> Array:
        return np.minimum(self.radial.radius(alpha), np.finfo(float).max) - self.distance(x)

    def coordinate(self, index: int) -> Bell:
        return Bell(self.center[index], self.scales[index], self.radial, self.accuracy)


def _principal_axes(cov: Array) -> tuple[Array, Array, Array]:
    """Return the scales, and the correlation's axes and their lengths, so units don't set rank."""
    variances = np.diag(cov)
    scales = np.sqrt(np.abs(variances))
    unit = np.where(scales > 0, scales, 1.0)
    correlation = cov / unit / unit[:, None]
    if not np.allclose(correlation, correlation.T, rtol=0, atol=1e-8):
        raise ValueError("cov is not symmetric. Pass a covariance matrix, not a factor of one.")
    if np.count_nonzero(cov) == np.count_nonzero(variances):
        spectrum, axes = np.diag(correlation), np.eye(len(cov))
    else:
        spectrum, axes = np.linalg.eigh(correlation)
    if spectrum.min() < -1e-8 * max(spectrum.max(), 1) or cov[scales == 0].any():
        raise ValueError(
            "cov is not positive semi-definite: some combination of the coordinates would have a "
            "negative variance. Check the signs of the variances and the size of the covariances."
        )
    kept = spectrum > 4 * len(cov) * np.finfo(float).eps * spectrum.max()
    return scales, axes[:, kept], np.sqrt(spectrum[kept])
