"""Borrowing torch's global random generators, which all threads share."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

CPU = torch.device("cpu")
_lock = threading.Lock()
# For each device: the state that the first borrower found, and the number of borrowers.
_borrowed: dict[torch.device, tuple[torch.Tensor, int]] = {}


@contextmanager
def borrowed_generators(seed: int | None = None, device: torch.device = CPU) -> Iterator[None]:
    """Let a block draw from the generators of the CPU and of one device, and then restore them."""
    with ExitStack() as stack:
        for each in {CPU, device}:
            stack.enter_context(_borrowing(each))
            if seed is not None:
                _set_state(each, torch.Generator(each).manual_seed(seed).get_state())
        yield


@contextmanager
def _borrowing(device: torch.device) -> Iterator[None]:
    """Restore the state that the first borrower found once the last has left, in any order."""
    with _lock:
        own = _state(device)
        found, count = _borrowed.get(device, (own, 0))
        _borrowed[device] = found, count + 1
    try:
        yield
    finally:
        with _lock:
            found, count = _borrowed.pop(device)
            _set_state(device, own if count > 1 else found)
            if count > 1:
                _borrowed[device] = found, count - 1


def _state(device: torch.device) -> torch.Tensor:
    if device == CPU:
        return torch.get_rng_state()
    state: torch.Tensor = torch.get_device_module(device).get_rng_state(device)
    return state


def _set_state(device: torch.device, state: torch.Tensor) -> None:
    if device == CPU:
        torch.set_rng_state(state)
    else:
        torch.get_device_module(device).set_rng_state(state, device)
