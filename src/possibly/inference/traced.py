"""A contour that is costly at each point, worked out at a few nodes and joined between them.

Each branch of the profile likelihood is a tree of cells, split at places that the observed data
fix. A cell is split when it is first needed, so an answer does not depend on what was asked
before. Within a cell the contour's normal score is linear in the root of the deviance.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import special

from possibly.inference.curves import Curve
from possibly.inference.nuisance import Node
from possibly.inference.path import REACH, Branch, Path
from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.piecewise import Piecewise
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import FAR, Array

# The roots of the first nodes, in the order in which an open-ended cell takes them.
_MILESTONES = (2.0, 2.8, 4.0, 6.0, 9.0)
# A branch that ends below this root may end at a height that matters, so its end comes first.
_LOW_CREST = 5.0
_DEEPEST = 13
_LOW = 0.004
_NARROWEST, _NARROW, _WIDEST_LUMPY = 0.007, 0.065, 0.13
_UNSTATED = Accuracy(Guarantee.CONFIDENCE, Method.INTERPOLATED, "")


class Post(NamedTuple):
    """A node, and where on the path it stands."""

    level: float
    root: float
    node: Node

    @property
    def score(self) -> float:
        return float(np.sqrt(2) * special.erfcinv(max(self.node.tail, 1e-300)))


class _Tree(Protocol):
    """The tail along one branch. `holding` gives the `near` and `far` posts around a crossing."""

    def tails(self, roots: Array) -> Array: ...

    def holding(self, alpha: float) -> Any: ...


@dataclass
class _Cell:
    """From `near` to `far` along a branch. `smooth` says that a check has found it so."""

    tracer: "Traced"
    branch: Branch
    near: Post
    far: Post | None
    smooth: bool = False
    depth: int = 0

    def _post(self, level: float) -> Post:
        post = self.tracer.post(level)
        least = self.far.node.tail if self.far else 0.0
        tail = min(max(post.node.tail, least), self.near.node.tail)
        return post._replace(node=post.node._replace(tail=tail))

    @cached_property
    def parts(self) -> "list[_Cell]":
        """The cells that this one gives way to, nearest first; none if it is final."""
        near, far = self.near, self.far
        last = far.root if far else min(self.branch.roots[-1], REACH)
        milestone = next((r for r in _MILESTONES if near.root + 0.2 < r < last - 0.2), None)
        if self.depth > _DEEPEST or (far is None and near.node.tail <= self.tracer.floor):
            return []
        if far is None and milestone is None:
            return [replace(self, far=self._post(self.branch.level(last)))]
        if far and not (milestone and far.root - near.root > 2.2) and self._settled(far):
            return []
        middle = self._post(self.branch.level(milestone or (near.root + last) / 2))
        matched = vouched = False
        if far:
            miss = abs(self._joined(far, np.array([middle.root]))[0] - middle.node.tail)
            matched = miss <= self.tracer.tolerance(middle.node.tail)
            # The nearest cell has no ratio at a root of 0, so its neighbour vouches for it.
            vouched = near.root == 0 and self._proportional(middle, far)
        return [
            _Cell(self.tracer, self.branch, near, middle, matched or vouched, self.depth + 1),
            _Cell(self.tracer, self.branch, middle, far, matched, self.depth + 1),
        ]

    def _proportional(self, near: Post, far: Post) -> bool:
        """Whether both ends' ratios of score to root predict nearly the same height midway."""
        if near.root == 0:
            return False
        root = (near.root + far.root) / 2
        a, b = (special.erfc(root * post.score / post.root / np.sqrt(2)) for post in (near, far))
        # The line between them is off by a fraction of their difference.
        return bool(abs(a - b) <= 4 * self.tracer.tolerance(max(a, b)))

    def _lumpy(self, far: Post) -> bool:
        atom = max(self.near.node.atom if self.near.root else 0.0, far.node.atom)
        return atom > self.tracer.tolerance(
            self.near.node.tail if self.near.root else far.node.tail
        )

    def _trusted(self, far: Post) -> bool:
        """Whether a line may join the ends. Among jumps, only a narrow cell's check can say so."""
        if self._lumpy(far):
            return self.smooth and far.root - self.near.root <= _WIDEST_LUMPY
        return self.smooth or self._proportional(self.near, far)

    def _settled(self, far: Post) -> bool:
        # Jumps are located closely only at the heights where regions usually end.
        closely = self._lumpy(far) and _LOW < self.near.node.tail < 0.25
        drop = self.near.node.tail - far.node.tail
        return (
            drop <= self.tracer.tolerance(far.node.tail)
            or far.root - self.near.root <= (_NARROWEST if closely else _NARROW)
            or self._trusted(far)
        )

    def _joined(self, far: Post, roots: Array) -> Array:
        scores = np.interp(roots, [self.near.root, far.root], [self.near.score, far.score])
        return np.asarray(
            np.clip(special.erfc(scores / np.sqrt(2)), far.node.tail, self.near.node.tail)
        )

    def tails(self, roots: Array) -> Array:
        if not roots.size or (roots <= self.near.root).all():
            return np.full(roots.size, self.near.node.tail)
        if len(self.parts) == 1:
            return self.parts[0].tails(roots)
        if self.parts:
            inner, outer = self.parts
            result, nearer = np.empty(roots.size), roots < outer.near.root
            result[nearer], result[~nearer] = (
                inner.tails(roots[nearer]),
                outer.tails(roots[~nearer]),
            )
            return result
        if self.far is None or (self._lumpy(self.far) and not self._trusted(self.far)):
            # A jump may lie anywhere in the cell, so all of it takes the higher end.
            beyond = self.far.node.tail if self.far else self.near.node.tail
            return np.where(roots < (self.far or self.near).root, self.near.node.tail, beyond)
        return self._joined(self.far, roots)

    def holding(self, alpha: float) -> "_Cell":
        """Return the final cell in which the contour falls below alpha, if it does so here."""

        def reaches(post: Post) -> bool:
            return post.node.tail / self.tracer.share >= alpha

        if not reaches(self.near) or (self.far and reaches(self.far)) or not self.parts:
            return self
        return self.parts[-1 if reaches(self.parts[-1].near) else 0].holding(alpha)


class Traced(Piecewise):
    """min(1, tail/share) along a path, where `node` gives the tail at a level.

    `draws` sets how closely the nodes are followed. `describe` turns the most failures at the
    nodes around the 95% region into the accuracy.
    """

    def __init__(
        self,
        path: Path,
        node: Callable[[float], Node],
        *,
        share: float,
        draws: int,
        describe: Callable[[int], Accuracy],
    ) -> None:
        self._path, self._node, self.share, self._describe = path, node, share, describe
        self._draws, self.floor = draws, 2 / (1 + draws)
        self._posts: dict[float, Post] = {}
        self._trees: dict[int, _Tree] = {}

    def tolerance(self, tail: float) -> float:
        return float(np.sqrt((tail * (1 - tail) + 0.005) / self._draws))

    def post(self, level: float) -> Post:
        if level not in self._posts:
            root = float(self._path.root(np.array([level]))[0])
            self._posts[level] = Post(level, root, self._node(level) if root else Node(1.0))
        return self._posts[level]

    def _tree(self, branch: Branch) -> _Tree:
        near = self.post(float(branch.levels[0]))
        far = self.post(float(branch.levels[-1])) if branch.roots[-1] < _LOW_CREST else None
        if far and far.node.tail > near.node.tail:
            near = near._replace(node=far.node)
        return _Cell(self, branch, near, far)

    def _grown(self, index: int) -> _Tree:
        if index not in self._trees:
            self._trees[index] = self._tree(self._path.branches[index])
        return self._trees[index]

    def _holding(self, alpha: float) -> list[Any]:
        return [self._grown(index).holding(alpha) for index in range(len(self._ends))]

    @cached_property
    def accuracy(self) -> Accuracy:  # type: ignore[override]
        posts = [post for cell in self._holding(0.05) for post in (cell.near, cell.far) if post]
        return self._describe(max(post.node.failures for post in posts))

    @cached_property
    def _ends(self) -> Array:
        ends = np.sort([branch.levels[[0, -1]] for branch in self._path.branches])
        ends[0, 0], ends[-1, 1] = self._path.span
        return ends

    def _capped(self, x: Array, caps: list[float]) -> Array:
        roots, tails = self._path.root(x), np.zeros(x.size)
        for index, ((low, high), cap) in enumerate(zip(self._ends, caps, strict=True)):
            if (mine := (low <= x) & (x <= high)).any():
                found = self._grown(index).tails(np.minimum(roots[mine], cap))
                tails[mine] = np.maximum(tails[mine], found)
        return np.minimum(tails / self.share, 1.0)

    def values(self, x: Array) -> Array:
        return self._capped(x, [np.inf] * len(self._ends))

    def knots(self) -> Array:
        return self._path.knots

    def support(self) -> RealSet:
        return RealSet.closed([self._path.span])

    def level_set(self, alpha: float, *, strict: bool) -> RealSet:
        # Past the cell that holds the crossing all is lower still, so no node there is needed.
        cells = self._holding(alpha)
        caps = [(cell.far or cell.near).root for cell in cells]
        posts = [post.level for cell in cells for post in (cell.near, cell.far) if post]
        view = Curve(
            lambda x: self._capped(x, caps), [*self.knots(), *posts], _UNSTATED, self._path.span
        )
        return view.level_set(alpha, strict=strict)

    def supremum(self, event: RealSet) -> float:
        # Each branch is highest at the point of the event that is nearest to its low end.
        points = []
        for branch, ends in zip(self._path.branches, self._ends, strict=True):
            if shared := event & RealSet.closed([(ends[0], ends[1])]):
                points.append(np.clip(branch.levels[0], *shared.hull))
        return float(self.values(np.clip(points, -FAR, FAR)).max(initial=0.0))
