"""Each operation in affine arithmetic, which tightens enclosures where large terms cancel."""

import numpy as np

from possibly.extension.graph import Step
from possibly.extension.operations import OPERATIONS
from possibly.numerics import affine
from possibly.numerics.affine import Form
from possibly.numerics.arrays import Array, Mask
from possibly.numerics.intervals import touches_zero

_ONE_BEND = frozenset(
    {"exp", "expm1", "log", "log2", "log10", "log1p", "sqrt", "cosh", "absolute", "xlogx"}
)
# These change their bend only where their value is zero.
_TWO_BENDS = frozenset({"sin", "cos", "sinh", "tanh", "arctan", "arcsinh", "cbrt"})


class Leaning:
    """Follows the steps of a program over boxes of `count` columns, keeping their `forms`."""

    def __init__(self, count: int) -> None:
        self._count = count
        self.forms: dict[int, Form] = {}

    def tightened(self, index: int, step: Step, held: list[Array]) -> Array:
        """Return a step's enclosure, given its interval and those of the steps before."""
        ends = held[index]
        with np.errstate(all="ignore"):
            form = self._form(step, ends, held) if step.args else None
            if form is None:
                column = int(step.number) if step.op == "input" else None
                self.forms[index] = affine.from_interval(ends, self._count, column)
                return ends
            if step.op in ("negative", "scale"):
                self.forms[index] = form
                return ends
            ends, plain = form.ends, ends
            np.fmax(ends[0], plain[0], out=ends[0])
            np.fmin(ends[1], plain[1], out=ends[1])
            # A sum's remainder is within its interval if those of its terms are.
            summed = step.op in ("add", "subtract")
            self.forms[index] = form if summed else affine.tighter(form, ends)
        return ends

    def form(self, index: int, held: list[Array]) -> Form:
        """Return a step's form. A constant gets its own only when it is needed."""
        if index not in self.forms:
            with np.errstate(all="ignore"):
                self.forms[index] = affine.from_interval(held[index], self._count)
        return self.forms[index]

    def _form(self, step: Step, ends: Array, held: list[Array]) -> Form | None:
        op, args, number = step
        a, b, last = self.form(args[0], held), self.form(args[-1], held), held[args[-1]]
        match op:
            case "add":
                return affine.add(a, b)
            case "subtract":
                return affine.subtract(a, b)
            case "negative" | "scale":
                return affine.scale(a, number if op == "scale" else -1.0)
            case "multiply":
                return affine.multiply(a, b)
            case "divide" | "over" | "over_positive":
                apart = last[0] > 0 if op == "over_positive" else ~touches_zero(last)
                return affine.multiply(a, _inverse(b, last, apart))
            case "power" if number == 2:
                return affine.square(a)
            case "power":
                one_way = (last[0] > 0) | (number > 0 and number % 2 == 0)
                return affine.curved(lambda x: x**number, a, last, one_way)
            case "share":
                total = affine.add(a, b)
                return affine.multiply(a, _inverse(total, total.ends, ~touches_zero(total.ends)))
            case "hypot" | "root_share" | "root_gap":
                return _rooted(op, a, b)
            case "guard":
                return a
            case "meet":
                return affine.either(a.remainder <= np.fmin(b.remainder, np.inf), a, b)
            case _ if op in _ONE_BEND | _TWO_BENDS:
                one_way = op in _ONE_BEND or ~touches_zero(ends)
                return affine.curved(OPERATIONS[op].value, a, last, one_way)
        return None


def _inverse(a: Form, ends: Array, apart: Mask) -> Form:
    """Return 1/a where it is `apart` from zero, even if it is too narrow to have a slope."""
    plain = np.where(apart, 1 / ends[::-1], np.nan)
    return affine.tighter(affine.curved(np.reciprocal, a, ends, apart), plain)


def _rooted(op: str, a: Form, b: Form) -> Form:
    radicand = affine.add(affine.square(a), affine.square(b) if op == "hypot" else b)
    ends = radicand.ends
    root = affine.curved(np.sqrt, radicand, ends, ends[0] > 0)
    if op == "root_share":
        return affine.multiply(a, _inverse(root, root.ends, root.ends[0] > 0))
    return root if op == "hypot" else affine.subtract(root, a)
