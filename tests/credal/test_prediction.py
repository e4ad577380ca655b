from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier

import possibly as ps
from tests.laws import check_laws

DARWIN = pd.read_csv(Path(__file__).parents[2] / "examples/data/darwin.csv")["difference"]


def test_darwin():
    p = ps.predict(DARWIN)
    assert p.region(0.8).intervals == [pytest.approx((-5.1071429, 9.375))]
    assert p.interval(0.95) == (-np.inf, np.inf)
    assert p.contour(1e6) == 1 / 16
    assert (p.name, p.accuracy.guarantee) == ("difference", "prediction")
    check_laws(p)


@pytest.mark.parametrize("tenths", [[3], [1, 2], [7, 7, 7], [1, 2, 3], [0, 1, 1, 4, 9, -3, 2]])
def test_ties_count_as_in_exact_arithmetic(tenths):
    p = ps.predict(np.array(tenths) / 10)
    for y in range(-20, 30):
        mean = Fraction(sum(tenths) + y, len(tenths) + 1)
        count = sum(abs(x - mean) >= abs(y - mean) for x in tenths)
        assert p.contour(y / 10) == (1 + count) / (len(tenths) + 1)


@pytest.mark.parametrize("spread", [None, lambda x: 1 + np.abs(x[:, 0])])
def test_regression_ranks_residuals(spread):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(140, 2))
    y = x @ [1, 2] + rng.normal(size=140)
    model = LinearRegression().fit(x[:50], y[:50])
    batch = ps.predict((x[50:99], y[50:99]), model=model, at=x[99:], spread=spread)
    scale = spread(x) if spread else np.ones(140)
    scores = np.abs(y - model.predict(x)) / scale
    expected = (1 + (scores[50:99, None] >= scores[99:]).sum(axis=0)) / 50
    assert batch.contour(y[99:]) == pytest.approx(expected)
    assert [p.contour(value) for p, value in zip(batch, y[99:], strict=True)] == list(expected)
    low, high = batch.interval(0.9)
    assert (high - low) / 2 == pytest.approx(np.sort(scores[50:99])[44] * scale[99:])
    assert batch[-1].interval(0.9) == (low[-1], high[-1])
    assert np.isinf(batch.interval(0.99)).all()
    check_laws(batch[0])
    with pytest.raises(ValueError, match="not independent"):
        ps.combine(batch[0], batch[1], dependence="independent")


@pytest.mark.parametrize("kind", [LogisticRegression, RidgeClassifier])
@pytest.mark.parametrize("classes", [2, 3])
def test_classification_ranks_the_support_for_each_label(kind, classes):
    rng = np.random.default_rng(1)
    codes = rng.integers(classes, size=130)
    x, y = rng.normal(size=(130, 2)) + codes[:, None], np.array(["ant", "bee", "cat"])[codes]
    model = kind().fit(x[:60], y[:60])
    batch = ps.predict((x[60:99], y[60:99]), model=model, at=x[99:])
    support = getattr(model, "predict_proba", model.decision_function)(x)
    support = np.column_stack([-support, support]) if support.ndim == 1 else support
    held_out = support[np.arange(60, 99), codes[60:99]]
    expected = (1 + (held_out[:, None, None] <= support[99:]).sum(axis=0)) / 40
    expected[np.arange(31), support[99:].argmax(axis=1)] = 1
    assert batch.heights == pytest.approx(expected)
    assert batch.contour(y[99:]) == pytest.approx(expected[np.arange(31), codes[99:]])
    assert (batch.region(0.9) == (expected > 0.1)).all()
    assert batch[3].region(0.9) == set(model.classes_[expected[3] > 0.1])
    check_laws(batch[3])


def test_a_class_that_the_model_never_saw_is_still_predicted():
    model = LogisticRegression().fit([[0], [1]], ["a", "b"])
    batch = ps.predict(([[0], [1], [2], [3]], ["a", "b", "c", "c"]), model=model, at=[[0]])
    assert batch.contour("c") == [0.6]


X = np.arange(3.0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ps.predict([]), "empty"),
        (lambda: ps.predict([1, np.nan]), "NaN"),
        (lambda: ps.predict(np.ones((4, 2))), "one column"),
        (lambda: ps.predict(X, at=X), "model"),
        (lambda: ps.predict(X, model=np.sin, at=X), "held-out"),
        (lambda: ps.predict((X, [1, 2]), model=np.sin, at=X), "3 rows but y has 2"),
        (lambda: ps.predict((X, X), model=np.sin, at=X, spread=np.abs), "positive"),
        (lambda: ps.predict((X, X), model=np.sin, at=X).interval(95), "pass 0.95"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
