import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import stats

import possibly as ps


def write(inputs, rest="", dependence="unknown"):
    Path("m.toml").write_text(f'dependence = "{dependence}"\n[inputs]\n{inputs}\n{rest}')


def test_beam(shell):
    # The worst law that the ranges allow: the narrowest width, and each load at the top of its cut.
    load = 13000 - 3000 * (np.arange(500)[:, None] + 0.5) / 500
    depth = stats.norm(200, 2).ppf((np.arange(500) + 0.5) / 500)
    worst = stats.lognorm(0.18, scale=35).cdf(1.5 * load * 4000 / (98 * depth**2)).mean()
    found = shell.json("propagate beam.toml --seed 1")
    failure = found["events"]["failure"]
    assert list(found["quantities"]) == ["stress", "margin"]
    assert abs(failure["possibility"] - worst) < 4 * np.sqrt(worst / 200_000)
    assert 0 <= failure["necessity"] < 1e-4


def test_each_input_counts_once(shell):
    outputs = '[outputs]\nrest = "one - x"\ny = "x * rest"\n[events]\nsmall = "y < 0.09"'
    write('one = 1\nx = "triangular(0, 1/2, 1)"', outputs)
    line = "propagate m.toml --confidence 0.5"
    assert shell.region(line, "y") == pytest.approx([0.1875, 0.25], abs=1e-6)
    assert "Its probability is between 0 and 0.200" in shell.text(line + " --test 'y > 1'")


def test_dependence_and_ranking(shell):
    write('a = "triangular(1, 2, 3)"\nb = "triangular(-1, 2, 5)"', '[outputs]\ns = "a + b"')
    line = "propagate m.toml --confidence 0.5"
    assert shell.region(line, "s") == pytest.approx([1, 7])
    line += " --dependence noninteractive --rank --plot r.pdf --report r.html"
    ranking = shell.json(line)["ranking"]["s"]
    assert {each["name"]: each["narrowing"] for each in ranking} == pytest.approx(
        {"b": 0.75, "a": 0.25}
    )


@pytest.mark.parametrize("event", ["a + b > 5", "-a - b < -5"])
def test_laws_bound_either_tail(shell, event):
    laws = 'a = { distribution = "norm" }\nb = { distribution = "norm" }'
    write(laws, f'[events]\nfar = "{event}"', "independent")
    far = shell.json("propagate m.toml --seed 1 --draws 300000")["events"]["far"]
    assert [far["necessity"], far["possibility"]] == pytest.approx([2.035e-4] * 2, rel=0.5)


def test_other_inputs(shell):
    inputs = 'e = { intervals = [[0.5, 9, 11], [1, 5, 15]] }\nm = "chebyshev(0, 1)"\nk = "2 * pi"'
    write(inputs, '[outputs]\nE2 = "e"\nM2 = "m"\nK2 = "k / pi"')
    found = shell.json("propagate m.toml --confidence 0.5")["quantities"]
    regions = np.ravel([each["region"] for each in found.values()])
    assert regions == pytest.approx([9, 11, -(2**0.5), 2**0.5, 2, 2])


def test_from_data_to_a_bound(shell):
    Path("saved").mkdir()
    for name in ("mean", "sd"):
        shell.text(f"infer darwin.csv --model normal --quantity {name} --save saved/{name}.json")
    text = (
        '[inputs]\nm = { file = "mean.json" }\ns = { file = "sd.json" }\n[events]\nloss = "m < 0"'
    )
    Path("saved/m.toml").write_text(text)
    loss = shell.json("propagate saved/m.toml")["events"]["loss"]
    assert 1 - 0.95029706 <= loss["possibility"] <= 0.0498
    line = "propagate saved/m.toml --quantity 'm / s' --dependence independent"
    assert "cannot be independent" in shell.error(line)
    Path("saved/m.toml").write_text(text.replace('"sd.json"', '"sd.json", copy = true'))
    shell.text(line + " --save ratio.json")
    assert ps.load("ratio.json").name == "m / s"


@pytest.mark.parametrize(
    ("inputs", "rest", "message"),
    [
        ("x = \"__import__('os').mkdir('ran')\"", "", "input x: Cannot read"),
        ('x = "vacuous(0, 1)"', "[outputs]\ny = \"open('ran', 'w')\"", "output y: Cannot read"),
        ('x = { distribution = "test" }', "", "not a distribution"),
        ('x = { distribution = "lognorm" }', "", "lognorm needs s"),
        ('x = { distribution = "norm", sd = 1 }', "", "Choose from: loc, scale"),
        ('x = { distribution = "norm", scale = -1 }', "", "input x: norm"),
        ('x = "triangular(1, 2)"', "", "triangular(low, peak, high)"),
        ('x = "triangle(1, 2, 3)"', "", "The shapes: triangular"),
        ('x = { file = "absent.json" }', "", "absent.json: No such file"),
        ('x = { file = "absent.json", copy = "yes" }', "", "true or false"),
        ('x = { distribution = "norm", loc = 1, Loc = 2 }', "", '"loc" is given twice'),
        ("x = 1", "[Inputs]\ny = 2", '"inputs" is given twice'),
        ("x = nan", "", "input x"),
        ("x = true", "", "input x"),
        ("x = triangular(1, 2, 3)", "", "line 3"),
        ("x = " + "[" * 5000 + "]" * 5000, "", "nested"),
        ("x = 1", '[outputs]\ny = "z"\nz = "x"', "not an input or an earlier output"),
        ("x = 1", '[output]\ny = "x"', "Choose from: dependence"),
        ("a." * 10**5 + "a = 1", "", "nested"),
        ("x = 1", "", "needs [outputs]"),
        ("x = 1", "#" * 10**6, "larger than 1 MB"),
    ],
    ids=lambda text: text[:25],
)
def test_errors(shell, inputs, rest, message):
    write(inputs, rest)
    assert message in shell.error("propagate m.toml")
    assert not Path("ran").exists()


SIZES = st.sampled_from([-3, -1, 0, 0.5, 1, 2, 40, 1e-9, 1e9])
# Each input with a value that is fully possible, if its numbers are in order.
INPUTS = st.one_of(
    SIZES.map(lambda a: (repr(a), a)),
    st.lists(SIZES, min_size=3, max_size=3)
    .map(sorted)
    .map(lambda abc: ('"triangular({}, {}, {})"'.format(*abc), abc[1])),
    st.tuples(SIZES, SIZES).map(lambda ab: ('"vacuous({}, {})"'.format(*ab), ab[0])),
    st.tuples(SIZES, SIZES).map(lambda ab: ('"gaussian({}, {})"'.format(*ab), ab[0])),
    st.tuples(SIZES, SIZES).map(lambda ab: ("{{intervals = [[0.5, {}, {}]]}}".format(*ab), ab[0])),
)
FORMULAS = st.recursive(
    st.sampled_from(["a", "b", "a", "b", "2"]),
    lambda parts: (
        st.tuples(parts, st.sampled_from("+-*/"), parts).map(lambda p: f"({' '.join(p)})")
        | st.tuples(st.sampled_from(["abs", "sqrt", "exp", "sin"]), parts).map(
            lambda p: "{}({})".format(*p)
        )
    ),
    max_leaves=3,
)


@settings(
    max_examples=60,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(INPUTS, INPUTS, FORMULAS)
def test_any_file_gives_a_sound_region_or_a_located_error(shell, a, b, formula):
    write(f"a = {a[0]}\nb = {b[0]}", f'[outputs]\ny = "{formula}"')
    status, out, err = shell.run("propagate m.toml --json")
    if status:
        assert re.fullmatch(r"possibly: (m\.toml, input [ab]|y): .*\n", err)
        return
    with np.errstate(all="ignore"):
        value = eval(formula, vars(np) | {"a": np.float64(a[1]), "b": np.float64(b[1])})
    region = np.array(json.loads(out)["quantities"]["y"]["region"], dtype=float)
    assert not np.isfinite(value) or not ((value < region[:, 0]) | (value > region[:, 1])).all()
