"""The coordinates in which a model is fitted, and the quantities that can be asked about."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from possibly.numerics.arrays import Array, ArrayFunction
from possibly.numerics.creases import Creased
from possibly.numerics.surface import LevelSet, Plane, Surface

# exp of this is still a float, so it stands in for a parameter on an open bound.
EDGE = 700.0


@dataclass(frozen=True)
class Link:
    """A monotone map between a quantity's values, from `low` to `high`, and its working level."""

    to_level: ArrayFunction = np.positive
    to_value: ArrayFunction = np.positive
    low: float = -math.inf
    high: float = math.inf

    @property
    def plain(self) -> bool:
        """Whether level and value are the same."""
        return self.to_level is np.positive

    def shifted(self, by: float) -> "Link":
        """Return the link of a level to which a constant is still to be added."""
        to_level, to_value = self.to_level, self.to_value
        return Link(lambda x: to_level(x) - by, lambda z: to_value(z + by), self.low, self.high)

    @classmethod
    def opening(cls, low: float, high: float) -> "Link":
        """Return the increasing link that sends the finite bounds to infinity."""
        if math.isfinite(low) and math.isfinite(high):
            width = high - low
            return cls(
                lambda x: special.logit((x - low) / width),
                lambda z: low + width * special.expit(z),
                low,
                high,
            )
        if math.isfinite(low):
            return cls(lambda x: np.log(x - low), lambda z: low + np.exp(z), low, high)
        if math.isfinite(high):
            return cls(lambda x: -np.log(high - x), lambda z: high - np.exp(-z), low, high)
        return cls()


PLAIN = Link()
LOG = Link(np.log, np.exp, 0.0)
LOGIT = Link(special.logit, special.expit, 0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Quantity:
    """A function of the parameters: `level` of the coordinates, and then its `link`.

    A level that is linear in the coordinates gives its `weights`. One that is a ratio of two
    such levels gives them as the rows of `fraction`, each followed by a constant term. Any other
    is `unimodal` if its profile likelihood is known to have one peak and no other branch, and may
    give the centre and the reach of the `bulk` of its values, or a coordinate that merely adds
    a `shift` to it. It is `creased` if its slope jumps, as that of a largest value does.
    """

    name: str
    level: ArrayFunction
    link: Link = PLAIN
    weights: Array | None = None
    fraction: Array | None = None
    unimodal: bool = False
    bulk: tuple[float, float] = (0.0, math.inf)
    shift: int | None = None
    creased: bool = False

    @classmethod
    def linear(cls, name: str, weights: Array | Sequence[float], link: Link = PLAIN) -> "Quantity":
        vector = np.asarray(weights, dtype=float)
        return cls(name, lambda z: z @ vector, link, vector, unimodal=True)

    @classmethod
    def ratio(cls, name: str, fraction: Array) -> "Quantity":
        def level(z: Array) -> Array:
            return np.asarray(np.divide(*(fraction[:, :-1] @ z.T + fraction[:, -1:])))

        return cls(name, level, fraction=fraction)

    def value(self, z: Array) -> Array:
        return self.link.to_value(self.level(z))

    def surface(self, levels: Array) -> Surface:
        """Return where the quantity takes each level."""
        if self.weights is not None:
            return Plane(levels, self.weights)
        if self.fraction is None:
            kind = Creased if self.creased else LevelSet
            return kind(levels, self.level, self.bulk, self.shift)
        terms = self.fraction[0] - levels[:, None] * self.fraction[1]
        return Plane(-terms[:, -1], terms[:, :-1])

    @property
    def flat(self) -> bool:
        """Whether each level is taken on a plane."""
        return self.weights is not None or self.fraction is not None

    @property
    def limits(self) -> tuple[float, float]:
        """The bounds of the level."""
        return (self.link.low, self.link.high) if self.link.plain else (-math.inf, math.inf)

    def then(self, outer: Link, name: str) -> "Quantity":
        """Return a monotone function of this quantity, which has the same level."""
        inner = self.link
        link = Link(
            lambda x: inner.to_level(outer.to_level(x)),
            lambda z: outer.to_value(np.clip(inner.to_value(z), inner.low, inner.high)),
            outer.low,
            outer.high,
        )
        return replace(self, name=name, link=link)

    def shares_level(self, other: "Quantity") -> bool:
        return self.level is other.level

    def is_along(self, *weights: float) -> bool:
        """Return whether the level has just these weights."""
        return self.weights is not None and np.array_equal(self.weights, weights)


class Chart:
    """Coordinates z for the parameters θ, in which the likelihood is nearly quadratic.

    Parameter i is `links[i]` of row i of `matrix` times z. A plain link's bounds can be reached,
    and need the matrix to be the identity; any other link's lie at infinity.
    """

    def __init__(self, links: dict[str, Link], matrix: Array | None = None) -> None:
        self.names, self.links = tuple(links), tuple(links.values())
        self.matrix = np.eye(len(links)) if matrix is None else matrix
        self.curved = np.array([not link.plain for link in self.links])
        self.low = np.array([link.low if link.plain else -np.inf for link in self.links])
        self.high = np.array([link.high if link.plain else np.inf for link in self.links])

    def parameters(self, z: Array) -> Array:
        """Return θ at points of shape (n, dimension)."""
        columns = self.matrix @ z.T
        for index in np.flatnonzero(self.curved):
            columns[index] = self.links[index].to_value(columns[index])
        return np.asarray(columns.T)

    def coordinates(self, theta: Array) -> Array:
        """Return z at points of shape (n, dimension); NaN outside the bounds."""
        levels = np.empty_like(theta)
        for i, link in enumerate(self.links):
            column = theta[:, i]
            level = column if link.plain else np.clip(link.to_level(column), -EDGE, EDGE)
            levels[:, i] = np.where((link.low <= column) & (column <= link.high), level, np.nan)
        return np.asarray(np.linalg.solve(self.matrix, levels.T).T)

    def quantities(self) -> list[Quantity]:
        """Return each parameter as a quantity."""
        return list(map(Quantity.linear, self.names, self.matrix, self.links))
