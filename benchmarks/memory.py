"""Peak memory of a million-row summary, beyond that of the loaded libraries: `python benchmarks/memory.py`."""

import multiprocessing
import resource
import sys

import numpy as np

import exactbayes as eb

ROUTES = ("gamma prior", "default prior")


def summarise(route, size):
    rng = np.random.default_rng(0)
    df1, df2 = rng.uniform(1, 10, size), rng.uniform(20, 500, size)
    prior = eb.Gamma(2, 10) if route == "gamma prior" else eb.BetaPrime(df1 / 2, 0.5, 0.25 / (df1 + 1))
    eb.models.NoncentralF(df1, df2).per_observation(df1 + df2 + 1).fit(rng.noncentral_f(df1, df2, 15), prior).summary()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def report(route):
    loaded = summarise(route, 10)
    print(f"1e6 F rows, {route}: {summarise(route, 10**6) - loaded:.0f} MB, inputs and results included")


if __name__ == "__main__":
    for name in ROUTES:
        worker = multiprocessing.get_context("spawn").Process(target=report, args=(name,))
        worker.start()
        worker.join()
