"""A regression's design matrix, from a formula and a data frame."""

import warnings
from collections.abc import Callable, Mapping, Sized
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from possibly.inference.chart import PLAIN, Chart, Link, Quantity
from possibly.inference.experiment import MAX_PARAMETERS
from possibly.numerics.arrays import Array, real_array

MAX_CELLS = 5 * 10**7
_COLLINEAR = 1e-11


@dataclass(frozen=True)
class Design:
    """Named columns and an offset. `row` gives both for one set of new covariates."""

    names: tuple[str, ...]
    matrix: Array
    offset: Array
    row: Callable[[Any], tuple[Array, float]]


class Basis:
    """Columns Q = X·`to_coefficients`, orthogonal and of mean square 1, to fit in at any units."""

    def __init__(self, design: Design) -> None:
        rows, size = design.matrix.shape
        if not 0 < size <= min(rows, MAX_PARAMETERS):
            raise ValueError(
                f"The design has {size} columns for {rows} rows. It needs at least one, no more "
                f"than there are rows, and at most {MAX_PARAMETERS}."
            )
        lengths = np.linalg.norm(design.matrix, axis=0)
        q, r = np.linalg.qr(design.matrix / np.where(lengths > 0, lengths, 1))
        if (dependent := np.abs(np.diag(r)) < _COLLINEAR).any():
            name = design.names[int(np.argmax(dependent))]
            raise ValueError(
                f"The column {name!r} is collinear with those before it, so their coefficients "
                "cannot be told apart. Drop it from the formula."
            )
        self.design, self.columns = design, q * np.sqrt(rows)
        self.to_coefficients = np.linalg.inv(r) / lengths[:, None] * np.sqrt(rows)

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


def as_frame(data: Any) -> Any:
    """Return a pandas frame, from any frame that narwhals knows or a mapping of columns."""
    import narwhals as nw
    import pandas as pd

    if isinstance(data, pd.DataFrame):
        return data.reset_index(drop=True)
    if isinstance(data, Mapping):
        return pd.DataFrame({name: [v] if np.ndim(v) == 0 else v for name, v in data.items()})
    frame = nw.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(
            f"A formula needs a data frame or a mapping of columns, got {type(data).__name__}."
        )
    return pd.DataFrame(
        {
            column.name: pd.Categorical(column.to_list(), column.dtype.categories)
            if isinstance(column.dtype, nw.Enum)
            else column.to_numpy()
            for column in frame.iter_columns()
        }
    )


def _evaluate(spec: Any, frame: Any) -> Any:
    """Return the model matrices, with formulaic's complaints turned into plain errors."""
    from formulaic import errors, model_matrix

    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("error", errors.DataMismatchWarning)
            return model_matrix(spec, frame, na_action="raise", context={"offset": np.positive})
    except (errors.FormulaicError, errors.DataMismatchWarning, SyntaxError) as error:
        cause = str(error).splitlines()[0]
        raise ValueError(f"The formula does not fit the columns {list(frame)}: {cause}") from None
    except ValueError as error:
        if "null values" not in str(error):
            raise
        raise ValueError(f"{error} Remove or fill the rows with missing values.") from None


def _split(matrix: Any) -> tuple[tuple[str, ...], Array, Array]:
    """Return the names, the columns and the sum of the offsets."""
    offsets = [name for name in matrix.columns if name.startswith("offset(")]
    names = tuple(name for name in matrix.columns if name not in offsets)
    columns = {name: real_array(matrix[name].to_numpy(), name) for name in matrix.columns}
    offset = sum((columns[name] for name in offsets), np.zeros(len(matrix)))
    return names, np.reshape([columns[name] for name in names], (-1, len(matrix))).T, offset


def check_one_case(rows: Sized) -> None:
    if len(rows) != 1:
        raise ValueError(f"Give the covariates of one case at a time, got {len(rows)} rows.")


def _new_row(spec: Any, covariates: Any) -> tuple[Array, float]:
    _, matrix, offset = _split(_evaluate(spec, as_frame(covariates)))
    check_one_case(matrix)
    return matrix[0], float(offset[0])


def from_formula(formula: str, frame: Any) -> tuple[Any, Design]:
    """Return the response's columns, as a frame, and the design."""
    if not len(frame):
        raise ValueError("The data have no rows.")
    matrices = _evaluate(formula, frame)
    if not hasattr(matrices, "lhs") or not hasattr(matrices.rhs, "columns"):
        raise ValueError(f"The formula must have the form 'y ~ x + z', got {formula!r}.")
    if matrices.rhs.size > MAX_CELLS:
        raise ValueError(
            f"The design has {matrices.rhs.size:,} cells, past the limit of {MAX_CELLS:,}."
        )
    return matrices.lhs, Design(*_split(matrices.rhs), partial(_new_row, matrices.rhs.model_spec))
