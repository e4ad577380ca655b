"""Reading numbers as people write them, and refusing to guess."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from possibly.cli.names import quoted
from possibly.numerics.arrays import Array

MARKS = {"point": ".", "comma": ","}
YES_NO = {"true": "1", "yes": "1", "false": "0", "no": "0"}
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "-", ".", "?"})

_PLAIN = str.maketrans("−–．，\xa0\u202f\u2009'’", "--.,     ")
_OTHER = {".": ",", ",": "."}
_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)([1-9]\d{{0,2}}([ {group}])\d{{3}}(\2\d{{3}})*|\d*)"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, group in _OTHER.items()
}


class CellError(ValueError):
    """The cell at `index` of a column cannot be read; `fix` is the option that settles it."""

    def __init__(self, index: int, problem: str, fix: str | None = None) -> None:
        super().__init__(problem)
        self.index, self.fix = index, fix


def readings(cell: str) -> dict[str, float]:
    """Return the cell's value under each decimal mark that makes a number of it."""
    text = cell.translate(_PLAIN).strip()
    return {
        mark: float(text.replace(" ", "").replace(_OTHER[mark], "").replace(mark, "."))
        for mark, pattern in _PATTERNS.items()
        if pattern.fullmatch(text)
    }


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def is_truth(cell: str) -> bool:
    return cell.strip().lower() in YES_NO


def missing(index: int, cell: str) -> CellError:
    problem = f"{quoted(cell.strip())} is a missing value" if cell.strip() else "the cell is empty"
    return CellError(index, problem, "Fill it in, or leave such rows out with --drop-missing.")


def evident_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark of most cells that can be read in one way only."""
    marked = map(readings, (cell for cell in cells if "." in cell or "," in cell))
    votes = Counter(islice((next(iter(found)) for found in marked if len(found) == 1), 101))
    return votes.most_common(1)[0][0] if votes else None


def read_numbers(cells: Sequence[str], mark: str | None, *, stated: bool) -> Array:
    """Return a column's numbers, given its decimal mark if that is known.

    Unless the user `stated` the mark, a cell such as 1.500 is never taken to group thousands.
    """
    joined = "\n".join(cells)
    if re.fullmatch(rf"[0-9eE+\-\n {mark or ''}]*", joined):
        try:
            values = np.array(joined.replace(",", ".").split("\n") if mark == "," else cells, float)
        except ValueError:
            pass  # Reading cell by cell finds the one at fault.
        else:
            if values.size == len(cells) and np.isfinite(values).all():
                return values
    return np.array([_number(index, cell, mark, stated) for index, cell in enumerate(cells)])


def _number(index: int, cell: str, mark: str | None, stated: bool) -> float:
    found, shown = readings(cell), quoted(cell.strip())
    if is_missing(cell):
        raise missing(index, cell)
    if not found or not np.isfinite(list(found.values())).all():
        raise CellError(index, f"{shown} is not a number")
    if len(set(found.values())) == 2 and not (stated or (mark and mark in cell)):
        raise CellError(
            index,
            f"{shown} could be {min(found.values(), key=abs):g} or "
            f"{max(found.values(), key=abs):g}",
            "Say which mark is the decimal one with --decimal point or --decimal comma.",
        )
    if mark and mark not in found:
        name = next(name for name in MARKS if MARKS[name] == mark)
        raise CellError(index, f"{shown} is not a number with a decimal {name} (see --decimal)")
    return found[mark] if mark else next(iter(found.values()))
