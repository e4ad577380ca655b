"""Combining contours about one quantity."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from possibly.api.possibility import Possibility, contour_of
from possibly.credal.pooling import is_vacuous, pooled
from possibly.credal.pooling_rule import Rule
from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.contour import Contour
from possibly.numerics.arrays import count

MAX_SOURCES = 1000


class Combination(Possibility):
    """The result of `combine`: a `Possibility` that also has the sources' `conflict`."""

    __slots__ = ("_conflict",)
    _conflict: float

    def __init__(self, contour: Contour, conflict: float) -> None:
        super().__init__(contour)
        object.__setattr__(self, "_conflict", conflict)

    @property
    def conflict(self) -> float:
        """1 − the supremum before normalising. For right sources, P{conflict ≥ 1 − α} ≤ α."""
        return self._conflict


def combine(
    *contours: Possibility,
    dependence: Literal["unknown", "independent"] = "unknown",
    at_least: int | None = None,
    guarantee: Literal["confidence"] | None = None,
) -> Combination:
    """Return one valid contour from k that are about the same quantity.

    The rule is min(1, k · the lowest contour), divided by its supremum.

    Args:
        contours: The sources. The same object given twice counts once.
        dependence: ``"independent"`` uses Fisher's rule, P{χ² on 2k degrees ≥ −2 Σ log π}, which
            is sharper. It is for confidence contours from separate data.
        at_least: How many sources are right, if not all. With 1, the rule is the maximum.
        guarantee: ``"confidence"`` declares that each source is a p-value function of its own
            data, such as ``gaussian(estimate, variance)`` for a published result.

    >>> import possibly as ps
    >>> both = combine(ps.triangular(0, 2, 4), ps.triangular(3.5, 5.5, 7.5))
    >>> round(both.conflict, 9), both.contour(3.75)
    (0.75, 1.0)
    """
    if dependence not in ("unknown", "independent"):
        raise ValueError(
            f"dependence must be 'unknown' or 'independent', got {dependence!r}. The plain minimum "
            "is not offered, because it is not valid."
        )
    if guarantee not in (None, "confidence"):
        raise ValueError(f"guarantee must be 'confidence' or None, got {guarantee!r}.")
    count(len(contours), "the number of contours", least=1, most=MAX_SOURCES)
    if isinstance(contours[0], list | tuple):
        raise TypeError("Pass the contours one by one. For a list, write combine(*contours).")
    sources = [contour_of(p, "Each source") for p in contours]
    parents = list(dict.fromkeys(source.accuracy for source in sources))
    if guarantee:
        parents = list(map(_declared, parents))
    if dependence == "independent":
        _check_independent(sources, parents)
    if at_least is None:
        sources = list({id(source): source for source in sources}.values())
        # A source that is only ever 0 or 1 cannot be wrong by chance, so it costs nothing.
        certain = sum(map(is_vacuous, sources)) if dependence == "unknown" else 0
        rule = Rule(len(sources), dependence == "independent", min(certain, len(sources) - 1))
    else:
        rule = Rule(
            count(at_least, "at_least", least=1, most=len(sources)), dependence != "unknown"
        )
    accuracy = _accuracy(rule, len(sources), dependence).inheriting(parents)
    contour, top = pooled(sources, rule, accuracy)
    contour.accuracy = _with_conflict(accuracy, rule, top)
    contour.origins = frozenset().union(*(source.origins for source in sources))
    names = {source.name for source in sources} - {None}
    contour.name = names.pop() if len(names) == 1 else None
    return Combination(contour, 1 - top)


def _declared(accuracy: Accuracy) -> Accuracy:
    if accuracy.guarantee == Guarantee.CONFIDENCE:
        return accuracy
    assumptions = (*accuracy.assumptions, "each source is a p-value function of its own data")
    return replace(accuracy, guarantee=Guarantee.CONFIDENCE, assumptions=assumptions)


def _check_independent(sources: Sequence[Contour], parents: Sequence[Accuracy]) -> None:
    origins = [origin for source in sources for origin in source.origins]
    if len(set(origins)) < len(origins):
        raise ValueError(
            "Two of these contours come from the same data or the same input, so they are not "
            "independent. Use dependence='unknown'."
        )
    for parent in parents:
        if parent.guarantee != Guarantee.CONFIDENCE:
            raise ValueError(
                f"Fisher's rule is for confidence contours, but a source's guarantee is "
                f"'{parent.guarantee}': contours of one random value are never independent. Use "
                "dependence='unknown' or, if each is a p-value function of its own data, pass "
                "guarantee='confidence'."
            )


def _accuracy(rule: Rule, size: int, dependence: str) -> Accuracy:
    name = "Fisher's rule" if rule.independent else "Bonferroni's rule"
    name = "the maximum" if rule.right == 1 else name
    right = (
        "every source is right"
        if rule.right == size
        else f"at least {rule.right} of the sources are right"
    )
    assumptions = [right.replace("least 1 of the sources are", "least one source is")]
    assumptions += ["the sources come from independent data"] * rule.independent
    route = f"{name} over {size:,} sources, normalised"
    return Accuracy(
        Guarantee.ASSUMED, Method.EXACT, route, tuple(assumptions), dependence=dependence
    )


def _with_conflict(accuracy: Accuracy, rule: Rule, top: float) -> Accuracy:
    note = f"conflict {1 - top:.3g}"
    if top < 0.05:
        note += f": sources that are right agree this badly with probability at most {top:.2g}"
    # The rule multiplies heights, and with them their errors.
    factor = rule.right / top
    return replace(
        accuracy,
        notes=(*accuracy.notes, note),
        error=min(1.0, accuracy.error * factor),
        standard_error=min(0.5, accuracy.standard_error * float(np.sqrt(factor))),
    )
