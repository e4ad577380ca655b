"""Expressions in uncertain quantities, and which of those count as separate inputs."""

import uuid
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from possibly.extension.dependence import Dependence
from possibly.extension.options import Options
from possibly.extension.symbols import SymbolArray
from possibly.extension.tracing import by_output, single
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


@dataclass(frozen=True)
class Formula:
    """Calls in order. An argument is a position among the roots and results, or a constant."""

    calls: list[tuple[Callable[..., Any], list[tuple[int | None, Any]], bool]] = field(repr=False)

    @cached_property
    def _bare(self) -> Callable[..., Any] | None:
        """The one function, if it takes the roots just as they come."""
        function, args, batched = self.calls[0]
        in_order = all(at == index for index, (at, _) in enumerate(args))
        return function if len(self.calls) == 1 and in_order and not batched else None

    def __call__(self, *values: Any) -> Any:
        if self._bare is not None:
            return self._bare(*values)
        held = list(values)
        for function, args, batched in self.calls:
            if batched and not isinstance(function, np.ufunc):
                held.append(_at_one_point(function, args, held))
            else:
                held.append(function(*[fixed if at is None else held[at] for at, fixed in args]))
        return held[-1]

    def on_batch(self, *values: Any) -> Any:
        held = list(values)
        for function, args, _ in self.calls:
            held.append(function(*[fixed if at is None else held[at] for at, fixed in args]))
        return held[-1]


def _at_one_point(
    function: Callable[..., Any], args: list[tuple[int | None, Any]], held: list[Any]
) -> Any:
    def batch(value: Any) -> Any:
        array = np.asarray(value)[None]
        return array.view(SymbolArray) if array.dtype == object else array

    results = by_output(function(*[fixed if at is None else batch(held[at]) for at, fixed in args]))
    values = {key: single(value) for key, value in results.items()}
    return values.get(None, values)


@dataclass(frozen=True)
class Plan:
    """One propagation: a function of separate `roots`, joined by one rule."""

    roots: list[Root]
    names: list[str]
    formula: Formula
    dependence: Dependence
    options: Options

    @property
    def batched(self) -> bool:
        return all(batched for _, _, batched in self.formula.calls)


def plan(top: Joined) -> Plan:
    """Decide which earlier results stay whole, and which are opened up into their own inputs."""
    opened: set[str] = set()
    dependence, options = top.dependence, top.options
    while True:
        terms = list(walk(top.call, lambda join: join.key in opened))
        roots = distinct(term for term in terms if isinstance(term, Root))
        joins = [root for root in roots if isinstance(root, Joined)]
        if not joins or (len(roots) == 1 and joins[0].costly):
            break
        if len(joins) == len(roots) and len({join.group for join in joins}) == 1:
            chosen, dependence = joins, joins[0].dependence
        elif chosen := _entangled(roots):
            if any(join.dependence != dependence and len(join.sources) > 1 for join in chosen):
                dependence = "unknown"
        else:
            chosen = [join for join in joins if _dissolves(join, dependence)]
        if not chosen:
            break
        opened.update(join.key for join in chosen)
        for join in chosen:
            join.check_unchanged()
            options = options.after(join.options)
    if dependence == "independent":
        check_independent([root.origins for root in roots])
    formula, names = _flattened(terms, roots, opened)
    return Plan(roots, names, formula, dependence, options)


def _entangled(roots: list[Root]) -> list[Joined]:
    """Return the joins that are made from something that another root is made from."""
    sources = [root.sources if isinstance(root, Joined) else [root] for root in roots]
    uses = Counter(source.key for each in sources for source in each)
    return [
        root
        for root in roots
        if isinstance(root, Joined) and any(uses[source.key] > 1 for source in root.sources)
    ]


def _dissolves(join: Joined, dependence: Dependence) -> bool:
    """Return whether a join says no more than the rule around it would say of its inputs."""
    sampled = join.dependence == "independent" and join.costly
    return join.dependence == dependence or (len(join.sources) == 1 and not sampled)


def check_independent(origins: Sequence[frozenset[str]]) -> None:
    """Refuse to call quantities independent if any two have a source in common."""
    if sum(map(len, origins)) > len(frozenset().union(*origins)):
        raise ValueError(
            "These inputs cannot be independent: two of them are the same quantity, or come from "
            "the same contour or fit. Use dependence='unknown', pass their common source once, or "
            "use copy() for a different quantity with the same contour."
        )


def _flattened(
    terms: list[Call | Root], roots: list[Root], opened: set[str]
) -> tuple[Formula, list[str]]:
    place: dict[Hashable, int] = {root.key: index for index, root in enumerate(roots)}
    names, calls = [root.name for root in roots], list[Any]()
    for call in (term for term in terms if isinstance(term, Call)):
        args = [a.call if isinstance(a, Joined) and a.key in opened else a for a in call.args]
        spots = [
            place[arg.key]
            if isinstance(arg, Root)
            else place[arg]
            if isinstance(arg, Call)
            else None
            for arg in args
        ]
        for index, at in enumerate(spots):
            if at is not None and at < len(roots):
                own = names[at] or (call.names[index] if index < len(call.names) else None)
                names[at] = call.labels[index] if call.labels else own
        pairs = [(at, arg if at is None else None) for at, arg in zip(spots, args, strict=True)]
        place[call] = len(roots) + len(calls)
        calls.append((call.function, pairs, call.batched))
    names = [name or "input" for name in names]
    uses = Counter(names)
    unique = [
        name if name and uses[name] == 1 else f"{name}[{index}]" for index, name in enumerate(names)
    ]
    return Formula(calls), unique
