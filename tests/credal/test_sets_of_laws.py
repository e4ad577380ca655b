import itertools

import numpy as np
import pytest
from scipy import optimize, stats

import possibly as ps
from tests.laws import check_laws

LABELS = list("abcde")
EVENTS = np.array(list(itertools.product([0, 1], repeat=5)), dtype=float)
N = stats.norm


def maximum(values, rows, limits):
    """Maximise an expectation over {rows @ P ≤ limits} by a plain linear program."""
    result = optimize.linprog(-np.asarray(values, dtype=float), rows, limits, np.ones((1, 5)), [1])
    assert result.success
    return -result.fun


def members(row):
    return frozenset(itertools.compress(LABELS, row))


def finite_sources(seed):
    """Yield each finite kind, with linear constraints that describe it."""
    rng = np.random.default_rng(seed)
    center = rng.dirichlet(np.ones(5))
    lows, highs = center * rng.random(5), center + 0.2 * rng.random(5) * (1 - center)
    intervals = dict(zip(LABELS, zip(lows, highs, strict=True), strict=True))
    box = np.vstack([np.eye(5), -np.eye(5)]), np.append(highs, -lows)
    yield ps.CredalSet(intervals), *box
    rows = rng.normal(size=(3, 5))
    limits = rows @ center + 0.02
    constraints = [
        (dict(zip(LABELS, r, strict=True)), None, b) for r, b in zip(rows, limits, strict=True)
    ]
    yield ps.CredalSet(intervals, constraints), np.vstack([box[0], rows]), np.append(box[1], limits)
    focal, masses = (
        EVENTS[rng.choice(np.arange(1, 32), 6, replace=False)],
        rng.dirichlet(np.ones(6)),
    )
    m = ps.MassFunction(dict(zip(map(members, focal), masses, strict=True)), frame=LABELS)
    yield m, EVENTS, (EVENTS @ focal.T > 0) @ masses
    heights = center / center.max()
    yield ps.finite(dict(zip(LABELS, heights, strict=True))), EVENTS, (EVENTS * heights).max(axis=1)


@pytest.mark.parametrize("seed", range(3))
def test_finite_kinds_match_a_linear_program(seed):
    rng = np.random.default_rng(seed)
    for source, rows, limits in finite_sources(seed):
        order, gamble = rng.integers(4, size=5), rng.normal(size=5)
        p = ps.transform(source, dict(zip(LABELS, order, strict=True)).get)
        expected = [maximum(order <= level, rows, limits) for level in order]
        assert p.contour(LABELS) == pytest.approx(expected)
        bounds = -maximum(-gamble, rows, limits), maximum(gamble, rows, limits)
        assert ps.expectation(source, dict(zip(LABELS, gamble, strict=True))) == pytest.approx(
            bounds
        )
        default = ps.transform(source)
        heights = default.contour(LABELS)
        assert heights == pytest.approx([maximum(heights <= h, rows, limits) for h in heights])
        assert ps.is_consistent(source, default)
        check_laws(default, examples=3)


def test_tiny_probabilities_survive_the_solver():
    laws = ps.CredalSet(["a", "b"], [({"a": 1e6, "b": -1e-6}, None, 0)])
    assert ps.transform(laws).contour("a") == pytest.approx(1e-12, rel=1e-3, abs=0)


def test_a_list_of_finite_laws():
    p = ps.transform([{"a": 0.7, "b": 0.2, "c": 0.1}, {"a": 0.6, "b": 0.4}])
    assert p.contour(list("abc")) == pytest.approx([1, 0.4, 0.1])


@pytest.mark.parametrize(
    "p",
    [ps.triangular(0, 1, 3), ps.finite({0: 1, 1: 0.4, 2: 0.4}), ps.transform(stats.poisson(2))],
)
def test_a_contour_under_its_own_order_is_unchanged(p):
    x = np.arange(0, 4, 0.25)
    for order in (None, p.contour, lambda y: p.contour(y) ** 3):
        assert ps.transform(p, order).contour(x) == pytest.approx(p.contour(x), abs=1e-8)


def test_a_contour_under_another_order():
    p = ps.transform(ps.triangular(0, 1, 3), lambda x: -abs(x - 1))
    assert p.contour([-0.5, 0.5, 1.5, 2.5]) == pytest.approx([0, 0.75, 0.75, 0.25])
    check_laws(p, examples=3)


@pytest.mark.parametrize(("loc", "scale"), [(0, 1), (0, 1e-12), (1e12, 1e9)])
def test_a_list_of_laws(loc, scale):
    p = ps.transform([N(loc, scale), N(loc + scale, scale)])
    z = np.array([1.5, 2, 4, 11])
    assert p.contour(loc + scale * z) == pytest.approx(N.sf(z - 1) + N.sf(z), rel=1e-7, abs=0)


def test_laws_far_apart_keep_their_own_regions():
    p = ps.transform([N(0, 1), N(100, 10)])
    z = N.isf(0.025)
    assert np.ravel(p.region().intervals) == pytest.approx([-z, z, 100 - 10 * z, 100 + 10 * z])
    check_laws(p, examples=3)


def test_discrete_and_mixed_lists():
    laws, x = [stats.poisson(2), stats.binom(7, 0.5)], np.arange(40)
    order = -np.abs(x - 3)
    expected = [max(law.pmf(x)[order <= level].sum() for law in laws) for level in order[:12]]
    p = ps.transform(laws, lambda k: -abs(k - 3))
    assert p.contour(x[:12]) == pytest.approx(expected)
    check_laws(p, examples=3)
    assert ps.transform(laws[1:]).contour([3, 4]).tolist() == [1, 1]
    mixed = ps.transform([laws[0], N(3, 1)], "survival")
    assert mixed.contour([2, 5, 5.5]) == pytest.approx([N.sf(-1), laws[0].sf(4), laws[0].sf(5)])


def test_a_list_of_vector_laws():
    p = ps.transform([stats.multivariate_normal([0, 0]), stats.multivariate_normal([3, 0])])
    assert p.contour([[3, 0], [1, 0]]) == pytest.approx([1, np.exp(-0.5)])
    check_laws(p)


def test_a_normal_family_is_worst_at_a_corner():
    p = ps.transform(ps.Family(N, loc=(9, 11), scale=(1, 2)))
    x = np.array([10.5, 12, 15, 30])
    expected = np.max([N.sf(x, 11, sd) + N.cdf(20 - x, 11, sd) for sd in (1, 2)], axis=0)
    assert p.contour(x) == pytest.approx(expected, rel=1e-7, abs=0)
    assert p.accuracy.proven
    check_laws(p, examples=3)


def test_a_family_is_searched_where_the_worst_member_is_inside():
    p = ps.transform(ps.Family(N, loc=(0, 1000)), lambda x: abs(x - 333.3))
    assert p.contour(334.3) == pytest.approx(1 - 2 * N.sf(1))
    assert p.accuracy.method == "searched"
    band = ps.transform(ps.Family(stats.expon, scale=(0.1, 50)), lambda x: abs(x - 3))
    scales = np.geomspace(0.1, 50, 20_001)
    assert band.contour(4) == pytest.approx((np.exp(-2 / scales) - np.exp(-4 / scales)).max())


@pytest.mark.parametrize(
    ("family", "ranges", "inside"),
    [
        (stats.gamma, {"a": (0.5, 4), "scale": (1, 2)}, {"a": 1, "scale": 2}),
        (stats.t, {"df": (2, 10), "loc": (0, 1)}, {"df": 2, "loc": 0.4}),
        (stats.poisson, {"mu": (0, 4)}, {"mu": 1.3}),
        (stats.binom, {"n": (5, 10), "p": (0, 0.3)}, {"n": 7, "p": 0.3}),
    ],
)
def test_members_of_a_family_are_consistent(family, ranges, inside):
    p = ps.transform(ps.Family(family, **ranges))
    highest = family(**{key: high for key, (_, high) in ranges.items()})
    assert ps.is_consistent(family(**inside), p)
    assert ps.is_consistent(highest, p)
    assert p.contour(highest.isf(1e-4)) < 0.1


def test_a_p_box():
    box, x = ps.PBox(N(0, 1), N(1, 2)), np.array([-4, -1, 0.3, 2, 9])
    below = np.maximum(N.cdf(x), N.cdf(x, 1, 2))
    above = np.maximum(N.sf(x), N.sf(x, 1, 2))
    assert np.array(box.cdf(x)) == pytest.approx(np.array([1 - above, below]))
    assert ps.transform(box, "cumulative").contour(x) == pytest.approx(below)
    p = ps.transform(box)
    assert p.contour(x) == pytest.approx(np.minimum(1, 2 * np.minimum(below, above)))
    check_laws(p, examples=3)
    assert ps.transform(box, np.abs).contour(0.5) == pytest.approx(N.cdf(0.5) - N.cdf(-0.5, 1, 2))


def test_a_discrete_p_box_matches_a_linear_program():
    laws, x = [stats.binom(4, 0.3), stats.binom(4, 0.55)], np.arange(5)
    rows, limits = np.vstack([np.tri(5), -np.tri(5)]), np.append(laws[0].cdf(x), -laws[1].cdf(x))
    box, order = ps.PBox(*laws), np.array([2.0, 0, 3, 1, 4])
    p = ps.transform(box, lambda k: order[int(k)])
    assert p.contour(x) == pytest.approx([maximum(order <= t, rows, limits) for t in order])
    heights = ps.transform(box).contour(x)
    assert heights == pytest.approx([maximum(heights <= t, rows, limits) for t in heights])
    assert ps.expectation(box, lambda k: order[int(k)])[1] == pytest.approx(
        maximum(order, rows, limits)
    )


def test_the_band_of_a_sample_matches_scipy():
    sample = np.random.default_rng(0).normal(size=60).round(1)
    box, x = ps.PBox.from_sample(sample, 0.9), np.linspace(-4, 4, 81)
    margin, ecdf = stats.kstwo.ppf(0.9, 60), stats.ecdf(sample).cdf.evaluate(x)
    assert np.array(box.cdf(x)) == pytest.approx(np.clip([ecdf - margin, ecdf + margin], 0, 1))
    p = ps.transform(box)
    assert p.contour(99) == pytest.approx(2 * margin)
    assert ps.is_consistent(box, p)
    check_laws(p, examples=3)
    bounded = ps.PBox.from_sample([0.5], support=(0, 1))
    assert ps.expectation(bounded) == pytest.approx((0.0125, 0.9875))
    assert ps.transform(bounded).cut(0).intervals == [(0, 1)]


@pytest.mark.parametrize(
    "p",
    [
        ps.triangular(0, 1, 3),
        ps.vacuous(0, 1),
        ps.transform(stats.binom(4, 0.5)),
        ps.predict([0, 1, 3]),
    ],
)
def test_the_p_box_of_a_contour(p):
    x = np.arange(-1, 5, 0.5)
    expected = [
        [measure(~ps.above(value)) for value in x] for measure in (p.necessity, p.possibility)
    ]
    assert np.array(ps.PBox.of(p).cdf(x)) == pytest.approx(np.array(expected))


def test_a_mass_function_on_the_line():
    m = ps.MassFunction({ps.between(0, 2): 0.5, ps.between(1, 3): 0.3, ps.above(2): 0.2})
    assert ps.transform(m, "cumulative").contour([0, 1, 2, 2.1]) == pytest.approx(
        [0.5, 0.8, 0.8, 1]
    )
    assert ps.transform(m, np.cos).contour([np.pi, 2.5, 2]) == pytest.approx([0.2, 0.5, 1])
    p = ps.transform(m)
    assert p.contour([-1, 0.5, 1.5, 9]) == pytest.approx([0, 1, 1, 0.2])
    assert ps.is_consistent(m, p)
    check_laws(p, examples=3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ps.Family(N(0, 1)), "without parameters"),
        (lambda: ps.Family(N, mean=(0, 1)), "takes loc, scale"),
        (lambda: ps.Family(N, loc=(1, 0)), "low ≤ high"),
        (lambda: ps.Family(N, scale=(-1, 1)), "rejects"),
        (lambda: ps.CredalSet({"a": (0, 0.3), "b": (0, 0.3)}), "No law fits"),
        (lambda: ps.CredalSet({"a": (0, 30)}), "between 0 and 1"),
        (lambda: ps.CredalSet(LABELS, [({"a"}, 0.7, 1), ({"b"}, 0.7, 1)]), "No law obeys"),
        (lambda: ps.CredalSet(LABELS, [({"z": 1}, 0, 1)]), "'z' is not in"),
        (lambda: ps.CredalSet(range(1001), [({0}, 0, 0.5)]), "1,000 labels"),
        (lambda: ps.PBox.from_sample([]), "one or more"),
        (lambda: ps.PBox.from_sample([1, 2], 95), "pass 0.95"),
        (lambda: ps.PBox.from_sample([1, 2], support=(0, 1)), "outside the support"),
        (lambda: ps.PBox.of(ps.finite({"a": 1})), "not numbers"),
        (lambda: ps.transform([N(), 3.0]), "Expected a univariate"),
        (lambda: ps.transform([N()] * 201), "200 laws"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
