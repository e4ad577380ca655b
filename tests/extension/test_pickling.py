"""A pickled or copied result is the same quantity as its original."""

import copy
import math
import pickle

import numpy as np
import pytest
from scipy import stats

import possibly as ps

SAMPLE = [2.1, 3.4, 1.9, 2.8, 3.0]
MAKERS = {
    "shape": lambda: ps.triangular(1, 2, 4).named("load"),
    "finite": lambda: ps.finite({1: 1, 2: 0.7}),
    "transform": lambda: ps.transform(stats.gamma(3)),
    "prediction": lambda: ps.predict(SAMPLE),
    "profile": lambda: ps.infer(ps.models.Normal(), SAMPLE).profile("mean"),
    "marginal": lambda: ps.infer(ps.models.Normal(), SAMPLE).marginal("mean"),
    "combination": lambda: ps.combine(ps.transform(stats.norm()), ps.triangular(-1, 0, 2)),
    "expression": lambda: ps.triangular(1, 2, 4) * ps.gaussian(1, 1),
    "output": lambda: ps.extend(lambda x, y: {"a": x * y + x}, stats.norm(), stats.expon())["a"],
    "black box": lambda: ps.extend(lambda x: math.sin(x), ps.triangular(0, 1, 2)),
    "draws": lambda: ps.extend(np.add, stats.norm(), 1, dependence="independent", draws=200),
}


def through_pickle(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("duplicate", [through_pickle, copy.deepcopy])
@pytest.mark.parametrize("kind", MAKERS)
def test_a_copy_is_the_same_quantity(kind, duplicate):
    original = MAKERS[kind]()
    twin = duplicate(original)
    assert (type(twin), twin.name) == (type(original), original.name)
    assert twin.interval(0.57) == original.interval(0.57)
    assert (twin - original).interval(0.5) == (0, 0)
    with pytest.raises(ValueError, match="cannot be independent"):
        ps.extend(np.add, twin, original, dependence="independent")


def test_results_pickled_apart_still_share_their_inputs():
    x = ps.triangular(1, 2, 4)
    assert (through_pickle(x + 1) - through_pickle(x)).cut(0).hull == pytest.approx((1, 1))
    assert (through_pickle(x.copy()) - x).cut(0).hull == pytest.approx((-3, 3))


def test_a_long_sum():
    total = sum(ps.vacuous(0, 1) for _ in range(600))
    assert through_pickle(total).interval() == pytest.approx((0, 600))
