"""From a workbook to rows of cells."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from possibly.cli.grid import MAX_CELLS, Grid, check_size, packable
from possibly.cli.names import resolve

MAX_UNPACKED = 400 * 10**6

# A cell that holds something, unlike <c r="A1" s="3"/>: its column, row, and any shared text.
_CELL = re.compile(
    rb' r="([A-Z]{1,3})(\d{1,9})"(?:[^<>]*? t="s"[^<>]*><v>(\d{1,9})|[^<>]*+(?<!/)>(?!</c>))'
)
# OpenDocument's sheets, rows and cells: the tag, how often it repeats, and what a cell holds.
_TAG = re.compile(
    rb'<table:(table|table-row|(?:covered-)?table-cell)(?=[\s/>])(?:[^<>]*?-repeated="(\d{1,12})")?'
    rb"[^<>]*+>((?:[^<]++|<(?!/?table:))*+)"
)
_WINDOW, _OVERLAP = 2**20, 200
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


def read_workbook(
    content: bytes, name: str, only: str | None, mark: str
) -> Iterator[tuple[str, Grid]]:
    """Yield the visible sheets, or `only` one, with `mark` as the decimal mark of their numbers."""

    def written(cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", mark)
        return packable(str(getattr(cell, "value", cell)))  # An error's value is like #DIV/0!.

    try:
        if content.startswith(b"PK"):
            _check_unpacked_size(content, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        for title in [resolve(only, book.sheet_names, f"a sheet of {name}")] if only else shown:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            last_row, last_column = sheet.end or (0, 0)
            check_size((last_row + 1) * (last_column + 1), MAX_CELLS, "cells", name)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            yield title, Grid.of_rows(([*map(written, row)] for row in rows), name)
    except _DAMAGE as error:
        raise ValueError(f"{name} is not a readable workbook ({error}). Save it again.") from None


def _check_unpacked_size(content: bytes, name: str) -> None:
    """Refuse a small file on which calamine would fill the memory, and so end the process.

    It stores every cell up to the farthest one, each with its own copy of a shared text. The size
    that a sheet declares is no guide: some writers leave it out, and formats alone can stretch it.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(part.file_size for part in archive.infolist())
        check_size(size, MAX_UNPACKED, "bytes when unpacked", name)
        shared = b"".join(_parts(archive, "sharedstrings"))
        lengths = {b"%d" % k: len(text) for k, text in enumerate(shared.split(b"<si")[1:])}
        for sheet in _parts(archive, "worksheets/"):
            width = height = 0
            for start in range(0, len(sheet), _WINDOW):
                found = _CELL.findall(sheet, start, start + _WINDOW + _OVERLAP)
                columns, rows, texts = zip(*found, (b"A", b"1", b""), strict=True)
                width = max(width, *map(_column_number, set(columns)))
                height = max(height, *map(int, set(rows)))
                size += sum(filter(None, map(lengths.get, texts)))
                check_size(width * height, MAX_CELLS, "cells", name)
                check_size(size, MAX_UNPACKED, "bytes when unpacked", name)
        for document in _parts(archive, "content.xml"):
            _check_repeats(document, name)


def _check_repeats(document: bytes, name: str) -> None:
    """Size an OpenDocument file, in which one tag can stand for many rows or cells."""
    size = width = height = rows = column = 0
    for match in _TAG.finditer(document):
        tag, repeats, held = match[1], int(match[2] or 1), match[3].strip()
        if tag == b"table":
            width = height = 0
        elif tag == b"table-row":
            height, rows, column = height + repeats, repeats, 0
        else:
            column += repeats
            if held or b"value-type" in match[0]:
                width, size = max(width, column), size + len(held) * repeats * rows
                check_size(width * height, MAX_CELLS, "cells", name)
                check_size(size, MAX_UNPACKED, "bytes when unpacked", name)


def _parts(archive: zipfile.ZipFile, kind: str) -> Iterator[bytes]:
    for part in archive.infolist():
        if kind in part.filename.lower():
            with archive.open(part) as stream:
                yield stream.read(part.file_size)


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters)))
