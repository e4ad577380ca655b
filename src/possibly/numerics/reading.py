"""Reading a file that may be too large."""

import io
import os
from typing import BinaryIO

_CHUNK = 2**18


def read_limited(source: str | os.PathLike[str] | BinaryIO, limit: int) -> bytes:
    """Return the bytes of a file or a stream, reading no further than needed to refuse it."""
    if not isinstance(source, str | os.PathLike):
        return _read(source, limit, "The input")
    with open(source, "rb") as stream:
        _check(os.fstat(stream.fileno()).st_size, limit, source)
        return _read(stream, limit, source)


def _read(stream: BinaryIO, limit: int, name: object) -> bytes:
    # A pipe has no size, and asking for `limit` bytes at once would reserve them all.
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        _check(content.tell() + content.write(chunk), limit, name)
    return content.getvalue()


def _check(size: int, limit: int, name: object) -> None:
    if size > limit:
        raise ValueError(f"{name} is larger than {limit / 1e6:g} MB, the limit for such a file.")
