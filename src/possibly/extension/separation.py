"""Cutting a function into parts that share no input.

Interval arithmetic is exact where each input is used once. So only the parts that reuse an input
need a search, each in its own few dimensions, and the rest of the function joins their ranges.
"""

from collections import Counter

from possibly.extension.graph import Graph
from possibly.extension.operations import JUMPS
from possibly.extension.program import Program
from possibly.extension.rewriting import MOST_STEPS
from possibly.extension.structure import dependencies, disjoint, gates, used_once

_SIGNS = {"add": (1, 1), "subtract": (1, -1), "negative": (-1,)}
_DEEPEST = 150


def separate(program: Program, width: int) -> tuple[Program, list[Program]]:
    """Return a frame, and the parts for its columns from `width` on.

    The frame uses each column once, unless the function cannot be cut so.
    """
    if program.single_use:
        return program, []
    cutter = _Cutter(program, width)
    frame = Program(cutter.graph, cutter.frame(cutter.output, 0))
    parts = [Program(cutter.graph, part) for part in cutter.parts]
    if len(frame.steps) > 1 or not parts:
        return frame, parts
    return _gathered(parts[0], width) if len(parts[0].steps) <= MOST_STEPS else (parts[0], [])


def _gathered(program: Program, width: int) -> tuple[Program, list[Program]]:
    """Return a frame with one column, from `width` on, for each part that has inputs to itself.

    This frame may use a column many times, but has fewer of them.
    """
    graph = Graph()
    nodes, found = graph.replay(program.steps), gates(program.steps)
    columns = {index: graph.input(column) for column, index in enumerate(found, width)}
    frame = graph.replay(program.steps, lambda index, _: columns.get(index))[-1]
    return Program(graph, frame), [Program(graph, nodes[index]) for index in found]


class _Cutter:
    def __init__(self, program: Program, width: int) -> None:
        self.graph, self.width, self.steps = Graph(), width, program.steps
        self.nodes, self.output = self.graph.replay(program.steps), program.outputs[0]
        self.masks, self.once = dependencies(program.steps), used_once(program.steps)
        self.parts: list[int] = []

    def frame(self, index: int, depth: int) -> int:
        op, args, number = self.steps[index]
        if self.once[index]:
            return self.nodes[index]
        if depth < _DEEPEST and op in _SIGNS:
            return self._sum(index, depth)
        if depth < _DEEPEST and op not in JUMPS and disjoint([self.masks[arg] for arg in args]):
            operands = [self.frame(arg, depth + 1) for arg in args]
            return self.graph.apply(op, *operands, number=number)
        return self._part(self.nodes[index])

    def _part(self, node: int) -> int:
        self.parts.append(node)
        return self.graph.input(self.width + len(self.parts) - 1)

    def _sum(self, index: int, depth: int) -> int:
        """Regroup a sum, so that terms which share inputs are bounded together."""
        counts, graph = self._terms(index), self.graph
        totals = []
        for group in self._groups(list(counts)):
            alone = len(group) == 1
            total = graph.total(
                graph.apply(
                    "scale",
                    self.frame(term, depth + 1) if alone else self.nodes[term],
                    number=float(counts[term]),
                )
                for term in group
            )
            totals.append(total if alone else self._part(total))
        return graph.total(totals)

    def _terms(self, index: int) -> dict[int, int]:
        """Return how many times each term is added, net."""
        counts = Counter({index: 1})
        for node in range(index, -1, -1):
            op, args, _ = self.steps[node]
            if op in _SIGNS and node in counts and abs(counts[node]) < 2**40:
                count = counts.pop(node)
                for arg, sign in zip(args, _SIGNS[op], strict=True):
                    counts[arg] += sign * count
        return {term: counts[term] for term in sorted(counts) if counts[term]}

    def _groups(self, terms: list[int]) -> list[list[int]]:
        groups: list[tuple[int, list[int]]] = []
        seen = 0
        for term in terms:
            mask, members = self.masks[term], [term]
            if mask & seen:
                for other in [group for group in groups if group[0] & mask]:
                    groups.remove(other)
                    mask, members = mask | other[0], other[1] + members
            groups.append((mask, members))
            seen |= mask
        return [members for _, members in groups]
