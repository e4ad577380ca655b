"""What the steps of a program show about it, before any number is put in."""

import math
from collections.abc import Container, Sequence
from itertools import combinations
from typing import NamedTuple

from possibly.extension.graph import Step
from possibly.extension.operations import JUMPS, OPERATIONS

_LINEAR = frozenset({"add", "subtract", "negative", "scale"})
# Monotone in each operand while the other is held, away from poles and the edges of domains.
_MONOTONE = frozenset({"share", "root_share", "root_gap", "maximum", "minimum"})
_CONVEX = frozenset({"absolute", "cosh", "exp", "hypot", "maximum"})


def dependencies(steps: Sequence[Step]) -> list[int]:
    """Return the inputs that each step depends on, as the bits of an integer."""
    masks: list[int] = []
    for op, args, number in steps:
        mask = 1 << int(number) if op == "input" else 0
        for arg in args:
            mask |= masks[arg]
        masks.append(mask)
    return masks


def disjoint(masks: Sequence[int]) -> bool:
    return len(masks) < 2 or not any(a & b for a, b in combinations(masks, 2))


def used_once(steps: Sequence[Step]) -> list[bool]:
    """Return whether each step is continuous and reaches each of its inputs by one path."""
    masks, once = dependencies(steps), list[bool]()
    for op, args, _ in steps:
        apart = op not in JUMPS and disjoint([masks[arg] for arg in args])
        once.append(not masks[len(once)] or (apart and all(once[arg] for arg in args)))
    return once


def degrees(steps: Sequence[Step], columns: Container[int]) -> list[float]:
    """Return each step's degree as a polynomial in some columns alone; infinity if it has none."""
    found: list[float] = []
    for (op, args, number), mask in zip(steps, dependencies(steps), strict=True):
        operands = [found[arg] for arg in args]
        if op == "input" or not mask:
            found.append(0 if not mask else 1 if int(number) in columns else math.inf)
        elif op in _LINEAR:
            found.append(max(operands))
        elif op == "multiply" or (op == "divide" and operands[1] == 0):
            found.append(sum(operands))
        else:
            found.append(2 * operands[0] if (op, number) == ("power", 2) else math.inf)
    return found


class _Shape(NamedTuple):
    """The inputs, as bits, in which a step may turn, bend upward or bend downward."""

    turns: int = 0
    up: int = 0
    down: int = 0

    @property
    def bends(self) -> int:
        return self.up | self.down

    def times(self, factor: float) -> "_Shape":
        return self if factor > 0 else _Shape(self.turns, self.down, self.up)


def extreme_at_ends(steps: Sequence[Step]) -> tuple[int, int]:
    """Return the inputs at one end of which the last step is least, and those where it is most.

    With the other inputs held, it is monotone in them, or concave, or convex. The direction may
    depend on those others, as in a product or a ratio of linear functions.
    """
    masks, shapes = dependencies(steps), list[_Shape]()
    for mask, (op, args, number) in zip(masks, steps, strict=True):
        if not (args and mask):
            shapes.append(_Shape())
            continue
        a, b = shapes[args[0]], shapes[args[1]] if len(args) > 1 else _Shape()
        last, both = steps[args[-1]], masks[args[0]] & masks[args[-1]] if len(args) > 1 else 0
        bends = a.bends | b.bends
        turns = a.turns | b.turns | both & bends
        if op in ("guard", "negative", "scale") or (op == "divide" and last.op == "constant"):
            factor = {"guard": 1, "negative": -1, "scale": number, "divide": last.number}[op]
            shapes.append(a.times(factor))
        elif op in _LINEAR:
            b = b.times(1 if op == "add" else -1)
            shapes.append(_Shape(turns, a.up | b.up, a.down | b.down))
        elif op == "multiply":
            shapes.append(_Shape(turns | both, bends | both, bends | both))
        elif op in ("divide", "over_positive"):
            shapes.append(_Shape(turns, bends | masks[args[1]], bends | masks[args[1]]))
        else:
            monotone = op in _MONOTONE or OPERATIONS[op].rises or _odd(op, number)
            turns = turns | both * (op != "share") if monotone else mask
            convex = op in _CONVEX or (op == "power" and number % 2 == 0)
            shapes.append(_Shape(turns, mask, bends if convex else mask))
    turns, up, down = shapes[-1]
    return masks[-1] & ~(turns & up), masks[-1] & ~(turns & down)


def _odd(op: str, exponent: float) -> bool:
    return op == "power" and exponent % 2 != 0


def gates(steps: Sequence[Step]) -> list[int]:
    """Return the outermost steps, the last aside, through which alone several inputs act."""
    masks, last = dependencies(steps), len(steps) - 1
    # The steps that lie on every path from each step to the last.
    passed = [-1] * last + [0]
    for index in range(last, -1, -1):
        for arg in steps[index].args:
            passed[arg] &= passed[index] | 1 << index
    inputs = [(masks[at], passed[at]) for at, step in enumerate(steps) if step.op == "input"]
    smooth: list[bool] = []
    for op, args, _ in steps:
        smooth.append(op not in JUMPS and all(smooth[arg] for arg in args))
    found, taken = [], 0
    for index in range(last - 1, -1, -1):
        mask = masks[index]
        several = smooth[index] and mask.bit_count() > 1 and not mask & taken
        if several and all(later >> index & 1 for bit, later in inputs if bit & mask):
            found.append(index)
            taken |= mask
    return found
