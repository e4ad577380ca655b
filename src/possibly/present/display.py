"""A contour in words."""

from possibly.measure.contour import Contour, FiniteContour, LineContour


def text(contour: Contour) -> str:
    """Return the 95% region, where it can be written, above the accuracy."""
    rows = [f"Possibility of {contour.name}" if contour.name else "Possibility"]
    if isinstance(contour, FiniteContour | LineContour):
        rows.append(f"{'95% region':<11}{contour.cut(0.05, strict=True)}")
    return "\n".join([*rows, repr(contour.accuracy)])
