"""The spaces of mass functions. Both are finite: the line is cut into cells at the focal ends."""

import numbers
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np

from possibly.measure.sets import LINE, LabelSet, Piece, RealSet, as_real_set
from possibly.numerics.arrays import Array, Indices, Mask


class Labels:
    """Finitely many labels. Unless they were `stated`, others may exist but carry no mass."""

    def __init__(self, labels: Iterable[Hashable], *, stated: bool) -> None:
        self.labels = tuple(dict.fromkeys(labels))
        self.stated = stated
        self.size = len(self.labels)
        self.whole: Mask = np.ones(self.size, dtype=bool)
        self._index = {label: position for position, label in enumerate(self.labels)}

    def members(self, event: Any) -> Collection[Hashable]:
        """Return the labels that an event names. A string is one label."""
        if isinstance(event, RealSet):
            if not all(isinstance(label, numbers.Real) for label in self.labels):
                raise TypeError("These labels are not numbers. Write the event as a set of labels.")
            return [label for label in self.labels if label in event]
        if isinstance(event, set | frozenset):
            return event
        if isinstance(event, Hashable) and event in self._index:
            return [event]
        if callable(event):
            return list(filter(event, self.labels))
        several = isinstance(event, Iterable) and not isinstance(event, str | bytes)
        return list(event) if several else [event]

    def meeting(self, event: Any) -> Mask:
        """Return which labels are in the event."""
        return np.asarray(self.meetings([event])[0])

    def meetings(self, events: Sequence[Any]) -> Mask:
        """Return `meeting` for each event, as a row."""
        members = [e if type(e) is frozenset else self.members(e) for e in events]
        rows = np.arange(len(members)).repeat(list(map(len, members)))
        columns = map(self._index.get, chain.from_iterable(members), repeat(-1))
        masks = np.zeros((len(members), self.size + 1), dtype=bool)
        masks[rows, np.fromiter(columns, np.intp, rows.size)] = True
        if self.stated and masks[:, -1].any():
            stranger = next(x for x in chain.from_iterable(members) if x not in self._index)
            raise ValueError(f"{stranger!r} is not in the frame {list(self.labels)!r:.200}.")
        return masks[:, :-1]

    within = meeting

    def covers(self, event: Any) -> bool:
        """Return whether the frame holds all of the event."""
        return all(label in self._index for label in self.members(event))

    def decode(self, mask: Mask) -> LabelSet:
        return LabelSet((self.labels[at] for at in np.flatnonzero(mask).tolist()), self.labels)

    def joined(self, other: "Labels") -> "Labels":
        """Return the frame on which evidence from both can be combined."""
        joint = Labels(self.labels + other.labels, stated=self.stated or other.stated)
        for frame in (self, other):
            if frame.stated and frame.size < joint.size:
                raise ValueError(
                    f"{joint.labels[frame.positions(joint).argmin()]!r} is in one frame but not "
                    "in the other. Give every source the same frame=."
                )
        return joint

    def positions(self, finer: "Labels") -> Indices:
        """Return where each label of a larger frame lies in this one, or -1."""
        return np.array([self._index.get(label, -1) for label in finer.labels], dtype=np.intp)


class Cells:
    """Part of the line. Cell 2i is the open stretch below edge i, and cell 2i + 1 is that edge."""

    def __init__(self, space: RealSet, sets: Iterable[RealSet] = (), edges: Any = ()) -> None:
        ends = [end for subset in (space, *sets) for pair in subset.intervals for end in pair]
        points = np.unique(np.concatenate([ends, edges]))
        self.space = space
        self.edges: Array = points[np.isfinite(points)]
        self.walls: Array = np.concatenate([[-np.inf], self.edges, [np.inf]])
        self.size = 2 * self.edges.size + 1
        self.whole = self.meeting(space)

    @staticmethod
    def subset(event: Any) -> RealSet:
        """Return an event as a subset of the line."""
        if (subset := as_real_set({event} if isinstance(event, numbers.Real) else event)) is None:
            raise TypeError(
                "An event on the line is made of between(), above() and below(), or is a set of "
                f"numbers, got {event!r:.80}."
            )
        return RealSet(subset.pieces)

    def cell(self, x: Any) -> Indices:
        below = np.searchsorted(self.edges, x)
        return np.asarray(2 * below + ((self.walls[below + 1] == x) & np.isfinite(x)))

    def meeting(self, event: Any) -> Mask:
        """Return which cells have a point in the event."""
        mask = np.zeros(self.size, dtype=bool)
        for piece in self.subset(event).pieces:
            first, last = self.cell([piece.low, piece.high]).tolist()
            first += first % 2 == 1 and not piece.low_closed
            last -= last % 2 == 1 and not piece.high_closed
            mask[first : last + 1] = True
        return mask

    def meetings(self, events: Sequence[Any]) -> Mask:
        return np.array(list(map(self.meeting, events)))

    def within(self, event: Any) -> Mask:
        """Return which cells lie wholly in the event."""
        return ~self.meeting(~self.subset(event))

    def covers(self, event: Any) -> bool:
        return self.subset(event) <= self.space

    def ends(self) -> tuple[Array, Array]:
        """Return the two ends of every cell."""
        cells = np.arange(self.size)
        return self.walls[(cells + 1) // 2], self.walls[cells // 2 + 1]

    def decode(self, mask: Mask) -> RealSet:
        change = np.flatnonzero(np.diff(mask, prepend=False, append=False))
        return RealSet(
            Piece(self.walls[(a + 1) // 2], self.walls[b // 2 + 1], a % 2 == 1, b % 2 == 1)
            for a, b in zip(change[::2], change[1::2] - 1, strict=True)
        )

    def joined(self, other: "Cells") -> "Cells":
        return Cells(self.space | other.space, edges=np.concatenate([self.edges, other.edges]))

    def positions(self, finer: "Cells") -> Indices:
        """Return the cell of this frame that holds each cell of a finer one."""
        positions = np.empty(finer.size, dtype=np.intp)
        positions[::2] = 2 * np.searchsorted(self.edges, finer.walls[1:])
        positions[1::2] = self.cell(finer.edges)
        return positions


Frame = Labels | Cells


def read_frame(focal: Sequence[Any], frame: Any) -> Frame:
    """Return the space that a user's focal sets, and `frame` if it is given, describe."""
    if isinstance(frame, RealSet) or (frame is None and any(isinstance(s, RealSet) for s in focal)):
        space, sets = LINE if frame is None else Cells.subset(frame), list(map(Cells.subset, focal))
        for subset in sets if frame is not None else []:
            if not subset <= space:
                raise ValueError(f"The focal set {subset} is not inside the frame {space}.")
        return Cells(space, sets)
    if frame is not None:
        if isinstance(frame, str | bytes) or not isinstance(frame, Iterable):
            raise TypeError(f"frame must be a list of labels or a part of the line, got {frame!r}.")
        return Labels(_in_order(frame), stated=True)
    for subset in focal:
        if isinstance(subset, tuple):
            raise TypeError(
                f"{subset!r} could be one label, several, or an interval. Write frozenset({{...}}) "
                "around the labels, or between(low, high) for an interval."
            )
    members = set[Hashable]().union(*(s if isinstance(s, frozenset) else [s] for s in focal))
    return Labels(_in_order(members), stated=False)


def _in_order(labels: Iterable[Hashable]) -> Iterable[Hashable]:
    """Sort a set, whose own order changes from one run to the next."""
    if not isinstance(labels, set | frozenset):
        return labels
    return sorted(labels, key=lambda x: (0, x) if isinstance(x, numbers.Real) else (1, repr(x)))
