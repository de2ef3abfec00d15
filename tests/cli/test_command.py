import json
import subprocess
import sys

import numpy as np
import openpyxl
import pytest

import ratapprox
from ratapprox.cli import main

X = np.linspace(-2, 1500, 12).round(2)
Y = (1000 * (X + 10) / (X + 300)).round(4)
ROWS = [f"{x},{y}" for x, y in zip(X, Y, strict=True)]
BODY = "\n".join(ROWS) + "\n"
CLEAN = "time,signal\n" + BODY
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, table=CLEAN):
        (tmp_path / "data.csv").write_bytes(table if isinstance(table, bytes) else table.encode())
        return main(arguments), *capsys.readouterr()

    return run


SAME = {
    "clean": CLEAN,
    "no header": BODY,
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "    ").replace("\n", " \n  "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "semicolons and decimal commas": EUROPEAN,
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "spaces and decimal commas": EUROPEAN.replace(";", " "),
    "quoted decimal commas": '"' + EUROPEAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "thousands": CLEAN.replace("1500.0,", '"1,500.0",'),
    "byte-order mark, no header": "\ufeff" + BODY,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "Latin-1": CLEAN.replace("signal", "µV").encode("latin-1"),
    "title": "Run 12, 2024\n\n" + CLEAN,
    "padded title": "Run 12;\n;\n" + EUROPEAN,
    "units": CLEAN.replace("signal\n", "signal\ns,V\n"),
    "comments": "# made on 3 May\n# time signal\n" + BODY.replace(",", " ") + "# end\n",
    "comments after rows": CLEAN.replace(ROWS[3], ROWS[3] + "  # late, by 2 s"),
    "comments with no space": CLEAN.replace("\n", "#note\n").replace("signal#note", "signal"),
    "a comment after a missing cell": CLEAN + "9,#N/A # bad\n",
    "a number as a name": CLEAN.replace("signal", "1"),
    "blank rows": CLEAN.replace("\n", "\n\n,\n"),
    "empty columns": "," + CLEAN.replace("\n", ",\n,"),
    "labels": "name,time,signal\n" + "".join(f"a,{row}\n" for row in ROWS),
    "y before x": "y,x\n" + "".join(f"{y},{x}\n" for x, y in zip(X, Y, strict=True)),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "empty cells": "time,signal\n3,\n" + BODY + "7,NA\n,8\n",
}


@pytest.mark.parametrize("name", SAME)
def test_tables_as_people_save_them_give_the_same_fit(run, name):
    status, out, _ = run("fit", "data.csv", "--deg", "1", "--json", table=SAME[name])
    result = json.loads(out)
    assert (status, result["samples"]) == (0, 12)
    assert result["rms"] == ratapprox.least_squares(Y, X, deg=1).rms
    assert result["poles"] == [[pytest.approx(-300, rel=1e-5), 0]]


def test_no_row_is_dropped_silently(run):
    assert (
        "3 row(s) with an empty or infinite cell, at line 2, 15, 16"
        in run("fit", "data.csv", table=SAME["empty cells"])[2]
    )
    assert "line 1 as title" in run("fit", "data.csv", table=SAME["title"])[2]


@pytest.mark.parametrize(
    ("table", "arguments", "message"),
    [
        ("x;y\n1;1,234\n2;2,345\n3;5,678\n", [], "--decimal"),
        (CLEAN.replace(".", ","), [], "Decimal commas need"),
        (CLEAN + "Total,12\n", [], "line 14: 'Total'"),
        (CLEAN.replace(ROWS[0], "1,oops"), [], "line 2: 'oops'"),
        (CLEAN + "1,2,3\n", [], "line 14: 3 cells"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n", ["-x", "a", "-y", "b"], "line 3: 2 cells"),
        ("a,b,c\n1,2,3\n", [], "-x and -y"),
        (CLEAN, ["-x", "t", "-y", "2"], "no column 't'"),
        (CLEAN.encode("utf-16"), [], "--encoding"),
        ("", [], "no rows"),
        (CLEAN, ["--deg", "two"], "--deg"),
        (CLEAN, ["--deg", "-1"], "deg must be"),
        (CLEAN, ["--method", "bisection"], "needs --deg"),
        (CLEAN, ["--save", "data.csv"], "different files"),
        (CLEAN, ["--export", "f.c", "--name", "a b"], "identifier"),
    ],
)
def test_an_error_is_one_line_that_names_the_cause(run, table, arguments, message):
    status, out, err = run("fit", "data.csv", *arguments, table=table)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize("header", ["T,300,400", ",0,1", "#,a,b"])
def test_headers_that_look_like_data_or_comments(run, header):
    table = header + "\n" + "".join(f"{k},{row}\n" for k, row in enumerate(ROWS))
    _, x, y = header.split(",")
    result = json.loads(run("fit", "data.csv", "-x", x, "-y", y, "--json", table=table)[1])
    assert (result["samples"], result["domain"]) == (12, [[-2, 1500]])


def test_options_settle_what_is_ambiguous(run):
    for mark, end in (("comma", 3.5), ("point", 3500)):
        out = run(
            "fit", "data.csv", "--decimal", mark, "--json", table="x;y\n1,500;1\n2,500;2\n3,500;3\n"
        )[1]
        assert json.loads(out)["domain"][0][1] == end
    assert run("fit", "data.csv", "--encoding", "utf-16", table=CLEAN.encode("utf-16"))[0] == 0


@pytest.mark.parametrize("method", [["--tol", "1e-6"], ["--method", "bisection", "--deg", "1"], []])
def test_fit_save_export_plot_and_evaluate(run, tmp_path, method):
    outputs = ["--save", "fit.json", "--export", "f.py", "--plot", "fit.png"]
    assert run("fit", "data.csv", "-x", "TIME", "-y", "2", *method, *outputs)[0] == 0
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
    exec((tmp_path / "f.py").read_text(), namespace := {})
    assert namespace["f"](200) == pytest.approx(420, rel=1e-6)
    assert [*map(float, run("eval", "fit.json", "200", "-1e-9")[1].split())] == pytest.approx(
        [420, 100 / 3], rel=1e-5
    )
    assert json.loads(
        run("eval", "fit.json", "--table", "data.csv", "-x", "1", "--json")[1]
    ) == pytest.approx(Y, rel=1e-5)
    assert "outside" in run("eval", "fit.json", "1e6")[2]


def test_a_grid_from_npz(run):
    x, t = np.linspace(0, 1, 6), np.linspace(0, 2, 5)
    np.savez("data.npz", x=x, t=t, u=1 / (1 + x[:, None] + t))
    assert (
        run("fit", "data.npz", "-x", "x", "-x", "t", "-y", "u", "--deg", "1", "--save", "f.json")[0]
        == 0
    )
    assert float(run("eval", "f.json", "0.5,0.5")[1]) == pytest.approx(0.5)
    columns = ["-x", "x", "-x", "t", "-y", "u", "--json"]
    summary = json.loads(run("fit", "data.npz", *columns, "--axis-deg", "1,0")[1])
    assert summary["axis_degree"] == [1, 0]


def test_a_failed_run_leaves_existing_files_whole(run, tmp_path):
    (tmp_path / "fit.json").write_text("old")
    assert (
        run("fit", "data.csv", "--deg", "1", "--save", "fit.json", "--export", "missing/f.c")[0]
        == 2
    )
    assert (tmp_path / "fit.json").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_a_missing_file_from_the_shell():
    done = subprocess.run(
        [sys.executable, "-m", "ratapprox", "fit", "none.csv"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (
        2,
        "ratapprox: error: none.csv: No such file or directory\n",
    )


def noted(notes):
    """Return 100 rows of x, y and a note, of which these are given."""
    return [[str(k), str(1 / (k + 1)), notes.get(k, "fine")] for k in range(100)]


def joined(rows, delimiter=",", header=("x", "y", "note")):
    return "".join(delimiter.join(row) + "\n" for row in [header, *rows] if row)


@pytest.mark.parametrize("delimiter", ",\t; ")
@pytest.mark.parametrize(
    "notes", [{18: '"odd'}, {18: '"odd', 60: 'end"'}, dict.fromkeys(range(18, 100), '"')]
)
def test_a_stray_quote_is_named(run, notes, delimiter):
    status, _, err = run("fit", "data.csv", table=joined(noted(notes), delimiter))
    assert (status, "line 20: a quote" in err) == (2, True)


def test_two_ditto_marks_in_a_row_shift_no_column(run):
    rows = [["a", "b", *row[:2], "7"] for row in noted({})]
    rows[5][:2] = '"', '"'
    table = joined(rows, "\t", "abxyz")
    assert "line 7: a quote" in run("fit", "data.csv", "-x", "x", "-y", "y", table=table)[2]


@pytest.mark.parametrize("note", ['"two\nlines"', '5" pipe', '"a, ""b"""'])
def test_quotes_in_their_own_cell_lose_no_row(run, note):
    out = run("fit", "data.csv", "--deg", "1", "--json", table=joined(noted({18: note})))[1]
    assert json.loads(out)["samples"] == 100


@pytest.mark.parametrize("header", [("x", "y", "note"), ()])
@pytest.mark.parametrize("column", [0, 1])
@pytest.mark.parametrize(
    "cell", ["<LOD", "about 0.5", "\uff10\uff0e\uff15", "#DIV/0!", "NA", "\uff10"]
)
def test_the_first_row_is_treated_as_any_other(run, cell, column, header):
    outcomes = []
    for k in (0, 50):
        rows = noted({})
        rows[k][column] = cell
        status, out, err = run("fit", "data.csv", "--deg", "1", table=joined(rows, ",", header))
        outcomes.append(
            (status, out[out.find("samples  ") :], err.replace(f"line {k + 1 + bool(header)}", ""))
        )
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("label", ["Total", "Mean:", "Summe", ""])
def test_a_row_of_totals_is_left_out(run, label):
    rows = [["a", "b", *row[:2]] for row in noted({})]
    totals = np.sum([[float(cell) for cell in row[2:]] for row in rows], axis=0).round(2)
    last = [label, "", *map(str, totals / (100 if label == "Mean:" else 1))]
    _, out, err = run("fit", "data.csv", "--json", table=joined([*rows, last], ",", "abxy"))
    assert (json.loads(out)["samples"], "line 102 as totals" in err) == (100, True)


@pytest.mark.parametrize("table", ["t\n\n200\n\nNA\n0\n\n", "t,u\n,\n200,a\n\n,b\nNA,c\n0,d\n,\n"])
def test_eval_gives_one_line_for_each_row(run, table):
    run("fit", "data.csv", "--deg", "1", "--save", "fit.json")
    values = run("eval", "fit.json", "--table", "data.csv", "-x", "t", table=table)[1].split()
    np.testing.assert_allclose([*map(float, values)], [np.nan, 420, np.nan, np.nan, 100 / 3], 1e-5)


def test_sigma_makes_the_noisiest_count_least(run):
    table = "x,y,sd\n1,1,0.01\n2,1,0.01\n3,9,10\n"

    def level(*options):
        err = run("fit", "data.csv", "--deg", "0", "--save", "f.json", *options, table=table)[2]
        return round(ratapprox.load("f.json")(0), 3), err

    assert level("--sigma", "sd") == (1, "")
    assert "use --sigma" in level("--weight", "sd")[1]
    assert "must be positive" in run("fit", "data.csv", "--sigma", "sd", table=table + "4,1,0")[2]


def test_a_workbook_gives_the_same_fit(run):
    book = openpyxl.Workbook()
    for row in (["Run 12"], [], ["time", "signal"], *zip(X, Y, strict=True), ["5", None]):
        book.active.append(row)
    for row in zip(X, -Y, strict=True):
        (book["Other"] if "Other" in book else book.create_sheet("Other")).append(row)
    book.save("data.xlsx")
    _, out, err = run("fit", "data.xlsx", "-x", "time", "-y", "signal", "--deg", "1", "--json")
    assert json.loads(out)["rms"] == ratapprox.least_squares(Y, X, deg=1).rms
    assert "line 16" in err
    assert "--sheet" in err
    run("fit", "data.xlsx", "--sheet", "Other", "--deg", "1", "--save", "f.json")
    assert ratapprox.load("f.json")(200) == pytest.approx(-420)


@pytest.mark.parametrize(
    ("name", "cause"), [("a.npz", "damaged"), ("a.xlsx", "damaged"), ("a.S2P", "Touchstone")]
)
def test_a_file_that_cannot_be_read_gets_its_cause(run, tmp_path, name, cause):
    np.savez_compressed("whole.npz", x=np.arange(999.0), y=np.arange(999.0))
    whole = (tmp_path / "whole.npz").read_bytes()
    (tmp_path / name).write_bytes(whole[:70] + bytes(50) + whole[120:])
    status, _, err = run("fit", name)
    assert (status, err.count("\n"), cause in err) == (2, 1, True)


@pytest.mark.parametrize("row", ["#DIV/0!,#DIV/0!", "<1,<LOD", "n.d.,n.d."])
def test_a_failed_first_row_is_no_header(run, row):
    assert "line 2: " in run("fit", "data.csv", table=f"x,y\n{row}\n{BODY}")[2]


def test_a_row_that_is_commented_out_is_no_header(run):
    status, _, err = run("fit", "data.csv", "-x", "x", "-y", "y", table=f"x,y\n#1,1\n#2,5\n{BODY}")
    assert (status, "line 2, 3 as title or comment" in err) == (0, True)


def test_an_empty_cell_between_tabs_is_left_out(run):
    table = "x\ty\tz\n1\t9\t1\n2\t\t2\n3\t7\t3\n4\t8\t4\n"
    assert "cell, at line 3" in run("fit", "data.csv", "-x", "x", "-y", "y", table=table)[2]


def test_a_formula_with_no_saved_value_is_named(run):
    book = openpyxl.Workbook()
    for row in (["x", "y"], [1, 2], [2, 5], [3, 7], ["=A4+1", "=B4*2"]):
        book.active.append(row)
    book.save("data.xlsx")
    assert "line 5: '=A4+1 with no saved value'" in run("fit", "data.xlsx")[2]
