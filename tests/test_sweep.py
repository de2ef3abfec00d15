"""A slice of scripts/sweep.py: on random problems, no claim is false."""

import pytest

from sweep import run_trial

SLICE = {"aaa": 120, "best": 16, "squares": 8, "interval": 12, "surface": 5, "conversions": 12}
SLICE |= {
    "plane": 5,
    "union": 4,
    "periodic": 2,
    "box": 3,
    "digits": 4,
    "passive": 3,
    "calibration": 3,
}


@pytest.mark.parametrize("name", SLICE)
def test_no_claim_is_false(name):
    findings = [
        finding for seed in range(1000, 1000 + SLICE[name]) for finding in run_trial(name, seed)[0]
    ]
    never = ("false", "raised", "the named", "over 5%")
    assert not [fault for fault, found in findings if found and fault.startswith(never)]
    silent = [found for fault, found in findings if fault.endswith("silently")]
    assert sum(silent) <= 0.03 * len(silent) + 1
