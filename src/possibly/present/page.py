"""The report: one HTML page that needs no other file and no network."""

from importlib import resources
from typing import Any

import numpy as np

import possibly
from possibly.measure.contour import FiniteContour, LineContour
from possibly.measure.levels import alpha_of
from possibly.present import pictures, rounding, style
from possibly.present.findings import Drawing, Findings

_CONFIDENCES = (*(k / 100 for k in (*range(50, 80, 5), *range(80, 100))), 0.995, 0.999)


def page(findings: Findings) -> bytes:
    """Return the report. Every region that the slider can show is worked out here."""
    import jinja2

    confidences = sorted({*_CONFIDENCES, findings.confidence})
    quantities = list(findings.quantities.items())[: pictures.MOST_PANELS]
    source = resources.files("possibly.present").joinpath("page.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    text = environment.from_string(source).render(
        findings=findings,
        version=possibly.__version__,
        level=rounding.percent(findings.confidence),
        stops=[rounding.percent(confidence) for confidence in confidences],
        start=confidences.index(findings.confidence),
        panels=[_panel(name, contour, confidences) for name, contour in quantities],
        picture=_picture,
    )
    return text.encode(errors="backslashreplace")


def _picture(drawing: Drawing) -> str:
    figure = style.blank_figure()
    drawing(pictures.panels(figure, 1)[0])
    return style.data_address(figure)


def _panel(name: str, contour: LineContour | FiniteContour, confidences: list[float]) -> Any:
    """Return a picture of the contour, and what to lay over it at each confidence.

    Positions are shares of the axes, whose own place in the picture is `frame`.
    """
    figure = style.blank_figure()
    (ax,) = pictures.draw_each(figure, [(name, contour)], None, alone=(5.2, 3.3))
    address = style.data_address(figure)
    stops = []
    for alpha in map(alpha_of, confidences):
        if isinstance(contour, FiniteContour):
            cutoff = float(np.interp(alpha, ax.get_xlim(), (0, 1)))
            spans, line = [[cutoff, 1.0]], [cutoff, 0, cutoff, 1]
        else:
            ends = np.reshape(contour.cut(alpha, strict=True).intervals, (-1, 2))
            ends = ends + np.array([-0.5, 0.5]) * contour.integer
            spans = np.interp(ends, ax.get_xlim(), (0, 1)).round(5).tolist()
            cutoff = float(np.interp(alpha, ax.get_ylim(), (1, 0)))
            line = [0, cutoff, 1, cutoff]
        stops.append({"text": rounding.region(contour, alpha), "spans": spans, "line": line})
    left, bottom, width, height = ax.get_position().bounds
    frame = [f"{share:.3%}" for share in (left, 1 - bottom - height, width, height)]
    return {"name": name, "address": address, "frame": frame, "stops": stops}
