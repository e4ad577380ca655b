"""Rows of text, set as aligned columns or as HTML."""

import html
from collections.abc import Sequence

Rows = Sequence[Sequence[str]]


def printable(text: str) -> str:
    """Spell out control characters, so that a user's text cannot steer a terminal."""
    return "".join(c if c.isprintable() or c == "\xa0" else repr(c)[1:-1] for c in text)


def as_text(rows: Rows) -> str:
    """Return the rows as columns, two spaces apart."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def as_html(rows: Rows, *, header: bool = False) -> str:
    """Return the rows as a table, headed by its first row or else by its first column."""

    def cell(text: str, heading: bool) -> str:
        tag = "th" if heading else "td"
        return f'<{tag} style="text-align:left">{html.escape(text)}</{tag}>'

    lines = (
        "".join(cell(text, (i if header else j) == 0) for j, text in enumerate(row))
        for i, row in enumerate(rows)
    )
    # These classes keep a notebook from typesetting a name with dollar signs as mathematics.
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'<table class="tex2jax_ignore mathjax_ignore">{body}</table>'
