"""Reading numbers as people write them, and refusing to guess."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

import numpy as np
from fastnumbers import try_array
from numpy.typing import NDArray

from possibly.cli.names import quoted
from possibly.numerics.arrays import Array

MARKS = {"point": ".", "comma": ","}
YES_NO = {"true": "1", "yes": "1", "false": "0", "no": "0"}
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "-", ".", "?"})

_PLAIN = str.maketrans("−–．，\xa0\u202f\u2009'’", "--.,     ")
_LONGEST_NUMBER = 2000
_OTHER = {".": ",", ",": "."}
_FAULTY = re.compile(
    r"\W{0,2}(\d|[OoIl][.,]\d|[Ol]\d+[.,]\d)|#[A-Z/0]+[!?]$|(?i:[+-]?(inf|infinity|none|n\.[ad]\.)$)"
)
_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)([1-9]\d{{0,2}}(( \d{{3}})+|([{group}]\d{{3}})+)|\d*)"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, group in _OTHER.items()
}
_NUMBER = re.compile("|".join(pattern.pattern for pattern in _PATTERNS.values()))


class CellError(ValueError):
    """A cell cannot be read; `fix` is the option that settles it."""

    def __init__(self, problem: str, fix: str | None = None) -> None:
        super().__init__(problem)
        self.fix = fix


def _tidied(cell: str) -> str:
    text = cell.strip()
    return text.translate(_PLAIN).strip() if len(text) <= _LONGEST_NUMBER else ""


def readings(cell: str) -> dict[str, float]:
    """Return the cell's value under each decimal mark that makes a number of it."""
    text = _tidied(cell)
    return {
        mark: float(text.replace(" ", "").replace(_OTHER[mark], "").replace(mark, "."))
        for mark, pattern in _PATTERNS.items()
        if pattern.fullmatch(text)
    }


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(_tidied(cell)))


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def resembles_value(cell: str) -> bool:
    """Return whether text is less like a name than a faulty value, as 1O.5, <0.5 and #REF! are."""
    return bool(_FAULTY.match(cell.strip()))


def is_truth(cell: str) -> bool:
    return cell.strip().lower() in YES_NO


def missing(cell: str) -> CellError:
    problem = f"{quoted(cell.strip())} is a missing value" if cell.strip() else "the cell is empty"
    return CellError(problem, "Fill it in, or leave such rows out with --drop-missing.")


def evident_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark of most cells that can be read in one way only."""
    marked = map(readings, (cell for cell in cells if "." in cell or "," in cell))
    votes = Counter(islice((next(iter(found)) for found in marked if len(found) == 1), 101))
    return votes.most_common(1)[0][0] if votes else None


def plain_numbers(codes: NDArray[np.uint8], mark: str | None) -> Array:
    """Return the value of each row of bytes that is only a number with this mark, else NaN."""
    if mark != ".":
        swaps = bytes.maketrans(b".,", b"?." if mark else b"??")
        codes = np.frombuffer(swaps, np.uint8).take(codes)
    values = try_array(codes.view(f"S{codes.shape[1]}").ravel().tolist(), on_fail=np.nan)
    return np.where(np.isinf(values), np.nan, values)


@lru_cache(maxsize=1024)
def read_number(cell: str, mark: str | None, stated: bool) -> float:
    """Return a cell's number, given the decimal mark of its column if that is known.

    Unless the user `stated` the mark, a cell such as 1.500 is never taken to group thousands.
    """
    found, shown = readings(cell), quoted(cell.strip())
    if is_missing(cell):
        raise missing(cell)
    if not found or not all(map(math.isfinite, found.values())):
        raise CellError(f"{shown} is not a number")
    if len(set(found.values())) == 2 and not (stated or (mark and mark in cell)):
        raise CellError(
            f"{shown} could be {min(found.values(), key=abs):g} or "
            f"{max(found.values(), key=abs):g}",
            "Say which mark is the decimal one with --decimal point or --decimal comma.",
        )
    if mark and mark not in found:
        name = next(name for name in MARKS if MARKS[name] == mark)
        raise CellError(f"{shown} is not a number with a decimal {name} (see --decimal)")
    return found[mark] if mark else next(iter(found.values()))
