"""A model with its data, as the commands hold it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from possibly.cli.table import Table


@dataclass(frozen=True)
class Study:
    """A model, its data, and the words that say what they are.

    `in_order` says that the data follow the rows of the one table.
    """

    model: Any
    data: Any
    tables: Sequence[Table]
    words: str
    in_order: bool = True

    def inputs(self) -> list[tuple[str, str]]:
        return [*(("data", table.account()) for table in self.tables), ("model", self.words)]

    @contextmanager
    def naming_rows(self) -> Iterator[None]:
        """Make a model's complaint about a position in its data name the row of the file."""
        try:
            yield
        except ValueError as error:
            found = re.search(r" at position (\d+)", str(error))
            if not found:
                raise
            table = self.tables[0]
            where = f" in row {table.row_number(int(found[1]))}" if self.in_order else ""
            raise ValueError(f"{table.sheet.name}: {str(error).replace(found[0], where)}") from None
