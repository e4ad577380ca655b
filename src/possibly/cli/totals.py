"""Spotting the totals that people add below their data."""

import re
import string
from collections.abc import Sequence

import numpy as np

from possibly.cli.grid import Grid
from possibly.numerics.arrays import Array

_TOTALS = "(grand |sub-?)?totals?|totale|totaal|gesamt|summe|sum"
_SUMMARIES = (
    r"mean|average|avg|median|mittelwert|moyenne|variance|(std?|standard)\W*dev(iation)?|std"
)
_TOTAL = re.compile(rf"\W*({_TOTALS})\W*(\(.*\)\W*)?", re.IGNORECASE)
_SUMMARY = re.compile(rf"\W*({_TOTALS}|{_SUMMARIES})\W*(\(.*\)\W*)?", re.IGNORECASE)
# Within a table "Total protein" is data, but its last row may well start "Total for May".
_FOOT = re.compile(rf"\W*({_TOTALS})\b", re.IGNORECASE)
_LAST_ROWS = 4


def labelled_totals(rows: Grid) -> dict[int, int]:
    """Return the rows that call themselves a total, each with the column that says so."""
    found = {}
    worded = np.flatnonzero(rows.start_with(string.ascii_letters + " "))
    labels = rows.take(worded).column(0)
    for label in filter(_TOTAL.fullmatch, set(labels)):
        found[int(worded[labels.index(label)])] = 0
    for index in range(max(len(rows) - _LAST_ROWS, 1), len(rows)):
        for place, cell in enumerate(rows[index]):
            foot = (index, place) == (len(rows) - 1, 0) and _FOOT.match(cell)
            named = foot or _SUMMARY.fullmatch(cell)
            if named and cell not in rows.take(slice(index)).column(place):
                found[index] = place
    return found


def ends_unlabelled(rows: Grid) -> bool:
    """Return whether the last row alone has an empty first cell."""
    return not rows[-1][0].strip() and all(map(str.strip, rows.take(slice(-1)).column(0)))


def ends_in_sums(columns: Sequence[Array], *, or_means: bool) -> bool:
    """Return whether the last row sums a column, and sums or averages every other one.

    With `or_means` it need sum none.
    """

    def ends_in(values: Array, divisor: int, tolerance: float) -> bool:
        return bool(np.isclose((values[:-1] / divisor).sum(), values[-1], tolerance, 0))

    def stands_out(x: Array) -> bool:
        # A sum of one or two terms is too often a coincidence.
        return int(np.count_nonzero(x)) > 3 and (or_means or ends_in(x, 1, 1e-4))

    with np.errstate(over="ignore", invalid="ignore"):
        return any(map(stands_out, columns)) and all(
            ends_in(x, 1, 1e-4) or ends_in(x, x.size - 1, 0.02) for x in columns
        )
