import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import possibly as ps
from possibly.measure.sets import LINE, Piece, RealSet
from possibly.numerics.landscape import Landscape

ENDS = st.sampled_from([-math.inf, *range(-3, 4), math.inf])
PIECES = st.lists(st.builds(Piece, ENDS, ENDS, st.booleans(), st.booleans()), max_size=4)
POINTS = np.arange(-4, 4.1, 0.5)


def members(pieces, integer):
    def holds(x, low, high, low_closed, high_closed):
        return (low < x or (low == x and low_closed)) and (x < high or (x == high and high_closed))

    return {x for x in POINTS if any(holds(x, *p) for p in pieces) and not (integer and x % 1)}


@given(PIECES, PIECES, st.booleans())
def test_sets_agree_with_their_members(first, second, integer):
    a, b = RealSet(first, integer=integer), RealSet(second, integer=integer)
    in_a, in_b = members(first, integer), members(second, integer)
    space = members(LINE.pieces, integer)
    for result, expected in [
        (a, in_a),
        (a | b, in_a | in_b),
        (a & b, in_a & in_b),
        (~a, space - in_a),
    ]:
        assert set(POINTS[result.contains(POINTS)]) == expected
    assert (a <= b) == (in_a <= in_b)
    assert ~~a == a


def test_events_have_the_stated_ends():
    assert 1 in ps.between(0, 1)
    assert 1 not in ps.above(1)
    assert 1 not in ps.below(1)
    assert (ps.below(0) | ps.above(0)).intervals == [(-math.inf, 0), (0, math.inf)]
    assert not ps.below(0) & ps.above(0)


def test_an_open_end_counts_by_its_limit():
    assert ps.triangular(0, 1, 2).possibility(ps.above(1)) == 1
    assert ps.vacuous(0, 1).possibility(ps.above(1)) == 0
    assert ps.vacuous(0, 1).necessity(ps.between(0, 1)) == 1
    assert ps.triangular(1e9, 1e9 + 1, 1e9 + 2).possibility(ps.above(1e9 + 1.5)) == 0.5


def test_a_confidence_of_nine_tenths_leaves_out_a_height_of_one_tenth():
    p = ps.finite({"a": 1, "b": 0.1})
    assert p.region(0.9) == {"a"}
    assert p.cut(0.1) == {"a", "b"}
    assert ~p.region(0.9) == {"b"}


def test_finite_contours_take_any_labels():
    p = ps.finite({(1, 2): 1, None: 0.5, "ab": 0.25, 3: 0})
    assert p.contour((1, 2)) == 1
    assert p.contour([None, "ab"]).tolist() == [0.5, 0.25]
    assert p.cut(0) == {(1, 2), None, "ab"}
    with pytest.raises(ValueError, match="not a label"):
        p.possibility({"a"})
    with pytest.raises(TypeError, match="set of labels"):
        p.possibility("ab")


def test_numeric_labels_take_events_on_the_line():
    p = ps.finite({1: 0.2, 2: 1, 5: 0.6})
    assert p.possibility(ps.above(2)) == 0.6
    assert p.interval(0.5) == (2, 5)


def test_a_contour_is_frozen_and_can_be_pickled():
    p = ps.finite({"a": 1, "b": 0.4})
    with pytest.raises(AttributeError):
        p.accuracy = None
    assert pickle.loads(pickle.dumps(p)).contour("b") == 0.4
    assert ~pickle.loads(pickle.dumps(p.cut(0.5))) == {"b"}


def test_runs_are_monotone_where_the_grid_is_too_coarse():
    for frequency in np.linspace(40, 60, 20):
        land = Landscape(lambda x, w=frequency: np.sin(w * x), np.linspace(0, 9, 30))
        assert np.abs(np.diff(land.y)).sum() == pytest.approx(sum(np.ptp(r.y) for r in land.runs))
