"""What a model supplies to the engine."""

import copy
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from possibly.inference.chart import Chart, Quantity
from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.contour import Contour
from possibly.measure.piecewise import Piecewise
from possibly.numerics.arrays import Array
from possibly.numerics.differences import Slopes
from possibly.numerics.lookup import blocks

if TYPE_CHECKING:
    from possibly.inference.laws import NullLaw

MAX_PARAMETERS = 200
MAX_OUTCOMES = 40_000


class Outcomes(NamedTuple):
    """Every possible data set. Each has the probability exp(log_base + its log likelihood)."""

    data: Array
    log_base: Array


class Experiment(ABC):
    """A model together with its design, and the data that were observed.

    A data set is one row of numbers, best its sufficient statistics; `z` is a row of coordinates
    in the `chart`. A kind supplies the first three methods. Each of the others opens a faster or a
    sharper route, and must decide from the design alone, never from `observed`.

    Attributes:
        raw: The responses as they were given, where `observed` only summarises them.
        cost: About how many numbers it takes to simulate or evaluate one data set.
        concave: Whether the log likelihood is smooth, with no local maximum but the global one.
        discrete: Whether data sets can tie.
        natural: Whether the log likelihood is data · z plus a function of z.
        thoroughness: How many times the usual draws a profile takes, where they are cheap.
        estimated_design: Whether `simulate` leans on something estimated from the data.
        has_derived: Whether the `derived` quantities are offered.
    """

    chart: Chart
    observed: Array
    raw: Array | None = None
    cost: int = 1
    concave: bool = False
    discrete: bool = False
    natural: bool = False
    thoroughness: int = 1
    estimated_design: bool = False
    has_derived: bool = True
    assumptions: tuple[str, ...] = ()

    @abstractmethod
    def log_likelihood(self, z: Array, data: Array) -> Array:
        """Return one value for each row. Either argument may have one row for all."""

    @abstractmethod
    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        """Return `size` data sets from the one point `z`."""

    @abstractmethod
    def guesses(self) -> Array:
        """Return points, well inside the bounds, from which to fit the observed data."""

    def derived(self) -> list[Quantity]:
        """Return the named quantities other than the parameters."""
        return []

    def slopes(self, z: Array, data: Array) -> Slopes | None:
        """Return the derivatives of the log likelihood."""
        return None

    def rise(self, z: Array, data: Array) -> tuple[Array, Array] | None:
        """Return the log likelihood and its gradient, if it is concave and has no bounds."""
        return None

    def maximum(self, data: Array) -> Array | None:
        """Return each data set's estimate, where a formula gives it."""
        return None

    def maximum_given(self, quantity: Quantity, levels: Array, data: Array) -> Array | None:
        """Return each data set's estimate with the quantity fixed, where a formula gives it."""
        return None

    def drift(self, quantity: Quantity | None) -> Array:
        """Return the linear forms of z through which alone the likelihood ratio's law varies.

        No rows make it a pivot. The ratio is the quantity's, or for None that of all parameters.
        """
        return np.eye(len(self.chart.names))

    def rivals(self) -> list[Self]:
        """Return other designs that the data allow, where the design is itself estimated."""
        return []

    def sweep(self, quantity: Quantity, level: float) -> Array | None:
        """Return a fine row of points through all the nuisance values at a level, by formula."""
        return None

    def outcomes(self) -> Outcomes | None:
        """Return the sample space, if it is small enough to list."""
        return None

    def exact(self, quantity: Quantity) -> Piecewise | None:
        """Return the contour of the quantity's level, where it needs no simulation."""
        return None

    def exact_joint(self) -> "NullLaw | Contour | None":
        """Return the joint contour, or its likelihood ratio's law, where a formula gives it."""
        return None

    def mean_response(self, covariates: Any) -> Quantity:
        """Return a regression's mean response at new covariates."""
        raise TypeError("Only a regression has a mean response at covariates. Use profile(name).")

    def given(self, observed: Array) -> Self:
        """Return the same design with other data."""
        twin = copy.copy(self)
        twin.observed = observed
        return twin

    def under(self, chart: Chart) -> Self:
        """Return the same experiment with other parameters, which are then its only quantities."""
        twin = copy.copy(self)
        twin.chart, twin.has_derived = chart, False
        return twin

    def fingerprint(self) -> bytes:
        """Return a digest of the data that is the same in any order, and under every model."""
        values, sums = (self.observed if self.raw is None else self.raw).ravel(), []
        for block in blocks(values.size):
            bits = (values[block] + 0.0).view(np.uint64)
            bits ^= bits >> np.uint64(37)
            sums.append([np.uint64(bits.size), bits.sum(), bits @ bits])
        return bytes(np.sum(sums, axis=0, dtype=np.uint64).tobytes())

    def forms(self, *axes: int) -> Array:
        """Return these coordinates as rows for `drift`."""
        return np.eye(len(self.chart.names))[list(axes)]

    def accuracy(self, route: str, method: Method = Method.EXACT, **more: Any) -> Accuracy:
        """Return the fine print of a route, under this model's assumptions."""
        if self.estimated_design and method is not Method.SEARCHED:
            method = Method.ASYMPTOTIC
        return Accuracy(Guarantee.CONFIDENCE, method, route, self.assumptions, **more)


class Model(ABC):
    """A family of laws, not yet tied to data."""

    @abstractmethod
    def bind(self, data: Any) -> Experiment:
        """Check the data, and return the experiment that they came from."""
