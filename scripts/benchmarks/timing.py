"""Timing two sides in one run."""

import time
import tracemalloc
from collections.abc import Callable
from typing import Any

Call = Callable[[], Any]
Row = dict[str, Any]

# Rounds go on for about this many seconds, and a timing covers at least the second figure.
BUDGET, RESOLUTION = 0.6, 2e-3


def _once(call: Call, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def race(*calls: Call, rounds: int = 1) -> list[float]:
    """Return each call's least seconds. The calls take turns, so that noise hits all alike."""
    best, spent = [_once(call, 1) for call in calls], 0.0
    while spent + sum(best) < BUDGET or rounds > 1:
        for k, call in enumerate(calls):
            repeats = int(RESOLUTION / best[k]) + 1
            seconds = _once(call, repeats)
            best[k], spent = min(best[k], seconds), spent + repeats * seconds
        rounds -= 1
    return best


def peak_megabytes(call: Call) -> float:
    """Return the most memory that Python and NumPy held for a call. torch's own is not seen."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def against(work: str, ours: Call, peer: str, theirs: Call, rounds: int = 1, **more: Any) -> Row:
    """Return a row with both sides' seconds, and how many times faster ours is."""
    seconds, peer_seconds = race(ours, theirs, rounds=rounds)
    row = {"work": work, "seconds": seconds, "peer": peer, "peer seconds": peer_seconds}
    return row | {"speed-up": peer_seconds / seconds} | more


def row(work: str, ours: Call, peer: str = "", theirs: Call | None = None) -> Row:
    """The same with the peak memory, and with a peer only if there is one."""
    timed: Row = (
        against(work, ours, peer, theirs) if theirs else {"work": work, "seconds": race(ours)[0]}
    )
    return timed | {"MB": peak_megabytes(ours) if timed["seconds"] < 5 else None}


def keep(results: dict[int, Any], key: int, call: Call) -> None:
    """Make a call whose result is wanted after the race."""
    results[key] = call()
