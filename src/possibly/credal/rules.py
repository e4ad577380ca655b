"""The rules that combine independent bodies of evidence, and discounting."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from possibly.credal.frames import Cells
from possibly.credal.masses import Bits, Masses, check_size, merged, pack

_WORDS_AT_ONCE = 2**21


def _product(first: Masses, second: Masses, join: np.ufunc = np.bitwise_and) -> Masses:
    """Give each pair of focal sets, joined, the product of their masses."""
    words = first.sets.shape[1]
    check_size(first.masses.size * second.masses.size, words, "pairs of focal sets")
    step = max(1, _WORDS_AT_ONCE // second.sets.size)
    parts = [
        merged(
            join(first.sets[start : start + step, None], second.sets).reshape(-1, words),
            np.outer(first.masses[start : start + step], second.masses).ravel(),
        )
        for start in range(0, first.masses.size, step)
    ]
    if len(parts) == 1 and parts[0][1].all():
        return Masses(first.frame, *parts[0])
    sets, masses = zip(*parts, strict=True)
    return Masses.tidy(first.frame, np.concatenate(sets), np.concatenate(masses))


def _reassigned(joint: Masses, sets: Bits, fallback: Bits) -> Masses:
    """Move the mass of every empty set to its fallback."""
    empty = replace(joint, sets=sets).empty
    moved = np.where(empty[:, None], fallback, sets)
    return Masses.tidy(joint.frame, moved, joint.masses, joint.total(empty))


def dempster(sources: Sequence[Masses]) -> Masses:
    joint, conflict = sources[0], 0.0
    for source in sources[1:]:
        # Normalising at each step keeps a long chain of sources from underflowing.
        joint = _product(joint, source).normalized()
        conflict += (1 - conflict) * joint.conflict
    return replace(joint, conflict=conflict)


def conjunctive(sources: Sequence[Masses]) -> Masses:
    joint = reduce(_product, sources)
    return replace(joint, conflict=joint.total(joint.empty))


def disjunctive(sources: Sequence[Masses]) -> Masses:
    joint = reduce(lambda first, second: _product(first, second, np.bitwise_or), sources)
    return replace(joint, conflict=conjunctive(sources).conflict)


def yager(sources: Sequence[Masses]) -> Masses:
    joint = reduce(_product, sources)
    return _reassigned(joint, joint.sets, pack(joint.frame.whole))


def dubois_prade(sources: Sequence[Masses]) -> Masses:
    # Intersecting each set beside its complement tracks the intersection and the union at once.
    paired = [replace(source, sets=np.hstack([source.sets, ~source.sets])) for source in sources]
    joint = reduce(_product, paired)
    common, in_none = np.hsplit(joint.sets, 2)
    return _reassigned(joint, common, ~in_none)


RULES: dict[str, Callable[[Sequence[Masses]], Masses]] = {
    "dempster": dempster,
    "conjunctive": conjunctive,
    "disjunctive": disjunctive,
    "yager": yager,
    "dubois-prade": dubois_prade,
}


def on_one_frame(sources: Sequence[Masses]) -> list[Masses]:
    """Return the sources on the smallest frame that holds them all."""
    frames: list[Any] = [source.frame for source in sources]
    if len(set(map(type, frames))) > 1:
        raise TypeError("One mass function is on labels and another on the line. Use one space.")
    frame = reduce(lambda first, second: first.joined(second), frames)
    return [source.on(frame) for source in sources]


def discounted(source: Masses, rate: float) -> Masses:
    """Move the share `rate` of every mass to the whole frame."""
    sets = np.vstack([source.sets, pack(source.frame.whole)])
    return Masses.tidy(source.frame, sets, np.append((1 - rate) * source.masses, rate))


def conditioned(source: Masses, event: Any) -> Masses:
    """Apply Dempster's rule with the evidence that the event is certain."""
    if source.plausibility(event) == 0:
        raise ValueError("This event has plausibility 0, so it cannot be conditioned on.")
    if isinstance(source.frame, Cells):
        edges = Cells(source.frame.subset(event)).edges
        source = source.on(Cells(source.frame.space, edges=np.append(source.frame.edges, edges)))
    return dempster([source, Masses.of(source.frame, [event], np.ones(1))])
