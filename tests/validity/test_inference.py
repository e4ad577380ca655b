"""Coverage at the true value, on the published designs and on random ones."""

import numpy as np
import pytest

import possibly as ps
from benchmarks.make_coverage import CASES, run
from possibly import models
from tests.laws import assert_valid


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.design}: {case.quantity}")
def test_published_designs(case, effort):
    result = run(case, effort * case.replications // 80, seed=99)
    assert_valid(result.heights["calibrated"])


def random_designs(rng):
    n, unit = int(rng.choice([2, 3, 6])), 10 ** rng.uniform(-12, 12)
    values, shape = unit * rng.uniform(1, 2, n), 10 ** rng.uniform(-1, 2)
    yield models.Normal(), values, "sd", {}
    yield models.Gamma(), values, "mean", {"shape": shape}
    yield models.Exponential(), values[:1], "mean", {}
    yield (
        models.TwoMeans(),
        (values, values[:2]),
        "difference",
        {"sd_x": unit * shape, "sd_y": unit},
    )
    yield models.Binomial(n - 1), 0, "p", {"p": rng.choice([0, 1e-9, rng.random(), 1])}
    yield models.Poisson(rng.choice([0, 2])), 0, "rate", {"rate": rng.choice([0, shape])}
    yield models.NormalMean(unit**2, (0, unit)), 0.0, "mean", {"mean": rng.choice([0, unit])}


def test_random_designs(effort):
    rng = np.random.default_rng(0)
    heights = []
    for _ in range(3 * effort):
        designs = random_designs(rng)
        results = [
            ps.audit(*design, truth=truth, replications=6, widths=0, rng=rng)
            for *design, truth in designs
        ]
        assert not any(result.failures for result in results)
        heights.append([result.heights["calibrated"] for result in results])
    for of_model in np.concatenate(heights, axis=1):
        assert_valid(of_model)
