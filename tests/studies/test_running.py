"""The studies as users run them."""

import json
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster

import burgers
import pde
import study


def results(folder):
    return json.loads((folder / "results.json").read_text())


FEWER_ROWS = {
    "univariate": ["--hidden", "2", "--epochs", "3"],
    "cauchy": ["--width", "16"],
    "nls": ["--model", "CauchyNet 200", "tanh"],
}


@pytest.mark.parametrize(
    "name", ["univariate", "kdv", "cauchy", "burgers", "nls", "kovasznay", "flow"]
)
@pytest.mark.filterwarnings("default")
def test_a_quick_run_writes_its_table_results_and_figures(name, tmp_path, monkeypatch, capsys):
    flags = ["--quick", "--jobs", "1", "--out", str(tmp_path), *FEWER_ROWS.get(name, [])]
    monkeypatch.setattr(sys, "argv", [name, *flags])
    runpy.run_path(Path(study.__file__).with_name(f"{name}.py"), run_name="__main__")
    for row in results(tmp_path):
        assert row.keys() >= {"method", "parameters", "error", "seconds", "paper"}
        assert row["error"] >= 0
    assert "error" in capsys.readouterr().out
    assert list(tmp_path.glob("*.png"))


def test_the_univariate_study_takes_a_table(tmp_path):
    x, table = np.tile(np.linspace(3, 5, 40), 2), tmp_path / "table.csv"
    columns = [x, x, 1 / x + np.repeat([-0.01, 0.01], 40)]
    np.savetxt(table, np.transpose(columns), delimiter=",", header="a,b,c", comments="")
    script = Path(study.__file__).with_name("univariate.py")
    command = [sys.executable, script, "--quick", "--hidden", "2", "--jobs", "1", "--epochs", "2"]
    command += ["--out", tmp_path, "--data", table]
    refused = subprocess.run(command, capture_output=True, text=True)
    assert refused.stderr.startswith("error: Choose columns")
    subprocess.run([*command, "-x", "a", "-y", "c"], check=True, capture_output=True)
    rows = {row["method"]: row for row in results(tmp_path)}
    assert rows["polynomial"]["error"] == pytest.approx(0.01, abs=0.01)
    assert rows["polynomial"]["error"] >= 0.01  # half the gap between repeated readings
    assert "repeats the point" in rows["AAA"]["note"]


def test_an_annealed_run_ends_without_viscosity():
    factors = []

    def terms(points, fading):
        return burgers.terms(points, lambda: factors.append(fading()) or factors[-1])

    run = pde.Run("XNet", "adam", 100, 200, annealed=True)
    pde.solve(replace(burgers.BURGERS, terms=terms), run, "cpu", 0)
    assert factors == sorted(factors, reverse=True)
    assert factors.count(1) / len(factors) == pytest.approx(0.7, abs=0.02)
    assert factors[-1] == 0


def test_jobs_and_a_cluster_give_the_figures_of_a_serial_run(tmp_path):
    def errors(*flags):
        script = Path(study.__file__).with_name("univariate.py")
        command = [sys.executable, script, "--quick", "--hidden", "2", "--epochs", "3", *flags]
        subprocess.run([*command, "--out", tmp_path], check=True, capture_output=True)
        return [(row["method"], row["error"]) for row in results(tmp_path)]

    serial = errors("--jobs", "1")
    assert errors("--jobs", "2") == serial
    with LocalCluster(
        n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert errors("--scheduler", cluster.scheduler_address) == serial


def test_an_interrupted_study_keeps_its_rows_and_resumes(tmp_path):
    args, calls = study.flags("test", None).parse_args(["--out", str(tmp_path), "--jobs", "1"]), []

    def row(size, seed):
        calls.append((size, seed))
        if len(calls) == 4:
            raise KeyboardInterrupt
        return {"method": "m", "parameters": size, "error": float(size + seed**2), "seconds": 0.0}

    tasks = study.seeded(row, 0, 3, size=10) + study.seeded(row, 0, 3, size=20)
    with pytest.raises(SystemExit, match="3 runs kept"):
        study.run(tasks, args)
    assert [row["error"] for row in results(tmp_path)] == [11]
    assert [row["error"] for row in study.run(tasks, args)] == [11, 21]
    assert len(calls) == 7
