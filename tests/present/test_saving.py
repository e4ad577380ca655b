"""A saved contour is never lower than the original, stays sharp, and loads without running code."""

import datetime
import enum
import json
import math
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import possibly as ps
from possibly.api.possibility import contour_of
from possibly.present import saving
from tests.laws import check_laws

SAMPLE = Path(__file__).parent / "saved-version-1.json"
FUZZ = settings(max_examples=200, deadline=None, derandomize=True, database=None)


@pytest.fixture
def again(tmp_path):
    def again(p):
        ps.save(p, tmp_path / "p.json")
        return ps.load(tmp_path / "p.json")

    return again


CONTOURS = {
    "normal": lambda: ps.gaussian(0, 1),
    "far and narrow": lambda: ps.gaussian(1e9, 1e-4),
    "tiny": lambda: ps.gaussian(0, 1e-24),
    "point": lambda: ps.gaussian(2, 0),
    "triangle": lambda: ps.triangular(8, 10, 13, name="load"),
    "range": lambda: ps.vacuous(1, 2),
    "half line": lambda: ps.vacuous(1, np.inf),
    "heavy tails": lambda: ps.chebyshev(0, 1),
    "jump": lambda: ps.transform(stats.expon()),
    "two modes": lambda: ps.transform(stats.Mixture([stats.Normal(), stats.Normal(mu=300)])),
    "counts": lambda: ps.transform(stats.poisson(4)),
    "draws": lambda: ps.transform(np.random.default_rng(0).gamma(3, size=500), rng=1),
    "many draws": lambda: ps.transform(np.random.default_rng(0).gamma(3, size=20_000), rng=1),
    "prediction": lambda: ps.predict([4.0, 5.0, 5.5, 6.0, 7.0, 9.0]),
    "product": lambda: ps.triangular(1, 4, 7) * ps.triangular(3, 6, 9),
    "pole": lambda: 1 / ps.triangular(-1, 1, 3),
    "black box": lambda: ps.extend(lambda x: math.sin(x), ps.triangular(0, 1, 3)),
    "holes": lambda: ps.infer(ps.models.Binomial(13), 6).profile("p"),
}


@pytest.mark.parametrize("make", CONTOURS.values(), ids=CONTOURS)
def test_never_lower_yet_sharp(make, again):
    p = make()
    saved = again(p)
    levels = [0, 1e-200, 1e-23, 1e-9, 1e-4, 0.0123456, 0.05, 0.3333, 0.9, 1]
    ends = np.array([end for a in levels for piece in p.cut(a).intervals for end in piece])
    ends = ends[np.abs(ends) < 1e140]
    inner = np.linspace(*np.clip(p.interval(0.999), -1e3, 1e12), 101)[1:-1]
    x = np.concatenate([ends, *(np.nextafter(ends, s) for s in (-np.inf, np.inf)), inner])
    x = np.concatenate([x, np.round(inner)])
    true, kept = p.contour(x), saved.contour(x)
    assert (kept >= true).all()
    assert all(p.cut(level) <= saved.cut(level) for level in [0, 1e-250, 1.23e-7, 0.04321, 0.7777])
    true, kept = true[3 * ends.size :], kept[3 * ends.size :]
    added = saved.accuracy.error - p.accuracy.error
    coarser = {"Propagated": 5.5e-4, "RankedLine": 4e-4}
    assert added <= 1.1 * coarser.get(type(contour_of(p, "p")).__name__, 1e-4)
    assert (kept <= np.minimum(true + added + 1e-12, 1.026 * true + 1e-12)).all()
    np.testing.assert_allclose(saved.region(0.95).intervals, p.region(0.95).intervals, rtol=1e-4)
    assert replace(saved.accuracy, error=p.accuracy.error, notes=p.accuracy.notes) == p.accuracy
    assert saved.name == p.name
    assert contour_of(saved, "saved").origins == contour_of(p, "p").origins
    check_laws(saved, examples=3)


def test_far_tail_keeps_relative_accuracy(again):
    saved = again(ps.gaussian(0, 1))
    assert 1.5239706e-23 <= saved.contour(10) <= 1.1 * 1.5239706e-23
    assert 0 < saved.possibility(ps.above(100)) <= 1e-300
    assert again(saved).contour(10) == saved.contour(10)


def test_noise_in_a_contour_is_covered(again):
    p = ps.transform(stats.poisson(1e9))  # Its masses are known to about five digits.
    saved, x = again(p), 1e9 + np.random.default_rng(0).integers(-(10**5), 10**5, 3000)
    excess = saved.contour(x) - p.contour(x)
    assert 0 <= excess.min() <= excess.max() <= saved.accuracy.error
    assert saved.contour(1e9 + 0.5) == 0


@pytest.mark.parametrize("law", [stats.norm(), stats.chi2(3)], ids=["normal", "chi-square"])
def test_one_peak_stays_one_peak(law, again):
    heights = contour_of(again(ps.transform(law)), "saved").heights
    peak = heights.argmax()
    assert (np.diff(heights[: peak + 1]) >= 0).all()
    assert (np.diff(heights[peak:]) <= 0).all()


def test_tied_draws_keep_their_heights(again):
    p, x = ps.transform(np.random.default_rng(0).poisson(3, 500), rng=1), np.arange(12)
    assert (again(p).contour(x) == p.contour(x)).all()


def test_labels_keep_their_types(again):
    labels = ["1", 1, 2.5, None, False, ("a", (1, 2.0)), frozenset({1, "b"}), b"\x00", 1j, np.inf]
    labels += [Fraction(1, 3), Decimal("0.10"), datetime.date(2020, 1, 2), 10**30, "é\ud800"]
    heights = {label: 1 / rank for rank, label in enumerate(labels, 1)}
    kept = contour_of(again(ps.finite(heights)), "saved").heights
    assert list(kept.items()) == list(heights.items())
    assert list(map(type, kept)) == list(map(type, labels))


def test_refusals_leave_the_old_file(tmp_path):
    path = tmp_path / "p.json"
    path.write_text("old")
    with pytest.raises(TypeError, match="Colour cannot be saved"):
        ps.save(ps.finite({enum.Enum("Colour", "RED").RED: 1}), path)
    with pytest.raises(TypeError, match="marginal"):
        ps.save(ps.gaussian([0, 0], np.eye(2)), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_version_1_stays_readable():
    p = ps.load(SAMPLE)
    assert p.contour([0, 1, 1.5, 2, 3, 4, 5]).tolist() == [0, 0.2, 0.2, 1, 1, 1, 0.01]
    assert (p.name, p.accuracy.guarantee, p.accuracy.seed) == ("strength", "confidence", 1)
    assert json.loads(saving.to_json(contour_of(p, "p"))) == json.loads(SAMPLE.read_text())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Upgrade"),
        ({"edges": [1, 4, 2]}, "must increase"),
        ({"at": [0.2, 0.5, 0.5], "between": [0, 0.2, 0.5, 0]}, "does not reach 1"),
        ({"at": [0.2, 1, float("nan")]}, "finite"),
        ({"kind": "pickle"}, "kind"),
    ],
)
def test_damage_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        saving.from_json(json.dumps(json.loads(SAMPLE.read_text()) | change).encode(), "p.json")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["tuple", "decimal", "fraction", "date", "x"]), inner)
    ),
    max_leaves=6,
)
SHAPES = [
    {},
    {"kind": "finite", "labels": ["a"], "heights": [1]},
    {"kind": "trapezoid", "corners": [0, 1, 2, 3]},
    {"kind": "polyline", "points": [0, 1, 3], "heights": [0, 1, 0]},
]


def loads_or_refuses(content):
    try:
        p = ps.Possibility(saving.from_json(content, "p.json"))
    except ValueError as error:
        return "p.json" in str(error)
    return bool(p.region(0.5)) and "guarantee" in repr(p)


@FUZZ
@given(st.data())
def test_any_field_may_be_damaged(data):
    document = json.loads(SAMPLE.read_text()) | data.draw(st.sampled_from(SHAPES))
    table = data.draw(st.sampled_from([document, document["accuracy"]]))
    key = data.draw(st.sampled_from(list(table)))
    if isinstance(table[key], list) and table[key] and data.draw(st.booleans()):
        table[key] = [data.draw(JSON), *table[key][1:]]
    else:
        table[key] = data.draw(JSON)
    assert loads_or_refuses(json.dumps(document).encode())


@FUZZ
@given(st.integers(0, 600), st.integers(0, 3), st.binary(max_size=4))
def test_any_bytes_may_be_damaged(start, length, patch):
    content = SAMPLE.read_bytes()
    assert loads_or_refuses(content[:start] + patch + content[start + length :])


def test_deep_nesting_is_refused():
    with pytest.raises(ValueError, match="damaged"):
        saving.from_json(b"[" * 10**6, "p.json")
