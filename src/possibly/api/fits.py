"""What `infer` returns: the joint contour of a fit, and its profiles."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from possibly.api.inference_tables import SummaryTable
from possibly.api.possibility import Possibility, contour_of
from possibly.extension.engine import relabelled
from possibly.extension.formulas import Given
from possibly.inference.chart import Quantity
from possibly.inference.curves import Relabelled
from possibly.inference.functions import level_function, probes, recognise
from possibly.inference.routes import Analysis
from possibly.inference.summary import SummaryRow
from possibly.measure.contour import Contour, LineContour
from possibly.measure.events import Event, VectorRegion
from possibly.measure.levels import alpha_of, check_level
from possibly.numerics.arrays import Array
from possibly.numerics.functions import quietly
from possibly.numerics.progress import progress
from possibly.present import display, rounding, tables

Asked = str | int | Callable[..., Any]

_MOST_SHOWN = 8


class Profile(Possibility):
    """The contour of one quantity of a fit, with its maximum likelihood `estimate`."""

    __slots__ = ("estimate",)
    estimate: float

    def __init__(self, contour: Contour, estimate: float) -> None:
        super().__init__(contour)
        object.__setattr__(self, "estimate", estimate)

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
        """Each quantity's maximum likelihood estimate, or its limit, as with separated data.

        It is NaN where all values fit equally well, as for an odds ratio with no events.
        """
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
            title = name or name_of(quantity)
            base, outer = recognise(
                level_of(analysis, quantity), title, analysis.fit, analysis.quantities
            )
        else:
            base = named_quantity(analysis, quantity)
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


def named_quantity(analysis: Analysis, key: object) -> Quantity:
    names = analysis.experiment.chart.names
    if isinstance(key, int | np.integer) and -len(names) <= key < len(names):
        key = names[key]
    if not isinstance(key, str) or key not in analysis.quantities:
        raise ValueError(
            f"The model has no quantity {key!r}. Pass one of {list(analysis.quantities)}, or a "
            "function of the parameters."
        )
    return analysis.quantities[key]


def level_of(analysis: Analysis, function: Callable[..., Any]) -> Callable[[Array], Array]:
    parameters = analysis.experiment.chart.parameters
    return level_function(function, analysis.quantities, parameters, probes(analysis.fit))


def name_of(function: Callable[..., Any]) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else "function"
