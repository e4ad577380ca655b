"""A mixture of normal densities, fitted to points with the number of components left open."""

from dataclasses import dataclass

import numpy as np

from possibly.numerics.arrays import Array

_SIZES = (2, 3, 4, 6, 9, 14, 20)
_MIDDLE_SIZE = 9
LEAST_POINTS = 4
_BLOCK = 2**16  # Numbers handled at a time, so that the work stays in the processor's cache.


@dataclass(frozen=True)
class Mixture:
    """Component k, weighted, has log density tops[k] − ‖(x − means[k]) @ whiteners[k]‖² / 2."""

    tops: Array
    means: Array
    whiteners: Array

    def components(self, x: Array) -> Array:
        """Return each component's log density, with shape (components, points)."""
        offsets = x - self.means[:, None]
        white = offsets * self.whiteners if x.shape[1] == 1 else offsets @ self.whiteners
        return np.asarray(self.tops[:, None] - np.einsum("kni,kni->kn", white, white) / 2)

    def log_density(self, x: Array) -> Array:
        size = max(1, _BLOCK // self.means.size)
        result = np.empty(len(x))
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(x), size):
                result[start : start + size] = normalised(self.components(x[start : start + size]))[
                    0
                ]
        return np.fmax(result, -np.inf)

    def box(self, level: float) -> tuple[Array, Array]:
        """Return a box around {log density ≥ level}: there some component has its share of it."""
        squared_radii = 2 * (self.tops + np.log(self.tops.size) - level)
        spreads = np.linalg.norm(np.linalg.inv(self.whiteners), axis=1)
        reached = squared_radii >= min(0, squared_radii.max())
        reach = np.sqrt(np.maximum(squared_radii, 0))[:, None] * spreads
        return (self.means - reach)[reached].min(axis=0), (self.means + reach)[reached].max(axis=0)


def fit_mixture(points: Array, rng: np.random.Generator) -> Mixture:
    """Fit by expectation-maximisation, choosing the size by the Bayesian information criterion."""
    count, dimension = points.shape
    trial = points[rng.permutation(count)[: max(1500, 20 * dimension)]]
    floor = resolution(trial)
    penalty = (dimension + 1) * (dimension + 2) / 4 * np.log(len(trial))
    best, best_score = _refined(trial, np.ones((1, len(trial))), floor, steps=1)
    best_score -= penalty
    seeds, ranks = _spread_distances(trial, floor, rng), _ranks_along_main_axis(trial)
    sizes = [size for size in _SIZES if size * 2 * (dimension + LEAST_POINTS) <= len(trial)]
    for size in sizes:
        # Far-flung seeds find separate modes; slices of equal mass suit skew and heavy tails.
        starts = [seeds[:size].argmin(axis=0), ranks * size // len(trial)]
        # Where fewer components have not helped, only separate modes can, which many seeds show.
        if not (promising := size <= 2 * best.tops.size + 1):
            starts = starts[: size in (_MIDDLE_SIZE, sizes[-1])]
        for labels in starts:
            shares = (labels == np.arange(size)[:, None]).astype(float)
            goal = best_score + penalty * np.count_nonzero(shares.sum(axis=1) >= LEAST_POINTS)
            mixture, score = _refined(trial, shares, floor, steps=25 if promising else 2, goal=goal)
            score -= penalty * mixture.tops.size
            if score > best_score:
                best, best_score = mixture, score
    more = points[:: 1 + count // max(20_000, 400 * dimension)]
    shares = normalised(best.components(more))[1]
    return _refined(more, shares, floor, steps=10 if best.tops.size > 1 else 1)[0]


def normalised(logs: Array) -> tuple[Array, Array]:
    """Return the log of the sum over components, and each one's share of it."""
    top = logs.max(axis=0)
    # The floor avoids slow underflow, and is taken off so that a wild point's share is exactly 0.
    shares = np.exp(np.maximum(logs - top, -200.0))
    shares *= shares > 1e-86
    total = shares.sum(axis=0)
    return top + np.log(total), shares / total


def _refined(
    points: Array, shares: Array, floor: Array, *, steps: int, goal: float = -np.inf
) -> tuple[Mixture, float]:
    """Return the mixture after some steps from the given shares, and its log likelihood."""
    score = -np.inf
    for left in reversed(range(steps)):
        mixture = _from_shares(points, shares, floor)
        logs, shares = normalised(mixture.components(points))
        previous, score = score, float(logs.sum())
        gain = abs(score - previous)
        if gain < 1e-4 * len(points) or is_hopeless(gain, left, goal - score):
            break
    return mixture, score


def is_hopeless(gain: float, steps_left: int, behind: float) -> bool:
    """Return whether a fit is too far behind to catch up, given that its gains shrink."""
    return gain * (steps_left + 1) / 2 < behind


def _from_shares(points: Array, shares: Array, floor: Array) -> Mixture:
    dimension, counts = points.shape[1], shares.sum(axis=1)
    kept = counts >= min(LEAST_POINTS, counts.max())
    shares, counts = shares[kept], counts[kept]
    means = shares @ points / counts[:, None]
    offsets = points - means[:, None]
    cov = (offsets * shares[:, :, None]).transpose(0, 2, 1) @ offsets / counts[:, None, None]
    scales = np.sqrt(np.diagonal(cov, axis1=1, axis2=2) + floor**2)
    # With few points for its dimension, a component's correlations are mostly noise.
    shrink = np.clip((dimension / counts) ** 2, 1e-10, 1)[:, None, None]
    correlation = cov / scales[:, :, None] / scales[:, None] * (1 - shrink)
    correlation[:, np.arange(dimension), np.arange(dimension)] = 1
    whiteners = (
        np.linalg.inv(np.linalg.cholesky(correlation)).transpose(0, 2, 1) / scales[:, :, None]
    )
    tops = np.log(counts / counts.sum()) + np.log(np.diagonal(whiteners, axis1=1, axis2=2)).sum(
        axis=1
    )
    return Mixture(tops, means, whiteners)


def resolution(points: Array) -> Array:
    """Return the least spread of a component, so that none collapses onto tied values."""
    gaps = np.diff(np.sort(points, axis=0), axis=0)
    usual = [
        np.quantile(column[column > 0], 0.25, method="lower") if column.any() else 0
        for column in gaps.T
    ]
    rounding = 1e-14 * np.abs(np.median(points, axis=0))
    return np.asarray(np.maximum(0.6 * np.array(usual), np.maximum(rounding, 1e-100)))


def _spread_distances(points: Array, floor: Array, rng: np.random.Generator) -> Array:
    """Return the squared distances to seeds, each drawn far from those before it."""
    scaled = (points - points.mean(axis=0)) / (points.std(axis=0) + floor)
    rows, nearest = [], np.full(len(points), np.inf)
    weights = np.ones(len(points))
    for _ in range(_SIZES[-1]):
        choices = scaled[rng.choice(len(points), size=4, p=weights / weights.sum())]
        offsets = scaled - choices[:, None]
        distances = np.einsum("kni,kni->kn", offsets, offsets)
        rows.append(distances[np.minimum(distances, nearest).sum(axis=1).argmin()])
        nearest = np.minimum(nearest, rows[-1])
        weights = nearest + 1e-300
    return np.array(rows)


def _ranks_along_main_axis(points: Array) -> Array:
    spread = points.std(axis=0)
    scaled = (points - points.mean(axis=0)) / np.where(spread > 0, spread, 1.0)
    axis = np.linalg.eigh(scaled.T @ scaled)[1][:, -1]
    return np.asarray(np.argsort(np.argsort(scaled @ axis)))
