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


# Forms that are rewritten, or whose slopes cancel. Each letter is used more than once.
REUSING = [
    "{a}/({a} + {b}**2 + 4)",
    "{a}**2/({a}**2 + abs({b}) + 0.1)",
    "3*{b}*m.exp({a}/9)/(m.exp({a}/9)*2 + m.cosh({b}/9))",
    "{a}/m.sqrt({a}**2 + 2*{b}**2 + 0.01)",
    "m.sqrt({a}**2 + {b}**2) - {a}",
    "{a} + m.sqrt({a}**2 + 2 + m.sin({b}))",
    "m.sqrt(({a}**2 + 2)**2 - m.cos({b})) - ({a}**2 + 2)",
    "m.sqrt(({a}**2 + 3*{b}**2 + {c}**4)/2)",
    "{a}*{b} - {a}*{c} + {b}*{c}",
    "({a} + {b})*({b} + {c}) - {b}**2",
    "({a} - 2*{b})**2 + ({b} - {c})**2 - {a}*{c}",
    "({a}*{b} + {c})/(1 + {a}**2 + {c}**2)",
    "m.cos({a}*{b}) + {b}*{c}*{a}",
    "({c}*m.cos({a}) + m.cos({a} + {b}))**2 + ({c}*m.sin({a}) + m.sin({a} + {b}))**2",
    "abs({a})*m.log(abs({a})) + {b}",
    "m.sin({a}*{b})/{a}",
    "(1 - m.cos({a}))/{a}**2 - {b}",
    "(m.tanh({a}) - m.tanh({b}))/({a} - {b})",
    "maximum({a}, {b}) - {a}*{c}",
    "{a} - {b}/3",
    "{a}*{b}",
]


def reusing_text(rng, depth=2):
    names = rng.permutation(["x", "y", "z"])
    parts = [
        f"({reusing_text(rng, depth - 1)})" if depth > 1 and rng.random() < 0.4 else name
        for name in names
    ]
    return str(rng.choice(REUSING)).format(**dict(zip("abc", parts, strict=True)))


def with_numpy(text):
    names = {"m": np, "maximum": np.maximum, "minimum": np.minimum, "where": np.where}
    return eval(f"lambda x, y, z: {text}", names)


def with_mpmath(text):
    names = {"m": mpmath, "maximum": max, "minimum": min, "where": lambda c, a, b: a if c else b}
    return eval(f"lambda x, y, z: {text}", names)
