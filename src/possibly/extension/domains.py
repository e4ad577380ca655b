"""Finding points of a box at which a function is undefined."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from possibly.extension import sheets
from possibly.extension.graph import Graph
from possibly.extension.operations import domain_of
from possibly.extension.program import Program
from possibly.extension.ranges import Ranges, Solver
from possibly.extension.rewriting import rewritten
from possibly.numerics.arrays import Array, Indices, Mask
from possibly.numerics.intervals import OUT

_CORNERS = 64


class Domains:
    """The steps of a program that must stay within limits. `solver` makes what bounds each."""

    def __init__(self, program: Program, solver: Callable[[Program], Solver]) -> None:
        self._program, self._solver = program, solver
        found = {
            (args[0], domain): None
            for op, args, number in program.steps
            if (domain := domain_of(op, number))
        }
        self.arguments = [argument for argument, _ in found]
        self._limits = np.reshape([domain for _, domain in found], (-1, 2, 1))
        self._solvers: dict[int, Solver] = {}

    @cached_property
    def _probes(self) -> Program:
        graph = Graph()
        nodes = graph.replay(self._program.steps)
        return rewritten(Program(graph, *(nodes[argument] for argument in self.arguments)))

    def suspects(self, boxes: Array) -> Mask:
        """Return which limits may be passed in each box."""
        if not self.arguments:
            return np.zeros((0, boxes.shape[2]), dtype=bool)
        return np.asarray((self._probes.enclose(boxes).ends * OUT > self._limits * OUT).any(axis=1))

    def failures(self, boxes: Array, suspect: Mask) -> Ranges:
        """Return the whole line for each box in which a point is found to fail."""
        failed, points = np.zeros(boxes.shape[2], dtype=bool), np.empty(boxes[:, 0].shape)
        for index in np.flatnonzero(suspect.any(axis=1)).tolist():
            for search in (self._at_corners, self._at_extremes):
                if (owners := np.flatnonzero(suspect[index] & ~failed)).size:
                    owner, tried = search(index, boxes[..., owners])
                    fails = np.isnan(self._program.values(tried.T)[0])
                    failed[owners[owner[fails]]] = True
                    points[:, owners[owner[fails]]] = tried[:, fails]
        return Ranges.failures(np.flatnonzero(failed), points[:, failed])

    def _at_corners(self, index: int, boxes: Array) -> tuple[Indices, Array]:
        """Return corners at which a limit is passed, with their boxes. This saves searching."""
        owners = np.flatnonzero(np.isfinite(boxes).all(axis=(0, 1)))
        count = min(_CORNERS, 2 ** min(len(boxes), 8))
        sides = np.random.default_rng(0).integers(2, size=(len(boxes), count))
        sides[:6] = np.arange(count) >> np.arange(min(6, len(boxes)))[:, None] & 1
        corners = boxes[..., owners][np.arange(len(boxes))[:, None], sides].reshape(len(boxes), -1)
        ends = self._probes.enclose(np.stack([corners, corners], axis=1)).ends[index]
        beyond = self._beyond(index, ends[::-1]).any(axis=0) & self._guarded(corners)
        return np.tile(owners, count)[beyond], corners[:, beyond]

    def _guarded(self, points: Array) -> Mask:
        return self._program.enclose(np.stack([points, points], axis=1)).certain

    def _at_extremes(self, index: int, boxes: Array) -> tuple[Indices, Array]:
        """Return the points at which a step is extreme and passes a limit, with their boxes."""
        argument = self.arguments[index]
        if argument not in self._solvers:
            self._solvers[argument] = self._solver(sheets.guarded(self._program, argument))
        reach = self._solvers[argument].ranges(boxes, locate=True)
        side, at = np.nonzero(self._beyond(index, reach.inner))
        return reach.owner[at], reach.points[:, side, at]

    def _beyond(self, index: int, ends: Array) -> Mask:
        return np.asarray(ends * OUT > self._limits[index] * OUT)
