"""Sets of laws given by bounds: on parameters, on the cdf, or on the probabilities of labels."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self

import numpy as np

from possibly.api.imprecise import Credal, Imprecise, line_credal_of
from possibly.credal.boxes import enclosing, sample_band
from possibly.credal.family import Ranged
from possibly.credal.frames import Labels
from possibly.credal.line import LineCredal
from possibly.credal.polytope import Intervals, Polytope
from possibly.measure.accuracy import Accuracy
from possibly.measure.levels import check_level
from possibly.numerics.arrays import FAR, Array, real_array


def _range(value: Any, name: str, *, infinite: bool = False) -> tuple[float, float]:
    ends = real_array(value, name, infinite=infinite)
    if ends.shape not in ((), (2,)) or ends.min() < np.ravel(ends)[0]:
        raise ValueError(f"{name} must be a number or (low, high) with low ≤ high, got {value!r}.")
    return float(ends.min()), float(ends.max())


class Family(Imprecise):
    """The members of a SciPy family whose parameters are each a number or a range (low, high).

    >>> import possibly as ps
    >>> from scipy import stats
    >>> p = ps.transform(Family(stats.norm, loc=(9, 11), scale=(1, 2)))
    >>> p.region(0.95)
    (5.6370..., 14.363...)
    """

    __slots__ = ("_laws",)

    def __init__(self, family: Any, /, **parameters: Any) -> None:
        if not hasattr(family, "numargs"):
            raise TypeError(
                f"family must be a SciPy family without parameters, such as stats.norm, got "
                f"{family!r:.80}."
            )
        ranges = {key: _range(value, key) for key, value in parameters.items()}
        shapes = (family.shapes or "").replace(",", " ").split()
        known = [*shapes, "loc", *(["scale"] if hasattr(family, "pdf") else [])]
        if not set(shapes) <= set(ranges) <= set(known):
            raise TypeError(
                f"{family.name} takes {', '.join(known)}, got {', '.join(ranges) or 'none'}."
            )
        parts = (
            f"{k}={a:g}" if a == b else f"{k} in [{a:g}, {b:g}]" for k, (a, b) in ranges.items()
        )
        self._laws = Ranged(family, ranges, f"{family.name}({', '.join(parts)})")

    def _credal(self) -> Credal:
        return self._laws

    def __repr__(self) -> str:
        return f"Family {self._laws.accuracy.route}"


class PBox(Imprecise):
    """All the laws whose cdf lies between the lowest and the highest cdf of those given.

    >>> from scipy import stats
    >>> box = PBox(stats.uniform(0, 4), stats.uniform(1, 4))
    >>> np.round(box.cdf(2), 6)
    array([0.25, 0.5 ])
    """

    __slots__ = ("_laws",)
    _laws: LineCredal

    def __init__(self, *laws: Any) -> None:
        if not laws:
            raise TypeError("A p-box needs its bounds. Pass two SciPy distributions.")
        self._laws = enclosing(line_credal_of(laws if len(laws) > 1 else laws[0]))

    @classmethod
    def of(cls, source: Any) -> Self:
        """Return the narrowest p-box around a contour, a family, or a mass function on the line.

        For a contour, the bounds are the necessity and the possibility of X ≤ x.
        """
        return cls(source)

    @classmethod
    def from_sample(cls, sample: Any, confidence: float = 0.95, *, support: Any = None) -> Self:
        """Return the Kolmogorov–Smirnov band, which holds the true cdf with this confidence.

        The values must be independent draws from one law. `support` states known (low, high).
        """
        values = real_array(sample, "sample")
        if values.ndim != 1 or not values.size:
            raise ValueError(
                f"sample must be a list of one or more numbers, got shape {values.shape}."
            )
        if not 0 < check_level(confidence, "confidence") < 1:
            raise ValueError("confidence must be above 0 and below 1. For 95%, pass 0.95.")
        span = (-np.inf, np.inf) if support is None else _range(support, "support", infinite=True)
        if values.min() < span[0] or values.max() > span[1]:
            raise ValueError(f"The sample has values outside the support {span}. Widen it.")
        self = cls.__new__(cls)
        self._laws = sample_band(values, confidence, span)
        return self

    @property
    def accuracy(self) -> Accuracy:
        """Where the bounds come from, and what they promise."""
        return self._laws.accuracy

    def cdf(self, x: Any) -> tuple[Any, Any]:
        """Return the lower and the upper bound on P{X ≤ x}, on arrays too."""
        points = real_array(x, "x", infinite=True)
        lower, upper = self._laws.cdf(np.clip(points, -FAR, FAR).ravel())
        if not points.ndim:
            return float(lower[0]), float(upper[0])
        return lower.reshape(points.shape), upper.reshape(points.shape)

    def _credal(self) -> Credal:
        return self._laws

    def __repr__(self) -> str:
        return f"P-box\n{self.accuracy!r}"


class CredalSet(Imprecise):
    """The laws on some labels that obey probability intervals and linear constraints.

    Args:
        labels: The labels, or a dict from each to its probability or range (low, high).
        constraints: Triples (terms, low, high). The terms are a set of labels, whose probability
            is bounded, or a dict of coefficients, whose expectation is. An end may be None.

    >>> laws = CredalSet(["a", "b", "c"], [({"a": 1, "b": -2}, 0, None), ({"c"}, 0.25, 0.5)])
    >>> np.round(laws.probability({"b"}), 6)
    array([0.  , 0.25])
    """

    __slots__ = ("_frame", "_laws")

    def __init__(self, labels: Iterable[Hashable], constraints: Iterable[Any] = ()) -> None:
        self._frame = frame = Labels(labels, stated=True)
        if isinstance(labels, str) or not frame.size:
            raise ValueError(f"labels must be a list or a dict of one or more, got {labels!r}.")
        given = labels if isinstance(labels, Mapping) else dict.fromkeys(frame.labels, (0, 1))
        ends = np.array([_range(value, f"the probability of {k!r}") for k, value in given.items()])
        for extreme in (ends.min(), ends.max()):
            check_level(extreme, "a probability")
        box = Intervals(frame.labels, ends[:, 0], ends[:, 1])
        sides = [side for constraint in constraints for side in self._sides(constraint)]
        self._laws = Polytope(box, *map(np.array, zip(*sides, strict=True))) if sides else box

    def _sides(self, constraint: Any) -> list[tuple[Array, float]]:
        """Return a constraint as pairs (row, limit) with row @ P ≤ limit."""
        if not isinstance(constraint, tuple | list) or len(constraint) != 3:
            raise TypeError(f"A constraint is (terms, low, high), got {constraint!r:.80}.")
        terms, low, high = constraint
        if isinstance(terms, Mapping):
            self._frame.meeting(set(terms))
            row = real_array([terms.get(label, 0) for label in self._frame.labels], "the terms")
        else:
            row = self._frame.meeting(terms).astype(float)
        ends = (-np.inf if low is None else low, np.inf if high is None else high)
        low, high = _range(ends, "a constraint's range", infinite=True)
        return [side for side in [(row, high), (-row, -low)] if side[1] != np.inf]

    def probability(self, event: Any) -> tuple[float, float]:
        """Return the lower and the upper probability of a set of labels."""
        inside = self._frame.meeting(event).astype(float)
        bounds = -self._laws.upper_expectation(-inside), self._laws.upper_expectation(inside)
        lower, upper = np.clip(bounds, 0.0, 1.0).tolist()
        return lower + 0.0, upper

    def _credal(self) -> Credal:
        return self._laws

    def __repr__(self) -> str:
        return f"Credal set on {list(self._frame.labels)!r:.200}"
