"""Drawing contours with their regions."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from possibly.measure.contour import Contour, FiniteContour, LineContour, VectorContour
from possibly.measure.levels import alpha_of
from possibly.numerics.arrays import Array
from possibly.present import curves, rounding, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Named = Sequence[tuple[str, Contour]]
Size = tuple[float, float]

MOST_PANELS = 36
_SIZE = (6.4, 3.8)
_MOST_BARS = 40
_THINNEST_BAND = 0.006
_PLANE_POINTS = 151
_PLANE_LEVELS = (0.2, 0.5, 0.8)


def drawable(contour: Contour) -> bool:
    return not isinstance(contour, VectorContour) or contour.dimension == 2


def check_panels(count: int) -> None:
    if not 0 < count <= MOST_PANELS:
        raise ValueError(
            f"A picture holds 1 to {MOST_PANELS} quantities, got {count}. Choose some."
        )


def panels(figure: "Figure", count: int, alone: Size = _SIZE) -> list["Axes"]:
    """Size the figure for `count` panels, or as `alone` for one, and return them."""
    check_panels(count)
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    figure.set_size_inches(alone if count == 1 else (3.9 * columns, 3.1 * rows))
    return [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def draw_each(
    figure: "Figure", named: Named, confidence: float | None, alone: Size = _SIZE
) -> list["Axes"]:
    """Draw each contour in a panel of its own."""
    axes = panels(figure, len(named), alone)
    for ax, one in zip(axes, named, strict=True):
        draw(ax, [one], confidence)
    return axes


def draw(ax: "Axes", named: Named, confidence: float | None) -> None:
    """Draw contours on one space together, and mark their regions unless `confidence` is None."""
    finite = [contour for _, contour in named if isinstance(contour, FiniteContour)]
    lines = [contour for _, contour in named if isinstance(contour, LineContour)]
    planes = [contour for _, contour in named if isinstance(contour, VectorContour)]
    alpha = None if confidence is None else alpha_of(confidence)
    if len(named) not in (len(finite), len(lines), len(planes)):
        raise TypeError("These contours are on different spaces. Plot each kind on its own axes.")
    if finite:
        handles, marks = _bars(ax, finite, alpha)
    elif lines:
        handles, marks = _lines(ax, lines, alpha)
    else:
        handles, marks = _planes(ax, planes, alpha)
    names = [name for name, _ in named]
    if planes:
        style.label(ax, *planes[0].names)
    else:
        shared = {contour.name for _, contour in named}
        quantity = names[0] if len(named) == 1 else (len(shared) == 1 and shared.pop()) or "value"
        style.label(ax, *[quantity, "possibility"][:: -1 if finite else 1])
    entries = list(zip(handles, names, strict=True)) if len(named) > 1 else []
    level = rounding.percent(confidence or 0)
    entries += [(mark, text.format(level)) for text, mark in marks.items()]
    if entries:
        style.legend(ax, entries)


_Drawn = tuple[list[Any], dict[str, Any]]


def _lines(ax: "Axes", contours: list[LineContour], alpha: float | None) -> _Drawn:
    from matplotlib.lines import Line2D

    windows = np.array([curves.window(contour, alpha or 0.01) for contour in contours])
    low, high = windows[:, 0].min(), windows[:, 1].max()
    handles = []
    marks: dict[str, Any] = {}
    for index, contour in enumerate(contours):
        x, y, kind = curves.curve(contour, low, high)
        look, step = style.line(index), "post" if kind == "steps" else None
        fill = {"color": look["color"], "linewidth": 0, "step": step}
        if kind == "stems":
            ax.vlines(x, 0, y, color=look["color"], alpha=0.4)
            handles += ax.plot(x, y, "osD^"[index % 4], color=look["color"], markersize=4)
            ax.locator_params(axis="x", integer=True)
        else:
            handles += ax.plot(x, y, drawstyle="steps-post" if step else "default", **look)
        errors = 2 * contour.standard_errors(y)
        if errors.max(initial=0.0) > _THINNEST_BAND:
            band = np.clip([y - errors, y + errors], 0, 1)
            marks["± 2 standard errors"] = ax.fill_between(x, *band, alpha=0.25, **fill)
        if alpha is not None:
            ends = np.reshape(contour.cut(alpha, strict=True).intervals, (-1, 2))
            _mark_region(ax, ends, (low, high), index)
            for piece in np.clip(ends, low, high)[: _MOST_BARS * (len(contours) == 1)]:
                ax.fill_between(piece, 0, 1, color=look["color"], alpha=0.07, linewidth=0)
    if alpha is not None:
        ax.axhline(alpha, color=style.GREY, linewidth=0.8, linestyle=":")
        colour = style.colour(0) if len(contours) == 1 else style.GREY
        marks = {"{} region": Line2D([], [], color=colour, linewidth=4), **marks}
    ax.set(xlim=(low, high), ylim=(-0.015 - 0.035 * len(contours) * (alpha is not None), 1.04))
    ax.locator_params(axis="x", nbins=6)
    ax.ticklabel_format(axis="x", scilimits=(-3, 5))
    return handles, marks


def _mark_region(ax: "Axes", ends: Array, window: tuple[float, float], index: int) -> None:
    """Draw a region as bars below the curves, with an arrow where it goes on without end."""
    y, colour = -0.025 - 0.035 * index, style.colour(index)
    shown = np.clip(ends, *window)
    ax.hlines(np.full(len(ends), y), *shown.T, color=colour, linewidth=4)
    kinds = {"|": np.isfinite(ends), "<": np.isneginf(ends), ">": np.isposinf(ends)}
    for marker, chosen in kinds.items():
        if chosen.any():
            heights = np.full(chosen.sum(), y)
            ax.scatter(shown[chosen], heights, 64, colour, marker=marker, clip_on=False, zorder=3)


def _bars(ax: "Axes", contours: list[FiniteContour], alpha: float | None) -> _Drawn:
    tops: dict[Any, float] = {}
    for contour in contours:
        tops.update({k: max(v, tops.get(k, 0.0)) for k, v in contour.heights.items()})
    highest = set(sorted(tops, key=tops.__getitem__, reverse=True)[:_MOST_BARS])
    labels = [label for label in tops if label in highest]
    rows, thickness = np.arange(len(labels)), 0.75 / len(contours)
    handles = []
    for index, contour in enumerate(contours):
        heights = [contour.heights.get(label, 0.0) for label in labels]
        centres = rows + thickness * (index - (len(contours) - 1) / 2)
        colour = style.colour(index)
        bars = ax.barh(centres, heights, thickness, color=colour, edgecolor=colour)
        handles.append(max(bars, key=lambda bar: bar.get_width()))
        for bar, height in zip(bars, heights, strict=True):
            bar.set_fill(alpha is None or height > alpha)
    size = "medium" if len(labels) <= 15 else "xx-small"
    ax.set_yticks(rows, [style.short(str(label)) for label in labels], fontsize=size)
    style.keep_plain(ax.get_yticklabels())
    ax.set(xlim=(0, 1.02), ylim=(len(labels) - 0.5, -0.5))
    if len(labels) < len(tops):
        ax.set_title(f"the {len(labels)} highest of {len(tops):,}", loc="right", fontsize="small")
    if alpha is None:
        return handles, {}
    cutoff = ax.vlines(alpha, -0.5, len(labels) - 0.5, color="black", linewidth=1, linestyle=":")
    return handles, {"{} region: bars past this line": cutoff}


def _planes(ax: "Axes", contours: list[VectorContour], alpha: float | None) -> _Drawn:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    if not all(map(drawable, contours)):
        raise TypeError("Only two coordinates fit on one pair of axes. Choose with marginal().")
    handles, boxes = [], []
    marks: dict[str, Any] = {}
    for index, contour in enumerate(contours):
        boxes.append(_plane_window(contour, alpha or 0.01))
        x, y, heights = _on_grid(contour, boxes[-1])
        look = style.line(index)
        colours = [look["color"]]
        levels = sorted({alpha or 0.05, *(_PLANE_LEVELS if len(contours) == 1 else [0.5])})
        cuts = ax.contour(x, y, heights, levels, colors=colours, linestyles=look["linestyle"])
        ax.clabel(cuts, fmt="%g", fontsize="small")
        ax.plot(*contour.peaks()[0], "+", color=look["color"])
        handles.append(Line2D([], [], **look))
        if alpha is not None:
            ax.contourf(x, y, heights, [alpha, 2], colors=colours, alpha=0.15)
            marks.setdefault("{} region", Patch(color=look["color"], alpha=0.15))
    low, high = np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    return handles, marks


def _plane_window(contour: VectorContour, alpha: float) -> Array:
    """Return the corners of a box round the region, cut short on an unbounded side."""
    peak = contour.peaks()[0]
    reach = np.abs(np.array(contour.box(min(alpha, 0.1))) - peak)
    known = np.where(np.isfinite(reach), reach, 0.0).max(axis=0)
    scale = np.where(known > 0, known, np.where(peak != 0, np.abs(peak), 1.0))
    reach = np.where(np.isfinite(reach), reach, 2 * scale) + 0.08 * scale
    # The contour's own box may be far larger than the region, so close in on what a grid finds.
    x, y, heights = _on_grid(contour, np.array([peak - reach[0], peak + reach[1]]))
    rows, columns = np.nonzero(heights > min(alpha, 0.1))
    found = np.vstack([np.column_stack([x[columns], y[rows]]), peak])
    margin = 0.06 * np.ptp(found, axis=0) + 2 * reach.sum(axis=0) / _PLANE_POINTS
    return np.array([found.min(axis=0) - margin, found.max(axis=0) + margin])


def _on_grid(contour: VectorContour, corners: Array) -> tuple[Array, Array, Array]:
    x, y = np.linspace(corners[0], corners[1], _PLANE_POINTS).T
    points = np.stack(np.meshgrid(x, y), axis=-1)
    return x, y, contour.values(points.reshape(-1, 2)).reshape(points.shape[:2])
