"""Which inputs an expression has, how they are joined, and what it tells about them."""

import math
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import possibly as ps
from tests.laws import check_laws


def units(count):
    return [ps.triangular(-1, 0, 1) for _ in range(count)]


def height(p, count):
    """Return a sum's contour where each of its `count` unit terms is at level 0.1."""
    return pytest.approx(p.contour(0.9 * count), abs=1e-7)


@pytest.mark.parametrize(
    ("dependence", "expected"), [("unknown", 0.3), ("independent", 0.271), ("noninteractive", 0.1)]
)
def test_the_rules(dependence, expected):
    x, y, z = units(3)
    for p in (
        ps.extend(lambda *terms: sum(terms), x, y, z, dependence=dependence),
        (x + y + z).assuming(dependence),
    ):
        assert height(p, 3) == expected
        assert p.accuracy.dependence == dependence
        assert dependence in repr(p)


def test_each_root_counts_once_however_it_was_derived():
    x, y = units(2)
    assert (x - x).cut(0).intervals == [(0, 0)]
    assert (x.named("a") - x).cut(0).intervals == [(0, 0)]
    assert (x - x.copy()).cut(0).hull == pytest.approx((-2, 2))
    assert height(x + x + y, 3) == 0.2
    assert (ps.extend(np.exp, x) / np.exp(x)).cut(0).hull == (1, 1)
    total = x + y
    assert (total - total.copy()).cut(0).hull == pytest.approx((-4, 4))


def test_vacuous_inputs_and_constants_do_not_count():
    (x,) = units(1)
    assert height(ps.extend(lambda a, b, c: a + b + c, x, ps.vacuous(0, 1), -1), 1) == 0.1


def test_a_result_keeps_its_dependence_until_it_meets_its_own_roots():
    x, y, z = units(3)
    joined = ps.extend(np.add, x, y, dependence="independent")
    assert height(2 * joined, 4) == 0.19
    assert (2 * joined).accuracy.dependence == "independent"
    assert height(joined + x, 3) == 0.2
    assert (joined + x).accuracy.dependence == "unknown"
    # Both terms are at level 0.19 here.
    assert (joined + z).contour(1.8 + 0.81) == pytest.approx(0.38)
    assert height((joined + z).assuming("independent"), 3) == 0.271
    assert height(ps.extend(np.add, x, y) + z, 3) == 0.3


def test_independence_of_an_expression_says_nothing_of_its_own_terms():
    x, y, z = units(3)
    p = ps.extend(np.add, x + y, z, dependence="independent")
    assert p.contour(1.8 + 0.8) == pytest.approx(1 - 0.8**2)


def test_quantities_with_one_source_cannot_be_independent(tmp_path):
    x, y = units(2)
    fit = ps.infer(ps.models.Normal(), [4.1, 5.2, 6.3, 4.4, 5.5])
    mean, sd = fit.profile("mean"), fit.profile("sd")
    ps.save(sd, tmp_path / "sd.json")
    place = ps.gaussian([0, 0], np.eye(2))
    pairs = [(x, x), (x, x + y), (mean, sd), (mean, ps.load(tmp_path / "sd.json"))]
    for pair in [*pairs, (place.marginal(0), place.marginal(1))]:
        with pytest.raises(ValueError, match="cannot be independent"):
            ps.extend(np.add, *pair, dependence="independent")
    with pytest.raises(ValueError, match="cannot be independent"):
        (mean / sd).assuming("independent")
    assert (mean / sd).accuracy.guarantee == "confidence"


def test_each_output_counts_its_own_inputs():
    x, y = units(2)
    out = ps.extend(lambda x, y: {"sum": x + y, "first": x}, x, y, dependence="independent")
    assert height(out["sum"], 2) == 0.19
    assert height(out["first"], 1) == 0.1
    assert out["sum"].name == "sum"
    assert (out["sum"] - out["first"]).cut(0).hull == pytest.approx((-1, 1))
    boxed = ps.extend(lambda x, y: {"sum": math.fsum([x, y]), "gap": x - y}, x, y)
    assert height(boxed["gap"], 2) == 0.2


def test_a_traced_function_is_kept_as_it_was():
    x, y = units(2)
    results = [ps.extend(lambda x: factor * x, x) for factor in (1, 5)]  # noqa: B023
    assert (results[0] + y).cut(0).hull == pytest.approx((-2, 2))


def test_the_weakest_label_is_inherited():
    x, y = units(2)
    p = ps.extend(math.atan, x) + y
    assert p.accuracy.method == "searched"
    assert p.cut(0).hull == pytest.approx((-1 - math.pi / 4, 1 + math.pi / 4))


def test_finite_inputs_give_labels():
    weather = ps.finite({"rain": 1, "snow": 0.2, "sun": 0.4})
    wet = ps.extend(lambda w: "dry" if w == "sun" else "wet", weather)
    assert wet.contour(["wet", "dry"]).tolist() == [1, 0.4]
    die = ps.finite({1: 1, 2: 0.3})
    assert (die + die.copy()).contour([2, 3, 4]).tolist() == [1, 0.6, 0.6]
    check_laws(wet, examples=4)


def test_labels_choose_among_certified_cases():
    grade = ps.finite({"mild": 1, "hard": 0.3})
    p = ps.extend(lambda grade, x: {"mild": 1, "hard": 10}[grade] + x, grade, *units(1))
    assert p.accuracy.method == "certified"
    assert p.cut(0.6).intervals == [pytest.approx((0.3, 1.7)), pytest.approx((9.3, 10.7))]
    assert p.region(0.4).intervals == [pytest.approx((0.3, 1.7))]
    assert p.extremes()[1].inputs["grade"] == "hard"


@pytest.mark.parametrize("add", [np.add, lambda a, b: sum(range(a, a + 1)) + b])
def test_integer_inputs_give_integers(add):
    count = ps.transform(stats.poisson(3))
    p, outcomes = ps.extend(add, count, count.copy()), np.arange(30)
    least = np.minimum.outer(*[count.contour(outcomes)] * 2)
    expected = [min(1, 2 * least[np.add.outer(outcomes, outcomes) == k].max()) for k in outcomes]
    np.testing.assert_allclose(p.contour(outcomes), expected)
    assert p.contour(6.5) == 0
    check_laws(p, examples=4)


def test_a_stepped_input_keeps_its_steps():
    draws = ps.transform(np.random.default_rng(0).normal(size=200), rng=1)
    x = np.linspace(-3, 3, 41)
    np.testing.assert_array_equal(np.exp(draws).contour(np.exp(x)), draws.contour(x))
    assert np.exp(draws).accuracy.guarantee == "prediction"


def test_extremes_and_ranking():
    inputs = ps.triangular(0, 1, 2), ps.triangular(-3, 0, 3, name="wide")
    p = ps.extend(lambda small, large: small - large, *inputs, dependence="noninteractive")
    low, high = p.extremes(0.5)
    assert low.inputs == pytest.approx({"small": 0.5, "wide": 1.5})
    assert high.value == pytest.approx(3)
    assert [(each.name, round(each.narrowing, 9)) for each in p.ranking()] == [
        ("wide", 0.75),
        ("small", 0.25),
    ]
    boxed = ps.extend(lambda *x: math.fsum(x), *inputs, names=["a", "b"])
    assert boxed.ranking()[0].narrowing == pytest.approx(0.75)
    assert list(boxed.extremes()[0].inputs) == ["a", "b"]


def test_numbers_on_the_left_and_clipping():
    x = ps.triangular(1, 2, 4)
    assert (np.float64(2) * x).cut(0).hull == pytest.approx((2, 8))
    assert (7.5 // x).cut(0).hull == pytest.approx((1, 7))
    assert np.clip(x, 1.5, 3).cut(0).hull == (1.5, 3)
    with pytest.raises(TypeError, match="extend"):
        _ = x + stats.norm()


@pytest.mark.parametrize(
    ("error", "told", "act"),
    [
        (ValueError, "'unknown' is always safe", lambda x: ps.extend(abs, x, dependence="none")),
        (TypeError, "comes first", lambda x: ps.extend(x, abs)),
        (TypeError, "at least one", lambda x: ps.extend(abs, 3)),
        (TypeError, "transform", lambda x: ps.extend(abs, np.arange(5))),
        (TypeError, "return a dict", lambda x: ps.extend(lambda x: (x, x), x)),
        (ValueError, "argument", lambda x: ps.extend(lambda a, b: a, x)),
        (ValueError, "one name for each", lambda x: ps.extend(abs, x, names=["a", "b"])),
        (ValueError, "share of the range", lambda x: ps.extend(abs, x, tolerance=5)),
        (ValueError, "limit is 10,000", lambda x: ps.extend(max, *[x] * 10_001)),
        (ValueError, "independent", lambda x: ps.extend(max, x, x.copy(), order="survival")),
        (ValueError, "NaN", lambda x: x + math.nan),
        (TypeError, "how possible", lambda x: x > 3),
        (TypeError, "operand|concatenate", lambda x: x + "3"),
    ],
)
def test_bad_input(error, told, act):
    with pytest.raises(error, match=told):
        act(*units(1))


def test_a_first_contour_does_not_load_the_engine():
    code = "import sys, possibly; possibly.triangular(0, 1, 2).interval(); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "possibly.api.possibility" in run.stdout.split()
    assert not {"possibly.extension.engine", "scipy.special"} & set(run.stdout.split())
