"""Pickling results, which hold closures and users' lambdas that plain pickle refuses."""

import io
import pickle
from types import MemberDescriptorType
from typing import Any

import cloudpickle

from possibly.extension.formulas import Call, Root, identity, walk
from possibly.measure.contour import Contour


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Contour):
            # These are drawn on first use, and the copy must not draw its own.
            _ = value.origins, identity(value)
        elif not isinstance(value, type) and hasattr(type(value), "scheduler_info"):
            return int, (1,)  # A Dask client stays behind, and the copy works on its own.
        return super().reducer_override(value)


def reduced(result: object, term: Call | Root) -> tuple[Any, ...]:
    """Return what `__reduce__` must, for an object with slots that stands for `term`."""
    kind = type(result)
    slots = {
        name: getattr(result, name)
        for name in dir(kind)
        if isinstance(getattr(kind, name), MemberDescriptorType) and hasattr(result, name)
    }
    # A long sum nests deeper than pickle can recurse, unless its parts are listed first.
    parts = list(walk(Call(id, (term,)), lambda _: True))
    content = io.BytesIO()
    _Pickler(content).dump((parts, kind, slots))
    return _restored, (content.getvalue(),)


def _restored(content: bytes) -> object:
    _, kind, slots = pickle.loads(content)
    result = object.__new__(kind)
    for name, value in slots.items():
        object.__setattr__(result, name, value)
    return result
