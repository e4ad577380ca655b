"""The contour that users hold."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from possibly.api.vectors import of_whole_vector
from possibly.extension import predicates
from possibly.extension.dependence import Dependence, check_dependence
from possibly.extension.engine import relabelled
from possibly.extension.formulas import Call, Given, Root
from possibly.measure.accuracy import Accuracy
from possibly.measure.contour import Contour, FiniteContour, LineContour, VectorContour
from possibly.measure.events import (
    Event,
    Predicate,
    Region,
    VectorRegion,
    finite_event,
    line_event,
)
from possibly.measure.levels import alpha_of, check_level
from possibly.measure.sets import LabelSet, RealSet
from possibly.numerics.arrays import Array, real_array
from possibly.present import display

if TYPE_CHECKING:
    import pandas as pd


def _operator(ufunc: np.ufunc, *, reflected: bool = False) -> Callable[..., "Possibility"]:
    def method(self: "Possibility", *other: Any) -> Any:
        operands = (*other, self) if reflected else (self, *other)
        return self.__array_ufunc__(ufunc, "__call__", *operands)

    return method


class Possibility:
    """A possibility contour π on a finite space, the integers, the line or vectors.

    It is valid: P{π(X) ≤ α} ≤ α for every α, in the sense that `accuracy` states. Operators and
    NumPy's functions build an expression in which each input counts once, so x − x is 0.

    >>> import possibly as ps
    >>> load = ps.triangular(8, 10, 13)
    >>> load.interval(0.5)
    (9.0, 11.5)
    >>> load.possibility(ps.above(12.25))
    0.25
    """

    __slots__ = ("_contour", "_original")
    _contour: Contour
    _original: Contour

    def __init__(self, contour: Contour, original: Contour | None = None) -> None:
        object.__setattr__(self, "_contour", contour)
        # Under a new name, a quantity is still the same input of an expression.
        object.__setattr__(self, "_original", original or contour)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A Possibility cannot be changed. Make a new one instead.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._contour, self._original)

    @property
    def accuracy(self) -> Accuracy:
        """The guarantee, how the contour was obtained, its assumptions and its error."""
        return self._contour.accuracy

    @property
    def name(self) -> str | None:
        """What the quantity is called in tables and plots."""
        return self._contour.name

    def contour(self, x: Any) -> Any:
        """Return π(x), on arrays too. A vector's coordinates are on the last axis."""
        contour = self._contour
        if isinstance(contour, FiniteContour):
            return _finite_heights(contour, x)
        points = real_array(x, "x", infinite=isinstance(contour, LineContour))
        if isinstance(contour, VectorContour):
            if points.shape[-1:] != (contour.dimension,):
                raise ValueError(
                    f"x needs the {contour.dimension} coordinates on its last axis, got shape "
                    f"{points.shape}."
                )
            heights = contour.values(points.reshape(-1, contour.dimension))
            return _plain(heights.reshape(points.shape[:-1]))
        assert isinstance(contour, LineContour)
        if np.isinf(points).any():
            points = np.clip(points, -1e150, 1e150)
        return _plain(contour.values(points.ravel()).reshape(points.shape))

    def standard_error(self, x: Any) -> Any:
        """Return the simulation standard error of π(x); 0 where nothing was simulated."""
        return _plain(self._contour.standard_errors(np.asarray(self.contour(x))))

    def possibility(self, event: Event) -> float:
        """Return the supremum of π over the event: an upper bound on its probability."""
        contour, subset = self._contour, self._subset(event)
        if isinstance(contour, FiniteContour) and isinstance(subset, LabelSet):
            return max((contour.heights[label] for label in subset), default=0.0)
        if isinstance(contour, LineContour) and isinstance(subset, RealSet):
            return contour.supremum(subset)
        if isinstance(subset, VectorRegion) and subset.contour is contour:
            return subset.own_possibility()
        assert isinstance(contour, LineContour | VectorContour)
        assert isinstance(subset, Predicate)
        return predicates.possibility(contour, subset)

    def necessity(self, event: Event) -> float:
        """Return 1 − the possibility of the complement: a lower bound on the probability."""
        return 1.0 - self.possibility(~self._subset(event))

    def cut(self, alpha: float) -> Region:
        """Return the region {π ≥ alpha}; at 0, the closed support."""
        return self._cut(check_level(alpha, "alpha"), strict=False)

    def region(self, confidence: float = 0.95) -> Region:
        """Return {π > 1 − confidence}, which holds the quantity with at least that probability."""
        return self._cut(alpha_of(confidence), strict=True)

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """Return the hull of the region, as (low, high)."""
        region = self.region(confidence)
        if isinstance(region, VectorRegion):
            raise TypeError("A vector has no interval. Choose one quantity with marginal() first.")
        return (region.on_line() if isinstance(region, LabelSet) else region).hull

    def copy(self) -> "Possibility":
        """Return a different quantity with the same contour, such as a second part of a batch."""
        return Possibility(self._contour.copy())

    def named(self, name: str) -> "Possibility":
        """Return the same quantity under a label for tables and plots."""
        return Possibility(relabelled(self._contour, str(name)), self._original)

    def marginal(self, quantity: str | int | Callable[..., Any]) -> "Possibility":
        """Return the contour of one quantity of a vector: π(φ) = sup{π(x) : quantity(x) = φ}.

        `quantity` is a name, a position, or a function, which takes the whole vector or else
        arguments named after its coordinates. The regions of all marginals hold at once.

        >>> import numpy as np
        >>> import possibly as ps
        >>> place = ps.gaussian([3, 4], np.eye(2))
        >>> [round(end, 3) for end in place.marginal(np.linalg.norm).interval(0.9)]
        [2.854, 7.146]
        """
        from possibly.api.extension import marginal

        return marginal(self, quantity)

    def assuming(self, dependence: Dependence) -> "Possibility":
        """Return an expression with its inputs joined by another rule, as `extend` joins them."""
        check_dependence(dependence)
        return self

    def to_frame(self) -> "pd.DataFrame":
        """Return the usual regions, or each label's height, as a data frame."""
        return display.frame(self._contour)

    def __repr__(self) -> str:
        return display.text(self._contour)

    def _repr_html_(self) -> str:
        return display.html(self._contour)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        from possibly.api.extension import applied

        plain = method == "__call__" and ufunc.nout == 1 and not options
        return applied(ufunc, operands) if plain else NotImplemented

    __add__, __radd__ = _operator(np.add), _operator(np.add, reflected=True)
    __sub__, __rsub__ = _operator(np.subtract), _operator(np.subtract, reflected=True)
    __mul__, __rmul__ = _operator(np.multiply), _operator(np.multiply, reflected=True)
    __truediv__, __rtruediv__ = _operator(np.divide), _operator(np.divide, reflected=True)
    __pow__, __rpow__ = _operator(np.power), _operator(np.power, reflected=True)
    __matmul__, __rmatmul__ = _operator(np.matmul), _operator(np.matmul, reflected=True)
    __floordiv__, __mod__ = _operator(np.floor_divide), _operator(np.remainder)
    __neg__, __pos__, __abs__ = map(_operator, (np.negative, np.positive, np.absolute))
    __lt__ = __le__ = __gt__ = __ge__ = _operator(np.less)

    @property
    def _term(self) -> Call | Root:
        """The quantity as part of an expression."""
        return Given(self._original, self.name)

    def _cut(self, alpha: float, *, strict: bool) -> Region:
        contour = self._contour
        if isinstance(contour, VectorContour):
            return VectorRegion(contour, alpha, strict=strict)
        assert isinstance(contour, FiniteContour | LineContour)
        return contour.cut(alpha, strict=strict)

    def _subset(self, event: Event) -> RealSet | LabelSet | Predicate:
        contour = self._contour
        if isinstance(contour, FiniteContour):
            return finite_event(contour, event)
        if isinstance(event, Predicate):
            return event
        if callable(event):
            vector = isinstance(contour, VectorContour)
            return Predicate(of_whole_vector(contour, event) if vector else event)  # type: ignore[arg-type]
        if isinstance(contour, LineContour):
            return line_event(contour, event)
        raise TypeError(
            "An event on a vector is a region or a predicate, such as lambda v: v[0] > v[1]."
        )


def contour_of(value: object, name: str) -> Contour:
    """Return the contour inside a Possibility, for the engines."""
    if not isinstance(value, Possibility):
        raise TypeError(
            f"{name} must be a Possibility, got {type(value).__name__}. Make one with transform(), "
            "infer() or a shape such as triangular()."
        )
    return value._contour


def _plain(values: Array) -> Array | float:
    return values if values.ndim else float(values)


def _finite_heights(contour: FiniteContour, x: Any) -> Array | float:
    if isinstance(x, Hashable) and x in contour.heights:
        return contour.heights[x]
    if isinstance(x, list | tuple | range) or np.ndim(x):
        return np.array([_finite_heights(contour, label) for label in x])
    return max((contour.heights[label] for label in finite_event(contour, {x})), default=0.0)
