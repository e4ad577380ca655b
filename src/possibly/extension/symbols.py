"""Stand-ins for numbers and arrays, which record what a function does to them."""

import functools
import math
import numbers
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy import special

from possibly.extension.graph import Graph
from possibly.extension.operations import CONDITIONS
from possibly.extension.spellings import FORMULAS, FUNCTIONS

MOST_STEPS = 50_000


class UntraceableError(TypeError):
    """The function needs a real number where it was given a symbol."""


class Tape(Graph):
    """The graph of one trace. It remembers a refusal, even if the function swallows the error."""

    refusal: str | None = None

    def refuse(self, reason: str) -> NoReturn:
        self.refusal = self.refusal or reason
        raise UntraceableError(reason)

    def decide(self, condition: int) -> bool:
        """Return which way a Python branch goes."""
        self.refuse("it branches on an input")

    def symbol(self, value: Any) -> "Symbol":
        """Return a number or a symbol as a symbol."""
        if isinstance(value, np.ndarray) and value.ndim == 0:
            value = value.item()
        if isinstance(value, Symbol) and value.tape is self:
            return value
        if not isinstance(value, numbers.Real | np.bool_) or math.isnan(value):
            self.refuse(f"it uses {value!r:.40} as a number")
        return Symbol(self, self.constant(float(value)))


def _step(op: str, *operands: "Symbol", number: float = 0.0) -> "Symbol":
    tape = operands[0].tape
    if len(tape.steps) > MOST_STEPS:
        tape.refuse(f"it takes more than {MOST_STEPS:,} steps")
    for index, operand in enumerate(operands):
        value = tape.value(operand.node)
        if value is not None and math.isinf(value):
            if op != ("minimum" if value > 0 else "maximum"):
                tape.refuse("it computes with an infinite constant")
            return operands[1 - index]
    return Symbol(tape, tape.apply(op, *[operand.node for operand in operands], number=number))


def _power(base: "Symbol", power: "Symbol") -> "Symbol":
    exponent = base.tape.value(power.node)
    if exponent is None:
        return _step("general_power", base, power)
    if exponent < 0 and exponent % 1 == 0:
        return _step("divide", base.tape.symbol(1), _step("power", base, number=-exponent))
    return _step("power", base, number=exponent)


def _floor_divide(a: "Symbol", b: "Symbol") -> Any:
    divisor = a.tape.value(b.node) or 0.0
    return _step("floor", a, number=divisor) if 0 < divisor < math.inf else np.floor(a / b)


def _remainder(a: "Symbol", b: "Symbol") -> Any:
    if 0 < (divisor := a.tape.value(b.node) or 0.0) < math.inf:
        return _step("modulo", a, number=divisor)
    return np.clip(a - b * np.floor(a / b), np.minimum(b, 0), np.maximum(b, 0))


def truth(a: "Symbol") -> "Symbol":
    """Return the condition that a is not zero."""
    value = a.tape.value(a.node)
    if value is not None:
        return a.tape.symbol(value != 0)
    is_condition = a.tape.steps[a.node].op in CONDITIONS
    return a if is_condition else _step("positive", _step("absolute", a))


def _logical(op: str) -> Callable[..., "Symbol"]:
    return lambda *operands: _step(op, *map(truth, operands))


def _bitwise(rule: Callable[..., "Symbol"]) -> Callable[..., "Symbol"]:
    def checked(*operands: "Symbol") -> "Symbol":
        if any(truth(operand).node != operand.node for operand in operands):
            operands[0].tape.refuse("it works on the bits of a number")
        return rule(*operands)

    return checked


def _where(condition: "Symbol", a: "Symbol", b: "Symbol") -> "Symbol":
    return _step("where", truth(condition), a, b)


_DIRECT = (
    "add subtract multiply divide negative absolute minimum maximum sqrt cbrt exp expm1 log "
    "log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh "
    "ndtr ndtri erf erfc log_gamma angle patched"
)
# How each of NumPy's functions is written in elementary steps.
_RULES: dict[str, Callable[..., Any]] = {
    **{name: functools.partial(_step, name) for name in _DIRECT.split()},
    **dict.fromkeys(["power", "float_power"], _power),
    **FORMULAS,
    "floor": lambda a: _step("floor", a, number=1.0),
    "floor_divide": _floor_divide,
    "remainder": _remainder,
    "where": _where,
    "greater": lambda a, b: _step("positive", a - b),
    "less": lambda a, b: _step("positive", b - a),
    "greater_equal": lambda a, b: _step("nonnegative", a - b),
    "less_equal": lambda a, b: _step("nonnegative", b - a),
    "not_equal": lambda a, b: _step("positive", abs(a - b)),
    "logical_and": _logical("both"),
    "logical_or": _logical("either"),
    "logical_not": _logical("not"),
    "logical_xor": lambda a, b: (truth(a) | truth(b)) & ~(truth(a) & truth(b)),
    "bitwise_and": _bitwise(np.logical_and),
    "bitwise_or": _bitwise(np.logical_or),
    "bitwise_xor": _bitwise(np.logical_xor),
    "invert": _bitwise(np.logical_not),
}


def _call(name: str, *operands: Any) -> Any:
    """Apply a rule to single numbers or symbols."""
    for operand in operands:
        if isinstance(operand, Symbol):
            if name not in _RULES:
                operand.tape.refuse(f"it calls {name}")
            return _RULES[name](*map(operand.tape.symbol, operands))
    return (getattr(np, name, None) or getattr(special, name))(*operands)


def _bare(value: Any) -> Any:
    """Return symbols inside a plain array of objects, on which NumPy will not call back."""
    if isinstance(value, list | tuple):
        return type(value)(map(_bare, value))
    return np.asarray(value) if isinstance(value, Symbol | SymbolArray) else value


def _dressed(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype == object:
        lone = not value.ndim and isinstance(value.item(), Symbol)
        return value.item() if lone else value.view(SymbolArray)
    return type(value)(map(_dressed, value)) if type(value) in (list, tuple) else value


def _broadcast(name: str, operands: tuple[Any, ...], method: str = "__call__", **more: Any) -> Any:
    if method == "__call__" and not more and all(isinstance(a, _SINGLE) for a in operands):
        return _call(name, *operands)
    arity = len(operands) if method == "__call__" else 2
    each = np.frompyfunc(functools.partial(_call, name), arity, 1)
    more = {key: _bare(value) for key, value in more.items() if key != "dtype"}
    if method == "reduce" and more.get("axis", 0) is None:
        operands, more = (np.asarray(operands[0]).ravel(),), {**more, "axis": 0}
    return _dressed(getattr(each, method)(*map(_bare, operands), **more))


def _array_ufunc(_: Any, ufunc: np.ufunc, method: str, *operands: Any, **more: Any) -> Any:
    if ufunc is np.matmul:
        return _dressed(np.matmul(*map(_bare, operands)))
    return _broadcast(ufunc.__name__, operands, method, **more)


def _array_function(_: Any, function: Any, __: Any, args: Any, kwargs: Any) -> Any:
    if function in (np.where, np.sinc):
        return _broadcast(function.__name__, args)
    dressed = [np.asarray(a).view(SymbolArray) if isinstance(a, Symbol) else a for a in args]
    return _dressed(FUNCTIONS.get(function, function._implementation)(*dressed, **kwargs))


class SymbolArray(np.ndarray[Any, np.dtype[np.object_]]):
    """An array of symbols, on which comparisons, minima and the like stay symbolic."""

    __array_ufunc__ = _array_ufunc
    __array_function__ = _array_function  # type: ignore[assignment]


class Symbol(NDArrayOperatorsMixin):
    """One node of a tape, acting as a number."""

    __slots__ = ("node", "tape")
    __array_ufunc__ = _array_ufunc
    __array_function__ = _array_function
    shape, ndim, size = (), 0, 1

    def __init__(self, tape: Tape, node: int) -> None:
        self.tape, self.node = tape, node

    def __bool__(self) -> bool:
        return self.tape.decide(truth(self).node)

    def __float__(self) -> float:
        self.tape.refuse("it needs a plain number, as the math module does")

    def __round__(self, decimals: int = 0) -> Any:
        return np.round(self, decimals)

    __int__ = __index__ = __float__
    # As for a float, `x += y` makes a new value.
    __iadd__ = NDArrayOperatorsMixin.__add__
    __isub__ = NDArrayOperatorsMixin.__sub__
    __imul__ = NDArrayOperatorsMixin.__mul__
    __itruediv__ = NDArrayOperatorsMixin.__truediv__
    __ipow__ = NDArrayOperatorsMixin.__pow__
    __imod__ = NDArrayOperatorsMixin.__mod__
    __iand__ = NDArrayOperatorsMixin.__and__
    __ior__ = NDArrayOperatorsMixin.__or__

    def __getattr__(self, name: str) -> Any:
        # NumPy applies a function to a plain array of objects by calling the method of that name.
        if name in _RULES:
            return functools.partial(_call, name, self)
        raise AttributeError(name)


_SINGLE = (Symbol, float, int, np.number)
