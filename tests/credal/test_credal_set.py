import itertools

import numpy as np
import pytest
from scipy import stats

import possibly as ps
from tests.laws import assert_valid

N = stats.norm
TRIANGLE = ps.triangular(0, 1, 3)
PLANE = ps.gaussian([1, 2], [[2, 1], [1, 3]])
CONTOURS = {
    "triangle": TRIANGLE,
    "range": ps.vacuous(0, 3),
    "normal": ps.gaussian(1, 1),
    "one-sided": ps.transform(N(), "cumulative"),
    "counts": ps.transform(stats.poisson(1.5)),
    "steps": ps.predict([0, 1, 1, 2.5]),
    "two peaks": ps.combine(ps.triangular(-1, 0, 1), ps.triangular(2, 2.5, 4), at_least=1),
    "numbers": ps.finite({0: 0.2, 1: 1, 2.5: 0.6}),
}


def test_consistency_on_labels_is_dominance_of_every_event():
    rng, labels = np.random.default_rng(0), list("abcd")
    events = [set(c) for size in range(5) for c in itertools.combinations(labels, size)]
    verdicts = []
    for _ in range(60):
        p = ps.finite(dict(zip(labels, [1, *rng.integers(0, 9, 3) / 8], strict=True)))
        law = dict(zip(labels, rng.multinomial(8, [0.55, 0.15, 0.15, 0.15]) / 8, strict=True))
        verdicts.append(verdict := ps.is_consistent(law, p))
        assert bool(verdict) == all(sum(map(law.get, e)) <= p.possibility(e) for e in events)
        if not verdict:
            assert sum(map(law.get, verdict.event)) > p.possibility(verdict.event)
    assert 10 < sum(map(bool, verdicts)) < 50


@pytest.mark.parametrize(
    "law",
    [
        N(1e9, 1),
        N(0, 1e-12),
        stats.beta(2, 0.5),
        stats.uniform(),
        stats.poisson(3),
        stats.Normal(),
    ],
)
def test_a_law_is_consistent_with_its_transform(law):
    assert ps.is_consistent(law, ps.transform(law))


@pytest.mark.parametrize(
    ("law", "p"),
    [
        (N(0, 1.0001), ps.gaussian(0, 1)),
        (N(0.01, 1), ps.gaussian(0, 1)),
        (stats.t(30, scale=0.7), ps.gaussian(0, 1)),
        (N(), ps.triangular(-7, 0, 7)),
        (stats.uniform(0, 3.001), TRIANGLE),
        (N(3, 1), CONTOURS["counts"]),
        (N(1, 1), CONTOURS["numbers"]),
        (stats.uniform(0, 2.5), CONTOURS["two peaks"]),
    ],
)
def test_the_event_that_is_named_is_violated(law, p):
    verdict = ps.is_consistent(law, p)
    assert not verdict
    probability = sum(law.cdf(high) - law.cdf(low) for low, high in verdict.event.intervals)
    assert verdict.probability == pytest.approx(probability, rel=1e-3, abs=0)
    assert probability > p.possibility(verdict.event) == pytest.approx(verdict.possibility)


def test_laws_on_the_edge_of_the_credal_set():
    assert ps.is_consistent(stats.uniform(0, 3), TRIANGLE)
    assert ps.is_consistent(stats.uniform(1, 2), TRIANGLE)
    assert ps.is_consistent(stats.binom(2, 0.5), ps.triangular(-1, 1, 3))
    assert not ps.is_consistent(stats.binom(2, 0.5), ps.triangular(-0.99, 1, 2.99))
    assert not ps.is_consistent(stats.poisson(1.6), CONTOURS["counts"])
    assert not ps.is_consistent({1: 0.9, 1.5: 0.1}, CONTOURS["counts"])
    assert ps.is_consistent({"a": 0.9, "z": 0.1}, ps.finite({"a": 1})).event == {"z"}


def test_vector_laws_are_tested_on_draws():
    cov = np.array([[2, 1], [1, 3]])
    assert ps.is_consistent(stats.multivariate_normal([1, 2], cov), PLANE)
    verdict = ps.is_consistent(stats.multivariate_normal([1, 2], 1.1 * cov), PLANE)
    assert verdict.probability > PLANE.possibility(verdict.event)


@pytest.mark.parametrize("name", CONTOURS)
def test_a_witness_is_consistent_and_attains_the_possibility(name):
    p = CONTOURS[name]
    events = [ps.above(1), ps.between(2, 2.5), ps.below(0) | ps.above(2.5), ps.below(-9), {1.0}]
    for event in [*events, ps.above(1) & ps.below(0), ~p.region(0.5)]:
        law = ps.witness(p, event)
        assert law.masses.sum() == pytest.approx(1)
        inside = law.masses[[point in event for point in law.points]].sum()
        assert inside == pytest.approx(p.possibility(event), rel=1e-8, abs=0)
        assert ps.is_consistent(law, p)


def test_a_witness_for_labels_and_for_a_predicate():
    law = ps.witness(ps.finite({"a": 1, "b": 0.25, "c": 0.1}), {"b", "c"})
    assert (law.points, law.masses.tolist()) == (["b", "a"], [0.25, 0.75])
    law = ps.witness(TRIANGLE, lambda x: x * x > 4)
    assert law.points[0] > 2
    assert law.masses == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("event", "squared_distance"),
    [
        (lambda v: v[0] + v[1] > 2, 2),
        (lambda v: (v[0] > 1) & (v[1] >= 2), 5),
        (lambda v: v[0] < -9, 81),
        (lambda v: v[0] < 1, 0),
    ],
)
def test_a_witness_for_a_vector(event, squared_distance):
    p = ps.gaussian([0, 0, 0], np.eye(3))
    law = ps.witness(p, event)
    inside = law.masses[[bool(event(point)) for point in law.points]].sum()
    assert inside == pytest.approx(stats.chi2(3).sf(squared_distance), rel=1e-4, abs=0)
    assert ps.is_consistent(law, p)


@pytest.mark.parametrize("p", [*CONTOURS.values(), PLANE, ps.combine(PLANE, PLANE.copy())])
def test_draws_of_a_member_obey_the_contour(p):
    draws = ps.member(p, 4000, rng=1)
    assert np.array_equal(draws, ps.member(p, 4000, rng=1))
    heights = p.contour(draws)
    assert heights.min() > 0
    assert_valid(heights)


def test_the_member_is_the_pignistic_law():
    # The mean of a uniform point of [α, 3 − 2α], over α, is 5/4; the standard error is 0.003.
    assert ps.member(TRIANGLE, 40_000, rng=2).mean() == pytest.approx(1.25, abs=0.015)
    labels = ps.member(ps.finite({"a": 1, "b": 0.4}), 10_000, rng=2)
    assert labels.count("b") / 10_000 == pytest.approx(0.2, abs=0.02)


def test_the_random_set_is_nested_and_covers_with_the_contour():
    sets = ps.random_set(TRIANGLE, 10_000, rng=3)
    low, high = sets.hulls()
    assert np.mean((low <= 2.5) & (high >= 2.5)) == pytest.approx(0.25, abs=0.02)
    assert sets.meets({2.5})[:50].tolist() == [2.5 in region for region in sets[:50]]
    assert sets[0] <= sets[1] or sets[1] <= sets[0]
