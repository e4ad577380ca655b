"""What we assume of SciPy, above all where it has no public name."""

import numpy as np
import pytest
from scipy import interpolate, stats

import possibly as ps
from possibly import models
from possibly.models.censoring import lifetimes
from possibly.models.densities import DENSITIES
from possibly.numerics.hermite import monotone_cubic

SHAPES = {
    "t": [(0.4,), (1e7,)],
    "genextreme": [(-0.4,), (0.0,), (1e-12,), (0.6,)],
    "genpareto": [(-0.4,), (0.0,), (2.0,)],
    "gennorm": [(0.5,), (6.0,)],
    "burr12": [(0.5, 2.0), (30.0, 0.1)],
    "fisk": [(3.0,)],
    "nbinom": [(0.3, 0.2), (50.0, 0.99), (2.0, 1.0)],
}


@pytest.mark.parametrize("name", DENSITIES)
def test_our_densities_are_scipys(name):
    family, counts = getattr(stats, name), [np.arange(9.0), np.array([0.0, 700])]
    for shapes in SHAPES[name]:
        for x in counts if name == "nbinom" else [np.linspace(-4.1, 6, 30)]:
            expected = (family.logpmf if name == "nbinom" else family.logpdf)(x, *shapes)
            with np.errstate(all="ignore"):
                ours = DENSITIES[name](x[None], *np.reshape(shapes, (-1, 1, 1)))[0]
            assert np.exp(np.nan_to_num(ours, nan=-np.inf)) == pytest.approx(np.exp(expected))


def test_censored_data_keep_their_private_arrays():
    data = stats.CensoredData(uncensored=[3], right=[5], interval=[[1, 1], [7, np.inf]])
    assert sorted(zip(*lifetimes(data), strict=True)) == [(1, 1), (3, 1), (5, 0), (7, 0)]


def test_families_declare_their_shapes_privately():
    assert models.from_scipy(stats.skewcauchy).bounds["a"] == (-1, 1)
    assert models.from_scipy(stats.nbinom).bounds == {"n": (0, np.inf), "p": (0, 1)}


@pytest.mark.parametrize(("family", "shape"), [(stats.skewnorm, "a"), (stats.poisson, "mu")])
def test_the_method_that_subclasses_define_is_the_public_density(family, shape):
    model, y = models.from_scipy(family), np.arange(-1.0, 4)[None]
    free = dict.fromkeys(model.bounds, np.array([[2.0]])) | {shape: np.array([[0.7]])}
    assert model.quick_log_density(y, **free) == pytest.approx(model.log_density(y, **free))


def test_a_family_of_ones_own_needs_nothing_private():
    class Ramp(stats.rv_continuous):
        def _pdf(self, x, k):
            return k * x ** (k - 1)

    x = np.array([0.3, 0.8, 0.9])
    fit = ps.infer(models.from_scipy(Ramp(a=0, b=1, name="t"), loc=0, scale=1), x)
    assert fit.estimates["k"] == pytest.approx(-1 / np.log(x).mean(), rel=1e-5)


def test_an_estimate_on_the_edge_of_the_support():
    x = stats.gamma(3).rvs(30, random_state=0)
    estimates = ps.infer(models.from_scipy(stats.pareto, loc=0), x).estimates
    expected = {"b": 1 / np.log(x / x.min()).mean(), "scale": x.min()}
    assert estimates == pytest.approx(expected, rel=1e-3)


def test_the_monotone_cubic_is_as_close_as_scipys():
    x, fine = np.geomspace(0.1, 6, 25), np.linspace(0.1, 6, 999)
    ours, theirs = (
        fit(x, np.tanh(x))(fine) for fit in (monotone_cubic, interpolate.PchipInterpolator)
    )
    assert np.abs(ours - np.tanh(fine)).max() <= 2 * np.abs(theirs - np.tanh(fine)).max()
    assert (np.diff(monotone_cubic(x, 1.0 * (x > 1))(fine)) >= 0).all()
