"""Files as people save them give the clean file's numbers, or a message that names the cell."""

import io
import sys

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from possibly.cli import cells, grid
from possibly.cli.sheets import Reading
from possibly.cli.table import read_table

CLEAN = "dose,größe\n1.5,10\n2.25,20\n-3.125,35\n1000,45\n"
DOSE, SIZE = [1.5, 2.25, -3.125, 1000], [10, 20, 35, 45]
COMMAS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, *names, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(str(path), names, Reading(**options))

    return read


SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": COMMAS,
    "quoted decimal commas": 'dose,größe\n"1,5",10\n"2,25",20\n"-3,125",35\n1000,45\n',
    "grouped": COMMAS.replace("1000", "1\xa0000"),
    "grouped with decimals": COMMAS.replace("1000", "1.000,0"),
    "minus sign": CLEAN.replace("-", "−"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": COMMAS.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "empty rows": CLEAN.replace("\n", "\n\n,\n"),
    "title": "Trial 7, second run\n\n" + CLEAN,
    "export details": "Exported,2024-01-02\nRows,4\n\n" + CLEAN,
    "separator line": "sep=;\n" + COMMAS,
    "comments": "# model = a, b\n" + CLEAN.replace("\n1.5", "\n# 0.5, 0.3, 1\n1.5") + "# \n",
    "spaces": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "quoted names": CLEAN.replace("dose,größe", '"dose","größe"\n  \n""'),
    "cell of two lines": '"Trial 7,\nsecond run"\n' + CLEAN,
    "fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
@pytest.mark.parametrize("names", [("dose", "größe"), ()], ids=["named", "found"])
def test_same_numbers(read, content, names):
    table = read(content, *names)
    assert table.names == ["dose", "größe"]
    assert table.numbers("dose").tolist() == DOSE
    assert table.numbers("größe").tolist() == SIZE
    assert "4 rows used" in table.account()


@pytest.mark.parametrize(
    "content",
    [
        "dose level\n1.5\n2.25\n-3.125\n1000",
        "Dose_Level \n1,5\n2,25\n-3,125\n1000",
        "Dose level\n\ndose level\n1.5\n2.25\n-3.125\n1000",
        "# dose level\n1.5\n2.25\n-3.125\n1000",
    ],
)
def test_one_column(read, content):
    assert read(content, "dose level").numbers("dose level").tolist() == DOSE


def test_lone_column_needs_no_header(read):
    assert read("1.5\n2.25\n-3.125\n1000").numbers("value").tolist() == DOSE
    with pytest.raises(ValueError, match="row 3, column value"):
        read("1\n2\nlost\n4\n").numbers("value")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("utf-16"))))
    assert read_table("-", ["dose"], Reading()).numbers("dose").tolist() == DOSE


def test_stan_diagnostics_are_not_quantities(read):
    table = read("# stan\nlp__,theta.1,theta.2\n# Step size\n-7,0.25,1\n-8,0.5,2\n")
    assert table.names == ["theta.1", "theta.2"]
    assert read("theta.1,theta.2\n1,2\n", "theta[2]").numbers("theta[2]").tolist() == [2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (COMMAS.replace("1000", "1.000"), r"row 5, column dose.*1 or 1000.*--decimal"),
        (COMMAS.replace("1000", "10.5"), r"row 5, column dose.*decimal comma"),
        (CLEAN.replace("1000", '"1,000"'), r"row 5, column dose.*--decimal"),
        ("dose\n1,500\n980\n", r"row 2, column dose.*--decimal"),
        ("dose;n\n1.500;1\n980;2\n", r"row 2, column dose.*--decimal"),
        (CLEAN.replace("2.25", ""), r"row 3, column dose.*empty.*--drop-missing"),
        (CLEAN.replace("2.25", "#N/A"), r"row 3, column dose.*missing"),
        (CLEAN.replace("2.25", "#DIV/0!"), r"row 3, column dose.*--skip-row 3"),
        (CLEAN.replace("2.25", "about 2"), r"row 3, column dose.*--skip-row 3"),
        (CLEAN.replace("2.25", "1e999"), r"row 3, column dose.*not a number"),
        (CLEAN.replace("2.25", "1_0"), r"row 3, column dose.*not a number"),
        (CLEAN.replace("2.25", "2,25"), r"row 3: 3 cells under 2"),
        (CLEAN.replace("2.25,20", '2.25,"20'), r"row 3: a quote"),
        ('dose,note\n1,"5 inch\n2,\n3,"6 inch\n4,\n', r"row 2: a quote"),
        (CLEAN + "1000.625,110\n", r"row 6, column dose.*totals.*--skip-row 6"),
        ("id,dose\na,1\nb,2\nTotal,7\n", r"row 4, column id.*totals"),
        ("id,dose\na,1\nSubtotal,1\nb,2\nc,2\nd,2\ne,1\n", r"row 3, column id.*totals"),
        ("id,dose\na,1\nb,2\nTotal for May,7\n", r"row 4, column id.*totals"),
        ("id,dose\na,1\nb,2\nStd. dev.,0.7\n", r"row 4, column id.*totals"),
        ("id,dose\na,1\nb,2\nc,4\nd,8\n,3.75\n", r"row 6, column dose.*totals"),
        ("dose,dose\n1,2\n", "both called"),
        ("amount,n\n1,2\n", 'no column "dose". Its columns: amount, n'),
        ('dose\n1\n""\n \n2\n', "row 3, column dose.*empty"),
        ("dose\n", "no data rows"),
        ("", "is empty"),
    ],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, "dose").numbers("dose")


def test_options_settle_what_is_open(read):
    grouped = COMMAS.replace("1000", "1.000")
    assert read(grouped, "dose", decimal="comma").numbers("dose").tolist() == DOSE
    summed = CLEAN + "1000.625,110\n"
    assert read(summed, "dose", skip_row=[6]).numbers("dose").tolist() == DOSE
    assert read(summed, "dose", keep_row=[6]).size == 5
    table = read(CLEAN + "NA,3\n\n", "dose", drop_missing=True)
    assert table.account().endswith("4 rows used (left out: 1 empty, 1 with a missing value)")
    spaced = read(CLEAN.replace(",", "   "), "größe", separator=" ")
    assert spaced.numbers("größe").tolist() == SIZE
    assert read("доза\n1\n".encode("cp1251"), "доза", encoding="cp1251").size == 1


def test_labels_and_truth_values(read):
    table = read("sex,dead\nmale ,Yes\nfemale,no\nmale,TRUE\n", "sex", "dead")
    assert not table.is_numeric("sex")
    assert table.labels("sex") == ["male", "female", "male"]
    assert table.numbers("dead").tolist() == [1, 0, 1]
    with pytest.raises(ValueError, match=r"row 3, column sex.*also written"):
        read("sex,n\nmale,1\nMale,2\n", "sex").labels("sex")


def workbook(**changes):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet("Results")
    for row in [["Trial 7"], [], ["Dose", "größe"], *zip(DOSE, SIZE, strict=True)]:
        sheet.append(row)
    for place, value in changes.items():
        sheet[place] = value
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def test_workbook(read):
    table = read(workbook(), "dose")
    assert table.numbers("dose").tolist() == DOSE
    assert "sheet Results" in table.account()
    assert read(workbook(), sheet="results").names == ["Dose", "größe"]
    with pytest.raises(ValueError, match="row 5, column dose"):
        read(workbook(A5="lost"), "dose").numbers("dose")
    with pytest.raises(ValueError, match="cells, the limit"):
        read(workbook(XFD1000000=1), "dose")
    with pytest.raises(ValueError, match="not a readable workbook"):
        read(workbook()[:500], "dose")


def test_numbers_survive_exactly(read):
    values = np.random.default_rng(0).normal(size=500) * 10.0 ** np.arange(-250, 250)
    text = "x\n" + "\n".join(map(repr, values.tolist()))
    assert (read(text, "x").numbers("x") == values).all()


def test_names_in_a_comment_as_numpy_writes_them(read):
    assert read("# x,y\n1,2\n3,5\n").numbers("y").tolist() == [2, 5]
    with pytest.raises(ValueError, match="no row of column names"):
        read("# two columns\n1,2\n3,5\n")


@pytest.mark.parametrize("header", ["x,note", '"x",note'])
def test_rows_keep_their_numbers_in_a_long_file(read, header):
    lines = [header, *(f"{k},é\x1f" for k in range(70_000))]
    lines[5], lines[66_000] = "", "65999"
    assert read("\n".join(lines), "x").numbers("x").sum() == sum(range(70_000)) - 4
    lines[69_000] = "lost,"
    with pytest.raises(ValueError, match="row 69001, column x"):
        read("\n".join(lines), "x")


@pytest.mark.parametrize(
    ("text", "one", "separator", "first_of_two"),
    [
        ("Weight, kg\n1,5\n2,25\n", [1.5, 2.25], ",", [1, 2]),
        ("a b\n152 100\n17 250\n", [152100, 17250], " ", [152, 17]),
    ],
)
def test_rows_that_could_be_one_number_or_two(tmp_path, text, one, separator, first_of_two):
    path = tmp_path / "doubtful.csv"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=r"row 2: .* one number or several"):
        read_table(str(path), [], Reading())
    for stated, expected in [(";", one), (separator, first_of_two)]:
        table = read_table(str(path), [], Reading(separator=stated))
        assert table.numbers(table.names[0]).tolist() == expected


@pytest.mark.parametrize("first", ["NA", "n/a", "1O.5", "l0.5", "<0.5", "12 kg", "#DIV/0!", "inf"])
def test_a_faulty_first_value_is_no_header(read, first):
    with pytest.raises(ValueError, match="row 1, column value"):
        read(f"{first}\n2\n3\n")


def test_a_lone_header_is_never_taken_silently(read):
    assert read("yes\nno\nyes\n").numbers("value").tolist() == [1, 0, 1]
    assert read("lost\n2\n3\n").account().endswith('2 rows used, under the header "lost"')
    assert read("24h\n2\n3\n", "24h").account().endswith("2 rows used")
    assert read("2024 trial\nmass\n2\n3\n").names == ["mass"]
    assert read("V1\n2\n3\n").names == ["V1"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text("0123456789+-.,eE _nafi\t\0\x1f\xa0", max_size=7), st.sampled_from([".", ",", None]))
def test_the_quick_reading_agrees_with_the_careful_one(cell, mark):
    rows = grid.Grid.of_lines(f"{cell};and what follows it", ";", "")
    (value,) = cells.plain_numbers(rows.padded(0), mark)
    assert np.isnan(value) or value == cells.read_number(cell, mark, False)


def test_long_cells(read):
    note = "a, b " * 40_000
    table = read(f'x,note\n0.{"0" * 60}1,"{note}"\n2,\n', "x", "note")
    assert table.numbers("x").tolist() == [1e-61, 2]


def test_what_a_workbook_could_hide(read):
    assert read(workbook(A4=1.234), "dose", decimal="comma").numbers("dose")[0] == 1.234
    with pytest.raises(ValueError, match=r'"v1\.0" is not a number'):
        read(workbook(B4="v1.0"), "größe")
    book = openpyxl.Workbook()
    book.active.append(["x"])
    book.active.append([9])
    sheet = book.create_sheet()
    for value in ["x", 1, "#DIV/0!", 2]:
        sheet.append([value])
    book.active.sheet_state, book.active = "hidden", sheet
    sheet["XFD1000000"].number_format = "0.00"
    book.save(content := io.BytesIO())
    with pytest.raises(ValueError, match='row 3, column x: "#DIV/0!" is not a number'):
        read(content.getvalue(), "x")
