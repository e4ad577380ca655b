"""P{order(X) ≤ level} for a law on the line, from the order's monotone runs and the cdf."""

import numpy as np

from possibly.numerics.arrays import Array, ArrayFunction, Mask
from possibly.numerics.grids import ladder, subdivided
from possibly.numerics.landscape import Landscape, Run
from possibly.transforms.orders import Order, least_if_undefined, user_order
from possibly.transforms.survey import SAMPLES_PER_CELL
from possibly.transforms.tails import Tails

_MAX_RUNS, _MAX_OWN_RUNS, _MAX_ROUGH_RUNS = 20_000, 1000, 200
_LIGHT = 1e-18
_NEGLIGIBLE_SHARE = 1e-13
_PAIRS = 2**18  # How many (level, run) pairs are solved at a time.


def _order_function(tails: Tails, order: Order, typical: Array) -> ArrayFunction:
    """Return any kind of order as a function on arrays."""
    if callable(order):
        return user_order(order, typical)
    if order is None:
        return _log_density(tails)
    if order == "symmetric":
        # Among integers, the upper tail of x includes x.
        return lambda x: np.minimum(tails.lower(x), tails.upper(x - tails.law.discrete))
    return np.positive if order == "cumulative" else np.negative


def _log_density(tails: Tails) -> ArrayFunction:
    """Return the log density. At an end of the support, where SciPy may give 0, it is the limit."""
    law, function = tails.law, least_if_undefined(tails.law.log_density)
    ends = np.array([end for end in (law.low, law.high) if np.isfinite(end)])
    if law.discrete or not ends.size:
        return function
    step = np.nextafter(ends, tails.median) - ends
    at, near, further = function(ends + np.outer([0, 1, 64], step))
    cut_off = (at == -np.inf) & np.isfinite(near) & (near > further - 1e-6)
    if not cut_off.any():
        return function

    def with_limits(x: Array) -> Array:
        for end, inward in zip(ends[cut_off], step[cut_off], strict=True):
            x = np.where(x == end, end + inward, x)
        return function(x)

    return with_limits


def _least_masses(run: Run) -> Array:
    """Return a lower bound on the mass from the foot of a log density's run to each point."""
    return np.append(0.0, np.cumsum(np.exp(np.minimum(run.y[:-1], 700)) * np.abs(np.diff(run.x))))


class LevelMass:
    """The law of order(X). `edges` are the cells of the law's survey."""

    def __init__(self, tails: Tails, order: Order, edges: Array) -> None:
        law = self.law = tails.law
        # A rough law's density is only an order, and says nothing sure about mass.
        self._tails, self._by_density = tails, order is None and not law.rough
        # A density's features show in the survey; an order of the user's may have any.
        grid = subdivided(edges, SAMPLES_PER_CELL * (16 if callable(order) else 1))
        bounds = np.array([law.low, law.high])
        if order is None:
            far = [tails.lower.rungs, tails.upper.rungs, bounds[np.isfinite(bounds)]]
        else:
            far = [ladder(tails.median, np.ptp(edges), bound) for bound in bounds]
        beyond = np.concatenate(far)
        grid = np.union1d(grid, beyond[(beyond < edges[0]) | (beyond > edges[-1])])
        grid = np.unique(np.floor(grid)) if law.discrete else grid
        inner = edges[:-1] + np.diff(edges) * 0.382
        function = _order_function(tails, order, np.floor(inner) if law.discrete else inner)
        self.order = Landscape(function, grid, unit=float(order is None), integer=law.discrete)
        runs = self.order.runs
        # The outermost runs are taken to go on to the ends of the support.
        walls = np.concatenate([[law.low - law.discrete], self.order.knots[1:-1], [law.high]])
        self._rising = np.array([run.x[0] < run.x[-1] for run in runs])
        self._feet = np.where(self._rising, walls[:-1], walls[1:])
        self._ranges = np.array([(run.y[0], run.y[-1]) for run in runs])
        self._strides = np.array([np.ptp(run.x[:3]) for run in runs])
        self._least = [_least_masses(run) for run in runs if self._by_density and not law.discrete]
        by_top = np.argsort(self._ranges[:, 1])
        self._tops = self._ranges[by_top, 1]
        masses = tails.between(walls[:-1], walls[1:])
        self._whole = np.append(0, np.cumsum(masses[by_top]))
        self._heavy, self._light = masses > _LIGHT, (masses > 0) & (masses <= _LIGHT)
        self._light_mass = masses[self._light].sum()
        if law.rough and order is None and len(runs) > _MAX_ROUGH_RUNS:
            raise ValueError(
                f"The cdf of {law.name} has too many corners and gaps to imply a density. Give it "
                "a _pdf, build it with stats.rv_histogram, or pass order='symmetric'."
            )
        limit = _MAX_RUNS if order is None else _MAX_OWN_RUNS
        if np.count_nonzero(masses) > limit:
            raise ValueError(
                f"The order rises and falls more than {limit:,} times. Smooth it, or transform "
                "draws from the law."
            )

    def __call__(self, levels: Array) -> Array:
        distinct, index = np.unique(levels, return_inverse=True)
        mass = self._whole[np.searchsorted(self._tops, distinct, side="right")]
        size = max(1, _PAIRS // len(self._tops))
        for start in range(0, distinct.size, size):
            block, part = distinct[start : start + size], mass[start : start + size]
            part += self._partial(block, self._heavy)
            # Runs far out in the tails are solved only where they could show in the total.
            shows = self._light_mass > 1e-11 * part
            part[~shows] += self._light_mass
            part[shows] += self._partial(block[shows], self._light)
        return np.where(distinct >= self._tops[-1], 1.0, np.minimum(mass, 1.0))[index]

    def _partial(self, levels: Array, among: Mask) -> Array:
        """Add up, over the runs that cross each sorted level, the mass from foot to crossing."""
        first, last = np.searchsorted(levels, self._ranges.T)
        crossed = np.flatnonzero(among & (last > first))
        if not crossed.size:
            return np.zeros(levels.size)
        which, brackets, least = [], [], np.zeros(levels.size)
        for number in crossed:
            run, span = self.order.runs[number], slice(first[number], last[number])
            which.append(np.arange(span.start, span.stop))
            brackets.append(run.brackets(levels[span]))
            if self._least:
                least[span] += self._least[number][
                    np.searchsorted(run.y, levels[span], "right") - 1
                ]
        level, run_of = np.concatenate(which), crossed.repeat((last - first)[crossed])
        spare = _NEGLIGIBLE_SHARE * least[level] if self._least else None
        ends, heights = np.concatenate(brackets, axis=1)
        point, rest = self.order.crossings(ends, heights, levels[level], spare)
        rising = self._rising[run_of]
        feet = self._feet[run_of]
        mass = self._tails.between(feet, point - (self.law.discrete & ~rising))
        if not (self.law.discrete or self.law.rough):
            # Rounding flattens the very bottom of a smooth valley, which truly is one point.
            bottom = levels[level] == self._ranges[run_of, 0]
            mass[bottom & (np.abs(point - feet) < 1e-4 * self._strides[run_of])] = 0.0
            with np.errstate(invalid="ignore", over="ignore"):
                density = np.exp(levels[level] if self._by_density else self.law.log_density(point))
                sliver = np.where(rising, rest, -rest) * density
                mass = np.maximum(mass + np.where(np.isfinite(sliver), sliver, 0.0), 0.0)
                if self._by_density:
                    # Sharper where the crossing is within one float of the support's end.
                    mass = np.fmin(mass, density * (np.abs(point - feet) + np.abs(rest)))
        return np.asarray(np.bincount(level, mass, levels.size), dtype=float)
