"""Reading a file that may be too large."""

import os
from contextlib import nullcontext
from typing import BinaryIO


def read_limited(source: str | os.PathLike[str] | BinaryIO, limit: int) -> bytes:
    """Return the bytes of a file or a stream, reading no further than needed to refuse it."""
    is_path = isinstance(source, str | os.PathLike)
    with open(source, "rb") if isinstance(source, str | os.PathLike) else nullcontext(source) as f:
        content = f.read(limit + 1)
    if len(content) > limit:
        name = source if is_path else "The input"
        raise ValueError(f"{name} is larger than {limit / 1e6:g} MB, the limit for such a file.")
    return content
