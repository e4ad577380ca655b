"""A function as a list of elementary steps, in which each distinct step appears once."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple


class Step(NamedTuple):
    """An operation on the results of earlier steps. An input's `number` is its column."""

    op: str
    args: tuple[int, ...] = ()
    number: float = 0.0


Steps = tuple[Step, ...]
COMMUTATIVE = frozenset({"add", "multiply", "minimum", "maximum", "both", "either"})


class Graph:
    """Builds steps, dropping those that change nothing, so that x − x is 0 and x·x a square."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._known: dict[Step, int] = {}

    def constant(self, value: float) -> int:
        return self._intern(Step("constant", (), value + 0.0))

    def input(self, column: int) -> int:
        return self._intern(Step("input", (), column))

    def value(self, node: int) -> float | None:
        """Return the value of a constant, and None for any other step."""
        step = self.steps[node]
        return step.number if step.op == "constant" else None

    def apply(self, op: str, *args: int, number: float = 0.0) -> int:
        """Return the step that applies `op`, or a simpler one with the same value."""
        if op in COMMUTATIVE:
            args = tuple(sorted(args, key=lambda node: (self.value(node) is not None, node)))
        simpler = self._simplified(op, args, number) if args else None
        return self._intern(Step(op, args, number)) if simpler is None else simpler

    def total(self, terms: Iterable[int]) -> int:
        """Return the sum of steps."""
        result = self.constant(0.0)
        for term in terms:
            result = self.apply("add", result, term)
        return result

    def replay(
        self, steps: Sequence[Step], swap: Callable[[int, Step], int | None] = lambda *_: None
    ) -> list[int]:
        """Copy steps in and return where each went. `swap` may give a node to stand for one."""
        nodes: list[int] = []
        for index, (op, args, number) in enumerate(steps):
            step = Step(op, tuple(nodes[arg] for arg in args), number)
            node = swap(index, step)
            nodes.append(self.apply(op, *step.args, number=number) if node is None else node)
        return nodes

    def cone(self, *outputs: int) -> set[int]:
        """Return some nodes, and all that they are made from."""
        needed, pending = set(outputs), list(outputs)
        while pending:
            for arg in self.steps[pending.pop()].args:
                if arg not in needed:
                    needed.add(arg)
                    pending.append(arg)
        return needed

    def extract(self, *outputs: int) -> tuple[Steps, list[int]]:
        """Return just the steps that the outputs need, and the outputs' places among them."""
        place = {node: index for index, node in enumerate(sorted(self.cone(*outputs)))}
        steps = tuple(
            Step(op, tuple(place[arg] for arg in args), number)
            for op, args, number in (self.steps[node] for node in place)
        )
        return steps, [place[output] for output in outputs]

    def _intern(self, step: Step) -> int:
        node = self._known.setdefault(step, len(self.steps))
        if node == len(self.steps):
            self.steps.append(step)
        return node

    def _simplified(self, op: str, args: tuple[int, ...], number: float) -> int | None:
        first, same = args[0], len(args) == 2 and args[0] == args[1]
        inner, left, right = self.steps[first], self.value(first), self.value(args[-1])
        match op:
            case "add" | "subtract" if right == 0:
                return first
            case "subtract" if same:
                return self.constant(0.0)
            case "divide" if right == 1:
                return first
            case "divide" if same and left is None:
                return self.constant(1.0)
            case "multiply" if right is not None:
                return self.apply("scale", first, number=right)
            case "multiply" if same:
                return self.apply("power", first, number=2.0)
            case "scale" if number == 0 or left in (0, 1):
                return self.constant(number * (left or 0.0))
            case "scale" | "power" if number == 1:
                return first
            case "power" if number == 0:
                return self.constant(1.0)
            case "negative" if left is not None:
                return self.constant(-left)
            case "negative" | "not" if inner.op == op:
                return inner.args[0]
            case "minimum" | "maximum" | "both" | "either" if same:
                return first
            case "not" if left is not None:
                return self.constant(1 - left)
            case "both" | "either" if right is not None:
                return first if (right == 1) == (op == "both") else args[1]
            case "where" if left is not None or args[1] == args[2]:
                return args[1] if left else args[2]
            case "patched" if (at := self.value(args[1])) is not None:
                return first if at else args[2]
        return None
