"""Each operation in affine arithmetic, which tightens enclosures where large terms cancel."""

import numpy as np

from possibly.extension.graph import Step
from possibly.extension.operations import OPERATIONS
from possibly.numerics import affine
from possibly.numerics.affine import Form
from possibly.numerics.arrays import Array
from possibly.numerics.intervals import touches_zero

_ONE_BEND = frozenset({"exp", "expm1", "log", "log2", "log10", "log1p", "sqrt", "cosh", "absolute"})
# These change their bend only where their value is zero.
_TWO_BENDS = frozenset({"sin", "cos", "sinh", "tanh", "arctan", "arcsinh", "cbrt"})


class Leaning:
    """Follows the steps of a program over boxes of `count` columns."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._forms: list[Form] = []

    def tightened(self, step: Step, ends: Array, held: list[Array]) -> Array:
        """Return the next step's enclosure, given its interval and those of the steps before."""
        with np.errstate(all="ignore"):
            form = self._form(step, ends, held)
            if form is None:
                column = int(step.number) if step.op == "input" else None
                self._forms.append(affine.from_interval(ends, self._count, column))
                return ends
            low, high = form.ends
            ends = np.array([np.fmax(ends[0], low), np.fmin(ends[1], high)])
            self._forms.append(affine.tighter(form, ends))
        return ends

    def _form(self, step: Step, ends: Array, held: list[Array]) -> Form | None:
        op, args, number = step
        if not args:
            return None
        a, b = self._forms[args[0]], self._forms[args[-1]]
        last = held[args[-1]]
        match op:
            case "add":
                return affine.add(a, b)
            case "subtract":
                return affine.add(a, affine.scale(b, -1.0))
            case "negative" | "scale":
                return affine.scale(a, number if op == "scale" else -1.0)
            case "multiply":
                return affine.multiply(a, b)
            case "divide" | "over" | "over_positive":
                apart = last[0] > 0 if op == "over_positive" else ~touches_zero(last)
                return affine.multiply(a, affine.curved(np.reciprocal, b, last, apart))
            case "power":
                one_way = (last[0] > 0) | (number > 0 and number % 2 == 0)
                return affine.curved(lambda x: x**number, a, last, one_way)
            case _ if op in _ONE_BEND | _TWO_BENDS:
                one_way = op in _ONE_BEND or ~touches_zero(ends)
                return affine.curved(OPERATIONS[op].value, a, last, one_way)
        return None
