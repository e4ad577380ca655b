"""Following a jump in the function inwards, to the last cut that reaches across it.

That cut does so with only a sliver, which no scatter of points will hit and no slope leads to. So
a point beyond the jump in a wider cut is moved towards the narrower one without crossing back.
"""

import numpy as np

from possibly.extension.hunt import APART, MOST_EVOLVED, Hunt, signs
from possibly.extension.lending import Loans
from possibly.numerics.arrays import Array, Indices, Mask
from possibly.numerics.evolution import evolve

# A share of the range that is too small to be a jump, and a distance that counts as none.
_LEAST, _TOUCHING = 0.01, 2e-6


def drops_from_below(loans: Loans) -> Array:
    """Return by how much each task's best falls short of its source's, if that is a wider box."""
    drops = loans.lender.best[loans.source] - loans.hunt.best[loans.task]
    return np.where(loans.from_below & np.isfinite(drops), drops, 0.0)


def brinks(loans: Loans, *, tame: bool) -> Mask:
    """Return the tasks of a survey whose best is a terrace, or drops at the next level alone."""
    hunt, drops = loans.hunt, drops_from_below(loans)
    inward, outward, beside = np.zeros((3, hunt.tasks.size))
    np.maximum.at(inward, loans.source, drops)
    np.maximum.at(outward, loans.task, drops)
    np.maximum.at(beside, loans.source, inward[loans.task] * loans.from_below)
    # A rugged function may have many small jumps, which stand out less.
    sudden = inward > (3 if tame else 1.2) * np.maximum(outward, beside)
    if hunt.teeth.size:
        # Where the best moves to another piece, the old one may still reach in with a sliver.
        moved = np.abs(hunt.points[loans.source] - hunt.points[loans.task]).max(axis=1) > 4 * APART
        sudden[loans.source[moved & (drops > 0)]] = True
    return np.asarray(hunt.terraced | sudden)


def follow(loans: Loans, sources: Mask) -> Indices:
    """Bring the best values of some sources into the next narrower boxes. Return those tried."""
    hunt, lender, drops = loans.hunt, loans.lender, drops_from_below(loans)
    if not (hunt.space.flat and 1 < lender.width <= MOST_EVOLVED):
        return loans.source[:0]
    pairs = np.flatnonzero(sources[loans.source] & (drops > _LEAST * lender.span(loans.source)))
    task, source = loans.task[pairs], loans.source[pairs]
    ends = (
        each.cubes.parameters(at // 2, each.points[at])
        for each, at in [(hunt, task), (lender, source)]
    )
    # Halfway between the two best points, a function without a jump has made part of the drop.
    share = (lender.best[source] - _signed(hunt, task, np.add(*ends) / 2)) / drops[pairs]
    toothed = bool(lender.teeth.size)
    left = np.flatnonzero(~(np.abs(share - 0.5) < 0.3) | toothed)
    # A sloping piece may have lost most of its lead by the time that it reaches the box.
    for lead in (0.5, 0.02)[: 1 + toothed]:
        if left.size:
            left = left[~_approach(hunt, task[left], lender, source[left], lead)]
    return np.asarray(source)


def _signed(hunt: Hunt, task: Indices, parameters: Array) -> Array:
    """Return values at points that need not lie in the tasks' boxes."""
    return signs(task) * hunt.evaluator.values(hunt.space.place(parameters))


def _approach(hunt: Hunt, task: Indices, lender: Hunt, source: Indices, lead: float) -> Mask:
    """Move the sources' best points as near to the tasks' boxes as keeps a share of their lead.

    Return which of them arrive.
    """
    box, starts = source // 2, lender.points[source]
    low, high = (
        lender.cubes.units(box, ends) for ends in hunt.extent[..., task // 2].transpose(1, 2, 0)
    )
    beyond = lead * lender.best[source] + (1 - lead) * hunt.best[task]

    def nearness(rows: Indices, units: Array) -> Array:
        kept = _signed(hunt, task[rows], lender.cubes.parameters(box[rows], units)) >= beyond[rows]
        outside: Array = np.linalg.norm(units - np.clip(units, low[rows], high[rows]), axis=1)
        astray: Array = lender.width + np.linalg.norm(units - starts[rows], axis=1)
        return -np.where(kept, outside, astray)

    reach = np.where(lender.free[box], 0.03, 0.0)
    limits = np.full(task.size, _TOUCHING / 10), np.zeros(task.size)
    ends, near = evolve(nearness, starts, reach, *limits, 100 * lender.width)
    parameters, touching = lender.cubes.parameters(box, ends), near > -_TOUCHING
    hunt.offer(task, hunt.cubes.units(task // 2, parameters))
    # A point that all but touches a box may have stopped just short of it.
    np.fmax.at(hunt.grazed, task[touching], _signed(hunt, task, parameters)[touching])
    return touching
