"""What a user's function calls its arguments."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np


def argument_names(function: Callable[..., Any]) -> list[str]:
    """Return the names of the positional arguments that have no default, if they can be told."""
    if isinstance(function, np.ufunc):
        return []
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [
        each.name
        for each in parameters
        if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD
    ]
