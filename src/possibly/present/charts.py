"""The pictures that are not contours: p-boxes, calibration and the ranking of inputs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from possibly.credal.line import LineCredal
from possibly.extension.findings import Influence
from possibly.inference.coverage import Coverage
from possibly.present import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_RANKED = 20


def draw_bands(ax: "Axes", named: Sequence[tuple[str, LineCredal]]) -> None:
    """Draw the lower and upper distribution function of each set of laws."""
    windows = np.array([_window(credal) for _, credal in named])
    low, high = windows[:, 0].min(), windows[:, 1].max()
    entries = []
    for index, (name, credal) in enumerate(named):
        marks = credal.marks[(low < credal.marks) & (credal.marks < high)]
        x = np.union1d(np.linspace(low, high, 400), marks[:: 1 + marks.size // 5000])
        lower, upper = credal.cdf(x)
        step, look = "post" if credal.stepped or credal.integer else None, style.line(index)
        for bound in (lower, upper):
            ax.plot(x, bound, drawstyle="steps-post" if step else "default", **look)
        fill = {"color": look["color"], "alpha": 0.15, "linewidth": 0, "step": step}
        entries.append((ax.fill_between(x, lower, upper, **fill), name))
    ax.set(xlim=(low, high), ylim=(-0.02, 1.02))
    style.label(ax, "value", "bounds on P(X ≤ value)")
    style.legend(ax, entries)


def _window(credal: LineCredal) -> tuple[float, float]:
    lower, upper = credal.cdf(credal.marks)
    first = np.argmax(upper >= 0.005)
    last = -1 - int(np.argmax(lower[::-1] <= 0.995))
    low, high = credal.marks[first], credal.marks[min(last + 1, -1) if credal.stepped else last]
    margin = 0.08 * (abs(high - low) or abs(low) or 1.0)
    return min(low, high) - margin, max(low, high) + margin


def draw_calibration(ax: "Axes", audit: Coverage) -> None:
    """Draw each method's real coverage, less the nominal, at every confidence from 50% up."""
    nominal = np.linspace(0.5, 0.999, 250)
    percent = 100 * nominal
    noise = 200 * np.sqrt(nominal * (1 - nominal) / audit.replications)
    band = ax.fill_between(percent, -noise, noise, color="#dddddd", linewidth=0)
    ax.axhline(0, color=style.GREY, linewidth=0.8)
    entries = []
    for index, method in enumerate(audit.heights):
        real = np.array([audit.coverage(level, method) for level in nominal])
        (line,) = ax.plot(percent, 100 * real - percent, zorder=9 - index, **style.line(index))
        entries.append((line, method))
    ax.set_xlim(50, 100)
    style.label(ax, f"nominal confidence for {audit.quantity} (%)", "coverage − nominal (%)")
    style.legend(ax, [*entries, (band, "± 2 standard errors")])


def draw_ranking(ax: "Axes", ranking: Sequence[Influence], output: str = "the result") -> None:
    """Draw by how much fixing each input would narrow the output, the largest first."""
    names = [each.name for each in ranking[:_MOST_RANKED]]
    sizes = [100 * each.narrowing for each in ranking[:_MOST_RANKED]]
    bars = ax.barh(range(len(names)), sizes, 0.7, color=style.colour(0))
    ax.bar_label(bars, fmt="%.0f%%", padding=3, fontsize="small")
    ax.set_yticks(range(len(names)), list(map(style.short, names)))
    style.keep_plain(ax.get_yticklabels())
    ax.set(xlim=(0, 108), ylim=(len(names) - 0.5, -0.5))
    style.label(ax, f"how much narrower {output} would be (%)", "input fixed")
