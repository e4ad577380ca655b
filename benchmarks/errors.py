"""Measures of an answer's error."""

import numpy as np


def largest_gap(reference):
    return lambda answer: float(np.abs(np.asarray(answer, dtype=float) - reference).max())
