"""Linear, logistic, Poisson and gamma regression."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from possibly.inference.chart import LOG, PLAIN
from possibly.inference.experiment import Experiment, Model
from possibly.models import checks
from possibly.models.canonical import Logistic, LogLinear
from possibly.models.curved import FAMILIES, LINKS, Curved
from possibly.models.design import Basis, Design
from possibly.models.formulas import from_formula
from possibly.models.frames import as_frame
from possibly.models.normal import Linear
from possibly.numerics.arrays import Array, real_array

_DEFAULT_LINKS = {"gaussian": "identity", "binomial": "logit", "poisson": "log", "gamma": "log"}


@dataclass(frozen=True)
class GLM(Model):
    """A regression by `formula`, on a pandas or polars frame or a mapping of columns.

    The quantities are the coefficients, by column name, followed by sd in the gaussian family and
    shape in the gamma.

    Args:
        formula: Such as ``"y ~ x + C(group) + offset(log(years))"``. Its terms are run as Python.
        family: "gaussian", "binomial", "poisson" or "gamma".
        trials: For the binomial family, the column or number of trials that the response counts
            successes among. ``"successes + failures ~ x"`` says the same.
        offset: A column to add to the linear predictor.
        link: By default "identity", "logit", "log" and "log" for the four families. The others
            are "probit", "cloglog", "inverse" and "sqrt".

    >>> import possibly as ps
    >>> data = {"x": [1, 2, 3, 4, 5, 6, 7, 8], "y": [0, 0, 0, 0, 1, 1, 1, 1]}
    >>> fit = ps.infer(ps.models.GLM("y ~ x", family="binomial"), data)
    >>> [round(end, 4) for end in fit.profile("x").interval()]
    [0.1669, inf]
    """

    formula: str
    family: str = "gaussian"
    _: KW_ONLY
    trials: str | int | None = None
    offset: str | None = None
    link: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.formula, str):
            raise TypeError(f"formula must be text such as 'y ~ x', got {self.formula!r:.80}.")
        if self.family not in FAMILIES:
            raise ValueError(f"family must be one of {list(FAMILIES)}, got {self.family!r}.")
        if self.link is not None and self.link not in LINKS:
            raise ValueError(f"link must be one of {list(LINKS)}, got {self.link!r}.")
        if not isinstance(self.offset, str | None):
            raise TypeError("offset must be the name of a column. Add its values to the data.")
        if self.trials is not None and self.family != "binomial":
            raise ValueError("trials belongs to family='binomial'. Set that, or leave trials out.")

    def bind(self, data: Any) -> Experiment:
        frame = as_frame(data)
        formula = self.formula + (f" + offset(`{self.offset}`)" if self.offset else "")
        responses, design = from_formula(formula, frame)
        name = str(responses.columns[0])
        y, trials = self._response(responses, name)
        if isinstance(self.trials, str):
            if self.trials not in frame:
                raise ValueError(f"trials names no column of {list(frame)}: {self.trials!r}.")
            trials = checks.sample(frame[self.trials], self.trials)
        elif self.trials is not None:
            trials = trials * real_array(self.trials, "trials")
        return regression(
            self.family, self.link or _DEFAULT_LINKS[self.family], design, y, trials, name
        )

    def _response(self, responses: Any, name: str) -> tuple[Array, Array]:
        """Return the response, and the trials that it implies."""
        columns = real_array(responses.to_numpy(), name)
        kinds = {kind.value for kind, _ in responses.model_spec.encoder_state.values()}
        labels = "categorical" in kinds
        if columns.shape[1] == 1 and not labels:
            return columns[:, 0], np.ones(len(columns))
        if columns.shape[1] != 2 or self.family != "binomial" or self.trials is not None:
            raise ValueError(
                "The response must be one column of numbers or, in the binomial family, just two "
                f"labels or successes + failures. Got {list(responses)}."
            )
        # Of two labels, the second is the success.
        return columns[:, int(labels)], checks.counts(columns, name).sum(axis=1)


def regression(
    family: str, link: str, design: Design, y: Array, trials: Array, name: str
) -> Experiment:
    """Check the response, and return the experiment with the best routes for it.

    Rows with no trials say nothing, and are left out.
    """
    y = y.copy()
    if family == "binomial":
        checks.counts(trials, "trials")
    if family == "gamma":
        checks.positive(y, name)
    elif family != "gaussian":
        checks.counts(y, name)
    if family == "binomial":
        checks.require(y <= trials, y, name, "at most its trials, which are 1 unless given")
    if not (used := trials > 0).all():
        design, y, trials = design.only(used), y[used], trials[used]
    basis = Basis(design)
    if (family, link) == ("gaussian", "identity"):
        return _linear(basis, y)
    if family in ("gaussian", "gamma"):
        _least_squares(basis, LINKS[link].to_level(y) if y.min() > 0 else y)
    if (family, link) == ("binomial", "logit"):
        return Logistic(basis, y, trials)
    if (family, link) == ("poisson", "log"):
        return LogLinear(basis, y, trials)
    return Curved(basis, y, trials, family, link)


def _least_squares(basis: Basis, levels: Array) -> tuple[Array, float]:
    """Return the coordinates of the best fit and its root mean square residual, if not 0."""
    coordinates, residuals = np.zeros(basis.columns.shape[1]), levels - basis.design.offset
    # The second pass recovers what a large mean cost the first.
    for _ in range(2):
        more = residuals @ basis.columns / levels.size
        coordinates, residuals = coordinates + more, residuals - basis.columns @ more
    sd = float(np.sqrt(np.mean(residuals**2)))
    if sd <= 1e-15 * np.abs(levels).max():
        raise ValueError(
            "The formula fits the response exactly, so the likelihood is unbounded as the spread "
            "shrinks to 0. Use fewer terms or more rows."
        )
    return coordinates, sd


def _linear(basis: Basis, y: Array) -> Linear:
    coordinates, sd = _least_squares(basis, y)
    experiment = Linear(y.size, np.append(coordinates, np.log(sd)), basis.chart(sd=LOG), y)
    experiment.response = partial(basis.mean_response, PLAIN, coordinates.size + 1)
    return experiment
