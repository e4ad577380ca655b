"""The certified route: proven ranges of a traced function."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from possibly.extension import sheets
from possibly.extension.branching import Brancher, Effort, middles
from possibly.extension.graph import Graph
from possibly.extension.operations import domain_of
from possibly.extension.program import Program
from possibly.extension.ranges import Ranges
from possibly.extension.separation import separate
from possibly.numerics.arrays import Array, Mask
from possibly.numerics.bisection import boundary
from possibly.numerics.intervals import OUT, touches_zero

# Each undecided switch doubles the work. With more, the gaps between sheets are left filled.
_MOST_SWITCHES = 5
_CLOSEST = 1e-13


class Certified:
    """Bounds a program on boxes of `width` columns: by sheets, then by parts, then by search."""

    floor = 1e-300
    spent = False

    def __init__(self, program: Program, width: int, effort: Effort) -> None:
        self.program, self._width, self.effort = program, width, effort
        self.precision = effort.tolerance / 10
        self._switches = sheets.switches(program)
        self._domains = [
            (args[0], domain)
            for op, args, number in program.steps
            if (domain := domain_of(op, number))
        ]
        self._solvers: dict[object, Certified] = {}

    @property
    def total(self) -> bool:
        """Whether the function is defined everywhere."""
        return not (self._domains or self._switches)

    @property
    def single_use(self) -> bool:
        """Whether the function can be written with each input once."""
        return not self._separated[1]

    def direct(self, boxes: Array) -> Array | None:
        """Return a single-use function's ranges, unless a box may hold a pole or leave a domain."""
        if not self.total and any(doubts.any() for doubts in self._doubts(boxes)):
            return None
        return np.asarray(self._separated[0].enclose(boxes)[0][0])

    def ranges(self, boxes: Array, levels: Array | None = None, *, locate: bool = False) -> Ranges:
        """Return the ranges over boxes of shape (columns, 2, n), with points if `locate`."""
        if self.total:
            return self._joined(boxes, locate)
        undecided, suspect = self._doubts(boxes)
        count = undecided.sum(axis=0)
        split = (count > 0) & (count <= _MOST_SWITCHES)
        first = np.where(split, undecided.argmax(axis=0) if self._switches else 0, -1)
        found = []
        for choice in np.unique(first).tolist():
            owners = np.flatnonzero(first == choice)
            if choice < 0:
                parts = [self._checked(boxes[..., owners], suspect[:, owners], locate)]
            else:
                pair = (self._sheet(choice, above) for above in (True, False))
                parts = [sheet.ranges(boxes[..., owners], locate=locate) for sheet in pair]
            found += [part.owned_by(owners) for part in parts]
        return Ranges.joined(found)

    def _sheet(self, choice: int, above: bool) -> "Certified":
        if (choice, above) not in self._solvers:
            program = sheets.sheet(self.program, self._switches[choice], above)
            self._solvers[choice, above] = type(self)(program, self._width, self.effort)
        return self._solvers[choice, above]

    @cached_property
    def _probes(self) -> Program:
        graph = Graph()
        nodes = graph.replay(self.program.steps)
        triggers = [sheets.trigger(graph, op, nodes[argument]) for op, argument in self._switches]
        return Program(graph, *triggers, *(nodes[argument] for argument, _ in self._domains))

    def _doubts(self, boxes: Array) -> tuple[Mask, Mask]:
        """Return which switches may trip in each box, and which domains may be left."""
        ends, count = self._probes.enclose(boxes)[0], len(self._switches)
        undecided = touches_zero(ends[:count].swapaxes(0, 1))
        limits = np.array([domain for _, domain in self._domains]).reshape(-1, 2, 1)
        return undecided, (ends[count:] * OUT > limits * OUT).any(axis=1)

    def _checked(self, boxes: Array, suspect: Mask, locate: bool) -> Ranges:
        """Return the whole line for each box that holds a point where the function is undefined."""
        found, sound = [], np.ones(boxes.shape[2], dtype=bool)
        for index in np.flatnonzero(suspect.any(axis=1)).tolist():
            argument, domain = self._domains[index]
            owners = np.flatnonzero(suspect[index] & sound)
            if not owners.size:
                continue
            if argument not in self._solvers:
                program = sheets.guarded(self.program, argument)
                self._solvers[argument] = _Unchecked(program, self._width, self.effort)
            reach = self._solvers[argument].ranges(boxes[..., owners], locate=True)
            for side, sign in enumerate((-1, 1)):
                points = reach.points[:, side]
                fails = sign * reach.inner[side] > sign * domain[side]
                fails &= np.isnan(self.program.values(points.T)[0])
                found.append(Ranges.failures(owners[reach.owner[fails]], points[:, fails]))
                sound[owners[reach.owner[fails]]] = False
        if sound.any():
            found.append(self._joined(boxes[..., sound], locate).owned_by(np.flatnonzero(sound)))
        return Ranges.joined(found)

    @cached_property
    def _separated(self) -> tuple[Program, list[Program]]:
        return separate(self.program, self._width)

    @cached_property
    def _brancher(self) -> Brancher:
        """The search over the one part that is the whole function, or else over the frame."""
        frame, parts = self._separated
        return Brancher(parts[0] if parts and len(frame.steps) == 1 else frame, self.effort)

    @cached_property
    def _parts(self) -> list["Certified"]:
        return [_Unchecked(part, self._width, self.effort) for part in self._separated[1]]

    @cached_property
    def _closer(self) -> "Certified":
        return _Unchecked(self.program, self._width, replace(self.effort, tolerance=_CLOSEST))

    def _joined(self, boxes: Array, locate: bool) -> Ranges:
        """Bound each part, and pass those ranges through the frame."""
        frame, parts = self._separated
        if parts and len(frame.steps) == 1:
            return self._brancher.ranges(boxes)
        found = [part.ranges(boxes, locate=locate).hulls(boxes.shape[2]) for part in self._parts]
        outer = frame.enclose(np.concatenate([boxes, *(part.outer[None] for part in found)]))[0][0]
        if not (parts or locate):
            return Ranges.of(outer, outer)
        attained = np.concatenate([boxes, *(np.sort(part.inner, axis=0)[None] for part in found)])
        inner = frame.enclose(attained)[0][0]
        ranges = Ranges.of(outer, inner, self._located(attained, found) if locate else None)
        # A steep frame magnifies what a part left within its tolerance.
        tolerance = self.effort.tolerance
        loose = _exceeds(outer, inner, tolerance / 4) & (tolerance > _CLOSEST)
        for part in found:
            loose &= ~_exceeds(part.outer, part.inner, tolerance)
        if not loose.any():
            return ranges
        closer = self._closer._joined(boxes[..., loose], locate).owned_by(np.flatnonzero(loose))
        return Ranges.joined([ranges.where(~loose[ranges.owner]), closer])

    def _located(self, attained: Array, found: list[Ranges]) -> Array:
        """Return the points at which the frame is extreme, given each part's own extremes."""
        frame, parts = self._separated
        points = np.repeat(middles(attained)[:, None], 2, axis=1)
        if frame.columns.size:
            points = self._brancher.ranges(attained).hulls(attained.shape[2]).points
        for index, (part, ranges) in enumerate(zip(parts, found, strict=True)):
            for side in range(2):
                ends, target = ranges.points[part.columns], points[self._width + index, side]
                points[part.columns, side] = _point_with(part, ends, target, self._width)
        return points[: self._width]


class _Unchecked(Certified):
    """Bounds a piece of a function whose domain is checked elsewhere."""

    def __init__(self, program: Program, width: int, effort: Effort) -> None:
        super().__init__(program, width, effort)
        self._domains = []


def _point_with(part: Program, ends: Array, target: Array, width: int) -> Array:
    """Return where a part takes a value, on the way from its lowest point to its highest."""

    def along(share: Array) -> Array:
        return np.asarray(ends[:, 0, :, None] * (1 - share) + ends[:, 1, :, None] * share)

    def short(share: Array) -> Mask:
        points = np.zeros((share.size, width))
        points[:, part.columns] = along(share).reshape(len(ends), -1).T
        return np.asarray(part.values(points)[0].reshape(share.shape) < target[:, None])

    share = boundary(short, np.zeros(target.size), np.ones(target.size))[1]
    # The part is flat at an inner extreme, so a target there is met early, by rounding.
    share = np.where(np.abs(share - 0.5) > 0.5 - 1e-6, share.round(), share)
    return along(share[:, None])[..., 0]


def _exceeds(outer: Array, inner: Array, tolerance: float) -> Mask:
    """Return where an outer end lies beyond the inner by more than a share of the range."""
    with np.errstate(invalid="ignore"):
        rounding = 1e-13 * np.abs(inner)
        return np.asarray(
            ((outer - inner) * OUT > tolerance * (inner[1] - inner[0]) + rounding).any(axis=0)
        )
