"""The fine print of a set of laws and of its transform."""

from dataclasses import replace

from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.transforms.orders import Order, describe


def stated(name: str) -> Accuracy:
    """Return the accuracy of a set that is given outright; the route is its name."""
    return Accuracy(Guarantee.DISTRIBUTION, Method.EXACT, name)


def transform_accuracy(source: Accuracy, order: Order) -> Accuracy:
    by = describe(order) if order else "its default order"
    return replace(source, route=f"transform of {source.route} by {by}")
