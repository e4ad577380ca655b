"""Whether a law is in a contour's credal set."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from possibly.api.imprecise import Credal, checked_masses, credal_of
from possibly.api.possibility import Possibility, contour_of
from possibly.credal import consistency
from possibly.credal.finite import FiniteCredal, Listed
from possibly.credal.nested import on_line
from possibly.measure.contour import Contour, FiniteContour, LineContour, VectorContour
from possibly.measure.events import Region, VectorRegion
from possibly.measure.sets import LabelSet
from possibly.numerics.arrays import Array
from possibly.numerics.randomness import Rng, Streams
from possibly.transforms.laws import is_law
from possibly.transforms.multivariate import is_multivariate, simulate

_DRAWS = 100_000


@dataclass(frozen=True)
class Consistency:
    """True or false. If false, `event` has a `probability` above its `possibility`."""

    event: Region | None = None
    probability: float | None = None
    possibility: float | None = None
    simulated: bool = False

    def __bool__(self) -> bool:
        return self.event is None

    def __repr__(self) -> str:
        how = f" (tested on {_DRAWS:,} draws)" if self.simulated else ""
        if self.event is None:
            return f"consistent{how}"
        return (
            f"not consistent{how}: {self.event!r:.200} has probability {self.probability:.6g} but "
            f"possibility {self.possibility:.6g}"
        )


def is_consistent(distribution: Any, p: Possibility, *, rng: Rng = 0) -> Consistency:
    """Say whether P(A) ≤ possibility(A) for every event A, and if not, name one that fails.

    That holds just when P{π(X) ≤ α} ≤ α at every level, up to the contour's stated error.

    Args:
        distribution: A SciPy distribution, a dict of probabilities, a witness, or a set of laws,
            all of which must then be consistent.
        p: The contour.
        rng: For a multivariate law, which is tested on draws with one false alarm in a million.

    >>> import possibly as ps
    >>> is_consistent({"a": 0.6, "b": 0.4}, ps.finite({"a": 1.0, "b": 0.3}))
    not consistent: {'b'} has probability 0.4 but possibility 0.3
    """
    contour = contour_of(p, "p")
    if not is_law(distribution) and is_multivariate(distribution):
        draws = _draws(distribution, Streams.of(rng).generator(), contour)
        return _verdict(consistency.by_draws(p.contour(draws), contour), contour, simulated=True)
    if hasattr(distribution, "points") and hasattr(distribution, "masses"):
        points = [tuple(x) if isinstance(x, np.ndarray | list) else x for x in distribution.points]
        laws: Credal = Listed(
            tuple(points), checked_masses(distribution.masses, "The masses")[None]
        )
    else:
        laws = credal_of(distribution)
    if isinstance(laws, FiniteCredal):
        return _on_labels(laws, p)
    if not isinstance(contour, FiniteContour | LineContour):
        raise TypeError(
            "The law is on the line but the contour is a vector's. Take its marginal()."
        )
    line = on_line(contour)
    if line.integer and not laws.integer and (gap := consistency.between_integers(laws)):
        return Consistency(*gap, 0.0)
    return _verdict(consistency.on_the_line(laws, line), line)


def _on_labels(laws: FiniteCredal, p: Possibility) -> Consistency:
    contour = contour_of(p, "p")
    if isinstance(contour, FiniteContour):
        # A label that the contour lacks is impossible under it.
        heights = np.array([contour.heights.get(label, 0.0) for label in laws.labels])
    else:
        heights = p.contour(list(laws.labels))
    level = consistency.on_labels(laws, heights, contour)
    if level.excess <= 0 or isinstance(contour, VectorContour):
        return _verdict(level, contour)
    event = LabelSet(compress(laws.labels, heights <= level.alpha), laws.labels)
    return Consistency(event, level.probability, level.alpha)


def _draws(law: Any, rng: np.random.Generator, contour: Contour) -> Array:
    draws = simulate(law, _DRAWS, rng).reshape(_DRAWS, -1)
    dimension = contour.dimension if isinstance(contour, VectorContour) else 1
    if draws.shape[1] != dimension:
        raise ValueError(
            f"The law has {draws.shape[1]} coordinates but the contour has {dimension}."
        )
    return draws if isinstance(contour, VectorContour) else draws[:, 0]


def _verdict(level: consistency.Level, contour: Contour, *, simulated: bool = False) -> Consistency:
    if level.excess <= 0:
        return Consistency(simulated=simulated)
    if isinstance(contour, VectorContour):
        event: Region = VectorRegion(contour, level.alpha, strict=True, outside=True)
        return Consistency(event, level.probability, level.alpha, simulated)
    assert isinstance(contour, FiniteContour | LineContour)
    event = ~contour.cut(level.alpha, strict=True)
    return Consistency(event, level.probability, Possibility(contour).possibility(event), simulated)
