"""Lower and upper expectations, and choosing among actions by them."""

import numbers
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from possibly.api.extension import extend
from possibly.api.imprecise import Credal, credal_of
from possibly.api.possibility import Possibility, contour_of
from possibly.credal.finite import FiniteCredal
from possibly.credal.nested import Nested
from possibly.measure.accuracy import Method
from possibly.measure.contour import LineContour, VectorContour
from possibly.numerics.arrays import Array, real, real_array
from possibly.present.tables import as_text

Varying = Callable[[Any], Any] | Mapping[Hashable, float] | None
Gamble = Varying | float | str


def expectation(p: Any, f: Gamble = None) -> tuple[Any, Any]:
    """Return the lowest and the highest expectation of f(X) over a credal set.

    For a contour, the upper one is the Choquet integral ∫ sup{f(x) : π(x) ≥ α} dα. An expectation
    that diverges is ±inf.

    Args:
        p: A contour, or any other set of laws that `transform` takes.
        f: A function of one point, or on labels a dict. By default X itself, which for a
            vector gives arrays. A vector's quantity may also be given by name.

    >>> import possibly as ps
    >>> np.round(expectation(ps.triangular(8, 10, 13)), 9)
    array([ 9. , 11.5])
    """
    contour = contour_of(p, "p") if isinstance(p, Possibility) else None
    if isinstance(contour, VectorContour):
        if f is None:
            lower, upper = np.array(
                [expectation(p.marginal(i)) for i in range(contour.dimension)]
            ).T
            return lower, upper
        if callable(f) or isinstance(f, str):
            return expectation(p.marginal(f))
    if isinstance(contour, LineContour) and callable(f):
        # Proven bounds miss no spike. A function that cannot be traced is read on a fine grid.
        image = extend(f, p, tolerance=1e-8)
        if not isinstance(image, Possibility):
            raise TypeError("f must give one number. Take the expectation of each output in turn.")
        if image.accuracy.method != Method.SEARCHED:
            bounds = expectation(image)
            if np.isinf(bounds).all():
                # This raises if the cause is that f is undefined.
                Nested(contour).gamble(f)
            return bounds
    if not (f is None or callable(f) or isinstance(f, Mapping)):
        constant = real(f, "f", infinite=True)
        return constant, constant
    return _bounds(credal_of(p), f)


def _bounds(laws: Credal, f: Varying) -> tuple[float, float]:
    if isinstance(laws, FiniteCredal):
        values = _on_labels(f, laws)
        lower, upper = -laws.upper_expectation(-values), laws.upper_expectation(values)
    elif isinstance(f, Mapping):
        raise TypeError("On the line, f must be a function of one point, not a dict.")
    else:
        terrain = None if f is None else laws.gamble(f)
        lower, upper = -laws.upper_expectation(terrain, -1.0), laws.upper_expectation(terrain, 1.0)
    return float(min(lower, upper)) + 0.0, float(max(lower, upper)) + 0.0


def _on_labels(f: Varying, laws: FiniteCredal) -> Array:
    if f is None and not all(isinstance(label, numbers.Real) for label in laws.labels):
        raise TypeError("These labels are not numbers. Pass f, a dict or function of a label.")
    if isinstance(f, Mapping):
        missing = [label for label in laws.labels if label not in f]
        if missing:
            raise ValueError(f"f has no value for {missing[0]!r}. Give one for every label.")
        f = f.__getitem__
    values = real_array(list(map(f, laws.labels)) if f else laws.labels, "f", infinite=True)
    if values.ndim != 1:
        raise TypeError("f must give one number for each label.")
    return values


@dataclass(frozen=True)
class Decision:
    """Actions compared by their expected losses.

    Attributes:
        losses: Each action's (lower, upper) expected loss.
        best: The action with the least upper expected loss; ties go to the least lower one.
        admissible: The actions whose lower expected loss is not above another's upper one.
    """

    losses: Mapping[Hashable, tuple[float, float]]
    best: Hashable
    admissible: tuple[Hashable, ...]

    def __repr__(self) -> str:
        rows = [("action", "expected loss", "verdict")]
        for action, (lower, upper) in self.losses.items():
            verdict = "admissible" if action in self.admissible else "dominated"
            verdict = "best" if action == self.best else verdict
            rows.append((str(action), f"[{lower:.5g}, {upper:.5g}]", verdict))
        return as_text(rows)


def decide(p: Any, losses: Mapping[Hashable, Gamble]) -> Decision:
    """Compare actions by upper expected loss and by interval dominance.

    `losses` maps each action to its loss: a number, or what `expectation` takes as f.

    >>> import possibly as ps
    >>> weather = ps.finite({"dry": 1.0, "storm": 0.2})
    >>> decide(weather, {"sail": {"dry": 0, "storm": 100}, "wait": 10, "sell": 50})
    action  expected loss  verdict
    sail    [0, 20]        admissible
    wait    [10, 10]       best
    sell    [50, 50]       dominated
    """
    if not isinstance(losses, Mapping) or not losses:
        raise TypeError("losses must be a dict from each of one or more actions to its loss.")
    bounds = {action: expectation(p, loss) for action, loss in losses.items()}
    best = min(bounds, key=lambda action: bounds[action][::-1])
    least = bounds[best][1]
    # Losses that agree to the accuracy of the integrals do not dominate each other.
    reach = least + 1e-6 * abs(least) if np.isfinite(least) else least
    return Decision(bounds, best, tuple(a for a, (lower, _) in bounds.items() if lower <= reach))
