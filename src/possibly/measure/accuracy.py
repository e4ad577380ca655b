"""What a contour promises, how it was obtained, and how well its values are known."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum


class Guarantee(StrEnum):
    """What the probability in P{π(X) ≤ α} ≤ α is over."""

    DISTRIBUTION = "distribution"
    ASSUMED = "assumed"
    CONFIDENCE = "confidence"
    PREDICTION = "prediction"


class Method(StrEnum):
    """How the values were obtained, strongest first. The first three are proven."""

    EXACT = "exact"
    CERTIFIED = "certified"
    SIMULATED = "simulated"
    INTERPOLATED = "interpolated"
    ASYMPTOTIC = "asymptotic"
    SEARCHED = "searched"


_PROVEN = (Method.EXACT, Method.CERTIFIED, Method.SIMULATED)
_PROBABILITY_IS_OVER = {
    Guarantee.DISTRIBUTION: "the stated law",
    Guarantee.ASSUMED: "any law consistent with the stated ranges",
    Guarantee.CONFIDENCE: "repeated data, at every true parameter",
    Guarantee.PREDICTION: "any sample and the next value together",
}


@dataclass(frozen=True)
class Accuracy:
    """The fine print of a contour.

    Attributes:
        guarantee: What the probability in the promise is over.
        method: How the values were obtained; a derived result carries its weakest input's.
        route: The same in words.
        assumptions: What must be true for the guarantee to hold.
        notes: What else a reader should know, such as failed fits.
        error: A bound on the numerical error of a contour value.
        standard_error: The largest simulation standard error of a contour value.
        gap: How far a cut's end may lie outside the true one, as a share of the range.
        dependence: The rule by which several inputs were joined.
        draws: The size of the simulation or sample.
        seed: The `rng` that repeats the result.
    """

    guarantee: Guarantee
    method: Method
    route: str
    assumptions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    error: float = 0.0
    standard_error: float = 0.0
    gap: float = 0.0
    dependence: str | None = None
    draws: int | None = None
    seed: int | None = None

    @property
    def proven(self) -> bool:
        """Whether validity is a theorem, rather than a finding of simulated audits."""
        return self.method in _PROVEN

    def inheriting(self, parents: Iterable["Accuracy"]) -> "Accuracy":
        """Return this step's accuracy with the guarantee, and every weakness, of its inputs."""
        parents = list(parents)
        chain = [*parents, self]
        guarantees = {parent.guarantee for parent in parents} or {self.guarantee}
        return replace(
            self,
            guarantee=guarantees.pop() if len(guarantees) == 1 else Guarantee.PREDICTION,
            method=max((link.method for link in chain), key=list(Method).index),
            assumptions=tuple(dict.fromkeys(text for link in chain for text in link.assumptions)),
            notes=tuple(dict.fromkeys(text for link in chain for text in link.notes)),
            error=max(link.error for link in chain),
            standard_error=max(link.standard_error for link in chain),
            gap=max(link.gap for link in chain),
        )

    def rows(self) -> list[tuple[str, str]]:
        """Return the (heading, text) pairs from which every display is made."""
        errors = [
            template.format(size)
            for size, template in [
                (self.error, "contour within {:.1g}"),
                (self.standard_error, "standard error at most {:.2g}"),
                (self.gap, "cuts within {:.1g} of the range"),
            ]
            if size
        ]
        run = [f"{self.draws:,} draw{'s' * (self.draws > 1)}"] if self.draws else []
        run += [f"seed {self.seed}"] if self.seed is not None else []
        unstated = "rounding only" if self.proven else "no bound is known"
        status = "proven" if self.proven else "not proven"
        rows = [
            ("guarantee", f"{self.guarantee}: over {_PROBABILITY_IS_OVER[self.guarantee]}"),
            ("method", f"{self.method} ({status}): {self.route}"),
            ("dependence", self.dependence or ""),
            ("error", "; ".join((errors or [unstated]) + run)),
            *(("assumes", text) for text in self.assumptions),
            *(("note", text) for text in self.notes),
        ]
        return [row for row in rows if row[1]]

    def __repr__(self) -> str:
        return "\n".join(f"{heading:<11}{text}" for heading, text in self.rows())
