"""Contours of the next observation."""

from collections.abc import Callable
from typing import Any, overload

import numpy as np

from possibly.api.batches import LabelPredictions, Predictions, RealPredictions, label_columns
from possibly.api.possibility import Possibility
from possibly.measure.contour import Contour
from possibly.numerics.arrays import Array, real_array
from possibly.transforms.prediction import (
    Residuals,
    around_mean,
    conformal_accuracy,
    label_heights,
)

_HELD_OUT = "the model was fitted without the held-out data"


@overload
def predict(sample: Any) -> Possibility: ...
@overload
def predict(
    sample: Any, *, model: Any, at: Any, spread: Callable[[Any], Any] | None = None
) -> RealPredictions | LabelPredictions: ...
def predict(
    sample: Any, *, model: Any = None, at: Any = None, spread: Callable[[Any], Any] | None = None
) -> Possibility | Predictions:
    """Return the conformal contour of the next observation.

    π(y) = (1 + the number of scores at least as large as y's) / (n + 1). It is valid whatever the
    law, if the data and the next value are exchangeable.

    Args:
        sample: Numbers, scored by |y − mean| (full conformal). With a model, the pair ``(X, y)``
            of data that it was not fitted on (split conformal).
        model: A fitted regressor, a function of X, or a classifier with `classes_`. A regressor
            is scored by |y − prediction|. A classifier is scored by its probability of the label,
            and its top label is raised to 1.
        at: The test points, in the form of X. The result is one batch of their contours.
        spread: A function of X, fitted without the held-out data, that is proportional to a
            regressor's typical error. Intervals are then wide just where it is large.

    >>> predict([4.0, 5.0, 5.5, 6.0, 7.0, 9.0]).contour(7.0)
    0.7142857142857143
    >>> x, y = np.arange(4.0), [0.1, 2.2, 3.7, 6.4]
    >>> low, high = predict((x, y), model=lambda x: 2 * x, at=np.array([10, 20])).interval(0.6)
    >>> low.round(6), high.round(6)
    (array([19.7, 39.7]), array([20.3, 40.3]))
    """
    if model is None:
        if at is not None or spread is not None:
            raise TypeError("at= and spread= need a fitted model. Pass model= too.")
        contour = around_mean(_numbers(sample, "sample"))
        name = getattr(sample, "name", None)
        contour.name = name if isinstance(name, str) else None
        return Possibility(contour)
    if not isinstance(sample, tuple | list) or len(sample) != 2 or at is None:
        raise TypeError(
            "With a model, pass held-out data and test points: predict((X, y), model=m, at=X_new)."
        )
    if not hasattr(model, "classes_"):
        return _regression(model, sample[0], sample[1], at, spread)
    if spread is not None:
        raise TypeError("spread= is for regression. Leave it out for a classifier.")
    return _classification(model, sample[0], sample[1], at)


def _numbers(values: Any, name: str) -> Array:
    array = real_array(values, name)
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{name} must be one column of numbers, got shape {array.shape}. Predict one quantity "
            "at a time, or pass vectors to transform()."
        )
    if not array.size:
        raise ValueError(f"{name} is empty. Pass at least one value.")
    return array.ravel()


def _check_rows(rows: int, outcomes: int) -> None:
    if rows != outcomes or not rows:
        raise ValueError(f"X has {rows:,} rows but y has {outcomes:,} values. Pass one y per row.")


def _spreads(spread: Callable[[Any], Any] | None, x: Any, rows: int) -> Array | float:
    if spread is None:
        return 1.0
    values = _numbers(getattr(spread, "predict", spread)(x), "spread(X)")
    if values.size != rows or values.min() <= 0:
        raise ValueError("spread must give one positive number per row. Clip it from below.")
    return values.copy()


def _regression(
    model: Any, x: Any, y: Any, at: Any, spread: Callable[[Any], Any] | None
) -> RealPredictions:
    function = getattr(model, "predict", model)
    if not callable(function):
        raise TypeError(f"model needs a predict method, or to be a function, got {model!r:.80}.")
    fitted, observed = _numbers(function(x), "the model's prediction"), _numbers(y, "y")
    _check_rows(fitted.size, observed.size)
    residuals = Residuals.of(observed, fitted, _spreads(spread, x, fitted.size))
    centers = _numbers(function(at), "the model's prediction")
    route = "split conformal, with score |y − prediction|" + (" / spread" if spread else "")
    accuracy = conformal_accuracy(route, observed.size, _HELD_OUT)
    spreads = _spreads(spread, at, centers.size)
    return RealPredictions(accuracy, Contour().origins, centers, spreads, residuals)


def _support(model: Any, x: Any, labels: int) -> Array:
    """Return how strongly a classifier favours each label; least of all, those it has not seen."""
    if hasattr(model, "predict_proba"):
        support, least = real_array(model.predict_proba(x), "the model's probabilities"), 0.0
    else:
        support, least = real_array(model.decision_function(x), "the model's scores"), -1e300
        support = np.column_stack([-support, support]) if support.ndim == 1 else support
    if support.shape[1:] != (len(model.classes_),):
        raise ValueError(f"The model must give one column per class, got shape {support.shape}.")
    unseen = labels - support.shape[1]
    return np.pad(support, [(0, 0), (0, unseen)], constant_values=least) if unseen else support


def _classification(model: Any, x: Any, y: Any, at: Any) -> LabelPredictions:
    known = np.asarray(model.classes_).tolist()
    outcomes = np.asarray(y, dtype=object).ravel().tolist()
    labels = tuple(dict.fromkeys(known + outcomes))
    if any(label is None or str(label) in ("nan", "<NA>") for label in labels):
        raise ValueError("y has a missing value. Remove that row from the held-out data.")
    if outcomes and set(known).isdisjoint(outcomes):
        raise ValueError(f"y has none of the model's classes {known!r:.200}. Code them alike.")
    support = _support(model, x, len(labels))
    _check_rows(len(support), len(outcomes))
    of_truth = support[np.arange(len(support)), label_columns(labels, outcomes)]
    heights = label_heights(of_truth, _support(model, at, len(labels)))
    heights.flags.writeable = False
    accuracy = conformal_accuracy(
        "split conformal on the model's support for each label, with the top label raised to 1",
        len(outcomes),
        _HELD_OUT,
        "every class occurs in the model or in the held-out data",
    )
    return LabelPredictions(accuracy, Contour().origins, labels, heights)
