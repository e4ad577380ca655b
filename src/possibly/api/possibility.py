"""The contour that users hold."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from possibly.api import questions
from possibly.extension.dependence import Dependence, check_dependence
from possibly.extension.formulas import Call, Given, Root
from possibly.measure.accuracy import Accuracy
from possibly.measure.contour import Contour, VectorContour
from possibly.measure.events import (
    Event,
    Region,
    VectorRegion,
)
from possibly.measure.levels import alpha_of, check_level
from possibly.measure.sets import LabelSet
from possibly.present import display

# The propagation engine is slow to import, so each method that needs it imports it.
if TYPE_CHECKING:
    import pandas as pd

    from possibly.extension.engine import Result
    from possibly.extension.findings import Extreme, Influence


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

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        """A pickled or copied result is the same quantity; only `copy()` makes another."""
        from possibly.api.pickling import reduced

        return reduced(self, self._root)

    def __deepcopy__(self, memo: object = None) -> Self:
        return self

    __copy__ = __deepcopy__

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
        return questions.heights(self._contour, x)

    def standard_error(self, x: Any) -> Any:
        """Return the simulation standard error of π(x); 0 where nothing was simulated."""
        return questions.plain(self._contour.standard_errors(np.asarray(self.contour(x))))

    def possibility(self, event: Event) -> float:
        """Return the supremum of π over the event: an upper bound on its probability."""
        return questions.possibility(self._contour, event)

    def necessity(self, event: Event) -> float:
        """Return 1 − the possibility of the complement: a lower bound on the probability."""
        return 1.0 - self.possibility(~questions.subset_of(self._contour, event))

    def cut(self, alpha: float) -> Region:
        """Return the region {π ≥ alpha}; at 0, the closed support."""
        return questions.cut(self._contour, check_level(alpha, "alpha"), strict=False)

    def region(self, confidence: float = 0.95) -> Region:
        """Return {π > 1 − confidence}, which holds the quantity with at least that probability."""
        return questions.cut(self._contour, alpha_of(confidence), strict=True)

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
        from possibly.extension.engine import relabelled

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
        from possibly.api import expressions

        contour = self._contour
        if not isinstance(contour, VectorContour) and quantity in (0, contour.name):
            return self
        result, name, known = expressions.marginal(contour, self._root, quantity)
        return Extension(result, is_open=known is not None, name=name, known=known)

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
        from possibly.api import expressions

        if method != "__call__" or ufunc.nout > 1 or options:
            return NotImplemented
        terms = [each._term if isinstance(each, Possibility) else each for each in operands]
        result = expressions.applied(ufunc, terms)
        return NotImplemented if result is None else Extension(result, is_open=True)

    __add__, __radd__ = _operator(np.add), _operator(np.add, reflected=True)
    __sub__, __rsub__ = _operator(np.subtract), _operator(np.subtract, reflected=True)
    __mul__, __rmul__ = _operator(np.multiply), _operator(np.multiply, reflected=True)
    __truediv__, __rtruediv__ = _operator(np.divide), _operator(np.divide, reflected=True)
    __pow__, __rpow__ = _operator(np.power), _operator(np.power, reflected=True)
    __matmul__, __rmatmul__ = _operator(np.matmul), _operator(np.matmul, reflected=True)
    __mod__, __rmod__ = _operator(np.remainder), _operator(np.remainder, reflected=True)
    __floordiv__ = _operator(np.floor_divide)
    __rfloordiv__ = _operator(np.floor_divide, reflected=True)
    __neg__, __pos__, __abs__ = map(_operator, (np.negative, np.positive, np.absolute))
    __lt__ = __le__ = __gt__ = __ge__ = _operator(np.less)

    def clip(self, low: Any = None, high: Any = None, out: None = None) -> "Possibility":
        """Return the quantity held between limits, as `np.clip` does."""
        raised = self if low is None else _operator(np.maximum)(self, low)
        return raised if high is None else _operator(np.minimum)(raised, high)

    @property
    def _term(self) -> Call | Root:
        """The quantity as part of an expression."""
        return self._root

    @property
    def _root(self) -> Root:
        """The quantity as one input: what is said of it says nothing of what it is made from."""
        return Given(self._original, self.name)


class Extension(Possibility):
    """The contour of a function of other quantities, which remembers what it was made from.

    >>> import possibly as ps
    >>> load = ps.triangular(8, 10, 13, name="load")
    >>> area = ps.triangular(1.9, 2, 2.1, name="area")
    >>> stress = load / area
    >>> stress.extremes(1.0)[1].inputs
    {'load': 13.0, 'area': 1.9}
    >>> stress.ranking()[0].name
    'load'
    """

    __slots__ = ("_known", "_name", "_open", "_result")
    _result: "Result"
    _open: bool
    _name: str | None
    _known: Contour | None

    def __init__(
        self,
        result: "Result",
        is_open: bool = False,
        name: str | None = None,
        known: Contour | None = None,
    ) -> None:
        # An open expression has no rule of its own yet, and is simply part of any larger one.
        for slot, value in [
            ("_result", result),
            ("_open", is_open),
            ("_name", name),
            ("_known", known),
        ]:
            object.__setattr__(self, slot, value)

    @property
    def _contour(self) -> Contour:  # type: ignore[override]
        from possibly.extension.engine import relabelled

        if self._known is None:
            contour = self._result.contour
            object.__setattr__(
                self, "_known", relabelled(contour, self._name) if self._name else contour
            )
        assert self._known is not None
        return self._known

    @property
    def _term(self) -> Call | Root:
        return self._result.call if self._open else self._result

    @property
    def _root(self) -> Root:
        return self._result

    def named(self, name: str) -> "Extension":
        from possibly.extension.engine import relabelled

        known = self._known and relabelled(self._known, str(name))
        return Extension(self._result, self._open, str(name), known)

    def assuming(self, dependence: Dependence) -> "Extension":
        result = self._result.joined_by(check_dependence(dependence))
        return Extension(result.finished(), name=self._name)

    def extremes(self, confidence: float = 0.95) -> "tuple[Extreme, Extreme]":
        """Return the lowest and the highest value attained in the region, with the inputs there."""
        from possibly.extension import findings

        return findings.extremes(self._result, alpha_of(confidence))

    def ranking(self, confidence: float = 0.95) -> "tuple[Influence, ...]":
        """Rank the inputs by how much fixing each at its peak would narrow the interval."""
        from possibly.extension import findings

        return findings.ranking(self._result, alpha_of(confidence))


def contour_of(value: object, name: str) -> Contour:
    """Return the contour inside a Possibility, for the engines."""
    if not isinstance(value, Possibility):
        raise TypeError(
            f"{name} must be a Possibility, got {type(value).__name__}. Make one with transform(), "
            "infer() or a shape such as triangular()."
        )
    return value._contour
