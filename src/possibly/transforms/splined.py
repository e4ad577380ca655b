"""A smooth stand-in for a law whose density SciPy gives slowly or noisily, built from its cdf."""

from dataclasses import replace

import numpy as np
import scipy

from possibly.numerics.arrays import FAR, Array, ArrayFunction, Mask
from possibly.transforms.laws import Law, log_noise

_TOLERANCE = 1e-9  # A share of the nearer tail. Tails that hold less are continued, not measured.
_ROUNDED = 1e-6  # A smaller tail has lost that share to the rounding of 1 − cdf.
_NOISY = 3e-9
_MOST_NODES, _MOST_STEPS, _HALVINGS = 3000, 100, 12


class _Axis:
    """A coordinate that covers the whole line, in which power tails are straight."""

    def __init__(self, law: Law, quartiles: Array) -> None:
        self._low, self._high = law.low, law.high
        self._median, self._spread = quartiles[1], np.ptp(quartiles)
        self._ends = [(end, sign) for end, sign in [(law.low, 1), (law.high, -1)] if abs(end) < FAR]

    def of(self, x: Array) -> Array:
        if not self._ends:
            return np.asarray(np.arcsinh((x - self._median) / self._spread))
        return np.asarray(sum(sign * np.log(np.abs(x - end)) for end, sign in self._ends))

    def log_rate(self, x: Array) -> Array:
        """Return the log of the coordinate's derivative."""
        if not self._ends:
            return np.asarray(-np.log(np.hypot(x - self._median, self._spread)))
        return np.asarray(np.logaddexp.reduce([-np.log(np.abs(x - end)) for end, _ in self._ends]))

    def point(self, u: Array) -> Array:
        if not self._ends:
            return np.asarray(self._median + self._spread * np.sinh(u))
        if len(self._ends) == 2:
            return np.asarray(
                self._low * scipy.special.expit(-u) + self._high * scipy.special.expit(u)
            )
        ((end, sign),) = self._ends
        return np.asarray(end + sign * np.exp(sign * u))

    def inside(self, x: Array) -> Array:
        return np.asarray(np.clip(x, *np.nextafter([self._low, self._high], self._median)))


class _Odds:
    """The log odds of the cdf: a quintic spline through its values at x, and straight beyond."""

    def __init__(self, axis: _Axis, x: Array, cdf: Array) -> None:
        from scipy.interpolate import make_interp_spline

        u, z = axis.of(x), scipy.special.logit(cdf)
        self._axis, self._span = axis, u[[0, -1]]
        self._spline = make_interp_spline(u, z, k=5)
        self._slopes = (np.diff(z) / np.diff(u))[[0, -1]]

    def _at(self, x: Array) -> tuple[Array, Array]:
        """Return the log odds and their slope along the axis."""
        u = self._axis.of(self._axis.inside(x))
        near = np.clip(u, *self._span)
        slope = np.where(u == near, self._spline(near, 1), self._slopes[(u > near).astype(int)])
        return self._spline(near) + slope * (u - near), slope

    def cdf(self, x: Array) -> Array:
        return np.asarray(scipy.special.expit(self._at(x)[0]))

    def sf(self, x: Array) -> Array:
        return np.asarray(scipy.special.expit(-self._at(x)[0]))

    def log_density(self, x: Array) -> Array:
        z, slope = self._at(x)
        rate = self._axis.log_rate(self._axis.inside(x)) + np.log(np.maximum(slope, 1e-300))
        return np.asarray(rate + scipy.special.log_expit(z) + scipy.special.log_expit(-z))


def is_noisy(law: Law, quartiles: Array) -> bool:
    """Return whether the density has lost digits, as that of Gamma(10⁷) has."""
    # A power of two keeps the points evenly spaced, so that their own rounding is not counted.
    step = 2 ** np.floor(np.log2(max(1e-6 * np.ptp(quartiles), 1e-300)))
    start = quartiles[0]
    return bool(step >= 4 * np.spacing(abs(start))) and log_noise(law, start, step) > _NOISY


def splined(law: Law, quartiles: Array) -> Law:
    """Return the law with the spline's density, and its cdf wherever that has proved right."""
    x, odds, failed = _refined(law, _Axis(law, quartiles), quartiles)
    failed = np.pad(failed, 1)

    def checked(own: ArrayFunction, fitted: ArrayFunction) -> ArrayFunction:
        def tail(points: Array) -> Array:
            mass, doubtful = fitted(points), failed[np.searchsorted(x, points)]
            if doubtful.any():
                mass[doubtful] = own(points[doubtful])
            return mass

        return tail

    cdf, sf = checked(law.cdf, odds.cdf), checked(law.sf, odds.sf)
    return replace(law, log_density=_levelled(odds.log_density, x), cdf=cdf, sf=sf, rough=True)


def _levelled(log_density: ArrayFunction, nodes: Array) -> ArrayFunction:
    """Take the spline's ripples out of stretches on which the density is flat."""
    logs = log_density(nodes)
    still = np.convolve(np.abs(np.diff(logs)) < _TOLERANCE, np.ones(4), "valid") == 4
    flats = logs[:-4][still]
    flats = flats[np.unique(flats.round(3), return_index=True)[1]]

    def levelled(x: Array) -> Array:
        logs = log_density(x)
        for flat in flats:
            logs = np.where(np.abs(logs - flat) < 1e-3, flat, logs)
        return logs

    return levelled


def _refined(law: Law, axis: _Axis, quartiles: Array) -> tuple[Array, _Odds, Mask]:
    """Halve each gap until the spline foresees the new node. Return those where it never did."""
    x, cdf = _first_nodes(law, axis, quartiles)
    errors, going = np.ones(x.size - 1), np.ones(x.size - 1, dtype=bool)
    for _ in range(_HALVINGS):
        u, gaps = axis.of(x), np.flatnonzero(going)
        middles = axis.point(u[gaps] / 2 + u[gaps + 1] / 2)
        room = (u[gaps] < axis.of(middles)) & (axis.of(middles) < u[gaps + 1])
        gaps, middles = gaps[room], middles[room]
        if not 0 < gaps.size < _MOST_NODES - x.size:
            break
        seen = np.fmin(np.fmax(law.cdf(middles), cdf[gaps]), cdf[gaps + 1])
        missed = np.abs(_Odds(axis, x, cdf).cdf(middles) - seen)
        error = missed / (np.minimum(seen, 1 - seen) + _ROUNDED)
        # An error that is small and no longer falls is noise, which more nodes would magnify.
        going[gaps] = (error > _TOLERANCE) & ((error < errors[gaps] / 4) | (missed > _ROUNDED))
        errors[gaps] = error
        errors, going = (np.insert(each, gaps, each[gaps]) for each in (errors, going))
        x, cdf = np.insert(x, gaps + 1, middles), np.insert(cdf, gaps + 1, seen)
    return x, _Odds(axis, x, cdf), errors > _TOLERANCE


def _first_nodes(law: Law, axis: _Axis, quartiles: Array) -> tuple[Array, Array]:
    """Walk out from the median on each side until the tail is negligible but still measurable."""
    lower, middle, upper = axis.of(quartiles)
    nodes = [(quartiles[1], float(law.cdf(quartiles[1])))]
    for step in ((lower - middle) / 4, (upper - middle) / 4):
        u, last = middle, 0.5
        for _ in range(_MOST_STEPS):
            with np.errstate(over="ignore"):
                x = axis.point(u + step)
            cdf = float(law.cdf(x)) if abs(x) < FAR and x == axis.inside(x) else np.nan
            tail = 1 - cdf if step > 0 else cdf
            if not 1e-3 * _TOLERANCE < tail <= last + 1e-15:
                step /= 3
                continue
            nodes.append((x, cdf))
            u, last, step = u + step, tail, 1.15 * step
            if tail < _TOLERANCE:
                break
    x, cdf = np.array(nodes).T
    first = np.unique(axis.of(x), return_index=True)[1]
    return x[first], cdf[first]
