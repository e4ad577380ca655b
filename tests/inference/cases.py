"""Data and models that several test files use."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from possibly import models


def read(name):
    return pd.read_csv(Path(__file__).parents[2] / "examples" / "data" / f"{name}.csv")


RATS = read("rats")["days"].to_numpy()
DARWIN = read("darwin")["difference"].to_numpy()
CHALLENGER, BUDWORM = read("challenger"), read("budworm")
OVARIAN = stats.CensoredData.right_censored(read("ovarian")["days"], read("ovarian")["died"] == 0)
LAUNCH = models.GLM("failed ~ temperature", family="binomial")
SEPARATED = {"x": np.arange(1, 9), "y": [0, 0, 0, 0, 1, 1, 1, 1]}
DOSE = np.repeat(np.geomspace(0.25, 32, 10), 3)


def emax(top, ed50):
    return top * DOSE / (ed50 + DOSE)


EMAX = models.Custom(
    lambda y, top, ed50: -((y - emax(top, ed50)) ** 2) / 2,
    lambda rng, size, top, ed50: rng.normal(emax(top, ed50), 1, size),
    {"top": (0, None), "ed50": (0, None)},
)
RESPONSE = np.random.default_rng(3).normal(emax(10, 2))


def close(value, expected, draws=12_500):
    """Allow a simulated proportion four standard errors: a false alarm in 16,000."""
    expected = np.asarray(expected)
    return np.all(
        np.abs(value - expected) <= 4 * np.sqrt(expected * (1 - expected) / draws) + 2 / draws
    )
