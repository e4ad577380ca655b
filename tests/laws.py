"""The laws that every contour obeys. Each kind's tests call `check_laws`."""

import itertools

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import possibly as ps
from possibly.api.possibility import contour_of
from possibly.measure.contour import FiniteContour, LineContour
from possibly.measure.sets import LINE, RealSet


def check_laws(p, *, tolerance=1e-9, examples=15):
    """Check range, supremum 1, nested cuts, maxitivity, duality, agreement and shapes."""
    contour = contour_of(p, "p")
    if isinstance(contour, FiniteContour):
        law = _finite_laws(p, contour)
    elif isinstance(contour, LineContour):
        law = _line_laws(p, contour, tolerance)
    else:
        law = _vector_laws(p, contour, tolerance)
    options = {"deadline": None, "derandomize": True, "database": None, "max_examples": examples}
    settings(**options, suppress_health_check=list(HealthCheck))(given(st.data())(law))()
    assert str(p.accuracy.guarantee) in repr(p)


def assert_valid(heights, *, slack=0.0):
    """Check P{π(X) ≤ α} ≤ α on independent values of π(X). False alarms: under 1 in 10,000."""
    heights = np.asarray(heights)
    for alpha in (0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9):
        share = np.mean(heights <= alpha)
        allowed = (
            alpha + slack + 4.3 * np.sqrt(alpha * (1 - alpha) / heights.size) + 2 / heights.size
        )
        assert share <= allowed, f"P(contour ≤ {alpha}) = {share:.4f}"


LEVELS = st.floats(0.001, 1.0)


def _check_pair(p, a, b, tolerance):
    assert abs(p.possibility(a | b) - max(p.possibility(a), p.possibility(b))) <= tolerance
    assert abs(p.necessity(a & b) - min(p.necessity(a), p.necessity(b))) <= tolerance
    assert p.necessity(a) <= p.possibility(a) + tolerance
    assert max(p.possibility(a), 1 - p.necessity(a)) >= 1 - tolerance


def _finite_laws(p, contour):
    labels = list(contour.heights)
    assert p.possibility(set(labels)) == 1
    assert p.possibility(set()) == 0

    def law(data):
        a, b = (data.draw(st.sets(st.sampled_from(labels))) for _ in range(2))
        _check_pair(p, a, b, 0)
        low, high = sorted(data.draw(LEVELS) for _ in range(2))
        assert p.cut(high) <= p.cut(low) <= p.cut(0)
        assert p.cut(low) == {label for label in labels if p.contour(label) >= low}

    return law


def _line_laws(p, contour, tolerance):
    assert p.possibility(LINE) >= 1 - tolerance
    assert p.possibility(RealSet()) == 0
    ends = [end for a in (0.02, 0.3, 0.9) for end in itertools.chain(*p.cut(a).intervals)]
    ends = [end for end in ends if np.isfinite(end)] or [0.0]
    low, span = min(ends), (max(ends) - min(ends)) or max(1.0, abs(ends[0]))
    place = np.round if contour.integer else np.asarray
    points = st.floats(-0.3, 1.3).map(lambda share: float(place(low + share * span)))
    grid = place(low + span * np.linspace(-0.3, 1.3, 60))
    heights = p.contour(grid)
    assert ((heights >= 0) & (heights <= 1)).all()
    assert isinstance(p.contour(grid[7]), float)
    np.testing.assert_allclose(p.contour(grid.reshape(3, 20)).ravel(), heights, atol=tolerance)

    def law(data):
        a, b = (ps.between(*sorted(data.draw(points) for _ in range(2))) for _ in range(2))
        _check_pair(p, a, b | ps.above(data.draw(points)), tolerance)
        assert p.possibility(a) >= heights[a.contains(grid)].max(initial=0) - tolerance
        lower, upper = sorted(data.draw(LEVELS) for _ in range(2))
        cut = p.cut(lower)
        assert p.cut(min(1, upper + tolerance)) <= cut
        assert cut <= p.cut(0)
        assert (heights[cut.contains(grid)] >= lower - tolerance).all()
        assert (heights[~cut.contains(grid)] < lower + tolerance).all()
        assert p.necessity(p.region(lower)) >= lower - tolerance

    return law


def _vector_laws(p, contour, tolerance):
    peak = contour.peaks()[0]
    assert p.contour(peak) >= 1 - tolerance
    reach = np.minimum(*(np.abs(corner - peak) for corner in contour.box(0.3)))
    reach = np.where(np.isfinite(reach), reach, 1 + np.abs(peak))

    def law(data):
        rng = np.random.default_rng(data.draw(st.integers(0, 2**32)))
        x = peak + reach * rng.normal(size=(2, 3, peak.size)) / np.sqrt(peak.size)
        heights = p.contour(x)
        assert heights.shape == (2, 3)
        assert ((heights >= 0) & (heights <= 1)).all()
        alpha = data.draw(LEVELS)
        low, high = contour.box(alpha)
        for point, height in zip(x[0], heights[0], strict=True):
            if abs(height - alpha) > tolerance:
                assert (point in p.cut(alpha)) == (height > alpha)
                assert height < alpha or ((low <= point) & (point <= high)).all()
        assert p.necessity(p.region(alpha)) >= alpha - tolerance

    return law
