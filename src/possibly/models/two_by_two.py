"""Two independent binomial counts, as a two-by-two table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from possibly.inference.chart import LOG, LOGIT, Chart, Link, Quantity
from possibly.inference.counting import Counted, Tilted, log_choose, window
from possibly.inference.curves import Relabelled
from possibly.inference.experiment import MAX_OUTCOMES, Experiment, Model, Outcomes
from possibly.measure.piecewise import Piecewise
from possibly.models import checks
from possibly.models.counts import binomial_contour, binomial_top
from possibly.models.multinomial import log_counts
from possibly.numerics.arrays import Array, real_array

_HALVINGS = 26
# Evenly spaced in standard errors of a proportion.
_SHARES = np.sin(np.linspace(1e-4, np.pi / 2 - 1e-4, 600)) ** 2


@dataclass(frozen=True)
class TwoByTwo(Model):
    """The table ``[[a, b], [c, d]]``, whose rows are groups and whose columns are yes and no.

    The parameters p1 and p2 are the chances of yes. odds_ratio, estimated by ad/bc, is conditional
    on both margins; risk_difference is p1 − p2 and risk_ratio is p1/p2.

    >>> import possibly as ps
    >>> fit = ps.infer(ps.models.TwoByTwo(), [[7, 3], [2, 8]])
    >>> round(fit.profile("odds_ratio").contour(1), 4)
    0.0698
    """

    def bind(self, data: Any) -> Experiment:
        table = real_array(data, "data")
        if table.shape != (2, 2):
            raise ValueError(f"data must be a table [[a, b], [c, d]], got shape {table.shape}.")
        if not checks.counts(table).sum(axis=1).all():
            raise ValueError("A row of the table is empty, so there is nothing to compare.")
        return _Table(table.copy())


def _difference(z: Array) -> Array:
    return np.asarray(special.expit(z) @ [1.0, -1.0])


def _log_ratio(z: Array) -> Array:
    return np.asarray(special.log_expit(z) @ [1.0, -1.0])


def _segment(quantity: Quantity, levels: Array) -> tuple[Array, Array] | None:
    """Return the start and the span of the segment to which either risk confines (p1, p2)."""
    signed = np.outer(levels, [1, -1])
    if quantity.level is _difference:
        return np.maximum(signed, 0), 1 - np.abs(signed)
    if quantity.level is _log_ratio:
        return np.zeros_like(signed), np.exp(np.minimum(signed, 0))
    return None


def _eased(u: Array) -> Array:
    """Map 0 to 1 onto itself, so that a halving near either end gains twice the digits."""
    return u * u * (3 - 2 * u)


def _log_odds(chances: Array) -> Array:
    return log_counts(chances) - log_counts(1 - chances)


class _Table(Experiment):
    """z is the two log odds, and a data set is (a, c)."""

    concave = discrete = natural = True
    assumptions = ("two independent binomial counts",)
    cost = 4

    def __init__(self, table: Array) -> None:
        self.chart = Chart({"p1": LOGIT, "p2": LOGIT})
        self.observed, self.sizes, self.raw = table[:, 0], table.sum(axis=1), table

    def log_likelihood(self, z: Array, data: Array) -> Array:
        terms = data * special.log_expit(z) + (self.sizes - data) * special.log_expit(-z)
        return np.asarray(terms[:, 0] + terms[:, 1])

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        return rng.binomial(self.sizes.astype(int), special.expit(z), (size, 2)).astype(float)

    def guesses(self) -> Array:
        return np.array([special.logit((self.observed + 0.2) / (self.sizes + 0.4))])

    def derived(self) -> list[Quantity]:
        return [
            Quantity.linear("odds_ratio", [1, -1], LOG),
            Quantity("risk_difference", _difference, Link(low=-1.0, high=1.0), unimodal=True),
            Quantity("risk_ratio", _log_ratio, LOG, unimodal=True),
        ]

    def maximum(self, data: Array) -> Array:
        return log_counts(data) - log_counts(self.sizes - data)

    def maximum_given(self, quantity: Quantity, levels: Array, data: Array) -> Array | None:
        if (segment := _segment(quantity, levels)) is None:
            return None
        # Along the segment the likelihood is concave.
        start, span = (part.T.copy() for part in segment)
        yes, no = data.T.copy(), (self.sizes - data).T.copy()
        u = np.full(levels.size, 0.5)
        for halving in range(2, _HALVINGS):
            p = start + _eased(u) * span
            first, second = span * (yes / p - no / (1 - p))
            u += np.copysign(0.5**halving, first + second)
        return _log_odds(start + _eased(u) * span).T

    def sweep(self, quantity: Quantity, level: float) -> Array | None:
        segment = _segment(quantity, np.array([level]))
        return segment and _log_odds(segment[0] + _SHARES[:, None] * segment[1])

    def outcomes(self) -> Outcomes | None:
        if np.prod(self.sizes + 1) > MAX_OUTCOMES:
            return None
        data = np.indices((self.sizes + 1).astype(int), dtype=float).reshape(2, -1).T
        return Outcomes(data, log_choose(self.sizes, data).sum(axis=1))

    def exact(self, quantity: Quantity) -> Piecewise | None:
        for row, weights in enumerate(np.eye(2)):
            if quantity.is_along(*weights):
                share = binomial_contour(self, self.observed[row], self.sizes[row])
                return Relabelled(share, Link(special.expit, special.logit))
        if not quantity.is_along(1, -1):
            return None
        (a, c), (first, second) = self.observed, self.sizes
        cells = np.append(self.observed, self.sizes - self.observed)
        values = window(
            a, np.sum(1 / (cells + 1)) ** -0.5, max(0, a + c - second), min(first, a + c)
        )
        family = Tilted(
            values,
            log_choose(first, values) + log_choose(second, a + c - values),
            binomial_top(values, first) + binomial_top(a + c - values, second),
            int(a - values[0]),
        )
        return Counted(family, self.accuracy("a sum over the tables with the same margins"))
