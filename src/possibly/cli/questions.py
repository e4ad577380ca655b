"""What --quantity and --test ask about."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from possibly.api.possibility import Possibility, contour_of
from possibly.cli.arithmetic import Condition, as_condition, bind, substitute, variables
from possibly.cli.names import matches, quoted
from possibly.cli.syntax import Node, parse, unparse
from possibly.measure.contour import FiniteContour, LineContour
from possibly.measure.sets import RealSet
from possibly.present.findings import Answer


@dataclass(frozen=True)
class Questions:
    """Quantities by name, and for each statement the quantity it is about and its event."""

    quantities: dict[str, Node]
    tests: dict[str, tuple[str, RealSet]]

    def answers(self, results: Mapping[str, Possibility]) -> dict[str, Answer]:
        answers = {}
        for text, (name, event) in self.tests.items():
            result = results[name]
            numbers = result.possibility(event), result.necessity(event)
            answers[text] = Answer(text, *numbers, on_line(result))
        return answers


def on_line(result: Possibility) -> LineContour | FiniteContour:
    """Return the contour of a result that is one number."""
    contour = contour_of(result, "The result")
    assert isinstance(contour, LineContour | FiniteContour)
    return contour


def names_asked(quantities: Sequence[str], tests: Sequence[str]) -> list[str]:
    """Return the names that the questions use and do not define."""
    defined = dict(map(_definition, quantities))
    own = [name for text in defined.values() for name in variables(parse(text))]
    tested = [name for text in tests for name in variables(parse(text))]
    return list(dict.fromkeys(own + [name for name in tested if not matches(name, list(defined))]))


def read_questions(
    quantities: Sequence[str],
    tests: Sequence[str],
    known: Sequence[str],
    kind: str,
    shown: Sequence[str],
) -> Questions:
    """Read the questions in terms of the `known` names. Those `shown` come first, unasked."""
    wanted: dict[str, Node] = {name: name for name in shown}
    for name, text in map(_definition, quantities):
        found = matches(text, known)
        tree = known[found[0]] if len(found) == 1 else bind(parse(text), known, kind)
        if not variables(tree) and not found:
            raise ValueError(f"--quantity {quoted(text)} must use {kind}.")
        if name != text and name in (*known, *wanted):
            raise ValueError(f"--quantity: {quoted(name)} is taken. Choose another name.")
        wanted[tree if isinstance(tree, str) and name == text else name] = tree
    events = {}
    for text in tests:
        condition = read_condition(text, known, kind, wanted)
        names = (name for name, tree in wanted.items() if tree == condition.quantity)
        name = next(names, unparse(condition.quantity))
        wanted[name], events[text] = condition.quantity, (name, condition.members)
    return Questions(wanted, events)


def read_condition(
    text: str, known: Sequence[str], kind: str, defined: Mapping[str, Node]
) -> Condition:
    """Read a statement, in which a `defined` name stands for its expression."""
    names = list(dict.fromkeys([*known, *defined]))
    try:
        condition = as_condition(bind(parse(text), names, kind, condition=True))
    except ValueError as error:
        raise ValueError(f"In {quoted(text)}: {error}") from None
    return Condition(substitute(condition.quantity, defined), condition.members)


def _definition(text: str) -> tuple[str, str]:
    """Split "name = expression"; an expression with no name is its own."""
    named = re.fullmatch(r"([\w .]+?)\s*=(?!=)\s*(.*)", text.strip(), re.DOTALL)
    return (named[1], named[2]) if named else (text.strip(), text.strip())
