"""The density of Pearson's r from n normal pairs, by Fisher's integral ∫ (cosh w − ρ r)^(1 − n) dw."""

import math

import numpy as np

from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.jit import ZERO, borrowing, borrowing_kernel, reduction
from exactbayes.numerics.parallel import evaluate

# Enough for any n above 2, where the weights fall at least as e^−v.
_MOST_NODES = 200


@borrowing
def _lay_nodes(n: float, step: float, nodes: Floats) -> int:
    """Write sinh²(v) / 2 and the weights, which depend on n alone, and count them.

    With sinh(w/2) = √(gap/2) sinh v the integrand is even, and analytic for |Im v| < π/2 whatever ρ and r.
    """
    sinh_step, cosh_step = math.sinh(step), math.cosh(step)
    sinh, cosh = 0.0, 1.0
    for j in range(_MOST_NODES):
        sinh, cosh = sinh * cosh_step + cosh * sinh_step, cosh * cosh_step + sinh * sinh_step
        nodes[0, j], nodes[1, j] = 0.5 * sinh * sinh, math.exp((1.5 - n) * math.log1p(sinh * sinh))
        if nodes[1, j] < 1e-15:
            return j + 1
    return _MOST_NODES


@reduction
def _sum_nodes(nodes: Floats, count: int, gap: float) -> float:
    total = 0.5
    for j in range(count):
        total += nodes[1, j] / math.sqrt(1 + gap * nodes[0, j])
    return total


@borrowing_kernel
def _integrate(inputs: Floats, results: Floats, nodes: Floats) -> None:
    last_n, step, count = math.nan, 0.0, ZERO
    for i in range(inputs.shape[1]):
        n, r_plus, r_minus, rho_plus, rho_minus = inputs[0, i], inputs[1, i], inputs[2, i], inputs[3, i], inputs[4, i]
        # Their sum is 2 (1 − ρ r) and their difference 2 (r − ρ).
        above, below = r_plus * rho_minus, r_minus * rho_plus
        gap, contrast = 0.5 * (above + below), (above - below) / (above + below)
        log_ends = math.log(r_plus) + math.log(r_minus)
        if abs(contrast) < 0.5:
            log_closeness = math.log1p(-contrast * contrast)
        else:
            log_closeness = log_ends + math.log(rho_plus) + math.log(rho_minus) - 2 * math.log(gap)
        if n != last_n:
            step = 0.75 / math.sqrt(2 * n + 10)
            count, last_n = _lay_nodes(n, step, nodes), n
        total = _sum_nodes(nodes, count, gap)
        log_integral = math.log((n - 2) / math.pi * total * step) + 0.5 * math.log(2 * gap)
        results[0, i] = 0.5 * (n - 1) * log_closeness - 1.5 * log_ends + log_integral


def _log_densities(inputs: Floats, results: Floats) -> None:
    _integrate(inputs, results, np.empty((2, _MOST_NODES)))


def log_densities(n: Real, r_plus: Real, r_minus: Real, rho_plus: Real, rho_minus: Real) -> Real:
    """r and ρ come as 1 + r, 1 − r, 1 + ρ and 1 − ρ, which keep their digits at either end."""
    return evaluate(_log_densities, n, r_plus, r_minus, rho_plus, rho_minus)[0]
