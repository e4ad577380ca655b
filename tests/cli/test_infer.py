"""Every built-in model from a file, against published or enumerated regions."""

import inspect
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import possibly as ps
from possibly.cli.options import MODELS

QUICK = "--seed 1 --precision 0.02"
LONG = "y,g\n5.1,a\n3.9,b\n6.3,a\n4.2,b\n7.2,a\n4.0,b\n4.3,b\n"


def test_every_model_is_offered():
    classes = {name.lower() for name, _ in inspect.getmembers(ps.models, inspect.isclass)}
    assert {name.replace("-", "") for name in MODELS} == classes - {"custom"}


@pytest.mark.parametrize(
    ("content", "options", "name", "expected"),
    [
        ("k\n3", "binomial --trials 10", "p", [0.08726443, 0.61941066]),
        ("k,n\n1,4\n2,6", "binomial --trials n", "p", [0.08726443, 0.61941066]),
        ("k\n" + "no\n" * 15, "binomial", "p", [0, 0.18534437]),
        ("6", "poisson --background 3 --confidence 0.9", "rate", [0.15, 8.47]),
        ("2.6", "normal-mean --sd 1 --low 0 --confidence 0.9", "mean", [1.0246449, 4.2448536]),
        ("a,b\n1,2", "NormalMean --cov 4,1,1,1", "mean0", [1 - 3.919928, 1 + 3.919928]),
        ("v\n" + "a\n" * 3 + "b\n" * 7, "multinomial --group v", "a", [0.08726443, 0.61941066]),
        ("v,n\na,3\nb,6\nc,1", "multinomial --group v --column n", "a", [0.0872644, 0.6194107]),
    ],
)
def test_known_regions(shell, content, options, name, expected):
    Path("d.csv").write_text(content)
    region = shell.region(f"infer d.csv --model {options} --quantity {name}", name)
    assert region == pytest.approx(expected, abs=0.01 if name == "rate" else 1e-6)


SAMPLES = ([5.1, 6.3, 7.2], [3.9, 4.2, 4.0, 4.3])
PAIRS = ([1, 2, 3, 5], [2, 1, 6, 7])
RAW_TABLE = "y,g\n" + "1,a\n" * 7 + "0,a\n" * 3 + "1,b\n" * 2 + "0,b\n" * 8
LIVES = stats.CensoredData(uncensored=[1, 2, 4], right=[3])
SAME_AS_PYTHON = [
    (LONG, "two-means --group g", ps.models.TwoMeans(), SAMPLES, "difference"),
    (
        "a,b\n5.1,3.9\n6.3,4.2\n7.2,4.0\n,4.3",
        "two-means --column a --column b",
        *(ps.models.TwoMeans(), SAMPLES, "difference"),
    ),
    ("x,y\n1,2\n2,1\n3,6\n5,7", "bivariate-normal", ps.models.BivariateNormal(), PAIRS, "mean_y"),
    ("yes,no\n7,3\n2,8", "two-by-two", ps.models.TwoByTwo(), [[7, 3], [2, 8]], "odds_ratio"),
    (RAW_TABLE, "two-by-two --group g", ps.models.TwoByTwo(), [[7, 3], [2, 8]], "odds_ratio"),
    ("1\n2\n4", "lognormal", ps.models.LogNormal(), [1, 2, 4], "median"),
    ("t,c\n1,0\n2,0\n4,0\n3,1", "exponential --censored c", ps.models.Exponential(), LIVES, "rate"),
    (
        "1\n2\n4",
        "rayleigh --fix loc=0",
        ps.models.from_scipy(stats.rayleigh, loc=0),
        [1, 2, 4],
        "scale",
    ),
]


@pytest.mark.parametrize(("content", "options", "model", "data", "name"), SAME_AS_PYTHON)
def test_same_as_python(shell, content, options, model, data, name):
    Path("d.csv").write_text(content)
    region = shell.region(f"infer d.csv --model {options} --quantity {name} {QUICK}", name)
    expected = ps.infer(model, data, rng=1, precision=0.02).profile(name).region().intervals
    assert region == np.ravel(expected).tolist()


def test_rats(shell):
    low, high = shell.region("infer rats.csv --model gamma --quantity mean --seed 1", "mean")
    assert (low, high) == pytest.approx((96.9, 134.05), abs=0.5)


def test_censored_weibull(shell):
    line = f"infer ovarian.csv --model weibull --event died --quantity shape {QUICK}"
    estimate = shell.json(line + " --calibration chi-square")["quantities"]["shape"]["estimate"]
    assert 1 / estimate == pytest.approx(0.9024784)


def test_claims_in_plain_words(shell):
    line = "infer darwin.csv --model normal --test 'MEAN > 0' --test 'sd < 1' --test 'mean = 2'"
    events = shell.json(line)["events"]
    assert events["MEAN > 0"]["necessity"] == pytest.approx(0.95029706)
    assert [event["verdict"] for event in events.values()] == [
        "supported",
        "ruled out",
        "undecided",
    ]
    text = shell.text(line)
    assert (
        "possibility 1, necessity 0.9502\n  Supported at 95% confidence, and up to 95.02%" in text
    )
    assert "[0.003899, 5.230]" in text


def test_a_claim_at_the_edge_agrees_with_the_region(shell):
    Path("x.csv").write_text("x\n" + "\n".join(map(str, range(9))))
    line = "transform x.csv --order survival --no-chain --confidence 0.9 --test 'x <= 8'"
    assert shell.json(line)["events"]["x <= 8"]["verdict"] == "supported"


def test_derived_quantities(shell):
    line = "infer darwin.csv --model normal --quantity sd --quantity 'v = sd^2' --test 'v > 1'"
    found = shell.json(line)["quantities"]
    assert list(found) == ["sd", "v"]
    np.testing.assert_allclose(found["v"]["region"], np.square(found["sd"]["region"]))
    line = "infer rats.csv --model exponential --quantity mean --quantity 'mean / 7'"
    days, weeks = (each["region"] for each in shell.json(line)["quantities"].values())
    np.testing.assert_allclose(weeks, np.divide(days, 7))


def test_challenger_under_other_names(shell):
    text = Path("challenger.csv").read_text()
    Path("c.csv").write_text(text.replace("temperature,failed", "Launch Temp ,FAILED"))
    line = "infer c.csv --formula 'failed ~ launch temp' --family binomial --quantity 'launch temp'"
    assert shell.region(line, "launch temp") == pytest.approx([-0.5499, -0.0496], abs=1e-4)


def test_regression_terms_and_mean_response(shell):
    Path("d.csv").write_text("yield,g,x\n1,a,1\n2.5,a,2\n2.9,a,3\n5,b,1\n6.1,b,2\n7.3,b,4\n")
    line = "infer d.csv --formula 'yield ~ g + sqrt(x) + I(x^2)'"
    assert {"g[T.b]", "I(x ** 2)"} < set(shell.json(line)["quantities"])
    found = shell.json("infer d.csv --formula 'yield ~ C(g)' --at g=B --test 'mean response > 2'")
    assert found["quantities"]["mean response"]["estimate"] == pytest.approx(18.4 / 3)
    assert found["events"]["mean response > 2"]["verdict"] == "supported"


def test_unbounded_regions_are_strict_json(shell):
    Path("d.csv").write_text("x,y\n" + "".join(f"{x},{int(x > 4)}\n" for x in range(1, 9)))
    found = shell.json("infer d.csv --formula y~x --family binomial --quantity x")["quantities"]
    assert found["x"]["region"] == [[pytest.approx(0.1669, abs=1e-4), None]]
    assert found["x"]["estimate"] is None


def test_a_file_cannot_run_code(shell):
    code = "open('ran','w')"
    Path("d.csv").write_text(f'y,g,"`+{code}+`"\n1,"{code}",1\n2,"{code}",2\n4,b,3\n8,b,5\n')
    assert "g[T.open(" in shell.text("infer d.csv --formula 'y ~ g'")
    for formula in ["y ~ .", f"y ~ {code}", "y ~ {g}", "y ~ g.__class__()"]:
        assert "cannot hold" in shell.error(f'infer d.csv --formula "{formula}"')
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rats.csv", "Choose a --model"),
        ("rats.csv --model gama", 'no model "gama"'),
        ("rats.csv --model gamma --trials 3", "--trials does not apply"),
        ("rats.csv --model gamma --test 'median > 1'", "Choose from: shape, scale, mean"),
        ("rats.csv --model binomial", "row 2, column days: 152 is neither 0 nor 1"),
        ("darwin.csv --model gamma", "-8.375 in row 3"),
        ("faithful.csv --model normal", "--column"),
        ("faithful.csv --formula 'waiting ~ height'", 'no column "height"'),
        ("faithful.csv --formula 'waiting ~ I(eruptions + 9^9^9^9)'", "too large"),
        ("faithful.csv --formula 'waiting ~ poly(eruptions, 10^8)'", "up to 20"),
        ("faithful.csv --formula 'waiting ~ (eruptions + log(eruptions))^99'", "terms, the limit"),
        ("faithful.csv --formula 'waiting ~'", "must look like"),
    ],
)
def test_errors(shell, line, message):
    assert message in shell.error(f"infer {line}")


def test_audit_resumes_from_its_checkpoint(shell):
    Path("d.csv").write_text("1")
    line = "audit d.csv --model binomial --trials 15 --truth p=0.05 --replications 200 --seed 1"
    found = shell.json(line + " --checkpoint work --plot a.svg --report a.html")
    rows = {row["method"]: row for row in found["audit"]["coverage"] if row["confidence"] == 0.95}
    # Wald's interval misses whenever the count is 0, which has chance 0.46.
    assert rows["Wald"]["coverage"] == pytest.approx(0.54, abs=0.15)
    assert rows["calibrated"]["coverage"] > 0.9
    kept = {file: file.stat().st_mtime_ns for file in Path("work").iterdir()}
    assert shell.json(line + " --checkpoint work --workers 2") == found
    assert kept == {file: file.stat().st_mtime_ns for file in Path("work").iterdir()}
