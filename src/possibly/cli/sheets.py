"""From a text file or a workbook to rows of cells."""

import csv
import hashlib
import io
import itertools
import sys
from argparse import Namespace
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields

from possibly.cli.cells import MARKS
from possibly.cli.grid import Grid, packable
from possibly.numerics.reading import read_limited

MAX_BYTES = 200 * 10**6

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_RARER_SEPARATORS = ";\t|"
# A row of one empty cell in quotes, which is how programs write a gap as against an empty line.
GAP = ("\v",)


@dataclass(frozen=True)
class Reading:
    """The user's answers to what a file leaves open. Rows count from 1, as in a spreadsheet."""

    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    skip_row: Collection[int] = ()
    keep_row: Collection[int] = ()
    drop_missing: bool = False

    @classmethod
    def of(cls, options: Namespace) -> "Reading":
        return cls(**{field.name: getattr(options, field.name) for field in fields(cls)})


@dataclass(frozen=True)
class Sheet:
    """Cells as text, in the rows that a spreadsheet would show.

    `name` is for messages. `origin` is the same whenever this file is read.
    """

    name: str
    rows: Grid
    origin: str
    separator: str | None = None


def read_source(path: str, limit: int) -> tuple[str, bytes, str]:
    """Return a file's name, its bytes, and a digest of them. The path - is standard input."""
    content = read_limited(sys.stdin.buffer if path == "-" else path, limit)
    name = "standard input" if path == "-" else path
    return name, content, hashlib.sha256(content).hexdigest()[:32]


def read_sheets(path: str, reading: Reading) -> Iterator[Sheet]:
    """Yield the one sheet of a text file, or a workbook's sheets."""
    name, content, origin = read_source(path, MAX_BYTES)
    if content.startswith(_WORKBOOK_STARTS):
        from possibly.cli.workbooks import read_workbook

        mark = MARKS[reading.decimal or "point"]
        for title, rows in read_workbook(content, name, reading.sheet, mark):
            yield Sheet(f"{name}, sheet {title}", rows, f"{origin} {title}")
    else:
        text = decode(content, name, reading.encoding)
        del content
        separator = reading.separator or _separator(text)
        yield Sheet(name, _split(text, name, separator), origin, separator)


def decode(content: bytes, name: str, encoding: str | None = None) -> str:
    """Return Unicode or Windows text, or that of another `encoding`, with plain line ends."""
    import chardet

    encoding = (
        encoding
        or chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)[
            "encoding"
        ]
    )
    try:
        text = content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise ValueError(
            f"{name} cannot be read as {encoding or 'plain'} text. Save it as UTF-8 or, for a "
            "data file, name its --encoding."
        ) from None
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def _split(text: str, name: str, separator: str) -> Grid:
    # Cutting at every separator is quick, and holds a file with quotes to the limits too.
    lines = Grid.of_lines(text, separator if separator.isascii() else "\n", name)
    if '"' not in text and separator.isascii() and separator != " ":
        return lines
    rows = Grid.of_rows(_records(lines, name, separator, strict=False), name)
    if len(rows) < len(lines):
        # Either a cell has several lines, or a stray quote has swallowed rows.
        return Grid.of_rows(_records(lines, name, separator, strict=True), name)
    return rows


def _records(lines: Grid, name: str, separator: str, *, strict: bool) -> Iterator[Sequence[str]]:
    stream = io.TextIOWrapper(io.BytesIO(lines.content), "utf-8")
    texts = (packable(line) if line.strip() else "" for line in stream)
    csv.field_size_limit(MAX_BYTES)
    done = 0
    try:
        for row in csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=strict):
            done += 1
            yield GAP if row == [""] else row
    except csv.Error:
        raise ValueError(
            f"{name}, row {done + 1}: a quote does not close at the end of its cell. Close or "
            "remove it."
        ) from None


def _separator(text: str) -> str:
    lines = (line[:2000].rstrip("\n") for line in io.StringIO(text[: 10**6]) if line.strip())
    sample = "\n".join(itertools.islice((line for line in lines if line[:2] != "# "), 60))[:8000]
    if set(sample).isdisjoint(_RARER_SEPARATORS):
        return ","  # There is nothing to choose, and CleverCSV is slow to import.
    import clevercsv

    dialect = clevercsv.Detector().detect(sample.replace("\0", ""), "," + _RARER_SEPARATORS)
    return str((dialect and dialect.delimiter) or ",")
