"""Reading the design and the response out of a fitted statsmodels regression."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from possibly.inference.experiment import Experiment
from possibly.models.curved import FAMILIES, LINKS
from possibly.models.design import Design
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
        return np.zeros(y.size) + (default if value is None else value)

    trials = column("n_trials", 1) * column("freq_weights", 1) * column("var_weights", 1)
    if family == "binomial":
        y = np.round(y * trials, 6)
    elif (trials != 1).any():
        raise ValueError("Weights are supported only as binomial trials. Refit without them.")
    names = tuple(model.exog_names)
    # statsmodels keeps the exposure as its logarithm.
    offset = column("offset", 0) + column("exposure", 0)
    design = Design(names, matrix, offset, partial(_new_row, names))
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


def _new_row(names: tuple[str, ...], covariates: Any) -> tuple[Array, float]:
    given = {"Intercept": 1, "const": 1, **covariates} if isinstance(covariates, Mapping) else {}
    if missing := [name for name in names if name not in given]:
        raise ValueError(f"Give a mapping with a value for each column of the design: {missing}.")
    return real_array([given[name] for name in names], "covariates"), float(given.get("offset", 0))
