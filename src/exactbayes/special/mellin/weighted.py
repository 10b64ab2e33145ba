"""E[θ^ν exp(−Sθ)] for a law of θ given by its Mellin transform, and the moments of θ under that weight."""

import numpy as np

from exactbayes.errors import ConvergenceError, require
from exactbayes.numerics.arrays import Floats, Real, as_real, common_shape, flatten, shape_of
from exactbayes.special.gamma import log_pochhammer
from exactbayes.special.mellin.integrand import ROUNDING
from exactbayes.special.mellin.inverse import TOLERANCE, Inverse, along_path, best_of_paths, checked, is_accurate
from exactbayes.special.mellin.poles import Factor, Gap
from exactbayes.special.mellin.product import GammaProduct
from exactbayes.special.mellin.quadrature import ERROR, LOG_ABS, MEAN, MOMENT_ERROR, ROWS, VARIANCE


def _integrate(product: GammaProduct, nu: Real, log_rate: Real) -> Floats:
    lower, upper = product.strip
    require(lower < upper, "The transform needs a strip between its left and right poles", lower=lower, upper=upper)
    require((nu > lower) & (nu < 1e15), f"The integral needs {lower:.15g} < nu < 1e15", nu=nu)
    require(np.isfinite(log_rate), "The integral needs a finite log rate", log_rate=log_rate)
    shape = common_shape(shape_of(nu), shape_of(log_rate))
    offsets, log_z = flatten(nu, shape), -flatten(log_rate, shape) - product.log_scale
    results = along_path(product.factors, Gap(lower, upper), log_z, offsets)
    failed = ~is_accurate(results)
    for offset in dict.fromkeys(offsets[failed].tolist()):
        chosen = failed & (offsets == offset)
        results[:, chosen] = best_of_paths(GammaProduct((*product.factors, Factor(offset, -1.0))), log_z[chosen])
        if not is_accurate(results[:, chosen]).all():
            break
    results[LOG_ABS] += product.log_constant
    return results.reshape(ROWS, *shape)


def gamma_weighted(product: GammaProduct, nu: Real, log_rate: Real, *, strict: bool = True) -> Inverse:
    """(1/2πi) ∫ Γ(ν − s) φ(s) S^s ds / Γ(max(ν, 1)), where ν and `log_rate` = log S broadcast.

    If φ(s) = E θ^s, this is E[θ^ν exp(−Sθ)] S^ν / Γ(max(ν, 1)).
    """
    nu, log_rate = as_real(nu, "nu"), as_real(log_rate, "log_rate")
    return checked(_integrate(product, nu, log_rate), strict, nu=nu, log_rate=log_rate)


def _moments_by_ratios(product: GammaProduct, nu: Floats, log_rate: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean and variance of θ from the integrals at ν, ν + 1 and ν + 2, and their relative error."""
    orders = nu + np.arange(3.0)[:, None]
    results = _integrate(product, orders, log_rate)
    log_steps = log_pochhammer(np.maximum(orders[:2], 1.0), np.clip(orders[:2], 0.0, 1.0))  # What each leaves out.
    first, second = np.diff(results[LOG_ABS], axis=0) + log_steps - log_rate
    mean, dispersion = np.exp(first), np.expm1(second - first)
    error = (results[ERROR] + ROUNDING * np.abs(results[LOG_ABS])).sum(axis=0)
    return mean, mean**2 * dispersion, error * (1 + 1 / np.abs(dispersion))


def weighted_moments(
    product: GammaProduct, nu: Real, log_rate: Real, *, strict: bool = True
) -> tuple[Real, Real, Real]:
    """The logarithm that `gamma_weighted` gives, and the mean and variance of θ under the weight θ^ν exp(−Sθ).

    With averages over the same path, Sθ has the mean ν − ⟨s⟩ and the variance ν − ⟨s⟩ + ⟨s²⟩ − ⟨s⟩². These cancel
    where the weight says little beside the law of θ, and there ratios of integrals take over.
    """
    nu, log_rate = np.broadcast_arrays(as_real(nu, "nu"), as_real(log_rate, "log_rate"))
    results = _integrate(product, nu, log_rate)
    log_abs = checked(results, strict, nu=nu, log_rate=log_rate).log_abs
    with np.errstate(all="ignore"):
        first, scale = nu - results[MEAN], np.exp(-log_rate)
        second = first + results[VARIANCE]
        error = results[MOMENT_ERROR] / np.minimum(np.abs(first), np.abs(second))
        moments = np.array([first * scale, second * scale * scale, error])
        doubtful = ~(error < 0.01 * TOLERANCE)
        if doubtful.any():
            by_ratios = np.array(_moments_by_ratios(product, nu[doubtful], log_rate[doubtful]))
            moments[:, doubtful] = np.where(error[doubtful] < by_ratios[2], moments[:, doubtful], by_ratios)
    message = "The weighted mean and variance cannot be computed to nine digits"
    accurate = (moments[2] < TOLERANCE) & (log_abs == log_abs)
    require(not strict or accurate, message, ConvergenceError, nu=nu, log_rate=log_rate)
    mean, variance = np.where(accurate, moments[:2], np.nan)
    return log_abs, mean, variance
