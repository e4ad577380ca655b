"""A sparse mass function: its focal sets are rows of bits, one for each element of the frame."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from possibly.credal.frames import Frame
from possibly.numerics.arrays import Array, Indices, Mask

Bits = NDArray[np.uint64]

MAX_WORDS = 2**26
_BLOCK = 2**22


def words_for(size: int) -> int:
    return max(1, -(-size // 64))


def pack(masks: Mask) -> Bits:
    """Return subsets, given by masks on the last axis, as 64-bit words."""
    size = masks.shape[-1]
    padded = np.zeros((*masks.shape[:-1], 64 * words_for(size)), dtype=bool)
    padded[..., :size] = masks
    return np.packbits(padded, axis=-1, bitorder="little").view("<u8")


def check_size(count: int, words: int, what: str) -> None:
    """Refuse more sets than fit in memory."""
    if count * words > MAX_WORDS:
        raise ValueError(
            f"There are {count:,} {what}, and the limit on this frame is {MAX_WORDS // words:,}. "
            "Merge small focal sets into larger ones, or use a coarser frame."
        )


def merged(sets: Bits, masses: Array) -> tuple[Bits, Array]:
    """Add up the masses of equal sets."""
    keys = sets[:, 0]
    if sets.shape[1] > 1:
        # The hash only brings equal rows together; the rows themselves are compared below.
        multipliers = np.cumprod(np.full(sets.shape[1], 0x9E3779B97F4A7C15, dtype=np.uint64))
        keys = np.asarray((sets ^ (sets >> np.uint64(29))) @ multipliers, dtype=np.uint64)
    order = _argsort(keys)
    sets = sets.take(order, axis=0)
    new = np.ones(order.size, dtype=bool)
    new[1:] = (sets[1:] != sets[:-1]).any(axis=1)
    totals = np.bincount(np.cumsum(new) - 1, masses.take(order))
    return sets.compress(new, axis=0), np.asarray(totals, dtype=float)


def _argsort(keys: Bits) -> Indices:
    """Sort keys with their positions in the spare bits, which is several times quicker."""
    shift = keys.size.bit_length()
    if int(keys.max(initial=0)).bit_length() + shift > 64:
        return np.argsort(keys)
    tagged = keys << np.uint64(shift) | np.arange(keys.size, dtype=np.uint64)
    tagged.sort()
    return (tagged & np.uint64(2**shift - 1)).view(np.intp)


@dataclass(frozen=True, eq=False)
class Masses:
    """Distinct focal `sets` with positive `masses`. Only the conjunctive rule leaves one empty."""

    frame: Frame
    sets: Bits
    masses: Array
    conflict: float = 0.0

    @classmethod
    def tidy(cls, frame: Frame, sets: Bits, masses: Array, conflict: float = 0.0) -> Self:
        """Merge repeated sets, and drop those without mass."""
        positive = masses > 0
        return cls(frame, *merged(sets[positive], masses[positive]), conflict)

    @classmethod
    def of(cls, frame: Frame, events: Iterable[Any], masses: Array) -> Self:
        check_size(masses.size, words_for(frame.size), "focal sets")
        listed, step = list(events), 1 + _BLOCK // max(1, frame.size)
        sets = [pack(frame.meetings(listed[at : at + step])) for at in range(0, len(listed), step)]
        return cls.tidy(frame, np.concatenate(sets), masses)

    def blocks(self, width: int = 0) -> Iterator[tuple[Mask, Array]]:
        """Yield the focal sets as masks with their masses, a bounded number at a time."""
        step = max(1, _BLOCK // max(self.frame.size, width))
        for start in range(0, self.masses.size, step):
            rows = np.ascontiguousarray(self.sets[start : start + step]).view(np.uint8)
            masks = np.unpackbits(rows, axis=1, count=self.frame.size, bitorder="little")
            yield masks.view(bool), self.masses[start : start + step]

    def items(self) -> Iterator[tuple[Any, float]]:
        """Yield each focal set as users write it, with its mass."""
        for masks, masses in self.blocks():
            yield from zip(map(self.frame.decode, masks), masses.tolist(), strict=True)

    def on(self, frame: Frame) -> "Masses":
        """Return the same masses on a larger or finer frame."""
        positions = self.frame.positions(frame)  # type: ignore[arg-type]
        if np.array_equal(positions, np.arange(self.frame.size)):
            return Masses(frame, self.sets, self.masses)
        check_size(self.masses.size, words_for(frame.size), "focal sets")
        rows = [
            pack(masks.take(positions, axis=1) & (positions >= 0))
            for masks, _ in self.blocks(frame.size)
        ]
        return Masses(frame, np.concatenate(rows), self.masses)

    @property
    def empty(self) -> Mask:
        """Which focal sets are empty."""
        return np.asarray(~self.sets.any(axis=1))

    def meets(self, mask: Mask) -> Mask:
        """Return which focal sets have an element in the mask."""
        return np.asarray((self.sets & pack(mask)).any(axis=1))

    def total(self, chosen: Mask) -> float:
        return min(1.0, float(self.masses[chosen].sum()))

    def belief(self, event: Any) -> float:
        return self.total(~self.empty & ~self.meets(~self.frame.within(event)))

    def plausibility(self, event: Any) -> float:
        return self.total(self.meets(self.frame.meeting(event)))

    def holds(self, event: Any) -> Mask:
        """Return which focal sets hold all of the event."""
        needed = pack(self.frame.meeting(event))
        return np.asarray((self.sets & needed == needed).all(axis=1) & self.frame.covers(event))

    def singletons(self) -> Array:
        """Return the plausibility of each element."""
        return np.asarray(sum(masses @ masks for masks, masses in self.blocks()))

    def shares(self, sizes: Array) -> Array:
        """Spread each mass over its set, in proportion to the `sizes` of the elements."""
        spread = sum((masses / (masks @ sizes)) @ masks for masks, masses in self.blocks())
        return np.asarray(spread * sizes)

    def highest(self, values: Array) -> Array:
        """Return the largest of the elements' `values` in each focal set."""
        order = np.argsort(-values)
        firsts = [masks.take(order, axis=1).argmax(axis=1) for masks, _ in self.blocks()]
        return np.asarray(values[order[np.concatenate(firsts)]])

    def is_consonant(self) -> bool:
        chain = self.sets[np.argsort(np.bitwise_count(self.sets).sum(axis=1))]
        return not (chain[:-1] & ~chain[1:]).any()

    def normalized(self) -> "Masses":
        """Drop the empty set and rescale; its mass becomes the `conflict`."""
        kept = ~self.empty
        # Summing what is left, rather than taking 1 − conflict, keeps a near-total conflict exact.
        agreement = self.masses[kept].sum()
        if agreement == 0:
            raise ValueError(
                "The evidence is in total conflict: no focal sets overlap, so nothing is left to "
                "normalise. Discount a source, or use rule='yager' or 'dubois-prade'."
            )
        sets, masses = self.sets.compress(kept, axis=0), self.masses[kept] / agreement
        return Masses(self.frame, sets, masses, self.total(~kept))
