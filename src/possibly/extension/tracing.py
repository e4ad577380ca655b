"""Turning a function into programs by calling it on symbols."""

import math
import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from possibly.extension.forks import Selecting
from possibly.extension.inputs import Input, Labels
from possibly.extension.program import Program
from possibly.extension.space import Space
from possibly.extension.symbols import Symbol, SymbolArray, Tape, UntraceableError

# A function is traced once for each combination of its labelled inputs.
_MOST_CASES = 64


def by_output(result: Any) -> Mapping[Hashable, Any]:
    """Return what a function gave as a mapping; its only output has the key None."""
    return result if isinstance(result, Mapping) else {None: result}


def symbols(tape: Tape, space: Space) -> list[Any]:
    """Return a stand-in for each input."""
    return [_stand_in(tape, each, columns) for each, columns, _ in space]


def _stand_in(tape: Tape, each: Input, columns: slice) -> Any:
    parts = [Symbol(tape, tape.input(column)) for column in range(columns.start, columns.stop)]
    if not each.vector:
        return parts[0]
    vector = np.empty(len(parts), dtype=object)
    vector[:] = parts
    return vector.view(SymbolArray)


def single(value: Any) -> Any:
    """Return the content of an array that holds one value."""
    return value.item() if isinstance(value, np.ndarray) and value.size == 1 else value


def trace(function: Callable[..., Any], space: Space) -> dict[Hashable, Program]:
    """Return the program of each output, or raise `UntraceableError` with the reason."""
    tape = Selecting()
    arguments = symbols(tape, space)
    labelled = [(at, each) for at, each in enumerate(space.inputs) if isinstance(each, Labels)]
    if math.prod(len(each.labels) for _, each in labelled) > _MOST_CASES:
        raise UntraceableError(f"its inputs have more than {_MOST_CASES} combinations of labels")
    outputs: dict[Hashable, Any] = {}
    # Each case takes over from the earlier ones wherever every index has reached its own.
    for case in product(*(range(len(each.labels)) for _, each in labelled)):
        given, reached = list(arguments), tape.symbol(1)
        for (at, each), index in zip(labelled, case, strict=True):
            given[at] = each.labels[index]
            reached = reached & (arguments[at] > index - 0.5) if index else reached
        try:
            results = tape.follow(partial(record, tape, function, given), tape.selected)
        except RecursionError:
            raise UntraceableError("it branches on an input") from None
        for key, value in results.items():
            outputs[key] = np.where(reached, value, outputs[key]) if key in outputs else value
    return {key: Program(tape, value.node) for key, value in outputs.items()}


def record(
    tape: Tape, function: Callable[..., Any], arguments: Sequence[Any]
) -> dict[Hashable, Symbol]:
    fresh = [each.copy() if isinstance(each, SymbolArray) else each for each in arguments]
    try:
        with warnings.catch_warnings(action="ignore"):
            results = by_output(function(*fresh))
        outputs = {key: tape.symbol(single(value)) for key, value in results.items()}
    except Exception as failure:  # Whatever it is, plain numbers may still work.
        raise UntraceableError(tape.refusal or "it needs plain numbers") from failure
    if tape.refusal:
        raise UntraceableError(tape.refusal)
    return outputs


@dataclass(frozen=True)
class Recorded:
    """A traced function, replayed on the inputs that it reads, whatever became of its code."""

    program: Program
    inputs: Sequence[tuple[Input, slice]]

    def __call__(self, *arguments: Any) -> Any:
        columns: dict[int, Any] = {}
        for (each, at), argument in zip(self.inputs, arguments, strict=True):
            value: Any = each.labels.index(argument) if isinstance(each, Labels) else argument
            columns |= zip(range(at.start, at.stop), value if each.vector else [value], strict=True)
        tape = next((value.tape for value in columns.values() if isinstance(value, Symbol)), None)
        if tape is None:
            point = np.zeros((1, self.inputs[-1][1].stop))
            point[0, list(columns)] = list(columns.values())
            return self.program.values(point)[0, 0]
        nodes = tape.replay(
            self.program.steps,
            lambda _, step: (
                tape.symbol(columns[int(step.number)]).node if step.op == "input" else None
            ),
        )
        return Symbol(tape, nodes[self.program.outputs[0]])
