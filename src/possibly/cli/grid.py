"""A sheet's cells in one block of bytes, so that millions of rows need no object each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from possibly.numerics.arrays import Indices, Mask

Row = tuple[str, ...]

MAX_ROWS = 5 * 10**6
MAX_CELLS = 2 * 10**7

_CELL_END, _ROW_END = "\x1f", "\x1e"
# Rows and bytes are worked through in pieces that fit the processor's cache.
_BLOCK, _CHUNK = 2**14, 2**18
_WIDEST_NUMBER = 40


def check_size(count: int, limit: int, unit: str, name: str) -> None:
    if count > limit:
        raise ValueError(
            f"{name} has more than {limit:,} {unit}, the limit. Keep only the columns and rows "
            "that you need."
        )


def packable(text: str) -> str:
    """Return text without the two control characters that end the cells and rows of `of_rows`."""
    return text.replace(_CELL_END, "\ufffd").replace(_ROW_END, "\ufffd")


def is_empty(row: Row) -> bool:
    return not "".join(row).strip()


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows of text cells. An integer index gives a row, and `take` gives a grid of some rows.

    Cell k starts at `starts[k]` in `content`, and one byte ends it: `separator`, within a row.
    Each row has its `number` in the sheet, its `first` cell and its `width` in cells.
    """

    content: bytes
    separator: str
    starts: NDArray[np.int32]
    number: NDArray[np.int32]
    first: NDArray[np.int32]
    width: NDArray[np.int32]

    @classmethod
    def of_rows(cls, rows: Iterable[Sequence[str]], name: str) -> "Grid":
        """Return the grid of rows of packable cells. `name` is for messages."""
        lines = map(_CELL_END.join, rows)
        blocks = iter(lambda: list(islice(lines, _BLOCK)), [])
        content = b"".join(_ROW_END.join([*block, ""]).encode() for block in blocks)
        return cls._of(content, _CELL_END, _ROW_END, name)

    @classmethod
    def of_lines(cls, text: str, separator: str, name: str) -> "Grid":
        """Return the grid of text, cut at every line feed and ASCII separator."""
        return cls._of((text if text[-1:] == "\n" else text + "\n").encode(), separator, "\n", name)

    @classmethod
    def _of(cls, content: bytes, separator: str, row_end: str, name: str) -> "Grid":
        codes = np.frombuffer(content, np.uint8)
        starts, firsts, cells, rows = [np.zeros(1, np.int32)], [np.zeros(1, np.int32)], 0, 0
        for offset in range(0, codes.size, _CHUNK):
            chunk = codes[offset : offset + _CHUNK]
            ends_row = chunk == ord(row_end)
            ends = np.flatnonzero(ends_row | (chunk == ord(separator)))
            starts.append(ends.astype(np.int32) + (offset + 1))
            firsts.append(np.flatnonzero(ends_row.take(ends)).astype(np.int32) + (cells + 1))
            cells, rows = cells + ends.size, rows + firsts[-1].size
            check_size(rows, MAX_ROWS, "rows", name)
            check_size(cells, MAX_CELLS, "cells", name)
        first, numbers = np.concatenate(firsts), np.arange(1, rows + 1, dtype=np.int32)
        return cls(content, separator, np.concatenate(starts), numbers, first[:-1], np.diff(first))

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
        return tuple(self.content[start : stop - 1].decode().split(self.separator))

    def take(self, rows: slice | Mask | Indices) -> "Grid":
        return replace(
            self, number=self.number[rows], first=self.first[rows], width=self.width[rows]
        )

    def blocks(self) -> Iterator[tuple[int, "Grid"]]:
        """Yield the rows a block at a time, each with the index of its first."""
        for start in range(0, len(self), _BLOCK):
            yield start, self.take(slice(start, start + _BLOCK))

    def blank(self) -> Mask:
        """Return which rows hold nothing but separators."""
        starts, stops = self._spans(None)
        return np.asarray(stops - starts < self.width)

    def start_with(self, characters: str) -> Mask:
        """Return which rows start with one of these ASCII characters."""
        marks = bytes(code in characters.encode() for code in range(256))
        return np.frombuffer(self._initials.translate(marks), bool)

    def column(self, place: int) -> list[str]:
        """Return one cell of each row; it is empty where the row is too short."""
        spans = (block._spans(place).tolist() for _, block in self.blocks())
        return [self.content[a:b].decode() for span in spans for a, b in zip(*span, strict=True)]

    def padded(self, place: int | None) -> NDArray[np.uint8]:
        """Return a row of bytes for each cell of a column, or with None for each whole row.

        Spaces follow each. One that is too long for a number, or ends the content, is all spaces.
        """
        starts, stops = self._spans(place)
        sizes = stops - starts
        width = min(int(sizes.max()), _WIDEST_NUMBER) + 1
        windows = np.ndarray(len(self.content) - width + 1, f"S{width}", self.content, strides=1)
        sizes[(sizes >= width) | (starts >= windows.size)] = 0
        codes = windows[np.minimum(starts, windows.size - 1)].view(np.uint8).reshape(-1, width)
        kept = np.tri(width, width, -1, np.uint8).take(sizes, axis=0)
        return np.asarray((codes - ord(" ")) * kept + ord(" "))

    def _spans(self, place: int | None) -> NDArray[np.int32]:
        """Return where the cells of a column, or whole rows, start and stop."""
        first = self.first + np.minimum(place or 0, self.width)
        after = self.first + (self.width if place is None else np.minimum(place + 1, self.width))
        starts = self.starts.take(first)
        return np.stack([starts, np.maximum(self.starts.take(after) - 1, starts)])

    @cached_property
    def _initials(self) -> bytes:
        return self._codes.take(self.starts.take(self.first)).tobytes()

    @property
    def _codes(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.content, np.uint8)
