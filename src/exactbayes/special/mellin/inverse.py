"""The inverse Mellin transform of a product of gamma functions, to nine digits or not at all."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from exactbayes.errors import ConvergenceError, require
from exactbayes.numerics.arrays import Floats, Real, as_real, common_shape, flatten, shape_of
from exactbayes.numerics.parallel import map_chunks
from exactbayes.special.mellin.poles import LEFT, RIGHT, Factor, Factors, Gap, gap_beyond
from exactbayes.special.mellin.product import GammaProduct, growth
from exactbayes.special.mellin.quadrature import ERROR, LOG_ABS, MEAN, SIGN, VARIANCE, integrate

_REQUIRED = 1e-9
_WANTED = 5e-12  # A value less accurate than this is tried again on other paths.
_LOG_ROUNDING = 1e-13  # A large logarithm cannot hold nine digits of its value, so it gets 13 of its own.
_CHUNK = 32768


class Inverse(NamedTuple):
    """An integral along the path, with the mean and variance of s under its integrand, which may be negative.

    These two are also −d/d(log z) and d²/d(log z)² of `log_abs`.
    """

    log_abs: Real
    sign: Real
    mean: Real
    variance: Real


def _integrate(factors: Factors, gap: Gap, log_z: Floats, offsets: Floats | None = None) -> Floats:
    """The kernel's results, for arguments in any order."""
    constants = np.array((gap.lower, gap.upper, *growth(factors)))
    misplaced = np.array(gap.misplaced, dtype=np.float64).reshape(-1, 2)
    order = log_z.argsort() if offsets is None else np.lexsort((log_z, offsets))
    results = np.empty((5, log_z.size))

    def work(part: slice) -> None:
        chosen = order[part]
        block = np.empty((5, chosen.size))
        last = np.full(chosen.size, np.nan) if offsets is None else offsets[chosen]
        integrate(np.array(factors, dtype=np.float64), constants, misplaced, log_z[chosen], last, block)
        results[:, chosen] = block

    map_chunks(work, log_z.size, _CHUNK)
    return results


def _meets(results: Floats, tolerance: float) -> Real:
    return results[ERROR] < tolerance + _LOG_ROUNDING * np.abs(results[LOG_ABS])


def _gaps(product: GammaProduct) -> Iterator[Gap]:
    """Places to cross the axis: between the two families of poles if possible, then ever further to each side."""
    lower, upper = product.strip
    if lower < upper:
        yield Gap(lower, upper)
    for skipped in (0, 1, 2, 4, 8, 16, 32, 64)[lower < upper :]:
        for side in (LEFT, RIGHT):
            if gap := gap_beyond(product.factors, side, skipped):
                yield gap


def _best_of_paths(product: GammaProduct, log_z: Floats) -> Floats:
    """Results for the bare factors of `product`, each from the first path that is accurate, or else the best."""
    gaps = _gaps(product)
    results = _integrate(product.factors, next(gaps), log_z)
    while not (is_done := _meets(results, _WANTED)).all() and (gap := next(gaps, None)):
        pending = np.flatnonzero(~is_done)
        retried = _integrate(product.factors, gap, log_z[pending])
        is_better = retried[ERROR] < results[ERROR, pending]
        results[:, pending[is_better]] = retried[:, is_better]
    return results


def _vanishes(product: GammaProduct, log_z: Floats) -> Real:
    """Where the inverse is exactly zero: outside its support, and at an end of it where it is continuous."""
    lower, upper = product.log_support
    if sum(f.power * (f.offset - 0.5) for f in product.factors) < -1:
        return (log_z <= lower) | (log_z >= upper)
    return (log_z < lower) | (log_z > upper) | (lower >= upper)


def _checked(results: Floats, log_z: Real, shape: tuple[int, ...]) -> Inverse:
    is_accurate = _meets(results, _REQUIRED).reshape(shape)
    message = (
        "The Mellin–Barnes integral cannot be computed to nine digits: z may be too near a zero or a singular point "
        "of the function, or too far out in its oscillations"
    )
    require(is_accurate, message, ConvergenceError, log_z=log_z)
    table = results.reshape(5, *shape)
    return Inverse(table[LOG_ABS], table[SIGN], table[MEAN], table[VARIANCE])


def inverse_mellin(product: GammaProduct, log_z: Real, constant_error: float = 0.0) -> Inverse:
    """(1/2πi) ∫ φ(s) z^(−s) ds, along a path that separates the left poles of φ from the right ones.

    If φ(s) = E X^s, this is the density of log X at `log_z`. An exact zero has `log_abs` −inf and `sign` 0.
    `constant_error` is the uncertainty of `product.log_constant`, which counts against the nine digits.
    """
    log_z = as_real(log_z, "log_z")
    require(np.isfinite(log_z), "The inverse Mellin transform needs a finite log z", log_z=log_z)
    points = log_z.reshape(-1)
    if product.log_support == (-math.inf, math.inf):
        results = _best_of_paths(product, points - product.log_scale)
    else:
        results = np.repeat([[-math.inf], [0.0], [0.0], [math.nan], [math.nan]], points.size, axis=1)
        inside = ~_vanishes(product, points)
        if inside.any():
            results[:, inside] = _best_of_paths(product, points[inside] - product.log_scale)
    results[LOG_ABS] += product.log_constant
    results[ERROR] += constant_error
    return _checked(results, log_z, log_z.shape)


def gamma_weighted(product: GammaProduct, nu: Real, log_rate: Real) -> Inverse:
    """(1/2πi) ∫ Γ(ν − s) φ(s) S^s ds / Γ(max(ν, 1)), where ν and `log_rate` = log S broadcast.

    If φ(s) = E θ^s, this is E[θ^ν exp(−Sθ)] S^ν / Γ(max(ν, 1)). Under that weight θ has the mean (ν − mean) / S
    and the variance (ν − mean + variance) / S².
    """
    nu, log_rate = as_real(nu, "nu"), as_real(log_rate, "log_rate")
    lower, upper = product.strip
    require(lower < upper, "The transform needs a strip between its left and right poles", lower=lower, upper=upper)
    require((nu > lower) & (nu < 1e15), f"The integral needs {lower:.15g} < nu < 1e15", nu=nu)
    require(np.isfinite(log_rate), "The integral needs a finite log rate", log_rate=log_rate)
    shape = common_shape(shape_of(nu), shape_of(log_rate))
    offsets, log_z = flatten(nu, shape), -flatten(log_rate, shape) - product.log_scale
    results = _integrate((*product.factors, Factor(0.0, -1.0)), Gap(lower, upper), log_z, offsets)
    results[LOG_ABS] += product.log_constant
    failed = ~_meets(results, _REQUIRED)
    for offset in set(offsets[failed].tolist()):
        chosen = failed & (offsets == offset)
        whole = GammaProduct((*product.factors, Factor(offset, -1.0)))
        results[:, chosen] = _best_of_paths(whole, log_z[chosen])
        results[LOG_ABS, chosen] += product.log_constant
    return _checked(results, -log_rate, shape)
