"""Finding the requested columns in a sheet, and accounting for every row."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NoReturn

from possibly.cli import cells
from possibly.cli.header import Located, is_remark, locate
from possibly.cli.names import matches, quoted
from possibly.cli.sheets import Reading, Row
from possibly.cli.totals import ends_in_sums, labelled_totals
from possibly.numerics.arrays import Array

_SAMPLE = 1000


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
        sheet, start, header = located
        self.sheet, self._header, self._reading = sheet, header, reading
        self._numbers: dict[str, Array] = {}
        self._left_out: Counter[str] = Counter()
        above = sum(any(row) for row in sheet.rows[: max(start - 1, 0)])
        self._left_out["above the header"] = above
        self._rows = self._data_rows(start)
        self.names = list(dict.fromkeys(names)) or self._numeric_names()
        self._places = {name: self._place(name) for name in self.names}
        while ragged and self._rows and self._is_blank(next(reversed(self._rows.values()))):
            self._rows.popitem()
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
        return f"{self.sheet.name}: {used}" + (f" (left out: {others})" if others else "")

    def numbers(self, name: str) -> Array:
        """Return a column of numbers; yes and no, or true and false, are 1 and 0."""
        if name not in self._numbers:
            try:
                self._numbers[name] = self._read(self._cells(self._places[name]))
            except cells.CellError as error:
                self.refuse(error.index, name, str(error), error.fix)
        return self._numbers[name]

    def is_numeric(self, name: str) -> bool:
        return self._is_numeric(self._places[name])

    def labels(self, name: str) -> list[str]:
        """Return a column of category labels."""
        labels = [" ".join(cell.split()) for cell in self._cells(self._places[name])]
        spellings: dict[str, str] = {}
        for label in dict.fromkeys(labels):
            first = spellings.setdefault(label.casefold(), label)
            if cells.is_missing(label):
                error = cells.missing(labels.index(label), label)
                self.refuse(error.index, name, str(error), error.fix)
            if first != label and len(label) > 2:
                problem = f"{quoted(label)} is also written {quoted(first)}"
                self.refuse(labels.index(label), name, problem)
        return labels

    def row_number(self, index: int) -> int:
        """Return the row of the file that a value came from."""
        return list(self._rows)[index]

    def refuse(self, index: int, name: str, problem: str, fix: str | None = None) -> NoReturn:
        """Raise an error that names the row and the column of a data cell."""
        number = self.row_number(index)
        fix = fix or f"Correct it, or leave the row out with --skip-row {number}."
        raise ValueError(f"{self.sheet.name}, row {number}, column {name}: {problem}. {fix}")

    def _data_rows(self, start: int) -> dict[int, Row]:
        rows, width, skipped = {}, len(self._header), set(self._reading.skip_row)
        for number, row in enumerate(self.sheet.rows[start:], start + 1):
            text = "".join(row).strip()
            if number in skipped:
                self._left_out["skipped"] += 1
            elif not text and not (width == len(row) == 1 and self.sheet.separator):
                # In a lone column, "" is how programs write a gap as against an empty line.
                self._left_out["empty"] += 1
            elif text[:1] in "#`" and is_remark(row) and number not in self._reading.keep_row:
                self._left_out["of comment"] += 1
            else:
                rows[number] = row if len(row) == width else self._fitted(number, row)
        return rows

    def _fitted(self, number: int, row: Row) -> Row:
        width = len(self._header)
        if not "".join(row[width:]).strip():
            return (*row, *[""] * width)[:width]
        if width == 1 and self.sheet.separator == ",":
            # With one column there is nothing to separate, so the comma is part of a number.
            return (",".join(row),)
        raise ValueError(
            f"{self.sheet.name}, row {number}: {len(row)} cells under {width} column names. Put "
            f"quotes round cells with commas, name the --separator, or use --skip-row {number}."
        )

    def _place(self, name: str) -> int:
        places = matches(name, self._header)
        if len(places) > 1:
            raise ValueError(
                f"{self.sheet.name}: columns {places[0] + 1} and {places[1] + 1} are both called "
                f"{quoted(name)}. Rename one."
            )
        return places[0]

    def _cells(self, place: int) -> list[str]:
        return [row[place] for row in self._rows.values()]

    @cached_property
    def _sample(self) -> list[Row]:
        return list(self._rows.values())[:: 1 + len(self._rows) // _SAMPLE]

    def _is_numeric(self, place: int) -> bool:
        filled = [row[place] for row in self._sample if not cells.is_missing(row[place])][:100]
        numeric = sum(bool(cells.readings(c)) or cells.is_truth(c) for c in filled)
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

    def _is_blank(self, row: Row) -> bool:
        return not any(row[place].strip() for place in self._places.values())

    def _drop_missing(self) -> None:
        whole = {
            number: row
            for number, row in self._rows.items()
            if not any(cells.is_missing(row[place]) for place in self._places.values())
        }
        self._left_out["with a missing value"] = len(self._rows) - len(whole)
        self._rows = whole

    def _read(self, column: list[str]) -> Array:
        if cells.is_truth(column[0]):
            column = [cells.YES_NO.get(cell.strip().lower(), cell) for cell in column]
        if self._reading.decimal:
            return cells.read_numbers(column, cells.MARKS[self._reading.decimal], stated=True)
        mark = cells.evident_mark(column[:: 1 + len(column) // _SAMPLE]) or self._mark_elsewhere
        return cells.read_numbers(column, mark, stated=False)

    @cached_property
    def _mark_elsewhere(self) -> str | None:
        # Semicolons come from countries where 1.500 is as likely to be fifteen hundred.
        usual = None if self.sheet.separator == ";" else "."
        return cells.evident_mark([cell for row in self._sample for cell in row]) or usual

    def _refuse_totals(self) -> None:
        numbers, rows = list(self._rows), list(self._rows.values())
        suspects = labelled_totals(rows)
        columns = (self.numbers(name) for name in self.names if self.is_numeric(name))
        if not suspects and ends_in_sums(list(columns)):
            suspects[len(rows) - 1] = self._places[self.names[0]]
        for index, place in sorted(suspects.items()):
            if numbers[index] not in self._reading.keep_row:
                self.refuse(
                    index,
                    self._header[place].strip() or str(place + 1),
                    f"{quoted(rows[index][place].strip())} looks like a totals row",
                    f"Leave it out with --skip-row {numbers[index]}, or use it as data with "
                    f"--keep-row {numbers[index]}.",
                )
