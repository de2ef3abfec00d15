"""The `state_dict`s of the first release still load. Their file must never be written again."""

import json
from pathlib import Path

import pytest
import torch

import ratapprox
from ratapprox import nn

FOLDER = Path(__file__).parents[1] / "data" / "format-1"
STORED = json.loads((FOLDER / "state-dicts.json").read_text())
NETWORKS = {
    "XNet": lambda: nn.XNet(1, 2),
    "CauchyNet": lambda: nn.CauchyNet(1, 2),
    "rational": lambda: nn.MLP([1, 2, 1], "rational"),
    "pau": lambda: nn.MLP([1, 2, 1], "pau"),
}


@pytest.mark.parametrize("name", STORED)
def test_a_released_state_dict_gives_the_same_function(name):
    if name in NETWORKS:
        model = NETWORKS[name]()
    else:
        model = nn.to_module(ratapprox.load(FOLDER / f"{name}.json"), trainable=True)
    state = STORED[name]["state"]
    model.load_state_dict({key: torch.tensor(state[key], dtype=torch.float64) for key in state})
    values = model(torch.tensor([[0.2], [0.55]])).flatten().tolist()
    assert values == pytest.approx(STORED[name]["values"], rel=1e-5)
