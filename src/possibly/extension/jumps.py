"""Following a jump in the function inwards, to the last cut that reaches across it.

That cut does so with only a sliver, which no scatter of points will hit and no slope leads to. So
a point beyond the jump in a wider cut is moved towards the narrower one without crossing back.
"""

import numpy as np

from possibly.extension.hunt import MOST_EVOLVED, signs
from possibly.extension.lending import Loans
from possibly.numerics.arrays import Array, Indices, Mask
from possibly.numerics.evolution import evolve

# A share of the range that is too small to be a jump, and a distance that counts as none.
_LEAST, _TOUCHING = 0.01, 2e-6


def _drops(loans: Loans) -> Array:
    """Return by how much each task's best falls short of its source's, if that is a wider box."""
    drops = loans.lender.best[loans.source] - loans.hunt.best[loans.task]
    return np.where(loans.from_below & np.isfinite(drops), drops, 0.0)


def brinks(loans: Loans) -> Mask:
    """Return the tasks of a survey whose best is a terrace, or drops at the next level alone."""
    hunt, drops = loans.hunt, _drops(loans)
    inward, outward, beside = np.zeros((3, hunt.tasks.size))
    np.maximum.at(inward, loans.source, drops)
    np.maximum.at(outward, loans.task, drops)
    np.maximum.at(beside, loans.source, inward[loans.task] * loans.from_below)
    return np.asarray(hunt.terraced | (inward > 3 * np.maximum(outward, beside)))


def follow(loans: Loans, sources: Mask) -> Indices:
    """Bring the best values of some sources into the next narrower boxes. Return those tried."""
    hunt, lender, drops = loans.hunt, loans.lender, _drops(loans)
    chosen = sources[loans.source] & (drops > _LEAST * lender.span(loans.source))
    task = loans.task[chosen]
    source: Indices = loans.source[chosen]
    if not (task.size and hunt.space.flat and 1 < lender.width <= MOST_EVOLVED):
        return source[:0]
    box, starts = source // 2, lender.points[source]
    low, high = (
        lender.cubes.units(box, ends.T) for ends in hunt.extent[..., task // 2].swapaxes(0, 1)
    )
    beyond = lender.best[source] - drops[chosen] / 2

    def signed(rows: Indices, units: Array) -> Array:
        points = hunt.space.place(lender.cubes.parameters(box[rows], units))
        return np.asarray(signs(task[rows]) * hunt.evaluator.values(points))

    def nearness(rows: Indices, units: Array) -> Array:
        outside: Array = np.linalg.norm(units - np.clip(units, low[rows], high[rows]), axis=1)
        astray: Array = lender.width + np.linalg.norm(units - starts[rows], axis=1)
        return -np.where(signed(rows, units) >= beyond[rows], outside, astray)

    reach = np.where(lender.free[box], 0.03, 0.0)
    limits = np.full(task.size, _TOUCHING / 10), np.zeros(task.size)
    ends, near = evolve(nearness, starts, reach, *limits, 100 * lender.width)
    hunt.offer(task, hunt.cubes.units(task // 2, lender.cubes.parameters(box, ends)))
    # A point that all but touches a box may have stopped just short of it.
    if (rows := np.flatnonzero(near > -_TOUCHING)).size:
        np.fmax.at(hunt.grazed, task[rows], signed(rows, ends[rows]))
    return source
