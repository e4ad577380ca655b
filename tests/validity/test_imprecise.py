"""The promise, for sets of laws, combined sources and predictions."""

import numpy as np
import pytest
from scipy import stats
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import possibly as ps
from tests.laws import assert_valid

FAMILIES = [
    (stats.norm, {}),
    (stats.uniform, {}),
    (stats.expon, {}),
    (stats.gamma, {"a": (0.5, 3)}),
    (stats.t, {"df": (1, 8)}),
    (stats.triang, {"c": (0, 1)}),
    (stats.weibull_min, {"c": (1, 4)}),
]


def random_scale(rng):
    return 10.0 ** rng.uniform(-12, 12)


def random_order(rng, scale):
    center = scale * rng.normal()
    orders = [None, "symmetric", "cumulative", "survival", lambda x: np.abs(x - center)]
    return orders[rng.integers(len(orders))]


def random_member(rng, family, ranges):
    """Pick each parameter at one end of its range or anywhere within it."""
    return family(**{key: rng.choice([*ends, rng.uniform(*ends)]) for key, ends in ranges.items()})


def random_family(rng, scale):
    family, shapes = FAMILIES[rng.integers(len(FAMILIES))]
    return family, shapes | {"loc": (0, scale * rng.exponential()), "scale": (scale, 2 * scale)}


def test_every_member_of_a_family(effort):
    for seed in range(3 * effort):
        rng = np.random.default_rng([0, seed])
        family, ranges = random_family(rng, scale := random_scale(rng))
        p = ps.transform(ps.Family(family, **ranges), random_order(rng, scale))
        for _ in range(4):
            assert_valid(p.contour(random_member(rng, family, ranges).rvs(2000, random_state=rng)))


@pytest.mark.parametrize("kind", [list, ps.PBox.of])
def test_every_law_of_a_list_or_its_p_box(kind, effort):
    for seed in range(3 * effort):
        rng = np.random.default_rng([1, seed])
        scale = random_scale(rng)
        laws = [random_member(rng, *random_family(rng, scale)) for _ in range(2)]
        if seed % 3 == 0:
            laws.append(
                stats.rv_discrete(values=(scale * np.array([0, 0.5, 4]), [0.3, 0.3, 0.4]))()
            )
        p = ps.transform(kind(laws), random_order(rng, scale))
        for law in laws:
            assert_valid(p.contour(law.ppf(rng.random(2000))))


def test_every_selection_from_focal_intervals(effort):
    for seed in range(10 * effort):
        rng = np.random.default_rng([2, seed])
        scale = random_scale(rng)
        ends = np.unique(np.sort(rng.integers(-4, 5, (rng.integers(1, 7), 2))), axis=0) * scale
        masses = rng.dirichlet(np.ones(len(ends)))
        m = ps.MassFunction({ps.between(*pair): w for pair, w in zip(ends, masses, strict=True)})
        for source in (m, ps.PBox.of(m)):
            p = ps.transform(source, random_order(rng, scale))
            lowest = p.contour(np.linspace(*ends.T, 101)).min(axis=0)
            assert ((lowest <= lowest[:, None]) @ masses <= lowest + 1e-12).all()


def errors(rng, relation, count):
    """Opposed sources err in opposite directions, and one errs most when the other errs least."""
    signs, level = (-1) ** np.arange(count), rng.random()
    if relation == "opposed":
        return signs * stats.norm.isf(np.where(signs > 0, level, 1 - level) / 2)
    return rng.normal(size=count if relation == "independent" else 1)


FISHER = {"dependence": "independent", "guarantee": "confidence"}


@pytest.mark.parametrize(
    ("relation", "options"),
    [
        *((relation, {}) for relation in ("independent", "identical", "opposed")),
        *(
            (relation, {"at_least": r})
            for relation in ("independent", "identical", "opposed")
            for r in (1, 2)
        ),
        ("independent", FISHER),
        ("independent", FISHER | {"at_least": 2}),
    ],
)
def test_combined_sources(relation, options, effort):
    rng, heights = np.random.default_rng(3), []
    for _ in range(100 * effort):
        scale, count = random_scale(rng), rng.integers(2, 5)
        sds = scale * rng.uniform(0.5, 2, count)
        means = sds * errors(rng, relation, count)
        means[options.get("at_least", count) :] += 5 * scale
        sources = (ps.gaussian(mean, sd**2) for mean, sd in zip(means, sds, strict=True))
        heights.append(ps.combine(*sources, **options).contour(0))
    assert_valid(heights)


def test_the_plain_minimum_fails_where_the_default_holds():
    """Two experts rank the same hundred equally likely labels in opposite orders."""
    rising = ps.finite({k: (k + 1) / 100 for k in range(100)})
    falling = ps.finite({k: (100 - k) / 100 for k in range(100)})
    law, labels = dict.fromkeys(range(100), 0.01), list(range(100))
    assert ps.is_consistent(law, rising)
    assert ps.is_consistent(law, falling)
    assert np.mean(np.minimum(rising.contour(labels), falling.contour(labels)) <= 0.05) == 0.1
    assert ps.is_consistent(law, ps.combine(rising, falling))


@pytest.mark.parametrize("size", [1, 2, 3, 20])
@pytest.mark.parametrize(
    "make", [ps.predict, lambda sample: ps.transform(ps.PBox.from_sample(sample, 0.05))]
)
def test_the_next_value(make, size, effort):
    """Over the rotations of one sample the promise is exact, so no slack is needed."""
    rng = np.random.default_rng([4, size])
    for case in range(8 * effort):
        values = rng.standard_t(2, size + 1).round(rng.integers(0, 3)) + rng.choice([0, 1e6])
        values = random_scale(rng) * (values if case else np.arange(size + 1) % 2)
        heights = np.array([make(np.delete(values, i)).contour(y) for i, y in enumerate(values)])
        assert (np.mean(heights <= heights[:, None], axis=1) <= heights + 1e-12).all()


@pytest.mark.parametrize("size", [1, 2, 15])
@pytest.mark.parametrize("kind", [DecisionTreeRegressor, DecisionTreeClassifier])
def test_predictions_around_a_model(kind, size, effort):
    rng = np.random.default_rng([5, size])
    for _ in range(2 * effort):
        x = rng.normal(size=(61 + size, 1))
        y = np.clip(np.round(x[:, 0] + rng.normal(size=len(x))), -1, 1)
        y = y * random_scale(rng) if kind is DecisionTreeRegressor else y
        model = kind(max_depth=2).fit(x[:60], y[:60])
        x, y, heights = x[60:], y[60:], np.empty(size + 1)
        for i in range(size + 1):
            held_out = np.delete(x, i, axis=0), np.delete(y, i)
            heights[i] = ps.predict(held_out, model=model, at=x[[i]])[0].contour(y[i])
        assert (np.mean(heights <= heights[:, None], axis=1) <= heights + 1e-12).all()
