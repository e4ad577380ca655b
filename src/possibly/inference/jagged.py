"""A contour that is summed over outcomes, and so rises and jumps as well as falls.

Between two nodes it is at most the probability of the outcomes that count at either, a convex
curve that lies under its chord. Each point takes the highest such bound at or beyond it, so the
result falls steadily. A cell is split only while its bound can decide an answer.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from possibly.inference.path import REACH, Branch
from possibly.inference.traced import Post, Traced
from possibly.numerics.arrays import Array

_RUNGS = (1.0, 2.0, 3.0, 5.0, 8.0)
_NARROWEST, _NARROW, _WIDEST = 0.005, 0.035, 0.26
# Jumps are located closely only between the heights where regions usually end.
_USUAL = (0.004, 0.25)
_DEEPEST = 10


@dataclass
class _Span:
    """From `near` to `far` along a branch, under the `ceiling` of the span that it was cut from."""

    tracer: Traced
    branch: Branch
    near: Post
    far: Post
    ceiling: float = 1.0
    depth: int = 0

    @cached_property
    def ends(self) -> Array:
        first, last = self.near.node, self.far.node
        if first.summed is None or last.summed is None:
            return np.full(2, min(max(first.tail, last.tail), self.ceiling))
        tails = [first.summed.tail_with(last.summed), last.summed.tail_with(first.summed)]
        return np.minimum(tails, self.ceiling)

    @cached_property
    def top(self) -> float:
        return float(self.ends.max())

    @cached_property
    def parts(self) -> "list[_Span]":
        near, far, top = self.near, self.far, self.top
        width, excess = far.root - near.root, self.ends - [near.node.tail, far.node.tail]
        if (
            width <= (_NARROWEST if _USUAL[0] < top < _USUAL[1] else _NARROW)
            or (width <= _WIDEST and excess.max() <= self.tracer.tolerance(top))
            or top <= self.tracer.tolerance(0.0)
            or self.depth > _DEEPEST
        ):
            return []
        middle = self.tracer.post(self.branch.level(near.root + width / 2))
        return [
            _Span(self.tracer, self.branch, *ends, top, self.depth + 1)
            for ends in [(near, middle), (middle, far)]
        ]

    def highest(self, least: float) -> float:
        """Return the highest bound within, or `least` if that is more."""
        if self.top <= least or not self.parts:
            return max(self.top, least)
        return self.parts[1].highest(self.parts[0].highest(least))

    def tails(self, roots: Array) -> Array:
        if self.parts:
            return _Row(self.parts).tails(roots)
        return np.asarray(
            np.interp(roots, [self.near.root, self.far.root], [self.top, self.ends[1]])
        )


@dataclass
class _Row:
    """Adjoining spans, nearest first."""

    spans: list[_Span]

    def tails(self, roots: Array) -> Array:
        places = np.searchsorted([span.near.root for span in self.spans[1:]], roots, side="right")
        tails = np.empty(roots.size)
        for place in np.unique(places):
            own = self.spans[place].tails(roots[places == place])
            beyond = float(own.min())
            for span in self.spans[place + 1 :]:
                beyond = span.highest(beyond)
            tails[places == place] = np.maximum(own, beyond)
        return tails

    def holding(self, alpha: float) -> _Span:
        """Return the last final span that reaches alpha, or else the first span."""
        open_ = list(self.spans)
        while open_:
            span = open_.pop()
            if span.top / span.tracer.share >= alpha:
                if not span.parts:
                    return span
                open_ += span.parts
        return self.spans[0]


class Jagged(Traced):
    """min(1, tail/share) along a path, for nodes that say which outcomes they counted."""

    def _tree(self, branch: Branch) -> _Row:
        first, last = branch.roots[0], min(branch.roots[-1], REACH)
        near, spans = self.post(float(branch.levels[0])), []
        for root in [*(root for root in _RUNGS if first + 0.1 < root < last - 0.1), last]:
            spans.append(_Span(self, branch, near, near := self.post(branch.level(root))))
            if near.node.tail <= self.floor:
                break
        return _Row(spans)
