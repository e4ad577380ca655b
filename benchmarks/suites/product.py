"""Each command from start to exit, and pictures, reports and saved files, at three sizes."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

import possibly as ps
from benchmarks.case import Case
from possibly.cli.sheets import Reading
from possibly.cli.table import read_table
from possibly.present import pictures, style

ENTRY = "import sys, possibly.cli.main as m; sys.exit(m.main())"


def command(job, line, folder):
    def run():
        arguments = [sys.executable, "-c", ENTRY, *line.split()]
        return subprocess.run(arguments, cwd=folder, check=True, capture_output=True).stdout

    return Case(f"possibly {job}", run, wall=True)


def write_rows(folder, rows):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=rows)
    table = np.column_stack([rng.gamma(4, 2.5, rows), x, rng.random(rows) < 1 / (1 + np.exp(-x))])
    path = folder / f"{rows}.csv"
    np.savetxt(path, table, "%.6g", ",", header="life,x,failed", comments="")
    return path.name


def write_system(folder, size):
    lines = [f'x{i} = "triangular({i}, {i + 1}, {i + 3})"' for i in range(size)]
    total = " + ".join(f"sqrt(1 + x{i})" for i in range(size))
    path = folder / f"{size}.toml"
    path.write_text("\n".join(["[inputs]", *lines, "[outputs]", f"total = {json.dumps(total)}"]))
    return path.name


def commands(folder):
    yield command("--help", "--help", folder)
    for rows in (300, 100_000, 1_000_000):
        line = f"transform {write_rows(folder, rows)} --column life --seed 1"
        yield command(f"transform, {rows:,} rows", line, folder)
    for rows in (20, 200, 2000):
        file = f"{write_rows(folder, rows)} --seed 1"
        gamma = "--model gamma --column life"
        yield command(f"infer, gamma, {rows:,} rows", f"infer {file} {gamma}", folder)
        line = f"infer {file} --formula failed~x --family binomial --quantity x"
        yield command(f"infer, logistic slope, {rows:,} rows", line, folder)
    for size in (3, 30, 300):
        yield command(
            f"propagate, {size} inputs", f"propagate {write_system(folder, size)}", folder
        )
    beam = Path(__file__).parents[2] / "examples" / "beam.toml"
    (folder / beam.name).write_bytes(beam.read_bytes())
    yield command("propagate, the beam", "propagate beam.toml --seed 1", folder)
    for count in (30, 300, 3000):
        line = f"audit 20.csv --model normal --column life --replications {count} --seed 1"
        yield command(f"audit, normal mean, {count:,} replications", line, folder)


def picture(p):
    figure = style.blank_figure()
    ps.plot(p, ax=pictures.panels(figure, 1)[0])
    return style.render(figure, "png")


def outputs(folder):
    import pandas as pd

    for rows in (300, 100_000, 1_000_000):
        file = str(folder / write_rows(folder, rows))
        yield Case(
            f"read a column, {rows:,} rows",
            lambda file=file: read_table(file, ["life"], Reading()).numbers("life"),
            "pandas.read_csv, which checks nothing",
            lambda file=file: pd.read_csv(file, usecols=["life"]),
        )
    rng = np.random.default_rng(0)
    contours = {
        f"{n:,} draws": ps.transform(rng.gamma(3, size=n), rng=1) for n in (300, 10**5, 10**6)
    }
    contours["Beta(5, 2)"] = ps.transform(stats.beta(5, 2))
    contours["a propagated product"] = ps.triangular(1, 4, 7) * ps.triangular(3, 6, 9)
    for name, p in contours.items():
        file = folder / "saved.json"
        ps.save(p, file)
        yield Case(f"save, {name}", lambda p=p, file=file: ps.save(p, file))
        yield Case(f"load, {name}", lambda file=file: ps.load(file))
        yield Case(f"plot to PNG, {name}", lambda p=p: picture(p))
        yield Case(f"report, {name}", lambda p=p: ps.report(p, folder / "report.html"))


def cases():
    with tempfile.TemporaryDirectory() as folder:
        yield from commands(Path(folder))
        yield from outputs(Path(folder))
