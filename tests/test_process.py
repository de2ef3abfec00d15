"""The library leaves the process as it found it."""

import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import highspy
import numpy as np
import pytest
import torch

import ratapprox
from ratapprox import nn

X = np.linspace(0, 1, 30)
FIT = ratapprox.aaa(np.exp, X, deg=2)
posix = pytest.mark.skipif(os.name != "posix", reason="needs devices and pipes")


def test_threads_leave_warning_filters_and_generators_alone():
    def work(k):
        ratapprox.minimax(np.exp, X, deg=2, constraints=[lambda p, q: p[0] >= k / 10])
        model = nn.XNet.from_aaa(np.abs, X - 0.5, width=2)
        nn.train(model, X, X, optimizer="adam", epochs=5, seed=k)

    work(0)  # imports may add filters of their own
    filters, state = warnings.filters[:], torch.get_rng_state()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(6)))
    assert warnings.filters == filters
    assert torch.get_rng_state().equal(state)


def test_training_on_the_cpu_seeds_no_other_device(monkeypatch):
    monkeypatch.setattr(torch.cuda, "manual_seed_all", pytest.fail)
    assert nn.train(nn.XNet(1, 2), X, X, epochs=2).losses


def test_highs_still_takes_any_number_of_threads():
    for threads in (3, 2):
        assert ratapprox.bisection(np.exp, X, deg=2, solver="highs").converged
        highs = highspy.Highs()
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("threads", threads)
        highs.addVariable(0, 1, 1.0)
        assert highs.run() == highspy.HighsStatus.kOk


@posix
def test_saving_to_stdout_keeps_the_log(tmp_path):
    (tmp_path / "log").write_text("before\n")
    script = (
        "import ratapprox as r; print(1); r.save(r.aaa([1, 2], [0, 1]), '/dev/stdout'); print(2)"
    )
    with (tmp_path / "log").open("a") as log:
        subprocess.run([sys.executable, "-c", script], stdout=log, check=True)
    text = (tmp_path / "log").read_text()
    assert text.startswith('before\n1\n{"format"')
    assert text.endswith("}\n2\n")


@posix
def test_a_pipe_stays_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        reading = pool.submit((tmp_path / "pipe").read_text)
        ratapprox.save(FIT, tmp_path / "pipe")
        assert reading.result().startswith('{"format"')
    assert (tmp_path / "pipe").is_fifo()


@posix
def test_a_read_only_file_gets_what_open_gives(tmp_path):
    (path := tmp_path / "fit.json").write_text("old")
    path.chmod(0o444)
    inode = path.stat().st_ino
    if os.access(path, os.W_OK):  # as for root
        ratapprox.save(FIT, path)
        assert ratapprox.load(path).error == FIT.error
    else:
        with pytest.raises(PermissionError):
            ratapprox.save(FIT, path)
        assert path.read_text() == "old"
    assert path.stat().st_ino == inode


@posix
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_links_stay_links(tmp_path, link):
    (tmp_path / "a").write_text("old" * 10_000)
    link(tmp_path / "a", tmp_path / "b")
    ratapprox.save(FIT, tmp_path / "b")
    assert ratapprox.load(tmp_path / "a").error == FIT.error
