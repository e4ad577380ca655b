"""Boxes of parameters, each seen as a unit cube."""

import numpy as np

from possibly.numerics.arrays import Array, Indices

# An endless side is searched to sinh(14) = 600,000 times the size of the other end.
_FARTHEST = 14.0


class Cubes:
    """Boxes of shape (width, 2, n). A parameter is `free` in a box unless it is held to a point."""

    def __init__(self, boxes: Array) -> None:
        self._low, self._high = boxes[:, 0].T, boxes[:, 1].T
        self.free = self._low < self._high
        down, up = np.isinf(self._low), np.isinf(self._high)
        self._endless = down | up
        self._bent = bool(self._endless.any())
        self._origin = np.where(down, np.where(up, 0.0, self._high), self._low)
        self._scale = np.where(self._endless, 1 + np.abs(self._origin), self._high - self._low)
        self._start, self._sweep = -_FARTHEST * down, _FARTHEST * (down * 1.0 + up)

    def parameters(self, box: Indices, units: Array) -> Array:
        """Return the parameters at points of the unit cube."""
        along = units
        if self._bent:
            bent = np.sinh(self._start[box] + self._sweep[box] * units)
            along = np.where(self._endless[box], bent, units)
        inside = np.clip(
            self._origin[box] + self._scale[box] * along, self._low[box], self._high[box]
        )
        return np.where((units >= 1) & ~self._endless[box], self._high[box], inside)

    def units(self, box: Indices, parameters: Array) -> Array:
        """Return the points of the unit cube that come nearest to some parameters."""
        along = (parameters - self._origin[box]) / self._scale[box]
        bent = (np.arcsinh(along) - self._start[box]) / self._sweep[box]
        units = np.where(self._endless[box], bent, along)
        return np.where(self.free[box], np.clip(units, 0, 1), 0.5)

    def stretch(self, box: Indices, units: Array) -> Array:
        """Return the derivatives of the parameters with respect to the cube's coordinates."""
        if not self._bent:
            return self._scale[box]
        bent = self._sweep[box] * np.cosh(self._start[box] + self._sweep[box] * units)
        return np.asarray(self._scale[box] * np.where(self._endless[box], bent, 1.0))

    def holding(self, parameters: Array) -> tuple[Indices, Indices]:
        """Return each pair of a box and a point that it holds."""
        held = (self._low[:, None] <= parameters) & (parameters <= self._high[:, None])
        box, row = np.nonzero(held.all(axis=2))
        return box, row

    def drawn_in(self, box: Indices, parameters: Array) -> Array:
        """Return parameters brought 30 times nearer where they are far out on an endless side."""
        reach = (parameters - self._origin[box]) / self._scale[box]
        far = self._endless[box] & (np.abs(reach) > 1e3)
        return np.where(far, self._origin[box] + self._scale[box] * reach / 30, parameters)
