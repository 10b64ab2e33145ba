"""The density of Pearson's r from n normal pairs, by Fisher's integral ∫ (cosh w − ρ r)^(1 − n) dw."""

import math

from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.jit import borrowing_kernel
from exactbayes.numerics.parallel import evaluate


@borrowing_kernel
def _log_densities(inputs: Floats, results: Floats) -> None:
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
        # With sinh(w/2) = √(gap/2) sinh v the integrand is even, and analytic for |Im v| < π/2 whatever ρ and r.
        step = 0.75 / math.sqrt(2 * n + 10)
        sinh_step, cosh_step = math.sinh(step), math.cosh(step)
        sinh, cosh, term, total = 0.0, 1.0, 1.0, 0.5
        while term > 1e-15:
            sinh, cosh = sinh * cosh_step + cosh * sinh_step, cosh * cosh_step + sinh * sinh_step
            term = math.exp((1.5 - n) * math.log1p(sinh * sinh)) / math.sqrt(1 + 0.5 * gap * sinh * sinh)
            total += term
        log_integral = math.log((n - 2) / math.pi * total * step) + 0.5 * math.log(2 * gap)
        results[0, i] = 0.5 * (n - 1) * log_closeness - 1.5 * log_ends + log_integral


def log_densities(n: Real, r_plus: Real, r_minus: Real, rho_plus: Real, rho_minus: Real) -> Real:
    """r and ρ come as 1 + r, 1 − r, 1 + ρ and 1 − ρ, which keep their digits at either end."""
    return evaluate(_log_densities, n, r_plus, r_minus, rho_plus, rho_minus)[0]
