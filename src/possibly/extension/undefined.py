"""Comparisons with a value that is undefined, which NumPy makes false without passing the NaN on.

An enclosure sees only where a step is defined, so it would miss the branch that is taken elsewhere.
"""

from functools import partial, reduce

import numpy as np

from possibly.extension.graph import Graph, Step
from possibly.extension.operations import CONDITIONS, domain_of
from possibly.extension.program import Program
from possibly.numerics.intervals import ENTIRE

_DROPPING = frozenset({"maximum", "minimum", "patched"})


def with_domains_compared(program: Program) -> Program:
    """Return the program with each comparison also asking whether its operand is defined."""
    limited = any(domain_of(op, number) for op, _, number in program.steps)
    if not (limited and any(step.op in CONDITIONS for step in program.steps)):
        return program
    graph = _Tracking()
    nodes: list[int] = []
    for op, args, number in program.steps:
        nodes.append(graph.copied(Step(op, tuple(nodes[arg] for arg in args), number)))
    return Program(graph, nodes[program.outputs[0]])


class _Tracking(Graph):
    """A graph that knows, as a condition, where each step that was copied in is defined."""

    def __init__(self) -> None:
        super().__init__()
        self._always = self.constant(1.0)
        self._defined: dict[int, int] = {}

    def copied(self, step: Step) -> int:
        op, args, number = step
        node = self.apply(op, *args, number=number)
        if op in ("positive", "nonnegative") and (inside := self.defined(*args)) != self._always:
            return self.apply("where", inside, node, self._otherwise(args[0]))
        return node

    def defined(self, node: int) -> int:
        for at in sorted(self.cone(node) - self._defined.keys()):
            self._defined[at] = self._inside(self.steps[at])
        return self._defined[node]

    def _inside(self, step: Step) -> int:
        op, args, number = step
        own = [self._defined[arg] for arg in args]
        if op in CONDITIONS:
            return self._always
        if op == "where":
            return self.apply(op, args[0], *own[1:])
        if domain := domain_of(op, number):
            within = self._within(args[0], *domain)
            if op == "general_power":
                broken = self.apply("positive", self.apply("modulo", args[1], number=1.0))
                within = self.apply("either", within, self.apply("not", broken))
            own.append(within)
        return reduce(partial(self.apply, "both"), own, self._always)

    def _within(self, node: int, low: float, high: float) -> int:
        """Return the condition that a step is within limits, bar those that it can never pass."""
        alone = Program(self, node)
        anywhere = np.broadcast_to(ENTIRE, (alone.columns.max(initial=0) + 1, 2, 1))
        least, most = alone.enclose(anywhere).ends[0, :, 0]
        pairs = [(node, self.constant(low))] * int(least < low)
        pairs += [(self.constant(high), node)] * int(most > high)
        tests = (self.apply("nonnegative", self.apply("subtract", *pair)) for pair in pairs)
        return reduce(partial(self.apply, "both"), tests, self._always)

    def _otherwise(self, margin: int) -> int:
        """Return what a comparison gives where it is undefined: false, or else either way.

        NaN != 0 is true, and `max`, `fmax` and `xlogy` may drop a NaN before it is compared.
        """
        dropping = (at for at in self.cone(margin) if self.steps[at].op in _DROPPING)
        unsure = any(self._defined[at] != self._always for at in dropping)
        false = self.constant(0.0)
        if unsure or self.steps[margin].op == "absolute":
            return self.apply("between", false, self._always, number=2.0)
        return false
