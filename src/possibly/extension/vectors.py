"""Vector inputs for the search, whose cuts are not boxes.

The parameters are a point of a box around the cut, a share, and what says which cut it is. A point
outside the cut is drawn back to its edge, towards a peak, and the share draws it further in. So
every parameter in the box stands for a point of the cut, and the search needs no constraints.
"""

from collections.abc import Callable

import numpy as np

from possibly.extension.inputs import Input
from possibly.measure.accuracy import Guarantee
from possibly.measure.contour import VectorContour
from possibly.numerics.arrays import Array, Indices, Mask
from possibly.numerics.intervals import OUT
from possibly.shapes.elliptical import Elliptical

_MOST_PEAKS = 12
_MOST_REMEMBERED = 2**19
_PROBES_PER_CALL = 256
_LADDER = np.append(1 - 0.5 ** np.arange(13), 1.0)


def _pulled(gradient: Array, offset: Array, edge: Array, normal: Array, share: Array) -> Array:
    """Return the gradient in the point and the share, for x = peak + share·edge·offset."""
    along = np.einsum("ij,ij->i", gradient, offset)[:, None]
    slant = np.einsum("ij,ij->i", normal, offset)[:, None]
    sliding = np.divide(along, slant, out=np.zeros_like(along), where=(edge < 1) & (slant != 0))
    return np.hstack([share * edge * (gradient - sliding * normal), edge * along])


def _last_inside(inside: Callable[[Indices, Array], Mask], rows: Indices, noise: float) -> Array:
    """Return 1 where a whole path is inside, and otherwise a share at which it crosses out."""
    edge = inside(rows, np.ones((rows.size, 1)))[:, 0].astype(float)
    out = np.flatnonzero(edge == 0)
    if not out.size:
        return edge
    # A path may cross a bent cut more than once, and the crossing nearest its end is wanted.
    passed = inside(rows[out], np.tile(_LADDER[1:-1], (out.size, 1)))
    rung = (passed * np.arange(1, _LADDER.size - 1)).max(axis=1)
    edge[out], width = _LADDER[rung], np.diff(_LADDER)[rung]
    # A few paths try several halvings in one call, and still end where plain halving would.
    depth = max(
        each for each in (1, 2, 3, 4, 6) if each == 1 or out.size << each <= _PROBES_PER_CALL
    )
    for _ in range(round(-np.log2(noise)) // depth):
        width = width / 2**depth
        holds = inside(rows[out], edge[out, None] + width[:, None] * np.arange(1, 2**depth))
        place = np.zeros(out.size, dtype=np.intp)
        for stride in 2 ** np.arange(depth)[::-1]:
            place += stride * holds[np.arange(out.size), place + stride - 1]
        edge[out] += width * place
    return edge


class Ball(Input):
    """An elliptical input, in the coordinates where its cuts are balls."""

    vector = True

    def __init__(self, contour: Elliptical) -> None:
        self.contour, self.peak = contour, contour.center
        self.size, rank = contour.factor.shape
        self.width, self.outward = rank + 2, (rank,)

    def hulls(self, levels: Array) -> Array:
        radius = self.contour.radial.radius(levels)
        boxes = np.empty((self.width, 2, levels.size))
        boxes[:-2], boxes[-2], boxes[-1] = OUT * radius, [[0.0], [1.0]], radius
        return boxes

    def _edge(self, parameters: Array) -> Array:
        length = np.linalg.norm(parameters[:, :-2], axis=1, keepdims=True)
        radius = parameters[:, -1:]
        return np.asarray(
            np.divide(radius, length, out=np.ones_like(length), where=length > radius)
        )

    def place(self, parameters: Array) -> Array:
        inside = parameters[:, :-2] * self._edge(parameters) * parameters[:, -2:-1]
        return self.peak + inside @ self.contour.factor.T

    def pull(self, parameters: Array, gradient: Array) -> Array:
        point, share = parameters[:, :-2], parameters[:, -2:-1]
        inner = gradient @ self.contour.factor
        return np.pad(_pulled(inner, point, self._edge(parameters), point, share), [(0, 0), (0, 1)])

    def extent(self, boxes: Array) -> Array:
        scales = self.contour.scales[:, None, None]
        return np.asarray(
            self.peak[:, None, None] + OUT * scales * np.where(scales > 0, boxes[-1, 1], 0.0)
        )

    def fixed(self, boxes: Array) -> Array:
        return np.zeros_like(boxes)


class Region(Input):
    """Any other vector input. Peaks that no straight path within a cut joins get a box each."""

    vector = True

    def __init__(self, contour: VectorContour) -> None:
        self.contour, self.peaks = contour, contour.peaks()[:_MOST_PEAKS]
        self.peak, self.size = self.peaks[0], contour.dimension
        self.width, self.outward = self.size + 3, (self.size,)
        self.connected = len(self.peaks) == 1
        self.noise = 2.0**-24 if contour.accuracy.standard_error else 2.0**-36
        self._boxes: dict[float, Array] = {}
        self._edges: dict[bytes, float] = {}
        spread = np.diff(self.box(0.5), axis=1)[:, 0]
        self._unit = np.where((spread > 0) & (spread < np.inf), spread, 1 + np.abs(self.peak))
        # The lowest point on the path between each two peaks, and then on the best chain of paths.
        shares = np.linspace(0, 1, 17)[:, None, None, None]
        paths = self.peaks[:, None] * shares + self.peaks * (1 - shares)
        self._passes = contour.values(paths.reshape(-1, self.size)).reshape(paths.shape[:3]).min(0)
        for via in range(len(self.peaks)):
            through = np.minimum(self._passes[:, via, None], self._passes[via])
            self._passes = np.maximum(self._passes, through)

    @property
    def rough(self) -> bool:
        """Whether the contour moves in small jumps: it is simulated, or a sum over outcomes."""
        accuracy = self.contour.accuracy
        fitted = accuracy.guarantee == Guarantee.CONFIDENCE
        return bool(accuracy.standard_error) or (fitted and self.contour.coordinate(0) is None)

    def box(self, level: float) -> Array:
        """Return the ends, of shape (size, 2), of a box around a cut."""
        if level not in self._boxes:
            self._boxes[level] = np.transpose(self.contour.box(level))
        return self._boxes[level]

    def hulls(self, levels: Array) -> Array:
        boxes = np.empty((self.width, 2, levels.size))
        boxes[:-3] = np.stack([self.box(level) for level in levels.tolist()], axis=2)
        boxes[-3], boxes[-2], boxes[-1] = [[0.0], [1.0]], levels, -1.0
        return boxes

    def pieces(self, level: float, most: int) -> Array:
        joined = self._passes >= max(level, 1e-300)
        leaders = np.unique(joined.argmax(axis=1)[joined.diagonal()])
        whole = super().pieces(level, most)
        if not 1 < leaders.size <= most:
            return whole
        boxes = np.repeat(whole, leaders.size, axis=2)
        boxes[-1] = leaders
        return boxes

    def nearest(self, points: Array, allowed: Mask) -> Indices:
        """Return the nearest of the allowed peaks to each point."""
        distances = np.square((points[:, None] - self.peaks) / self._unit).sum(axis=2)
        return np.asarray(np.where(allowed, distances, np.inf).argmin(axis=1))

    def _retreat(self, points: Array, levels: Array, leaders: Indices) -> tuple[Array, Array]:
        """Return each point's peak, and the share of the way from it that stays in the cut."""
        alive = self._passes.diagonal() >= levels[:, None]
        own = np.where(leaders[:, None] < 0, alive, self._passes[leaders] >= levels[:, None])
        peaks = self.peaks[self.nearest(points, own)]

        def inside(rows: Indices, shares: Array) -> Mask:
            each = np.repeat(rows, shares.shape[1])
            at = peaks[each] + shares.reshape(-1, 1) * (points[each] - peaks[each])
            holds = self.contour.values(at) >= np.maximum(levels[each], 1e-300)
            if (leaders >= 0).any():
                holds &= own[each, self.nearest(at, alive[each])]
            return holds.reshape(shares.shape)

        # A search asks about a point for its value, and again for its gradient.
        if len(self._edges) * self.size > _MOST_REMEMBERED:
            self._edges.clear()
        keys = [row.tobytes() for row in np.column_stack([points, levels, leaders])]
        edge = np.array([self._edges.get(key, np.nan) for key in keys])
        if (new := np.flatnonzero(np.isnan(edge))).size:
            edge[new] = _last_inside(inside, new, self.noise)
            self._edges.update(zip([keys[row] for row in new], edge[new].tolist(), strict=True))
        return peaks, edge[:, None]

    def _unpacked(self, parameters: Array) -> tuple[Array, Array, Array, Indices]:
        leaders = parameters[:, -1].astype(np.intp)
        return parameters[:, :-3], parameters[:, -3:-2], parameters[:, -2], leaders

    def place(self, parameters: Array) -> Array:
        points, share, levels, leaders = self._unpacked(parameters)
        peaks, edge = self._retreat(points, levels, leaders)
        points = peaks + share * edge * (points - peaks)
        if (drawn := share[:, 0] < 1).any():
            # The way in may leave a cut that is bent.
            peaks, edge = self._retreat(points[drawn], levels[drawn], leaders[drawn])
            points[drawn] = peaks + edge * (points[drawn] - peaks)
        return points

    def pull(self, parameters: Array, gradient: Array) -> Array:
        points, share, levels, leaders = self._unpacked(parameters)
        peaks, edge = self._retreat(points, levels, leaders)
        offset = points - peaks
        normal = offset / self._unit**2
        for level in np.unique(levels[edge[:, 0] < 1]).tolist():
            rows = np.flatnonzero((levels == level) & (edge[:, 0] < 1))
            slope = self._slack_slope((peaks + edge * offset)[rows], level)
            # Where the slack is flat or rough, the cut is taken to be round.
            usable = np.einsum("ij,ij->i", slope, offset[rows]) < 0
            normal[rows[usable]] = slope[usable]
        return np.pad(_pulled(gradient, offset, edge, normal, share), [(0, 0), (0, 2)])

    def settled(self, parameters: Array) -> Array:
        points, _, levels, leaders = self._unpacked(parameters)
        peaks, edge = self._retreat(points, levels, leaders)
        just_outside = peaks + np.minimum(1, 1.001 * edge) * (points - peaks)
        return np.hstack([just_outside, parameters[:, -3:]])

    def _slack_slope(self, points: Array, level: float) -> Array:
        steps = np.diag(1e-6 * self._unit)
        probes = points[:, None, None] + np.array([steps, -steps])
        slack = self.contour.slack(probes.reshape(-1, self.size), level).reshape(probes.shape[:3])
        with np.errstate(invalid="ignore"):
            return np.nan_to_num((slack[:, 0] - slack[:, 1]) / self._unit, posinf=0, neginf=0)

    def extent(self, boxes: Array) -> Array:
        return boxes[:-3]

    def fixed(self, boxes: Array) -> Array:
        point = np.concatenate([self.peak, [0.0, 0.0, -1.0]])
        return np.broadcast_to(point[:, None, None], boxes.shape)
