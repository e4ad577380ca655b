"""Users' tables as pandas frames whose columns a formula reads as they were meant."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def as_frame(data: Any) -> Any:
    """Return a pandas frame, from any frame that narwhals knows or a mapping of columns."""
    import pandas as pd

    frame = _unwrapped(data).copy(deep=False)
    frame.index = pd.RangeIndex(len(frame))
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"The data have two columns called {name!r}. Rename or drop one.")
    for name in frame.columns[frame.dtypes != np.dtype(float)]:
        frame[name] = _plain(frame[name])
    return frame


def _unwrapped(data: Any) -> Any:
    import narwhals as nw
    import pandas as pd

    if isinstance(data, pd.DataFrame):
        return data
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


def _plain(column: Any) -> Any:
    """Return numbers in a type that cannot overflow, and text in one that counts as a category."""
    import pandas as pd

    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    kind = pd.api.types.infer_dtype(column)
    if kind == "string":
        return column.astype(object)
    if kind == "integer" and not column.hasnans:
        # Whole numbers stay whole where they may name the levels of C(...), and fit when cubed.
        small = column.astype(float).abs().max() < 2**20
        return column.astype(np.int64 if small else float)
    if kind in ("integer", "floating", "mixed-integer-float", "decimal"):
        return pd.Series(column.to_numpy(float, na_value=np.nan))
    return column
