"""Random expressions, each as a NumPy function and as an mpmath one."""

import mpmath
import numpy as np

UNARY = [
    "-({})",
    "abs({})",
    "({})**2",
    "({})**3",
    "m.sin({})",
    "m.cos({})",
    "m.tanh({})",
    "m.atan({})",
    "m.exp(m.sin({}))",
    "m.sqrt(abs({}))",
    "m.log(1 + ({})**2)",
    "(1 + abs({}))**-0.7",
    "2.5*({})",
    "({}) - 0.3",
]
SMOOTH = ["({}) + ({})", "({}) - ({})", "({})*({})", "({})/(1 + ({})**2)"]
KINKED = ["maximum({}, {})", "minimum({}, {})"]
BROKEN = ["({})/({})", "where(x > y, {}, {})", "m.tan({}) + ({})", "m.floor({})*({})"]
BROKEN += ["where({} <= 0.2, y, {})", "m.sqrt({}) + ({})", "m.sign({}) + ({})"]


def random_text(rng, binary, depth=3):
    if depth == 0:
        return str(rng.choice(["x", "y", "z"]))
    if rng.random() < 0.35:
        return str(rng.choice(UNARY)).format(random_text(rng, binary, depth - 1))
    return str(rng.choice(binary)).format(*(random_text(rng, binary, depth - 1) for _ in range(2)))


def with_numpy(text):
    names = {"m": np, "maximum": np.maximum, "minimum": np.minimum, "where": np.where}
    return eval(f"lambda x, y, z: {text}", names)


def with_mpmath(text):
    names = {"m": mpmath, "maximum": max, "minimum": min, "where": lambda c, a, b: a if c else b}
    return eval(f"lambda x, y, z: {text}", names)
