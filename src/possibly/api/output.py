"""Pictures, reports and saved files."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from possibly.api.bounds import Family, PBox
from possibly.api.imprecise import line_credal_of
from possibly.api.inference import Inference
from possibly.api.inference_tables import Audit
from possibly.api.possibility import Possibility, contour_of
from possibly.extension.findings import Influence
from possibly.measure.contour import Contour, FiniteContour, LineContour, VectorContour
from possibly.measure.levels import check_level
from possibly.numerics.files import write_atomically
from possibly.present import charts, page, pictures, saving
from possibly.present.findings import Findings
from possibly.present.sections import audit_section

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FilePath = str | os.PathLike[str]


def plot(
    *results: Any,
    ax: "Axes | None" = None,
    confidence: float | None = 0.95,
    labels: Sequence[str] | None = None,
) -> "Axes":
    """Draw results with Matplotlib, and return the axes; of a grid, the first.

    Args:
        results: Contours on one space (finite, real or two-dimensional), which share the axes.
            Or p-boxes, an audit, or a ranking of inputs. An inference, a longer vector or a dict
            gets a grid with a panel for each quantity.
        ax: Axes to draw on, instead of a new figure. On given axes a dict's contours are overlaid,
            and an inference with two parameters shows its joint contour.
        confidence: The region to mark, or None for none.
        labels: A name for each result, instead of its own.

    >>> import possibly as ps
    >>> ax = plot(ps.triangular(8, 10, 13, name="load"), confidence=0.9)
    >>> ax.get_xlabel()
    'load'
    >>> ax.figure.savefig("load.png")
    """
    if confidence is not None:
        check_level(confidence, "confidence")
    if len(results) == 1 and isinstance(results[0], list | tuple):
        results = tuple(results[0])
    if not results or len(labels or results) != len(results):
        raise ValueError("plot needs at least one result and, if labels are given, one for each.")
    first, alone = results[0], len(results) == 1
    if alone and ax is None and _needs_grid(first):
        quantities = list(_quantities(first).items())
        return pictures.draw_each(_new_figure(), quantities, confidence)[0]
    if alone and isinstance(first, Mapping):
        labels, results = list(map(str, first)), tuple(first.values())

    def axes() -> "Axes":
        return ax or pictures.panels(_new_figure(), 1)[0]

    if alone and isinstance(first, Audit):
        charts.draw_calibration(target := axes(), first)
    elif all(isinstance(result, Influence) for result in results):
        charts.draw_ranking(target := axes(), results)
    elif any(isinstance(result, PBox | Family) for result in results):
        bands = [line_credal_of(result) for result in results]
        names = labels or [band.accuracy.route for band in bands]
        charts.draw_bands(target := axes(), list(zip(names, bands, strict=True)))
    else:
        contours = [contour_of(result, "Each thing to plot") for result in results]
        named = list(zip(labels or _names(contours), contours, strict=True))
        pictures.draw(target := axes(), named, confidence)
    return target


def _new_figure() -> "Figure":
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained")


def _needs_grid(result: object) -> bool:
    if isinstance(result, Inference):
        return len(result.parameters) > 1
    if isinstance(result, Possibility):
        return not pictures.drawable(contour_of(result, "result"))
    return isinstance(result, Mapping)


def _names(contours: Sequence[Contour]) -> list[str]:
    """Return the contours' own names, numbered where they would not tell them apart."""
    names = [contour.name or ("contour" if len(contours) > 1 else "value") for contour in contours]
    return [f"{name} {i}" if names.count(name) > 1 else name for i, name in enumerate(names, 1)]


def _quantities(result: Any) -> dict[str, LineContour | FiniteContour]:
    """Return the contours of the single quantities that a result holds."""
    if isinstance(result, list | tuple):
        contours = [contour_of(each, "Each result") for each in result]
        result = dict(zip(_names(contours), result, strict=True))
    if isinstance(result, Inference):
        pictures.check_panels(len(result.quantities))
        result = {name: result.profile(name) for name in result.quantities}
    if isinstance(result, Mapping):
        parts = {str(key): _quantities(value) for key, value in result.items()}
        return {
            key if len(part) == 1 else f"{key}: {name}": contour
            for key, part in parts.items()
            for name, contour in part.items()
        }
    contour = contour_of(result, "The result")
    if isinstance(contour, VectorContour):
        pictures.check_panels(contour.dimension)
        return _quantities({name: result.marginal(name) for name in contour.names})
    assert isinstance(contour, LineContour | FiniteContour)
    return {contour.name or "value": contour}


def report(
    result: Any,
    path: FilePath,
    *,
    confidence: float = 0.95,
    title: str = "Possibility report",
    inputs: Mapping[str, str] | None = None,
) -> None:
    """Write one HTML page, which works offline, with a slider that moves the regions.

    Args:
        result: A contour, a list or dict of them, an inference or an audit.
        path: The file, which is replaced whole or not at all.
        confidence: That of the table, and where the slider starts.
        title: The heading of the page.
        inputs: Headings and texts that say where the result came from.

    >>> import possibly as ps
    >>> report(ps.triangular(8, 10, 13, name="load"), "load.html", inputs={"source": "survey"})
    """
    level, rows = check_level(confidence, "confidence"), list((inputs or {}).items())
    if isinstance(result, Audit):
        rows += result.details()
        findings = Findings(
            title, level, inputs=rows, sections=[audit_section(result, result.table())]
        )
    else:
        estimates = result.estimates if isinstance(result, Inference) else {}
        findings = Findings(title, level, _quantities(result), rows, estimates)
    write_atomically(path, page.page(findings))


def save(contour: Possibility, path: FilePath) -> None:
    """Keep a finite or real-valued contour as JSON, with its name and accuracy.

    Finite contours, trapezoids and steps are kept exactly. Any other is kept as a bound that is
    nowhere lower, so it stays valid. That is usually higher by at most 0.0001, and the saved
    `accuracy` counts what it adds. The file is replaced whole or not at all.

    >>> import possibly as ps
    >>> save(ps.triangular(8, 10, 13, name="load"), "load.json")
    >>> load("load.json").interval(0.5)
    (9.0, 11.5)
    """
    write_atomically(path, saving.to_json(contour_of(contour, "The first argument")))


def load(path: FilePath) -> Possibility:
    """Return a contour that `save` kept. No code is run, whatever the file holds.

    It remembers where its uncertainty came from, so two quantities saved from one fit are never
    taken to be independent. For another part with the same contour, use its `copy`.
    """
    return Possibility(saving.read(path))
