"""Each command from start to exit, and pictures, reports and saved files, at three sizes."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

import possibly as ps
from benchmarks.case import Case
from possibly.cli.sheets import Reading
from possibly.cli.table import read_table
from possibly.present import pictures, style

ENTRY = "import sys, possibly.cli.main as m; sys.exit(m.main())"
# A child's peak memory starts from its parent's, so a small process stands between.
LAUNCHER = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn(sys.executable, [sys.executable, "-c", *sys.argv[1:]], os.environ,
                       file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
sys.exit(status != 0)
"""

# What a user would otherwise write. None of these carries our guarantee, but for the t test.
READ = "import sys, pandas as pd; data = pd.read_csv(sys.argv[1])\n"
QUANTILES = "pandas quantiles", READ + "print(data.life.quantile([0.025, 0.975]))"
BOOTSTRAP = (
    "SciPy's gamma fit, 1,000 bootstrap refits",
    READ
    + """
import numpy as np
from scipy import stats
shape, _, scale = stats.gamma.fit(data.life, floc=0)
samples = np.random.default_rng(1).gamma(shape, scale, (1000, len(data)))
print(np.quantile([stats.gamma.fit(x, floc=0) for x in samples], [0.025, 0.975], axis=0))
""",
)
WALD = (
    "statsmodels' Wald interval",
    READ + "import statsmodels.formula.api as m; print(m.logit('failed~x', data).fit().conf_int())",
)
SEARCH = (
    "two local searches by SciPy",
    """
import sys, tomllib
import numpy as np
from scipy import optimize
with open(sys.argv[1], "rb") as file:
    peaks = np.arange(len(tomllib.load(file)["inputs"])) + 1.0
box = optimize.Bounds(peaks - 1 + 0.05 / peaks.size, peaks + 2 - 0.1 / peaks.size)
for sign in (1, -1):
    print(optimize.minimize(lambda x: sign * np.sqrt(1 + x).sum(), peaks, bounds=box).fun)
""",
)
T_TESTS = (
    "a loop of SciPy's t tests",
    READ
    + """
import numpy as np
from scipy import stats
mean, size = data.life.mean(), (int(sys.argv[2]), len(data))
samples = np.random.default_rng(1).normal(mean, data.life.std(), size)
print(np.mean([stats.ttest_1samp(x, mean).pvalue > 0.05 for x in samples]))
""",
)


def python(folder, code, line):
    """Run code as an installed program runs, with cached bytecode, and return its peak memory."""
    cached = {"PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    environment = cached | os.environ | {"PYTHONDONTWRITEBYTECODE": "", "OPENBLAS_NUM_THREADS": "1"}
    arguments = [sys.executable, "-S", "-c", LAUNCHER, code, *line.split()]
    return float(subprocess.check_output(arguments, cwd=folder, env=environment))


def command(folder, job, line, baseline=("", None), its_line=""):
    name, script = baseline
    return Case(
        f"possibly {job}",
        partial(python, folder, ENTRY, line),
        name,
        script and partial(python, folder, script, its_line),
        wall=True,
        peak=float,
    )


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
    python(folder, "import possibly.cli.audit, formulaic, statsmodels.formula.api", "")
    yield command(folder, "--help", "--help")
    for rows in (300, 100_000, 1_000_000):
        file = write_rows(folder, rows)
        line = f"transform {file} --column life --seed 1"
        yield command(folder, f"transform, {rows:,} rows", line, QUANTILES, file)
    for rows in (20, 200, 2000):
        file = write_rows(folder, rows)
        line = f"infer {file} --model gamma --column life --seed 1"
        yield command(folder, f"infer, gamma, {rows:,} rows", line, BOOTSTRAP, file)
        line = f"infer {file} --formula failed~x --family binomial --quantity x --seed 1"
        yield command(folder, f"infer, logistic slope, {rows:,} rows", line, WALD, file)
    for size in (3, 30, 300):
        file = write_system(folder, size)
        yield command(folder, f"propagate, {size} inputs", f"propagate {file}", SEARCH, file)
    shutil.copy(Path(__file__).parents[2] / "examples" / "beam.toml", folder)
    yield command(folder, "propagate, the beam", "propagate beam.toml --seed 1")
    for count in (30, 300, 3000):
        job = f"audit, normal mean, {count:,} replications"
        line = f"audit 20.csv --model normal --column life --replications {count} --seed 1"
        yield command(folder, job, line, T_TESTS, f"20.csv {count}")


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
