import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

import ratapprox

LOADED = ThreadpoolController().select(user_api="blas")
# Some solvers bring a BLAS that is built without threads.
with LOADED.limit(limits=2):
    BLAS = LOADED.select(filepath=[i["filepath"] for i in LOADED.info() if i["num_threads"] == 2])


def counts():
    return {library["num_threads"] for library in BLAS.info()}


@pytest.mark.skipif(not len(BLAS), reason="this BLAS has no thread control")
def test_a_fit_in_any_thread_limits_blas_until_the_last_one_ends():
    seen, x = [], np.linspace(-1, 1, 50)

    def f(x):
        seen.append(min(counts()))
        return np.exp(x)

    with BLAS.limit(limits=2):
        ratapprox.differential_correction(f, x, deg=2)
        with pytest.raises(ratapprox.InputError):
            ratapprox.aaa(f, x, deg=-1)
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda deg: ratapprox.aaa(f, x, deg=deg), range(3)))
        assert (seen, counts()) == ([1, 1, 1, 1], {2})


@pytest.mark.skipif(not len(BLAS), reason="this BLAS has no thread control")
def test_two_fits_at_once_hold_blas_to_one_and_the_last_restores_it():
    both_inside, seen, x = threading.Barrier(2, timeout=60), set(), np.linspace(-1, 1, 50)

    def f(x):
        both_inside.wait()
        seen.update(counts())
        return np.exp(x)

    with BLAS.limit(limits=2), ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda deg: ratapprox.least_squares(f, x, deg=deg), (1, 3)))
        assert (seen, counts()) == ({1}, {2})
