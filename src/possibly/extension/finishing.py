"""The end of a search: polishing its best points, and telling an extreme from a pole."""

from contextlib import suppress

import numpy as np

from possibly.extension.evaluators import STEP, ExhaustedError
from possibly.extension.hunt import Hunt, signs
from possibly.extension.ranges import Ranges
from possibly.numerics.arrays import EPSILON, Array, Indices, Mask
from possibly.numerics.intervals import OUT

_RESTARTS, _MOST_LEAPT = 4, 8


def polish(hunt: Hunt, tolerance: float) -> None:
    """Finish the search around each best point that is new."""
    task = np.flatnonzero(~hunt.polished & np.isfinite(hunt.best))
    if not task.size:
        return
    _climb_until_level(hunt, task, tolerance)
    if not hunt.noisy:
        hunt.best[_poles(hunt)] = np.inf
    if not hunt.space.flat:
        _center(hunt, task[hunt.terraced[task] & np.isfinite(hunt.best[task])])
    hunt.polished[task] = True


def _climb_until_level(hunt: Hunt, task: Indices, tolerance: float) -> None:
    starts, values = hunt.points[task], hunt.best[task]
    for attempt in range(_RESTARTS):
        summits = hunt.climb(task, starts, values, tolerance)
        hunt.slopes[task], hunt.terraced[task] = summits.slopes, summits.steepest == 0
        # A climb that ends on a slope was misled, by its memory or by a bend in a cut.
        gained = (summits.values > values + 1e-7 * hunt.span(task)) | (attempt == 0)
        task = task[hunt.steep(task, summits.slopes) & gained]
        if not task.size:
            return
        settled = hunt.space.settled(hunt.cubes.parameters(task // 2, hunt.points[task]))
        starts = hunt.cubes.units(task // 2, settled)
        values = hunt.offer(task, starts)


def crawl(hunt: Hunt) -> bool:
    """Go on without gradients from each new best point on a ridge, by a jump or on a terrace.

    Return whether there were any.
    """
    ridged = hunt.steep(hunt.tasks, hunt.slopes) & np.repeat(hunt.free.sum(axis=1) > 1, 2)
    level = hunt.terraced & hunt.space.flat & np.repeat(hunt.free.any(axis=1), 2)
    fresh = (hunt.behind(hunt.tasks, hunt.crawled) > 1e-5) & (hunt.best < np.inf)
    # An output that is rounded has no slope either, and yet rises over a longer stride.
    task = np.flatnonzero(level & fresh)
    hunt.evolve(task, hunt.points[task], 0.05, 1e-6, np.full(task.size, np.inf))
    # Climbs end within a few grains of a summit, where only chance finds the highest.
    grainy = _inside(hunt) & (hunt.grain > 0) & ~(level | ridged)
    task = np.flatnonzero(grainy & fresh)
    hunt.evolve(task, hunt.points[task], hunt.stride(task)[:, None], 0, np.full(task.size, np.inf))
    _ride(hunt, np.flatnonzero(ridged & fresh))
    done = (ridged | level | grainy) & fresh
    hunt.crawled[done], hunt.polished[ridged & fresh] = hunt.best[done], True
    return bool(done.any())


def _inside(hunt: Hunt) -> Mask:
    """Return the tasks whose best point is no corner."""
    between = (hunt.points > 0) & (hunt.points < 1) & hunt.free[hunt.tasks // 2]
    return np.asarray(between.any(axis=1))


def _ride(hunt: Hunt, task: Indices) -> None:
    """Follow ridges, starting afresh for as long as that gains, and doubt what still gains."""
    _leap(hunt, task)
    task = task[hunt.best[task] < np.inf]
    for reach in (0.003, 0.0003, 0.03) * 2:
        before = hunt.best[task]
        hunt.evolve(task, hunt.points[task], reach, 1e-6, np.full(task.size, np.inf))
        gain = hunt.best[task] - before
        # The last gradient says nothing of a spike that has been run up since.
        hunt.slopes[task] = np.maximum(hunt.slopes[task], gain / STEP)
        gaining = (gain > 3e-5 * hunt.span(task)) & (gain < np.inf)
        task, gain = task[gaining], gain[gaining]
    hunt.doubt[task] = np.maximum(hunt.doubt[task], 3 * gain)


def _leap(hunt: Hunt, task: Indices) -> None:
    """Move one coordinate at a time to a face and climb back to the ridge: most rise to a face."""
    for _ in range(hunt.width * (hunt.width <= _MOST_LEAPT and hunt.space.flat)):
        before, points = hunt.best[task], hunt.points[task]
        inside = (points > 0) & (points < 1) & hunt.free[task // 2]
        rows, columns = np.repeat(np.nonzero(inside & (inside.sum(axis=1) > 1)[:, None]), 2, axis=1)
        if not rows.size:
            return
        starts = points[rows]
        starts[np.arange(rows.size), columns] = np.arange(rows.size) % 2
        hunt.climb(task[rows], starts, hunt.offer(task[rows], starts), 1e-8)
        task = task[(hunt.behind(task, before) > 1e-6) & (hunt.best[task] < np.inf)]


def _center(hunt: Hunt, task: Indices) -> None:
    """Move to the middle of a terrace, which is the part that narrower cuts still reach."""
    width = hunt.space.width
    noise = np.random.default_rng(0).normal(size=(min(8 * width, 100), width))
    noise[:, hunt.space.outward] = 0
    noise = np.vstack([noise, -noise])
    for reach in (0.3, 0.15, 0.15, 0.05, 0.05) * bool(task.size):
        units = np.clip(hunt.points[task, None] + reach * noise, 0, 1)
        level = hunt.offer_each(task, units)[..., None] >= hunt.best[task, None, None]
        middle = ((units * level).sum(axis=1) + hunt.points[task]) / (level.sum(axis=1) + 1)
        kept = hunt.offer(task, middle) >= hunt.best[task]
        hunt.points[task[kept]] = middle[kept]


def ranges(hunt: Hunt, tolerance: float) -> Ranges:
    """Return what was found, widened by what is left in doubt."""
    box, span = hunt.tasks // 2, hunt.span(hunt.tasks)
    inside = _inside(hunt)
    inner = np.where(np.isneginf(hunt.best), np.inf, hunt.best)
    with suppress(ExhaustedError):
        inner[_poles(hunt)] = np.inf
    margin = np.minimum(4 * STEP * hunt.slopes, 1e-5 * span) + inside * 10 * tolerance * span
    outer = np.maximum(inner + margin + hunt.doubt, hunt.grazed) + 4 * EPSILON * np.abs(inner)
    parameters = hunt.cubes.parameters(box, hunt.points)
    outer[_escaping(hunt, parameters)] = np.inf
    limits = hunt.evaluator.limits(hunt.extent) * OUT
    limits[:, hunt.failed] = np.inf
    outer, inner = (np.minimum(ends.reshape(-1, 2).T, limits) * OUT for ends in (outer, inner))
    points = parameters.reshape(hunt.size, 2, -1).T
    return Ranges(np.arange(hunt.size), outer, inner, points, hunt.failed)


def _poles(hunt: Hunt) -> list[int]:
    """Return the tasks that end on a spike, where each tenfold approach gains as much again."""
    space, sign, typical = hunt.space, signs(hunt.tasks), np.repeat(hunt.typical, 2)
    rise = np.abs(hunt.best - sign * typical)
    towering = (rise > 1e4 * np.abs(typical)) & (typical != 0)
    suspect = towering | (4 * STEP * hunt.slopes > 0.02 * rise)
    poles = []
    for task in np.flatnonzero(np.isfinite(hunt.best) & suspect).tolist():
        axes = np.eye(space.width)[hunt.free[task // 2]]
        steps = np.multiply.outer(STEP * np.array([10, 13, 100, 1000]), [axes, -axes])
        units = np.clip(hunt.points[task] + steps, 0, 1).reshape(-1, space.width)
        points = space.place(hunt.cubes.parameters(np.full(len(units), task // 2), units))
        reach = np.diff(hunt.extent[..., task // 2], axis=1)[:, 0]
        if not space.flat and (np.abs(points - space.peak) <= STEP * reach).all():
            continue  # The cut is a point, and the spike is rounding.
        near, beside, further, far = sign[task] * hunt.evaluator.values(points).reshape(4, 2, -1)
        grows = (near - further > (further - far) / 2) & (further > far)
        # A pole rises all the way, and a pair of jumps only in two places.
        grows &= np.minimum(near - beside, beside - further) > 0.01 * (near - further)
        grows &= hunt.best[task] - near > (near - further) / 4
        grows &= hunt.best[task] - further > 0.1 * rise[task] + 100 * hunt.grain
        poles += [task] * bool(grows.any())
    return poles


def _escaping(hunt: Hunt, parameters: Array) -> Indices:
    """Return the tasks whose best point is far out on an endless side, and still gaining."""
    nearer = hunt.cubes.drawn_in(hunt.tasks // 2, parameters)
    task = np.flatnonzero((nearer != parameters).any(axis=1) & np.isfinite(hunt.best))
    if not task.size:
        return task
    signed = signs(task) * hunt.evaluator.values(hunt.space.place(nearer[task]))
    return task[~(hunt.behind(task, signed) <= 1e-9)]
