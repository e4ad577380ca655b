"""Contours stated outright: by an expert, by moments or by a formula."""

import math
import numbers
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from possibly.api.possibility import Possibility
from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.contour import Contour, FiniteContour, default_names
from possibly.measure.levels import alpha_of, check_level
from possibly.measure.piecewise import Steps
from possibly.numerics.arrays import FAR, Array, real, real_array
from possibly.shapes.custom import CustomLine, CustomVector
from possibly.shapes.elliptical import Bell, Elliptical, Radial
from possibly.shapes.moments import Chebyshev, Gauss, Markov
from possibly.shapes.trapezoid import Trapezoid

_NORMAL = Accuracy(Guarantee.DISTRIBUTION, Method.EXACT, "closed form for a normal law")


def finite(heights: Mapping[Any, float], *, name: str | None = None) -> Possibility:
    """Return the contour with the given height at each label. The highest must be 1.

    >>> finite({"rain": 1.0, "snow": 0.3}).necessity({"rain"})
    0.7
    """
    if not isinstance(heights, Mapping):
        raise TypeError(f"heights must be a dict of label: height, got {heights!r:.80}.")
    checked: dict[Hashable, float] = {
        label: check_level(height, f"the height of {label!r}") for label, height in heights.items()
    }
    top = max(checked.values(), default=0.0)
    if top < 1 - 1e-12:
        raise ValueError(
            f"A contour must reach 1, but the highest height is {top:g}. Divide the heights by it "
            "or, if they are probabilities, pass them to transform()."
        )
    checked = {label: height / top for label, height in checked.items()}
    return _named(FiniteContour(checked, _assumed("stated heights")), name)


def triangular(low: float, peak: float, high: float, *, name: str | None = None) -> Possibility:
    """Return the contour that rises in a line from 0 at `low` to 1 at `peak`, and falls to `high`.

    >>> triangular(8, 10, 13).cut(0.5)
    [9, 11.5]
    """
    low, peak, high = _ascending(low=low, peak=peak, high=high)
    return _named(Trapezoid(low, peak, peak, high), name)


def trapezoidal(a: float, b: float, c: float, d: float, *, name: str | None = None) -> Possibility:
    """Return the contour that is 1 on [b, c] and falls in a line to 0 at `a` and at `d`.

    >>> trapezoidal(0, 2, 3, 4).contour(1)
    0.5
    """
    return _named(Trapezoid(*_ascending(a=a, b=b, c=c, d=d)), name)


def vacuous(low: float, high: float, *, name: str | None = None) -> Possibility:
    """Return the contour that is 1 on [low, high] and 0 outside; either end may be infinite.

    >>> vacuous(1, 4).region(0.5)
    [1, 4]
    """
    low, high = _ascending(infinite=True, low=low, high=high)
    return _named(Trapezoid(low, low, high, high), name)


def nested_intervals(
    intervals: Mapping[float, tuple[float, float]], *, name: str | None = None
) -> Possibility:
    """Return the contour of an expert who gives each interval at least its confidence.

    Outside an interval the contour is at most 1 − confidence. Unless one interval has confidence
    1, it never falls to 0.

    >>> nested_intervals({0.5: (9, 11), 0.9: (8, 13), 1: (0, 20)}).contour(12)
    0.5
    """
    if not isinstance(intervals, Mapping) or not intervals:
        raise TypeError("intervals must be a dict such as {0.5: (9, 11), 0.9: (8, 13)}.")
    stated = sorted(
        (alpha_of(confidence), _pair(ends, f"the interval of confidence {confidence}"))
        for confidence, ends in intervals.items()
    )
    for (_, outer), (_, inner) in pairwise(stated):
        if inner[0] < outer[0] or inner[1] > outer[1]:
            raise ValueError(
                f"The intervals are not nested: {outer} has more confidence than {inner}, so it "
                "must contain it. Widen it."
            )
    edges = np.unique([end for _, ends in stated for end in ends if np.isfinite(end)])
    walls = np.concatenate([[-np.inf], edges, [np.inf]])
    # A stretch or an edge has the height of the first interval, from the widest, to leave it out.
    heights = np.array([*(alpha for alpha, _ in stated), 1.0])
    lows, highs = np.array([ends for _, ends in stated]).T

    def height(low: Array, high: Array) -> Array:
        holding = np.searchsorted(lows, low, "right"), np.searchsorted(-highs, -high, "right")
        return np.asarray(heights[np.minimum(*holding)])

    between, at = height(walls[:-1], walls[1:]), height(edges, edges)
    return _named(Steps(edges, between, _assumed("stated nested intervals"), at=at), name)


def markov(mean: float, *, low: float = 0.0, name: str | None = None) -> Possibility:
    """Return min(1, (mean − low)/(x − low)), valid for every law above `low` with that mean.

    >>> markov(2).interval(0.9)
    (0.0, 20.0)
    """
    low, mean = _ascending(low=low, mean=mean)
    if mean == low:
        return vacuous(low, low, name=name)
    accuracy = _assumed("Markov's inequality", f"a mean of {mean:g}, and no value below {low:g}")
    return _named(Markov(mean, low, accuracy), name)


def chebyshev(mean: float, sd: float, *, name: str | None = None) -> Possibility:
    """Return min(1, sd²/(x − mean)²), valid for every law with that mean and deviation.

    >>> chebyshev(10, 1).interval(0.75)
    (8.0, 12.0)
    """
    mean, sd = real(mean, "mean"), _spread(sd, "sd")
    accuracy = _assumed("Chebyshev's inequality", f"a mean of {mean:g} and an sd of {sd:g}")
    return _named(Bell(mean, sd, Chebyshev(), accuracy), name)


def gauss(mode: float, rms: float, *, name: str | None = None) -> Possibility:
    """Return Gauss's bound for every law with one mode, where rms² = E(X − mode)².

    With k = |x − mode|/rms, it is 1 − k/√3 up to k = 2/√3 and 4/(9k²) beyond.

    >>> round(gauss(0, 1).contour(2), 4)
    0.1111
    """
    mode, rms = real(mode, "mode"), _spread(rms, "rms")
    assumption = f"one mode, at {mode:g}, and a root mean square of {rms:g} about it"
    return _named(Bell(mode, rms, Gauss(), _assumed("Gauss's inequality", assumption)), name)


def gaussian(
    mean: Any, cov: Any, *, name: str | None = None, names: Sequence[str] | None = None
) -> Possibility:
    """Return P{χ²_q ≥ squared Mahalanobis distance}, where q is the rank of `cov`.

    A scalar `mean` gives a contour on the line, and `cov` is then the variance. For a vector,
    `cov` is a matrix, its diagonal or one shared variance, and `names` names the coordinates.

    >>> round(gaussian([0, 0], [[1, 0], [0, 4]]).contour([0, 2]), 4)
    0.6065
    """
    if isinstance(mean, numbers.Real) and isinstance(cov, numbers.Real) and real(cov, "cov") >= 0:
        return _named(Bell(real(mean, "mean"), math.sqrt(cov), Radial(1), _NORMAL), name)
    center, spread = real_array(mean, "mean").copy(), real_array(cov, "cov")
    size = center.size
    if center.ndim > 1 or not size or spread.shape not in [(), (size,), (size, size)]:
        raise ValueError(
            f"mean has shape {center.shape} and cov has shape {spread.shape}. Pass a vector of "
            "length d with a d × d matrix, or a number with a variance."
        )
    if not center.ndim and spread.item() >= 0:
        return gaussian(center.item(), spread.item(), name=name)
    matrix = spread if spread.ndim == 2 else np.eye(size) * spread
    return _named(Elliptical(center.ravel(), matrix, _names(names, size), _NORMAL), name)


def from_contour(
    function: Callable[[Any], Any],
    bounds: Any,
    *,
    name: str | None = None,
    names: Sequence[str] | None = None,
) -> Possibility:
    """Return the user's own contour: `function` within `bounds`, and 0 outside.

    `bounds` is (low, high), whose ends may be infinite, or one finite pair a coordinate. The
    function takes one point or an array of them, lies between 0 and 1, and reaches 1. Its peaks
    are searched for, so one narrower than about 1/10,000 of the bounds can be missed.

    >>> from_contour(lambda x: 1 - x**2, (-1, 1)).cut(0.75)
    [-0.5, 0.5]
    """
    if not callable(function):
        raise TypeError(f"function must be callable, got {function!r:.80}.")
    if np.ndim(bounds) < 2:
        return _named(CustomLine(function, *_pair(bounds, "bounds")), name)
    box = np.array([_pair(pair, "each of the bounds") for pair in bounds])
    if np.isinf(box).any():
        raise ValueError("A vector's bounds must be finite. State a box that holds all of it.")
    if (box[:, 0] == box[:, 1]).any():
        raise ValueError("Each coordinate's bounds must differ. Leave a fixed coordinate out.")
    return _named(CustomVector(function, box, _names(names, len(box))), name)


def _named(contour: Contour, name: str | None) -> Possibility:
    contour.name = name
    return Possibility(contour)


def _assumed(route: str, *assumptions: str) -> Accuracy:
    return Accuracy(Guarantee.ASSUMED, Method.EXACT, route, assumptions)


def _ascending(*, infinite: bool = False, **given: float) -> list[float]:
    numbers = [real(value, name, infinite=infinite) for name, value in given.items()]
    if numbers != sorted(numbers) or numbers[0] == np.inf or numbers[-1] == -np.inf:
        got = ", ".join(f"{number:g}" for number in numbers)
        raise ValueError(f"The numbers must be in the order {' ≤ '.join(given)}, got {got}.")
    if any(FAR < abs(number) < np.inf for number in numbers):
        raise ValueError(f"The numbers must lie within ±{FAR:g}. Use larger units.")
    return numbers


def _pair(ends: Any, name: str) -> tuple[float, float]:
    if np.shape(ends) != (2,):
        raise ValueError(f"{name} must be a pair (low, high), got {ends!r}.")
    low, high = _ascending(infinite=True, low=ends[0], high=ends[1])
    return low, high


def _spread(value: float, name: str) -> float:
    spread = real(value, name)
    if spread < 0:
        raise ValueError(f"{name} must be 0 or more, got {spread:g}.")
    return spread


def _names(names: Sequence[str] | None, dimension: int) -> tuple[str, ...]:
    if names is None:
        return default_names(dimension)
    if isinstance(names, str) or not len(names) == len(set(names)) == dimension:
        raise ValueError(f"names must be {dimension} different names, got {names!r}.")
    return tuple(map(str, names))
