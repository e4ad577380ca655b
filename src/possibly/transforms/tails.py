"""A law's tail probabilities, with relative accuracy even where SciPy takes 1 − cdf."""

from functools import cached_property

import numpy as np

from possibly.numerics.arrays import FAR, Array, Mask
from possibly.numerics.bisection import boundary
from possibly.numerics.grids import ladder
from possibly.numerics.tables import Table
from possibly.transforms.laws import Law
from possibly.transforms.splined import is_noisy, splined

_SMALL = 1e-6  # Below this, 1 − cdf has lost too many digits.
_LOG_TINY = -691.0  # A tail below 1e-300 is left as SciPy gives it.
_TERMS = 2**16  # How much of a term-by-term cdf is added up before an integral takes over.


class Tail:
    """The probability beyond x on one side: P{X ≤ x} for side −1, and P{X > x} for side +1.

    `rungs` lead outward from the median for as long as there is probability left, and `masses`
    holds what lies beyond each.
    """

    def __init__(self, law: Law, side: int, median: float, spread: float) -> None:
        self._law, self._side, self._median = law, side, median
        self._bound = law.high if side > 0 else law.low
        self._scipy = law.sf if side > 0 else law.cdf
        self._trusted = np.inf
        self.rungs = np.empty(0)
        rungs = ladder(median, spread * 0.57, self._bound)
        if law.discrete:
            rungs = side * np.unique(side * np.floor(rungs))
        if law.summed and side > 0:
            self._scipy, self._trusted = self._summed, median + _TERMS
        masses = np.empty(0)
        while masses.size < rungs.size and not (masses[-1:] < 1e-300).any():
            block = rungs[masses.size : 3 * masses.size + 16]
            masses = np.append(masses, self(block))
            # Far out, SciPy's quadrature misses the bulk, and the tail seems to grow again.
            broken = np.flatnonzero(~(np.diff(masses) <= 1e-12 * masses[1:]) | (masses[1:] < 0))
            if broken.size and self._trusted > side * rungs[broken[0]]:
                self._trusted = side * rungs[broken[0]]
                masses = masses[: broken[0] + 1]
        size = min(masses.size, np.count_nonzero(masses >= 1e-300) + 1)
        self.rungs, self.masses = rungs[:size], masses[:size]

    def __call__(self, x: Array) -> Array:
        mass = self._from_scipy(x)
        doubtful = self._doubtful(x, mass)
        if doubtful.any() and self._law.discrete and self.rungs.size:
            mass[doubtful] = self._table(x[doubtful])
        elif doubtful.any():
            mass[doubtful] = self._integral(x[doubtful], np.fmax(mass[doubtful], 0))
        return mass

    @cached_property
    def _table(self) -> Table:
        """The integral for a discrete law, whose heavy tail may be read at many outcomes."""
        first = self._side * self._trusted
        edges = np.sort(ladder(first, abs(first - self._median) + 1, self._bound)[:30])
        return Table(lambda x: self._integral(x, np.zeros(x.size)), edges, 1e-10)

    def _from_scipy(self, x: Array) -> Array:
        outward, mass = self._side * x, np.zeros(x.shape)
        near = (outward <= self._trusted) & (
            outward < self._side * self._bound + self._law.discrete
        )
        if near.any():
            mass[near] = self._scipy(x[near])
        return mass

    def _doubtful(self, x: Array, mass: Array) -> Mask:
        outward = self._side * x
        if self._law.discrete:
            return np.asarray((self._trusted < outward) & (outward < self._side * self._bound))
        if self._law.rough:
            return np.zeros(x.shape, dtype=bool)
        # A difference from 1 gives itself away by being a multiple of 1's rounding error.
        coarse = ~(mass >= _SMALL) & ~(mass * 2.0**56 % 1 > 0) | (mass < 0)
        in_tail = (self._side * self._median < outward) & (outward < self._side * self._bound)
        return np.asarray(coarse & in_tail)

    def last_cheap(self) -> float:
        """Return the rung beyond which the density would have to be integrated."""
        sound = ~self._doubtful(self.rungs, self._from_scipy(self.rungs))
        return float(self.rungs[np.logical_and.accumulate(sound | (self.masses < 1e-16))][-1])

    def _integral(self, x: Array, otherwise: Array) -> Array:
        """Integrate the density outward from x."""
        from scipy.integrate import tanhsinh

        def log_density(u: Array, start: Array, scale: Array) -> Array:
            y = np.clip(start + self._side * scale * u, -FAR, FAR)
            logs = np.where(np.abs(y) < FAR, self._log_density(y), -np.inf) + np.log(scale)
            return np.asarray(np.nan_to_num(logs, nan=-1e4, neginf=-1e4, posinf=-1e4))

        room = np.abs(self._bound - x)
        scale = np.minimum(np.abs(x - self._median), room)
        start = x + self._law.discrete / 2
        mass, live = otherwise.copy(), log_density(np.zeros(x.size), start, scale) > _LOG_TINY
        if live.any():
            arguments = (start[live], scale[live])
            with np.errstate(all="ignore"):
                result = tanhsinh(
                    log_density,
                    0,
                    (room / scale)[live],
                    args=arguments,
                    log=True,
                    maxlevel=5,
                    rtol=-26,
                )
            # Short of convergence, the estimate of its error is added, which is the safe side.
            total = np.exp(result.integral.real) + np.nan_to_num(np.exp(result.error.real))
            mass[live] = np.where(np.isfinite(total), total, otherwise[live])
        return mass

    def _log_density(self, y: Array) -> Array:
        """Return the log density; of a discrete law, a smooth curve through its masses."""
        if not self._law.discrete:
            return self._law.log_density(y)
        whole = np.floor(y)
        here, above = self._law.log_density(np.array([whole, whole + 1]))
        with np.errstate(invalid="ignore"):
            return np.asarray(here + (y - whole) * (above - here))

    @cached_property
    def _sums(self) -> Array:
        last = self._median + _TERMS
        masses = np.exp(self._law.log_density(np.arange(last, self._median, -1)))
        rest = self._integral(np.array([last]), np.zeros(1)) if last < self._bound else [0.0]
        return np.cumsum(np.append(rest, masses))[::-1]

    def _summed(self, x: Array) -> Array:
        beyond = x >= self._median
        mass = self._sums[np.where(beyond, x - self._median, 0).astype(int)]
        if not beyond.all():
            mass[~beyond] = self._law.sf(x[~beyond])
        return np.asarray(mass)


class Tails:
    """Both tails of a law, and the probability between two points."""

    def __init__(self, law: Law) -> None:
        self.quartiles = _quartiles(law)
        if law.rough or (not law.discrete and is_noisy(law, self.quartiles)):
            law = splined(law, self.quartiles)
        self.law = law
        lower, self.median, upper = self.quartiles
        least = max(float(law.discrete), np.spacing(abs(self.median)))
        self.lower = Tail(law, -1, self.median, max(self.median - lower, least))
        self.upper = Tail(law, +1, self.median, max(upper - self.median, least))
        self.parts = [(weight, Tails(part)) for weight, part in law.parts]

    def signed(self, x: Array) -> Array:
        """Return the cdf, less 1 above the median, so that it is precise in both tails."""
        upper = x > self.median
        result = np.empty(x.shape)
        result[~upper], result[upper] = self.lower(x[~upper]), -self.upper(x[upper])
        return result

    def between(self, a: Array, b: Array) -> Array:
        """Return the probability above the lower of a and b, up to and including the higher."""
        if self.parts:
            return np.asarray(sum(weight * part.between(a, b) for weight, part in self.parts))
        points, index = np.unique(np.append(a, b), return_inverse=True)
        at_a, at_b = self.signed(points)[index].reshape(2, -1)
        straddles = (b > self.median).astype(float) - (a > self.median)
        return np.asarray(np.abs(at_b - at_a + straddles))


def _quartiles(law: Law) -> Array:
    shares = np.array([0.25, 0.5, 0.75])
    if law.summed and np.isfinite(law.low):
        # SciPy's own search would add up terms without limit in a very heavy tail.
        masses = np.exp(law.log_density(law.low + np.arange(_TERMS, dtype=float)))
        if masses.max() > 1e-4:
            return np.asarray(law.low + np.searchsorted(np.cumsum(masses), shares), dtype=float)
    if law.parts:
        ends = np.array([part.ppf(shares) for _, part in law.parts])
        return boundary(lambda x: law.cdf(x) >= shares[:, None], ends.max(0), ends.min(0))[0]
    quartiles = law.ppf(shares)
    if not np.isfinite(quartiles).all():
        raise ValueError(f"SciPy cannot compute the quartiles of {law.name}. Check its parameters.")
    return quartiles
