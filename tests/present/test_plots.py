"""Pictures show the contour that was asked for, under the user's own names."""

import numpy as np
import pytest
from matplotlib import pyplot as plt
from scipy import stats

import possibly as ps
from possibly.api.possibility import contour_of
from possibly.present import display, style


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_curve_and_region():
    ax = ps.plot(ps.gaussian(10, 4, name="load"), confidence=0.9)
    x, y = ax.lines[0].get_data()
    np.testing.assert_allclose(y, 2 * stats.norm.sf(abs(x - 10) / 2))
    (bar,) = ax.collections[0].get_segments()
    np.testing.assert_allclose(bar[:, 0], stats.norm(10, 2).interval(0.9))
    assert (ax.get_xlabel(), ax.get_ylabel(), legend(ax)) == ("load", "possibility", ["90% region"])


def test_curve_through_cuts():
    x = ps.triangular(0, 0.5, 1)
    points, heights = ps.plot(x * (1 - x)).lines[0].get_data()
    inside = (points > 0) & (points < 0.2499)
    np.testing.assert_allclose(heights[inside], 1 - np.sqrt(1 - 4 * points[inside]), atol=1e-4)


def test_steps_are_steps_and_simulation_has_a_band():
    assert ps.plot(ps.predict(np.arange(30.0))).lines[0].get_drawstyle() == "steps-post"
    ax = ps.plot(ps.transform(np.random.default_rng(0).normal(size=200), rng=1))
    assert "± 2 standard errors" in legend(ax)


def test_counts_are_drawn_at_integers():
    x, y = ps.plot(ps.transform(stats.binom(7, 0.5))).lines[0].get_data()
    assert x[y == 1].tolist() == [3, 4]


def test_finite_bars():
    ax = ps.plot(ps.finite({"rain": 1, "sun": 0.3, "snow": 0.02}))
    assert [(bar.get_width(), bar.get_fill()) for bar in ax.patches] == [
        (1, True),
        (0.3, True),
        (0.02, False),
    ]


def test_two_dimensional_cut():
    ax = ps.plot(ps.gaussian([0, 0], np.eye(2), names=["a", "b"]))
    outline = ax.collections[0].get_paths()[0].vertices
    np.testing.assert_allclose(np.hypot(*outline.T), stats.chi(2).ppf(0.95), rtol=2e-3)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("a", "b")


def test_grids():
    fit = ps.infer(ps.models.Normal(), [4.1, 5.2, 6.3, 4.4, 5.5])
    assert [ax.get_xlabel() for ax in ps.plot(fit).figure.axes] == ["mean", "sd"]
    assert ps.plot(fit, ax=plt.subplots()[1]).get_ylabel() == "sd"
    assert len(ps.plot(ps.gaussian(np.zeros(3), np.eye(3))).figure.axes) == 3


def test_p_box():
    upper, lower = stats.norm(0), stats.norm(1)
    ax = ps.plot(ps.Family(stats.norm, loc=(0, 1)))
    for line, law in zip(ax.lines, [lower, upper], strict=True):
        np.testing.assert_allclose(line.get_ydata(), law.cdf(line.get_xdata()), atol=1e-6)


def test_calibration():
    audit = ps.audit(ps.models.Binomial(15), 1, truth={"p": 0.1}, replications=60, rng=1)
    ax = ps.plot(audit)
    assert legend(ax)[:3] == ["calibrated", "chi-square", "Wald"]
    assert ax.lines[1].get_ydata()[0] == pytest.approx(100 * audit.coverage(0.5) - 50)


@pytest.mark.parametrize(
    "p",
    [ps.gaussian(2, 0), ps.vacuous(-np.inf, np.inf), ps.gaussian(0, 1e-24), ps.gaussian(1e12, 1)],
    ids=["point", "whole line", "tiny", "far"],
)
def test_extremes_show_their_peak(p):
    ax = ps.plot(p, confidence=1)
    assert ax.lines[0].get_ydata().max() == 1
    assert style.render(ax.figure, "png", 20).startswith(b"\x89PNG")


def test_text_stays_text():
    names = [r"$\nosuch{$", "_hidden", "价"]
    ax = ps.plot(*(ps.triangular(0, 1, 2, name=name) for name in names))
    assert legend(ax)[:3] == names
    bars = ps.plot(ps.finite(dict.fromkeys(names, 1), name=names[0]))
    assert all(style.render(each.figure, "svg") for each in (ax, bars))


def test_refusals():
    with pytest.raises(TypeError, match="different spaces"):
        ps.plot(ps.finite({"a": 1}), ps.vacuous(0, 1))
    with pytest.raises(ValueError, match=r"pass 0\.95"):
        ps.plot(ps.vacuous(0, 1), confidence=95)


def test_a_tail_leaves_the_window_at_its_own_height():
    p = ps.triangular(1, 2, 3) / ps.triangular(-1, 1, 3)
    x, y = ps.plot(p).lines[0].get_data()
    assert y[0] == pytest.approx(p.contour(x[0]))
    assert y[0] < 0.95


def test_text_notebook_and_frame():
    contour = contour_of(ps.triangular(8, 10, 13, name="<b>\x1b"), "p")
    assert display.text(contour).startswith("Possibility of <b>\\x1b\n95% region  [8.1, 12.85]")
    html = display.html(contour)
    assert "&lt;b&gt;" in html
    assert 'src="data:image/png' in html
    assert display.frame(contour).iloc[0].tolist() == [0.5, 9, 11.5]
    assert not plt.get_fignums()
