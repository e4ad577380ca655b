"""The exact route for inputs that are all discrete: the function at every combination of values."""

import math
from collections.abc import Hashable
from dataclasses import replace
from functools import reduce

import numpy as np

from possibly.extension.inputs import Idle, Input, Labels, Line
from possibly.extension.model import Model
from possibly.extension.problem import core_error, uses
from possibly.extension.space import Space
from possibly.extension.tracing import by_output, single
from possibly.measure.accuracy import Accuracy, Method
from possibly.measure.contour import Contour, FiniteContour
from possibly.measure.piecewise import Steps
from possibly.numerics.arrays import Array

_MOST_CALLS, _MOST_TRACED = 100_000, 2_000_000
# The levels down to which an unbounded input is listed: the first whose combinations fit.
_FLOORS = (0.0, 1e-300, 1e-100, 1e-30, 1e-15)


def members(each: Input, floor: float, most: int) -> tuple[Array, Array] | None:
    """Return a discrete input's values at or above a level and their heights, if they are few."""
    if isinstance(each, Idle):
        return each.peak, np.ones(1)
    if isinstance(each, Labels):
        return np.arange(each.heights.size, dtype=float), each.heights
    if not isinstance(each, Line) or each.connected:
        return None
    cut = each.contour.cut(floor)
    if len(cut.pieces) > most or cut.length > most * each.integer:
        return None
    values = np.concatenate([low + np.arange(high - low + 1) for low, high in cut.intervals])
    return values, each.contour.values(values)


def combinations(space: Space, most: int) -> tuple[Array, Array, float] | None:
    """Return all points down to a level, the least input height at each, and that level."""
    if any(each.vector or (each.connected and not isinstance(each, Idle)) for each in space.inputs):
        return None
    for floor in _FLOORS:
        listed: list[tuple[Array, Array]] = []
        for each in space.inputs:
            room = most // math.prod(values.size for values, _ in listed)
            if (found := members(each, floor, room)) is None or found[0].size > room:
                break
            listed.append(found)
        else:
            points = np.empty((1, 0))
            for values, _ in listed:
                earlier = np.repeat(points, values.size, axis=0)
                points = np.column_stack([earlier, np.tile(values, len(points))])
            least = reduce(lambda a, b: np.minimum.outer(a, b).ravel(), [h for _, h in listed])
            return points[least > 0], least[least > 0], floor
    return None


def enumerated(model: Model, key: Hashable) -> Contour | None:
    """Return an output's contour, or None if its inputs are not discrete and few enough."""
    space, program = model.plain, model.programs and model.programs[key]
    if program:
        pairs = zip(space.inputs, uses(program, space), strict=True)
        space = Space([each if used else Idle(each) for each, used in pairs])
    finite = all(isinstance(each, Labels | Idle) for each in space.inputs)
    # A program need not round as the function does, which only whole numbers cannot show.
    quick = (
        program and program.keeps_integers and space.integer.all() and model.space is model.plain
    )
    most = _MOST_TRACED if quick and not finite else _MOST_CALLS
    if not program and model.budget is not None:
        most = min(most, model.budget)
    if not space.width or (listed := combinations(space, most)) is None:
        return None
    points, levels, floor = listed
    rule = model.rule(key)
    heights, floor = rule.alphas(levels), float(rule.alphas(np.array(floor)))
    accuracy = model.accuracy(
        model.used(key), rule, Method.EXACT, "every combination of the inputs"
    )
    if finite and (labelled := _labelled(model, key, points, heights, accuracy)):
        return labelled
    if program and quick:
        values = program.values(points)[0]
    else:
        values = model.box.table(points)[:, list(model.at_peak).index(key)]
    ends = (-np.inf, np.inf)
    if (failed := ~np.isfinite(values)).any():
        worst = np.where(failed, levels, 0).argmax()
        failure = model.explain(model.plain, points[worst])
        if levels[worst] == 1:
            raise core_error(failure)
        floor = max(floor, heights[worst])
        note = f"cuts at levels up to {floor:.3g} are the whole line: {failure}"
        accuracy = replace(accuracy, notes=(*accuracy.notes, note))
    elif floor and program and model.space is model.plain:
        ends = program.enclose(space.extent(space.hulls(np.zeros(1))))[0][0, :, 0].tolist()
    integer = (
        not failed.any()
        and bool((values % 1 == 0).all())
        and bool(quick or not floor or not program)
    )
    return _steps(values[~failed], heights[~failed], floor, ends, accuracy, integer)


def _labelled(
    model: Model, key: Hashable, points: Array, heights: Array, accuracy: Accuracy
) -> FiniteContour | None:
    """Return a contour on the function's own results, unless some are missing."""
    if isinstance(single(model.at_peak[key]), float):
        results = model.box.table(points)[:, list(model.at_peak).index(key)].tolist()
    else:
        outcomes = map(by_output, model.caller.outcomes(points))
        results = [single(outcome.get(key, math.nan)) for outcome in outcomes]
    best: dict[Hashable, float] = {}
    for result, height in zip(results, heights.tolist(), strict=True):
        if not isinstance(result, Hashable):
            raise TypeError(
                f"The function must return a number or a hashable label, got {result!r:.80}."
            )
        if isinstance(result, Exception) or result != result:
            return None
        label = result.item() if isinstance(result, np.generic) else result
        best[label] = max(height, best.get(label, 0.0))
    return FiniteContour(best, accuracy)


def _steps(
    values: Array,
    heights: Array,
    floor: float,
    ends: tuple[float, float],
    accuracy: Accuracy,
    integer: bool,
) -> Steps:
    """Return the highest height at each value, over a `floor` that holds between the `ends`."""
    ends = (np.ceil(ends[0]), np.floor(ends[1])) if integer else ends
    limits = [end for end in ends if floor and np.isfinite(end)]
    edges, place = np.unique(np.append(values, limits), return_inverse=True)
    at = np.full(edges.size, floor)
    np.maximum.at(at, place[: values.size], heights)
    between = np.full(edges.size + 1, floor)
    between[[0, -1]] *= np.isinf(ends)
    if integer:
        between[1:-1] = np.where(np.diff(edges) == 1, np.minimum(at[:-1], at[1:]), floor)
    return Steps(edges, between, accuracy, at=at, integer=integer)
