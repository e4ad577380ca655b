"""Telling the data rows below a header from the others, and counting those."""

import re
import string
from collections import Counter

import numpy as np

from possibly.cli.grid import Grid, Row, is_empty
from possibly.cli.header import Located, is_remark
from possibly.cli.names import quoted
from possibly.cli.sheets import GAP, Reading

# A row that starts with one of these is neither empty nor a comment.
_DATA_STARTS = string.digits + string.ascii_letters + "+-."
# A header, rows, and the separator that would split them: "Weight, kg" over 1,5; "a b" over 12 500.
_DOUBTFUL_SPLITS = [
    (re.compile(r"[^,]+, [^,]+"), re.compile(r"[+-]?\d+(,\d+)?"), '","'),
    (re.compile(r"[^,]*\S \S[^,]*|value"), re.compile(r"[+-]?\d{1,3}( \d{3})+"), "space"),
]
_DOUBTED_ROWS = 1000


def data_rows(located: Located, reading: Reading) -> tuple[Grid, Counter[str]]:
    """Return the rows that hold data, and how many were left out for each reason."""
    sheet, start, header, _ = located
    above, rows = sheet.rows.take(slice(max(start - 1, 0))), sheet.rows.take(slice(start, None))
    used = ~np.isin(rows.number, list(reading.skip_row))
    odd = np.flatnonzero(used & ~(rows.start_with(_DATA_STARTS) & (rows.width == len(header))))
    blank = rows.take(odd).blank()
    left_out = Counter(
        {
            "above the header": sum(not is_empty(row) for row in above),
            "skipped": int((~used).sum()),
            "empty": int(blank.sum()),
        }
    )
    used[odd[blank]], odd = False, odd[~blank]
    for index, row in zip(odd.tolist(), rows.take(odd), strict=True):
        if why := _why_not_data(start + 1 + index, row, located, reading):
            left_out[why] += 1
            used[index] = False
    rows = rows if used.all() else rows.take(used)
    if rows and sheet.separator == "," and not reading.separator:
        _refuse_doubtful_split(rows, located)
    return rows, left_out


def _why_not_data(number: int, row: Row, located: Located, reading: Reading) -> str | None:
    width = len(located.header)
    if is_empty(row) and not (width == 1 and row == GAP):
        return "empty"
    if is_remark(row) and number not in reading.keep_row:
        return "of comment"
    if not (located.is_lone or is_empty(row[width:])):
        raise ValueError(
            f"{located.sheet.name}, row {number}: {len(row)} cells under {width} column names. Put "
            f"quotes round cells with commas, name the --separator, or use --skip-row {number}."
        )
    return None


def _refuse_doubtful_split(rows: Grid, located: Located) -> None:
    """Refuse rows that read as well as one number as they do as two."""
    first = quoted(",".join(rows[0]).rstrip())
    for heading, numbers, several in _DOUBTFUL_SPLITS:
        lines = (",".join(row).rstrip() for row in rows.take(slice(_DOUBTED_ROWS)))
        if all(map(numbers.fullmatch, lines)) and heading.fullmatch(",".join(located.header)):
            raise ValueError(
                f"{located.sheet.name}, row {rows.number[0]}: {first} could be one number or "
                f'several. Use --separator ";" for one, or --separator {several}.'
            )
