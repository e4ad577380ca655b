import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import possibly as ps
from possibly.api.possibility import contour_of
from possibly.measure.sets import RealSet
from possibly.present import rounding


@pytest.mark.parametrize(
    ("arguments", "toward", "expected"),
    [
        ((134.0512, 0.15), "up", "134.1"),
        ((96.89, 0.15), "down", "96.8"),
        ((0.0038991, 0.02), "down", "0.0038"),
        ((8.1 + 2e-15,), "up", "8.1"),
        ((1.5239706e-23,), "up", "1.524e-23"),
        ((123456.7,), "nearest", "123457"),
        ((-math.inf,), "down", "-inf"),
        ((-0.0,), "down", "0"),
    ],
)
def test_number(arguments, toward, expected):
    assert rounding.number(*arguments, toward=toward) == expected


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.floats(-1e12, 1e12), st.floats(1e-12, 1e12), st.floats(0, 1e6))
def test_printed_interval_holds_the_true_one_and_little_more(low, width, error):
    high = low + width
    text = rounding.intervals(RealSet.closed([(low, high)]), error)
    first, last = map(float, re.fullmatch(r"\[(.*), (.*)\]", text).groups())
    noise = 1e-14 * max(abs(low), abs(high))
    assert first <= low + noise
    assert last >= high - noise
    assert high == low or last - first <= 1.21 * (high - low) + noise


def test_gaps_stay_visible():
    pieces = RealSet.closed([(-math.inf, 1000.001), (1000.002, 2000)])
    assert rounding.intervals(pieces, 5.0) == "(-inf, 1000.001] ∪ [1000.002, 2000]"
    assert rounding.intervals(RealSet.points(np.arange(100))).endswith("(100 pieces)")


def test_heights_round_to_the_safe_side():
    contour = contour_of(ps.triangular(0, 1, 2), "p")
    assert rounding.height(contour, 0.050001) == "0.05001"
    assert rounding.height(contour, 1 - 1.234e-7, toward="down") == "0.9999998"
