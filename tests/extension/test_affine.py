"""Affine forms: they hold every value, and narrow the bounds where large terms cancel."""

import numpy as np
import pytest

import possibly as ps
from possibly.extension.gradients import with_gradient
from possibly.extension.inputs import Input
from possibly.extension.space import Space
from possibly.extension.tracing import trace
from tests.extension import expressions
from tests.extension.test_certified import T, fuzzy


@pytest.mark.parametrize("seed", range(40))
def test_no_value_or_slope_of_a_random_expression_falls_outside(seed):
    rng = np.random.default_rng(seed)
    kinds = expressions.SMOOTH + (expressions.KINKED + expressions.BROKEN) * (seed % 2)
    function = expressions.with_numpy(expressions.random_text(rng, kinds, depth=4))
    program = with_gradient(trace(function, Space([Input()] * 3))[None], on_boxes=True)
    low, widths = 2 * rng.normal(size=(3, 300)), 10 ** rng.uniform(-13, 0.7, 300)
    boxes = np.stack([low, low + widths * rng.random((3, 300))], axis=1)
    ends = program.enclose(boxes, affine=True)[0]
    for _ in range(8):
        shares = np.clip(rng.uniform(-0.5, 1.5, size=low.shape), 0, 1)
        points = np.minimum(low + shares * (boxes[:, 1] - low), boxes[:, 1])
        # The true value at a point lies within rounding, which its own interval holds.
        held = program.enclose(np.stack([points, points], axis=1))[0]
        outside = (held[:, 1] < ends[:, 0]) | (held[:, 0] > ends[:, 1])
        assert not outside[:, np.isfinite(program.values(points.T)[0])].any()


def test_the_logarithm_of_goldstein_price():
    def function(x, y):
        first = 19 - 14 * x + 3 * x * x - 14 * y + 6 * x * y + 3 * y * y
        second = 18 - 32 * x + 12 * x * x + 48 * y - 36 * x * y + 27 * y * y
        return np.log((1 + (x + y + 1) ** 2 * first) * (30 + (2 * x - 3 * y) ** 2 * second))

    p = fuzzy(function, ps.vacuous(-2, 2), T(-2, -2, 2))
    assert np.log(3) - 1e-5 <= p.cut(0).hull[0] <= np.log(3)
    assert p.accuracy.gap <= 1e-6
