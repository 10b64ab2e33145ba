"""Calls from users' own threads and worker processes."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import exactbayes as eb

RNG = np.random.default_rng(0)
MODEL, X = eb.models.NoncentralF(RNG.uniform(1, 5, 2500), 40), RNG.uniform(0, 9, 2500)
PRIORS = [eb.Gamma(2, 0.1), eb.LogNormal(1, 1)] * 2


def lower_bounds(fit, threads):
    with eb.threads(threads):
        return fit.summary().lower


def test_threads_share_a_fit():
    fits = [MODEL.fit(X, prior) for prior in PRIORS[:2]] * 2
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lower_bounds, fits, [2, 2, 3, 3]))
    assert_array_equal(together, [lower_bounds(MODEL.fit(X, prior), 1) for prior in PRIORS])


# Python warns of forking whenever another library has left a thread running.
@pytest.mark.filterwarnings("ignore:.*fork.*")
@pytest.mark.parametrize("start", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_worker_processes_after_the_parent_has_used_threads(start):
    fit = MODEL.fit(X, PRIORS[0])
    expected = lower_bounds(fit, 2)
    with ProcessPoolExecutor(1, multiprocessing.get_context(start)) as pool:
        assert_array_equal(pool.submit(eb.Fit.summary, fit).result(timeout=120).lower, expected)
