"""Finding many points among sorted edges."""

from collections.abc import Iterator

import numpy as np

from possibly.numerics.arrays import Array, Indices

_BLOCK = 2**14
_BUCKETS = 2**15


def blocks(size: int) -> Iterator[slice]:
    """Cut an array into parts whose work stays in the processor's cache."""
    return (slice(start, start + _BLOCK) for start in range(0, size, _BLOCK))


def locate(edges: Array, x: Array) -> Indices:
    """Return how many edges are at or below each point of a flat array.

    Many points among few edges are mostly placed by arithmetic, which is quicker than search.
    """
    if x.size < _BUCKETS or edges.size > _BUCKETS // 2:
        return np.searchsorted(edges, x, side="right")
    sample = np.sort(x[:: x.size // 1000])
    low, high = np.clip(sample[[5, -5]], edges[0], edges[-1])
    scale = _BUCKETS / 2 / max(high / 2 - low / 2, 1e-290)

    def bucket(points: Array) -> Indices:
        with np.errstate(over="ignore"):
            return np.asarray(np.clip((points - low) * scale, 0, _BUCKETS), dtype=np.intp)

    counts = np.bincount(bucket(edges), minlength=_BUCKETS + 1)
    lookup = np.where(counts > 0, -1, np.cumsum(counts))
    cells = np.empty(x.size, dtype=np.intp)
    for block in blocks(x.size):
        lookup.take(bucket(x[block]), out=cells[block], mode="wrap")
    shared = np.flatnonzero(cells < 0)
    cells[shared] = np.searchsorted(edges, x[shared], side="right")
    return cells
