"""Many local searches for a maximum in the unit cube, advancing in step.

Each is a quasi-Newton method with limited memory, projected onto the cube. Running them together
lets every round ask for its values in one batch.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from possibly.numerics.arrays import FAR, Array, Indices

_MEMORY = 8
_FIRST_STEP = 0.2


class Summits(NamedTuple):
    """Where searches ended, their values, and the slope along which each could still move.

    `steepest` is the greatest slope that each met, even out of the cube.
    """

    points: Array
    values: Array
    slopes: Array
    steepest: Array


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", a, b))


def _free(points: Array, gradient: Array) -> Array:
    held = ((points <= 0) & (gradient <= 0)) | ((points >= 1) & (gradient >= 0))
    return (~held).astype(float)


def _direction(gradient: Array, moves: Array, changes: Array, reach: Array) -> Array:
    """Return the quasi-Newton step from past moves and falls in gradient, the latest first."""
    step, weights = gradient.copy(), []
    scale = reach / np.maximum(np.abs(gradient).max(axis=1), 1e-300)
    curvatures = np.einsum("kij,kij->ki", moves, changes)
    inverses = np.where(curvatures > 0, 1 / curvatures, 0.0)
    pairs = list(zip(moves, changes, inverses, strict=True))
    for move, change, inverse in pairs:
        weights.append(inverse * _dot(move, step))
        step -= weights[-1][:, None] * change
    if pairs:
        scale = np.where(curvatures[0] > 0, curvatures[0] / _dot(changes[0], changes[0]), scale)
    step *= scale[:, None]
    for (move, change, inverse), weight in zip(pairs[::-1], weights[::-1], strict=True):
        step += (weight - inverse * _dot(change, step))[:, None] * move
    step /= np.maximum(1, np.abs(step).max(axis=1, keepdims=True) / 1e3)
    return np.where(np.isfinite(step), step, 0.0)


def climb(
    value: Callable[[Indices, Array], Array],
    slope: Callable[[Indices, Array, Array], Array],
    starts: Array,
    values: Array,
    enough: Array,
    shortest: float,
    rounds: int,
) -> Summits:
    """Climb from each start until a step promises no more than `enough`, or is under `shortest`.

    `value(searches, points)` and `slope(searches, points, values)` serve the searches that are
    still going. A value of infinity ends a search.
    """
    points, values, size = starts.copy(), values.copy(), len(starts)
    gradient, direction = np.zeros((2, *points.shape))
    moves, changes = np.zeros((2, _MEMORY, *points.shape))
    reach, length, steepest = np.full(size, _FIRST_STEP), np.ones(size), np.zeros(size)
    going = moved = np.flatnonzero(np.isfinite(values))
    for turn in range(rounds):
        if moved.size:
            fresh = np.fmin(np.fmax(slope(moved, points[moved], values[moved]), -FAR), FAR)
            changes[0, moved] = (gradient[moved] - fresh) * (turn > 0)
            gradient[moved], free = fresh, _free(points[moved], fresh)
            steps, falls = (each[: min(turn, _MEMORY), moved] * free for each in (moves, changes))
            direction[moved] = _direction(fresh * free, steps, falls, reach[moved]) * free
            length[moved] = 1.0
            steepest[moved] = np.maximum(steepest[moved], np.abs(fresh).sum(axis=1))
        whole = length[going, None] * direction[going]
        trial = np.clip(points[going] + whole, 0, 1)
        worthwhile = _dot(gradient[going], whole) > enough[going]
        worthwhile &= np.abs(trial - points[going]).max(axis=1) > shortest
        going, trial = going[worthwhile], trial[worthwhile]
        if not going.size:
            break
        move = trial - points[going]
        found, promise = value(going, trial), np.maximum(_dot(gradient[going], move), 0)
        gain = found - values[going]
        better = gain > 1e-4 * promise
        # After a failure, go to the top of the parabola through what is known, within reason.
        least = 1e-3 if turn == 0 else 0.1
        length[going] *= np.fmin(np.fmax(promise / (promise - gain) / 2, least), 0.5)
        moved = going[better]
        points[moved], values[moved] = trial[better], found[better]
        reach[moved] = np.minimum(4 * np.abs(move[better]).max(axis=1), 1e3)
        moves[1:, moved], changes[1:, moved] = moves[:-1, moved], changes[:-1, moved]
        moves[0, moved] = move[better]
        going, moved = (each[np.isfinite(values[each])] for each in (going, moved))
    slopes = np.abs(gradient * _free(points, gradient)).sum(axis=1)
    return Summits(points, values, slopes, steepest)
