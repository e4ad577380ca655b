"""The contour that a propagation gives."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from possibly.extension.cuts import Cut, Cuts, Image, Pair
from possibly.extension.inversion import Inversion
from possibly.extension.search import Search
from possibly.measure.accuracy import Accuracy
from possibly.measure.contour import LineContour
from possibly.measure.piecewise import Steps
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import EPSILON, Array

_FEW_LEVELS = 128


class Propagated(LineContour):
    """A contour known through its cuts, which are solved as they are needed.

    `ties` are the heights at which an input steps, where {π > α} is less than {π ≥ α}.
    """

    def __init__(self, image: Image, accuracy: Accuracy, ties: Array, integer: bool) -> None:
        self.cuts, self._stated, self._ties, self.integer = Cuts(image), accuracy, ties, integer
        self._inversion = Inversion(self.cuts, accuracy)

    @cached_property
    def accuracy(self) -> Accuracy:  # type: ignore[override]
        accuracy, image = measured(self._stated, self.cuts, refine=True), self.cuts.image
        # Values are interpolated between cuts. After a search, no bound on them is known.
        error = 0.0 if image.searched else image.solver.precision
        return replace(accuracy, error=2 * accuracy.error + error)

    def values(self, x: Array) -> Array:
        heights = self._inversion.heights(x)
        return heights * (x == np.floor(x)) if self.integer else heights

    def level_set(self, alpha: float, *, strict: bool) -> RealSet:
        if strict and (np.abs(self._ties - alpha) <= 8 * EPSILON * alpha).any():
            alpha = min(1.0, alpha * (1 + 32 * EPSILON))
        alphas = np.array([alpha])
        ends = self.cuts.image.direct(alphas)
        pieces = self.cuts.at(alphas)[0].pieces if ends is None else ends.T.tolist()
        return RealSet.closed(pieces, integer=self.integer)

    def support(self) -> RealSet:
        return self.level_set(0.0, strict=False)

    def hulls(self, alphas: Array) -> tuple[Array, Array]:
        ends = self.cuts.image.direct(alphas)
        if ends is None and self.cuts.image.searched and alphas.size > _FEW_LEVELS:
            ends = self._inversion.hulls(alphas)
        elif ends is None:
            ends = np.reshape([cut.hull for cut in self.cuts.at(alphas)], (-1, 2)).T
        return (np.ceil(ends[0]), np.floor(ends[1])) if self.integer else (ends[0], ends[1])

    def supremum(self, event: RealSet) -> float:
        return self._inversion.supremum(event)


def staircase(image: Image, accuracy: Accuracy, heights: Array, integer: bool) -> Steps:
    """Return the contour of inputs that together take only these heights, with every cut solved."""
    # Just under a height, rounding in the rule cannot lose the step.
    alphas = heights * (1 - 8 * EPSILON)
    cuts = Cuts(image, alphas)
    solved = [cut.pieces for cut in cuts.at(alphas)]
    if integer:
        solved = [tuple(RealSet.closed(pieces, integer=True).intervals) for pieces in solved]
    return stacked(heights, solved, measured(accuracy, cuts, refine=False), integer)


def stacked(
    heights: Array, cuts: Sequence[Sequence[Pair]], accuracy: Accuracy, integer: bool = False
) -> Steps:
    """Return the contour that has these cuts at these increasing heights, and no other heights."""
    pieces = np.array([piece for cut in cuts for piece in cut])
    finite = np.isfinite(pieces)
    edges = np.unique(pieces[finite]) if finite.any() else np.zeros(1)
    spans = np.where(pieces == -math.inf, 0, 2 * np.searchsorted(edges, pieces) + 1)
    cells, tops = np.zeros(2 * edges.size + 1), np.repeat(heights, [len(cut) for cut in cuts])
    for (first, last), height in zip(spans.tolist(), tops.tolist(), strict=True):
        cells[first : last + 1] = height
    return Steps(edges, cells[::2], accuracy, at=cells[1::2], integer=integer)


def measured(accuracy: Accuracy, cuts: Cuts, *, refine: bool) -> Accuracy:
    """Return the accuracy with what the fixed levels show: the gap, and any failure."""
    surveyed, image, notes = cuts.surveyed(), cuts.image, []
    failing = [alpha for alpha, cut in surveyed.items() if cut.undefined]
    if failing:
        low = max(failing)
        high = min((alpha for alpha in surveyed if alpha > low), default=low)
        while refine and not image.solver.spent and 0 < low < (1 - 2e-3) * high:
            alphas = np.geomspace(low, high, 9)
            sound = [not cut.undefined for cut in cuts.at(alphas[1:-1])]
            low, high = alphas[[*sound, True].index(True) :][:2].tolist()
        (cut,) = cuts.at(np.array([low]))
        level = high if refine else low
        which = f"up to {level:.3g} are" if low or not refine else f"below {high:.3g} may be"
        notes.append(f"cuts at levels {which} the whole line: {image.failure(cut.points[0])}")
    gap = 0.0
    if isinstance(image.solver, Search):
        notes += image.solver.notes
    else:
        # Over unbounded inputs the support is often left as the whole line, at no cost in any cut.
        gap = _gap([cut for alpha, cut in surveyed.items() if alpha > 0 or image.bounded])
        if gap > 10 * image.solver.precision:
            notes.append(
                "the work limit was reached: the bounds hold, and a larger budget narrows them"
            )
    return replace(accuracy, gap=max(gap, accuracy.gap), notes=(*accuracy.notes, *notes))


def _gap(cuts: Sequence[Cut]) -> float:
    """Return the largest doubt in an end as a share of its cut's width, rounding aside."""
    widest = max((cut.span for cut in cuts), default=0.0)
    gap = 0.0
    for cut in cuts:
        doubt = max(cut.doubt(0), cut.doubt(1))
        size = max((abs(end) for end in cut.hull if math.isfinite(end)), default=0.0)
        if doubt == math.inf:
            return 1.0
        if doubt > 1e-13 * size and widest:
            # A cut that is all but a point has no width to measure by.
            gap = max(gap, min(1.0, doubt / (cut.span if cut.span > 1e-6 * widest else widest)))
    return gap
