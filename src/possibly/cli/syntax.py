"""Parsing arithmetic. The text becomes a tree of numbers, names and calls, and is never run."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from possibly.cli.names import quoted

MAX_LENGTH = 50_000
MAX_NESTING = 40

# A name may have spaces, dots and an index, as in `dose level`, theta.1 and sex[T.male].
_WORD = r"(?!(?:and|or|not)\b)[^\W\d][\w.]*(?:\[[^\[\]`]{1,100}\])?"
_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)"
    rf"|(?P<name>`[^`]+`|{_WORD}(?: +{_WORD})*)"
    r"|(?P<sign>\*\*|[<>=!]=|\b(?:and|or|not)\b|\S))"
)
_PLAIN = str.maketrans({"−": "-", "–": "-", "×": "*", "≤": "<=", "≥": ">=", "≠": "!="})
_ALIASES = {"^": "**", "=": "==", "&": "and", "|": "or"}
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_LEVELS = (("or",), ("and",), COMPARISONS, ("+", "-"), ("*", "/"))


@dataclass(frozen=True)
class Call:
    """A function of its arguments; "-" and "not" are functions too."""

    function: str
    arguments: tuple["Node", ...]


@dataclass(frozen=True)
class Chain:
    """Terms joined by signs of one precedence. It is flat, so a long sum is not deep."""

    terms: tuple["Node", ...]
    signs: tuple[str, ...]


Node = float | str | Call | Chain


class Token(NamedTuple):
    kind: str
    text: str
    start: int


def tokens(text: str) -> Iterator[Token]:
    """Yield the numbers, names and signs of an expression or a formula."""
    if len(text) > MAX_LENGTH:
        raise ValueError(
            f"{quoted(text)} has {len(text):,} characters; the limit is {MAX_LENGTH:,}. Shorten it."
        )
    for match in _TOKEN.finditer(text.translate(_PLAIN).rstrip()):
        kind = str(match.lastgroup)
        yield Token(kind, match[kind].strip("`") or "`", match.start(kind))


def parse(text: str) -> Node:
    """Return the tree of an expression.

    >>> parse("-x^2")
    Call(function='-', arguments=(Chain(terms=('x', 2.0), signs=('**',)),))
    """
    parser = _Parser(text)
    tree = parser.chain()
    parser.expect("")
    return tree


def unparse(node: Node) -> str:
    """Write a tree as text, to name a quantity that its user did not name."""
    if isinstance(node, float | str):
        return f"{node:.15g}" if isinstance(node, float) else node
    if isinstance(node, Call):
        return f"{node.function}({', '.join(map(unparse, node.arguments))})"
    first, *rest = (f"({unparse(t)})" if isinstance(t, Chain) else unparse(t) for t in node.terms)
    return first + "".join(f" {sign} {term}" for sign, term in zip(node.signs, rest, strict=True))


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.depth = text, 0
        self.ahead = [Token("sign", "", len(text)), *reversed(list(tokens(text)))]

    def take(self, *signs: str) -> str | None:
        kind, text, _ = self.ahead[-1]
        sign = _ALIASES.get(text, text)
        if kind != "sign" or sign not in signs:
            return None
        self.ahead.pop()
        return sign

    def expect(self, sign: str) -> None:
        if self.take(sign) is None:
            self.fail(f'"{sign}" or an operator' if sign else "an operator such as * or +")

    def fail(self, wanted: str) -> NoReturn:
        _, text, start = self.ahead[-1]
        found = f"{quoted(text)} at character {start + 1}" if text else "the end"
        raise ValueError(f"Cannot read {quoted(self.text)}: expected {wanted}, found {found}.")

    def nested(self, read: Callable[[], Node]) -> Node:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise ValueError(
                f"{quoted(self.text)} is nested more than {MAX_NESTING} deep, the limit. "
                "Write it with fewer brackets."
            )
        node = read()
        self.depth -= 1
        return node

    def chain(self, level: int = 0) -> Node:
        if level == len(_LEVELS):
            return self.signed()
        if _LEVELS[level] is COMPARISONS and self.take("not"):
            return Call("not", (self.nested(lambda: self.chain(level)),))
        terms, signs = [self.chain(level + 1)], []
        while sign := self.take(*_LEVELS[level]):
            signs.append(sign)
            terms.append(self.chain(level + 1))
        return Chain(tuple(terms), tuple(signs)) if signs else terms[0]

    def signed(self) -> Node:
        if sign := self.take("-", "+"):
            term = self.nested(self.signed)
            return Call("-", (term,)) if sign == "-" else term
        base = self.atom()
        return Chain((base, self.nested(self.signed)), ("**",)) if self.take("**") else base

    def atom(self) -> Node:
        if self.take("("):
            inner = self.nested(self.chain)
            self.expect(")")
            return inner
        if self.ahead[-1].kind == "sign":
            self.fail("a number or a name")
        kind, text, _ = self.ahead.pop()
        if kind == "number":
            return float(text)
        if not self.take("("):
            return text
        arguments = [self.nested(self.chain)]
        while self.take(","):
            arguments.append(self.nested(self.chain))
        self.expect(")")
        return Call(text, tuple(arguments))
