from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from scipy import signal, stats

import possibly as ps
from tests.laws import check_laws


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def chain(size, rho=0.95, seed=0):
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], normal(size + 500, seed=seed))[500:]


def test_a_given_order_is_ranked_exactly():
    p = ps.transform([1, 2, 2, 5], order=lambda x: -abs(x - 2))
    assert p.contour([2, 1, 3, 4, 5, 9]).tolist() == [1, 0.6, 0.6, 0.4, 0.4, 0.2]
    np.testing.assert_allclose(p.region(0.8).intervals, [(-1, 5)])


def test_named_orders_and_support():
    x = [0, 1, 1.5, 2, 5, 6]
    assert ps.transform([1, 2, 2, 5], "cumulative").contour(x).tolist() == [
        0.2,
        0.4,
        0.4,
        0.8,
        1,
        1,
    ]
    assert ps.transform([1, 2, 2, 5], "survival").contour(x).tolist() == [1, 1, 0.8, 0.8, 0.4, 0.2]
    p = ps.transform([1, 2, 2, 5], "symmetric", support=(0.5, None))
    assert p.contour(x).tolist() == [0, 0.8, 0.8, 1, 0.8, 0.4]


def test_old_faithful_has_short_and_long_eruptions():
    eruptions = pd.read_csv("examples/data/faithful.csv")["eruptions"]
    p = ps.transform(eruptions, rng=1)
    short, long = p.region(0.9).intervals
    assert short[0] < 2 < short[1] < 2.8 < 3.2 < long[0] < 4.5 < long[1]
    assert (p.name, p.accuracy.guarantee, p.accuracy.proven) == ("eruptions", "prediction", True)


@pytest.mark.parametrize("scale", [1, 1e-12, 1e12])
def test_modes_listed_one_after_the_other_give_tight_pieces(scale):
    draws = np.append(normal(2000), 300 + 0.1 * normal(2000, seed=1)) * scale
    best = stats.Mixture([stats.Normal(), stats.Normal(mu=300, sigma=0.1)])
    region = ps.transform(draws, rng=1).region(0.9)
    expected = ps.transform(best).region(0.9).intervals
    np.testing.assert_allclose(np.array(region.intervals) / scale, expected, atol=0.15)


def test_separate_modes_of_a_vector():
    draws = normal(3000, 3) + 40 * np.random.default_rng(1).integers(2, size=(3000, 1))
    p = ps.transform(draws, rng=1)
    assert p.contour([20, 20, 20]) < 0.001
    assert p.contour([[1, 1, 0], [40, 41, 39]]) == pytest.approx(stats.chi2(3).sf(2), abs=0.06)


def test_one_quantity_of_many_is_sharp():
    draws = normal(4000, 50)
    for quantity in (3, "x3", lambda v: (v[0] + v[1]) / 2**0.5, lambda table: table[:, 7]):
        interval = ps.transform(draws, quantity=quantity, rng=1).interval()
        assert interval == pytest.approx((-1.96, 1.96), abs=0.15)


def test_frames_and_dicts_agree():
    columns = {"a": normal(300), "b": normal(300, seed=1) + 5}
    expected = ps.transform(columns["b"] - columns["a"], rng=1).interval()
    for source in columns, pd.DataFrame(columns), pl.DataFrame(columns):
        assert ps.transform(source, quantity=lambda b, a: b - a, rng=1).interval() == expected
        assert ps.transform(source, rng=1).contour([0, 5]) > 0.9
        for by_name in (lambda row: row["b"] - row["a"], lambda row: row.b - row.a):
            assert ps.transform(source, quantity=by_name, rng=1).interval() == expected
        ordered = ps.transform(source, lambda b, a: -abs(b - 5) - abs(a), support={"a": (-9, 9)})
        assert ordered.contour([[0, 5], [10, 5]]).tolist() == [1, 0]


def test_an_order_takes_the_whole_point_whatever_its_argument_is_called():
    p = ps.transform({"x": [1, 0], "y": [0, 3]}, lambda x: -(x**2).sum(axis=-1))
    assert p.contour([0, 2]) == 2 / 3


def test_a_skewed_sample_gives_one_piece():
    for seed in range(8):
        assert len(ps.transform(np.exp(normal(400, seed=seed)), rng=1).region(0.9).intervals) == 1


def test_wild_values_do_not_widen_the_region():
    for seed in range(6):
        p = ps.transform(np.append(normal(1000), [1e30, -1e100, 1e6]), rng=seed)
        assert p.interval() == pytest.approx((-1.96, 1.96), abs=0.3)


def test_many_separate_modes():
    draws = normal(5000) + 1000 * np.random.default_rng(1).integers(30, size=5000)
    region = ps.transform(draws, rng=1).region(0.9)
    assert len(region.intervals) == 30
    assert region.length == pytest.approx(30 * 2 * 1.645, rel=0.06)


def test_posteriors_are_chains():
    mu = np.array([chain(1000, seed=seed) for seed in range(4)])
    variables = {"mu": (("chain", "draw"), mu), "b": (("chain", "draw", "k"), normal(4, 1000, 2))}
    arviz = xr.DataTree.from_dict({"posterior": xr.Dataset(variables)})
    stan = SimpleNamespace(draws_pd=lambda: pd.DataFrame({"lp__": 0.0, "mu": mu.ravel()}))
    results = [
        ps.transform(source, quantity="mu", rng=1) for source in (arviz, arviz.posterior, stan)
    ]
    assert len({p.interval() for p in results}) == 1
    assert results[0].accuracy.method == "asymptotic"
    assert ps.transform(arviz, quantity="b", rng=1).contour([0, 0]) > 0.9
    total = ps.transform(arviz, quantity=lambda b: b.sum(), rng=1)
    assert total.interval() == pytest.approx((-2.77, 2.77), abs=0.2)


def test_autocorrelation_raises_the_standard_error():
    dependent, independent = (ps.transform(x, rng=1).accuracy for x in (chain(8000), normal(8000)))
    assert (dependent.proven, independent.proven) == (False, True)
    assert dependent.standard_error > 3 * independent.standard_error
    assert ps.transform(np.sort(normal(8000)), rng=1).accuracy.proven
    assert ps.transform(chain(8000), chain=False, rng=1).accuracy.proven


def test_the_stated_seed_repeats_the_result():
    first = ps.transform(normal(200))
    assert ps.transform(normal(200), rng=first.accuracy.seed).region() == first.region()


def test_a_small_sample_is_not_split():
    assert np.isfinite(ps.transform(normal(19)).interval(0.95)).all()
    assert ps.transform(normal(18)).interval(0.95) == (-np.inf, np.inf)


@pytest.mark.parametrize(
    ("draws", "options"),
    [
        (normal(500), {}),
        (normal(1), {}),
        (normal(2), {"support": (-5, 5)}),
        (np.full(100, 7.0), {}),
        (np.exp(normal(500)), {"support": (0, np.inf)}),
        (np.round(normal(500)), {}),
        (normal(500), {"order": np.cos, "support": (-20, 20)}),
        (normal(500), {"order": "symmetric"}),
        (chain(2000), {}),
        (normal(500, 2), {}),
        (normal(1, 2), {}),
        (normal(20, 30), {}),
        (normal(500, 1) * [1, 2, 0], {}),
        (normal(500, 3), {"order": lambda v: -(v**2).sum(axis=-1)}),
        (normal(500, 2), {"order": lambda v: v[0]}),
    ],
)
def test_laws(draws, options):
    check_laws(ps.transform(draws, rng=1, **options), examples=6)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([], {}, "empty"),
        ([1, np.nan], {}, "NaN .* at position 1"),
        (np.ma.masked_equal([1, 2, 3], 2), {}, "masked"),
        (pd.DataFrame({"a": [1, 2], "b": [1, None]}), {}, "column 'b' has NaN"),
        (pd.DataFrame({"a": ["1", "x"]}), {}, "real numbers"),
        ({"a": [1, 2]}, {"quantity": "c"}, "no quantity 'c'"),
        ([1, 2], {"support": (0, 1)}, "outside support"),
        (normal(9, 2), {"order": "cumulative"}, "one quantity"),
        (normal(2, 9, 2), {}, "shape"),
        ("data.csv", {}, "SciPy distribution"),
    ],
)
def test_bad_input_names_its_cause(source, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ps.transform(source, **options)
