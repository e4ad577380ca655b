"""Many searches for a maximum in the unit cube that need no gradient, advancing in step.

Each is the matrix adaptation evolution strategy of Beyer and Sendhoff (2017). It goes by the ranks
of values alone, and learns the shape of a ridge, a kink or the edge of a jump.
"""

from collections.abc import Callable

import numpy as np

from possibly.numerics.arrays import Array, Indices


class _Strategy:
    """A normal law for each search: its `mean`, and the `shape` that turns noise into steps."""

    def __init__(self, starts: Array, reach: Array) -> None:
        width = starts.shape[1]
        self.brood = 8 + 2 * width
        weights = np.log((self.brood + 1) / 2) - np.log(np.arange(1, self.brood // 2 + 1))
        self._weights = weights / weights.sum()
        self._parents = parents = 1 / np.square(self._weights).sum()
        self._forgetting = (parents + 2) / (parents + width + 5)
        self._from_path = 2 / ((width + 1.3) ** 2 + parents)
        self._from_brood = 2 * (parents - 2 + 1 / parents) / ((width + 2) ** 2 + parents)
        self.mean, self._path = starts.copy(), np.zeros_like(starts)
        self.shape = reach[:, :, None] * np.eye(width)

    def adapt(self, rows: Indices, ranked: Array) -> None:
        """Learn from the noise behind a brood, of shape (rows, brood, width), the best first."""
        chosen, shape, rate = ranked[:, : self._weights.size], self.shape[rows], self._forgetting
        drift = self._weights @ chosen
        self.mean[rows] += (shape @ drift[..., None])[..., 0]
        path = (1 - rate) * self._path[rows] + (self._parents * rate * (2 - rate)) ** 0.5 * drift
        change = self._from_path * path[:, :, None] * path[:, None]
        change += self._from_brood * (chosen.transpose(0, 2, 1) * self._weights) @ chosen
        shape = shape * (1 - (self._from_path + self._from_brood) / 2) + shape @ change / 2
        growth = np.exp(np.minimum(rate / 2 * (np.square(path).mean(axis=1) - 1), 0.5))
        longest = np.linalg.norm(shape, axis=2).max(axis=1)
        self.shape[rows] = shape * np.minimum(growth, 0.5 / longest)[:, None, None]
        self._path[rows] = path


def evolve(
    value: Callable[[Indices, Array], Array],
    starts: Array,
    reach: Array,
    enough: Array,
    goal: Array,
    rounds: int,
) -> tuple[Array, Array]:
    """Return the best point and value of each search, whose first steps are of size `reach`.

    A search ends at its `goal`, or once its better points agree to within `enough` for a while.
    """
    strategy, random = _Strategy(starts, reach), np.random.default_rng(0)
    points, values = starts.copy(), np.full(len(starts), -np.inf)
    going, calm = np.arange(len(starts)), np.zeros(len(starts))
    for _ in range(rounds):
        # All searches share their noise, so that none depends on which others there are.
        noise = random.normal(size=(strategy.brood, starts.shape[1]))
        shape = strategy.shape[going]
        bred = strategy.mean[going, None] + noise @ shape.transpose(0, 2, 1)
        inside = np.clip(bred, 0, 1)
        found = value(np.repeat(going, strategy.brood), inside.reshape(-1, starts.shape[1]))
        found = found.reshape(going.size, -1)
        order, rows = np.argsort(-found, axis=1, kind="stable"), np.arange(going.size)
        top, good = found[rows, order[:, 0]], found[rows, order[:, strategy.brood // 3]]
        better = top > values[going]
        points[going[better]] = inside[rows, order[:, 0]][better]
        values[going[better]] = top[better]
        # A mild penalty lets the mean rest just beyond a face, so that most points lie on it.
        spread = np.maximum(np.linalg.norm(shape, axis=2), 1e-300)[:, None]
        penalty = np.square((bred - inside) / spread).sum(axis=2) * strategy.brood / 16
        ranks = (found[:, None] > found[..., None]).sum(axis=2)
        strategy.adapt(going, noise[np.argsort(ranks + penalty, axis=1, kind="stable")])
        calm[going] = (calm[going] + 1) * (top - good <= enough[going])
        going = going[(calm[going] < 5) & (top < goal[going]) & (spread.max(axis=(1, 2)) > 1e-11)]
        if not going.size:
            break
    return points, values
