"""Calibrated inference from a model and data, and audits of its coverage."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import numpy as np

from possibly.api.fits import Asked, Inference, level_of, name_of, named_quantity
from possibly.api.inference_tables import Audit
from possibly.inference.chart import Quantity
from possibly.inference.coverage import MAX_REPLICATIONS, Trial
from possibly.inference.experiment import Experiment, Model
from possibly.inference.functions import simplified
from possibly.inference.routes import Analysis
from possibly.inference.simulation import PRECISION, Calibration, Settings
from possibly.measure.levels import check_level
from possibly.models.fitted import from_statsmodels, is_statsmodels
from possibly.numerics.arrays import Array, count, real
from possibly.numerics.checkpoints import Checkpoint
from possibly.numerics.randomness import Rng, Streams
from possibly.numerics.workers import Runner, Workers

__all__ = ["Inference", "audit", "infer"]

_FINEST, _COARSEST = 2e-4, 0.05


def _bind(model: Any, data: Any) -> Experiment:
    if is_statsmodels(model):
        if data is not None:
            raise ValueError(
                "A statsmodels fit brings its own data. Pass it alone, and rng by name."
            )
        return from_statsmodels(model)
    if not isinstance(model, Model):
        raise TypeError(
            "model must be made by ps.models, such as ps.models.Gamma() or "
            f"ps.models.from_scipy(stats.gamma, loc=0), or be a statsmodels fit. Got {model!r:.80}."
        )
    if data is None:
        raise TypeError("This model needs data: infer(model, data).")
    return model.bind(data)


def _settings(rng: Rng, precision: float, calibration: Calibration, workers: Workers) -> Settings:
    if not _FINEST <= real(precision, "precision") <= _COARSEST:
        raise ValueError(f"precision must lie between {_FINEST} and {_COARSEST}, got {precision}.")
    if calibration not in get_args(Calibration):
        raise ValueError(
            f"calibration must be one of {get_args(Calibration)}, got {calibration!r}."
        )
    return Settings(Streams.of(rng), float(precision), calibration, Runner(workers))


def infer(
    model: Any,
    data: Any = None,
    rng: Rng = None,
    *,
    precision: float = PRECISION,
    calibration: Calibration = "valid",
    workers: Workers = 1,
) -> Inference:
    """Return the calibrated likelihood contour π(θ) = P_θ{R(X, θ) ≤ R(x, θ)}.

    R is the relative likelihood. If the model is right, each region covers the true parameter at
    least as often as it says, at any sample size. `accuracy` tells where that is proven.

    Args:
        model: One of `ps.models`, or a fitted statsmodels regression, which needs no `data`.
        data: What the model's own description asks for.
        rng: A seed or a generator. The same seed gives the same answer on any `workers`.
        precision: The largest simulation standard error of a contour value. Near 0.05 the error
            is under 0.4 of this. Halving it takes four times as long.
        calibration: "valid", or by name one of two shortcuts that can cover too little: "plug-in"
            simulates at the estimated nuisance values, and "chi-square" not at all.
        workers: A number of processes, -1 for one per core, or a Dask client.

    >>> import possibly as ps
    >>> region = ps.infer(ps.models.Binomial(13), 6).region()
    >>> [(round(low, 3), round(high, 3)) for low, high in region.intervals]
    [(0.183, 0.74), (0.775, 0.783)]
    """
    settings = _settings(rng, precision, calibration, workers)
    return Inference(Analysis(_bind(model, data), settings))


def audit(
    model: Any,
    data: Any = None,
    quantity: Asked | None = None,
    *,
    truth: Mapping[str, float] | None = None,
    replications: int = 1000,
    confidences: Sequence[float] = (0.5, 0.8, 0.9, 0.95, 0.99),
    widths: int = 20,
    rng: Rng = None,
    precision: float = 0.02,
    calibration: Calibration = "valid",
    workers: Workers = 1,
    checkpoint: str | os.PathLike[str] | None = None,
) -> Audit:
    """Simulate the design of `data`, and count how often each method's regions hold the truth.

    The methods are `profile`, the chi-square profile interval and the Wald interval.

    Args:
        model: As for `infer`.
        data: Gives the design: the sample sizes, covariates, trials and censoring.
        quantity: As for `profile`. By default the first derived quantity, or else the first
            parameter that is not an intercept.
        truth: Parameter values to simulate from. Those left out take their estimates.
        replications: How many data sets to simulate.
        confidences: The nominal levels to tabulate.
        widths: On how many of the data sets to find the regions too, which takes far longer.
        rng: A seed or a generator.
        precision: As for `infer`, within each replication. Ranks are valid at any precision.
        calibration: As for `infer`.
        workers: A number of processes, -1 for one per core, or a Dask client.
        checkpoint: A folder for finished work, from which the same call resumes. It needs a seed.

    >>> import possibly as ps
    >>> result = ps.audit(ps.models.Binomial(15), 1, truth={"p": 0.05}, widths=0, rng=1)
    >>> result.coverage(0.95) > 0.95 > result.coverage(0.95, "Wald")
    True
    """
    if checkpoint is not None and rng is None:
        raise ValueError("A checkpoint can only be resumed under the same seed. Pass rng too.")
    replications = count(replications, "replications", least=1, most=MAX_REPLICATIONS)
    analysis = Analysis(_bind(model, data), _settings(rng, precision, calibration, 1))
    trial = Trial(
        analysis.experiment,
        _audited(analysis, quantity),
        _true_point(analysis, truth or {}),
        tuple(check_level(level, "confidence") for level in confidences),
        count(widths, "widths", least=0, most=MAX_REPLICATIONS),
        analysis.settings,
    )
    kept = None if checkpoint is None else Checkpoint(checkpoint, trial.description(analysis))
    return Audit(**vars(trial.run(replications, Runner(workers, kept))))


def _audited(analysis: Analysis, quantity: Asked | None) -> Quantity:
    if quantity is None:
        names, size = list(analysis.quantities), len(analysis.experiment.chart.names)
        slopes = [name for name in names if name not in ("Intercept", "const")]
        quantity = [*names[size:], *slopes, *names][0]
    if not callable(quantity):
        return named_quantity(analysis, quantity)
    return simplified(
        level_of(analysis, quantity), name_of(quantity), analysis.fit, analysis.quantities
    )


def _true_point(analysis: Analysis, truth: Mapping[str, float]) -> Array:
    chart = analysis.experiment.chart
    if not isinstance(truth, Mapping) or set(truth) - set(chart.names):
        raise ValueError(f"truth must map some of {list(chart.names)} to values, got {truth!r}.")
    estimates = chart.parameters(analysis.fit.anchor[None])[0]
    theta = [real(truth.get(name, x), name) for name, x in zip(chart.names, estimates, strict=True)]
    with np.errstate(all="ignore"):
        z = chart.coordinates(np.array([theta]))[0]
    if np.isnan(z).any():
        raise ValueError(f"truth lies outside the parameters' bounds: {dict(truth)}.")
    return np.asarray(z)
