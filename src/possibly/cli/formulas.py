"""Regression formulas.

formulaic runs a formula's terms as Python. So it is given only a formula rebuilt from a few allowed
tokens, and a frame whose columns bear the names typed there: no text from the file gets into it.
"""

import keyword
import math
import re
from dataclasses import dataclass

from possibly.cli.arithmetic import constant, variables
from possibly.cli.names import quoted
from possibly.cli.syntax import MAX_NESTING, Call, Node, parse, tokens
from possibly.cli.table import Table
from possibly.numerics.arrays import Array

_PLAIN_FUNCTIONS = ("log", "log2", "log10", "exp", "C", "I", "offset", "center", "scale", "poly")
_FUNCTIONS = {**{name: name for name in _PLAIN_FUNCTIONS}, "sqrt": "np.sqrt", "abs": "np.abs"}
_SIGNS = {**{sign: sign for sign in [*"~+-*/:(),", "**"]}, "^": "**"}
MAX_DEGREE = 20
MAX_TERMS = 100_000
_STARTS_AS_NUMBER = re.compile(r"\W{0,2}\d")


@dataclass(frozen=True)
class Formula:
    """A formula that is safe to evaluate, its columns, and those declared categorical by C()."""

    text: str
    columns: tuple[str, ...]
    factors: frozenset[str]

    def column(self, table: Table, name: str) -> Array | list[int] | list[str]:
        """Return a column as numbers, or as the labels of a categorical term."""
        if table.is_numeric(name):
            values = table.numbers(name)
            whole = name in self.factors and (values % 1 == 0).all()
            return list(map(int, values)) if whole else values
        labels = table.labels(name)
        numeric = [index for index, label in enumerate(labels) if _STARTS_AS_NUMBER.match(label)]
        if name not in self.factors and 2 * len(numeric) > len(labels):
            problem = f"{quoted(labels[numeric[0]])} is not a plain number"
            table.refuse(numeric[0], name, problem, f"Correct it, or for labels write C({name}).")
        return labels


def read_formula(text: str) -> Formula:
    """Check a formula. Names may hold spaces, and any name can be put in backticks."""
    found = list(tokens(text))
    parts: list[str] = []
    columns, factors, depth = [], set(), 0
    for (kind, word, _), following in zip(found, [*found[1:], None], strict=False):
        if kind == "name" and following and following[:2] == ("sign", "("):
            parts.append(_allowed(word.removeprefix("np."), _FUNCTIONS))
        elif kind == "name":
            columns.append(word)
            factors.update([word] if parts[-2:] == ["C", "("] else [])
            plain = word.isidentifier() and not keyword.iskeyword(word)
            parts.append(word if plain else f"`{word}`")
        else:
            parts.append(word if kind == "number" else _allowed(word, _SIGNS))
            depth += (word == "(") - (word == ")")
            if depth > MAX_NESTING:
                raise ValueError(f"--formula is nested more than {MAX_NESTING} deep, the limit.")
    if parts.count("~") != 1 or "~" in (parts[0], parts[-1]) or depth:
        raise ValueError(f'--formula must look like "y ~ x + log(z)", got {quoted(text)}.')
    as_arithmetic = " ".join({"~": "+", ":": "/"}.get(part, part) for part in parts)
    if _terms(parse(as_arithmetic)) > MAX_TERMS:
        raise ValueError(f"--formula multiplies out to more than {MAX_TERMS:,} terms, the limit.")
    rebuilt = " ".join(parts)
    rebuilt = re.sub(r"`[^`]*`|(?<=\w) (?=\()", lambda match: match[0].strip(" "), rebuilt)
    return Formula(rebuilt, tuple(dict.fromkeys(columns)), frozenset(factors))


def _terms(node: Node) -> float:
    """Return a bound on the terms that formulaic would list, refusing what it cannot finish."""
    if isinstance(node, float | str):
        return 1.0
    if isinstance(node, Call):
        sizes, degree = list(map(_terms, node.arguments)), node.arguments[-1]
        if node.function == "poly" and len(sizes) > 1 and degree not in range(MAX_DEGREE + 1):
            raise ValueError(f"In --formula, the degree of poly is a number up to {MAX_DEGREE}.")
        return sizes[0] if node.function == "-" else 1.0
    sizes = list(map(_terms, node.terms))
    if node.signs[0] in "+-":
        return sum(sizes)
    if node.signs[0] != "**":
        return math.prod(sizes) * 2.0 ** min(node.signs.count("*"), 100)
    # Python would set out to compute 9**9**9 to its last digit.
    if not variables(node) and math.isinf(constant(node)):
        raise ValueError("--formula holds a power that is too large for a number.")
    power = node.terms[1] if isinstance(node.terms[1], float) else 1.0
    return power + math.pow(min(sizes[0], MAX_TERMS), min(power, 50))


def _allowed(word: str, allowed: dict[str, str]) -> str:
    if word not in allowed:
        raise ValueError(
            f"--formula cannot hold {quoted(word)}. Use one of {' '.join(allowed)}, or put a "
            "column's name in backticks."
        )
    return allowed[word]
