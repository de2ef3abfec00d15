"""The command on a calibration table, and on a frequency response."""

import json
import pickle

import numpy as np
import openpyxl
import pytest

from ratapprox.cli import main

X = np.linspace(0.5, 5, 10)
F = np.geomspace(0.01, 10, 40)
H = 0.9 / (1 + 1j * F)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        assert main(line.split()) == status
        output = capsys.readouterr()
        return output.err if status else json.loads(output.out) if "--json" in line else output.out

    return call


def table(name, header, *columns):
    np.savetxt(name, np.transpose(columns), delimiter=",", header=header, comments="")


def test_a_calibration_is_fitted_and_read_backwards(run):
    y = np.where(X == 2, 99, 3 * X / (1 + X))
    table("a.csv", "dose,signal,sd", X, y, 0 * X + 0.1)
    line = "fit a.csv --sigma sd --deg 1 --through 0,0 --monotone --upper 5 --loss cauchy"
    assert "signal = (3*dose)/(1 + dose)" in run(f"{line} --save fit.json")
    assert run(f"{line} --json")["formula"] == "(3*x)/(1 + x)"
    assert run("eval fit.json --inverse 1.5 2 --json") == pytest.approx([1, 2])


def test_monotone_follows_the_values_and_may_come_first(run):
    table("a.csv", "x,y", X, 1 / (1 + X))
    assert run("fit --monotone a.csv --domain 0,9 --deg 1 --json")["formula"] == "1/(1 + x)"


def test_standard_errors_follow_sigma(run):
    table("a.csv", "x,y,sd", X[:4], [1, 2, 3, 4], [0.5] * 4)
    run("fit a.csv --sigma sd --deg 0 --save fit.json")
    assert run("eval fit.json --standard-error 1 --json") == [pytest.approx([2.5, 0.25])]


def test_a_columns_name_stays_text(run, tmp_path):
    table("a.csv", r"=SUM(A1),$\oops_%$", X, 3 * X / (1 + X))
    for output in ("--export f.xlsx", "--export f.tex", "--plot f.svg"):
        run(f"fit a.csv --deg 1 {output}")
    sheet = openpyxl.load_workbook("f.xlsx").active
    assert sheet["B1"].value == "=(3*A1)/(1+A1)"
    assert (sheet["A2"].value, sheet["A2"].data_type) == ("=SUM(A1)", "s")
    assert r"\textrm{\$\textbackslash{}oops\_\%\$} = " in (tmp_path / "f.tex").read_text()
    assert "=SUM(A1)" in (tmp_path / "f.svg").read_text()


@pytest.mark.parametrize(
    ("header", "columns", "options", "corner"),
    [
        ("freq,re,im", (F, H.real, H.imag), "", 2 * np.pi),
        ("Imag,Real,Frequency (kHz)", (H.imag, H.real, F), "", 2e3 * np.pi),
        ("freq,re,-Im(Z)\nkHz,Ohm,Ohm", (F, H.real, -H.imag), "", 2e3 * np.pi),
        ("omega,a,b", (F, H.real, H.imag), "--stable", 1),
        ("f,a,b,c", (F, F, H.real, H.imag), "--passive -x f -y b -y c", 2 * np.pi),
    ],
)
def test_a_table_of_a_response(header, columns, options, corner, run):
    table("a.csv", header, *columns)
    found = run(f"fit a.csv {options} --json")
    assert found["poles"] == [pytest.approx([-corner, 0])]
    assert found["peak_gain"] == pytest.approx(0.9)


def test_a_touchstone_file(run, tmp_path):
    rows = np.transpose([F, 20 * np.log10(np.abs(H)), np.angle(H, deg=True)])
    np.savetxt("a.s1p", rows, header="MHZ S DB R 50")
    found = run("fit a.s1p --passive --plot bode.svg --json")
    assert found["poles"] == [pytest.approx([-2e6 * np.pi, 0])]
    run("fit a.s1p --save model.json")
    assert run("eval model.json --frequency 1e6 --json") == [pytest.approx([0.45, -0.45])]
    assert found["passive"] == "scattering"
    assert "magnitude (dB)" in (tmp_path / "bode.svg").read_text()


def test_a_touchstone_file_is_never_unpickled(run, tmp_path):
    class Makes:
        def __reduce__(self):
            return open, ("made", "w")

    (tmp_path / "a.s1p").write_bytes(pickle.dumps(Makes()))
    assert "a.s1p" in run("fit a.s1p", status=2)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--stable", "real part and imaginary part"),
        ("-x 1 -y 2 --method aaa --loss huber", "--loss"),
    ],
)
def test_bad_input_names_its_cause(options, message, run):
    table("a.csv", "f,dB,phase", F, F, F)
    assert message in run(f"fit a.csv {options}", status=2)
