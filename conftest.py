"""What the tests and the docstrings' examples share."""

import os
from pathlib import Path

import numpy as np
import pytest
import torch


@pytest.fixture(autouse=True)
def _seeded(doctest_namespace):
    doctest_namespace.update(np=np, torch=torch)
    torch.manual_seed(0)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def reference_data():
    """The folder of public reference files, which are not part of the project."""
    folder = os.environ.get("RATAPPROX_REFERENCE_DATA")
    if not folder:
        pytest.skip("RATAPPROX_REFERENCE_DATA is not set")
    return Path(folder)
