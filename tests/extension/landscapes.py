"""Random functions that are hard to search, written in NumPy so that they can be certified too.

Each kind takes a generator and a number of inputs, and returns a function on the unit cube.
"""

import numpy as np


def _linear(rng, size, spread=1.0):
    """Return a random plane that passes through zero inside the cube."""
    weights = (spread * rng.normal(size=size) / np.sqrt(size)).tolist()
    offset = float(np.dot(weights, rng.uniform(0.2, 0.8, size)))
    return lambda u: sum(w * x for w, x in zip(weights, u, strict=True)) - offset


def _bowl(rng, size):
    center, weights = rng.uniform(0.05, 0.95, size).tolist(), rng.uniform(0.5, 2, size).tolist()
    return lambda u: sum(w * (x - c) ** 2 for w, x, c in zip(weights, u, center, strict=True))


def smooth(rng, size):
    a, b, bowl = _linear(rng, size, 2), _linear(rng, size, 4), _bowl(rng, size)
    return lambda u: np.exp(a(u)) + np.sin(b(u)) + bowl(u)


def waves(rng, size):
    trend, pitch = _linear(rng, size), rng.uniform(5, 25)
    phases = [_linear(rng, size, pitch) for _ in range(4)]
    return lambda u: trend(u) + sum(np.sin(phase(u)) for phase in phases)


def beats(rng, size):
    trend, pitch = _linear(rng, size), rng.uniform(5, 20)
    a, b, c = (_linear(rng, size, pitch) for _ in range(3))
    return lambda u: np.sin(a(u)) * np.cos(b(u)) * (1.5 + trend(u)) + 0.5 * np.sin(c(u) * u[0])


def ripples(rng, size):
    bowl, pitches = _bowl(rng, size), rng.uniform(8, 50, size).tolist()
    depth = 10 ** rng.uniform(-2, -0.5)
    return lambda u: bowl(u) + depth * sum(np.cos(k * x) for k, x in zip(pitches, u, strict=True))


def resonance(rng, size):
    detuning, load, damping = (
        _linear(rng, size),
        _linear(rng, size, 0.4),
        10 ** rng.uniform(-4.5, -1),
    )

    def response(u):
        ratio = np.exp(detuning(u)) * (1 + 0.2 * (u[0] - 0.5) ** 2)
        return np.exp(load(u)) / np.sqrt((1 - ratio**2) ** 2 + (2 * damping * ratio) ** 2)

    return response


def ridge(rng, size):
    across, bend, along = (_linear(rng, size) for _ in range(3))
    width = 10 ** rng.uniform(-2, -1)
    return lambda u: along(u) + 2 * np.exp(-(((across(u) + bend(u) ** 2) / width) ** 2))


def kinks(rng, size):
    a, b, c, d = (_linear(rng, size) for _ in range(4))
    return lambda u: np.abs(a(u) + b(u) ** 2) + np.maximum(b(u), c(u)) - np.abs(d(u)) / 2


def steps(rng, size):
    a, b, c = (_linear(rng, size) for _ in range(3))
    return lambda u: np.where(a(u) > 0, b(u), 0.3 - c(u)) + np.floor(4 * c(u)) / 8


def bump(rng, size):
    """The bump covers about one part in 500 of the cube."""
    trend, bowl = _linear(rng, size), _bowl(rng, size)
    width, height = (0.002 ** (1 / size) / 2) * size**0.25, float(rng.choice([-3, 3]))
    return lambda u: trend(u) + height * np.exp(-bowl(u) / width**2)


def wells(rng, size):
    bowls = [_bowl(rng, size) for _ in range(6)]
    widths = (size * 10 ** rng.uniform(-3, -1.5, 6)).tolist()
    depths = rng.uniform(0.5, 1, 6).tolist()
    return lambda u: sum(
        depth / (1 + bowl(u) / width)
        for bowl, width, depth in zip(bowls, widths, depths, strict=True)
    )


def valleys(rng, size):
    """The logarithm of a product of polynomials, in the manner of Goldstein and Price."""
    a, b, c, d = (_linear(rng, size, 6) for _ in range(4))
    return lambda u: np.log(
        (1 + a(u) ** 2 * (0.2 + (b(u) - 1) ** 2)) * (1 + 30 * (c(u) - d(u) ** 2 / 3) ** 2)
    )


KINDS = [smooth, waves, beats, ripples, resonance, ridge, kinks, steps, bump, wells, valleys]


def drawn(kind, size, seed):
    """Return a function and its triangular inputs' corners, at scales from 1e-12 to 1e12."""
    rng = np.random.default_rng([KINDS.index(kind), size, seed])
    on_cube, unit = kind(rng, size), 10.0 ** rng.integers(-12, 13)
    scales, lows = (10.0 ** rng.integers(-12, 13, size)).tolist(), rng.normal(size=size).tolist()
    places = list(zip(scales, lows, strict=True))

    def function(*x):
        return unit * on_cube([v / scale - low for v, (scale, low) in zip(x, places, strict=True)])

    peaks = rng.uniform(0.15, 0.85, size)
    shares = np.column_stack([np.zeros(size), peaks, np.ones(size)])
    return function, np.c_[scales] * (np.c_[lows] + shares)
