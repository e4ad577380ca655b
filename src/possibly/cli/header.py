"""Finding the row of column names below any title, export details or comments."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from possibly.cli.cells import is_missing, is_number, is_truth, resembles_value
from possibly.cli.grid import Row, is_empty
from possibly.cli.names import listing, matches, quoted
from possibly.cli.sheets import Reading, Sheet, read_sheets

_SEARCHED_ROWS = 500
_SEARCHED_CELLS = 200_000
_MOST_DETAILS = 20
_NO_HEADER = ("value",)
_REMARK = re.compile(r"#+(\s|$)|```")


def is_remark(row: Row) -> bool:
    """Return whether a row is a comment or a code fence. #N/A and #12 are data."""
    return bool(row and _REMARK.match(row[0].lstrip()))


class Located(NamedTuple):
    """A sheet, the number of its rows before the data, and its column names.

    `guessed` marks the header of a lone column that the user did not name: it could be a value.
    """

    sheet: Sheet
    start: int
    header: Row
    guessed: bool = False

    @property
    def is_lone(self) -> bool:
        """With one column there is nothing to separate, so a comma is part of a number."""
        return len(self.header) == 1 and self.sheet.separator == ","


def locate(path: str, names: Sequence[str], reading: Reading) -> Located:
    """Find the first sheet of a file whose header holds all the names."""
    other, filled = None, None
    for sheet in read_sheets(path, reading):
        if found := _header(sheet, names, reading.skip_row):
            start, header = found
            guessed = not names and _width(header) == 1 and header is not _NO_HEADER
            return Located(sheet, start, header, guessed)
        if not other and (found := _header(sheet, [], reading.skip_row)):
            other = Located(sheet, *found)
        filled = filled or (None if all(map(is_empty, sheet.rows)) else sheet)
    if not filled:
        raise ValueError(f"{'Standard input' if path == '-' else path} is empty.")
    hint = " If they are split wrongly, name the --separator." if filled.separator else ""
    if not other:
        raise ValueError(f"{filled.name} has no row of column names above its numbers.{hint}")
    absent = next((name for name in names if not matches(name, other.header)), names[0])
    raise ValueError(
        f"{other.sheet.name} has no column {quoted(absent)}. "
        f"Its columns: {listing(other.header)}.{hint}"
    )


def _header(sheet: Sheet, names: Sequence[str], skipped: Collection[int]) -> tuple[int, Row] | None:
    """Return the number of rows before the data, and the column names.

    With `names`, the header must hold them all. A lone column of numbers needs no header.
    """
    top = sheet.rows.take(slice(_SEARCHED_ROWS))
    rows = [
        (number, row)
        for number, row in enumerate(top.take(top.first < _SEARCHED_CELLS), 1)
        if not is_empty(row) and number not in skipped
    ]
    if names:
        return _named(rows, names)
    found = _unnamed([each for each in rows if not is_remark(each[1])])
    if not found and (commented := _unnamed(rows)) and _width(commented[1]) > 1:
        return commented  # NumPy writes its column names as a comment.
    return found


def _named(rows: list[tuple[int, Row]], names: Sequence[str]) -> tuple[int, Row] | None:
    found = None
    for number, row in rows:
        if all(matches(name, row) for name in names):
            # A title may repeat a column's name, so the last match before the data counts.
            found = number, row
        elif found and not is_remark(row) and any(map(is_number, row)):
            break
    return found


def _unnamed(rows: list[tuple[int, Row]]) -> tuple[int, Row] | None:
    rows = _after_details(rows)
    widths = Counter(_width(row) for _, row in rows if any(map(is_number, row)))
    width = widths.most_common(1)[0][0] if widths else 1
    found = None
    for number, row in rows:
        filled = [cell for cell in row if not is_missing(cell)]
        # Yes and no may head the columns of a two-by-two table, but below a header they are data.
        numeric = sum(is_number(cell) or (found is not None and is_truth(cell)) for cell in filled)
        if width == 1 == len(filled) and not found and _starts_lone_data(filled[0], rows, number):
            numeric = 1
        if filled and not numeric:
            if not found or _follows_title(row, found[1]):
                found = number, row
        elif _width(row) >= width and (numeric == len(filled) or (found and _width(found[1]) > 1)):
            return found or ((number - 1, _NO_HEADER) if width == 1 == len(row) else None)
    return found


def _starts_lone_data(cell: str, rows: list[tuple[int, Row]], number: int) -> bool:
    """Return whether text atop a lone column is a value, if a faulty one, and not its name."""
    below = next((row[0] for later, row in rows if later > number), "")
    is_title = not (is_missing(below) or is_number(below) or resembles_value(below))
    return is_truth(cell) or (resembles_value(cell) and not is_title)


def _after_details(rows: list[tuple[int, Row]]) -> list[tuple[int, Row]]:
    """Drop a short block of labelled details, such as "Rows,20", that an empty row sets off."""
    for index, (number, row) in enumerate(rows[: min(len(rows) // 2 + 1, _MOST_DETAILS)]):
        if index and number > rows[index - 1][0] + 1 and not any(map(is_number, row)):
            return rows[index:]
        if is_number(row[0]):
            break
    return rows


def _follows_title(row: Row, earlier: Row) -> bool:
    """Return whether a row of text is a header below a title, not units or a faulty first row."""
    if _width(row) != _width(earlier):
        return _width(row) > _width(earlier)
    return len(row) == 1 and not re.search(r"(?i)^\W|\d|^inf(inity)?$", row[0])


def _width(row: Row) -> int:
    return max((place for place, cell in enumerate(row, 1) if cell.strip()), default=0)
