"""Pictures, reports and saved files."""

import os
from typing import TYPE_CHECKING

from possibly.api.possibility import Possibility, contour_of
from possibly.numerics.files import write_atomically
from possibly.numerics.reading import read_limited
from possibly.present import saving

if TYPE_CHECKING:
    pass

FilePath = str | os.PathLike[str]


def save(contour: Possibility, path: FilePath) -> None:
    """Keep a finite or real-valued contour as JSON, with its name and accuracy.

    Finite contours, trapezoids and steps are kept exactly. Any other is kept as a staircase that
    is nowhere lower, so it stays valid. The staircase is higher by at most 0.001, and by at most
    2.5% of the value down to 1e-12. The file is replaced whole or not at all.

    >>> import possibly as ps
    >>> save(ps.triangular(8, 10, 13, name="load"), "load.json")
    >>> load("load.json").interval(0.5)
    (9.0, 11.5)
    """
    write_atomically(path, saving.to_json(contour_of(contour, "The first argument")))


def load(path: FilePath) -> Possibility:
    """Return a contour that `save` kept. No code is run, whatever the file holds.

    It remembers where its uncertainty came from, so two quantities saved from one fit are never
    taken to be independent. For another part with the same contour, use its `copy`.
    """
    return Possibility(saving.from_json(read_limited(path, saving.MAX_BYTES), os.fspath(path)))
