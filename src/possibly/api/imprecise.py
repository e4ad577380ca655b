"""Reading any set of laws that a user can pass, and transforming it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from possibly.api.possibility import Possibility, contour_of
from possibly.credal.accuracy import stated, transform_accuracy
from possibly.credal.finite import Dominated, FiniteCredal, Listed
from possibly.credal.focal import Focal
from possibly.credal.line import Envelope, LineCredal
from possibly.credal.nested import Nested, on_line
from possibly.credal.pooling import pooled
from possibly.credal.pooling_rule import Rule
from possibly.credal.precise import precise
from possibly.measure.contour import Contour, FiniteContour, LineContour
from possibly.numerics.arrays import Array, real_array
from possibly.numerics.randomness import Streams
from possibly.transforms.laws import as_law, is_law
from possibly.transforms.multivariate import is_multivariate
from possibly.transforms.orders import Order, check_order, describe
from possibly.transforms.sources import contour_from, is_stated_law

Credal = FiniteCredal | LineCredal

MAX_LISTED = 200


class Imprecise:
    """A set of laws that users hold. It never changes."""

    __slots__ = ()

    def _credal(self) -> Credal:
        raise NotImplementedError


def is_imprecise(source: object) -> bool:
    """Return whether `source` is a set of laws: one of ours, a contour, or a list of laws."""
    if isinstance(source, list | tuple):
        return bool(source) and (is_stated_law(source[0]) or is_imprecise(source[0]))
    return isinstance(source, Imprecise | Possibility)


def checked_masses(masses: Any, name: str) -> Array:
    """Return masses that sum to 1 up to rounding, rescaled to sum to 1."""
    values = real_array(masses, name)
    if (values < 0).any():
        raise ValueError(f"{name} must be 0 or more, got {values.min():g}.")
    # Single precision, as from a classifier, leaves about 1e-7.
    if not abs(values.sum() - 1) <= 1e-6:
        raise ValueError(
            f"{name} must sum to 1, but they sum to {values.sum():.10g}. Correct them, or divide "
            "them by their total."
        )
    return np.asarray(values / values.sum())


def credal_of(source: Any) -> Credal:
    """Return the engine for a law or a set of laws, on labels or on the line."""
    if isinstance(source, Imprecise):
        return source._credal()
    if isinstance(source, Possibility):
        contour = contour_of(source, "the source")
        if isinstance(contour, FiniteContour):
            return Dominated(contour)
        if isinstance(contour, LineContour):
            return Nested(contour)
        raise TypeError("This needs one quantity, not a vector. Choose it with marginal() first.")
    if isinstance(source, Mapping):
        return _listed([source])
    if isinstance(source, list | tuple) and source:
        if all(isinstance(member, Mapping) for member in source):
            return _listed(source)
        if is_imprecise(source):
            return line_credal_of(source)
    if is_law(source):
        return precise(as_law(source))
    raise TypeError(
        "Expected a univariate SciPy distribution, a dict of probabilities, a list of those, a "
        f"Possibility, a Family, a PBox, a CredalSet or a MassFunction, got {source!r:.80}."
    )


def line_credal_of(source: Any) -> LineCredal:
    """Return the engine for a set of laws on the line, where labels may stand for numbers."""
    if isinstance(source, Possibility) and isinstance(c := contour_of(source, ""), FiniteContour):
        return Nested(on_line(c))
    if isinstance(source, Mapping):
        points = real_array(list(source), "the outcomes")
        masses = checked_masses(list(source.values()), "The probabilities")
        return Focal(points, points, masses, stated("the given probabilities"))
    if isinstance(source, list | tuple) and is_imprecise(source):
        _check_length(source)
        return Envelope([line_credal_of(member) for member in source])
    credal = credal_of(source)
    if not isinstance(credal, LineCredal):
        raise TypeError(f"This {type(source).__name__} is on labels, but the line is needed here.")
    return credal


def _check_length(laws: Sequence[Any]) -> None:
    if len(laws) > MAX_LISTED:
        raise ValueError(
            f"A list may hold {MAX_LISTED} laws, got {len(laws):,}. Describe them by a Family."
        )


def _listed(laws: Sequence[Mapping[Hashable, float]]) -> Listed:
    labels = tuple(dict.fromkeys(label for law in laws for label in law))
    rows = [[law.get(label, 0.0) for label in labels] for law in laws]
    return Listed(labels, np.array([checked_masses(row, "The probabilities") for row in rows]))


def imprecise_contour(source: Any, order: Any, streams: Streams) -> Contour:
    """Return π(x) = sup over the laws P of P{order(X) ≤ order(x)}."""
    if isinstance(source, Possibility) and (order in (None, source.contour) or order is source):
        return contour_of(source, "source")
    order = check_order(order.contour if isinstance(order, Possibility) else order)
    if isinstance(source, list | tuple) and not is_law(source[0]) and is_multivariate(source[0]):
        return _of_vector_laws(source, order, streams)
    credal = credal_of(source)
    contour = (
        credal.transformed(order) if isinstance(credal, LineCredal) else _finite(credal, order)
    )
    if credal.origins:
        contour.origins = credal.origins
    return contour


def _finite(credal: FiniteCredal, order: Order) -> FiniteContour:
    if callable(order):
        scores = real_array([order(label) for label in credal.labels], "order", infinite=True)
    else:
        scores = credal.named_order(order)
    heights = credal.transformed(scores) * credal.possible()
    accuracy = transform_accuracy(credal.accuracy, order)
    normalised = (heights / heights.max()).tolist()
    return FiniteContour(dict(zip(credal.labels, normalised, strict=True)), accuracy)


def _of_vector_laws(laws: Sequence[Any], order: Order, streams: Streams) -> Contour:
    _check_length(laws)
    members = [
        contour_from(law, order, streams=Streams.of(streams.generator(index)))
        for index, law in enumerate(laws)
    ]
    accuracy = stated(f"the highest of the transforms of {len(laws)} laws by {describe(order)}")
    accuracy = accuracy.inheriting(member.accuracy for member in members)
    seed = streams.seed if accuracy.standard_error else None
    return pooled(members, Rule(1), replace(accuracy, seed=seed))[0]
