"""What operators and `marginal` make of their operands."""

import numbers
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from possibly.api.vectors import index_of, of_whole_vector, quantities_of
from possibly.extension.engine import Result, relabelled
from possibly.extension.formulas import Call, Root
from possibly.extension.options import Options
from possibly.measure.contour import Contour, VectorContour
from possibly.numerics.arrays import real, real_array
from possibly.transforms.sources import is_stated_law

_COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal)
# These are worked out at once, so that an error in the core arises on the line that caused it.
_PARTIAL = (
    np.sqrt,
    np.log,
    np.log2,
    np.log10,
    np.log1p,
    np.arcsin,
    np.arccos,
    np.arccosh,
    np.power,
)


def applied(ufunc: np.ufunc, operands: Sequence[Any]) -> Result | None:
    """Return a NumPy function of terms and numbers, or None if an operand is neither."""
    if ufunc in _COMPARISONS:
        raise TypeError(
            "An uncertain quantity is not simply larger or smaller. Ask how possible that is: "
            "x.possibility(ps.above(3)) or (x - y).possibility(ps.above(0))."
        )
    args = []
    for operand in operands:
        if isinstance(operand, np.ndarray) and not operand.ndim:
            operand = operand.item()
        if isinstance(operand, numbers.Real):
            real(operand, "a number in an expression", infinite=ufunc in (np.minimum, np.maximum))
        elif isinstance(operand, np.ndarray | list | tuple) and ufunc is np.matmul:
            operand = real_array(operand, "the weights").copy()
        elif isinstance(operand, np.ndarray) or is_stated_law(operand):
            raise TypeError(
                f"An expression takes contours and single numbers, got {type(operand).__name__}. "
                "Write a function of its inputs, and pass that to extend()."
            )
        elif not isinstance(operand, Call | Root):
            return None
        args.append(operand)
    result = Result(Call(ufunc, tuple(args), batched=True), "unknown", Options())
    whole_power = ufunc is np.power and isinstance(args[1], numbers.Real) and args[1] % 1 == 0
    if ufunc in _PARTIAL and not whole_power:
        _ = result.contour
    return result


def marginal(
    contour: Contour, root: Root, quantity: Any
) -> tuple[Result, str | None, Contour | None]:
    """Return a quantity of a contour, its name, and its own contour if a formula gives that."""
    name, known = None, None
    if callable(quantity):
        vector = isinstance(contour, VectorContour)
        call = Call(of_whole_vector(contour, quantity) if vector else quantity, (root,))  # type: ignore[arg-type]
    elif not isinstance(contour, VectorContour):
        raise ValueError(
            f"This contour is of one quantity, {contour.name or 'with no name'}, so it has no "
            f"marginal {quantity!r}. Use it as it is, or pass a function."
        )
    elif isinstance(quantity, str) and quantity in quantities_of(contour):
        name, call = quantity, Call(quantities_of(contour)[quantity], (root,), batched=True)
    else:
        index = index_of(contour, quantity)
        name, call = contour.names[index], Call(operator.itemgetter(index), (root,))
        if (coordinate := contour.coordinate(index)) is not None:
            known = relabelled(coordinate, name)
            known.origins = contour.origins
    result = Result(call, "unknown", Options())
    return result if known else result.finished(), name, known
