"""The promise, for every law in SciPy's catalogue and for draws of many shapes."""

import warnings

import numpy as np
import pytest
from scipy import signal, stats
from scipy.stats._distr_params import distcont, distdiscrete

import possibly as ps
from tests.laws import assert_valid

# SciPy takes up to milliseconds for one value of these laws' density or cdf.
SLOW = {"gausshyper", "geninvgauss", "irwinhall", "norminvgauss"}
SLOW |= {"ksone", "kstwo", "levy_stable", "studentized_range"}
CATALOGUE = [(name, shapes) for name, shapes in distcont + distdiscrete if isinstance(name, str)]


@pytest.mark.parametrize(("name", "shapes"), CATALOGUE, ids=[name for name, _ in CATALOGUE])
def test_regions_hold_their_probability(name, shapes, effort):
    if effort == 1 and name in SLOW:
        pytest.skip("runs with --long")
    family = getattr(stats, name)
    discrete = isinstance(family, stats.rv_discrete)
    rng = np.random.default_rng(list(name.encode()))
    for _ in range(1 if discrete or name in SLOW else max(1, effort // 5)):
        scale = 10 ** rng.uniform(-12, 12)
        law = family(*shapes) if discrete else family(*shapes, scale * rng.normal(), scale)
        surplus = held_beyond_confidence(law)
        assert surplus.min() >= -1e-8
        assert surplus.max() <= 1e-8 or discrete or name in ("trapezoid", "uniform")


def held_beyond_confidence(law):
    p, confidences = ps.transform(law), np.array([0.3, 0.95, 0.9999])
    discrete = isinstance(law.dist, stats.rv_discrete)
    ends = [np.transpose(p.region(confidence).intervals) for confidence in confidences]
    with warnings.catch_warnings(action="ignore"):
        return [np.sum(law.cdf(high) - law.cdf(low - discrete)) for low, high in ends] - confidences


def test_random_shapes(effort):
    rng = np.random.default_rng(0)
    # SciPy's own cdf cannot check the heavy tails of these three.
    left_out = SLOW | {"betanbinom", "jf_skew_t", "zipf"}
    shaped = [
        (name, s) for name, s in CATALOGUE if name not in left_out and np.isscalar([*s, []][0])
    ]
    for index in rng.integers(len(shaped), size=20 * effort):
        name, shapes = shaped[index]
        varied = [shape * 10 ** rng.uniform(-1, 1) for shape in shapes]
        varied = [
            round(new) if type(old) is int else new for old, new in zip(shapes, varied, strict=True)
        ]
        with warnings.catch_warnings(action="ignore"):
            law = getattr(stats, name)(*varied)
            allowed = not np.isnan(law.support()[0])
        # Far out, SciPy's cdf can overflow to NaN, and then it checks only the inner regions.
        assert not allowed or np.nanmin(held_beyond_confidence(law)) >= -1e-8, (name, varied)


SOURCES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "heavy": lambda rng, n: rng.standard_cauchy(n),
    "tied": lambda rng, n: rng.poisson(2, n).astype(float),
    "mostly zero": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.3),
    "two modes": lambda rng, n: rng.normal(size=n) + 100 * rng.integers(2, size=n),
    "vector": lambda rng, n: rng.standard_t(3, size=(n, 4)).cumsum(axis=1),
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_the_next_draw(source, effort):
    rng, heights = np.random.default_rng(1), []
    for size in [1, 2, 5, 20, 40, 60] * 50 * effort:
        draws = source(rng, size + 1) * 10 ** rng.uniform(-12, 12)
        order = rng.choice([None, None, "symmetric" if draws.ndim == 1 else None])
        heights.append(ps.transform(draws[1:], order, rng).contour(draws[0]))
    assert_valid(heights)


@pytest.mark.parametrize("rho", [0.8, 0.95, 0.98, 0.99])
def test_a_chain_covers_its_stationary_law(rho, effort):
    rng, covered = np.random.default_rng(2), []
    for _ in range(40 * effort):
        draws = signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=2000))[1000:]
        ends = stats.norm.cdf(ps.transform(draws, rng=rng).region(0.9).intervals)
        covered.append(np.diff(ends).sum())
    # False alarms: under 1 in 1,000.
    assert np.mean(covered) >= 0.9 - 3.2 * stats.sem(covered)
