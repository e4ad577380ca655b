"""Reading a user's function of the parameters, and recognising what it amounts to.

A function that is a named quantity, a monotone function of a parameter, linear in the
coordinates or a ratio of two such can take that quantity's route, which may be exact.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from possibly.inference.chart import LOG, PLAIN, Link, Quantity
from possibly.inference.fitting import Fit
from possibly.numerics.arrays import Array, ArrayFunction
from possibly.numerics.bisection import boundary
from possibly.numerics.creases import has_creases
from possibly.numerics.functions import on_arrays, quietly
from possibly.numerics.signatures import argument_names

_PROBES = 24
_OF_POSITIVES = [
    Link(np.square, np.sqrt, 0.0),
    Link(np.sqrt, np.square, 0.0),
    Link(np.reciprocal, np.reciprocal, 0.0),
    Link(np.exp, np.log),
]
_FAR_STEPS = 2.0 ** np.arange(-3, 40, 0.25)


class _Column(np.ndarray[Any, Any]):
    """One parameter at many points. NumPy calls these methods on the members of an object array."""

    def __getattr__(self, name: str) -> Any:
        if isinstance(function := vars(np).get(name), np.ufunc):
            return lambda *others: function(self, *others)
        raise AttributeError(name)


class _Bundle(np.ndarray[Any, Any]):
    """A vector of columns, whose largest and smallest are taken point by point."""

    def __array_wrap__(self, array: Any, context: Any = None, scalar: bool = False, /) -> Any:
        return array.view(_Bundle) if array.ndim else array.item()

    def max(self, *_: Any, **__: Any) -> Any:
        return reduce(np.maximum, map(np.asarray, self))

    def min(self, *_: Any, **__: Any) -> Any:
        return reduce(np.minimum, map(np.asarray, self))


def _bundled(columns: Array) -> Any:
    """Return a vector of columns, so that `theta @ theta` or a sum works on all points at once."""
    if columns.ndim == 1:
        return columns
    bundle = np.empty(len(columns), dtype=object)
    for index, column in enumerate(columns):
        bundle[index] = column.view(_Column)
    return bundle.view(_Bundle)


def level_function(
    function: Callable[..., Any],
    quantities: Mapping[str, Quantity],
    parameters: ArrayFunction,
    typical: Array,
) -> ArrayFunction:
    """Return `function` of the coordinates. It takes named quantities, or the parameter vector."""
    names, dimension = argument_names(function), typical.shape[1]
    if not names or not set(names) <= set(quantities):
        if len(names) > 1:
            raise ValueError(
                f"The function's arguments {names} are not all among {list(quantities)}. Name them "
                "so, or take the whole parameter vector as one argument."
            )

        def call(columns: Array) -> Any:
            return function(_bundled(columns))

        inputs = parameters
    else:
        dimension = len(names)

        def call(columns: Array) -> Any:
            return function(*columns)

        def inputs(z: Array) -> Array:
            return np.column_stack([quantities[name].value(z) for name in names])

    batched = on_arrays(
        lambda x: call(x.T if x.shape[-1] == dimension else x), inputs(typical), "The function"
    )

    def level(z: Array) -> Array:
        with np.errstate(all="ignore"):
            return batched(inputs(z))

    return level


def probes(fit: Fit) -> Array:
    """Return fixed points near the estimate and far from it."""
    noise = np.random.default_rng(0).normal(size=(_PROBES + fit.best.size, fit.best.size))
    lengths = np.geomspace(0.3, 6, len(noise))[:, None]
    points = fit.anchor + lengths * noise @ fit.spread.T
    box = fit.solver.box
    # Folding back from a bound keeps the points distinct.
    return box.clip(2 * box.clip(points) - points)


def recognise(
    level: ArrayFunction, name: str, fit: Fit, quantities: Mapping[str, Quantity]
) -> tuple[Quantity, Link | None]:
    """Return the simplest quantity that the function is, with a last monotone step if needed."""
    points = probes(fit)
    values = level(points)
    if np.isfinite(values).all() and np.ptp(values) > 0:
        slack = 1e-10 * np.ptp(values) + 1e-14 * np.abs(values).max()
        for known in quantities.values():
            own = quietly(known.value)(points)
            if np.abs(own - values).max() <= slack:
                return known, None
            for link in _OF_POSITIVES if (known.link.low, known.link.high) == (0, np.inf) else []:
                if np.abs(quietly(link.to_value)(own) - values).max() <= slack:
                    return known, link
        for index in range(fit.best.size):
            if outer := _monotone_in(index, level, fit, points):
                return quantities[fit.experiment.chart.names[index]], outer
        for link, stretch in [(PLAIN, 1e3), (LOG, 10.0)]:
            far = fit.solver.box.clip(fit.anchor + stretch * (points - fit.anchor))
            if linear := _linear(level, name, link, fit, np.vstack([points, far])):
                return linear, None
        if ratio := _ratio(level, name, fit, points):
            return ratio, None
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    centre = float(np.median(finite))
    reach = 20 * float(np.median(np.abs(finite - centre))) or np.inf
    with np.errstate(all="ignore"):
        creased = has_creases(level, points)
    return Quantity(name, level, bulk=(centre, reach), creased=creased), None


def simplified(
    level: ArrayFunction, name: str, fit: Fit, quantities: Mapping[str, Quantity]
) -> Quantity:
    """Return what `recognise` finds as a single quantity of this name."""
    base, outer = recognise(level, name, fit, quantities)
    return base.then(outer, name) if outer else replace(base, name=name)


def _linear(
    level: ArrayFunction, name: str, link: Link, fit: Fit, points: Array
) -> Quantity | None:
    """Return the function as weights and a shift on the link's scale, if it is that."""
    levels = quietly(lambda z: link.to_level(level(z)))(np.vstack([fit.anchor, points]))
    if not np.isfinite(levels).all():
        return None
    moves, changes = np.linalg.solve(fit.spread, (points - fit.anchor).T).T, levels[1:] - levels[0]
    slopes = np.linalg.lstsq(moves, changes)[0]
    rounding = 1e-9 * np.abs(moves) @ np.abs(slopes) + 1e-13 * abs(levels[0])
    if (np.abs(moves @ slopes - changes) > rounding).any():
        return None
    weights = np.asarray(np.linalg.solve(fit.spread.T, slopes), dtype=float)
    sizes = np.abs(weights) * np.linalg.norm(fit.spread, axis=1)
    weights[sizes < 1e-11 * sizes.max()] = 0.0
    return Quantity.linear(name, weights, link.shifted(float(levels[0] - fit.anchor @ weights)))


def _ratio(level: ArrayFunction, name: str, fit: Fit, points: Array) -> Quantity | None:
    """Return the function as a ratio of two linear ones, if it is that even far away."""
    points = np.vstack([points, fit.solver.box.clip(fit.anchor + 30 * (points - fit.anchor))])
    values = level(points)
    centre = np.median(values)
    unit = np.median(np.abs(values - centre))
    if not (np.isfinite(values).all() and unit > 0):
        return None
    whitening = np.linalg.inv(fit.spread)
    moves = np.column_stack([(points - fit.anchor) @ whitening.T, np.ones(len(points))])
    # Each point gives one equation: numerator − value·denominator = 0.
    equations = np.hstack([moves, -(values - centre)[:, None] / unit * moves])
    _, misfits, solutions = np.linalg.svd(equations / np.linalg.norm(equations, axis=1)[:, None])
    if misfits[-1] > 1e-10 or misfits[-2] < 1e-7:
        return None
    above, below = solutions[-1].reshape(2, -1)
    terms = np.array([unit * above + centre * below, below])
    weights = terms[:, :-1] @ whitening
    sizes = np.abs(weights) * np.linalg.norm(fit.spread, axis=1)
    weights[sizes < 1e-9 * sizes.max(axis=1, keepdims=True)] = 0.0
    return Quantity.ratio(name, np.column_stack([weights, terms[:, -1] - weights @ fit.anchor]))


def _monotone_in(index: int, level: ArrayFunction, fit: Fit, points: Array) -> Link | None:
    """Return the function as a link from one parameter, if that is all it depends on."""
    chart = fit.experiment.chart
    anchor, link = chart.parameters(fit.anchor[None])[0], chart.links[index]

    @quietly
    def outer(x: Array) -> Array:
        theta = np.tile(anchor, (x.size, 1))
        theta[:, index] = np.clip(x.ravel(), -1e150, 1e150)
        return level(chart.coordinates(theta)).reshape(x.shape)

    near, values = chart.parameters(points)[:, index], level(points)
    if not np.allclose(outer(near), values, rtol=1e-8, atol=1e-9 * np.ptp(values)):
        return None
    steps = np.ptp(points @ chart.matrix[index]) / 16 * _FAR_STEPS
    levels = chart.matrix[index] @ fit.anchor + np.append(-steps, steps)
    grid = np.clip([*quietly(link.to_value)(levels), *near, -np.inf, np.inf], link.low, link.high)
    ends = outer(np.unique(grid))
    sign = int(ends[-1] > ends[0]) - int(ends[-1] < ends[0])
    with np.errstate(invalid="ignore"):
        falls = sign * np.diff(ends) < -1e-12 * np.abs(ends[1:])
    if (
        not sign
        or np.isnan(ends).any()
        or falls.any()
        or np.unique(values).size < np.unique(near).size
    ):
        return None

    def inner(y: Array) -> Array:
        first, last = np.full(y.size, link.low), np.full(y.size, link.high)
        return boundary(lambda x: sign * outer(x) <= sign * y[:, None], first, last)[0]

    low, high = np.sort(np.where(np.abs(ends) >= 1e140, np.copysign(np.inf, ends), ends)[[0, -1]])
    return replace(link, to_level=inner, to_value=_reaching(outer), low=low, high=high)


def _reaching(outer: ArrayFunction) -> ArrayFunction:
    """Let a function that grows without bound send the ends of its domain to infinity."""

    def call(x: Array) -> Array:
        values = outer(x)
        return np.where(np.isinf(x) & (np.abs(values) >= 1e75), np.copysign(np.inf, values), values)

    return call
