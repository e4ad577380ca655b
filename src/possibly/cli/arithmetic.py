"""What a parsed expression means: a NumPy function of named quantities, or an event."""

import functools
import math
import operator
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from possibly.cli.names import quoted, resolve
from possibly.cli.syntax import COMPARISONS, Call, Chain, Node, parse
from possibly.measure.events import above, below, between
from possibly.measure.sets import RealSet

CONSTANTS = {"pi": math.pi, "inf": math.inf}
_SIGNS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "and": operator.and_,
    "or": operator.or_,
}
_OF_ONE = "abs exp expm1 log log2 log10 log1p sqrt cbrt sin cos tan sinh cosh tanh"
_INVERSES = "sin cos tan sinh cosh tanh"
# Each function with its number of arguments; None is two or more.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int | None]] = {
    **{name: (getattr(np, name), 1) for name in _OF_ONE.split()},
    **{a + f: (getattr(np, f"arc{f}"), 1) for f in _INVERSES.split() for a in ("a", "arc")},
    **dict.fromkeys(["min", "minimum"], (lambda *x: functools.reduce(np.minimum, x), None)),
    **dict.fromkeys(["max", "maximum"], (lambda *x: functools.reduce(np.maximum, x), None)),
    "ln": (np.log, 1),
    "pow": (operator.pow, 2),
    "hypot": (np.hypot, 2),
    "where": (np.where, 3),
    "-": (operator.neg, 1),
    "not": (operator.invert, 1),
}


def _names_in(node: Node) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif not isinstance(node, float):
        for part in node.terms if isinstance(node, Chain) else node.arguments:
            yield from _names_in(part)


def variables(node: Node) -> list[str]:
    """Return the distinct names in a tree."""
    return list(dict.fromkeys(_names_in(node)))


def substitute(node: Node, defined: Mapping[str, Node]) -> Node:
    """Return the tree with each defined name replaced by its expression."""
    if isinstance(node, float | str):
        return defined.get(node, node) if isinstance(node, str) else node
    if isinstance(node, Chain):
        return Chain(tuple(substitute(term, defined) for term in node.terms), node.signs)
    return Call(node.function, tuple(substitute(part, defined) for part in node.arguments))


def _is_condition(node: Node) -> bool:
    if isinstance(node, Chain):
        return node.signs[0] in (*COMPARISONS, "and", "or")
    return isinstance(node, Call) and node.function == "not"


def bind(node: Node, known: Collection[str], kind: str, *, condition: bool = False) -> Node:
    """Check a tree, and spell its names as in `known`. `kind` says what they are, for messages."""
    if _is_condition(node) != condition:
        raise ValueError(
            'A condition is needed, such as "x > 0".'
            if condition
            else "A comparison is not a number. To choose by one, write where(x > 0, a, b)."
        )
    if isinstance(node, float):
        return node
    if isinstance(node, str):
        if node in known:
            return node
        if node in CONSTANTS:
            return CONSTANTS[node]
        return resolve(node, list(known), kind)
    if isinstance(node, Chain):
        logical = node.signs[0] in ("and", "or")
        return Chain(tuple(bind(t, known, kind, condition=logical) for t in node.terms), node.signs)
    name = re.sub(r"^(np|numpy|math)\.", "", node.function.lower())
    if name not in _FUNCTIONS:
        offered = ", ".join(name for name in _FUNCTIONS if name.isalnum() and name != "not")
        raise ValueError(f"{quoted(node.function)} is not a function. Choose from: {offered}.")
    needed, given = _FUNCTIONS[name][1], len(node.arguments)
    if given != needed if needed else given < 2:
        raise ValueError(f"{name} takes {needed or 'two or more'} argument(s), got {given}.")
    arguments = (
        bind(argument, known, kind, condition=index == 0 and name in ("where", "not"))
        for index, argument in enumerate(node.arguments)
    )
    return Call(name, tuple(arguments))


def evaluate(node: Node, values: Mapping[str, Any]) -> Any:
    """Return the value of a bound tree, in whatever kind of number `values` holds."""
    if isinstance(node, float):
        # NumPy's floats overflow to infinity, where Python's raise or turn complex.
        return np.float64(node)
    if isinstance(node, str):
        return values[node]
    if isinstance(node, Call):
        return _FUNCTIONS[node.function][0](*(evaluate(part, values) for part in node.arguments))
    terms = [evaluate(term, values) for term in node.terms]
    if node.signs[0] in COMPARISONS:
        links = zip(node.signs, terms, terms[1:], strict=False)
        return functools.reduce(operator.and_, (_SIGNS[sign](a, b) for sign, a, b in links))
    result = terms[0]
    for sign, term in zip(node.signs, terms[1:], strict=True):
        result = _SIGNS[sign](result, term)
    return result


def constant(node: Node) -> float:
    """Return the value of a bound tree that has no names."""
    with np.errstate(all="ignore"):
        value = float(evaluate(node, {}))
    if math.isnan(value):
        raise ValueError("An expression such as 0/0 or sqrt(-1) has no value. Correct it.")
    return value


def number(text: str, where: str) -> float:
    """Return the value of an expression with no names, such as "2 * pi"."""
    tree = parse(text)
    if not set(variables(tree)) <= set(CONSTANTS):
        raise ValueError(f"{where} needs a number, got {quoted(text)}.")
    return constant(bind(tree, [], "a number"))


@dataclass(frozen=True)
class Condition:
    """The event that `quantity` lies in `members`."""

    quantity: Node
    members: RealSet


def as_condition(node: Node) -> Condition:
    """Return a bound condition as a set of values of one quantity; a > b is about a − b."""
    if isinstance(node, Call):
        inner = as_condition(node.arguments[0])
        return Condition(inner.quantity, ~inner.members)
    assert isinstance(node, Chain)
    if node.signs[0] in COMPARISONS:
        parts = list(map(_comparison, node.terms, node.signs, node.terms[1:]))
    else:
        parts = [as_condition(term) for term in node.terms]
    if any(part.quantity != parts[0].quantity for part in parts):
        return _by_margins(parts, "min" if node.signs[0] == "or" else "max")
    if node.signs[0] == "or":
        return Condition(parts[0].quantity, _union(part.members for part in parts))
    return Condition(parts[0].quantity, ~_union(~part.members for part in parts))


def _union(sets: Iterable[RealSet]) -> RealSet:
    return RealSet(piece for members in sets for piece in members.pieces)


def _by_margins(parts: Sequence[Condition], join: str) -> Condition:
    """Join limits on several quantities: "a < 1 or b > 2" is "min(a − 1, 2 − b) < 0"."""
    margins, closed = [], set()
    for part in parts:
        low, high = part.members.hull if len(part.members.pieces) == 1 else (0.0, 0.0)
        limit = high if low == -math.inf else low
        terms = (part.quantity, limit) if low == -math.inf else (limit, part.quantity)
        margins.append(Chain(terms, ("-",)))
        closed.add(limit in part.members)
        if math.isinf(low) == math.isinf(high) or len(closed) > 1:
            raise ValueError(
                "A condition on several quantities must put one limit on each, either all with "
                "< and >, or all with <= and >=."
            )
    return Condition(Call(join, tuple(margins)), ~above(0.0) if closed.pop() else below(0.0))


def _comparison(left: Node, sign: str, right: Node) -> Condition:
    on_left, on_right = variables(left), variables(right)
    if not (on_left or on_right):
        raise ValueError('A condition must name a quantity, as in "x > 0".')
    if on_left and on_right:
        left, right = Chain((left, right), ("-",)), 0.0
    elif on_right:
        left, right, sign = right, left, sign.translate(str.maketrans("<>", "><"))
    limit = constant(right)
    sets = {"<": below(limit), ">": above(limit), "==": between(limit, limit)}
    opposite = {">=": "<", "<=": ">", "!=": "=="}
    return Condition(left, sets[sign] if sign in sets else ~sets[opposite[sign]])
