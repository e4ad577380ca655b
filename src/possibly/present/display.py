"""A contour in words, in a notebook and as a data frame."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from possibly.measure.contour import Contour, FiniteContour, LineContour, VectorContour
from possibly.measure.levels import alpha_of
from possibly.present import pictures, rounding, style, tables

if TYPE_CHECKING:
    import pandas as pd

_FRAME_CONFIDENCES = (0.5, 0.8, 0.9, 0.95, 0.99)
_MOST_NAMES = 12
_MOST_THUMBNAILS = 6


def rows(contour: Contour) -> list[tuple[str, str]]:
    """Return the 95% region, or a vector's coordinates, above the accuracy."""
    if isinstance(contour, FiniteContour | LineContour):
        first = ("95% region", rounding.region(contour, 0.05))
    else:
        assert isinstance(contour, VectorContour)
        more = f", … ({contour.dimension:,} in all)" if contour.dimension > _MOST_NAMES else ""
        first = ("vector of", ", ".join(contour.names[:_MOST_NAMES]) + more)
    return [first, *contour.accuracy.rows()]


def _title(contour: Contour) -> str:
    return f"Possibility of {contour.name}" if contour.name else "Possibility"


def text(contour: Contour) -> str:
    """Return what `repr` shows."""
    return f"{tables.printable(_title(contour))}\n{tables.as_text(rows(contour))}"


def html(contour: Contour) -> str:
    """Return what a notebook shows: the same rows, and a small plot where there can be one."""
    named = {contour.name or "value": contour} if pictures.drawable(contour) else {}
    table = tables.as_html([("quantity", contour.name or "unnamed"), *rows(contour)])
    return table + thumbnail(named)


def thumbnail(named: Mapping[str, Contour]) -> str:
    """Return a small picture of the first few contours, as an HTML image."""
    if not named:
        return ""
    figure = style.blank_figure()
    pictures.draw_each(figure, list(named.items())[:_MOST_THUMBNAILS], 0.95, alone=(4.2, 2.8))
    width = round(80 * figure.get_figwidth())
    source = style.data_address(figure, "png")
    return f'<img alt="The contour with its 95% region" width="{width}" src="{source}">'


def frame(contour: Contour) -> "pd.DataFrame":
    """Return each label's contour value, or one row for each piece of the usual regions.

    For a vector, the rows give a box that holds each region.
    """
    import pandas as pd

    if isinstance(contour, FiniteContour):
        labels = pd.Series(list(contour.heights), dtype=object).infer_objects()
        return pd.DataFrame({"label": labels, "contour": list(contour.heights.values())})
    if isinstance(contour, LineContour):
        pieces = [
            (confidence, *piece)
            for confidence in _FRAME_CONFIDENCES
            for piece in contour.cut(alpha_of(confidence), strict=True).intervals
        ]
        return pd.DataFrame(pieces, columns=["confidence", "low", "high"])
    assert isinstance(contour, VectorContour)
    sides = [
        (name, confidence, *ends)
        for confidence in _FRAME_CONFIDENCES
        for name, ends in zip(
            contour.names, np.transpose(contour.box(alpha_of(confidence))), strict=True
        )
    ]
    return pd.DataFrame(sides, columns=["quantity", "confidence", "low", "high"])
