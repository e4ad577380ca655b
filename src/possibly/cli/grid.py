"""A sheet's cells in one block of bytes, so that millions of rows need no object each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from possibly.numerics.arrays import Indices, Mask

Row = tuple[str, ...]

_CELL_END, _ROW_END = "\x1f", "\x1e"
_BLOCK = 2**16


def packable(text: str) -> str:
    """Return text without the two control characters that end a grid's cells and rows."""
    return text.replace(_CELL_END, "\ufffd").replace(_ROW_END, "\ufffd")


def is_empty(row: Row) -> bool:
    return not "".join(row).strip()


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows of text cells. An integer index gives a row, and `take` gives a grid of some rows.

    Cell k starts at `starts[k]` in `content`. Each row has its `number` in the sheet, its `first`
    cell and its `width` in cells.
    """

    content: bytes
    starts: NDArray[np.int32]
    number: NDArray[np.int32]
    first: NDArray[np.int32]
    width: NDArray[np.int32]

    @classmethod
    def of_rows(cls, rows: Iterable[Sequence[str]]) -> "Grid":
        """Return the grid of rows of packable cells."""
        lines = map(_CELL_END.join, rows)
        blocks = iter(lambda: list(islice(lines, _BLOCK)), [])
        return cls._of(b"".join(_ROW_END.join([*block, ""]).encode() for block in blocks))

    @classmethod
    def of_lines(cls, text: str, separator: str) -> "Grid":
        """Return the grid of packable text in which no cell is quoted."""
        ends = bytes.maketrans(b"\r\n", 2 * _ROW_END.encode())
        content = text.replace(separator, _CELL_END).encode().replace(b"\r\n", b"\n")
        return cls._of(
            (content if text.endswith(("\r", "\n")) else content + b"\n").translate(ends)
        )

    @classmethod
    def _of(cls, content: bytes) -> "Grid":
        codes = np.frombuffer(content, np.uint8)
        is_start = np.append(True, (codes | 1) == ord(_CELL_END))  # The two ends differ in a bit.
        starts = np.flatnonzero(is_start).astype(np.int32)
        is_first = np.append(True, codes[starts[1:] - 1] == ord(_ROW_END))
        firsts = np.flatnonzero(is_first).astype(np.int32)
        numbers = np.arange(1, firsts.size, dtype=np.int32)
        return cls(content, starts, numbers, firsts[:-1], np.diff(firsts))

    def __len__(self) -> int:
        return self.number.size

    def __getitem__(self, index: int) -> Row:
        first = self.first[index]
        return self._row(self.starts[first], self.starts[first + self.width[index]])

    def __iter__(self) -> Iterator[Row]:
        for _, block in self.blocks():
            starts, stops = self.starts[[block.first, block.first + block.width]].tolist()
            yield from map(self._row, starts, stops)

    def _row(self, start: int, stop: int) -> Row:
        return tuple(self.content[start : stop - 1].decode().split(_CELL_END))

    def take(self, rows: slice | Mask | Indices) -> "Grid":
        return replace(
            self, number=self.number[rows], first=self.first[rows], width=self.width[rows]
        )

    def blocks(self) -> Iterator[tuple[int, "Grid"]]:
        """Yield the rows a block at a time, each with the index of its first."""
        for start in range(0, len(self), _BLOCK):
            yield start, self.take(slice(start, start + _BLOCK))

    def start_with(self, characters: str) -> Mask:
        """Return which rows start with one of these ASCII characters."""
        wanted = np.zeros(256, bool)
        wanted[list(characters.encode())] = True
        return wanted[self._codes[self.starts[self.first]]]

    def column(self, place: int) -> list[str]:
        """Return one cell of each row; it is empty where the row is too short."""
        return [cell for _, block in self.blocks() for cell in block._column(place)]

    def _column(self, place: int) -> list[str]:
        cells = self.first + np.minimum(place, self.width - 1)
        stops = self.starts[cells + 1]
        sizes = np.where(place < self.width, stops - self.starts[cells], 1)
        ends = np.cumsum(sizes)
        codes = self._codes[np.repeat(stops - ends, sizes) + np.arange(ends[-1])]
        codes[ends - 1] = ord(_CELL_END)
        return bytes(codes[:-1]).decode().split(_CELL_END)

    @property
    def _codes(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.content, np.uint8)
