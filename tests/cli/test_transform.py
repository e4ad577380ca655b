from pathlib import Path

import numpy as np
import pytest

import possibly as ps


def test_old_faithful(shell):
    line = "transform faithful.csv --column eruptions --confidence 90% --seed 1"
    region = shell.region(line + " --plot e.png --save e.json --report e.html", "eruptions")
    assert region == pytest.approx([1.7, 2.4, 3.5, 5.0], abs=0.25)
    assert np.ravel(ps.load("e.json").region(0.9).intervals) == pytest.approx(region)
    assert Path("e.png").read_bytes().startswith(b"\x89PNG")
    assert "272 rows used" in Path("e.html").read_text(encoding="utf-8")
    text = shell.text(line)
    assert all(words in text for words in ["90% region", "∪", "272 rows used", "seed 1"])


def test_an_unseeded_run_can_be_repeated(shell):
    first = shell.json("transform faithful.csv")
    assert list(first["quantities"]) == ["eruptions", "waiting"]
    assert shell.json(f"transform faithful.csv --seed {first['seed']}") == first


def test_one_sided_bound_is_an_order_statistic(shell):
    Path("x.csv").write_text("x\n" + "\n".join(map(str, np.random.default_rng(0).permutation(39))))
    assert shell.region("transform x.csv --order survival --no-chain", "x") == [None, 37]
    assert shell.region("transform x.csv --order survival --no-chain --low 0", "x") == [0, 37]


def test_stan_chains_and_a_derived_quantity(shell):
    for chain in (1, 2):
        draws = np.random.default_rng(chain).normal([0, 10, 2], [1, 0.1, 0.01], (1000, 3))
        np.savetxt(f"{chain}.csv", draws, delimiter=",", header="# Stan\nlp__,A,pi", comments="")
    found = shell.json('transform 1.csv 2.csv --quantity "r = a / pi" --test "r > 4" --seed 1')
    assert found["rows"] == 2000
    assert found["quantities"]["r"]["region"] == [pytest.approx([4.89, 5.11], abs=0.02)]
    assert "Markov chain" in found["quantities"]["r"]["accuracy"]["assumptions"][0]
    assert found["events"]["r > 4"]["verdict"] == "supported"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required"),
        ("transform absent.csv", "absent.csv: No such file"),
        ("transform rats.csv --confidence 95", "pass 0.95"),
        ("transform rats.csv --colour red", "--help"),
        ("transform rats.csv --plot p.doc", "png"),
        ("transform rats.csv --plot no/p.png", "folder"),
        ("transform rats.csv --save rats.csv", "already an input"),
        ("transform faithful.csv --save f.json", "one quantity"),
        ("transform rats.csv --quantity 'log(days - 152)'", "row 2, column days"),
        ("transform rats.csv --test days", "condition is needed"),
    ],
)
def test_errors(shell, line, message):
    assert message in shell.error(line)
