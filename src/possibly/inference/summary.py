"""The estimates and regions of a fit, as plain values."""

from dataclasses import dataclass

from possibly.measure.accuracy import Accuracy
from possibly.measure.sets import RealSet


@dataclass(frozen=True)
class SummaryRow:
    """One quantity. `errors` has the simulation standard error of each end of the region."""

    quantity: str
    estimate: float
    region: RealSet
    errors: tuple[float, ...]
    accuracy: Accuracy


@dataclass(frozen=True)
class Summary:
    """Each quantity's profile region. The regions hold one at a time, not all together."""

    confidence: float
    rows: tuple[SummaryRow, ...]

    def __getitem__(self, quantity: str) -> SummaryRow:
        return {row.quantity: row for row in self.rows}[quantity]
