import runpy
import sys

import numpy as np
from scipy import stats

import possibly as ps


def test_the_examples_run_and_draw(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["lecture.py", str(tmp_path / "lecture.png")])
    runpy.run_path("examples/lecture.py", run_name="__main__")
    assert "(0.409383, 0.982173)" in capsys.readouterr().out
    assert (tmp_path / "lecture.png").read_bytes().startswith(b"\x89PNG")


def test_distance_from_one_half():
    x, y = ps.transform(stats.beta(5, 2)), np.linspace(0, 0.5, 26)
    expected = np.maximum(x.contour(0.5 - y), x.contour(0.5 + y))
    np.testing.assert_allclose(abs(x - 0.5).contour(y), expected, atol=1e-6)


def test_steins_marginal():
    x, phi = np.random.default_rng(0).normal(1, size=10), np.linspace(0, 120, 61)
    marginal = ps.gaussian(x, np.eye(10)).marginal(lambda theta: np.sum(theta**2))
    expected = stats.chi2(10).sf((np.linalg.norm(x) - np.sqrt(phi)) ** 2)
    np.testing.assert_allclose(marginal.contour(phi), expected, atol=1e-6)
    assert marginal.contour(x @ x) == 1
