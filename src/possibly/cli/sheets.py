"""From a text file or a workbook to rows of cells."""

import csv
import hashlib
import io
import itertools
import re
import sys
import zipfile
from argparse import Namespace
from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields

from possibly.cli.grid import Grid, packable
from possibly.cli.names import resolve
from possibly.numerics.reading import read_limited

MAX_BYTES = 200 * 10**6
MAX_ROWS = 5 * 10**6
MAX_CELLS = 2 * 10**7

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TOO_LARGE = "Keep only the columns and rows that you need."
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
        for title, rows in _workbook(content, name, reading.sheet):
            yield Sheet(f"{name}, sheet {title}", rows, f"{origin} {title}")
    else:
        text = decode(content, name, reading.encoding)
        separator = reading.separator or _separator(text)
        yield Sheet(name, _split(packable(text), name, separator), origin, separator)


def decode(content: bytes, name: str, encoding: str | None = None) -> str:
    """Return the text in `content`, which by default may be Unicode or Windows text."""
    import chardet

    encoding = (
        encoding
        or chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)[
            "encoding"
        ]
    )
    try:
        return content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise ValueError(
            f"{name} cannot be read as {encoding or 'plain'} text. Save it as UTF-8 or, for a "
            "data file, name its --encoding."
        ) from None


def _split(text: str, name: str, separator: str) -> Grid:
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS:
        raise ValueError(f"{name} has more than {MAX_ROWS:,} rows, the limit. {_TOO_LARGE}")
    _check_cells(text.count(separator), name)
    if '"' not in text and separator != " ":
        return Grid.of_lines(text, separator)
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    lines = (line if line.strip() else "" for line in stream)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        rows = Grid.of_rows(GAP if row == [""] else row for row in reader)
    except csv.Error as error:
        raise ValueError(f"{name}, row {reader.line_num}: {error}. Is a quote left open?") from None
    if text.count('"') % 2 and "\n" in rows[-1][-1].replace("\r", "\n"):
        raise ValueError(f"{name}, row {len(rows)}: a quote is never closed. Close or remove it.")
    return rows


def _separator(text: str) -> str:
    import clevercsv

    lines = (line[:2000] for line in text[: 10**6].splitlines() if line.strip())
    sample = "\n".join(itertools.islice((line for line in lines if line[:2] != "# "), 60))
    dialect = clevercsv.Detector().detect(sample[:8000].replace("\0", ""), delimiters=",;\t|")
    return str((dialect and dialect.delimiter) or ",")


def _check_cells(cells: int, name: str) -> None:
    if cells > MAX_CELLS:
        raise ValueError(f"{name} has more than {MAX_CELLS:,} cells, the limit. {_TOO_LARGE}")


def _workbook(content: bytes, name: str, only: str | None) -> Iterator[tuple[str, Grid]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(b"PK"):
            _check_unpacked_size(content, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = book.sheet_names
        for title in [resolve(only, titles, f"a sheet of {name}")] if only else titles:
            found = book.get_sheet_by_name(title, load_merged_cells=False)
            rows = (
                [packable(str(cell)).removesuffix(".0") for cell in row]
                for row in found.to_python(skip_empty_area=False)
            )
            yield title, Grid.of_rows(rows)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"{name} is not a readable workbook ({error}). Save it again.") from None


def _check_unpacked_size(content: bytes, name: str) -> None:
    """Refuse a small file that would fill the memory, as one cell in a far corner can make it."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > 2 * MAX_BYTES:
            raise ValueError(
                f"{name} unpacks to more than {2 * MAX_BYTES // 10**6} MB, the limit. {_TOO_LARGE}"
            )
        for part in archive.namelist():
            with archive.open(part) as stream:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', stream.read(4096))
            if corner:
                width = sum(26**i * (c - 64) for i, c in enumerate(reversed(corner[1])))
                _check_cells(width * int(corner[2]), name)
