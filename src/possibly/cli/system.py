"""A propagation file: inputs, outputs computed from them, and events."""

import re
import tomllib
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from possibly.cli.arithmetic import bind, evaluate, variables
from possibly.cli.inputs import describe, read_input
from possibly.cli.names import quoted, resolve, resolve_keys
from possibly.cli.options import DEPENDENCES
from possibly.cli.sheets import decode, read_source
from possibly.cli.syntax import Node, parse

MAX_BYTES = 10**6
KIND = "an input or an output"
# tomllib's time grows with the square of the number of parts in a key such as a.b.c.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){50}""")
_SECTIONS = ("inputs", "outputs", "events")


@dataclass(frozen=True)
class System:
    """What a file states. An output may use those before it. `lines` repeat it for the reader."""

    dependence: Any
    inputs: dict[str, Any]
    outputs: dict[str, Node]
    events: dict[str, str]
    lines: list[tuple[str, str]]
    origin: str

    @property
    def names(self) -> list[str]:
        return [*self.inputs, *self.outputs]

    def function_of(self, tree: Node) -> tuple[Callable[..., Any], list[str]]:
        """Return an expression as a function, and the uncertain inputs that it takes."""
        needed = set(variables(tree))
        for name in reversed(self.outputs):
            needed.update(variables(self.outputs[name]) if name in needed else [])
        used = {name: value for name, value in self.inputs.items() if name in needed}
        fixed = {name: np.float64(x) for name, x in used.items() if isinstance(x, float)}
        uncertain = [name for name in used if name not in fixed]
        steps = {name: step for name, step in self.outputs.items() if name in needed}

        def function(*arguments: Any) -> Any:
            values = {**fixed, **dict(zip(uncertain, arguments, strict=True))}
            with np.errstate(all="ignore"):
                for name, step in steps.items():
                    values[name] = evaluate(step, values)
                return evaluate(tree, values)

        return function, uncertain


def read_system(path: str) -> System:
    """Read and check a propagation file."""
    name, content, origin = read_source(path, MAX_BYTES)
    with located(name):
        document = _document(decode(content, "the file"))
        dependence = resolve(
            str(document.get("dependence", "unknown")), DEPENDENCES, "a dependence"
        )
    inputs: dict[str, Any] = {}
    outputs: dict[str, Node] = {}
    known = ChainMap(outputs, inputs)
    for key, entry in document["inputs"].items():
        with located(f"{name}, input {key}"):
            inputs[key] = read_input(entry, Path(path).parent)
    for key, text in document["outputs"].items():
        with located(f"{name}, output {key}"):
            if key in inputs:
                raise ValueError("an input has this name. Rename one.")
            outputs[key] = bind(parse(text), known, "an input or an earlier output")
    lines = [
        (key, describe(entry)) for part in _SECTIONS[:2] for key, entry in document[part].items()
    ]
    return System(dependence, inputs, outputs, document["events"], lines, origin)


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say where in the file an error lies."""
    try:
        yield
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"{place}: {error}") from None


def _document(text: str) -> dict[str, Any]:
    if _DEEP_KEY.search(text):
        raise ValueError("a key is nested too deeply.")
    try:
        parsed = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"this is not valid TOML. {error}.") from None
    except RecursionError:
        raise ValueError("its lists or tables are nested too deeply.") from None
    document: dict[str, Any] = {section: {} for section in _SECTIONS}
    document |= resolve_keys(parsed, ["dependence", *_SECTIONS], "a part of a propagation file")
    for section in _SECTIONS:
        if not isinstance(document[section], dict):
            raise ValueError(f"{section} must be a table, under the line [{section}].")
        for key, value in document[section].items():
            if key.lower() == "dependence":
                raise ValueError("dependence belongs at the top, above [inputs].")
            if section != "inputs" and not isinstance(value, str):
                raise ValueError(f"{quoted(key)} in [{section}] must be an expression in quotes.")
    if not document["inputs"]:
        raise ValueError('it needs [inputs], such as load = "triangular(8, 10, 13)".')
    return document
