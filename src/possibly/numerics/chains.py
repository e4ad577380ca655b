"""Serial dependence among draws."""

import numpy as np

from possibly.numerics.arrays import Array

_WINDOW = 20_000


def looks_like_chain(draws: Array) -> bool:
    """Return whether rows of shape (n, d) are more like their neighbours than like rows further on.

    Comparing two short lags, rather than one lag with none, tells a Markov chain from independent
    draws that are merely listed group by group. Sorted draws have no order of arrival at all.
    """
    window = draws[: max(_WINDOW // draws.shape[1], 2000)]
    steps = np.diff(window, axis=0)
    is_sorted = ((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)) & steps.any(axis=0)
    if len(window) < 30 or is_sorted.any():
        return False
    lag = max(3, int(np.sqrt(len(window)) / 5))
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in window.T])
    near = np.abs(ranks[1 : 1 - lag] - ranks[:-lag])
    excess = np.abs(ranks[lag:] - ranks[:-lag]) - near
    return bool((excess.mean(axis=0) * np.sqrt(len(excess)) > 4.5 * excess.std(axis=0)).any())


def autocorrelation_time(values: Array) -> float:
    """Return how many consecutive values are worth one independent value, by Geyer's rule."""
    centered = values - values.mean()
    if not centered.any():
        return 1.0
    size = 2 ** int(np.ceil(np.log2(2 * values.size)))
    covariances = np.fft.irfft(np.abs(np.fft.rfft(centered, size)) ** 2)[: values.size // 2 * 2]
    pairs = np.minimum.accumulate(covariances.reshape(-1, 2).sum(axis=1)) / covariances[0]
    return float(np.clip(2 * pairs[pairs > 0].sum() - 1, 1, values.size))
