"""Reading draws from arrays, data frames and samplers' results."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NoReturn

import numpy as np

from possibly.measure.contour import default_names
from possibly.numerics.arrays import FAR, Array, check_length, real_array
from possibly.numerics.chains import looks_like_chain
from possibly.numerics.functions import on_arrays
from possibly.numerics.signatures import argument_names

Quantity = str | int | Callable[..., Any]
_BOOKKEEPING = ("chain", "draw", ".chain", ".draw", ".iteration")


@dataclass(frozen=True)
class Draws:
    """Named columns of equal length. `from_sampler` says that the rows are Markov chains."""

    columns: Mapping[str, Any]
    from_sampler: bool = False
    named: bool = True

    def table(self) -> Array:
        """Return the draws as checked numbers, of shape (n,) for one column and (n, d) for more."""
        label = "the column {!r}" if self.named or len(self.columns) > 1 else "the sample"
        columns = [real_array(values, label.format(name)) for name, values in self.columns.items()]
        if len({column.size for column in columns}) > 1:
            raise ValueError("The columns differ in length. Give each one value a draw.")
        if not columns or not columns[0].size:
            raise ValueError("The sample is empty. Pass at least one draw; 19 give a 95% region.")
        if max(max(column.max(), -column.min()) for column in columns) > FAR:
            raise ValueError(f"The draws must lie within ±{FAR:g}. Use larger units, or logs.")
        return columns[0] if len(columns) == 1 else np.array(columns).T

    def is_chain(self, table: Array) -> bool:
        return self.from_sampler or looks_like_chain(table.reshape(len(table), -1))

    def select(self, quantity: Quantity) -> "Draws":
        """Keep a column, all the columns of an array parameter, or a function's values."""
        names = list(self.columns)
        if callable(quantity):
            return replace(self, columns={"x": self._apply(quantity)}, named=False)
        if isinstance(quantity, int | np.integer) and -len(names) <= quantity < len(names):
            quantity = names[quantity]
        chosen = [name for name in names if quantity in (name, name.partition("[")[0])]
        if not chosen:
            raise ValueError(f"There is no quantity {quantity!r}. Choose from {names!r:.300}.")
        return replace(self, columns={name: self.columns[name] for name in chosen})

    def _apply(self, function: Callable[..., Any]) -> Array:
        wanted = argument_names(function)
        chosen = self
        if wanted and self.named and self._places.keys() >= set(wanted):
            # Other columns are left out, since they need not be numbers.
            parts = (self.select(name).columns.items() for name in wanted)
            chosen = replace(self, columns=dict(item for part in parts for item in part))
        table = chosen.table()
        return on_arrays(chosen.of_point(function), table, "quantity")(table)

    @cached_property
    def _places(self) -> dict[str, int | list[int]]:
        """Where each column, and each array parameter, lies in a point."""
        arrays: dict[str, list[int]] = {}
        for index, name in enumerate(self.columns):
            arrays.setdefault(name.partition("[")[0], []).append(index)
        return {**arrays, **{name: index for index, name in enumerate(self.columns)}}

    def of_point(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Return a function of one point, from one that may ask for its parts by name."""
        if not self.named:
            return function
        wanted, places = argument_names(function), self._places

        def part(point: Array, name: str) -> Any:
            return (point if len(self.columns) > 1 else np.asarray(point)[None])[places[name]]

        if wanted and places.keys() >= set(wanted):
            # A lone argument such as x is the whole point, even if one of the columns is called so.
            if len(wanted) == 1 and np.size(places[wanted[0]]) < len(self.columns):
                return function
            return lambda point: function(*(part(point, name) for name in wanted))
        if len(wanted) != 1 or not self._asks_by_name(function):
            return function
        return lambda point: function(_Record(partial(part, point)))

    def _asks_by_name(self, function: Callable[..., Any]) -> bool:
        """Return whether the function's first move is one like row["a"] or row.a."""
        asked = []

        def note(key: Any) -> NoReturn:
            asked.append(key)
            raise LookupError

        with suppress(Exception):
            function(_Record(note))
        return bool(asked) and isinstance(asked[0], str) and asked[0] in self._places


class _Record:
    """A point whose parts are read as record["name"] or as record.name."""

    def __init__(self, read: Callable[[Any], Any]) -> None:
        self.__read = read

    def __getitem__(self, name: Any) -> Any:
        return self.__read(name)

    __getattr__ = __getitem__


def read_draws(source: Any) -> Draws:
    """Accept an array, a data frame or series, a dict of arrays, or a posterior."""
    if hasattr(source, "posterior"):
        source = source.posterior
    if hasattr(source, "data_vars"):
        return _from_labelled(source.data_vars)
    if hasattr(source, "dims") and "draw" in source.dims:
        return _from_labelled({source.name or "x": source})
    if hasattr(source, "draws_pd") or hasattr(source, "constrained_param_names"):
        # CmdStanPy and PyStan.
        frame = source.draws_pd() if hasattr(source, "draws_pd") else source.to_frame()
        if hasattr(source, "num_chains"):
            frame = frame.iloc[np.argsort(np.arange(len(frame)) % source.num_chains, kind="stable")]
        return replace(read_draws(frame), from_sampler=True)
    if hasattr(source, "columns") and not isinstance(source, Mapping):
        import narwhals

        frame = narwhals.from_native(source, eager_only=True)
        source = {name: frame.get_column(name).to_numpy() for name in frame.columns}
    if isinstance(source, Mapping):
        return _from_columns({str(name): values for name, values in source.items()})
    check_length(source, "the sample")
    if np.ndim(source) not in (1, 2):
        got = (
            f"shape {np.shape(source)}. Stack the chains: reshape(-1, d)" if np.ndim(source) else ""
        )
        raise TypeError(
            "source must be a SciPy distribution, an imprecise probability, or draws of shape (n,) "
            f"or (n, d), got {got or format(repr(source), '.80')}."
        )
    if np.ndim(source) == 1:
        name = getattr(source, "name", None)
        return Draws({str(name or "x"): source}, named=bool(name))
    columns = np.asanyarray(source).T
    return Draws(dict(zip(default_names(len(columns)), columns, strict=True)), named=False)


def _flattened(name: str, values: Any) -> dict[str, Any]:
    """Give each entry of an array parameter a column of its own."""
    if np.ndim(values) < 2:
        return {name: np.atleast_1d(values) if np.ndim(values) == 0 else values}
    values = np.asarray(values)
    return {
        f"{name}[{', '.join(map(str, index))}]": values[(slice(None), *index)]
        for index in np.ndindex(values.shape[1:])
    }


def _from_columns(source: dict[str, Any]) -> Draws:
    sampler = any(name in source for name in ("lp__", ".chain")) or {"chain", "draw"} <= set(source)
    columns: dict[str, Any] = {}
    for name, values in source.items():
        if not (sampler and (name in _BOOKKEEPING or name.endswith("__"))):
            columns |= _flattened(name, values)
    return Draws(columns, sampler)


def _from_labelled(variables: Mapping[Any, Any]) -> Draws:
    """Read xarray variables, chain after chain."""
    columns: dict[str, Any] = {}
    for name, variable in variables.items():
        axes = [axis for axis in ("chain", "draw", "sample") if axis in variable.dims]
        if not axes:
            raise ValueError(
                f"{name!r} has no chain, draw or sample dimension, so it is not draws."
            )
        values = variable.transpose(*axes, ...).values
        columns |= _flattened(str(name), values.reshape(-1, *values.shape[len(axes) :]))
    return Draws(columns, from_sampler=True)
