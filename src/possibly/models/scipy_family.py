"""Any of SciPy's classic distribution families as a model."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from possibly.inference.experiment import Experiment, Model
from possibly.models import checks
from possibly.models.censoring import lifetimes
from possibly.models.custom import Custom
from possibly.models.densities import DENSITIES, burr12_draws
from possibly.models.scipy_routes import BOUNDED_FOR, CensoredFamily, FamilySample, built_in
from possibly.numerics.arrays import Array, real


def from_scipy(family: Any, **fixed: float) -> Model:
    """Return the model of independent draws from a SciPy family, with some parameters fixed.

    The quantities are SciPy's names for the other parameters. A discrete family's loc is 0.
    A continuous family also takes right-censored `CensoredData`.
    genextreme is kept to c ≤ 1, genpareto to c ≥ −1 and pearson3 to |skew| ≤ 2, past which the
    likelihood is unbounded.

    >>> import possibly as ps
    >>> from scipy import stats
    >>> model = ps.models.from_scipy(stats.weibull_min, loc=0)
    >>> ps.infer(model, [1.2, 0.7, 2.3, 1.6, 1.1], rng=1).parameters
    ('c', 'scale')
    """
    from scipy import stats

    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise TypeError(
            "from_scipy needs a classic family such as stats.gamma, not frozen at values, got "
            f"{family!r:.80}. Fix parameters by keyword: from_scipy(stats.gamma, loc=0)."
        )
    values = {name: real(value, name) for name, value in fixed.items()}
    # Some families insist that a count be an int.
    values = {name: int(x) if x.is_integer() and abs(x) < 1e15 else x for name, x in values.items()}
    discrete = isinstance(family, stats.rv_discrete)
    model = _Family(family, {"loc": 0, **values} if discrete else values, discrete)
    if unknown := set(values) - {*model.shapes, "loc", *([] if discrete else ["scale"])}:
        raise ValueError(
            f"{family.name} has no parameter {sorted(unknown)}. Its shapes are {model.shapes}. "
            "Fix a parameter by its own name, as in loc=0."
        )
    for name, value in values.items():
        low, high = model.ranges.get(name, (-np.inf, np.inf))
        if not low <= value <= high or (name, value) == ("scale", 0):
            raise ValueError(f"{name} must lie between {low:g} and {high:g}, got {value}.")
    if family is stats.vonmises and "scale" not in values:
        raise ValueError("SciPy's vonmises is a law on the circle only at one scale. Pass scale=1.")
    if not model.bounds:
        raise ValueError("Every parameter is fixed, so there is nothing to infer.")
    return model


@dataclass(frozen=True, eq=False)
class _Family(Model):
    family: Any
    fixed: dict[str, float]
    discrete: bool

    @cached_property
    def shapes(self) -> list[str]:
        return (self.family.shapes or "").replace(",", " ").split()

    @cached_property
    def _declared(self) -> dict[str, Any]:
        """What SciPy's own families say of their shapes. It has no public name."""
        return {each.name: each for each in getattr(self.family, "_shape_info", list)()}

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The ends of every parameter's range."""
        names = [*self.shapes, *([] if self.discrete else ["loc", "scale"])]
        known = {name: tuple(each.endpoints) for name, each in self._declared.items()}
        known["scale"] = (0.0, np.inf)
        return {name: known.get(name, (-np.inf, np.inf)) for name in names}

    @cached_property
    def bounds(self) -> dict[str, tuple[float, float]]:
        """The ranges of the free parameters."""
        bounds = {name: ends for name, ends in self.ranges.items() if name not in self.fixed}
        for name in bounds.keys() & self._declared.keys():
            if self._declared[name].integrality and self._rejects_fractions():
                raise ValueError(f"{name} is a whole number, so it must be fixed: pass {name}=....")
            bounds[name] = BOUNDED_FOR.get(self.family.name, bounds[name])
        return bounds

    def _rejects_fractions(self) -> bool:
        """Whether a count must be whole, as the negative binomial's need not."""
        with warnings.catch_warnings(action="ignore"):
            return bool(np.isnan(self.family.support(*(0.5 for _ in self.shapes))).any())

    def log_density(self, y: Array, **free: Array | float) -> Array:
        with warnings.catch_warnings(action="ignore"):
            method = self.family.logpmf if self.discrete else self.family.logpdf
            return np.asarray(method(y, **self.fixed, **free))

    def quick_log_density(self, y: Array, **free: Array) -> Array:
        """The same by a route that spreads no shape over y."""
        given: dict[str, Any] = {"scale": 1.0, **self.fixed, **free}
        shapes = [np.asarray(given[name]) for name in self.shapes]
        x = (y - given["loc"]) / given["scale"]
        terms = DENSITIES.get(self.family.name, self._inner_log_density)(x, *shapes)
        terms -= np.log(given["scale"])
        return terms

    def _inner_log_density(self, x: Array, *shapes: Array) -> Array:
        """Call the method that SciPy asks subclasses to define."""
        if self.discrete and 2 * (spread := np.ptp(x) + 1) < x.shape[-1]:
            # Long samples of counts repeat a few values.
            values = np.tile(x.min() + np.arange(spread), (*x.shape[:-1], 1))
            places = (x - x.min()).astype(np.intp)
            return np.take_along_axis(self._inner_log_density(values, *shapes), places, axis=-1)
        inner = self.family._logpmf if self.discrete else self.family._logpdf
        with warnings.catch_warnings(action="ignore"):
            low, high = self.family.support(*shapes)
            return np.where((low <= x) & (x <= high), inner(x, *shapes), -np.inf)

    def log_survival(self, y: Array, **free: Array) -> Array:
        with warnings.catch_warnings(action="ignore"):
            # The family's logsf first finds the median, which can take a search for each value.
            return np.asarray(np.log(self.family.sf(y, **self.fixed, **free)))

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], **free: float) -> Array:
        from scipy import stats

        if self.family is stats.burr12:
            given = self.fixed | free
            return given["loc"] + given["scale"] * burr12_draws(rng, size, given["c"], given["d"])
        with warnings.catch_warnings(action="ignore"):
            try:
                draws = self.family.rvs(**self.fixed, **free, size=size, random_state=rng)
            except ValueError:
                # Parameters on the edge of their range: these data sets count as failed fits.
                return np.full(size, np.nan)
        return np.asarray(draws)

    def bind(self, data: Any) -> Experiment:
        if known := built_in(self.family, self.fixed, data):
            return known
        times, events = (data, np.ones(1)) if self.discrete else lifetimes(data)
        values = checks.sample(times, least=len(self.bounds))
        if len(self.bounds) > 1 and not self.discrete:
            checks.varying(values)
        self._check_support(values)
        self._check_edge()
        start = self._start(values)
        density = self.quick_log_density if self._is_quick(values, start) else self.log_density
        custom = Custom(density, self.draw, self.bounds, start=start)
        whole = FamilySample(custom, values, self.family, self.fixed)
        if events.all():
            return whole
        return CensoredFamily(whole, events, self.family.name, density, self.log_survival)

    def _check_support(self, values: Array) -> None:
        if self.discrete:
            checks.require(values == np.round(values), values, "data", "a whole number")
        if "loc" in self.fixed:
            ends = np.array([self.family.a, self.family.b], dtype=float)
            if set(self.shapes) <= set(self.fixed):
                ends[:] = self.family.support(*(self.fixed[name] for name in self.shapes))
            if "scale" in self.bounds:
                ends = np.where([ends[0] < 0, ends[1] > 0], [-np.inf, np.inf], 0)
            low, high = self.fixed["loc"] + self.fixed.get("scale", 1.0) * ends
            checks.require(
                (low <= values) & (values <= high), values, "data", f"in [{low:g}, {high:g}]"
            )

    def _check_edge(self) -> None:
        """Refuse a free loc that can put an infinite density on the most extreme value."""
        if "loc" in self.fixed or 0 not in (self.family.a, self.family.b):
            return
        options = [
            [self.fixed[name]] if name in self.fixed else [0.3, 2, 30] for name in self.shapes
        ]
        beside = 1e-300 if self.family.a == 0 else -1e-300
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            spike = any(self.family.logpdf(beside, *shapes) > 50 for shapes in product(*options))
        if spike:
            raise ValueError(
                f"With loc free, the likelihood of {self.family.name} is unbounded as loc nears "
                "the most extreme value. Fix it, as in from_scipy(family, loc=0)."
            )

    def _start(self, values: Array) -> dict[str, float] | None:
        """Return SciPy's own fit, to standardised data since its starts are of order 1."""
        if self.discrete:
            return None
        centre = self.fixed.get("loc", float(np.median(values)))
        unit = self.fixed.get("scale", float(np.abs(values - centre).mean()) or 1.0)
        fixed = self.fixed | {
            name: v for name, v in [("loc", 0), ("scale", 1)] if name in self.fixed
        }
        few = np.sort(values)[np.linspace(0, values.size - 1, min(values.size, 2000)).astype(int)]
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            try:
                *shapes, loc, scale = self.family.fit(
                    (few - centre) / unit, **{f"f{name}": value for name, value in fixed.items()}
                )
            except (ValueError, RuntimeError):
                return None
            fitted = dict(
                zip(self.shapes, shapes, strict=True), loc=centre + unit * loc, scale=unit * scale
            )
            # SciPy may put the edge of the support right on a value, where no search can start.
            wider = fitted | {"scale": 1.02 * fitted["scale"]}
            wider["loc"] -= 0.01 * fitted["scale"] * (self.family.b > 0)
            tries = wider, fitted | {"scale": 0.98 * fitted["scale"]}, fitted
            starts = ({name: each[name] for name in self.bounds} for each in tries)
            usable = [s for s in starts if self._allows(s, values)]
        # A start that has run off towards a limiting family is too flat a place to search from.
        return usable[0] if usable and np.abs(shapes).max(initial=0) < 1e3 else None

    def _allows(self, start: dict[str, float], values: Array) -> bool:
        inside = all(low < start[name] < high for name, (low, high) in self.bounds.items())
        return inside and bool(np.isfinite(self.log_density(values, **start).sum()))

    def _is_quick(self, values: Array, start: dict[str, float] | None) -> bool:
        """Return whether the family's inner method broadcasts, as the public one need not ask."""
        point = start or {name: 0.5 if name != "loc" else values.min() - 1 for name in self.bounds}
        free = {name: value * np.array([[1.0], [0.9], [1.2]]) for name, value in point.items()}
        y = np.tile(values[:50], (3, 1))
        with np.errstate(all="ignore"):
            expected = self.log_density(y, **free)
            try:
                got = self.quick_log_density(y, **free)
            except Exception:  # Whatever it raises, the public method is the one to use.
                return False
        finite = np.isfinite(expected)
        return bool(finite.any() and np.allclose(got[finite], expected[finite], rtol=1e-10))
