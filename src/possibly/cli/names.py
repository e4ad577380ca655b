"""Matching the names that users type with the names in their files."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

Value = TypeVar("Value")

_MOST_LISTED = 12


def _key(name: str) -> str:
    words = re.sub(r"[\s_.\[\],#]+", " ", unicodedata.normalize("NFKC", name).casefold())
    # Spaces between digits stay: theta[1,12] is not theta[11,2].
    return re.sub(r"(?<!\d) | (?!\d)", "", words)


def matches(name: str, known: Sequence[str]) -> list[int]:
    """Return where `name` is in `known`: as it stands or, failing that, but for case and spaces."""
    exact, loose = _places(tuple(known))
    return exact.get(name) or loose.get(_key(name) or None, [])


@lru_cache(maxsize=8)
def _places(known: tuple[str, ...]) -> tuple[dict[str, list[int]], dict[str | None, list[int]]]:
    """Index the names, since thousands may be looked up among thousands."""
    exact: dict[str, list[int]] = {}
    loose: dict[str | None, list[int]] = {}
    for place, name in enumerate(known):
        exact.setdefault(name.strip(), []).append(place)
        loose.setdefault(_key(name), []).append(place)
    return exact, loose


def resolve(name: str, known: Sequence[str], kind: str) -> str:
    """Return the one entry of `known` that `name` means."""
    found = matches(name, known)
    if len(found) != 1:
        choices = f" Choose from: {listing(known)}." if known else ""
        raise ValueError(f"{quoted(name)} is not {kind}.{choices}")
    return known[found[0]]


def resolve_keys(table: Mapping[str, Value], known: Sequence[str], kind: str) -> dict[str, Value]:
    """Return a table with its keys spelt as in `known`."""
    resolved = {}
    for key, value in table.items():
        if (name := resolve(key, known, kind)) in resolved:
            raise ValueError(f"{quoted(name)} is given twice. Keep one.")
        resolved[name] = value
    return resolved


def quoted(text: str) -> str:
    """Return a user's text in quotes, short enough for a message."""
    return f'"{text if len(text) <= 60 else text[:57] + "..."}"'


def listing(names: Iterable[str]) -> str:
    """Return the first few names, for a message."""
    shown = [quoted(name.strip())[1:-1] for name in names if name.strip()]
    return ", ".join(shown[:_MOST_LISTED] + ["..."] * (len(shown) > _MOST_LISTED))
