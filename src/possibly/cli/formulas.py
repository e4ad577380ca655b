"""Regression formulas.

formulaic runs a formula's terms as Python. So it is given only a formula rebuilt from a few allowed
tokens, and a frame whose columns bear the names typed there: no text from the file gets into it.
"""

import keyword
import re
from dataclasses import dataclass

from possibly.cli.names import quoted
from possibly.cli.syntax import MAX_NESTING, tokens
from possibly.cli.table import Table
from possibly.numerics.arrays import Array

_PLAIN_FUNCTIONS = ("log", "log2", "log10", "exp", "C", "I", "offset", "center", "scale", "poly")
_FUNCTIONS = {**{name: name for name in _PLAIN_FUNCTIONS}, "sqrt": "np.sqrt", "abs": "np.abs"}
_SIGNS = {**{sign: sign for sign in [*"~+-*/:(),", "**"]}, "^": "**"}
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
    rebuilt = " ".join(parts)
    rebuilt = re.sub(r"`[^`]*`|(?<=\w) (?=\()", lambda match: match[0].strip(" "), rebuilt)
    return Formula(rebuilt, tuple(dict.fromkeys(columns)), frozenset(factors))


def _allowed(word: str, allowed: dict[str, str]) -> str:
    if word not in allowed:
        raise ValueError(
            f"--formula cannot hold {quoted(word)}. Use one of {' '.join(allowed)}, or put a "
            "column's name in backticks."
        )
    return allowed[word]
