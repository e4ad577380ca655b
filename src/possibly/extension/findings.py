"""What a propagation can tell beyond its contour: where the bounds come from."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from possibly.extension.engine import Result
from possibly.extension.evaluators import ExhaustedError
from possibly.extension.problem import arguments_at
from possibly.extension.propagated import Propagated
from possibly.numerics.arrays import Array

_SPENT = "This needs more evaluations than the budget has left. Raise budget, or leave it out."


@dataclass(frozen=True)
class Extreme:
    """A `value` that the function takes, and the `inputs` at which it does."""

    value: float
    inputs: dict[str, Any]


@dataclass(frozen=True)
class Influence:
    """With the input `name` fixed, the result is `interval`: narrower by the share `narrowing`."""

    name: str
    narrowing: float
    interval: tuple[float, float]


def extremes(result: Result, alpha: float) -> tuple[Extreme, Extreme]:
    """Return the lowest and the highest value found over the inputs' cuts."""
    if result.sampler:
        raise ValueError(
            "No one point attains a bound that comes from draws. Pass the laws through "
            "transform() first, to propagate their cuts."
        )
    problem, contour, alphas = result.problem, result.contour, np.array([alpha])
    try:
        if problem.searched and isinstance(contour, Propagated):
            parameters = contour.cuts.at(alphas)[0].points
        else:
            parameters = problem.ranges(alphas, locate=True).hulls(1).points[..., 0].T
        if parameters.shape[1] < problem.space.width or np.isnan(parameters).any():
            raise ValueError("The inputs are unbounded at this level. Lower the confidence.")
        points = problem.space.place(parameters)
        values = result.model.evaluator(result.output).values(points)
        if np.isnan(values).any() and not problem.searched:
            # A quotient whose two sides vanish has only its limit there.
            limits = problem.ranges(alphas).hulls(1).inner[:, 0]
            values = np.where(np.isnan(values) & np.isfinite(limits), limits, values)
    except ExhaustedError:
        raise ValueError(_SPENT) from None
    low, high = (
        Extreme(float(value), arguments_at(problem.space, result.model.plan.names, point))
        for value, point in zip(values, points, strict=True)
    )
    return low, high


def ranking(result: Result, alpha: float) -> tuple[Influence, ...]:
    """Return what fixing each input at its peak does, the others' cuts staying as they are."""
    names = result.model.plan.names
    try:
        if sampler := result.sampler:
            contours = (sampler.contour(fixed) for fixed in [None, *range(len(names))])
            ends = np.array([contour.cut(alpha, strict=True).hull for contour in contours])
        else:
            ends = _pinched(result, alpha)
    except ExhaustedError:
        raise ValueError(_SPENT) from None
    influences = (
        Influence(name, _narrowing(ends[0], pair), (float(pair[0]), float(pair[1])))
        for name, pair in zip(names, ends[1:], strict=True)
    )
    return tuple(sorted(influences, key=lambda influence: -influence.narrowing))


def _pinched(result: Result, alpha: float) -> Array:
    """Return the interval with no input fixed, and then with each one fixed in turn."""
    problem = result.problem
    levels = problem.rule.levels(np.array([alpha]))
    whole, _ = problem.boxes(levels)
    cases = np.repeat(whole[:, :, None], 1 + len(problem.space.inputs), axis=2)
    for case, (each, _, own) in enumerate(problem.space, start=1):
        cases[own, :, case] = each.fixed(whole[own])
    owner = np.repeat(np.arange(cases.shape[2]), whole.shape[2])
    result.contour.cut(alpha)  # type: ignore[attr-defined]
    boxes = cases.reshape(len(cases), 2, owner.size)
    found = problem.solver.ranges(boxes, np.repeat(levels, owner.size))
    return found.owned_by(owner).hulls(cases.shape[2]).outer.T


def _narrowing(whole: Array, pinched: Array) -> float:
    before, after = float(whole[1] - whole[0]), float(pinched[1] - pinched[0])
    if before == np.inf:
        return float(after < np.inf)
    return max(0.0, 1 - after / before) if before > 0 else 0.0
