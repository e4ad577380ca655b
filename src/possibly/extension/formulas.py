"""Expressions in uncertain quantities, and which of those count as separate inputs."""

import uuid
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from possibly.extension.dependence import Dependence
from possibly.extension.options import Options
from possibly.measure.contour import Contour
from possibly.numerics.randomness import Streams
from possibly.transforms.sources import contour_from


def identity(contour: Contour) -> str:
    """Return a name for one quantity, which a pickled copy shares and a shallow copy does not."""
    owner, name = vars(contour).get("_identity", (None, ""))
    if owner is not contour:
        name = uuid.uuid4().hex
        vars(contour)["_identity"] = contour, name
    return str(name)


class Root:
    """A quantity that is an input in its own right. All uses of it share one `key`."""

    key: str
    name: str | None

    @property
    def contour(self) -> Contour:
        raise NotImplementedError

    @property
    def origins(self) -> frozenset[str]:
        return self.contour.origins


class Given(Root):
    """A quantity with a contour."""

    def __init__(self, contour: Contour, name: str | None = None) -> None:
        self._contour, self.key, self.name = contour, identity(contour), name or contour.name

    @property
    def contour(self) -> Contour:
        return self._contour


class Random(Root):
    """A quantity with a known law, which becomes a contour only if it cannot stay a law."""

    def __init__(self, law: Any, streams: Streams) -> None:
        self.law, self._streams, self.key, self.name = law, streams, uuid.uuid4().hex, None

    @cached_property
    def contour(self) -> Contour:
        return contour_from(self.law, streams=self._streams)

    @property
    def origins(self) -> frozenset[str]:
        return frozenset({self.key})


@dataclass(frozen=True, eq=False)
class Call:
    """A function of quantities and constants. A `batched` one takes many points at once.

    `names` are what it calls its arguments, and `labels` what the user calls them.
    """

    function: Callable[..., Any]
    args: tuple[Any, ...]
    batched: bool = False
    names: Sequence[str | None] = ()
    labels: Sequence[str] = ()


class Joined(Root):
    """A call whose inputs have been joined by a rule, which it keeps in any later expression.

    The outputs of one function share a `group`.
    """

    def __init__(self, call: Call, dependence: Dependence, options: Options) -> None:
        self.call, self.dependence, self.options = call, dependence, options
        self.key = self.group = uuid.uuid4().hex
        self.name = None

    @property
    def costly(self) -> bool:
        """Whether the contour took work that a new propagation should not repeat."""
        raise NotImplementedError

    def check_unchanged(self) -> None:
        """Raise if the function no longer gives what it gave."""
        raise NotImplementedError

    @cached_property
    def sources(self) -> list[Root]:
        """The quantities that it is made from, at bottom."""
        return distinct(root for root in walk(self.call, lambda _: True) if isinstance(root, Root))

    @cached_property
    def origins(self) -> frozenset[str]:
        return frozenset().union(*(source.origins for source in self.sources))


def walk(call: Call, opens: Callable[[Joined], bool]) -> Iterator[Call | Root]:
    """Yield each call and each root once, arguments first, going into joins that are opened."""
    # A long sum nests deeper than Python can recurse.
    seen: set[int] = set()
    pending: list[tuple[Any, bool]] = [(call, False)]
    while pending:
        term, ready = pending.pop()
        term = term.call if isinstance(term, Joined) and opens(term) else term
        if ready:
            yield term
        elif isinstance(term, Call | Root) and id(term) not in seen:
            seen.add(id(term))
            pending.append((term, True))
            pending += (
                [(arg, False) for arg in reversed(term.args)] if isinstance(term, Call) else []
            )


def distinct(roots: Iterable[Root]) -> list[Root]:
    first: dict[Hashable, Root] = {}
    for root in roots:
        first.setdefault(root.key, root)
    return list(first.values())


def check_independent(origins: Sequence[frozenset[str]]) -> None:
    """Refuse to call quantities independent if any two have a source in common."""
    if sum(map(len, origins)) > len(frozenset().union(*origins)):
        raise ValueError(
            "These inputs cannot be independent: two of them are the same quantity, or come from "
            "the same contour or fit. Use dependence='unknown', pass their common source once, or "
            "use copy() for a different quantity with the same contour."
        )
