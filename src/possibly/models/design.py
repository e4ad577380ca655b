"""A regression's design matrix, and the orthogonal columns in which it is fitted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from possibly.inference.chart import PLAIN, Chart, Link, Quantity
from possibly.inference.experiment import MAX_PARAMETERS
from possibly.numerics.arrays import Array, Mask

_COLLINEAR, _WELL_APART = 1e-11, 1e-4


@dataclass(frozen=True)
class Design:
    """Named columns and an offset. `row` gives both for one set of new covariates."""

    names: tuple[str, ...]
    matrix: Array
    offset: Array
    row: Callable[[Any], tuple[Array, float]]

    def only(self, rows: Mask) -> "Design":
        return replace(self, matrix=self.matrix[rows], offset=self.offset[rows])


class Basis:
    """Columns Q = X·`to_coefficients`, orthogonal and of mean square 1, to fit in at any units."""

    def __init__(self, design: Design) -> None:
        rows, size = design.matrix.shape
        if not 0 < size <= min(rows, MAX_PARAMETERS):
            raise ValueError(
                f"The design has {size} columns for {rows} rows. It needs at least one, no more "
                f"than there are rows, and at most {MAX_PARAMETERS}."
            )
        if len(set(design.names)) < size:
            raise ValueError(f"The design's columns need different names, got {design.names}.")
        self.design = design
        gram = design.matrix.T @ design.matrix
        lengths = np.sqrt(np.diag(gram))
        lengths[lengths == 0] = 1
        gram = gram / lengths / lengths[:, None]
        # Cholesky's factor is several times quicker, but squares the condition number.
        if np.isfinite(gram).all() and np.linalg.eigvalsh(gram)[0] > _WELL_APART:
            inverse = np.linalg.inv(np.linalg.cholesky(gram).T)
            self.to_coefficients = inverse / lengths[:, None] * np.sqrt(rows)
            self.columns = design.matrix @ self.to_coefficients
            return
        q, r = np.linalg.qr(design.matrix / lengths)
        if (dependent := np.abs(np.diag(r)) < _COLLINEAR).any():
            name = design.names[int(np.argmax(dependent))]
            raise ValueError(
                f"The column {name!r} is collinear with those before it, so their coefficients "
                "cannot be told apart. Drop it from the formula."
            )
        # With a positive diagonal, both ways give the same columns.
        signs = np.sign(np.diag(r)) * np.sqrt(rows)
        self.columns, self.to_coefficients = q * signs, np.linalg.inv(r) / lengths[:, None] * signs

    def chart(self, **dispersion: Link) -> Chart:
        """Return the chart of the coefficients, followed by a family's own parameter if any."""
        size = len(self.design.names)
        links = dict.fromkeys(self.design.names, PLAIN)
        for name, link in dispersion.items():
            links[f"residual_{name}" if name in links else name] = link
        matrix = np.eye(len(links))
        matrix[:size, :size] = self.to_coefficients
        return Chart(links, matrix)

    def mean_response(self, link: Link, dimension: int, covariates: Any) -> Quantity:
        row, offset = self.design.row(covariates)
        weights = np.pad(row @ self.to_coefficients, (0, dimension - row.size))
        return Quantity.linear("mean response", weights, link.shifted(offset))
