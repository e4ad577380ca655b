"""Reading the design and the response out of a fitted statsmodels regression."""

from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from possibly.inference.experiment import Experiment
from possibly.models.curved import FAMILIES, LINKS
from possibly.models.design import Design
from possibly.models.formulas import check_one_case
from possibly.models.frames import as_frame
from possibly.models.glm import regression
from possibly.numerics.arrays import Array, real_array

_KINDS = {
    **dict.fromkeys(["OLS", "WLS", "GLS"], ("gaussian", "identity")),
    "Logit": ("binomial", "logit"),
    "Probit": ("binomial", "probit"),
    "Poisson": ("poisson", "log"),
}


def is_statsmodels(model: object) -> bool:
    return type(model).__module__.startswith("statsmodels.")


def from_statsmodels(fitted: Any) -> Experiment:
    """Return the experiment of a statsmodels model or result; its own estimates are not used."""
    model = getattr(fitted, "model", fitted)
    family, link = _family_and_link(model)
    whitened = hasattr(model, "wexog") and type(model).__name__ != "GLM"
    matrix = real_array(model.wexog if whitened else model.exog, "exog").copy()
    y = real_array(model.wendog if whitened else model.endog, "endog")

    def column(name: str, default: float) -> Array:
        value = getattr(model, name, None)
        return np.zeros(y.size) + (default if value is None else np.asarray(value))

    trials = column("n_trials", 1) * column("freq_weights", 1) * column("var_weights", 1)
    if family == "binomial":
        y = np.round(y * trials, 6)
    elif (trials != 1).any():
        raise ValueError("Weights are supported only as binomial trials. Refit without them.")
    if type(model).__name__ == "WLS":
        # A row of weight 0 would pass for an observation that is fitted exactly.
        trials = np.sign(column("weights", 1))
    names = tuple(model.exog_names)
    # statsmodels keeps the exposure as its logarithm.
    offset = column("offset", 0) + column("exposure", 0)
    design = Design(names, matrix, offset, partial(_new_row, model, names))
    return regression(family, link, design, y, trials, "endog")


def _family_and_link(model: Any) -> tuple[str, str]:
    kind = type(model).__name__
    if kind in _KINDS:
        return _KINDS[kind]
    if kind == "GLM":
        family, link = (type(part).__name__.lower() for part in (model.family, model.family.link))
        link = link.replace("inversepower", "inverse")
        if family in FAMILIES and link in LINKS:
            return family, link
        kind = f"a {family} GLM with the {link} link"
    raise TypeError(
        f"From statsmodels, infer takes {', '.join(_KINDS)} and GLMs of the families "
        f"{list(FAMILIES)}, got {kind}. Write it as a Custom model instead."
    )


def _new_row(model: Any, names: tuple[str, ...], covariates: Any) -> tuple[Array, float]:
    frame = as_frame(covariates).assign(Intercept=1, const=1)
    check_one_case(frame)
    offset = float(frame["offset"].iloc[0]) if "offset" in frame else 0.0
    missing = [name for name in names if name not in frame]
    if not missing:
        return real_array(frame[list(names)], "covariates")[0], offset
    if not hasattr(model, "formula"):
        raise ValueError(f"Give a value for each column of the design: {missing}.")
    from statsmodels.base.model import Results  # type: ignore[import-untyped]

    # A model that predicts its own input shows the row that the formula makes.
    linear = SimpleNamespace(
        formula=model.formula, data=model.data, predict=lambda _, exog: np.asarray(exog)
    )
    try:
        row = Results(linear, None).predict(frame)
    except Exception as error:  # Its type depends on the formula engine that statsmodels uses.
        raise ValueError(
            f"The covariates do not fit the formula {model.formula!r}. Give each of its variables "
            "a value like those in the data."
        ) from error
    return real_array(row, "covariates").ravel(), offset
