"""A regression's response and design, from a formula and a data frame."""

import re
import warnings
from collections.abc import Sized
from functools import partial
from typing import Any

import numpy as np

from possibly.models.design import Design
from possibly.models.frames import as_frame
from possibly.numerics.arrays import Array, real_array

MAX_CELLS = 5 * 10**7


def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))


def _evaluate(spec: Any, frame: Any) -> Any:
    """Return the model matrices, with formulaic's complaints turned into plain errors."""
    from formulaic import errors, model_matrix

    # Powers and products of whole numbers overflow silently, so only levels stay whole.
    levels = " ".join(re.findall(r"\bC\([^)]*", str(getattr(spec, "formula", spec))))
    whole = [n for n in frame.select_dtypes("integer") if not _mentions(levels, str(n))]
    frame = frame.astype(dict.fromkeys(whole, float)) if whole else frame
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("error", errors.DataMismatchWarning)
            return model_matrix(spec, frame, na_action="raise", context={"offset": np.positive})
    except (errors.FormulaicError, errors.DataMismatchWarning, SyntaxError) as error:
        cause = str(error).splitlines()[0]
        raise ValueError(f"The formula does not fit the columns {list(frame)}: {cause}") from None
    except TypeError as error:
        raise TypeError(
            f"The formula uses a column that holds neither numbers nor categories ({error}). "
            "Turn dates and durations into numbers first."
        ) from None
    except ValueError as error:
        if "null values" not in str(error):
            raise
        raise ValueError(f"{error} Remove or fill the rows with missing values.") from None


def _split(matrix: Any) -> tuple[tuple[str, ...], Array, Array]:
    """Return the names, the columns and the sum of the offsets."""
    offsets = []
    for term, _, made in matrix.model_spec.structure:
        marked = [factor.expr.startswith("offset(") for factor in term.factors]
        if any(marked) and len(marked) > 1:
            raise ValueError(f"An offset must be a term of its own, not part of {term}.")
        offsets += list(made) * any(marked)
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
    if re.search(r"-\s*offset\(", formula):
        raise ValueError("In a formula, a minus removes a term. Write + offset(-x) instead.")
    # A level with no rows has no coefficient, but a response may well lack one of its two.
    left = formula.partition("~")[0].strip(" `")
    for name in frame.select_dtypes("category").columns.drop(left, errors="ignore"):
        frame[name] = frame[name].cat.remove_unused_categories()
    matrices = _evaluate(formula, frame)
    if not hasattr(matrices, "lhs") or not hasattr(matrices.rhs, "columns"):
        raise ValueError(f"The formula must have the form 'y ~ x + z', got {formula!r}.")
    if matrices.rhs.size > MAX_CELLS:
        raise ValueError(
            f"The design has {matrices.rhs.size:,} cells, past the limit of {MAX_CELLS:,}."
        )
    return matrices.lhs, Design(*_split(matrices.rhs), partial(_new_row, matrices.rhs.model_spec))
