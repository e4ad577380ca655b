"""Past a limit the refusal is quick and clear; below it, memory follows the job."""

import subprocess
import sys
import tracemalloc
import zipfile

import openpyxl
import pytest

import possibly as ps
from possibly.cli.sheets import Reading
from possibly.cli.table import read_table

CAPPED = """
import os, resource, shlex, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_AS, (1500 * 10**6,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (40, 40))
import possibly as ps
from possibly.cli.main import main

for job in sys.stdin:
    try:
        eval(job) if job.startswith("ps.") else main(shlex.split(job))
    except ValueError as error:
        print(error, file=sys.stderr)
"""
SMALL = "ps.triangular(0, 1, 2)"
REFUSALS = {
    "transform huge": "200 MB",
    "transform /dev/zero": "200 MB",
    "transform long.csv": "5,000,000 rows",
    "transform wide.csv": "20,000,000 cells",
    "transform corner.xlsx": "20,000,000 cells",
    "transform repeats.xlsx": "400,000,000 bytes",
    "transform repeats.ods": "20,000,000 cells",
    "propagate huge": "1 MB",
    f"transform d.csv --quantity {'x+' * 25_000}x": "50,000",
    f"transform d.csv --quantity {'(' * 41}x{')' * 41}": "40 deep",
    f"infer d.csv --formula y~{'*'.join('abcdefghijklmnopqrst')}": "100,000 terms",
    "audit d.csv --model normal --replications 1000000000": "1,000,000",
    "infer d.csv --model normal --workers 100000": "1,024",
    "ps.load('huge')": "50 MB",
    "ps.transform(range(10**10))": "100,000,000 rows",
    f"ps.extend(max, {SMALL}, {SMALL}, draws=10**9)": "10,000,000",
    f"ps.extend(max, *[{SMALL}] * 20_000)": "10,000",
    "ps.MassFunction({frozenset(range(40)): 1}).table()": "24 labels",
}


def write_workbook(path, cells, text="x"):
    """Write a workbook that understates its size, with more cells and one shared text."""
    book = openpyxl.Workbook()
    book.active.append([1])
    book.save(plain := path.with_name("plain.xlsx"))
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as out:
        for name in set(source.namelist()) - {"xl/sharedStrings.xml"}:
            out.writestr(name, source.read(name).decode().replace("</row>", f"</row>{cells}"))
        out.writestr("xl/sharedStrings.xml", f"<sst><si><t>{text}</t></si></sst>")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")
def test_refusals_under_a_cap_on_memory_and_time(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(20 * 10**9)
    (tmp_path / "d.csv").write_text("x\n1\n2\n4\n")
    (tmp_path / "long.csv").write_text("1\n" * 5_000_001)
    (tmp_path / "wide.csv").write_text("," * 20_000_001)
    write_workbook(tmp_path / "corner.xlsx", '<row><c r="XFD1000000"><v>1</v></c></row>')
    rows = (f'<row><c r="A{k}" t="s"><v>0</v></c></row>' for k in range(2, 70_000))
    write_workbook(tmp_path / "repeats.xlsx", "".join(rows), "x" * 30_000)
    with zipfile.ZipFile(tmp_path / "repeats.ods", "w") as archive:
        row = '<table:table-row table:number-rows-repeated="90000">'
        cell = '<table:table-cell table:number-columns-repeated="1000" office:value-type="float"/>'
        archive.writestr("content.xml", row + cell)
    result = subprocess.run(
        [sys.executable, "-c", CAPPED],
        input="\n".join(REFUSALS),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert (result.returncode, result.stdout) == (0, "")
    for message, limit in zip(result.stderr.splitlines(), REFUSALS.values(), strict=True):
        assert limit in message


def test_small_files_need_little_memory(tmp_path):
    def job():
        read_table(str(tmp_path / "d.csv"), ["x"], Reading()).numbers("x")
        ps.load(tmp_path / "p.json")

    (tmp_path / "d.csv").write_text("x\n" + "1.5\n" * 300)
    ps.save(ps.triangular(0, 1, 2), tmp_path / "p.json")
    job()  # Leaves imports out of the count.
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 10**6
