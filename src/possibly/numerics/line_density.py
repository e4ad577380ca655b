"""The shape of a density on the line, estimated quickly from any number of points."""

import numpy as np

from possibly.numerics.arrays import FAR, Array, Indices
from possibly.numerics.lookup import blocks, locate
from possibly.numerics.mixtures import LEAST_POINTS, Mixture, is_hopeless, normalised, resolution

_GROUPS, _GAPS = 112, 64
_MOST_PARTS = 64
_STEPS = 25
_SLICES = (1, 2, 3, 5, 8, 12)
# More points than this would buy components that hardly shorten a region.
_MOST_EVIDENCE = 4000
_LEAST_EVIDENCE = 4.0
_HALF = np.concatenate(
    [np.arange(0.1, 4, 0.1), np.geomspace(4, 1e3, 12), np.geomspace(1e4, 1e99, 9)]
)
_NODES = np.concatenate([-_HALF, [0.0], _HALF])


class Lines:
    """The straight lines through the points (x, y), and level beyond them."""

    def __init__(self, x: Array, y: Array) -> None:
        self.x = x
        # Entry i is for the stretch above i of the points.
        self._starts, self._heights = np.append(x[0], x), np.append(y[0], y)
        self._slopes = np.pad(np.diff(y) / np.diff(x), 1)

    def __call__(self, x: Array) -> Array:
        cells, result = locate(self.x, x), np.empty(x.size)
        for block in blocks(x.size):
            cell = cells[block]
            rise = (x[block] - self._starts.take(cell)) * self._slopes.take(cell)
            np.add(rise, self._heights.take(cell), out=result[block])
        return result


def fit_order(points: Array) -> Lines:
    """Return a function that rises with the density of a normal mixture fitted to the points."""
    groups = _Groups(np.sort(points))
    apart = groups.separated()
    shares = np.cumsum(groups.counts) / groups.counts.sum()
    best, best_score, failures = groups.fitted(apart), -np.inf, 0
    for slices in _SLICES:
        starts = np.union1d(apart, np.searchsorted(shares, np.arange(slices) / slices, "right"))
        if failures == 2 or (slices > 1 and starts.size * 2 * LEAST_POINTS > points.size):
            break
        fit = groups.fitted(starts, best_score) if slices > 1 else best
        failures += 1
        if fit[1] > best_score:
            best, best_score, failures = fit, fit[1], 0
    return _outline(best[0], points.size)


def _outline(mixture: Mixture, size: int) -> Lines:
    """Return minus the root of the fall in log density, which is straight beside a normal mode."""
    x = np.unique(np.clip(mixture.means + _NODES / mixture.whiteners[:, 0], -FAR, FAR))
    logs = np.maximum(mixture.log_density(x[:, None]), -1e300)
    while (wiggle := _chance_wiggle(x, logs, size)) is not None:
        x, logs = np.delete(x, wiggle), np.delete(logs, wiggle)
    return Lines(x, -np.sqrt(logs.max() - logs))


def _chance_wiggle(x: Array, logs: Array, size: int) -> slice | None:
    """Return a valley and the lower peak beside it, if `size` points hardly show them.

    Their evidence is the log likelihood that is lost by levelling them. Left in, they would split
    the region of a law with one mode.
    """
    density = np.exp(logs - logs.max())
    masses = density * np.gradient(x)
    rising = np.diff(logs) > 0
    turns = np.flatnonzero(rising[:-1] != rising[1:]) + 1
    for before, valley, after in zip(turns, turns[1:], turns[2:], strict=False):
        if not rising[valley]:
            continue
        way, peak = (1, after) if logs[before] >= logs[after] else (-1, before)
        high = (density > (density[valley] + density[peak]) / 2)[::way]
        start, top = (valley, peak) if way > 0 else (x.size - 1 - valley, x.size - 1 - peak)
        if not high[top] or high[top:].all():
            continue
        ends = np.flatnonzero(high[:start])[-1], top + int(high[top:].argmin())
        first, last = ends if way > 0 else (x.size - 1 - ends[1], x.size - 1 - ends[0])
        inside = slice(first + 1, last)
        level = masses[inside].sum() / np.gradient(x)[inside].sum()
        lost = masses[inside] @ (logs[inside] - logs.max() - np.log(level))
        if lost * size / masses.sum() < _LEAST_EVIDENCE:
            return inside
    return None


class _Groups:
    """Sorted points, summed up in runs of neighbours that span none of the widest gaps."""

    def __init__(self, points: Array) -> None:
        size = points.size
        if size <= _GROUPS + _GAPS:
            starts = np.arange(size)
        else:
            widest = np.argpartition(np.diff(points), -_GAPS)[-_GAPS:]
            starts = np.union1d(np.arange(_GROUPS) * size // _GROUPS, widest + 1)
        sizes = np.diff(starts, append=size)
        self.counts = sizes.astype(float)
        self._means = np.add.reduceat(points, starts) / sizes
        squares = np.square(points - self._means.repeat(sizes))
        self._variances = np.add.reduceat(squares, starts) / sizes
        lower, self._median, upper = points[[size // 4, size // 2, 3 * size // 4]]
        self._spread = upper - lower
        self._floor = float(resolution(points[:, None])[0]) ** 2
        evidence = min(size, _MOST_EVIDENCE)
        # The Bayesian information criterion's price of a component.
        self._penalty = 1.5 * np.log(evidence) * size / evidence

    def separated(self) -> Indices:
        """Return the first group of each stretch that is best described apart from the others."""
        starts, stretches = [0], [(0, self.counts.size)]
        while stretches and len(starts) < _MOST_PARTS:
            first, stop = stretches.pop(0)
            groups = np.arange(first, stop)
            upward, downward = self._running_scores(groups), self._running_scores(groups[::-1])
            scores = upward[:-1] + downward[-2::-1]
            if scores.max(initial=-np.inf) > upward[-1] + self._penalty:
                starts.append(first + 1 + int(scores.argmax()))
                stretches += [(first, starts[-1]), (starts[-1], stop)]
        return np.sort(starts)

    def _running_scores(self, groups: Indices) -> Array:
        """Return the log likelihood of one component for the first one, two, … of the groups."""
        counts, offsets = self.counts[groups], self._means[groups] - self._means[groups[0]]
        total = np.cumsum(counts)
        squares = np.cumsum(counts * (offsets**2 + self._variances[groups])) / total
        variances = np.maximum(squares - (np.cumsum(counts * offsets) / total) ** 2, 0.0)
        scores = total * (np.log(total) - np.log(variances + self._floor) / 2)
        return np.where(total >= LEAST_POINTS, scores, -np.inf)

    def fitted(self, starts: Indices, to_beat: float = -np.inf) -> tuple[Mixture, float]:
        """Return the mixture that expectation-maximisation grows from stretches, and its score."""
        labels = np.searchsorted(starts, np.arange(self.counts.size), side="right") - 1
        shares, score = (labels == np.arange(starts.size)[:, None]).astype(float), -np.inf
        for left in reversed(range(_STEPS if starts.size > 1 else 1)):
            weights = shares * self.counts
            totals = weights.sum(axis=1)
            if not (kept := totals > 0.1).all():
                weights, totals = weights[kept], totals[kept]
            means = weights @ self._means / totals
            squares = np.square(self._means - means[:, None]) + self._variances
            variances = np.einsum("kn,kn->k", weights, squares) / totals + self._floor
            # A component with few points is no mode, but it keeps outliers out of the others.
            few = totals < LEAST_POINTS - 0.5
            variances[few] += np.square(means[few] - self._median) + self._spread**2
            precisions = 1 / variances
            tops = np.log(totals) + np.log(precisions) / 2
            logs, shares = normalised(tops[:, None] - squares * (precisions[:, None] / 2))
            previous, score = score, float(logs @ self.counts)
            gain, behind = abs(score - previous), to_beat - score + self._penalty * tops.size
            if gain < 0.04 * self._penalty or is_hopeless(gain, left, behind):
                break
        mixture = Mixture(tops, means[:, None], np.sqrt(precisions)[:, None, None])
        return mixture, score - self._penalty * tops.size
