"""Belief functions."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np

from possibly.api.imprecise import Credal, Imprecise, checked_masses
from possibly.api.possibility import Possibility, contour_of
from possibly.credal import lattice, rules
from possibly.credal.consonant import consonant
from possibly.credal.finite import Allocated
from possibly.credal.focal import Evidence
from possibly.credal.frames import Cells, Labels, read_frame
from possibly.credal.masses import Masses
from possibly.measure.contour import Contour, FiniteContour, LineContour
from possibly.measure.levels import check_level
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import Array, count, real_array

SetFunction = Literal["belief", "plausibility", "commonality", "mass"]

_ROWS_SHOWN = 12


class MassFunction(Imprecise):
    """Masses on subsets of a frame: the law of a random set that holds the quantity.

    Args:
        masses: Maps each focal set to its mass; they sum to 1. A focal set is a `frozenset` of
            labels, a single label, or an event on the line such as ``between(1, 3)``.
        frame: All the labels, or the part of the line, where the quantity can be. By default it
            is the labels that are mentioned, or the whole line.

    >>> m = MassFunction({"rain": 0.5, frozenset({"rain", "snow"}): 0.25, "sun": 0.25})
    >>> m.belief({"rain"}), m.plausibility({"rain"})
    (0.5, 0.75)
    >>> m.combine(MassFunction({frozenset({"rain", "snow"}): 1})).conflict
    0.25
    """

    __slots__ = ("_masses", "_parent")
    _masses: Masses
    _parent: Contour | None

    def __init__(self, masses: Mapping[Any, float], *, frame: Any = None) -> None:
        if not isinstance(masses, Mapping):
            raise TypeError(f"masses must be a dict from focal sets to masses, got {masses!r:.80}.")
        weights = checked_masses(list(masses.values()), "The masses")
        self._masses = Masses.of(read_frame(list(masses), frame), masses, weights)
        self._parent = None
        if self._masses.empty.any():
            raise ValueError("The empty set has mass. Remove it, and rescale the other masses.")

    @classmethod
    def _wrap(cls, masses: Masses, parent: Contour | None = None) -> Self:
        self = cls.__new__(cls)
        self._masses, self._parent = masses, parent
        return self

    @classmethod
    def of(cls, p: Possibility, *, levels: int = 100) -> Self:
        """Return a contour's consonant mass function, whose plausibility is its possibility.

        It is exact on labels, and for up to `levels` steps. Otherwise the contour is rounded up
        to a multiple of 1 / `levels`.
        """
        contour = contour_of(p, "p")
        if not isinstance(contour, FiniteContour | LineContour):
            raise TypeError("A vector has no mass function. Choose one quantity with marginal().")
        return cls._wrap(consonant(contour, count(levels, "levels", least=1, most=5000)), contour)

    @classmethod
    def from_belief(cls, beliefs: Any, frame: Iterable[Hashable] | None = None) -> Self:
        """Recover the masses by Möbius inversion: m(A) = Σ over B ⊆ A of (−1)^|A∖B| Bel(B).

        `beliefs` is a dict over every non-empty subset, or an array in the layout of `table`.
        """
        if frame is None and not isinstance(beliefs, Mapping):
            raise TypeError("An array of beliefs needs its labels. Pass frame= too.")
        keys = list(beliefs) if isinstance(beliefs, Mapping) else []
        labels = _small(read_frame(keys, frame))
        if keys:
            values = np.full(2**labels.size, np.nan)
            bits = 2 ** np.arange(labels.size)
            values[0] = 0.0
            rows = [labels.meeting(key) @ bits for key in keys]
            values[rows] = real_array(list(beliefs.values()), "beliefs")
        else:
            values = real_array(beliefs, "beliefs")
        if values.shape != (2**labels.size,) or np.isnan(values).any():
            raise ValueError(
                f"Möbius inversion needs the belief of all {2**labels.size:,} subsets."
            )
        return cls._wrap(lattice.inverted(values, labels))

    @property
    def frame(self) -> tuple[Hashable, ...] | RealSet:
        """The labels, or the part of the line."""
        frame = self._masses.frame
        return frame.labels if isinstance(frame, Labels) else frame.space

    @property
    def masses(self) -> dict[Any, float]:
        """The focal sets with their masses."""
        return dict(self._masses.items())

    @property
    def conflict(self) -> float:
        """The mass that the rule which made this found on pairs with nothing in common."""
        return self._masses.conflict

    def mass(self, event: Any) -> float:
        """Return the mass of exactly this set. ``m[event]`` is the same."""
        source = self._masses
        return source.total(source.holds(event) & ~source.meets(~source.frame.within(event)))

    __getitem__ = mass
    __iter__ = None

    def belief(self, event: Any) -> float:
        """Return the mass of the non-empty focal sets inside the event: a lower probability."""
        return self._masses.belief(event)

    def plausibility(self, event: Any) -> float:
        """Return the mass of the focal sets that meet the event: an upper probability."""
        return self._masses.plausibility(event)

    def commonality(self, event: Any) -> float:
        """Return the mass of the focal sets that hold the event."""
        return self._masses.total(self._masses.holds(event))

    def table(self, kind: SetFunction = "belief") -> Array:
        """Return a set function on all subsets. Bit i of an index says if ``frame[i]`` is in."""
        if kind not in ("belief", "plausibility", "commonality", "mass"):
            raise ValueError(
                f"kind must be belief, plausibility, commonality or mass, got {kind!r}."
            )
        _small(self._masses.frame)
        return lattice.table(self._masses, kind)

    def pignistic(self) -> Any:
        """Spread each mass evenly over its set. Gives a dict, or on the line a SciPy law."""
        source = self._masses.normalized()
        if isinstance(source.frame, Cells):
            return Evidence(source, source.frame).pignistic()
        shares = source.shares(np.ones(source.frame.size))
        return dict(zip(source.frame.labels, shares.tolist(), strict=True))

    def is_consonant(self) -> bool:
        """Return whether the focal sets are nested, so that plausibility is a possibility."""
        return self._masses.is_consonant()

    def discount(self, rate: float) -> Self:
        """Allow that the source is unreliable with probability `rate`, which goes to the frame."""
        return self._wrap(rules.discounted(self._masses, check_level(rate, "rate")))

    def condition(self, event: Any) -> Self:
        """Return Dempster's conditioning on the event: Pl(A | B) = Pl(A ∩ B) / Pl(B)."""
        return self._wrap(rules.conditioned(self._masses, event))

    def normalize(self) -> Self:
        """Remove the mass that the conjunctive rule left on the empty set, and rescale."""
        return self._wrap(self._masses.normalized())

    def combine(
        self, other: "MassFunction | Sequence[MassFunction]", rule: str = "dempster"
    ) -> Self:
        """Combine with independent evidence, or a list of it; the result has the `conflict`.

        Each choice of one focal set per source gets the product of their masses. ``"disjunctive"``
        gives it to their union, and the others to their intersection. Where that is empty,
        ``"dempster"`` drops it and rescales, ``"conjunctive"`` leaves it on the empty set,
        ``"yager"`` gives it to the frame and ``"dubois-prade"`` to the union.
        """
        sources: list[MassFunction] = (
            [self, *other] if isinstance(other, Sequence) else [self, other]
        )
        if not all(isinstance(source, MassFunction) for source in sources):
            raise TypeError("Only mass functions combine. For a contour, use MassFunction.of(p).")
        chosen = rules.RULES.get(str(rule).lower().replace("_", "-").replace("–", "-"))
        if chosen is None:
            raise ValueError(f"rule must be one of {', '.join(rules.RULES)}, got {rule!r}.")
        return self._wrap(chosen(rules.on_one_frame([source._masses for source in sources])))

    def _credal(self) -> Credal:
        source = self._masses
        if source.empty.any():
            raise ValueError("No law fits while the empty set has mass. Call normalize() first.")
        frame = source.frame
        credal = Evidence(source, frame) if isinstance(frame, Cells) else Allocated(source)
        if self._parent is not None:
            credal.accuracy = credal.accuracy.inheriting([self._parent.accuracy])
            credal.origins = self._parent.origins
        return credal

    def __repr__(self) -> str:
        source = self._masses
        order = np.argsort(-source.masses, kind="stable")[:_ROWS_SHOWN]
        largest = Masses(source.frame, source.sets[order], source.masses[order])
        rows = [
            f"Mass function with {source.masses.size:,} focal set{'s' * (source.masses.size > 1)}"
        ]
        rows[0] += f", conflict {source.conflict:.4g}" if source.conflict else ""
        rows += [f"{mass:<10.4g}{subset!r:.200}" for subset, mass in largest.items()]
        return "\n".join(rows + ["…"] * (source.masses.size > _ROWS_SHOWN))


def _small(frame: Labels | Cells) -> Labels:
    if not isinstance(frame, Labels):
        raise TypeError("The line has too many subsets to list. Ask about single events instead.")
    lattice.check_frame(frame)
    return frame
