import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest

from cases import fits_of_every_kind
from ratapprox import InputError, Status, load, save

FITS = fits_of_every_kind()
STORED = Path(__file__).parent / "data" / "format-1"
MEMBERS = (
    "method",
    "degree",
    "domain",
    "error",
    "rms",
    "lower_bound",
    "pole_free",
    "status",
    "history",
    "scores",
    "denominator_bound",
)


@pytest.mark.parametrize("name", FITS)
def test_a_fit_comes_back_bit_for_bit(name, tmp_path):
    r, x = FITS[name], [np.linspace(-3, 3, 50)] * FITS[name].variables
    save(r, tmp_path / "a.json")
    back = load(tmp_path / "a.json")
    assert back(*x).tobytes() == r(*x).tobytes()
    assert [getattr(back, member) for member in MEMBERS] == [
        getattr(r, member) for member in MEMBERS
    ]
    assert str(back) == str(r)
    save(back, tmp_path / "b.json")
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()
    json.loads((tmp_path / "a.json").read_text(), parse_constant=pytest.fail)


@pytest.mark.parametrize("name", FITS)
def test_files_of_format_1_still_open(name):
    """These files must never be written again: they stand for what users have stored."""
    r = load(STORED / f"{name.replace(' ', '-')}.json")
    assert r._samples.error(r._form) == pytest.approx(r.error or 0, rel=1e-6, abs=1e-14)
    assert (r.method, r.domain) == (FITS[name].method, FITS[name].domain)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-50], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[1, 2]", "not a saved fit"),
        (lambda text: text.replace("-1.0", "-1.5", 1), "checksum"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(damage, message, tmp_path):
    (tmp_path / "fit.json").write_text(damage((STORED / "barycentric.json").read_text()))
    with pytest.raises(InputError, match=message):
        load(tmp_path / "fit.json")


def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("no space")

    (tmp_path / "fit.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        save(FITS["barycentric"], tmp_path / "fit.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_pickles_of_the_first_release_still_open():
    for r in pickle.loads((STORED / "fits.pickle").read_bytes()).values():
        assert r._samples.error(r._form) == pytest.approx(r.error, rel=1e-6, abs=1e-14)
        assert r.method in str(r)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("The tolerance is below what double precision reaches here. Loosen it.", "BELOW_ROUNDING"),
        ("The function was converted, not fitted. Measure its error on", "CONVERTED"),
        ("f has a jump, and no fit without a pole has an error below half of it.", "JUMP"),
        ("f varies too fast, or is too noisy, to be resolved on the interval, so", "UNRESOLVED"),
    ],
)
def test_a_status_that_was_pickled_by_an_older_text_opens(text, name):
    assert pickle.loads(f"cratapprox._status\nStatus\n(V{text}\ntR.".encode()) is Status[name]
