"""What only a real process shows: start-up, pipes and Ctrl-C."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-c", "import sys, possibly.cli.main as m; sys.exit(m.main())"]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and signals")


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, timeout=60, **options)


def test_help_imports_nothing_heavy():
    result = run("infer", "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert result.returncode == 0
    assert b"examples:" in result.stdout
    assert b"argparse" in result.stderr
    assert b"numpy" not in result.stderr


def test_pipes_in_an_ascii_locale():
    arguments = ["infer", "-", "--model", "binomial", "--trials", "13"]
    result = run(*arguments, input=b"6\n", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (result.returncode, result.stderr) == (0, b"")
    assert "[0.1831, 0.7396] ∪ [0.77488, 0.78276]" in result.stdout.decode()


def wait_until(holds, seconds):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def living_members(group):
    members = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, its_group = stat.read_text().rpartition(")")[2].split()[:3]
        except OSError:
            continue
        members += [stat] * (state != "Z" and int(its_group) == group)
    return members


AUDIT = "audit d.csv --model normal --replications 100000 --widths 0 --workers 2 --seed 1"
SCRIPT = """
import math, sys, time
import possibly as ps

def slow(x, y):
    time.sleep(0.1 * bool(math.exp(x)))
    return math.sin(x * y)

try:
    inputs = ps.triangular(0, 1, 2), ps.triangular(1, 2, 4)
    ps.extend(slow, *inputs, workers=2, checkpoint="work").interval()
except KeyboardInterrupt:
    print("possibly: stopped.", file=sys.stderr)
    sys.exit(130)
"""
LONG_JOBS = {
    "command": [*COMMAND, *AUDIT.split(), "--checkpoint", "work", "--report", "r.html"],
    "Python": [sys.executable, "-c", SCRIPT],
}


@on_linux
@pytest.mark.parametrize("job", LONG_JOBS.values(), ids=LONG_JOBS)
def test_ctrl_c_leaves_nothing_behind(job, tmp_path):
    (tmp_path / "d.csv").write_text("1.2\n0.7\n2.3\n1.6\n1.1\n")
    process = subprocess.Popen(job, cwd=tmp_path, stderr=subprocess.PIPE, start_new_session=True)
    try:
        wait_until(lambda: len(list(tmp_path.glob("work/*.npy"))) >= 1, 60)
        wait_until(lambda: len(living_members(process.pid)) >= 3, 60)
        time.sleep(0.5)  # The hardest moment: the workers are still importing.
        os.killpg(process.pid, signal.SIGINT)  # As a terminal does.
        _, message = process.communicate(timeout=15)
        wait_until(lambda: not living_members(process.pid), 10)
    finally:
        if living_members(process.pid):
            os.killpg(process.pid, signal.SIGKILL)
    assert (process.returncode, message) == (130, b"possibly: stopped.\n")
    assert {file.suffix for file in tmp_path.rglob("*") if file.is_file()} == {".csv", ".npy"}
