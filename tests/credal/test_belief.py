import itertools
import math
import pickle
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest

import possibly as ps
from tests.laws import check_laws

RULES = ["dempster", "conjunctive", "disjunctive", "yager", "dubois-prade"]


def subsets(labels):
    """Return every subset in the layout of `table`."""
    return [
        frozenset(label for bit, label in enumerate(labels) if index >> bit & 1)
        for index in range(2 ** len(labels))
    ]


def random_masses(rng, labels, count, largest=None):
    sizes = rng.integers(1, (largest or len(labels)) + 1, count)
    focal = {frozenset(rng.choice(labels, size, replace=False).tolist()): 0 for size in sizes}
    weights = rng.integers(1, 100, len(focal)).tolist()
    return {subset: Fraction(w, sum(weights)) for subset, w in zip(focal, weights, strict=True)}


def by_definition(sources, rule, frame):
    """Combine in exact fractions, one choice of focal sets at a time."""
    result, conflict = defaultdict(Fraction), 0
    for choice in itertools.product(*(source.items() for source in sources)):
        sets, masses = zip(*choice, strict=True)
        common, union = frozenset.intersection(*sets), frozenset.union(*sets)
        fallback = {"yager": frozenset(frame), "dubois-prade": union}.get(rule, common)
        result[union if rule == "disjunctive" else common or fallback] += math.prod(masses)
        conflict += 0 if common else math.prod(masses)
    if rule == "dempster":
        result = {subset: mass / (1 - conflict) for subset, mass in result.items() if subset}
    return {subset: float(mass) for subset, mass in result.items()}, float(conflict)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("size", "largest"), [(4, 3), (20, 12), (64, 20), (65, 20), (1000, 150)])
@pytest.mark.parametrize("count", [2, 3])
def test_rules_match_their_definitions(rule, size, largest, count):
    rng, frame = np.random.default_rng(size), list(range(size))
    sources = [random_masses(rng, frame, 9, largest) for _ in range(count)]
    first, *others = (ps.MassFunction(source, frame=frame) for source in sources)
    expected, conflict = by_definition(sources, rule, frame)
    result = first.combine(others, rule)
    assert result.masses == pytest.approx(expected, rel=1e-12)
    assert result.conflict == pytest.approx(conflict, abs=1e-14)


def test_sources_that_mention_different_labels_share_a_frame():
    rng = np.random.default_rng(1)
    sources = [random_masses(rng, range(a, a + 90), 8, 60) for a in (30, 0)]
    first, second = map(ps.MassFunction, sources)
    assert first.combine(second).masses == pytest.approx(by_definition(sources, "dempster", ())[0])


def test_zadehs_example():
    first = ps.MassFunction({frozenset("a"): 1 - 1e-7, frozenset("c"): 1e-7})
    second = ps.MassFunction({frozenset("b"): 1 - 1e-7, frozenset("c"): 1e-7})
    assert first.combine(second).masses == {frozenset("c"): 1.0}
    yager = ps.MassFunction({"a": 0.9, "c": 0.1}).combine(
        ps.MassFunction({"b": 0.9, "c": 0.1}), rule="yager"
    )
    assert yager.masses == pytest.approx({frozenset("c"): 0.01, frozenset("abc"): 0.99})


def test_a_long_chain_of_conflicting_sources_does_not_underflow():
    pair = [ps.MassFunction({"a": 0.999, "b": 0.001}), ps.MassFunction({"a": 0.001, "b": 0.999})]
    assert pair[0].combine([pair[1], *pair * 200]).belief("a") == pytest.approx(0.5)


def test_any_hashable_is_a_label_and_a_string_is_one():
    m = ps.MassFunction({frozenset({"rain"}): 0.6, "sun": 0.4})
    assert m.plausibility({"rain"}) == m.plausibility("rain") == m["rain"] == 0.6
    odd = ps.MassFunction({frozenset({(1, 2), None}): 0.5, frozenset({(1, 2)}): 0.25, 3: 0.25})
    assert (odd.belief((1, 2)), odd.plausibility([None, 3])) == (0.25, 0.75)
    assert pickle.loads(pickle.dumps(odd)).masses == odd.masses


def test_set_functions_match_their_definitions():
    frame = list("abcdef")
    masses = random_masses(np.random.default_rng(2), frame, 12)
    m = ps.MassFunction(masses, frame=frame)
    counts = {
        "belief": lambda focal, event: focal <= event,
        "plausibility": lambda focal, event: focal & event,
        "commonality": lambda focal, event: focal >= event,
        "mass": lambda focal, event: focal == event,
    }
    for kind, counted in counts.items():
        expected = [
            float(sum(mass for focal, mass in masses.items() if counted(focal, event)))
            for event in subsets(frame)
        ]
        assert [getattr(m, kind)(event) for event in subsets(frame)] == pytest.approx(expected)
        assert m.table(kind) == pytest.approx(expected)
    shares = {x: float(sum(v / len(s) for s, v in masses.items() if x in s)) for x in frame}
    assert m.pignistic() == pytest.approx(shares)


@pytest.mark.parametrize("size", [1, 5, 16])
def test_moebius_inversion_recovers_the_focal_sets(size):
    frame = list(range(size))
    m = ps.MassFunction(random_masses(np.random.default_rng(3), frame, 30), frame=frame)
    assert ps.MassFunction.from_belief(m.table(), frame).masses == pytest.approx(m.masses)


def test_moebius_inversion_of_a_dict():
    beliefs = {"a": 0.2, "b": 0.3, frozenset("ab"): 1}
    assert ps.MassFunction.from_belief(beliefs).mass({"a", "b"}) == pytest.approx(0.5)
    with pytest.raises(ValueError, match="not a belief function"):
        ps.MassFunction.from_belief(beliefs | {"a": 0.9})
    with pytest.raises(ValueError, match="all 4 subsets"):
        ps.MassFunction.from_belief({"a": 0.2, frozenset("ab"): 1})


def test_discounting_conditioning_and_consonance():
    m = ps.MassFunction({"a": 0.5, frozenset("ab"): 0.3, frozenset("bc"): 0.2}, frame=list("abcd"))
    discounted = m.discount(0.1)
    assert (discounted["a"], discounted[set("abcd")]) == pytest.approx((0.45, 0.1))
    given = m.condition({"b", "c"})
    assert given.masses == pytest.approx({frozenset("b"): 0.6, frozenset("bc"): 0.4})
    assert not m.is_consonant()
    assert given.is_consonant()
    unnormalised = m.combine(ps.MassFunction({frozenset("bc"): 1}), "conjunctive")
    assert unnormalised[set()] == unnormalised.belief(set("abcd")) == pytest.approx(0.5)
    assert unnormalised.normalize().masses == pytest.approx(given.masses)
    with pytest.raises(ValueError, match="normalize"):
        ps.transform(unnormalised)


def test_on_the_line_ends_are_open_or_closed():
    m = ps.MassFunction({ps.between(0, 2): 0.5, ps.between(1, 3): 0.3, ps.above(2): 0.2})
    assert m.belief(ps.between(0, 3)) == pytest.approx(0.8)
    assert m.belief(ps.below(3)) == 0.5
    assert m.plausibility(ps.above(2)) == 0.5
    assert m.plausibility({2}) == m.commonality(ps.between(1.2, 1.4)) == pytest.approx(0.8)
    assert m.mass(ps.between(1, 3)) == 0.3
    assert m.mass(ps.between(1, 3.5)) == m.mass(ps.between(1, 2.5)) == 0
    given = m.condition(ps.between(2.5, 7)).masses
    assert given == pytest.approx({ps.between(2.5, 3): 0.6, ps.between(2.5, 7): 0.4})
    assert m.discount(0.5).plausibility(ps.below(-9)) == 0.5


@pytest.mark.parametrize("rule", RULES)
def test_rules_on_the_line_match_those_on_labels(rule):
    rng, points = np.random.default_rng(4), np.arange(0, 10.5, 0.5).tolist()
    pairs = [np.sort(rng.integers(0, 11, (6, 2))).tolist() for _ in range(2)]
    sources = [{ps.between(*pair): 1 for pair in source} for source in pairs]
    sources = [dict.fromkeys(source, Fraction(1, len(source))) for source in sources]

    def as_labels(masses):
        return {frozenset(x for x in points if x in s): mass for s, mass in masses.items()}

    first, second = (ps.MassFunction(source, frame=ps.between(0, 10)) for source in sources)
    expected, _ = by_definition(list(map(as_labels, sources)), rule, points)
    assert as_labels(first.combine(second, rule).masses) == pytest.approx(expected)


def test_pignistic_law_on_the_line():
    law = ps.MassFunction({ps.between(0, 2): 0.5, ps.between(1, 5): 0.5}).pignistic()
    assert law.cdf([1, 2, 5]) == pytest.approx([0.25, 0.625, 1])
    with pytest.raises(ValueError, match="bounded"):
        ps.MassFunction({ps.above(0): 1}).pignistic()


def test_contours_come_back_from_their_mass_functions():
    p = ps.finite({"a": 1, "b": 0.7, "c": 0.7, "d": 0.1, "e": 0})
    m = ps.MassFunction.of(p)
    expected = {frozenset("a"): 0.3, frozenset("abc"): 0.6, frozenset("abcd"): 0.1}
    assert m.masses == pytest.approx(expected)
    assert ps.transform(m).contour(list("abcde")) == pytest.approx(p.contour(list("abcde")))
    triangle, x = ps.triangular(0, 1, 3), np.linspace(-1, 4, 333)
    stairs = ps.transform(ps.MassFunction.of(triangle, levels=50))
    excess = stairs.contour(x) - triangle.contour(x)
    assert excess.min() > -1e-12
    assert excess.max() < 0.02 + 1e-12
    assert stairs.accuracy.guarantee == "assumed"
    check_laws(stairs)


A, B = ps.MassFunction({"a": 1}), ps.MassFunction({"b": 1})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: A.combine(B), "total conflict"),
        (lambda: ps.MassFunction({"a": 0.9, "b": 0.9}), "sum to 1.8"),
        (lambda: ps.MassFunction({"a": 1.5, "b": -0.5}), "0 or more"),
        (lambda: ps.MassFunction({"a": math.nan}), "NaN"),
        (lambda: ps.MassFunction({}), "sum to 0"),
        (lambda: ps.MassFunction({frozenset(): 0.5, "a": 0.5}), "empty set"),
        (lambda: ps.MassFunction({frozenset(): 1}), "empty set"),
        (lambda: ps.MassFunction({(1, 3): 1}), "between"),
        (lambda: ps.MassFunction({"z": 1}, frame=["a"]), "'z' is not in the frame"),
        (lambda: ps.MassFunction({"a": 1}, frame=["a"]).combine(B), "'b' is in one frame"),
        (lambda: ps.MassFunction({ps.above(0): 1}, frame=ps.between(0, 1)), "not inside"),
        (lambda: A.combine(ps.MassFunction({ps.above(0): 1})), "one space"),
        (lambda: A.combine(A, "zadeh"), "rule must be"),
        (lambda: A.condition({"b"}), "plausibility 0"),
        (lambda: A.discount(10), "between 0 and 1"),
        (lambda: ps.MassFunction({0: 1}, frame=range(1000)).table(), "limit .* 24 labels"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_too_many_pairs_are_refused():
    m = ps.MassFunction(dict.fromkeys(range(2000), 1 / 2000))
    with pytest.raises(ValueError, match="4,000,000 pairs"):
        m.combine(m)
