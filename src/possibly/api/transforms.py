"""From probability to possibility."""

from collections.abc import Mapping
from typing import Any

from possibly.api.imprecise import imprecise_contour, is_imprecise
from possibly.api.possibility import Possibility, contour_of
from possibly.measure.contour import Contour
from possibly.measure.specificity import Comparison, compare_contours
from possibly.numerics.arrays import count
from possibly.numerics.randomness import MAX_DRAWS, Rng, Streams
from possibly.transforms.draws import Quantity, read_draws
from possibly.transforms.orders import Order
from possibly.transforms.sampled import from_draws
from possibly.transforms.sources import contour_from, is_stated_law


def transform(
    source: Any,
    order: Order = None,
    rng: Rng = None,
    *,
    quantity: Quantity | None = None,
    support: Any = None,
    chain: bool | None = None,
    draws: int | None = None,
) -> Possibility:
    """Return the contour π(x) = P{order(X) ≤ order(x)}, the most specific one for that order.

    Args:
        source: A SciPy distribution, a dict of probabilities, an imprecise probability, or draws:
            an array, a data frame, a dict of arrays, or a posterior from ArviZ, PyMC or Stan.
        order: A function that is larger at more plausible points, or ``"cumulative"``,
            ``"survival"`` or ``"symmetric"``. The default is the density, which for draws is
            estimated. An order for draws must not have been fitted to those same draws.
        rng: A seed or generator, for splitting draws and simulating multivariate laws.
        quantity: For draws, the name, index or function whose own contour is wanted.
        support: For draws, known bounds as (low, high), or a list or dict of pairs by column.
        chain: Whether draws are a Markov chain. By default a sampler's result is, and so is any
            array whose neighbouring rows are alike.
        draws: The size of the simulation for a multivariate law with no closed form.

    >>> import possibly as ps
    >>> from scipy import stats
    >>> p = ps.transform(stats.beta(5, 2))
    >>> round(p.contour(0.5), 8)
    0.1272277
    >>> p.cut(0.05)
    [0.409383, 0.982173]
    """
    streams = Streams.of(rng)
    size = None if draws is None else count(draws, "draws", least=2, most=MAX_DRAWS // 10)
    if not (is_stated_law(source) or is_imprecise(source)):
        return Possibility(_of_draws(source, order, streams, quantity, support, chain))
    if not (quantity is None and support is None and chain is None):
        raise TypeError(
            "quantity, support and chain are for draws. For one quantity of a law, call marginal() "
            "on the result."
        )
    if is_stated_law(source):
        return Possibility(contour_from(source, order, streams=streams, draws=size))
    return Possibility(imprecise_contour(source, order, streams))


def _of_draws(
    source: Any,
    order: Order,
    streams: Streams,
    quantity: Quantity | None,
    support: Any,
    chain: bool | None,
) -> Contour:
    sample = read_draws(source)
    if quantity is not None:
        sample = sample.select(quantity)
    table, names = sample.table(), tuple(sample.columns)
    chain = sample.is_chain(table) if chain is None else chain
    order = sample.of_point(order) if callable(order) else order
    if isinstance(support, Mapping):
        support = _by_column(support, names)
    contour = from_draws(
        table, order=order, streams=streams, support=support, names=names, chain=chain
    )
    if sample.named and table.ndim == 1:
        contour.name = names[0]
    return contour


def _by_column(support: Mapping[str, Any], names: tuple[str, ...]) -> list[Any]:
    for name in support:
        if name not in names:
            raise ValueError(f"support names {name!r}, but the columns are {names!r:.200}.")
    return [support.get(name, (None, None)) for name in names]


def compare(first: Possibility, second: Possibility) -> Comparison:
    """Say which contour is more specific: nowhere higher than the other, and somewhere lower.

    Finite contours are compared at every label, and others at thousands of points spread over
    their cuts. Differences within the contours' stated numerical error are ignored.

    >>> import possibly as ps
    >>> ps.compare(ps.triangular(0, 1, 2), ps.triangular(0, 1, 3))
    more specific: the first is lower by 0.5 at 2
    """
    return compare_contours(contour_of(first, "first"), contour_of(second, "second"))
