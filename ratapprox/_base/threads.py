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


def one_thread(function: Callable[P, T]) -> Callable[P, T]:
    """Run the function under the limit. It binds all threads, so only the main one sets it."""

    @wraps(function)
    def limited(*args: P.args, **kwargs: P.kwargs) -> T:
        if threading.current_thread() is not threading.main_thread():
            return function(*args, **kwargs)
        counts = [(blas, count) for blas in _blas() if (count := blas.get_num_threads()) > 1]
        try:
            for blas, _ in counts:
                blas.set_num_threads(1)
            return function(*args, **kwargs)
        finally:
            for blas, count in counts:
                blas.set_num_threads(count)

    return limited


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas").lib_controllers
