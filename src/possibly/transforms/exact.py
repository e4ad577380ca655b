"""The transform of a law on the line, without simulation."""

from possibly.measure.contour import LineContour
from possibly.transforms.continuous import ContinuousTransform
from possibly.transforms.discrete import from_discrete
from possibly.transforms.laws import Law
from possibly.transforms.orders import Order, check_order
from possibly.transforms.tails import Tails


def from_law(law: Law, order: Order = None) -> LineContour:
    """Return π(x) = P{order(X) ≤ order(x)}; the default order is the density."""
    order = check_order(order)
    return from_discrete(law, order) if law.discrete else ContinuousTransform(Tails(law), order)
