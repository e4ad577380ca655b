"""Right-censored lifetimes, and the law of the censoring that a simulation needs."""

import copy
from typing import Any, Self

import numpy as np

from possibly.inference.experiment import Experiment
from possibly.models import checks
from possibly.numerics.arrays import Array

# With more censored times than this, their law is known well enough to need no rivals.
_FEW_CENSORED = 25


def lifetimes(data: Any) -> tuple[Array, Array]:
    """Return the times, and 1 for each that ended in the event or 0 where it was censored."""
    if not checks.is_censored(data):
        times = checks.sample(data)
        return times, np.ones(times.size)
    # SciPy gives these arrays no public names.
    ended, cut = data._uncensored, data._right
    if ended.size + cut.size < len(data):
        raise ValueError("Only right censoring is supported, but the data have other kinds.")
    times = checks.sample(np.append(ended, cut))
    return times, np.append(np.ones(ended.size), np.zeros(cut.size))


class Lifetimes(Experiment):
    """A data set is n times, by default `logged`, followed by their n event flags.

    A censored unit keeps its censoring time. Any other draws one beyond its own lifetime from the
    Kaplan–Meier estimate, with events and censoring swapped. As that estimate alone covers too
    little in small samples, its rivals have every censoring time a standard error later or sooner.
    Past `few_events`, what they would add is less than the margin of a nuisance search.
    """

    concave = True
    few_events: float = 10
    _delay = 0.0

    def __init__(self, times: Array, events: Array, law: str, *, logged: bool = True) -> None:
        self.n = self.cost = times.size
        self.raw, self.observed = times, np.append(np.log(times) if logged else times, events)
        self.estimated_design = not events.all()
        self.assumptions = (f"independent {law} lifetimes",)
        if self.estimated_design:
            self.assumptions += ("independent censoring, by a law estimated from the data",)
        self._estimate_censoring()

    def _estimate_censoring(self) -> None:
        times, events = self.observed[: self.n], self.observed[self.n :]
        # At a tie the event comes first, and so is no longer at risk of being censored.
        order = np.lexsort([-events, times])
        hazards = (1 - events[order]) / np.arange(self.n, 0, -1)
        self._limits, self._shares = np.append(times[order], np.inf), 1 - np.cumprod(1 - hazards)
        self._passed = self._shares[np.argsort(order)]

    def rivals(self) -> list[Self]:
        events = self.observed[self.n :].sum()
        censored = self.n - events
        if not 0 < censored <= _FEW_CENSORED or events > self.few_events:
            return []
        later, sooner = copy.copy(self), copy.copy(self)
        later._delay = self.spread() / np.sqrt(censored)
        sooner._delay = -later._delay
        return [later, sooner]

    def spread(self) -> float:
        """Return the scale on which a data set's times vary."""
        return float(self.observed[: self.n].std())

    def given(self, observed: Array) -> Self:
        twin = super().given(observed)
        twin._estimate_censoring()
        return twin

    def censor(self, times: Array, rng: np.random.Generator) -> Array:
        """Return the data sets that these lifetimes leave to be seen."""
        if not self.estimated_design:
            return np.hstack([times, np.ones_like(times)])
        limits, ended = (
            np.tile(self.observed[: self.n], (len(times), 1)),
            self.observed[self.n :] > 0,
        )
        shares = rng.uniform(self._passed[ended], 1, (len(times), ended.sum()))
        limits[:, ended] = self._limits[np.searchsorted(self._shares, shares, side="right")]
        limits += self._delay
        return np.hstack([np.minimum(times, limits), times <= limits])
