"""The requested columns of a sheet, as numbers or labels."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, filterfalse, islice
from typing import NoReturn

import numpy as np

from possibly.cli import cells
from possibly.cli.grid import Grid, is_empty
from possibly.cli.header import Located, locate
from possibly.cli.names import matches, quoted
from possibly.cli.rows import data_rows
from possibly.cli.sheets import Reading
from possibly.cli.totals import ends_in_sums, ends_unlabelled, labelled_totals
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
        self.sheet, _, self._header, self._guessed = located
        self._is_lone, self._reading = located.is_lone, reading
        self._numbers: dict[str, Array] = {}
        self._rows, self._left_out = data_rows(located, reading)
        self.names = list(dict.fromkeys(names)) or self._numeric_names()
        self._places = {name: self._place(name) for name in self.names}
        if ragged:
            self._drop_blank_end()
        if reading.drop_missing:
            self._drop_missing()
        if not self._rows:
            raise ValueError(f"{self.sheet.name} has no data rows below its header.")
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
