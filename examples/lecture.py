"""The four examples of R. Martin's lecture on the probability-to-possibility transform.

Run ``python examples/lecture.py [PICTURE]``.
"""

import sys

import numpy as np
from matplotlib import pyplot as plt
from scipy import stats

import possibly as ps


def beta_under_three_orders(ax):
    """The order decides the shape. The density gives the shortest regions."""
    law = stats.beta(5, 2)
    orders = {
        "density": None,
        "x(1 − x)": lambda x: x * (1 - x),
        "−|x − mean|": lambda x: -abs(x - 5 / 7),
    }
    contours = {name: ps.transform(law, order) for name, order in orders.items()}
    for name, contour in contours.items():
        print(f"Beta(5, 2) by {name}: 95% region {contour.region()}")
    ps.plot(contours, ax=ax, confidence=None)
    ax.set(title="Beta(5, 2) under three orders", xlabel="x")


def distance_from_one_half(ax):
    """The extension principle: y takes the higher of the contour's values at ½ ± y."""
    y = ps.extend(lambda x: abs(x - 0.5), ps.transform(stats.beta(5, 2)))
    print(f"|X − ½|: 95% region {y.region()}")
    ps.plot(y, ax=ax)
    ax.set(title="Y = |X − ½|", xlabel="y")


def normal_mean(ax, x=1.3):
    """The transform of the flat-prior posterior is the p-value of the likelihood-ratio test."""
    contour = ps.transform(stats.norm(x, 1))
    theta = np.linspace(x - 3, x + 3, 25)
    p_values = stats.chi2(1).sf((theta - x) ** 2)
    difference = abs(contour.contour(theta) - p_values).max()
    print(f"Normal mean: differs from the p-value by {difference:.0e}")
    ps.plot({"posterior, transformed": contour}, ax=ax, confidence=None)
    ax.plot(theta, p_values, "k.", label="likelihood-ratio p-value")
    ax.legend(loc="upper left")
    ax.set(title=f"Normal mean, x = {x}", xlabel="θ")


def stein(ax, q=10, truth=10):
    """For φ = ‖θ‖², the Bayesian marginal misses the truth and the possibilistic one does not."""
    x = np.full(q, np.sqrt(2.0))  # ‖x‖² = truth + q, just what is expected.
    marginal = ps.gaussian(x, np.eye(q)).marginal(lambda theta: theta @ theta)
    bayes = ps.transform(stats.ncx2(q, x @ x), "symmetric")
    print(f"Stein, true φ = {truth}: by extension {marginal.region()}, by Bayes {bayes.region()}")
    ps.plot({"extension principle": marginal, "Bayesian marginal": bayes}, ax=ax)
    ax.vlines(truth, 0, 1, color="black", linestyle=":")
    ax.annotate(" true φ", (truth, 0.6))
    ax.set(title=f"Stein's example, q = {q}", xlabel="φ = ‖θ‖²")


if __name__ == "__main__":
    figure, axes = plt.subplots(2, 2, figsize=(11, 7.5), layout="constrained")
    examples = [beta_under_three_orders, distance_from_one_half, normal_mean, stein]
    for example, ax in zip(examples, axes.flat, strict=True):
        example(ax)
    figure.savefig(sys.argv[1] if sys.argv[1:] else "lecture.png", dpi=100)
