"""Functions that reuse their inputs: bounds stay outer, and reach the tolerance."""

import math

import numpy as np
import pytest
from scipy import special

import possibly as ps
from possibly.extension.bounding import Bounder
from possibly.extension.inputs import Input
from possibly.extension.limits import without_pole
from possibly.extension.rewriting import rewritten
from possibly.extension.sheets import switches
from possibly.extension.space import Space
from possibly.extension.tracing import trace
from tests.extension import expressions
from tests.extension.test_certified import T, fuzzy


def mended(program):
    for _, divisor in switches(program):
        if whole := without_pole(program, divisor):
            return mended(whole)
    return program


def at_points(program, points):
    return program.enclose(np.stack([points, points], axis=1)).ends[0]


@pytest.mark.parametrize("seed", range(60))
def test_no_value_exceeds_the_bound_on_a_box_of_a_rewritten_function(seed):
    rng = np.random.default_rng(seed)
    text = expressions.reusing_text(rng) + " + x*y*z/50" * (seed % 2)
    program = trace(expressions.with_numpy(text), Space([Input()] * 3))[None]
    better, size = rewritten(mended(program)), 200
    low = rng.normal(size=(3, size))
    widths = 10 ** np.where(
        rng.random(size) < 0.2, rng.uniform(-13, 0, size), rng.uniform(-2, 0.5, size)
    )
    boxes = np.stack([low, low + widths * rng.random((3, size))], axis=1)
    sign, used = rng.choice([-1.0, 1.0], size), better.columns
    bounder = Bounder(better.substituted(lambda graph, at: graph.input(used.tolist().index(at))))
    with np.errstate(all="ignore"):
        found = bounder.bounds(boxes[used], sign, boxes[used], np.full(size, -np.inf))
    assert found.kept.all()
    for _ in range(30):
        shares = np.clip(rng.uniform(-0.3, 1.3, size=low.shape), 0, 1)
        points = np.minimum(low + shares * (boxes[:, 1] - low), boxes[:, 1])
        before, after = at_points(program, points), at_points(better, points)
        assert not ((before[0] > after[1]) | (after[0] > before[1])).any(), text
        assert not ((sign * before).min(axis=0) > found.upper).any(), text


@pytest.mark.parametrize("seed", range(12))
def test_no_value_of_a_function_that_reuses_inputs_falls_outside_a_cut(seed):
    rng = np.random.default_rng(seed)
    text = expressions.reusing_text(rng)
    function, low = expressions.with_numpy(text), rng.normal(size=3) - 1
    high = low + 3 * rng.random(3)
    p = fuzzy(function, *map(ps.vacuous, low, high), budget=1000)
    points = low + np.clip(rng.uniform(-0.2, 1.2, size=(20_000, 3)), 1e-9, 1 - 1e-9) * (high - low)
    assert p.cut(1).contains(function(*points.T)).all(), text


def piston(mass, area, volume, spring, pressure, heat):
    force = pressure * area + 19.62 * mass - spring * volume / area
    gas = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * pressure * volume * heat) - force)
    return np.sqrt(mass / (spring + area**2 * pressure * volume * heat / gas**2))


def test_the_piston_is_extreme_at_corners():
    ranges = [(30, 60), (0.005, 0.02), (0.002, 0.01), (1e3, 5e3), (9e4, 1.1e5), (0.8, 0.87)]
    grid = piston(*np.meshgrid(*(np.linspace(*each, 5) for each in ranges)))
    p = fuzzy(piston, *(ps.vacuous(*each) for each in ranges))
    assert p.interval() == pytest.approx((grid.min(), grid.max()), rel=1e-6)


def arm(*x):
    lengths, angles = np.array(x[:3]), np.cumsum(x[3:])
    return np.hypot(lengths @ np.cos(angles), lengths @ np.sin(angles))


@pytest.mark.parametrize(
    ("function", "ranges", "expected"),
    [
        (arm, [(1, 2)] * 3 + [(-1, 4)] * 3, (0, 6)),
        (lambda *x: sum(a * a for a in x) / sum(x) ** 2, [(1, 3)] * 4, (1 / 4, 1 / 3)),
        (lambda *x: np.var(x), [(0, 2), (1, 3), (1, 3), (2.5, 4)], (1 / 32, 2.5)),
        (
            lambda r, w, c: r / np.sqrt(r * r + (w - 1 / (w * c)) ** 2),
            [(1, 2)] * 3,
            (4 / 65**0.5, 1),
        ),
        (lambda a, b, c: (a + b) * (b + c) - b * b, [(1, 2)] * 3, (3, 12)),
        (lambda a, b: np.sqrt(b * b - a) - b, [(0, 1), (1, 1e8)], (-1, 0)),
        (lambda x: np.sin(x) / x, [(-1, 2)], (math.sin(2) / 2, 1)),
        (np.sinc, [(-0.5, 0.2)], (2 / math.pi, 1)),
        (lambda x: x / (np.exp(x) - 1), [(-1, 1)], (1 / (math.e - 1), 1 / (1 - 1 / math.e))),
        (lambda x: (1 - np.cos(x)) / x**2, [(-1, 1)], (1 - math.cos(1), 0.5)),
        (
            lambda a, b: (a - b) / np.log(a / b),
            [(1, 3), (2, 4)],
            (1 / math.log(2), 1 / math.log(4 / 3)),
        ),
        (lambda r: ((1 + r) ** 10 - 1) / r, [(0, 0.1)], (10, (1.1**10 - 1) / 0.1)),
        (lambda p: -p * np.log2(p) - (1 - p) * np.log2(1 - p), [(0, 1)], (0, 1)),
        (special.entr, [(0, 1)], (0, 1 / math.e)),
        (lambda x, y: 2 * np.max([x, 1]) + max(0, y), [(-1, 2)] * 2, (2, 6)),
        (lambda x: np.interp(x, [0, 1, 2], [1, 3, 0]), [(-1, 1.5)], (1, 3)),
        (lambda x: np.round(x) + np.trunc(x), [(-1.4, 2.4)], (-2, 4)),
        (lambda x: special.gamma(1 + 1 / x), [(0.5, 9)], (0.8856031944, 2)),
        (lambda m, s: special.ndtr(-m / s), [(3, 9), (0.5, 1)], (0, 0.001349898)),
    ],
)
def test_a_known_range_is_reached(function, ranges, expected):
    p = fuzzy(function, *(ps.vacuous(*each) for each in ranges))
    assert p.accuracy.method == "certified"
    assert p.interval() == pytest.approx(expected, abs=1e-6 * (expected[1] - expected[0]))
    assert p.accuracy.gap <= 1e-6


def test_a_true_pole_stays_one():
    assert ps.extend(lambda x: np.sin(x) / x**2, T(-1, 0.5, 1)).cut(0).intervals == [
        pytest.approx((-math.inf, -math.sin(1))),
        pytest.approx((math.sin(1), math.inf)),
    ]


def test_a_remainder_of_a_count_is_exact():
    count = ps.finite(dict.fromkeys(range(7), 1))
    p = ps.extend(lambda n, x: np.where(n % 3 == 0, 0, x) + 10 * (n // 3), count, ps.vacuous(1, 2))
    expected = [(0, 0), (1, 2), (10, 10), (11, 12), (20, 20)]
    np.testing.assert_allclose(p.cut(1).intervals, expected, atol=1e-6)


def test_a_failure_is_found_among_poles():
    inputs = ps.gaussian(9, 1), ps.gaussian(6, 1), ps.gaussian(20, 1)
    p = fuzzy(lambda x, y, z: 1 / (np.log(x / y) + 9 + z / x + 1 / z), *inputs)
    assert p.cut(1.9e-9).hull == (-math.inf, math.inf)
    assert np.isfinite(p.cut(1e-4).hull).all()


def test_a_function_that_tells_symbols_from_numbers_is_searched():
    p = ps.extend(lambda x: x * (2 if isinstance(x, float) else 1), T(-1, 0, 1))
    assert p.accuracy.method == "searched"
    assert p.cut(0).hull == pytest.approx((-2, 2))
