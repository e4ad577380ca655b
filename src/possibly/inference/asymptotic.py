"""The chi-square law for large samples, used only where a simulation shows that it may be.

The score statistic has a known mean. Where the simulated deviance follows it closely, the log
likelihood is nearly quadratic, and a few draws of their difference fix Bartlett's factor.
"""

from typing import NamedTuple

import numpy as np

from possibly.inference.laws import ChiSquare
from possibly.inference.path import Path
from possibly.inference.refits import Target
from possibly.inference.simulation import Simulator
from possibly.measure.accuracy import Accuracy, Method

_LEAST_COST, _LEAST_WORK = 300, 1500
_FIRST_DRAWS = 16
_LARGEST_FACTOR = 1.15


class Checked(NamedTuple):
    law: ChiSquare
    accuracy: Accuracy


def checked_chi_square(simulator: Simulator, path: Path | None) -> Checked | None:
    """Return the scaled law of a path's deviance, or of the joint one, if it is near enough."""
    fit, settings = simulator.fit, simulator.settings
    cost, dimension = fit.experiment.cost, fit.best.size
    box = fit.solver.box
    if cost < _LEAST_COST or cost * dimension < _LEAST_WORK or not (path or fit.regular):
        return None
    reach = 5 * np.linalg.norm(fit.spread, axis=1)
    if (fit.best - reach < box.low).any() or (fit.best + reach > box.high).any():
        return None
    # What the scaled law leaves out is of the order of the square of this.
    allowed = np.sqrt(4.5 * settings.precision)
    target = None
    if path:
        target = Target(path.quantity, float(path.quantity.level(fit.best[None])[0]))
        if np.abs(path.root(target.level + path.step * np.array([-2, 2])) - 2).max() > allowed:
            return None

    rank, draws = 1 if path else dimension, _FIRST_DRAWS
    while True:
        pilot = simulator.pilot(fit.best, draws, target)
        if pilot.gap > allowed:
            return None
        excess = (pilot.deviances - pilot.scores) / rank
        # A factor that is off by δ moves a contour value by at most about 0.28·√rank·δ.
        spread = 0.28 * np.sqrt(rank) * excess.std(ddof=1)
        if spread / np.sqrt(draws) <= settings.precision * (0.5 if draws == _FIRST_DRAWS else 0.8):
            break
        draws = max(2 * draws, int((1.4 * spread / settings.precision) ** 2))
        if draws > settings.draws:
            return None
    factor = 1 + max(0.0, excess.mean() + excess.std(ddof=1) / np.sqrt(draws))
    if factor > _LARGEST_FACTOR:
        return None
    route = f"chi-square law times {factor:.3f}, checked by simulation at the estimate"
    accuracy = fit.experiment.accuracy(
        route,
        Method.ASYMPTOTIC,
        standard_error=float(spread / np.sqrt(draws)),
        error=pilot.gap**2 / 4.5,
        draws=draws,
        seed=settings.streams.seed,
    )
    return Checked(ChiSquare(rank, float(factor), simulator.grain(pilot) / 2), accuracy)
