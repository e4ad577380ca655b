"""Spotting the totals that people add below their data."""

import re
from collections.abc import Sequence

import numpy as np

from possibly.cli.sheets import Row
from possibly.numerics.arrays import Array

_TOTAL = re.compile(r"\W*((grand |sub-?)?totals?|totale|totaal|gesamt|summe|sum)\W*", re.IGNORECASE)
_SUMMARY = re.compile(r"\W*(mean|average|median)\W*", re.IGNORECASE)
_LAST_ROWS = 4


def labelled_totals(rows: Sequence[Row]) -> dict[int, int]:
    """Return the rows that call themselves a total, each with the column that says so."""
    found = {}
    for label in filter(_TOTAL.fullmatch, {row[0] for row in rows if row[0][:1].isalpha()}):
        found[next(index for index, row in enumerate(rows) if row[0] == label)] = 0
    for index in range(max(len(rows) - _LAST_ROWS, 1), len(rows)):
        for place, cell in enumerate(rows[index]):
            named = _TOTAL.fullmatch(cell) or _SUMMARY.fullmatch(cell)
            if named and all(row[place] != cell for row in rows[:index]):
                found[index] = place
    return found


def ends_in_sums(columns: Sequence[Array]) -> bool:
    """Return whether the last row sums a column, and sums or averages every other one."""

    def ends_in(values: Array, divisor: int, tolerance: float) -> bool:
        return bool(np.isclose((values[:-1] / divisor).sum(), values[-1], tolerance, 0))

    # A sum of one or two terms is too often a coincidence.
    with np.errstate(over="ignore", invalid="ignore"):
        return any(np.count_nonzero(x) > 3 and ends_in(x, 1, 1e-4) for x in columns) and all(
            ends_in(x, 1, 1e-4) or ends_in(x, x.size - 1, 0.02) for x in columns
        )
