"""Calibrated inference from a model and data, and audits of its coverage."""

import os
import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, get_args

import numpy as np

from possibly.api.inference_tables import Audit, SummaryTable
from possibly.api.possibility import Possibility, contour_of
from possibly.extension.engine import relabelled
from possibly.extension.formulas import Given
from possibly.inference.chart import Quantity
from possibly.inference.coverage import MAX_REPLICATIONS, Trial
from possibly.inference.curves import Relabelled
from possibly.inference.experiment import Experiment, Model
from possibly.inference.functions import level_function, probes, recognise, simplified
from possibly.inference.routes import Analysis
from possibly.inference.simulation import PRECISION, Calibration, Settings
from possibly.inference.summary import SummaryRow
from possibly.measure.contour import Contour, LineContour
from possibly.measure.events import Event, VectorRegion
from possibly.measure.levels import alpha_of, check_level
from possibly.models.fitted import from_statsmodels, is_statsmodels
from possibly.numerics.arrays import Array, count, real
from possibly.numerics.checkpoints import Checkpoint
from possibly.numerics.functions import quietly
from possibly.numerics.progress import progress
from possibly.numerics.randomness import Rng, Streams
from possibly.numerics.workers import Runner, Workers
from possibly.present import display, rounding, tables

Asked = str | int | Callable[..., Any]

_FINEST, _COARSEST = 2e-4, 0.05
_MOST_SHOWN = 8


class Profile(Possibility):
    """The contour of one quantity of a fit, with its maximum likelihood `estimate`."""

    __slots__ = ("estimate",)
    estimate: float

    def __init__(self, contour: Contour, estimate: float) -> None:
        super().__init__(contour)
        object.__setattr__(self, "estimate", estimate)

    def __reduce__(self) -> tuple[Any, ...]:
        return _pickled(type(self), self._contour, self.estimate)

    def interval_error(self, confidence: float = 0.95) -> tuple[float, float]:
        """Return the simulation standard error of each end of `interval`; 0 if it is exact."""
        errors = self._row(confidence).errors
        return (errors[0], errors[-1]) if errors else (0.0, 0.0)

    def _row(self, confidence: float) -> SummaryRow:
        contour, alpha = self._contour, alpha_of(confidence)
        assert isinstance(contour, LineContour)
        errors = tuple(rounding.end_errors(contour, alpha).tolist())
        region = contour.cut(alpha, strict=True)
        return SummaryRow(str(self.name), self.estimate, region, errors, self.accuracy)


class Inference(Possibility):
    """The joint contour of a model's parameters, as `infer` returns it.

    `profile` gives the sharp contour of one quantity. `marginal` is wider, but its regions hold
    for all quantities at once.
    """

    __slots__ = ("_analysis",)
    _analysis: Analysis

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis.joint)
        object.__setattr__(self, "_analysis", analysis)

    def __reduce__(self) -> tuple[Any, ...]:
        return _pickled(type(self), self._analysis)

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of the joint contour's coordinates, in order."""
        return self._analysis.experiment.chart.names

    @property
    def quantities(self) -> tuple[str, ...]:
        """The names that `profile` takes: the parameters, then the model's derived quantities."""
        return tuple(self._analysis.quantities)

    @property
    def estimates(self) -> dict[str, float]:
        """Each quantity's maximum likelihood estimate, or its limit, as with separated data."""
        fit = self._analysis.fit
        return {name: fit.estimate(each) for name, each in self._analysis.quantities.items()}

    def profile(self, quantity: Asked, *, name: str | None = None) -> Profile:
        """Return the contour of one quantity, ordered by its profile likelihood.

        Args:
            quantity: A name, a parameter's position, or a function. A function takes the vector of
                parameters, or else arguments that are named after quantities.
            name: What to call the result in tables and plots.

        >>> import possibly as ps
        >>> fit = ps.infer(ps.models.Normal(), [4.1, 5.2, 6.3, 4.4, 5.5])
        >>> [round(end, 2) for end in fit.profile(lambda sd: sd**2).interval()]
        [0.19, 4.48]
        """
        analysis, outer = self._analysis, None
        if callable(quantity):
            title = name or _name_of(quantity)
            base, outer = recognise(
                _level(analysis, quantity), title, analysis.fit, analysis.quantities
            )
        else:
            base = _named(analysis, quantity)
        estimate = analysis.fit.estimate(base)
        if outer:
            contour = analysis.own(Relabelled(analysis.profile(base), outer), title)
            return Profile(contour, float(quietly(outer.to_value)(np.array([estimate]))[0]))
        if len(self.parameters) == 1 and base.weights is None:
            # With no nuisance parameter, the extension of the one contour is already sharp.
            folded = self.marginal(lambda x: analysis.value(base, np.array([[x]]))[0])
            return Profile(relabelled(contour_of(folded, "quantity"), name or base.name), estimate)
        contour = analysis.profile(base)
        return Profile(contour if name is None else relabelled(contour, name), estimate)

    def mean_response(self, covariates: Any) -> Profile:
        """Return the profile of a regression's mean response at one row of new covariates.

        >>> import possibly as ps
        >>> data = {"x": [1, 2, 3, 4], "y": [1.1, 1.9, 3.2, 3.8]}
        >>> round(ps.infer(ps.models.GLM("y ~ x"), data).mean_response({"x": 5}).estimate, 2)
        4.85
        """
        quantity = self._analysis.experiment.mean_response(covariates)
        return Profile(self._analysis.profile(quantity), self._analysis.fit.estimate(quantity))

    def summary(
        self, confidence: float = 0.95, quantities: Iterable[str] | None = None
    ) -> SummaryTable:
        """Return the estimate and the profile region of each quantity, or of those named."""
        confidence, rows = check_level(confidence, "confidence"), []
        names = self.quantities if quantities is None else quantities
        chosen = [names] if isinstance(names, str) else list(names)
        with progress("Profiling", len(chosen)) as advance:
            for name in chosen:
                rows.append(self.profile(name)._row(confidence))
                advance(1)
        return SummaryTable(confidence, tuple(rows))

    def interval_error(self, confidence: float = 0.95) -> tuple[float, float]:
        """Return the simulation standard error of each end of a lone parameter's `interval`."""
        if len(self.parameters) > 1:
            raise TypeError("A vector has no interval. Choose one quantity with profile() first.")
        return self.profile(0).interval_error(confidence)

    def possibility(self, event: Event) -> float:
        """Return the supremum of the joint contour over the event."""
        if isinstance(event, VectorRegion):
            return super().possibility(event)
        return Possibility(self._analysis.searchable).possibility(event)

    def marginal(self, quantity: Asked) -> Possibility:
        """Return the extension of the joint contour to one quantity; `profile` is sharper."""
        return Possibility(self._analysis.searchable).marginal(quantity)

    @property
    def _term(self) -> Given:
        return Given(self._analysis.searchable, self.name)

    def _shown(self) -> tuple[SummaryTable, str]:
        hidden = len(self.quantities) - _MOST_SHOWN
        more = f"and {hidden} more quantities, which summary() shows" if hidden > 0 else ""
        return self.summary(0.95, self.quantities[:_MOST_SHOWN]), more

    def __repr__(self) -> str:
        summary, more = self._shown()
        return f"{summary!r}\n{more}".rstrip()

    def _repr_html_(self) -> str:
        summary, more = self._shown()
        named = {row.quantity: self.profile(row.quantity)._contour for row in summary.rows}
        return (
            summary._repr_html_()
            + (tables.as_html([[more]]) if more else "")
            + display.thumbnail(named)
        )


def _pickled(kind: type, *arguments: Any) -> tuple[Any, ...]:
    """Return a recipe for `pickle`, which cannot itself store the functions inside a model."""
    import cloudpickle

    return _unpickled, (kind, cloudpickle.dumps(arguments))


def _unpickled(kind: type, arguments: bytes) -> Any:
    return kind(*pickle.loads(arguments))


def _named(analysis: Analysis, key: object) -> Quantity:
    names = analysis.experiment.chart.names
    if isinstance(key, int | np.integer) and -len(names) <= key < len(names):
        key = names[key]
    if not isinstance(key, str) or key not in analysis.quantities:
        raise ValueError(
            f"The model has no quantity {key!r}. Pass one of {list(analysis.quantities)}, or a "
            "function of the parameters."
        )
    return analysis.quantities[key]


def _level(analysis: Analysis, function: Callable[..., Any]) -> Callable[[Array], Array]:
    parameters = analysis.experiment.chart.parameters
    return level_function(function, analysis.quantities, parameters, probes(analysis.fit))


def _name_of(function: Callable[..., Any]) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else "function"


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
        return _named(analysis, quantity)
    return simplified(
        _level(analysis, quantity), _name_of(quantity), analysis.fit, analysis.quantities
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
