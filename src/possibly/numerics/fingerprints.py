"""Telling whether a user's function is the one that an earlier run had."""

import dis
import hashlib
import inspect
import numbers
import os
import types
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any

import numpy as np


def fingerprint(function: object) -> str:
    """Return a digest of a function's code, and of the constants and helpers that it reads.

    It stays the same from one run of a script to the next. Since logs, caches and counters are kept
    in them, it leaves out lists, dicts with keys other than text, other objects that can change,
    and variables that the function assigns.
    """
    return hashlib.sha256(repr(list(_constants(function, {}))).encode()).hexdigest()


def _constants(value: Any, seen: dict[int, object]) -> Iterator[object]:
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield value.shape, hashlib.sha256(value.tobytes()).digest()
    elif value is None or isinstance(value, numbers.Number | str | bytes | os.PathLike | np.ufunc):
        yield repr(value)
    elif isinstance(value, types.FunctionType | dict) and id(value) in seen:
        yield list(seen).index(id(value))
    else:
        if isinstance(value, types.FunctionType | dict):
            seen[id(value)] = value
        yield type(value).__qualname__
        for part in _parts(value):
            yield from _constants(part, seen)


def _parts(value: Any) -> tuple[object, ...]:
    if isinstance(value, partial):
        return value.func, value.args, *value.keywords.items()
    if isinstance(value, types.CodeType):
        return value.co_code, value.co_names, value.co_consts
    if isinstance(value, types.FunctionType):
        defaults = value.__defaults__, *(value.__kwdefaults__ or {}).items()
        return value.__code__, defaults, *_read_by(value)
    if isinstance(value, types.MethodType):
        return (value.__func__,)
    if isinstance(value, dict):
        return tuple(item for item in value.items() if isinstance(item[0], str))
    if is_dataclass(value) and not isinstance(value, type):
        frozen = value.__dataclass_params__.frozen  # type: ignore[attr-defined]
        return tuple(getattr(value, field.name) for field in fields(value) if frozen)
    return value if isinstance(value, tuple) else ()


def _read_by(function: types.FunctionType) -> Iterator[object]:
    """Yield the outer variables that a function only reads, but no other module's functions."""
    steps = list(_steps(function.__code__))
    assigned = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    outer = {**function.__globals__, **inspect.getclosurevars(function).nonlocals}
    for name in (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF")):
        if name not in assigned:
            value = outer.get(name)
            foreign = inspect.isfunction(value) and value.__module__ != function.__module__
            is_global = name not in function.__code__.co_freevars
            yield name if foreign and is_global else value


def _steps(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _steps(inner)
