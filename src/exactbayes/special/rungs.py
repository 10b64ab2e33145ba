"""One rung of a ladder of laws: Gamma(shape + k), or Beta(shape + k, other), seen at a point y.

The two differ only in `other`, which is infinite for the gamma. Densities are those of u = log y for the gamma and
of u = logit y for the beta, so that they stay finite at the ends of the range.
"""

import math
from typing import NamedTuple

from exactbayes.errors import ConvergenceError, require
from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.jit import borrowing_kernel, compiled
from exactbayes.numerics.parallel import evaluate
from exactbayes.special.gamma import log_beta_term, log_gamma_term, log_rising
from exactbayes.special.incomplete import log_beta_tail, log_gamma_tail
from exactbayes.special.series import Series


class Rungs(NamedTuple):
    shape: Real
    other: Real
    y: Real
    rest: Real
    """1 − y for the beta, and 1 for the gamma."""


@compiled
def log_density(rungs: Rungs, k: float) -> float:
    if rungs.other == math.inf:
        return log_gamma_term(rungs.shape + k, rungs.y)
    return log_beta_term(rungs.shape + k, rungs.other, rungs.y, rungs.rest)


@compiled
def log_tail(rungs: Rungs, k: float, upper: bool) -> float:
    if rungs.other == math.inf:
        return log_gamma_tail(rungs.shape + k, rungs.y, upper)
    return log_beta_tail(rungs.shape + k, rungs.other, rungs.y, rungs.rest, upper)


@compiled
def balance(rungs: Rungs) -> float:
    """The k whose density peaks at y. Tails turn from near 0 to near 1 as k passes it."""
    return rungs.y * (1.0 if rungs.other == math.inf else rungs.other / rungs.rest) - rungs.shape


@compiled
def log_density_slope(rungs: Rungs, k: float) -> float:
    """The derivative of `log_density` in u."""
    return (k - balance(rungs)) * rungs.rest


@compiled
def step_numerator(rungs: Rungs, k: float) -> float:
    """(shape + k + 1) d_(k+1) / d_k, where d_k = density / (shape + k) is the gap between tails k and k + 1."""
    return rungs.y * (1.0 if rungs.other == math.inf else rungs.shape + rungs.other + k)


@compiled
def step_ratio(rungs: Rungs, k: float) -> float:
    return step_numerator(rungs, k) / (rungs.shape + k + 1)


@compiled
def step_curvature(rungs: Rungs, k: float) -> float:
    """Minus the second derivative of log d_k in k."""
    shape = rungs.shape + k + 1
    return 1 / (shape * (1 + shape / rungs.other))


@compiled
def _relative_log_density(rungs: Rungs, k: float) -> float:
    if balance(rungs) > 0:
        return log_density(rungs, k)
    if k == 0:
        return 0.0
    rising = 0.0 if rungs.other == math.inf else log_rising(rungs.shape + rungs.other, k)
    return k * math.log(rungs.y) + rising - log_rising(rungs.shape, k)


@borrowing_kernel
def _log_densities(inputs: Floats, results: Floats) -> None:
    last, last_k, value = Rungs(math.nan, 0.0, 0.0, 0.0), 0.0, 0.0
    for i in range(inputs.shape[1]):
        rungs, k = Rungs(inputs[0, i], inputs[1, i], inputs[2, i], inputs[3, i]), inputs[4, i]
        # The nodes of one integral repeat the same arguments.
        if rungs != last or k != last_k:
            value = _relative_log_density(rungs, k) if inputs[5, i] else log_density(rungs, k)
            last, last_k = rungs, k
        results[0, i] = value


def log_densities(rungs: Rungs, k: Real = 0.0) -> Real:
    return evaluate(_log_densities, *rungs, k, 0.0)[0]


def relative_log_densities(rungs: Rungs, k: Real) -> Real:
    """Log densities less a constant in k, chosen so that the best rung's is of order 1.

    Below the bulk of rung 0 all log densities are huge and alike, and only their differences matter to a posterior.
    The constant is then that of rung 0, so the result keeps its digits and exists even at y = 0.
    """
    return evaluate(_log_densities, *rungs, k, 1.0)[0]


@borrowing_kernel
def _balances(inputs: Floats, results: Floats) -> None:
    for i in range(inputs.shape[1]):
        results[0, i] = balance(Rungs(inputs[0, i], inputs[1, i], inputs[2, i], inputs[3, i]))


def is_past_first(rungs: Rungs) -> Real:
    """Where `relative_log_densities` drops no constant."""
    return evaluate(_balances, *rungs)[0] > 0


def density_series(rungs: Rungs, is_gamma: bool) -> Series:
    """The series whose k-th term, times k!, is the density of rung k over that of rung 0."""
    return Series(() if is_gamma else (rungs.shape + rungs.other,), (rungs.shape,), rungs.y, rungs.rest)


@borrowing_kernel
def _log_tails(inputs: Floats, results: Floats) -> None:
    for i in range(inputs.shape[1]):
        rungs = Rungs(inputs[0, i], inputs[1, i], inputs[2, i], inputs[3, i])
        results[0, i] = log_tail(rungs, 0.0, inputs[4, i] != 0)


def log_tails(rungs: Rungs, upper: Real) -> Real:
    """The upper or lower tail of rung 0."""
    tails = evaluate(_log_tails, *rungs, upper)[0]
    require(tails == tails, "An incomplete gamma or beta did not converge", ConvergenceError, shape=rungs.shape)
    return tails
