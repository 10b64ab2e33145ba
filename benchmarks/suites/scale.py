"""Start-up, threads and shared designs."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import Case
from scipy import interpolate
from suites.noncentral import default_prior_summary, five_numbers, simulate, summary

import exactbayes as eb

COMMAND = Path(sys.executable).with_name("exactbayes")
EFFECT = (COMMAND, "effect", "F(2, 92) = 4.36")


def process(*arguments, **variables):
    subprocess.run(arguments, env=os.environ | variables, check=True, capture_output=True)


def python(code):
    return partial(process, sys.executable, "-c", code)


def first_effect():
    with tempfile.TemporaryDirectory() as empty:
        process(*EFFECT, NUMBA_CACHE_DIR=empty)


def shared_summary(model, x, prior):
    return five_numbers(model.fit(x, prior))


def splines(model, x, prior):
    """Cubic splines in log x through our own exact values, with as many knots as ten digits take."""
    log_x = np.log(x)
    knots = np.linspace(log_x.min(), log_x.max(), 12_000)
    exact = np.array(five_numbers(model.fit(np.exp(knots), prior)))
    return interpolate.CubicSpline(knots, exact.T)(log_x).T


def on_one_thread(work):
    with eb.threads(1):
        return work()


def cases():
    numpy, script = python("import numpy"), Path(__file__).parents[1] / "first_numpyro_fit.py"
    first_fit = partial(process, sys.executable, script)
    yield Case("`import exactbayes`", python("import exactbayes"), "`import numpy`", numpy, 1 / 1.5, None)
    yield Case("`exactbayes --help`", partial(process, COMMAND, "--help"), "`import numpy`", numpy, 1 / 2.5, None)
    later, scipy = partial(process, *EFFECT), python("import scipy.stats")
    yield Case("each later `exactbayes effect`", later, "`import scipy.stats`", scipy, 1 / 1.5, None)
    yield Case("the first `exactbayes effect`, compiling", first_effect, "a first NumPyro fit", first_fit, 1, None)

    rng, size = np.random.default_rng(0), 10**7
    nc = rng.gamma(0.5, 20, size)
    designs = {
        "χ², gamma prior": (eb.models.NoncentralChiSquare(1), rng.noncentral_chisquare(1, nc), eb.Gamma(0.5, 0.05)),
        "F, beta prime prior": (eb.models.NoncentralF(3, 60), rng.noncentral_f(3, 60, nc), eb.BetaPrime(1.5, 0.5, 4)),
    }
    for name, rows in designs.items():
        ours, theirs = partial(shared_summary, *rows), partial(splines, *rows)
        yield Case(f"summary, 1e7 rows of one design, {name}", ours, "SciPy's splines", theirs, 2, size=size)

    (df1, df2), f = simulate("F", 20, 10**6)
    batches = {
        "gamma prior": (partial(summary, (df1, df2), f, 0.05), len(f)),
        "default prior": (partial(default_prior_summary, df1[:50_000], df2[:50_000], f[:50_000]), 50_000),
    }
    for name, (work, size) in batches.items():
        alone = partial(on_one_thread, work)
        yield Case(f"mixed F rows on two threads, {name}", work, "ourselves on one", alone, 1.7, 0, size, threads=2)
