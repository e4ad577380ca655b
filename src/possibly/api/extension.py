"""Carrying contours through a function, by the extension principle."""

import numbers
import os
from collections.abc import Callable, Sequence
from typing import Any

from possibly.api.possibility import Extension as Extension
from possibly.api.possibility import Possibility
from possibly.extension import implicit
from possibly.extension.dependence import Dependence, check_dependence
from possibly.extension.engine import Result
from possibly.extension.formulas import Call, Given, Random, Root, check_independent
from possibly.extension.options import Options
from possibly.numerics.arrays import count, real, real_array
from possibly.numerics.randomness import MAX_DRAWS, Rng, Streams
from possibly.numerics.signatures import argument_names
from possibly.numerics.workers import Workers, check_workers
from possibly.shapes.trapezoid import Trapezoid
from possibly.transforms.orders import Order, check_order
from possibly.transforms.sources import contour_from, is_stated_law

MAX_INPUTS = 10_000


def extend(
    function: Callable[..., Any],
    *inputs: Any,
    dependence: Dependence = "unknown",
    names: Sequence[str] | None = None,
    order: Order = None,
    draws: int | None = None,
    rng: Rng = None,
    tolerance: float | None = None,
    budget: int | None = None,
    batched: bool = False,
    workers: Workers | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> Any:
    """Return the contour of function(*inputs): π(y) = sup{π(x) : function(x) = y}.

    A NumPy function gets proven outer bounds. Any other is searched, and is labelled so. If it
    returns a dict, so does `extend`.

    Args:
        function: Written for one point, with one argument for each input.
        inputs: Contours, SciPy distributions, or plain numbers.
        dependence: With m the least of the contours of k inputs, their joint contour is min(1, k·m)
            for "unknown", 1 − (1 − m)^k for "independent" and m for "noninteractive". Independent
            SciPy distributions are drawn from rather than cut, which is far sharper.
        names: What to call the inputs; by default their own names, or the function's for them.
        order: The output's plausibility order under "independent", as in `transform`.
        draws: How many draws of independent distributions to take.
        rng: The seed of those draws.
        tolerance: How far proven bounds may lie outside true ones, as a share of the range: 1e-6.
        budget: The most calls of a black box, in all. For a traced function, the most boxes to
            examine for one bound.
        batched: Whether a black box takes arrays of points, along the first axis.
        workers: Processes for a black box (-1 for every core), or a Dask client.
        checkpoint: A folder that keeps a black box's values, so that a run can resume.

    >>> import possibly as ps
    >>> share = ps.triangular(0, 0.5, 1)
    >>> [round(end, 6) for end in ps.extend(lambda x: x * (1 - x), share).interval(0.5)]
    [0.1875, 0.25]
    """
    options = _options(order, draws, rng, tolerance, budget, workers, checkpoint)
    dependence = check_dependence(dependence)
    call = _call(function, inputs, dependence, names, batched, options)
    if options.order is not None and dependence != "independent":
        if len(inputs) > 1:
            raise ValueError(
                "order applies to the output's law, which only dependence='independent' gives. "
                "Otherwise choose each input's order in transform()."
            )
        dependence = "independent"
    result = Result(call, dependence, options)
    if result.model.keys == [None]:
        return Extension(result.finished())
    return {key: Extension(part.finished()) for key, part in result.outputs().items()}


def extend_implicit(
    equation: Callable[..., Any],
    *inputs: Any,
    bounds: tuple[float, float],
    dependence: Dependence = "unknown",
    tolerance: float | None = None,
    batched: bool = False,
    workers: Workers | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> Possibility:
    """Return the contour of y where equation(*inputs, y) = 0: π(y) = sup{π(x) : c(x, y) = 0}.

    Every branch within `bounds` is found, and that y lies within them is recorded as an assumption.
    The other keywords are those of `extend`. SciPy distributions are transformed first.

    >>> import possibly as ps
    >>> side = ps.extend_implicit(lambda a, y: y**2 - a, ps.triangular(1, 4, 9), bounds=(-5, 5))
    >>> side.cut(0).text(4)
    '[-3, -1] ∪ [1, 3]'
    """
    ends = real_array(bounds, "bounds")
    if ends.shape != (2,) or not ends[0] < ends[1]:
        raise ValueError(f"bounds must be (low, high) with low < high, got {bounds!r}.")
    low, high = ends.tolist()
    options = _options(None, None, 0, tolerance, None, workers, checkpoint)
    dependence = check_dependence(dependence)
    cut = [
        Possibility(contour_from(x, streams=Streams(0))) if is_stated_law(x) else x for x in inputs
    ]
    if not any(isinstance(each, Possibility) for each in cut):
        raise TypeError("extend_implicit needs at least one uncertain input before bounds.")
    unknown = Possibility(Trapezoid(low, low, high, high))
    call = _call(equation, [*cut, unknown], dependence, None, batched, options)
    return Possibility(implicit.solve(Result(call, dependence, options), (low, high)))


def _call(
    function: Callable[..., Any],
    inputs: Sequence[Any],
    dependence: Dependence,
    names: Sequence[str] | None,
    batched: bool,
    options: Options,
) -> Call:
    if not callable(function):
        raise TypeError(f"The function comes first, and then its inputs; got {function!r:.80}.")
    if len(inputs) > MAX_INPUTS:
        raise ValueError(f"There are {len(inputs):,} inputs, and the limit is {MAX_INPUTS:,}.")
    if names is not None and (isinstance(names, str) or len(names) != len(inputs)):
        raise ValueError(
            f"names must list one name for each of the {len(inputs)} inputs, got {names!r:.80}."
        )
    assert options.streams is not None
    args = tuple(_argument(value, place, options.streams) for place, value in enumerate(inputs, 1))
    roots = [arg for arg in args if isinstance(arg, Root)]
    if not roots:
        raise TypeError("extend needs at least one uncertain input after the function.")
    if dependence == "independent":
        check_independent([root.origins for root in roots])
    return Call(function, args, batched, argument_names(function), tuple(map(str, names or ())))


def _argument(value: Any, place: int, streams: Streams) -> Root | float:
    if isinstance(value, Possibility):
        return value._root
    if isinstance(value, numbers.Real):
        real(value, f"input {place}")
        return value  # type: ignore[return-value]
    if isinstance(value, dict) and is_stated_law(value):
        return Given(contour_from(value, streams=streams))
    if is_stated_law(value):
        return Random(value, streams)
    raise TypeError(
        f"Input {place} must be a Possibility, a SciPy distribution or a number, got "
        f"{type(value).__name__}. Pass draws through transform(), and several inputs one by one."
    )


def _options(
    order: Order,
    draws: int | None,
    rng: Rng,
    tolerance: float | None,
    budget: int | None,
    workers: Workers | None,
    checkpoint: str | os.PathLike[str] | None,
) -> Options:
    if tolerance is not None and not 1e-12 <= real(tolerance, "tolerance") <= 0.1:
        raise ValueError(f"tolerance is a share of the range, from 1e-12 to 0.1, got {tolerance}.")
    return Options(
        tolerance,
        None if budget is None else count(budget, "budget", least=2, most=10**9),
        None if draws is None else count(draws, "draws", least=1, most=MAX_DRAWS // 10),
        check_order(order),
        Streams.of(rng),
        None if workers is None else check_workers(workers),
        checkpoint,
    )
