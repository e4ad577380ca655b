"""The uncertain inputs of a propagation file."""

import inspect
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from possibly.api import shapes
from possibly.api.possibility import Possibility
from possibly.cli.arithmetic import bind, constant, number
from possibly.cli.families import scipy_family
from possibly.cli.names import quoted, resolve_keys
from possibly.cli.syntax import Call, parse
from possibly.numerics.arrays import real
from possibly.present import saving
from possibly.transforms.laws import as_law

_SHAPES: dict[str, Callable[..., Possibility]] = {
    name: getattr(shapes, name)
    for name in ("triangular", "trapezoidal", "vacuous", "gaussian", "markov", "chebyshev", "gauss")
}
_FORMS = (
    'write a number, a shape such as "triangular(8, 10, 13)", or a table with one of '
    "distribution, file and intervals."
)


def read_input(entry: object, folder: Path) -> Any:
    """Return a number, a contour or a SciPy distribution. Saved files lie relative to `folder`."""
    if not isinstance(entry, dict):
        return _stated(entry)
    table = resolve_keys(entry, list({key.lower() for key in entry}), "a distinct key")
    if "distribution" in table:
        return _law(table.pop("distribution"), table)
    if isinstance(table.get("file"), str) and set(table) <= {"file", "copy"}:
        if not isinstance(table.get("copy", False), bool):
            raise ValueError("copy must be true or false, with no quotes.")
        saved = Possibility(saving.read(folder / table["file"]))
        return saved.copy() if table.get("copy") else saved
    if set(table) == {"intervals"}:
        return _nested(table["intervals"])
    raise ValueError(_FORMS)


def describe(entry: object) -> str:
    """Return an input much as it was written."""
    if isinstance(entry, dict):
        return ", ".join(f"{key} = {describe(value)}" for key, value in entry.items())
    return entry if isinstance(entry, str) else json.dumps(entry)


def _number(entry: object, name: str) -> float:
    if isinstance(entry, str):
        entry = number(entry, name)
    if type(entry) not in (int, float):
        raise ValueError(f"{name} must be a number, got {entry!r:.60}.")
    return real(entry, name)


def _stated(entry: object) -> Possibility | float:
    tree = parse(entry) if isinstance(entry, str) else None
    if not isinstance(tree, Call) or tree.function.lower() not in _SHAPES:
        try:
            return _number(entry, "the value")
        except ValueError:
            shown = ", ".join(_SHAPES)
            raise ValueError(f"cannot read {entry!r:.60}: {_FORMS} The shapes: {shown}.") from None
    name = tree.function.lower()
    parameters = inspect.signature(_SHAPES[name]).parameters.values()
    needed = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
    if len(tree.arguments) != len(needed) or "=" in str(entry):
        raise ValueError(f"write {name}({', '.join(needed)}), with {len(needed)} plain number(s).")
    return _SHAPES[name](*(constant(bind(part, [], "a number")) for part in tree.arguments))


def _law(name: object, given: Mapping[str, Any]) -> Any:
    family = scipy_family(name)
    if family is None:
        raise ValueError(f'{quoted(str(name))} is not a distribution of scipy.stats, as "norm" is.')
    needed = (family.shapes or "").replace(",", " ").split()
    known = [*needed, "loc", *(["scale"] if hasattr(family, "pdf") else [])]
    given = resolve_keys(given, known, f"a parameter of {family.name}")
    values = {key: _number(value, key) for key, value in given.items()}
    if not set(needed) <= set(values):
        raise ValueError(f"{family.name} needs {' and '.join(needed)}.")
    law = family(**values)
    as_law(law)  # Refuses parameters that are out of range.
    return law


def _nested(rows: object) -> Possibility:
    if not (isinstance(rows, list) and all(isinstance(r, list) and len(r) == 3 for r in rows)):
        raise ValueError("write intervals = [[confidence, low, high], ...].")
    intervals = {_number(level, "a confidence"): (low, high) for level, low, high in rows}
    if len(intervals) < len(rows):
        raise ValueError("a confidence appears twice. Keep one interval for each.")
    return shapes.nested_intervals(intervals)
