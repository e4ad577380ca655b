"""A user's own model: a log likelihood, a simulator and the parameters' bounds."""

import math
import re
from collections.abc import Callable, Mapping, Sized
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from possibly.inference.chart import Chart, Link, Quantity
from possibly.inference.experiment import Experiment, Model
from possibly.inference.functions import level_function
from possibly.models import checks
from possibly.numerics.arrays import Array, real, real_array

MAX_CUSTOM_PARAMETERS = 20
_DOMAIN = re.compile("math domain|expected a")
_PLAUSIBLE = 8.0
_KEPT, _SWEEPS, _TRIES = 12, 4, 24


@dataclass(frozen=True, eq=False)
class Custom(Model):
    """A model written in plain NumPy. It needs no derivatives.

    Args:
        log_likelihood: ``log_likelihood(y, **parameters)`` gives the log density of each
            observation, or their sum. Many data sets are fitted at once if it broadcasts: `y` then
            gains a first axis, and each parameter is a column.
        simulate: ``simulate(rng, size, **parameters)`` gives an array of shape `size`, which is the
            number of data sets followed by the shape of the data.
        parameters: Each name's (low, high) bounds, with None or infinity for no bound.
        start: A rough value of each parameter. Without it, many magnitudes are tried.
        quantities: Further named quantities, as functions of the parameters.

    >>> import numpy as np
    >>> import possibly as ps
    >>> rayleigh = ps.models.Custom(
    ...     log_likelihood=lambda y, scale: -2 * np.log(scale) - (y / scale) ** 2 / 2,
    ...     simulate=lambda rng, size, scale: rng.rayleigh(scale, size),
    ...     parameters={"scale": (0, None)},
    ... )
    >>> round(ps.infer(rayleigh, [1.0, 2.0, 1.0], rng=1).estimates["scale"], 4)
    1.0
    """

    log_likelihood: Callable[..., Any]
    simulate: Callable[..., Any]
    parameters: Mapping[str, tuple[float | None, float | None]]
    _: KW_ONLY
    start: Mapping[str, float] | None = None
    quantities: Mapping[str, Callable[..., Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.parameters, Mapping) or not (
            0 < len(self.parameters) <= MAX_CUSTOM_PARAMETERS
        ):
            raise ValueError(
                f"parameters must map 1 to {MAX_CUSTOM_PARAMETERS} names to their bounds, such as "
                "{'rate': (0, None)}."
            )
        if self.start is not None and set(self.start) != set(self.parameters):
            raise ValueError(f"start needs a value for just these: {list(self.parameters)}.")
        if repeated := set(self.quantities) & set(self.parameters):
            raise ValueError(
                f"{sorted(repeated)} name both a parameter and a quantity. Rename one."
            )
        self.bounds()

    def bounds(self) -> Array:
        """Return a row of (low, high) for each parameter."""
        rows = []
        for name, ends in self.parameters.items():
            if not isinstance(ends, Sized) or len(ends) != 2:
                raise ValueError(f"The bounds of {name} must be (low, high), got {ends!r}.")
            low, high = (
                real(default if end is None else end, f"a bound of {name}", infinite=True)
                for end, default in zip(ends, (-math.inf, math.inf), strict=True)
            )
            if low >= high:
                raise ValueError(f"The bounds of {name} need low < high, got {ends!r}.")
            rows.append((low, high))
        return np.array(rows)

    def bind(self, data: Any) -> Experiment:
        checks.sample(data if checks.is_censored(data) else np.ravel(data))
        return Written(self, real_array(data, "data"))


class Written(Experiment):
    """A data set is the user's array, flattened."""

    assumptions = ("the model as written, and that a search finds each likelihood's maximum",)

    def __init__(self, model: Custom, data: Array) -> None:
        self._model, self._names, self._shape = model, list(model.parameters), data.shape
        self.observed, self.cost = data.flatten(), data.size
        self.discrete = bool((data == np.round(data)).all())
        bounds = model.bounds()
        given = model.start and [
            real(model.start[name], f"the start of {name}") for name in self._names
        ]
        tries = _scattered(bounds, self.observed, 64, np.random.default_rng(0))
        if given:
            checks.require(
                (bounds[:, 0] <= given) & (given <= bounds[:, 1]),
                np.array(given),
                "start",
                "within the bounds",
            )
            tries[:6] = given
        with np.errstate(all="ignore"):
            self._batched = self._broadcasts(tries)
            starts = np.array([given]) if given else self._rough_fits(bounds)
            self.chart = Chart(
                {name: self._link(starts[0], i, *bounds[i]) for i, name in enumerate(self._names)}
            )
            self._guesses = self.chart.coordinates(starts)

    def _one_by_one(self, theta: Array, data: Array) -> Array:
        values = np.full(len(theta), np.nan)
        for index, y in enumerate(np.broadcast_to(data, (len(theta), self.cost))):
            named = dict(zip(self._names, theta[index], strict=True))
            try:
                values[index] = np.sum(self._model.log_likelihood(y.reshape(self._shape), **named))
            except (ArithmeticError, ValueError) as error:
                # The math module raises where NumPy would give NaN or infinity.
                if isinstance(error, ValueError) and not _DOMAIN.match(str(error)):
                    raise
        return values

    def _all_at_once(self, theta: Array, data: Array) -> Array:
        columns = theta.T.reshape(theta.shape[1], -1, *(1 for _ in self._shape))
        y = np.broadcast_to(data, (len(theta), self.cost)).reshape(-1, *self._shape)
        terms = self._model.log_likelihood(y, **dict(zip(self._names, columns, strict=True)))
        return np.asarray(np.reshape(terms, (len(theta), -1)).sum(axis=1), dtype=float)

    def _broadcasts(self, tries: Array) -> bool:
        """Return whether a call on many different data sets agrees with calls on each."""
        data = self.observed[
            np.random.default_rng(0).integers(self.cost, size=(len(tries), self.cost))
        ]
        data[::2] = self.observed
        expected = self._one_by_one(tries, data)
        try:
            return bool(
                np.allclose(self._all_at_once(tries, data), expected, rtol=1e-9, equal_nan=True)
            )
        except Exception:  # Whatever it raises, the function was written for one data set.
            return False

    def _evaluate(self, theta: Array, data: Array) -> Array:
        return (self._all_at_once if self._batched else self._one_by_one)(theta, data)

    def _rough_fits(self, bounds: Array) -> Array:
        """Return the best of many tries, improved by redrawing one parameter at a time."""
        rng, size = np.random.default_rng(0), len(bounds)
        tries = _scattered(bounds, self.observed, _KEPT * _TRIES, rng)
        best = tries[np.argsort(-self._scores(tries))[:_KEPT]]
        for index in np.tile(np.arange(size), _SWEEPS):
            tries = np.repeat(best[:, None], _TRIES, axis=1)
            fresh = _scattered(bounds, self.observed, _KEPT * (_TRIES - 1), rng)[:, index]
            tries[:, 1:, index] = fresh.reshape(_KEPT, -1)
            scores = self._scores(tries.reshape(-1, size)).reshape(_KEPT, -1)
            best = tries[np.arange(_KEPT), scores.argmax(axis=1)]
        return np.asarray(best[np.argsort(-self._scores(best))])

    def _scores(self, theta: Array) -> Array:
        blocks = np.array_split(theta, min(len(theta), 1 + len(theta) * self.cost // 2**20))
        values = np.concatenate([self._evaluate(block, self.observed[None]) for block in blocks])
        return np.where(np.isnan(values), -np.inf, values)

    def _link(self, start: Array, index: int, low: float, high: float) -> Link:
        """Keep a bound within reach if an estimate might lie on it, and else send it away."""
        ends = np.tile(start, (2, 1))
        ends[:, index] = low, high
        ends = ends[np.isfinite([low, high])]
        if len(ends) and (self._scores(ends) > self._scores(start[None]) - _PLAUSIBLE).any():
            return Link(low=low, high=high)
        return Link.opening(low, high)

    def log_likelihood(self, z: Array, data: Array) -> Array:
        theta = np.repeat(self.chart.parameters(z), len(data) if len(z) == 1 else 1, axis=0)
        return self._evaluate(theta, data) if len(theta) else np.empty(0)

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        values = dict(zip(self._names, self.chart.parameters(z[None])[0], strict=True))
        wanted = (size, *self._shape)
        data = np.asarray(self._model.simulate(rng, wanted, **values), dtype=float)
        if data.shape != wanted:
            raise ValueError(
                f"simulate(rng, size, ...) must return the shape {wanted}, got {data.shape}. "
                "Pass size on to the random generator."
            )
        return data.reshape(size, -1)

    def guesses(self) -> Array:
        return self._guesses

    def derived(self) -> list[Quantity]:
        known = {quantity.name: quantity for quantity in self.chart.quantities()}
        typical = self._guesses[0] * (1 + 1e-3 * np.arange(7)[:, None])
        return [
            Quantity(name, level_function(function, known, self.chart.parameters, typical))
            for name, function in self._model.quantities.items()
        ]


def _scattered(bounds: Array, data: Array, count: int, rng: np.random.Generator) -> Array:
    """Return parameter values of many magnitudes, among them those of the data."""
    shape, (low, high) = (count, len(bounds)), bounds.T
    typical = np.array([1.0, 1.0, np.abs(data).mean() or 1.0, data.std() or 1.0])
    sizes = rng.choice(np.append(typical, 1 / typical[2]), shape) * 10 ** rng.laplace(0, 0.9, shape)
    free = np.where(
        rng.random(shape) < 0.3, rng.choice(data, shape), sizes * rng.choice([-1, 1], shape)
    )
    with np.errstate(invalid="ignore"):
        within = low + (high - low) * rng.uniform(0.001, 0.999, shape)
    beside = np.where(np.isfinite(low), low + sizes, high - sizes)
    inside = np.where(np.isfinite(high - low), within, beside)
    return np.where((low < free) & (free < high), free, inside)
