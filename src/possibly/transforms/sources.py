"""The transform of any stated law."""

import numbers
from collections.abc import Mapping
from typing import Any

from possibly.measure.contour import Contour
from possibly.numerics.randomness import Streams
from possibly.transforms.discrete import from_probabilities
from possibly.transforms.exact import from_law
from possibly.transforms.laws import as_law, is_law
from possibly.transforms.multivariate import from_multivariate, is_multivariate
from possibly.transforms.orders import Order, check_order


def is_stated_law(source: object) -> bool:
    """Return whether `source` is a SciPy distribution or a dict of probabilities."""
    if isinstance(source, dict):
        return bool(source) and all(isinstance(mass, numbers.Real) for mass in source.values())
    return not hasattr(source, "__len__") and (is_law(source) or is_multivariate(source))


def contour_from(
    source: Any, order: Order = None, *, streams: Streams, draws: int | None = None
) -> Contour:
    """Transform a stated law; `draws` is the size of the simulation, where one is needed."""
    if isinstance(source, Mapping):
        return from_probabilities(source, check_order(order))
    if is_law(source):
        return from_law(as_law(source), order)
    return from_multivariate(source, order, streams, draws)
