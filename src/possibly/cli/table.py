"""Finding the requested columns in a sheet, and accounting for every row."""

import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, filterfalse, islice
from typing import NoReturn

import numpy as np

from possibly.cli import cells
from possibly.cli.grid import MAX_ROWS, Grid, Row, is_empty
from possibly.cli.header import Located, is_remark, locate
from possibly.cli.names import matches, quoted
from possibly.cli.sheets import GAP, Reading
from possibly.cli.totals import ends_in_sums, ends_unlabelled, labelled_totals
from possibly.numerics.arrays import Array

_SAMPLE = 1000
# A row that starts with one of these is neither empty nor a comment.
_DATA_STARTS = string.digits + string.ascii_letters + "+-."
# A header, rows, and the separator that would split them: "Weight, kg" over 1,5; "a b" over 12 500.
_DOUBTFUL_SPLITS = [
    (re.compile(r"[^,]+, [^,]+"), re.compile(r"[+-]?\d+(,\d+)?"), '","'),
    (re.compile(r"[^,]*\S \S[^,]*|value"), re.compile(r"[+-]?\d{1,3}( \d{3})+"), "space"),
]


def read_table(path: str, names: Sequence[str], reading: Reading) -> "Table":
    """Return the first table in a file with the named columns; with no names, its numeric ones."""
    return Table(locate(path, names, reading), names, reading)


class Table:
    """The requested columns of the data rows below a header.

    With `ragged`, they may end before the other columns do.
    """

    def __init__(
        self, located: Located, names: Sequence[str], reading: Reading, *, ragged: bool = False
    ) -> None:
        sheet, start, header, self._guessed = located
        self.sheet, self._header, self._reading = sheet, header, reading
        self._numbers: dict[str, Array] = {}
        self._left_out: Counter[str] = Counter()
        above = sum(not is_empty(row) for row in sheet.rows.take(slice(max(start - 1, 0))))
        self._left_out["above the header"] = above
        self._rows = self._data_rows(start)
        if self._rows and sheet.separator == "," and not reading.separator:
            self._refuse_doubtful_split()
        self.names = list(dict.fromkeys(names)) or self._numeric_names()
        self._places = {name: self._place(name) for name in self.names}
        if ragged:
            self._drop_blank_end()
        if reading.drop_missing:
            self._drop_missing()
        if not self._rows:
            raise ValueError(f"{sheet.name} has no data rows below its header.")
        self._refuse_totals()

    @property
    def is_from_stan(self) -> bool:
        return "lp__" in self._header

    @property
    def size(self) -> int:
        return len(self._rows)

    def account(self) -> str:
        """Say how many rows were used, and what became of the others."""
        others = ", ".join(f"{count:,} {why}" for why, count in self._left_out.items() if count)
        used = f"{self.size:,} row{'s' * (self.size != 1)} used"
        if self._guessed:
            used += f", under the header {quoted(self._header[0].strip())}"
        return f"{self.sheet.name}: {used}" + (f" (left out: {others})" if others else "")

    def numbers(self, name: str) -> Array:
        """Return a column of numbers; yes and no, or true and false, are 1 and 0."""
        if name not in self._numbers:
            self._numbers[name] = self._read(name)
        return self._numbers[name]

    def is_numeric(self, name: str) -> bool:
        return self._is_numeric(self._places[name])

    def labels(self, name: str) -> list[str]:
        """Return a column of category labels."""
        labels = [" ".join(cell.split()) for cell in self._cells(self._rows, self._places[name])]
        spellings: dict[str, str] = {}
        for label in dict.fromkeys(labels):
            first = spellings.setdefault(label.casefold(), label)
            if cells.is_missing(label):
                error = cells.missing(label)
                self.refuse(labels.index(label), name, str(error), error.fix)
            if first != label and len(label) > 2:
                problem = f"{quoted(label)} is also written {quoted(first)}"
                self.refuse(labels.index(label), name, problem)
        return labels

    def row_number(self, index: int) -> int:
        """Return the row of the file that a value came from."""
        return int(self._rows.number[index])

    def refuse(self, index: int, name: str, problem: str, fix: str | None = None) -> NoReturn:
        """Raise an error that names the row and the column of a data cell."""
        number = self.row_number(index)
        fix = fix or f"Correct it, or leave the row out with --skip-row {number}."
        raise ValueError(f"{self.sheet.name}, row {number}, column {name}: {problem}. {fix}")

    def _data_rows(self, start: int) -> Grid:
        rows, width = self.sheet.rows.take(slice(start, None)), len(self._header)
        used = ~np.isin(rows.number, [n for n in self._reading.skip_row if n <= MAX_ROWS])
        self._left_out["skipped"] = int((~used).sum())
        odd = np.flatnonzero(used & ~(rows.start_with(_DATA_STARTS) & (rows.width == width)))
        blank = rows.take(odd).blank()
        self._left_out["empty"] = int(blank.sum())
        used[odd[blank]], odd = False, odd[~blank]
        for index, row in zip(odd.tolist(), rows.take(odd), strict=True):
            if why := self._why_not_data(start + 1 + index, row):
                self._left_out[why] += 1
                used[index] = False
        return rows if used.all() else rows.take(used)

    def _why_not_data(self, number: int, row: Row) -> str | None:
        width = len(self._header)
        if is_empty(row) and not (width == 1 and row == GAP):
            return "empty"
        if is_remark(row) and number not in self._reading.keep_row:
            return "of comment"
        if not (self._is_lone or is_empty(row[width:])):
            raise ValueError(
                f"{self.sheet.name}, row {number}: {len(row)} cells under {width} column names. "
                f"Put quotes round cells with commas, name the --separator, or use --skip-row "
                f"{number}."
            )
        return None

    @property
    def _is_lone(self) -> bool:
        """With one column there is nothing to separate, so a comma is part of a number."""
        return len(self._header) == 1 and self.sheet.separator == ","

    def _refuse_doubtful_split(self) -> None:
        """Refuse rows that read as well as one number as they do as two."""
        first = quoted(",".join(self._rows[0]).rstrip())
        for heading, numbers, several in _DOUBTFUL_SPLITS:
            lines = (",".join(row).rstrip() for row in self._rows.take(slice(_SAMPLE)))
            if all(map(numbers.fullmatch, lines)) and heading.fullmatch(",".join(self._header)):
                raise ValueError(
                    f"{self.sheet.name}, row {self.row_number(0)}: {first} could be one "
                    f'number or several. Use --separator ";" for one, or --separator {several}.'
                )

    def _place(self, name: str) -> int:
        places = matches(name, self._header)
        if len(places) > 1:
            raise ValueError(
                f"{self.sheet.name}: columns {places[0] + 1} and {places[1] + 1} are both called "
                f"{quoted(name)}. Rename one."
            )
        return places[0]

    def _cells(self, rows: Grid, place: int) -> list[str]:
        if self._is_lone and (rows.width > 1).any():
            return [row[0] if is_empty(row[1:]) else ",".join(row) for row in rows]
        return rows.column(place)

    def _plain(self, place: int, mark: str | None) -> Array:
        """Return the plain numbers of a column, with NaN for each cell that needs a closer look."""
        blocks = (
            block.padded(None if self._is_lone else place) for _, block in self._rows.blocks()
        )
        return np.concatenate([[], *(cells.plain_numbers(codes, mark) for codes in blocks)])

    def _odd_cells(self, place: int, values: Array) -> Iterator[tuple[int, str]]:
        """Yield the index and the text of each cell whose value is NaN."""
        odd = np.flatnonzero(np.isnan(values))
        for start, block in self._rows.take(odd).blocks():
            indices = odd[start : start + len(block)].tolist()
            yield from zip(indices, self._cells(block, place), strict=True)

    def _sample(self, place: int) -> list[str]:
        return self._cells(self._rows.take(slice(None, None, 1 + self.size // _SAMPLE)), place)

    def _is_numeric(self, place: int) -> bool:
        filled = list(islice(filterfalse(cells.is_missing, self._sample(place)), 100))
        numeric = sum(cells.is_number(cell) or cells.is_truth(cell) for cell in filled)
        return 2 * numeric >= len(filled) > 0

    def _numeric_names(self) -> list[str]:
        # Stan's names for its sampler's diagnostics end in two underscores.
        names = [
            name.strip()
            for place, name in enumerate(self._header)
            if name.strip() and not name.endswith("__") and self._is_numeric(place)
        ]
        if self._rows and not names:
            raise ValueError(f"{self.sheet.name} has no column of numbers. Name one with --column.")
        return names

    def _drop_blank_end(self) -> None:
        columns = (self._cells(self._rows, place) for place in self._places.values())
        filled = np.flatnonzero([not is_empty(row) for row in zip(*columns, strict=True)])
        self._rows = self._rows.take(slice(filled.max(initial=-1) + 1))

    def _drop_missing(self) -> None:
        gaps = np.zeros(self.size, bool)
        for place in self._places.values():
            for index, cell in self._odd_cells(place, self._plain(place, ".")):
                gaps[index] |= cells.is_missing(cell)
        self._left_out["with a missing value"] = int(gaps.sum())
        self._rows = self._rows.take(~gaps)

    def _read(self, name: str) -> Array:
        place, stated = self._places[name], cells.MARKS.get(self._reading.decimal or "")
        sample = self._sample(place)
        mark = stated or cells.evident_mark(sample) or self._mark_elsewhere
        truths = cells.YES_NO if cells.is_truth(sample[0]) else {}
        values = self._plain(place, mark)
        try:
            for index, cell in self._odd_cells(place, values):
                text = truths.get(cell.strip().lower(), cell)
                values[index] = cells.read_number(text, mark, bool(stated))
        except cells.CellError as error:
            self.refuse(index, name, str(error), error.fix)
        return values

    @cached_property
    def _mark_elsewhere(self) -> str | None:
        # Semicolons come from countries where 1.500 is as likely to be fifteen hundred.
        usual = None if self.sheet.separator == ";" else "."
        samples = map(self._sample, range(len(self._header)))
        return cells.evident_mark(chain.from_iterable(samples)) or usual

    def _refuse_totals(self) -> None:
        rows = self._rows
        suspects = labelled_totals(rows)
        columns = (self.numbers(name) for name in self.names if self.is_numeric(name))
        if not suspects and ends_in_sums(list(columns), or_means=ends_unlabelled(rows)):
            suspects[len(rows) - 1] = self._places[self.names[0]]
        for index, place in sorted(suspects.items()):
            if (number := self.row_number(index)) not in self._reading.keep_row:
                self.refuse(
                    index,
                    self._header[place].strip() or str(place + 1),
                    f"{quoted(rows.column(place)[index].strip())} looks like a totals row",
                    f"Leave it out with --skip-row {number}, or use it as data with "
                    f"--keep-row {number}.",
                )
