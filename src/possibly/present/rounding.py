"""Writing numbers with no more digits than they have earned. Bounds round to the safe side."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import Literal

import numpy as np

from possibly.measure.contour import Contour, FiniteContour, LineContour
from possibly.measure.sets import LabelSet, RealSet
from possibly.numerics.arrays import Array

Toward = Literal["down", "nearest", "up"]

_MODES = {"down": ROUND_FLOOR, "nearest": ROUND_HALF_EVEN, "up": ROUND_CEILING}
_DIGITS = 4
_MOST_PIECES = 8
_MOST_LABELS = 20


def number(
    value: float, error: float = 0.0, *, toward: Toward = "nearest", span: float = math.inf
) -> str:
    """Write `value` to four digits, or to the first digit of its `error` if that comes sooner.

    `span` is the distance to a number that this one must be told apart from, such as the other end
    of its interval; more digits are written where that takes them.

    >>> number(134.0512, 0.15, toward="up"), number(1e9 + 0.25, span=1.0), number(2.5)
    ('134.1', '1000000000.25', '2.5')
    """
    if value == 0 or not math.isfinite(value):
        return f"{value + 0.0:g}"
    lead = _place(value)
    near = _place(span) if 0 < span < math.inf else lead + 1
    place = min(lead - _DIGITS + 1, near - 2)
    if 0 < error < math.inf:
        place = max(place, min(_place(error), lead - 1, near - 1))
    place = max(min(place, 0) if 0 <= lead < 6 else place, lead - 16)
    # The last bits of a float are noise, which must not push 8.1 out to 8.101.
    exact = Decimal(f"{value:.15g}" if lead - place < 12 else repr(float(value)))
    context = Context(prec=40)
    kept = exact.quantize(Decimal(f"1e{place}"), _MODES[toward], context)
    if kept == exact:
        kept = kept.normalize(context)
    return f"{kept:f}" if -5 < lead < max(6, lead - place + 1) else f"{kept:e}".replace("e+", "e")


def _place(value: float) -> int:
    """Return the power of ten of the first digit."""
    return Decimal(repr(float(value))).adjusted()


def percent(share: float) -> str:
    """Write a confidence as a percentage, in full."""
    return f"{Decimal(repr(float(share))).scaleb(2).normalize():f}%"


def height(contour: Contour, value: float, *, toward: Toward = "up") -> str:
    """Write a possibility, rounded up, or a necessity, rounded down, to the contour's accuracy."""
    error = float(contour.standard_errors(np.array(value))) + contour.accuracy.error
    return number(value, error, toward=toward, span=100 * (1 - value) if value > 0.99 else math.inf)


def end_errors(contour: LineContour, alpha: float) -> Array:
    """Return how far each end of {π > alpha} moves when π moves by one standard error."""
    ends = _ends(contour.cut(alpha, strict=True))
    error = float(contour.standard_errors(np.array(alpha)))
    moves = []
    if error > 0:
        for level in (max(alpha - error, alpha / 2), min(alpha + error, (1 + alpha) / 2)):
            moved = _ends(contour.cut(level, strict=True))
            moved = moved[np.isfinite(moved)]
            if moved.size:
                moves.append(np.abs(ends[:, None] - moved).min(axis=1))
    return np.where(np.isfinite(ends), np.mean(moves, axis=0) if moves else 0.0, 0.0)


def _ends(region: RealSet) -> Array:
    return np.array(region.intervals, dtype=float).ravel()


def region(contour: LineContour | FiniteContour, alpha: float) -> str:
    """Write {π > alpha} with its ends rounded outward, to their accuracy."""
    if isinstance(contour, FiniteContour):
        return _labels(contour.cut(alpha, strict=True))
    return intervals(contour.cut(alpha, strict=True), end_errors(contour, alpha))


def intervals(members: RealSet, errors: Array | float = 0.0) -> str:
    """Write a set rounded outward. `errors` has one entry for each end, in order."""
    if members.integer or not members:
        pieces = members.text().split(" ∪ ")
    else:
        ends = members.intervals
        flat = [-math.inf, *(end for pair in ends for end in pair), math.inf]
        texts = []
        for index, error in enumerate(np.broadcast_to(errors, 2 * len(ends))):
            before, end, after = flat[index : index + 3]
            span = min((gap for gap in (end - before, after - end) if gap > 0), default=math.inf)
            texts.append(number(end, error, toward="up" if index % 2 else "down", span=span))
        pieces = [
            f"{'(' if low == '-inf' else '['}{low}, {high}{')' if high == 'inf' else ']'}"
            for low, high in zip(texts[::2], texts[1::2], strict=True)
        ]
    if len(pieces) > _MOST_PIECES:
        return f"{' ∪ '.join([*pieces[:3], '…', *pieces[-2:]])} ({len(pieces):,} pieces)"
    return " ∪ ".join(pieces)


def _labels(members: LabelSet) -> str:
    if len(members) <= _MOST_LABELS:
        return repr(members)
    first = [repr(label) for label in members.space if label in members][:_MOST_LABELS]
    return f"{{{', '.join(first)}, …}} ({len(members):,} labels)"
