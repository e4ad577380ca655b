import pickle

import numpy as np
import pytest
from scipy import optimize, stats

import possibly as ps
from tests.laws import check_laws

FISHER = {"dependence": "independent", "guarantee": "confidence"}


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_unknown_dependence_doubles_the_minimum_and_normalises(scale):
    sources = (
        ps.triangular(0, 2 * scale, 4 * scale),
        ps.triangular(3.5 * scale, 5.5 * scale, 7.5 * scale),
    )
    both = ps.combine(*sources)
    x = scale * np.linspace(3, 5, 81)
    assert both.contour(x) == pytest.approx(8 * np.minimum(*(p.contour(x) for p in sources)))
    assert both.conflict == pytest.approx(0.75)
    assert np.array(both.cut(0).hull) / scale == pytest.approx([3.5, 4])
    assert "conflict 0.75" in repr(both)
    check_laws(both)


def test_fishers_rule_matches_scipy():
    studies = [ps.gaussian(mean, sd**2) for mean, sd in [(0, 1), (1.5, 2), (3, 0.8), (-1, 3)]]

    def reference(x):
        return stats.combine_pvalues([p.contour(x) for p in studies]).pvalue

    pooled = ps.combine(*studies, **FISHER)
    top = -optimize.minimize_scalar(
        lambda x: -reference(x), bounds=(1.4, 3), options={"xatol": 1e-10}
    ).fun
    assert 1 - pooled.conflict == pytest.approx(top, rel=1e-7)
    for x in (-9, 0, 1, 2.5, 12):
        assert pooled.contour(x) == pytest.approx(reference(x) / top, rel=1e-7, abs=0)
    assert pooled.accuracy.guarantee == "confidence"
    assert pickle.loads(pickle.dumps(pooled)).conflict == pooled.conflict
    check_laws(pooled)


def test_fits_of_separate_data_are_independent_but_profiles_of_one_fit_are_not():
    samples = [[1.0, 2.5, 0.3, 1.9], [2.2, 3.1, 0.9]]
    fits = [ps.infer(ps.models.Normal(), sample, rng=1) for sample in samples]
    pooled = ps.combine(*(fit.profile("mean") for fit in fits), dependence="independent")
    expected = stats.combine_pvalues([stats.ttest_1samp(x, 0).pvalue for x in samples]).pvalue
    assert pooled.contour(0) * (1 - pooled.conflict) == pytest.approx(expected)
    with pytest.raises(ValueError, match="not independent"):
        ps.combine(fits[0].profile("mean"), fits[0].profile("sd"), dependence="independent")


def test_studies_far_apart_still_have_a_peak():
    pooled = ps.combine(ps.gaussian(0, 1), ps.gaussian(40, 1))
    assert pooled.contour(20) == pytest.approx(1)
    assert pooled.contour(20.1) == pytest.approx(stats.norm.sf(20.1) / stats.norm.sf(20))


def test_some_sources_may_be_wrong():
    sources = [ps.triangular(0, 1, 2), ps.triangular(3, 4, 5), ps.triangular(3, 4.5, 6)]
    x = np.linspace(-1, 7, 161)
    heights = np.sort([p.contour(x) for p in sources], axis=0)
    either, majority = (ps.combine(*sources, at_least=right) for right in (1, 2))
    assert either.contour(x) == pytest.approx(heights[2])
    assert either.cut(0).intervals == [(0, 2), (3, 6)]
    assert majority.contour(x) == pytest.approx(np.minimum(1, 2 * heights[1]))
    check_laws(either)
    check_laws(majority)


def test_repeated_and_vacuous_sources_cost_nothing():
    p = ps.triangular(0, 1, 2)
    assert ps.combine(p, p, ps.vacuous(0.25, 9)).contour([0.2, 0.3]) == pytest.approx([0, 0.3])
    assert ps.combine(p, p.copy()).contour(0.3) == pytest.approx(0.6)


def test_labels_integers_and_steps():
    labels = ps.combine(ps.finite({"a": 1, "b": 0.2, "c": 0.1}), ps.finite({"a": 0.1, "b": 1}))
    assert labels.contour(list("abc")) == pytest.approx([0.5, 1, 0])
    assert labels.conflict == pytest.approx(0.6)
    counts = ps.transform(stats.poisson(2))
    x = np.arange(-1, 30, 0.5)
    for other in (ps.transform(stats.binom(20, 0.4)), ps.gaussian(8, 2), ps.predict([5, 6, 9.5])):
        expected = np.minimum(1, 2 * np.minimum(counts.contour(x), other.contour(x)))
        pooled = ps.combine(counts, other)
        assert pooled.contour(x) == pytest.approx(expected / expected.max())
        check_laws(pooled)
    check_laws(ps.combine(ps.predict([1, 2, 4]), ps.predict([3, 5, 9, 11])))


def test_vectors():
    first, second = ps.gaussian([0, 0], np.eye(2)), ps.gaussian([6, 0], 4 * np.eye(2))
    both = ps.combine(first, second)
    assert both.conflict == pytest.approx(1 - 2 * np.exp(-2))
    assert both.contour([2, 0]) == pytest.approx(1)
    for pooled in (
        both,
        ps.combine(first, second, at_least=1),
        ps.combine(first, second, **FISHER),
    ):
        check_laws(pooled)


P = ps.triangular(0, 1, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ps.combine(P, ps.triangular(2, 3, 4)), "total conflict"),
        (lambda: ps.combine(ps.finite({"a": 1}), ps.finite({"b": 1})), "total conflict"),
        (lambda: ps.combine(P, P, **FISHER), "not independent"),
        (lambda: ps.combine(ps.combine(P, P.copy()), P, **FISHER), "not independent"),
        (lambda: ps.combine(P, P.copy(), dependence="independent"), "confidence contours"),
        (lambda: ps.combine(P, P, dependence="noninteractive"), "plain minimum"),
        (lambda: ps.combine(P, at_least=2), "between 1 and 1"),
        (lambda: ps.combine(), "number of contours"),
        (lambda: ps.combine(P, stats.norm()), "must be a Possibility"),
        (lambda: ps.combine(P, ps.gaussian([0, 0], np.eye(2))), "marginal"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
