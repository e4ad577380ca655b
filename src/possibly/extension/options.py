"""How much work a propagation may do, and where."""

import os
from dataclasses import dataclass, fields, replace

from possibly.numerics.randomness import Streams
from possibly.numerics.workers import Workers
from possibly.transforms.orders import Order


@dataclass(frozen=True)
class Options:
    """The keywords of `extend`, with None for those that were left out."""

    tolerance: float | None = None
    budget: int | None = None
    draws: int | None = None
    order: Order = None
    streams: Streams | None = None
    workers: Workers | None = None
    checkpoint: str | os.PathLike[str] | None = None

    def after(self, earlier: "Options") -> "Options":
        """Fill the gaps from a result that this one is built on. An order is of one output only."""
        gaps = [each.name for each in fields(self) if getattr(self, each.name) is None]
        return replace(self, **{name: getattr(earlier, name) for name in gaps if name != "order"})
