"""Contours of the next observation."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from possibly.api.possibility import Possibility
from possibly.measure.accuracy import Accuracy
from possibly.measure.contour import Contour, FiniteContour
from possibly.measure.levels import alpha_of
from possibly.numerics.arrays import Array, Mask, real_array
from possibly.transforms.prediction import (
    Residuals,
    around_mean,
    conformal_accuracy,
    coverage_steps,
    label_heights,
)

_HELD_OUT = "the model was fitted without the held-out data"


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(ABC):
    """The contours of many test points, held as arrays. ``batch[i]`` is one `Possibility`.

    The guarantee is an average over test points, not a promise about each.
    """

    accuracy: Accuracy
    _origins: frozenset[str]

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _one(self, row: int) -> Contour: ...

    def __getitem__(self, row: int) -> Possibility:
        contour = self._one(operator.index(row))
        # Every test point is ranked among the same held-out scores, so none are independent.
        contour.origins = self._origins
        return Possibility(contour)

    def __iter__(self) -> Iterator[Possibility]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"Predictions at {len(self):,} points\n{self.accuracy!r}"


@dataclass(frozen=True, eq=False, repr=False)
class RealPredictions(Predictions):
    """Predictions of a number, each centred on the model's `fitted` value."""

    fitted: Array
    _spread: Array | float
    _residuals: Residuals

    def __len__(self) -> int:
        return self.fitted.size

    def contour(self, y: Any) -> Array:
        """Return π(y) at each test point. The test points run along the last axis of `y`."""
        values = real_array(y, "y", infinite=True)
        if values.shape[-1:] not in ((), (1,), self.fitted.shape):
            raise ValueError(f"y needs {len(self):,} values on its last axis, got {values.shape}.")
        return self._residuals.heights(np.abs(values - self.fitted) / self._spread)

    def interval(self, confidence: float = 0.95) -> tuple[Array, Array]:
        """Return the ends of every test point's region, as arrays (low, high)."""
        alpha = alpha_of(confidence)
        if alpha == 1:
            raise ValueError("The regions are empty at confidence 0. Raise the confidence.")
        reach = self._residuals.reach(alpha) * self._spread
        return self.fitted - reach, self.fitted + reach

    region = interval

    def _one(self, row: int) -> Contour:
        reach = self._residuals.scores * np.broadcast_to(self._spread, len(self))[row]
        center = self.fitted[row]
        return coverage_steps(center - reach[::-1], center + reach, self.accuracy)


@dataclass(frozen=True, eq=False, repr=False)
class LabelPredictions(Predictions):
    """Predictions of a class: `heights` has a row for each test point and a column per label."""

    labels: tuple[Hashable, ...]
    heights: Array

    def __len__(self) -> int:
        return len(self.heights)

    def contour(self, y: Any) -> Array:
        """Return π(y) at each test point, for one label or for one label each."""
        given = np.asarray(y, dtype=object)
        if given.shape not in ((), (len(self),)):
            raise ValueError(f"y must be one label or {len(self):,}, got shape {given.shape}.")
        columns = _columns(self.labels, given.ravel().tolist())
        return self.heights[np.arange(len(self)), columns]

    def region(self, confidence: float = 0.95) -> Mask:
        """Return which labels are in each test point's region, in the layout of `heights`."""
        return self.heights > alpha_of(confidence)

    def _one(self, row: int) -> Contour:
        heights = dict(zip(self.labels, self.heights[row].tolist(), strict=True))
        return FiniteContour(heights, self.accuracy)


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


def _columns(labels: tuple[Hashable, ...], outcomes: list[Hashable]) -> list[int]:
    index = {label: column for column, label in enumerate(labels)}
    try:
        return [index[outcome] for outcome in outcomes]
    except KeyError as error:
        raise ValueError(f"{error} is not one of the labels {list(labels)!r:.200}.") from None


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
    of_truth = support[np.arange(len(support)), _columns(labels, outcomes)]
    heights = label_heights(of_truth, _support(model, at, len(labels)))
    heights.flags.writeable = False
    accuracy = conformal_accuracy(
        "split conformal on the model's support for each label, with the top label raised to 1",
        len(outcomes),
        _HELD_OUT,
        "every class occurs in the model or in the held-out data",
    )
    return LabelPredictions(accuracy, Contour().origins, labels, heights)
