"""A contour's mass function: its cuts, each weighed by the drop to the next level."""

import numpy as np

from possibly.credal.frames import Cells, Labels
from possibly.credal.masses import Masses, check_size, pack, words_for
from possibly.measure.contour import FiniteContour, LineContour
from possibly.measure.sets import LINE
from possibly.numerics.arrays import Array

_MAX_INTEGERS = 10**4


def consonant(contour: FiniteContour | LineContour, levels: int) -> Masses:
    """Return masses that are exact for few heights, and else round π up to one of `levels`."""
    if isinstance(contour, FiniteContour):
        frame = Labels(contour.heights, stated=True)
        return _on_labels(frame, np.array(list(contour.heights.values())))
    support = contour.support()
    if contour.integer and support.length <= _MAX_INTEGERS:
        points = np.concatenate([np.arange(low, high + 1) for low, high in support.intervals])
        return _on_labels(Labels(map(int, points), stated=False), contour.values(points))
    steps = contour.step_heights()
    if steps is None or steps.size > levels + 1:
        steps = np.arange(levels + 1) / levels
    steps = np.union1d(steps, [0.0])
    cuts = [contour.cut(alpha, strict=True) for alpha in steps[:-1].tolist()]
    return Masses.of(Cells(LINE, cuts), cuts, np.diff(steps))


def _on_labels(frame: Labels, heights: Array) -> Masses:
    steps = np.unique(heights[heights > 0])
    check_size(steps.size, words_for(frame.size), "focal sets")
    sets = np.array([pack(heights >= step) for step in steps[::-1]])
    return Masses(frame, sets, np.diff(steps, prepend=0.0)[::-1])
