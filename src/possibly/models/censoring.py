"""Right-censored lifetimes, and the law of the censoring that a simulation needs."""

from typing import Any, Self

import numpy as np

from possibly.inference.experiment import Experiment
from possibly.models import checks
from possibly.numerics.arrays import Array


def lifetimes(data: Any) -> tuple[Array, Array]:
    """Return the times, and 1 for each that ended in the event or 0 where it was censored."""
    if not checks.is_censored(data):
        times = checks.positive(checks.sample(data))
        return times, np.ones(times.size)
    # SciPy gives these arrays no public names.
    ended, cut = data._uncensored, data._right
    if ended.size + cut.size < len(data):
        raise ValueError("Only right censoring is supported, but the data have other kinds.")
    times = checks.positive(checks.sample(np.append(ended, cut)))
    return times, np.append(np.ones(ended.size), np.zeros(cut.size))


class Lifetimes(Experiment):
    """A data set is n log times followed by their n event flags.

    Censoring times are drawn from their Kaplan–Meier estimate, with events and censoring swapped.
    """

    concave = True

    def __init__(self, times: Array, events: Array, law: str) -> None:
        self.n = self.cost = times.size
        self.raw, self.observed = times, np.append(np.log(times), events)
        self.estimated_design = not events.all()
        self.assumptions = (f"independent {law} lifetimes",)
        if self.estimated_design:
            self.assumptions += ("independent censoring, by a law estimated from the data",)
        self._estimate_censoring()

    def _estimate_censoring(self) -> None:
        logs, events = self.observed[: self.n], self.observed[self.n :]
        # At a tie the event comes first, and so is no longer at risk of being censored.
        order = np.lexsort([-events, logs])
        hazards = (1 - events[order]) / np.arange(self.n, 0, -1)
        self._limits, self._shares = np.append(logs[order], np.inf), 1 - np.cumprod(1 - hazards)

    def given(self, observed: Array) -> Self:
        twin = super().given(observed)
        twin._estimate_censoring()
        return twin

    def censor(self, logs: Array, rng: np.random.Generator) -> Array:
        """Return the data sets that these log lifetimes leave to be seen."""
        if not self.estimated_design:
            return np.hstack([logs, np.ones_like(logs)])
        limits = self._limits[np.searchsorted(self._shares, rng.random(logs.shape), side="right")]
        return np.hstack([np.minimum(logs, limits), logs <= limits])
