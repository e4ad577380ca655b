"""What all pictures share: colours, plain text, and turning a figure into bytes."""

import base64
import io
import math
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from possibly.present.tables import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Text

# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes differ too.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", "--", "-.", ":")
GREY = "#555555"
_LONGEST_LABEL = 60


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def line(index: int) -> dict[str, Any]:
    """Return the style of one of several lines."""
    return {"color": colour(index), "linestyle": _DASHES[index % len(_DASHES)], "linewidth": 1.8}


def short(text: str) -> str:
    """Return a user's text at a length that leaves room for the picture."""
    text = printable(text)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def keep_plain(texts: Iterable["Text"]) -> None:
    """Show dollar signs as they are, rather than as the start of mathematics."""
    for text in texts:
        text.set_parse_math(False)
        text.set_usetex(False)


def label(ax: "Axes", x: str, y: str) -> None:
    """Name the axes, and drop the frame."""
    keep_plain([ax.set_xlabel(short(x)), ax.set_ylabel(short(y))])
    ax.spines[["top", "right"]].set_visible(False)


def legend(ax: "Axes", entries: Sequence[tuple[Any, str]]) -> None:
    """Make room at the top of the axes, and put a key there."""
    columns = min(4, max(1, 50 // (6 + max(len(text) for _, text in entries))))
    inches = ax.bbox.height / ax.figure.dpi
    share = min(0.5, (0.05 + 0.18 * math.ceil(len(entries) / columns)) / inches)
    bottom, top = ax.get_ylim()
    ax.set_yticks([y for y in ax.get_yticks() if min(bottom, top) <= y <= max(bottom, top)])
    ax.set_ylim(bottom, top + (top - bottom) * share / (1 - share))
    ax.spines["left"].set_bounds(bottom, top)
    key = ax.legend(
        [handle for handle, _ in entries],
        # Matplotlib leaves out a label that starts with an underscore, so they are set after.
        ["entry"] * len(entries),
        loc="upper left",
        ncols=columns,
        frameon=False,
        fontsize="small",
        borderaxespad=0,
    )
    for text, (handle, words) in zip(key.get_texts(), entries, strict=True):
        handle.set_label(short(words))
        text.set_text(short(words))
    keep_plain(key.get_texts())


def blank_figure() -> "Figure":
    """Return a figure that pyplot does not know of, so no window opens and nothing is kept."""
    from matplotlib.figure import Figure

    return Figure(layout="constrained")


def render(figure: "Figure", kind: str, dpi: int = 150) -> bytes:
    """Return the figure as a file of this kind, such as png or svg."""
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(content, format=kind, dpi=dpi)
    return content.getvalue()


def data_address(figure: "Figure", kind: str = "svg", dpi: int = 100) -> str:
    """Return the figure as an address that a page can show with no other file."""
    media = "svg+xml" if kind == "svg" else kind
    return f"data:image/{media};base64,{base64.b64encode(render(figure, kind, dpi)).decode()}"
