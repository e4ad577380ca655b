"""A contour as versioned JSON. Reading checks every field, and runs no code."""

import json
import math
import os
from dataclasses import asdict
from typing import Any

import numpy as np

from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.contour import Contour, FiniteContour, LineContour
from possibly.measure.piecewise import Steps
from possibly.measure.sets import LINE
from possibly.numerics.arrays import FAR, Array
from possibly.numerics.reading import read_limited
from possibly.present import labels
from possibly.present.envelope import envelope
from possibly.present.polyline import Polyline
from possibly.shapes.trapezoid import Trapezoid

FORMAT = "possibly-contour"
VERSION = 1
MAX_BYTES = 50 * 10**6

_NUMBER = (int, float)
_NULL = type(None)


def to_json(contour: Contour) -> bytes:
    """Return the file for a finite contour or one on the line."""
    written = _writable(contour)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "name": contour.name,
        "origins": sorted(contour.origins),
        "accuracy": asdict(written.accuracy),
        **_shape(written),
    }
    # One field a line: readable at the top, without a line for each of thousands of numbers.
    fields = (
        f'  "{key}": {json.dumps(value, allow_nan=False, default=np.generic.item)}'
        for key, value in document.items()
    )
    content = ("{\n" + ",\n".join(fields) + "\n}\n").encode()
    if len(content) > MAX_BYTES:
        raise ValueError(f"This contour needs more than {MAX_BYTES / 1e6:g} MB, the limit.")
    return content


def _writable(contour: Contour) -> FiniteContour | Trapezoid | Steps | Polyline:
    if isinstance(contour, FiniteContour):
        return contour
    if isinstance(contour, Trapezoid) and np.isfinite(contour.corners).all():
        return contour
    if isinstance(contour, LineContour):
        return envelope(contour)
    raise TypeError(
        "A vector's contour cannot be saved. Save one quantity, from profile() or marginal()."
    )


def _shape(contour: FiniteContour | Trapezoid | Steps | Polyline) -> dict[str, Any]:
    if isinstance(contour, FiniteContour):
        names = [labels.encode(label) for label in contour.heights]
        return {"kind": "finite", "labels": names, "heights": list(contour.heights.values())}
    if isinstance(contour, Trapezoid):
        return {"kind": "trapezoid", "corners": contour.corners}
    stepped = isinstance(contour, Steps)
    arrays = ("edges", "between", "at") if stepped else ("points", "heights")
    return {
        "kind": "steps" if stepped else "polyline",
        "integer": bool(contour.integer),
        **{key: getattr(contour, key).tolist() for key in arrays},
    }


def read(path: str | os.PathLike[str]) -> Contour:
    """Return the contour in a saved file."""
    return from_json(read_limited(path, MAX_BYTES), os.fspath(path))


def from_json(content: bytes, name: str) -> Contour:
    """Return the contour in a saved file's bytes; `name` is for messages."""
    try:
        document = json.loads(content)
        if _field(document, "format", str) != FORMAT:
            raise ValueError(f'"format" must be "{FORMAT}"')
        version = _field(document, "version", int)
        if version == VERSION:
            return _contour(document)
    except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
        raise ValueError(
            f"{name} is not a saved contour, or is damaged: {error!s:.200}. Save it again."
        ) from None
    raise ValueError(
        f"{name} has format version {version}, and this release reads {VERSION}. Upgrade possibly."
    )


def _contour(document: Any) -> Contour:
    readers = {"finite": _finite, "trapezoid": _trapezoid, "steps": _steps, "polyline": _polyline}
    kind = _field(document, "kind", str)
    if kind not in readers:
        raise ValueError(f'"kind" must be one of {", ".join(readers)}')
    contour = readers[kind](document, _accuracy(_field(document, "accuracy", dict)))
    contour.name = _field(document, "name", str, _NULL)
    contour.origins = frozenset(_texts(document, "origins"))
    return contour


def _field(table: Any, key: str, *kinds: type) -> Any:
    if not isinstance(table, dict) or key not in table:
        raise ValueError(f'"{key}" is missing')
    if type(table[key]) not in kinds:
        raise ValueError(f'"{key}" has the wrong type')
    return table[key]


def _texts(table: Any, key: str) -> tuple[str, ...]:
    texts = tuple(_field(table, key, list))
    if not all(isinstance(text, str) for text in texts):
        raise ValueError(f'"{key}" must list texts')
    return texts


def _numbers(table: Any, key: str, size: int | None = None) -> Array:
    values = _field(table, key, list)
    if size not in (None, len(values)):
        raise ValueError(f'"{key}" must have {size} entries')
    if not all(type(value) in _NUMBER and math.isfinite(value) for value in values):
        raise ValueError(f'"{key}" must list finite numbers')
    return np.array(values, dtype=float)


def _rising(table: Any, key: str) -> Array:
    values = _numbers(table, key)
    if (values[1:] <= values[:-1]).any():
        raise ValueError(f'"{key}" must increase')
    return values


def _heights(table: Any, key: str, size: int) -> Array:
    heights = _numbers(table, key, size)
    if ((heights < 0) | (heights > 1)).any():
        raise ValueError(f'"{key}" must lie between 0 and 1')
    return heights


def _check_peak(peak: float) -> None:
    if peak < 1 - 1e-9:
        raise ValueError("its contour does not reach 1")


def _accuracy(table: Any) -> Accuracy:
    def size(key: str) -> float:
        value = float(_field(table, key, *_NUMBER))
        if not 0 <= value < math.inf:
            raise ValueError(f'"{key}" must be finite and not negative')
        return value

    return Accuracy(
        Guarantee(_field(table, "guarantee", str)),
        Method(_field(table, "method", str)),
        _field(table, "route", str),
        _texts(table, "assumptions"),
        _texts(table, "notes"),
        *(size("error"), size("standard_error"), size("gap")),
        dependence=_field(table, "dependence", str, _NULL),
        draws=_field(table, "draws", int, _NULL),
        seed=_field(table, "seed", int, _NULL),
    )


def _finite(document: Any, accuracy: Accuracy) -> Contour:
    names = [labels.decode(label) for label in _field(document, "labels", list)]
    heights = _heights(document, "heights", len(names))
    if len(set(names)) < len(names):
        raise ValueError("a label appears twice")
    _check_peak(heights.max(initial=0.0))
    return FiniteContour(dict(zip(names, heights.tolist(), strict=True)), accuracy)


def _trapezoid(document: Any, accuracy: Accuracy) -> Contour:
    corners = _numbers(document, "corners", 4).tolist()
    if corners != sorted(corners):
        raise ValueError('"corners" must be in order')
    contour = Trapezoid(*corners)
    contour.accuracy = accuracy
    return contour


def _steps(document: Any, accuracy: Accuracy) -> Contour:
    edges = _rising(document, "edges")
    contour = Steps(
        edges,
        _heights(document, "between", edges.size + 1),
        accuracy,
        at=_heights(document, "at", edges.size),
        integer=_field(document, "integer", bool),
    )
    _check_peak(contour.supremum(contour.restrict(LINE)))
    return contour


def _polyline(document: Any, accuracy: Accuracy) -> Contour:
    points, integer = _rising(document, "points"), _field(document, "integer", bool)
    if points.size < 2 or np.abs(points).max() > FAR or (integer and (points % 1).any()):
        raise ValueError('"points" must list two or more points of the space')
    heights = _heights(document, "heights", points.size)
    _check_peak(heights.max())
    return Polyline(points, heights, accuracy, integer)
