"""One BLAS thread while a fit runs.

NumPy and SciPy each bring a BLAS with its own threads, which spin while they wait. A fit goes back
and forth between the two on small matrices, and with threads takes up to twenty times as long.
"""

import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from threadpoolctl import ThreadpoolController

P = ParamSpec("P")
T = TypeVar("T")


class _Limit:
    """BLAS has one setting for all threads. So the first fit sets it, and the last restores it."""

    def __init__(self) -> None:
        self._lock, self._fits, self._counts = threading.Lock(), 0, list[tuple[Any, int]]()

    def __enter__(self) -> None:
        with self._lock:
            if not self._fits:
                self._counts = [(blas, n) for blas in _blas() if (n := blas.get_num_threads()) > 1]
                for blas, _ in self._counts:
                    _set(blas, 1)
            self._fits += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._fits -= 1
            if not self._fits:
                for blas, count in self._counts:
                    _set(blas, count)


_limit = _Limit()


def one_thread(function: Callable[P, T]) -> Callable[P, T]:
    """Run the function under the limit."""

    @wraps(function)
    def limited(*args: P.args, **kwargs: P.kwargs) -> T:
        with _limit:
            return function(*args, **kwargs)

    return limited


def _set(blas: Any, count: int) -> None:
    # threadpoolctl heeds only the thread that asked first, and a fit may end in another one.
    blas.clear_controlling_thread(force=True)
    blas.set_num_threads(count)
    blas.clear_controlling_thread()


@cache
def _blas() -> Any:
    """Return the libraries with a pool of their own. Those on OpenMP do not fight."""
    openblas = ThreadpoolController().select(internal_api="openblas")
    return openblas.select(threading_layer="pthreads").lib_controllers
