"""Expressions are arithmetic: right precedence, no Python, and only clear errors."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import possibly as ps
from possibly.cli.arithmetic import as_condition, bind, evaluate
from possibly.cli.syntax import MAX_LENGTH, MAX_NESTING, parse

VALUES = {"x": 3.0, "y": 0.5, "yield": 7.0, "Dose Level": 2.0, "sex[T.male]": 4.0}
FUZZ = settings(max_examples=300, deadline=None, derandomize=True, database=None)


def value(text):
    with np.errstate(all="ignore"):
        tree = bind(parse(text), list(VALUES), "an input")
        return evaluate(tree, {name: np.float64(x) for name, x in VALUES.items()})


def condition(text):
    return as_condition(bind(parse(text), list(VALUES), "an input", condition=True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * 3 - 4 / 8", 6.5),
        ("-x^2", -9),
        ("2 ** -1 ^ 2", 0.5),
        ("2^3^2", 512),
        ("x - y - 1", 1.5),
        ("12 / x / 2", 2),
        ("yield − 1.5e1 × .2", 4),
        ("dose level * `Dose Level` + dose_level", 6),
        ("sex[T.male] / 2", 2),
        ("max(x, y, 4) + MIN(x, y)", 4.5),
        ("cos(pi) + ln(exp(2)) + atan(0)", 1),
        ("where(0 < y < 1 and not x == 2, x, y)", 3),
        ("9^9^9^9", math.inf),
        ("+".join(["x"] * 5000), 15000),
        ("(" * MAX_NESTING + "x" + ")" * MAX_NESTING, 3),
    ],
    ids=lambda case: str(case)[:30],
)
def test_values(text, expected):
    assert value(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').getcwd()", "Cannot read"),
        ("x.__class__", "not an input"),
        ("eval(x)", "not a function"),
        ("[x for x in y]", "Cannot read"),
        ("2x", "expected an operator"),
        ("(x + 1", r'expected "\)"'),
        ("", "found the end"),
        ("z + 1", "Choose from: x, y"),
        ("sqrt(x, y)", "takes 1"),
        ("1 + (x > 0)", "not a number"),
        ("(" * 5000 + "x" + ")" * 5000, "nested more than"),
        ("-" * 5000 + "x", "nested more than"),
        ("x^" * 5000 + "x", "nested more than"),
        ("not " * 5000 + "x", "nested more than"),
        ("x+" * MAX_LENGTH + "x", "the limit is"),
    ],
    ids=lambda case: case[:30],
)
def test_refusals(text, message):
    with pytest.raises(ValueError, match=message):
        value(text)


def test_conditions():
    assert condition("x > 100").members == ps.above(100)
    assert condition("2 * 50 >= x").members == ~ps.above(100)
    assert condition("1 <= x <= 2").members == ps.between(1, 2)
    assert condition("x = 0").members == ps.between(0, 0)
    assert condition("x != 0").members == condition("x < 0 or x > 0").members
    assert condition("not x < 0 and x <= 1").members == ps.between(0, 1)
    assert condition("x < y") == condition("x - y < 0")
    assert condition("x < 1 or y > 2") == condition("min(x - 1, 2 - y) < 0")
    assert condition("x >= 1 and not y > 2") == condition("max(1 - x, y - 2) <= 0")
    unclear = {"x": "condition is needed", "x < 0 or y <= 0": "all with", "x = 0 or y = 0": "limit"}
    for text, message in unclear.items():
        with pytest.raises(ValueError, match=message):
            condition(text)


PIECES = [*"xy()+-*/^,<>=`[].1 e", "**", "and", " or ", "not ", "sin(", "where(", "max(", "1e999"]


@FUZZ
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_read_or_refused(text):
    for read, kind in [(value, np.generic | np.ndarray), (condition, object)]:
        try:
            result = read(text)
        except ValueError:
            continue
        assert isinstance(result, kind)


def join(parts):
    pair = st.tuples(parts, st.sampled_from(["+", "-", "*", "/", "**"]), parts).map(" ".join)
    return pair | parts.map("-{}".format) | parts.map("({})".format) | parts.map("abs({})".format)


@FUZZ
@given(st.recursive(st.sampled_from(["x", "y"]), join, max_leaves=8))
def test_precedence_agrees_with_python(text):
    with np.errstate(all="ignore"):
        expected = eval(text, {"x": np.float64(3), "y": np.float64(0.5)})
    np.testing.assert_equal(value(text), expected)


def either(parts):
    pair = st.tuples(parts, st.sampled_from(["and", "or"]), parts).map(" ".join)
    return pair | parts.map("not ({})".format) | parts.map("({})".format)


SIDES = st.sampled_from(["x", "x", "x", "y", "3", "0.5", "-1", "x * y"])
COMPARED = st.tuples(SIDES, st.sampled_from(["<", "<=", ">", ">=", "==", "!="]), SIDES)


@FUZZ
@given(st.recursive(COMPARED.map(" ".join), either, max_leaves=4))
def test_a_condition_holds_where_python_says_so(text):
    try:
        found = condition(text)
    except ValueError as error:
        assume("A condition" not in str(error))
        raise
    for x, y in itertools.product([-1.0, 0.0, 0.5, 3.0, 7.0], repeat=2):
        point = {"x": x, "y": y}
        assert (float(evaluate(found.quantity, point)) in found.members) == eval(text, point)
