"""Tapes that run a function once for each way its branches can go, and join the results."""

import dis
import sys
from collections.abc import Callable, Hashable
from typing import TypeVar

from possibly.extension.graph import COMMUTATIVE
from possibly.extension.operations import CONDITIONS
from possibly.extension.sheets import MOST_SWITCHES
from possibly.extension.symbols import Symbol, Tape, UntraceableError

Traced = TypeVar("Traced")
_MOST_PATHS, _MOST_CHOICES = 256, 8


class _UndecidedError(BaseException):
    """A path has met a new branch. No `except Exception` in the function can swallow this."""


class Forking(Tape):
    """Follows both ways at each `and`, `or` and `if`."""

    def __init__(self) -> None:
        super().__init__()
        self._decided: dict[int, bool] = {}
        self._paths = 0

    def decide(self, condition: int) -> bool:
        remaining = self.assuming(condition)
        if (value := self.value(remaining)) is not None:
            return bool(value)
        while (step := self.steps[remaining]).op == "not":
            remaining = step.args[0]
        raise _UndecidedError(remaining)

    def assuming(self, node: int) -> int:
        """Return a condition as simplified by the branches taken so far."""
        op, args, _ = self.steps[node]
        if node not in self._decided and op in CONDITIONS - {"positive", "nonnegative"}:
            node = self.apply(op, *map(self.assuming, args))
        return self.constant(float(self._decided[node])) if node in self._decided else node

    def follow(
        self, run: Callable[[], Traced], join: Callable[[int, Traced, Traced], Traced]
    ) -> Traced:
        """Return what `run` gives on all paths. `join` takes a condition and its two results."""
        self._paths += 1
        if self._paths > 2 * _MOST_PATHS:
            raise UntraceableError(f"it has more than {_MOST_PATHS} branches")
        try:
            return run()
        except _UndecidedError as undecided:
            (branch,) = undecided.args
        earlier, ways = self._decided, []
        for taken in (True, False):
            self._decided = {**earlier, branch: taken}
            ways.append(self.follow(run, join))
        self._decided = earlier
        return join(branch, *ways)


class Selecting(Forking):
    """Follows the comparisons that NumPy, `max` and `min` make, but no `if` of the function's."""

    def __init__(self) -> None:
        super().__init__()
        self._kept: set[int] = set()

    def decide(self, condition: int) -> bool:
        # Beyond Symbol.__bool__ is the code that asked.
        asker = sys._getframe(2)
        in_numpy = asker.f_globals.get("__name__", "").startswith("numpy.")
        in_builtin = "CALL" in dis.opname[asker.f_code.co_code[asker.f_lasti]]
        if not (in_numpy or in_builtin) or len(self._decided) > _MOST_CHOICES:
            return Tape.decide(self, condition)
        return super().decide(condition)

    def selected(
        self, branch: int, then: dict[Hashable, Symbol], otherwise: dict[Hashable, Symbol]
    ) -> dict[Hashable, Symbol]:
        """Return g(max(a, b)) from the results g(a) where a > b, and g(b) elsewhere."""
        op, (margin, *_), _ = self.steps[branch]
        step, zero = self.steps[margin], self.constant(0.0)
        a, b = step.args if step.op == "subtract" else (margin, zero)
        known: dict[tuple[int, int], int | None] = {
            (a, b): self.apply("maximum", a, b),
            (b, a): self.apply("minimum", a, b),
        }
        nodes = {
            key: self._common(value.node, otherwise[key].node, known) if key in otherwise else None
            for key, value in then.items()
        }
        if op not in ("positive", "nonnegative") or then.keys() != otherwise.keys():
            self.refuse("it branches on an input")
        for key in [key for key, node in nodes.items() if node is None]:
            # A constant has been folded into one result, so the two are kept as they are.
            nodes[key] = self.apply("where", branch, then[key].node, otherwise[key].node)
            self._kept.add(branch)
        if len(self._kept) > MOST_SWITCHES:
            self.refuse("it branches on an input")
        return {key: Symbol(self, node) for key, node in nodes.items() if node is not None}

    def _common(self, one: int, other: int, known: dict[tuple[int, int], int | None]) -> int | None:
        """Return a node for two that differ only by pairs with a known stand-in, if they do."""
        if one == other:
            return one
        if (one, other) not in known:
            known[one, other] = None
            (op, args, number), rival = self.steps[one], self.steps[other]
            alike = bool(args) and (op, number) == (rival.op, rival.number)
            for order in [rival.args, rival.args[::-1]][: alike * (1 + (op in COMMUTATIVE))]:
                parts = [self._common(*pair, known) for pair in zip(args, order, strict=True)]
                if len(found := [part for part in parts if part is not None]) == len(parts):
                    known[one, other] = self.apply(op, *found, number=number)
                    break
        return known[one, other]
