"""Choosing, from the model and the design, the best route that a contour can take."""

import copy
import hashlib
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from possibly.inference import nuisance
from possibly.inference.asymptotic import checked_chi_square
from possibly.inference.chart import Quantity
from possibly.inference.enumeration import Enumeration
from possibly.inference.experiment import Experiment
from possibly.inference.field import Field, Lattice, Pivotal, Pointwise, Summed
from possibly.inference.fitting import Fit
from possibly.inference.functions import simplified
from possibly.inference.jagged import Jagged
from possibly.inference.joint import Calibrated, Joint, along, labelled
from possibly.inference.laws import ChiSquare, NullLaw, Ranked
from possibly.inference.path import Path
from possibly.inference.pool import pooled
from possibly.inference.refits import Target
from possibly.inference.simulation import Settings, Simulator
from possibly.inference.traced import Traced
from possibly.measure.accuracy import Accuracy, Method
from possibly.measure.contour import Contour
from possibly.measure.piecewise import Piecewise
from possibly.numerics.arrays import Array

_UNCHECKED = "chi-square law, as asked for; it can cover too little in small samples"
_FAILED = "failed fits count as extreme, which raises the contour"
# An enumerated contour is followed as closely as a simulation of this many times the draws.
_ENUMERATED_GAIN = 4


class Analysis:
    """One experiment under one choice of settings. It keeps the contours that it has made."""

    def __init__(self, experiment: Experiment, settings: Settings) -> None:
        self.experiment, self.settings = experiment, settings
        self.fit = Fit(experiment)
        self._simulator = Simulator(self.fit, settings)
        self.is_simulated = False
        self._paths: dict[Quantity, Path] = {}
        self._levels: dict[Hashable, Piecewise] = {}
        self._profiles: dict[Quantity, Piecewise] = {}

    @cached_property
    def quantities(self) -> dict[str, Quantity]:
        """The parameters and then the derived quantities, by name."""
        own = {each.name: each for each in self.experiment.chart.quantities()}
        derived = (
            each if each.flat or each.unimodal else simplified(each.value, each.name, self.fit, own)
            for each in self.experiment.derived()
            if self.experiment.has_derived
        )
        return own | {each.name: each for each in derived}

    @cached_property
    def origins(self) -> frozenset[str]:
        """Names the data, so that results from them are known to be dependent in any run."""
        return frozenset({hashlib.sha256(self.experiment.fingerprint()).hexdigest()[:32]})

    def path(self, quantity: Quantity) -> Path:
        if quantity not in self._paths:
            self._paths[quantity] = Path(self.fit, quantity)
        return self._paths[quantity]

    def profile(self, quantity: Quantity) -> Piecewise:
        """Return the contour of one quantity, ordered by its profile likelihood."""
        if quantity not in self._profiles:
            # Quantities with one level, such as a log median and the median, share its work.
            weights = quantity.weights
            key = quantity if weights is None else (weights.tobytes(), quantity.limits)
            if key not in self._levels:
                self._levels[key] = self._route(quantity)
            contour = copy.copy(labelled(self._levels[key], quantity))
            self._profiles[quantity] = self.own(contour, quantity.name)
        return self._profiles[quantity]

    def own(self, contour: Any, name: str | None) -> Any:
        """Mark a new contour as one of this analysis."""
        contour.name, contour.origins = name, self.origins
        return contour

    @cached_property
    def joint(self) -> Contour:
        """The contour of all the parameters; of a single one, on the line."""
        names = self.experiment.chart.names
        if len(names) == 1:
            return self.profile(self.quantities[names[0]])
        known = self.experiment.exact_joint()
        joint = known if isinstance(known, Contour) else Joint(self.fit, self._calibrate, self.path)
        self.own(joint, None).quantities = {
            name: partial(self.value, quantity)
            for name, quantity in self.quantities.items()
            if name not in names
        }
        return joint

    def value(self, quantity: Quantity, theta: Array) -> Array:
        """Return the quantity at parameter vectors, which are on the last axis."""
        with np.errstate(all="ignore"):
            z = self.experiment.chart.coordinates(theta.reshape(-1, theta.shape[-1]))
            return quantity.value(z).reshape(theta.shape[:-1])

    @cached_property
    def searchable(self) -> Contour:
        """The joint contour or, if each of its values takes a simulation, one just above it."""
        if not (isinstance(self.joint, Joint) and isinstance(self.joint.field, Pointwise)):
            return self.joint
        route = "the highest of the laws simulated at the estimate and around the 95% region"
        accuracy = replace(self.joint.accuracy, method=Method.SEARCHED, route=route)
        calibrated = (self.joint.field.envelope, lambda: accuracy)
        bound = self.own(Joint(self.fit, lambda: calibrated, self.path), None)
        bound.quantities = vars(self.joint)["quantities"]
        return bound  # type: ignore[no-any-return]

    @cached_property
    def _enumeration(self) -> Enumeration | None:
        if outcomes := self.experiment.outcomes():
            return Enumeration(self.fit, outcomes, np.zeros_like(self.fit.best))
        return pooled(self._simulator, self.path)

    def _summed(self, space: Enumeration, route: str, method: Method, error: float) -> Accuracy:
        outcomes = f"{len(space.data):,} outcomes{route}"
        if not space.draws:
            return self.experiment.accuracy(f"a sum over all {outcomes}", method, error=error)
        method = Method.INTERPOLATED if method is Method.EXACT else method
        route = f"a sum, with simulated weights, over {outcomes}"
        failures = int(np.isinf(space.fits.values).sum())
        note = f"{failures:,} of the outcomes' fits failed; {_FAILED}"
        return replace(
            self._simulated(route, method, space.draws, 0), notes=(note,) * (failures > 0)
        )

    def _simulated(self, route: str, method: Method, draws: int, failures: int) -> Accuracy:
        note = f"{failures:,} of {draws:,} simulated fits failed at the worst point checked"
        return self.experiment.accuracy(
            route,
            method,
            standard_error=0.5 / np.sqrt(draws),
            draws=draws,
            seed=self.settings.streams.seed,
            notes=(f"{note}; {_FAILED}",) if failures else (),
        )

    def _calibrate(self) -> Calibrated:
        experiment, accuracy = self.experiment, self.experiment.accuracy
        if self.settings.calibration == "chi-square":
            law = ChiSquare(self.fit.best.size)
            return Pivotal(law), partial(accuracy, _UNCHECKED, Method.ASYMPTOTIC)
        if isinstance(known := experiment.exact_joint(), NullLaw):
            return Pivotal(known), partial(accuracy, "a pivot whose law is known")
        if space := self._enumeration:
            return Summed(space), partial(self._summed, space, "", Method.EXACT, 0.0)
        if checked := checked_chi_square(self._simulator, None):
            return Pivotal(checked.law), lambda: checked.accuracy

        draws, drifting = self.settings.draws, len(experiment.drift(None))
        field: Field
        method = Method.SIMULATED
        if drifting == 0:
            field = Pivotal(Ranked(self._simulator.deviances(self.fit.anchor, draws)))
            route = "ranks of a simulated pivot"
        elif drifting <= 2:
            field, method = Lattice(self._simulator), Method.INTERPOLATED
            route = "simulated on a lattice of parameter values, refined to the simulation error"
        else:
            field, route = Pointwise(self._simulator), "ranks in a simulation at each point"
        return field, lambda: self._simulated(route, method, draws, field.failures())

    def _route(self, quantity: Quantity) -> Piecewise:
        """Return the contour of the quantity's level."""
        experiment, calibration = self.experiment, self.settings.calibration
        if calibration != "chi-square" and (exact := experiment.exact(quantity)):
            return exact
        path = self.path(quantity)
        if calibration == "chi-square":
            return along(path, ChiSquare(1), experiment.accuracy(_UNCHECKED, Method.ASYMPTOTIC))
        space = self._enumeration
        self.is_simulated = space is None or space.draws > 0
        if space is None and (checked := checked_chi_square(self._simulator, path)):
            return along(path, *checked)

        draws, drift = self.settings.draws * experiment.thoroughness, experiment.drift(quantity)
        if not len(drift):
            z = self.fit.anchor
            law = Ranked(self._simulator.deviances(z, draws, Target(quantity, path.centre)))
            route = "ranks of a simulated pivot"
            return along(path, law, self._simulated(route, Method.SIMULATED, draws, law.failures))
        if self.fit.best.size == 1 or _is_only(quantity, drift):
            route = "at nodes refined to the error; the law has no nuisance parameter"
            return self._traced(path, None, draws, route, Method.INTERPOLATED)
        if calibration == "plug-in":
            route = "with the nuisance plugged in, as asked for; it can cover too little"
            return self._traced(path, None, draws, route, Method.ASYMPTOTIC)
        route = "at the worst nuisance values that the data allow (ε = 0.02), node by node"
        return self._traced(path, drift, draws, route, Method.SEARCHED)

    def _traced(
        self, path: Path, drift: Array | None, draws: int, route: str, method: Method
    ) -> Traced:
        share = 1.0 if drift is None else 1 - nuisance.EPSILON
        if space := self._enumeration:
            draws *= _ENUMERATED_GAIN
            accuracy = self._summed(space, f" {route}", method, 0.5 / draws**0.5)
            summed = nuisance.Enumerated(space, path, drift)
            return Jagged(path, summed, share=share, draws=draws, describe=lambda _: accuracy)
        node = nuisance.Simulated(self._simulator, path, drift, draws)
        describe = partial(self._simulated, f"simulated {route}", method, draws)
        return Traced(path, node, share=share, draws=draws, describe=describe)


def _is_only(quantity: Quantity, drift: Array) -> bool:
    """Return whether the law drifts with nothing but the quantity itself."""
    if quantity.weights is None:
        return False
    return bool(np.linalg.matrix_rank(np.vstack([drift, quantity.weights])) == 1)
