"""Tracing a predicate into a condition, following both ways at each `and`, `or` and `if`."""

from collections.abc import Callable
from typing import Any

from possibly.extension.operations import CONDITIONS
from possibly.extension.space import Space
from possibly.extension.symbols import Tape, UntraceableError, truth
from possibly.extension.tracing import record, symbols

_MOST_PATHS = 256


class _UndecidedError(BaseException):
    """A path has met a new branch. No `except Exception` in the predicate can swallow this."""


class Forking(Tape):
    """A tape that runs a predicate once for each way its branches can go."""

    def __init__(self) -> None:
        super().__init__()
        self._decided: dict[int, bool] = {}
        self._paths = 0

    def decide(self, condition: int) -> bool:
        remaining = self._assuming(condition)
        if (value := self.value(remaining)) is not None:
            return bool(value)
        while (step := self.steps[remaining]).op == "not":
            remaining = step.args[0]
        raise _UndecidedError(remaining)

    def _assuming(self, node: int) -> int:
        """Return a condition as simplified by the branches taken so far."""
        op, args, _ = self.steps[node]
        if node not in self._decided and op in CONDITIONS - {"positive", "nonnegative"}:
            node = self.apply(op, *map(self._assuming, args))
        return self.constant(float(self._decided[node])) if node in self._decided else node

    def condition(self, predicate: Callable[[Any], Any], space: Space) -> int:
        """Return the node that is 1 where the predicate holds, and 0 elsewhere."""
        self._paths += 1
        if self._paths > 2 * _MOST_PATHS:
            raise UntraceableError(f"it has more than {_MOST_PATHS} branches")
        try:
            results = record(self, predicate, symbols(self, space))
            return self._assuming(truth(results[None]).node)
        except _UndecidedError as undecided:
            (branch,) = undecided.args
        earlier, ways = self._decided, []
        for taken in (True, False):
            self._decided = {**earlier, branch: taken}
            ways.append(self.condition(predicate, space))
        self._decided = earlier
        return self._either_way(branch, *ways)

    def _either_way(self, branch: int, then: int, otherwise: int) -> int:
        opposite = self.apply("not", branch)
        if self.value(then) == 1:
            return self.apply("either", branch, otherwise)
        if self.value(otherwise) == 1:
            return self.apply("either", opposite, then)
        ways = self.apply("both", branch, then), self.apply("both", opposite, otherwise)
        return self.apply("either", *ways)
